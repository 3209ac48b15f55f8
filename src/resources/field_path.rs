//! A field that the resources of one collection have, and what its name says.

use serde_json::Value;

use crate::dependencies::{CollectionId, is_related_kind};
use crate::exchange::Spot;
use crate::names::Words;
use crate::names::references::OWN_PART;

/// Stands for the key in the path that created a resource, and for a reply that is one bare value.
pub const KEY: &str = "{key}";
/// Stands for the end of a `Location` header, or of a resource's own address.
pub const LOCATION: &str = "{location}";
/// Stands for the whole of the address that a resource gives for itself.
pub const ADDRESS: &str = "{address}";

/// The field path of what a stated link reads outside the fields of the reply's body.
pub fn stated_path(spot: &Spot) -> String {
    match spot {
        Spot::Header(name) if !name.eq_ignore_ascii_case("location") => name.clone(),
        Spot::Header(_) | Spot::LocationEnd => LOCATION.to_owned(),
        Spot::Request(place) => place.name().to_owned(),
        _ => format!("{spot:?}").replace('.', " "),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FieldPathId(pub usize);

#[derive(Debug)]
pub struct FieldPath {
    pub collection: CollectionId,
    /// Such as `owner.login`.
    pub text: Box<str>,
    pub name: Words,
    /// The name without its identifying attribute.
    pub stem: Words,
    /// The nested object that it is in.
    pub holder: Option<Words>,
    pub sample: Value,
    /// It tells its resource from others, rather than naming another or describing this one.
    pub identifies: bool,
    /// It names another resource.
    pub refers: bool,
}

impl FieldPath {
    /// `nouns` are the collection's.
    pub fn new(collection: CollectionId, nouns: &[Words], text: &str, sample: Value) -> Self {
        let mut names = text.rsplit('.').map(Words::of);
        let is_key = [KEY, LOCATION, ADDRESS].contains(&text);
        let name = names.next().filter(|_| !is_key).unwrap_or_default();
        // An order's `orderInfo.id` is its own, and its `order.id` is another's.
        let is_own_part = |holder: &Words| {
            holder.is_wrapper()
                || holder.last() == OWN_PART
                || holder.bare() != *holder && holder.bare() == nouns[0]
        };
        let holder = names.next().filter(|holder| !is_own_part(holder));
        let (stem, attribute) = name.split();
        let is_of_other = !stem.is_empty()
            && attribute.is_some()
            && !nouns.iter().any(|noun| is_related_kind(noun, &stem));
        let refers = holder.is_some() || is_of_other && attribute != Some("name");
        let identifies =
            !refers && (is_key || attribute.is_some() && !is_of_other || name == nouns[0]);
        Self { collection, text: text.into(), name, stem, holder, sample, identifies, refers }
    }
}

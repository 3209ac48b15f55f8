//! `$id`, `$anchor` and `$dynamicAnchor` (JSON Schema 2020-12, core 8.2).

use rustc_hash::FxHashMap;
use serde_json::Value;
use url::Url;

use super::part::{Part, escaped};

/// Stands for the address of a text that has none.
const NOWHERE: &str = "file:///document";
/// What these hold is data, whatever it looks like.
const DATA: [&str; 4] = ["const", "default", "enum", "example"];
/// The members of these are named by the author.
const NAMING: [&str; 5] = ["properties", "patternProperties", "$defs", "definitions", "schemas"];

/// The identifiers of one file. Every place is a JSON Pointer.
#[derive(Default)]
pub(super) struct Identifiers {
    /// The address of each schema that has an `$id`, by its place.
    addresses: FxHashMap<String, Url>,
    places: FxHashMap<Url, String>,
    /// For the place of such a schema, or of the file's root, the anchors in it.
    anchors: FxHashMap<String, Vec<Anchor>>,
}

pub(super) struct Anchor {
    pub name: String,
    pub place: String,
    pub is_dynamic: bool,
}

impl Identifiers {
    pub fn of(root: &Value, text: &str, address: Option<&Url>) -> Self {
        let mut found = Self::default();
        // Few documents have any, and the others are spared the walk.
        if ["$id", "$anchor", "$dynamicAnchor"].iter().any(|keyword| text.contains(keyword)) {
            let base = address.cloned().unwrap_or_else(|| NOWHERE.parse().expect("a constant"));
            found.collect(root, &mut String::new(), ("", &base), false);
        }
        found
    }

    /// The place and the address of the innermost schema with an `$id` that holds `place`.
    pub fn resource_around(&self, place: &str) -> Option<(&str, &Url)> {
        let ends = place.match_indices('/').map(|(end, _)| end).chain([place.len()]);
        let mut ends = ends.rev().take_while(|_| !self.addresses.is_empty());
        let found = ends.find_map(|end| self.addresses.get_key_value(&place[..end]));
        found.map(|(place, address)| (place.as_str(), address))
    }

    /// The place of the schema whose `$id` is `address`, as it is written at `from`.
    pub fn place_of(&self, address: &str, from: &str, file: Option<&Url>) -> Option<&str> {
        let nowhere = NOWHERE.parse().ok()?;
        let base = self.resource_around(from).map(|(_, base)| base).or(file).unwrap_or(&nowhere);
        let address = base.join(address).or_else(|_| Url::parse(address)).ok()?;
        self.places.get(&address).map(String::as_str)
    }

    pub fn anchors_around(&self, place: &str) -> &[Anchor] {
        let resource = self.resource_around(place).map_or("", |(place, _)| place);
        self.anchors.get(resource).map_or(&[], Vec::as_slice)
    }

    fn collect(
        &mut self,
        value: &Value,
        place: &mut String,
        around: (&str, &Url),
        has_names: bool,
    ) {
        let text = |keyword| value.get(keyword).and_then(Value::as_str).filter(|_| !has_names);
        let (address, fragment) =
            text("$id").map_or(("", ""), |id| id.split_once('#').unwrap_or((id, "")));
        let own = Some(address).filter(|it| !it.is_empty()).and_then(|it| around.1.join(it).ok());
        let own = own.map(|address| (place.clone(), address));
        if let Some((place, address)) = own.clone() {
            self.places.entry(address.clone()).or_insert(place.clone());
            self.addresses.insert(place, address);
        }
        let around = own.as_ref().map_or(around, |(place, address)| (place, address));
        // Before 2019, an anchor was written as `$id: '#name'`.
        let old = Some(fragment).filter(|name| !name.is_empty());
        for (name, is_dynamic) in [(text("$dynamicAnchor"), true), (text("$anchor").or(old), false)]
        {
            if let Some(name) = name {
                let anchor = Anchor { name: name.to_owned(), place: place.clone(), is_dynamic };
                self.anchors.entry(around.0.to_owned()).or_default().push(anchor);
            }
        }
        let mut descend = |step: &str, inner: &Value, has_names: bool| {
            let length = place.len();
            place.extend(["/", &escaped(step)]);
            self.collect(inner, place, around, has_names);
            place.truncate(length);
        };
        for (at, item) in value.as_array().into_iter().flatten().enumerate() {
            descend(&at.to_string(), item, false);
        }
        for (key, member) in value.as_object().into_iter().flatten() {
            // `default` is a reply, too.
            if has_names || !DATA.contains(&key.as_str()) || member.get("description").is_some() {
                descend(key, member, !has_names && NAMING.contains(&key.as_str()));
            }
        }
    }
}

/// What each dynamic anchor means on the way to a schema: the outermost one counts.
#[derive(Clone, Default)]
pub(super) struct DynamicScope<'a>(Vec<(&'a str, Part<'a>)>);

impl<'a> DynamicScope<'a> {
    pub fn enter(&mut self, schema: &Part<'a>) {
        let anchors = schema.file.identifiers.anchors_around(&schema.pointer).iter();
        let is_in_a_resource = schema.file.identifiers.resource_around(&schema.pointer).is_some();
        // With no `$id`, each component is taken to have its anchors to itself.
        let is_own = |anchor: &&Anchor| {
            let below = anchor.place.strip_prefix(&schema.pointer);
            is_in_a_resource || below.is_some_and(|it| it.is_empty() || it.starts_with('/'))
        };
        for anchor in anchors.filter(|anchor| anchor.is_dynamic).filter(is_own) {
            if self.meaning(&anchor.name).is_none() {
                self.0.extend(schema.at(&anchor.place).map(|part| (anchor.name.as_str(), part)));
            }
        }
    }

    pub fn meaning(&self, name: &str) -> Option<&Part<'a>> {
        self.0.iter().find(|(known, _)| *known == name).map(|(_, part)| part)
    }

    /// Equal for scopes in which every reference means the same.
    pub fn key(&self) -> Vec<*const Value> {
        let mut key: Vec<_> =
            self.0.iter().map(|(_, part)| std::ptr::from_ref(part.value)).collect();
        key.sort();
        key
    }
}

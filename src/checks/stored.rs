//! F206 as an error: the invalid value was stored, and is served back.

use serde_json::Value;

use super::Description;
use crate::exchange::json::holds;
use crate::exchange::{Exchange, Segment};
use crate::text::shortened;

/// A reply may show these without anything having been stored, or they harm nobody.
const UNTELLING: [&str; 7] = [
    "sendNull",
    "dropRequired",
    "wrongLocation",
    "notJson",
    "wrongContentType",
    "emptyBody",
    "beyondItsWidth",
];

/// The invalid value that a write carried, with the name of its member, if storing it would show.
pub fn invalid_value(write: &Exchange) -> Option<(&str, &Value)> {
    let change = write.case().mutation.as_ref().filter(|it| !UNTELLING.contains(&&*it.operator))?;
    let name =
        if change.place.segments.last()? == &Segment::Items { "" } else { change.place.name() };
    let value = write.case().get(&change.place).filter(|value| !value.is_null())?;
    (!write.interaction.request.method.is_safe()).then_some((name, value))
}

/// Whether a reply has the member at all.
pub fn has_member(reply: &Exchange, name: &str) -> bool {
    reply.json().is_some_and(|json| holds(json, &|member, _| member == name))
}

/// `read` may be the write itself, for what its own reply shows.
pub fn served_back(write: &Exchange, read: &Exchange) -> Option<Description> {
    let (name, value) = invalid_value(write).filter(|_| write.succeeded() && read.succeeded())?;
    let change = write.case().mutation.as_ref()?;
    holds(read.json()?, &|member, shown| member == name && shown == value).then(|| Description {
        details: vec![shortened(&format!("A read then shows {} as {value}", change.path))],
        ..Description::of(shortened(&format!(
            "Stored a value, and serves it back, although {}",
            change.description
        )))
    })
}

//! A value that knows which of its parts the user did not write.

use std::sync::Arc;

use serde_json::Value;

use crate::document::{pointer_key, pointer_step};
use crate::exchange::{Derivation, Origin, Place, Spot, TestCase};

/// An id from a reply is no leave to change what it names, and a replay must derive it again.
#[derive(Clone, Debug, Default)]
pub struct TracedValue {
    pub value: Value,
    /// By JSON Pointer. All else is as it was written.
    pub origins: Vec<(String, Origin)>,
}

impl TracedValue {
    pub fn written(value: Value) -> Self {
        Self { value, origins: Vec::new() }
    }

    pub fn of(value: Value, origin: Origin) -> Self {
        Self { value, origins: vec![(String::new(), origin)] }
    }

    /// The origin of the whole, if it is not made of parts.
    pub fn origin(&self) -> Option<&Origin> {
        self.origins.iter().find(|(pointer, _)| pointer.is_empty()).map(|(_, origin)| origin)
    }

    pub fn at(&self, pointer: &str) -> Option<Self> {
        let origins = self.origins.iter().filter_map(|(own, origin)| match below(pointer, own) {
            Some(rest) => Some((String::new(), deeper(origin, rest))),
            None => Some((below(own, pointer)?.to_owned(), origin.clone())),
        });
        Some(Self { value: self.value.pointer(pointer)?.clone(), origins: origins.collect() })
    }

    /// Sets a member or an item. `None` if nothing there could hold it.
    pub fn put(&mut self, pointer: &str, part: Self) -> Option<()> {
        match (self.value.pointer_mut(pointer), pointer.rsplit_once('/')) {
            (Some(old), _) => *old = part.value,
            (None, last) => match self.value.pointer_mut(last?.0)? {
                Value::Array(items) => items.push(part.value),
                holder => {
                    let name = pointer_key(last?.1);
                    holder.as_object_mut()?.insert(name, part.value);
                }
            },
        }
        self.origins.retain(|(own, _)| below(own, pointer).is_none());
        let origins = part.origins.into_iter();
        self.origins.extend(origins.map(|(own, origin)| (format!("{pointer}{own}"), origin)));
        Some(())
    }

    /// Sets a place of a request, with an origin for each part that can have one. `written` goes
    /// only to what holds nothing from a reply.
    pub fn fill(&self, case: &mut TestCase, place: &Place, written: &Origin) {
        let parts: Vec<_> = match &self.value {
            _ if self.origins.is_empty() => {
                return case.set(place, self.value.clone(), written.clone());
            }
            Value::Object(members) => {
                let part =
                    |name: &String| (member_pointer(name), place.member(&name.as_str().into()));
                members.keys().map(part).collect()
            }
            Value::Array(_) => vec![("/0".to_owned(), place.items())],
            plain => {
                return case.set(
                    place,
                    plain.clone(),
                    self.origin().cloned().unwrap_or(Origin::RANDOM),
                );
            }
        };
        case.set(place, self.value.clone(), Origin::RANDOM);
        for (pointer, place) in parts {
            self.at(&pointer).inspect(|part| part.fill(case, &place, written));
        }
    }
}

pub fn member_pointer(name: &str) -> String {
    format!("/{}", pointer_step(name))
}

/// The rest of a pointer that is at or below another.
fn below<'p>(pointer: &'p str, holder: &str) -> Option<&'p str> {
    pointer.strip_prefix(holder).filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn deeper(origin: &Origin, rest: &str) -> Origin {
    let at = match origin.derivation().map(|it| (it, &it.at)) {
        _ if rest.is_empty() => return origin.clone(),
        Some((whole, Spot::Reply(pointer))) => (whole, Spot::Reply(format!("{pointer}{rest}"))),
        // A place stands only for the first item of a list.
        Some((whole, Spot::Request(place))) if !rest.contains(|it: char| it.is_ascii_digit()) => {
            let segments = [&place.segments[..], &Place::in_body(rest).segments].concat().into();
            (whole, Spot::Request(Place { segments, ..place.clone() }))
        }
        _ => return Origin::RANDOM,
    };
    Origin::Derived(Arc::new(Derivation { at: at.1, ..Derivation::clone(at.0) }))
}

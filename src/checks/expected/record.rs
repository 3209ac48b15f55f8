//! One resource as a request, a reply or a list has it, whatever wraps it.

use serde_json::{Map, Value};

use crate::auth::is_secret_name;
use crate::checks::rules::compare::text_of;
use crate::document::pointer_step;
use crate::exchange::Exchange;
use crate::names::{Words, folded, has_id_word};

/// These hold fields of the resource itself, beside its key.
const INNER: [&str; 4] = ["attributes", "node", "fields", "properties"];
const DEEPEST_WRAPPER: usize = 3;

#[derive(Clone)]
pub struct Record<'v> {
    object: &'v Map<String, Value>,
    /// Of the object, in what holds it.
    pointer: String,
}

impl<'v> Record<'v> {
    /// What a successful reply shows.
    pub fn shown(exchange: &'v Exchange) -> Option<Self> {
        Self::unwrapped(exchange.json().filter(|_| exchange.succeeded())?)
    }

    pub fn sent(exchange: &'v Exchange) -> Option<Self> {
        Self::unwrapped(&exchange.case().body.as_ref()?.value)
    }

    /// A list's item, which has no wrapper.
    pub fn of(item: &'v Value) -> Option<Self> {
        Some(Self { object: item.as_object()?, pointer: String::new() })
    }

    pub fn unwrapped(value: &'v Value) -> Option<Self> {
        let mut record = Self::of(value)?;
        for _ in 0..DEEPEST_WRAPPER {
            let is_keyed = |it: &Map<String, Value>| it.keys().any(|name| is_own_id(name));
            let objects =
                record.object.iter().filter_map(|(name, it)| Some((name, it.as_object()?)));
            let mut inner = objects.filter(|(name, it)| {
                record.object.len() == 1 || Words::of(name).is_wrapper() || is_keyed(it)
            });
            // With many other members, it is a resource that only refers to another.
            let is_envelope = !is_keyed(record.object) && record.object.len() <= 4;
            let Some((name, object)) = inner.next().filter(|_| is_envelope) else { break };
            record = Self { object, pointer: format!("{}/{}", record.pointer, pointer_step(name)) };
        }
        Some(record)
    }

    /// Each with its pointer. Secrets are left out, since an API shows them hashed or not at all.
    fn all(&self) -> impl Iterator<Item = (&'v str, &'v Value, &'v str)> + use<'v> {
        let object = self.object;
        let inner =
            INNER.into_iter().filter_map(|name| Some((name, object.get(name)?.as_object()?)));
        let objects = [("", object)].into_iter().chain(inner);
        objects.flat_map(|(within, all)| all.iter().map(move |(name, it)| (&**name, it, within)))
    }

    pub fn members(&self) -> impl Iterator<Item = (&'v str, &'v Value)> + use<'v> {
        let open =
            self.all().filter(|(name, value, _)| !value.is_object() && !is_secret_name(name));
        open.map(|(name, value, _)| (name, value))
    }

    fn find(&self, name: &str) -> Option<(&'v str, &'v Value, &'v str)> {
        self.all().find(|(own, ..)| *own == name).or_else(|| {
            let wanted = folded(name);
            self.all().find(|(own, ..)| folded(own) == wanted)
        })
    }

    /// Whatever the style of its name.
    pub fn get(&self, name: &str) -> Option<&'v Value> {
        self.find(name).map(|(_, value, _)| value)
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.get(name).filter(|value| !value.is_null()).map(text_of)
    }

    pub fn pointer_to(&self, name: &str) -> Option<String> {
        let (own, _, within) = self.find(name)?;
        let slash = if within.is_empty() { "" } else { "/" };
        Some(format!("{}{slash}{within}/{}", self.pointer, pointer_step(own)))
    }

    /// The name of its id, if it plainly has one.
    pub fn id_name(&self) -> Option<&'v str> {
        self.members().map(|(name, _)| name).find(|name| is_own_id(name))
    }
}

fn is_own_id(name: &str) -> bool {
    has_id_word(name) && Words::of(name).iter().count() == 1
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_field_is_found_under_any_wrapper_and_in_any_style() {
        for (reply, pointer) in [
            (json!({"id": 1, "dueDate": 7, "owner": {"id": 2, "dueDate": 8}}), "/dueDate"),
            (json!({"data": {"id": 1, "due_date": 7}, "meta": {}}), "/data/due_date"),
            (json!({"invoice": {"due_date": 7}}), "/invoice/due_date"),
            (
                json!({"data": {"id": "1", "attributes": {"due-date": 7}}}),
                "/data/attributes/due-date",
            ),
        ] {
            let record = Record::unwrapped(&reply).unwrap();
            assert_eq!(record.get("due_date"), Some(&json!(7)), "{reply}");
            assert_eq!(record.pointer_to("due_date").unwrap(), pointer);
        }
    }
}

//! Existing data as one read showed it, and what has moved in it since.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use serde_json::{Map, Value};

use super::reply::rows;
use super::values::text_of;
use crate::document::{OpId, pointer_step};
use crate::names::Words;
use crate::safety::path::is_plural;

const MOST_RECORDS: usize = 50;

/// The list that a record is in, and its key. A reply that is one record has neither.
type Identity = (String, Option<Value>);
/// By JSON Pointer.
type SampledFields = IndexMap<String, Value>;

#[derive(Clone, Debug, Default)]
pub struct Sample {
    records: IndexMap<Identity, SampledFields>,
    /// How many records the reply had in all, watched or not.
    length: usize,
    /// The fields that have been seen to move by themselves.
    restless: FxHashSet<String>,
    is_by_id: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Movement {
    /// `is_sure` is false if newer records may only have pushed it off the page.
    Gone {
        key: Value,
        is_sure: bool,
    },
    Changed {
        key: Option<Value>,
        field: String,
        before: Value,
        after: Value,
    },
}

/// Existing data that moved, and not by itself.
#[derive(Clone, Debug)]
pub struct Disturbance {
    /// The operations that were stopped for it. None, if it could have been any of many.
    pub operations: Vec<OpId>,
    /// The operation that showed it.
    pub read: OpId,
    pub movements: Vec<Movement>,
    /// How many of those have been undone.
    pub put_back: usize,
}

impl Sample {
    /// `is_record`: the reply itself is something that a request could overwrite.
    pub fn of(reply: &Value, is_record: bool) -> Self {
        let mut records = records(reply, is_record);
        let length = records.len();
        records.truncate(MOST_RECORDS);
        let is_by_id = rows(reply).iter().all(|(_, row)| row.get("id").is_some());
        Self { records, length, restless: FxHashSet::default(), is_by_id }
    }

    /// Whether its records are told apart by a member called `id`.
    pub fn is_by_id(&self) -> bool {
        self.is_by_id
    }

    pub fn lists(reply: &Value, id: &Value) -> bool {
        rows(reply).iter().any(|(_, row)| row.get("id") == Some(id))
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    /// What a later reply shows to have moved, which from then on counts as where it stands.
    pub fn update(&mut self, reply: &Value) -> Vec<Movement> {
        let now = records(reply, self.records.contains_key(&Identity::default()));
        // A page that has room left shows all that there is.
        let is_sure = now.len() < self.length
            || now.keys().all(|identity| self.records.contains_key(identity));
        let mut movements = Vec::new();
        self.records.retain(|identity, fields| {
            let key = identity.1.clone();
            let Some(after) = now.get(identity) else {
                movements.extend(
                    key.filter(|_| !self.restless.contains(""))
                        .map(|key| Movement::Gone { key, is_sure }),
                );
                return false;
            };
            for (field, before) in
                fields.iter_mut().filter(|(field, _)| !self.restless.contains(*field))
            {
                let after = after.get(field).cloned().unwrap_or_default();
                if has_moved(before, &after) {
                    let before = std::mem::replace(before, after.clone());
                    movements.push(Movement::Changed {
                        key: key.clone(),
                        field: field.clone(),
                        before,
                        after,
                    });
                }
            }
            true
        });
        self.length = self.length.max(now.len());
        movements
    }

    /// These moved with no write, so their like says nothing from now on.
    pub fn excuse(&mut self, movements: &[Movement]) {
        self.restless.extend(movements.iter().map(|movement| movement.field().to_owned()));
    }

    pub fn is_excused(&self, movement: &Movement) -> bool {
        self.restless.contains(movement.field())
    }
}

impl Movement {
    pub fn field(&self) -> &str {
        match self {
            Self::Gone { .. } => "",
            Self::Changed { field, .. } => field,
        }
    }

    /// Whether it may only follow from added children, as a score or a nested status does.
    pub fn may_sum_up(&self) -> bool {
        let Self::Changed { field, after, .. } = self else { return false };
        let names: Vec<Words> = field.split('/').skip(1).map(Words::of).collect();
        let is_nested = names.len() > 1 && !names[0].holds_stored_fields();
        is_nested || after.is_number() && !names.iter().any(Words::is_money)
    }

    pub fn key(&self) -> Option<&Value> {
        match self {
            Self::Gone { key, .. } => Some(key),
            Self::Changed { key, .. } => key.as_ref(),
        }
    }
}

fn records(reply: &Value, is_record: bool) -> IndexMap<Identity, SampledFields> {
    let listed = rows(reply).into_iter().filter_map(|(list, row)| {
        let members = row.as_object()?;
        Some(((list.to_owned(), Some(key_of(members)?.clone())), fields(members)))
    });
    let whole = reply
        .as_object()
        .filter(|_| is_record)
        .map(|members| (Identity::default(), fields(members)));
    let mut records = IndexMap::new();
    let mut twins = Vec::new();
    for (identity, fields) in whole.into_iter().chain(listed) {
        twins.extend(records.insert(identity.clone(), fields).map(|_| identity));
    }
    // A key that two records share tells neither.
    records.retain(|identity, _| !twins.contains(identity));
    records
}

fn key_of(members: &Map<String, Value>) -> Option<&Value> {
    let scalars =
        || members.iter().filter(|(name, value)| name.len() < 40 && text_of(value).is_some());
    let by = |owner_of: fn(&Words) -> Option<Words>, must_be_bare: bool| {
        scalars().find(|(name, _)| {
            owner_of(&Words::of(name)).is_some_and(|owner| owner.is_empty() || !must_be_bare)
        })
    };
    let found = members.get_key_value("id").or_else(|| by(Words::owner_of_id, true));
    let found = found
        .or_else(|| by(Words::owner_of_natural_key, true))
        .or_else(|| by(Words::owner_of_id, false));
    found.map(|(_, key)| key)
}

/// A list may grow, as children are added.
fn has_moved(before: &Value, after: &Value) -> bool {
    match (before, after) {
        (Value::Array(before), Value::Array(after)) => {
            before.iter().any(|one| !after.contains(one))
        }
        (Value::Array(before), _) => !before.is_empty(),
        _ => before != after,
    }
}

/// Without counters, times, other records and nested sums, which move when children are added.
fn fields(members: &Map<String, Value>) -> SampledFields {
    fn add(
        members: &Map<String, Value>,
        above: &str,
        may_sum_up: bool,
        fields: &mut SampledFields,
    ) {
        for (name, value) in members {
            let words = Words::of(name);
            let is_time = value.as_str().is_some_and(|text| {
                text.contains(':')
                    && text.get(..10).is_some_and(|day| day.parse::<jiff::civil::Date>().is_ok())
            });
            let is_count =
                value.is_number() && (may_sum_up || is_plural(name) && !words.is_money());
            let has_records =
                value.as_array().is_some_and(|all| all.iter().any(|one| text_of(one).is_none()));
            if is_time || is_count || has_records || words.is_counter_or_time() {
                continue;
            }
            let pointer = format!("{above}/{}", pointer_step(name));
            match value {
                Value::Object(inner) if above.is_empty() && words.holds_stored_fields() => {
                    add(inner, &pointer, false, fields)
                }
                Value::Object(inner) if above.is_empty() && key_of(inner).is_none() => {
                    add(inner, &pointer, true, fields)
                }
                Value::Object(_) => {}
                _ => drop(fields.insert(pointer, value.clone())),
            }
        }
    }
    let mut fields = SampledFields::new();
    add(members, "", false, &mut fields);
    fields
}

/// Whether a reply has all that a body would write, in itself or in an envelope.
pub fn shows(reply: &Value, body: &Value) -> bool {
    let Some(wanted) = body.as_object() else { return false };
    let has_all = |shown: &Value| {
        wanted.iter().all(|(name, value)| {
            let is_moved_by_writing = Words::of(name)
                .has_any(&["updated", "modified", "revision", "etag"])
                || name == "version";
            shown.get(name).unwrap_or(&Value::Null) == value || is_moved_by_writing
        })
    };
    has_all(reply)
        || reply
            .as_object()
            .into_iter()
            .flatten()
            .any(|(_, inner)| inner.is_object() && has_all(inner))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn counters_times_and_added_records_are_no_movement() {
        let note = |views, at| json!({"id": 1, "text": "a", "views": views, "updatedAt": at, "tags": (0..views).collect::<Vec<_>>()});
        let mut sample = Sample::of(&json!([note(1, "2024-01-01T00:00:00Z")]), false);
        let later = json!([{"id": 2, "text": "new"}, note(2, "2024-01-02T00:00:00Z")]);
        assert_eq!(sample.update(&later), []);
    }

    #[test]
    fn a_changed_field_and_a_lost_record_are_each_told_once() {
        let mut sample =
            Sample::of(&json!({"items": [{"id": 1, "state": "paid"}, {"id": 2}]}), false);
        let later = json!({"items": [{"id": 1, "state": "void"}]});
        let changed = Movement::Changed {
            key: Some(1.into()),
            field: "/state".into(),
            before: "paid".into(),
            after: "void".into(),
        };
        assert_eq!(
            sample.update(&later),
            [changed, Movement::Gone { key: 2.into(), is_sure: true }]
        );
        assert_eq!(sample.update(&later), []);
    }

    #[test]
    fn an_empty_list_may_fill_with_records() {
        let mut sample = Sample::of(&json!({"items": []}), true);
        assert_eq!(sample.update(&json!({"items": [{"id": 1}]})), []);
    }

    #[test]
    fn a_lost_item_a_nested_member_and_a_day_are_movements() {
        let user = |role, city, day| json!([{"id": 1, "roles": [role], "address": {"city": city}, "ends": day}]);
        let mut sample = Sample::of(&user("admin", "Rome", "2030-01-01"), false);
        let moved = sample.update(&user("guest", "Oslo", "2020-01-01"));
        let fields: Vec<_> = moved.iter().map(Movement::field).collect();
        assert_eq!(fields, ["/roles", "/address/city", "/ends"]);
    }

    #[test]
    fn a_record_that_a_full_page_no_longer_shows_may_still_be_there() {
        let mut sample = Sample::of(&json!([{"id": 2}, {"id": 1}]), false);
        let pushed = Movement::Gone { key: 1.into(), is_sure: false };
        assert_eq!(sample.update(&json!([{"id": 3}, {"id": 2}])), [pushed]);
    }
}

//! The values that stand in for recorded ones, over all the steps of a playback.

use fastrand::Rng;
use serde_json::Value;

use crate::document::Api;
use crate::exchange::{Origin, TestCase, input_at};
use crate::generate::unused_key;
use crate::requests::refresh::alike;
use crate::schema::Direction;

/// A shorter or smaller value may turn up elsewhere by chance.
const SHORTEST_UNIQUE_TEXT: usize = 6;
const SMALLEST_UNIQUE_NUMBER: i64 = 1_000_000;

/// Each old value, with the one that stands for it from then on.
#[derive(Clone, Default)]
pub struct StandIns(Vec<(Value, Value)>);

impl StandIns {
    pub fn replace(&mut self, old: &Value, new: &Value) {
        let is_unique = match old {
            Value::String(text) => text.len() >= SHORTEST_UNIQUE_TEXT,
            _ => old.as_i64() >= Some(SMALLEST_UNIQUE_NUMBER),
        };
        if is_unique && old != new && self.new_for(old).is_none() {
            self.0.push((old.clone(), new.clone()));
        }
    }

    pub fn new_for(&self, old: &Value) -> Option<&Value> {
        self.0.iter().find(|(known, _)| known == old).map(|(_, new)| new)
    }

    /// Renews the fresh values, and every value that repeats one which was replaced.
    pub fn apply(&mut self, api: &Api, case: &mut TestCase, rng: &mut Rng) {
        let fresh = case.origins().filter(|(_, origin)| origin.is(&Origin::FRESH));
        let fresh: Vec<_> = fresh.map(|(place, _)| place).collect();
        for place in fresh {
            let Some(old) = case.get(&place).filter(|old| self.new_for(old).is_none()) else {
                continue;
            };
            let schema = input_at(api, api.operation(case.op), &place).map(|input| input.schema);
            let fits =
                |value: &Value| schema.map(|id| api.schemas.fits(id, value, Direction::Request));
            // A pattern may fix some of the letters.
            let new = Some(alike(old, rng)).filter(|new| fits(new) == fits(old));
            if let Some(new) = new.or_else(|| unused_key(api.schemas.shape(schema?), rng)) {
                self.replace(old, &new);
                case.set(&place, new, Origin::FRESH);
            }
        }
        let parameters = case.parameters.iter_mut().map(|parameter| &mut parameter.value);
        parameters.for_each(|value| self.substitute(value));
        if let Some(body) = &mut case.body {
            self.substitute(&mut body.value);
            let texts = self.0.iter().filter_map(|(old, new)| old.as_str().zip(new.as_str()));
            body.sent_as =
                body.sent_as.take().map(|text| texts.fold(text, |t, (a, b)| t.replace(a, b)));
        }
    }

    /// A search may be for a word in capitals, or for its end.
    fn respelt(&self, text: &str) -> Option<Value> {
        let mut words = self.0.iter().filter_map(|(old, new)| old.as_str().zip(new.as_str()));
        words.find_map(|(old, new)| match old.strip_suffix(text) {
            Some(start) if text.len() >= SHORTEST_UNIQUE_TEXT => {
                new.get(start.len()..).map(Value::from)
            }
            _ => (old.to_uppercase() == text).then(|| new.to_uppercase().into()),
        })
    }

    fn substitute(&self, value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.substitute(item)),
            Value::Object(members) => members.values_mut().for_each(|one| self.substitute(one)),
            _ => {
                if let Some(new) =
                    self.new_for(value).cloned().or_else(|| self.respelt(value.as_str()?))
                {
                    *value = new;
                }
            }
        }
    }
}

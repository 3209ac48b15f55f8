//! `values` and `rewrite`: changes to a request's values, before the gate judges it.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::greeting::Hook;
use crate::document::{Api, Location};
use crate::exchange::{CaseBody, Input, Intent, Origin, Place, TestCase};
use crate::text::did_you_mean;
use crate::wire::concrete_type;

/// Unlike the user's own values, these are no leave to change what they name.
const FROM_A_PLUGIN: Origin = Origin::generated("plugin");
const UNDECLARED: [(&str, Location); 3] =
    [("header:", Location::Header), ("query:", Location::Query), ("cookie:", Location::Cookie)];

pub fn question(hook: Hook, case: &TestCase, places: &[Place]) -> Value {
    let parameters = case.parameters.iter();
    json!({
        "type": if hook == Hook::Values { "values" } else { "rewrite" },
        "operation": case.operation,
        "places": places.iter().map(Place::to_string).collect::<Value>(),
        "parameters": parameters.map(|it| (it.name.to_string(), it.value.clone())).collect::<Value>(),
        "body": case.body.as_ref().map(|body| &body.value),
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ValueChanges {
    #[serde(default)]
    set: Map<String, Value>,
    #[serde(default)]
    remove: Vec<String>,
}

impl ValueChanges {
    /// What is `kept` stays as it is.
    pub fn apply(
        self,
        api: &Api,
        inputs: &[Input],
        kept: &[Place],
        case: &mut TestCase,
    ) -> Result<(), String> {
        let removed = self.remove.into_iter().map(|place| (place, None));
        for (written, value) in
            self.set.into_iter().map(|(place, it)| (place, Some(it))).chain(removed)
        {
            let place = place(inputs, &written)
                .map_err(|advice| format!("{} has no \"{written}\"{advice}", case.operation))?;
            if kept.iter().any(|other| overlap(other, &place)) || case.get(&place) == value.as_ref()
            {
                continue;
            }
            forget_mutation_at(&place, case);
            if place.location == Location::Body {
                prepare_body(api, case);
            }
            match value {
                Some(value) => case.set(&place, value, FROM_A_PLUGIN),
                None => drop(case.remove(&place)),
            }
        }
        Ok(())
    }
}

fn place(inputs: &[Input], written: &str) -> Result<Place, String> {
    let undeclared = |(prefix, location)| {
        Some(Place::parameter(location, &written.strip_prefix(prefix)?.into()))
    };
    let declared =
        || inputs.iter().map(|input| &input.place).find(|it| it.to_string() == written).cloned();
    declared().or_else(|| UNDECLARED.into_iter().find_map(undeclared)).ok_or_else(|| {
        let known: Vec<_> = inputs.iter().map(|input| input.place.to_string()).collect();
        did_you_mean(written, known.iter().map(String::as_str))
    })
}

/// The gate must see the bytes that will leave, so a body's fixed text gives way.
fn prepare_body(api: &Api, case: &mut TestCase) {
    match (&mut case.body, &api.operation(case.op).body) {
        (Some(CaseBody { sent_as, .. }), _) => {
            if sent_as.take().is_some() {
                forget_mutation_at(&Place::body(), case);
            }
        }
        (none, declared) => {
            *none = declared.as_ref().map(|body| CaseBody {
                media_type: concrete_type(&api.schemas, &body.content[0]),
                value: Value::Null,
                origin: FROM_A_PLUGIN,
                sent_as: None,
                sent_as_bytes: None,
            });
        }
    }
}

fn overlap(one: &Place, other: &Place) -> bool {
    let is_one_header = [one, other].iter().all(|it| it.location == Location::Header)
        && one.name().eq_ignore_ascii_case(other.name());
    is_one_header || one.holds(other) || other.holds(one)
}

/// A request whose odd value was replaced must not be judged as one that had it.
pub fn forget_mutation_at(place: &Place, case: &mut TestCase) {
    if case.mutation.take_if(|mutation| overlap(&mutation.place, place)).is_some() {
        case.intent = Intent::Pushing;
    }
}

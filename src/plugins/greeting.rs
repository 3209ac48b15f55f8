//! The first question, whose answer says what else a plugin wants to be asked.

use serde::Deserialize;
use serde_json::{Value, json};

use super::PROTOCOL;
use crate::document::{Api, OpId};
use crate::exchange::{Place, inputs};
use crate::steering::Selector;

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Hook {
    Values,
    Rewrite,
    Sign,
    Judge,
}

pub fn question(api: &Api, base_url: &str, seed: u64) -> Value {
    let operations = api.operations.iter();
    let operations =
        operations.map(|it| json!({"name": it.name, "method": it.method, "path": it.path}));
    json!({
        "type": "hello",
        "protocol": PROTOCOL,
        "baseUrl": base_url,
        "seed": seed.to_string(),
        "operations": operations.collect::<Value>(),
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Greeting {
    protocol: u32,
    #[serde(default)]
    hooks: Vec<Hook>,
    operations: Option<Vec<String>>,
    places: Option<Vec<String>>,
}

/// What a plugin is asked about.
pub struct Interests {
    hooks: Vec<Hook>,
    /// `None` is all, and sign-ins too.
    operations: Option<Vec<bool>>,
    /// For each operation, the places that it has values for.
    places: Option<Vec<Vec<Place>>>,
}

impl Greeting {
    pub fn interests(self, api: &Api) -> Result<Interests, String> {
        if self.protocol != PROTOCOL {
            return Err(format!("it speaks protocol {}, and restest {PROTOCOL}", self.protocol));
        }
        let selected = |texts: Vec<String>| {
            let all = texts.iter().map(|text| Selector::known(text, api));
            let all = all.collect::<Result<Vec<_>, _>>()?;
            Ok::<_, String>(
                api.operations.iter().map(|it| all.iter().any(|one| one.matches(it))).collect(),
            )
        };
        Ok(Interests {
            hooks: self.hooks,
            operations: self.operations.map(selected).transpose()?,
            places: self.places.map(|names| places(api, &names)).transpose()?,
        })
    }
}

/// Each is a place as a dictionary writes it, or the name of a field anywhere.
fn places(api: &Api, names: &[String]) -> Result<Vec<Vec<Place>>, String> {
    let is_meant = |name: &String, place: &Place| {
        *name == place.to_string()
            || name == place.name() && place.parent().is_none_or(|it| it.items() != *place)
    };
    let each = api.operations.iter().map(|operation| {
        let inputs = inputs(api, operation).into_iter().filter(|input| !input.read_only);
        inputs.map(|it| it.place).filter(|it| names.iter().any(|name| is_meant(name, it))).collect()
    });
    let each: Vec<Vec<Place>> = each.collect();
    match names.iter().find(|name| !each.iter().flatten().any(|place| is_meant(name, place))) {
        Some(name) => Err(format!("no operation has the place \"{name}\"")),
        None => Ok(each),
    }
}

impl Interests {
    /// A sign-in has no operation.
    pub fn has(&self, hook: Hook, op: Option<OpId>) -> bool {
        let lacks_places = |op: OpId| self.places.as_ref().is_some_and(|it| it[op.0].is_empty());
        self.hooks.contains(&hook)
            && self.operations.as_ref().is_none_or(|it| op.is_some_and(|op| it[op.0]))
            && !(hook == Hook::Values && op.is_some_and(lacks_places))
    }

    pub fn places(&self, op: OpId) -> &[Place] {
        self.places.as_ref().map_or(&[], |each| &each[op.0])
    }
}

//! The values of accepted requests, for `--save-dictionary`.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::auth;
use crate::document::Location;
use crate::exchange::{Exchange, Input, Origin, inputs};
use crate::run::Run;

const REQUESTS_READ: usize = 3;

#[derive(Default)]
pub struct Worked {
    read: usize,
    pub values: BTreeMap<String, Vec<Value>>,
}

impl Worked {
    pub fn accepted(&mut self, run: &Run, exchange: &Exchange) {
        let case = exchange.case();
        if self.read == REQUESTS_READ || !case.is_meant_to_work() {
            return;
        }
        self.read += 1;
        let operation = run.api.operation(case.op);
        let masked = auth::for_output(&exchange.interaction).test_case.clone();
        let lasts = |input: &Input| match case.origin(&input.place) {
            Some(origin) if origin.is_given() => true,
            // A key in a dictionary is the user's leave to change or delete that thing.
            Some(Origin::Derived(from)) => !from.own && operation.method.is_safe(),
            Some(origin) if origin.is(&Origin::FRESH) || origin.is(&Origin::ABSENT) => false,
            _ => input.place.location != Location::Path || operation.method.is_safe(),
        };
        for input in inputs(&run.api, operation).iter().filter(|input| lasts(input)) {
            let Some(value) = case.get(&input.place) else { continue };
            let shape = run.api.schemas.shape(input.schema);
            let is_secret = masked.get(&input.place) != Some(value)
                || shape.format.as_deref() == Some("password")
                || value.as_str().is_some_and(|text| text.contains("REDACTED"));
            let is_leaf = !value.is_object() && !value.is_array() && !value.is_null();
            if is_leaf && !is_secret && !input.read_only && shape.enumeration.is_empty() {
                let known = self.values.entry(input.place.to_string()).or_default();
                known.extend((!known.contains(value)).then(|| value.clone()));
            }
        }
    }
}

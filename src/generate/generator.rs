//! The way in: one operation's test cases and values.

use std::sync::Arc;

use fastrand::Rng;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::brief::{Brief, Declined};
use super::field::{Members, SchemaField};
use super::request::{self, Layout};
use super::{preset, value};
use crate::document::{Api, OpId};
use crate::exchange::{Binding, Origin, Place, RequestSize, TestCase};
use crate::schema::SchemaId;
use crate::settings::Settings;
use crate::steering::Steering;

/// Builds the test cases of one operation.
pub struct Generator {
    api: Arc<Api>,
    op: OpId,
    settings: Arc<Settings>,
    steering: Arc<Steering>,
    /// Worked out at the first request, so that a large document starts at once.
    layout: Option<Layout>,
    members: Members,
    /// The fields that `value` was asked for.
    asked: FxHashMap<(SchemaId, Arc<str>), SchemaField>,
}

impl Generator {
    pub fn new(api: Arc<Api>, op: OpId, settings: Arc<Settings>, steering: Arc<Steering>) -> Self {
        let (members, asked) = Default::default();
        Self { api, op, settings, steering, layout: None, members, asked }
    }

    pub fn build(&mut self, brief: &Brief, rng: &mut Rng) -> Result<TestCase, Declined> {
        let operation = self.api.operation(self.op);
        let layout = self.layout.get_or_insert_with(|| Layout::new(&self.api, operation));
        let given = self.steering.operations.get(self.op.0).map_or(&[][..], |own| &own.values);
        let presets = preset::gather(given, &[]);
        let (schemas, settings) = (&self.api.schemas, &self.settings.generation);
        let mut builder = value::builder(schemas, settings, &mut self.members, *brief, rng);
        request::test_case(&mut builder, operation, layout, &presets)
    }

    /// Invents one value for a field called `name`; enums are kept to, examples are not used.
    pub fn value(
        &mut self,
        schema: SchemaId,
        name: &str,
        size: RequestSize,
        rng: &mut Rng,
    ) -> Result<Value, Declined> {
        // Names may come from the API's refusals, of which there is no end.
        const MOST_KEPT: usize = 1000;

        if self.asked.len() >= MOST_KEPT {
            self.asked.clear();
        }
        let field = self.asked.entry((schema, name.into()));
        let field = field.or_insert_with_key(|(_, name)| SchemaField::new(name, schema));
        let brief = Brief::invented(size);
        let (schemas, settings) = (&self.api.schemas, &self.settings.generation);
        let operation = self.api.operation(self.op);
        let layout = self.layout.get_or_insert_with(|| Layout::new(&self.api, operation));
        let mut builder = value::builder(schemas, settings, &mut self.members, brief, rng);
        layout.locate(&mut builder, operation, field);
        builder.make(field, &[]).map(|(value, _)| value)
    }

    /// Makes anew the fresh values that must match a pattern, which changing letters would break.
    pub fn refresh_patterned(&mut self, case: &mut TestCase, rng: &mut Rng) {
        for (place, schema) in self.members.patterned.clone() {
            if case.origin(&place).is_some_and(|origin| origin.is(&Origin::FRESH))
                && let Ok(value) = self.value(schema, place.name(), RequestSize::Least, rng)
            {
                case.set(&place, value, Origin::FRESH);
            }
        }
    }

    /// One more rule between its parameters, besides the document's.
    pub fn add_rule(&mut self, rule: super::idl::IdlRule) {
        let operation = self.api.operation(self.op);
        let layout = self.layout.get_or_insert_with(|| Layout::new(&self.api, operation));
        layout.rules.add(&self.api, operation, rule);
    }

    /// Makes a test case that was changed after `build` keep the rules between its parameters again,
    /// without touching the `fixed` places.
    pub fn keep_rules(&mut self, case: &mut TestCase, fixed: &[Place], rng: &mut Rng) {
        let Some(layout) = self.layout.as_ref().filter(|layout| !layout.rules.is_empty()) else {
            return;
        };
        let held = |place: &Place| Binding {
            place: place.clone(),
            value: Value::Null,
            origin: Origin::RANDOM,
        };
        let bindings: Vec<Binding> = fixed.iter().map(held).collect();
        let given = self.steering.operations.get(self.op.0).map_or(&[][..], |own| &own.values);
        let brief = Brief::invented(RequestSize::Least);
        let (schemas, settings) = (&self.api.schemas, &self.settings.generation);
        let mut builder = value::builder(schemas, settings, &mut self.members, brief, rng);
        layout.rules.keep(&mut builder, case, &preset::gather(given, &bindings));
    }

    /// Puts back the pins that a copied or mended request has lost, except in `fixed` places.
    /// With `renews`, unique values get a new ending.
    pub fn keep_pins(&self, case: &mut TestCase, fixed: &[Place], renews: bool, rng: &mut Rng) {
        let given = self.steering.operations.get(self.op.0).map_or(&[][..], |own| &own.values);
        for pin in given.iter().filter(|one| one.pinned && !fixed.contains(&one.place)) {
            let holds = case.get(&pin.place).is_some()
                && case.origin(&pin.place).is_some_and(Origin::is_given);
            if (!holds || renews && pin.unique_suffix)
                && let Some(value) = rng.choice(pin.values.iter())
            {
                case.set(&pin.place, preset::as_sent(pin, value, rng), Origin::given(&pin.source));
            }
        }
    }
}

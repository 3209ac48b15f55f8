//! Making test cases.

mod array;
pub mod awkward;
mod builder;
mod choice;
mod conform;
mod ecma;
mod field;
mod files;
mod formats;
pub mod idl;
mod implied;
pub mod mutation;
mod number;
mod object;
mod patch;
mod pattern;
mod pins;
pub mod probes;
mod request;
mod sources;
mod survey;
mod text;
mod wish;

use std::sync::Arc;

use fastrand::Rng;
use rustc_hash::FxHashMap;
use serde_json::Value;

use crate::document::{Api, OpId};
use crate::exchange::{Binding, Origin, Place, TestCase};
use crate::schema::{SchemaId, repair_pattern};
use crate::settings::Settings;
use crate::steering::{Source, Steering};
use builder::Builder;
use field::{Field, Members};
use pattern::Pattern;
use request::Layout;
pub use survey::{reconsider, survey};

/// How much of what is optional a request carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fullness {
    /// What is required, and a body if one is described. No null, and nothing empty that is
    /// required: one item in an array, a short word in a string, a small positive number.
    Least,
    /// As `Least`, with every optional property of the body's first levels.
    WholeBody,
    /// By the chances in the `generation` settings.
    Usual,
    /// As `WholeBody`, with every optional parameter.
    Most,
}

/// What kind of test case is wanted.
#[derive(Clone, Copy, Debug)]
pub struct Brief<'a> {
    pub sources: &'a [Source],
    /// Weighted groups become a ranking, as in the opening lap.
    pub ranked: bool,
    /// Values come from the awkward list, except in pinned places.
    pub awkward: bool,
    pub fullness: Fullness,
    /// An index into the body's `content`.
    pub media: usize,
}

/// Why a value or a request cannot be built.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Declined(pub String);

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
    asked: FxHashMap<(SchemaId, Arc<str>), Field>,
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
        let wishes = wish::gather(given, &[]);
        Builder::new(&self.api.schemas, &self.settings.generation, &mut self.members, *brief, rng)
            .test_case(operation, layout, &wishes)
    }

    /// Invents one value for a field called `name`; enums are kept to, examples are not used.
    pub fn value(
        &mut self,
        schema: SchemaId,
        name: &str,
        fullness: Fullness,
        rng: &mut Rng,
    ) -> Result<Value, Declined> {
        // Names may come from the API's refusals, of which there is no end.
        const MOST_KEPT: usize = 1000;

        if self.asked.len() >= MOST_KEPT {
            self.asked.clear();
        }
        let field = self.asked.entry((schema, name.into()));
        let field = field.or_insert_with_key(|(_, name)| Field::new(name, schema));
        let brief = Brief::invented(fullness);
        let (schemas, settings) = (&self.api.schemas, &self.settings.generation);
        let operation = self.api.operation(self.op);
        let layout = self.layout.get_or_insert_with(|| Layout::new(&self.api, operation));
        let mut builder = Builder::new(schemas, settings, &mut self.members, brief, rng);
        layout.locate(&mut builder, operation, field);
        builder.make(field, &[]).map(|(value, _)| value)
    }

    /// Makes anew the fresh values that must match a pattern, which changing letters would break.
    pub fn renew_patterned(&mut self, case: &mut TestCase, rng: &mut Rng) {
        for (place, schema) in self.members.patterned.clone() {
            if case.origin(&place).is_some_and(|origin| origin.is(&Origin::FRESH))
                && let Ok(value) = self.value(schema, place.name(), Fullness::Least, rng)
            {
                case.set(&place, value, Origin::FRESH);
            }
        }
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
        let brief = Brief::invented(Fullness::Least);
        let (schemas, settings) = (&self.api.schemas, &self.settings.generation);
        let mut builder = Builder::new(schemas, settings, &mut self.members, brief, rng);
        layout.rules.keep(&mut builder, case, &wish::gather(given, &bindings));
    }
}

impl Brief<'_> {
    /// Every value is made up, and the body has its first media type.
    pub fn invented(fullness: Fullness) -> Self {
        let sources = &[Source::Random];
        Self { sources, ranked: false, awkward: false, fullness, media: 0 }
    }
}

/// A string in a format (`email`, `date-time`, `uuid`, `url`, `color`, ...), if it is one we know.
pub fn formatted(format: &str, rng: &mut Rng) -> Option<String> {
    formats::Format::named(format).map(|format| format.make(formats::Era::Past, rng))
}

/// Whether each string of a format is one that the API has not seen.
pub fn is_fresh_format(format: &str) -> bool {
    formats::Format::named(format).is_some_and(formats::Format::is_fresh)
}

/// A string that matches a regular expression, if one can be built.
pub fn matching(pattern: &str, rng: &mut Rng) -> Option<String> {
    const ATTEMPTS: usize = 16;
    const REPETITIONS: usize = 8;
    const LONGEST: usize = 10_000;

    let pattern = repair_pattern(pattern)?;
    let parsed = Pattern::parse(&pattern)?;
    // Only a pattern that looks around or refers back needs a judge.
    let judge = (!parsed.exact)
        .then(|| jsonschema::validator_for(&serde_json::json!({ "pattern": pattern })).ok())
        .flatten();
    let mut attempts = (0..ATTEMPTS)
        .filter_map(|attempt| parsed.make(8, 0..=LONGEST, REPETITIONS, attempt > 0, rng));
    attempts.find(|text| judge.as_ref().is_none_or(|judge| judge.is_valid(&text.as_str().into())))
}

/// Ten lower-case letters, which nothing is likely to be called yet.
pub fn fresh_word(rng: &mut Rng) -> String {
    formats::letters(10, rng)
}

//! A schema under a name, with all that is worked out about it once.

use std::cell::Cell;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::conform;
use super::implied::Clues;
use super::text_plan::TextPlan;
use crate::exchange::Place;
use crate::feedback::Described;
use crate::schema::{SchemaId, Schemas, Shape, Type};

/// The fields of each object schema. A schema that holds itself is worked out only once.
#[derive(Default)]
pub struct Members {
    declared: FxHashMap<SchemaId, Arc<[SchemaField]>>,
    nameless: FxHashMap<SchemaId, Arc<SchemaField>>,
    /// Where a fresh value has had to match a pattern.
    pub patterned: Vec<(Place, SchemaId)>,
}

impl Members {
    /// One field for each of the shape's properties, in their order.
    pub fn of(&mut self, schemas: &Schemas, object: SchemaId) -> Arc<[SchemaField]> {
        let properties = &schemas.shape(object).properties;
        let fields =
            || properties.iter().map(|one| SchemaField::new(&one.name, one.schema)).collect();
        self.declared.entry(object).or_insert_with(fields).clone()
    }

    pub fn note_patterned(&mut self, place: Place, field: &SchemaField) {
        const MOST: usize = 32;

        if self.patterned.len() < MOST && self.patterned.iter().all(|(known, _)| *known != place) {
            self.patterned.push((place, field.schema));
        }
    }

    /// The field for the keys or the values of a map.
    pub fn nameless(&mut self, schema: SchemaId) -> Arc<SchemaField> {
        self.nameless
            .entry(schema)
            .or_insert_with(|| SchemaField::new(&"".into(), schema).into())
            .clone()
    }
}

pub struct SchemaField {
    pub name: Arc<str>,
    pub schema: SchemaId,
    /// What a parameter or a media type says, besides its schema.
    description: Option<Arc<str>>,
    own_examples: Box<[Value]>,
    /// Rises when a value was found to fit, and falls when none could be.
    pub luck: Cell<i32>,
    stated: OnceLock<Box<StatedValues>>,
    members: OnceLock<Box<[Value]>>,
    clues: OnceLock<Clues>,
    rules: OnceLock<Option<Box<Described>>>,
    text: OnceLock<Box<TextPlan>>,
    inner: OnceLock<Box<[SchemaField]>>,
}

/// The examples and the default that fit the schema, without their `readOnly` parts.
pub struct StatedValues {
    pub examples: Vec<Value>,
    pub default: Option<Value>,
}

impl SchemaField {
    pub fn new(name: &Arc<str>, schema: SchemaId) -> Self {
        Self::described(name, schema, None, &[])
    }

    pub fn described(
        name: &Arc<str>,
        schema: SchemaId,
        description: Option<&str>,
        examples: &[Value],
    ) -> Self {
        Self {
            name: name.clone(),
            schema,
            description: description.map(Arc::from),
            own_examples: examples.into(),
            luck: Cell::new(0),
            stated: OnceLock::new(),
            members: OnceLock::new(),
            clues: OnceLock::new(),
            rules: OnceLock::new(),
            text: OnceLock::new(),
            inner: OnceLock::new(),
        }
    }

    pub fn description<'s>(&'s self, shape: &'s Shape) -> &'s str {
        self.description.as_deref().or(shape.description.as_deref()).unwrap_or_default()
    }

    pub fn stated(
        &self,
        schemas: &Schemas,
        shape: &Shape,
        omit_hal: bool,
    ) -> Option<&StatedValues> {
        if self.own_examples.is_empty() && shape.examples.is_empty() && shape.default.is_none() {
            return None;
        }
        Some(self.stated.get_or_init(|| {
            let usable = |value: &Value| conform::stated(schemas, self.schema, value, omit_hal);
            let example = |value: &Value| usable(&conform::disarmed(value));
            let mut examples: Vec<Value> = self.own_examples.iter().filter_map(example).collect();
            if examples.is_empty() {
                examples = shape.examples.iter().filter_map(example).collect();
            }
            Box::new(StatedValues { examples, default: shape.default.as_ref().and_then(usable) })
        }))
    }

    /// The members of the enumeration that the schema's other rules allow, or else all of them.
    pub fn enumeration<'s>(&'s self, schemas: &Schemas, shape: &'s Shape) -> &'s [Value] {
        let has_rules = shape.needs_checking
            || !shape.patterns.is_empty()
            || shape.multiple_of.is_some()
            || shape.minimum.or(shape.maximum).is_some()
            || shape.min_length.or(shape.max_length).is_some();
        if shape.enumeration.len() < 2 || !has_rules {
            return &shape.enumeration;
        }
        let fits = |member: &&Value| conform::fits(schemas, self.schema, member);
        let fitting =
            self.members.get_or_init(|| shape.enumeration.iter().filter(fits).cloned().collect());
        if fitting.is_empty() { &shape.enumeration } else { fitting }
    }

    pub fn clues(&self, shape: &Shape) -> &Clues {
        self.clues.get_or_init(|| Clues::read(&self.name, self.description(shape), shape))
    }

    /// `None` if its description states none.
    pub fn described_rules(&self, shape: &Shape) -> Option<&Described> {
        let read = || {
            let text = Some(self.description(shape)).filter(|text| !text.is_empty())?;
            let rules = Described::read(text, shape.main_type == Some(Type::String));
            (rules != Described::default()).then(|| rules.into())
        };
        self.rules.get_or_init(read).as_deref()
    }

    pub fn text(&self, schemas: &Schemas, shape: &Shape) -> &TextPlan {
        let plan = || Box::new(TextPlan::new(schemas, self.schema, self.clues(shape)));
        self.text.get_or_init(plan)
    }

    /// What goes by the same name: the branches of a choice, or else an array's leading items,
    /// its other items, and the item that it must contain, or else the JSON in a string.
    pub fn inner(&self, shape: &Shape) -> &[Self] {
        self.inner.get_or_init(|| {
            let description = Some(self.description(shape)).filter(|text| !text.is_empty());
            let field = |&schema: &SchemaId| Self::described(&self.name, schema, description, &[]);
            if !shape.alternatives.is_empty() {
                return shape.alternatives.iter().map(field).collect();
            }
            let others = shape.items.or(shape.content_schema).unwrap_or(Schemas::ANY);
            shape.prefix_items.iter().chain([&others]).chain(&shape.contains).map(field).collect()
        })
    }
}

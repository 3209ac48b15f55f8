//! The fields of a body that a check may fill with values of its own choosing.

use fastrand::Rng;
use jiff::ToSpan;
use jiff::civil::date;
use serde_json::Value;

use crate::auth::is_secret_name;
use crate::checks::expected::values::is_same;
use crate::document::{Location, OpId};
use crate::exchange::{Input, Origin, Place, Segment, TestCase, inputs};
use crate::generate::{formatted, fresh_word};
use crate::names::{Spelling, Words, has_id_or_key_word, has_word, is_free_text};
use crate::schema::{Direction, SchemaId, Shape, Type};
use crate::sequences::SequenceContext;

const MOST_FIELDS: usize = 14;
/// In no order, with a tie, and in another order as text than as numbers.
const LADDER: [i64; 8] = [10, 9, 100, 2, 25, 10, 3, 31];
const INITIALS: [char; 8] = ['m', 'd', 's', 'g', 'p', 'b', 'u', 'f'];
/// The end of a range gets a value past any that its start gets.
#[rustfmt::skip]
const ENDS: [&str; 19] = [
    "end", "ends", "ended", "ending", "finish", "finished", "close", "closes", "stop", "deadline",
    "latest", "max", "maximum", "to", "until", "due", "expires", "expiry", "out",
];
const PAST_THE_LADDER: i64 = 200;
pub const VERSIONS: [&str; 6] = ["version", "revision", "rev", "etag", "generation", "lock"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldKind {
    Text,
    Email,
    Integer,
    Decimal,
    Flag,
    Choice,
    Date,
    Time,
    /// A list of texts.
    Tags,
}

#[derive(Clone, Debug)]
pub struct ChosenField {
    pub place: Place,
    pub schema: SchemaId,
    pub kind: FieldKind,
    /// Its name could be that of a reference to a user, as `recipient` could.
    pub may_refer: bool,
    pub is_said_to_be_unique: bool,
    /// It is a number that goes as a text, as amounts of money often do.
    is_quoted: bool,
    /// Among the fields of its body, so that no two vary alike.
    position: usize,
}

/// Whether it is a member of the resource itself, whatever wraps that.
pub fn is_top_level(input: &Input, all: &[Input]) -> bool {
    let is_wrapper = |place: Place| {
        let is_alone = all.iter().filter(|it| it.place.parent() == place.parent()).count() == 1;
        is_alone || place.name() == "attributes" || Words::of(place.name()).is_wrapper()
    };
    let mut holders = std::iter::successors(input.place.parent(), Place::parent);
    input.place.location == Location::Body
        && !input.place.segments.is_empty()
        && !input.place.segments.contains(&Segment::Items)
        && holders.all(|holder| holder.segments.is_empty() || is_wrapper(holder))
}

/// Those that are required or take any text come first.
pub fn chosen_fields(context: &SequenceContext, op: OpId) -> Vec<ChosenField> {
    let (graph, api) = (&context.graph, &context.graph.api);
    let all = inputs(api, api.operation(op));
    let refers = |place: &Place| {
        let mut inputs = graph.model(op).consumes.iter();
        !is_free_text(place.name())
            && inputs.any(|it| {
                place.holds(&it.place) && !it.producers.is_empty() && !it.names_new_resource
            })
    };
    let is_free = |input: &&Input| {
        let (place, name) = (&input.place, input.place.name());
        let may_be_a_name = Words::of(name).is_person()
            && kind_of(context, api.schemas.shape(input.schema)) == Some(FieldKind::Text);
        let is_given =
            graph.steering.operations[op.0].values.iter().any(|it| it.place.holds(place));
        !(input.read_only || input.in_choice || refers(place) && !may_be_a_name || is_given)
            && !(is_secret_name(name) || has_id_or_key_word(name) || has_word(name, &VERSIONS))
    };
    let mut free: Vec<_> = all.iter().filter(|it| is_top_level(it, &all)).filter(is_free).collect();
    free.sort_by_key(|it| !it.essential && !is_free_text(it.place.name()));
    let field = |(position, input): (usize, &Input)| {
        let shape = api.schemas.shape(input.schema);
        let (kind, may_refer) = (kind_of(context, shape)?, refers(&input.place));
        Some(ChosenField {
            place: input.place.clone(),
            schema: input.schema,
            kind,
            may_refer,
            is_said_to_be_unique: shape
                .description
                .as_ref()
                .is_some_and(|it| has_word(it, &["unique"])),
            is_quoted: kind == FieldKind::Decimal && shape.main_type == Some(Type::String),
            position,
        })
    };
    free.into_iter().enumerate().filter_map(field).take(MOST_FIELDS).collect()
}

fn kind_of(context: &SequenceContext, shape: &Shape) -> Option<FieldKind> {
    if shape.write_only || !shape.alternatives.is_empty() {
        return None;
    } else if !shape.enumeration.is_empty() {
        return (shape.enumeration.len() > 1).then_some(FieldKind::Choice);
    }
    Some(match (shape.main_type?, shape.format.as_deref()) {
        (Type::String, None) => FieldKind::Text,
        (Type::String, Some("email")) => FieldKind::Email,
        (Type::String, Some("date")) => FieldKind::Date,
        (Type::String, Some("date-time")) => FieldKind::Time,
        (Type::Integer, _) => FieldKind::Integer,
        (Type::Number, _) | (Type::String, Some("decimal")) => FieldKind::Decimal,
        (Type::Boolean, _) => FieldKind::Flag,
        (Type::Array, _) => {
            let item = context.graph.api.schemas.shape(shape.items?);
            let item = kind_of(context, Some(item).filter(|it| it.items.is_none())?)?;
            (item == FieldKind::Text).then_some(FieldKind::Tags)?
        }
        _ => return None,
    })
}

impl ChosenField {
    pub fn name(&self) -> &str {
        self.place.name()
    }

    pub fn shape<'c>(&self, context: &'c SequenceContext) -> &'c Shape {
        context.graph.api.schemas.shape(self.schema)
    }

    /// Whether its description has one of these beginnings of words.
    pub fn is_described_as(&self, context: &SequenceContext, words: &[&str]) -> bool {
        let description =
            self.shape(context).description.as_deref().unwrap_or_default().to_lowercase();
        words.iter().any(|word| description.contains(word))
    }

    pub fn fits(&self, context: &SequenceContext, value: &Value) -> bool {
        let value = self.as_sent(value.clone());
        context.graph.api.schemas.fits(self.schema, &value, Direction::Request) == Ok(true)
    }

    fn as_sent(&self, value: Value) -> Value {
        if self.is_quoted && value.is_number() { value.to_string().into() } else { value }
    }

    /// Whether each of its values is made up anew.
    pub fn is_unique(&self) -> bool {
        matches!(self.kind, FieldKind::Text | FieldKind::Email)
    }

    pub fn is_a_number(&self) -> bool {
        matches!(self.kind, FieldKind::Integer | FieldKind::Decimal)
    }

    pub fn is_an_end(&self) -> bool {
        Spelling::of(self.name()).has_any(&ENDS)
    }

    /// An everyday value, another for each index.
    pub fn ordinary(
        &self,
        context: &SequenceContext,
        index: usize,
        rng: &mut Rng,
    ) -> Option<Value> {
        let (shape, at) = (self.shape(context), (index + self.position) % LADDER.len());
        let rung = LADDER[at] + if self.is_an_end() { PAST_THE_LADDER } else { 0 };
        let mut word = || format!("{}{}", INITIALS[at], &fresh_word(rng)[1..]);
        let day = date(2031, 3, 1).checked_add(rung.days()).ok()?;
        let lowest = shape.minimum.map_or(0, |it| it.value.floor() as i64);
        let span =
            shape.maximum.map_or(i64::MAX, |it| (it.value as i64).saturating_sub(lowest)).max(1);
        let within = lowest.saturating_add(1 + rung % span);
        let choices: Vec<_> = shape.enumeration.iter().filter(|it| !it.is_null()).collect();
        let candidates: Vec<Value> = match self.kind {
            FieldKind::Text => vec![word().into(), word()[..6].into()],
            FieldKind::Tags => vec![vec![word()].into()],
            FieldKind::Email => vec![formatted("email", rng)?.into()],
            FieldKind::Integer => vec![rung.into(), within.into(), (within - 1).into()],
            FieldKind::Decimal => {
                vec![(rung as f64 + 0.5).into(), (within as f64 - 0.5).into(), rung.into()]
            }
            FieldKind::Flag => vec![((index >> (self.position % 2)) & 1 == 0).into()],
            FieldKind::Choice => vec![choices[(index + self.position) % choices.len()].clone()],
            FieldKind::Date => vec![day.to_string().into()],
            FieldKind::Time => vec![format!("{day}T12:00:00Z").into()],
        };
        candidates.into_iter().find(|value| self.fits(context, value))
    }

    /// An everyday value that is none of these.
    pub fn other_than(
        &self,
        context: &SequenceContext,
        others: &[Option<&Value>],
        rng: &mut Rng,
    ) -> Option<Value> {
        let mut values = (0..LADDER.len()).filter_map(|index| self.ordinary(context, index, rng));
        values.find(|value| !others.iter().flatten().any(|other| is_same(value, other)))
    }

    /// A text that is made up is marked so, and a replay makes it anew.
    pub fn put(&self, case: &mut TestCase, value: Value) {
        let is_word = |it: &Value| it.as_str().is_some_and(|text| text.len() >= 6);
        match value.as_array().map(Vec::as_slice) {
            Some([tag]) if is_word(tag) => {
                case.remove(&self.place);
                case.set(&self.place.items(), tag.clone(), Origin::FRESH);
            }
            _ if self.is_unique() && is_word(&value) => case.set(&self.place, value, Origin::FRESH),
            _ => case.set(&self.place, self.as_sent(value), Origin::RANDOM),
        }
    }
}

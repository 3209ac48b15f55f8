//! Judges values with `jsonschema`, compiling each schema when a value first gets to it.

use std::cell::Cell;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Arc, PoisonError, Weak};

use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::json::{JsonText, JsonTextNode};
use jsonschema::{Draft, Keyword, PatternOptions, ValidationError};
use serde_json::{Number, Value};

use super::lenient::MOST_BREACHES;
use super::standalone::{self, DEFERRED, Stance};
use super::{Arena, BEYOND_DOUBLE, Direction, SchemaId, SchemaRule, Unusable, Violation};

/// Recursive choices can take exponential time. No honest value needs this many steps.
const MOST_STEPS: u32 = 1_000_000;
const MOST_BACKTRACKING: usize = 100_000;
const LONGEST_MESSAGE: usize = 300;
/// Tools agree on what these formats mean. Any other is only a hint.
const BINDING_FORMATS: &str =
    "date date-time time email uuid uri url ipv4 ipv6 hostname int32 int64 float double";

/// It reads JSON text in place.
pub(super) type Validator = jsonschema::Validator<JsonText>;

thread_local! {
    /// What the judgement under way may still spend; zero once it has met something unusable.
    /// A keyword can only answer yes or no, so this is how it says "I cannot tell".
    static STEPS_LEFT: Cell<u32> = const { Cell::new(0) };
}

/// Text that is no JSON, or is past the parser's limits, is as unusable as a bad schema.
pub(super) fn guarded<T>(
    text: &[u8],
    judge: impl FnOnce(JsonTextNode) -> T,
) -> Result<T, Unusable> {
    let document = JsonText::parse(text).map_err(|_| Unusable)?;
    STEPS_LEFT.set(MOST_STEPS);
    let verdict = judge(document.root());
    if STEPS_LEFT.get() == 0 { Err(Unusable) } else { Ok(verdict) }
}

pub(super) fn text_of(value: &Value) -> Vec<u8> {
    serde_json::to_vec(value).unwrap_or_default()
}

pub(super) fn fits(arena: &Arc<Arena>, id: SchemaId, value: JsonTextNode, stance: Stance) -> bool {
    validator(arena, id, stance).is_none_or(|validator| validator.is_valid(value))
}

/// Those of the deferred piece whose code is the error's message.
fn violations_inside(
    arena: &Arc<Arena>,
    error: &ValidationError,
    piece: SchemaId,
    stance: Stance,
    most: usize,
) -> Vec<Violation> {
    let text = text_of(error.instance());
    let inside = JsonText::parse(&text).map(|it| violations(arena, piece, it.root(), stance, most));
    inside.unwrap_or_default()
}

pub(super) fn violations(
    arena: &Arc<Arena>,
    id: SchemaId,
    value: JsonTextNode,
    stance: Stance,
    most: usize,
) -> Vec<Violation> {
    let mut found = Vec::new();
    let Some(validator) = validator(arena, id, stance) else { return found };
    for error in validator.iter_errors(value) {
        if found.len() >= most {
            break;
        }
        let at = error.instance_path().as_str();
        let schema_path = format!("{}{}", arena.node(id).location, error.schema_path());
        let keyword = match error.kind() {
            Kind::Custom { message, .. } => {
                let (piece, stance) = stance.decode(message.parse().unwrap_or_default());
                let inside = violations_inside(arena, &error, piece, stance, most - found.len());
                found.extend(inside.into_iter().map(|mut violation| {
                    violation.at.insert_str(0, at);
                    if arena.node(piece).location.is_empty() {
                        let above = schema_path.trim_end_matches(DEFERRED).trim_end_matches('/');
                        violation.schema_path.insert_str(0, above);
                    }
                    violation
                }));
                continue;
            }
            Kind::BacktrackLimitExceeded { .. } => {
                STEPS_LEFT.set(0);
                break;
            }
            kind => kind.keyword(),
        };
        let (at, keyword) = (at.to_owned(), keyword.to_owned());
        let (message, disputed) = (message(&error), is_disputed(arena, &error, stance));
        let rule = SchemaRule::broken_in(&error);
        found.push(Violation { at, schema_path, keyword, message, disputed, rule });
    }
    found
}

/// Whether any violation is beyond dispute. The first mostly is, and the others cost far more.
pub(super) fn forbids(
    arena: &Arc<Arena>,
    id: SchemaId,
    value: JsonTextNode,
    stance: Stance,
) -> bool {
    let Some(validator) = validator(arena, id, stance) else { return false };
    let is_sure = |error: ValidationError| !is_disputed(arena, &error, stance);
    validator.validate(value).is_err_and(|first| {
        is_sure(first) || validator.iter_errors(value).take(MOST_BREACHES).any(is_sure)
    })
}

fn is_disputed(arena: &Arc<Arena>, error: &ValidationError, stance: Stance) -> bool {
    match error.kind() {
        Kind::OneOfMultipleValid { .. } | Kind::BacktrackLimitExceeded { .. } => true,
        Kind::Format { format } => !BINDING_FORMATS.split(' ').any(|binding| binding == format),
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } => context
            .iter()
            .any(|branch| branch.iter().all(|error| is_disputed(arena, error, stance))),
        Kind::Custom { message, .. } => {
            let (piece, stance) = stance.decode(message.parse().unwrap_or_default());
            let text = text_of(error.instance());
            !JsonText::parse(&text).is_ok_and(|it| forbids(arena, piece, it.root(), stance))
        }
        _ => false,
    }
}

/// Quotes a value only if it is short.
fn message(error: &ValidationError) -> String {
    let mut message = match &**error.instance() {
        Value::Object(_) => error.masked_with("the object").to_string(),
        Value::Array(_) => error.masked_with("the array").to_string(),
        Value::String(text) if text.len() > 80 => error.masked_with("the string").to_string(),
        _ => error.to_string(),
    };
    message.truncate(message.floor_char_boundary(LONGEST_MESSAGE));
    message
}

/// Takes a step; `None` ends the judgement as unusable.
fn validator(arena: &Arc<Arena>, id: SchemaId, stance: Stance) -> Option<&Validator> {
    let steps_left = STEPS_LEFT.get().checked_sub(1)?;
    // If the first attempt fails, the second leaves the blame with the piece that caused it.
    let attempts = || [false, true].into_iter().find_map(|alone| compile(arena, id, stance, alone));
    let validator = arena.entry(id).validators[stance.index()].get_or_init(attempts).as_deref();
    STEPS_LEFT.set(if validator.is_some() { steps_left } else { 0 });
    validator
}

fn compile(
    arena: &Arc<Arena>,
    id: SchemaId,
    stance: Stance,
    alone: bool,
) -> Option<Arc<Validator>> {
    let schema = standalone::write(arena, id, stance, alone)?;
    // A large API has thousands of parameters, and few that differ.
    let key = (stance.way, BuildHasherDefault::<DefaultHasher>::new().hash_one(schema.to_string()));
    let compiled = || arena.compiled.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = compiled().get(&key) {
        return Some(known.clone());
    }
    let weak = Arc::downgrade(arena);
    let within = |most: f64| {
        move |number: &Number| number.as_f64().is_some_and(|n| (-most - 1.0..=most).contains(&n))
    };
    let options = jsonschema::options_for::<JsonText>()
        .with_draft(Draft::Draft202012)
        .should_validate_formats(stance.way == Direction::Request)
        .with_number_format("int32", within(i32::MAX.into()))
        .with_number_format("int64", |number| {
            number.is_i64() || number.as_f64().is_some_and(|n| n.abs() < 2_f64.powi(63))
        })
        .with_number_format("double", within(BEYOND_DOUBLE * 0.999_999))
        // No standard defines it, and some mean a relative address by it.
        .with_format("url", |text| !text.contains(char::is_whitespace))
        .with_number_format("float", within(f32::MAX.into()))
        .with_pattern_options(PatternOptions::fancy_regex().backtrack_limit(MOST_BACKTRACKING))
        .with_pattern_cache(arena.patterns.clone())
        .with_keyword(DEFERRED, move |_, id, _| {
            let (id, stance) = stance.decode(id.as_u64().unwrap_or_default());
            Ok(Box::new(Deferred { arena: weak.clone(), id, stance }))
        });
    let validator = Arc::new(options.build(&schema).ok()?);
    compiled().insert(key, validator.clone());
    Some(validator)
}

struct Deferred {
    arena: Weak<Arena>,
    id: SchemaId,
    stance: Stance,
}

impl<'i> Keyword<'i, JsonText> for Deferred {
    /// The message is the code, for [`violations`] to go on with.
    fn validate(&self, value: JsonTextNode<'i>) -> Result<(), ValidationError<'i>> {
        if self.is_valid(value) {
            Ok(())
        } else {
            Err(ValidationError::custom(self.stance.code(self.id).to_string()))
        }
    }

    fn is_valid(&self, value: JsonTextNode<'i>) -> bool {
        self.arena.upgrade().is_none_or(|arena| fits(&arena, self.id, value, self.stance))
    }
}

//! Giving each entry of a dictionary to the places that it names, or saying why it has none.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::dictionary::{Dictionary, DictionaryEntry, Usage, Wanted};
use super::selector::{self, Selector};
use super::targets::Targets;
use super::{GivenValues, Hint, Steering, ValueSource};
use crate::document::{Location, Method, OpId, Operation};
use crate::exchange::{Input, Place};
use crate::schema::{Schemas, Type};
use crate::settings::file::Problem;
use crate::yaml::Node;

/// Why an entry is never used.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Unused {
    UnknownOperation,
    UnknownPlace,
    NamedTwice,
    Enumerated,
    ReadOnly,
    BodyGivenWhole,
    BodyOnRead,
    NeverAsked,
    NoValues,
}

/// How what was written becomes a value for a place.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum ValueReading {
    AsWritten,
    /// `1.10` in a path is not `1.1`.
    NumbersAsText,
    TextAsJson,
}

impl ValueReading {
    fn of(self, node: &Node) -> Value {
        match (self, node.text(), node.to_value()) {
            (Self::NumbersAsText, Some(text), Value::Number(_)) => text.into(),
            (Self::TextAsJson, Some(text), value) => serde_json::from_str(text).unwrap_or(value),
            (.., value) => value,
        }
    }
}

pub fn apply(
    dictionaries: &[Dictionary],
    targets: &Targets,
    steering: &mut Steering,
) -> Result<(), Problem> {
    let entries = dictionaries.iter().flat_map(|dictionary| &dictionary.entries);
    let whole_bodies = entries
        .filter(|entry| {
            matches!(&entry.wanted, Wanted::Place(place) if place == "body")
                && !entry.values.is_empty()
        })
        .filter_map(|entry| Some(targets.api.find(&entry.operations)?.id))
        .collect();
    for dictionary in dictionaries {
        let keys =
            dictionary.entries.iter().map(|entry| (&*entry.operations, entry.usage)).collect();
        let giver = Giver { dictionary, keys, whole_bodies: &whole_bodies, targets };
        // Each reason, with its count and its first entry.
        let mut unused: IndexMap<Unused, (usize, &DictionaryEntry)> = IndexMap::new();
        for entry in &dictionary.entries {
            if entry.values.is_empty() {
                giver.check_loss(entry, Unused::NoValues, steering)?;
            } else if let Err(reason) = giver.give(entry, steering) {
                giver.check_loss(entry, reason, steering)?;
                unused.entry(reason).or_insert((0, entry)).0 += 1;
            }
        }
        dictionary.ignored.iter().for_each(|problem| steering.warn(problem.clone()));
        if !unused.is_empty() {
            let total: usize = unused.values().map(|(count, _)| count).sum();
            let reasons =
                unused.iter().map(|(reason, (count, first))| giver.explain(*reason, *count, first));
            let entries = if total == 1 { "entry is" } else { "entries are" };
            let message =
                format!("{total} {entries} not used: {}", reasons.collect::<Vec<_>>().join("; "));
            steering.warn(Problem::new(&dictionary.file, message));
        }
    }
    Ok(())
}

struct Giver<'a> {
    dictionary: &'a Dictionary,
    /// How the dictionary names its operations, in each section.
    keys: FxHashSet<(&'a str, Usage)>,
    /// The operations whose body some dictionary gives whole.
    whole_bodies: &'a FxHashSet<OpId>,
    targets: &'a Targets<'a>,
}

impl Giver<'_> {
    /// Refuses to go on if a write would leave without a pin that was meant for it. RESTler's
    /// dictionaries are full of names that fit nothing, so theirs only get the warning.
    fn check_loss(
        &self,
        entry: &DictionaryEntry,
        reason: Unused,
        steering: &Steering,
    ) -> Result<(), Problem> {
        let is_misspelt = matches!(reason, Unused::UnknownOperation | Unused::UnknownPlace);
        if is_misspelt && self.dictionary.is_the_projects {
            let place = format!("{}:{}", self.dictionary.file, entry.line);
            return Err(Problem::new(place, self.why(reason, entry)));
        }
        if entry.usage != Usage::Pinned || self.dictionary.untyped {
            return Ok(());
        }
        let api = self.targets.api;
        let mut meant: Vec<_> = Selector::new(&entry.operations, api).select(api).collect();
        if meant.is_empty() {
            meant.extend(&api.operations);
        }
        if !meant.iter().any(|operation| steering.may_write(operation)) {
            return Ok(());
        }
        let why = self.why(reason, entry);
        let message = format!("{why} (nothing is sent without this pin; mend it or delete it)");
        Err(Problem::new(format!("{}:{}", self.dictionary.file, entry.line), message))
    }

    fn give(&self, entry: &DictionaryEntry, steering: &mut Steering) -> Result<(), Unused> {
        let api = self.targets.api;
        let selector = Selector::new(&entry.operations, api);
        let single = matches!(selector, Selector::One(_));
        let words = match &entry.wanted {
            Wanted::Place(name) | Wanted::Parameter(_, name) => name.clone(),
            Wanted::Typed(kind, format) => format!(
                "every {}",
                format.map_or(format!("{kind:?}").to_lowercase(), str::to_owned)
            ),
        };
        let hint = Hint::from(format!(
            "{}:{}: the values for {words} in {}",
            self.dictionary.file, entry.line, entry.operations
        ));

        // Shared, since one long list may stand for thousands of places.
        let mut lists: FxHashMap<ValueReading, Arc<[Value]>> = FxHashMap::default();
        let mut outcome = Err(Unused::UnknownOperation);
        for operation in selector.select(api) {
            if outcome == Err(Unused::UnknownOperation) {
                outcome = Err(Unused::UnknownPlace);
            }
            for input in self.inputs(entry, operation, single) {
                let verdict = self.usable(entry, operation, &input, steering);
                outcome = outcome.or(verdict);
                let given = &mut steering.operations[operation.id.0].values;
                let pinned = entry.usage != Usage::Offered;
                let rival =
                    |other: &GivenValues| pinned && other.pinned && other.place == input.place;
                // A pin for fewer operations beats one for all of them.
                if verdict.is_err() || entry.operations == "*" && given.iter().any(rival) {
                    continue;
                }
                given.retain(|other| !rival(other));
                let reading = self.reading(entry, &input);
                let read = || entry.values.iter().map(|node| reading.of(node)).collect();
                given.push(GivenValues {
                    values: lists.entry(reading).or_insert_with(read).clone(),
                    place: input.place,
                    source: self.dictionary.name.clone(),
                    pinned,
                    unique_suffix: entry.usage == Usage::Unique,
                    is_leave: !matches!(entry.wanted, Wanted::Typed(..))
                        && (pinned || *self.dictionary.name != *SAVED_DICTIONARY),
                    hint: hint.clone(),
                });
            }
        }
        // A list for a type that this API never takes is no mistake.
        if matches!(entry.wanted, Wanted::Typed(..)) { Ok(()) } else { outcome }
    }

    fn inputs(&self, entry: &DictionaryEntry, operation: &Operation, single: bool) -> Vec<Input> {
        let schemas = &self.targets.api.schemas;
        match &entry.wanted {
            Wanted::Place(text) => {
                let mut found = self.targets.find(operation, text, !single);
                if entry.usage == Usage::Unique && !single {
                    found.retain(|input| names_a_new_thing(operation, input, schemas));
                }
                // What every other request needs must not be deleted for having the same name.
                if entry.operations == "*" && operation.method == Method::Delete {
                    found.retain(|input| !ends_the_path(operation, input));
                }
                let lists =
                    entry.values.iter().any(|node| node.items().is_some() || node.is_null());
                let items = |input: &Input| {
                    let place = input.place.items();
                    self.targets
                        .all(operation)
                        .iter()
                        .map(|(_, input)| input)
                        .find(|input| input.place == place)
                };
                // A name that is a list in some operations and one value in others.
                let fitting =
                    |input| if single || lists { input } else { items(input).unwrap_or(input) };
                found.into_iter().map(fitting).cloned().collect()
            }
            Wanted::Parameter(location, name) => {
                let mut declared = self.targets.find(operation, name, false).into_iter();
                let undeclared = || Input {
                    place: Place::parameter(*location, &name.as_str().into()),
                    schema: Schemas::ANY,
                    required: true,
                    essential: true,
                    read_only: false,
                    in_choice: false,
                };
                vec![
                    declared
                        .find(|input| input.place.location == *location)
                        .cloned()
                        .unwrap_or_else(undeclared),
                ]
            }
            Wanted::Typed(kind, format) => {
                let fits = |input: &&Input| {
                    let shape = schemas.shape(input.schema);
                    shape.main_type == Some(*kind)
                        && (*kind != Type::String || shape.format.as_deref() == *format)
                        && (*kind != Type::Object || shape.properties.is_empty())
                        && !may_name_a_resource(operation, &input.place)
                };
                self.targets
                    .all(operation)
                    .iter()
                    .map(|(_, input)| input)
                    .filter(fits)
                    .cloned()
                    .collect()
            }
        }
    }

    fn usable(
        &self,
        entry: &DictionaryEntry,
        operation: &Operation,
        input: &Input,
        steering: &Steering,
    ) -> Result<(), Unused> {
        let api = self.targets.api;
        let in_body = input.place.location == Location::Body;
        let by_route = entry.operations != *operation.name
            && entry.operations.split_once(' ')
                == Some((operation.method.as_str(), &operation.path));
        let optional_body = operation.body.as_ref().is_some_and(|body| !body.required);

        if input.read_only {
            Err(Unused::ReadOnly)
        } else if in_body && optional_body && matches!(operation.method, Method::Get | Method::Head)
        {
            Err(Unused::BodyOnRead)
        } else if by_route && self.keys.contains(&(&*operation.name, entry.usage)) {
            Err(Unused::NamedTwice)
        } else if entry.usage != Usage::Offered {
            Ok(())
        } else if in_body
            && !input.place.segments.is_empty()
            && self.whole_bodies.contains(&operation.id)
        {
            Err(Unused::BodyGivenWhole)
        } else if !self.is_asked(steering, false) {
            Err(Unused::NeverAsked)
        } else if !api.schemas.shape(input.schema).enumeration.is_empty()
            && !self.is_asked(steering, true)
        {
            Err(Unused::Enumerated)
        } else {
            Ok(())
        }
    }

    /// Whether some strategy gets as far as this dictionary.
    fn is_asked(&self, steering: &Steering, enum_answers: bool) -> bool {
        let ours =
            [ValueSource::Dictionaries, ValueSource::Dictionary(self.dictionary.name.clone())];
        steering.strategies.iter().any(|strategy| {
            let sources = strategy.sources.iter();
            sources
                .take_while(|source| !(enum_answers && **source == ValueSource::Enum))
                .flat_map(ValueSource::members)
                .any(|source| ours.contains(source))
        })
    }

    fn reading(&self, entry: &DictionaryEntry, input: &Input) -> ValueReading {
        let kind = self.targets.api.schemas.shape(input.schema).main_type;
        let is_offered_json =
            entry.usage == Usage::Offered && input.place.location == Location::Body;
        match kind {
            Some(Type::String) if !is_offered_json => ValueReading::NumbersAsText,
            Some(Type::String) => ValueReading::AsWritten,
            _ if self.dictionary.untyped && (kind.is_some() || input.place == Place::body()) => {
                ValueReading::TextAsJson
            }
            _ => ValueReading::AsWritten,
        }
    }

    fn explain(&self, reason: Unused, count: usize, first: &DictionaryEntry) -> String {
        let others = if count > 1 { format!(" and {} more", count - 1) } else { String::new() };
        format!("line {}{others} ({})", first.line, self.why(reason, first))
    }

    fn why(&self, reason: Unused, first: &DictionaryEntry) -> String {
        let api = self.targets.api;
        match (reason, &first.wanted) {
            (Unused::UnknownOperation, _) => selector::unknown(&first.operations, api),
            (Unused::UnknownPlace, Wanted::Place(text)) => {
                let operations: Vec<_> =
                    Selector::new(&first.operations, api).select(api).collect();
                self.targets.unknown(&operations, text)
            }
            (Unused::UnknownPlace, _) => "no such place".into(),
            (Unused::NamedTwice, _) => {
                "the file also names this operation by its id, and those entries win".into()
            }
            (Unused::Enumerated, _) => {
                "the place has an enum, which is asked first; move it to `pinned`".into()
            }
            (Unused::ReadOnly, _) => "the property is readOnly, so it is never sent".into(),
            (Unused::BodyGivenWhole, _) => "a dictionary gives this body whole".into(),
            (Unused::BodyOnRead, _) => "an optional body is not sent with GET or HEAD".into(),
            (Unused::NeverAsked, _) => {
                "no strategy of the plan has this dictionary among its sources".into()
            }
            (Unused::NoValues, _) => "the list has no value".into(),
        }
    }
}

/// The name of the dictionary that `--save-dictionary` writes.
pub const SAVED_DICTIONARY: &str = "values-that-worked";

fn ends_the_path(operation: &Operation, input: &Input) -> bool {
    input.place.location == Location::Path
        && operation.path.trim_end_matches('/').ends_with(&format!("{{{}}}", input.place.name()))
}

/// A new name belongs where resources are made, not where they are looked up.
fn names_a_new_thing(operation: &Operation, input: &Input, schemas: &Schemas) -> bool {
    matches!(schemas.shape(input.schema).main_type, None | Some(Type::String))
        && match (operation.method, input.place.location) {
            (Method::Put, Location::Path) => ends_the_path(operation, input),
            (_, Location::Path) => false,
            (method, _) => !method.is_safe() && method != Method::Delete,
        }
}

/// A run may overwrite or delete what the user's values name, and a list for a whole type,
/// such as 0 and 1 for every integer, gives no such leave.
pub fn may_name_a_resource(operation: &Operation, place: &Place) -> bool {
    let name = place.name().to_lowercase();
    place.location == Location::Path
        || operation.method == Method::Delete
        || name.ends_with("id")
        || name.ends_with("ids")
        || matches!(operation.method, Method::Put | Method::Patch)
            && place.location != Location::Body
}

//! `--save-dictionary`: the values that worked, for the next run to start from.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::files::{Written, json, save};
use crate::auth::{Redactor, is_secret_name};
use crate::document::{Method, OpId, Operation};
use crate::exchange::{Exchange, Input, Origin, TestCase, inputs};
use crate::run::Run;
use crate::settings::file::UserFile;
use crate::steering::{DictionaryFile, Keying, SAVED_DICTIONARY, may_name_a_resource};

const REQUESTS_PER_OPERATION: usize = 5;
const LONGEST_VALUE: usize = 300;
/// Keeps the file, with its layout, under the size that a dictionary may have.
const MOST_CHARACTERS: usize = 2_000_000;
const LAYOUT_PER_VALUE: usize = 40;

/// The first accepted requests of each operation, masked.
#[derive(Default)]
pub struct Accepted(BTreeMap<OpId, Vec<Arc<TestCase>>>);

impl Accepted {
    /// Refuses a file that the user wrote, since saving would replace it.
    pub fn check_target(path: &Path) -> Result<(), String> {
        let is_saved = |file: UserFile| {
            file.root.get("name").and_then(|name| name.text()) == Some(SAVED_DICTIONARY)
        };
        match path.metadata() {
            Ok(file)
                if !file.is_file()
                    || file.len() > 0 && !UserFile::read(path).is_ok_and(is_saved) =>
            {
                Err(format!(
                    "--save-dictionary: {} is there already, and no run saved it; choose another name",
                    path.display()
                ))
            }
            _ => Ok(()),
        }
    }

    pub fn note(&mut self, exchange: &Exchange, redactor: &Redactor) {
        let case = exchange.case();
        if exchange.succeeded() && case.is_meant_to_work() && case.mutation.is_none() {
            let kept = self.0.entry(case.op).or_default();
            if kept.len() < REQUESTS_PER_OPERATION {
                kept.push(redactor.interaction(&exchange.interaction).test_case);
            }
        }
    }

    /// Writes the dictionary, if one is wanted. A run in which nothing worked keeps the last one.
    pub fn save(&self, run: &Run) -> Option<Result<Written, String>> {
        let path = run.output.save_dictionary.as_ref()?;
        (!self.0.is_empty() || !path.exists())
            .then(|| save(path, |to| json(&self.dictionary(run), to)))
    }

    fn dictionary(&self, run: &Run) -> DictionaryFile {
        let mut values = BTreeMap::new();
        let mut characters = 0;
        for (op, cases) in &self.0 {
            let operation = run.api.operation(*op);
            let mut places: BTreeMap<String, Vec<Value>> = BTreeMap::new();
            for input in inputs(&run.api, operation)
                .iter()
                .filter(|input| is_worth_saving(run, operation, input))
            {
                let place = input.place.to_string();
                for value in cases.iter().filter_map(|case| reusable(case, input)) {
                    characters += place.len() + value.to_string().len() + LAYOUT_PER_VALUE;
                    if characters < MOST_CHARACTERS
                        && !places.get(&place).is_some_and(|list| list.contains(value))
                    {
                        places.entry(place.clone()).or_default().push(value.clone());
                    }
                }
            }
            if !places.is_empty() {
                values.insert(operation.name.to_string(), Some(places));
            }
        }
        DictionaryFile {
            version: 1,
            name: SAVED_DICTIONARY.to_owned(),
            description: Some(
                "Written by --save-dictionary. Change the name to keep your edits safe.".to_owned(),
            ),
            keyed_by: Keying::OperationAndParameter,
            values: Some(values),
            pinned: None,
            unique: None,
        }
    }
}

fn is_worth_saving(run: &Run, operation: &Operation, input: &Input) -> bool {
    let shape = run.api.schemas.shape(input.schema);
    let given = &run.steering.operations[operation.id.0].values;
    // The next run would take a saved key as the user's leave to overwrite what it names.
    let overwrites = matches!(operation.method, Method::Put | Method::Patch | Method::Delete);
    let is_secret = shape.write_only
        || input.place.names().any(|name| is_secret_name(name))
        || shape.format.as_deref() == Some("password")
        || run.credentials.fills(operation.id, &input.place);
    !(is_secret
        || input.read_only
        || !shape.enumeration.is_empty()
        || overwrites && may_name_a_resource(operation, &input.place)
        || given.iter().any(|values| values.pinned && values.place.holds(&input.place)))
}

/// A plain value that should work again: one that is neither new for the occasion nor from a reply.
fn reusable<'a>(case: &'a TestCase, input: &Input) -> Option<&'a Value> {
    let origin = case.origin(&input.place)?;
    let passing =
        origin.derivation().is_some() || origin.is(&Origin::FRESH) || origin.is(&Origin::ABSENT);
    case.get(&input.place).filter(|value| {
        !passing
            && match value {
                Value::String(text) => {
                    text.len() <= LONGEST_VALUE
                        && !text.contains("REDACTED")
                        && !text.contains(|one: char| {
                            one.is_control() || one == char::REPLACEMENT_CHARACTER
                        })
                }
                other => other.is_number() || other.is_boolean(),
            }
    })
}

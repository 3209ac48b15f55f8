//! The steps that bring a cause back.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Cause, Severity};
use crate::auth::is_secret_name;
use crate::document::Location;
use crate::exchange::{
    Derivation, Exchange, Id, Interaction, Mutation, Place, Recipe, Spot, TestCase,
};
use crate::names::{has_id_word, may_identify};

/// More steps than this are no help to a reader, and cost too much to try.
pub const MOST_STEPS: usize = 40;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Reproduces {
    Alone,
    AfterSteps,
    OnlyConcurrently,
    Sometimes,
    NotAgain,
    #[default]
    NotTried,
}

/// How to bring a cause back. A later one for the same cause replaces the earlier.
#[derive(Clone, Debug)]
pub struct Reproduction {
    pub cause: Arc<Cause>,
    pub reproduces: Reproduces,
    /// The last is the one that shows it. A step's derived values name earlier steps.
    pub steps: Vec<ReproductionStep>,
    /// The place and value that set it off, in words.
    pub trigger: Option<String>,
}

#[derive(Clone, Debug)]
pub struct ReproductionStep {
    pub test_case: Arc<TestCase>,
    /// Absent for a step known only by its recipe.
    pub interaction: Option<Interaction>,
}

impl ReproductionStep {
    pub fn of(exchange: &Exchange) -> Self {
        let interaction = &exchange.interaction;
        Self { test_case: interaction.test_case.clone(), interaction: Some(interaction.clone()) }
    }
}

impl Reproduction {
    /// What is known without sending anything: the exchanges that showed the cause, after those
    /// that their values came from.
    pub fn untried(cause: Arc<Cause>, others: &[Arc<Exchange>], blamed: &Exchange) -> Self {
        let mut shown: Vec<_> = others.iter().map(Arc::as_ref).chain([blamed]).collect();
        shown.sort_by_key(|exchange| exchange.id());
        shown.dedup_by_key(|exchange| exchange.id());
        // Earlier writes may have broken the resource. A warning, or a success, is not worth them.
        let history = match cause.kind.severity {
            Severity::Error if others.is_empty() && !blamed.succeeded() => writes_behind(blamed),
            _ => &[],
        };
        let written = history.iter().map(|recipe| &recipe.test_case);
        let cases = shown.iter().map(|exchange| &exchange.interaction.test_case).chain(written);
        let earlier = with_prerequisites(cases).into_iter();
        let steps = earlier
            .filter(|case| shown.iter().all(|exchange| exchange.id() != case.id))
            .map(|test_case| ReproductionStep { test_case, interaction: None })
            .chain(shown.iter().map(|exchange| ReproductionStep::of(exchange)))
            .collect();
        // The one change to an accepted request is the likely trigger of an error. A warning tends
        // to come with any request.
        let change = blamed.case().mutation.as_deref().filter(|change| change.of != Id::default());
        let trigger = change.filter(|_| cause.kind.severity == Severity::Error).map(trigger_of);
        Self { cause, reproduces: Reproduces::NotTried, steps, trigger }
    }

    /// The same steps, now that they have been seen to work.
    pub fn confirmed(self) -> Self {
        let is_alone = self.steps.len() == 1;
        Self {
            reproduces: if is_alone { Reproduces::Alone } else { Reproduces::AfterSteps },
            ..self
        }
    }
}

/// The earlier writes that may have led up to an exchange.
pub fn writes_behind(exchange: &Exchange) -> &[Arc<Recipe>] {
    // With its path changed, the request did not name the resource that was written to.
    let missed =
        exchange.case().mutation.as_ref().is_some_and(|change| change.location == Location::Path);
    if missed { &[] } else { &exchange.history }
}

/// A change with its place, which a boundary mutation's description leaves out.
pub fn trigger_of(change: &Mutation) -> String {
    match change
        .description
        .split(' ')
        .any(|word| word.trim_matches(['"', '`', ',']) == change.path)
    {
        true => change.description.clone(),
        false => format!("{}: {}", change.path, change.description),
    }
}

/// Any other value that was seen somewhere, such as a colour or a count, will do as it is.
pub fn names_a_resource(place: &Place, derivation: &Derivation) -> bool {
    let is_from_a_key = match &derivation.at {
        Spot::Reply(pointer) => pointer
            .rsplit('/')
            .next()
            .is_some_and(|name| may_identify(name) || is_secret_name(name)),
        Spot::Header(_) | Spot::LocationEnd => true,
        Spot::Request(from) => may_identify(from.name()) || is_secret_name(from.name()),
    };
    place.location == Location::Path || derivation.own || is_from_a_key || has_id_word(place.name())
}

/// The test cases and those that made the resources they name, in the order that they were sent.
pub fn with_prerequisites<'c>(
    cases: impl IntoIterator<Item = &'c Arc<TestCase>>,
) -> Vec<Arc<TestCase>> {
    let mut queue: Vec<Arc<TestCase>> = cases.into_iter().cloned().collect();
    let mut found: BTreeMap<Id, _> = queue.iter().map(|case| (case.id, case.clone())).collect();
    let mut next = 0;
    while let Some(case) = queue.get(next).cloned() {
        next += 1;
        let recipes = case.origins().filter_map(|(place, origin)| {
            let derivation = origin.derivation().filter(|one| names_a_resource(&place, one))?;
            derivation.recipe.as_ref()
        });
        for recipe in recipes {
            if found.len() < MOST_STEPS && !found.contains_key(&recipe.exchange) {
                found.insert(recipe.exchange, recipe.test_case.clone());
                queue.push(recipe.test_case.clone());
            }
        }
    }
    found.into_values().collect()
}

//! The steps that bring a cause back.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Cause, Description, Fault, Severity, Trigger, Variant};
use crate::auth::is_secret_name;
use crate::document::Location;
use crate::exchange::{
    Derivation, Exchange, History, Id, Interaction, Mutation, Origin, Place, Spot, TestCase,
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

impl Reproduces {
    /// The lower, the surer are the steps.
    pub fn doubt(self) -> u8 {
        match self {
            Self::Alone | Self::AfterSteps => 0,
            Self::OnlyConcurrently | Self::Sometimes => 1,
            Self::NotTried => 2,
            Self::NotAgain => 3,
        }
    }
}

/// A fault, with all that may have led up to it.
#[derive(Debug)]
pub struct Sighting {
    pub fault: Fault,
    pub exchange: Arc<Exchange>,
    pub history: History,
}

impl Sighting {
    /// The history, less what the request needs anyway, oldest first.
    pub fn writes(&self) -> Vec<Arc<TestCase>> {
        let needed = with_prerequisites([&self.exchange.interaction.test_case]);
        let all: BTreeMap<_, _> =
            self.history.writes.iter().map(|it| (it.exchange, &it.test_case)).collect();
        let others =
            all.into_values().filter(|write| needed.iter().all(|case| case.id != write.id));
        let mut latest: Vec<_> = others.rev().take(MOST_STEPS / 2).cloned().collect();
        latest.reverse();
        latest
    }

    /// The requests that led to it in the run. The last is its own.
    pub fn steps(&self) -> Vec<Arc<TestCase>> {
        let (failing, writes) = (&self.exchange.interaction.test_case, self.writes());
        let mut steps = with_prerequisites([failing].into_iter().chain(&writes));
        steps.sort_by_key(|case| case.id == failing.id);
        steps
    }
}

/// How to bring a variant back. A later one for the same variant replaces the earlier.
#[derive(Clone, Debug)]
pub struct Reproduction {
    pub cause: Arc<Cause>,
    pub variant: Arc<Variant>,
    pub reproduces: Reproduces,
    /// The steps were shown to work on resources that they create.
    pub from_nothing: bool,
    /// The last is the one that shows it. A step's derived values name earlier steps.
    pub steps: Vec<ReproductionStep>,
    /// Writes elsewhere that it may need. No trial can tell, since what they made is still there.
    pub surroundings: Vec<Arc<TestCase>>,
    /// Known once the steps are shrunk.
    pub trigger: Option<Trigger>,
    /// The place and value that set it off.
    pub trigger_words: Option<String>,
    /// For an invalid value that the last step serves back.
    pub stored: Option<Description>,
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

    pub fn unsent(test_case: Arc<TestCase>) -> Self {
        Self { test_case, interaction: None }
    }
}

impl Reproduction {
    /// What is known without sending anything.
    pub fn untried(sighting: &Sighting) -> Self {
        let Sighting { fault, exchange, .. } = sighting;
        let mut untried = Self::shown_by(fault, std::slice::from_ref(exchange));
        // A warning tends to come with any request, and is not worth a history.
        if fault.cause.kind.severity == Severity::Error {
            let earlier = sighting.steps().into_iter().filter(|case| case.id != exchange.id());
            untried.steps =
                earlier.map(ReproductionStep::unsent).chain(untried.steps.pop()).collect();
            let change = exchange.case().mutation.as_deref().filter(|it| it.of != Id::default());
            untried.trigger_words = change.map(trigger_of);
        }
        untried
    }

    /// These exchanges, after those that their values came from.
    pub fn shown_by(fault: &Fault, shown: &[Arc<Exchange>]) -> Self {
        let mut shown: Vec<_> = shown.iter().collect();
        shown.sort_by_key(|exchange| exchange.id());
        shown.dedup_by_key(|exchange| exchange.id());
        let earlier =
            with_prerequisites(shown.iter().map(|exchange| &exchange.interaction.test_case));
        let earlier = earlier.into_iter().filter(|case| shown.iter().all(|it| it.id() != case.id));
        let mut steps: Vec<_> = earlier.map(ReproductionStep::unsent).collect();
        let is_shown = |id: Id| shown.iter().any(|it| it.id() == id);
        let origins = steps.iter().flat_map(|step| step.test_case.origins());
        let needs_a_shown =
            origins.filter_map(|(_, it)| it.derivation()).any(|it| is_shown(it.from));
        steps.extend(shown.iter().map(|it| ReproductionStep::of(it)));
        // Rules read the last steps as one run, so these stay together if they can.
        if needs_a_shown {
            steps.sort_by_key(|step| step.test_case.id);
        }
        let (cause, variant) = (fault.cause.clone(), fault.variant.clone());
        let (reproduces, from_nothing, trigger, trigger_words, stored) = Default::default();
        let surroundings = Vec::new();
        Self {
            cause,
            variant,
            reproduces,
            from_nothing,
            steps,
            surroundings,
            trigger,
            trigger_words,
            stored,
        }
    }

    /// The same steps, now that they have been seen to work on new resources.
    pub fn confirmed(self) -> Self {
        let reproduces =
            if self.steps.len() == 1 { Reproduces::Alone } else { Reproduces::AfterSteps };
        Self { reproduces, from_nothing: true, ..self }
    }

    /// The requests that created what this one names.
    pub fn prerequisites(exchange: &Exchange) -> Vec<Arc<TestCase>> {
        let mut cases = with_prerequisites([&exchange.interaction.test_case]);
        cases.retain(|case| case.id != exchange.id());
        cases
    }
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
        Spot::Request(from) => may_identify(from.name()) || is_secret_name(from.name()),
        _ => true,
    };
    place.location == Location::Path || derivation.own || is_from_a_key || has_id_word(place.name())
}

/// Whether the value came from an earlier exchange, and names a resource.
pub fn is_a_key(place: &Place, origin: &Origin) -> bool {
    origin.derivation().is_some_and(|it| names_a_resource(place, it))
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

//! The user's files, resolved against the document.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use super::rules::CelRule;
use super::workflows::Workflows;
use crate::document::OpId;
use crate::exchange::{Exchange, Place, Spot};

#[derive(Debug, Default)]
pub struct Steering {
    pub strategies: Vec<Strategy>,
    /// One for each operation of the document.
    pub operations: Vec<OperationSteering>,
    /// The name and file of each dictionary, in the order given.
    pub dictionaries: Vec<(Arc<str>, String)>,
    /// The file and the reason.
    pub refused_dictionaries: Vec<(String, String)>,
    pub links: Vec<LinkHint>,
    pub read_only: bool,
    pub rules: Vec<Arc<CelRule>>,
    pub workflows: Arc<Workflows>,
    /// What the project file took from the environment, and no output may show.
    pub secrets: Vec<String>,
    /// The command says these, and the refused dictionaries, before the run starts.
    pub warnings: Vec<String>,
}

impl Steering {
    /// The sources of the first `nominal` strategy, else of the first that is not `fuzzing`.
    pub fn valid_sources(&self) -> Option<&[ValueSource]> {
        let mut all = self.strategies.iter();
        let nominal = all.clone().find(|one| one.kind == StrategyKind::Nominal);
        nominal
            .or_else(|| all.find(|one| one.kind != StrategyKind::Fuzzing))
            .map(|one| &*one.sources)
    }

    /// When what an exchange created may be used, if the user has set a `delayAfterCreating`.
    pub fn ready_at(&self, exchange: &Exchange) -> Option<Timestamp> {
        let delay = self.operations[exchange.op().0].delay_after_creating?;
        let interaction = Some(&exchange.interaction).filter(|_| exchange.succeeded())?;
        interaction.sent_at.saturating_add(interaction.elapsed + delay).ok()
    }

    /// Those that may go unused: a link that only orders always applies.
    pub fn hints(&self) -> impl Iterator<Item = &Hint> {
        let values = self.operations.iter().flat_map(|operation| &operation.values);
        let links = self.links.iter().filter(|link| !link.only_orders());
        values.map(|given| &given.hint).chain(links.map(|link| &link.hint))
    }
}

#[derive(Clone, Debug)]
pub struct Strategy {
    pub name: String,
    pub share: u8,
    pub kind: StrategyKind,
    pub sources: Vec<ValueSource>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum StrategyKind {
    Nominal,
    Fuzzing,
    Mutation,
    Sequences,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ValueSource {
    Enum,
    Example,
    Default,
    Observed,
    Random,
    Dictionaries,
    Dictionary(Arc<str>),
    Weighted(Vec<(ValueSource, u8)>),
}

/// `None` if the sources leave out what was observed.
pub fn observed_share(sources: &[ValueSource]) -> Option<f32> {
    sources.iter().find_map(|source| match source {
        ValueSource::Observed => Some(1.0),
        ValueSource::Weighted(group) => {
            let observed = group.iter().find(|(source, _)| *source == ValueSource::Observed);
            observed.map(|(_, weight)| f32::from(*weight) / 100.0)
        }
        _ => None,
    })
}

#[derive(Debug, Default)]
pub struct OperationSteering {
    /// The plan or a filter says that no request may leave for it.
    pub left_alone: bool,
    /// The user lets it go, although it would be held back.
    pub allowed: bool,
    pub values: Vec<GivenValues>,
    /// What it creates is made once, reused, and not deleted during the run.
    pub create_once: bool,
    pub delay_after_creating: Option<Duration>,
    /// Keys of the `checks` settings, such as `replyOffSchema`, with their value for this operation.
    pub checks: Vec<(String, bool)>,
}

/// The user's values for one place.
#[derive(Debug)]
pub struct GivenValues {
    pub place: Place,
    /// The dictionary's name.
    pub source: Arc<str>,
    pub values: Arc<[Value]>,
    /// Always sent, whatever the strategy's sources; never mutated.
    pub pinned: bool,
    /// Each use gets a fresh ending.
    pub unique_suffix: bool,
    /// The user chose them for this place, and so lets a run change what they name. A list for a
    /// whole type, or one that a run saved, gives no such leave.
    pub is_leave: bool,
    pub hint: Hint,
}

#[derive(Debug)]
pub struct LinkHint {
    pub forbidden: bool,
    pub producer: OpId,
    /// `None` for a link that only orders two operations, or forbids every field.
    pub from: Option<Spot>,
    pub consumer: OpId,
    pub to: Option<Place>,
    pub hint: Hint,
}

impl LinkHint {
    pub fn only_orders(&self) -> bool {
        self.to.is_none() && !self.forbidden
    }
}

/// The file, line and words of an entry of a user's file, which may stand for several places.
pub type Hint = Arc<str>;

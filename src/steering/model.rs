//! The user's files, resolved against the document.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use serde_json::Value;

use crate::document::OpId;
use crate::exchange::{Place, Spot};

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
    /// The command says these, and the refused dictionaries, before the run starts.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Strategy {
    pub name: String,
    pub share: u8,
    pub kind: StrategyKind,
    pub sources: Vec<Source>,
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
pub enum Source {
    Enum,
    Example,
    Default,
    Observed,
    Random,
    Dictionaries,
    Dictionary(Arc<str>),
    Weighted(Vec<(Source, u8)>),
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
    pub hint: Arc<Hint>,
}

#[derive(Debug)]
pub struct LinkHint {
    pub forbidden: bool,
    pub producer: OpId,
    /// `None` for a link that only orders two operations, or forbids every field.
    pub from: Option<Spot>,
    pub consumer: OpId,
    pub to: Option<Place>,
    pub hint: Arc<Hint>,
}

/// An entry of a user's file, which may stand for several places.
#[derive(Debug, Default)]
pub struct Hint {
    /// Its file, line and words.
    pub description: String,
    pub used: AtomicBool,
}

impl Hint {
    pub fn new(description: String) -> Arc<Self> {
        Arc::new(Self { description, used: AtomicBool::new(false) })
    }
}

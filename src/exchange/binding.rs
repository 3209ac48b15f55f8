//! How a drafted request is to get real values, and why it may get none.

use serde_json::Value;

use super::{Id, Origin, Place, ScriptId};
use crate::document::OpId;

/// A value for a place, which a script has chosen.
#[derive(Clone, Debug)]
pub struct Binding {
    pub place: Place,
    pub value: Value,
    pub origin: Origin,
}

/// Which of the known values a draft gets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Selection {
    /// As `Best`, and a write may have a resource that would be protected.
    FirstPass,
    /// The likeliest.
    Best,
    /// Others than last time.
    Exploring,
    #[default]
    Usual,
    /// What was last accepted, where that is still there.
    Familiar,
    /// The request stays as it is.
    Exact,
}

#[derive(Clone, Debug, Default)]
pub struct BindingOptions {
    pub selection: Selection,
    pub script: Option<ScriptId>,
    /// The script's exchanges whose resources to name.
    pub about: Vec<Id>,
    /// Places whose values the script has set.
    pub fixed: Vec<Place>,
    /// Places that the API requires, though the document does not.
    pub needed: Vec<Place>,
    /// The draft is like one that was accepted, so what was made up in it can stay so.
    pub is_proven: bool,
    /// The request that this one repairs was refused for something other than its references.
    pub keeps_references: bool,
    /// What the API said of the request that this one repairs.
    pub error_message: String,
    /// Say what is missing, rather than make a key up.
    pub insists: bool,
    /// What it creates is for the script alone.
    pub is_private: bool,
    /// The request is wanted for the resource that it creates.
    pub is_producing: bool,
    /// `--destructive` has lifted the rule that a write names only what the run created.
    pub is_destructive: bool,
    /// The gate is to read the reply, however many like it there have been.
    pub is_examined: bool,
    /// The chance that an ordinary value is one that was seen. `None` uses nothing seen.
    pub observed: Option<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MissingDependency {
    /// A resource, which this operation may produce.
    Resource(OpId),
    /// Room for another resource; this operation deletes some.
    Room(Option<OpId>),
}

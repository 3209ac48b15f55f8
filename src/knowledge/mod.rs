//! What a run knows of an API: things, the links between fields, and lessons from refusals.

use crate::document::{Api, OpId};
use crate::schedule::Standing;
use crate::settings::Settings;
use crate::steering::Steering;

/// The operations around the things that one operation makes. It lists only testable ones.
#[derive(Clone, Debug, Default)]
pub struct Lifecycle {
    pub create: OpId,
    pub read: Option<OpId>,
    pub head: Option<OpId>,
    pub replace: Option<OpId>,
    pub update: Option<OpId>,
    pub delete: Option<OpId>,
    pub list: Option<OpId>,
    /// The operations on paths below the thing's that need no further key.
    pub below: Vec<OpId>,
    /// The operation that makes the thing's parent.
    pub parent: Option<OpId>,
}

/// What the document implies about which field can feed which.
#[derive(Debug, Default)]
pub struct Graph {}

impl Graph {
    pub fn new(
        _api: &Api,
        _standings: &[Standing],
        _steering: &Steering,
        _settings: &Settings,
    ) -> Self {
        Self {}
    }

    /// `None` if the operation makes nothing.
    pub fn lifecycle(&self, _create: OpId) -> Option<&Lifecycle> {
        None
    }
}

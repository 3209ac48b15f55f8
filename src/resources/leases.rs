//! What each request in flight and each script under way has named, created and holds.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::binder::BoundValue;
use super::resource::Resource;
use crate::document::OpId;
use crate::exchange::{BindingOptions, Id, Recipe, ScriptId};

pub struct PendingRequest {
    pub op: OpId,
    pub script: Option<ScriptId>,
    /// The script that leases what the request creates.
    pub lessee: Option<ScriptId>,
    pub bound: Vec<BoundValue>,
    /// Leased until the request is settled, since it is to be deleted.
    pub doomed: Option<Rc<Resource>>,
    pub is_examined: bool,
}

/// What a script's step named and created.
pub struct StepRecord {
    pub id: Id,
    pub op: OpId,
    pub bound: Vec<BoundValue>,
    pub created: Option<Rc<Resource>>,
    /// For a step that was missing a resource: whether it would have spoilt it.
    pub missed_disposable: Option<bool>,
    /// Set if it was an accepted write.
    pub write: Option<Arc<Recipe>>,
}

#[derive(Default)]
pub struct Leases {
    pub requests: FxHashMap<Id, PendingRequest>,
    steps: FxHashMap<ScriptId, Vec<StepRecord>>,
}

impl Leases {
    /// Oldest first.
    pub fn steps_of(&self, script: Option<ScriptId>) -> &[StepRecord] {
        script.and_then(|script| self.steps.get(&script)).map_or(&[], |steps| steps)
    }

    pub fn record(&mut self, script: ScriptId, step: StepRecord) {
        self.steps.entry(script).or_default().push(step);
    }

    /// A resource created because one was missing is for all to build on, unless it is to be spoilt.
    pub fn lessee(&self, options: &BindingOptions) -> Option<ScriptId> {
        let steps = self.steps_of(options.script).iter().rev();
        let mut about = steps.filter(|step| options.about.contains(&step.id));
        let is_private =
            about.find_map(|step| step.missed_disposable).unwrap_or(options.is_private);
        options.script.filter(|_| is_private)
    }

    pub fn end_request(&mut self, request: Id) -> Option<PendingRequest> {
        let pending = self.requests.remove(&request)?;
        pending.doomed.iter().for_each(|resource| resource.lease.set(None));
        Some(pending)
    }

    pub fn end_script(&mut self, script: ScriptId) {
        let steps = self.steps.remove(&script).unwrap_or_default();
        steps.into_iter().filter_map(|step| step.created).for_each(|one| one.lease.set(None));
    }
}

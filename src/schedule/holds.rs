//! Which requests must wait for the scripts that want all or a part of the API to themselves.

use super::Share;
use super::load::InFlight;
use crate::dependencies::Graph;
use crate::document::OpId;
use crate::exchange::{Hold, ScriptId};
use crate::safety::Effect;

/// The holds in force. An earlier one never waits for a later, so none waits for ever.
pub struct Holds<'s> {
    graph: &'s Graph,
    in_flight: &'s InFlight,
    all: Vec<(ScriptId, Hold)>,
}

impl<'s> Holds<'s> {
    /// A script that waits for an overdue reply holds nothing up.
    pub fn new(graph: &'s Graph, in_flight: &'s InFlight, asked: &[(ScriptId, Hold)]) -> Self {
        let hangs = |script| in_flight.all().any(|it| it.is_stalled && it.script == Some(script));
        let all = asked.iter().copied().filter(|(script, _)| !hangs(*script)).collect();
        Self { graph, in_flight, all }
    }

    pub fn is_everything_held(&self) -> bool {
        self.all.iter().any(|(_, hold)| *hold == Hold::Everything)
    }

    pub fn let_a_turn_go(&self, op: OpId) -> bool {
        self.all.iter().all(|(_, hold)| !self.stops(*hold, Share::Plan, op))
    }

    pub fn let_a_step_go(&self, script: ScriptId, share: Share, op: OpId) -> bool {
        let own = self.all.iter().find(|(holder, _)| *holder == script).map(|(_, hold)| *hold);
        let mut earlier = self.all.iter().take_while(|(holder, _)| *holder != script);
        let waits_for = |hold: Hold| match own {
            Some(Hold::Everything) => true,
            Some(Hold::ListOf(create)) if self.stops(hold, share, create) => true,
            _ => self.stops(hold, share, op),
        };
        // What left before the hold began must land first.
        let mut others =
            self.in_flight.all().filter(|it| !it.is_stalled && it.script != Some(script));
        let is_unsettled = own.is_some_and(|own| {
            others.any(|it| it.share != Share::Tripwire && self.stops(own, it.share, it.op))
        });
        share == Share::Tripwire || !is_unsettled && !earlier.any(|(_, hold)| waits_for(*hold))
    }

    /// Ordinary turns write so much that even an effect which no name hints at would show.
    fn stops(&self, hold: Hold, share: Share, op: OpId) -> bool {
        match hold {
            Hold::Everything => true,
            Hold::ListOf(_) if share == Share::Plan => self.graph.model(op).effect != Effect::Reads,
            Hold::ListOf(create) => self.graph.may_change_the_list(op, create),
        }
    }
}

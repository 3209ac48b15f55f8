//! The right to send one request.

use actix::Recipient;

use super::messages::{Ending, Settled};
use crate::exchange::Id;
use crate::safety::Veto;

/// Travels with a request and returns to the Planner when it is dropped, however the turn ends.
#[derive(Debug)]
pub struct Credit {
    pub id: Id,
    pub prospect: Option<f32>,
    /// The veto that its request went without a value for.
    pub averted: Option<Veto>,
    planner: Recipient<Settled>,
    ending: Ending,
}

impl Credit {
    pub fn new(id: Id, planner: Recipient<Settled>) -> Self {
        Self { id, prospect: None, averted: None, planner, ending: Ending::Dropped }
    }

    pub fn settle(mut self, ending: Ending) {
        self.ending = ending;
    }
}

impl Drop for Credit {
    fn drop(&mut self) {
        let ending = std::mem::replace(&mut self.ending, Ending::Dropped);
        self.planner.do_send(Settled {
            id: self.id,
            ending,
            prospect: self.prospect,
            averted: self.averted,
        });
    }
}

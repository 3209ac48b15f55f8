//! The right to send one request.

use actix::Recipient;

use super::messages::{Ending, Settled};
use crate::exchange::Id;

/// Travels with a request and returns to the Planner when it is dropped, however the turn ends.
#[derive(Debug)]
pub struct Credit {
    pub id: Id,
    pub prospect: Option<f32>,
    planner: Recipient<Settled>,
    ending: Ending,
}

impl Credit {
    pub fn new(id: Id, planner: Recipient<Settled>) -> Self {
        Self { id, prospect: None, planner, ending: Ending::Dropped }
    }

    pub fn settle(mut self, ending: Ending) {
        self.ending = ending;
    }
}

impl Drop for Credit {
    fn drop(&mut self) {
        let ending = std::mem::replace(&mut self.ending, Ending::Dropped);
        self.planner.do_send(Settled { id: self.id, ending, prospect: self.prospect });
    }
}

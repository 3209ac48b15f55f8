//! The evidence for the 401 stop.

use super::Ticket;
use super::quest::Purpose;

#[derive(Debug, Default)]
pub struct LapWatch {
    refusals: usize,
    has_heard_otherwise: bool,
}

impl LapWatch {
    pub fn hear(&mut self, ticket: &Ticket, status: Option<u16>) {
        let in_lap = ticket.purpose == Purpose::Lap;
        self.refusals += usize::from(in_lap && status == Some(401));
        self.has_heard_otherwise |= status != Some(401) && (in_lap || status.is_some());
    }

    pub fn is_all_refused(&self) -> bool {
        self.refusals > 0 && !self.has_heard_otherwise
    }
}

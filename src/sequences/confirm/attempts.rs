//! A small allowance of requests for bringing one cause back.

use std::sync::Arc;

use crate::checks::Cause;
use crate::exchange::{Exchange, TestCase};
use crate::sequences::Answer;
use crate::sequences::playback::Playback;

pub struct Attempts {
    cause: Arc<Cause>,
    left: usize,
    /// The API may be going down, so nothing more is sent.
    is_called_off: bool,
    /// How many attempts were answered, with the cause or without.
    pub answered: usize,
}

impl Attempts {
    pub fn new(cause: Arc<Cause>) -> Self {
        Self { cause, left: 0, is_called_off: false, answered: 0 }
    }

    pub fn allow(&mut self, attempts: usize) {
        self.left = attempts;
    }

    pub fn can_go_on(&self) -> bool {
        self.left > 0 && !self.is_called_off
    }

    pub fn is_called_off(&self) -> bool {
        self.is_called_off
    }

    /// The exchange, if it shows the cause.
    pub async fn send(
        &mut self,
        playback: &mut Playback,
        case: &TestCase,
    ) -> Option<Arc<Exchange>> {
        self.send_copies(playback, case, 1).await
    }

    pub async fn send_copies(
        &mut self,
        playback: &mut Playback,
        case: &TestCase,
        copies: usize,
    ) -> Option<Arc<Exchange>> {
        self.can_go_on().then_some(())?;
        self.left -= 1;
        let Answer { exchange, faults } = playback.play_copies(case, copies).await?;
        let shows = faults.iter().any(|fault| fault.cause.number == self.cause.number);
        let is_turned_away =
            exchange.interaction.outcome.is_outage() || exchange.status() == Some(429);
        self.is_called_off |= is_turned_away && !shows;
        self.answered += 1;
        shows.then_some(exchange)
    }
}

//! `--wait-for-api`: trying again while the API starts.

use std::time::{Duration, Instant};

use crate::settings::duration;

const PAUSE: Duration = Duration::from_millis(200);
const SHORTEST_ATTEMPT: Duration = Duration::from_secs(1);

/// One allowance for both the document and the API.
pub struct Patience {
    began: Instant,
    allowed: Duration,
    waited: Duration,
}

impl Patience {
    pub fn new(allowed: Duration) -> Self {
        Self { began: Instant::now(), allowed, waited: Duration::ZERO }
    }

    /// The time lost to attempts that failed, which is not taken from the budget.
    pub fn waited(&self) -> Duration {
        self.waited
    }

    /// Repeats `attempt`, which is told how long it may take, until it works or the time is up.
    pub fn retry<T>(
        &mut self,
        mut attempt: impl FnMut(Duration) -> Result<T, String>,
    ) -> Result<T, String> {
        loop {
            let began = Instant::now();
            let error = match attempt(
                self.allowed.saturating_sub(self.began.elapsed()).max(SHORTEST_ATTEMPT),
            ) {
                Err(error) if !self.allowed.is_zero() => error,
                outcome => return outcome,
            };
            let Some(left) = self.allowed.checked_sub(self.began.elapsed()) else {
                let allowed = duration::show(self.allowed);
                return Err(format!(
                    "{error}\nthe API was not up within {allowed}; check the address, or raise --wait-for-api"
                ));
            };
            std::thread::sleep(left.min(PAUSE));
            self.waited += began.elapsed();
        }
    }
}

//! `--wait-for-api`: trying again while the API starts.

use std::time::{Duration, Instant};

use crate::settings::duration;

const PAUSE: Duration = Duration::from_millis(200);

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

    /// Repeats `attempt` until it works or the time is up.
    pub fn retry<T>(
        &mut self,
        mut attempt: impl FnMut() -> Result<T, String>,
    ) -> Result<T, String> {
        loop {
            let began = Instant::now();
            let error = match attempt() {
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

pub fn is_up(base_url: &str) -> Result<(), String> {
    let url = url::Url::parse(base_url).map_err(|error| error.to_string())?;
    let connection = url.socket_addrs(|| None).and_then(|all| std::net::TcpStream::connect(&*all));
    connection.map(drop).map_err(|error| format!("{base_url}: {error}"))
}

//! Moments and durations as the report writes them.

use std::time::{Duration, Instant};

use jiff::Timestamp;

/// The command's start. Moments count on from it, so a wall clock that jumps disturbs nothing.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    pub started: Instant,
    pub started_at: Timestamp,
}

impl Clock {
    pub fn since_start(&self, moment: Timestamp) -> Duration {
        moment.duration_since(self.started_at).try_into().unwrap_or_default()
    }

    pub fn moment(&self, since_start: Duration) -> Timestamp {
        self.started_at.saturating_add(since_start).unwrap_or(self.started_at)
    }
}

/// For `#[serde(with)]`: a duration in ISO-8601.
pub mod iso {
    use std::time::Duration;

    use jiff::SignedDuration;
    use serde::{Deserialize, Deserializer, Serializer, de, ser};

    pub fn serialize<S: Serializer>(duration: &Duration, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(&SignedDuration::try_from(*duration).map_err(ser::Error::custom)?)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Duration, D::Error> {
        Ok(SignedDuration::deserialize(from).map_err(de::Error::custom)?.unsigned_abs())
    }
}

use std::time::Duration;

use super::value::{MANY, WAIT};

/// Each request in flight holds a connection, and one address has no more ports than this.
const MOST_IN_FLIGHT: usize = 65_535;

group! {
    /// How requests are sent.
    engine: EngineSettings {
        /// The longest wait for a connection.
        connect_timeout: Duration = Duration::from_secs(10), WAIT;
        /// The longest silence while a reply is awaited.
        read_timeout: Duration = Duration::from_secs(30), WAIT;
        /// The longest wait for the API to take a request's body.
        write_timeout: Duration = Duration::from_secs(10), WAIT;
        /// The longest a whole request and reply may take. Unless given, twice the longest other timeout.
        call_timeout: Duration = Duration::from_secs(60), WAIT;
        /// The limit on requests in flight never falls below this.
        min_concurrency: usize = 1, 1..=MOST_IN_FLIGHT;
        /// The limit on requests in flight starts here. Unless given, it is moved between the other two.
        initial_concurrency: usize = 1, 1..=MOST_IN_FLIGHT;
        /// The limit on requests in flight never rises above this.
        max_concurrency: usize = 32, 1..=MOST_IN_FLIGHT;
        /// Keep to mostRequestsPerMinute. Giving that rate turns this on.
        limit_the_rate: bool = false;
        /// The most requests sent in a minute, while limitTheRate is on.
        most_requests_per_minute: usize = 600, 1..=MANY;
        /// Replies that come this many times more slowly mean strain, and the limit falls to minConcurrency.
        slowdown_factor: f64 = 2.0, 1.0..=1e6;
        /// How many bytes of a reply's body are kept.
        max_retained_response_bytes: usize = 1_048_576, 0..=MANY;
        /// Follow redirects instead of judging them as the reply.
        follow_redirects: bool = false;
        /// The User-Agent header, unless the operation declares its own.
        user_agent: String = concat!("restest-rs/", env!("CARGO_PKG_VERSION")).to_owned();
    }
}

use std::time::Duration;

use super::value::{MANY, WAIT, WAIT_OR_NONE};

group! {
    /// When requests are sent, and how a run starts and ends.
    schedule: ScheduleSettings {
        /// How many sequences and other scripts may be under way, as a multiple of engine.maxConcurrency; at least 4.
        work_ahead_factor: usize = 2, 1..=1000;
        /// How many exchanges may wait to be written to run.sqlite before sending pauses.
        announcements_allowed_to_pile_up: usize = 2000, 1..=MANY;
        /// How long the last replies are awaited at the end, beyond engine.readTimeout.
        straggler_grace: Duration = Duration::from_millis(250), WAIT_OR_NONE;
        /// How long replies are awaited after Ctrl-C or another signal.
        interrupt_grace: Duration = Duration::from_secs(2), WAIT_OR_NONE;
        /// Start by trying every operation once, with the request likeliest to be accepted.
        opening_lap: bool = true;
        /// The longest that one step of the first pass waits for its replies; 0s does not wait.
        opening_lap_patience: Duration = Duration::from_secs(2), WAIT_OR_NONE;
        /// Stop, with exit code 5, when the first pass is answered with 401: all of it, or most if the API has a login.
        stop_when_the_opening_lap_is_refused: bool = true;
        /// Pause after a 429, or a 503 with Retry-After.
        wait_when_told_to: bool = true;
        /// The first pause when the API does not say how long; it doubles each time.
        first_guessed_wait: Duration = Duration::from_secs(1), WAIT;
        /// The longest such pause.
        longest_guessed_wait: Duration = Duration::from_secs(60), WAIT;
        /// End after requestsBeforeStopping requests, unless the budget ends first.
        stop_after_requests: bool = false;
        /// How many requests are sent, while stopAfterRequests is on.
        requests_before_stopping: usize = 1000, 1..=MANY;
        /// How long the report may take to write after a signal.
        interrupt_writing_grace: Duration = Duration::from_secs(5), WAIT_OR_NONE;
        /// How long is then spent finding out which files were written.
        interrupt_looking_grace: Duration = Duration::from_secs(1), WAIT_OR_NONE;
    }
}

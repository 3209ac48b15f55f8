use std::time::Duration;

use super::value::{MANY, WAIT_OR_NONE};

group! {
    /// How much is shown and written.
    report: ReportSettings {
        /// How many faults of one kind are written up for one operation; the rest are only counted.
        write_ups_per_operation_and_kind: usize = 5, 0..=MANY;
        /// How many faults are written up in all.
        write_ups_in_total: usize = 1000, 0..=MANY;
        /// How many bytes of each body a write-up quotes.
        most_body_bytes_kept: usize = 24_576, 0..=MANY;
        /// How many faults are printed as they are found.
        faults_shown_on_the_console: usize = 50, 0..=MANY;
        /// How many of those may be warnings.
        warnings_shown_on_the_console: usize = 10, 0..=MANY;
        /// How many operations that cannot be tested are named on the screen.
        skipped_operations_shown_on_the_console: usize = 5, 0..=MANY;
        /// How many lines of detail are printed for one fault.
        details_shown_per_fault: usize = 10, 0..=MANY;
        /// How many status codes the report lists as the commonest.
        commonest_status_codes_listed: usize = 10, 0..=MANY;
        /// How many slices the report's timeline has.
        timeline_intervals: usize = 60, 1..=10_000;
        /// Write report.html.
        html: bool = true;
        /// How often a long run writes an unfinished report, in case it is killed; 0s never does.
        interim_every: Duration = Duration::from_secs(60), WAIT_OR_NONE;
        /// How large run.sqlite may grow, in MiB, before only exchanges with a fault are added.
        most_megabytes_stored: usize = 4096, 1..=MANY;
    }
}

//! The HTTP client: awc, over a connector of our own.

mod body;
mod client;
mod errand;
mod fetch;
mod head;
mod network;
mod proxy;
mod route;
mod slot;
mod tap;
mod tls;

pub use client::{Client, Sent};
pub use errand::{run_command, send_once};
pub use fetch::{fetch, is_up};
pub use network::{Network, NetworkOptions};
pub use tls::provider;

/// How many connections the limit on open files leaves room for, beside the run's other files.
pub fn most_connections() -> usize {
    /// The runtimes, signals, sign-ins, the ledger, the store and the reports.
    const OTHER_FILES: usize = 26;
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
    // SAFETY: it only writes to `limit`, which outlives the call.
    unsafe { libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) };
    usize::try_from(limit.rlim_cur).unwrap_or(usize::MAX).saturating_sub(OTHER_FILES)
}

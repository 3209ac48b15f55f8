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

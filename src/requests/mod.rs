//! One operation's requests: drafted from the schema or from an accepted example, and repaired by
//! what its errors say.
//!
//! The [`RequestBuilder`] asks `strategies` for an ordinary turn's draft, and `steps` for a
//! script's. Both work with `drafts`, which holds the examples and the learned `constraints`.

mod builder;
mod candidates;
mod constraints;
mod drafts;
mod editor;
mod guesses;
pub mod refresh;
mod refused;
mod steps;
mod strategies;
#[cfg(test)]
mod tests;
mod tuning;

pub use builder::RequestBuilder;
pub use drafts::Draft;
pub use refused::RefusedRequests;

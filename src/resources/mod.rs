//! What exists in the API now, and which of it a request gets.
//!
//! [`Resources`] is the way in. Its `extractor` reads replies into the `store`. Its `binder` puts
//! the store's values into drafts, by the scores in `links`. `leases` keeps what a request or a
//! script holds. Scores only rank what the gate permits.

mod accepted;
mod affinity;
mod binder;
mod extractor;
mod field_path;
mod history;
mod leases;
mod links;
mod made_up;
mod mending;
mod own_index;
mod reply_walk;
mod resource;
mod store;
#[cfg(test)]
mod tests;
mod tracker;
mod tuning;

pub use tracker::Resources;

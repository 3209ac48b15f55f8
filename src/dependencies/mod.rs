//! What the document implies about which operation can feed which. It is fixed before the run.
//!
//! A *producer* creates a resource, and a *consumer* has an input that names one. Everything here
//! is a guess from names: it ranks what to try, and proves nothing.

mod attention;
mod consumer_input;
mod graph;
mod lifecycle;
mod likeness;
mod model;
mod nouns;
mod producers;
#[cfg(test)]
pub mod tests;
mod tuning;

pub use attention::Attention;
pub use consumer_input::{ConsumerInput, InputKind, StatedLink, subject};
pub use graph::Graph;
pub use lifecycle::Lifecycle;
pub use likeness::{is_related_kind, is_same_kind, is_spoken_of};
pub use model::{CollectionId, OperationModel};

//! What an error reply says: its message, its field errors, their constraints, and its kind.
//!
//! Start from [`ErrorReply`]. Nothing here decides what to do about an error.

mod blame;
mod constraints;
mod description;
mod dialects;
mod field_errors;
mod forms;
mod kind;
mod mentions;
mod message;
mod reply;
mod root;
mod signature;
#[cfg(test)]
mod tests;

pub use blame::blamed_places;
pub use constraints::{Constraint, constraints, missing_name, quoted_words};
pub use description::Described;
pub use field_errors::field_errors;
pub use kind::{ErrorKind, status_for_a_session};
pub use mentions::Mentions;
pub use reply::ErrorReply;
pub use root::Root;
pub use signature::identity;

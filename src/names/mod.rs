//! What names say: how they are split into words, and every list of words. No scores.

mod access;
pub mod accounts;
mod fields;
mod ids;
pub mod intents;
mod keys;
pub mod references;
mod spelling;
mod verbs;
mod words;

pub use fields::{drifts, is_free_text};
pub use ids::{
    ID_MEMBERS, RIVALS_OF_ID, has_id_or_key_word, has_id_word, is_bare_id, is_serial,
    may_be_unique, may_identify,
};
pub use spelling::{Spelling, folded, has_word};
pub use verbs::Verb;
pub use words::Words;

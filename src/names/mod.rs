//! What names say: how they are split into words, and every list of words. No scores.

mod words;

pub use words::{Words, is_serial};

//! What the user says about a run: the plan, dictionaries, filters and hints.

mod model;

pub use model::*;

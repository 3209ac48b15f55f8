//! The data that flows between the actors.

mod http;
mod inputs;
mod interaction;
mod origin;
mod place;
mod reading;
mod source;
mod test_case;
pub mod time;

pub use http::{Awaited, Body, Header, Outcome, Request, Response};
pub use inputs::{Input, inputs, inputs_to_test, parameters};
pub use interaction::{Exchange, Id, Interaction};
pub use origin::{Binding, Derivation, Origin, Recipe, Spot, Stated};
pub use place::{Place, Segment};
pub use reading::{FieldError, Reading};
pub use source::Source;
pub use test_case::{CaseBody, CaseParameter, Intent, Mutation, Piece, Sequence, Signed, TestCase};

//! The data that flows between the actors.

mod binding;
mod expectation;
mod http;
mod inputs;
mod interaction;
pub mod json;
mod origin;
mod place;
mod reading;
mod self_link;
mod source;
mod step;
mod test_case;
#[cfg(test)]
pub mod tests;
pub mod texts;
pub mod time;

pub use binding::{Binding, BindingOptions, MissingDependency, Selection};
pub use expectation::{
    Claim, Comparison, Condition, CriterionKind, CriterionText, Expectation, Listing, NamedValue,
    Paging,
};
pub use http::{Awaited, Body, Header, Outcome, Request, Response, is_gateway_error};
pub use inputs::{Input, input_at, inputs, inputs_to_test, parameters};
pub use interaction::{Conditions, Exchange, Id, Interaction, last_segment};
pub use origin::{ChangedSettings, Derivation, History, Origin, Recipe, Spot, Stated};
pub use place::{Place, Segment};
pub use reading::{FieldError, Reading};
pub use source::Source;
pub use step::{Hold, ReachGoal, RequestSize, ScriptId, Step, StepContent, Task};
pub use test_case::{CaseBody, CaseParameter, Intent, Mutation, Piece, Sequence, Signed, TestCase};

/// What stands for a secret in whatever is written. It is a strong password itself, so that a masked
/// sign-up and login still work when pasted.
pub const MASK: &str = "REDACTED-Secret.1";

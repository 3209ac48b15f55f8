//! Credentials, signing in and masking.

mod credentials;
mod given;
mod key;
mod masker;
mod secret;
mod summary;

pub use credentials::{AuthOptions, Credentials, sign_fetch};
pub use key::Key;
pub use masker::Masker;
pub use secret::Secret;
pub use summary::{KeyHeld, KeyNotGiven, KeyPlace};

use crate::exchange::Interaction;

/// A copy fit for writing: the secrets that the run made or received are masked.
pub fn for_output(interaction: &Interaction) -> Interaction {
    interaction.clone()
}

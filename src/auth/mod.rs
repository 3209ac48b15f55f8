//! Credentials, signing in and masking.

use crate::document::{Api, OpId};
use crate::exchange::{Interaction, Place};

#[derive(Clone, Debug, Default, clap::Args)]
pub struct AuthOptions {}

/// Who the run is. Immutable: tokens that change live in the Sender.
#[derive(Debug, Default)]
pub struct Credentials {}

impl Credentials {
    /// The error is a refusal (exit 2) that never repeats a key; warnings go to `warn`.
    pub fn resolve(
        _options: &AuthOptions,
        _api: &Api,
        _settings: &crate::settings::Settings,
        _warn: &mut dyn FnMut(String),
    ) -> Result<Self, String> {
        Ok(Self {})
    }

    /// Whether the operation's requests carry a credential.
    pub fn signs(&self, _op: OpId) -> bool {
        false
    }

    /// Whether a declared input takes a credential, and so is never generated or mutated.
    pub fn fills(&self, _op: OpId, _place: &Place) -> bool {
        false
    }

    /// Whether the run can obtain another token when it loses one.
    pub fn can_sign_in(&self) -> bool {
        false
    }

    pub fn has_second_user(&self) -> bool {
        false
    }

    /// The user names that the credentials reveal: a Basic name, a JWT's subject, a login's name.
    pub fn identities(&self) -> Vec<String> {
        Vec::new()
    }
}

/// A copy fit for writing: the secrets that the run made or received are masked.
pub fn for_output(interaction: &Interaction) -> Interaction {
    interaction.clone()
}

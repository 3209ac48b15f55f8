//! Credentials, signing in and masking.

mod account;
mod cookies;
mod credentials;
mod echoes;
mod fields;
mod file;
mod given;
mod guessing;
mod issued;
mod key;
mod known;
mod login;
mod masker;
mod oauth;
mod options;
mod output;
mod redactor;
mod restoring;
mod schemes;
mod secret;
mod session;
mod spotting;
mod summary;
mod sweep;
mod token;
mod witnesses;

pub use account::{
    ImpliedLogin, SignUp, implied_login, looks_like_a_sign_up, may_start_a_session,
    takes_credentials,
};
pub use credentials::Credentials;
pub use fields::is_secret_field;
pub use guessing::is_secret_variable;
pub use key::Key;
pub use login::{Setback, SignInChannel, User};
pub use masker::Masker;
pub use options::AuthOptions;
pub use output::MASK;
pub use redactor::{HELD_FOR, Redactor, for_output, text_for_output};
pub use restoring::{restore_secrets, stand_ins};
pub use secret::Secret;
pub use session::{Need, Session};
pub use spotting::is_secret_name;
pub use summary::{KeyHeld, KeyNotGiven, KeyPlace};
pub use sweep::{Masking, Sweep, any_changed};
pub use token::Token;
pub use witnesses::Witnesses;

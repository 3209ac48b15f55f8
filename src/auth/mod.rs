//! Credentials, signing in and masking.

mod account;
mod credentials;
mod fields;
mod file;
mod given;
mod key;
mod login;
mod masker;
mod oauth;
mod options;
mod output;
mod schemes;
mod secret;
mod session;
mod spotting;
mod summary;
mod token;
mod witnesses;

pub use account::{SignUp, takes_credentials};
pub use credentials::Credentials;
pub use fields::is_secret_field;
pub use key::Key;
pub use login::{Gate, Setback, User};
pub use masker::Masker;
pub use options::AuthOptions;
pub use output::{MASK, for_output, text_for_output};
pub use secret::Secret;
pub use session::{Need, Session};
pub use spotting::is_secret_name;
pub use summary::{KeyHeld, KeyNotGiven, KeyPlace};
pub use token::Token;
pub use witnesses::Witnesses;

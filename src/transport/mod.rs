//! The HTTP client.

use url::Url;

use crate::auth::AuthOptions;
use crate::settings::Settings;

#[derive(Clone, Debug, Default, clap::Args)]
pub struct NetworkOptions {}

/// The TLS and proxy configuration.
#[derive(Clone, Debug, Default)]
pub struct Network {}

impl Network {
    pub fn resolve(_options: &NetworkOptions) -> Result<Self, String> {
        Ok(Self {})
    }
}

/// Fetches a document and blocks until it is here. The credential goes only to `api_url`'s origin.
pub fn fetch(
    _url: &Url,
    _network: &Network,
    _auth: &AuthOptions,
    _api_url: Option<&Url>,
    _settings: &Settings,
) -> Result<Vec<u8>, String> {
    todo!()
}

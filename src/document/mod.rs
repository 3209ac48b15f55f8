//! From an OpenAPI document's bytes to a repaired, normalised [`Api`].

mod model;

use url::Url;

pub use model::*;

use crate::settings::Settings;

/// Why a document cannot be read at all; names the place and the way out.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unreadable(pub String);

/// Gives the bytes at an http(s) address. It is only asked for the document's own origin.
pub type Fetch<'a> = &'a mut dyn FnMut(&Url) -> Result<Vec<u8>, String>;

/// Reads the file or URL `source`, and what it refers to.
pub fn load(_source: &str, _settings: &Settings, _fetch: Fetch) -> Result<Api, Unreadable> {
    todo!()
}

/// Reads a document that stands alone.
pub fn parse(_text: &str) -> Result<Api, Unreadable> {
    todo!()
}

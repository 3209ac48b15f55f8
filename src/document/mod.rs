//! From an OpenAPI document's bytes to a repaired, normalised [`Api`].

mod access;
mod bodies;
mod files;
mod identifiers;
mod lines;
mod links;
pub mod media_type;
mod model;
mod operations;
mod parameters;
mod part;
mod reader;
mod replies;
mod schemas;
mod syntax;
#[cfg(test)]
mod tests;

use files::Files;
pub use model::*;
use part::Part;
pub use part::{escaped as pointer_step, unescape as pointer_key};
use reader::{Reader, Version};
use url::Url;

use crate::schema::Schemas;
use crate::settings::Settings;

/// Why a document cannot be read at all; names the place and the way out.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unreadable(pub String);

/// Gives the bytes at an http(s) address, and where they came from after any redirect. It is only
/// asked for the document's own origin.
pub type Fetch<'a> = &'a mut dyn FnMut(&Url) -> Result<(Url, Vec<u8>), String>;

/// Reads the file or URL `source`, and what it refers to.
pub fn load(source: &str, settings: &Settings, fetch: Fetch) -> Result<Api, Unreadable> {
    let files = Files::new(settings.document.most_bytes_read, fetch);
    let api = address_of(source)
        .and_then(|address| files.text_at(&address))
        .and_then(|(address, text)| read(&files, text, Some(address)));
    match api {
        Ok(api) => Ok(Api { source: source.to_owned(), ..api }),
        Err(why) => Err(Unreadable(format!("cannot read {}: {why}", without_secrets(source)))),
    }
}

/// Reads a document that stands alone.
pub fn parse(text: &str) -> Result<Api, Unreadable> {
    let mut fetch = |_: &Url| Err(String::new());
    read(&Files::new(0, &mut fetch), text.to_owned(), None)
        .map_err(|why| Unreadable(format!("cannot read the document: {why}")))
}

/// A URL may carry a credential before its host, or in its query.
fn without_secrets(source: &str) -> String {
    let Some((scheme, rest)) = source.split_once("://") else { return source.to_owned() };
    let rest = rest.split('?').next().unwrap_or_default();
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    format!("{scheme}://{}{path}", authority.rsplit('@').next().unwrap_or_default())
}

fn address_of(source: &str) -> Result<Url, String> {
    let scheme = source.split_once("://").map(|(scheme, _)| scheme.to_lowercase());
    if matches!(scheme.as_deref(), Some("http" | "https" | "file")) {
        let mut address = Url::parse(source).map_err(|error| error.to_string())?;
        address.set_fragment(None);
        return Ok(address);
    }
    let path = std::path::absolute(source).map_err(|error| error.to_string())?;
    Url::from_file_path(path).map_err(|()| "it is neither a path nor a URL".to_owned())
}

fn read(files: &Files, text: String, address: Option<Url>) -> Result<Api, String> {
    files.add(address.clone(), String::new(), &text)?;
    let fetched_from = address.filter(|address| address.scheme() != "file");
    let mut reader = Reader::new(files, version(&Part::root(files.main()))?, fetched_from.clone());
    let mut api = Api {
        title: reader.root.get("info").and_then(|info| info.text("title")).unwrap_or_default(),
        servers: reader.servers(),
        security_schemes: reader.security_schemes(),
        extensions: operations::extensions(&reader.root),
        fetched_from,
        text,
        ..Api::default()
    };
    reader.read_operations(&mut api);
    reader.report_flaws();
    if api.operations.is_empty() && api.unreadable.is_empty() {
        reader.report(
            &reader.root.clone(),
            IssueEffect::Document,
            "the document has no operations",
        );
    }
    match files.refusal.get() {
        Some(refusal) => Err(refusal.clone()),
        None => Ok(Api { issues: reader.issues, schemas: Schemas::new(reader.nodes), ..api }),
    }
}

/// Each part is read by the form that it has, so a wrong or missing version does little harm.
fn version(root: &Part) -> Result<Version, String> {
    let has = |key| root.get(key).is_some();
    match root.text("openapi") {
        Some(version) if version == "3" || version.starts_with("3.0") => Ok(Version::V3_0),
        Some(version) if version.starts_with("3.") => Ok(Version::V3_1),
        _ if has("openapi") || has("swagger") || has("paths") => Ok(Version::V2),
        _ if root.value.is_null() => Err("it is empty".to_owned()),
        _ if has("swaggerVersion") => Err("it is Swagger 1; convert it to 2.0 or later".to_owned()),
        _ => Err("it is not an OpenAPI document: it has no \"openapi\", \"swagger\" or \"paths\" \
            at its top"
            .to_owned()),
    }
}

//! An operation's address, with holes for its path parameters.

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use super::{Unsendable, write_parameter};
use crate::document::{Location, Operation};
use crate::exchange::TestCase;
use crate::schema::Schemas;

/// What no address may hold as it is. A `%` in a document's path is taken as an escape.
const NEVER_BARE: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'\\')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

const IN_AN_ADDRESS: &AsciiSet = &NEVER_BARE.add(b'?').add(b'#').add(b';');

pub struct Template {
    /// Fixed text, and the variable that follows it.
    holes: Vec<Hole>,
    end: String,
    pub has_query: bool,
}

struct Hole {
    before: String,
    name: String,
    in_query: bool,
}

impl Template {
    pub fn new(base_url: &str, path: &str) -> Self {
        // Documents add a fragment to tell operations on one path apart. It is never sent.
        let mut rest = path.split('#').next().unwrap_or(path);
        let has_query = rest.contains('?');
        let mut fixed = base_url.to_owned();
        if !rest.starts_with('/') {
            fixed.push('/');
        }
        let mut holes = Vec::new();
        let mut in_query = false;
        while let Some((before, opened)) = rest.split_once('{')
            && let Some((name, after)) = opened.split_once('}')
        {
            in_query |= before.contains('?');
            fixed.extend(utf8_percent_encode(before, NEVER_BARE));
            holes.push(Hole { before: std::mem::take(&mut fixed), name: name.into(), in_query });
            rest = after;
        }
        fixed.extend(utf8_percent_encode(rest, NEVER_BARE));
        Self { holes, end: fixed, has_query }
    }

    pub fn fill(
        &self,
        schemas: &Schemas,
        operation: &Operation,
        case: &TestCase,
    ) -> Result<String, Unsendable> {
        let mut url = String::with_capacity(128);
        for Hole { before, name, in_query } in &self.holes {
            url.push_str(before);
            let mut parameters = case.parameters.iter();
            let parameter = parameters
                .find(|one| one.location == Location::Path && *one.name == **name)
                .ok_or_else(|| Unsendable(format!("the path parameter {name} has no value")))?;
            let start = url.len();
            let is_known = parameter.origin.is_given() || parameter.origin.derivation().is_some();
            match parameter
                .value
                .as_str()
                .filter(|it| is_known && it.contains('/') && !it.contains("//"))
            {
                Some(address) if operation.takes_an_address(name) => {
                    write_address(&mut url, address)
                }
                _ => write_parameter(&mut url, schemas, operation, parameter),
            }
            let written = percent_decode_str(&url[start..]).decode_utf8_lossy();
            if !in_query && !stays_in_segment(&written) {
                return Err(Unsendable(format!("the value of {name} would name another path")));
            }
        }
        url.push_str(&self.end);
        Ok(url)
    }
}

/// Its slashes stay. One that begins with a slash repeats the path that the URL has so far.
fn write_address(url: &mut String, address: &str) {
    let so_far = url.match_indices('/').nth(2).map_or("/", |(at, _)| &url[at..]);
    let rest = address.strip_prefix(so_far).unwrap_or(address.trim_start_matches('/'));
    url.extend(utf8_percent_encode(rest, IN_AN_ADDRESS));
}

/// Slashes are escaped, but some proxies unescape them and then resolve the dots between.
pub fn stays_in_segment(text: &str) -> bool {
    let mut parts = text.split(['/', '\\']);
    parts.clone().any(|part| !part.is_empty()) && !parts.any(|part| matches!(part, "." | ".."))
}

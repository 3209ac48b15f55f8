//! The styles in which OpenAPI writes a value as text.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use crate::document::{Encoding, Location, Parameter, Style};
use crate::exchange::json::is_oversized;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// With `allowReserved`. What would end the value or change its meaning is still escaped.
const ESCAPED_BAR_RESERVED: &AsciiSet = &ESCAPED
    .remove(b':')
    .remove(b'/')
    .remove(b'?')
    .remove(b'@')
    .remove(b'!')
    .remove(b'$')
    .remove(b'\'')
    .remove(b'(')
    .remove(b')')
    .remove(b'*')
    .remove(b',')
    .remove(b';')
    .remove(b'=');
/// Servers seldom unescape cookies, so what a cookie may hold is left alone.
const ESCAPED_IN_COOKIES: &AsciiSet = &ESCAPED_BAR_RESERVED.add(b',').add(b';').remove(b'+');
const ENDS_A_COOKIE: &AsciiSet = &percent_encoding::CONTROLS.add(b';');

#[derive(Clone, Copy)]
pub struct Styling {
    pub location: Location,
    pub style: Style,
    pub explode: bool,
    pub allow_reserved: bool,
}

impl Styling {
    pub fn of(parameter: &Parameter) -> Self {
        let Parameter { location, style, explode, allow_reserved, .. } = *parameter;
        Self { location, style, explode, allow_reserved }
    }

    pub fn usual(location: Location) -> Self {
        let explode = !matches!(location, Location::Path | Location::Header);
        let style = if explode { Style::Form } else { Style::Simple };
        Self { location, style, explode, allow_reserved: false }
    }

    /// For a member of a form, if its encoding has a style. That overrules any content type.
    pub fn of_encoding(Encoding { style, explode, .. }: &Encoding) -> Option<Self> {
        let style = style.or(explode.map(|_| Style::Form))?;
        let explode = explode.unwrap_or(style == Style::Form);
        Some(Self { style, explode, ..Self::usual(Location::Query) })
    }

    pub fn write(self, out: &mut String, name: &str, value: &Value) {
        let in_pairs = !matches!(self.location, Location::Path | Location::Header);
        if in_pairs && self.style == Style::DeepObject {
            let mut key = String::new();
            self.escape(&mut key, name);
            return self.write_deep(out, out.len(), &mut key, value);
        }
        let (opening, joint, named) = match (self.location, self.style) {
            (Location::Path, Style::Label) => (".", ".", false),
            (Location::Path, Style::Matrix) => (";", ";", true),
            (Location::Cookie, _) => ("", "; ", true),
            _ if in_pairs => ("", "&", true),
            _ => ("", self.delimiter(), false),
        };
        let name = named.then_some(name);
        out.push_str(opening);
        match value {
            Value::Array(items) if self.explode => {
                join(out, joint, items, |out, item| self.write_pair(out, name, item));
            }
            Value::Object(members) if self.explode => {
                // An array among them repeats its key, as every framework reads it.
                let pairs = members.iter().flat_map(|(key, member)| {
                    let items = member.as_array().filter(|_| in_pairs);
                    items
                        .map_or(std::slice::from_ref(member), Vec::as_slice)
                        .iter()
                        .map(move |it| (key, it))
                });
                join(out, joint, pairs, |out, (key, item)| self.write_pair(out, Some(key), item));
            }
            _ => self.write_pair_with(out, name, |out| self.write_delimited(out, value)),
        }
    }

    fn write_pair(self, out: &mut String, name: Option<&str>, value: &Value) {
        self.write_pair_with(out, name, |out| self.escape(out, &plain(value)));
    }

    fn write_pair_with(self, out: &mut String, name: Option<&str>, value: impl Fn(&mut String)) {
        let Some(name) = name else { return value(out) };
        self.escape(out, name);
        out.push('=');
        let start = out.len();
        value(out);
        if self.style == Style::Matrix && out.len() == start {
            out.pop();
        }
    }

    fn write_delimited(self, out: &mut String, value: &Value) {
        let delimiter = self.delimiter();
        match value {
            Value::Array(items) => {
                join(out, delimiter, items, |out, item| self.escape(out, &plain(item)));
            }
            Value::Object(members) => join(out, delimiter, members, |out, (key, item)| {
                self.escape(out, key);
                out.push_str(delimiter);
                self.escape(out, &plain(item));
            }),
            _ => self.escape(out, &plain(value)),
        }
    }

    /// OpenAPI defines one level. Below it, this is the notation of Rack, PHP and `qs`.
    fn write_deep(self, out: &mut String, start: usize, key: &mut String, value: &Value) {
        let mut descend = |name: &str, item: &Value| {
            let length = key.len();
            key.push_str("%5B");
            self.escape(key, name);
            key.push_str("%5D");
            self.write_deep(out, start, key, item);
            key.truncate(length);
        };
        match value {
            Value::Object(members) => members.iter().for_each(|(name, item)| descend(name, item)),
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    let nested = item.is_object() || item.is_array();
                    descend(&if nested { index.to_string() } else { String::new() }, item);
                }
            }
            _ => {
                if out.len() > start {
                    out.push('&');
                }
                out.push_str(key);
                out.push('=');
                self.escape(out, &plain(value));
            }
        }
    }

    fn delimiter(self) -> &'static str {
        let (bare, escaped) = match self.style {
            Style::SpaceDelimited => (" ", "%20"),
            Style::PipeDelimited => ("|", "%7C"),
            Style::TabDelimited => ("\t", "%09"),
            _ => (",", ","),
        };
        if self.location == Location::Header { bare } else { escaped }
    }

    fn escape(self, out: &mut String, text: &str) {
        let escaped = match self.location {
            Location::Header => return out.push_str(text),
            Location::Cookie if self.allow_reserved => ENDS_A_COOKIE,
            Location::Cookie => ESCAPED_IN_COOKIES,
            Location::Query if self.allow_reserved => ESCAPED_BAR_RESERVED,
            _ => ESCAPED,
        };
        out.extend(utf8_percent_encode(text, escaped));
    }
}

/// A value where only text can go. Null is nothing, and what no style can nest is JSON.
pub fn plain(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => "".into(),
        Value::String(text) => text.into(),
        // No server reads `1e+20` as an integer.
        _ if let Some(whole) =
            value.as_f64().filter(|it| is_oversized(value) && it.abs() < 1e39) =>
        {
            format!("{whole}").into()
        }
        _ => value.to_string().into(),
    }
}

fn join<T>(
    out: &mut String,
    joint: &str,
    parts: impl IntoIterator<Item = T>,
    write: impl Fn(&mut String, T),
) {
    for (index, part) in parts.into_iter().enumerate() {
        if index > 0 {
            out.push_str(joint);
        }
        write(out, part);
    }
}

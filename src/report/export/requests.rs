//! A recorded request, with variables where its ids, fresh values and credentials were.
//!
//! The recorded bytes are kept wherever they can be, since their very form may be what set the bug off.

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;

use super::builder::Builder;
use super::model::*;
use super::values::{self, Bound, Values};
use crate::checks::rules::compare::text_of;
use crate::document::{Location, Method};
use crate::exchange::{Exchange, Header, Place, Signed};
use crate::wire::{Syntax, is_header_name};

/// How the mask of a credential begins.
const CREDENTIAL: &str = "REDACTED-AUTH";
/// Every client writes these itself.
const LEFT_OUT: [&str; 5] =
    ["content-length", "host", "connection", "accept-encoding", "user-agent"];

pub fn outgoing(builder: &mut Builder, exchange: &Exchange) -> Result<Outgoing, Gap> {
    values::bind(builder, exchange)?;
    let (case, request) = (exchange.case(), &exchange.interaction.request);
    let path = builder.row(exchange)?.path.clone().unwrap_or_default();
    let parameters = case.parameters.iter().map(|one| {
        let place = Place::parameter(one.location, &one.name);
        (one.location, one.name.to_string(), builder.values.data(case.id, Some(&place), &one.value))
    });
    let mut parameters: Vec<_> = parameters.collect();

    let (segments, query) = address(builder, exchange)?;
    let mut target = self::path(&builder.values, exchange, &path, &segments);
    for (at, pair) in query.iter().enumerate() {
        target.add(if at == 0 { "?" } else { "&" });
        let text = query_pair(builder, exchange, pair);
        if let [Part::Fixed(name), key @ Part::Input(_)] = &text.0[..]
            && pair.contains(CREDENTIAL)
        {
            let name = decoded(name.trim_end_matches('='));
            parameters.push((Location::Query, name, Data::Text(key.clone().into())));
        }
        target.append(text);
    }

    let mut headers = Vec::new();
    for Header { name, value } in &request.headers {
        let is = |other: &str| name.eq_ignore_ascii_case(other);
        if !is_header_name(name) || value.contains(['\r', '\n', '\0']) {
            return Err(format!("its header {name} cannot be sent"));
        } else if LEFT_OUT.iter().any(|it| is(it)) || is("accept") && value == "*/*" {
            continue;
        }
        let mut text = Text::default();
        let cookies = value.split("; ").filter(|it| is("cookie") && !it.contains(CREDENTIAL));
        if value.contains(CREDENTIAL) {
            text.push(credential(builder, case.signed, &format!("header {name}")));
        } else if !is("cookie") {
            let bound = bound_in(&builder.values, exchange, Location::Header);
            let mut bound = bound.filter(|(it, old, _)| is(it.place.name()) && old == value);
            text = bound.next().map_or_else(|| builder.values.text(value), |(.., new)| new);
        }
        for cookie in cookies {
            text.add(if text.0.is_empty() { "" } else { "; " });
            text.append(pair(&builder.values, exchange, Location::Cookie, cookie));
        }
        headers.push((name.to_string(), text));
    }
    let body = body(&builder.values, exchange)?;
    if body.as_ref().is_some_and(|body| body.has_text(CREDENTIAL)) {
        return Err("its body holds a credential".to_owned());
    }
    let has_odd_key = segments.iter().any(|segment| segment.contains('%'));
    Ok(Outgoing { method: request.method, target, headers, body, path, parameters, has_odd_key })
}

/// A GET with another request's credential, and none of its other values.
pub fn read_like(like: &Outgoing, mut target: Text, path: String) -> Outgoing {
    let is_signing = |text: &Text| matches!(text.0.first(), Some(Part::Input(_)));
    let mut read = Outgoing { method: Method::Get, body: None, path, ..like.clone() };
    read.headers.retain(|(_, value)| is_signing(value));
    read.parameters.retain(|(location, name, data)| match (location, data) {
        (Location::Path, _) => read.path.contains(&format!("{{{name}}}")),
        (Location::Query, Data::Text(key)) if is_signing(key) => {
            target.add(&format!("?{}=", encoded(name)));
            target.append(key.clone());
            true
        }
        _ => false,
    });
    Outgoing { target, ..read }
}

/// The recorded segments below the base URL, and the pairs of the query.
pub fn address(builder: &Builder, exchange: &Exchange) -> Result<(Vec<String>, Vec<String>), Gap> {
    let url = &exchange.interaction.request.url;
    let after_origin = url.split_once("://").and_then(|(_, rest)| Some(&rest[rest.find('/')?..]));
    let below = after_origin.and_then(|it| it.strip_prefix(&builder.test.base_path));
    let below =
        below.filter(|it| it.starts_with('/') && it.bytes().all(|it| it.is_ascii_graphic()));
    let name = &exchange.case().operation;
    let below = below.ok_or(format!("{name} is not below the API's base URL"))?;
    let (path, query) = below.split_once('?').unwrap_or((below, ""));
    let pairs = query.split('&').filter(|pair| !pair.is_empty());
    Ok((path.split('/').skip(1).map(str::to_owned).collect(), pairs.map(str::to_owned).collect()))
}

/// `template` is the operation's path, and `segments` may be only the first of the recorded ones.
pub fn path(values: &Values, exchange: &Exchange, template: &str, segments: &[String]) -> Text {
    let mut templates = template.trim_start_matches('/').split('/');
    let mut text = Text::default();
    for segment in segments {
        let (template, mut rest) = (templates.next().unwrap_or_default(), segment.as_str());
        text.add("/");
        for (bound, old, new) in bound_in(values, exchange, Location::Path) {
            let Some((fixed, _)) = template.split_once(&format!("{{{}}}", bound.place.name()))
            else {
                continue;
            };
            let skipped = if fixed.contains('{') { 0 } else { fixed.len() };
            if let Some((start, end)) = find_encoded(rest, skipped, &old) {
                text.append(values.text(&rest[..start]));
                text.append(new.escaped(encoded));
                rest = &rest[end..];
            }
        }
        text.append(values.text(rest));
    }
    text
}

pub fn query_pair(builder: &mut Builder, exchange: &Exchange, pair: &str) -> Text {
    let Some((name, _)) = pair.split_once('=').filter(|it| it.1.contains(CREDENTIAL)) else {
        return self::pair(&builder.values, exchange, Location::Query, pair);
    };
    let key = credential(builder, exchange.case().signed, &format!("parameter {name}"));
    Text(vec![Part::Fixed(format!("{name}=")), key])
}

/// A `name=value` of a query, a form or a cookie.
fn pair(values: &Values, exchange: &Exchange, location: Location, pair: &str) -> Text {
    let Some((name, value)) = pair.split_once('=') else { return values.text(pair) };
    let mut text = Text::fixed(&format!("{name}="));
    let (name, plain) = (decoded(name), decoded(value));
    let mut bound =
        bound_in(values, exchange, location).filter(|it| name.contains(it.0.place.name()));
    let is_first = |old: &str| plain == old || plain.starts_with(&format!("{old},"));
    match (bound.find(|(_, old, _)| is_first(old)), values.scalar(&Value::from(&*plain))) {
        (Some((_, old, new)), _) => {
            text.append(new.escaped(encoded));
            text.append(values.text(&value[find_encoded(value, 0, &old).map_or(0, |it| it.1)..]));
        }
        (None, Data::Text(new)) if matches!(&new.0[..], [Part::Taken(..)]) => text.append(new),
        _ => text.append(values.text(value)),
    }
    text
}

/// Each with its recorded value and its new one, as texts.
fn bound_in<'v>(
    values: &'v Values,
    exchange: &Exchange,
    location: Location,
) -> impl Iterator<Item = (&'v Bound, String, Text)> + use<'v> {
    let bound = values.bound(exchange.id()).iter().filter(move |it| it.place.location == location);
    bound.filter_map(|it| {
        Some((it, text_of(it.recorded.get(0).unwrap_or(&it.recorded)), it.data.text()?))
    })
}

/// Where the text stands, however much of it is percent-encoded.
fn find_encoded(within: &str, from: usize, text: &str) -> Option<(usize, usize)> {
    let end_from = |start: usize| {
        text.bytes().try_fold(start, |at, byte| match within.get(at..at + 3) {
            Some(escape) if escape.eq_ignore_ascii_case(&format!("%{byte:02x}")) => Some(at + 3),
            _ => (within.as_bytes().get(at) == Some(&byte)).then_some(at + 1),
        })
    };
    (from..within.len()).find_map(|start| Some((start, end_from(start)?)))
}

pub fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

pub fn encoded(text: &str) -> String {
    const RESERVED: &percent_encoding::AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    utf8_percent_encode(text, RESERVED).to_string()
}

/// `place` is such as `header Authorization`. A second place gets a variable of its own.
fn credential(builder: &mut Builder, signed: Signed, place: &str) -> Part {
    let (variable, whose) = match signed {
        Signed::AsSecondUser => ("API_AUTH_2", " for a second user"),
        Signed::WithSpareToken => ("API_AUTH_SPARE", " for a session that the test may end"),
        _ => ("API_AUTH", ""),
    };
    let meaning = format!("the whole value of the {place}{whose}");
    let is_taken = builder.test.inputs.iter().any(|it| it.0 == variable && it.1 != meaning);
    let name = place.rsplit(' ').next().unwrap_or_default().to_ascii_uppercase();
    let name = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    builder.input(&if is_taken { format!("{variable}_{name}") } else { variable.into() }, &meaning)
}

fn body(values: &Values, exchange: &Exchange) -> Result<Option<Payload>, Gap> {
    let case = exchange.case();
    let Some((body, sent)) = case.body.as_ref().zip(exchange.interaction.request.body.as_ref())
    else {
        return Ok(None);
    };
    let syntax = Syntax::of(&body.media_type);
    Ok(Some(match (&body.sent_as, syntax, &body.value) {
        (Some(text), ..) => Payload::Raw(raw(values, exchange, text.as_bytes())),
        (_, Syntax::Json, value) => {
            Payload::Json(values.data(case.id, Some(&Place::body()), value))
        }
        (.., Value::String(text))
            if !text.starts_with("data:")
                && syntax != Syntax::Xml
                && syntax != Syntax::Multipart =>
        {
            Payload::Raw(values.text(text))
        }
        _ if sent.wire_length.is_some() => {
            return Err(format!("its {} body is longer than a report keeps", body.media_type));
        }
        (_, Syntax::Form, _) => {
            let mut form = Text::default();
            for (at, one) in String::from_utf8_lossy(&sent.bytes).split('&').enumerate() {
                form.add(if at == 0 { "" } else { "&" });
                form.append(pair(values, exchange, Location::Body, one));
            }
            Payload::Form(form)
        }
        _ => Payload::Raw(raw(values, exchange, &sent.bytes)),
    }))
}

/// A short id is known by its name before it, as JSON, XML and multipart write that.
fn raw(values: &Values, exchange: &Exchange, bytes: &[u8]) -> Text {
    let mut marks = Vec::new();
    for (bound, old, new) in bound_in(values, exchange, Location::Body) {
        let name = regex::escape(bound.place.name());
        let between = r#"(?:": ?"?|>|="|"\r\n(?:.+\r\n)*\r\n)"#;
        let pattern = format!(r#"["<\s]{name}{between}({})(?:[^\w.]|$)"#, regex::escape(&old));
        marks.extend(regex::Regex::new(&pattern).map(|mark| (mark, new)));
    }
    let mut text = Text::default();
    for chunk in bytes.utf8_chunks() {
        let mut rest = chunk.valid();
        let next = |rest: &str| {
            let found =
                marks.iter().filter_map(|it| Some((it.0.captures(rest)?.get(1)?.range(), &it.1)));
            found.filter(|(range, _)| !range.is_empty()).min_by_key(|(range, _)| range.start)
        };
        while let Some((range, new)) = next(rest) {
            text.append(values.text(&rest[..range.start]));
            text.append(new.clone());
            rest = &rest[range.end..];
        }
        text.append(values.text(rest));
        text.0.extend((!chunk.invalid().is_empty()).then(|| Part::Bytes(chunk.invalid().to_vec())));
    }
    text
}

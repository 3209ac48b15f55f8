//! Finds a parameter in a request's address and headers.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;

use super::fields::{Named, SentField, SentFields, separator};
use super::{Conformance, judge_value};
use crate::document::media_type::is_json;
use crate::document::{Api, Location, Operation, Parameter, Style};
use crate::exchange::{Header, Request, Segment};
use crate::schema::Type;

pub(super) fn judge(
    api: &Api,
    operation: &Operation,
    parameter: &Parameter,
    request: &Request,
    focus: &[Segment],
) -> Conformance {
    let name = &*parameter.name;
    let sent: Vec<SentField> = match parameter.location {
        Location::Query => query(request).collect(),
        Location::Header => Header::all(&request.headers, name)
            .map(|text| SentField { name: name.into(), text: Some(text.trim().into()) })
            .collect(),
        Location::Cookie => Header::all(&request.headers, "cookie")
            .flat_map(|line| line.split(';'))
            .map(field)
            .collect(),
        _ => {
            vec![SentField {
                name: name.into(),
                text: path_value(api, operation, parameter, request),
            }]
        }
    };
    let mut named = sent.iter().filter(|field| field.name == name);
    if let (Some(only), None) = (named.next(), named.next()) {
        let text = only.text.as_deref();
        if parameter.allow_empty && text == Some("") {
            return Conformance::Unclear;
        } else if let Some(media_type) = &parameter.media_type {
            let value =
                text.filter(|_| is_json(media_type)).and_then(|it| serde_json::from_str(it).ok());
            let judge =
                |value| judge_value(&api.schemas, parameter.schema, &value, focus, |_| false);
            return value.map_or(Conformance::Unclear, judge);
        }
    }
    let fields = SentFields { schemas: &api.schemas, sent: &sent };
    let Parameter { schema, required, style, explode, .. } = *parameter;
    let is_spread = style == Style::Form && explode && parameter.media_type.is_none();
    match api.schemas.shape(schema).main_type {
        Some(Type::Object) if is_spread && required => fields.members(schema, "", &[], focus, 0),
        _ => fields.judge(
            Named { name, schema, required, separator: separator(style, explode) },
            focus,
            0,
        ),
    }
}

/// The document allows a query parameter that it does not declare, but a server need not.
pub(super) fn has_undeclared(operation: &Operation, request: &Request) -> bool {
    query(request).any(|field| {
        let name = field.name.split('[').next().unwrap_or_default();
        let mut declared = operation.parameters.iter();
        !declared
            .any(|one| one.location == Location::Query && [name, &field.name].contains(&&*one.name))
    })
}

fn query(request: &Request) -> impl Iterator<Item = SentField<'_>> {
    let query = request.url.split_once('?').map_or("", |(_, query)| query);
    query.split('&').filter(|pair| !pair.is_empty()).map(field)
}

/// A bare `+` is a space to some servers and a plus to others.
fn field(pair: &str) -> SentField<'_> {
    let (name, text) = pair.trim().split_once('=').unwrap_or((pair.trim(), ""));
    let text = percent_decode_str(text).decode_utf8().ok().filter(|_| !text.contains('+'));
    SentField { name: percent_decode_str(name).decode_utf8_lossy(), text }
}

/// `None` unless it is certain that the server took this text for this parameter.
fn path_value<'r>(
    api: &Api,
    operation: &Operation,
    parameter: &Parameter,
    request: &'r Request,
) -> Option<Cow<'r, str>> {
    let path = request.url.split('?').next()?;
    let variable = format!("{{{}}}", parameter.name);
    let (template, sent) =
        segments(operation, path).find(|(template, _)| template.contains(&variable))?;
    let (before, after) = template.split_once(&variable)?;
    let text = sent.strip_prefix(before)?.strip_suffix(after)?;
    let text = match parameter.style {
        Style::Label if !parameter.explode => text.strip_prefix('.')?,
        Style::Matrix => text.strip_prefix(&format!(";{}=", parameter.name))?,
        Style::Label => return None,
        _ => text,
    };
    let text = percent_decode_str(text).decode_utf8().ok()?;
    // Routers split a path at these, and tidy dots away.
    let is_whole = !text.trim_matches('.').is_empty() && !text.contains(['/', '\\', ';']);
    let takes_it_too = |other: &Operation| {
        let depth = |operation: &Operation| operation.path.matches('/').count();
        (other.id != operation.id
            && other.method == operation.method
            && depth(other) == depth(operation))
            && segments(other, path)
                .all(|(template, sent)| template.contains('{') || template == sent)
    };
    (is_whole && !api.operations.iter().any(takes_it_too)).then_some(text)
}

/// Each segment of an operation's path beside the one that was sent, from the end: the base
/// address stands before them.
fn segments<'o, 'r>(
    operation: &'o Operation,
    path: &'r str,
) -> impl Iterator<Item = (&'o str, &'r str)> {
    let template = operation.path.split(['?', '#']).next().unwrap_or_default();
    template.strip_prefix('/').unwrap_or(template).rsplit('/').zip(path.rsplit('/'))
}

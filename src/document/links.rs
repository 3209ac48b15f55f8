//! A reply's links to other operations, and their runtime expressions.

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::part::Part;
use super::reader::Reader;
use super::{Api, DeclaredLink, Expression, LinkValue, Location, OpId, Status};

/// For each `operationId`, and each operation's JSON Pointer after a `#`, the operation.
pub(super) type Targets = rustc_hash::FxHashMap<String, OpId>;

const LOCATIONS: [(&str, Location); 4] = [
    ("path.", Location::Path),
    ("query.", Location::Query),
    ("header.", Location::Header),
    ("cookie.", Location::Cookie),
];

impl<'a> Reader<'a, '_> {
    pub fn link(
        &mut self,
        written: &Part<'a>,
        status: Status,
        operation: &Part,
        targets: &Targets,
    ) -> Option<DeclaredLink> {
        let part = self.object(written, "link")?;
        let by_reference = || {
            let reference = part.text("operationRef")?;
            Some(percent_decode_str(&reference[reference.find('#')?..]).decode_utf8_lossy().into())
        };
        let Some(target) =
            part.text("operationId").or_else(by_reference).and_then(|name| targets.get(&name))
        else {
            self.degrade(&part, "this link names no operation of the document, and is left out");
            return None;
        };
        let mut written = Vec::new();
        for (name, value) in part.members_of("parameters") {
            let (location, name) =
                located(name).map_or((None, name), |(at, name)| (Some(at), name));
            written.push((location, vec![name.to_owned()], value));
        }
        let body = part.get("requestBody");
        let constant = body.as_ref().filter(|it| !it.value.to_string().contains('$'));
        let constant = constant.map(|body| Expression::Constant(body.value.clone()));
        let mut to_open = Vec::from_iter(body.map(|body| (Vec::new(), body)));
        while let Some((names, piece)) = to_open.pop() {
            let below =
                |(name, member): (&str, _)| ([&names[..], &[name.to_owned()]].concat(), member);
            match piece.value {
                Value::Object(_) => to_open.extend(piece.members().into_iter().map(below)),
                Value::Array(_) => {
                    to_open.extend(piece.items().into_iter().map(|it| (names.clone(), it)))
                }
                _ => written.push((Some(Location::Body), names, piece)),
            }
        }
        let method = operation.key().to_uppercase();
        let whole_body =
            |from| LinkValue { location: Some(Location::Body), names: Vec::new(), from };
        let mut values = Vec::from_iter(constant.map(whole_body));
        for (location, names, piece) in written {
            match Expression::of(piece.value, &method, status) {
                Some(Expression::Constant(_)) if location == Some(Location::Body) => {}
                Some(from) => values.push(LinkValue { location, names, from }),
                None => {
                    self.degrade(&piece, "this link's expression cannot be used, and is left out")
                }
            }
        }
        Some(DeclaredLink { target: *target, values })
    }
}

/// A link's constant is the best example of a parameter or a body.
pub(super) fn add_constants_as_examples(api: &mut Api) {
    let links = api.operations.iter().flat_map(|one| &one.replies).flat_map(|reply| &reply.links);
    let values =
        links.flat_map(|link| link.values.iter().map(|value| (link.target, value.clone())));
    for (target, LinkValue { names, from, .. }) in values.collect::<Vec<_>>() {
        let (Expression::Constant(value), target) = (from, &mut api.operations[target.0]) else {
            continue;
        };
        let examples = match names.first() {
            Some(name) => {
                let mut parameters = target.parameters.iter_mut();
                parameters.find(|one| one.is_called(name)).map(|one| &mut one.examples)
            }
            None => target.body.as_mut().map(|body| &mut body.content[0].examples),
        };
        examples.into_iter().for_each(|examples| examples.insert(0, value.clone()));
    }
}

fn located(name: &str) -> Option<(Location, &str)> {
    LOCATIONS
        .into_iter()
        .find_map(|(prefix, location)| Some((location, name.strip_prefix(prefix)?)))
}

impl Expression {
    fn of(written: &Value, method: &str, status: Status) -> Option<Self> {
        let Some(mut rest) = written.as_str().filter(|text| text.contains('$')) else {
            return Some(Self::Constant(written.clone()));
        };
        if rest.starts_with('$') {
            return Self::single(rest, method, status);
        }
        let mut parts = Vec::new();
        while let Some(start) = rest.find("{$") {
            let (inside, after) = rest[start + 1..].split_once('}')?;
            parts.extend((start > 0).then(|| Self::Constant(rest[..start].into())));
            parts.push(Self::single(inside, method, status)?);
            rest = after;
        }
        parts.extend((!rest.is_empty()).then(|| Self::Constant(rest.into())));
        Some(if parts.len() == 1 { parts.remove(0) } else { Self::Text(parts) })
    }

    fn single(text: &str, method: &str, status: Status) -> Option<Self> {
        let (source, pointer) = text.split_once('#').unwrap_or((text, ""));
        let pointer = percent_decode_str(pointer).decode_utf8_lossy().into_owned();
        Some(match (source, status) {
            ("$method", _) => Self::Constant(method.into()),
            ("$statusCode", Status::Exact(code)) => Self::Constant(code.into()),
            ("$response.body", _) => Self::ReplyBody(pointer),
            ("$request.body", _) => Self::RequestBody(pointer),
            _ if let Some(name) = source.strip_prefix("$response.header.") => {
                Self::ReplyHeader(name.to_owned())
            }
            _ => {
                let (location, name) = located(source.strip_prefix("$request.")?)?;
                Self::Parameter(location, name.to_owned())
            }
        })
    }
}

//! An operation's parameters, in any version.

use openapiv3::{PathStyle, QueryStyle};
use serde::Deserialize;
use serde_json::{Value, json};

use super::part::Part;
use super::reader::Reader;
use super::{IssueEffect, Location, Parameter, Style};
use crate::schema::{Node, SchemaId, Type};

/// The client writes these itself, from the body and the declared replies.
const OWN_HEADERS: [&str; 8] = [
    "accept",
    "accept-encoding",
    "connection",
    "content-length",
    "content-type",
    "expect",
    "host",
    "transfer-encoding",
];

impl<'a> Reader<'a, '_> {
    /// The parameter objects of a path and its operation. Of two alike, the later one counts.
    pub fn declared_parameters(&mut self, item: &Part<'a>, operation: &Part<'a>) -> Vec<Part<'a>> {
        let mut declared = indexmap::IndexMap::new();
        for written in [item.items_of("parameters"), operation.items_of("parameters")].concat() {
            if let Some(part) = self.object(&written, "parameter") {
                let (place, name) = (place_of(&part), part.text("name").unwrap_or_default());
                let name = if place == "header" { name.to_lowercase() } else { name };
                declared.insert((place, name), part);
            }
        }
        declared.into_values().collect()
    }

    /// All but the body: one for each variable of the path, and then the others.
    pub fn parameters(&mut self, path: &str, at: &Part, declared: &[Part<'a>]) -> Vec<Parameter> {
        let (mut in_path, mut others) = (Vec::new(), Vec::new());
        for part in declared {
            let place = place_of(part);
            if place == "body" || place == "formdata" {
                continue;
            }
            match self.parameter(part, part.text("name").unwrap_or_default(), &place) {
                Ok(parameter) if parameter.location == Location::Path => {
                    in_path.push((part, parameter))
                }
                Ok(parameter) if is_written_by_the_client(&parameter) => {}
                Ok(parameter) => others.push(parameter),
                Err(why) => self.degrade(part, format!("this parameter is left out: {why}")),
            }
        }
        let mut parameters: Vec<Parameter> = Vec::new();
        for variable in variables(path) {
            if parameters.iter().any(|known| *known.name == *variable) {
                continue;
            }
            // Routers add their own marks: `{id:[0-9]+}`, `{+path}`, `{rest*}`.
            let plain =
                variable.split(':').next().unwrap_or_default().trim_matches(['+', '*', '?']);
            let exact = in_path.iter().position(|(_, one)| *one.name == *variable);
            let alike = || in_path.iter().position(|(_, one)| one.name.eq_ignore_ascii_case(plain));
            let parameter = match exact.or_else(alike) {
                Some(index) => in_path.remove(index).1,
                None => {
                    self.degrade(
                        at,
                        format!("no parameter describes {{{variable}}}; any text is sent"),
                    );
                    plain_parameter(Location::Path, self.any_text())
                }
            };
            parameters.push(Parameter { name: variable.into(), required: true, ..parameter });
        }
        for (part, Parameter { name, .. }) in in_path {
            self.report(part, IssueEffect::LeftOut, format!("the path {path} has no {{{name}}}"));
        }
        parameters.extend(others);
        parameters
    }

    /// Reads a parameter or a reply's header.
    pub fn parameter(
        &mut self,
        part: &Part<'a>,
        name: String,
        place: &str,
    ) -> Result<Parameter, String> {
        if name.is_empty() {
            return Err("it has no name".to_owned());
        }
        if matches!(place, "header" | "cookie") && !name.bytes().all(is_token_byte) {
            return Err(format!("HTTP allows no {place} called \"{name}\""));
        }
        let content = part.members_of("content").into_iter().next();
        // 3.2 describes a whole query as one form, whose members are the parameters.
        let whole_query = place == "querystring";
        if whole_query && !content.as_ref().is_some_and(|(kind, _)| kind.contains("urlencoded")) {
            return Err("only a form can stand for the whole query".to_owned());
        }
        let place = if whole_query { "query" } else { place };
        let (location, mut style) = self.location_and_style(part, place)?;
        let mut explode =
            part.switch("explode").unwrap_or(matches!(style, Style::Form | Style::DeepObject));
        let mut examples = self.examples(part);
        let media = content.as_ref().and_then(|(_, media)| self.object(media, "media type"));
        let schema = match part.get("schema").or_else(|| media.as_ref()?.get("schema")) {
            Some(schema) => self.schema(&schema),
            None if part.get("type").or(part.get("enum")).is_some() => {
                if let Some(collection) = collection_style(part, style) {
                    (style, explode) = collection;
                }
                self.schema(part)
            }
            None => self.any_text(),
        };
        examples.extend(media.iter().flat_map(|media| self.examples(media)));
        Ok(Parameter {
            name: name.into(),
            required: part.switch("required").unwrap_or(false),
            description: part.text("description"),
            style,
            explode,
            allow_reserved: match location {
                Location::Cookie => part.text("style").is_some_and(|style| style == "cookie"),
                _ => part.switch("allowReserved").unwrap_or(false),
            },
            allow_empty: part.switch("allowEmptyValue").unwrap_or(false),
            media_type: content.filter(|_| !whole_query).map(|(kind, _)| kind.to_owned()),
            examples,
            ..plain_parameter(location, schema)
        })
    }

    /// A style that the location does not have gives way to the location's usual one.
    fn location_and_style(
        &mut self,
        part: &Part,
        place: &str,
    ) -> Result<(Location, Style), String> {
        use openapiv3::Parameter::{Cookie, Header, Path, Query};

        let mut envelope = json!({"name": "", "in": place, "content": {}});
        let usual = openapiv3::Parameter::deserialize(&envelope)
            .map_err(|_| format!("\"in: {place}\" is no place that a request has"))?;
        let styled = part.text("style").filter(|style| style != "cookie").and_then(|style| {
            envelope["style"] = style.as_str().into();
            let styled = openapiv3::Parameter::deserialize(&envelope);
            styled
                .map_err(|_| self.degrade(part, format!("a {place} has no style \"{style}\"")))
                .ok()
        });
        Ok(match styled.unwrap_or(usual) {
            Query { style, .. } => (Location::Query, query_style(&style)),
            Header { .. } => (Location::Header, Style::Simple),
            Cookie { .. } => (Location::Cookie, Style::Form),
            Path { style: PathStyle::Simple, .. } => (Location::Path, Style::Simple),
            Path { style: PathStyle::Label, .. } => (Location::Path, Style::Label),
            Path { style: PathStyle::Matrix, .. } => (Location::Path, Style::Matrix),
        })
    }

    /// The examples of a parameter or a media type.
    pub fn examples(&self, part: &Part<'a>) -> Vec<Value> {
        let single = ["example", "x-example"].into_iter().filter_map(|key| part.get(key));
        let named = [part.members_of("examples"), part.members_of("x-examples")].concat();
        let named = named.into_iter().filter_map(|(_, example)| match self.resolve(&example) {
            Ok(example) => example.get("value").or(example.get("dataValue")),
            Err(_) => example.reference().is_none().then_some(example),
        });
        single.chain(named).chain(part.items_of("examples")).map(|one| one.value.clone()).collect()
    }

    /// For a value that the document does not describe.
    pub fn any_text(&mut self) -> SchemaId {
        self.add(Node { types: vec![Type::String], ..Node::default() })
    }
}

/// A parameter's `in`, in lower case.
pub(super) fn place_of(part: &Part) -> String {
    part.text("in").unwrap_or_default().trim().to_lowercase()
}

pub(super) fn query_style(style: &QueryStyle) -> Style {
    match style {
        QueryStyle::Form => Style::Form,
        QueryStyle::SpaceDelimited => Style::SpaceDelimited,
        QueryStyle::PipeDelimited => Style::PipeDelimited,
        QueryStyle::DeepObject => Style::DeepObject,
    }
}

/// The style and `explode` of a 2.0 array; `usual` is its location's style.
pub(super) fn collection_style(part: &Part, usual: Style) -> Option<(Style, bool)> {
    part.text("type").filter(|kind| kind == "array")?;
    Some(match part.text("collectionFormat").as_deref() {
        Some("multi" | "brackets") => (usual, usual == Style::Form),
        Some("ssv") => (Style::SpaceDelimited, false),
        Some("tsv") => (Style::TabDelimited, false),
        Some("pipes") => (Style::PipeDelimited, false),
        _ => (usual, false),
    })
}

fn plain_parameter(location: Location, schema: SchemaId) -> Parameter {
    Parameter {
        name: "".into(),
        location,
        required: false,
        description: None,
        schema,
        style: Style::Simple,
        explode: false,
        allow_reserved: false,
        allow_empty: false,
        media_type: None,
        examples: Vec::new(),
    }
}

/// A made-up `Authorization` only gets a request refused, so it is sent only where it must be.
fn is_written_by_the_client(parameter: &Parameter) -> bool {
    let is = |name: &str| parameter.name.eq_ignore_ascii_case(name);
    parameter.location == Location::Header
        && (OWN_HEADERS.into_iter().any(is) || (is("authorization") && !parameter.required))
}

fn is_token_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte)
}

/// The names between braces.
fn variables(path: &str) -> impl Iterator<Item = &str> {
    path.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0))
}

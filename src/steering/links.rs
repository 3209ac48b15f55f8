//! Links that the user declares or forbids.

use std::collections::VecDeque;

use schemars::JsonSchema;
use serde::Deserialize;

use super::selector::{self, Selector};
use super::targets::Targets;
use super::{Hint, LinkHint};
use crate::document::{Api, Operation, Status, pointer_step};
use crate::exchange::Spot;
use crate::settings::file::{Problem, UserFile};

/// Recursive schemas have no end of members to search.
const MOST_SEARCHED: usize = 2000;

/// Says that a value from one operation belongs in the requests of another, or never does.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LinkEntry {
    /// The operation that has the value.
    pub from: String,
    /// The value: a name in the reply, a JSON Pointer, `header:NAME` or `request:PLACE`.
    pub take: Option<String>,
    /// The operations that need it. Left out: all that have the place to fill.
    pub to: Option<String>,
    /// A place, or the name of a field anywhere in the request.
    pub fill: Option<String>,
    /// Operations to leave out of `to`.
    #[serde(default)]
    pub except: Vec<String>,
    /// Never make this link.
    #[serde(default)]
    pub forbid: bool,
}

#[derive(Deserialize)]
struct WrittenLinks {
    links: Option<Vec<LinkEntry>>,
}

/// The `links` of a plan or of the project file.
pub fn of_file(file: &UserFile, targets: &Targets) -> Result<Vec<LinkHint>, Problem> {
    let mut hints = Vec::new();
    for (index, link) in file.to::<WrittenLinks>()?.links.iter().flatten().enumerate() {
        let place = file.place(file.node(&["links", &index.to_string()]));
        hints.extend(link.resolve(&place, targets)?);
    }
    Ok(hints)
}

impl LinkEntry {
    /// One link for each place that it fills. `place` is where the user wrote it.
    pub fn resolve(&self, place: &str, targets: &Targets) -> Result<Vec<LinkHint>, Problem> {
        self.links(place, targets).map_err(|message| Problem::new(place, message))
    }

    fn links(&self, place: &str, targets: &Targets) -> Result<Vec<LinkHint>, String> {
        let api = targets.api;
        let producer = api.find(&self.from).ok_or_else(|| selector::unknown(&self.from, api))?;
        let complete = self.take.is_some() == self.fill.is_some()
            && (self.to.is_some() || self.fill.is_some());
        if !self.forbid && !complete {
            return Err("a link needs `take` and `fill`; or, to only order two operations, `to` and neither".into());
        }
        let from = self.take.as_deref().map(|text| spot(text, producer, targets)).transpose()?;
        let wanted = Selector::known(self.to.as_deref().unwrap_or("*"), api)?;
        let excepted: Vec<_> =
            self.except.iter().map(|text| Selector::known(text, api)).collect::<Result<_, _>>()?;
        let consumers: Vec<_> = wanted
            .select(api)
            .filter(|operation| operation.id != producer.id || matches!(wanted, Selector::One(_)))
            .filter(|operation| !excepted.iter().any(|one| one.matches(operation)))
            .collect();

        let target =
            self.fill.as_ref().or(self.to.as_ref()).map_or("any operation", String::as_str);
        let hint = Hint::from(format!("{place}: the link from {} to {target}", producer.name));
        let link = |consumer: &Operation, to| LinkHint {
            forbidden: self.forbid,
            producer: producer.id,
            from: from.clone(),
            consumer: consumer.id,
            to,
            hint: hint.clone(),
        };
        let Some(fill) = &self.fill else {
            return Ok(consumers.iter().map(|consumer| link(consumer, None)).collect());
        };
        let mut links = Vec::new();
        for consumer in &consumers {
            let inputs =
                targets.find(consumer, fill, true).into_iter().filter(|input| !input.read_only);
            links.extend(inputs.map(|input| link(consumer, Some(input.place.clone()))));
        }
        if links.is_empty() {
            return Err(targets.unknown(&consumers, fill));
        }
        Ok(links)
    }
}

fn spot(text: &str, producer: &Operation, targets: &Targets) -> Result<Spot, String> {
    let in_request = |name: &str| {
        let inputs = targets.find(producer, name, true);
        inputs.first().map(|input| Spot::Request(input.place.clone()))
    };
    let header = |name: &str| match name.to_lowercase() {
        name if name == "location" => Spot::LocationEnd,
        name => Spot::Header(name),
    };
    if let Some(name) = text.strip_prefix("header:") {
        return Ok(header(name.trim()));
    }
    if let Some(name) = text.strip_prefix("request:").map(str::trim) {
        return in_request(name).ok_or_else(|| targets.unknown(&[producer], name));
    }
    if text.starts_with('/') {
        return Ok(Spot::Reply(text.to_owned()));
    }
    let mut headers = producer.replies.iter().flat_map(|reply| &reply.headers);
    let found = in_reply(text, producer, targets.api)
        .map(Spot::Reply)
        .or_else(|| headers.any(|one| one.name.eq_ignore_ascii_case(text)).then(|| header(text)))
        .or_else(|| in_request(text));
    // Real replies hold more than their documents say.
    Ok(found.unwrap_or_else(|| {
        let rooted = if text.starts_with("body.") || text.starts_with("body[") {
            &text[4..]
        } else {
            &format!(".{text}")
        };
        Spot::Reply(rooted.replace("[]", ".0").replace('.', "/"))
    }))
}

/// The pointer to the shallowest member called `name` in a successful reply.
fn in_reply(name: &str, producer: &Operation, api: &Api) -> Option<String> {
    let successes = producer
        .replies
        .iter()
        .filter(|reply| matches!(reply.status, Status::Exact(200..300) | Status::Range(2)));
    let schemas = successes.flat_map(|reply| &reply.content).filter_map(|media| media.schema);
    let mut to_open: VecDeque<_> = schemas.map(|schema| (String::new(), schema)).collect();
    for _ in 0..MOST_SEARCHED {
        let (pointer, schema) = to_open.pop_front()?;
        let shape = api.schemas.shape(schema);
        for property in &shape.properties {
            let below = format!("{pointer}/{}", pointer_step(&property.name));
            if *property.name == *name {
                return Some(below);
            }
            to_open.push_back((below, property.schema));
        }
        to_open.extend(shape.items.map(|items| (format!("{pointer}/0"), items)));
        to_open.extend(shape.alternatives.iter().map(|branch| (pointer.clone(), *branch)));
    }
    None
}

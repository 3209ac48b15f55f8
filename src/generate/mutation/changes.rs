//! The changes that an operator can make at a site, which break the document.

use serde_json::Value;

use super::edit::{Edit, NONSENSE, SPOILERS, resized};
use super::operator::Operator;
use super::site::{Care, Site};
use super::values::{Change, Target};
use crate::document::media_type::declared;
use crate::document::{Api, Location, Operation};
use crate::exchange::Segment;
use crate::schema::{SchemaId, Type, word};
use crate::settings::MutationSettings;

const MOST_BRANCHES: usize = 8;
/// A value moved into one of these headers would change how the request is read or routed.
const MEANINGFUL_HEADERS: [&str; 12] = [
    "accept",
    "authorization",
    "connection",
    "cookie",
    "date",
    "expect",
    "host",
    "origin",
    "range",
    "te",
    "upgrade",
    "via",
];

pub(super) struct Situation<'a> {
    pub api: &'a Api,
    pub operation: &'a Operation,
    pub settings: &'a MutationSettings,
    pub site: &'a Site,
    pub accepted: Option<&'a Value>,
    pub is_text: bool,
}

impl Situation<'_> {
    pub fn changes(&self, operator: Operator) -> Vec<Change> {
        let input = &self.site.input;
        let in_path = input.place.location == Location::Path;
        let is_body = input.place.segments.is_empty();
        let is_member = matches!(input.place.segments.last(), Some(Segment::Member(_)));
        let mut changes = match operator {
            Operator::DropRequired if input.required && is_member && !in_path => {
                vec![(Edit::Remove, "is left out, though it is required".to_owned())]
            }
            Operator::WrongLocation if input.required && self.site.parent.is_none() => self.moves(),
            Operator::EmptyBody if is_body && input.required => {
                vec![(Edit::Spoil(|_| Some(String::new())), "has no bytes".to_owned())]
            }
            Operator::NotJson if is_body && !self.is_text => SPOILERS
                .map(|(spoil, how)| (Edit::Spoil(spoil), format!("{how}, so it is not JSON")))
                .into(),
            Operator::WrongContentType if is_body => self.labels(),
            Operator::WrongRoot if !is_body => Vec::new(),
            Operator::WrongType | Operator::SendNull if is_body => Vec::new(),
            Operator::SendEmpty if in_path => Vec::new(),
            _ if is_body && self.is_text => Vec::new(),
            _ => self.forbidden_values(operator),
        };
        changes.retain(|_| self.keeps_pins(operator));
        changes
    }

    fn moves(&self) -> Vec<Change> {
        const PLACES: [(Location, &str); 3] = [
            (Location::Query, "the query"),
            (Location::Header, "a header"),
            (Location::Cookie, "a cookie"),
        ];
        let (place, name) = (&self.site.input.place, self.site.input.place.name());
        let lower = name.to_ascii_lowercase();
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
            && !MEANINGFUL_HEADERS.contains(&lower.as_str())
            && !["content-", "transfer-", "proxy-"].iter().any(|start| lower.starts_with(start));
        let is_declared = |location| {
            let mut declared = self.operation.parameters.iter();
            declared.any(|one| one.location == location && one.name.eq_ignore_ascii_case(name))
        };
        let can_move = is_plain && PLACES.iter().any(|(location, _)| *location == place.location);
        let free = PLACES.into_iter().filter(|(location, _)| can_move && !is_declared(*location));
        free.map(|(location, words)| (Edit::Move(location), format!("is moved to {words}")))
            .collect()
    }

    fn labels(&self) -> Vec<Change> {
        let Some(body) = self.operation.body.as_ref().filter(|body| !body.media_types_guessed)
        else {
            return Vec::new();
        };
        let labels: &[_] = match self.is_text {
            true => &["application/json"],
            false => &["text/plain", "application/xml", "application/x-www-form-urlencoded"],
        };
        let untaken = labels.iter().filter(|label| declared(&body.content, label).is_none());
        untaken
            .map(|label| (Edit::Relabel(label), format!("is sent as {label}, which is not taken")))
            .collect()
    }

    /// What breaks one branch of a choice may fit another, so each is tried on the whole schema.
    fn forbidden_values(&self, operator: Operator) -> Vec<Change> {
        let (schemas, schema) = (&self.api.schemas, self.site.input.schema);
        let shape = schemas.shape(schema);
        let branches = shape.alternatives.iter().take(MOST_BRANCHES).map(|id| schemas.shape(*id));
        let mut changes = Vec::<Change>::new();
        for shape in [shape].into_iter().chain(branches) {
            let target = Target {
                shape,
                accepted: self.accepted,
                is_text: self.is_text,
                settings: self.settings,
            };
            for (edit, words) in target.changes(operator) {
                if changes
                    .iter()
                    .all(|(_, known)| *known != words || operator == Operator::BreakAPattern)
                    && self.is_forbidden(schema, &edit)
                {
                    changes.push((edit, words));
                }
            }
        }
        changes
    }

    fn is_forbidden(&self, schema: SchemaId, edit: &Edit) -> bool {
        let schemas = &self.api.schemas;
        let shape = schemas.shape(schema);
        let value = match edit {
            Edit::Set(value) => value.clone(),
            // The length of a file or of Base64 is not that of the text that stands for it.
            Edit::Length(_) if matches!(shape.format.as_deref(), Some("binary" | "byte")) => {
                return false;
            }
            Edit::Length(length) => resized(NONSENSE, *length).into(),
            Edit::Digits(_) => return self.site.input.place.location == Location::Body,
            _ => return shape.main_type == Some(Type::Array),
        };
        let read = match word(&value) {
            Some(text) if self.is_text => schemas.read_texts(schema, &[&text], None),
            _ => Some(value),
        };
        read.is_some_and(|value| schemas.forbids(schema, &value))
    }

    /// A pinned value stays as it is, though the body around it may be made unreadable.
    fn keeps_pins(&self, operator: Operator) -> bool {
        match self.site.care {
            Care::Free => true,
            Care::Untouched => false,
            Care::HoldsPinned => matches!(operator, Operator::NotJson | Operator::WrongContentType),
        }
    }
}

//! The changes that an operator can make at a site, which break the document.

use serde_json::Value;

use super::edit::{CaseEdit, SPOILERS, resized};
use super::site::Site;
use super::values::{Breach, Target};
use crate::document::media_type::{MULTIPART, declared};
use crate::document::{Api, Location, Operation};
use crate::exchange::Segment;
use crate::mutate::spared;
use crate::mutate::tuning::MOST_VIOLATION_BRANCHES;
use crate::mutate::values::NONSENSE;
use crate::schema::{SchemaId, Type, word};
use crate::settings::MutationSettings;

type Candidates = fn(&Target) -> Vec<Breach>;

pub struct Situation<'a> {
    pub api: &'a Api,
    pub operation: &'a Operation,
    pub settings: &'a MutationSettings,
    pub site: &'a Site,
    pub accepted: Option<&'a Value>,
    pub is_text: bool,
}

impl Situation<'_> {
    pub fn is_body(&self) -> bool {
        self.site.input.place.segments.is_empty()
    }

    pub fn is_in_path(&self) -> bool {
        self.site.input.place.location == Location::Path
    }

    pub fn left_out(&self) -> Vec<Breach> {
        let input = &self.site.input;
        let is_member = matches!(input.place.segments.last(), Some(Segment::Member(_)));
        let applies = input.required && is_member && !self.is_in_path();
        Vec::from_iter(
            applies.then(|| (CaseEdit::Remove, "is left out, though it is required".into())),
        )
    }

    pub fn no_bytes(&self) -> Vec<Breach> {
        let emptied = || (CaseEdit::Spoil(|_| Some(String::new())), "has no bytes".into());
        Vec::from_iter((self.is_body() && self.site.input.required).then(emptied))
    }

    pub fn spoilt_json(&self) -> Vec<Breach> {
        let spoilers = SPOILERS.into_iter().filter(|_| self.is_body() && !self.is_text);
        spoilers
            .map(|(spoil, how)| (CaseEdit::Spoil(spoil), format!("{how}, so it is not JSON")))
            .collect()
    }

    pub fn moves(&self) -> Vec<Breach> {
        const PLACES: [(Location, &str); 3] = [
            (Location::Query, "the query"),
            (Location::Header, "a header"),
            (Location::Cookie, "a cookie"),
        ];
        let (place, name) = (&self.site.input.place, self.site.input.place.name());
        let is_declared = |location| {
            let mut declared = self.operation.parameters.iter();
            declared.any(|one| one.location == location && one.name.eq_ignore_ascii_case(name))
        };
        let can_move = self.site.input.required
            && self.site.parent.is_none()
            && spared::may_move(name)
            && PLACES.iter().any(|(location, _)| *location == place.location);
        let free = PLACES.into_iter().filter(|(location, _)| can_move && !is_declared(*location));
        free.map(|(location, words)| (CaseEdit::Move(location), format!("is moved to {words}")))
            .collect()
    }

    pub fn labels(&self) -> Vec<Breach> {
        let Some(body) = self.operation.body.as_ref().filter(|_| self.is_body()) else {
            return Vec::new();
        };
        let labels: &[_] = match self.is_text {
            true => &["application/json"],
            false => &["text/plain", "application/xml", "application/x-www-form-urlencoded"],
        };
        let is_untaken =
            |label: &&&str| !body.media_types_guessed && declared(&body.content, label).is_none();
        let untaken = labels.iter().filter(is_untaken).map(|label| {
            (CaseEdit::Relabel(label), format!("is sent as {label}, which is not taken"))
        });
        let partless = format!("is sent as {MULTIPART}, with no boundary and no parts");
        untaken.chain([(CaseEdit::Relabel(MULTIPART), partless)]).collect()
    }

    /// The candidates that the schema forbids, one for each description.
    pub fn forbidden(&self, candidates: Candidates) -> Vec<Breach> {
        self.sift(candidates, false)
    }

    pub fn forbidden_if(&self, applies: bool, candidates: Candidates) -> Vec<Breach> {
        if applies { self.forbidden(candidates) } else { Vec::new() }
    }

    /// For candidates that differ although their descriptions do not.
    pub fn all_forbidden(&self, candidates: Candidates) -> Vec<Breach> {
        self.sift(candidates, true)
    }

    /// What breaks one branch of a choice may fit another, so each is tried on the whole schema.
    fn sift(&self, candidates: Candidates, may_repeat: bool) -> Vec<Breach> {
        if self.is_body() && self.is_text {
            return Vec::new();
        }
        let (schemas, schema) = (&self.api.schemas, self.site.input.schema);
        let shape = schemas.shape(schema);
        let branches =
            shape.alternatives.iter().take(MOST_VIOLATION_BRANCHES).map(|id| schemas.shape(*id));
        let mut changes = Vec::<Breach>::new();
        for shape in [shape].into_iter().chain(branches) {
            let target = Target {
                shape,
                accepted: self.accepted,
                is_text: self.is_text,
                settings: self.settings,
            };
            for (edit, words) in candidates(&target) {
                if changes.iter().all(|(_, known)| *known != words || may_repeat)
                    && self.is_forbidden(schema, &edit)
                {
                    changes.push((edit, words));
                }
            }
        }
        changes
    }

    fn is_forbidden(&self, schema: SchemaId, edit: &CaseEdit) -> bool {
        let schemas = &self.api.schemas;
        let shape = schemas.shape(schema);
        let value = match edit {
            CaseEdit::Set(value) => value.clone(),
            // The length of a file or of Base64 is not that of the text that stands for it.
            CaseEdit::Length(_) if matches!(shape.format.as_deref(), Some("binary" | "byte")) => {
                return false;
            }
            CaseEdit::Length(length) => resized(NONSENSE, *length).into(),
            CaseEdit::Digits(_) => return self.site.input.place.location == Location::Body,
            _ => return shape.main_type == Some(Type::Array),
        };
        let read = match word(&value) {
            Some(text) if self.is_text => schemas.read_texts(schema, &[&text], None),
            _ => Some(value),
        };
        read.is_some_and(|value| schemas.forbids(schema, &value))
    }
}

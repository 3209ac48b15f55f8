//! What is kept while a document is read: its files, its schemas so far, and its issues.

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;
use url::Url;

use super::files::Files;
use super::identifiers::DynamicScope;
use super::part::Part;
use super::{DocumentIssue, IssueEffect};
use crate::schema::{Node, SchemaId};

/// A longer chain of references is taken for a loop.
const MOST_HOPS: usize = 100;
const MOST_ISSUES: usize = 10_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Version {
    V2,
    V3_0,
    /// 3.1 and later.
    V3_1,
}

pub(super) struct Reader<'a, 'f> {
    pub files: &'a Files<'f>,
    pub root: Part<'a>,
    pub version: Version,
    pub fetched_from: Option<Url>,
    pub nodes: Vec<Node>,
    /// The schemas that have an id, by their address in memory and those of their dynamic scope.
    pub ids: FxHashMap<(*const Value, Vec<*const Value>), SchemaId>,
    /// Schemas with an id that are not read yet: a queue, so that no chain is too long.
    pub unread: Vec<(SchemaId, Part<'a>, DynamicScope<'a>)>,
    /// Of the schema being read.
    pub scope: DynamicScope<'a>,
    /// For a schema's address, the named schemas that include it with `allOf`.
    pub subtypes: Option<FxHashMap<*const Value, Vec<Part<'a>>>>,
    /// The name of the operation being read.
    pub operation: Option<String>,
    pub issues: Vec<DocumentIssue>,
    said: FxHashSet<(String, String)>,
}

impl<'a, 'f> Reader<'a, 'f> {
    pub fn new(files: &'a Files<'f>, version: Version, fetched_from: Option<Url>) -> Self {
        Self {
            files,
            root: Part::root(files.main()),
            version,
            fetched_from,
            nodes: vec![Node::default()],
            ids: FxHashMap::default(),
            unread: Vec::new(),
            scope: DynamicScope::default(),
            subtypes: None,
            operation: None,
            issues: Vec::new(),
            said: FxHashSet::default(),
        }
    }

    /// Records an issue once, however many operations share its place.
    pub fn report(&mut self, at: &Part, effect: IssueEffect, message: impl Into<String>) {
        let (location, message) = (at.location(), message.into());
        if self.issues.len() < MOST_ISSUES && self.said.insert((location.clone(), message.clone()))
        {
            let operation = self.operation.clone();
            self.issues.push(DocumentIssue { location, message, operation, effect });
        }
    }

    pub fn report_flaws(&mut self) {
        for file in self.files.all() {
            for (line, flaw) in
                file.flaws.iter().take(MOST_ISSUES.saturating_sub(self.issues.len()))
            {
                self.issues.push(DocumentIssue {
                    location: format!("{} line {line}", file.label).trim_start().to_owned(),
                    message: flaw.clone(),
                    operation: None,
                    effect: IssueEffect::Document,
                });
            }
        }
    }

    pub fn degrade(&mut self, at: &Part, message: impl Into<String>) {
        self.report(at, IssueEffect::Degraded, message);
    }

    /// The object at the end of a chain of references.
    pub fn resolve(&self, part: &Part<'a>) -> Result<Part<'a>, String> {
        let mut part = part.clone();
        for _ in 0..MOST_HOPS {
            match part.reference() {
                Some(reference) => {
                    part = part.follow(reference, self.files)?;
                    self.files.count_copy(part.value)?;
                }
                None if part.value.is_object() => return Ok(part),
                None => return Err("it is not an object".to_owned()),
            }
        }
        Err("its references go round in a circle".to_owned())
    }

    /// As [`Self::resolve`], reporting that the `thing` is left out if there is no object.
    pub fn object(&mut self, part: &Part<'a>, thing: &str) -> Option<Part<'a>> {
        let resolved = self.resolve(part);
        resolved.map_err(|why| self.degrade(part, format!("this {thing} is left out: {why}"))).ok()
    }

    /// The members of a section such as `schemas`, under its name in either version.
    pub fn components(&self, old: &str, new: &str) -> Vec<(&'a str, Part<'a>)> {
        let mut all = self.root.members_of(old);
        all.extend(
            self.root.get("components").map(|part| part.members_of(new)).unwrap_or_default(),
        );
        all
    }
}

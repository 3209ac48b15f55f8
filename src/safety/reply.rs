//! The records in a reply, and their fields.

use std::borrow::Cow;
use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde_json::{Map, Value};

use super::policy::Rules;
use super::values::text_of;
use crate::names::Words;

const DEEPEST: usize = 3;
const MOST_FIELDS: usize = 200;
const MOST_ROWS: usize = 1000;
const LONGEST_KEY: usize = 300;
/// Replies that use data as member names would have no end of them.
const MOST_NAMES: usize = 20_000;

/// What a member's name says.
#[derive(Debug)]
pub struct Name {
    pub words: Words,
    /// Whose id it is, if it is one.
    pub id_of: Option<Words>,
    pub natural_key_of: Option<Words>,
    pub is_rank: bool,
}

/// Remembers what names say, since reading one costs more than all else here.
#[derive(Default)]
pub struct Names(RefCell<FxHashMap<Box<str>, Rc<Name>>>);

impl Names {
    pub fn of(&self, text: &str) -> Rc<Name> {
        let mut known = self.0.borrow_mut();
        if let Some(name) = known.get(text) {
            return name.clone();
        }
        if known.len() >= MOST_NAMES {
            known.clear();
        }
        let words = Words::of(text);
        let name = Name {
            id_of: words.owner_of_id(),
            natural_key_of: words.owner_of_natural_key(),
            is_rank: words.is_rank(),
            words,
        };
        known.entry(text.into()).or_insert(Rc::new(name)).clone()
    }

    /// The numbers and short texts of a record, and of the objects in it.
    pub fn fields<'j>(&self, record: &'j Value, rules: &Rules) -> ReplyRecord<'j> {
        let mut fields = Vec::new();
        match record {
            Value::Object(members) => self.walk(members, rules, ReplyLevel::default(), &mut fields),
            bare => fields.extend(Field::of("id".to_owned(), self.of("id"), bare, true)),
        }
        ReplyRecord { fields, whole: record }
    }

    fn walk<'j>(
        &self,
        members: &'j Map<String, Value>,
        rules: &Rules,
        level: ReplyLevel,
        fields: &mut Vec<Field<'j>>,
    ) {
        let path = |name: &str| {
            if level.path.is_empty() { name.to_owned() } else { format!("{}.{name}", level.path) }
        };
        for (name, value) in
            members.iter().filter(|(_, value)| value.is_string() || value.is_number())
        {
            if fields.len() < MOST_FIELDS {
                fields.extend(Field::of(path(name), self.of(name), value, !level.is_of_another));
            }
        }
        let has_id = level.has_id || self.has_id(members);
        for (name, value) in members.iter().filter(|_| level.depth < DEEPEST) {
            let Value::Object(inner) = value else { continue };
            let holder = &self.of(name).words;
            let is_envelope = holder.is_wrapper()
                || holder.last() == "metadata"
                || rules.is_called(&holder.bare());
            let is_of_another =
                level.is_of_another || self.has_id(inner) && (has_id || !is_envelope);
            let level =
                ReplyLevel { path: path(name), depth: level.depth + 1, has_id, is_of_another };
            self.walk(inner, rules, level, fields);
        }
    }

    fn has_id(&self, members: &Map<String, Value>) -> bool {
        let mut scalars =
            members.iter().filter(|(_, value)| value.is_string() || value.is_number());
        scalars.any(|(name, _)| self.of(name).id_of.as_ref().is_some_and(Words::is_empty))
    }
}

#[derive(Default)]
struct ReplyLevel {
    path: String,
    depth: usize,
    /// An object on the way down had an id.
    has_id: bool,
    is_of_another: bool,
}

pub struct ReplyRecord<'j> {
    pub fields: Vec<Field<'j>>,
    whole: &'j Value,
}

impl<'j> std::ops::Deref for ReplyRecord<'j> {
    type Target = [Field<'j>];

    fn deref(&self) -> &Self::Target {
        &self.fields
    }
}

impl ReplyRecord<'_> {
    /// Stands for all of it, if that is more than an id. It is the same in every release.
    pub fn digest(&self) -> Option<String> {
        let text = self
            .whole
            .as_object()
            .filter(|members| members.len() > 1)
            .map(|_| self.whole.to_string())?;
        Some(format!("{:08x}", crc32fast::hash(text.as_bytes())))
    }
}

#[derive(Debug)]
pub struct Field<'j> {
    /// Such as `owner.login`.
    pub path: String,
    pub name: Rc<Name>,
    pub text: Cow<'j, str>,
    /// It describes the record, and not another one that the record holds.
    pub is_own: bool,
}

impl<'j> Field<'j> {
    fn of(path: String, name: Rc<Name>, value: &'j Value, is_own: bool) -> Option<Self> {
        let text = text_of(value).filter(|text| (1..=LONGEST_KEY).contains(&text.len()))?;
        Some(Self { path, name, text, is_own })
    }

    /// Whether it is the id of the record itself.
    pub fn is_id(&self, rules: &Rules) -> bool {
        self.is_own && self.name.id_of.as_ref().is_some_and(|owner| rules.is_called(owner))
    }

    pub fn is_url(&self) -> bool {
        self.text.contains("://")
            || self.text.starts_with('/') && self.name.natural_key_of.is_none()
    }

    pub fn is_key(&self) -> bool {
        self.name.id_of.is_some() || self.name.natural_key_of.is_some()
    }
}

/// The items of the lists in a reply, each with the name of its list; a bare list has none.
pub fn rows(reply: &Value) -> Vec<(&str, &Value)> {
    fn look<'j>(
        name: &'j str,
        value: &'j Value,
        depth: usize,
        found: &mut Vec<(&'j str, &'j Value)>,
    ) {
        match value {
            Value::Array(items) => {
                found.extend(items.iter().take(MOST_ROWS - found.len()).map(|item| (name, item)));
            }
            Value::Object(members) if depth < DEEPEST => {
                members.iter().for_each(|(name, member)| look(name, member, depth + 1, found));
            }
            _ => {}
        }
    }
    let mut found = Vec::new();
    look("", reply, 0, &mut found);
    found
}

//! Finding the resources in a reply, and their fields.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::field_path::{ADDRESS, KEY, LOCATION};
use super::resource::ResourceField;
use super::store::ResourceStore;
use crate::dependencies::CollectionId;
use crate::document::pointer_step;
use crate::exchange::json::is_oversized;
use crate::exchange::{Exchange, Recipe, Spot};
use crate::names::ID_MEMBERS;
use crate::settings::MemorySettings;

const MOST_ELEMENTS: usize = 1000;
const MOST_FIELDS: usize = 160;
const DEEPEST_FIELD: usize = 2;

/// Where a resource stands in a reply.
pub struct Occurrence<'j> {
    pub collection: CollectionId,
    pub pointer: String,
    pub value: &'j Value,
    pub in_list: bool,
}

pub fn occurrences<'j>(
    reply: &'j Value,
    home: CollectionId,
    store: &mut ResourceStore,
    settings: &MemorySettings,
) -> Vec<Occurrence<'j>> {
    let mut walk = ResourceWalk { home, store, found: Vec::new() };
    walk.look(reply, home, String::new(), settings.as_deep_as_a_reply_is_read);
    walk.found
}

struct ResourceWalk<'s, 'j> {
    home: CollectionId,
    store: &'s mut ResourceStore,
    found: Vec<Occurrence<'j>>,
}

impl<'j> ResourceWalk<'_, 'j> {
    fn look(&mut self, value: &'j Value, collection: CollectionId, pointer: String, depth: usize) {
        let Some(depth) = depth.checked_sub(1) else { return };
        if let Value::Array(elements) = value {
            let room = MOST_ELEMENTS.saturating_sub(self.found.len());
            return self.found.extend(elements.iter().take(room).enumerate().map(|(at, value)| {
                Occurrence { collection, pointer: format!("{pointer}/{at}"), value, in_list: true }
            }));
        }
        let mut is_wrapper = false;
        let members = value.as_object().filter(|members| !has_identifier(members));
        for (name, member) in members.into_iter().flatten().filter(|(_, one)| is_nested(one)) {
            let Some(inner) = self.store.collection_under(self.home, name) else { continue };
            is_wrapper |= inner == collection;
            if inner == collection || member.is_array() {
                self.look(member, inner, format!("{pointer}/{}", pointer_step(name)), depth);
            }
        }
        if !is_wrapper {
            self.found.push(Occurrence { collection, pointer, value, in_list: false });
        }
    }
}

fn has_identifier(members: &Map<String, Value>) -> bool {
    ID_MEMBERS.iter().any(|name| members.get(*name).is_some_and(is_key_like))
}

fn is_nested(value: &Value) -> bool {
    value.is_object() || value.is_array()
}

/// Whether a value could be anything's key.
pub fn is_key_like(value: &Value) -> bool {
    value.is_i64() || value.is_u64() || value.as_str().is_some_and(|text| !text.is_empty())
}

/// The resource's own fields, then those of the objects in it and of its arrays' first elements.
pub fn fields(
    occurrence: &Occurrence,
    exchange: &Exchange,
    recipe: &Arc<Recipe>,
    store: &mut ResourceStore,
    settings: &MemorySettings,
) -> Vec<ResourceField> {
    let mut walk = FieldWalk {
        collection: occurrence.collection,
        exchange,
        recipe,
        store,
        longest: settings.longest_value_kept,
        path: String::new(),
        pointer: occurrence.pointer.clone(),
        found: Vec::new(),
    };
    match occurrence.value {
        Value::Object(members) => {
            walk.address(occurrence.value);
            walk.members(members, DEEPEST_FIELD);
        }
        bare => {
            walk.path.push_str(KEY);
            walk.value(bare, 0);
        }
    }
    walk.found
}

struct FieldWalk<'a> {
    collection: CollectionId,
    exchange: &'a Exchange,
    recipe: &'a Arc<Recipe>,
    store: &'a mut ResourceStore,
    longest: usize,
    path: String,
    pointer: String,
    found: Vec<ResourceField>,
}

impl FieldWalk<'_> {
    fn address(&mut self, record: &Value) {
        let Some((pointer, _)) = self.exchange.self_link(record) else { return };
        let pointer = self.pointer.clone() + &pointer;
        let end = record.get("id").is_none().then(|| (LOCATION, Spot::ReplyEnd(pointer.clone())));
        for (name, spot) in end.into_iter().chain([(ADDRESS, Spot::Reply(pointer))]) {
            if let Some(value) = self.exchange.value_at(&spot)
                && let Some(path) = self.store.path_in(self.collection, name, &value)
            {
                self.found.push(ResourceField::new(path, value, spot, self.recipe));
            }
        }
    }

    fn members(&mut self, members: &Map<String, Value>, depth: usize) {
        let (path, pointer) = (self.path.len(), self.pointer.len());
        let direct = members.iter().filter(|(_, value)| !is_nested(value));
        for (name, value) in direct.chain(members.iter().filter(|(_, value)| is_nested(value))) {
            self.path.extend([if path == 0 { "" } else { "." }, name]);
            self.pointer.extend(["/", &pointer_step(name)]);
            self.value(value, depth);
            self.path.truncate(path);
            self.pointer.truncate(pointer);
        }
    }

    fn value(&mut self, value: &Value, depth: usize) {
        match value {
            _ if self.found.len() == MOST_FIELDS => {}
            Value::Object(members) if depth > 0 => self.members(members, depth - 1),
            Value::Array(items) if depth > 0 && items.first().is_some_and(|it| !it.is_array()) => {
                self.pointer.push_str("/0");
                self.value(&items[0], depth);
            }
            Value::String(text) if text.len() > self.longest || is_address_or_time(text) => {}
            _ if is_oversized(value) => {
                if let Some(digits) = self.exchange.value_at(&Spot::Reply(self.pointer.clone())) {
                    self.value(&digits, depth);
                }
            }
            _ if is_key_like(value) => {
                if let Some(path) = self.store.path_in(self.collection, &self.path, value) {
                    let spot = Spot::Reply(self.pointer.clone());
                    self.found.push(ResourceField::new(path, value.clone(), spot, self.recipe));
                }
            }
            _ => {}
        }
    }
}

/// Replies are full of these. No key is a time, and a real address is never to be sent back.
fn is_address_or_time(text: &str) -> bool {
    let is_time = matches!(text.as_bytes(), [_, _, _, _, b'-', _, _, b'-', _, _, b'T', ..]);
    let is_mailbox = text.contains('@') && !text.ends_with(".test") && !text.contains("@example.");
    is_time || is_mailbox || text.contains("://")
}

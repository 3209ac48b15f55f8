//! Where in a reply the schemas are that rules name.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::CelRule;
use super::variables::member_schema;
use crate::schema::{Direction, SchemaId, Schemas};

/// A value that rules are about.
pub struct RuleSite<'a, 'v> {
    /// Their indices.
    pub rules: &'a [usize],
    pub schema: SchemaId,
    pub value: &'v Value,
    /// The members on the way to it; `None` is an item of a list.
    pub path: &'a [Option<&'v str>],
}

impl RuleSite<'_, '_> {
    pub fn json_path(&self) -> String {
        let step = |step: &Option<&str>| match step {
            Some(name) => format!("['{}']", name.replace('\\', "\\\\").replace('\'', "\\'")),
            None => "[*]".to_owned(),
        };
        self.path.iter().map(step).fold("$".to_owned(), |path, step| path + &step)
    }
}

/// For each schema met so far, the rules about it; `None` if nothing inside it has any.
#[derive(Default)]
pub struct RuleSites(FxHashMap<SchemaId, Option<Rc<[usize]>>>);

pub struct SiteWalk<'a, 'v, F> {
    pub sites: &'a mut RuleSites,
    pub schemas: &'a Schemas,
    pub rules: &'a [Arc<CelRule>],
    pub path: Vec<Option<&'v str>>,
    pub found: F,
}

impl<'v, F: FnMut(RuleSite<'_, 'v>)> SiteWalk<'_, 'v, F> {
    pub fn visit(&mut self, schema: SchemaId, value: &'v Value) {
        let Some(rules) = self.rules_at(schema).filter(|_| !value.is_null()) else { return };
        if let Some(branch) = self.branch(schema, value) {
            return self.visit(branch, value);
        }
        if !rules.is_empty() {
            (self.found)(RuleSite { rules: &rules, schema, value, path: &self.path });
        }
        let (schemas, shape) = (self.schemas, self.schemas.shape(schema));
        let mut descend = |step, schema, value| {
            self.path.push(step);
            self.visit(schema, value);
            self.path.pop();
        };
        match value {
            Value::Array(items) => {
                for (at, item) in items.iter().enumerate() {
                    let schema = shape.prefix_items.get(at).copied().or(shape.items);
                    descend(None, schema.unwrap_or(Schemas::ANY), item);
                }
            }
            Value::Object(members) => {
                for (name, member) in members {
                    descend(Some(name), member_schema(schemas, schema, name), member);
                }
            }
            _ => {}
        }
    }

    fn rules_at(&mut self, schema: SchemaId) -> Option<Rc<[usize]>> {
        let about = |names: Vec<&str>| -> Rc<[usize]> {
            let is_about = |at: &usize| {
                self.rules[*at].text.schema.as_deref().is_some_and(|it| names.contains(&it))
            };
            (0..self.rules.len()).filter(is_about).collect()
        };
        let work_out = || {
            let is_worth_a_look = !about(self.schemas.names_within([schema]).collect()).is_empty();
            is_worth_a_look.then(|| about(self.schemas.names_of(schema).collect()))
        };
        self.sites.0.entry(schema).or_insert_with(work_out).clone()
    }

    /// The one branch of a choice that the value is of. A rule about a cat is not tried on what
    /// may as well be a dog.
    fn branch(&self, schema: SchemaId, value: &Value) -> Option<SchemaId> {
        let has_its_tag = |branch: SchemaId| {
            self.schemas.shape(branch).properties.iter().all(|property| {
                match (
                    &self.schemas.shape(property.schema).enumeration[..],
                    value.get(&*property.name),
                ) {
                    ([tag], Some(member)) => tag == member,
                    _ => true,
                }
            })
        };
        let fits = |branch| self.schemas.fits(branch, value, Direction::Reply) == Ok(true);
        let branches = self.schemas.shape(schema).alternatives.iter().copied();
        let mut branches: Vec<_> = branches.filter(|it| has_its_tag(*it)).collect();
        if branches.len() > 1 {
            branches.retain(|it| fits(*it));
        }
        branches.pop().filter(|_| branches.is_empty())
    }
}

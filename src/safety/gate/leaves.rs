//! Every scalar and empty container of a request outside its path, at any depth, with what its place means.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde_json::Value;

use crate::document::{Api, Location, OpId};
use crate::exchange::{Place, Segment, TestCase};
use crate::safety::policy::{InputRole, Policy};
use crate::safety::values::hash_of;

/// Made-up member names would have no end.
const MOST_REMEMBERED: usize = 20_000;
/// A deeper value is a test of the parser, and counts as one leaf.
const DEEPEST: usize = 32;

pub struct Leaf<'c> {
    pub input: Rc<InputRole>,
    pub value: &'c Value,
    /// Set in an item that is not its list's first: how many segments lead to that list.
    pub later_in: Option<usize>,
}

#[derive(Default)]
pub struct Inputs(RefCell<FxHashMap<u64, Rc<InputRole>>>);

struct Walk<'a, 'c> {
    inputs: &'a Inputs,
    api: &'a Api,
    policy: &'a Policy,
    case: &'c TestCase,
    location: Location,
    /// `None` for the items of a list.
    path: Vec<Option<&'c str>>,
    found: Vec<Leaf<'c>>,
}

impl Inputs {
    pub fn leaves<'c>(&self, api: &Api, policy: &Policy, case: &'c TestCase) -> Vec<Leaf<'c>> {
        let (location, path, found) = (Location::Body, Vec::new(), Vec::new());
        let mut walk = Walk { inputs: self, api, policy, case, location, path, found };
        case.body.iter().for_each(|body| walk.value(&body.value, None));
        for parameter in case.parameters.iter().filter(|one| one.location != Location::Path) {
            (walk.location, walk.path) = (parameter.location, vec![Some(&*parameter.name)]);
            walk.value(&parameter.value, None);
        }
        walk.found
    }

    pub fn at(&self, api: &Api, policy: &Policy, op: OpId, place: &Place) -> Rc<InputRole> {
        let path = place.segments.iter().map(|segment| match segment {
            Segment::Member(name) => Some(&**name),
            Segment::Items => None,
        });
        let key = hash_of((op, place.location, &path.collect::<Vec<_>>()));
        self.remembered(key, || policy.input(api, api.operation(op), place))
    }

    fn remembered(&self, key: u64, read: impl FnOnce() -> InputRole) -> Rc<InputRole> {
        let mut known = self.0.borrow_mut();
        if known.len() >= MOST_REMEMBERED {
            known.clear();
        }
        known.entry(key).or_insert_with(|| Rc::new(read())).clone()
    }
}

impl<'c> Walk<'_, 'c> {
    fn value(&mut self, value: &'c Value, later_in: Option<usize>) {
        let may_descend = self.path.len() < DEEPEST;
        match value {
            Value::Object(members) if may_descend && !members.is_empty() => {
                members.iter().for_each(|(name, member)| self.below(Some(name), member, later_in));
            }
            Value::Array(items) if may_descend && !items.is_empty() => {
                // An item that repeats the first is judged with it.
                for (at, item) in
                    items.iter().enumerate().filter(|(at, item)| *at == 0 || **item != items[0])
                {
                    self.below(None, item, later_in.or((at > 0).then_some(self.path.len())));
                }
            }
            _ => {
                let key = hash_of((self.case.op, self.location, &self.path));
                let input = self.inputs.remembered(key, || {
                    let segment = |name: &Option<&str>| {
                        name.map_or(Segment::Items, |name| Segment::Member(name.into()))
                    };
                    let place = Place {
                        location: self.location,
                        segments: self.path.iter().map(segment).collect(),
                    };
                    self.policy.input(self.api, self.api.operation(self.case.op), &place)
                });
                self.found.push(Leaf { input, value, later_in });
            }
        }
    }

    fn below(&mut self, name: Option<&'c str>, value: &'c Value, later_in: Option<usize>) {
        self.path.push(name);
        self.value(value, later_in);
        self.path.pop();
    }
}

//! The kinds of things that replies have shown, their fields, and the things themselves.

use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::graph::{Graph, RouteId};
use super::thing::Thing;
use crate::knowledge::likeness::Likeness;
use crate::names::Words;

/// Replies that use data as member names would have no end of either.
const MOST_POOLS: usize = 20_000;
const MOST_COLUMNS_IN_A_POOL: usize = 400;

/// The column of the key in the path that made a thing, and of a reply that is one bare value.
pub const KEY: &str = "{key}";
/// The column of the end of a `Location` header.
pub const LOCATION: &str = "{location}";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PoolId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ColumnId(pub usize);

/// The things of one collection.
#[derive(Debug, Default)]
pub struct Pool {
    /// `None` for things that a collection's replies only mention.
    pub route: Option<RouteId>,
    pub nouns: Vec<Words>,
    /// Oldest first.
    pub own: VecDeque<Rc<Thing>>,
    /// The few of `own` that are kept.
    pub kept: VecDeque<Rc<Thing>>,
    pub foreign: VecDeque<Rc<Thing>>,
    /// Things that the run made and has lost track of, for lack of room.
    pub strays: u64,
    /// By their path in a thing, such as `owner.login`.
    pub columns: FxHashMap<Box<str>, ColumnId>,
}

/// One field that the things of a pool have.
#[derive(Debug)]
pub struct Column {
    pub pool: PoolId,
    pub path: Box<str>,
    pub name: Words,
    /// The name without its identifying attribute.
    pub stem: Words,
    /// The nested object that it is in.
    pub holder: Option<Words>,
    pub sample: Value,
    /// It tells its thing from others, rather than naming another thing or describing this one.
    pub identifies: bool,
    /// It names another thing.
    pub refers: bool,
}

#[derive(Debug)]
pub struct Catalogue {
    /// The first are the routes', in their order.
    pub pools: Vec<Pool>,
    pub columns: Vec<Column>,
    mentioned: FxHashMap<(RouteId, Box<str>), PoolId>,
    most_columns: usize,
}

impl Catalogue {
    pub fn new(graph: &Graph, most_names: usize) -> Self {
        let pools = graph.nouns.iter().enumerate().map(|(route, nouns)| Pool {
            route: Some(RouteId(route)),
            nouns: nouns.clone(),
            ..Pool::default()
        });
        Self {
            pools: pools.collect(),
            columns: Vec::new(),
            mentioned: FxHashMap::default(),
            // A name is a column in each of several pools.
            most_columns: most_names.saturating_mul(10),
        }
    }

    pub fn pool(&self, id: PoolId) -> &Pool {
        &self.pools[id.0]
    }

    pub fn column(&self, id: ColumnId) -> &Column {
        &self.columns[id.0]
    }

    /// The pool for what a route's replies hold under `member`.
    pub fn pool_under(&mut self, route: RouteId, member: &str) -> Option<PoolId> {
        let key = (route, member.into());
        if let Some(&pool) = self.mentioned.get(&key) {
            return Some(pool);
        }
        if self.mentioned.len() >= MOST_POOLS {
            return None;
        }
        let noun = Words::of(member);
        let is_subject = self.pools[route.0].nouns.iter().any(|known| known.likeness(&noun) >= 0.7);
        let pool = if is_subject || noun.is_wrapper() {
            PoolId(route.0)
        } else {
            self.pools.push(Pool { nouns: vec![noun], ..Pool::default() });
            PoolId(self.pools.len() - 1)
        };
        self.mentioned.insert(key, pool);
        Some(pool)
    }

    pub fn column_at(&mut self, pool: PoolId, path: &str, sample: &Value) -> Option<ColumnId> {
        let Pool { columns, nouns, .. } = &mut self.pools[pool.0];
        if let Some(&column) = columns.get(path) {
            return Some(column);
        }
        if columns.len() >= MOST_COLUMNS_IN_A_POOL || self.columns.len() >= self.most_columns {
            return None;
        }
        let mut names = path.rsplit('.').map(Words::of);
        let is_key = path == KEY || path == LOCATION;
        let name = names.next().filter(|_| !is_key).unwrap_or_default();
        let is_subject = |noun: &Words| nouns.iter().any(|known| known.likeness(noun) >= 0.7);
        // `metadata.name` and `orderInfo.id` are the thing's own; an order's `order.id` is another's.
        let is_own_part = |holder: &Words| {
            holder.is_wrapper()
                || holder.last() == "metadata"
                || holder.bare() != *holder && holder.bare() == nouns[0]
        };
        let holder = names.next().filter(|holder| !is_own_part(holder));
        let (stem, attribute) = name.split();
        let is_of_other = !stem.is_empty() && attribute.is_some() && !is_subject(&stem);
        let refers = holder.is_some() || is_of_other && attribute != Some("name");
        let identifies =
            !refers && (is_key || attribute.is_some() && !is_of_other || name == nouns[0]);
        let id = ColumnId(self.columns.len());
        columns.insert(path.into(), id);
        let sample = sample.clone();
        self.columns.push(Column {
            pool,
            path: path.into(),
            name,
            stem,
            holder,
            sample,
            identifies,
            refers,
        });
        Some(id)
    }
}

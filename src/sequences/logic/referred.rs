//! The resources that a body refers to.

use serde_json::Value;

use super::check_run::CheckRun;
use super::fixtures::{DEEPEST_PARENT, MOST_REFERENCES, create_apart, own_id};
use crate::dependencies::Lifecycle;
use crate::document::{Location, OpId};
use crate::exchange::{Origin, Place, TestCase};

/// The places in a body that take another kind of resource, of which the run can make and read one.
pub fn references(check: &CheckRun, op: OpId) -> Vec<(Place, Lifecycle)> {
    let graph = &check.context.graph;
    let in_body = graph.model(op).consumes.iter().filter(|it| it.place.location == Location::Body);
    let references = in_body.filter(|it| !it.names_new_resource).filter_map(|input| {
        let life = graph.lifecycle(*input.producers.first()?)?;
        let is_at_hand = life.create != op && life.read.is_some() && life.parent.is_none();
        check.shared.first_success(life.create).filter(|_| is_at_hand)?;
        Some((input.place.clone(), life.clone()))
    });
    references.take(MOST_REFERENCES + 1).collect()
}

/// Two resources for each reference of a creation, so that a filter by it has something to tell apart.
#[derive(Default)]
pub struct Referred(Vec<(Place, [(Value, Origin); 2])>);

impl Referred {
    pub async fn make(check: &mut CheckRun, op: OpId) -> Self {
        let mut all = Vec::new();
        for (place, life) in references(check, op).into_iter().take(MOST_REFERENCES) {
            let mut one = async || own_id(&*create_apart(check, &life, DEEPEST_PARENT).await?);
            let both = one().await.zip(one().await);
            all.extend(both.map(|ids| (place, ids.into())));
        }
        Self(all)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Two in three refer to the first, which is enough for pages. No two references vary alike.
    pub fn put(&self, case: &mut TestCase, index: usize) {
        for (at, (place, ids)) in self.0.iter().enumerate() {
            let (id, origin) = ids[usize::from(index % 3 == at + 1)].clone();
            case.set(place, id, origin);
        }
    }
}

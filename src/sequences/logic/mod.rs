//! The requests of the checks that take several, and of the state tests.

mod access;
mod actions;
mod again;
mod check_run;
mod creations;
mod dropped;
mod edges;
mod edits;
mod expecting;
mod fields;
mod fixtures;
mod lists;
mod other_users;
mod races;
mod referred;
mod renewal;
mod scenes;
mod shapes;
mod shared;
pub mod state_tests;
mod writes;

use std::sync::Arc;

use fastrand::Rng;
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::again::judge_again;
use self::check_run::CheckRun;
pub use self::fixtures::taken;
pub use self::lists::with_a_long_page;
use self::shapes::SequenceShape;
use self::shared::SharedTrials;
use super::{Script, SequenceContext};
use crate::checks::rules::{auth_not_enforced, connection_dropped};
use crate::checks::{AUTH_NOT_ENFORCED, CONNECTION_DROPPED, TriggerPart};
use crate::dependencies::{Attention, Graph, Lifecycle};
use crate::document::{Method, OpId};
use crate::exchange::{Exchange, TestCase};
use crate::safety::Effect;

/// Chooses those scripts, and keeps what they share.
#[derive(Default)]
pub struct SequenceChecks {
    shared: SharedTrials,
    /// How many sequences each operation has begun.
    begun: FxHashMap<OpId, usize>,
    reached: FxHashSet<OpId>,
    /// The mutations after which a connection was dropped.
    dropped_by: FxHashSet<(OpId, TriggerPart)>,
}

/// A group of checks on resources whose values the run chose.
#[derive(Clone, Copy)]
pub enum Area {
    Lists,
    Creation,
    Update,
    Action,
    OtherUsers,
    Edges,
}

impl Area {
    /// The resources to try it on, once this operation has accepted a request.
    pub fn life(self, graph: &Graph, op: OpId) -> Option<&Lifecycle> {
        (graph.attention(op) >= Attention::LeadsToChecks).then_some(())?;
        let is_post = |op| graph.api.operation(op).method == Method::Post;
        let mut lives = graph.lifecycles().filter(|it| is_post(it.create) && it.read.is_some());
        let own = life_from(graph, op)
            .filter(|_| is_post(op) && graph.model(op).effect == Effect::Creates);
        let is_at_home =
            |life: &&Lifecycle| graph.model(life.create).collection == graph.model(op).collection;
        match self {
            Self::Lists => own.filter(|life| life.list.is_some()),
            Self::Creation => own.filter(|_| graph.api.operation(op).body.is_some()),
            Self::OtherUsers | Self::Edges => own.filter(|life| life.read.is_some()),
            Self::Update => {
                let lives: Vec<_> =
                    lives.filter(|it| [it.replace, it.update].contains(&Some(op))).collect();
                lives.iter().copied().find(is_at_home).or(lives.first().copied())
            }
            Self::Action if matches!(graph.model(op).effect, Effect::Reads | Effect::Removes) => {
                None
            }
            Self::Action => lives.find(|life| life.below.contains(&op)),
        }
    }
}

impl SequenceChecks {
    pub fn note_accepted(&self, first: &Arc<Exchange>) {
        self.shared.note_first_success(first);
    }

    pub fn in_area(
        &self,
        context: SequenceContext,
        area: Area,
        first: &Arc<Exchange>,
    ) -> Option<Script> {
        let (op, life) = (first.op(), area.life(&context.graph, first.op())?.clone());
        let (steering, given) =
            (&context.graph.steering, &context.graph.steering.operations[life.create.0]);
        // Fixtures repeat a creation, which the user may have ruled out.
        let is_unique = given.create_once || given.values.iter().any(|value| value.unique_suffix);
        steering.valid_sources().filter(|_| !is_unique)?;
        let check = CheckRun::new(&context, &self.shared, context.seed_for(first) ^ area as u64)
            .about(life.create);
        Some(Script::new(context, async move |context| {
            let trial = async |check: &mut CheckRun| match area {
                Area::Lists => lists::try_lists(check, &life).await,
                Area::Creation => edits::try_creation(check, &life).await,
                Area::Update => edits::try_update(check, &life, op).await,
                Area::Action => actions::try_action(check, &life, op).await,
                Area::OtherUsers => other_users::try_uses(check, &life).await,
                Area::Edges => {
                    check.note_judged();
                    edges::try_edges(check, &life).await
                }
            };
            if context.settings.reach.probe || !matches!(area, Area::Edges) {
                check.twice(trial).await;
            }
        }))
    }

    /// For a `sequences` turn of an operation that creates resources, if any shape fits.
    pub fn sequence(
        &mut self,
        context: SequenceContext,
        op: OpId,
        rng: &mut Rng,
    ) -> Option<Script> {
        let graph = &context.graph;
        // A creation that is out of focus has no turns, so the resource's other writes lend theirs.
        let is_lent = |life: &&Lifecycle| {
            graph.attention(life.create) < Attention::Tested
                && [life.replace, life.delete].contains(&Some(op))
        };
        let life = life_from(graph, op).or_else(|| graph.lifecycles().find(is_lent))?.clone();
        let shapes = SequenceShape::fitting(&life, &context);
        let begun = self.begun.entry(life.create).or_default();
        let round = begun.checked_div(shapes.len())?;
        let shape = shapes[*begun % shapes.len()];
        *begun += 1;
        let check = CheckRun::new(&context, &self.shared, rng.u64(..)).of_shape(shape.name());
        Some(Script::new(context, async move |_| {
            check.twice(async |check| shape.run(check, &life, round).await).await;
        }))
    }

    /// The checks to run once, now that the operation has accepted a request.
    pub fn on_reached(
        &mut self,
        context: SequenceContext,
        first: &Arc<Exchange>,
    ) -> Option<Script> {
        let (op, graph) = (first.op(), &context.graph);
        self.reached.insert(op);
        let check = CheckRun::new(&context, &self.shared, context.seed_for(first));
        // A run with no credential is usually aimed at a copy that has been told to ask for none.
        let is_secured = context.credentials.signs(op)
            && auth_not_enforced::is_secured(&graph.api, graph.api.operation(op))
            && check.wants(AUTH_NOT_ENFORCED, op);
        let created = life_from(graph, op).cloned();
        let written = graph
            .lifecycles()
            .filter(|life| life.read.is_some() && [life.replace, life.update].contains(&Some(op)))
            .max_by_key(|life| (life.create != op, self.reached.contains(&life.create)))
            .cloned();
        (is_secured || created.is_some() || written.is_some()).then_some(())?;
        let first = first.clone();
        Some(Script::new(context, async move |_| {
            if is_secured {
                access::try_credentials(&check, &first).await;
            }
            if let Some(life) = created {
                creations::try_all(&check, &life, &first).await;
            }
            if let Some(life) = written {
                writes::try_all(&check, &life, op).await;
            }
        }))
    }

    /// Sees whether a request that got no reply gets its connection dropped each time.
    pub fn on_no_reply(
        &mut self,
        context: SequenceContext,
        exchange: Arc<Exchange>,
        health_read: Option<Arc<TestCase>>,
    ) -> Option<Script> {
        connection_dropped::dropped(&exchange)?;
        let check = CheckRun::new(&context, &self.shared, context.seed_for(&exchange));
        // Each kind of value in each place may meet a crash of its own.
        let suspect = TriggerPart::suspected(&context.graph.api, exchange.case());
        let is_new = suspect.is_some_and(|it| self.dropped_by.insert((exchange.op(), it)));
        (is_new || check.wants(CONNECTION_DROPPED, exchange.op())).then_some(())?;
        self.shared.count_doubt(CONNECTION_DROPPED, exchange.op());
        Some(Script::new(context, move |_| dropped::try_again(check, exchange, health_read)))
    }
}

/// A PUT may only replace, so it shared as creating only where nothing else creates its resources.
fn life_from(graph: &Graph, create: OpId) -> Option<&Lifecycle> {
    let life = graph.lifecycle(create)?;
    let is_replaced = |life: &Lifecycle| life.replace == Some(create);
    let has_other = || graph.lifecycles().any(|other| other.create != create && is_replaced(other));
    (!(is_replaced(life) && has_other())).then_some(life)
}

//! Noticing what no document shows: existing data that moves when an operation succeeds.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use super::clean_up::{at, put_back};
use super::logic::with_a_long_page;
use super::tuning::SMALL_API;
use super::{Script, ScriptOutput, SequenceContext, StepResult};
use crate::document::{Method, OpId};
use crate::exchange::json::holds;
use crate::exchange::{CaseBody, Exchange, Origin, Place, Step, TestCase};
use crate::names::Words;
use crate::safety::{Aim, Disturbance, Effect, Movement, Rules, Sample, path};

const MOST_WATCHED: usize = 40;
/// In a small API, up to this many reads are all repeated each time. Otherwise the related ones and one other.
const ALWAYS_READ: usize = 8;
const MOST_RELATED: usize = 2;
const MOST_SUSPECTS: usize = 4;
const MOST_PUT_BACK: usize = 50;
/// How long the data must stand still, with no write, for a movement to be the run's doing.
const QUIET: (Duration, Duration) = (Duration::from_millis(300), Duration::from_millis(1500));
/// Over a longer time, a change may as well be a colleague's, which must not be undone.
const LONGEST_WINDOW: Duration = Duration::from_secs(2);

/// A read that showed existing data.
struct Watched {
    request: TestCase,
    sample: Sample,
    read_at: Timestamp,
    /// The operations that have been checked since, without this read.
    unchecked: Vec<OpId>,
    /// An operation that the user lets change anything has succeeded since.
    is_excused: bool,
    /// The run may add children to its records, which then moves their sums.
    has_children: bool,
}

#[derive(Clone, Default)]
pub struct Tripwire(Rc<RefCell<Vec<Watched>>>);

impl Tripwire {
    /// Takes reads that came before any write, and says whether there is anything to watch.
    pub fn set(
        &self,
        context: &SequenceContext,
        reads: impl Iterator<Item = Arc<Exchange>>,
    ) -> bool {
        let watched = reads.filter(|read| read.succeeded()).filter_map(|read| {
            let last = path::last_fixed(context.graph.api.operation(read.op()));
            let name = Words::of(last);
            // A singleton that the run writes is put back in any case.
            let is_record = (name.is_configuration() || name.says_self() && !path::is_plural(last))
                && !context.graph.policy.of(read.op()).reads_a_singleton;
            let sample =
                Some(Sample::of(read.json()?, is_record)).filter(|sample| !sample.is_empty())?;
            let (request, read_at) = (read.case().clone(), read.interaction.sent_at);
            let mut creations = context
                .graph
                .api
                .operations
                .iter()
                .map(|one| context.graph.policy.of(one.id))
                .filter(|rules| rules.effect == Effect::Creates);
            let has_children = creations.any(|rules| is_above(context, rules, read.op()));
            Some(Watched {
                request,
                sample,
                read_at,
                unchecked: Vec::new(),
                is_excused: false,
                has_children,
            })
        });
        self.0.borrow_mut().extend(watched.take(MOST_WATCHED));
        !self.0.borrow().is_empty()
    }

    pub fn check(
        &self,
        context: SequenceContext,
        writes: Vec<Arc<Exchange>>,
        is_excused: bool,
    ) -> Script {
        let shared = self.0.clone();
        Script::new(context, move |context| async move {
            // Only one check runs at a time.
            let mut all = shared.take();
            for watched in &mut all {
                watched.unchecked.extend(writes.iter().map(|write| write.op()));
                watched.is_excused |= is_excused;
            }
            let is_related = |watched: &Watched| {
                writes.iter().any(|write| are_related(&context, write.op(), watched.request.op))
            };
            all.sort_by_key(|watched| (!is_related(watched), watched.read_at));
            let related =
                all.iter().take(MOST_RELATED).filter(|watched| is_related(watched)).count();
            let due = if all.len() <= ALWAYS_READ && context.graph.api.operations.len() <= SMALL_API
            {
                all.len()
            } else {
                all.len().min(related + 1)
            };
            all[related..].sort_by_key(|watched| watched.read_at);
            let steps = all[..due].iter().map(|watched| Step::exact(watched.request.clone()));
            let answers = context.send_all(steps.collect(), None).await;
            let reads: Vec<_> = answers.into_iter().filter_map(StepResult::answer).collect();
            let mut has_undone = false;
            for watched in &mut all[..due] {
                let read =
                    reads.iter().find(|it| !has_undone && it.exchange.op() == watched.request.op);
                let read = read.map(|it| it.exchange.clone());
                has_undone |= watched.check(&context, read, &writes).await.is_some();
            }
            shared.replace(all);
        })
    }
}

impl Watched {
    /// `None` unless something has moved.
    async fn check(
        &mut self,
        context: &SequenceContext,
        read: Option<Arc<Exchange>>,
        writes: &[Arc<Exchange>],
    ) -> Option<()> {
        let since = self.read_at;
        let mut moved = match read {
            Some(read) => self.compare(context, &read).await?,
            None => self.read(context).await?,
        };
        let mut suspects = std::mem::take(&mut self.unchecked);
        (!std::mem::take(&mut self.is_excused) && !moved.is_empty()).then_some(())?;
        let is_recent = self.read_at.duration_since(since).unsigned_abs() <= LONGEST_WINDOW;

        context.output(ScriptOutput::Hush(true));
        moved.extend(self.read(context).await.unwrap_or_default());
        context
            .pause(context.budget.map_or(QUIET.1, |budget| (budget / 4).clamp(QUIET.0, QUIET.1)))
            .await;
        let by_itself = self.read(context).await;
        context.output(ScriptOutput::Hush(false));
        self.sample.excuse(&by_itself?);
        moved.retain(|movement| !self.sample.is_excused(movement));
        (!moved.is_empty()).then_some(())?;

        suspects.sort();
        suspects.dedup();
        let is_involved = |op: &OpId| {
            writes
                .iter()
                .any(|write| write.op() == *op && moved.iter().any(|one| carries(write, one)))
        };
        let is_related = |op: &OpId| are_related(context, *op, self.request.op);
        if suspects.iter().any(is_involved) {
            suspects.retain(is_involved);
        } else if suspects.iter().any(is_related) {
            suspects.retain(is_related);
        }
        if suspects.len() > MOST_SUSPECTS {
            suspects.clear();
        }
        let disturbance = Disturbance {
            operations: suspects,
            read: self.request.op,
            movements: moved,
            put_back: 0,
        };
        context.output(ScriptOutput::Disturbed(disturbance.clone()));
        // One record that moved to a value which no request held may be a colleague's work.
        let is_sweeping = |one: &Movement| {
            disturbance.movements.iter().any(|other| other.field() == one.field() && other != one)
        };
        let is_ours = |one: &&Movement| {
            is_recent && is_sweeping(one) || writes.iter().any(|write| carries(write, one))
        };
        let mut put_back = 0;
        for movement in disturbance.movements.iter().filter(is_ours).take(MOST_PUT_BACK) {
            put_back += usize::from(self.undo(context, movement).await == Some(true));
        }
        context.output(ScriptOutput::Disturbed(Disturbance { put_back, ..disturbance }));
        self.read(context).await.map(drop)
    }

    async fn read(&mut self, context: &SequenceContext) -> Option<Vec<Movement>> {
        let read = context.send(Step::exact(self.request.clone())).await?;
        self.compare(context, &read).await
    }

    /// What has moved since the last read, and is nothing that the user has given leave for.
    async fn compare(
        &mut self,
        context: &SequenceContext,
        read: &Exchange,
    ) -> Option<Vec<Movement>> {
        self.read_at = read.interaction.sent_at;
        let mut moved = Vec::new();
        for movement in self.sample.update(read.json().filter(|_| read.succeeded())?) {
            let is_moved = match &movement {
                _ if is_by_leave(context, &movement) => false,
                _ if self.has_children && movement.may_sum_up() => false,
                Movement::Gone { key, is_sure: false } => {
                    let item = context
                        .graph
                        .policy
                        .item_read_by_id(&context.graph.api, self.request.op)
                        .filter(|_| self.sample.is_by_id());
                    let step = item.map(|item| at(context, item, [key.clone()].into_iter()));
                    let answers = context.send_all(step.into_iter().collect(), None).await;
                    answers.iter().any(|results| matches!(results.status(), Some(404 | 410)))
                        && !self.is_further_down(context, key).await
                }
                _ => true,
            };
            moved.extend(is_moved.then_some(movement));
        }
        Some(moved)
    }

    /// A list may show what cannot be read by itself: a deleted record, or another user's.
    async fn is_further_down(&self, context: &SequenceContext, key: &Value) -> bool {
        let steps = with_a_long_page(context, &self.request).map(Step::exact);
        let answers = context.send_all(steps.into_iter().collect(), None).await;
        let mut pages = answers.into_iter().filter_map(StepResult::answer);
        pages.any(|it| it.exchange.json().is_some_and(|page| Sample::lists(page, key)))
    }

    /// Writes one field back, through the PATCH or PUT of its record.
    async fn undo(&self, context: &SequenceContext, movement: &Movement) -> Option<bool> {
        let Movement::Changed { key, field, before, after } = movement else { return None };
        let read = match key {
            Some(_) => context.graph.policy.item_read(&context.graph.api, self.request.op)?,
            None => self.request.op,
        };
        let shown = context.send(at(context, read, key.clone().into_iter())).await?;
        // That it shows the new value also proves the key to lead to the right record.
        let mut record =
            shown.json().cloned().filter(|record| record.pointer(field) == Some(after))?;
        *record.pointer_mut(field)? = before.clone();
        let outline = |op| path::outline(path::segments(context.graph.api.operation(op)));
        let write = [Method::Patch, Method::Put].into_iter().find_map(|method| {
            let mut operations = context.graph.api.operations.iter().filter(|one| {
                one.method == method && context.graph.eligibility[one.id.0].is_sent_to()
            });
            operations.find(|one| outline(one.id) == outline(read))
        })?;
        let media = &write.body.as_ref()?.content[0];
        let members = &context.graph.api.schemas.shape(media.schema?).properties;
        let is_moved = |name: &str| field.split('/').nth(1) == Some(name);
        record.as_object_mut()?.retain(|name, _| {
            let member = members.iter().find(|member| *member.name == **name);
            let is_writable = member
                .is_some_and(|member| !context.graph.api.schemas.shape(member.schema).read_only);
            is_moved(name)
                || is_writable
                    && (write.method == Method::Put || member.is_some_and(|one| one.required))
        });
        let mut request = TestCase::new(write);
        for (parameter, key) in write.parameters.iter().zip(key) {
            request.set(
                &Place::parameter(parameter.location, &parameter.name),
                key.clone(),
                Origin::generated("ledger"),
            );
        }
        let media_type = media.media_type.clone();
        request.body = Some(CaseBody {
            media_type,
            value: record,
            origin: Origin::RANDOM,
            sent_as: None,
            sent_as_bytes: None,
        });
        context.output(ScriptOutput::Save(read, request.clone().into()));
        Some(put_back(context, read, request).await)
    }
}

/// Whether two operations' paths share the noun that one of them ends in.
fn are_related(context: &SequenceContext, write: OpId, read: OpId) -> bool {
    let (rules, kind) = (context.graph.policy.of(write), context.graph.policy.of(read).subject);
    kind.is_some() && rules.subject == kind || is_above(context, rules, read)
}

/// Whether a key in a write's path names what a read shows.
fn is_above(context: &SequenceContext, write: &Rules, read: OpId) -> bool {
    let mut kinds = write
        .keys
        .iter()
        .flat_map(|key| &context.graph.policy.collections.get(key.collection).kinds);
    kinds.any(|kind| Some(*kind) == context.graph.policy.of(read).subject)
}

/// Whether a request held the key of what moved, or the value that it moved to.
fn carries(write: &Exchange, movement: &Movement) -> bool {
    let case = write.case();
    let after = if let Movement::Changed { after, .. } = movement { Some(after) } else { None };
    let mut sent = case
        .parameters
        .iter()
        .map(|one| &one.value)
        .chain(case.body.iter().map(|body| &body.value));
    sent.any(|value| {
        movement
            .key()
            .into_iter()
            .chain(after.filter(|after| after.is_string()))
            .any(|wanted| holds(value, &|_, one| one == wanted))
    })
}

/// A resource whose key the user gave may change, and a singleton's fields may show elsewhere.
fn is_by_leave(context: &SequenceContext, movement: &Movement) -> bool {
    let mut given = context
        .graph
        .steering
        .operations
        .iter()
        .flat_map(|one| &one.values)
        .flat_map(|given| given.values.iter())
        .chain(&context.graph.steering.workflows.keys);
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let is_given = movement.key().is_some_and(|key| given.any(|value| text(value) == text(key)));
    let Movement::Changed { field, .. } = movement else { return is_given };
    let singletons = context
        .graph
        .api
        .operations
        .iter()
        .filter(|one| matches!(context.graph.policy.of(one.id).aim, Aim::Singleton(_)));
    let bodies = singletons.filter_map(|one| one.body.as_ref()?.content[0].schema);
    let mut members = bodies.flat_map(|schema| &context.graph.api.schemas.shape(schema).properties);
    is_given || members.any(|member| field.rsplit('/').next() == Some(&member.name))
}

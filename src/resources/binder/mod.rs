//! Choosing a value for each consumer input of one request.
//!
//! An input gets, in this order: what comes with a resource that is chosen already (`related`), the
//! best offer of its links (`linked`), any key that is around (`long_shot`), or a made-up value.

mod linked;
mod long_shot;
mod partial;
mod related;

use fastrand::Rng;

pub use self::partial::{BoundValue, PartialBinding};
use super::leases::StepRecord;
use super::links::{LinkScores, LinkSource};
use super::tracker::OperationHistory;
use super::tuning::*;
use crate::dependencies::{ConsumerInput, InputKind};
use crate::document::OpId;
use crate::exchange::{Origin, Selection, TestCase};
use crate::generate::unused_value;
use crate::schema::Type;
use crate::settings::MemorySettings;

pub struct Binder<'a> {
    pub partial: PartialBinding<'a>,
    pub links: &'a mut LinkScores,
    /// For each operation.
    pub history: &'a [OperationHistory],
    pub identities: &'a [String],
    pub settings: &'a MemorySettings,
    pub rng: &'a mut Rng,
}

/// A needed resource is not there.
pub struct MissingResource {
    pub producer: OpId,
    /// The request would spoil it.
    pub is_spoilt: bool,
}

impl Binder<'_> {
    /// `steps` are the script's earlier ones.
    pub fn bind(
        &mut self,
        case: &mut TestCase,
        steps: &[StepRecord],
    ) -> Result<(), MissingResource> {
        let (model, repeated) = (self.partial.model, self.repeated_values(steps));
        // The deepest key first, since its resource brings its parents' keys.
        for at in (0..model.keys).rev().chain(model.keys..model.consumes.len()) {
            let input = &model.consumes[at];
            let (Some(value), Some(origin)) = (case.get(&input.place), case.origin(&input.place))
            else {
                continue;
            };
            let is_sought = origin.is(&Origin::SOUGHT);
            if !is_sought && !self.is_open(input, origin) {
                if input.is_key() {
                    self.partial.add(BoundValue::unlinked(at, value.clone(), origin.clone()));
                }
                continue;
            }
            let chosen = match repeated.iter().find(|one| one.input == at && one.resource.is_some())
            {
                _ if is_sought => self.choose(at, true)?,
                Some(known) => Some(known.clone()),
                None if input.names_new_resource && origin.derivation().is_none() => None,
                None => self.choose(at, false)?,
            };
            match chosen.or_else(|| self.invent(at, case)) {
                Some(bound) => {
                    case.set(&input.place, bound.value.clone(), bound.origin.clone());
                    tracing::trace!(operation = %case.operation, place = %input.place, link = ?bound.link, "bound");
                    self.partial.add(bound);
                }
                None => drop(case.remove(&input.place)),
            }
        }
        Ok(())
    }

    fn is_reached(&self, op: OpId) -> bool {
        self.history[op.0].successes > 0
    }

    fn is_exploring(&self) -> bool {
        self.partial.options.selection == Selection::Exploring
    }

    fn takes_the_best(&self) -> bool {
        matches!(self.partial.options.selection, Selection::FirstPass | Selection::Best)
    }

    /// Whether the drafted value may be replaced.
    fn is_open(&mut self, input: &ConsumerInput, origin: &Origin) -> bool {
        let options = self.partial.options;
        match input.kind {
            _ if origin.is_given() || options.fixed.iter().any(|it| it.holds(&input.place)) => {
                false
            }
            _ if input.names_new_resource && origin.is(&Origin::FRESH) => false,
            _ if input.is_target => true,
            _ if origin.is(&Origin::LEARNED) => false,
            _ if origin.derivation().is_some() => true,
            _ if input.names_new_resource => {
                !options.is_proven && (self.takes_the_best() || self.rng.f32() < RENEWS_AN_EXAMPLE)
            }
            InputKind::Key => true,
            InputKind::Reference => !options.is_proven && options.observed.is_some(),
            InputKind::Plain => {
                !origin.is(&Origin::FRESH)
                    && options.observed.is_some_and(|chance| self.rng.f32() < chance)
            }
        }
    }

    /// The values of an earlier request that this one repeats.
    fn repeated_values(&mut self, steps: &[StepRecord]) -> Vec<BoundValue> {
        let PartialBinding { op, model, options, .. } = self.partial;
        if options.keeps_references {
            let refused =
                steps.iter().rfind(|step| step.op == op && step.missed_disposable.is_none());
            let bound = refused.iter().flat_map(|step| &step.bound);
            return bound.filter(|one| one.input >= model.keys).cloned().collect();
        }
        let chance = match options.selection {
            _ if !options.about.is_empty() || options.is_producing => 0.0,
            Selection::Familiar => FAMILIAR_REPEATS,
            Selection::Usual => USUAL_REPEATS,
            _ => 0.0,
        };
        let last = &self.history[op.0].last_accepted;
        let is_there =
            |one: &BoundValue| one.resource.iter().all(|it| self.partial.may_name(one.input, it));
        let repeats = !last.is_empty() && last.iter().all(is_there) && self.rng.f32() < chance;
        if repeats { last.clone() } else { Vec::new() }
    }

    /// `None` leaves it to invention. `is_sought`: an error has said that it must name something.
    fn choose(
        &mut self,
        at: usize,
        is_sought: bool,
    ) -> Result<Option<BoundValue>, MissingResource> {
        let (input, options) = (self.partial.input(at), self.partial.options);
        if options.observed.is_none() && options.about.is_empty() {
            return Ok(None);
        }
        self.links.refresh(input, self.partial.shape(at), self.partial.store, self.settings);
        let weights = linked::weights(self, at);
        let found = related::find(self, at, &weights).or_else(|| {
            (is_sought && self.rng.f32() < LONG_SHOT_FIRST).then(|| long_shot::find(self, at))?
        });
        if found.is_some() {
            return Ok(found);
        }
        let (best, is_credible) = match linked::contest(self, at, weights) {
            Some((None, _)) => return Ok(None),
            contest => contest.unwrap_or_default(),
        };
        let is_needed = input.is_key() || is_sought || self.partial.is_required(input);
        if !is_credible && is_needed && options.insists && !input.producers.is_empty() {
            let (producer, is_spoilt) = (self.producer(input), self.partial.spoils(at));
            return Err(MissingResource { producer, is_spoilt });
        }
        let is_lost = input.kind != InputKind::Plain
            && is_needed
            && self.is_exploring()
            && !self.partial.may_be_new(at)
            && self.rng.bool();
        Ok(best.or_else(|| (is_sought || is_lost).then(|| long_shot::find(self, at))?))
    }

    /// One that has worked, if there is one; else the likeliest, mostly.
    fn producer(&mut self, ConsumerInput { producers, .. }: &ConsumerInput) -> OpId {
        if self.is_exploring() && self.rng.bool() {
            return producers[self.rng.usize(..producers.len())];
        }
        producers.iter().copied().find(|&op| self.is_reached(op)).unwrap_or(producers[0])
    }

    /// `None` leaves the place out.
    fn invent(&mut self, at: usize, case: &TestCase) -> Option<BoundValue> {
        let (partial, rng) = (&self.partial, &mut *self.rng);
        let (input, shape, is_guarded) =
            (partial.input(at), partial.shape(at), partial.is_guarded(at));
        let drafted = (case.get(&input.place)?.clone(), case.origin(&input.place)?.clone());
        let is_new = input.names_new_resource || partial.may_be_new(at);
        let is_reference = input.kind == InputKind::Reference;
        let is_dangling = is_reference && !is_new && !partial.is_required(input);
        if is_dangling
            && partial.options.observed.is_some()
            && rng.f32() < DROPS_A_DANGLING_REFERENCE
        {
            return None;
        }
        let (value, origin) = if !is_guarded
            && !is_new
            && input.nouns.iter().any(|(noun, _)| noun.is_person())
            && shape.main_type != Some(Type::Integer)
            && let Some(name) = rng.choice(self.identities)
        {
            (name.as_str().into(), Origin::generated("identity"))
        } else if is_guarded
            && is_reference
            && !input.is_target
            && drafted.0.is_number()
            && rng.bool()
        {
            // Zero is how many APIs say that there is none.
            (0.into(), Origin::RANDOM)
        } else if (is_guarded && input.kind != InputKind::Plain
            || is_new
            || drafted.1.derivation().is_some())
            && let Some(key) = unused_value(&input.name, shape, rng)
        {
            (key, if is_new { Origin::FRESH } else { Origin::ABSENT })
        } else {
            drafted
        };
        let link = (!self.links.of(input).is_empty()).then_some(LinkSource::Invention);
        Some(BoundValue { link, ..BoundValue::unlinked(at, value, origin) })
    }
}

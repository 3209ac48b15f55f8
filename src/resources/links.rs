//! Which field feeds which input: guesses, each with a score that replies move.

use rustc_hash::FxHashMap;

use super::affinity::{affinity, stated};
use super::binder::BoundValue;
use super::field_path::FieldPathId;
use super::store::ResourceStore;
use super::tuning::*;
use crate::dependencies::{ConsumerInput, OperationModel};
use crate::document::OpId;
use crate::exchange::Exchange;
use crate::feedback::ErrorReply;
use crate::names::Words;
use crate::schema::Shape;
use crate::settings::MemorySettings;
use crate::steering::Hint;

/// An error names its field early on.
const LONGEST_ERROR_READ: usize = 600;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkSource {
    /// The value is made up. It is the first link of each group.
    Invention,
    Field(FieldPathId),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Score {
    pub wins: f32,
    losses: f32,
}

impl Score {
    pub fn add(&mut self, wins: f32, losses: f32) {
        let fade = if self.wins + self.losses > MOST_EVIDENCE { 0.5 } else { 1.0 };
        *self = Self { wins: self.wins * fade + wins, losses: self.losses * fade + losses };
    }

    /// The chance of success, given a belief that weighs as much as `strength` results.
    pub fn chance(self, belief: f32, strength: f32) -> f32 {
        (self.wins + belief * strength) / (self.wins + self.losses + strength)
    }
}

#[derive(Debug)]
pub struct ScoredLink {
    pub source: LinkSource,
    pub prior: f32,
    /// Over all operations of the group.
    pub score: Score,
    pub by_consumer: FxHashMap<OpId, Score>,
    /// The user stated it.
    is_given: bool,
}

impl ScoredLink {
    fn new(source: LinkSource, prior: f32, is_given: bool) -> Self {
        Self { source, prior, score: Score::default(), by_consumer: FxHashMap::default(), is_given }
    }

    pub fn score_for(&self, consumer: Option<OpId>) -> Score {
        consumer.and_then(|op| self.by_consumer.get(&op)).copied().unwrap_or_default()
    }

    /// How much to favour it, counting this consumer's own results twice.
    pub fn weight(&self, consumer: Option<OpId>) -> f32 {
        if self.is_given {
            return GIVEN_WEIGHT;
        }
        let named = 1.0 - SHARE_OF_THE_NAME + SHARE_OF_THE_NAME * self.prior;
        let shared = self.score.chance(self.prior, PRIOR_STRENGTH) * named;
        self.score_for(consumer).chance(shared, PRIOR_STRENGTH).powi(SHARPNESS)
    }
}

/// The links of the inputs that share what is learned.
#[derive(Debug, Default)]
pub struct LinkGroup {
    pub links: Vec<ScoredLink>,
    paths_read: usize,
}

impl LinkGroup {
    /// Says whether the group has the link now. All the room may be taken by better ones.
    pub fn add(&mut self, source: LinkSource, prior: f32, is_given: bool) -> bool {
        if self.links.iter().any(|link| link.source == source) {
            return true;
        }
        let link = ScoredLink::new(source, prior, is_given);
        if self.links.len() < MOST_LINKS {
            self.links.push(link);
            return true;
        }
        let unproven = self.links.iter_mut().skip(1).filter(|link| link.score.wins == 0.0);
        let worst = unproven.min_by(|a, b| a.prior.total_cmp(&b.prior));
        worst.filter(|worst| worst.prior <= prior).map(|worst| *worst = link).is_some()
    }
}

pub struct LinkScores {
    pub groups: Vec<LinkGroup>,
    /// The user's links that have met their field, and that nobody has been told of.
    pub used_hints: Vec<Hint>,
}

impl LinkScores {
    pub fn new(groups: usize) -> Self {
        Self { groups: (0..groups).map(|_| LinkGroup::default()).collect(), used_hints: Vec::new() }
    }

    pub fn of(&self, input: &ConsumerInput) -> &[ScoredLink] {
        &self.groups[input.link_group].links
    }

    /// Weighs the field paths that have appeared since the last time.
    pub fn refresh(
        &mut self,
        input: &ConsumerInput,
        shape: &Shape,
        store: &ResourceStore,
        settings: &MemorySettings,
    ) {
        let group = &mut self.groups[input.link_group];
        let invented = if input.is_key() { prior::INVENTED_KEY } else { prior::INVENTED_VALUE };
        group.add(LinkSource::Invention, invented, false);
        let mut of_kinds = FxHashMap::default();
        for (at, field) in store.paths.iter().enumerate().skip(group.paths_read) {
            let stated = stated(input, field);
            let hint = stated.and_then(|link| link.hint.as_ref());
            self.used_hints.extend(hint.cloned());
            let prior = match stated {
                Some(link) => f32::from(!link.forbidden),
                None => {
                    let best = || input.likeness_to_any(&store.collection(field.collection).nouns);
                    let of_kind = || *of_kinds.entry(field.collection).or_insert_with(best);
                    affinity(input, shape, field, of_kind, settings)
                }
            };
            if prior >= prior::LEAST {
                group.add(LinkSource::Field(FieldPathId(at)), prior, hint.is_some());
            }
        }
        group.paths_read = store.paths.len();
    }

    /// Moves the scores of the links behind a request that was meant to work.
    pub fn record(
        &mut self,
        exchange: &Exchange,
        model: &OperationModel,
        bound: &[BoundValue],
        is_reached: bool,
    ) {
        let status = exchange.status().unwrap_or_default();
        // Reading the error costs, and pays only until the operation is reached.
        let said = (!is_reached && !exchange.succeeded()).then(|| ErrorReply::of(exchange).text());
        let said =
            said.map(|it| (it, Words::of(&it[..it.floor_char_boundary(LONGEST_ERROR_READ)])));
        let is_blamed = |one: &BoundValue| {
            let input = &model.consumes[one.input];
            said.as_ref().is_some_and(|(text, words)| {
                one.value.as_str().is_some_and(|value| text.contains(value))
                    || !input.is_key() && words.find(&input.name).is_some()
            })
        };
        let is_any_blamed = bound.iter().any(is_blamed);
        for one in bound {
            let input = &model.consumes[one.input];
            let mut links = self.groups[input.link_group].links.iter_mut();
            let Some(link) = links.find(|link| Some(link.source) == one.link) else { continue };
            let (is_proven, is_invented) =
                (link.score.wins > 0.0, link.source == LinkSource::Invention);
            let is_suspect = model.is_last_key(one.input) || !is_proven;
            let (win, loss) = match input.is_key() {
                _ if exchange.succeeded() => (1.0, 0.0),
                true if is_invented && !matches!(status, 400 | 422) => (0.0, 1.0),
                is_key if is_blamed(one) && !(is_key && is_proven) => (0.0, 1.0),
                true if matches!(status, 404 | 410) && is_suspect => (0.0, 1.0),
                is_key if is_key && is_proven || is_any_blamed => continue,
                true => (0.0, UNEXPLAINED_KEY_LOSS),
                false => (0.0, UNEXPLAINED_LOSS),
            };
            link.by_consumer.entry(exchange.op()).or_default().add(win, loss);
            // An operation that never works says nothing against a link that works for others.
            if !is_invented && (win > 0.0 || !is_proven || is_reached) {
                link.score.add(win, loss);
            }
        }
    }
}

//! Telling apart the faults of one cause, where its message cannot.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Cause, INVALID_DATA_ACCEPTED, Root, TriggerPart};
use crate::document::{Api, Location};
use crate::exchange::Exchange;

const MOST_OF_ONE_CAUSE: usize = 100;
/// Besides each cause's first.
const MOST: usize = 6000;
const PLACES_OF_AN_EXTREME: usize = 3;
/// So many of a variant's first faults are samples, and then each that doubles its count.
const FIRST_SAMPLES: u32 = 4;
const FIRST_BLIND_SAMPLES: u32 = 12;

/// Faults of one cause that seem to have one trigger. A cause whose message tells has only one.
#[derive(Debug)]
pub struct Variant {
    /// Counts from 0, in the order found.
    pub number: usize,
    pub suspect: Option<TriggerPart>,
    /// Its first fault came while other requests were out.
    pub had_company: bool,
}

/// How much a fault adds to what is known, the most first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Novelty {
    /// It seems to be the first of a bug.
    Bug,
    /// It is the first of its variant.
    Variant,
    /// It is worth a try, if no steps have been found for its variant.
    Sample,
    Repeat,
}

#[derive(Default)]
struct CauseVariants {
    /// By their mutation, with how many faults each has had.
    by_mutation: FxHashMap<u64, (Arc<Variant>, u32)>,
    first: Option<Arc<Variant>>,
}

#[derive(Default)]
pub struct Variants {
    /// By the cause's number.
    causes: Vec<CauseVariants>,
    count: usize,
    likely_bugs: FxHashSet<u64>,
    /// In how many places each extreme kind of value has failed.
    extremes: FxHashMap<u64, usize>,
}

impl Variants {
    /// `works`: the operation has answered something other than a server error.
    pub fn of(
        &mut self,
        api: &Api,
        cause: &Cause,
        exchange: &Exchange,
        works: bool,
    ) -> (Arc<Variant>, Novelty) {
        self.causes.resize_with(self.causes.len().max(cause.number + 1), Default::default);
        let has_room = self.count < self.causes.len() + MOST;
        let CauseVariants { by_mutation, first } = &mut self.causes[cause.number];
        let is_hidden = cause.root == Root::Hidden && works;
        let is_split = is_hidden || cause.kind.code == INVALID_DATA_ACCEPTED;
        let change = exchange.case().mutation.as_ref().filter(|_| is_split);
        let key = change.map_or(0, |it| FxBuildHasher.hash_one((&it.operator, &it.place)));
        let is_full = !has_room || by_mutation.len() >= MOST_OF_ONE_CAUSE;
        let mut count = 1;
        match (by_mutation.get_mut(&key), &first) {
            (Some((known, _)), _) if exchange.conditions.is_retry => {
                return (known.clone(), Novelty::Repeat);
            }
            (None, Some(first)) if exchange.conditions.is_retry || is_full => {
                return (first.clone(), Novelty::Repeat);
            }
            (Some((known, faults)), _) => {
                *faults = faults.saturating_add(1);
                count = *faults;
                // With no mutation to suspect, only a trial tells what set it off.
                let is_blind = is_hidden && change.is_none() && has_room;
                let is_due = count <= FIRST_SAMPLES || count.is_power_of_two();
                match is_due || is_blind && count <= FIRST_BLIND_SAMPLES {
                    true if is_blind => {}
                    true => return (known.clone(), Novelty::Sample),
                    false => return (known.clone(), Novelty::Repeat),
                }
            }
            (None, _) => {}
        }
        let suspect = TriggerPart::suspected(api, exchange.case());
        let likely_bug = match (&cause.root, &suspect) {
            (Root::Shared(root), _) => FxBuildHasher.hash_one((cause.kind.code, root)),
            (Root::Hidden, Some(it)) if it.kind.upsets_all_text() => {
                FxBuildHasher.hash_one((cause.kind.code, &it.kind))
            }
            (Root::Hidden, Some(it)) if it.kind.is_extreme() => {
                // After a few places, one more is the same bug again.
                let met = self
                    .extremes
                    .entry(FxBuildHasher.hash_one((cause.kind.code, &it.kind)))
                    .or_default();
                *met = (*met + 1).min(PLACES_OF_AN_EXTREME);
                FxBuildHasher.hash_one((cause.kind.code, &it.kind, *met))
            }
            (Root::Hidden, Some(it))
                if it.place.location != Location::Body && it.place.location != Location::Path =>
            {
                FxBuildHasher.hash_one((cause.kind.code, it))
            }
            (Root::Hidden, Some(it)) => FxBuildHasher.hash_one((cause.number, it)),
            _ => FxBuildHasher.hash_one((cause.number, is_hidden.then_some(count))),
        };
        let variant = Arc::new(Variant {
            number: self.count,
            suspect,
            had_company: exchange.conditions.has_company,
        });
        self.count += 1;
        by_mutation.insert(key, (variant.clone(), count));
        first.get_or_insert_with(|| variant.clone());
        (variant, if self.likely_bugs.insert(likely_bug) { Novelty::Bug } else { Novelty::Variant })
    }
}

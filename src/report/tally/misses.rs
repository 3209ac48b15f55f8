//! The replies other than 2xx of one operation, by message: why it is hard to reach.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::sync::Arc;

use super::suspects::{is_made_up, suspects};
use crate::auth::Redactor;
use crate::document::{Api, Location, Operation};
use crate::exchange::{Exchange, Outcome};
use crate::feedback::{ErrorKind, ErrorReply, identity};
use crate::names::Words;
use crate::report::model::{Obstacle, Refusal, StepRow, WhyNotReached};
use crate::report::write_up;
use crate::run::Run;

/// Reading a message costs more than the rest of the tally, so after these only a sample is read.
const READ_IN_FULL: u64 = 500;
const THEN_ONE_IN: u64 = 101;
const MOST_GROUPS: usize = 12;

#[derive(Default)]
pub struct Misses {
    groups: Vec<Group>,
    /// Replies that needed reading.
    met: u64,
    refused: u64,
}

struct Group {
    status: Option<u16>,
    /// What the messages of the group share. It is not masked, and never written.
    key: String,
    /// Of its latest reply. One just like it is counted without being read.
    fingerprint: u64,
    message: String,
    count: u64,
    /// Its sample is the reply with the fewest [`doubts`].
    doubts: usize,
    /// Kept only until the operation answers 2xx.
    sample: Option<Arc<StepRow>>,
}

fn is_refusal(status: Option<u16>) -> bool {
    matches!(status, Some(400..500))
}

impl Misses {
    pub fn count(&mut self, run: &Run, redactor: &Redactor, exchange: &Exchange, is_reached: bool) {
        let status = exchange.status();
        // A request meant to be refused tells nothing, unless no other kind has been sent.
        let tells = exchange.case().is_meant_to_work() || !is_reached && self.groups.is_empty();
        if !tells || is_reached && !is_refusal(status) {
            return;
        }
        self.refused += u64::from(is_refusal(status));
        let masked = LazyCell::new(|| redactor.exchange(exchange));
        let Some(group) = self.group_of(exchange, || said(&masked)) else { return };
        group.count += 1;
        if !is_reached
            && let doubts = doubts(exchange, &group.message)
            && doubts < group.doubts
        {
            group.doubts = doubts;
            group.message = said(&masked);
            group.sample = Some(Arc::new(write_up::step(run, masked.interaction.clone())));
        }
    }

    fn group_of(
        &mut self,
        exchange: &Exchange,
        message: impl FnOnce() -> String,
    ) -> Option<&mut Group> {
        let (status, fingerprint) = (exchange.status(), ErrorReply::of(exchange).fingerprint());
        if let Some(at) = self.groups.iter().position(|group| group.fingerprint == fingerprint) {
            return self.groups.get_mut(at);
        }
        self.met += 1;
        if self.met > READ_IN_FULL && !self.met.is_multiple_of(THEN_ONE_IN) {
            return None;
        }
        let key = identity(ErrorReply::of(exchange).signature());
        let same = |group: &Group| group.status == status && group.key == key;
        if let Some(at) = self.groups.iter().position(same) {
            self.groups[at].fingerprint = fingerprint;
            return self.groups.get_mut(at);
        }
        if self.groups.len() == MOST_GROUPS {
            // A message seen once gives way, so that a common one which comes late is not shut out.
            self.groups.remove(self.groups.iter().position(|group| group.count == 1)?);
        }
        let message = message();
        let (count, doubts, sample) = (0, usize::MAX, None);
        self.groups.push(Group { status, key, fingerprint, message, count, doubts, sample });
        self.groups.last_mut()
    }

    pub fn forget_samples(&mut self) {
        self.groups.retain(|group| is_refusal(group.status));
        self.groups.iter_mut().for_each(|group| group.sample = None);
    }

    /// The groups, commonest first, and how many refusals are in none of them.
    pub fn refusals(&self) -> (Vec<Refusal>, u64) {
        let refused = self.groups.iter().filter(|group| is_refusal(group.status));
        let row = |group: &Group| {
            Some(Refusal {
                status: group.status?,
                message: group.message.clone(),
                count: group.count,
            })
        };
        let mut rows: Vec<Refusal> = refused.filter_map(row).collect();
        rows.sort_by_key(|row| Reverse(row.count));
        let grouped: u64 = rows.iter().map(|row| row.count).sum();
        (rows, self.refused - grouped)
    }

    pub fn why(
        &self,
        api: &Api,
        operation: &Operation,
        prerequisite: Option<&str>,
    ) -> WhyNotReached {
        // What real keys were told says more than what guesses were, however many those are.
        let fewest = self.groups.iter().map(|group| group.doubts).min();
        let furthest = || self.groups.iter().filter(|group| Some(group.doubts) == fewest);
        let weight = |obstacle| -> u64 {
            let alike = furthest().filter(|group| Obstacle::of(group.status) == obstacle);
            alike.map(|group| group.count).sum()
        };
        let commonest =
            furthest().max_by_key(|group| (weight(Obstacle::of(group.status)), group.count));
        let seen = commonest.map_or(Obstacle::NothingSent, |group| Obstacle::of(group.status));
        // No prerequisite would have got a request past these.
        let is_barred = matches!(seen, Obstacle::NotAuthorised | Obstacle::RateLimited);
        let prerequisite = prerequisite.filter(|_| !is_barred).map(str::to_owned);
        let sample = commonest.and_then(|group| group.sample.clone());
        let suspects = match &sample {
            Some(sample) if seen != Obstacle::NoReply => {
                suspects(api, operation, sample, commonest.map_or("", |group| &group.message))
            }
            _ => Vec::new(),
        };
        WhyNotReached {
            reason: if prerequisite.is_some() { Obstacle::PrerequisiteFailed } else { seen },
            prerequisite,
            message: commonest.map(|group| group.message.clone()).filter(|text| !text.is_empty()),
            suspects,
            sample,
        }
    }
}

fn said(masked: &Exchange) -> String {
    match &masked.interaction.outcome {
        Outcome::Failed { reason, .. } => reason.clone(),
        _ => ErrorReply::of(masked).explanation(),
    }
}

/// How many reasons there are to think that the refusal is only about a poor try.
fn doubts(exchange: &Exchange, message: &str) -> usize {
    let is_for_all = exchange.status() == Some(501)
        || [ErrorKind::NotBuilt, ErrorKind::SwitchedOff].iter().any(|it| it.is_said_in(message));
    if is_for_all {
        return 0;
    }
    let (case, said) = (exchange.case(), Words::of(message));
    let is_malformed = Obstacle::of(exchange.status()) == Obstacle::RefusedValues;
    let keys = case.parameters.iter().filter(|one| one.location == Location::Path);
    let of_keys = keys.map(|key| {
        2 * usize::from(is_made_up(&key.origin))
            + usize::from(is_malformed && said.find(&Words::of(&key.name)).is_some())
    });
    let is_shallow = is_malformed && ErrorKind::Malformed.is_said_in(message);
    1 + of_keys.sum::<usize>() + usize::from(is_shallow) + usize::from(!case.is_meant_to_work())
}

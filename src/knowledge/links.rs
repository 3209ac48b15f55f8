//! Which field feeds which input: guesses, each with a score that replies move.

use std::sync::atomic::Ordering;

use super::affinity::{affinity, stated};
use super::catalogue::{Catalogue, ColumnId};
use super::want::{Need, Want};
use crate::schema::Shape;
use crate::settings::Settings;

const LEAST_AFFINITY: f32 = 0.04;
const MOST_LINKS: usize = 48;
/// Old results fade, so that a link which has stopped working is soon given up.
const MOST_EVIDENCE: f32 = 30.0;

/// The index of the link that makes a value up.
pub const INVENTION: usize = 0;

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
pub struct Link {
    /// `None` makes a value up.
    pub column: Option<ColumnId>,
    pub prior: f32,
    /// Over all operations of the slot.
    pub score: Score,
    /// The user stated it, so no result counts against it.
    pub is_given: bool,
}

/// The links of the wants that share a slot.
#[derive(Debug, Default)]
pub struct Slot {
    pub links: Vec<Link>,
    columns_read: usize,
}

impl Slot {
    /// Weighs the columns that have appeared since the last time.
    pub fn refresh(
        &mut self,
        want: &Want,
        shape: &Shape,
        catalogue: &Catalogue,
        settings: &Settings,
    ) {
        if self.links.is_empty() {
            let prior = if want.need == Need::Key { 0.03 } else { 0.2 };
            self.links.push(Link { column: None, prior, score: Score::default(), is_given: false });
        }
        for (at, column) in catalogue.columns.iter().enumerate().skip(self.columns_read) {
            let stated = stated(want, column, catalogue);
            let hint = stated.and_then(|link| link.hint.as_ref());
            hint.inspect(|hint| hint.used.store(true, Ordering::Relaxed));
            let prior = match stated {
                Some(link) => f32::from(!link.forbidden),
                None => affinity(want, shape, column, catalogue, &settings.memory),
            };
            if prior >= LEAST_AFFINITY {
                self.add(ColumnId(at), prior, hint.is_some());
            }
        }
        self.columns_read = catalogue.columns.len();
    }

    /// Gives the link's index, unless all the room is taken by better ones.
    pub fn add(&mut self, column: ColumnId, prior: f32, is_given: bool) -> Option<usize> {
        if let Some(known) = self.links.iter().position(|link| link.column == Some(column)) {
            return Some(known);
        }
        let link = Link { column: Some(column), prior, score: Score::default(), is_given };
        if self.links.len() < MOST_LINKS {
            self.links.push(link);
            return Some(self.links.len() - 1);
        }
        let unproven =
            self.links.iter().enumerate().skip(1).filter(|(_, link)| link.score.wins == 0.0);
        let (worst, old) = unproven.min_by(|a, b| a.1.prior.total_cmp(&b.1.prior))?;
        (old.prior <= prior).then(|| {
            self.links[worst] = link;
            worst
        })
    }
}

impl Link {
    /// How much to favour it, for an operation whose own results with it are `local`.
    pub fn weight(&self, local: Score) -> f32 {
        if self.is_given {
            return 1e6;
        }
        // A link that works by luck, as small numbers do, must not outrank a well-named one.
        let shared = self.score.chance(self.prior, 2.0) * (0.6 + 0.4 * self.prior);
        local.chance(shared, 2.0).powi(4)
    }
}

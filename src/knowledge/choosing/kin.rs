//! Values that come with what a request already names.

use super::{CREDIBLE, Chooser};
use crate::knowledge::affinity::converted;
use crate::knowledge::filling::{Choosing, Pick};
use crate::knowledge::thing::Thing;
use crate::knowledge::want::Need;
use crate::safety::Effect;
use std::rc::{Rc, Weak};

impl Chooser<'_> {
    /// A key that came with something already chosen.
    pub(super) fn inherited(&self, at: usize) -> Option<Pick> {
        let want = self.want(at);
        let key = self.keys.iter().find(|key| {
            Some(key.position) == want.position && (key.is_own() || !self.is_guarded(at))
        })?;
        let is_last = at + 1 == self.profile.keys;
        // A parent's key is the run's own only as part of its child's address.
        if want.is_target
            && is_last
            && key
                .thing
                .as_ref()
                .is_some_and(|thing| !thing.is_own() || self.is_kept_from(at, thing))
        {
            return None;
        }
        Some(Pick {
            want: at,
            link: None,
            value: key.value.clone(),
            origin: key.origin.clone(),
            thing: key.thing.clone(),
            is_held: false,
        })
    }

    /// A field named like one of the path's keys usually repeats it.
    pub(super) fn repeated(&mut self, at: usize) -> Option<Pick> {
        let want = self.want(at);
        let is_namesake =
            |pick: &&Pick| pick.want < self.profile.keys && self.want(pick.want).name == want.name;
        let key = self.picks.iter().find(is_namesake).filter(|_| want.need != Need::Key)?.clone();
        let may_mean_another =
            key.want + 1 == self.profile.keys && self.profile.effect != Effect::Changes;
        let value = converted(&key.value, self.shape(at));
        (!may_mean_another || self.memory.rng.f32() < 0.3).then_some(Pick {
            want: at,
            link: None,
            value,
            ..key
        })
    }

    /// A name and its password, or an owner and its project, are of one thing; two ids are not.
    fn is_companion(&self, other: usize, at: usize) -> bool {
        let (other, want) = (self.want(other), self.want(at));
        other.place.parent() == want.place.parent()
            && (other.is_target && want.is_target
                || other.home.is_some() && other.home == want.home)
    }

    /// A field of an anchor, or of a thing that the path already names, or of their parents.
    pub(super) fn related(&mut self, at: usize, weights: &[f32]) -> Option<Pick> {
        let want = self.want(at);
        // A reference may well mean another thing of the path's kind, as a parent task does.
        let means_named = want.need != Need::Reference
            || want.is_target && !want.limits_removal
            || self.memory.rng.f32() < 0.6;
        let named = self
            .picks
            .iter()
            .filter(|pick| pick.want < self.profile.keys || self.is_companion(pick.want, at))
            .filter_map(|pick| pick.thing.as_ref());
        let named = named.filter(|_| means_named).chain(
            self.keys
                .iter()
                .filter_map(|key| key.thing.as_ref())
                .filter(|_| want.need == Need::Key),
        );
        let mut things: Vec<Rc<Thing>> = self
            .anchors
            .iter()
            .chain(named)
            .filter(|thing| !self.is_kept_from(at, thing))
            .cloned()
            .collect();
        if want.need == Need::Key && at + 1 < self.profile.keys {
            let referred: Vec<_> = things
                .iter()
                .flat_map(|thing| &thing.references)
                .filter_map(Weak::upgrade)
                .collect();
            things.extend(referred);
        }
        let slot = &self.memory.slots[want.slot];
        let best = slot.links[1..].iter().map(|link| link.prior).fold(0.0, f32::max);
        let mut weights = weights.to_vec();
        let mut offers = Vec::new();
        for (index, link) in slot.links.iter().enumerate() {
            let is_likely = link.prior >= (best * 0.55).max(0.2)
                || link.score.wins > 0.0 && weights[index] >= CREDIBLE;
            let offer = link.column.filter(|_| is_likely).and_then(|column| {
                things.iter().find_map(|thing| self.pick_from(at, index, column, thing))
            });
            weights[index] *= f32::from(offer.is_some());
            offers.push(offer);
        }
        let link = self.draw(&weights, self.order.choosing != Choosing::Exploring)?;
        offers[link].take()
    }
}

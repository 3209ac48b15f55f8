//! Letting links compete for a want, each with the best thing that it can offer.

use super::{CREDIBLE, Chooser};
use crate::knowledge::catalogue::ColumnId;
use crate::knowledge::filling::{Choosing, Pick};
use crate::knowledge::links::{INVENTION, Score};
use crate::knowledge::thing::Thing;
use std::collections::VecDeque;
use std::rc::Rc;

impl Chooser<'_> {
    /// Lets a few links each offer a thing. Gives the winner, which is `None` for invention, and
    /// whether any credible link had an offer.
    pub(super) fn contest(
        &mut self,
        at: usize,
        mut weights: Vec<f32>,
    ) -> Option<(Option<Pick>, bool)> {
        let (is_greedy, mut offers) = match self.order.choosing {
            Choosing::Exploring => (false, 5),
            Choosing::Usual => (false, 1),
            Choosing::Familiar => (true, 1),
            _ => (true, 4),
        };
        let mut best: Option<(f32, Option<Pick>)> = None;
        let mut is_credible = false;
        while offers > 0
            && let Some(link) = self.draw(&weights, is_greedy)
        {
            let weight = std::mem::take(&mut weights[link]);
            let pick = self.through(at, link);
            if pick.is_none() && (link != INVENTION || weight < CREDIBLE) {
                continue;
            }
            offers -= 1;
            is_credible |= self.memory.slots[self.want(at).slot].links[link]
                .weight(Score::default())
                .max(weight)
                >= CREDIBLE;
            let thing = pick.as_ref().and_then(|pick| pick.thing.as_ref());
            let merit = thing.map_or(2.0, |thing| self.merit(thing).sqrt());
            let merit = if is_greedy {
                weight * merit
            } else {
                weight.sqrt() * merit * self.memory.rng.f32()
            };
            if best.as_ref().is_none_or(|(known, _)| merit > *known) {
                best = Some((merit, pick));
            }
        }
        best.map(|(_, pick)| (pick, is_credible))
    }

    /// Rich things first; for an operation that is not reached yet, those that it has not refused.
    pub(super) fn merit(&self, thing: &Thing) -> f32 {
        let is_tried =
            self.memory.experience[self.op.0].successes == 0 && thing.refused.has(self.op);
        (2 + thing.fitness()) as f32
            * if thing.is_own() { 2.0 } else { 1.0 }
            * if is_tried { 0.01 } else { 1.0 }
    }

    pub(super) fn weights(&self, at: usize) -> Vec<f32> {
        let local = &self.memory.experience[self.op.0].scores[at];
        // Until it is reached, an operation's failures only steer the tries at reaching it.
        let counts = self.order.choosing == Choosing::Exploring
            || self.memory.experience[self.op.0].successes > 0;
        let local = |link: usize| local.get(link).copied().filter(|_| counts).unwrap_or_default();
        let links = self.memory.slots[self.want(at).slot].links.iter().enumerate();
        let mut weights: Vec<f32> = links.map(|(index, link)| link.weight(local(index))).collect();
        if self.names_made_thing(at) {
            let belief = if self.order.is_making { 0.9 } else { 0.45 };
            weights[INVENTION] = Score::chance(local(INVENTION), belief, 1.0).powi(4);
        }
        weights
    }

    pub(super) fn draw(&mut self, weights: &[f32], is_greedy: bool) -> Option<usize> {
        let open = weights.iter().enumerate().filter(|(_, weight)| **weight > 0.0);
        if is_greedy {
            return open.rev().max_by(|a, b| a.1.total_cmp(b.1)).map(|(at, _)| at);
        }
        // An operation that is not reached yet has more to gain from a long shot.
        let lift = |weight: f32| {
            if self.order.choosing == Choosing::Exploring { weight.sqrt() } else { weight }
        };
        let mut left =
            self.memory.rng.f32() * open.clone().map(|(_, weight)| lift(*weight)).sum::<f32>();
        let reached = open.clone().find(|(_, weight)| {
            left -= lift(**weight);
            left <= 0.0
        });
        reached.or(open.clone().next_back()).map(|(at, _)| at)
    }

    pub(super) fn through(&mut self, at: usize, link: usize) -> Option<Pick> {
        self.find(at, link, self.memory.slots[self.want(at).slot].links[link].column?)
    }

    /// A thing that has the column, and goes with all that is chosen so far.
    pub(super) fn find(&mut self, at: usize, link: usize, column: ColumnId) -> Option<Pick> {
        let is_greedy = matches!(self.order.choosing, Choosing::Opening | Choosing::Best);
        let (luck, start) = (self.memory.rng.f32(), self.memory.rng.usize(..usize::MAX / 2));
        let pool = self.memory.catalogue.pool(self.memory.catalogue.column(column).pool);
        let shelves: [&VecDeque<Rc<Thing>>; 3] = match luck {
            _ if is_greedy || luck < 0.7 => [&pool.kept, &pool.foreign, &pool.own],
            ..0.85 => [&pool.own, &pool.kept, &pool.foreign],
            _ => [&pool.foreign, &pool.kept, &pool.own],
        };
        let rivals =
            if is_greedy || luck < 0.35 || self.order.choosing == Choosing::Exploring && luck < 0.8
            {
                12
            } else {
                1 + start % 3
            };
        // An ordinary turn would rather do without than search a long shelf.
        let most_looked_at =
            if self.order.script.is_some() && !self.keys.is_empty() { usize::MAX } else { 32 };
        shelves.into_iter().find_map(|shelf| {
            let turned = (0..shelf.len().min(most_looked_at))
                .map(|index| &shelf[(start + index) % shelf.len()]);
            let fitting = turned.filter(|thing| self.may_name(at, thing) && self.agrees(thing));
            let offering = fitting.filter(|thing| self.field(at, column, thing, |_| ()).is_some());
            let thing = offering.take(rivals).max_by(|a, b| {
                self.merit(a)
                    .total_cmp(&self.merit(b))
                    .then(b.recipe.exchange.cmp(&a.recipe.exchange))
            })?;
            self.pick_from(at, link, column, thing)
        })
    }
}

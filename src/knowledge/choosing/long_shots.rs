//! Trying keys that no name points to.

use super::Chooser;
use crate::knowledge::affinity::stated;
use crate::knowledge::catalogue::ColumnId;
use crate::knowledge::filling::Pick;
use crate::knowledge::memory::Memory;
use crate::knowledge::thing::Thing;
use std::rc::Rc;

const WIDE_PRIOR: f32 = 0.08;

impl Chooser<'_> {
    /// Any key that is around, the same kind as for this request's other sought values if it can.
    pub(super) fn wide(&mut self, at: usize) -> Option<Pick> {
        let slot = self.want(at).slot;
        let column_of =
            |pick: &Pick| self.memory.slots[self.want(pick.want).slot].links[pick.link?].column;
        let earlier = self
            .picks
            .iter()
            .rev()
            .filter(|pick| pick.want >= self.profile.keys)
            .find_map(column_of);
        let count = self.memory.catalogue.columns.len();
        let mut likely = self.columns_spoken_of();
        likely.extend(earlier.filter(|_| likely.is_empty()));
        for attempt in 0..count.min(400) {
            let is_likely = !likely.is_empty();
            let column = likely.pop().unwrap_or_else(|| ColumnId(self.memory.rng.usize(..count)));
            let found = self.memory.catalogue.column(column);
            let is_text =
                self.shape(at).main_type.is_none_or(|kind| kind == crate::schema::Type::String);
            let pool = self.memory.catalogue.pool(found.pool);
            let is_nearby = |thing: &Rc<Thing>| {
                thing
                    .scope
                    .iter()
                    .any(|key| self.keys.iter().any(|known| known.position == key.position))
            };
            let is_far = !is_likely
                && !self.keys.is_empty()
                && attempt < 200
                && !pool.kept.iter().chain(&pool.foreign).any(is_nearby);
            let is_forbidden = stated(self.want(at), found, &self.memory.catalogue)
                .is_some_and(|link| link.forbidden);
            if is_forbidden || !found.identifies || found.sample.is_string() != is_text || is_far {
                continue;
            }
            if let Some(mut pick) = self.find(at, 0, column) {
                pick.link = self.memory.slots[slot].add(column, WIDE_PRIOR, false);
                return Some(pick);
            }
        }
        None
    }

    /// The keys of the kinds of thing that the last refusal spoke of, the likeliest last.
    pub(super) fn columns_spoken_of(&mut self) -> Vec<ColumnId> {
        let Memory { catalogue, rng, .. } = &mut *self.memory;
        let pools =
            catalogue.pools.iter().filter(|pool| self.order.refusal.find(&pool.nouns[0]).is_some());
        let mut columns: Vec<(f32, ColumnId)> = Vec::new();
        for pool in pools {
            let fit = pool.nouns[0].iter().count() as f32;
            columns.extend(
                pool.columns
                    .values()
                    .filter(|&&column| catalogue.column(column).identifies)
                    .map(|&column| (fit + 1.5 * rng.f32(), column)),
            );
        }
        columns.sort_by(|a, b| a.0.total_cmp(&b.0));
        columns.into_iter().map(|(_, column)| column).collect()
    }
}

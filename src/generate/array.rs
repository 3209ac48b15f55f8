//! Arrays and tuples.

use serde_json::Value;

use super::builder::Builder;
use super::field::Field;
use super::wish::{self, Wish};
use super::{Declined, Fullness, conform, number};
use crate::document::Location;
use crate::exchange::Segment;
use crate::schema::Shape;

impl Builder<'_> {
    pub fn array(
        &mut self,
        field: &Field,
        shape: &Shape,
        wishes: &[Wish],
    ) -> Result<Value, Declined> {
        let (leading, others) = field.inner(shape).split_at(shape.prefix_items.len());
        let wishes = wish::for_items(wishes);
        let contained = if shape.contains.is_some() { leading.len() + 1 } else { 0 };
        let stated = shape.min_items.unwrap_or(0) as usize;
        if stated > self.settings.most_items {
            return Err(self.decline("demands more items than generation.mostItems"));
        }
        let most = shape.max_items.map_or(usize::MAX, |most| most as usize);
        if stated > most {
            return Err(self.decline("has a minItems above its maxItems"));
        }
        let least = stated.max(contained).min(most);
        let count = self.item_count(least, &wishes).max(leading.len()).min(most);
        let mut items = Vec::with_capacity(count);
        for index in 0..count {
            // How many must be contained is left to the validator.
            let is_contained =
                index + 1 == contained || contained > 0 && shape.needs_checking && self.rng.bool();
            let field = leading.get(index).unwrap_or(&others[usize::from(is_contained)]);
            let mark = self.mark();
            let granted = |wish: &&Wish| index > 0 && wish.insists();
            let wishes: Vec<Wish> = wishes.iter().filter(|one| !granted(one)).copied().collect();
            match self.item(field, &wishes, if shape.unique_items { &items } else { &[] }) {
                Ok(item) if index < least.max(1) || self.misfits == mark.misfits => {
                    items.push(item)
                }
                Err(declined) if index < least => return Err(declined),
                _ => {
                    self.rewind(mark);
                    break;
                }
            }
            // The place of an array's items stands for the first of them.
            if index > 0 {
                self.forget_pieces(mark);
            }
        }
        Ok(items.into())
    }

    fn item_count(&mut self, least: usize, wishes: &[Wish]) -> usize {
        // An empty array leaves no trace in a parameter.
        let shown = usize::from(self.location != Location::Body || !self.can_say_null());
        if wish::insist(wishes) {
            least.max(1)
        } else if !self.has_room_for_optional() {
            least.max(shown)
        } else if self.brief.fullness == Fullness::Usual {
            let least = least.max(shown);
            let most = self.settings.usual_most_items.max(least);
            // Short arrays are the commonest, but an empty one exercises little.
            let drawn = self.rng.usize(least..=most).min(self.rng.usize(least..=most));
            if drawn == 0 && self.rng.u8(..4) > 0 { most.min(1) } else { drawn }
        } else {
            least.max(1)
        }
    }

    /// An item that is none of `taken`.
    fn item(&mut self, field: &Field, wishes: &[Wish], taken: &[Value]) -> Result<Value, Declined> {
        let (mark, sources, varied) = (self.mark(), self.brief.sources, self.varied);
        let mut item = self.make_piece(Segment::Items, field, wishes)?;
        if !taken.contains(&item) {
            return Ok(item);
        }
        self.rewind(mark);

        (self.brief.sources, self.varied) = (&[], true);
        let found = (0..self.settings.unique_attempts).any(|_| {
            self.rewind(mark);
            self.make_piece(Segment::Items, field, &[]).is_ok_and(|other| {
                item = other;
                !taken.contains(&item)
            })
        });
        (self.brief.sources, self.varied) = (sources, varied);
        found
            .then_some(item)
            .or_else(|| self.unused(field, taken))
            .ok_or_else(|| self.decline("has too few different items to draw on"))
    }

    /// Where values are few, chance seldom finds the last ones, so they are gone through in order.
    fn unused(&self, field: &Field, taken: &[Value]) -> Option<Value> {
        let shape = self.schemas.shape(field.schema);
        let step = shape.multiple_of.unwrap_or(1.0);
        let first = shape.minimum.map_or(0.0, |min| (min.value / step).ceil());
        let numbers = (0..taken.len() + 2).map(|at| number::to_json((first + at as f64) * step));
        let mut all =
            shape.enumeration.iter().cloned().chain([true.into(), false.into()]).chain(numbers);
        all.find(|one| !taken.contains(one) && conform::fits(self.schemas, field.schema, one))
    }
}

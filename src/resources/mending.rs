//! Taking out of a draft what the gate would veto it for.

use fastrand::Rng;

use super::binder::BoundValue;
use crate::dependencies::Graph;
use crate::document::Location;
use crate::exchange::{BindingOptions, Origin, Place, Segment, TestCase};
use crate::generate::unused_value;
use crate::names::Words;
use crate::safety::{Aim, Gate, Mend, Objection, Veto};
use crate::schema::Schemas;

/// Shortening a list, or replacing a body, may bring other objections to light.
const ROUNDS: usize = 2;

pub struct Mender<'a> {
    pub graph: &'a Graph,
    pub options: &'a BindingOptions,
    pub case: &'a mut TestCase,
    pub rng: &'a mut Rng,
}

impl Mender<'_> {
    /// Gives the veto, if the request now lacks a value that it needs.
    pub fn mend(&mut self, gate: &Gate, bound: &mut Vec<BoundValue>) -> Option<Veto> {
        let (consumes, mut averted) = (&self.graph.model(self.case.op).consumes, None);
        for _ in 0..ROUNDS {
            let objections = gate.objections(self.case);
            if objections.is_empty() {
                break;
            }
            for Objection { veto, mend } in objections {
                let changed = match mend {
                    Mend::Nothing => continue,
                    Mend::Omit(place) | Mend::Unname(place) if self.is_settled(&place) => continue,
                    Mend::Shorten(list) => {
                        self.case.shorten(&list);
                        continue;
                    }
                    Mend::Set(place, value) => {
                        self.case.set(&place, value, Origin::RANDOM);
                        place
                    }
                    Mend::Omit(place) => {
                        self.case.remove(&member(&place));
                        member(&place)
                    }
                    Mend::Unname(place) => {
                        averted = averted.or(self.unname(&place, veto));
                        place
                    }
                };
                bound.retain(|one| !changed.holds(&consumes[one.input].place));
            }
        }
        averted
    }

    /// Leaves a place out, or gives it a key that nothing has. Gives the veto if that costs.
    fn unname(&mut self, place: &Place, veto: Veto) -> Option<Veto> {
        let (op, member) = (self.case.op, member(place));
        let model = self.graph.model(op);
        let is_needed = self.options.needed.contains(&member)
            || matches!(&self.graph.policy.of(op).aim, Aim::Selectors(all) if all.contains(place))
            || model.input(&member).is_some_and(|input| input.required);
        let is_natural_key = veto == Veto::NaturalKey;
        if !(is_needed || is_natural_key && self.case.get(place).is_some_and(|it| it.is_string())) {
            self.case.remove(&member);
            return None;
        }
        let schema = model.input(place).map_or(Schemas::ANY, |input| input.schema);
        let shape = self.graph.api.schemas.shape(schema);
        let (value, origin) = match self.rng.choice(&shape.enumeration) {
            Some(other) => (other.clone(), Origin::RANDOM),
            None => {
                let unused = unused_value(&Words::of(place.name()), shape, self.rng)?;
                (unused, if is_natural_key { Origin::FRESH } else { Origin::ABSENT })
            }
        };
        self.case.set(place, value, origin);
        (!is_natural_key).then_some(veto)
    }

    /// What the user or a script has chosen is sent as it is, or not at all.
    fn is_settled(&self, place: &Place) -> bool {
        self.graph.policy.of(self.case.op).is_given(self.case, place)
            || place.location == Location::Path && self.options.fixed.contains(place)
    }
}

/// The list, for one of its items.
fn member(place: &Place) -> Place {
    let is_item = place.segments.last() == Some(&Segment::Items);
    place.parent().filter(|_| is_item).unwrap_or_else(|| place.clone())
}

//! Taking out of a draft what the gate would veto it for.

use super::filling::{Choosing, Order, Pick};
use super::invention::unused_value;
use super::memory::Memory;
use super::want::Need;
use crate::document::Location;
use crate::exchange::{Origin, Place, Segment, TestCase};
use crate::names::Words;
use crate::safety::{Aim, Mend, Objection, Veto};
use crate::schema::Schemas;

/// Shortening a list, or replacing a body, may bring other objections to light.
const ROUNDS: usize = 2;

impl Memory {
    /// Gives the veto, if the request now lacks a value that it needs.
    pub(super) fn mend(
        &mut self,
        case: &mut TestCase,
        order: &Order,
        picks: &mut Vec<Pick>,
    ) -> Option<Veto> {
        if order.choosing == Choosing::Exact || order.is_reckless {
            return None;
        }
        let mut averted = self.passed_over(case, picks);
        for _ in 0..ROUNDS {
            let objections = self.gate.objections(case);
            if objections.is_empty() {
                break;
            }
            for Objection { veto, mend } in objections {
                let place = match mend {
                    Mend::Nothing => continue,
                    Mend::Shorten(list) => {
                        case.shorten(&list);
                        continue;
                    }
                    Mend::Set(place, value) => {
                        case.set(&place, value, Origin::RANDOM);
                        place
                    }
                    Mend::Omit(place) | Mend::Unname(place)
                        if self.is_settled(case, order, &place) =>
                    {
                        continue;
                    }
                    Mend::Omit(place) => omit(case, place),
                    Mend::Unname(place) => {
                        averted = averted.or(self.unname(case, order, &place, veto));
                        place
                    }
                };
                let wants = &self.graph.profile(case.op).wants;
                picks.retain(|pick| !place.holds(&wants[pick.want].place));
            }
        }
        averted
    }

    /// Leaves a place out, or gives it a key that nothing has. Gives the veto if that costs.
    fn unname(
        &mut self,
        case: &mut TestCase,
        order: &Order,
        place: &Place,
        veto: Veto,
    ) -> Option<Veto> {
        let inputs = &self.graph.profile(case.op).inputs;
        let input = |place: &Place| inputs.iter().find(|input| input.place == *place);
        let member = member(place);
        let is_selector = matches!(&self.run.policy.of(case.op).aim, Aim::Selectors(places) if places.contains(place));
        let is_needed = is_selector
            || order.needed.contains(&member)
            || input(&member).is_some_and(|input| input.required);
        let is_name =
            veto == Veto::NaturalKey && case.get(place).is_some_and(|value| value.is_string());
        if !is_needed && !is_name {
            omit(case, place.clone());
            return None;
        }
        let shape =
            self.run.api.schemas.shape(input(place).map_or(Schemas::ANY, |input| input.schema));
        let origin = if veto == Veto::NaturalKey { Origin::FRESH } else { Origin::ABSENT };
        match self.rng.choice(&shape.enumeration) {
            Some(other) => case.set(place, other.clone(), Origin::RANDOM),
            None => case.set(
                place,
                unused_value(&Words::of(place.name()), shape, &mut self.rng)?,
                origin,
            ),
        }
        (veto != Veto::NaturalKey).then_some(veto)
    }

    /// A key that was made up, although things that the run did not make would have fitted.
    fn passed_over(&self, case: &TestCase, picks: &[Pick]) -> Option<Veto> {
        let profile = self.graph.profile(case.op);
        let mut made_up = picks
            .iter()
            .filter(|pick| pick.origin.is(&Origin::ABSENT))
            .map(|pick| &profile.wants[pick.want]);
        let has_others = made_up.any(|want| {
            let mut columns = self.slots[want.slot]
                .links
                .iter()
                .filter(|link| link.prior >= 0.3)
                .filter_map(|link| link.column);
            want.need != Need::Plain
                && columns.any(|column| {
                    !self.catalogue.pool(self.catalogue.column(column).pool).foreign.is_empty()
                })
        });
        let is_creation = profile.effect == crate::safety::Effect::Creates;
        has_others.then_some(if is_creation { Veto::ExistingParent } else { Veto::NotOwn })
    }

    /// What the user or a script has chosen is sent as it is, or not at all.
    fn is_settled(&self, case: &TestCase, order: &Order, place: &Place) -> bool {
        self.run.policy.of(case.op).is_given(case, place)
            || place.location == Location::Path && order.fixed.contains(place)
    }
}

/// The list, for one of its items.
fn member(place: &Place) -> Place {
    let is_item = place.segments.last() == Some(&Segment::Items);
    place.parent().filter(|_| is_item).unwrap_or_else(|| place.clone())
}

fn omit(case: &mut TestCase, place: Place) -> Place {
    let member = member(&place);
    case.remove(&member);
    member
}

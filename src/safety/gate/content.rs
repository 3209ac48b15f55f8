//! What holds for the query, the headers and the body of any request that writes.

use super::address::looks_global;
use super::leaves::Leaf;
use super::review::{Review, Whose, is_set};
use crate::exchange::Place;
use crate::safety::policy::{Effect, Kind, Meaning};
use crate::safety::values::SMALLEST_UNUSED_NUMBER;
use crate::safety::veto::{Mend, Veto};
use crate::schema::{Schemas, Shape};

impl Review<'_> {
    /// Says whether the leaf has been dealt with.
    pub(super) fn check_flag(&mut self, leaf: &Leaf) -> bool {
        let is_wide = match leaf.input.meaning {
            Meaning::ReachesOthers => true,
            Meaning::ClearsTheWay => !self.is_inside,
            Meaning::SignIn => return self.check_sign_in(leaf),
            Meaning::Rank => return self.check_rank(leaf),
            _ => return false,
        };
        if is_wide && is_set(leaf.value) && !self.is_given(leaf) && !self.rules.is_allowed {
            self.object_to(leaf, Veto::ReachesOthers, |place| Mend::Set(place, false.into()));
        }
        true
    }

    /// Among existing resources, one of the run's own goes last, where it moves none of them.
    fn check_rank(&mut self, leaf: &Leaf) -> bool {
        let has_own_parent = match self.effect {
            Effect::Creates => self.is_inside,
            _ => self.target.as_ref().is_some_and(|target| target.depth() > 0),
        };
        let is_early = leaf.value.as_f64().is_some_and(|rank| rank < SMALLEST_UNUSED_NUMBER as f64);
        if is_early
            && !has_own_parent
            && self.rules.subject.is_some_and(|kind| self.gate.ownership.existing.is_ranked(kind))
            && !self.is_given(leaf)
            && !self.rules.is_allowed
        {
            self.object_to(leaf, Veto::ReachesOthers, Mend::Unname);
        }
        true
    }

    /// Wrong passwords would lock other people out, and a new one the run.
    fn check_sign_in(&mut self, leaf: &Leaf) -> bool {
        let is_password =
            |place: &Place| self.gate.ownership.names.of(place.name()).words.says_password();
        let is_name = leaf.value.as_str().is_some_and(|name| !name.trim().is_empty())
            && !is_password(&leaf.input.place);
        let has_its_password =
            || self.case.origins().any(|(place, origin)| origin.is_given() && is_password(&place));
        if !self.rules.signs_in {
            self.object_to(leaf, Veto::SignIn, Mend::Omit);
        } else if is_name {
            match self.whose(&leaf.input.place, leaf.value, leaf.input.schema) {
                Whose::Given if has_its_password() => {}
                Whose::Given | Whose::Unknown => self.object_to(leaf, Veto::SignIn, Mend::Unname),
                _ => {}
            }
        }
        true
    }

    /// Whether it is a name within the resource of the run's own that the path leads into.
    pub(super) fn is_scoped(&self, kind: Kind, text: &str) -> bool {
        let collections = &self.gate.policy.collections;
        let is_below = |id: &_| {
            self.rules.keys.iter().any(|key| collections.get(*id).above.contains(&key.collection))
        };
        self.is_inside
            && !looks_global(text)
            && collections.facts(kind).collections.iter().any(is_below)
            && self.is_a_local_name(kind, text)
    }

    pub(super) fn is_given(&self, leaf: &Leaf) -> bool {
        self.rules.is_given(self.case, &leaf.input.place)
    }

    pub(super) fn shape(&self, leaf: &Leaf) -> &Shape {
        self.gate.api.schemas.shape(leaf.input.schema.unwrap_or(Schemas::ANY))
    }

    pub(super) fn is_body_as_declared(&self) -> bool {
        let declared =
            self.gate.api.operation(self.case.op).body.iter().flat_map(|body| &body.content);
        self.case.body.as_ref().is_some_and(|body| {
            body.sent_as.is_none()
                && !body.value.is_null()
                && (self.case.mutation.is_none()
                    || declared.into_iter().any(|media| media.media_type == body.media_type))
        })
    }
}

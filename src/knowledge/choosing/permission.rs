//! Which things, and which of their fields, a want may have.

use std::rc::Rc;

use serde_json::Value;

use super::Chooser;
use crate::knowledge::affinity::converted;
use crate::knowledge::catalogue::ColumnId;
use crate::knowledge::filling::{Choosing, Pick};
use crate::knowledge::thing::{Field, Tenure, Thing, same_key};
use crate::knowledge::want::Need;
use crate::safety::{Effect, Gate};

/// A long text is content, not a name that something else must match.
const LONGEST_REUSED: usize = 200;

impl Chooser<'_> {
    pub(super) fn is_guarded(&self, at: usize) -> bool {
        let (gate, want) = (&self.memory.gate, self.want(at));
        let is_guarded = || match want.need {
            Need::Key if self.profile.is_bulk => gate.can_make_key(self.op, &want.place),
            _ => !gate.takes_any(self.op, &want.place),
        };
        !self.order.is_reckless
            && self.guarded.get(at).is_some_and(|known| *known.get_or_init(is_guarded))
    }

    /// Whether another's thing may be a name inside one of the run's own, as a branch is.
    fn may_be_inside(&self, at: usize, thing: &Thing) -> bool {
        let is_on_the_way = at > 0 && at < self.profile.keys && !self.profile.ends_in_key;
        thing.parents().any(|parent| parent.is_own()) || is_on_the_way && thing.scope.is_empty()
    }

    pub(super) fn spoils(&self, at: usize) -> bool {
        at + 1 == self.profile.keys && self.profile.spoils_last_key()
            || self.want(at).limits_removal
    }

    pub(super) fn may_name(&self, at: usize, thing: &Thing) -> bool {
        let spoils = self.spoils(at);
        let is_free = match thing.tenure.get() {
            Tenure::Foreign => !self.is_guarded(at) || self.may_be_inside(at, thing),
            Tenure::Kept if spoils => {
                let made_once =
                    self.memory.run.steering.operations[thing.recipe.test_case.op.0].create_once;
                // With no other way to get one, a kept thing that nothing stands on will do.
                let is_last_resort =
                    self.order.script.is_some() && !self.order.insists && !self.order.is_private;
                let is_bare = (self.order.choosing == Choosing::Opening || is_last_resort)
                    && !thing.has_children.get();
                if made_once { self.profile.effect != Effect::Removes } else { is_bare }
            }
            _ => true,
        };
        // A script must not have the ground taken from under it.
        let is_steady = self.order.script.is_none()
            || self.order.choosing == Choosing::Exploring
            || spoils
            || thing.is_lasting()
            || !self.memory.run.settings.reach.keep_things_alive;
        is_free && is_steady && thing.is_open_to(self.order.script)
    }

    /// A script may spoil what it made, but not what everything else is built on.
    pub(super) fn is_kept_from(&self, at: usize, thing: &Thing) -> bool {
        self.spoils(at)
            && thing.tenure.get() == Tenure::Kept
            && thing.lent_to.get().is_none()
            && !self.anchors.iter().any(|anchor| std::ptr::eq(&**anchor, thing))
    }

    pub(super) fn agrees(&self, thing: &Thing) -> bool {
        thing.scope.iter().all(|key| {
            let known = self.keys.iter().find(|known| known.position == key.position);
            known.is_none_or(|known| same_key(&known.value, &key.value))
                && !self.is_stale(&key.value)
        })
    }

    fn is_stale(&self, value: &Value) -> bool {
        value.as_str().is_some_and(|name| self.memory.renamed.contains(name))
    }

    pub(super) fn pick_from(
        &self,
        at: usize,
        link: usize,
        column: ColumnId,
        thing: &Rc<Thing>,
    ) -> Option<Pick> {
        self.field(at, column, thing, |field| Pick {
            want: at,
            link: Some(link),
            value: converted(&field.value, self.shape(at)),
            origin: field.origin(self.is_own_key(at, field, thing)),
            thing: Some(thing.clone()),
            is_held: false,
        })
    }

    pub(super) fn field<T>(
        &self,
        at: usize,
        column: ColumnId,
        thing: &Thing,
        then: impl FnOnce(&Field) -> T,
    ) -> Option<T> {
        let fields = thing.fields.borrow();
        let field = fields.iter().find(|field| field.column == column)?;
        let want = self.want(at);
        // Two wants of the same part of a request seldom mean the same value.
        let is_twin = |pick: &Pick| {
            let is_same_thing =
                pick.thing.as_ref().is_some_and(|other| std::ptr::eq(&**other, thing));
            self.want(pick.want).place.location == want.place.location
                && same_key(&pick.value, &field.value)
                && (is_same_thing || field.value.is_string())
        };
        let is_allowed = !self.is_guarded(at)
            || self.is_own_key(at, field, thing)
            || !thing.is_own() && Gate::may_be_local(&field.value);
        (is_allowed
            && !self.is_stale(&field.value)
            && field
                .value
                .as_str()
                .is_none_or(|text| text.len() <= LONGEST_REUSED || want.need != Need::Plain)
            && !self.picks.iter().any(is_twin))
        .then(|| then(field))
    }

    /// Whether this value, in this place, can only name something that the run made.
    fn is_own_key(&self, at: usize, field: &Field, thing: &Thing) -> bool {
        let Some(proof) = &thing.proof else { return false };
        let is_named_below =
            |pick: &Pick| pick.thing.as_ref().is_some_and(|other| std::ptr::eq(&**other, thing));
        // An account's password is no key, but goes with its name.
        let is_companion = self.memory.run.policy.of(self.op).signs_in;
        at + 1 < self.profile.keys && self.picks.iter().any(is_named_below)
            || is_companion
            || self.memory.gate.may_name(self.op, &self.want(at).place, &field.value, proof)
    }
}

//! Which things, and which of their fields, a want may have.

use super::Chooser;
use crate::document::OpId;
use crate::exchange::Origin;
use crate::knowledge::affinity::converted;
use crate::knowledge::catalogue::ColumnId;
use crate::knowledge::filling::{Choosing, Pick};
use crate::knowledge::guard::names_nothing;
use crate::knowledge::role::Role;
use crate::knowledge::thing::{Field, Tenure, Thing, same_key};
use crate::knowledge::want::{Need, Want};
use std::rc::Rc;

/// A long text is content, not a name that something else must match.
const LONGEST_REUSED: usize = 200;

impl Chooser<'_> {
    pub(super) fn is_guarded(&self, want: &Want) -> bool {
        // A POST of something new only adds to the parents that it names.
        let is_new = |pick: &Pick| {
            self.profile.adds_when_new
                && pick.want + 1 == self.profile.keys
                && pick.origin.is(&Origin::FRESH)
        };
        want.guarded
            && !self.order.is_reckless
            && !(want.need == Need::Key && self.picks.iter().any(is_new))
    }

    pub(super) fn spoils(&self, at: usize) -> bool {
        at + 1 == self.profile.keys && self.profile.spoils_last_key()
            || self.want(at).limits_removal
    }

    pub(super) fn may_name(&self, at: usize, thing: &Thing) -> bool {
        let spoils = self.spoils(at);
        let is_free = match thing.tenure.get() {
            Tenure::Foreign => !self.is_guarded(self.want(at)),
            Tenure::Kept if spoils => {
                let made_once =
                    self.memory.run.steering.operations[thing.recipe.test_case.op.0].create_once;
                // With no other way to get one, a kept thing that nothing stands on will do.
                let is_last_resort =
                    self.order.script.is_some() && !self.order.insists && !self.order.is_private;
                let is_bare = (self.order.choosing == Choosing::Opening || is_last_resort)
                    && !thing.has_children.get();
                if made_once { self.profile.role != Role::Removes } else { is_bare }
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
        })
    }

    pub(super) fn pick_from(
        &self,
        at: usize,
        link: usize,
        column: ColumnId,
        thing: &Rc<Thing>,
    ) -> Option<Pick> {
        self.field(at, link, column, thing, |field| Pick {
            want: at,
            link: Some(link),
            value: converted(&field.value, self.shape(at)),
            origin: field.origin(self.is_own_key(at, link, field, thing)),
            thing: Some(thing.clone()),
            is_held: false,
        })
    }

    pub(super) fn field<T>(
        &self,
        at: usize,
        link: usize,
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
        let is_allowed = !self.is_guarded(want) || self.is_own_key(at, link, field, thing);
        (is_allowed
            && field
                .value
                .as_str()
                .is_none_or(|text| text.len() <= LONGEST_REUSED || want.need != Need::Plain)
            && !self.picks.iter().any(is_twin))
        .then(|| then(field))
    }

    /// Whether this value, in this place, can only name something that the run made.
    pub(super) fn is_own_key(&self, at: usize, link: usize, field: &Field, thing: &Thing) -> bool {
        let want = self.want(at);
        if at + 1 < self.profile.keys {
            let is_named_below = self
                .picks
                .iter()
                .any(|pick| pick.thing.as_ref().is_some_and(|other| std::ptr::eq(&**other, thing)));
            return thing.is_own() && (field.is_new_key || is_named_below);
        }
        if !field.is_new_key || names_nothing(&field.value) {
            return field.is_new_key;
        }
        // Our 7 is someone else's 7 in another collection, or under another of its numbers.
        let pool = self.memory.catalogue.pool(thing.pool);
        let is_made_at_home =
            |maker: &OpId| Some(self.memory.graph.profile(*maker).route) == want.home;
        let is_right_kind = pool.route == want.home
            || want.fancies(&pool.nouns[0]) >= 0.9 && !want.makers.iter().any(is_made_at_home);
        let links = &self.memory.slots[want.slot].links;
        let is_better = |other: &Field| {
            links
                .iter()
                .any(|rival| rival.column == Some(other.column) && rival.prior > links[link].prior)
        };
        let has_own_parent = thing.parents().any(|parent| parent.is_own()) && self.profile.keys > 1;
        is_right_kind
            && (has_own_parent
                || links[link].is_given
                || !thing
                    .fields
                    .borrow()
                    .iter()
                    .any(|other| other.value.is_number() && is_better(other)))
    }
}

//! Whose resources the keys in a path name.

use std::rc::Rc;

use super::review::{Review, Whose};
use crate::safety::owned::Owned;
use crate::safety::policy::{Effect, KeyVariable, ResourceKind};
use crate::safety::values::{is_inert, is_random_id, text_of};
use crate::safety::veto::{Mend, Veto};
use crate::safety::{path, path_values};

pub fn path(review: &mut Review) {
    let (rules, operation) = (review.rules, review.gate.api.operation(review.case.op));
    review.sent.path = path_values(rules, review.case);
    let mut keys: Vec<Whose> = (0..rules.keys.len()).map(|at| whose_key(review, at)).collect();
    let last = keys.len().saturating_sub(1);
    if rules.may_create && rules.home.is_some() && path::ends_in_key(operation) {
        // A key that is only known to be made up may be that of a resource already.
        let is_new = !review.gate.ownership.is_marked(&review.sent.path[last]);
        review.sent.has_new_key = matches!(keys[last], Whose::Nobodys);
        review.effect = if review.sent.has_new_key && (is_new || rules.is_true_creation) {
            Effect::Creates
        } else {
            review.effect
        };
        if let Some(value) = review.case.get(&rules.keys[last].place) {
            review.note_marker(
                &rules.keys[last].place,
                value,
                Some(operation.parameters[last].schema),
            );
        }
    }
    let addressed =
        keys.iter().enumerate().rposition(|(at, whose)| is_its_address(review, at, whose));
    for (at, whose) in keys.iter_mut().enumerate() {
        review.note(whose);
        match whose {
            Whose::Own(owned, _) => {
                // In another kind's place it names nothing, and a server may pass over that.
                review.is_inside |= addressed.is_some_and(|own| at <= own);
                review.sent.parents.push(owned.clone());
            }
            Whose::Nobodys | Whose::Given => {}
            Whose::Unknown if addressed.is_some_and(|own| at < own) || is_a_value(review, at) => {}
            Whose::Unknown if review.is_inside && is_a_name_inside(review, at) => {}
            Whose::Unknown if review.effect != Effect::Creates => {
                object_to_key(review, at, Veto::NotOwn)
            }
            Whose::Unknown if !review.gate.may_add_to_existing(rules, at) => {
                object_to_key(review, at, Veto::ExistingParent)
            }
            Whose::Unknown => {}
        }
    }
    let deepest = rules.keys.iter().rposition(|key| key.names_one).map(|at| (at, &keys[at]));
    if let Some((at, Whose::Own(owned, _))) = deepest {
        // `DELETE /teams/{id}/members/{user}` takes the user out, and does not delete it.
        let is_relation =
            !is_its_address(review, at, &keys[at]) || review.sent.parents.len() > 1 + owned.depth();
        review.target = Some(owned.clone()).filter(|_| !is_relation);
    }
}

fn object_to_key(review: &mut Review, at: usize, veto: Veto) {
    review.object(veto, Mend::Unname(review.rules.keys[at].place.clone()));
}

fn whose_key(review: &Review, at: usize) -> Whose {
    let (key, ownership) = (&review.rules.keys[at], &review.gate.ownership);
    let Some(value) = review.case.get(&key.place) else { return Whose::Unknown };
    let schema = review.gate.api.operation(review.case.op).parameters[at].schema;
    // Several keys in one variable must each name nothing.
    if let Some(items) = value.as_array() {
        let is_harmless =
            |item| text_of(item).is_some_and(|text| is_inert(&text) && ownership.is_marked(&text));
        return if items.iter().all(is_harmless) { Whose::Nobodys } else { Whose::Unknown };
    }
    let addressed = ownership.at(key.collection, &review.sent.path[..=at]);
    match (review.whose(&key.place, value, Some(schema)), addressed) {
        (Whose::Own(..) | Whose::Nobodys, Some(owned)) => Whose::Own(owned, false),
        (Whose::Unknown | Whose::Given, Some(owned)) if ownership.has_its_id(&owned) => {
            Whose::Own(owned, true)
        }
        (whose, _) => whose,
    }
}

/// Whether the keys up to this one are where a resource of the run's own was made.
fn is_its_address(review: &Review, at: usize, whose: &Whose) -> bool {
    let Whose::Own(owned, _) = whose else { return false };
    let (key, values) = (&review.rules.keys[at], &review.sent.path);
    let is_same = |other: Rc<Owned>| Rc::ptr_eq(&other, owned);
    let is_its_kind = review
        .gate
        .policy
        .of(owned.creation())
        .subject
        .is_some_and(|kind| kinds(review, key).contains(&kind));
    let ownership = &review.gate.ownership;
    ownership
        .at(key.collection, &values[..=at])
        .or_else(|| ownership.at_address(&values[at]))
        .is_some_and(is_same)
        || is_its_kind && values[..at].iter().all(|above| owned.has(above))
}

fn kinds<'r>(review: &'r Review, key: &KeyVariable) -> &'r [ResourceKind] {
    &review.gate.policy.collections.get(key.collection).kinds
}

/// A mode, a date or a count. One that a reply gave is an id all the same.
fn is_a_value(review: &Review, at: usize) -> bool {
    let key = &review.rules.keys[at];
    let is_derived =
        review.case.origin(&key.place).is_some_and(|origin| origin.derivation().is_some());
    !(key.names_one || is_derived && looks_global(&review.sent.path[at]))
}

/// A name means something only within its parent. An id may mean the same under any parent,
/// since many servers do not check that the two belong together.
fn is_a_name_inside(review: &Review, at: usize) -> bool {
    let (key, text) = (&review.rules.keys[at], &review.sent.path[at]);
    let is_final = at + 1 == review.rules.keys.len()
        && (review.rules.removes_item
            || path::ends_in_key(review.gate.api.operation(review.case.op)));
    !is_final && is_a_fixture(review, at)
        || !looks_global(text)
            && is_inert(text)
            && is_a_local_name(review, kinds(review, key)[0], text)
}

/// A name of a kind that nobody can make, such as an environment: it says where, not what.
pub fn is_a_fixture(review: &Review, at: usize) -> bool {
    let (key, text) = (&review.rules.keys[at], &review.sent.path[at]);
    !looks_global(text) && is_inert(text) && !review.gate.can_make_key(review.case.op, &key.place)
}

/// Whether no resource outside the run's own is known by this name, or one inside is too.
pub fn is_a_local_name(review: &Review, kind: ResourceKind, text: &str) -> bool {
    let existing = &review.gate.ownership.existing;
    let is_shown_inside =
        |parent: &Rc<Owned>| existing.has_below(parent.entry(), text) || parent.has(text);
    !existing.has_at_top(kind, text)
        && (!existing.has_key(text) || review.sent.parents.iter().any(is_shown_inside))
}

/// A number, a UUID or an object id. A checksum is a name for its content.
pub(super) fn looks_global(text: &str) -> bool {
    let is_checksum =
        matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    text.parse::<f64>().is_ok() || is_random_id(text) && !is_checksum
}

//! What the query, the headers and the body of a change may name.

use std::rc::Rc;

use super::address::looks_global;
use super::leaves::Leaf;
use super::review::{Review, Whose, is_set};
use super::{address, content};
use crate::document::{Location, Method};
use crate::exchange::Signed;
use crate::names::Words;
use crate::safety::owned::Owned;
use crate::safety::policy::{Aim, Effect, Meaning};
use crate::safety::values::{is_random_id, text_of};
use crate::safety::veto::{Mend, Veto};
use crate::schema::Type;

/// A change with a key in its path. If it lists resources that the run made there, the path
/// may be another's: it then only says where they are.
pub fn keyed_change(review: &mut Review, leaves: &[Leaf]) {
    let operation = review.gate.api.operation(review.case.op);
    let in_path = std::mem::take(&mut review.objections);
    let mut listed = Vec::new();
    for leaf in leaves {
        in_change(review, leaf);
        if leaf.input.is_bulk(operation)
            && let Whose::Own(owned, _) = review.whose_leaf(leaf)
        {
            listed.push(owned);
        }
    }
    let is_theirs = |owned: &Rc<Owned>| {
        let mut keys = review.sent.path.iter().enumerate();
        keys.all(|(at, key)| owned.has(key) || at > 0 && address::is_a_fixture(review, at))
    };
    let is_narrow =
        |leaf: &Leaf| leaf.input.is_essential || !leaf.input.is_filter || !is_set(leaf.value);
    let is_bulk = !listed.is_empty() && listed.iter().all(is_theirs) && !review.rules.removes_item;
    if !(is_bulk && leaves.iter().all(is_narrow) && content::is_body_as_declared(review)) {
        review.objections.extend(in_path);
    }
    // What is taken out of another resource is not deleted.
    review.selected.extend(listed.into_iter().filter(|_| is_bulk));
}

/// One value in a change whose target is settled.
pub fn in_change(review: &mut Review, leaf: &Leaf) {
    if content::check_flag(review, leaf) {
        return;
    } else if may_take_an_address(review, leaf) {
        return review.object_to(leaf, Veto::NotOwn, Mend::Unname);
    }
    let Some(text) = text_of(leaf.value).filter(|text| !text.is_empty()) else { return };
    let existing = &review.gate.ownership.existing;
    let is_action =
        !matches!(review.gate.api.operation(review.case.op).method, Method::Put | Method::Patch);
    // What the resource refers to already, it may go on referring to.
    let is_held = review
        .target
        .as_ref()
        .is_some_and(|target| !is_action && target.has_in(leaf.input.place.name(), &text))
        || review.sent.path.iter().any(|key| *key == text) && !looks_global(&text);
    let is_suspect = match leaf.input.meaning {
        // Zero is how many APIs say that there is none.
        Meaning::Id(_) => *leaf.value != 0,
        Meaning::OwnId => true,
        Meaning::Name(kind) => !content::is_scoped(review, kind, &text),
        Meaning::NaturalKey => {
            review.rules.subject.is_some_and(|kind| existing.has_at_top(kind, &text))
                || review.effect == Effect::Removes && existing.has_key(&text)
        }
        _ if is_action && (text == "*" || Words::is_everything(&text)) => {
            return review.object_to(leaf, Veto::ReachesOthers, Mend::Omit);
        }
        _ => is_random_id(&text) && existing.has_key(&text),
    };
    if is_suspect && !is_held && matches!(review.whose_leaf(leaf), Whose::Unknown) {
        review.object_to(leaf, Veto::NotOwn, Mend::Unname);
    } else if leaf.input.is_listed && content::is_given(review, leaf) {
        review.sent.takes_in_others = true;
    }
}

/// A resource that is found by its name may overwrite another by being renamed.
fn may_take_an_address(review: &mut Review, leaf: &Leaf) -> bool {
    let (Some(target), Some(key)) = (&review.target, review.sent.path.last()) else { return false };
    let field = leaf.input.place.name();
    let is_kept = text_of(leaf.value).is_some_and(|text| target.has_in(field, &text));
    leaf.input.meaning == Meaning::NaturalKey
        && !(leaf.value.is_null() || is_kept || looks_global(key) || review.rules.is_allowed)
        && (review.gate.ownership.is_marked(key) || target.may_be_named_after(field, key))
        && target.depth() == 0
        && matches!(review.whose_leaf(leaf), Whose::Unknown)
}

/// A change whose path names nothing must name what it changes, and hold nothing wider.
pub fn bulk_change(review: &mut Review, leaves: &[Leaf]) {
    let selectors = match &review.rules.aim {
        Aim::Selectors(selectors) => &selectors[..],
        _ => &[],
    };
    let mut is_aimed = false;
    for leaf in leaves {
        let input = &leaf.input;
        if selectors.contains(&input.place) {
            // A server may ignore what it cannot read, and then reach everything.
            let is_read = input.schema.is_some()
                && content::shape(review, leaf).types.allows(Type::of(leaf.value))
                && (input.place.location != Location::Body || content::is_body_as_declared(review));
            match review.whose_leaf(leaf) {
                Whose::Unknown => review.object_to(leaf, Veto::NotOwn, Mend::Unname),
                Whose::Own(owned, _)
                    if matches!(input.meaning, Meaning::OwnId | Meaning::NaturalKey) =>
                {
                    review.selected.push(owned);
                    is_aimed |= is_read;
                }
                // An id of no known kind may be that of the request itself.
                Whose::Nobodys if input.meaning == Meaning::Id(None) => {}
                Whose::Nobodys
                    if leaf.value.is_number()
                        && leaf.value.as_u64().is_none_or(|id| id > i32::MAX as u64) => {}
                _ => is_aimed |= is_read,
            }
        } else if (input.is_open_ended
            || input.is_filter && !input.is_essential && input.meaning != Meaning::Command)
            && is_set(leaf.value)
            && !content::is_given(review, leaf)
            && !review.rules.is_allowed
        {
            review.object_to(leaf, Veto::ReachesOthers, Mend::Omit);
        } else {
            in_change(review, leaf);
        }
    }
    review.sent.references.clone_from(&review.selected);
    let is_signing_out = review.case.signed == Signed::WithSpareToken;
    if !is_aimed && !is_signing_out {
        // Another command may well be a read or a creation.
        let is_command =
            |leaf: &&Leaf| matches!(leaf.input.meaning, Meaning::Command | Meaning::Variety);
        let command =
            leaves.iter().filter(is_command).find(|_| review.effect != review.rules.effect);
        review.object(
            Veto::Unaimed,
            command.map_or(Mend::Nothing, |leaf| Mend::Unname(leaf.input.place.clone())),
        );
    }
}

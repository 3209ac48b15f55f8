//! What holds for the query, the headers and the body of any request that writes.

use super::address;
use super::address::looks_global;
use super::leaves::Leaf;
use super::review::{Review, Whose, is_set};
use crate::exchange::Place;
use crate::safety::policy::{Effect, Meaning, ResourceKind};
use crate::safety::values::SMALLEST_UNUSED_NUMBER;
use crate::safety::veto::{Mend, Veto};
use crate::schema::{Schemas, Shape};

/// Says whether the leaf has been dealt with.
pub fn check_flag(review: &mut Review, leaf: &Leaf) -> bool {
    let is_wide = match leaf.input.meaning {
        Meaning::ReachesOthers => true,
        Meaning::ClearsTheWay => !review.is_inside,
        Meaning::SignIn => return check_sign_in(review, leaf),
        Meaning::Rank => return check_rank(review, leaf),
        _ => return false,
    };
    if is_wide && is_set(leaf.value) && !is_given(review, leaf) && !review.rules.is_allowed {
        review.object_to(leaf, Veto::ReachesOthers, |place| Mend::Set(place, false.into()));
    }
    true
}

/// Among existing resources, one of the run's own goes last, where it moves none of them.
fn check_rank(review: &mut Review, leaf: &Leaf) -> bool {
    let has_own_parent = match review.effect {
        Effect::Creates => review.is_inside,
        _ => review.target.as_ref().is_some_and(|target| target.depth() > 0),
    };
    let is_early = leaf.value.as_f64().is_some_and(|rank| rank < SMALLEST_UNUSED_NUMBER as f64);
    if is_early
        && !has_own_parent
        && review.rules.subject.is_some_and(|kind| review.gate.ownership.existing.is_ranked(kind))
        && !is_given(review, leaf)
        && !review.rules.is_allowed
    {
        review.object_to(leaf, Veto::ReachesOthers, Mend::Unname);
    }
    true
}

/// Wrong passwords would lock other people out, and a new one the run.
fn check_sign_in(review: &mut Review, leaf: &Leaf) -> bool {
    let is_password =
        |place: &Place| review.gate.ownership.names.of(place.name()).words.says_password();
    let is_name = leaf.value.as_str().is_some_and(|name| !name.trim().is_empty())
        && !is_password(&leaf.input.place);
    let has_its_password =
        || review.case.origins().any(|(place, origin)| origin.is_given() && is_password(&place));
    if !review.rules.signs_in {
        review.object_to(leaf, Veto::SignIn, Mend::Omit);
    } else if is_name {
        match review.whose(&leaf.input.place, leaf.value, leaf.input.schema) {
            Whose::Given if has_its_password() => {}
            Whose::Given | Whose::Unknown => review.object_to(leaf, Veto::SignIn, Mend::Unname),
            _ => {}
        }
    }
    true
}

/// Whether it is a name within the resource of the run's own that the path leads into.
pub fn is_scoped(review: &Review, kind: ResourceKind, text: &str) -> bool {
    let collections = &review.gate.policy.collections;
    let is_below = |id: &_| {
        review.rules.keys.iter().any(|key| collections.get(*id).above.contains(&key.collection))
    };
    review.is_inside
        && !looks_global(text)
        && collections.facts(kind).collections.iter().any(is_below)
        && address::is_a_local_name(review, kind, text)
}

pub fn is_given(review: &Review, leaf: &Leaf) -> bool {
    review.rules.is_given(review.case, &leaf.input.place)
}

pub fn shape<'r>(review: &'r Review, leaf: &Leaf) -> &'r Shape {
    review.gate.api.schemas.shape(leaf.input.schema.unwrap_or(Schemas::ANY))
}

pub fn is_body_as_declared(review: &Review) -> bool {
    let declared =
        review.gate.api.operation(review.case.op).body.iter().flat_map(|body| &body.content);
    review.case.body.as_ref().is_some_and(|body| {
        body.sent_as.is_none()
            && !body.value.is_null()
            && (review.case.mutation.is_none()
                || declared.into_iter().any(|media| media.media_type == body.media_type))
    })
}

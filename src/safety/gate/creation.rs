//! What the query, the headers and the body of a creation may name.

use serde_json::Value;

use super::address::looks_global;
use super::content;
use super::leaves::Leaf;
use super::review::{Review, Whose};
use crate::exchange::{Origin, Place, Segment};
use crate::names::intents::says_idempotency;
use crate::safety::policy::{Meaning, ResourceKind, commanded};
use crate::safety::values::{hash_of, is_random_id, text_of};
use crate::safety::veto::{Mend, Veto};

/// A made-up key of this length is unlikely to be taken, where no longer one is accepted.
const SHORTEST_UNLIKELY: usize = 5;
const LONGEST_WORD: usize = 40;

pub fn creation(review: &mut Review, leaves: &[Leaf]) {
    let body = review.case.body.as_ref();
    let parameters = review.case.parameters.iter().map(|one| (&one.name, &one.value));
    let (keys, parameters): (Vec<_>, Vec<_>) = parameters.partition(|it| says_idempotency(it.0));
    review.sent.idempotency_key = keys.first().map(|(_, key)| hash_of(key));
    review.sent.fingerprint = Some(hash_of((
        body.map(|body| (&body.value, &body.sent_as, &body.media_type)),
        parameters,
        review.case.signed as u8,
    )));
    let has_new_key = review.sent.has_new_key
        || leaves.iter().any(|leaf| {
            matches!(leaf.input.meaning, Meaning::NaturalKey | Meaning::OwnId)
                && matches!(
                    review.whose(&leaf.input.place, leaf.value, leaf.input.schema),
                    Whose::Nobodys | Whose::Own(..) | Whose::Given
                )
        });
    let upserts = review.gate.upserts(review.case.op) && !review.is_inside;
    let is_main = |leaf: &Leaf| leaf.input.is_top_level && leaf.input.is_essential;
    // What is said of a resource of the run's own is the run's own to overwrite.
    let is_anchored = has_new_key
        || review.is_inside
        || leaves.iter().filter(|leaf| is_main(leaf)).any(|leaf| {
            matches!(leaf.input.meaning, Meaning::Id(_) | Meaning::Name(_))
                && matches!(review.whose_leaf(leaf), Whose::Own(..) | Whose::Given)
        });
    let duplicates = &review.gate.ownership.duplicates[review.case.op.0];
    // An upsert finds its resource by something, which may be any value that it needs.
    let lacks_a_key = upserts && !is_anchored && !duplicates.merges;
    // Until a creation is seen not to upsert, the document's example may be somebody's key.
    let shuns_examples =
        !is_anchored && !duplicates.is_plain && !review.gate.is_failing(review.case.op);
    for leaf in leaves {
        if content::check_flag(review, leaf) {
            continue;
        }
        let Some(text) = text_of(leaf.value) else { continue };
        if text.is_empty() {
            // It refers to nothing, but an upsert may find an existing resource by it.
            if upserts && leaf.input.meaning == Meaning::NaturalKey || is_main(leaf) && lacks_a_key
            {
                check_natural_key(review, leaf, &text);
            }
            continue;
        }
        match leaf.input.meaning {
            Meaning::Command | Meaning::Variety
                if !leaf.input.is_top_level && commanded(Meaning::Variety, &text).is_some() =>
            {
                review.object_to(leaf, Veto::Unaimed, Mend::Unname)
            }
            Meaning::OwnId if matches!(review.whose_leaf(leaf), Whose::Unknown) => {
                // Under a parent of the run's own, an id that is a name is that parent's alone.
                let is_local = review.is_inside
                    && !looks_global(&text)
                    && !review.gate.ownership.existing.has_key(&text);
                if !is_local {
                    review.object_to(leaf, Veto::NaturalKey, Mend::Unname);
                }
            }
            // A number that nothing had is known again in the reply, as a made-up word is.
            Meaning::OwnId if matches!(review.whose_leaf(leaf), Whose::Nobodys) => {
                review.sent.words.push((leaf.input.place.name().to_owned(), text.to_string()))
            }
            Meaning::OwnId => {}
            Meaning::NaturalKey => check_natural_key(review, leaf, &text),
            Meaning::Id(kind) => check_reference(review, leaf, kind, &text, lacks_a_key),
            Meaning::Name(kind) if !content::is_scoped(review, kind, &text) => {
                check_reference(review, leaf, Some(kind), &text, lacks_a_key)
            }
            Meaning::Name(_) => {}
            _ if is_random_id(&text) && review.gate.ownership.existing.has_key(&text) => {
                check_reference(review, leaf, None, &text, lacks_a_key)
            }
            _ if is_main(leaf) && lacks_a_key => check_natural_key(review, leaf, &text),
            _ if is_main(leaf) && shuns_examples && is_an_example(review, leaf) => {
                review.object_to(leaf, Veto::NaturalKey, Mend::Unname)
            }
            _ => {
                check_value(review, leaf, &text, upserts, has_new_key);
                if is_made_up_word(review, leaf, &text) {
                    review.sent.words.push((leaf.input.place.name().to_owned(), text.to_string()));
                }
                if !is_in_an_address(review, leaf) {
                    continue;
                }
            }
        }
        review.sent.keys.push((leaf.input.place.name().to_owned(), text.into_owned()));
    }
}

/// Many APIs overwrite the resource that has the key already.
fn check_natural_key(review: &mut Review, leaf: &Leaf, text: &str) {
    let (op, ownership) = (review.case.op, &review.gate.ownership);
    review.sent.natural_keys.push(leaf.input.place.clone());
    let is_taken =
        review.rules.subject.is_some_and(|kind| ownership.existing.has_at_top(kind, text));
    if review.is_inside && !is_taken
        || ownership.duplicates[op.0].harmless.contains(&leaf.input.place)
            && !review.gate.upserts(op)
        || !matches!(review.whose_leaf(leaf), Whose::Unknown)
    {
        return;
    }
    // Where no unguessable key is accepted, one that the list does not show must do.
    let origin = review.case.origin(&leaf.input.place);
    let is_unlikely =
        text.len() >= SHORTEST_UNLIKELY && origin.is_some_and(|origin| origin.is(&Origin::FRESH));
    let is_free = !is_stated(review, leaf)
        && origin.is_some_and(|origin| origin.derivation().is_none())
        && !ownership.existing.has_key(text)
        && !is_told_by(review, leaf, text)
        && (is_unlikely || review.gate.has_listed(review.rules) && !review.gate.upserts(op));
    if !(is_free && review.gate.is_failing(op)) {
        review.object_to(leaf, Veto::NaturalKey, Mend::Unname);
    }
}

/// Any field may be what the API upserts by, so it repeats no value that tells a resource apart.
fn check_value(review: &mut Review, leaf: &Leaf, text: &str, upserts: bool, has_new_key: bool) {
    let op = review.case.op;
    let is_chosen = !content::shape(review, leaf).enumeration.is_empty()
        || leaf.value.is_number() && text.len() < 4;
    let is_cleared = review.gate.ownership.duplicates[op.0].is_plain
        || is_chosen
        || has_new_key && review.gate.is_failing(op);
    if leaf.input.is_top_level
        && !review.is_inside
        && (upserts && !(has_new_key && is_chosen) || !is_cleared)
        && is_told_by(review, leaf, text)
        && !content::is_given(review, leaf)
    {
        review.object_to(leaf, Veto::NaturalKey, Mend::Unname);
    }
}

/// A creation refers to the run's own resources, and to others only where it can make none.
fn check_reference(
    review: &mut Review,
    leaf: &Leaf,
    kind: Option<ResourceKind>,
    text: &str,
    upserts: bool,
) {
    match review.whose_leaf(leaf) {
        Whose::Own(owned, _) => return review.sent.references.push(owned),
        Whose::Nobodys => return,
        Whose::Unknown if *leaf.value == 0 => return,
        Whose::Given => return review.sent.takes_in_others |= leaf.input.is_listed,
        Whose::Unknown => {}
    }
    let name = review.gate.ownership.names.of(leaf.input.place.name());
    let is_like_itself = name.id_of.as_ref().unwrap_or(&name.words).is_pointer();
    let kind = review
        .gate
        .ownership
        .existing
        .kind_of(text)
        .or(kind)
        .or(review.rules.subject.filter(|_| is_like_itself));
    // Its parents were judged with its path, and a parent's own references come with it.
    let is_inherited =
        review.sent.parents.iter().any(|parent| parent.has_in(leaf.input.place.name(), text))
            || review.rules.keys.iter().zip(&review.sent.path).any(|(key, value)| {
                value == text
                    && (!looks_global(text)
                        || is_random_id(text)
                        || kind.is_some_and(|kind| {
                            review.gate.policy.collections.get(key.collection).kinds.contains(&kind)
                        }))
            });
    if is_inherited {
        return;
    }
    let moves_it = leaf.input.is_listed && !leaf.input.is_essential;
    let is_forbidden =
        upserts || moves_it || !review.gate.may_refer_to_existing(review.rules, kind);
    let list =
        list_that_may_be_empty(review, leaf).filter(|_| !review.gate.is_failing(review.case.op));
    if let Some(list) = list.filter(|_| !is_forbidden) {
        review.object(Veto::ExistingParent, Mend::Set(list, Value::Array(Vec::new())));
    } else if is_forbidden {
        review.object_to(leaf, Veto::ExistingParent, Mend::Unname);
    } else {
        review.sent.takes_in_others |= leaf.input.is_listed;
        check_value(review, leaf, text, review.gate.upserts(review.case.op), true);
    }
}

fn list_that_may_be_empty(review: &Review, leaf: &Leaf) -> Option<Place> {
    let (gate, place) = (review.gate, &leaf.input.place);
    let list = place.parent().filter(|_| place.segments.last() == Some(&Segment::Items))?;
    let schema = gate.inputs.at(&gate.api, &gate.policy, review.case.op, &list).schema?;
    (gate.api.schemas.shape(schema).min_items.unwrap_or(0) == 0).then_some(list)
}

/// One of the document's values, in a place that could hold an unguessable one.
fn is_an_example(review: &Review, leaf: &Leaf) -> bool {
    let shape = content::shape(review, leaf);
    shape.examples.contains(leaf.value)
        && shape.enumeration.is_empty()
        && shape.maximum.is_none()
        && !content::is_given(review, leaf)
}

/// Too short to name a resource by, but not to know one by, in the field where it was sent.
fn is_made_up_word(review: &Review, leaf: &Leaf, text: &str) -> bool {
    let (shape, origin) = (content::shape(review, leaf), review.case.origin(&leaf.input.place));
    leaf.input.is_top_level
        && (SHORTEST_UNLIKELY..=LONGEST_WORD).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_lowercase())
        && origin.is_some_and(|origin| origin.is(&Origin::RANDOM))
        && shape.enumeration.is_empty()
        && shape.patterns.is_empty()
        && !is_stated(review, leaf)
        && review.case.is_meant_to_work()
}

/// Whether the document has the value, so that anybody may have sent it before.
fn is_stated(review: &Review, leaf: &Leaf) -> bool {
    let shape = content::shape(review, leaf);
    matches!(review.case.origin(&leaf.input.place), Some(Origin::Declared { .. }))
        || shape.examples.contains(leaf.value)
        || shape.default.as_ref() == Some(leaf.value)
}

/// Whether a path to the new resource has a variable of this name.
fn is_in_an_address(review: &Review, leaf: &Leaf) -> bool {
    let (collections, names) = (&review.gate.policy.collections, &review.gate.ownership.names);
    let mut homes =
        review.rules.subject.iter().flat_map(|&kind| &collections.facts(kind).collections);
    leaf.input.is_top_level
        && homes.any(|&id| collections.get(id).variable == names.of(leaf.input.place.name()).words)
}

fn is_told_by(review: &Review, leaf: &Leaf, text: &str) -> bool {
    let ownership = &review.gate.ownership;
    let field = &ownership.names.of(leaf.input.place.name()).words;
    review.rules.subject.is_some_and(|kind| ownership.existing.is_told_by(kind, field, text))
}

//! Every operator, with its values, intent and harshness. Reports and stores hold their names.

use serde_json::{Value, json};

use super::boundary::fits::{
    array, in_body, is, key, map, number, object, optional, piece, text, time,
};
use super::boundary::spot::Act::{self, Put};
use super::boundary::spot::HALF_CHARACTER;
use super::tuning::{OPTION_LIKE, PATH_LIKE};
use super::values;
use super::violation::changes::Situation;
use super::violation::values::Breach;
use crate::exchange::{Input, Intent, Place};
use crate::generate::{formatted, fresh_word};
use crate::safety::SMALLEST_UNUSED_NUMBER;
use crate::schema::{Shape, Type};
use crate::settings::MutationSettings;

pub struct Operator {
    pub name: &'static str,
    /// It may stop the server or hold it up, so it waits for the end of the run.
    pub is_harsh: bool,
    /// The chance that it finds something, before any result is in. Violations are not ranked.
    pub promise: f32,
    pub(super) technique: Technique,
}

pub(super) enum Technique {
    Boundary { description: &'static str, fits: Fits, act: Act },
    Violation { is_on: Switch, breaches: Breaches, keeps_pins: bool },
}

type Fits = fn(&Input, &Shape) -> usize;
type Switch = fn(&MutationSettings) -> bool;
type Breaches = fn(&Situation) -> Vec<Breach>;

impl Operator {
    pub fn intent(&self) -> Intent {
        match self.technique {
            Technique::Boundary { .. } => Intent::Pushing,
            Technique::Violation { .. } => Intent::RefusalExpected,
        }
    }
}

const fn mild(
    name: &'static str,
    description: &'static str,
    promise: f32,
    fits: Fits,
    act: Act,
) -> Operator {
    Operator {
        name,
        is_harsh: false,
        promise,
        technique: Technique::Boundary { description, fits, act },
    }
}

const fn harsh(
    name: &'static str,
    description: &'static str,
    promise: f32,
    fits: Fits,
    act: Act,
) -> Operator {
    Operator { is_harsh: true, ..mild(name, description, promise, fits, act) }
}

const fn violation(name: &'static str, is_on: Switch, breaches: Breaches) -> Operator {
    let technique = Technique::Violation { is_on, breaches, keeps_pins: false };
    Operator { name, is_harsh: false, promise: 0.0, technique }
}

/// A pinned value stays as it is, though the body around it may be made unreadable.
const fn unreadable(name: &'static str, is_on: Switch, breaches: Breaches) -> Operator {
    let technique = Technique::Violation { is_on, breaches, keeps_pins: true };
    Operator { technique, ..violation(name, is_on, breaches) }
}

#[rustfmt::skip]
pub static OPERATORS: &[Operator] = &[
    mild("optionAdded", "an optional value added", 0.03, optional, Act::Supply(0)),
    mild("optionsPaired", "two optional values added", 0.01, optional, Act::Supply(1)),
    mild("optionLeftOut", "an optional value left out", 0.02, |input, shape| in_body(optional(input, shape), input), Act::Omit),
    mild("enumValue", "another of the listed values", 0.03, |_, shape| shape.enumeration.len(), Put(|spot| spot.shape.enumeration.get(spot.variant).cloned())),
    mild("flag", "a flag set or cleared", 0.03, |_, shape| 2 * usize::from(is(shape, Type::Boolean)), Put(|spot| Some((spot.variant == 0).into()))),
    mild("repeated", "the same request again", 0.06, |input, _| usize::from(input.place == Place::body()), Act::Repeat),
    mild("rangeReversed", "a start after its end", 0.03, |input, shape| time(input, shape) | number(input, shape), Act::Span(-9)),
    mild("rangeEmpty", "a start equal to its end", 0.04, |input, shape| time(input, shape) | number(input, shape), Act::Span(0)),
    mild("rangeShortest", "a start next to its end", 0.02, |input, shape| time(input, shape) | number(input, shape), Act::Span(1)),
    mild("null", "null", 0.03, piece, Put(|_| Some(Value::Null))),
    mild("namesNothing", "a key that nothing has", 0.05, key, Put(|spot| match spot.value.as_str() {
        Some(text) if text.len() == 36 => formatted("uuid", spot.rng).map(Value::from),
        Some(_) => spot.with(""),
        None => Some(spot.rng.u32(SMALLEST_UNUSED_NUMBER as u32..2_000_000_000).into()),
    })),
    mild("emptyText", "an empty text", 0.03, text, Put(|_| Some("".into()))),
    mild("blankText", "a blank text", 0.015, text, Put(|_| Some(" ".into()))),
    mild("longText", "a text of 300 characters", 0.04, text, Put(|spot| spot.long(300))),
    mild("longerText", "a text of 4000 characters", 0.03, text, Put(|spot| spot.long(4000))),
    mild("longestAllowed", "a text of the greatest length allowed", 0.02, |input, shape| text(input, shape) * usize::from(shape.max_length.is_some_and(|most| most <= 10_000)), Put(|spot| {
        spot.long((spot.shape.max_length? as usize).saturating_sub(spot.value.as_str()?.len()))
    })),
    mild("punctuation", "a text with quotes and brackets", 0.03, text, Put(|spot| spot.with(" '\"\\([{*?:<"))),
    mild("pathLike", "a text that looks like a path", 0.02, text, Put(|spot| spot.with(PATH_LIKE))),
    mild("optionLike", "a text that starts with dashes", 0.015, text, Put(|spot| Some(format!("{OPTION_LIKE}{}", fresh_word(spot.rng)).into()))),
    mild("badEscape", "a text with a broken percent escape", 0.015, text, Put(|spot| spot.with("%zz%"))),
    mild("oddLetters", "a text with unusual letters", 0.02, text, Put(|spot| spot.with("ßİ\u{202e}\u{1f980}"))),
    mild("numberAsText", "a huge number as text", 0.02, text, Put(|_| Some("99999999999999999999".into()))),
    mild("halfCharacter", "half of a surrogate pair", 0.04, |input, shape| in_body(text(input, shape), input), Put(|spot| spot.appended(&HALF_CHARACTER.to_string()))),
    mild("zero", "zero", 0.03, number, Put(|_| Some(0.into()))),
    mild("negative", "a negative number", 0.05, number, Put(|_| Some((-1).into()))),
    mild("onABound", "a number on its bound", 0.02, |input, shape| 2 * number(input, shape) * usize::from(shape.minimum.or(shape.maximum).is_some()), Put(|spot| spot.bound())),
    mild("past32Bits", "a number just past 32 bits", 0.06, number, Put(|_| Some((1_i64 << 31).into()))),
    mild("last64Bits", "the largest number of 64 bits", 0.04, number, Put(|_| Some(i64::MAX.into()))),
    mild("past64Bits", "a number just past 64 bits", 0.06, number, Put(|_| Some((1_u64 << 63).into()))),
    mild("hugeNumber", "a huge number", 0.03, number, Put(|_| Some(1e300.into()))),
    mild("fraction", "a tiny fraction", 0.02, number, Put(|_| Some(1e-7.into()))),
    mild("firstDay", "the first day of the calendar", 0.04, time, Put(|spot| spot.dated("0001-01-01", "00:00:00+23:00"))),
    mild("lastDay", "the last day of the calendar", 0.04, time, Put(|spot| spot.dated("9999-12-31", "23:59:59-23:00"))),
    mild("noSuchDay", "a day that the calendar lacks", 0.03, time, Put(|spot| spot.dated("0000-02-30", "23:59:60Z"))),
    mild("emptyList", "an empty list", 0.03, array, Put(|_| Some(json!([])))),
    mild("twinItems", "the same item twice", 0.03, array, Put(|spot| spot.value.get(0).map(|item| json!([item, item])))),
    mild("emptyObject", "an empty object", 0.03, object, Put(|_| Some(json!({})))),
    mild("oddMembers", "an object with odd members", 0.03, |input, shape| 3 * map(input, shape), Put(|spot| Some(match spot.variant {
        0 => json!({"": null, "a.b": [], "id": {}}),
        1 => json!({fresh_word(spot.rng): {fresh_word(spot.rng): [1e300, null]}}),
        _ => json!({fresh_word(spot.rng): HALF_CHARACTER.to_string()}),
    }))),
    mild("otherType", "a value of another type", 0.015, |input, shape| 4 * piece(input, shape), Put(|spot| {
        Some([json!([[]]), json!({"a": {}}), json!(7), json!("a")][spot.variant].clone())
    })),
    harsh("nul", "a text with a NUL", 0.25, text, Put(|spot| spot.appended("\0a"))),
    harsh("nulInMember", "an object with a NUL in it", 0.1, map, Put(|spot| Some(json!({fresh_word(spot.rng): "a\0b"})))),
    harsh("controls", "a text with control characters", 0.03, text, Put(|spot| spot.appended("\r\n\t\u{1}\u{7f}"))),
    harsh("hugeText", "a text of 70000 characters", 0.015, |input, shape| in_body(text(input, shape), input), Put(|spot| spot.long(70_000))),
    harsh("last32Bits", "the largest number of 32 bits", 0.015, number, Put(|_| Some(i32::MAX.into()))),
    harsh("harshValue", "a harsh value", 0.005, |input, shape| 2 * piece(input, shape), Put(|spot| spot.rng.choice(values::harsh()).cloned())),

    violation("dropRequired", |on| on.drop_required, |at| at.left_out()),
    violation("wrongLocation", |on| on.wrong_location, |at| at.moves()),
    violation("wrongType", |on| on.wrong_type, |at| at.forbidden_if(!at.is_body(), |to| to.other_types())),
    violation("outsideABound", |on| on.outside_a_bound, |at| at.forbidden(|to| to.outside_bounds())),
    violation("breakAnEnumeration", |on| on.break_an_enumeration, |at| at.forbidden(|to| to.off_the_list())),
    violation("breakAPattern", |on| on.break_a_pattern, |at| at.all_forbidden(|to| to.off_the_pattern())),
    violation("breakAFormat", |on| on.break_a_format, |at| at.forbidden(|to| to.near_misses())),
    violation("sendNull", |on| on.send_null, |at| at.forbidden_if(!at.is_body(), |to| to.null())),
    violation("sendEmpty", |on| on.send_empty, |at| at.forbidden_if(!at.is_in_path(), |to| to.empty())),
    violation("oversize", |on| on.oversize, |at| at.forbidden(|to| to.oversized())),
    violation("wrongRoot", |on| on.wrong_root, |at| at.forbidden_if(at.is_body(), |to| to.other_types())),
    violation("emptyBody", |on| on.empty_body, |at| at.no_bytes()),
    unreadable("notJson", |on| on.not_json, |at| at.spoilt_json()),
    unreadable("wrongContentType", |on| on.wrong_content_type, |at| at.labels()),
    violation("beyondItsWidth", |on| on.beyond_its_width, |at| at.forbidden(|to| to.beyond_width())),
];

#[cfg(test)]
mod tests {
    use super::OPERATORS;

    #[test]
    fn a_stored_name_finds_one_operator() {
        let names: std::collections::BTreeSet<_> = OPERATORS.iter().map(|one| one.name).collect();
        assert_eq!(names.len(), OPERATORS.len());
    }
}

//! Comparing values, allowing for what APIs normalise.

use std::cmp::Ordering;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::checks::rules::compare::text_of;

/// How summaries name the values that many languages take for false.
pub const FALSY: [&str; 3] = ["False", "Zero", "An empty value"];

const LONGEST_QUOTED: usize = 60;
const LENGTH_OF_A_DATE: usize = 10;

/// A date, or a time with no offset, is taken as UTC.
pub fn moment(value: &Value) -> Option<Timestamp> {
    let text = value.as_str().filter(|text| text.get(4..5) == Some("-"))?;
    let naive = || TimeZone::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
    text.parse().ok().or_else(naive)
}

/// Also of one in quotes.
pub fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok().filter(|it: &f64| it.is_finite()))
}

pub fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => true,
        Value::Array(items) => items.is_empty(),
        _ => value == "" || value.as_f64() == Some(0.0),
    }
}

/// Equal but for case, outer spaces, the order of a list, and how a number, a flag or a time is written.
pub fn is_same(one: &Value, other: &Value) -> bool {
    let plain = |value: &Value| match value {
        Value::Bool(flag) => u8::from(*flag).to_string(),
        _ => text_of(value).trim().to_lowercase(),
    };
    let whole = |value: &Value| plain(value).parse::<i128>().ok();
    if let (Value::Array(some), Value::Array(others)) = (one, other) {
        let is_in = |all: &[Value], item| all.iter().any(|it| is_same(it, item));
        return some.iter().all(|it| is_in(others, it)) && others.iter().all(|it| is_in(some, it));
    } else if let Some((one, other)) = whole(one).zip(whole(other)) {
        return one == other;
    } else if let Some((one, other)) = moment(one).zip(moment(other)) {
        return one.duration_since(other).abs() < SignedDuration::from_secs(1);
    }
    // A float of 32 bits is right to seven digits, and 2^53 is where one of 64 skips whole numbers.
    let is_close = |(one, other): (f64, f64)| {
        (one - other).abs() <= one.abs().min(1000.0) * 1e-7 && one.abs() < 9e15
    };
    plain(one) == plain(other)
        || text_of(one) == text_of(other)
        || number(one).zip(number(other)).is_some_and(is_close)
}

/// Whether a reply that shows this has lost what was sent.
pub fn is_lost(sent: &Value, shown: Option<&Value>) -> bool {
    let Some(shown) = shown else { return !is_empty(sent) };
    let is_nothing = |it: &Value| is_empty(it) && !it.is_number() && !it.is_boolean();
    // A server that has no null shows the zero of the type.
    let is_as_empty = sent.is_null() && is_empty(shown) || is_nothing(sent) && is_nothing(shown);
    let is_capped = sent.as_i64().zip(shown.as_i64()).is_some_and(|(sent, shown)| {
        (1..=sent / 100).contains(&shown)
            && shown != i64::from(sent as i32)
            && shown != i64::from(i32::MAX)
    });
    !is_same(sent, shown) && !is_as_empty && !is_capped
}

/// Of two numbers or two times. `None` for times that are too close to call.
pub fn order(one: &Value, other: &Value) -> Option<Ordering> {
    let Some((early, late)) = moment(one).zip(moment(other)) else {
        return number(one)?.partial_cmp(&number(other)?);
    };
    let is_date = |it: &Value| it.as_str().is_some_and(|text| text.len() == LENGTH_OF_A_DATE);
    // A date may stand for any moment of its day, in any zone.
    let margin = match is_date(one) == is_date(other) {
        true => SignedDuration::from_secs(2),
        false => SignedDuration::from_hours(40),
    };
    let has_fraction =
        [one, other].iter().any(|it| text_of(it).contains('.') && early.subsec_nanosecond() != 0);
    let is_exact = early == late && is_date(one) == is_date(other) && !has_fraction;
    (is_exact || early.duration_since(late).abs() >= margin).then(|| early.cmp(&late))
}

/// As JSON, or by its length if it is long.
pub fn quoted(value: Option<&Value>) -> String {
    match value {
        None => "nothing".to_owned(),
        Some(Value::String(text)) if text.chars().count() > LONGEST_QUOTED => {
            format!("a text of {} characters", text.chars().count())
        }
        Some(value) => value.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_apis_normalise_is_not_lost() {
        for (sent, shown, expected) in [
            (json!(" Ab "), json!("ab"), false),
            (json!(19.99), json!("19.990"), false),
            (json!(19.99), json!(19.989_999_771), false),
            (json!(19.99), json!(19.98), true),
            (json!(true), json!(1), false),
            (json!(false), json!(true), true),
            (json!(0), json!(null), true),
            (json!(""), json!(null), false),
            (json!(null), json!(0), false),
            (json!(["a", "b"]), json!(["B", "a"]), false),
            (json!(9_007_199_254_740_993_i64), json!("9007199254740993"), false),
            (json!(9_007_199_254_740_993_i64), json!(9_007_199_254_740_992.0), true),
            (json!(5_000_000_007_i64), json!(705_032_711), true),
            (json!(5_000_000_007_i64), json!(1000), false),
            (json!("2031-03-01T12:00:00+05:30"), json!("2031-03-01T06:30:00.000Z"), false),
            (json!("2031-03-01T12:00:00+05:30"), json!("2031-03-01T12:00:00"), true),
        ] {
            assert_eq!(is_lost(&sent, Some(&shown)), expected, "{sent} as {shown}");
        }
        assert!(!is_lost(&json!(false), None) && is_lost(&json!("a"), None));
    }

    #[test]
    fn a_date_is_not_ordered_against_a_time_of_that_day() {
        assert_eq!(order(&json!("2031-03-01"), &json!("2031-03-01T12:00:00Z")), None);
        assert_eq!(order(&json!("2031-03-01"), &json!("2031-03-01")), Some(Ordering::Equal));
        assert_eq!(order(&json!(9), &json!("10")), Some(Ordering::Less));
    }
}

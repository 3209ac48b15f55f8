//! Sending a request like an earlier one, without its names being taken.

use fastrand::Rng;
use jiff::civil::Date;
use serde_json::Value;

use crate::exchange::{Origin, Place, TestCase};

/// The same values, as an ordinary request.
pub fn copy(case: &TestCase) -> TestCase {
    let mut copy = case.clone();
    (copy.mutation, copy.sequence) = (None, None);
    copy
}

/// Makes each fresh value anew, in the same form. Values that were equal stay equal.
pub fn refresh(case: &mut TestCase, rng: &mut Rng) {
    let parameters = case.parameters.iter().filter(|one| one.origin.is(&Origin::FRESH));
    let parameters = parameters.map(|one| Place::parameter(one.location, &one.name));
    let pieces = case.pieces.iter().filter(|piece| piece.origin.is(&Origin::FRESH));
    let places: Vec<Place> = parameters.chain(pieces.map(|piece| piece.place.clone())).collect();
    let mut refreshed: Vec<(Value, Value)> = Vec::new();
    for place in places {
        let Some(old) = case.get(&place).cloned() else { continue };
        let known = refreshed.iter().find(|(before, _)| *before == old).map(|(_, new)| new.clone());
        let new = known.unwrap_or_else(|| alike(&old, rng));
        case.set(&place, new.clone(), Origin::FRESH);
        refreshed.push((old, new));
    }
}

/// Changes letters to letters and digits to digits, sparing a scheme, a domain and an extension.
/// A date or a time gets another day of its month.
pub fn alike(value: &Value, rng: &mut Rng) -> Value {
    let Some(text) = value.as_str() else {
        let Some(number) = value.as_i64().filter(|number| *number >= 1000) else {
            return value.clone();
        };
        let lowest = 10_i64.pow(number.ilog10());
        return rng.i64(lowest..lowest.saturating_mul(2)).into();
    };
    if text.get(..10).is_some_and(|day| day.parse::<Date>().is_ok()) && text.get(7..8) == Some("-")
    {
        return format!("{}{:02}{}", &text[..8], rng.u8(1..=28), &text[10..]).into();
    }
    let start = text.find("://").map_or(0, |at| at + 3);
    let end = text[start..].find(['@', '.']).map_or(text.len(), |at| start + at);
    let is_hex =
        text.len() >= 16 && text.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    let change = |(at, letter): (usize, char)| match letter {
        // The version and variant of a UUID.
        _ if !(start..end).contains(&at)
            || is_hex && text.len() == 36 && (at == 14 || at == 19) =>
        {
            letter
        }
        'a'..='f' if is_hex => rng.char('a'..='f'),
        'A'..='F' if is_hex => rng.char('A'..='F'),
        'a'..='z' => rng.lowercase(),
        'A'..='Z' => rng.uppercase(),
        '1'..='9' => rng.char('1'..='9'),
        _ => letter,
    };
    text.char_indices().map(change).collect::<String>().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_or_a_time_is_renewed_as_a_valid_one() {
        let mut rng = Rng::with_seed(1);
        for old in ["2031-02-14", "2031-02-14T10:33:00Z"].repeat(50) {
            let new = alike(&old.into(), &mut rng);
            let (day, time) = new.as_str().unwrap().split_at(10);
            assert!(day.parse::<Date>().is_ok() && time == &old[10..], "{new}");
        }
    }
}

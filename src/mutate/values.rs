//! Values that make an API stumble. None is a working exploit, and none names a real host.

use std::sync::LazyLock;

use fastrand::Rng;
use serde_json::{Value, json};

use super::tuning::{FUZZED_TYPE_ONE_IN, FUZZED_WHOLE_ONE_IN};
use crate::document::Location;
use crate::generate::pick;
use crate::schema::{Shape, Type};
use crate::wire;

/// A word that is no number, no member of a list and the name of nothing.
pub(super) const NONSENSE: &str = "qzxwvkjq";

/// For each format, what almost is one. None names a real host.
pub(super) const NEAR_MISSES: [(&str, &[&str]); 9] = [
    ("date", &["2021-02-30", "2021-13-01", "2021-01"]),
    ("date-time", &["2021-02-30T10:00:00Z", "2021-01-15T25:61:00Z", "2021-01-15T"]),
    ("time", &["25:00:00Z", "10:61:00Z"]),
    ("email", &["someone.example.test", "someone@", "some@one@example.test"]),
    ("uuid", &["5d0c7a1e-93b4-4f6a-8c2d-7e1f0a9b3c4", "5d0c7a1e-93b4-4f6a-8c2d-7e1f0a9b3cxz"]),
    ("uri url", &["http//example.test/a b", "://example .test"]),
    ("ipv4", &["192.0.2.256", "192.0.2.1.1"]),
    ("ipv6", &["2001:db8::g", "2001:db8::1::2"]),
    ("hostname", &["some host.test", "host..test"]),
];

/// The fuzz values of one JSON type. Those of `Type::Null` are of every type, to be sent where
/// another is expected.
pub fn of(kind: Type) -> &'static [Value] {
    static LISTS: LazyLock<[Vec<Value>; 7]> = LazyLock::new(|| {
        [any(), booleans(), integers(), numbers(), strings(), arrays(), objects()].map(list)
    });
    &LISTS[kind as usize]
}

/// Values that may stop a server or hold it up: control characters, great length, great depth.
/// The fuzzing strategy never draws them; they are for the end of a run.
pub fn harsh() -> &'static [Value] {
    static LIST: LazyLock<Vec<Value>> = LazyLock::new(|| {
        list(json!([
            "b".repeat(5000),
            "\u{6f22}".repeat(3000),
            "9".repeat(5000),
            "c".repeat(70_000),
            vec![1; 5000],
            (0..100).fold(json!(1), |inner, _| json!([inner])),
            (0..100).fold(json!(1), |inner, _| json!({ "n": inner })),
            "bell\u{7}back\u{8}",
            "\u{1b}[0m",
            "del\u{7f}next\u{85}",
            "left\0right",
            "\0",
        ]))
    });
    &LIST
}

/// A fuzz value for a place. An object or an array mostly gets them inside instead.
pub fn fuzz(shape: &Shape, location: Location, rng: &mut Rng) -> Option<Value> {
    let kind = shape.main_type.unwrap_or(Type::String);
    let holds_more = matches!(kind, Type::Object | Type::Array) || !shape.alternatives.is_empty();
    if holds_more && rng.u8(..FUZZED_WHOLE_ONE_IN) > 0 {
        return None;
    }
    let kind = if rng.u8(..FUZZED_TYPE_ONE_IN) == 0 { Type::Null } else { kind };
    pick(rng, of(kind), |value| wire::can_travel(location, value)).cloned()
}

fn list(values: Value) -> Vec<Value> {
    match values {
        Value::Array(values) => values,
        other => vec![other],
    }
}

fn any() -> Value {
    json!([null, "", "word", -7, 0.25, true, [], [null], {}, { "": null }])
}

fn booleans() -> Value {
    json!([true, false, "true", "FALSE", "maybe", 0, 2])
}

fn integers() -> Value {
    let edges = [i8::MAX.into(), u8::MAX.into(), i16::MAX.into(), u16::MAX.into(), i32::MAX.into()];
    let edges = edges.into_iter().chain([u32::MAX.into(), 1_i64 << 53]);
    let mut all: Vec<Value> = edges.flat_map(|edge| [edge.into(), (edge + 1).into()]).collect();
    let below_i32 = i64::from(i32::MIN) - 1;
    all.extend(list(json!([0, -1, i32::MIN, below_i32, i64::MAX, i64::MIN, u64::MAX, 1e25, 2.5])));
    all.into()
}

fn numbers() -> Value {
    json!([0, -0.0, -1, -0.001, 0.1 + 0.2, 1e-320, 3.5e38, f64::MAX, f64::MIN, i64::MAX, "NaN"])
}

fn strings() -> Value {
    let blank = ["", " ", "  padded  ", "\t", "two\nlines", "\u{a0}", "\u{200b}", "\u{feff}start"];
    let other_types = [
        "null",
        "undefined",
        "true",
        "NaN",
        "-Infinity",
        "-3",
        "007",
        "1e400",
        "0x2f",
        "4,5",
        "[]",
        "{}",
        "{\"open\":",
        "98765432109876543210987654321",
    ];
    let unicode = [
        "\u{130}\u{df}\u{149}",
        "n\u{303}o\u{308}\u{301}",
        "\u{1f9ea}\u{1f469}\u{200d}\u{1f52c}",
        "\u{202e}desrever",
        "\u{645}\u{631}\u{62d}\u{628}\u{627}",
        "\u{664}\u{662}",
        "\u{ff21}\u{ff11}",
        "\u{ffff}",
        "\u{10ffff}",
    ];
    let markers = [
        "it's",
        "say \"so",
        "back\\",
        "`tick",
        "semi;colon",
        "%",
        "%zz",
        "%s%d",
        "%c3%28",
        "a&b=c",
        "a?b#c",
        "a/b",
        "a..b",
        "-dash",
        ".dot",
        "a:b",
        "a,b",
        "@",
        "(open",
        "[open",
        "+?",
        "<b>open",
        "&bad;",
        "]]>",
        "{{open",
        "${open",
        "{0}",
    ];
    let near_formats = [
        "0000-00-00",
        "2025-02-30",
        "9999-12-31T23:59:59Z",
        "0001-01-01T00:00:00+14:00",
        "2025-06-30T25:61:61Z",
        "00000000-0000-0000-0000-000000000000",
        "@example.com",
        "https://",
        "https://[example.invalid",
        "unknown://example.invalid:99999",
        "192.0.2.256",
    ];
    let all = [&blank[..], &other_types, &unicode, &markers, &near_formats].concat();
    // Just past the commonest width of a text column.
    all.into_iter().map(str::to_owned).chain(["w".repeat(256)]).collect()
}

fn arrays() -> Value {
    json!([[], [null], [[]], [{}], [""], [-7, -7], ["same", "same"], [-7, "mixed", false, null]])
}

fn objects() -> Value {
    json!([{}, { "": "" }, { "unknown": null }, { "a.b": { "c": [] } }, { "$key": {} }, { "0": 0 }])
}

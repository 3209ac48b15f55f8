//! From JSON or YAML text to a value.

use std::fmt;

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess};
use serde_json::{Map, Value};
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::{DuplicateKeyPolicy, NonFiniteFloatPolicy};

/// The depth at which `serde_json` stops, too.
const MOST_LEVELS: usize = 128;
/// What aliases may copy in all, counted in keys, values and brackets.
const MOST_COPIED: usize = 1_000_000;

/// The error names the line and column.
pub fn read(text: &str) -> Result<Value, String> {
    let start = text.trim_start();
    if start.starts_with('<') {
        return Err("it is an HTML or XML page, not JSON or YAML; if it is a Swagger UI or Redoc \
            page, give the address of the document that it shows (often /openapi.json, \
            /v3/api-docs or /swagger.json)"
            .to_owned());
    }
    if !start.starts_with(['{', '[']) {
        return read_yaml(text);
    }
    // YAML forgives a trailing comma or a comment, but JSON's complaint is the one to show.
    serde_json::from_str(text).or_else(|error| match error.to_string() {
        said if said.starts_with("recursion limit") => {
            Err(format!("{} at line {}, column {}", too_deep(), error.line(), error.column()))
        }
        said => read_yaml(text).map_err(|_| format!("it is not valid JSON: {said}")),
    })
}

fn too_deep() -> String {
    format!("it is nested more than {MOST_LEVELS} levels deep")
}

fn read_yaml(text: &str) -> Result<Value, String> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        duplicate_keys: DuplicateKeyPolicy::LastWins,
        leading_zero_numbers_as_strings: true,
        allow_numeric_underscores: false,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        with_snippet: false,
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MOST_COPIED },
        // The limit on bytes bounds what the text itself holds.
        budget: serde_saphyr::budget! {
            max_depth: MOST_LEVELS,
            max_events: usize::MAX,
            max_nodes: usize::MAX,
            max_aliases: usize::MAX,
            max_merge_keys: usize::MAX,
            enforce_alias_anchor_ratio: false,
        },
    };
    let read = serde_saphyr::from_str_with_options(text, options);
    read.map(|Lenient(value)| value).map_err(|error| {
        let place =
            error.location().map(|at| format!(" at line {}, column {}", at.line(), at.column()));
        match error.budget_breach() {
            Some(BudgetBreach::Depth { .. }) => too_deep() + &place.unwrap_or_default(),
            Some(_) => format!("its YAML aliases expand too far{}", place.unwrap_or_default()),
            None => format!("it is not valid YAML: {error}"),
        }
    })
}

/// A value whose integers may be of any size.
struct Lenient(Value);

impl<'de> Deserialize<'de> for Lenient {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(Visitor).map(Self)
    }
}

struct Visitor;

macro_rules! scalars {
    ($($visit:ident($kind:ty) $(as $wider:ty)?),*) => {$(
        fn $visit<E>(self, scalar: $kind) -> Result<Value, E> {
            Ok(Value::from(scalar $(as $wider)?))
        }
    )*};
}

impl<'de> de::Visitor<'de> for Visitor {
    type Value = Value;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a value that JSON can hold")
    }

    scalars!(
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_i128(i128) as f64,
        visit_u128(u128) as f64,
        visit_f64(f64),
        visit_str(&str),
        visit_string(String)
    );

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Value, E> {
        Ok(String::from_utf8_lossy(bytes).into())
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut from: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(Lenient(item)) = from.next_element()? {
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut from: A) -> Result<Value, A::Error> {
        let mut members = Map::new();
        while let Some((Lenient(key), Lenient(value))) = from.next_entry()? {
            members.insert(if let Value::String(key) = key { key } else { key.to_string() }, value);
        }
        Ok(members.into())
    }
}

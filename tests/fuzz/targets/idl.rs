//! A rule between parameters.
#![no_main]

use serde_json::json;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(rule) = restest::generate::idl::parse(text) else { return };
    let values = [json!(0), json!(i64::MAX), json!("é"), json!(true), json!([1])];
    for name in rule.names() {
        assert!(!name.is_empty());
    }
    rule.holds(&|name| values.get(name.len() % 6));
});

//! The body of a 4xx reply.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let json = serde_json::from_str(text).ok();
    restest::feedback::field_errors(json.as_ref(), text);
});

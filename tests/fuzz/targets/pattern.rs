//! A regular expression that strings are built from.
#![no_main]

libfuzzer_sys::fuzz_target!(|pattern: &str| {
    restest::generate::matching(pattern, &mut fastrand::Rng::with_seed(0));
});

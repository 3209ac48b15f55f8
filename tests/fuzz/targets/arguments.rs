//! The words of an `@file`.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    match restest::cli::argument_files::split(text) {
        Ok(words) => assert!(words.concat().len() <= text.len()),
        Err(line) => assert!((1..=text.lines().count()).contains(&line)),
    }
});

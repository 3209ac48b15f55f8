//! A dictionary that cannot be read, and whether a run may go on without it.
//!
//! A pin such as a tenant or `dryRun` may be all that keeps a run from real data.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::settings::file::{Problem, UserFile};
use crate::text::nearest;

const HARMLESS_MEMBERS: [&str; 5] = ["version", "name", "description", "keyedBy", "values"];

pub struct Refusal {
    pub file: String,
    pub problem: Problem,
    pins: Pins,
}

enum Pins {
    None,
    /// Nothing of it could be read.
    Unknown,
    Some,
}

impl Refusal {
    pub fn unseen(path: &Path, problem: Problem) -> Self {
        Self { file: path.display().to_string(), problem, pins: Pins::Unknown }
    }

    pub fn of_text(path: &Path, text: &str, problem: Problem) -> Self {
        let pins = match () {
            _ if names_pins(text) || has_a_strange_section(text) => Pins::Some,
            // Binary, or left empty by a step that failed.
            _ if text.contains('\0') || text.trim().is_empty() => Pins::Unknown,
            _ => Pins::None,
        };
        Self { pins, ..Self::unseen(path, problem) }
    }

    /// The error that stops the run, if it must stop.
    pub fn check(&self, run_writes: bool) -> Result<(), Problem> {
        let why = match self.pins {
            Pins::Some => "this dictionary has pins, so nothing is sent without it",
            Pins::Unknown if run_writes => {
                "this dictionary may have pins, so a run that writes does not start without it"
            }
            _ => return Ok(()),
        };
        Err(Problem::new(&self.problem.place, format!("{} ({why})", self.problem.message)))
    }
}

/// Goes by the bare text, which may not parse, and allows for a slip in the section's own name.
fn names_pins(text: &str) -> bool {
    static KEY: LazyLock<Regex> = LazyLock::new(|| {
        let first_or_in_json =
            r#"(?mR)(?:^|[{,}\]])[\s\-"'“”‘’]*(\w+)["'“”‘’]?[ \t]*(?:[:=;{#]|$)"#;
        Regex::new(first_or_in_json).expect("a constant pattern")
    });
    KEY.captures_iter(text).map(|key| key[1].to_lowercase()).any(|key| {
        ["pinned", "unique"].iter().any(|name| strsim::damerau_levenshtein(name, &key) <= 1)
            || key == "pins"
            || key.starts_with("restler_") && !key.starts_with("restler_fuzzable")
    })
}

/// Such as `always:`, which may be the user's word for pins.
fn has_a_strange_section(text: &str) -> bool {
    UserFile::parse("", text).is_ok_and(|file| {
        let mut members = file.root.members().into_iter().flatten();
        file.root.get("keyedBy").is_some()
            && members
                .any(|(key, it)| it.members().is_some() && nearest(key, HARMLESS_MEMBERS).is_none())
    })
}

//! Every tunable number and switch, each defined once.
//!
//! To add a setting, add one entry to its group's file. To add a group, add a file with a
//! `group!` in it, a `mod` line, and a line to `groups!` below.

#[macro_use]
mod definition;
mod auth;
mod checks;
mod document;
pub mod duration;
mod engine;
pub mod file;
mod generation;
mod layers;
mod memory;
mod mutation;
mod print;
mod reach;
mod report;
mod schedule;
mod sequences;
mod value;
mod worked_out;

use std::collections::BTreeMap;
use std::fmt;

pub use definition::Definition;
pub use layers::find;
pub use value::Kind;

groups! {
    engine: EngineSettings,
    schedule: ScheduleSettings,
    generation: GenerationSettings,
    mutation: MutationSettings,
    sequences: SequencesSettings,
    memory: MemorySettings,
    document: DocumentSettings,
    checks: ChecksSettings,
    report: ReportSettings,
    reach: ReachSettings,
    auth: AuthSettings,
}

/// The layer that gave a setting its value. Later ones win.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SettingOrigin {
    Default,
    File,
    Environment,
    CommandLine,
    /// Follows from another setting that was given.
    WorkedOut,
}

impl fmt::Display for SettingOrigin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Default => "default",
            Self::File => "file",
            Self::Environment => "environment",
            Self::CommandLine => "command line",
            Self::WorkedOut => "worked out",
        })
    }
}

/// One setting as it is in force.
#[derive(Clone, Debug)]
pub struct Row {
    /// Such as `engine.maxConcurrency`.
    pub key: String,
    pub value: String,
    pub source: SettingOrigin,
}

impl Settings {
    /// Every setting with its value and where that came from, in print order.
    pub fn rows(&self) -> Vec<Row> {
        Self::definitions()
            .map(|definition| {
                let key = definition.key();
                Row { value: (definition.show)(self), source: self.origin(&key), key }
            })
            .collect()
    }

    /// Where the setting called `key` got its value.
    pub fn origin(&self, key: &str) -> SettingOrigin {
        self.origins.get(key).copied().unwrap_or(SettingOrigin::Default)
    }
}

type Origins = BTreeMap<String, SettingOrigin>;

//! A plan's strategies: as written, and checked.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::dictionary::RESERVED_NAME;
use super::{Strategy, StrategyKind, ValueSource};
use crate::settings::file::{Problem, UserFile};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StrategyEntry {
    /// A label that no other strategy has.
    name: String,
    /// The percentage of requests. Shares sum to 100.
    #[schemars(range(min = 1, max = 100))]
    share: u32,
    kind: StrategyKind,
    /// Asked in order; the first that has a value gives it.
    #[schemars(length(min = 1))]
    sources: Vec<SourceEntry>,
}

/// Has exactly one member.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("minProperties" = 1, "maxProperties" = 1))]
struct SourceEntry {
    source: Option<Word>,
    /// One dictionary, by the name in its file.
    dictionary: Option<String>,
    weighted: Option<Weights>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Word {
    Enum,
    Example,
    Default,
    Observed,
    Random,
    Dictionaries,
}

/// Picks among the sources that have a value. At least two weights, which sum to 100.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Weights {
    example: Option<u32>,
    random: Option<u32>,
    observed: Option<u32>,
    dictionaries: Option<u32>,
    default: Option<u32>,
    r#enum: Option<u32>,
    /// Dictionaries by name.
    dictionary: Option<BTreeMap<String, u32>>,
}

pub fn check(entries: &[StrategyEntry], file: &UserFile) -> Result<Vec<Strategy>, Problem> {
    let mut strategies: Vec<Strategy> = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        let index = index.to_string();
        let problem =
            |member, message: &str| file.problem(&["strategies", &index, member], message);
        if entry.name.trim().is_empty() || strategies.iter().any(|other| other.name == entry.name) {
            return Err(problem("name", "each strategy needs a name of its own"));
        }
        if !(1..=100).contains(&entry.share) {
            return Err(problem("share", "a share is 1 to 100; to turn a strategy off, remove it"));
        }
        if entry.sources.is_empty() {
            return Err(problem("sources", "give at least one source, such as `- source: random`"));
        }
        let sources = entry.sources.iter().enumerate().map(|(at, source)| {
            let path = ["strategies", &index, "sources", &at.to_string()];
            source.check().map_err(|message| file.problem(&path, message))
        });
        strategies.push(Strategy {
            name: entry.name.clone(),
            share: entry.share as u8,
            kind: entry.kind,
            sources: sources.collect::<Result<_, _>>()?,
        });
    }
    match entries.iter().map(|entry| entry.share).sum::<u32>() {
        100 => Ok(strategies),
        sum => {
            Err(file
                .problem(&["strategies"], format!("the shares sum to {sum}; make them sum to 100")))
        }
    }
}

impl SourceEntry {
    fn check(&self) -> Result<ValueSource, String> {
        match (self.source, &self.dictionary, &self.weighted) {
            (Some(word), None, None) => Ok(word.source()),
            (None, Some(name), None) => named(name),
            (None, None, Some(weights)) => weights.check(),
            _ => Err("a source has exactly one of `source`, `dictionary` and `weighted`".into()),
        }
    }
}

fn named(dictionary: &str) -> Result<ValueSource, String> {
    match dictionary {
        RESERVED_NAME => Err("the fuzz values are no dictionary; use `kind: fuzzing`".into()),
        name => Ok(ValueSource::Dictionary(name.into())),
    }
}

impl Word {
    fn source(self) -> ValueSource {
        match self {
            Self::Enum => ValueSource::Enum,
            Self::Example => ValueSource::Example,
            Self::Default => ValueSource::Default,
            Self::Observed => ValueSource::Observed,
            Self::Random => ValueSource::Random,
            Self::Dictionaries => ValueSource::Dictionaries,
        }
    }
}

impl Weights {
    /// The order is fixed, so that a seed means the same however the file lists them.
    fn check(&self) -> Result<ValueSource, String> {
        if self.dictionary.as_ref().is_some_and(BTreeMap::is_empty) {
            return Err(
                "`dictionary` names no dictionary; name one with its weight, or remove it".into()
            );
        }
        let words = [
            (ValueSource::Example, self.example),
            (ValueSource::Random, self.random),
            (ValueSource::Observed, self.observed),
            (ValueSource::Dictionaries, self.dictionaries),
            (ValueSource::Default, self.default),
            (ValueSource::Enum, self.r#enum),
        ];
        let mut group: Vec<_> =
            words.into_iter().filter_map(|(source, weight)| Some((source, weight?))).collect();
        for (name, weight) in self.dictionary.iter().flatten() {
            group.push((named(name)?, *weight));
        }
        if group.len() < 2 {
            return Err("`weighted` needs at least two sources; for one, write `source:`".into());
        }
        if group.iter().any(|(_, weight)| !(1..=100).contains(weight)) {
            return Err("a weight is 1 to 100; to turn a source off, remove it".into());
        }
        match group.iter().map(|(_, weight)| weight).sum::<u32>() {
            100 => Ok(ValueSource::Weighted(
                group.into_iter().map(|(source, weight)| (source, weight as u8)).collect(),
            )),
            sum => Err(format!("the weights sum to {sum}; make them sum to 100")),
        }
    }
}

impl ValueSource {
    /// Itself, or the members of its group.
    pub(super) fn members(&self) -> Vec<&Self> {
        match self {
            Self::Weighted(group) => group.iter().map(|(source, _)| source).collect(),
            single => vec![single],
        }
    }
}

//! From a bug to a regression test that needs no restest. It is made from the report alone.
//!
//! `builder` turns the recorded steps into a [`model::Test`], to which `faults` and `claims` add
//! what a sound API would answer. Each of `writers` then says that in one language.

mod builder;
mod claims;
mod faults;
mod lists;
mod model;
mod ownership;
pub(super) mod recorded;
mod requests;
mod rules;
mod values;
mod writers;

use heck::ToSnakeCase;
use serde::Serialize;

use self::model::{Test, TestHeading};
use super::model::{BugRow, Report};

/// Every exported file has this near its start.
pub const EXPORT_MARK: &str = "Exported by restest-rs";
const MOST_WORDS_IN_A_NAME: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Language {
    Sh,
    Hurl,
    Pytest,
    Arazzo,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ExportedTest {
    pub file_name: String,
    /// With a `gap`, one that always ends as a failed set-up; or none, where there is no such thing.
    pub text: Option<String>,
    /// What could not be expressed.
    pub gap: Option<String>,
    /// What its reader should know before trusting it.
    pub cautions: Vec<String>,
    /// Those of the environment that it needs besides `API_URL`.
    pub variables: Vec<String>,
}

impl Language {
    /// `report` is of the bug's own API.
    pub fn export(self, report: &Report, bug: &BugRow) -> ExportedTest {
        let mut words = bug.title.to_snake_case();
        words.retain(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        let words = words.split('_').filter(|it| !it.is_empty()).take(MOST_WORDS_IN_A_NAME);
        let heading = TestHeading {
            id: bug.id.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-"),
            name: words.collect::<Vec<_>>().join("_"),
            title: bug.title.clone(),
            seen: [&bug.summary].into_iter().chain(bug.details.first()).cloned().collect(),
        };
        let written =
            builder::test_of(report, bug).and_then(|it| Ok((self.write(&heading, &it)?, it)));
        let (text, gap, test) = match written {
            Ok((text, test)) => (Some(text), None, test),
            Err(gap) => (self.write_gap(&heading, &gap), Some(gap), Test::default()),
        };
        let variables = test.inputs.into_iter().map(|(name, _)| name).collect();
        ExportedTest {
            file_name: self.file_name(&heading.id),
            text,
            gap,
            cautions: test.cautions,
            variables,
        }
    }

    fn file_name(self, id: &str) -> String {
        match self {
            Self::Sh => format!("bug-{id}.sh"),
            Self::Hurl => format!("bug-{id}.hurl"),
            Self::Pytest => format!("test_{}.py", id.to_lowercase().replace('-', "_")),
            Self::Arazzo => format!("bug-{id}.arazzo.yaml"),
        }
    }
}

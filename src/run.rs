//! A run, resolved: everything that the actors are told before it starts.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::auth::Credentials;
use crate::document::Api;
use crate::exchange::time::Clock;
use crate::settings::Settings;
use crate::steering::Steering;
use crate::transport::Network;

pub struct Run {
    pub api: Arc<Api>,
    pub settings: Arc<Settings>,
    pub steering: Arc<Steering>,
    pub credentials: Arc<Credentials>,
    pub network: Network,
    /// From [`crate::schedule::standings`].
    pub standings: Vec<Standing>,
    /// With no final slash.
    pub base_url: String,
    pub clock: Clock,
    /// `None` runs until a signal.
    pub budget: Option<Duration>,
    pub seed: u64,
    pub destructive: bool,
    pub clean_up: bool,
    pub output: Output,
}

/// What is written, and how the result is judged.
#[derive(Clone, Debug, Default)]
pub struct Output {
    pub directory: PathBuf,
    pub store: bool,
    /// Where an earlier run's files are kept until this one has a good report.
    pub earlier_run: Option<PathBuf>,
    /// `--output json`.
    pub json_events: bool,
    pub formats: Vec<Format>,
    pub baseline: Option<crate::report::Baseline>,
    /// In percent.
    pub min_reach: Option<f64>,
    pub save_dictionary: Option<PathBuf>,
    /// The paths as typed.
    pub plan_file: Option<String>,
    pub settings_file: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Junit,
    Sarif,
    Har,
    Markdown,
    Wfc,
}

/// Whether a run may send to an operation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    Testable,
    Untestable(String),
    /// By the plan or a filter.
    LeftAlone,
    /// It could harm the run or the user's data, for this reason.
    HeldBack(String),
    /// Would be held back, but `--destructive` lets it go at the end.
    Last,
}

impl Standing {
    pub fn is_sent_to(&self) -> bool {
        matches!(self, Self::Testable | Self::Last)
    }
}

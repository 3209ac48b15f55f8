//! A run, resolved: everything that the actors are told before it starts.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::auth::Credentials;
use crate::baseline::Baseline;
use crate::checks::FaultCatalogue;
use crate::document::{Api, OpId};
use crate::exchange::time::Clock;
use crate::focus::Focus;
use crate::plugins::PluginCommand;
use crate::safety::{Eligibility, Policy};
use crate::settings::Settings;
use crate::steering::Steering;
use crate::transport::Network;

#[derive(Clone)]
pub struct Run {
    pub api: Arc<Api>,
    pub settings: Arc<Settings>,
    pub steering: Arc<Steering>,
    pub catalogue: Arc<FaultCatalogue>,
    pub credentials: Arc<Credentials>,
    pub network: Network,
    pub plugins: Vec<PluginCommand>,
    pub policy: Arc<Policy>,
    /// For each operation.
    pub eligibility: Vec<Eligibility>,
    /// `None` if the budget goes to all operations.
    pub focus: Option<Focus>,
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

impl Run {
    pub fn is_in_focus(&self, op: OpId) -> bool {
        self.focus.as_ref().is_none_or(|focus| focus.chosen[op.0])
    }

    /// Whether the operation may be sent, and for more than setting others up.
    pub fn tests(&self, op: OpId) -> bool {
        self.is_in_focus(op) && self.eligibility[op.0].is_sent_to()
    }

    pub fn testable(&self) -> usize {
        self.api.operations.iter().filter(|operation| self.tests(operation.id)).count()
    }

    /// The document's absolute path, or its URL without a credential.
    pub fn document(&self) -> String {
        let source = &self.api.source;
        address_of(&self.api).unwrap_or_else(|| {
            std::path::absolute(source).map_or(source.clone(), |it| it.display().to_string())
        })
    }

    /// The ledger's entries for this run have ids above this, and those of earlier runs below.
    pub fn first_entry(&self) -> u64 {
        self.clock.started_at.as_microsecond().unsigned_abs()
    }
}

/// The URL that a document was fetched from, without a credential.
pub fn address_of(api: &Api) -> Option<String> {
    let mut url = api.fetched_from.clone()?;
    // Only an address with no host refuses these, and it has no password either.
    let _ = (url.set_username(""), url.set_password(None));
    Some(crate::auth::text_for_output(url.as_str(), None))
}

/// What is written, and how the result is judged.
#[derive(Clone, Debug, Default)]
pub struct Output {
    pub directory: PathBuf,
    /// An API that ends with the run needs none.
    pub ledger: Option<LedgerPlace>,
    pub store: bool,
    /// Where an earlier run's files are kept until this one has a good report.
    pub earlier_run: Option<PathBuf>,
    /// `--output json`.
    pub json_events: bool,
    pub formats: Vec<Format>,
    pub baseline: Option<Baseline>,
    /// In percent.
    pub min_reach: Option<f64>,
    pub save_dictionary: Option<PathBuf>,
    /// The paths as typed.
    pub plan_file: Option<String>,
    pub settings_file: Option<String>,
    pub project_file: Option<String>,
    pub profile: Option<String>,
}

#[derive(Clone, Debug)]
pub struct LedgerPlace {
    pub directory: PathBuf,
    /// The address under which the ledger knows the API.
    pub url: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Junit,
    Sarif,
    Har,
    Markdown,
    Wfc,
}

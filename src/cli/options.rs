//! Groups of options that several commands take, and what they resolve to.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use url::Url;

use super::early_signals::EarlySignals;
use super::wait_for_api::Patience;
use super::{Failure, base_url, say};
use crate::auth::{AuthOptions, Credentials};
use crate::checks::FaultCatalogue;
use crate::document::{self, Api};
use crate::exchange::time::Clock;
use crate::generate;
use crate::plugins;
use crate::project::Project;
use crate::run::{Output, Run};
use crate::safety::{Leave, Policy};
use crate::settings::file::UserFile;
use crate::settings::{Settings, duration};
use crate::steering::{ProjectTables, Steering, SteeringFiles, SteeringOptions};
use crate::transport::{self, Network, NetworkOptions};

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Settings")]
pub struct SettingsOptions {
    /// A YAML file of settings
    #[arg(long, value_name = "FILE")]
    pub settings: Option<PathBuf>,
    /// One setting, such as engine.maxConcurrency=4. Repeatable
    #[arg(long, value_name = "GROUP.KEY=VALUE")]
    pub set: Vec<String>,
}

impl SettingsOptions {
    pub fn resolve(&self, project: &Project) -> Result<Settings, Failure> {
        let file = self.settings.as_deref().map(UserFile::read).transpose()?;
        let variable = |name: &str| Some(std::env::var_os(name)?.to_string_lossy().into_owned());
        Ok(Settings::layered(project.settings()?.iter().chain(&file), variable, &self.set)?)
    }
}

/// How to reach the API and its document.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Reaching the API", about = None, long_about = None)]
pub struct ApiOptions {
    /// The API's address. Without a path, the document's is added
    #[arg(long, value_name = "BASE")]
    pub url: Option<String>,
    /// Wait this long for the API, and a document that it serves, to come up
    #[arg(long, value_name = "DURATION", value_parser = duration::parse)]
    pub wait_for_api: Option<Duration>,
    #[command(flatten)]
    pub auth: AuthOptions,
    #[command(flatten)]
    pub network: NetworkOptions,
}

impl ApiOptions {
    /// Reads the document alone. A command without these options uses their `default()`.
    pub fn load(
        &self,
        source: &str,
        settings: &Settings,
        project: &Project,
    ) -> Result<Api, Failure> {
        self.auth.fall_back_on(project.users());
        let network = Network::resolve(&self.network).map_err(Failure::usage)?;
        self.fetch(source, settings, &network, &mut self.patience())
    }

    /// A run with no budget and no output, for the command to fill in.
    pub fn resolve(
        &self,
        source: &str,
        settings: Settings,
        steering: &SteeringOptions,
        project: &Project,
        destructive: bool,
        clock: Clock,
    ) -> Result<Run, Failure> {
        let _signals = EarlySignals::catch();
        let catalogue =
            FaultCatalogue::built_in().with_severities(&settings.checks).map_err(Failure::usage)?;
        let files = steering_files(steering, project)?;
        let plugins = project.expanded("plugins")?.map(|it| plugins::read(&it, &project.directory));
        let plugins = plugins.transpose()?.unwrap_or_default();
        self.auth.fall_back_on(project.users());
        let network = Network::resolve(&self.network).map_err(Failure::usage)?;
        let mut patience = self.patience();
        let mut api = self.fetch(source, &settings, &network, &mut patience)?;
        let steering = steer(files, &mut api, &settings)?;
        let credentials =
            Credentials::resolve(&self.auth, &api, &settings, &mut |warning| say(&warning))
                .map_err(Failure::usage)?;
        let base_url =
            base_url::choose(self.url()?.as_ref(), &api).map_err(Failure::nothing_tested)?;
        if self.wait_for_api.is_some() {
            let url = Url::parse(&base_url).map_err(Failure::nothing_tested)?;
            let is_up = |left: Duration| {
                transport::is_up(&url, &network, &settings, left.min(settings.engine.read_timeout))
            };
            patience.retry(is_up).map_err(Failure::nothing_tested)?;
        }
        let waited = patience.waited();
        let policy = Policy::new(&api, &steering);
        let leave = Leave { destructive, can_sign_in: credentials.can_sign_in() };
        Ok(Run {
            eligibility: policy.eligibility(&api, &steering, leave),
            focus: None,
            policy: Arc::new(policy),
            catalogue: Arc::new(catalogue),
            api: Arc::new(api),
            settings: Arc::new(settings),
            steering: Arc::new(steering),
            credentials: Arc::new(credentials),
            network,
            plugins,
            base_url,
            clock: Clock { started: clock.started + waited, started_at: clock.moment(waited) },
            budget: None,
            seed: random_seed(),
            destructive,
            clean_up: false,
            output: Output::default(),
        })
    }

    fn url(&self) -> Result<Option<Url>, Failure> {
        self.url.as_deref().map(base_url::parse).transpose().map_err(Failure::nothing_tested)
    }

    fn patience(&self) -> Patience {
        Patience::new(self.wait_for_api.unwrap_or_default())
    }

    fn fetch(
        &self,
        source: &str,
        settings: &Settings,
        network: &Network,
        patience: &mut Patience,
    ) -> Result<Api, Failure> {
        self.auth.check().map_err(Failure::usage)?;
        // A bad address is refused later, since a bad plan or key is to be named first.
        let api_url = self.url().ok().flatten();
        let mut is_first = true;
        let mut fetch = |url: &Url| {
            let attempt = || transport::fetch(url, network, &self.auth, api_url.as_ref(), settings);
            if std::mem::take(&mut is_first) { patience.retry(|_| attempt()) } else { attempt() }
        };
        let loaded = document::load(source, settings, &mut fetch);
        let mut api = loaded.map_err(|error| match self.auth.refusal() {
            Some(refusal) => Failure { code: 5, message: refusal.clone() },
            None => Failure::nothing_tested(error),
        })?;
        generate::survey(&mut api, settings);
        Ok(api)
    }
}

pub fn steering_files(
    options: &SteeringOptions,
    project: &Project,
) -> Result<SteeringFiles, Failure> {
    let has_workflows = !options.workflows.workflow.is_empty();
    let tables = ProjectTables {
        inputs: if has_workflows { project.expanded("inputs")? } else { None },
        operations: project.expanded("operations")?,
        links: project.written("links"),
        rules: project.written("rules"),
        earlier_rules: project.earlier_rules.clone(),
        secrets: project.secrets(),
    };
    Ok(SteeringFiles::read(options, tables)?)
}

/// Applies the user's files to the document, and says what is wrong with them.
pub fn steer(
    files: SteeringFiles,
    api: &mut Api,
    settings: &Settings,
) -> Result<Steering, Failure> {
    let mut steering = files.resolve(api)?;
    let secrets = steering.workflows.secrets(crate::auth::is_secret_name);
    steering.secrets.extend(secrets.into_iter().map(|(_, secret)| secret));
    generate::reconsider(api, settings, &steering);
    for (_, reason) in &steering.refused_dictionaries {
        say(&format!("{reason} (going on without this dictionary)"));
    }
    steering.warnings.iter().for_each(|warning| say(warning));
    Ok(steering)
}

/// For `value_parser`: any 64-bit number, with or without a sign.
pub fn parse_seed(text: &str) -> Result<u64, String> {
    let seed = text.parse().or_else(|_| text.parse().map(i64::cast_unsigned));
    seed.map_err(|_| "expected a whole number of at most 64 bits".to_owned())
}

/// Small enough for every JSON reader to keep exact.
pub fn random_seed() -> u64 {
    fastrand::u64(..1 << 53)
}

//! `restest clean-up`.

use std::io::Write;
use std::path::PathBuf;

use super::exit::written;
use super::options::{ApiOptions, SettingsOptions};
use super::several_apis::{self, ApiChoice};
use super::{Exit, Failure, earlier_run, print, say};
use crate::actors;
use crate::exchange::time::Clock;
use crate::project::Project;
use crate::report::screen::{self, Lines, counted};
use crate::report::{self, merge, safety};
use crate::run::{LedgerPlace, Output, Run};
use crate::safety::ledger::{self, LEDGER};
use crate::schedule::{Reception, Stop};
use crate::steering::SteeringOptions;

const NO_CREDENTIAL: &str =
    "the API wants a credential; give the run's --auth, --header or --auth-file";

#[derive(Clone, clap::Args)]
#[command(
    after_help = "Each resource is read first, and deleted only if it is still the one that was made.\n\
    Exit codes: 0 nothing remains, 1 something does, 2 bad usage, 3 could not begin, 4 restest failed, 5 not authorised."
)]
pub struct CleanUpCommand {
    /// The --out directory of one or more runs
    directory: PathBuf,
    /// The OpenAPI document [default: the one that the run read]
    #[arg(long, value_name = "DOCUMENT")]
    document: Option<String>,
    #[command(flatten)]
    which: ApiChoice,
    #[command(flatten)]
    api: ApiOptions,
    #[command(flatten)]
    steering: SteeringOptions,
    #[command(flatten)]
    settings: SettingsOptions,
}

impl CleanUpCommand {
    pub fn execute(self, project: &Project, clock: Clock) -> Exit {
        let whole = report::read(&self.directory).ok().filter(|report| report.merged.is_some());
        let Some(whole) = whole else { return self.clean_up(project, clock) };
        // The ledger of a run that is no longer in the merge, and a replay's, are of no known API.
        let runs = || whole.merged.iter().flat_map(|merged| &merged.runs);
        let api_of =
            |folder: &PathBuf| runs().find(|it| folder.ends_with(&it.part)).map(|it| it.api);
        let mut apis: Vec<_> = runs().map(|run| run.api).collect();
        apis.dedup();
        let all = apis.len();
        let apis = self.which.among(
            &whole,
            apis,
            self.api.is_for_one(project) || self.document.is_some(),
        )?;
        let mut folders = merge::part_folders(&self.directory);
        folders.retain(|folder| folder.join(LEDGER).exists());
        if folders.is_empty() || self.directory.join(LEDGER).exists() {
            folders.push(self.directory.clone());
        }
        let is_wanted = |folder: &PathBuf| match api_of(folder) {
            Some(api) => apis.contains(&api),
            None => apis.len() == all,
        };
        let (wanted, others): (Vec<_>, Vec<_>) = folders.into_iter().partition(is_wanted);
        for folder in others.iter().filter(|folder| api_of(folder).is_none()) {
            let ledger = folder.join(LEDGER);
            say(&format!("{} may be of another API, and is left as it is", ledger.display()));
        }
        several_apis::worst(wanted, |directory| {
            Self { directory, ..self.clone() }.clean_up(project, clock)
        })
    }

    fn clean_up(mut self, project: &Project, clock: Clock) -> Exit {
        let shown = self.directory.display();
        // A run that was killed early leaves a ledger and no report.
        let earlier = report::read(&self.directory).ok();
        if earlier.is_none() && !self.directory.join(LEDGER).exists() {
            return Err(Failure::usage(format!(
                "{shown} holds no {LEDGER} and no report; name the --out directory of a run"
            )));
        }
        let mut rows = earlier.iter().flat_map(|report| &report.operations);
        if !self.directory.join(LEDGER).exists()
            && rows.any(|row| row.reached && row.method.is_some_and(|it| !it.is_safe()))
        {
            return Err(Failure::nothing_tested(format!(
                "{shown} holds no {LEDGER}, so what its run created is not known"
            )));
        }
        let mut accounts = ledger::read(&self.directory).map_err(Failure::usage)?;
        let is_named =
            |url: &&String| self.api.url.as_ref().is_some_and(|given| is_below(url, given));
        let open = || {
            accounts.iter().rev().filter(|(_, account)| !account.is_settled()).map(|(url, _)| url)
        };
        let chosen = match (accounts.keys().rev().find(is_named), open().next()) {
            // It would get another server's settings, and that one's resources would be forgotten.
            (None, Some(url)) if self.api.url.is_some() => {
                return Err(Failure::usage(format!(
                    "the runs in {shown} left nothing at that --url, but did at {url}"
                )));
            }
            (named, open) => named.or(open).cloned(),
        };
        let Some((url, account)) = chosen.and_then(|url| accounts.shift_remove_entry(&url)) else {
            return print(&format!("The runs in {shown} have left nothing behind.\n"));
        };
        let mut settings = match &earlier {
            Some(report) => earlier_run::settings(&self.settings, project, report)?,
            None => self.settings.resolve(project)?,
        };
        // A new account would not be shown what the run's own account made.
        settings.auth.sign_up = false;
        let document = self.document.as_ref().unwrap_or(&account.document);
        self.api.url.get_or_insert_with(|| url.clone());
        let run = self.api.resolve(document, settings, &self.steering, project, false, clock);
        let run = run.map_err(|failure| earlier_run::with_document_hint(failure, document))?;
        let (api, base_url) = (run.api.clone(), run.base_url.clone());
        let output = Output {
            ledger: Some(LedgerPlace { directory: self.directory, url }),
            ..Output::default()
        };
        let statistics = actors::clean_up(Run { clean_up: true, output, ..run });

        let (safety, mut out) = (safety::safety(&api, &statistics), Lines::default());
        out.line(format!("Cleaning up at {base_url}"));
        screen::left_behind(
            &mut out,
            &safety,
            statistics.left_behind.as_ref().and_then(|left_behind| left_behind.deleted),
            None,
        );
        screen::harm(&mut out, &safety);
        for (url, other) in accounts.iter().filter(|(_, account)| !account.is_settled()) {
            let count = counted(other.resources() + other.saved.len() as u64, "resource");
            out.line(format!(
                "Earlier runs left {count} at {url}; give that as --url to take them back."
            ));
        }
        written(anstream::stdout().write_all(out.0.as_bytes()))?;
        statistics.tool_failures.iter().for_each(|failure| say(failure));
        let is_clean =
            safety.left.is_some_and(|left| left.is_empty()) && safety.not_put_back.is_empty();
        match statistics.stop {
            Some(Stop::Signal(signal)) => Ok(128 + signal),
            _ if !statistics.tool_failures.is_empty() => Ok(4),
            Some(Stop::Unauthorized(message)) => Err(Failure { code: 5, message }),
            _ if is_clean => Ok(0),
            _ => match statistics.reception {
                Reception::Silent(why) => {
                    Err(Failure::nothing_tested(format!("nothing answered at {base_url}: {why}")))
                }
                Reception::Unauthorised => Err(Failure { code: 5, message: NO_CREDENTIAL.into() }),
                Reception::NothingSent | Reception::Answered => Ok(1),
            },
        }
    }
}

/// Without a path, `--url` stands for the document's base path too.
fn is_below(recorded: &str, given: &str) -> bool {
    let rest = recorded.strip_prefix(given.trim_end_matches('/'));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

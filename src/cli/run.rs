//! `restest run`.

use std::path::PathBuf;
use std::time::Duration;

use super::focus::FocusOptions;
use super::options::{ApiOptions, SettingsOptions, parse_seed};
use super::{Exit, Failure, print};
use crate::actors;
use crate::exchange::time::Clock;
use crate::project::Project;
use crate::report::safety::allow;
use crate::report::{Accepted, Claim, baseline};
use crate::run::{Format, LedgerPlace, Output, Run};
use crate::safety::{Eligibility, ledger};
use crate::settings::duration;
use crate::steering::workflows::WorkflowOptions;
use crate::steering::{BUILT_IN_PLAN, SteeringOptions};
use crate::text::printable;

#[derive(clap::Args)]
#[command(
    after_help = "A run adds data, and changes only what it made; a bug that it sets off may do more. Prefer a test copy.\n\
    Exit codes: 0 no errors, 1 errors found, 2 bad usage, 3 nothing tested, 4 restest failed, 5 not authorised."
)]
pub struct RunCommand {
    /// The OpenAPI document: a file or a URL, JSON or YAML
    #[arg(required_unless_present_any = ["print_campaign", "print_settings"])]
    document: Option<String>,
    /// Print the built-in plan, and stop
    #[arg(long, conflicts_with_all = ["campaign", "print_settings"], help_heading = "What is tested")]
    print_campaign: bool,
    /// Print the settings in force as a settings file, and stop
    #[arg(long, help_heading = "Settings")]
    print_settings: bool,
    #[command(flatten)]
    options: RunOptions,
}

#[derive(clap::Args)]
pub struct RunOptions {
    /// How long to test: 500ms, 30s, 5m, 2h, PT1M30S, or `forever`
    #[arg(long, value_name = "DURATION", default_value = "60s", value_parser = parse_budget)]
    budget: BudgetOption,
    /// Fixes every random choice [default: a new one, which is printed]
    #[arg(long, value_name = "NUMBER", value_parser = parse_seed, allow_negative_numbers = true)]
    seed: Option<u64>,
    /// At the end, also send what is held back: logging out, deleting data that was there before
    #[arg(long)]
    destructive: bool,
    /// At the end, delete what the run created
    #[arg(long)]
    pub clean_up: bool,
    /// The API ends with the run, so nothing is left to take back.
    #[arg(skip)]
    pub is_practice: bool,
    #[command(flatten)]
    pub api: ApiOptions,
    #[command(flatten)]
    steering: SteeringOptions,
    #[command(flatten)]
    workflows: WorkflowOptions,
    #[command(flatten)]
    focus: FocusOptions,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    pub settings: SettingsOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Results")]
struct OutputOptions {
    /// Where the reports are written
    #[arg(long, value_name = "DIRECTORY", default_value = "restest-out")]
    out: PathBuf,
    /// What standard output carries
    #[arg(long, value_name = "KIND", default_value = "text")]
    output: Screen,
    /// Further reports, separated by commas
    #[arg(long, value_name = "FORMATS", value_delimiter = ',', ignore_case = true)]
    report: Vec<Format>,
    /// Keep every request and reply in run.sqlite
    #[arg(long)]
    store: bool,
    /// Known bugs, which do not fail the run. `restest baseline` writes this file
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Fail if a smaller share of the operations answered 2xx
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    min_reach: Option<f64>,
    /// Write the values that worked as a dictionary for the next run
    #[arg(long, value_name = "FILE")]
    save_dictionary: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Screen {
    Text,
    Json,
}

/// `None` is for ever.
#[derive(Clone, Copy)]
struct BudgetOption(Option<Duration>);

fn parse_budget(text: &str) -> Result<BudgetOption, String> {
    if text.eq_ignore_ascii_case("forever") {
        return Ok(BudgetOption(None));
    }
    match duration::parse(text)? {
        Duration::ZERO => Err("a budget is above zero; `forever` runs until Ctrl-C".to_owned()),
        length => Ok(BudgetOption(Some(length))),
    }
}

pub fn parse_percent(text: &str) -> Result<f64, String> {
    let number = text.trim_end_matches('%').parse().ok();
    number
        .filter(|percent| (0.0..=100.0).contains(percent))
        .ok_or("expected a number from 0 to 100".to_owned())
}

impl RunCommand {
    pub fn execute(self, project: &Project, clock: Clock) -> Exit {
        match self.document {
            _ if self.print_campaign => print(BUILT_IN_PLAN),
            Some(document) if !self.print_settings => self.options.test(&document, project, clock),
            _ => print(&self.options.settings.resolve(project)?.to_yaml()),
        }
    }
}

impl RunOptions {
    pub fn test(mut self, document: &str, project: &Project, clock: Clock) -> Exit {
        let settings = self.settings.resolve(project)?;
        let json_events = self.is_json();
        self.steering.workflows = self.workflows;
        let typed = |path: &Option<PathBuf>| path.as_ref().map(|path| path.display().to_string());
        let baseline = self.output.baseline.as_deref().map(baseline::read).transpose();
        if let Some(path) = &self.output.save_dictionary {
            Accepted::check_target(path).map_err(Failure::usage)?;
            // The first of a series of runs that start warm has nothing to read yet.
            self.steering.dictionary.retain(|given| given != path || path.exists());
        }
        let output = Output {
            directory: self.output.out,
            ledger: None,
            store: self.output.store,
            earlier_run: None,
            json_events,
            formats: self.output.report,
            baseline: baseline.map_err(Failure::usage)?,
            min_reach: self.output.min_reach,
            save_dictionary: self.output.save_dictionary,
            plan_file: typed(&self.steering.campaign),
            settings_file: typed(&self.settings.settings),
            project_file: project.name().map(str::to_owned),
            profile: project.profile.clone(),
        };
        let resolved = self.api.resolve(
            document,
            settings,
            &self.steering,
            project,
            self.destructive,
            clock,
        )?;
        let mut run = Run {
            budget: self.budget.0,
            seed: self.seed.unwrap_or(resolved.seed),
            clean_up: self.clean_up,
            output,
            ..resolved
        };
        run.focus = self.focus.choose(&run, &self.api, project)?;
        let is_unchanged = run.focus.as_ref().is_some_and(|focus| !focus.chosen.contains(&true));
        let can_send = run.eligibility.iter().any(Eligibility::is_sent_to);
        if !can_send || run.testable() == 0 && !is_unchanged {
            run.focus.take_if(|_| !can_send);
            return Err(Failure::nothing_tested(why_nothing_is_testable(&run)));
        }
        FocusOptions::divide(&mut run);
        let claim = Claim::take(&run).map_err(Failure::nothing_tested)?;
        run.output.earlier_run = claim.earlier_run.clone();
        if !self.is_practice {
            let (directory, url) = (run.output.directory.clone(), run.base_url.clone());
            let is_in_the_way =
                |why| format!("{why}; move it, or choose another folder with --out");
            ledger::check(&directory).map_err(|why| Failure::nothing_tested(is_in_the_way(why)))?;
            run.output.ledger = Some(LedgerPlace { directory, url });
        }
        Ok(actors::run(run))
    }

    /// Whether standard output is kept for events.
    pub fn is_json(&self) -> bool {
        self.output.output == Screen::Json
    }
}

fn why_nothing_is_testable(run: &Run) -> String {
    let all = run.api.operations.iter().zip(&run.eligibility);
    let readable = all.filter(|(it, _)| run.is_in_focus(it.id)).map(|(operation, standing)| {
        let reason = match standing {
            Eligibility::Untestable(reason) => reason.clone(),
            Eligibility::HeldBack(reason) => format!("{reason} ({} sends it)", allow(operation)),
            _ => "left alone by the plan, --include, --exclude or --read-only".to_owned(),
        };
        (&*operation.name, reason)
    });
    let unreadable =
        run.api.unreadable.iter().map(|operation| (&*operation.name, operation.reason.clone()));
    let mut message = match run.api.operations.len() + run.api.unreadable.len() {
        0 => "nothing was tested: the document has no operations under `paths`".to_owned(),
        _ if run.focus.is_some() => "nothing was tested: no operation in focus can be sent".into(),
        total => format!("nothing was tested: no operation can be sent (the document has {total})"),
    };
    for (name, reason) in
        readable.chain(unreadable).take(run.settings.report.skipped_operations_shown_on_the_console)
    {
        message += &format!("\n  {}: {}", printable(name), printable(&reason));
    }
    message
}

//! `restest replay`.

use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;

use super::options::{ApiOptions, SettingsOptions};
use super::several_apis::{self, ApiChoice};
use super::{Exit, Failure, earlier_run, say};
use crate::actors;
use crate::checks::{API_WENT_DOWN, FaultCatalogue, PLUGIN_OBJECTED};
use crate::document::{Api, Method, OpId};
use crate::exchange::TestCase;
use crate::exchange::time::Clock;
use crate::plugins::{PluginCommand, judging};
use crate::project::Project;
use crate::report::model::BugRow;
use crate::report::screen::{self, BOLD, DIM, Lines, PLAIN, counted};
use crate::report::{Report, safety};
use crate::run::{LedgerPlace, Run};
use crate::schedule::Stop;
use crate::sequences::Script;
use crate::sequences::replay::{Fate, Replay, ReportedFault};
use crate::settings::Settings;
use crate::steering::SteeringOptions;
use crate::steering::workflows::WorkflowOptions;
use crate::text::did_you_mean;

#[derive(Clone, clap::Args)]
#[command(after_help = "The steps create what they need, so a fresh server will do.\n\
    Exit codes: 0 the errors are gone, 1 one is still there, 2 bad usage, 3 could not tell, 5 not authorised.")]
pub struct ReplayCommand {
    /// The --out directory of a run, or its report.json
    run: PathBuf,
    /// The ids of the bugs or causes to replay [default: all bugs]
    ids: Vec<String>,
    /// The OpenAPI document [default: the one that the run read]
    #[arg(long, value_name = "DOCUMENT")]
    document: Option<String>,
    /// Also send the steps that a run holds back
    #[arg(long)]
    destructive: bool,
    /// Send these operations although they name no resource, and could change any. Repeatable
    #[arg(long, value_name = "OPERATIONS")]
    allow: Vec<String>,
    /// The run's dictionary, for the pinned secrets that the report masks. Repeatable
    #[arg(long, value_name = "PATH")]
    dictionary: Vec<PathBuf>,
    /// The run's Arazzo file, for the secret inputs that the report masks. Repeatable
    #[arg(long, value_name = "FILE")]
    workflow: Vec<PathBuf>,
    /// An input of the workflows. Repeatable
    #[arg(long, value_name = "NAME=VALUE")]
    input: Vec<String>,
    #[command(flatten)]
    which: ApiChoice,
    #[command(flatten)]
    api: ApiOptions,
    #[command(flatten)]
    settings: SettingsOptions,
}

impl ReplayCommand {
    pub fn execute(self, project: &Project, clock: Clock) -> Exit {
        let whole = earlier_run::read(&self.run)?;
        let (bugs, reports) = (chosen(&whole, &self.ids)?, whole.by_api());
        let bugs_of =
            |api: usize| Vec::from_iter(bugs.iter().filter(|it| reports[api].has(it)).cloned());
        let apis = (0..reports.len()).filter(|&api| !bugs_of(api).is_empty()).collect();
        let apis = self.which.among(
            &whole,
            apis,
            self.api.is_for_one(project) || self.document.is_some(),
        )?;
        if apis.is_empty() {
            return super::print("The run found no bugs, so there is nothing to replay.\n");
        }
        several_apis::worst(apis, |api| {
            self.clone().replay(&reports[api], bugs_of(api), project, clock)
        })
    }

    fn replay(
        mut self,
        report: &Report,
        bugs: Vec<BugRow>,
        project: &Project,
        clock: Clock,
    ) -> Exit {
        let mut settings = earlier_run::settings(&self.settings, project, report)?;
        switch_on(&FaultCatalogue::built_in(), &mut settings, &bugs);
        // A bug that is asked for by its id counts, whatever its severity.
        let counts_all = settings.checks.fail_on_warnings || !self.ids.is_empty();
        let document = self.document.as_ref().unwrap_or(&report.run.document);
        self.api.url.get_or_insert_with(|| report.api.base_url.clone());
        let steering = SteeringOptions {
            allow: self.allow,
            dictionary: self.dictionary,
            workflows: WorkflowOptions {
                workflow: self.workflow,
                input: self.input,
                only_for_secrets: true,
            },
            ..SteeringOptions::default()
        };
        let project = &project.with_rules(report.rules.iter().map(|row| &row.rule));
        let run = self.api.resolve(document, settings, &steering, project, self.destructive, clock);
        let mut run = run.map_err(|failure| earlier_run::with_document_hint(failure, document))?;
        let directory = earlier_run::directory(&self.run);
        run.output.ledger = Some(LedgerPlace { directory, url: run.base_url.clone() });
        let api = run.api.clone();

        let mut opening = Lines::default();
        opening
            .styled(BOLD, format!("Replaying {} at {}", counted(bugs.len(), "bug"), run.base_url));
        show(opening);
        let ways = |row: &BugRow| {
            let all = [row.clone()].into_iter().chain(report.other_ways(row));
            all.map(|it| reported(&run, report, &it)).collect::<Vec<_>>()
        };
        let reported_bugs: Vec<_> = bugs.iter().map(|row| (row.clone(), ways(row))).collect();
        let landmark = landmark(&run.api, report);
        let fates = Rc::new(RefCell::new(Vec::new()));
        let outputs = fates.clone();
        let statistics = actors::perform(run, move |context| {
            Script::new(context, async move |context| {
                let mut replay = Replay::new(context, landmark);
                for (row, ways) in reported_bugs {
                    let fate = replay.fate_of_bug(ways).await;
                    show(line(&row, &fate));
                    outputs.borrow_mut().push(fate);
                }
            })
        });

        let mut fates = fates.take();
        for row in &bugs[fates.len()..] {
            fates.push(Fate::CouldNotTell("the replay ended before its turn".to_owned()));
            show(line(row, &fates[fates.len() - 1]));
        }
        show(summary(&bugs, &fates));
        let mut harm = Lines::default();
        screen::harm(&mut harm, &safety::safety(&api, &statistics));
        show(harm);
        statistics.tool_failures.iter().for_each(|failure| say(failure));
        let both = bugs.iter().zip(&fates).filter(|(row, _)| row.is_error() || counts_all);
        let counted = || both.clone().map(|(_, fate)| fate);
        match statistics.stop {
            Some(Stop::Signal(signal)) => Ok(128 + signal),
            _ if !statistics.tool_failures.is_empty() => Ok(4),
            Some(Stop::Unauthorized(message)) => Err(Failure { code: 5, message }),
            _ if counted().any(|fate| matches!(fate, Fate::StillThere(_))) => Ok(1),
            _ if counted().any(|fate| matches!(fate, Fate::CouldNotTell(_))) => Ok(3),
            _ if fates.iter().all(|fate| matches!(fate, Fate::CouldNotTell(_))) => Ok(3),
            _ => Ok(0),
        }
    }
}

/// What took the API down goes last, since nothing can be replayed after it.
pub fn chosen(report: &Report, ids: &[String]) -> Result<Vec<BugRow>, Failure> {
    let all = report.bugs.iter().cloned().chain(report.causes.iter().map(BugRow::of));
    let find = |id: &String| {
        all.clone().find(|row| row.id.eq_ignore_ascii_case(id)).ok_or_else(|| {
            let known: Vec<String> = all.clone().map(|row| row.id).collect();
            let hint = did_you_mean(id, known.iter().map(String::as_str));
            Failure::usage(format!("no id among the report's bugs and causes is \"{id}\"{hint}"))
        })
    };
    let mut bugs = if ids.is_empty() {
        report.bugs.clone()
    } else {
        ids.iter().map(find).collect::<Result<_, _>>()?
    };
    bugs.sort_by_key(|row| row.code == API_WENT_DOWN);
    Ok(bugs)
}

/// With its check off, a cause would look gone.
fn switch_on(catalogue: &FaultCatalogue, settings: &mut Settings, bugs: &[BugRow]) {
    let kinds = bugs.iter().filter_map(|row| catalogue.kind(row.code));
    let switches: Vec<_> = kinds.map(|kind| format!("checks.{}", kind.switch)).collect();
    for definition in Settings::definitions().filter(|one| switches.contains(&one.key())) {
        (definition.set)(settings, "true").expect("a switch takes true");
    }
}

fn reported(run: &Run, report: &Report, row: &BugRow) -> Result<ReportedFault, String> {
    let api = &run.api;
    let kind = run.catalogue.kind(row.code).ok_or("this restest does not know its kind")?.clone();
    let is_its = |plugin: &PluginCommand| row.summary.starts_with(&judging::opening(&plugin.name));
    if row.code == PLUGIN_OBJECTED && !run.plugins.iter().any(is_its) {
        return Err("it takes the plugin that found it, which no project file names".to_owned());
    }
    let steps = row.steps.iter().map(|step| {
        let name = &step.test_case.operation;
        let op = earlier_run::operation(api, report, name)
            .ok_or_else(|| format!("the document has no operation {name}"))?;
        let operation = api.operation(op).name.clone();
        let mut case = TestCase { op, operation, ..TestCase::clone(&step.test_case) };
        crate::auth::restore_secrets(api, &run.steering, run.seed, &mut case);
        Ok((case, step.status))
    });
    let steps = steps.collect::<Result<_, String>>()?;
    Ok(ReportedFault {
        id: row.causes[0].clone(),
        kind,
        rule: row.broken_rule.as_ref().map(|it| it.rule.name.clone()),
        reproduces: row.reproduces,
        from_nothing: row.from_nothing,
        steps,
    })
}

fn landmark(api: &Api, report: &Report) -> Option<OpId> {
    let reads =
        report.operations.iter().filter(|row| row.reached && row.method == Some(Method::Get));
    let mut reads = reads.filter_map(|row| earlier_run::operation(api, report, &row.operation));
    reads.find(|&op| api.operation(op).parameters.iter().all(|parameter| !parameter.required))
}

const WORDS: [&str; 3] = ["still there", "gone", "could not tell"];

fn parts(fate: &Fate) -> (&'static str, &str) {
    match fate {
        Fate::StillThere(seen) => (WORDS[0], seen),
        Fate::Gone(seen) => (WORDS[1], seen),
        Fate::CouldNotTell(why) => (WORDS[2], why),
    }
}

fn line(row: &BugRow, fate: &Fate) -> Lines {
    let (word, seen) = parts(fate);
    let mut lines = Lines::default();
    lines.part(PLAIN, format!("{}  ", row.id)).part(BOLD, word);
    lines.line(format!("  {}", row.title));
    lines.styled(DIM, format!("    {}", crate::auth::text_for_output(seen, None)));
    lines
}

fn summary(bugs: &[BugRow], fates: &[Fate]) -> Lines {
    let mut lines = Lines::default();
    lines.gap();
    for (heading, is_error) in [("Errors", true), ("Warnings", false)] {
        let both = bugs.iter().zip(fates).filter(|(row, _)| row.is_error() == is_error);
        let counts = WORDS.iter().filter_map(|word| {
            let count = both.clone().filter(|(_, fate)| parts(fate).0 == *word).count();
            (count > 0).then(|| format!("{count} {word}"))
        });
        let counts = counts.collect::<Vec<_>>().join(", ");
        if !counts.is_empty() {
            lines.styled(BOLD, format!("{heading}: {counts}"));
        }
    }
    lines
}

/// The exit code still tells, if nobody reads.
fn show(lines: Lines) {
    let _ = std::io::Write::write_all(&mut anstream::stdout(), lines.0.as_bytes());
}

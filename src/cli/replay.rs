//! `restest replay`.

use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;

use super::options::{ApiOptions, SettingsOptions};
use super::{Exit, Failure, earlier_run, say};
use crate::actors;
use crate::checks::{API_WENT_DOWN, FaultCatalogue, Reproduces};
use crate::document::{Api, Method, OpId};
use crate::exchange::TestCase;
use crate::exchange::time::Clock;
use crate::report::model::CauseRow;
use crate::report::screen::{self, BOLD, DIM, Lines, PLAIN, counted};
use crate::report::{Report, safety};
use crate::run::{LedgerPlace, Run};
use crate::schedule::Stop;
use crate::sequences::Script;
use crate::sequences::replay::{Fate, Replay, ReportedFault};
use crate::settings::Settings;
use crate::steering::SteeringOptions;
use crate::text::did_you_mean;

#[derive(clap::Args)]
#[command(after_help = "The steps create what they need, so a fresh server will do.\n\
    Exit codes: 0 the errors are gone, 1 one is still there, 2 bad usage, 3 could not tell, 5 not authorised.")]
pub struct ReplayCommand {
    /// The --out directory of a run, or its report.json
    run: PathBuf,
    /// The ids of the causes to replay [default: all]
    causes: Vec<String>,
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
    #[command(flatten)]
    api: ApiOptions,
    #[command(flatten)]
    settings: SettingsOptions,
}

impl ReplayCommand {
    pub fn execute(mut self, clock: Clock) -> Exit {
        let report = earlier_run::read(&self.run)?;
        let causes = chosen(&report, &self.causes)?;
        if causes.is_empty() {
            return super::print("The run found no causes, so there is nothing to replay.\n");
        }
        let mut settings = earlier_run::settings(&self.settings, &report)?;
        switch_on(&FaultCatalogue::built_in(), &mut settings, &causes);
        // A cause that is asked for by its id counts, whatever its severity.
        let counts_all = settings.checks.fail_on_warnings || !self.causes.is_empty();
        let document = self.document.as_ref().unwrap_or(&report.run.document);
        self.api.url.get_or_insert_with(|| report.api.base_url.clone());
        let steering = SteeringOptions {
            allow: self.allow,
            dictionary: self.dictionary,
            ..SteeringOptions::default()
        };
        let run = self.api.resolve(document, settings, &steering, self.destructive, clock);
        let mut run = run.map_err(|failure| earlier_run::with_document_hint(failure, document))?;
        let directory = earlier_run::directory(&self.run);
        run.output.ledger = Some(LedgerPlace { directory, url: run.base_url.clone() });
        let api = run.api.clone();

        let mut opening = Lines::default();
        opening.styled(
            BOLD,
            format!("Replaying {} at {}", counted(causes.len(), "cause"), run.base_url),
        );
        show(opening);
        let claims: Vec<_> =
            causes.iter().map(|row| (row.clone(), claim(&run, &report, row))).collect();
        let landmark = landmark(&run.api, &report);
        let fates = Rc::new(RefCell::new(Vec::new()));
        let outputs = fates.clone();
        let statistics = actors::perform(run, move |context| {
            Script::new(context, async move |context| {
                let mut replay = Replay::new(context, landmark);
                for (row, claim) in claims {
                    let fate = match claim {
                        Ok(claim) => replay.fate_of(&claim).await,
                        Err(reason) => Fate::NotSetUp(reason),
                    };
                    show(line(&row, &fate));
                    outputs.borrow_mut().push(fate);
                }
            })
        });

        let mut fates = fates.take();
        for row in &causes[fates.len()..] {
            fates.push(Fate::NotSetUp("the replay ended before its turn".to_owned()));
            show(line(row, &fates[fates.len() - 1]));
        }
        show(summary(&causes, &fates));
        let mut harm = Lines::default();
        screen::harm(&mut harm, &safety::safety(&api, &statistics));
        show(harm);
        statistics.tool_failures.iter().for_each(|failure| say(failure));
        let both = causes.iter().zip(&fates).filter(|(row, _)| row.is_error() || counts_all);
        let counted = || both.clone().map(|(_, fate)| fate);
        match statistics.stop {
            Some(Stop::Signal(signal)) => Ok(128 + signal),
            _ if !statistics.tool_failures.is_empty() => Ok(4),
            Some(Stop::Unauthorized(message)) => Err(Failure { code: 5, message }),
            _ if counted().any(|fate| matches!(fate, Fate::StillThere(_))) => Ok(1),
            _ if counted().any(|fate| matches!(fate, Fate::NotSetUp(_))) => Ok(3),
            _ if fates.iter().all(|fate| matches!(fate, Fate::NotSetUp(_))) => Ok(3),
            _ => Ok(0),
        }
    }
}

/// What took the API down goes last, since nothing can be replayed after it.
fn chosen(report: &Report, ids: &[String]) -> Result<Vec<CauseRow>, Failure> {
    let known = || report.causes.iter().map(|row| row.id.as_str());
    if let Some(unknown) =
        ids.iter().find(|id| known().all(|known| !known.eq_ignore_ascii_case(id)))
    {
        let hint = did_you_mean(unknown, known());
        return Err(Failure::usage(format!(
            "no id among the report's causes is \"{unknown}\"{hint}"
        )));
    }
    let is_chosen =
        |row: &&CauseRow| ids.is_empty() || ids.iter().any(|id| id.eq_ignore_ascii_case(&row.id));
    let mut causes: Vec<_> = report.causes.iter().filter(is_chosen).cloned().collect();
    causes.sort_by_key(|row| row.code == API_WENT_DOWN);
    Ok(causes)
}

/// With its check off, a cause would look gone.
fn switch_on(catalogue: &FaultCatalogue, settings: &mut Settings, causes: &[CauseRow]) {
    let kinds = causes.iter().filter_map(|row| catalogue.kind(row.code));
    let switches: Vec<_> = kinds.map(|kind| format!("checks.{}", kind.switch)).collect();
    for definition in Settings::definitions().filter(|one| switches.contains(&one.key())) {
        (definition.set)(settings, "true").expect("a switch takes true");
    }
}

fn claim(run: &Run, report: &Report, row: &CauseRow) -> Result<ReportedFault, String> {
    let api = &run.api;
    let kind = run.catalogue.kind(row.code).ok_or("this restest does not know its kind")?.clone();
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
    Ok(ReportedFault { id: row.id.clone(), kind, reproduces: row.reproduces, steps })
}

fn landmark(api: &Api, report: &Report) -> Option<OpId> {
    let reads =
        report.operations.iter().filter(|row| row.reached && row.method == Some(Method::Get));
    let mut reads = reads.filter_map(|row| earlier_run::operation(api, report, &row.operation));
    reads.find(|&op| api.operation(op).parameters.iter().all(|parameter| !parameter.required))
}

const WORDS: [&str; 3] = ["still there", "gone", "could not be set up"];

fn parts(fate: &Fate) -> (&'static str, &str) {
    match fate {
        Fate::StillThere(seen) => (WORDS[0], seen),
        Fate::Gone(seen) => (WORDS[1], seen),
        Fate::NotSetUp(why) => (WORDS[2], why),
    }
}

fn line(row: &CauseRow, fate: &Fate) -> Lines {
    let (word, seen) = parts(fate);
    let is_doubtful = matches!(fate, Fate::Gone(_)) && row.reproduces == Reproduces::NotAgain;
    let doubt = if is_doubtful { " (it did not come back during the run either)" } else { "" };
    let mut lines = Lines::default();
    lines.part(PLAIN, format!("{}  ", row.id)).part(BOLD, word);
    lines.line(format!("  {}: {}", row.operation, row.title));
    lines.styled(DIM, format!("    {}{doubt}", crate::auth::text_for_output(seen, None)));
    lines
}

fn summary(causes: &[CauseRow], fates: &[Fate]) -> Lines {
    let mut lines = Lines::default();
    lines.gap();
    for (heading, is_error) in [("Errors", true), ("Warnings", false)] {
        let both = causes.iter().zip(fates).filter(|(row, _)| row.is_error() == is_error);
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

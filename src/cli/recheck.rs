//! `restest recheck`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::exit::written;
use super::options::{ApiOptions, SettingsOptions};
use super::{Exit, Failure, earlier_run, say};
use crate::checks::{
    API_WENT_DOWN, Description, Fault, Finding, Judge, MOST_STEPS, PLUGIN_OBJECTED, Reproduction,
    ReproductionStep, WORKFLOW_FAILED, expected, names_a_resource,
};
use crate::document::OpId;
use crate::exchange::time::Clock;
use crate::exchange::{Exchange, Expectation, Id, Interaction};
use crate::focus::Focus;
use crate::project::Project;
use crate::report::merge::{self, MergeTerms};
use crate::report::model::{BugRow, CauseRow, State};
use crate::report::{self, Claim, Report, STORE, Tally, Verdict, baseline, screen};
use crate::run::{Format, Output, Run};
use crate::safety::Eligibility;
use crate::schedule::{RunStatistics, Stop};
use crate::steering::SteeringOptions;
use crate::store;

#[derive(clap::Args)]
pub struct RecheckCommand {
    /// The --out directory of a run that had --store
    run: PathBuf,
    /// The OpenAPI document to judge by [default: the one that the run read]
    #[arg(value_name = "DOCUMENT", conflicts_with = "document")]
    other_document: Option<String>,
    /// The same, as `replay` takes it
    #[arg(long, value_name = "DOCUMENT")]
    document: Option<String>,
    /// Where the new reports are written
    #[arg(long, value_name = "DIRECTORY", default_value = "restest-recheck")]
    out: PathBuf,
    /// Further reports, separated by commas
    #[arg(long, value_name = "FORMATS", value_delimiter = ',', ignore_case = true)]
    report: Vec<Format>,
    /// Known bugs, which do not fail the run
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    steering: SteeringOptions,
    #[command(flatten)]
    settings: SettingsOptions,
}

impl RecheckCommand {
    pub fn execute(self, project: &Project, clock: Clock) -> Exit {
        let directory = earlier_run::directory(&self.run);
        let earlier = earlier_run::read(&directory)?;
        earlier_run::check_apart(&directory, &self.out)?;
        if earlier.merged.is_some() {
            return self.of_parts(&directory, &earlier, project, clock);
        }
        let (run, mut report) = self.judge(&directory, &earlier, project, clock)?;
        let _claim = Claim::take(&run).map_err(Failure::nothing_tested)?;
        let files = report::write_files(&run, &mut report);
        let _ = write!(std::io::stderr(), "{}", screen::complaints(&report));
        written(anstream::stdout().write_all(screen::summary(&report, &files).as_bytes()))?;
        Ok(report.exit_code.unwrap_or(4))
    }

    /// Judges each run of a merged one, and merges them again.
    fn of_parts(&self, directory: &Path, whole: &Report, project: &Project, clock: Clock) -> Exit {
        let has_several = whole.merged.as_ref().is_some_and(|merged| merged.apis.len() > 1);
        if has_several && self.document.as_ref().or(self.other_document.as_ref()).is_some() {
            return Err(Failure::usage(format!(
                "a document is for one API, and this run has several; recheck one of those in {}",
                directory.join(merge::PARTS).display()
            )));
        }
        let (mut parts, unreadable) = merge::read_parts(directory).map_err(Failure::usage)?;
        for part in parts.iter_mut().filter(|part| part.report.totals.requests > 0) {
            let folder = part.folder.take().unwrap_or_default();
            let (_, report) = self.judge(&folder, &part.report, project, clock)?;
            let earlier = std::mem::replace(&mut part.report, report).verdict;
            // A run that was cut short stays so.
            part.report.verdict = if earlier.is_whole() { part.report.verdict } else { earlier };
        }
        let terms = MergeTerms { unreadable, ..MergeTerms::default() };
        super::merge::conclude(&parts, terms, &self.out, &self.report)
    }

    fn judge(
        &self,
        directory: &Path,
        earlier: &Report,
        project: &Project,
        clock: Clock,
    ) -> Result<(Arc<Run>, Report), Failure> {
        // A rule that the project has dropped since is not brought back.
        let rules = earlier.rules.iter().filter(|_| project.written("rules").is_none());
        let project = project.without(&["users", "plugins"]).with_rules(rules.map(|row| &row.rule));
        let run = Arc::new(self.resolve(earlier, &project, clock)?);
        let mut recheck = Recheck::new(run.clone(), earlier, directory.join(STORE));
        recheck.judge_all().map_err(Failure::usage)?;
        let (stop, elapsed) = (Some(Stop::Spent), earlier.totals.elapsed.0);
        let statistics = RunStatistics { stop, elapsed, ..RunStatistics::default() };
        let cut_short = earlier.cut_short || earlier.verdict == Verdict::Unfinished;
        Ok((run, Report { cut_short, ..recheck.tally.report(&statistics) }))
    }

    fn resolve(&self, earlier: &Report, project: &Project, clock: Clock) -> Result<Run, Failure> {
        let settings = earlier_run::settings(&self.settings, project, earlier)?;
        let baseline = self.baseline.as_deref().map(baseline::read).transpose();
        let baseline = baseline.map_err(Failure::usage)?;
        let document = self.document.as_ref().or(self.other_document.as_ref());
        let document = document.unwrap_or(&earlier.run.document);
        let api = ApiOptions { url: Some(earlier.api.base_url.clone()), ..ApiOptions::default() };
        let run = api.resolve(document, settings, &self.steering, project, false, clock);
        let run = run.map_err(|failure| earlier_run::with_document_hint(failure, document))?;
        let mut chosen = vec![true; run.api.operations.len()];
        let others = earlier.operations.iter().filter(|row| row.state == State::OutOfFocus);
        let others =
            others.filter_map(|it| earlier_run::operation(&run.api, earlier, &it.operation));
        others.for_each(|op| chosen[op.0] = false);
        Ok(Run {
            focus: earlier.run.focus.clone().map(|asked| Focus { chosen, asked }),
            clock: Clock { started_at: earlier.timeline.started_at.0, ..clock },
            budget: Some(earlier.timeline.budget.0),
            seed: earlier.run.seed.parse().unwrap_or_default(),
            output: Output {
                directory: self.out.clone(),
                formats: self.report.clone(),
                baseline,
                ..Output::default()
            },
            ..run
        })
    }
}

struct Recheck<'r> {
    run: Arc<Run>,
    earlier: &'r Report,
    store: PathBuf,
    /// Each operation of the earlier run that the document still has.
    operations: FxHashMap<&'r str, OpId>,
    judge: Judge,
    tally: Tally,
}

impl<'r> Recheck<'r> {
    fn new(run: Arc<Run>, earlier: &'r Report, store: PathBuf) -> Self {
        let names = earlier.operations.iter().map(|row| row.operation.as_str());
        let operations = names
            .filter_map(|name| Some((name, earlier_run::operation(&run.api, earlier, name)?)))
            .filter(|(_, op)| run.eligibility[op.0] != Eligibility::LeftAlone)
            .collect();
        let judge = Judge::new(
            run.catalogue.clone(),
            run.api.clone(),
            run.settings.clone(),
            run.steering.clone(),
        );
        Self { tally: Tally::new(run.clone()), run, earlier, store, operations, judge }
    }

    fn exchange(&self, mut interaction: Interaction) -> Option<Arc<Exchange>> {
        let case = Arc::make_mut(&mut interaction.test_case);
        case.op = *self.operations.get(&*case.operation)?;
        case.operation = self.run.api.operation(case.op).name.clone();
        Some(Arc::new(Exchange::new(interaction, Default::default())))
    }

    fn judge_all(&mut self) -> Result<(), String> {
        let (mut stored, mut left_out) = (0, 0_u64);
        let mut firsts = Vec::new();
        let mut first_sent = None;
        store::read(&self.store.clone(), |interaction| {
            stored += 1;
            first_sent.get_or_insert(interaction.sent_at);
            let Some(exchange) = self.exchange(interaction) else { return left_out += 1 };
            let judgement = self.judge.judge(&exchange);
            self.tally.count(&exchange, &judgement, false);
            let new = judgement.faults.into_iter().filter(|fault| fault.is_first);
            firsts.extend(new.map(|fault| (fault, exchange.clone())));
        })?;
        let run_time = self.earlier.timeline.started_at.0..=self.earlier.created_at.0;
        if first_sent.is_some_and(|sent| !run_time.contains(&sent)) {
            let store = self.store.display();
            return Err(format!("{store} is from another run than the report beside it"));
        }
        if stored > 0 && left_out == stored {
            return Err(
                "none of the run's operations is in this document, or all are filtered out".into(),
            );
        }
        for row in &self.earlier.causes {
            if let Some(finding) = self.finding(row)?
                && let Some(fault) = self.judge.uphold(&finding)
            {
                self.tally.count_fault(&finding.exchange, &fault);
                firsts.push((fault, finding.exchange));
            }
        }
        for (fault, exchange) in firsts.iter().filter(|(fault, _)| fault.is_first) {
            let reproduction = self.reproduction(fault, exchange)?;
            self.tally.reproduced(reproduction);
        }
        let reached = self.earlier.operations.iter().filter(|row| row.reached);
        for op in reached.filter_map(|row| self.operations.get(&*row.operation)) {
            self.tally.note_reached(*op);
        }
        self.tally.carry_over(&self.earlier.bugs);
        self.tally.taught.workflows.clone_from(&self.earlier.workflows);

        let sent = self.earlier.totals.requests;
        if stored < sent {
            self.notice(&format!("the store holds only {stored} of the run's {sent} exchanges"));
        }
        if left_out > 0 {
            let why = "their operations are not in this document, or are filtered out";
            self.notice(&format!("{left_out} exchanges were not judged: {why}"));
        }
        Ok(())
    }

    fn notice(&mut self, text: &str) {
        self.tally.notice(text);
        say(text);
    }

    fn stored(&self, ids: impl IntoIterator<Item = Id>) -> Result<Vec<Arc<Exchange>>, String> {
        let found = store::find(&self.store, ids)?;
        Ok(found.into_iter().filter_map(|interaction| self.exchange(interaction)).collect())
    }

    /// A fault that took several exchanges is judged again from the steps that showed it.
    fn finding(&self, row: &CauseRow) -> Result<Option<Finding>, String> {
        let kind = row.code;
        let shown = || self.stored(row.steps.iter().map(|step| step.test_case.id));
        if let Some(rule) = self.run.catalogue.rule(kind) {
            let mut shown = shown()?;
            // The store has each exchange from before it was blamed.
            for case in row.steps.iter().map(|step| &step.test_case) {
                if let Some(expects) = &case.expects {
                    let blamed = shown.iter_mut().filter(|it| it.id() == case.id);
                    blamed.for_each(|it| *it = it.expecting(Expectation::clone(expects)));
                    let result = expected::judge(&self.run.api, &shown);
                    // A criterion with a secret in it cannot be judged again, so it stands.
                    if result.is_none() && kind == WORKFLOW_FAILED {
                        return Ok(self.as_reported(row, shown));
                    }
                    return Ok(result.and_then(|result| result.finding(kind, &shown)));
                }
            }
            return Ok(rule
                .judge(&self.run.api, &shown)
                .and_then(|result| result.finding(kind, &shown)));
        } else if ![API_WENT_DOWN, PLUGIN_OBJECTED].contains(&kind) {
            return Ok(None);
        }
        Ok(self.as_reported(row, shown()?))
    }

    fn as_reported(&self, row: &CauseRow, shown: Vec<Arc<Exchange>>) -> Option<Finding> {
        let op = self.operations.get(&*row.operation)?;
        let exchange = shown.into_iter().rfind(|one| one.op() == *op)?;
        let description =
            Description { summary: row.summary.clone(), details: row.details.clone() };
        Some(Finding { kind: row.code, exchange, before: Vec::new(), description })
    }

    /// What the run found out about a cause that it knew; else the steps that the values name.
    fn reproduction(
        &self,
        fault: &Fault,
        exchange: &Arc<Exchange>,
    ) -> Result<Reproduction, String> {
        let untried = Reproduction::shown_by(fault, std::slice::from_ref(exchange));
        let steps =
            |shown: &[Arc<Exchange>]| shown.iter().map(|one| ReproductionStep::of(one)).collect();
        if let Some(row) = self.earlier.causes.iter().find(|row| row.id == fault.cause.id) {
            let shown = self.stored(row.steps.iter().map(|step| step.test_case.id))?;
            if shown.len() == row.steps.len() {
                let BugRow { reproduces, from_nothing, trigger, .. } = BugRow::of(row);
                let (mut steps, trigger_words): (Vec<ReproductionStep>, _) =
                    (steps(&shown), trigger);
                for (step, was) in steps.iter_mut().zip(row.steps.iter()) {
                    step.interaction.take_if(|_| was.sent_at.is_none());
                }
                return Ok(Reproduction {
                    steps,
                    reproduces,
                    from_nothing,
                    trigger_words,
                    ..untried
                });
            }
        }
        let mut shown = vec![exchange.clone()];
        let mut next = 0;
        while let Some(step) = shown.get(next).cloned().filter(|_| shown.len() < MOST_STEPS) {
            next += 1;
            let sources = step.case().origins().filter_map(|(place, origin)| {
                Some(origin.derivation().filter(|one| names_a_resource(&place, one))?.from)
            });
            for source in self.stored(sources)? {
                if shown.iter().all(|known| known.id() != source.id()) {
                    shown.push(source);
                }
            }
        }
        shown.sort_by_key(|step| step.id());
        Ok(Reproduction { steps: steps(&shown), ..untried })
    }
}

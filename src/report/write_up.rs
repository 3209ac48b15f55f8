//! From an exchange in memory to what is written of it: masked, and cut to size.

use std::sync::Arc;
use std::time::Duration;

use super::NewCause;
use super::model::{ByClass, Length, Moment, Report, StepRow, WriteUp};
use crate::auth::{MASK, Masking, Redactor, Sweep, any_changed, stand_ins};
use crate::checks::{Description, Fault, ReproductionStep};
use crate::document::Method;
use crate::exchange::{Exchange, Interaction, Outcome, Request};
use crate::run::Run;
use crate::wire;

/// A run may have thousands of steps and samples, so they quote less than a finding does.
const MOST_BYTES_IN_A_STEP: usize = 4096;
/// The form of the password that an exported test makes up.
pub const USUAL_PASSWORD: &str = "Pw1-anewpassword";

pub fn finding(
    run: &Run,
    redactor: &Redactor,
    fault: &Fault,
    exchange: &Exchange,
    masked: &Exchange,
) -> WriteUp {
    // Described from the masked copy, since a description may quote any value.
    let Description { summary, details } = fault.describe(&run.api, masked);
    // One that took several exchanges was worded before it came here.
    let words =
        redactor.words_about(&[vec![summary], details].concat().join("\n"), exchange, masked);
    let mut lines = words.lines().map(str::to_owned);
    let mut interaction = masked.interaction.clone();
    let curl = wire::curl(&interaction.request);
    let most = run.settings.report.most_body_bytes_kept;
    interaction.cut_bodies(most);
    let sent_as = interaction.test_case.body.as_ref().and_then(|body| body.sent_as.as_ref());
    if sent_as.is_some_and(|text| text.len() > most)
        && let Some(body) = &mut Arc::make_mut(&mut interaction.test_case).body
        && let Some(text) = &mut body.sent_as
    {
        body.sent_as_bytes = Some(text.len());
        *text = text[..text.floor_char_boundary(most)].to_owned();
    }
    WriteUp {
        category: fault.cause.kind.as_ref().into(),
        operation: exchange.case().operation.to_string(),
        summary: lines.next().unwrap_or_default(),
        details: lines.collect(),
        curl,
        status: exchange.status(),
        status_class: ByClass::name(exchange.status()).to_owned(),
        interaction,
        cause: fault.cause.id.clone(),
    }
}

pub fn step(run: &Run, masked: Interaction) -> StepRow {
    let mut interaction = masked;
    let mut curl = wire::curl(&interaction.request);
    curl.shrink_to_fit();
    // From no seed of the run's, or it could be the very secret that is masked.
    let stand_in = curl
        .contains(MASK)
        .then(|| stand_ins(&run.api, &interaction.test_case, USUAL_PASSWORD, 0).pop());
    let most = run.settings.report.most_body_bytes_kept.min(MOST_BYTES_IN_A_STEP);
    interaction.cut_bodies(most);
    StepRow {
        stand_in: stand_in.flatten().map(|(_, text)| text),
        test_case: interaction.test_case,
        request: Some(interaction.request),
        // The test case holds it all, and `replay` sends it.
        curl: Some(curl).filter(|curl| curl.len() <= 4 * MOST_BYTES_IN_A_STEP),
        status: interaction.outcome.status(),
        outcome: Some(interaction.outcome),
        sent_at: Some(Moment(interaction.sent_at)),
        elapsed: Some(Length(interaction.elapsed)),
    }
}

pub fn reproduction_step(run: &Run, redactor: &Redactor, known: &ReproductionStep) -> StepRow {
    if let Some(interaction) = &known.interaction {
        return step(run, redactor.interaction(interaction));
    }
    // Only its test case was kept, so its request is written out again.
    let case = &known.test_case;
    let writer = wire::Writer::new(run.api.clone(), case.op, &run.base_url, &run.settings);
    let mut request = writer.write(case).ok();
    if let Some(request) = &mut request {
        run.credentials.show(case.op, request);
    }
    let is_written = request.is_some();
    let nothing = Request { method: Method::Get, url: String::new(), headers: vec![], body: None };
    let unsent = Interaction {
        id: case.id,
        sent_at: run.clock.started_at,
        elapsed: Duration::ZERO,
        test_case: case.clone(),
        request: request.unwrap_or(nothing),
        outcome: Outcome::Answered(Default::default()),
        resent: false,
    };
    let StepRow { test_case, request, curl, stand_in, .. } =
        step(run, redactor.interaction(&unsent));
    let (request, curl) = (request.filter(|_| is_written), curl.filter(|_| is_written));
    StepRow {
        test_case,
        request,
        curl,
        stand_in,
        status: None,
        outcome: None,
        sent_at: None,
        elapsed: None,
    }
}

/// A reply that repeats a new secret can overtake the one that hands it out, and so be written up
/// before the secret is known. So the finished report is gone through once more.
pub fn mask_again(report: &mut Report, redactor: &Redactor) {
    let Some(sweep) = redactor.sweep() else { return };
    let mut words: Vec<&mut String> = report.notices.iter_mut().collect();
    let mask_steps = |steps: &mut Vec<StepRow>| {
        any_changed(steps.iter_mut().map(|step| mask_step(step, &sweep)))
    };
    report.findings.iter_mut().for_each(|finding| change(finding, |it| mask_finding(it, &sweep)));
    for cause in &mut report.causes {
        change(&mut cause.steps, mask_steps);
        words
            .extend(cause.details.iter_mut().chain([&mut cause.summary]).chain(&mut cause.trigger));
    }
    for bug in &mut report.bugs {
        change(&mut bug.steps, mask_steps);
        words.extend(
            bug.details
                .iter_mut()
                .chain([&mut bug.summary, &mut bug.title])
                .chain(&mut bug.trigger),
        );
    }
    for row in &mut report.operations {
        words.extend(row.refusals.iter_mut().map(|refusal| &mut refusal.message));
        if let Some(why) = &mut row.why_not_reached {
            why.sample.iter_mut().for_each(|step| change(step, |it| mask_step(it, &sweep)));
            why.suspects.iter_mut().flat_map(|it| &mut it.value).for_each(|it| _ = sweep.value(it));
            words.extend(&mut why.message);
        }
    }
    words.extend(report.rules.iter_mut().flat_map(|row| &mut row.error));
    words.extend(
        report.workflows.iter_mut().flat_map(|it| it.reason.iter_mut().chain(&mut it.not_probed)),
    );
    for fix in &mut report.fixes {
        words.extend(
            fix.additions.iter_mut().flat_map(|it| it.file.iter_mut().chain(&mut it.project)),
        );
        words.extend(fix.message.iter_mut().chain([&mut fix.problem]));
    }
    words.into_iter().for_each(|text| _ = sweep.text(text));
}

impl NewCause {
    /// As [`mask_again`] does for a report.
    pub fn mask_again(&mut self, redactor: &Redactor) {
        if let Some(sweep) = redactor.sweep() {
            sweep.text(&mut self.summary);
            mask_finding(Arc::make_mut(&mut self.finding), &sweep);
        }
    }
}

/// The tally shares these, so a copy is kept only if it differs.
fn change<T: Clone>(shared: &mut Arc<T>, changes: impl FnOnce(&mut T) -> bool) {
    let mut copy = T::clone(shared);
    if changes(&mut copy) {
        *shared = Arc::new(copy);
    }
}

fn mask_finding(finding: &mut WriteUp, sweep: &Sweep<impl Masking>) -> bool {
    let words = finding.details.iter_mut().chain([&mut finding.summary, &mut finding.curl]);
    sweep.test_case(&mut finding.interaction.test_case)
        | sweep.request(&mut finding.interaction.request)
        | sweep.outcome(&mut finding.interaction.outcome)
        | any_changed(words.map(|text| sweep.text(text)))
}

fn mask_step(step: &mut StepRow, sweep: &Sweep<impl Masking>) -> bool {
    sweep.test_case(&mut step.test_case)
        | step.request.as_mut().is_some_and(|request| sweep.request(request))
        | step.outcome.as_mut().is_some_and(|outcome| sweep.outcome(outcome))
        | step.curl.as_mut().is_some_and(|curl| sweep.text(curl))
}

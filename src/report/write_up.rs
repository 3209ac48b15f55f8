//! From an exchange in memory to what is written of it: masked, and cut to size.

use std::sync::Arc;
use std::time::Duration;

use super::model::{ByClass, Finding, Length, Moment, StepRow};
use crate::checks::{Description, Fault, ReproductionStep};
use crate::document::Method;
use crate::exchange::{Exchange, Interaction, Outcome, Request};
use crate::run::Run;
use crate::{auth, wire};

/// A run may have thousands of steps and samples, so they quote less than a finding does.
const MOST_BYTES_IN_A_STEP: usize = 4096;

pub fn finding(run: &Run, fault: &Fault, exchange: &Exchange) -> Finding {
    // Described from the masked copy, since a description may quote any value.
    let masked = Exchange::new(auth::for_output(&exchange.interaction), Vec::new());
    let Description { summary, details } = fault.describe(&run.api, &masked);
    // One that took several exchanges was worded before it came here.
    let words = auth::text_for_output(
        &[vec![summary], details].concat().join("\n"),
        Some(&exchange.interaction),
    );
    let mut lines = words.lines().map(str::to_owned);
    let mut interaction = masked.interaction;
    let curl = wire::curl(&interaction.request);
    let most = run.settings.report.most_body_bytes_kept;
    interaction.cut_bodies(most);
    if let Some(body) = &mut Arc::make_mut(&mut interaction.test_case).body
        && let Some(text) = body.sent_as.as_mut().filter(|text| text.len() > most)
    {
        body.sent_as_bytes = Some(text.len());
        *text = text[..text.floor_char_boundary(most)].to_owned();
    }
    Finding {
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

pub fn step(run: &Run, interaction: &Interaction) -> StepRow {
    let mut interaction = auth::for_output(interaction);
    let curl = wire::curl(&interaction.request);
    let most = run.settings.report.most_body_bytes_kept.min(MOST_BYTES_IN_A_STEP);
    interaction.cut_bodies(most);
    StepRow {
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

pub fn reproduction_step(run: &Run, known: &ReproductionStep) -> StepRow {
    if let Some(interaction) = &known.interaction {
        return step(run, interaction);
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
    let StepRow { test_case, request, curl, .. } = step(run, &unsent);
    let (request, curl) = (request.filter(|_| is_written), curl.filter(|_| is_written));
    StepRow { test_case, request, curl, status: None, outcome: None, sent_at: None, elapsed: None }
}

//! Sends a report's steps again, and says what has become of each cause.

use std::sync::Arc;

use fastrand::Rng;

use super::playback::{COPIES, Playback};
use super::{Answer, SequenceContext};
use crate::auth::Redactor;
use crate::checks::rules::RuleResult;
use crate::checks::{API_WENT_DOWN, FaultKind, Reproduces};
use crate::document::OpId;
use crate::exchange::{Exchange, Outcome, Step, TestCase, is_gateway_error};
use crate::feedback::ErrorReply;

/// How often the steps of a cause that comes and goes are sent before it is called gone.
const TRIES: usize = 8;

/// A cause, as a report has it.
pub struct ReportedFault {
    pub id: String,
    pub kind: Arc<FaultKind>,
    pub reproduces: Reproduces,
    /// Each with the status that it got then, if that is known.
    pub steps: Vec<(TestCase, Option<u16>)>,
}

/// Each with what was seen, in words.
#[derive(Clone, Debug)]
pub enum Fate {
    StillThere(String),
    Gone(String),
    NotSetUp(String),
}

pub struct Replay {
    context: SequenceContext,
    rng: Rng,
    /// A read that names nothing and that worked in the run, to tell a wrong address by.
    landmark: Option<OpId>,
    has_reached_the_api: bool,
    redactor: Redactor,
}

impl Replay {
    pub fn new(context: SequenceContext, landmark: Option<OpId>) -> Self {
        let (rng, redactor) = (
            Rng::with_seed(context.seed),
            Redactor::new(&context.graph.api, &context.graph.steering, &context.credentials),
        );
        Self { rng, context, landmark, has_reached_the_api: false, redactor }
    }

    pub async fn fate_of(&mut self, claim: &ReportedFault) -> Fate {
        // Every other try sends copies of the last step at once, in case the cause is a race.
        let tries = match claim.reproduces {
            Reproduces::Alone | Reproduces::AfterSteps => 1,
            Reproduces::NotTried => 1 + usize::from(claim.kind.is_server_error()),
            Reproduces::Sometimes | Reproduces::OnlyConcurrently | Reproduces::NotAgain => TRIES,
        };
        let fate = self.play(claim, 1).await;
        for copies in [COPIES, 1].into_iter().cycle().take(tries - 1) {
            if matches!(fate, Fate::Gone(_))
                && let again @ Fate::StillThere(_) = self.play(claim, copies).await
            {
                return again;
            }
        }
        fate
    }

    async fn play(&mut self, claim: &ReportedFault, copies: usize) -> Fate {
        let mut playback = Playback::on_any_server(&self.context, self.rng.u64(..));
        let rule = self.context.catalogue.rule(claim.kind.code);
        let mut hitch = None;
        let mut last = None;
        for (index, (case, status)) in claim.steps.iter().enumerate() {
            let (number, is_last) = (index + 1, index + 1 == claim.steps.len());
            if let Some(rule) = rule.as_ref().filter(|_| is_last) {
                self.context.pause(rule.patience()).await;
            }

            let Some(answer) = playback.play_copies(case, if is_last { copies } else { 1 }).await
            else {
                let why = playback.veto.map_or("it could not be built", |veto| veto.words().1);
                let refused = format!("step {number}, {}, was not sent: {why}", case.operation);
                if is_last {
                    return Fate::NotSetUp(hitch.unwrap_or(refused));
                }
                hitch.get_or_insert(refused);
                continue;
            };
            let exchange = &answer.exchange;
            self.redactor.note(exchange);
            if claim.kind.code == API_WENT_DOWN
                && exchange.status().is_none()
                && exchange.interaction.outcome.has_connected()
            {
                return Fate::StillThere(format!(
                    "step {number} {}",
                    answered(exchange, &self.redactor)
                ));
            }
            self.has_reached_the_api |= exchange.succeeded();
            // A rule says for itself which of its steps must succeed.
            let was_accepted = status.is_none_or(|status| (200..300).contains(&status));
            let must_succeed = if rule.is_some() { status.is_none() } else { was_accepted };
            if !is_last && must_succeed && !exchange.succeeded() {
                hitch.get_or_insert(format!(
                    "step {number}, {}, {}",
                    case.operation,
                    answered(exchange, &self.redactor)
                ));
            }
            last = Some((answer, *status));
        }
        let Some((answer, recorded)) = last else {
            return Fate::NotSetUp("it has no steps".to_owned());
        };
        if playback.lacked_a_value && !answer.exchange.succeeded() {
            hitch.get_or_insert(
                "an earlier step did not give the value that a later one needs".to_owned(),
            );
        }

        // What took a duplicate in the run is the first of its kind on a fresh server.
        let is_first =
            answer.exchange.succeeded() && !answer.exchange.interaction.request.method.is_safe();
        if is_first
            && recorded >= Some(500)
            && let Some((case, _)) = claim.steps.last()
            && let Some(again) = playback.play(case).await.filter(|again| shows(claim, again))
        {
            return Fate::StillThere(format!(
                "sent twice, {}",
                answered(&again.exchange, &self.redactor)
            ));
        }

        let seen = answered(&answer.exchange, &self.redactor);
        let shown: Vec<Arc<Exchange>> = playback.exchanges().cloned().collect();
        let is_there = match rule.map(|rule| rule.judge(&self.context.graph.api, &shown)) {
            None => shows(claim, &answer),
            Some(Some(RuleResult::Broken(_, found))) => {
                return Fate::StillThere(self.redactor.text(&found.details.join("; "), None));
            }
            Some(Some(RuleResult::Holds)) => false,
            Some(None) => return Fate::NotSetUp(hitch.unwrap_or(format!("the last step {seen}"))),
        };
        if is_there {
            return Fate::StillThere(seen);
        } else if let Some(hitch) = hitch {
            return Fate::NotSetUp(hitch);
        }
        self.after_no_sign(claim, &answer.exchange, recorded).await
    }

    /// The cause did not show. It is gone only if the request got as far as it did before.
    async fn after_no_sign(
        &mut self,
        claim: &ReportedFault,
        last: &Exchange,
        recorded: Option<u16>,
    ) -> Fate {
        let seen = answered(last, &self.redactor);
        let is_turned_away = last.status() != recorded && last.case().signed.is_usual();
        match last.status() {
            None => Fate::NotSetUp(format!("the last step {seen}")),
            Some(status)
                if is_turned_away
                    && (matches!(status, 401 | 403 | 429) || is_gateway_error(status)) =>
            {
                Fate::NotSetUp(format!("the last step {seen}"))
            }
            _ if claim.kind.code == API_WENT_DOWN && self.landmark_status().await == Some(None) => {
                Fate::StillThere("the API stopped answering after the last step".to_owned())
            }
            Some(301..=308 | 404 | 405) if !self.has_reached_the_api => {
                match self.landmark_status().await {
                    Some(status) if status == last.status() => {
                        Fate::NotSetUp(format!("{seen}, as does a read that worked; check --url"))
                    }
                    _ => Fate::Gone(seen),
                }
            }
            Some(_) => Fate::Gone(seen),
        }
    }

    /// `None` if there is none to send.
    async fn landmark_status(&self) -> Option<Option<u16>> {
        Some(self.context.send(Step::least(self.landmark?, &[])).await?.status())
    }
}

/// A server error is not gone just because its message has changed.
fn shows(claim: &ReportedFault, answer: &Answer) -> bool {
    let mut causes = answer.faults.iter().map(|fault| &fault.cause);
    causes.any(|cause| {
        cause.id == claim.id || claim.kind.is_server_error() && cause.kind.code == claim.kind.code
    })
}

fn answered(exchange: &Exchange, redactor: &Redactor) -> String {
    match (&exchange.interaction.outcome, exchange.status()) {
        (Outcome::Failed { reason, .. } | Outcome::Malformed { reason, .. }, None) => {
            format!("got no reply: {reason}")
        }
        (_, status) => {
            let said = if exchange.succeeded() { "" } else { ErrorReply::of(exchange).signature() };
            let said = redactor.words_about(said, exchange);
            let colon = if said.is_empty() { "" } else { ": " };
            format!("answered {}{colon}{said}", status.unwrap_or_default())
        }
    }
}

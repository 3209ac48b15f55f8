//! Sends a report's steps again, and says what has become of each cause.

use std::cmp::Reverse;
use std::sync::Arc;

use fastrand::Rng;
use rustc_hash::FxHashSet;
use serde_json::Value;

use super::logic::judge_again;
use super::playback::{COPIES, Playback};
use super::reach::Reacher;
use super::{Answer, SequenceContext};
use crate::auth::{MASK, Redactor};
use crate::checks::rules::RuleResult;
use crate::checks::stored::served_back;
use crate::checks::{API_WENT_DOWN, FaultKind, INVALID_DATA_ACCEPTED, Reproduces, WORKFLOW_FAILED};
use crate::document::OpId;
use crate::exchange::{Exchange, Outcome, RequestSize, Step, TestCase, is_gateway_error};
use crate::feedback::ErrorReply;
use crate::steering::rules::{RuleBook, RuleOutcome};

/// How often the steps of a cause that comes and goes are sent before it is called gone.
const TRIES: usize = 8;
/// The same for a race, which a server with little to do seldom loses.
const TRIES_AT_A_RACE: usize = 60;
/// Besides a step's own collection, so many of the nearest get resources.
const COLLECTIONS_FILLED: usize = 4;
/// After a bare one. Each has other values, so most flags and states occur.
const FULL_RESOURCES: usize = 5;

/// A cause, as a report has it.
pub struct ReportedFault {
    pub id: String,
    pub kind: Arc<FaultKind>,
    /// The name of the team's rule that it broke.
    pub rule: Option<String>,
    pub reproduces: Reproduces,
    /// The steps were shown to bring it back on resources that they create.
    pub from_nothing: bool,
    /// Each with the status that it got then, if that is known.
    pub steps: Vec<(TestCase, Option<u16>)>,
}

/// Each with what was seen, in words.
#[derive(Clone, Debug)]
pub enum Fate {
    StillThere(String),
    Gone(String),
    CouldNotTell(String),
}

pub struct Replay {
    context: SequenceContext,
    rng: Rng,
    /// A read that names nothing and that worked in the run, to tell a wrong address by.
    landmark: Option<OpId>,
    has_reached_the_api: bool,
    /// The creations whose collections have been given resources.
    filled: FxHashSet<OpId>,
    redactor: Redactor,
}

impl Replay {
    pub fn new(context: SequenceContext, landmark: Option<OpId>) -> Self {
        let (rng, redactor) = (
            Rng::with_seed(context.seed),
            Redactor::new(&context.graph.api, &context.graph.steering, &context.credentials),
        );
        Self {
            rng,
            context,
            landmark,
            has_reached_the_api: false,
            filled: FxHashSet::default(),
            redactor,
        }
    }

    /// The first way is the bug's own steps, and the others can only show it to be still there.
    pub async fn fate_of_bug(&mut self, ways: Vec<Result<ReportedFault, String>>) -> Fate {
        let mut ways = ways.into_iter();
        let fate = match ways.next() {
            Some(Ok(own)) => self.fate_of(&own).await,
            other => Fate::CouldNotTell(other.and_then(Result::err).unwrap_or_default()),
        };
        for other in ways.flatten().filter(|_| !matches!(fate, Fate::StillThere(_))) {
            if let (Fate::StillThere(seen), Some((last, _))) =
                (self.play_enough(&other).await, other.steps.last())
            {
                return Fate::StillThere(format!("{} {seen}", last.operation));
            }
        }
        fate
    }

    async fn play_enough(&mut self, reported: &ReportedFault) -> Fate {
        // Every other try sends copies of the last step at once, in case the cause is a race.
        let tries = match reported.reproduces {
            Reproduces::Alone | Reproduces::AfterSteps => 1,
            Reproduces::NotTried => 1 + usize::from(reported.kind.is_server_error()),
            Reproduces::Sometimes | Reproduces::NotAgain => TRIES,
            Reproduces::OnlyConcurrently => TRIES_AT_A_RACE,
        };
        let is_a_race = reported.reproduces == Reproduces::OnlyConcurrently;
        let mut all = [1, COPIES].into_iter().cycle().skip(is_a_race.into()).take(tries);
        let fate = self.play(reported, all.next().unwrap_or(1)).await;
        for copies in all {
            if matches!(fate, Fate::Gone(_))
                && let again @ Fate::StillThere(_) = self.play(reported, copies).await
            {
                return again;
            }
        }
        fate
    }

    async fn fate_of(&mut self, reported: &ReportedFault) -> Fate {
        let fate = match self.play_enough(reported).await {
            Fate::Gone(_) if self.fill_collections(reported).await.is_some() => {
                self.play(reported, 1).await
            }
            fate => fate,
        };
        let lacks = |it: fn(&TestCase) -> bool| reported.steps.iter().any(|(case, _)| it(case));
        let is_the_teams = reported.rule.is_some() || reported.kind.code == WORKFLOW_FAILED;
        match fate {
            Fate::Gone(seen) if !reported.from_nothing => Fate::CouldNotTell(format!(
                "{seen}, but these steps were never shown to bring it back from nothing"
            )),
            Fate::Gone(seen) if lacks(lacks_its_value) || lacks(lacks_a_given_secret) => {
                Fate::CouldNotTell(format!("{seen}, but a value that may matter is masked"))
            }
            // What a team expects of its own secret says nothing of a made-up one.
            Fate::StillThere(seen) if is_the_teams && lacks(lacks_a_given_secret) => {
                Fate::CouldNotTell(format!("{seen}, but a secret that the run was given is masked"))
            }
            fate => fate,
        }
    }

    /// A lone step or a crash may have come of what the API held, so an empty one proves nothing.
    async fn fill_collections(&mut self, reported: &ReportedFault) -> Option<()> {
        let (step, _) = reported.steps.last()?;
        (reported.steps.len() == 1 || reported.kind.is_crash()).then_some(())?;
        let graph = &self.context.graph;
        let listed = graph.lifecycles().find(|life| life.list == Some(step.op));
        let shared = |op: &OpId| {
            let paths = [*op, step.op].map(|op| graph.api.operation(op).path.bytes());
            let [ours, theirs] = paths;
            ours.zip(theirs).take_while(|(a, b)| a == b).count()
        };
        let others = graph.lifecycles().map(|life| life.create).filter(|&op| op != step.op);
        let mut nearest: Vec<_> =
            others.filter(|&op| graph.policy.of(op).is_true_creation).collect();
        nearest.sort_by_key(|op| Reverse(shared(op)));
        nearest.truncate(COLLECTIONS_FILLED);
        let own = listed.map(|life| life.create).or_else(|| graph.producer_of_last_key(step.op));
        for create in own.into_iter().chain(nearest) {
            if self.filled.insert(create) {
                let mut reacher = Reacher::new(self.context.clone(), self.rng.fork());
                let is_made = reacher.make(create, Vec::new()).await.is_some();
                for _ in (0..FULL_RESOURCES).filter(|_| is_made) {
                    self.context.send(Step::valid(create, &[], RequestSize::WholeBody)).await;
                }
            }
        }
        Some(())
    }

    async fn play(&mut self, reported: &ReportedFault, copies: usize) -> Fate {
        let mut playback = Playback::on_any_server(&self.context, self.rng.u64(..));
        if let Some(expectation) = reported.steps.iter().find_map(|(case, _)| case.expects.as_ref())
        {
            return match judge_again(&self.context, playback, &reported.steps, expectation).await {
                Ok(wrong) if wrong.is_empty() => {
                    Fate::Gone("the replies are as expected".to_owned())
                }
                Ok(wrong) => Fate::StillThere(
                    self.redactor.text(&wrong[..wrong.len().min(3)].join("; "), None),
                ),
                Err(why) => Fate::CouldNotTell(why),
            };
        }
        let rule = self.context.catalogue.rule(reported.kind.code);
        let mut hitch = None;
        let mut last = None;
        for (index, (case, status)) in reported.steps.iter().enumerate() {
            let (number, is_last) = (index + 1, index + 1 == reported.steps.len());
            if let Some(rule) = rule.as_ref().filter(|_| is_last) {
                self.context.pause(rule.patience()).await;
            }

            let Some(answer) = playback.play_last(case, if is_last { copies } else { 1 }).await
            else {
                let why = playback.veto.map_or("it could not be built", |veto| veto.words().1);
                let refused = format!("step {number}, {}, was not sent: {why}", case.operation);
                if is_last {
                    return Fate::CouldNotTell(hitch.unwrap_or(refused));
                }
                hitch.get_or_insert(refused);
                continue;
            };
            let exchange = &answer.exchange;
            self.redactor.note(exchange);
            if reported.kind.code == API_WENT_DOWN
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
            return Fate::CouldNotTell("it has no steps".to_owned());
        };
        if playback.lacked_a_value && !answer.exchange.succeeded() {
            hitch.get_or_insert(
                "an earlier step did not give the value that a later one needs".to_owned(),
            );
        }

        if playback.named_another {
            hitch.get_or_insert("the resource that it was found on is not there".to_owned());
        }

        // What took a duplicate in the run is the first of its kind on a fresh server.
        let is_first =
            answer.exchange.succeeded() && !answer.exchange.interaction.request.method.is_safe();
        if is_first
            && recorded >= Some(500)
            && let Some((case, _)) = reported.steps.last()
            && let Some(again) = playback.play(case).await.filter(|again| shows(reported, again))
        {
            return Fate::StillThere(format!(
                "sent twice, {}",
                answered(&again.exchange, &self.redactor)
            ));
        }

        let seen = answered(&answer.exchange, &self.redactor);
        let shown: Vec<Arc<Exchange>> = playback.exchanges().cloned().collect();
        let is_there = match rule.map(|rule| rule.judge(&self.context.graph.api, &shown)) {
            None if reported.kind.code == INVALID_DATA_ACCEPTED
                && answer.exchange.case().mutation.is_none() =>
            {
                let [.., write, read] = &shown[..] else { return Fate::CouldNotTell(seen) };
                if let Some(found) = served_back(write, read) {
                    return Fate::StillThere(self.redactor.text(&found.details.join("; "), None));
                } else if matches!(write.status(), Some(400 | 422)) {
                    return Fate::Gone(format!("the write {}", answered(write, &self.redactor)));
                }
                false
            }
            None => shows(reported, &answer),
            Some(Some(RuleResult::Broken(_, found))) => {
                return Fate::StillThere(self.redactor.text(&found.details.join("; "), None));
            }
            Some(Some(RuleResult::Holds)) => false,
            Some(None) => {
                return Fate::CouldNotTell(hitch.unwrap_or(format!("the last step {seen}")));
            }
        };
        let of_its_rule =
            answer.faults.iter().find(|it| reported.rule.is_some() && it.cause.id == reported.id);
        if let Some(fault) = of_its_rule {
            let values =
                fault.describe(&self.context.graph.api, &answer.exchange).details.join("; ");
            return Fate::StillThere(
                self.redactor.text(&values, Some(&answer.exchange.interaction)),
            );
        } else if is_there {
            return Fate::StillThere(seen);
        } else if let Some(hitch) =
            hitch.or_else(|| self.why_not_judged(reported, &answer.exchange))
        {
            return Fate::CouldNotTell(hitch);
        }
        self.after_no_sign(reported, &answer.exchange, recorded).await
    }

    /// A rule's bug is gone only if the rule holds, or the request is now refused.
    fn why_not_judged(&self, reported: &ReportedFault, last: &Exchange) -> Option<String> {
        let (name, graph) = (reported.rule.as_ref()?, &self.context.graph);
        let rules = graph.steering.rules.iter().filter(|rule| rule.text.name == *name);
        let why = match RuleBook::new(rules.cloned().collect()).judge(&graph.api, last).pop() {
            Some((_, RuleOutcome::Held)) => return None,
            Some((_, RuleOutcome::Broken(_))) => "is broken, and its check is off".to_owned(),
            Some((_, RuleOutcome::Failed(why))) => format!("could not be evaluated: {why}"),
            _ if matches!(last.status(), Some(400 | 409 | 422)) => return None,
            _ => format!("did not apply: the last step {}", answered(last, &self.redactor)),
        };
        Some(self.redactor.text(&format!("the rule {why}"), Some(&last.interaction)))
    }

    /// The cause did not show. It is gone only if the request got as far as it did before.
    async fn after_no_sign(
        &mut self,
        reported: &ReportedFault,
        last: &Exchange,
        recorded: Option<u16>,
    ) -> Fate {
        let seen = answered(last, &self.redactor);
        let is_turned_away = last.status() != recorded && last.case().signed.is_usual();
        let is_stopped_short = |status| {
            status == 500 && recorded != Some(500)
                || is_turned_away && (matches!(status, 401 | 403 | 429) || is_gateway_error(status))
        };
        match last.status() {
            status if status.is_none_or(is_stopped_short) => {
                Fate::CouldNotTell(format!("the last step {seen}"))
            }
            _ if reported.kind.code == API_WENT_DOWN
                && self.landmark_status().await == Some(None) =>
            {
                Fate::StillThere("the API stopped answering after the last step".to_owned())
            }
            Some(301..=308 | 404 | 405) if !self.has_reached_the_api => {
                match self.landmark_status().await {
                    Some(status) if status == last.status() => Fate::CouldNotTell(format!(
                        "{seen}, as does a read that worked; check --url"
                    )),
                    _ => Fate::Gone(seen),
                }
            }
            _ => Fate::Gone(seen),
        }
    }

    /// `None` if there is none to send.
    async fn landmark_status(&self) -> Option<Option<u16>> {
        Some(self.context.send(Step::least(self.landmark?, &[])).await?.status())
    }
}

/// A server error is not gone just because its message has changed.
fn shows(reported: &ReportedFault, answer: &Answer) -> bool {
    let mut causes = answer.faults.iter().map(|fault| &fault.cause);
    causes.any(|cause| {
        cause.id == reported.id
            || reported.kind.is_server_error() && cause.kind.code == reported.kind.code
    })
}

/// A masked secret is replayed as a usual one. That is no stand-in for a probe, or for a piece of text.
fn lacks_its_value(case: &TestCase) -> bool {
    case.origins().any(|(place, origin)| {
        let text = case.get(&place).and_then(Value::as_str).filter(|text| text.contains(MASK));
        text.is_some_and(|text| origin.is_probe() || text != MASK && origin.derivation().is_none())
    })
}

fn lacks_a_given_secret(case: &TestCase) -> bool {
    let mut given = case.origins().filter(|(_, origin)| origin.is_given());
    given.any(|(place, _)| case.get(&place).is_some_and(|value| value.to_string().contains(MASK)))
}

fn answered(exchange: &Exchange, redactor: &Redactor) -> String {
    match (&exchange.interaction.outcome, exchange.status()) {
        (Outcome::Failed { reason, .. } | Outcome::Malformed { reason, .. }, None) => {
            format!("got no reply: {reason}")
        }
        (_, status) => {
            let said = if exchange.succeeded() { "" } else { ErrorReply::of(exchange).signature() };
            let said = redactor.words_about(said, exchange, &redactor.exchange(exchange));
            let colon = if said.is_empty() { "" } else { ": " };
            format!("answered {}{colon}{said}", status.unwrap_or_default())
        }
    }
}

//! Putting a test together: a step for each recorded one, and then what is asked of the replies.

use std::sync::Arc;

use super::model::*;
use super::values::Values;
use super::{claims, faults, ownership, recorded, requests};
use crate::checks::{Reproduces, SLOW_REPLY};
use crate::document::Method;
use crate::exchange::{Exchange, Id, TestCase};
use crate::report::model::{BugRow, OperationRow, Report};
use crate::report::screen::few;
use crate::settings::duration;

/// A race is not met each time.
pub const ROUNDS: usize = 3;
pub const COPIES: usize = 6;
/// Of the operations that one bug is in. More would bury the first.
const MOST_WAYS: usize = 8;
const USUAL_TIMEOUT: u64 = 30;

pub struct Builder<'r> {
    pub report: &'r Report,
    pub test: Test,
    pub values: Values,
    /// The recorded steps of the way that is being added.
    pub shown: Vec<Arc<Exchange>>,
    /// What one of them takes as a password, if it takes no usual one.
    pub stand_in: Option<String>,
    /// For each of those that is sent, its place in the test.
    sent: Vec<(Id, usize)>,
}

pub fn test_of(report: &Report, bug: &BugRow) -> Result<Test, Gap> {
    let mut test = build(report, std::slice::from_ref(bug))?;
    let mut ways = vec![bug.clone()];
    // A bug may be mended in one operation alone, so the others are tried too.
    let is_plain = |test: &Test| test.steps.iter().all(|step| step.passes_on.is_none());
    for other in report.other_ways(bug).filter(|it| it.from_nothing && it.code == bug.code) {
        let is_new = ways.iter().all(|way| way.operations[0] != other.operations[0]);
        if is_new && ways.len() < MOST_WAYS {
            ways.push(other);
            let is_as_simple = |longer: &Test| {
                is_plain(longer) && (longer.rounds, longer.inputs.len()) == (1, test.inputs.len())
            };
            match build(report, &ways).ok().filter(is_as_simple) {
                Some(longer) => test = longer,
                None => _ = ways.pop(),
            }
        }
    }
    let left = bug.operations.iter().filter(|it| ways.iter().all(|way| way.operations[0] != **it));
    let left = few(MOST_WAYS, left);
    test.cautions.extend((!left.is_empty()).then(|| format!("It does not try the same in {left}")));
    if !bug.from_nothing {
        let caution = "These steps were never shown to bring the bug back on a fresh server, so see it fail before you trust it";
        test.cautions.insert(0, caution.to_owned());
    }
    Ok(test)
}

fn build(report: &Report, ways: &[BugRow]) -> Result<Test, Gap> {
    let is_slow = ways[0].code == SLOW_REPLY;
    let timeout = if is_slow { "checks.slowReplyAfter" } else { "engine.readTimeout" };
    let base = url::Url::parse(&report.api.base_url).map_err(|error| error.to_string())?;
    let test = Test {
        rounds: 1,
        timeout_seconds: seconds(report, timeout, 1).unwrap_or(USUAL_TIMEOUT).max(1),
        base_path: base.path().trim_end_matches('/').to_owned(),
        document: report.run.document.clone(),
        ..Test::default()
    };
    let (values, shown, stand_in, sent) = Default::default();
    let mut builder = Builder { report, test, values, shown, stand_in, sent };
    for way in ways {
        builder.shown = way.steps.iter().map(recorded::exchange).collect::<Result<_, _>>()?;
        builder.stand_in = way.steps.iter().find_map(|step| step.stand_in.clone());
        builder.sent.clear();
        builder.values.forget();
        match builder.shown.iter().find_map(|step| step.case().expects.clone()) {
            _ if builder.shown.is_empty() => return Err("the report has no steps for it".into()),
            Some(expectation) => claims::add(&mut builder, way, &expectation)?,
            None => faults::add(&mut builder, way)?,
        }
        if !matches!(
            way.reproduces,
            Reproduces::Alone | Reproduces::AfterSteps | Reproduces::NotTried
        ) {
            builder.test.rounds = ROUNDS;
        }
    }
    builder.open_with_a_read();
    Ok(builder.test)
}

/// A part of one of the run's settings, in whole seconds. Next to none is none.
fn seconds(report: &Report, setting: &str, parts: u32) -> Option<u64> {
    let length = duration::parse(report.setting(setting)?).ok()? / parts;
    Some((length.as_millis() as u64 / 100).div_ceil(10))
}

impl<'r> Builder<'r> {
    pub fn row(&self, exchange: &Exchange) -> Result<&'r OperationRow, Gap> {
        let name = &*exchange.case().operation;
        let row = self.report.operations.iter().find(|row| row.operation == name);
        row.ok_or(format!("the report lacks the operation {name}"))
    }

    /// Adds a step that sets up: it must go as it did in the run.
    pub fn send(&mut self, exchange: &Arc<Exchange>) -> Result<(), Gap> {
        let request = requests::outgoing(self, exchange)?;
        ownership::guard(self, exchange, &request)?;
        let case = exchange.case();
        let about = case.sequence.as_ref().map(|it| &*it.description);
        let about = about.or(case.mutation.as_ref().map(|it| &*it.description));
        let route = self.row(exchange)?.route();
        let about = about.map_or(route.clone(), |about| format!("{route}: {about}"));
        self.sent.push((exchange.id(), self.test.steps.len()));
        self.add(request, about).needs = match exchange.status() {
            Some(200..300) => Some(Statuses::any("2xx")),
            Some(400..500) => Some(Statuses::any("4xx")),
            _ => None,
        };
        Ok(())
    }

    /// Adds all the recorded steps. A bug that an odd value leads to is mended by refusing it, too.
    pub fn send_all(&mut self) -> Result<(), Gap> {
        let shown = self.shown.clone();
        let is_odd =
            |case: &TestCase| case.mutation.is_some() || case.probed_places().next().is_some();
        let is_set_off_last = shown.last().is_some_and(|last| is_odd(last.case()));
        for (number, exchange) in (1..).zip(&shown) {
            self.send(exchange)?;
            let case = exchange.case();
            let is_odd = !is_set_off_last && is_odd(case);
            let is_write = !exchange.interaction.request.method.is_safe();
            if is_odd && is_write && exchange.succeeded() && number < shown.len() {
                self.step(exchange)?.passes_on = Some(Statuses::any("400 422"));
            }
        }
        Ok(())
    }

    pub fn add(&mut self, request: Outgoing, about: String) -> &mut TestStep {
        let (pause, passes_on, needs, takes, assertions) = Default::default();
        let sending = Sending::Once;
        let declared = self.test.steps.iter().map(|step| step.makes_up.end).max().unwrap_or(0);
        let makes_up = declared..self.test.made_up.len();
        let step = TestStep {
            request,
            sending,
            about,
            makes_up,
            pause,
            passes_on,
            needs,
            takes,
            assertions,
        };
        self.test.steps.push_mut(step)
    }

    pub fn step(&mut self, exchange: &Exchange) -> Result<&mut TestStep, Gap> {
        let place = self.place_of(exchange)?;
        Ok(&mut self.test.steps[place])
    }

    /// For a read on which no other step depends.
    pub fn move_to_the_end(&mut self, read: &Exchange) -> Result<(), Gap> {
        let from = self.place_of(read)?;
        self.test.steps[from..].rotate_left(1);
        let last = self.test.steps.len() - 1;
        for (_, at) in self.sent.iter_mut().filter(|(_, at)| *at >= from) {
            *at = if *at == from { last } else { *at - 1 };
        }
        Ok(())
    }

    fn place_of(&self, exchange: &Exchange) -> Result<usize, Gap> {
        let place = self.sent.iter().find(|(id, _)| *id == exchange.id());
        Ok(place.ok_or("the report lacks one of its steps")?.1)
    }

    /// The recorded step of this id, if the test has sent it by now.
    pub fn earlier(&self, id: Id) -> Option<Arc<Exchange>> {
        self.sent.iter().find(|(sent, _)| *sent == id)?;
        self.shown.iter().find(|it| it.id() == id).cloned()
    }

    pub fn assert(&mut self, on: &Exchange, assertion: Assertion, wrong: &str) -> Result<(), Gap> {
        self.step(on)?.assertions.push((assertion, wrong.to_owned()));
        Ok(())
    }

    /// The step is judged by its status, unless that is one which says nothing of the bug.
    pub fn assert_status(
        &mut self,
        on: &Exchange,
        right: Statuses,
        untelling: &str,
        wrong: &str,
    ) -> Result<(), Gap> {
        self.step(on)?.needs = Some(Statuses::none(untelling));
        self.assert(on, Assertion::Status(right), wrong)
    }

    /// Gives a lagging list or replica the time that a replay does.
    pub fn settle_before(&mut self, read: &Exchange) -> Result<(), Gap> {
        self.step(read)?.pause = seconds(self.report, "checks.settleTime", 2).unwrap_or(0);
        Ok(())
    }

    pub fn input(&mut self, name: &str, meaning: &str) -> Part {
        if self.test.inputs.iter().all(|(known, _)| known != name) {
            self.test.inputs.push((name.to_owned(), meaning.to_owned()));
        }
        Part::Input(name.to_owned())
    }

    pub fn caution(&mut self, caution: String) {
        if !self.test.cautions.contains(&caution) {
            self.test.cautions.push(caution);
        }
    }

    /// A read that names nothing and worked in the run, signed as this request is.
    pub fn plain_read(&self, like: &Outgoing) -> Option<Outgoing> {
        let reads = self.report.operations.iter().filter(|row| {
            let has_key = row.path.as_ref().is_none_or(|path| path.contains(['{', '?', '#']));
            row.reached && row.method == Some(Method::Get) && !has_key && row.vetoes.is_empty()
        });
        let failures = |row: &OperationRow| row.requests - row.replies.by_class.successes();
        let row =
            reads.min_by_key(|it| (failures(it) * 10 / it.requests.max(1), it.parameters.len()))?;
        let path = row.path.clone()?;
        let target =
            url::Url::parse(&format!("http://api/{}", path.trim_start_matches('/'))).ok()?;
        Some(requests::read_like(like, Text::fixed(target.path()), path))
    }

    /// At a wrong address every request gets a 404, which for most bugs is a right answer.
    fn open_with_a_read(&mut self) {
        let is_proof = |step: &TestStep| step.needs.as_ref().is_some_and(|it| !it.allows(404));
        let passes_on_404 = |step: &TestStep| {
            let refuses =
                |(it, _): &(Assertion, _)| matches!(it, Assertion::Status(it) if !it.allows(404));
            !step.assertions.iter().any(refuses)
        };
        if !self.test.steps.iter().all(|step| !is_proof(step) && passes_on_404(step)) {
            return;
        }
        let Some(first) = self.test.steps.first() else { return };
        if let Some(read) = self.plain_read(&first.request) {
            let about = format!("GET {}: the API is there", read.path);
            self.add(read, about).needs = Some(Statuses::none("000 3xx 401 404 405 502 503 504"));
            self.test.steps.rotate_right(1);
        } else if let Some(keyless) =
            self.test.steps.iter_mut().find(|step| !step.request.path.contains('{'))
        {
            let needs = keyless.needs.get_or_insert(Statuses::none("404"));
            if needs.is_excluded {
                needs.patterns.extend(["404", "405"].map(str::to_owned));
            }
        } else {
            self.caution("It passes on a 404, which a wrong API_URL gives too".to_owned());
        }
    }
}

//! Finds the shortest steps that bring a cause back. Requests are dear: each way is tried once.

use std::sync::Arc;

use super::attempts::Attempts;
use super::shrink::{self, Shrunk};
use crate::checks::rules::Rule;
use crate::checks::rules::thing::has_word;
use crate::checks::{
    API_WENT_DOWN, Cause, Reproduces, Reproduction, ReproductionStep, Severity, with_prerequisites,
    writes_behind,
};
use crate::exchange::{Exchange, Origin, TestCase, inputs};

use crate::knowledge::unused_key;
use crate::run::Run;
use crate::scripts::playback::{COPIES, Playback};
use crate::scripts::{Stage, Told};

const ATTEMPTS_TO_CONFIRM: usize = 12;
const ATTEMPTS_TO_SHRINK: usize = 10;
/// Enough to tell a fault that comes and goes from one that needs company.
const SINGLE_RESENDS: usize = 4;
const ALWAYS_TRIED_ALONE: usize = 10;
const OF_A_RACE: [&str; 9] = [
    "lock",
    "locked",
    "deadlock",
    "busy",
    "concurrent",
    "concurrently",
    "concurrency",
    "serialize",
    "stale",
];

/// The first fault of a cause.
pub struct Sighting {
    pub cause: Arc<Cause>,
    pub exchange: Arc<Exchange>,

    /// A request that the operation accepted.
    pub accepted: Option<Arc<TestCase>>,
    /// How many errors were taken up before it.
    pub rank: usize,
}

impl Sighting {
    pub fn is_worth_trying(&self, run: &Run) -> bool {
        let kind = self.cause.kind;
        let is_safe = self.exchange.interaction.request.method.is_safe();
        run.settings.checks.confirm_and_shrink
            && (kind.severity == Severity::Error || is_safe || self.setup(&[]).is_empty())
            && Rule::of(kind).is_none()
            // A habit is said once, so it would not show again.
            && !kind.is_habit()
            && *kind != API_WENT_DOWN
    }

    /// A warning is worth no more, and a hang or a gateway's error may be the API going down.
    fn gets_one_resend(&self) -> bool {
        self.cause.kind.severity == Severity::Warning
            || matches!(self.exchange.status(), None | Some(502..))
    }

    /// Only that tells a race from a plain fault, but it holds up the whole run.
    fn is_tried_alone(&self) -> bool {
        !self.gets_one_resend()
            && (self.rank < ALWAYS_TRIED_ALONE || has_word(&self.cause.summary, &OF_A_RACE))
    }

    /// What to send first: these writes, and whatever they and the failing request need.
    fn setup(&self, writes: &[Arc<TestCase>]) -> Vec<Arc<TestCase>> {
        let failing = &self.exchange.interaction.test_case;
        let mut setup = with_prerequisites([failing].into_iter().chain(writes));
        setup.retain(|case| case.id != failing.id);
        setup
    }

    /// The earlier writes that may have led up to it, oldest first.
    fn writes(&self) -> Vec<Arc<TestCase>> {
        let history = writes_behind(&self.exchange).iter().map(|recipe| &recipe.test_case);
        let mut writes: Vec<_> = history.cloned().collect();
        let needed = self.setup(&[]);
        writes.retain(|write| needed.iter().all(|case| case.id != write.id));
        writes.sort_by_key(|write| write.id);
        writes.dedup_by_key(|write| write.id);
        writes
    }
}

/// Steps that showed the cause.
struct Way {
    /// As it stood before the last step.
    setup: Playback,
    /// The steps of the setup that stay even if no value comes from them.
    writes: Vec<Arc<TestCase>>,
    case: TestCase,
    shown: Arc<Exchange>,
}

struct Search {
    stage: Stage,
    sighting: Sighting,
    attempts: Attempts,
    blank: Playback,
    /// Making the things anew failed, which says nothing against the steps on a fresh server.
    could_not_set_up: bool,
}

pub async fn confirm(stage: Stage, sighting: Sighting, seed: u64) {
    let mut attempts = Attempts::new(sighting.cause.clone());
    attempts.allow(ATTEMPTS_TO_CONFIRM);
    let mut blank = Playback::in_run(&stage, seed);
    blank.is_alone = sighting.is_tried_alone();
    let mut search = Search { stage, sighting, attempts, blank, could_not_set_up: false };
    if search.sighting.gets_one_resend() {
        search.resend_once().await;
    } else if let Some(way) = search.find_a_way().await {
        search.shrink(way).await;
    } else {
        search.try_where_it_was().await;
    }
}

impl Search {
    fn case(&self) -> TestCase {
        self.sighting.exchange.case().clone()
    }

    fn untried(&self) -> Reproduction {
        Reproduction::untried(self.sighting.cause.clone(), &[], &self.sighting.exchange)
    }

    fn tell(&self, reproduction: Reproduction) {
        self.stage.tell(Told::Reproduction(reproduction));
    }

    /// The failing request, to the things that it named then.
    async fn resend(&mut self, copies: usize) -> bool {
        let case = self.case();
        self.attempts.send_copies(&mut self.blank.fork(), &case, copies).await.is_some()
    }

    async fn resend_once(&mut self) {
        // With its values made anew, a write may miss what the first one met.
        let is_fair = self.sighting.setup(&[]).is_empty()
            && !self.case().origins().any(|(_, origin)| origin.is(&Origin::FRESH));
        if self.resend(1).await {
            self.tell(self.untried().confirmed());
        } else if is_fair && self.attempts.answered > 0 && !self.attempts.is_called_off() {
            self.tell(Reproduction { reproduces: Reproduces::NotAgain, ..self.untried() });
        }
    }

    async fn find_a_way(&mut self) -> Option<Way> {
        if let Some(case) = self.naming_nothing() {
            let setup = self.blank.fork();
            if let Ok(way) = self.finish(setup, &[], case).await {
                return Some(way);
            }
        }
        let writes = self.sighting.writes();
        let mut lengths = vec![0, writes.len().min(1), writes.len()];
        lengths.dedup();
        for length in lengths {
            let writes = &writes[writes.len() - length..];
            let Some(setup) = self.set_up(writes).await else { continue };
            let after = match self.finish(setup, writes, self.case()).await {
                Ok(way) => return Some(way),
                Err(after) => after,
            };
            // It may take a duplicate, or a transition that has been made already.
            let first = after.last().filter(|first| first.succeeded() && length == 0);
            if first.is_some_and(|first| !first.interaction.request.method.is_safe()) {
                let itself = [self.sighting.exchange.interaction.test_case.clone()];
                if let Ok(way) = self.finish(after, &itself, self.case()).await {
                    return Some(way);
                }
            }
        }
        None
    }

    /// The failing request with made-up keys, for a fault that comes before any thing is looked up.
    fn naming_nothing(&mut self) -> Option<TestCase> {
        let (mut case, original) = (self.case(), self.sighting.exchange.clone());
        (!original.succeeded() && !self.sighting.setup(&[]).is_empty()).then_some(())?;
        let api = &self.stage.run.api;
        let inputs = inputs(api, api.operation(case.op));
        for (place, _) in original.case().origins().filter(|(_, one)| one.derivation().is_some()) {
            let shape = api.schemas.shape(inputs.iter().find(|input| input.place == place)?.schema);
            let old = case.get(&place).filter(|old| old.is_string() || old.is_number())?;
            let absent = unused_key(shape, self.blank.rng())
                .filter(|new| new.is_string() == old.is_string())?;
            case.set(&place, absent, Origin::ABSENT);
        }
        Some(case)
    }

    async fn set_up(&mut self, writes: &[Arc<TestCase>]) -> Option<Playback> {
        let mut playback = self.blank.fork();
        for case in self.sighting.setup(writes) {
            self.attempts.can_go_on().then_some(())?;
            let is_made_once = self.stage.run.steering.operations[case.op.0].create_once;
            if is_made_once
                || !playback.play(&case).await.is_some_and(|answer| answer.exchange.succeeded())
            {
                self.could_not_set_up = true;
                return None;
            }
        }
        Some(playback)
    }

    /// Sends the last step. If the cause does not show, gives the playback as that left it.
    async fn finish(
        &mut self,
        mut setup: Playback,
        writes: &[Arc<TestCase>],
        case: TestCase,
    ) -> Result<Way, Playback> {
        let mut after = setup.fork();
        let shown = self.attempts.send(&mut after, &case).await.ok_or(after)?;
        Ok(Way { setup, writes: writes.to_vec(), case, shown })
    }

    async fn shrink(&mut self, mut way: Way) {
        // Told at once, since the budget may end before the rest does.
        self.tell(self.reproduction(&way));
        self.attempts.allow(ATTEMPTS_TO_SHRINK);
        let unshrunk = self.reproduction(&way);
        let start = Shrunk { case: way.case, shown: way.shown, trigger: None };
        let accepted = self.sighting.accepted.as_deref();
        let shrunk = shrink::shrink(&mut self.attempts, &mut way.setup, start, accepted).await;
        let mut way = Way { case: shrunk.case, shown: shrunk.shown, ..way };
        self.tell(Reproduction { trigger: shrunk.trigger, ..self.reproduction(&way) });

        // A fault that comes and goes shrinks to anything, and so may one whose thing an attempt
        // changed. An accepted write has changed it too, and cannot be judged by repeating it.
        if way.shown.succeeded() {
            return;
        }
        self.attempts.allow(3);
        if self.attempts.send(&mut way.setup.fork(), &way.case).await.is_some() {
            return;
        }
        let Some(mut anew) = self.set_up(&way.writes).await else { return };
        let is_steady = !way.shown.interaction.request.method.is_safe()
            && self.attempts.send(&mut anew.fork(), &way.case).await.is_some()
            && !self.sighting.setup(&way.writes).is_empty();
        if !is_steady && !self.attempts.is_called_off() {
            self.tell(Reproduction { reproduces: Reproduces::Sometimes, ..unshrunk });
        }
    }

    fn reproduction(&self, way: &Way) -> Reproduction {
        let writes = way.writes.iter().filter_map(|write| way.setup.exchange_for(write.id));
        let kept = writes.chain([&way.shown]).map(|exchange| &exchange.interaction.test_case);
        let needed = with_prerequisites(kept);
        let setup =
            way.setup.exchanges().filter(|one| needed.iter().any(|case| case.id == one.id()));
        let steps = setup.chain([&way.shown]).map(|one| ReproductionStep::of(one)).collect();
        Reproduction { steps, ..self.untried() }.confirmed()
    }

    /// No steps on new things showed it. The steps stay those that led to it in the run.
    async fn try_where_it_was(&mut self) {
        let reproduces = if self.resend(1).await {
            if self.could_not_set_up { Reproduces::AfterSteps } else { Reproduces::Sometimes }
        } else if self.resend(COPIES).await {
            let mut reproduces = Reproduces::OnlyConcurrently;
            for _ in 0..SINGLE_RESENDS {
                if self.resend(1).await {
                    reproduces = Reproduces::Sometimes;
                    break;
                }
            }
            reproduces
        } else if self.attempts.is_called_off()
            || self.attempts.answered == 0
            || self.could_not_set_up
        {
            return;
        } else {
            Reproduces::NotAgain
        };
        self.tell(Reproduction { reproduces, ..self.untried() });
    }
}

//! Finds the shortest steps that bring a cause back. Requests are dear: each way is tried once.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::attempts::Attempts;
use super::first_fault::FirstFault;
use super::shrink::{self, Shrunk};
use crate::checks::{Reproduces, Reproduction, ReproductionStep, with_prerequisites};
use crate::document::Location;
use crate::exchange::{Exchange, Input, Origin, TestCase, inputs};
use crate::feedback::ErrorKind;
use crate::generate::{fresh_word, unused_key};
use crate::names::is_free_text;
use crate::sequences::playback::{COPIES, Playback};
use crate::sequences::{ScriptOutput, SequenceContext};

const ATTEMPTS_TO_CONFIRM: usize = 12;
const ATTEMPTS_TO_SHRINK: usize = 10;
/// Enough to tell a fault that comes and goes from one that needs company.
const SINGLE_RESENDS: usize = 4;

/// The causes, by number, for which steps have been found.
pub type Solved = Rc<RefCell<FxHashSet<usize>>>;

/// Steps that showed the cause.
struct WorkingSteps {
    /// As it stood before the last step.
    setup: Playback,
    /// The steps of the setup that stay even if no value comes from them.
    writes: Vec<Arc<TestCase>>,
    case: TestCase,
    shown: Arc<Exchange>,
}

struct StepSearch {
    context: SequenceContext,
    first: FirstFault,
    attempts: Attempts,
    blank: Playback,
    /// Making the resources anew failed, which says nothing against the steps on a fresh server.
    could_not_set_up: bool,
}

pub async fn confirm(context: SequenceContext, first: FirstFault, solved: Solved, seed: u64) {
    let mut attempts = Attempts::new(first.cause.clone());
    attempts.allow(ATTEMPTS_TO_CONFIRM);
    let mut blank = Playback::in_run(&context, seed);
    blank.is_alone = first.is_tried_alone();
    let mut search = StepSearch { context, first, attempts, blank, could_not_set_up: false };
    let (number, is_first) = (search.first.cause.number, search.first.is_first);
    if search.first.gets_one_resend() {
        search.resend_once().await;
    } else if let Some(way) = search.find_a_way().await {
        solved.borrow_mut().insert(number);
        search.shrink(way).await;
    } else if is_first
        && let Some(reproduces) = search.try_where_it_was().await
        && !solved.borrow().contains(&number)
    {
        search.output(Reproduction { reproduces, ..search.untried() });
    }
}

impl StepSearch {
    fn case(&self) -> TestCase {
        self.first.exchange.case().clone()
    }

    fn untried(&self) -> Reproduction {
        Reproduction::untried(self.first.cause.clone(), &[], &self.first.exchange)
    }

    fn output(&self, reproduction: Reproduction) {
        self.context.output(ScriptOutput::Reproduction(reproduction));
    }

    /// The failing request, to the resources that it named then.
    async fn resend(&mut self, copies: usize) -> bool {
        let case = self.case();
        self.attempts.send_copies(&mut self.blank.fork(), &case, copies).await.is_some()
    }

    async fn resend_once(&mut self) {
        // With its values made anew, a write may miss what the first one met.
        let is_fair = self.first.setup(&[]).is_empty()
            && !self.case().origins().any(|(_, origin)| origin.is(&Origin::FRESH));
        if self.resend(1).await {
            self.output(self.untried().confirmed());
        } else if is_fair && self.attempts.answered > 0 && !self.attempts.is_called_off() {
            self.output(Reproduction { reproduces: Reproduces::NotAgain, ..self.untried() });
        }
    }

    async fn find_a_way(&mut self) -> Option<WorkingSteps> {
        if let Some(case) = self.naming_nothing() {
            let setup = self.blank.fork();
            if let Ok(way) = self.finish(setup, &[], case).await {
                return Some(way);
            }
        }
        if let Some(case) = self.with_new_names()
            && let Some(way) = self.try_after(&[], case).await
        {
            return Some(way);
        }
        let writes = self.first.writes();
        let mut lengths = vec![0, writes.len().min(1), writes.len()];
        lengths.dedup();
        for length in lengths {
            if let Some(way) = self.try_after(&writes[writes.len() - length..], self.case()).await {
                return Some(way);
            }
        }
        None
    }

    async fn try_after(
        &mut self,
        writes: &[Arc<TestCase>],
        case: TestCase,
    ) -> Option<WorkingSteps> {
        let setup = self.set_up(writes).await?;
        let after = match self.finish(setup, writes, case.clone()).await {
            Ok(way) => return Some(way),
            Err(after) => after,
        };
        // It may take a duplicate, or a transition that has been made already.
        let first = after.last().filter(|first| first.succeeded() && writes.is_empty())?;
        (!first.interaction.request.method.is_safe()).then_some(())?;
        self.finish(after, &[Arc::new(case.clone())], case).await.ok()
    }

    /// A request that met a name which was taken seems to fail alone, but only on this server.
    fn with_new_names(&mut self) -> Option<TestCase> {
        ErrorKind::Duplicate.is_said_in(&self.first.cause.summary).then_some(())?;
        let (mut case, api) = (self.case(), &self.context.graph.api);
        let is_name = |input: &Input| input.essential && is_free_text(input.place.name());
        let names: Vec<_> =
            inputs(api, api.operation(case.op)).into_iter().filter(is_name).collect();
        for Input { place, .. } in names.iter().filter(|name| name.place.location == Location::Body)
        {
            case.mutation.take_if(|change| change.place == *place);
            case.set(place, fresh_word(self.blank.rng()).into(), Origin::FRESH);
        }
        (!names.is_empty()).then_some(case)
    }

    /// The failing request with made-up keys, for a fault that comes before any resource is looked up.
    fn naming_nothing(&mut self) -> Option<TestCase> {
        let (mut case, original) = (self.case(), self.first.exchange.clone());
        (!original.succeeded() && !self.first.setup(&[]).is_empty()).then_some(())?;
        let api = &self.context.graph.api;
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
        for case in self.first.setup(writes) {
            self.attempts.can_go_on().then_some(())?;
            let is_made_once = self.context.graph.steering.operations[case.op.0].create_once;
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
    ) -> Result<WorkingSteps, Playback> {
        let mut after = setup.fork();
        let shown = self.attempts.send(&mut after, &case).await.ok_or(after)?;
        Ok(WorkingSteps { setup, writes: writes.to_vec(), case, shown })
    }

    async fn shrink(&mut self, mut way: WorkingSteps) {
        let unshrunk = self.reproduction(&way);
        // Told at once, since the budget may end before the rest does.
        self.output(unshrunk.clone());
        self.attempts.allow(ATTEMPTS_TO_SHRINK);
        let start = Shrunk { case: way.case, shown: way.shown, trigger: None };
        let accepted = self.first.accepted.as_deref();
        let shrunk = shrink::shrink(&mut self.attempts, &mut way.setup, start, accepted).await;
        let mut way = WorkingSteps { case: shrunk.case, shown: shrunk.shown, ..way };
        self.output(Reproduction { trigger: shrunk.trigger, ..self.reproduction(&way) });

        // A fault that comes and goes shrinks to anything, and so may one whose resource an attempt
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
            && !self.first.setup(&way.writes).is_empty();
        if !is_steady && !self.attempts.is_called_off() {
            self.output(Reproduction { reproduces: Reproduces::Sometimes, ..unshrunk });
        }
    }

    fn reproduction(&self, way: &WorkingSteps) -> Reproduction {
        let writes = way.writes.iter().filter_map(|write| way.setup.exchange_for(write.id));
        let kept = writes.chain([&way.shown]).map(|exchange| &exchange.interaction.test_case);
        let needed = with_prerequisites(kept);
        let setup =
            way.setup.exchanges().filter(|one| needed.iter().any(|case| case.id == one.id()));
        let steps = setup.chain([&way.shown]).map(|one| ReproductionStep::of(one)).collect();
        Reproduction { steps, ..self.untried() }.confirmed()
    }

    /// No steps on new resources showed it. The steps stay those that led to it in the run.
    async fn try_where_it_was(&mut self) -> Option<Reproduces> {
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
            return None;
        } else {
            Reproduces::NotAgain
        };
        Some(reproduces)
    }
}

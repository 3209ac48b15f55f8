//! The table of sequence jobs: what sets each off, whose share pays for it, and its script.

use std::sync::Arc;

use fastrand::Rng;

use crate::checks::{Fault, INVALID_DATA_ACCEPTED, Novelty, Severity};
use crate::dependencies::Attention;
use crate::schedule::{JobRule, Occasion, Queue, Share};
use crate::sequences::confirm::{Confirmations, stored};
use crate::sequences::logic::{Area, SequenceChecks, state_tests};
use crate::sequences::reach::{self, proofs};
use crate::sequences::{
    Script, SequenceContext, Tripwire, clean_up, first_pass, rereading, workflows,
};
use crate::steering::rules::CelRule;

/// The one script of a command such as `replay`.
pub type GivenScript = Box<dyn FnOnce(SequenceContext) -> Script>;

/// What the jobs of a run share.
#[derive(Default)]
pub struct JobState {
    pub given: Option<GivenScript>,
    pub rules: Vec<Arc<CelRule>>,
    checks: SequenceChecks,
    confirmations: Confirmations,
    tripwire: Tripwire,
}

pub struct JobKind {
    pub rule: JobRule,
    /// `None` if there turns out to be nothing to do.
    pub start: fn(&mut JobState, SequenceContext, Occasion, Rng) -> Option<Script>,
}

/// A row is: name, share, queue, the occasion and any condition on it, and the script.
macro_rules! jobs {
    (|$state:ident, $context:ident, $graph:ident, $rng:ident| $(
        $name:literal, $share:ident, $queue:ident: $occasion:pat $(if $condition:expr)? => $script:expr;
    )*) => {
        #[allow(unused_variables, unused_mut)]
        pub static JOBS: &[JobKind] = &[$(JobKind {
            rule: JobRule {
                name: $name,
                trigger: |occasion, $graph| matches!(occasion, $occasion $(if $condition)?),
                share: Share::$share,
                queue: Queue::$queue,
            },
            start: |$state, $context, occasion, mut $rng| {
                if let $occasion = occasion { $script.into() } else { None }
            },
        }),*];
    };
}

jobs! { |state, context, graph, rng|
    "first pass", FirstPass, Urgent: Occasion::Start { has_first_pass: true }
        => first_pass::first_pass(context, state.tripwire.clone(), true);
    "survey", Plan, Urgent: Occasion::Start { has_first_pass: false }
        => first_pass::first_pass(context, state.tripwire.clone(), false);
    "workflow", Plan, Urgent: Occasion::Workflow(all, at)
        => workflows::run(context, all, at, rng);
    "reach", Reach, Urgent: Occasion::Unreached { op, round, is_reached }
        => reach::reach(context, op, round, is_reached, rng);
    "supply", Plan, Urgent: Occasion::MissingResource(producer)
        => reach::supply(context, producer, rng);
    "sequence", Plan, Urgent: Occasion::SequenceTurn(op)
        => state_tests::instead_of_a_sequence(context.clone(), op, rng.fork())
            .or_else(|| state.checks.sequence(context, op, &mut rng));
    "state test", Plan, Urgent: Occasion::MutationAccepted(write)
        => state_tests::after_mutation(context, &write, rng);
    "read again for the rules", Plan, Urgent: Occasion::Changed(write)
        => rereading::after_change(context, &state.rules, &write);
    "note what is accepted", Plan, Urgent: Occasion::FirstSuccess(first)
        => {
            state.confirmations.note_accepted(&first);
            state.checks.note_accepted(&first);
            None
        };
    "sequence checks", Checks, Checks: Occasion::FirstSuccess(first) if graph.attention(first.op()) >= Attention::LeadsToChecks
        => state.checks.on_reached(context, &first);
    "lists", Logic, Logic: Occasion::FirstSuccess(first) if Area::Lists.life(graph, first.op()).is_some()
        => state.checks.in_area(context, Area::Lists, &first);
    "what a creation stores", Logic, Logic: Occasion::FirstSuccess(first) if Area::Creation.life(graph, first.op()).is_some()
        => state.checks.in_area(context, Area::Creation, &first);
    "what an update stores", Logic, Logic: Occasion::FirstSuccess(first) if Area::Update.life(graph, first.op()).is_some()
        => state.checks.in_area(context, Area::Update, &first);
    "an action", Logic, Logic: Occasion::FirstSuccess(first) if Area::Action.life(graph, first.op()).is_some()
        => state.checks.in_area(context, Area::Action, &first);
    "other users", Logic, Logic: Occasion::FirstSuccess(first) if Area::OtherUsers.life(graph, first.op()).is_some()
        => state.checks.in_area(context, Area::OtherUsers, &first);
    "edge states", Logic, Logic: Occasion::FirstSuccess(first) if Area::Edges.life(graph, first.op()).is_some()
        => state.checks.in_area(context, Area::Edges, &first);
    "duplicate creation", Plan, Urgent: Occasion::FirstSuccess(first) if proofs::may_overwrite(graph, first)
        => proofs::try_duplicate(context, first.op());
    "id reuse", Checks, Checks: Occasion::FirstSuccess(first) if proofs::may_be_reused(graph, first)
        => proofs::try_reuse(context, first.op());
    "confirm a bug", Confirmation, Confirmations: Occasion::Fault(sighting, health_read)
        if is_new_error(&sighting.fault)
        => state.confirmations.confirm(context, sighting, health_read);
    "confirm more", FurtherConfirmation, Later: Occasion::Fault(sighting, health_read)
        if !is_new_error(&sighting.fault)
        => state.confirmations.confirm(context, sighting, health_read);
    "read back an invalid value", Checks, Urgent: Occasion::Fault(sighting, _)
        if sighting.fault.cause.kind.code == INVALID_DATA_ACCEPTED
            && stored::read_for(graph, &sighting.exchange).is_some()
        => stored::read_back(context, sighting);
    "dropped connection", Checks, Checks: Occasion::NoReply(exchange, health_read)
        => state.checks.on_no_reply(context, exchange, health_read);
    "tripwire", Tripwire, Urgent: Occasion::WritesDue { writes, is_excused }
        => state.tripwire.check(context, writes, is_excused);
    "clean-up", Plan, Urgent: Occasion::End { saved, leftovers, is_later }
        => clean_up::clean_up(context, saved, leftovers, is_later);
    "command", Plan, Urgent: Occasion::Command
        => state.given.take().map(|given| given(context));
}

fn is_new_error(fault: &Fault) -> bool {
    fault.novelty == Novelty::Bug && fault.cause.kind.severity == Severity::Error
}

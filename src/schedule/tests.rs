use std::sync::Arc;
use std::time::{Duration, Instant};

use fastrand::Rng;
use jiff::Timestamp;
use serde_json::Value;

use super::*;
use crate::checks::{Cause, Fault, FaultCatalogue, INTERNAL_SERVER_ERROR, Root, Sighting};
use crate::dependencies::Graph;
use crate::dependencies::tests::{graph, steered};
use crate::document::OpId;
use crate::exchange::tests::answered;
use crate::exchange::time::Clock;
use crate::exchange::{Hold, Id, ScriptId, Step, TestCase};

const RULES: [JobRule; 2] = [
    JobRule {
        name: "command",
        trigger: |occasion, _| matches!(occasion, Occasion::Command),
        share: Share::Plan,
        queue: Queue::Urgent,
    },
    JobRule {
        name: "confirm",
        trigger: |occasion, _| matches!(occasion, Occasion::Fault(..)),
        share: Share::Confirmation,
        queue: Queue::Confirmations,
    },
];

/// With one script under way.
fn scheduler(graph: &Arc<Graph>) -> (Scheduler, ScriptId) {
    let clock = Clock { started: Instant::now(), started_at: Timestamp::UNIX_EPOCH };
    let (settings, budget, destructive, can_sign_in) = Default::default();
    let terms = Terms { settings, clock, budget, destructive, can_sign_in, most_connections: 32 };
    let health = Health::new(graph, vec![false; graph.models.len()]);
    let mut scheduler =
        Scheduler::new(graph.clone(), terms, RULES.into(), health, Rng::with_seed(1));
    let (script, _) = scheduler.begin(Occasion::Command, Duration::ZERO).unwrap();
    (scheduler, script)
}

fn send(scheduler: &mut Scheduler, graph: &Graph, script: ScriptId, status: u16, faults: &[Fault]) {
    scheduler.scripts.admit(script, vec![Step::least(OpId(0), &[])]);
    let Decision::Grant(grant) = scheduler.next(Duration::ZERO) else { panic!("no turn") };
    let case = TestCase { id: grant.id, ..TestCase::new(&graph.api.operations[0]) };
    let exchange: Arc<_> = answered(&graph.api, case, status, &Value::Null).into();
    scheduler.answered(&exchange, faults, Duration::ZERO).unwrap();
    for fault in faults.iter().cloned() {
        scheduler.offer_fault(
            Sighting { fault, exchange: exchange.clone(), history: Default::default() }.into(),
        );
    }
}

#[test]
fn a_script_waits_once_for_what_it_created_and_not_for_a_refusal() {
    let delay = Duration::from_secs(2);
    let graph = steered(&["POST /hats"], |it| it.operations[0].delay_after_creating = Some(delay));
    let (mut scheduler, script) = scheduler(&graph);
    send(&mut scheduler, &graph, script, 400, &[]);
    send(&mut scheduler, &graph, script, 201, &[]);

    scheduler.scripts.admit(script, vec![Step::least(OpId(0), &[])]);
    let ready_at = delay + Duration::from_millis(1);
    assert!(matches!(scheduler.next(Duration::ZERO), Decision::Wait(Some(at)) if at == ready_at));
    assert!(matches!(scheduler.next(ready_at), Decision::Grant(_)));
}

#[test]
fn no_confirmation_is_dropped_however_many_wait() {
    const CAUSES: usize = 2500;
    let graph = graph(&["GET /hats"]);
    let (mut scheduler, script) = scheduler(&graph);
    let kind = FaultCatalogue::built_in().kind(INTERNAL_SERVER_ERROR).unwrap().clone();
    for number in 0..CAUSES {
        let (id, op, summary) = Default::default();
        let cause = Cause {
            number,
            id,
            op,
            kind: kind.clone(),
            summary,
            root: Root::Hidden,
            may_be_load: false,
            broken_rule: None,
        };
        send(&mut scheduler, &graph, script, 500, &[Fault::new(cause.into(), true)]);
    }
    scheduler.phase = RunPhase::Testing;
    let started = std::iter::from_fn(|| match scheduler.next(Duration::ZERO) {
        Decision::Start(script, _) => {
            scheduler.end(script, true, Duration::ZERO);
            Some(())
        }
        _ => None,
    });
    assert_eq!(started.count(), CAUSES);
}

#[test]
fn an_operation_that_once_seemed_to_hold_up_another_is_not_waited_for_without_end() {
    let graph = graph(&["GET /polls", "GET /hats"]);
    let (Scheduler { mut load, .. }, _) = scheduler(&graph);
    let (slow, prompt, seconds) = (OpId(0), OpId(1), Duration::from_secs);
    let start = |load: &mut load::LoadControl, op, at| {
        let (script, is_alone, is_exclusive, is_open_ended, is_slow, is_stalled) =
            Default::default();
        let (share, granted, has_company) = (Share::Plan, seconds(at), true);
        let request = InFlightRequest {
            op,
            script,
            share,
            granted,
            is_alone,
            is_exclusive,
            is_open_ended,
            has_company,
            is_slow,
            is_stalled,
        };
        load.start(Id(at), request);
    };
    load.latencies.ended(prompt, Duration::from_millis(1), false);
    start(&mut load, slow, 1);
    start(&mut load, prompt, 2);
    load.tick(seconds(3));
    start(&mut load, slow, 4);
    load.tick(seconds(5));
    assert_eq!(load.in_flight.moving(), 1);
    load.tick(seconds(7));
    assert_eq!(load.in_flight.moving(), 0);
}

#[test]
fn a_list_is_held_only_against_the_writes_that_may_change_it() {
    let graph = graph(&["GET /hats", "POST /hats", "POST /shoes"]);
    let (list, hat, shoe) = (OpId(0), OpId(1), OpId(2));
    let (first, second, third, other) = (ScriptId(1), ScriptId(2), ScriptId(3), ScriptId(4));
    let asked = [(first, hat), (second, shoe), (third, hat)].map(|(it, op)| (it, Hold::ListOf(op)));
    let in_flight = load::InFlight::new(3);
    let holds = holds::Holds::new(&graph, &in_flight, &asked);
    assert_eq!([list, hat].map(|op| holds.let_a_turn_go(op)), [true, false]);
    let goes = |script| [list, hat, shoe].map(|op| holds.let_a_step_go(script, Share::Logic, op));
    assert_eq!(goes(first), [true, true, true]);
    assert_eq!(goes(second), [true, false, true]);
    assert_eq!(goes(third), [false, false, false]);
    assert_eq!(goes(other), [true, false, false]);
}

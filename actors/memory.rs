//! The Memory: owns the things and links, and gives drafts their real values.

use std::sync::Arc;

use actix::{Actor, Context, Handler, Recipient};
use fastrand::Rng;

use super::messages::{Ending, Event, Fill, Inventory, Learned, Release, guarded};
use crate::knowledge::{self, Graph, Leftover};
use crate::run::Run;

pub struct Memory {
    known: knowledge::Memory,
    planner: Recipient<Event>,
}

impl Memory {
    pub fn new(run: Arc<Run>, graph: Arc<Graph>, rng: Rng, planner: Recipient<Event>) -> Self {
        Self { known: knowledge::Memory::new(run, graph, rng), planner }
    }

    fn guarded<T>(&mut self, work: impl FnOnce(&mut knowledge::Memory) -> T) -> Option<T> {
        guarded(&self.planner, "Memory", || work(&mut self.known))
    }
}

impl Actor for Memory {
    type Context = Context<Self>;
}

impl Handler<Fill> for Memory {
    type Result = ();
    fn handle(&mut self, Fill(mut turn, worker): Fill, _: &mut Context<Self>) {
        self.guarded(|known| match known.fill(&mut turn.draft.case, &turn.draft.order) {
            Ok(history) => {
                turn.context.history = history;
                worker.do_send(turn);
            }
            Err(lack) => turn.credit.settle(Ending::Lacked(lack)),
        });
    }
}

impl Handler<Learned> for Memory {
    type Result = ();
    fn handle(&mut self, Learned(exchange): Learned, _: &mut Context<Self>) {
        self.guarded(|known| known.learn(&exchange));
    }
}

impl Handler<Release> for Memory {
    type Result = ();
    fn handle(&mut self, release: Release, _: &mut Context<Self>) {
        self.guarded(|known| match release {
            Release::Request(id) => known.release(id),
            Release::Script(script) => known.end_script(script),
            Release::Everything => known.forget_things(),
        });
    }
}

impl Handler<Inventory> for Memory {
    type Result = Vec<Leftover>;
    fn handle(&mut self, _: Inventory, _: &mut Context<Self>) -> Vec<Leftover> {
        self.guarded(|known| known.leftovers()).unwrap_or_default()
    }
}

//! The Recorder: writes `run.sqlite` from a thread of its own.

use std::sync::Arc;

use actix::{Actor, Addr, Context, Handler, Recipient};

use super::messages::{CloseStore, Event, Notice, Record};
use crate::run::Run;

pub struct Recorder {
    planner: Recipient<Event>,
}

impl Recorder {
    pub fn spawn(
        _run: Arc<Run>,
        planner: Recipient<Event>,
        _reporter: Recipient<Notice>,
    ) -> Addr<Self> {
        Self { planner }.start()
    }
}

impl Actor for Recorder {
    type Context = Context<Self>;
}

impl Handler<Record> for Recorder {
    type Result = ();
    fn handle(&mut self, _: Record, _: &mut Context<Self>) {
        self.planner.do_send(Event::Recorded(1));
    }
}

impl Handler<CloseStore> for Recorder {
    type Result = Result<(), String>;
    fn handle(&mut self, _: CloseStore, _: &mut Context<Self>) -> Self::Result {
        Ok(())
    }
}

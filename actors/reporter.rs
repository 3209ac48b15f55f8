//! The Reporter: owns the tally, the screen and the files.

use std::sync::Arc;

use actix::{Actor, Context, Handler, Recipient, ResponseFuture};

use super::messages::{Event, Finish, Judged, LateFault, Notice, Progress, Reproduced};
use crate::run::Run;

pub struct Reporter {}

impl Reporter {
    pub fn new(_run: Arc<Run>, _planner: Recipient<Event>) -> Self {
        Self {}
    }
}

impl Actor for Reporter {
    type Context = Context<Self>;
}

impl Handler<Judged> for Reporter {
    type Result = ();
    fn handle(&mut self, _: Judged, _: &mut Context<Self>) {}
}

impl Handler<LateFault> for Reporter {
    type Result = ();
    fn handle(&mut self, _: LateFault, _: &mut Context<Self>) {}
}

impl Handler<Reproduced> for Reporter {
    type Result = ();
    fn handle(&mut self, _: Reproduced, _: &mut Context<Self>) {}
}

impl Handler<Notice> for Reporter {
    type Result = ();
    fn handle(&mut self, _: Notice, _: &mut Context<Self>) {}
}

impl Handler<Progress> for Reporter {
    type Result = ();
    fn handle(&mut self, _: Progress, _: &mut Context<Self>) {}
}

impl Handler<Finish> for Reporter {
    type Result = ResponseFuture<u8>;
    fn handle(&mut self, _: Finish, _: &mut Context<Self>) -> Self::Result {
        todo!()
    }
}

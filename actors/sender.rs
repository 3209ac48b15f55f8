//! The Sender pool: signs, sends, times and masks.

use std::sync::Arc;

use actix::{Actor, Context, Handler, Recipient, ResponseFuture};

use super::messages::{Delivered, Dispatch, Event, Notice, Probe, SignIn, StopSending};
use crate::run::Run;

pub struct Sender {}

impl Sender {
    pub fn new(
        _run: Arc<Run>,
        _oracle: Recipient<Delivered>,
        _planner: Recipient<Event>,
        _reporter: Recipient<Notice>,
    ) -> Self {
        Self {}
    }
}

impl Actor for Sender {
    type Context = Context<Self>;
}

impl Handler<Dispatch> for Sender {
    type Result = ();
    fn handle(&mut self, _: Dispatch, _: &mut Context<Self>) {
        todo!()
    }
}

impl Handler<SignIn> for Sender {
    type Result = ResponseFuture<Result<(), String>>;
    fn handle(&mut self, _: SignIn, _: &mut Context<Self>) -> Self::Result {
        Box::pin(async { Ok(()) })
    }
}

impl Handler<Probe> for Sender {
    type Result = ResponseFuture<Option<u16>>;
    fn handle(&mut self, _: Probe, _: &mut Context<Self>) -> Self::Result {
        todo!()
    }
}

impl Handler<StopSending> for Sender {
    type Result = ();
    fn handle(&mut self, _: StopSending, _: &mut Context<Self>) {}
}

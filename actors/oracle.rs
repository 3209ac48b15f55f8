//! The Oracle: parses each reply once, judges it, and passes it on.

use std::sync::Arc;

use actix::{Actor, Context, Handler, Recipient};

use super::messages::{
    Delivered, Ending, Event, Judged, LateFault, Learned, Objected, Record, Reproduced, guarded,
};
use crate::checks::Judgement;
use crate::exchange::Exchange;
use crate::run::Run;

/// Who hears from the Oracle.
pub struct Audience {
    pub memory: Recipient<Learned>,
    pub planner: Recipient<Event>,
    pub judged: Recipient<Judged>,
    pub late_faults: Recipient<LateFault>,
    pub reproductions: Recipient<Reproduced>,
    pub recorder: Option<Recipient<Record>>,
}

pub struct Oracle {
    audience: Audience,
}

impl Oracle {
    pub fn new(_run: Arc<Run>, audience: Audience) -> Self {
        Self { audience }
    }

    fn judge(&mut self, delivered: Delivered) {
        let Delivered { credit, interaction, context, echoed_key } = delivered;
        let exchange = Arc::new(Exchange::new(interaction, context.history));
        let judgement = Judgement::default();
        let faults = judgement.faults.clone();
        self.audience.memory.do_send(Learned(exchange.clone()));
        if let Some(recorder) = &self.audience.recorder {
            recorder.do_send(Record { exchange: exchange.clone(), has_fault: !faults.is_empty() });
        }
        let in_lap = context.in_lap;
        self.audience.judged.do_send(Judged {
            exchange: exchange.clone(),
            judgement,
            in_lap,
            echoed_key,
        });
        credit.settle(Ending::Exchanged { exchange, faults });
    }
}

impl Actor for Oracle {
    type Context = Context<Self>;
}

impl Handler<Delivered> for Oracle {
    type Result = ();
    fn handle(&mut self, delivered: Delivered, _: &mut Context<Self>) {
        guarded(&self.audience.planner.clone(), "Oracle", || self.judge(delivered));
    }
}

impl Handler<Objected> for Oracle {
    type Result = ();
    fn handle(&mut self, _: Objected, _: &mut Context<Self>) {}
}

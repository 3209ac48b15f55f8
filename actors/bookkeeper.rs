//! The Bookkeeper: writes the ledger, from a thread of its own.

use std::sync::Arc;

use actix::{Actor, Addr, Handler, Recipient, SyncArbiter, SyncContext};

use super::messages::{Audit, Ending, Enter, Event};
use crate::run::{LedgerPlace, Run};
use crate::safety::Veto;
use crate::safety::ledger::{Account, Ledger};

pub struct Bookkeeper {
    /// `None` once it cannot be written, or if the run keeps none.
    ledger: Option<Ledger>,
    /// Only a clean-up needs more of the resources than their number.
    lists_each: bool,
    planner: Recipient<Event>,
}

impl Bookkeeper {
    pub fn spawn(run: Arc<Run>, planner: Recipient<Event>) -> Addr<Self> {
        SyncArbiter::start(1, move || {
            let open = |place: &LedgerPlace| {
                Ledger::new(&place.directory, place.url.clone(), run.document(), run.first_entry())
            };
            Self {
                ledger: run.output.ledger.as_ref().map(open),
                lists_each: run.clean_up,
                planner: planner.clone(),
            }
        })
    }
}

impl Actor for Bookkeeper {
    type Context = SyncContext<Self>;
}

impl Handler<Enter> for Bookkeeper {
    type Result = ();
    fn handle(&mut self, Enter { entries, then }: Enter, _: &mut Self::Context) {
        if let Some(ledger) = &mut self.ledger
            && let Err(error) = ledger.append(&entries)
        {
            let path = ledger.path().display();
            self.planner.do_send(Event::LedgerLost(format!(
                "{path} cannot be written, so what is created from now on is not recorded: {error}"
            )));
            self.ledger = None;
        }
        match then {
            Some((sender, dispatch)) if self.ledger.is_some() => sender.do_send(dispatch),
            Some((_, dispatch)) => dispatch.credit.settle(Ending::Vetoed(Veto::NotJournalled)),
            None => {}
        }
    }
}

impl Handler<Audit> for Bookkeeper {
    type Result = Option<Account>;
    fn handle(&mut self, _: Audit, _: &mut Self::Context) -> Option<Account> {
        let ledger = self.ledger.as_ref()?;
        let lost = |error| {
            Event::LedgerLost(format!("{} cannot be read: {error}", ledger.path().display()))
        };
        ledger.account(self.lists_each).map_err(|error| self.planner.do_send(lost(error))).ok()
    }
}

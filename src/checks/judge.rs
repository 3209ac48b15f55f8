//! Runs the checks that are on, and gives each fault its cause.

use std::sync::Arc;

use super::causes::Causes;
use super::fault::Account;
use super::{
    CHECKS, Check, Fault, Gist, Judgement, NotChecked, Objection, Reason, Subject, Verdict,
    WRITE_ONLY_RETURNED, write_only,
};
use crate::document::Api;
use crate::exchange::Exchange;
use crate::settings::Settings;
use crate::steering::Steering;

pub struct Judge {
    api: Arc<Api>,
    settings: Arc<Settings>,
    steering: Arc<Steering>,
    /// For each operation, the checks that are on; worked out at its first exchange.
    checks: Vec<Option<Vec<&'static Check>>>,
    causes: Causes,
    habits_said: Vec<u16>,
}

impl Judge {
    pub fn new(api: Arc<Api>, settings: Arc<Settings>, steering: Arc<Steering>) -> Self {
        let checks = vec![None; api.operations.len()];
        Self { api, settings, steering, checks, causes: Causes::default(), habits_said: Vec::new() }
    }

    pub fn judge(&mut self, exchange: &Exchange) -> Judgement {
        let subject = Subject::new(&self.api, exchange);
        let mut judgement = Judgement::default();
        let checks = self.checks[exchange.op().0].get_or_insert_with(|| {
            let all = CHECKS.iter().copied().flatten();
            all.filter(|check| check.kind.is_on(exchange.op(), &self.settings, &self.steering))
                .filter(|check| {
                    *check.kind != WRITE_ONLY_RETURNED
                        || write_only::concerns(&self.api, subject.operation)
                })
                .collect()
        });
        for check in checks {
            let kind = check.kind;
            match (check.judge)(&subject, &self.settings.checks) {
                Verdict::Holds => {}
                Verdict::NotJudged(&Reason { what, reason, why }) => {
                    judgement.not_checked.push(NotChecked { kind, what, reason, why });
                }
                Verdict::Broken(_) if self.habits_said.contains(&kind.code) => {}
                Verdict::Broken(fingerprint) => {
                    let gist = || (check.gist)(&subject);
                    let (cause, is_first) =
                        self.causes.recognise(subject.operation, kind, fingerprint, gist);
                    if is_first && kind.is_habit() {
                        self.habits_said.push(kind.code);
                    }
                    let account = check.describe.map_or(Account::OfTheCause, Account::OnDemand);
                    judgement.faults.push(Fault { cause, is_first, account });
                }
            }
        }
        judgement
    }

    /// The fault that an objection amounts to, unless its check is off.
    pub fn uphold(&mut self, objection: &Objection) -> Option<Fault> {
        let Objection { kind, exchange, description, .. } = objection;
        kind.is_on(exchange.op(), &self.settings, &self.steering).then(|| {
            let operation = self.api.operation(exchange.op());
            let (cause, is_first) =
                self.causes.find(operation, kind, Gist::of(&description.summary));
            Fault { cause, is_first, account: Account::Told(Arc::new(description.clone())) }
        })
    }
}

//! Runs the checks that are on, and gives each fault its cause.

use std::sync::Arc;

use super::causes::Causes;
use super::fault::DescriptionSource;
use super::nature::Nature;
use super::own_words::OwnWords;
use super::variants::Variants;
use super::{
    BROKEN_RULE, CheckResult, Description, Fault, FaultCatalogue, FaultCode, FaultKind, Finding,
    Judgement, NotChecked, Reason, ReplyCheck, Signature, Subject,
};
use crate::document::Api;
use crate::exchange::Exchange;
use crate::settings::Settings;
use crate::steering::Steering;
use crate::steering::rules::{BrokenRule, RuleBook, RuleOutcome};

type Enabled = Vec<(Arc<FaultKind>, Arc<dyn ReplyCheck>)>;

pub struct Judge {
    pub catalogue: Arc<FaultCatalogue>,
    api: Arc<Api>,
    settings: Arc<Settings>,
    steering: Arc<Steering>,
    /// For each operation, the checks that are on; worked out at its first exchange.
    checks: Vec<Option<Enabled>>,
    causes: Causes,
    variants: Variants,
    own_words: OwnWords,
    /// For each operation, whether it has answered anything but a server error.
    works: Vec<bool>,
    api_wide_said: Vec<FaultCode>,
    pub rules: RuleBook,
}

impl Judge {
    pub fn new(
        catalogue: Arc<FaultCatalogue>,
        api: Arc<Api>,
        settings: Arc<Settings>,
        steering: Arc<Steering>,
    ) -> Self {
        let checks = vec![None; api.operations.len()];
        Self {
            rules: RuleBook::new(steering.rules.clone()),
            variants: Variants::default(),
            own_words: OwnWords::default(),
            works: vec![false; api.operations.len()],
            catalogue,
            api,
            settings,
            steering,
            checks,
            causes: Causes::default(),
            api_wide_said: Vec::new(),
        }
    }

    pub fn judge(&mut self, exchange: &Exchange) -> Judgement {
        let subject = Subject::new(&self.api, exchange);
        let mut judgement = Judgement::default();
        self.own_words.note(exchange);
        let works = &mut self.works[exchange.op().0];
        *works |= matches!(subject.status, 1..500);
        let checks = self.checks[exchange.op().0].get_or_insert_with(|| {
            let enabled = |check: &Arc<dyn ReplyCheck>| {
                let kind = self.catalogue.enabled(
                    check.kind(),
                    exchange.op(),
                    &self.settings,
                    &self.steering,
                )?;
                check.concerns(&self.api, subject.operation).then(|| (kind.clone(), check.clone()))
            };
            self.catalogue.checks().iter().filter_map(enabled).collect()
        });
        for (kind, check) in checks {
            match check.judge(&subject, &self.settings.checks) {
                CheckResult::Holds => {}
                CheckResult::NotJudged(&Reason { what, reason, why }) => {
                    judgement.not_checked.push(NotChecked {
                        kind: kind.clone(),
                        what,
                        reason,
                        why,
                    });
                }
                CheckResult::Broken(_) if self.api_wide_said.contains(&kind.code) => {}
                CheckResult::Broken(fingerprint) => {
                    let signature = || {
                        let signature = check.signature(&subject);
                        match kind.is_api_wide() {
                            true => Signature::of(format!("{}; {}", kind.title, signature.summary)),
                            false => signature,
                        }
                    };
                    let nature = |it: &_| {
                        Nature::of(&self.catalogue, kind, &self.api, &self.own_words, exchange, it)
                    };
                    let (cause, is_first) = self.causes.recognise(
                        subject.operation,
                        kind,
                        fingerprint,
                        signature,
                        nature,
                    );
                    let (variant, novelty) = self.variants.of(&self.api, &cause, exchange, *works);
                    if is_first && kind.is_api_wide() {
                        self.api_wide_said.push(kind.code);
                    }
                    let source = DescriptionSource::OnDemand(check.clone());
                    judgement.faults.push(Fault { cause, is_first, variant, novelty, source });
                }
            }
        }
        self.judge_by_rules(exchange, &mut judgement);
        judgement
    }

    fn judge_by_rules(&mut self, exchange: &Exchange, judgement: &mut Judgement) {
        let rules = self.rules.judge(&self.api, exchange);
        let Some(kind) = (!rules.is_empty()).then(|| self.enabled(BROKEN_RULE, exchange)).flatten()
        else {
            return;
        };
        for (rule, outcome) in &rules {
            let RuleOutcome::Broken(at) = outcome else { continue };
            let name = &rule.text.name;
            let summary = format!("The rule \"{name}\" is broken");
            let nature = |it: &_| Nature {
                broken_rule: Some(BrokenRule { rule: rule.text.clone(), at: at.clone() }),
                ..Nature::of(&self.catalogue, &kind, &self.api, &self.own_words, exchange, it)
            };
            let operation = self.api.operation(exchange.op());
            let signature = Signature { identity: name.clone(), summary };
            let (cause, is_first) = self.causes.find(operation, &kind, signature, nature);
            let (variant, novelty) = self.variants.of(&self.api, &cause, exchange, true);
            let source = DescriptionSource::Rule(rule.clone());
            judgement.faults.push(Fault { cause, is_first, variant, novelty, source });
        }
        judgement.rules = rules;
    }

    fn enabled(&self, code: FaultCode, exchange: &Exchange) -> Option<Arc<FaultKind>> {
        self.catalogue.enabled(code, exchange.op(), &self.settings, &self.steering).cloned()
    }

    /// The fault that a finding amounts to, unless its check is off.
    pub fn uphold(&mut self, finding: &Finding) -> Option<Fault> {
        self.fault(finding.kind, &finding.exchange, &finding.description)
    }

    /// The same for what someone else has found wrong with an exchange.
    pub fn fault(
        &mut self,
        code: FaultCode,
        exchange: &Exchange,
        description: &Description,
    ) -> Option<Fault> {
        let kind = &self.enabled(code, exchange)?;
        let operation = self.api.operation(exchange.op());
        // Baselines hold ids that were worked out from summaries in which a resource was a thing.
        let summary = description.summary.clone();
        let signature = Signature { identity: summary.replace("resource", "thing"), summary };
        let nature =
            |it: &_| Nature::of(&self.catalogue, kind, &self.api, &self.own_words, exchange, it);
        let (cause, is_first) = self.causes.find(operation, kind, signature, nature);
        let (variant, novelty) = self.variants.of(&self.api, &cause, exchange, true);
        Some(Fault {
            variant,
            novelty,
            cause,
            is_first,
            source: DescriptionSource::Told(Arc::new(description.clone())),
        })
    }
}

//! The kinds of fault that a run knows, and the checks that find them. Built once, at start-up.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::check::ReplyCheck;
use super::kind::{FaultCode, FaultKind, Severity};
use super::rules::{self, SequenceCheck};
use super::{
    api_wide, content_type, expected, invalid_data_accepted, kinds, no_reply, reply_headers,
    reply_shape, server_error, slow_reply, stack_trace, status_code, valid_input_refused,
    write_only,
};
use crate::document::OpId;
use crate::settings::{ChecksSettings, Settings};
use crate::steering::Steering;

#[derive(Default)]
pub struct FaultCatalogue {
    kinds: BTreeMap<FaultCode, Arc<FaultKind>>,
    checks: Vec<Arc<dyn ReplyCheck>>,
    rules: Vec<Arc<dyn SequenceCheck>>,
    chosen_severities: BTreeMap<FaultCode, Severity>,
}

impl FaultCatalogue {
    pub fn built_in() -> Self {
        let mut all = Self::default();
        kinds::built_in_kinds().into_iter().for_each(|kind| all.set_kind(kind));

        server_error::CHECKS.into_iter().for_each(|check| all.add_check(check));
        all.add_check(no_reply::CHECK);
        all.add_check(reply_shape::CHECK);
        all.add_check(status_code::CHECK);
        all.add_check(content_type::CHECK);
        all.add_check(invalid_data_accepted::CHECK);
        all.add_check(valid_input_refused::CHECK);
        all.add_check(stack_trace::CHECK);
        all.add_check(write_only::WriteOnly);
        all.add_check(reply_headers::CHECK);
        all.add_check(slow_reply::CHECK);
        api_wide::CHECKS.iter().for_each(|check| all.add_check(*check));

        all.add_rule(rules::auth_not_enforced::RULE);
        all.add_rule(rules::connection_dropped::RULE);
        all.add_rule(rules::created_but_not_found::RULE);
        all.add_rule(rules::dead_location::RULE);
        all.add_rule(rules::deleted_but_readable::RULE);
        all.add_rule(rules::other_user::SHARED);
        all.add_rule(rules::other_user::SEPARATE);
        all.add_rule(rules::partial_put::RULE);
        all.add_rule(rules::put_not_idempotent::RULE);
        all.add_rule(rules::read_only_set::RULE);
        all.add_rule(rules::refused_write_applied::RULE);
        all.add_rule(rules::wrong_parent::RULE);
        (kinds::BROKEN_PAGING..=kinds::RACE)
            .chain([kinds::DUPLICATE_ACCEPTED])
            .for_each(|code| all.add_rule(expected::rule(code)));
        all.add_rule(expected::rule(kinds::WORKFLOW_FAILED));
        all
    }

    /// Takes in `checks.errors` and `checks.warnings`. The error is for the user.
    pub fn with_severities(mut self, settings: &ChecksSettings) -> Result<Self, String> {
        let lists = [
            ("errors", &settings.errors, Severity::Error),
            ("warnings", &settings.warnings, Severity::Warning),
        ];
        for (key, list, severity) in lists {
            for word in list.split([',', ' ']).filter(|word| !word.is_empty()) {
                let code = word
                    .trim_start_matches(['F', 'f'])
                    .parse()
                    .ok()
                    .filter(|it| self.kinds.contains_key(it));
                let code = code
                    .ok_or(format!("checks.{key}: \"{word}\" is no fault's code, such as F206"))?;
                if self
                    .chosen_severities
                    .insert(code, severity)
                    .is_some_and(|other| other != severity)
                {
                    return Err(format!("F{code} is in both checks.errors and checks.warnings"));
                }
            }
        }
        Ok(self)
    }

    /// What the user has made all faults of this code, whatever the run finds out about them.
    pub fn chosen_severity(&self, code: FaultCode) -> Option<Severity> {
        self.chosen_severities.get(&code).copied()
    }

    /// Takes the place of any kind with the same code.
    pub fn set_kind(&mut self, kind: FaultKind) {
        self.kinds.insert(kind.code, Arc::new(kind));
    }

    /// Faults are listed in the order that their checks were added. Its kind must be set too.
    pub fn add_check(&mut self, check: impl ReplyCheck + 'static) {
        self.checks.push(Arc::new(check));
    }

    pub fn add_rule(&mut self, rule: impl SequenceCheck + 'static) {
        self.rules.push(Arc::new(rule));
    }

    /// In the order of their codes.
    pub fn kinds(&self) -> impl Iterator<Item = &Arc<FaultKind>> {
        self.kinds.values()
    }

    pub fn kind(&self, code: FaultCode) -> Option<&Arc<FaultKind>> {
        self.kinds.get(&code)
    }

    pub fn checks(&self) -> &[Arc<dyn ReplyCheck>] {
        &self.checks
    }

    pub fn rule(&self, code: FaultCode) -> Option<Arc<dyn SequenceCheck>> {
        self.rules.iter().find(|rule| rule.kind() == code).cloned()
    }

    /// The kind, if it is on: by what the plan says for the operation, else by the settings.
    pub fn enabled(
        &self,
        code: FaultCode,
        op: OpId,
        settings: &Settings,
        steering: &Steering,
    ) -> Option<&Arc<FaultKind>> {
        let kind = self.kind(code)?;
        let steered = steering.operations.get(op.0).map_or(&[][..], |steered| &steered.checks);
        let own = steered.iter().rfind(|(key, _)| key.trim_start_matches("checks.") == kind.switch);
        own.map_or_else(|| (kind.is_set)(&settings.checks), |(_, on)| *on).then_some(kind)
    }
}

//! What a maintainer would make of a new cause: which bug it is of, and how much it matters.

use std::sync::Arc;

use super::own_words::OwnWords;
use super::rules::auth_not_enforced::is_plainly_public;
use super::{
    AUTH_NOT_ENFORCED, BROKEN_RULE, FaultCatalogue, FaultKind, INVALID_DATA_ACCEPTED,
    NO_REPLY_IN_TIME, Root, Severity, Signature,
};
use crate::document::Api;
use crate::exchange::{Exchange, inputs};
use crate::feedback::ErrorKind;
use crate::steering::rules::BrokenRule;

pub struct Nature {
    pub kind: Arc<FaultKind>,
    pub root: Root,
    pub may_be_load: bool,
    pub broken_rule: Option<BrokenRule>,
}

impl Nature {
    pub fn of(
        catalogue: &FaultCatalogue,
        kind: &Arc<FaultKind>,
        api: &Api,
        own_words: &OwnWords,
        exchange: &Exchange,
        signature: &Signature,
    ) -> Self {
        // An accepted value becomes an error only once a read has shown it to be stored.
        let is_minor = kind.code == INVALID_DATA_ACCEPTED
            || kind.is_server_error() && ErrorKind::NotBuilt.is_said_in(&signature.summary)
            || kind.code == AUTH_NOT_ENFORCED && is_plainly_public(api, exchange);
        let root = match kind.severity {
            _ if is_minor && !kind.is_server_error() => Root::Shared(String::new()),
            _ if kind.is_server_error() => {
                Root::of(exchange, &inputs(api, api.operation(exchange.op())), |word| {
                    own_words.has(word)
                })
            }
            // Wherever it shows, it is one rule that does not hold.
            _ if kind.code == BROKEN_RULE => Root::Shared(signature.identity.clone()),
            _ if kind.is_crash() => Root::Hidden,
            Severity::Warning => Root::Shared(signature.summary.clone()),
            Severity::Error => Root::OfOperation(signature.identity.clone()),
        };
        let is_overload = exchange.interaction.outcome.is_outage()
            || ErrorKind::Overload.is_said_in(&signature.summary);
        let severity = if is_minor { Severity::Warning } else { kind.severity };
        Self {
            kind: kind.with_severity(catalogue.chosen_severity(kind.code).unwrap_or(severity)),
            root,
            broken_rule: None,
            may_be_load: kind.code == NO_REPLY_IN_TIME || kind.is_server_error() && is_overload,
        }
    }
}

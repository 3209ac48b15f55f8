//! The requests around the moment when the API stopped answering, or stopped taking the credential.

use std::sync::Arc;

use crate::checks::{API_WENT_DOWN, Description, Finding};
use crate::exchange::Exchange;

#[derive(Clone, Debug, Default)]
pub struct Incident {
    /// The last that were answered as usual, oldest first.
    pub before: Vec<Arc<Exchange>>,
    /// The first that were not.
    pub failed: Vec<Arc<Exchange>>,
}

impl Incident {
    pub fn went_down(&self) -> String {
        let suspect =
            self.culprit().map_or(String::new(), |culprit| format!(" around {}", name(culprit)));
        format!("the API stopped answering{suspect}; waiting for it to come back")
    }

    pub fn lost_credential(&self) -> String {
        let suspect = self
            .last_write()
            .map_or(String::new(), |write| format!(" The last write before was {}.", name(write)));
        format!(
            "the API no longer takes the credential: operations that accepted it now answer 401.{suspect}"
        )
    }

    pub fn finding(&self) -> Option<Finding> {
        let exchange = self.culprit()?.clone();
        let others =
            self.before.iter().chain(&self.failed).filter(|other| other.id() != exchange.id());
        let mut others: Vec<_> = others.collect();
        // An odd request is the likelier to blame, and the screen shows only the first few.
        others.sort_by_key(|other| (other.case().is_meant_to_work(), other.status().is_some()));
        let details =
            others.into_iter().map(|other| format!("around then: {}", name(other))).collect();
        let description = Description { summary: "The API stopped answering".to_owned(), details };
        Some(Finding { kind: API_WENT_DOWN, exchange, before: Vec::new(), description })
    }

    /// A crash takes the request that caused it, and a switch answers before it locks.
    fn culprit(&self) -> Option<&Arc<Exchange>> {
        let first = self
            .failed
            .iter()
            .min_by_key(|failed| (failed.case().is_meant_to_work(), failed.id()))?;
        if first.status().is_some() { self.last_write().or(Some(first)) } else { Some(first) }
    }

    fn last_write(&self) -> Option<&Arc<Exchange>> {
        self.before
            .iter()
            .rfind(|before| before.succeeded() && !before.interaction.request.method.is_safe())
    }
}

fn name(exchange: &Exchange) -> String {
    let status = exchange.status().map_or("no reply".to_owned(), |status| status.to_string());
    let change = exchange.case().mutation.as_ref();
    let change = change
        .map_or(String::new(), |change| format!(" with {} in {}", change.description, change.path));
    format!("{}{change} (request {}, {status})", exchange.case().operation, exchange.id())
}

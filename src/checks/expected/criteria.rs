//! Judging a criterion of a workflow's step again, from what its finding has stored.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Objections;
use crate::exchange::{CriterionText, Exchange, NamedValue};
use crate::steering::workflows::{Criterion, WorkflowScope};

/// No reply, a lost credential or a rate limit says nothing of what the operation does.
pub fn tells_of_a_criterion(exchange: &Exchange) -> bool {
    !matches!(exchange.status(), None | Some(401 | 429))
}

pub fn meets(
    criterion: &CriterionText,
    values: &[NamedValue],
    given: &[Arc<Exchange>],
    seen: &Exchange,
) -> Objections {
    tells_of_a_criterion(seen).then_some(())?;
    let named = values.iter().map(|it| {
        let value = match &it.from {
            Some((step, at)) => given.get(*step)?.value_at(at),
            None => it.value.clone(),
        };
        Some((&it.expression, value?))
    });
    let named: FxHashMap<_, _> = named.collect::<Option<_>>()?;
    Some(Criterion::compile(criterion.clone()).ok()?.objections(|it| {
        let own = || it.value(&WorkflowScope::new(), Some(seen)).unwrap_or_default().value;
        named.get(&it.written).cloned().unwrap_or_else(own)
    }))
}

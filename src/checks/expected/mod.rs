//! Judging an [`Expectation`]: the checks of the faults that answer 200.

mod criteria;
mod effects;
mod lists;
pub mod pages;
mod record;
pub mod values;

use std::sync::Arc;
use std::time::Duration;

pub use self::criteria::tells_of_a_criterion;
pub use self::lists::is_met;
pub use self::record::Record;
use super::FaultCode;
use super::rules::{Rule, RuleResult};
use crate::document::Api;
use crate::exchange::{Claim, Exchange, Expectation, Id};

/// One line for each thing that is wrong. `None` if the exchanges do not tell.
pub type Objections = Option<Vec<String>>;

pub fn evidence(claim: &Claim, given: &[Arc<Exchange>], seen: &[Arc<Exchange>]) -> Objections {
    if claim.listing().is_some() {
        seen.first().filter(|page| page.succeeded())?;
    }
    match claim {
        Claim::EachOnce { listing } => lists::each_once(listing, given, seen),
        Claim::Total { listing, at } => lists::total(listing, at, seen),
        Claim::Selects { listing, conditions } => lists::selects(listing, conditions, given, seen),
        Claim::AllMatch { listing, conditions } => lists::all_match(listing, conditions, seen),
        Claim::Omits { listing } => lists::omits(listing, given, seen),
        Claim::Ordered { listing, field, descending } => {
            lists::ordered(listing, field, *descending, given, seen)
        }
        Claim::Agrees { listing } => lists::agrees(listing, given, seen),
        Claim::ReadsBack { fields } => effects::reads_back(fields, given.first()?, seen),
        Claim::Ignores { fields } => effects::ignores(fields, given.first()?, seen.last()?),
        Claim::Keeps { fields } => effects::keeps(fields, given.first()?, seen.last()?),
        Claim::Refused => effects::refused(given.first(), seen.last()?),
        Claim::Another => effects::another(given.first()?, seen.last()?),
        Claim::TagMoves => effects::tag_moves(given.first()?, seen.last()?),
        Claim::OneWins { by_key, at_once } => effects::one_wins(*by_key, *at_once, seen),
        Claim::AddsUp { field } => effects::adds_up(field, given, seen),
        Claim::Meets { criterion, values, .. } => {
            criteria::meets(criterion, values, given, seen.last()?)
        }
        Claim::Counts { at } => effects::counts(at, given, seen.last()?),
        Claim::Stays { at } => effects::stays(at, given.first()?, seen),
    }
}

/// For any code whose last step carries an expectation.
pub const fn rule(kind: FaultCode) -> Rule {
    Rule { kind, judge, patience: Duration::ZERO }
}

/// The exchange to blame is the one that carries it.
pub fn judge<'e>(_: &Api, shown: &'e [Arc<Exchange>]) -> Option<RuleResult<'e>> {
    let (blamed, Expectation { summary, given, seen, claim }) =
        shown.iter().find_map(|step| Some((step, step.case().expects.as_deref()?)))?;
    let find = |ids: &[Id]| -> Option<Vec<_>> {
        ids.iter().map(|id| shown.iter().find(|step| step.id() == *id).cloned()).collect()
    };
    RuleResult::of(blamed, summary, evidence(claim, &find(given)?, &find(seen)?)?)
}

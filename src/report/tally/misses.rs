//! The replies other than 2xx of one operation, by message: why it is hard to reach.

use std::cmp::Reverse;
use std::sync::Arc;

use serde_json::Value;

use crate::auth;
use crate::checks::message;
use crate::document::{Api, Location, Operation};
use crate::exchange::{Exchange, Input, Origin, Outcome, inputs};
use crate::report::model::{Obstacle, Refusal, StepRow, Suspect, WhyNotReached};
use crate::report::write_up;
use crate::run::Run;

/// Reading a message costs more than the rest of the tally, so after these only a sample is read.
const READ_IN_FULL: u64 = 500;
const THEN_ONE_IN: u64 = 101;
const MOST_GROUPS: usize = 12;
const MOST_SUSPECTS: usize = 6;

#[derive(Default)]
pub struct Misses {
    groups: Vec<Group>,
    /// Replies that needed reading.
    met: u64,
    refused: u64,
}

struct Group {
    status: Option<u16>,
    /// What the messages of the group share. It is not masked, and never written.
    key: String,
    /// Of its latest reply. One just like it is counted without being read.
    fingerprint: u64,
    message: String,
    count: u64,
    /// Kept only until the operation answers 2xx.
    sample: Option<Arc<StepRow>>,
}

fn is_refusal(status: Option<u16>) -> bool {
    matches!(status, Some(400..500))
}

impl Misses {
    pub fn count(&mut self, run: &Run, exchange: &Exchange, is_reached: bool) {
        let status = exchange.status();
        // A request meant to be refused tells nothing, unless no other kind has been sent.
        let tells = exchange.case().is_meant_to_work() || !is_reached && self.groups.is_empty();
        if !tells || is_reached && !is_refusal(status) {
            return;
        }
        self.refused += u64::from(is_refusal(status));
        let fingerprint = message::fingerprint(exchange);
        if let Some(group) = self.groups.iter_mut().find(|group| group.fingerprint == fingerprint) {
            group.count += 1;
            return;
        }
        self.met += 1;
        if self.met > READ_IN_FULL && !self.met.is_multiple_of(THEN_ONE_IN) {
            return;
        }
        let key = message::identity(&message::gist(exchange));
        let same = |group: &&mut Group| group.status == status && group.key == key;
        if let Some(group) = self.groups.iter_mut().find(same) {
            (group.count, group.fingerprint) = (group.count + 1, fingerprint);
            return;
        }
        if self.groups.len() == MOST_GROUPS {
            // A message seen once gives way, so that a common one which comes late is not shut out.
            let Some(rare) = self.groups.iter().position(|group| group.count == 1) else { return };
            self.groups.remove(rare);
        }
        let masked = Exchange::new(auth::for_output(&exchange.interaction), Vec::new());
        let sample = (!is_reached).then(|| Arc::new(write_up::step(run, &exchange.interaction)));
        self.groups.push(Group {
            status,
            key,
            fingerprint,
            message: said(&masked),
            count: 1,
            sample,
        });
    }

    pub fn forget_samples(&mut self) {
        self.groups.retain(|group| is_refusal(group.status));
        self.groups.iter_mut().for_each(|group| group.sample = None);
    }

    /// The groups, commonest first, and how many refusals are in none of them.
    pub fn refusals(&self) -> (Vec<Refusal>, u64) {
        let refused = self.groups.iter().filter(|group| is_refusal(group.status));
        let row = |group: &Group| {
            Some(Refusal {
                status: group.status?,
                message: group.message.clone(),
                count: group.count,
            })
        };
        let mut rows: Vec<Refusal> = refused.filter_map(row).collect();
        rows.sort_by_key(|row| Reverse(row.count));
        let grouped: u64 = rows.iter().map(|row| row.count).sum();
        (rows, self.refused - grouped)
    }

    pub fn why(
        &self,
        api: &Api,
        operation: &Operation,
        prerequisite: Option<&str>,
    ) -> WhyNotReached {
        let weight = |obstacle| -> u64 {
            let alike = self.groups.iter().filter(|group| Obstacle::of(group.status) == obstacle);
            alike.map(|group| group.count).sum()
        };
        let groups = self.groups.iter();
        let commonest =
            groups.max_by_key(|group| (weight(Obstacle::of(group.status)), group.count));
        let seen = commonest.map_or(Obstacle::NothingSent, |group| Obstacle::of(group.status));
        // No prerequisite would have got a request past these.
        let is_barred = matches!(seen, Obstacle::NotAuthorised | Obstacle::RateLimited);
        let prerequisite = prerequisite.filter(|_| !is_barred).map(str::to_owned);
        let sample = commonest.and_then(|group| group.sample.clone());
        let suspects = match &sample {
            Some(sample) if matches!(seen, Obstacle::NotFound | Obstacle::RefusedValues) => {
                suspects(&inputs(api, operation), sample)
            }
            _ => Vec::new(),
        };
        WhyNotReached {
            reason: if prerequisite.is_some() { Obstacle::PrerequisiteFailed } else { seen },
            prerequisite,
            message: commonest.map(|group| group.message.clone()).filter(|text| !text.is_empty()),
            suspects,
            sample,
        }
    }
}

fn said(exchange: &Exchange) -> String {
    match &exchange.interaction.outcome {
        Outcome::Failed { reason, .. } => reason.clone(),
        _ => message::said(exchange),
    }
}

/// For a 404, the path's made-up values, or its last. Else those that the reply names, or all sent.
fn suspects(inputs: &[Input], sample: &StepRow) -> Vec<Suspect> {
    let plain = |word: &str| word.replace(['_', '-'], "").to_lowercase();
    let reply = sample.outcome.as_ref().and_then(|outcome| outcome.body()?.text()).unwrap_or("");
    let said = serde_json::from_str(reply).map_or(reply.to_owned(), |json| complaint(&json));
    let words = said.split(|letter: char| !letter.is_alphanumeric() && !"_-".contains(letter));
    let words: Vec<String> = words.filter(|word| !word.is_empty()).map(plain).collect();
    let sent = |input: &Input| sample.test_case.get(&input.place);
    let is_not_found = Obstacle::of(sample.status) == Obstacle::NotFound;
    let in_path = |input: &Input| input.place.location == Location::Path;
    let is_named = |input: &Input| words.contains(&plain(input.place.name()));
    let is_leaf = |input: &Input| sent(input).is_some_and(|it| !it.is_object() && !it.is_array());
    let is_real =
        |input: &Input| matches!(sample.test_case.origin(&input.place), Some(Origin::Derived(_)));
    let last_in_path = inputs.iter().rfind(|input| in_path(input)).map(|input| &input.place);
    let rules: [&dyn Fn(&Input) -> bool; 5] = [
        &|input| is_not_found && in_path(input) && !is_real(input),
        &|input| is_not_found && last_in_path == Some(&input.place),
        &|input| is_named(input) && is_leaf(input),
        &|input| is_named(input) && !input.read_only,
        &is_leaf,
    ];
    let rule = rules.into_iter().find(|rule| inputs.iter().any(rule));
    let blamed = inputs.iter().filter(|input| rule.is_some_and(|rule| rule(input)));
    let suspect =
        |input: &Input| Suspect { place: input.place.to_string(), value: sent(input).cloned() };
    blamed.take(MOST_SUSPECTS).map(suspect).collect()
}

/// The words of a JSON refusal. Its own members (`type`, `title`, `message`) are no complaint
/// about inputs of those names, so a member's name counts only if a list of reasons is under it.
fn complaint(json: &Value) -> String {
    match json {
        Value::String(text) => format!("{text} "),
        Value::Array(items) => items.iter().map(complaint).collect(),
        Value::Object(members) => members
            .iter()
            .map(|(name, value)| {
                let name = if value.get(0).is_some_and(Value::is_string) { name } else { "" };
                format!("{name} {}", complaint(value))
            })
            .collect(),
        _ => String::new(),
    }
}

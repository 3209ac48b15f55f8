//! Finding the places in a request that a user's words mean.

use std::cell::OnceCell;

use crate::document::{Api, Location, Operation};
use crate::exchange::{Input, Segment, inputs};
use crate::text::did_you_mean;

/// The inputs of each operation, listed on first use.
pub struct Targets<'a> {
    pub api: &'a Api,
    listed: Vec<OnceCell<Vec<(String, Input)>>>,
}

impl<'a> Targets<'a> {
    pub fn new(api: &'a Api) -> Self {
        Self { api, listed: api.operations.iter().map(|_| OnceCell::new()).collect() }
    }

    /// Each input with its place written out.
    pub fn all(&self, operation: &Operation) -> &[(String, Input)] {
        self.listed[operation.id.0].get_or_init(|| {
            let inputs = inputs(self.api, operation).into_iter();
            inputs.map(|input| (input.place.to_string(), input)).collect()
        })
    }

    /// The inputs at the place written as `text`. With `anywhere`, every field of that name too.
    pub fn find(&self, operation: &Operation, text: &str, anywhere: bool) -> Vec<&Input> {
        let meant = |(written, input): &&(String, Input)| {
            let named = matches!(input.place.segments.last(), Some(Segment::Member(name)) if **name == *text);
            written == text
                || anywhere && named
                || input.place.location == Location::Header && written.eq_ignore_ascii_case(text)
        };
        self.all(operation).iter().filter(meant).map(|(_, input)| input).collect()
    }

    /// Says that none of the operations has the place `text`, and what it may have meant.
    pub fn unknown(&self, operations: &[&Operation], text: &str) -> String {
        let places = operations.iter().flat_map(|operation| self.all(operation));
        let known = places.flat_map(|(written, input)| {
            [written.as_str()].into_iter().chain((operations.len() > 1).then(|| input.place.name()))
        });
        let in_body = format!("body.{text}");
        let meant = if known.clone().any(|place| place == in_body) { &in_body } else { text };
        let advice = did_you_mean(meant, known);
        match operations {
            [only] => format!("{} has no \"{text}\"{advice}", only.name),
            _ => format!("no operation has \"{text}\"{advice}"),
        }
    }
}

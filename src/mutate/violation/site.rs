//! The places of an operation that may be changed, and how much care each takes.

use crate::document::{Api, Operation};
use crate::exchange::{Input, inputs_to_test};
use crate::mutate::spared::{self, Care};
use crate::steering::Steering;

pub struct Site {
    pub input: Input,
    /// The site that holds this one.
    pub parent: Option<usize>,
    pub care: Care,
}

/// Parents come before what they hold.
pub fn sites(api: &Api, operation: &Operation, steering: &Steering) -> Vec<Site> {
    let pinned = spared::pinned(steering, operation.id);
    let mut sites: Vec<Site> = Vec::new();
    for input in inputs_to_test(api, operation) {
        let place = &input.place;
        let care = spared::care(api, &input, &pinned);
        let parent = place
            .parent()
            .and_then(|above| sites.iter().position(|site| site.input.place == above));
        sites.push(Site { input, parent, care });
    }
    sites
}

//! The places of an operation that may be changed, and how much care each takes.

use crate::document::{Api, Location, Operation, SchemeKind};
use crate::exchange::{Input, Place, inputs_to_test};
use crate::steering::Steering;

pub(super) struct Site {
    pub input: Input,
    /// The site that holds this one.
    pub parent: Option<usize>,
    pub care: Care,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Care {
    Free,
    /// It holds a value that the user pinned, so it is never replaced or left out.
    HoldsPinned,
    Untouched,
}

/// Parents come before what they hold.
pub(super) fn sites(api: &Api, operation: &Operation, steering: &Steering) -> Vec<Site> {
    let given = steering.operations.get(operation.id.0).map_or(&[][..], |own| &own.values);
    let pinned: Vec<_> = given.iter().filter(|one| one.pinned).map(|one| &one.place).collect();
    let mut sites: Vec<Site> = Vec::new();
    for input in inputs_to_test(api, operation) {
        let place = &input.place;
        let care = match () {
            _ if input.read_only || is_credential(api, place) => Care::Untouched,
            _ if pinned.iter().any(|pinned| pinned.holds(place)) => Care::Untouched,
            _ if pinned.iter().any(|pinned| place.holds(pinned)) => Care::HoldsPinned,
            _ => Care::Free,
        };
        let parent = place
            .parent()
            .and_then(|above| sites.iter().position(|site| site.input.place == above));
        sites.push(Site { input, parent, care });
    }
    sites
}

fn is_credential(api: &Api, place: &Place) -> bool {
    let is =
        |at: Location, name: &str| place.location == at && place.name().eq_ignore_ascii_case(name);
    is(Location::Header, "authorization")
        || api.security_schemes.iter().any(|scheme| {
            matches!(&scheme.kind, SchemeKind::ApiKey { location, name } if is(*location, name))
        })
}

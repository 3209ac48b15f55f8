//! The places of an operation that may be changed, and how much care each takes.

use crate::document::{Api, Location, Method, Operation, SchemeKind};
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
    /// The value says which thing a write goes to. A lenient server might round or trim a near
    /// miss into the name of a real thing, so only values that can name nothing are sent.
    NamesAThing,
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
        let care = match care_of_writing(operation, place) {
            _ if input.read_only || is_credential(api, place) => Care::Untouched,
            _ if pinned.iter().any(|pinned| pinned.holds(place)) => Care::Untouched,
            Care::Free if pinned.iter().any(|pinned| place.holds(pinned)) => Care::HoldsPinned,
            care => care,
        };
        let parent = place
            .parent()
            .and_then(|above| sites.iter().position(|site| site.input.place == above));
        sites.push(Site { input, parent, care });
    }
    sites
}

/// A server that ignores a broken filter writes to everything, so a write's filters stay whole.
fn care_of_writing(operation: &Operation, place: &Place) -> Care {
    let overwrites = matches!(operation.method, Method::Put | Method::Patch);
    let path_names_it = operation.path.trim_end_matches('/').ends_with('}');
    let name = place.name().to_ascii_lowercase();
    match place.location {
        _ if operation.method.is_safe() => Care::Free,
        Location::Path => Care::NamesAThing,
        _ if operation.method == Method::Delete => Care::Untouched,
        Location::Query if overwrites && !path_names_it => Care::Untouched,
        _ if name == "id" || name == "_id" => Care::NamesAThing,
        _ if overwrites && !path_names_it && (name.ends_with("id") || name.ends_with("ids")) => {
            Care::NamesAThing
        }
        _ => Care::Free,
    }
}

fn is_credential(api: &Api, place: &Place) -> bool {
    let is =
        |at: Location, name: &str| place.location == at && place.name().eq_ignore_ascii_case(name);
    is(Location::Header, "authorization")
        || api.security_schemes.iter().any(|scheme| {
            matches!(&scheme.kind, SchemeKind::ApiKey { location, name } if is(*location, name))
        })
}

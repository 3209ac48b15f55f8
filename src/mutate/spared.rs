//! The places that mutations leave alone.

use crate::document::{Api, Location, OpId, SchemeKind};
use crate::exchange::{Input, Place};
use crate::steering::Steering;

/// Headers that the client writes itself.
const CLIENT_HEADERS: &str = "accept authorization content-length content-type host";
/// A value moved into one of these headers would change how the request is read or routed.
const MEANINGFUL_HEADERS: &str =
    "accept authorization connection cookie date expect host origin range te upgrade via";
const MEANINGFUL_PREFIXES: [&str; 3] = ["content-", "transfer-", "proxy-"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Care {
    Free,
    /// It holds a value that the user pinned, so it is never replaced or left out.
    HoldsPinned,
    Untouched,
}

pub fn pinned(steering: &Steering, op: OpId) -> Vec<&Place> {
    let given = steering.operations.get(op.0).map_or(&[][..], |own| &own.values);
    given.iter().filter(|one| one.pinned).map(|one| &one.place).collect()
}

/// How much care a violation takes of a place.
pub fn care(api: &Api, input: &Input, pinned: &[&Place]) -> Care {
    match () {
        _ if is_fixed(input, pinned) || is_credential(api, &input.place) => Care::Untouched,
        _ if pinned.iter().any(|pinned| input.place.holds(pinned)) => Care::HoldsPinned,
        _ => Care::Free,
    }
}

pub fn from_boundaries(input: &Input, pinned: &[&Place]) -> bool {
    is_fixed(input, pinned)
        || input.place.location == Location::Header && is_among(CLIENT_HEADERS, input.place.name())
}

/// Whether a parameter of this name may be sent in another location.
pub fn may_move(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        && !is_among(MEANINGFUL_HEADERS, name)
        && !MEANINGFUL_PREFIXES.iter().any(|start| lower.starts_with(start))
}

fn is_fixed(input: &Input, pinned: &[&Place]) -> bool {
    input.read_only || pinned.iter().any(|pinned| pinned.holds(&input.place))
}

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|one| one.eq_ignore_ascii_case(name))
}

fn is_credential(api: &Api, place: &Place) -> bool {
    let is =
        |at: Location, name: &str| place.location == at && place.name().eq_ignore_ascii_case(name);
    is(Location::Header, "authorization")
        || api.security_schemes.iter().any(|scheme| {
            matches!(&scheme.kind, SchemeKind::ApiKey { location, name } if is(*location, name))
        })
}

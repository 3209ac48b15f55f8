//! What an operation's or a parameter's name says that it is meant for.

use super::{Spelling, folded};

/// Whoever calls these has no credential yet, or needs none.
const PUBLIC: &str = "login signin signup register registration forgot invite invitation public \
    health healthz healthcheck ping ready readiness live liveness version openapi swagger docs \
    robots oauth callback jwks wellknown";
const PUBLIC_PAIRS: [&str; 8] = [
    "sign in",
    "sign up",
    "log in",
    "well known",
    "reset password",
    "password reset",
    "validate password",
    "api docs",
];

/// These answer when something happens, and not before.
const WAITING: &str =
    "poll longpoll watch wait stream streaming subscribe follow tail listen sse block blocking";

const WAITING_IN_PROSE: [&str; 4] = ["long poll", "long-poll", "blocks until", "waits until"];

/// These ask for some of a resource's members only.
const PROJECTIONS: &str = "field fields select only include includes exclude excludes omit projection \
    columns attributes properties props mask view";

fn says(name: &str, list: &str) -> bool {
    Spelling::of(name).words().any(|word| list.split_whitespace().any(|known| known == word))
}

pub fn says_public(name: &str) -> bool {
    let words = Spelling::of(name).words().collect::<Vec<_>>().join(" ");
    says(name, PUBLIC) || PUBLIC_PAIRS.iter().any(|pair| words.contains(pair))
}

pub fn says_waiting(name: &str) -> bool {
    says(name, WAITING)
}

/// Whether an operation's names or its description say that it is a stream or a long poll.
pub fn is_open_ended<'t>(
    mut names: impl Iterator<Item = &'t str>,
    description: Option<&str>,
) -> bool {
    let prose = description.unwrap_or_default().to_lowercase();
    names.any(says_waiting) || WAITING_IN_PROSE.iter().any(|phrase| prose.contains(phrase))
}

pub fn says_projection(name: &str) -> bool {
    says(name, PROJECTIONS)
}

/// A request that repeats its value is answered as the first one was.
pub fn says_idempotency(name: &str) -> bool {
    folded(name).contains("idempoten")
}

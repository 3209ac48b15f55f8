//! Telling whether a value that the user gave, as a header or a pin, is a credential.

use heck::ToSnakeCase;

use super::given::is_never_secret;
use super::spotting::{has_a_token_prefix, is_opaque};

const SCHEMES: [&str; 4] = ["bearer ", "basic ", "token ", "apikey "];
/// A name that ends in one of these says that its value opens something.
const OPENERS: [&str; 10] = [
    "key",
    "auth",
    "authentication",
    "session",
    "sessionid",
    "sid",
    "signature",
    "sig",
    "hmac",
    "ticket",
];
/// A name with one of these says that its value names or traces something, however it looks.
const LABELS: [&str; 20] = [
    "id",
    "ids",
    "uuid",
    "idempotency",
    "partition",
    "routing",
    "cache",
    "sort",
    "tenant",
    "org",
    "project",
    "trace",
    "traceparent",
    "request",
    "correlation",
    "version",
    "commit",
    "match",
    "public",
    "flag",
];

/// By a header's name, or failing that by the look of its value.
pub fn is_credential_header(name: &str, value: &str) -> bool {
    let name_in_words = name.to_snake_case();
    let words: Vec<_> = name_in_words.split('_').collect();
    let is_label = words.iter().any(|word| LABELS.contains(word));
    let is_session = name_in_words.ends_with("session_id");
    let is_opener = words.last().is_some_and(|last| OPENERS.contains(last));
    // The hyphens of a UUID, or of a name with a number, keep each run short.
    let is_random = value.split('-').any(is_opaque);
    !is_never_secret(name)
        && (is_session
            || is_opener && (!is_label || is_random && !words.contains(&"idempotency"))
            || is_random && !is_label
            || looks_like_a_token(value))
}

/// The same for an environment variable.
pub fn is_secret_variable(name: &str, value: &str) -> bool {
    super::is_secret_name(name) || is_credential_header(name, value)
}

/// Whatever its name.
pub fn looks_like_a_token(value: &str) -> bool {
    let token = after_scheme(value);
    has_a_token_prefix(token) || token.len() < value.len() && is_opaque(token)
}

/// `abc`, for `Bearer abc`.
pub fn after_scheme(value: &str) -> &str {
    let after = |scheme: &&str| {
        let (start, rest) = value.split_at_checked(scheme.len())?;
        start.eq_ignore_ascii_case(scheme).then_some(rest)
    };
    SCHEMES.iter().find_map(after).unwrap_or(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_is_a_credential_by_its_name_or_its_look() {
        let uuid = "3f2b8c1e-9d4a-4b7e-a1c5-0e6f7d8a9b2c";
        for (name, value) in [
            ("X-Gate-Key", "opensesame"),
            ("X-Session-Id", uuid),
            ("X-Shop", "p4Xv9Qe2Lr7Tz1Wm8Kd3"),
            ("X-Tenant-Key", "p4Xv9Qe2Lr7Tz1Wm8Kd3"),
            ("X-Upstream-Id", "Bearer p4Xv9Qe2Lr7Tz1Wm8Kd3"),
        ] {
            assert!(is_credential_header(name, value), "{name}");
        }
        for (name, value) in [
            ("X-Shop", uuid),
            ("X-Shop", "north-branch-2024-test"),
            ("Idempotency-Key", uuid),
            ("X-Partition-Key", "eu"),
            ("X-Auth-User", "ana"),
            ("X-Request-Id", "p4Xv9Qe2Lr7Tz1Wm8Kd3"),
        ] {
            assert!(!is_credential_header(name, value), "{name}: {value}");
        }
    }
}

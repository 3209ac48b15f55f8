//! The weights of drafting and repairing, and the words that some servers need.

use crate::exchange::RequestSize::{self, Least, Most, Usual, WholeBody};

/// What an operation keeps of accepted bodies, about. Parsed, they take twenty times as much.
pub const ACCEPTED_BYTES: usize = 2048;
/// A body's further media types are mostly handled by the same code as its first.
pub const ANY_MEDIA_TYPE: f32 = 0.3;
/// A nominal request is drafted anew, rather than from an accepted one, so often.
pub const DRAFTS_ANEW: f32 = 0.6;
/// Of the fuzzing turns after the boundary walk, the share that tries one of its values again.
pub const BOUNDARIES_AGAIN: f32 = 0.5;
/// A learned constraint may be wrong, so a few requests do without.
pub const USES_CONSTRAINTS: f32 = 0.9;
/// A few requests of a reached operation go with a made-up key, to try its 404.
pub const INSISTS_ON_RESOURCES: f32 = 0.9;

/// Tries at a first 2xx go round these sizes. The least is the likeliest to be accepted.
pub const ATTEMPT_SIZES: [RequestSize; 6] = [Least, WholeBody, Least, Usual, Least, Most];
/// And round these chances that an ordinary value is one that was seen.
pub const ATTEMPT_OBSERVED: [f32; 3] = [0.0, 0.6, 0.3];
/// One in so many does without the learned constraints.
pub const UNCONSTRAINED_ONE_IN: usize = 5;
/// So many keep to the first media type.
pub const ATTEMPTS_IN_FIRST_MEDIA_TYPE: usize = 3;
/// An error that names no field may be about the resources in the path, so they mostly change.
pub const KEEPS_THE_PATH: f32 = 0.4;
/// Each try of a repair moves it back by so many places among its rivals.
pub const PLACES_LOST_BY_A_TRY: usize = 4;

/// When an error names nothing, a draw from 0 to 9 picks the repair, by the first bound above it.
pub const REFRESHES_BELOW: u8 = 7;
pub const REMOVES_BELOW: u8 = 5;
pub const SUPPLIES_BELOW: u8 = 8;
/// The chance that each other field gets the same repair as the one that surely does.
pub const ALSO_REFRESHED: f32 = 0.6;
pub const ALSO_REFERRED: f32 = 0.7;
pub const ALSO_OMITTED: f32 = 0.5;
pub const ALSO_CHANGED: f32 = 0.3;
pub const ALSO_SUPPLIED: [f32; 4] = [0.0, 0.2, 0.5, 1.0];
pub const ALSO_SUPPLIED_IF_EMPTY: [f32; 2] = [0.3, 1.0];
pub const MOST_FIELDS_GUESSED_AT: usize = 24;

/// Forms to try on a text that is refused for no stated reason. DNS servers need `absolute-domain`.
#[rustfmt::skip]
pub const FORMS: &[&str] = &[
    "hostname", "uuid", "email", "url", "date-time", "integer", "absolute-domain", "path", "date",
    "upper-case", "json", "hex", "byte", "seconds",
];

/// Words in the name of a field or of its resource, and values that such fields commonly take, the
/// commonest first. Reactions and branches are for code forges, and `hmac-sha256` for DNS servers.
pub const CUSTOMARY: &[(&[&str], &[&str])] = &[
    (&["format", "type", "encoding", "extension"], &["json", "text", "default", "string", "csv"]),
    (&["state", "status"], &["active", "open", "pending", "closed", "success", "enabled"]),
    (&["role", "permission", "access", "scope"], &["read", "write", "admin", "user", "all"]),
    (&["visibility", "privacy"], &["public", "private"]),
    (&["order", "direction", "sort"], &["asc", "desc", "id", "name"]),
    (&["interval", "duration", "period", "ttl", "timeout"], &["1h", "24h", "PT1H", "3600", "day"]),
    (&["priority", "level", "severity"], &["low", "high", "info", "medium"]),
    (&["reaction", "emoji", "vote"], &["+1", "heart", "like", "up"]),
    (&["branch", "ref"], &["main", "master", "HEAD"]),
    (&["algorithm", "digest"], &["sha256", "hmac-sha256", "SHA256", "HS256", "RS256"]),
    (&["mode", "kind", "strategy"], &["default", "auto", "manual"]),
];
/// The commonest value of a row is drawn so many more times.
pub const REPEATS_OF_THE_COMMONEST: usize = 3;
/// A description's own words are the better guess, so the customary ones seldom join them.
pub const ADDS_CUSTOMARY: f32 = 0.2;
/// What goes before an example in a description.
pub const EXAMPLE_LEADS: [&str; 3] = ["e.g. ", "for example ", "such as "];
/// Words of a refusal for which another kind of file is worth a try.
pub const ABOUT_A_FILE: &[&str] = &["file", "format", "extension", "mime", "upload"];
/// A refusal may name the kind of file that it got, and not the one that it wants.
pub const TAKES_THE_NAMED_FILE: f32 = 0.8;
/// What has been learned is dropped after so many repairs in a row, if none was ever accepted.
pub const REPAIRS_IN_VAIN: u32 = 30;

/// Words of an error about two fields that differ, and of the name of the one that repeats.
pub const ABOUT_A_MATCH: &[&str] = &["match", "same", "equal", "identical", "differ"];
pub const REPEATS: &[&str] = &["confirm", "confirmation", "repeat", "again", "verify"];

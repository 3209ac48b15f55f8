//! What a field's name says of its content.

use super::{Spelling, has_word};

const DRIFTING: &[&str] = &[
    "at",
    "time",
    "timestamp",
    "date",
    "now",
    "updated",
    "modified",
    "changed",
    "accessed",
    "last",
    "age",
    "ttl",
    "expires",
    "version",
    "versions",
    "revision",
    "revisions",
    "rev",
    "v",
    "etag",
    "generation",
    "seq",
    "sequence",
    "lock",
    "views",
    "hits",
    "reads",
    "edits",
    "updates",
    "history",
    "log",
    "events",
    "audit",
    "request",
    "trace",
    "took",
    "elapsed",
];

const FREE_TEXT: &[&str] = &[
    "name",
    "title",
    "label",
    "text",
    "description",
    "note",
    "notes",
    "comment",
    "summary",
    "body",
    "content",
    "message",
    "nickname",
    "bio",
    "caption",
    "city",
];

/// Before `name`, any other word makes a reference, as in `project_name`.
const KINDS_OF_NAME: &[&str] = &["first", "last", "full", "display"];

/// Clocks, counters and logs, which move with no fault in the API.
pub fn drifts(name: &str) -> bool {
    has_word(name, DRIFTING)
}

/// Whether any word will do for a string of this name. Others may have to name something.
pub fn is_free_text(name: &str) -> bool {
    match Vec::from_iter(Spelling::of(name).words())[..] {
        [kind, "name"] => KINDS_OF_NAME.contains(&kind),
        [_, .., "name"] | [] => false,
        [.., last] => FREE_TEXT.contains(&last),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn free_text_and_drifting_fields_are_known_by_their_names() {
        for (name, is_free, is_drifting) in [
            ("name", true, false),
            ("displayName", true, false),
            ("short_description", true, false),
            ("project_name", false, false),
            ("owner_first_name", false, false),
            ("updatedAt", false, true),
            ("format", false, false),
            ("", false, false),
        ] {
            assert_eq!((is_free_text(name), drifts(name)), (is_free, is_drifting), "{name}");
        }
    }
}

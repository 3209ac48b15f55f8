//! The names of ids. The lists differ because each answers another question.

use super::{Spelling, has_word};

/// Attributes that tell one resource from another.
pub(super) const IDENTIFIERS: &[&str] = &[
    "id",
    "uuid",
    "guid",
    "uid",
    "pk",
    "identifier",
    "key",
    "slug",
    "name",
    "number",
    "index",
    "code",
    "login",
    "handle",
    "ref",
    "sha",
    "hash",
    "checksum",
    "arn",
    "no",
    "path",
];

/// Identifiers that the server usually hands out.
const SERIALS: &[&str] =
    &["id", "uuid", "guid", "uid", "pk", "identifier", "number", "index", "no"];

/// Words that say "id" and nothing else.
const ID_WORDS: &[&str] = &["id", "ids", "uuid"];

/// Other fields of a reply by which a request may name the resource.
const NATURAL_KEYS: &[&str] =
    &["name", "username", "login", "slug", "sha", "number", "token", "email"];

/// Endings of names whose values an API may refuse to take twice.
const UNIQUE_ENDINGS: &[&str] = &[
    "alias",
    "code",
    "guid",
    "guids",
    "handle",
    "id",
    "identifier",
    "ids",
    "key",
    "label",
    "login",
    "namespace",
    "pk",
    "ref",
    "reference",
    "sku",
    "slug",
    "tag",
    "title",
    "uid",
    "uuid",
    "uuids",
];

/// Members, spelled just so, that show an object to be a resource rather than a wrapper.
pub const ID_MEMBERS: &[&str] = &["id", "_id", "uuid", "name", "key", "slug", "Id", "ID", "Name"];

/// Members, spelled just so, that an API may look a resource up by although it has an `id`.
pub const RIVALS_OF_ID: &[&str] = &["uuid", "uid", "guid", "iid", "slug", "number", "key", "code"];

pub fn is_serial(attribute: &str) -> bool {
    SERIALS.contains(&attribute)
}

/// Whether it is `id` itself, with no mark and no other word.
pub fn is_bare_id(name: &str) -> bool {
    name.eq_ignore_ascii_case("id")
}

pub fn has_id_word(name: &str) -> bool {
    has_word(name, ID_WORDS)
}

pub fn has_id_or_key_word(name: &str) -> bool {
    Spelling::of(name).words().any(|word| word == "key" || ID_WORDS.contains(&word))
}

/// Whether a value of this name may stand for a resource, as a colour or a count does not.
pub fn may_identify(name: &str) -> bool {
    has_id_or_key_word(name) || has_word(name, NATURAL_KEYS)
}

/// Whether an API may refuse a value of this name that it has seen before.
pub fn may_be_unique(name: &Spelling) -> bool {
    name.ends_in(UNIQUE_ENDINGS) || name.last().ends_with("name")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_question_about_ids_takes_in_more_names_than_the_last() {
        let questions = [is_bare_id, has_id_word, has_id_or_key_word, may_identify];
        for (name, first_yes) in [
            ("ID", 0),
            ("_id", 1),
            ("ownerIds", 1),
            ("project_key", 2),
            ("commitSha", 3),
            ("valid", 4),
            ("colour", 4),
        ] {
            let expected = [0, 1, 2, 3].map(|at| at >= first_yes);
            assert_eq!(questions.map(|ask| ask(name)), expected, "{name}");
        }
    }

    #[test]
    fn the_end_of_a_name_says_whether_it_may_be_unique() {
        for (name, expected) in [
            ("productSku", true),
            ("hostname", true),
            ("name_space", true),
            ("title_colour", false),
            ("", false),
        ] {
            assert_eq!(may_be_unique(&Spelling::of(name)), expected, "{name}");
        }
    }
}

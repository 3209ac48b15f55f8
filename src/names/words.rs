//! The English in names: which resource a name speaks of, and which of its attributes.

use super::Spelling;
use super::ids::IDENTIFIERS;

/// Roles that people play, all of which name a user.
const PEOPLE: &[&str] = &[
    "user",
    "account",
    "owner",
    "member",
    "collaborator",
    "assignee",
    "author",
    "reviewer",
    "creator",
    "follower",
    "principal",
    "person",
    "recipient",
    "participant",
    "customer",
    "buyer",
    "seller",
    "employee",
    "manager",
    "sender",
];

/// Members that only wrap what a reply is about.
const WRAPPERS: &[&str] = &[
    "data", "result", "response", "payload", "content", "item", "value", "record", "row", "entry",
    "embedded", "list", "element", "object", "hit", "body", "resource", "node", "edge",
];

/// Words that say how a collection is reached, not what it holds.
const CONNECTIVES: &[&str] = &[
    "api",
    "rest",
    "new",
    "create",
    "add",
    "all",
    "list",
    "search",
    "filter",
    "find",
    "query",
    "paginate",
    "page",
    "get",
    "by",
    "bulk",
    "batch",
    "latest",
    "me",
    "my",
    "current",
    "set",
    "update",
    "delete",
    "remove",
    "register",
    "clone",
    "copy",
    "duplicate",
    "generate",
];

/// Words that a schema's name adds to the resource's.
const SCHEMA_WORDS: &[&str] = &[
    "dto", "in", "out", "request", "response", "schema", "model", "read", "create", "update",
    "view", "info", "detail", "option", "input", "output", "entity", "resource", "base", "meta",
];

/// A name as singular lower-case words: `flowRunIds` is `flow run id`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Words(Vec<String>);

impl Words {
    pub fn of(name: &str) -> Self {
        Self(Spelling::of(name).words().flat_map(parts).collect())
    }

    /// The resource that a path's segment names; empty for `search`, `v2` or `by-id`.
    pub fn of_segment(segment: &str) -> Self {
        let mut words = Self::of(segment);
        if let Some(by) = words.0.iter().position(|word| word == "by") {
            words.0.truncate(by);
        }
        let names_a_thing = words.0 == ["page"] || words.0 == ["key"] || words.0 == ["ref"];
        if !names_a_thing {
            words.0.retain(|word| !CONNECTIVES.contains(&word.as_str()) && !is_version(word));
            if words.0.len() == 1 && words.is_identifier() {
                words.0.clear();
            }
        }
        words
    }

    pub fn of_schema(name: &str) -> Self {
        Self::of(name.rsplit('.').next().unwrap_or(name)).bare()
    }

    /// `order` for `order info`.
    pub fn bare(&self) -> Self {
        Self(self.0.iter().filter(|word| !SCHEMA_WORDS.contains(&word.as_str())).cloned().collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub fn last(&self) -> &str {
        self.0.last().map_or("", String::as_str)
    }

    pub fn has_any(&self, wanted: &[&str]) -> bool {
        self.iter().any(|word| wanted.contains(&word))
    }

    pub fn ends_with(&self, end: &Self) -> bool {
        !end.is_empty() && self.0.ends_with(&end.0)
    }

    /// Where `part` stands in these words, if it does.
    pub fn find(&self, part: &Self) -> Option<usize> {
        self.0.windows(part.0.len().max(1)).position(|window| window == part.0)
    }

    pub fn ending(&self, count: usize) -> Self {
        Self(self.0[self.0.len().saturating_sub(count)..].to_vec())
    }

    pub fn followed_by(&self, more: &Self) -> Self {
        Self([self.0.as_slice(), &more.0].concat())
    }

    pub fn is_identifier(&self) -> bool {
        IDENTIFIERS.contains(&self.last())
    }

    pub fn is_wrapper(&self) -> bool {
        self.iter().all(|word| WRAPPERS.contains(&word))
    }

    pub fn is_person(&self) -> bool {
        PEOPLE.contains(&self.last())
    }

    /// The resource and its identifying attribute: `owner id` is `owner` and `id`.
    pub fn split(&self) -> (Self, Option<&str>) {
        (Self(self.0[..self.stem_length()].to_vec()), self.attribute())
    }

    pub fn attribute(&self) -> Option<&str> {
        self.0.get(self.stem_length()).map(String::as_str)
    }

    fn stem_length(&self) -> usize {
        let is_attribute = |word: &String| IDENTIFIERS.contains(&word.as_str()) || word == "or";
        let stem = self.0.iter().rposition(|word| !is_attribute(word)).map_or(0, |at| at + 1);
        // In `key id`, the key is the resource.
        if self.0.len() == 2 && stem == 0 { 1 } else { stem }
    }

    /// Whether the two differ only in where their words are parted.
    pub fn is_same(&self, other: &Self) -> bool {
        let ours = self.iter().flat_map(str::bytes);
        !self.is_empty() && ours.eq(other.iter().flat_map(str::bytes))
    }
}

fn is_version(word: &str) -> bool {
    word.trim_start_matches('v').bytes().all(|byte| byte.is_ascii_digit())
}

/// Parts a word that was run together, such as `username`, and makes it singular.
fn parts(word: &str) -> impl Iterator<Item = String> {
    let word = singular(word);
    let split = ["name", "path", "id", "password"].into_iter().find_map(|end| {
        let stem = word.strip_suffix(end)?;
        (stem.len() >= 4 - usize::from(end == "password") && !word.ends_with("valid"))
            .then(|| (singular(stem), end.to_owned()))
    });
    let (first, second) = split.map_or((word, None), |(stem, end)| (stem, Some(end)));
    std::iter::once(first).chain(second)
}

fn singular(word: &str) -> String {
    let cut = |letters: usize, ending: &str| format!("{}{ending}", &word[..word.len() - letters]);
    let ends = |endings: &[&str]| endings.iter().any(|ending| word.ends_with(ending));
    match word {
        "people" => "person".to_owned(),
        "children" => "child".to_owned(),
        "indices" => "index".to_owned(),
        "news" | "series" | "alias" => word.to_owned(),
        _ if word.len() < 3 || ends(&["ss", "us", "sis"]) => word.to_owned(),
        _ if ends(&["movies", "cookies", "caches"]) => cut(1, ""),
        _ if ends(&["ies"]) => cut(3, "y"),
        _ if ends(&["sses", "tuses", "buses", "aliases", "xes", "ches", "shes"]) => cut(2, ""),
        _ if ends(&["s"]) => cut(1, ""),
        _ => word.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_name_gives_the_same_words() {
        for name in ["ownerIds", "owner_id", "OwnerID", "owner-id", "ownerid"] {
            assert_eq!(Words::of(name).split(), (Words::of("owner"), Some("id")), "{name}");
        }
    }

    #[test]
    fn plurals_become_singular() {
        let pairs = [("branches", "branch"), ("statuses", "status"), ("policies", "policy")];
        for (plural, one) in
            pairs.into_iter().chain([("releases", "release"), ("people", "person")])
        {
            assert_eq!(Words::of(plural), Words::of(one));
        }
    }

    #[test]
    fn a_segment_that_only_leads_to_a_collection_names_nothing() {
        for segment in ["v2", "search", "by-id", "findByStatus", "name"] {
            assert!(Words::of_segment(segment).is_empty(), "{segment}");
        }
        assert_eq!(Words::of_segment("create_order"), Words::of("orders"));
    }
}

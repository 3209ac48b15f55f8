//! The verbs in paths, `operationId`s and summaries. They are evidence of what an operation does;
//! where there is none, it counts as a change.

use super::Words;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verb {
    Asks,
    /// Works something out from what it is sent. Said of a resource, it may be a transition.
    Computes,
    Creates,
    /// A change, by a word that is also a noun: a GET of `/lock` reads the lock.
    MayChange,
    Changes,
    Removes,
}

const VERBS: [(Verb, &str); 6] = [
    (
        Verb::Asks,
        "get list search query filter find look lookup count paginate fetch retrieve read show view \
         describe preview history exist browse autocomplete suggest download",
    ),
    (
        Verb::Computes,
        "validate check render export calculate compute convert estimate parse evaluate compare \
         translate lint encode decode simulate explain analyze analyse echo",
    ),
    (
        Verb::Creates,
        "create add new register signup upload insert append clone copy duplicate fork invite",
    ),
    (
        Verb::MayChange,
        "archive ban block change close lock merge move off patch put refund set start sync \
         transfer update void empty trash import release upgrade save upsert mark restore",
    ),
    (
        Verb::Changes,
        "abort activate anonymize approve assign cancel deactivate disable edit enable expire \
         invalidate kill modify overwrite pause publish reboot regenerate reindex reject rename \
         replace reset restart resume revoke rollback rotate shutdown stop suspend terminate \
         toggle unassign unblock unlock unpublish unsubscribe",
    ),
    (
        Verb::Removes,
        "delete del remove destroy purge clear wipe truncate drop erase flush prune cleanup discard",
    ),
];

/// Nouns for something done to another resource: creating one changes that resource.
const ACTS: &str = "action adjustment approval cancellation capture chargeback command deletion \
    merge refund rejection reset reversal revocation rollback transfer transition";
const HANDING_IN: &str = "submit give report";
const HEALTH: &str = "health healthz live liveness ping ready readiness version";
const QUESTIONS: &str = "get search query filter find lookup count paginate fetch preview history";
const FILLERS: &str = "batch bulk admin api post v1 v2";
const CONFIGURATION: &str = "config configuration option preference pref setting";
const EVERYTHING: &str = "all everything everyone everywhere global globally";

pub(super) fn is_among(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

impl Verb {
    pub fn of(word: &str) -> Option<Self> {
        VERBS.iter().find(|(_, list)| is_among(list, word)).map(|(verb, _)| *verb)
    }

    /// The strongest verb in a short name: `cancel-export` cancels.
    pub fn in_name(words: &Words) -> Option<Self> {
        // "Check out" is no check, and "mark read" no read.
        let is_phrasal = words.has_any(&["in", "out"]) && words.has_any(&["check"]);
        let strongest = words.iter().filter_map(Self::of).max();
        strongest.max(is_phrasal.then_some(Self::Changes))
    }

    /// Said of one resource, a word such as `read` or `list` may as well be done to it.
    pub fn only_asks(words: &Words) -> bool {
        words.iter().any(|word| is_among(QUESTIONS, word))
    }

    /// The verb that opens a phrase, and those joined to it: "Create or update a lock".
    pub fn in_phrase<'w>(words: impl Iterator<Item = &'w str>) -> Vec<Self> {
        const OPENING: usize = 3;
        let words: Vec<&str> = words.skip_while(|word| is_among(FILLERS, word)).take(12).collect();
        // In "Revive a list of features", the verb is unknown, and `list` is none.
        let counts = |(at, word): (usize, &&str)| {
            Self::of(word).is_some_and(|verb| at == 0 || verb >= Self::Changes)
        };
        let Some(first) = words.iter().take(OPENING).enumerate().position(counts) else {
            return Vec::new();
        };
        if matches!(words[first..], ["check", "in" | "out", ..]) {
            return vec![Self::Changes];
        } else if matches!(words[first], "save" | "upsert") {
            return vec![Self::Creates, Self::MayChange];
        }
        // "Mark a task" is an order, where "Release notes" is none.
        if let [verb, "a" | "an" | "the" | "all" | "this", ..] = words[first..]
            && Self::of(verb) == Some(Self::MayChange)
        {
            return vec![Self::Changes];
        }
        let joined = words[first..].windows(2).filter(|pair| matches!(pair[0], "and" | "or"));
        [words[first]].into_iter().chain(joined.map(|pair| pair[1])).filter_map(Self::of).collect()
    }
}

impl Words {
    pub fn is_act(&self) -> bool {
        is_among(ACTS, self.last()) || self.is_an_order()
    }

    /// "Submit feedback". Said of a resource, the same words would be a transition.
    pub fn hands_in(&self) -> bool {
        self.iter().next().is_some_and(|word| is_among(HANDING_IN, word))
    }

    pub fn is_about_health(&self) -> bool {
        is_among(HEALTH, self.last())
    }

    pub fn is_configuration(&self) -> bool {
        is_among(CONFIGURATION, self.last())
    }

    /// Whether a value is a word such as `all`.
    pub fn is_everything(text: &str) -> bool {
        EVERYTHING.split(' ').any(|word| word.eq_ignore_ascii_case(text))
    }

    pub fn says_everything(&self) -> bool {
        self.iter().any(|word| is_among(EVERYTHING, word))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_strongest_verb_of_a_name_counts() {
        for (name, verb) in [
            ("cancel-export", Some(Verb::Changes)),
            ("resetCount", Some(Verb::Changes)),
            ("deleteAll", Some(Verb::Removes)),
            ("check-out", Some(Verb::Changes)),
            ("search", Some(Verb::Asks)),
            ("loeschen", None),
        ] {
            assert_eq!(Verb::in_name(&Words::of(name)), verb, "{name}");
        }
    }

    #[test]
    fn a_phrase_is_read_by_its_opening_verbs() {
        for (phrase, verbs) in [
            ("Get the time of the last update", vec![Verb::Asks]),
            ("Creates or updates a lock", vec![Verb::Creates, Verb::MayChange]),
            ("Mark a task as done", vec![Verb::Changes]),
            ("repoDeleteKey", vec![Verb::Removes]),
            ("Fetch a job and remove it", vec![Verb::Asks, Verb::Removes]),
            ("Revives a list of features", vec![]),
            ("Whatever it is that we then delete", vec![]),
        ] {
            assert_eq!(Verb::in_phrase(Words::of(phrase).iter()), verbs, "{phrase}");
        }
    }
}

//! What the name of a field says about which resources a request reaches.

use super::verbs::is_among;
use super::{Verb, Words, is_serial};

/// What people choose to tell one resource from another, and APIs upsert by.
const NATURAL_KEYS: &str = "key name slug code sku email username login handle barcode isbn ean \
    upc reference alias domain hostname title";
/// With `id`, these name the resource itself in another system.
const ELSEWHERE: &str = "external legacy remote unique public";
/// The part that another resource plays, which may stand alone or before its noun.
const POINTERS: &str = "parent source target destination from to into with new old other related \
    child duplicate";
const ABOUT_AN_ID: &str = "type token field format prefix card only";
const BOUNDS: &str = "before after since until older newer than gt gte lt lte min max range \
    timestamp date time age day keep like ilike contain prefix pattern regex";
const NEGATIONS: &str = "not ne neq nin exclude excluded excluding except";
const OPERATORS: &str = "in eq any is exact where filter include included selected";
const COMMANDS: &str = "action op operation command cmd verb method override do";
/// These hold a command only if their value is a destructive verb.
const VARIETIES: &str = "type kind mode task job event";
const COUNTERS: &str = "count total num size version revision rev seq sequence serial etag \
    generation usage used free uptime";
const TIMES: &str = "at time timestamp date modified updated last seen accessed expires";

impl Words {
    fn has_among(&self, list: &str) -> bool {
        self.iter().any(|word| is_among(list, word))
    }

    fn without(&self, is_dropped: impl Fn(&str) -> bool) -> Self {
        Self::of(&self.iter().filter(|word| !is_dropped(word)).collect::<Vec<_>>().join("_"))
    }

    /// `owner id` for `where.ownerId.in`.
    pub fn without_operators(&self) -> Self {
        self.without(|word| is_among(OPERATORS, word))
    }

    /// `task` for `parent task`.
    pub fn without_pointers(&self) -> Self {
        self.without(|word| is_among(POINTERS, word))
    }

    /// What it is the id of, if it is an id: `owner` for `owner id`, and nothing for `id`.
    pub fn owner_of_id(&self) -> Option<Self> {
        // Some languages put it first: `id_cliente`.
        let is_id = is_serial(self.last())
            || self.iter().next() == Some("id") && !self.has_among(ABOUT_AN_ID);
        is_id.then(|| self.without(|word| is_serial(word) || word == "or"))
    }

    /// The same for a name, a code or another natural key.
    pub fn owner_of_natural_key(&self) -> Option<Self> {
        let is_key = |word: &str| is_among(NATURAL_KEYS, word);
        let is_second_id = is_serial(self.last()) && self.has_among(ELSEWHERE);
        (is_key(self.last()) || is_second_id).then(|| {
            self.without(|word| {
                is_key(word) || is_serial(word) || is_among(ELSEWHERE, word) || word == "or"
            })
        })
    }

    /// `number`, `index` and `no` are one word for a resource's place among its siblings.
    pub fn is_ordinal(&self) -> bool {
        matches!(self.last(), "number" | "index" | "no")
    }

    /// A bare `key`, `token` or `secret`, as of an API key that was just made.
    pub fn is_issued(&self) -> bool {
        self.iter().count() == 1 && self.has_among("key token secret")
    }

    pub fn is_pointer(&self) -> bool {
        !self.is_empty() && self.without_pointers().is_empty()
    }

    /// As in `merge with` or `copy from`.
    pub fn ends_in_a_pointer(&self) -> bool {
        self.without(|word| Verb::of(word).is_some()).is_pointer()
    }

    /// As a flag of a read, it is an order: `?delete=true`.
    pub fn is_an_order(&self) -> bool {
        self.iter().count() == 1 && Verb::of(self.last()) >= Some(Verb::Changes)
    }

    /// As a filter, it matches resources that it does not name.
    pub fn is_open_ended(&self) -> bool {
        self.has_among(BOUNDS) || self.is_negation()
    }

    pub fn is_negation(&self) -> bool {
        self.has_among(NEGATIONS)
    }

    pub fn is_filter(&self) -> bool {
        self.has_any(&["filter", "where", "query", "criteria", "selector"])
    }

    pub fn is_command(&self) -> bool {
        is_among(COMMANDS, self.last())
    }

    pub fn is_variety(&self) -> bool {
        is_among(VARIETIES, self.last())
    }

    /// As a flag, it takes something from the other resources, wherever the request is aimed.
    pub fn reaches_others(&self) -> bool {
        let filler = ["is", "set", "make", "as"];
        let rest = self.without(|word| filler.contains(&word));
        self.says_everything()
            || rest.iter().count() == 1 && rest.has_any(&["default", "primary", "current"])
    }

    /// As a flag of a request that is aimed at nothing, it makes room by force.
    pub fn clears_the_way(&self) -> bool {
        let verb = self.iter().filter_map(Verb::of).max();
        verb == Some(Verb::Removes) || self.has_any(&["overwrite", "replace", "reset", "sync"])
    }

    /// An object of this name holds what was written, where another may sum up the children.
    pub fn holds_stored_fields(&self) -> bool {
        self.is_wrapper()
            || self.is_configuration()
            || self.has_among("attribute metadata spec property field")
    }

    /// A place among siblings, which a server may make room at by moving them.
    pub fn is_rank(&self) -> bool {
        is_among("position priority rank order", self.last())
    }

    pub fn is_money(&self) -> bool {
        self.has_among("cent point credit balance amount price")
    }

    /// It moves whenever anything happens to its resource, or to one of its children.
    pub fn is_counter_or_time(&self) -> bool {
        self.has_among(COUNTERS) || self.has_among(TIMES)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_says_whose_it_is() {
        let owner = |name: &str| {
            let name = Words::of(name).without_operators();
            name.owner_of_natural_key().or_else(|| name.owner_of_id())
        };
        for (name, whose) in [
            ("where.ownerId.in", "owner"),
            ("ids", ""),
            ("externalId", ""),
            ("project_name", "project"),
            ("sku", ""),
            ("id_cliente", "cliente"),
        ] {
            assert_eq!(owner(name), Some(Words::of(whose)), "{name}");
        }
        assert_eq!(owner("colour"), None);
    }

    #[test]
    fn flags_that_reach_beyond_their_resource_are_known() {
        for name in ["all", "applyToAll", "isDefault", "make_primary"] {
            assert!(Words::of(name).reaches_others(), "{name}");
        }
        assert!(!Words::of("default_branch").reaches_others());
    }
}

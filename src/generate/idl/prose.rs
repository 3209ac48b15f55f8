//! Rules between parameters that a description states: "either a or b is required".

use super::{IdlRule, Quantity};

const JOINTS: [&str; 3] = ["or", "and", ""];
const OBLIGING: [&str; 6] = ["required", "must", "provide", "specify", "needed", "mandatory"];

/// `is_known` says whether a word is the name of an input.
pub fn rules_in(text: &str, is_known: impl Fn(&str) -> bool) -> Vec<IdlRule> {
    let rule_of = |sentence: &str| {
        let quantity = quantity(&sentence.to_lowercase())?;
        let words = sentence.split(|it: char| !it.is_alphanumeric() && !"_-".contains(it));
        let words: Vec<&str> = words.collect();
        let lists = words.split(|word| !is_known(word) && !JOINTS.contains(word));
        let names = lists.map(|list| list.iter().filter(|it| is_known(it)).collect::<Vec<_>>());
        let names = names.max_by_key(Vec::len).filter(|names| names.len() > 1)?;
        let present = names.into_iter().map(|&name| IdlRule::Present(name.to_owned()));
        Some(IdlRule::Count(quantity, present.collect()))
    };
    text.split(['.', '\n', ';']).filter_map(rule_of).collect()
}

fn quantity(sentence: &str) -> Option<Quantity> {
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| sentence.contains(phrase));
    match says(&OBLIGING) {
        _ if says(&["at least one"]) => Some(Quantity::AtLeastOne),
        _ if says(&["exactly one"]) => Some(Quantity::OnlyOne),
        _ if says(&["at most one", "mutually exclusive"]) => Some(Quantity::ZeroOrOne),
        true if says(&["either ", "one of "]) => Some(Quantity::OnlyOne),
        _ => says(&["only one of", "not both"]).then_some(Quantity::ZeroOrOne),
    }
}

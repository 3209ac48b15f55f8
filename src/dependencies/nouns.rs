//! The nouns of an API, indexed so that a name is compared only with those that could be like it.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::tuning::SHORTEST_ABBREVIATION;
use crate::names::Words;

pub struct Nouns {
    pub all: IndexSet<Words>,
    by_beginning: FxHashMap<String, Vec<usize>>,
}

impl Nouns {
    pub fn new(nouns: impl Iterator<Item = Words>) -> Self {
        let all: IndexSet<Words> = nouns.filter(|noun| !noun.is_empty()).collect();
        let mut by_beginning = FxHashMap::<_, Vec<usize>>::default();
        for (at, noun) in all.iter().enumerate() {
            beginnings(noun).for_each(|key| by_beginning.entry(key).or_default().push(at));
        }
        Self { all, by_beginning }
    }

    /// In their order. Any other has a likeness of zero to each of the names.
    pub fn near<'w>(
        &self,
        names: impl IntoIterator<Item = &'w Words>,
    ) -> impl Iterator<Item = &Words> {
        let keys = names.into_iter().flat_map(beginnings);
        let mut found: Vec<usize> =
            keys.filter_map(|key| self.by_beginning.get(&key)).flatten().copied().collect();
        found.sort_unstable();
        found.dedup();
        found.into_iter().map(|at| &self.all[at])
    }
}

/// Of each word, and of all run together. People are alike whatever they are called.
fn beginnings(name: &Words) -> impl Iterator<Item = String> {
    let together = name.iter().flat_map(str::chars).take(SHORTEST_ABBREVIATION).collect();
    let each = name.iter().map(|word| word.chars().take(SHORTEST_ABBREVIATION).collect());
    each.chain([together]).chain(name.is_person().then(|| "a person".to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dependencies::likeness::likeness;

    #[test]
    fn every_noun_with_any_likeness_is_near() {
        let names = "repo repository owner assignee parent_task task task_queue config \
            server_configuration a_bc abc web_hook webhook ip ip_range";
        let nouns = Nouns::new(names.split_whitespace().map(Words::of));
        for one in &nouns.all {
            let near: Vec<_> = nouns.near([one]).collect();
            assert!(near.len() < 5, "{one:?}");
            assert!(
                nouns.all.iter().all(|other| likeness(one, other) == 0.0 || near.contains(&other))
            );
        }
    }
}

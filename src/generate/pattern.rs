//! Strings that match a regular expression, built to a length.

use std::ops::RangeInclusive;

use fastrand::Rng;
use regex_syntax::hir::{Class, Hir, HirKind, Look};

use super::formats;
use crate::schema::repair_pattern;

/// No real pattern is longer, and parsing one that is would take a while.
const LONGEST_PATTERN: usize = 20_000;
/// Repeats of repeats of nothing take time without making the string longer.
const MOST_STEPS: usize = 200_000;

pub struct Pattern {
    root: PatternNode,
    open_start: bool,
    open_end: bool,
    /// Nothing was left out in reading it, so what it makes needs no check.
    pub exact: bool,
}

struct PatternNode {
    kind: NodeKind,
    shortest: usize,
    longest: usize,
}

enum NodeKind {
    Text(String),
    /// Characters to draw from: the plainest of the class, and a wider choice.
    Class(Box<[char]>, Box<[char]>),
    Sequence(Vec<PatternNode>),
    Either(Vec<PatternNode>),
    Repeat(Box<PatternNode>, usize, usize),
}

impl Pattern {
    pub fn parse(text: &str) -> Option<Self> {
        if text.len() > LONGEST_PATTERN {
            return None;
        }
        let (translated, mut exact) = super::ecma::translate(text);
        let hir = regex_syntax::parse(&translated).ok()?;
        let looks = hir.properties().look_set();
        exact &= looks.iter().all(|look| matches!(look, Look::Start | Look::End));
        exact &= anchors_are_outermost(&hir, true, true);
        let (open_start, open_end) = (!looks.contains(Look::Start), !looks.contains(Look::End));
        Some(Self { root: PatternNode::of(&hir)?, open_start, open_end, exact })
    }

    pub fn shortest(&self) -> usize {
        self.root.shortest
    }

    /// A match with one of the `lengths`, and at least `liked` characters if it can have them.
    /// `wide` draws on every printable character, not only on letters and digits.
    pub fn make(
        &self,
        liked: usize,
        lengths: RangeInclusive<usize>,
        repetitions: usize,
        wide: bool,
        rng: &mut Rng,
    ) -> Option<String> {
        let (least, most) = (*lengths.start(), *lengths.end());
        if self.root.shortest > most {
            return None;
        }
        let mut writing = Writing { out: String::new(), steps: 0, repetitions, wide, rng };
        let length = writing.write(&self.root, least.max(liked).min(most), most)?;
        let mut text = writing.out;
        if length < least {
            let padding = formats::letters(least - length, rng);
            match (self.open_start, self.open_end) {
                (_, true) => text.push_str(&padding),
                (true, _) => text.insert_str(0, &padding),
                _ => return None,
            }
        }
        (length <= most).then_some(text)
    }
}

/// Whether no text has to stand before a `^` or after a `$`.
fn anchors_are_outermost(hir: &Hir, first: bool, last: bool) -> bool {
    match hir.kind() {
        HirKind::Look(Look::Start) => first,
        HirKind::Look(Look::End) => last,
        HirKind::Capture(group) => anchors_are_outermost(&group.sub, first, last),
        HirKind::Alternation(all) => all.iter().all(|one| anchors_are_outermost(one, first, last)),
        HirKind::Concat(all) => all.iter().enumerate().all(|(at, one)| {
            anchors_are_outermost(one, first && at == 0, last && at + 1 == all.len())
        }),
        _ => hir.properties().look_set().is_empty(),
    }
}

impl PatternNode {
    /// `None` if nothing matches.
    fn of(hir: &Hir) -> Option<Self> {
        let text = |text: &str| {
            let length = text.chars().count();
            Self { kind: NodeKind::Text(text.to_owned()), shortest: length, longest: length }
        };
        Some(match hir.kind() {
            HirKind::Empty | HirKind::Look(_) => text(""),
            HirKind::Literal(literal) => text(str::from_utf8(&literal.0).ok()?),
            HirKind::Class(class) => Self { kind: characters(class)?, shortest: 1, longest: 1 },
            HirKind::Capture(group) => Self::of(&group.sub)?,
            HirKind::Repetition(repetition) => {
                let least = repetition.min as usize;
                let most = repetition.max.map_or(usize::MAX, |most| most as usize);
                let Some(node) = Self::of(&repetition.sub) else {
                    return (least == 0).then(|| text(""));
                };
                Self {
                    shortest: node.shortest.saturating_mul(least),
                    longest: node.longest.saturating_mul(most),
                    kind: NodeKind::Repeat(node.into(), least, most),
                }
            }
            HirKind::Concat(all) => {
                let nodes: Vec<Self> = all.iter().map(Self::of).collect::<Option<_>>()?;
                let (shortest, longest) = total(&nodes);
                Self { kind: NodeKind::Sequence(nodes), shortest, longest }
            }
            HirKind::Alternation(all) => {
                let nodes: Vec<Self> = all.iter().filter_map(Self::of).collect();
                Self {
                    shortest: nodes.iter().map(|node| node.shortest).min()?,
                    longest: nodes.iter().map(|node| node.longest).max()?,
                    kind: NodeKind::Either(nodes),
                }
            }
        })
    }
}

fn total(nodes: &[PatternNode]) -> (usize, usize) {
    nodes.iter().fold((0, 0), |(shortest, longest): (usize, usize), node| {
        (shortest.saturating_add(node.shortest), longest.saturating_add(node.longest))
    })
}

fn characters(class: &Class) -> Option<NodeKind> {
    let ranges: Vec<RangeInclusive<char>> = match class {
        Class::Unicode(class) => class.iter().map(|one| one.start()..=one.end()).collect(),
        Class::Bytes(class) => {
            class.iter().map(|one| one.start().into()..=one.end().into()).collect()
        }
    };
    let among = |wanted: RangeInclusive<char>| -> Box<[char]> {
        wanted.filter(|one| ranges.iter().any(|range| range.contains(one))).collect()
    };
    let any = || ranges.iter().cloned().flatten();
    let wide = [among('!'..='~'), among(' '..=' ')]
        .into_iter()
        .chain([any().filter(|one| !one.is_control()).take(32).collect(), any().take(1).collect()])
        .find(|set| !set.is_empty())?;
    let (letters, digits) = (among('a'..='z'), among('0'..='9'));
    let alphanumeric: Box<[char]> =
        wide.iter().copied().filter(char::is_ascii_alphanumeric).collect();
    let plain = match letters.len() {
        26 => letters,
        1.. => [letters, digits].concat().into(),
        0 if alphanumeric.is_empty() => wide.clone(),
        0 => alphanumeric,
    };
    Some(NodeKind::Class(plain, wide))
}

struct Writing<'a> {
    out: String,
    steps: usize,
    repetitions: usize,
    wide: bool,
    rng: &'a mut Rng,
}

impl Writing<'_> {
    /// Aims at a length from `least` to `most`, and returns the length that came out.
    fn write(&mut self, node: &PatternNode, least: usize, most: usize) -> Option<usize> {
        self.steps += 1;
        if self.steps > MOST_STEPS {
            return None;
        }
        match &node.kind {
            NodeKind::Text(text) => self.out.push_str(text),
            NodeKind::Class(plain, wide) => {
                let set = if self.wide { wide } else { plain };
                self.out.push(set[self.rng.usize(..set.len())]);
            }
            NodeKind::Either(nodes) => {
                let start = self.rng.usize(..nodes.len());
                let miss = |node: &&PatternNode| {
                    (node.shortest.saturating_sub(most), least.saturating_sub(node.longest))
                };
                let nearest = nodes[start..].iter().chain(&nodes[..start]).min_by_key(miss)?;
                return self.write(nearest, least, most);
            }
            NodeKind::Sequence(nodes) => {
                let parts =
                    nodes.iter().enumerate().map(|(at, one)| (one, total(&nodes[at + 1..])));
                return self.write_all(parts, least, most);
            }
            NodeKind::Repeat(node, fewest, most_times) => {
                let fitting = (most / node.shortest.max(1)).clamp(*fewest, *most_times);
                let needed = least.div_ceil(node.longest.max(1)).clamp(*fewest, fitting);
                // Repeats of a group stay few, so that their product does.
                let usual =
                    if node.longest > 1 { self.repetitions.min(2) } else { self.repetitions };
                let count = self.rng.usize(needed..=usual.clamp(needed, fitting));
                let parts = (0..count).rev().map(|left| {
                    (
                        &**node,
                        (node.shortest.saturating_mul(left), node.longest.saturating_mul(left)),
                    )
                });
                return self.write_all(parts, least, most);
            }
        }
        Some(node.shortest)
    }

    /// Each part comes with the shortest and the longest that the parts after it can be.
    fn write_all<'n>(
        &mut self,
        parts: impl Iterator<Item = (&'n PatternNode, (usize, usize))>,
        least: usize,
        most: usize,
    ) -> Option<usize> {
        let mut length: usize = 0;
        for (node, (rest_shortest, rest_longest)) in parts {
            let least = least.saturating_sub(length).saturating_sub(rest_longest);
            let most = most.saturating_sub(length).saturating_sub(rest_shortest);
            length += self.write(node, least, most)?;
        }
        Some(length)
    }
}

/// A string that matches a regular expression, if one can be built.
pub fn matching(pattern: &str, rng: &mut Rng) -> Option<String> {
    const ATTEMPTS: usize = 16;
    const REPETITIONS: usize = 8;
    const LONGEST: usize = 10_000;

    let pattern = repair_pattern(pattern)?;
    let parsed = Pattern::parse(&pattern)?;
    // Only a pattern that looks around or refers back needs a judge.
    let judge = (!parsed.exact)
        .then(|| jsonschema::validator_for(&serde_json::json!({ "pattern": pattern })).ok())
        .flatten();
    let mut attempts = (0..ATTEMPTS)
        .filter_map(|attempt| parsed.make(8, 0..=LONGEST, REPETITIONS, attempt > 0, rng));
    attempts.find(|text| judge.as_ref().is_none_or(|judge| judge.is_valid(&text.as_str().into())))
}

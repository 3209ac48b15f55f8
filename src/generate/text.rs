//! Strings: by format, by pattern, or plain words.

use std::ops::RangeInclusive;

use fastrand::Rng;
use serde_json::Value;

use super::builder::{Builder, Made};
use super::field::Field;
use super::formats::{self, Era, Format};
use super::implied::Clues;
use super::pattern::Pattern;
use super::{Declined, conform};
use crate::exchange::Origin;
use crate::schema::{SchemaId, Schemas, Shape};

/// A way of making strings is trusted if so many of its strings in a row fit.
const SAMPLES: usize = 12;
const LONGEST_SAMPLE: u64 = 1000;
/// What the pattern of an address holds.
const ADDRESSES: [(&str, Format); 4] =
    [("@", Format::Email), ("http", Format::Url), (r"\.", Format::Hostname), (r"\.", Format::Ipv4)];
const ATTEMPTS: usize = 24;
const NO_MATCH: &str = "has a pattern whose shortest match is too long";
const FRESH_LENGTHS: (usize, usize) = (8, 12);
const WORD_LENGTHS: (usize, usize) = (5, 10);

/// How the strings of one field are made.
pub struct TextPlan {
    /// The format that the schema names, or that its pattern spells out.
    declared: Option<Format>,
    /// The format that the name or description suggests, if it fits the schema.
    implied: Option<Format>,
    /// Empty where plain words fit them all.
    patterns: Vec<Pattern>,
    /// Each string must be put to the validator.
    doubtful: bool,
}

impl TextPlan {
    pub fn new(schemas: &Schemas, schema: SchemaId, clues: &Clues) -> Self {
        let shape = schemas.shape(schema);
        let mut rng = Rng::with_seed(0);
        let mut always_fits = |make: &dyn Fn(&mut Rng) -> String| {
            (0..SAMPLES).all(|_| {
                let sample = Value::from(make(&mut rng));
                conform::has_length(shape, &sample)
                    && (shape.patterns.is_empty() || conform::fits(schemas, schema, &sample))
            })
        };
        let declared = shape.format.as_deref().and_then(Format::named);
        let declared = declared.filter(|format| *format != Format::Password);
        let words_fit = shape.patterns.is_empty()
            || declared.is_none()
                && shape.min_length <= Some(LONGEST_SAMPLE)
                && always_fits(&|rng| word(shape, (WORD_LENGTHS.0, FRESH_LENGTHS.1), rng));
        let mut format_fits = |format: &Format| always_fits(&|rng| format.make(clues.era, rng));
        let implied = clues.format.filter(|format| declared.is_none() && format_fits(format));
        let suffices = declared.as_ref().map_or(words_fit, &mut format_fits);
        if declared.is_none() && !suffices {
            // Letters drawn to fit the pattern of an address could spell a real one.
            let hinted = ADDRESSES.iter().filter(|(hint, _)| shape.patterns[0].contains(hint));
            let mut formats = implied.into_iter().chain(hinted.map(|(_, format)| *format));
            if let Some(format) = formats.find(format_fits) {
                return Self { declared: Some(format), implied, patterns: vec![], doubtful: false };
            }
        }
        let patterns = shape.patterns.iter().filter(|_| !suffices);
        let patterns: Vec<Pattern> = patterns.filter_map(|text| Pattern::parse(text)).collect();
        let doubtful = match &patterns[..] {
            _ if declared.is_some() => !suffices,
            [only] => !only.exact,
            several => several.len() > 1,
        };
        Self { declared, implied, patterns, doubtful }
    }
}

impl Builder<'_> {
    pub fn string(&mut self, field: &Field, shape: &Shape) -> Made {
        let least = shape.min_length.unwrap_or(0) as usize;
        if least > self.settings.longest_string {
            return Err(self.decline("demands more characters than generation.longestString"));
        }
        if shape.max_length.is_some_and(|most| (most as usize) < least) {
            return Err(self.decline("has a minLength above its maxLength"));
        }
        if self.rehearsal {
            self.work += least / 64;
            let most = self.longest(shape);
            let mut patterns = shape.patterns.iter().filter_map(|text| Pattern::parse(text));
            return match patterns.any(|pattern| pattern.shortest() > most) {
                true => Err(self.decline(NO_MATCH)),
                false => Ok((formats::letters(8, self.rng).into(), Origin::RANDOM)),
            };
        }
        let (plan, clues) = (field.text(self.schemas, shape), field.clues(shape));
        let format = plan.declared.or_else(|| plan.implied.filter(|_| self.wants_implied()));
        let text = match format {
            _ if plan.doubtful || !plan.patterns.is_empty() && format.is_none() => {
                self.patterned(field, shape, plan, clues)?
            }
            Some(Format::Base64) if let Some(file) = clues.file => file.in_base64(self.rng),
            Some(format) => format.make(clues.era, self.rng),
            None => {
                let lengths = self.word_lengths(shape, clues);
                word(shape, lengths, self.rng)
            }
        };
        self.work += text.len() / 64;
        let is_fresh = format.map_or(clues.is_unique, Format::is_fresh);
        if is_fresh && !plan.patterns.is_empty() {
            self.members.note_patterned(self.place(), field);
        }
        Ok((text.into(), if is_fresh { Origin::FRESH } else { Origin::RANDOM }))
    }

    pub fn wants_implied(&mut self) -> bool {
        self.settings.implied_formats
            && (self.is_plain() || self.chance(self.settings.implied_format_chance))
    }

    fn longest(&self, shape: &Shape) -> usize {
        let longest = self.settings.longest_string;
        shape.max_length.map_or(longest, |most| longest.min(most as usize))
    }

    fn word_lengths(&mut self, shape: &Shape, clues: &Clues) -> (usize, usize) {
        let longest = self.settings.usual_longest_string;
        let (shortest, usual) = match clues.is_unique {
            true => FRESH_LENGTHS,
            // Only words of the usual lengths are known to match the patterns.
            false if self.is_plain() || !shape.patterns.is_empty() => WORD_LENGTHS,
            false if self.rng.u8(..8) == 0 => (1, longest),
            false => WORD_LENGTHS,
        };
        (shortest.min(longest), usual.min(longest))
    }

    fn patterned(
        &mut self,
        field: &Field,
        shape: &Shape,
        plan: &TextPlan,
        clues: &Clues,
    ) -> Result<String, Declined> {
        let lengths = shape.min_length.unwrap_or(0) as usize..=self.longest(shape);
        let liked = if clues.is_unique { FRESH_LENGTHS.0 } else { 1 };
        let mut first = None;
        for attempt in 0..ATTEMPTS {
            let turn = attempt % (plan.patterns.len() + usize::from(plan.declared.is_some()));
            let text = match (plan.patterns.get(turn), plan.declared) {
                (Some(pattern), _) => {
                    let (repetitions, wide) = (self.settings.usual_repetitions, attempt > 1);
                    let liked = if attempt < ATTEMPTS / 2 { liked } else { 0 };
                    pattern.make(liked, lengths.clone(), repetitions, wide, self.rng)
                }
                (None, format) => format.map(|one| sized(one, clues.era, &lengths, self.rng)),
            };
            let Some(text) = text else { continue };
            if !plan.doubtful || conform::fits(self.schemas, field.schema, &text.as_str().into()) {
                return Ok(text);
            }
            first.get_or_insert(text);
        }
        self.misfits += 1;
        if plan.patterns.iter().any(|pattern| pattern.shortest() > *lengths.end()) {
            return Err(self.decline(NO_MATCH));
        }
        Ok(first.unwrap_or_else(|| word(shape, WORD_LENGTHS, self.rng)))
    }
}

/// A string in a format, stretched or shortened where the format has a part of free length.
fn sized(format: Format, era: Era, to: &RangeInclusive<usize>, rng: &mut Rng) -> String {
    let text = format.make(era, rng);
    let length = text.len().clamp(*to.start(), *to.end());
    if length == text.len() { text } else { format.of_length(length, rng).unwrap_or(text) }
}

fn word(shape: &Shape, (shortest, longest): (usize, usize), rng: &mut Rng) -> String {
    let length = rng.usize(shortest..=longest).max(shape.min_length.unwrap_or(0) as usize);
    formats::letters(shape.max_length.map_or(length, |most| length.min(most as usize)), rng)
}

//! Strings: by format, by pattern, or plain words.

use std::ops::RangeInclusive;

use fastrand::Rng;

use super::brief::Declined;
use super::builder::{Made, ValueBuilder};
use super::conform;
use super::field::SchemaField;
use super::formats::{self, Era, TextFormat};
use super::implied::Clues;
use super::pattern::Pattern;
use super::text_plan::{FRESH_LENGTHS, TextPlan, WORD_LENGTHS, word};
use super::tuning::{ANY_LENGTH_ONE_IN, CHARACTERS_PER_WORK};
use crate::exchange::Origin;
use crate::schema::Shape;

const ATTEMPTS: usize = 24;
const NO_MATCH: &str = "has a pattern whose shortest match is too long";

pub fn string(builder: &mut ValueBuilder, field: &SchemaField, shape: &Shape) -> Made {
    let least = shape.min_length.unwrap_or(0) as usize;
    if least > builder.settings.longest_string {
        return Err(builder.decline("demands more characters than generation.longestString"));
    }
    if shape.max_length.is_some_and(|most| (most as usize) < least) {
        return Err(builder.decline("has a minLength above its maxLength"));
    }
    if builder.rehearsal {
        builder.work += least / CHARACTERS_PER_WORK;
        let most = most_characters(builder, shape);
        let mut patterns = shape.patterns.iter().filter_map(|text| Pattern::parse(text));
        return match patterns.any(|pattern| pattern.shortest() > most) {
            true => Err(builder.decline(NO_MATCH)),
            false => Ok((formats::letters(8, builder.rng).into(), Origin::RANDOM)),
        };
    }
    let (plan, clues) = (field.text(builder.schemas, shape), field.clues(shape));
    let format = plan.declared.or_else(|| plan.implied.filter(|_| builder.wants_implied()));
    let text = match format {
        _ if plan.doubtful || !plan.patterns.is_empty() && format.is_none() => {
            patterned(builder, field, shape, plan, clues)?
        }
        Some(TextFormat::Base64) if let Some(file) = clues.file => file.in_base64(builder.rng),
        Some(format) => format.make(clues.era, builder.rng),
        None => {
            let lengths = word_lengths(builder, shape, clues);
            word(shape, lengths, builder.rng)
        }
    };
    builder.work += text.len() / CHARACTERS_PER_WORK;
    let is_fresh = format.map_or(clues.is_unique, TextFormat::is_fresh);
    if is_fresh && !plan.patterns.is_empty() {
        builder.members.note_patterned(builder.place(), field);
    }
    Ok((text.into(), if is_fresh { Origin::FRESH } else { Origin::RANDOM }))
}

fn most_characters(builder: &ValueBuilder, shape: &Shape) -> usize {
    let longest = builder.settings.longest_string;
    shape.max_length.map_or(longest, |most| longest.min(most as usize))
}

fn word_lengths(builder: &mut ValueBuilder, shape: &Shape, clues: &Clues) -> (usize, usize) {
    let longest = builder.settings.usual_longest_string;
    let (shortest, usual) = match clues.is_unique {
        true => FRESH_LENGTHS,
        // Only words of the usual lengths are known to match the patterns.
        false if builder.is_plain() || !shape.patterns.is_empty() => WORD_LENGTHS,
        false if builder.rng.u8(..ANY_LENGTH_ONE_IN) == 0 => (1, longest),
        false => WORD_LENGTHS,
    };
    (shortest.min(longest), usual.min(longest))
}

fn patterned(
    builder: &mut ValueBuilder,
    field: &SchemaField,
    shape: &Shape,
    plan: &TextPlan,
    clues: &Clues,
) -> Result<String, Declined> {
    let lengths = shape.min_length.unwrap_or(0) as usize..=most_characters(builder, shape);
    let liked = if clues.is_unique { FRESH_LENGTHS.0 } else { 1 };
    let mut first = None;
    for attempt in 0..ATTEMPTS {
        let turn = attempt % (plan.patterns.len() + usize::from(plan.declared.is_some()));
        let text = match (plan.patterns.get(turn), plan.declared) {
            (Some(pattern), _) => {
                let (repetitions, wide) = (builder.settings.usual_repetitions, attempt > 1);
                let liked = if attempt < ATTEMPTS / 2 { liked } else { 0 };
                pattern.make(liked, lengths.clone(), repetitions, wide, builder.rng)
            }
            (None, format) => format.map(|one| sized(one, clues.era, &lengths, builder.rng)),
        };
        let Some(text) = text else { continue };
        if !plan.doubtful || conform::fits(builder.schemas, field.schema, &text.as_str().into()) {
            return Ok(text);
        }
        first.get_or_insert(text);
    }
    builder.misfits += 1;
    if plan.patterns.iter().any(|pattern| pattern.shortest() > *lengths.end()) {
        return Err(builder.decline(NO_MATCH));
    }
    Ok(first.unwrap_or_else(|| word(shape, WORD_LENGTHS, builder.rng)))
}

/// A string in a format, stretched or shortened where the format has a part of free length.
fn sized(format: TextFormat, era: Era, to: &RangeInclusive<usize>, rng: &mut Rng) -> String {
    let text = format.make(era, rng);
    let length = text.len().clamp(*to.start(), *to.end());
    if length == text.len() { text } else { format.of_length(length, rng).unwrap_or(text) }
}

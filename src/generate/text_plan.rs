//! Which way of making strings suits a schema, worked out once.

use fastrand::Rng;
use serde_json::Value;

use super::conform;
use super::formats::{self, TextFormat};
use super::implied::Clues;
use super::pattern::Pattern;
use crate::schema::{SchemaId, Schemas, Shape};

/// A way of making strings is trusted if so many of its strings in a row fit.
const SAMPLES: usize = 12;
const LONGEST_SAMPLE: u64 = 1000;
/// What the pattern of an address holds.
const ADDRESSES: [(&str, TextFormat); 4] = [
    ("@", TextFormat::Email),
    ("http", TextFormat::Url),
    (r"\.", TextFormat::Hostname),
    (r"\.", TextFormat::Ipv4),
];
pub const FRESH_LENGTHS: (usize, usize) = (8, 12);
pub const WORD_LENGTHS: (usize, usize) = (5, 10);

/// How the strings of one field are made.
pub struct TextPlan {
    /// The format that the schema names, or that its pattern spells out.
    pub declared: Option<TextFormat>,
    /// The format that the name or description suggests, if it fits the schema.
    pub implied: Option<TextFormat>,
    /// Empty where plain words fit them all.
    pub patterns: Vec<Pattern>,
    /// Each string must be put to the validator.
    pub doubtful: bool,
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
        let declared = shape.format.as_deref().and_then(TextFormat::named);
        let declared = declared.filter(|format| *format != TextFormat::Password);
        let words_fit = shape.patterns.is_empty()
            || declared.is_none()
                && shape.min_length <= Some(LONGEST_SAMPLE)
                && always_fits(&|rng| word(shape, (WORD_LENGTHS.0, FRESH_LENGTHS.1), rng));
        let mut format_fits = |format: &TextFormat| always_fits(&|rng| format.make(clues.era, rng));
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

pub fn word(shape: &Shape, (shortest, longest): (usize, usize), rng: &mut Rng) -> String {
    let length = rng.usize(shortest..=longest).max(shape.min_length.unwrap_or(0) as usize);
    formats::letters(shape.max_length.map_or(length, |most| length.min(most as usize)), rng)
}

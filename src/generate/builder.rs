//! The state of the walk down a schema that builds one request's values.

use fastrand::Rng;
use serde_json::{Map, Value};

use super::brief::{Brief, Declined};
use super::field::{Members, SchemaField};
use super::preset::Preset;
use super::tuning::ENOUGH_WORK;
use crate::document::{Location, Media};
use crate::exchange::{Origin, Piece, Place, RequestSize, Segment};
use crate::schema::Schemas;
use crate::settings::GenerationSettings;
use crate::wire::Syntax;

/// The origin of a fuzz value.
pub const FUZZED: Origin = Origin::generated("fuzzing");

pub type Made = Result<(Value, Origin), Declined>;
/// Schemas nest, so the makers of objects, arrays and choices need the walk that called them.
pub type Make = fn(&mut ValueBuilder, &SchemaField, &[Preset]) -> Made;

pub struct ValueBuilder<'a> {
    make: Make,
    pub schemas: &'a Schemas,
    pub settings: &'a GenerationSettings,
    pub members: &'a mut Members,
    pub brief: Brief<'a>,
    pub rng: &'a mut Rng,

    pub location: Location,
    /// The body being built, and how it will be written.
    pub media: Option<(&'a Media, Syntax)>,
    pub path: Vec<Segment>,
    /// How many objects hold the value being built.
    pub depth: usize,
    /// How many choices are open around it.
    pub choices: usize,
    /// The next value is a branch of a choice that is checked as a whole.
    pub vouched_for: bool,
    /// The plainest value has been tried, so any that fits is welcome.
    pub varied: bool,

    /// Only whether the request can be built is of interest, not its values.
    pub rehearsal: bool,
    /// The pointer that a JSON Patch changes; empty in an operation that takes none.
    pub patch_target: &'a str,

    pub pieces: Vec<Piece>,
    /// The numbers of the insistent presets that were granted, or overruled.
    pub settled: Vec<usize>,
    /// How many values are in the request although they do not fit.
    pub misfits: usize,
    pub is_fuzzed: bool,
    pub work: usize,
}

/// A point to go back to, when a value is thrown away.
#[derive(Clone, Copy)]
pub struct Checkpoint {
    pieces: usize,
    settled: usize,
    pub misfits: usize,
}

impl<'a> ValueBuilder<'a> {
    pub fn new(
        make: Make,
        schemas: &'a Schemas,
        settings: &'a GenerationSettings,
        members: &'a mut Members,
        brief: Brief<'a>,
        rng: &'a mut Rng,
    ) -> Self {
        Self {
            make,
            schemas,
            settings,
            members,
            brief,
            rng,
            location: Location::Body,
            media: None,
            path: Vec::new(),
            depth: 0,
            choices: 0,
            vouched_for: false,
            varied: false,
            rehearsal: false,
            patch_target: "",
            pieces: Vec::new(),
            settled: Vec::new(),
            misfits: 0,
            is_fuzzed: false,
            work: 0,
        }
    }

    /// The value for a field, from whichever source answers.
    pub fn make(&mut self, field: &SchemaField, presets: &[Preset]) -> Made {
        (self.make)(self, field, presets)
    }

    /// The value for a member or an item of the value being built.
    pub fn make_piece(
        &mut self,
        segment: Segment,
        field: &SchemaField,
        presets: &[Preset],
    ) -> Result<Value, Declined> {
        self.path.push(segment);
        let made = self.make(field, presets).map(|(value, origin)| {
            let ordinary = matches!(origin, Origin::Declared { .. })
                || origin.is(&Origin::RANDOM)
                || origin.is(&FUZZED);
            if !ordinary {
                self.pieces.push(Piece { place: self.place(), origin });
            }
            value
        });
        self.path.pop();
        made
    }

    /// Makes a member of the object being built.
    pub fn add(
        &mut self,
        object: &mut Map<String, Value>,
        field: &SchemaField,
        presets: &[Preset],
    ) -> Result<(), Declined> {
        self.depth += 1;
        let value = self.make_piece(Segment::Member(field.name.clone()), field, presets);
        self.depth -= 1;
        object.insert(String::from(&*field.name), value?);
        Ok(())
    }

    pub fn wants_implied(&mut self) -> bool {
        self.settings.implied_formats
            && (self.is_plain() || self.chance(self.settings.implied_format_chance))
    }

    /// Only JSON has a way to write it.
    pub fn can_say_null(&self) -> bool {
        self.location == Location::Body && self.media.is_none_or(|(_, of)| of == Syntax::Json)
    }

    /// Whether values should be the ones most likely to be accepted.
    pub fn is_plain(&self) -> bool {
        self.brief.size != RequestSize::Usual && !self.varied
    }

    pub fn has_room_for_optional(&self) -> bool {
        self.depth < self.settings.optional_nesting_depth && self.work < ENOUGH_WORK
    }

    pub fn chance(&mut self, chance: f64) -> bool {
        self.rng.f64() < chance
    }

    pub fn place(&self) -> Place {
        Place { location: self.location, segments: self.path.as_slice().into() }
    }

    pub fn decline(&self, why: &str) -> Declined {
        Declined(format!("{} {why}", self.place()))
    }

    pub fn mark(&self) -> Checkpoint {
        Checkpoint { pieces: self.pieces.len(), settled: self.settled.len(), misfits: self.misfits }
    }

    pub fn rewind(&mut self, mark: Checkpoint) {
        self.forget_pieces(mark);
        self.settled.truncate(mark.settled);
        self.misfits = mark.misfits;
    }

    pub fn forget_pieces(&mut self, since: Checkpoint) {
        self.pieces.truncate(since.pieces);
    }
}

/// One of the items that pass a test, found from a random start.
pub fn pick<'i, T>(rng: &mut Rng, items: &'i [T], passes: impl Fn(&&T) -> bool) -> Option<&'i T> {
    let start = if items.len() > 1 { rng.usize(..items.len()) } else { 0 };
    items[start..].iter().chain(&items[..start]).find(passes)
}

//! The walk down a schema that builds one request's values.

use std::sync::atomic::Ordering::Relaxed;

use fastrand::Rng;
use serde_json::Value;

use super::field::{Field, Members};
use super::wish::{self, Wish};
use super::{Brief, Declined, Fullness, awkward, conform};
use crate::document::{Location, Media};
use crate::exchange::{Origin, Piece, Place, Segment};
use crate::schema::{Schemas, Shape, Type};
use crate::settings::GenerationSettings;
use crate::wire::Syntax;

/// After this much work a request gets nothing more that is optional. A value counts for one, and
/// so do 64 characters.
const ENOUGH_WORK: usize = 500;
/// A request that demands more is declined.
const MOST_WORK: usize = 50_000;
/// Tries at a value that only a validator can vouch for.
const CHECKED_ATTEMPTS: usize = 24;
/// A schema for which so many rounds of tries found nothing gets one try from then on.
const HOPELESS: i32 = -3;

pub type Made = Result<(Value, Origin), Declined>;

pub struct Builder<'a> {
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
    /// The numbers of the insistent wishes that were granted, or overruled.
    pub settled: Vec<usize>,
    /// How many values are in the request although they do not fit.
    pub misfits: usize,
    pub has_awkward: bool,
    pub work: usize,
}

/// A point to go back to, when a value is thrown away.
#[derive(Clone, Copy)]
pub struct Mark {
    pieces: usize,
    settled: usize,
    pub misfits: usize,
}

impl<'a> Builder<'a> {
    pub fn new(
        schemas: &'a Schemas,
        settings: &'a GenerationSettings,
        members: &'a mut Members,
        brief: Brief<'a>,
        rng: &'a mut Rng,
    ) -> Self {
        Self {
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
            has_awkward: false,
            work: 0,
        }
    }

    /// The value for a field, from whichever source answers.
    pub fn make(&mut self, field: &Field, wishes: &[Wish]) -> Made {
        let shape = self.schemas.shape(field.schema);
        self.work += 1;
        let needs_checking = !std::mem::take(&mut self.vouched_for)
            && shape.needs_checking
            && shape.enumeration.is_empty();
        if let Some(made) = self.insisted(wishes) {
            return Ok(made);
        }
        if shape.impossible {
            return Err(self.decline("has a schema that no value fits"));
        }
        if self.work > MOST_WORK {
            return Err(self.decline("demands too large a value"));
        }
        let hard = self.settings.hard_nesting_depth;
        // Arrays do not count as levels, but they too must end.
        if self.depth > hard || self.path.len() > 2 * hard + 2 {
            return Err(self.decline("is nested deeper than generation.hardNestingDepth"));
        }
        if self.brief.awkward
            && !wish::insist(wishes)
            && let Some(value) = self.awkward(shape)
        {
            self.has_awkward = true;
            return Ok((value, awkward::ORIGIN));
        }
        match self.ask_sources(field, shape, wishes) {
            Some(made) => Ok(made),
            None if needs_checking && !self.brief.awkward && !self.rehearsal => {
                self.checked(field, shape, wishes)
            }
            None => self.invent(field, shape, wishes),
        }
    }

    /// The value for a member or an item of the value being built.
    pub fn make_piece(
        &mut self,
        segment: Segment,
        field: &Field,
        wishes: &[Wish],
    ) -> Result<Value, Declined> {
        self.path.push(segment);
        let made = self.make(field, wishes).map(|(value, origin)| {
            let ordinary = matches!(origin, Origin::Declared { .. })
                || origin.is(&Origin::RANDOM)
                || origin.is(&awkward::ORIGIN);
            if !ordinary {
                self.pieces.push(Piece { place: self.place(), origin });
            }
            value
        });
        self.path.pop();
        made
    }

    /// Invents until the validator agrees. Failing that it gives its first try, since servers
    /// seldom enforce a schema that next to nothing fits.
    fn checked(&mut self, field: &Field, shape: &Shape, wishes: &[Wish]) -> Made {
        let (mark, brief, varied) = (self.mark(), self.brief, self.varied);
        let hopeless = field.luck.load(Relaxed) <= HOPELESS;
        let mut found = None;
        for attempt in 0..if hopeless { 1 } else { CHECKED_ATTEMPTS } {
            if let Ok(made) = self.invent(field, shape, wishes)
                && conform::fits(self.schemas, field.schema, &made.0)
            {
                found = Some(made);
                break;
            }
            self.rewind(mark);
            if self.work > MOST_WORK / 10 {
                break;
            }
            // Branches are told apart by having more members as often as by having fewer.
            let turns = [brief.fullness, Fullness::Usual, Fullness::Least, Fullness::Most];
            self.brief.fullness = turns[attempt % turns.len()];
            self.brief.sources = &[];
            self.varied = true;
        }
        (self.brief, self.varied) = (brief, varied);
        if let Some(made) = found {
            field.luck.store(i32::MAX, Relaxed);
            self.misfits = mark.misfits;
            return Ok(made);
        }
        if !hopeless {
            field.luck.fetch_sub(1, Relaxed);
        }
        self.misfits += 1;
        self.invent(field, shape, wishes)
    }

    fn invent(&mut self, field: &Field, shape: &Shape, wishes: &[Wish]) -> Made {
        if let Some(made) = self.enumerated(field, shape) {
            return Ok(made);
        }
        if shape.types.has(Type::Null) && !wish::insist(wishes) && self.wants_null() {
            return Ok((Value::Null, Origin::RANDOM));
        }
        if !shape.alternatives.is_empty() {
            return self.choice(field, shape, wishes);
        }
        if let Some(value) = self.file(field, shape).or_else(|| self.patch(shape)) {
            return Ok((value, Origin::RANDOM));
        }
        let value = match self.type_to_build(shape, wishes) {
            Type::Null => Value::Null,
            Type::Boolean if self.is_plain() => field.clues(shape).affirms.into(),
            Type::Boolean => self.rng.bool().into(),
            Type::Integer => return self.number(field, shape, true),
            Type::Number => return self.number(field, shape, false),
            Type::String => return self.string(field, shape),
            Type::Array => self.array(field, shape, wishes)?,
            Type::Object => self.object(field, shape, wishes)?,
        };
        Ok((value, Origin::RANDOM))
    }

    fn type_to_build(&mut self, shape: &Shape, wishes: &[Wish]) -> Type {
        use Type::{Array, Null, Object, String};

        if self.varied && !shape.not.is_empty() {
            let allowed = |kind: &&Type| **kind != Null && shape.types.allows(**kind);
            if let Some(kind) = pick(self.rng, &Type::ALL, allowed) {
                return *kind;
            }
        }
        let is_whole_body =
            self.path.is_empty() && self.media.is_some_and(|(_, syntax)| syntax != Syntax::Raw);
        let below = wishes.iter().filter(|wish| wish.insists()).find_map(|wish| wish.below.first());
        shape.main_type.unwrap_or(match below {
            Some(Segment::Items) => Array,
            Some(Segment::Member(_)) => Object,
            None if is_whole_body => Object,
            None => String,
        })
    }

    fn wants_null(&mut self) -> bool {
        let one_in = self.settings.null_in_one_in;
        self.brief.fullness == Fullness::Usual
            && !self.path.is_empty()
            && self.can_say_null()
            && one_in > 0
            && self.rng.usize(..one_in) == 0
    }

    /// Only JSON has a way to write it.
    pub fn can_say_null(&self) -> bool {
        self.location == Location::Body && self.media.is_none_or(|(_, of)| of == Syntax::Json)
    }

    /// Whether values should be the ones most likely to be accepted.
    pub fn is_plain(&self) -> bool {
        self.brief.fullness != Fullness::Usual && !self.varied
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

    pub fn mark(&self) -> Mark {
        Mark { pieces: self.pieces.len(), settled: self.settled.len(), misfits: self.misfits }
    }

    pub fn rewind(&mut self, mark: Mark) {
        self.forget_pieces(mark);
        self.settled.truncate(mark.settled);
        self.misfits = mark.misfits;
    }

    pub fn forget_pieces(&mut self, since: Mark) {
        self.pieces.truncate(since.pieces);
    }
}

/// One of the items that pass a test, found from a random start.
pub fn pick<'i, T>(rng: &mut Rng, items: &'i [T], passes: impl Fn(&&T) -> bool) -> Option<&'i T> {
    let start = if items.len() > 1 { rng.usize(..items.len()) } else { 0 };
    items[start..].iter().chain(&items[..start]).find(passes)
}

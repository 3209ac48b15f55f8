//! What a boundary mutation does, and the place where it does it.

use fastrand::Rng;
use serde_json::Value;

use crate::generate::fresh_word;
use crate::schema::Shape;

/// Stands for half of a surrogate pair, which no Rust string can hold.
pub const HALF_CHARACTER: char = '\u{f8ff}';

pub enum Act {
    Put(fn(&mut BoundarySpot) -> Option<Value>),
    /// Gives the place, and this many optional neighbours, a value that fits.
    Supply(usize),
    Omit,
    /// Puts the end of a range so many days or units after its start.
    Span(i8),
    /// Sends the accepted request again as it was.
    Repeat,
}

/// The place that a boundary mutation changes.
pub struct BoundarySpot<'a> {
    pub shape: &'a Shape,
    /// What it holds, or could validly hold.
    pub value: Value,
    pub variant: usize,
    pub rng: &'a mut Rng,
}

impl BoundarySpot<'_> {
    pub fn with(&mut self, ending: &str) -> Option<Value> {
        Some(format!("{}{ending}", fresh_word(self.rng)).into())
    }

    /// Keeps what is there, so that a check of its form may still pass.
    pub fn appended(&self, ending: &str) -> Option<Value> {
        Some([self.value.as_str()?, ending].concat().into())
    }

    /// Letters that do not compress, since indexes limit the compressed size.
    pub fn long(&mut self, length: usize) -> Option<Value> {
        let letters: String =
            std::iter::repeat_with(|| self.rng.lowercase()).take(length).collect();
        match self.value.as_str().and_then(|text| text.split_once('@')) {
            Some((_, domain)) => Some(format!("{letters}@{domain}").into()),
            None => self.appended(&letters),
        }
    }

    pub fn dated(&self, date: &str, time: &str) -> Option<Value> {
        Some(if self.value.as_str()?.len() == 10 {
            date.into()
        } else {
            format!("{date}T{time}").into()
        })
    }

    pub fn bound(&self) -> Option<Value> {
        let bound = [self.shape.minimum, self.shape.maximum][self.variant % 2]?;
        let inward =
            f64::from(u8::from(bound.exclusive)) * if self.variant == 0 { 1.0 } else { -1.0 };
        let value = bound.value + inward;
        Some(if value.fract() == 0.0 && value.abs() < 9e18 {
            (value as i64).into()
        } else {
            value.into()
        })
    }
}

//! How alike two names are. It ranks guesses, and proves nothing.

use crate::names::Words;

pub trait Likeness {
    /// From 0 to 1: how likely the two name the same kind of thing.
    fn likeness(&self, other: &Self) -> f32;
}

impl Likeness for Words {
    fn likeness(&self, other: &Self) -> f32 {
        let (a, b) = (self.last(), other.last());
        let abbreviated = a.len().min(b.len()) >= 3 && (a.starts_with(b) || b.starts_with(a));
        if self.is_empty() || other.is_empty() {
            0.0
        } else if self.is_same(other) {
            1.0
        } else if abbreviated && self.iter().count() == 1 && other.iter().count() == 1 {
            0.9
        } else if self.is_person() && other.is_person() {
            0.8
        } else if self.ends_with(other) || other.ends_with(self) {
            0.7
        } else if abbreviated {
            0.35
        } else if self.find(other).is_some() || other.find(self).is_some() {
            0.3
        } else {
            0.0
        }
    }
}

//! Lends the workshop to boundary mutations.

use fastrand::Rng;
use serde_json::Value;

use super::remedy::{Remedy, Workshop};
use crate::exchange::{Input, Origin, Place, TestCase};
use crate::generate::Fullness;
use crate::mutate::boundary::CaseEditor;
use crate::schema::Schemas;

impl<'a> CaseEditor<'a> for Workshop<'a> {
    fn schemas(&self) -> &'a Schemas {
        self.schemas
    }

    fn inputs(&self) -> &'a [Input] {
        self.inputs
    }

    fn rng(&mut self) -> &mut Rng {
        self.rng
    }

    fn plain_value(&mut self, place: &Place) -> Option<Value> {
        self.invent(place, Fullness::Least)
    }

    fn set(&mut self, place: &Place, value: Value, origin: Origin, case: &mut TestCase) {
        self.put(place, value, origin, case);
    }

    fn supply(&mut self, place: &Place, case: &mut TestCase) {
        self.apply(&Remedy::Supply, place, case);
    }
}

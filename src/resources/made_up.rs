//! The creation that each made-up name was first sent in. A list that shows the name has it only on
//! this server, so steps that take it from there would not work on another.

use std::sync::{Arc, Weak};

use rustc_hash::FxHashMap;

use super::resource::ResourceField;
use super::tuning::MOST_RESOURCES;
use crate::exchange::{Origin, Place, Recipe, Spot};
use crate::safety::is_unguessable;

#[derive(Default)]
pub struct MadeUpNames(FxHashMap<Box<str>, (Weak<Recipe>, Place)>);

impl MadeUpNames {
    pub fn add(&mut self, creation: &Arc<Recipe>) {
        if self.0.len() >= MOST_RESOURCES {
            self.0.retain(|_, (recipe, _)| recipe.strong_count() > 0);
            let mut surplus = self.0.len().saturating_sub(MOST_RESOURCES / 2);
            self.0.retain(|_, _| surplus.checked_sub(1).map(|left| surplus = left).is_none());
        }
        let case = &creation.test_case;
        for (place, _) in case.origins().filter(|(_, origin)| origin.is(&Origin::FRESH)) {
            let name = case.get(&place).and_then(|value| value.as_str());
            if let Some(name) = name.filter(|name| is_unguessable(name)) {
                self.0.entry(name.into()).or_insert((Arc::downgrade(creation), place));
            }
        }
    }

    pub fn trace_back(&self, field: &mut ResourceField) {
        if let Some((creation, place)) = field.value.as_str().and_then(|name| self.0.get(name))
            && let Some(creation) = creation.upgrade()
        {
            (field.recipe, field.spot) = (creation, Spot::Request(place.clone()));
        }
    }
}

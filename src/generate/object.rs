//! Objects and maps.

use serde_json::{Map, Value};

use super::builder::Builder;
use super::field::Field;
use super::wish::{self, Wish};
use super::{Declined, Fullness, conform, formats, matching};
use crate::document::Location;
use crate::exchange::Segment;
use crate::schema::{SchemaId, Schemas, Shape};
use crate::wire::Syntax;

/// How many levels of a body `Fullness::WholeBody` fills.
const WHOLE_LEVELS: usize = 2;

type Object = Map<String, Value>;

impl Builder<'_> {
    pub fn object(
        &mut self,
        field: &Field,
        shape: &Shape,
        wishes: &[Wish],
    ) -> Result<Value, Declined> {
        let fields = self.members.of(self.schemas, field.schema);
        let mut object = Map::with_capacity(fields.len().min(8));
        let most = shape.max_properties.map_or(usize::MAX, |most| most as usize);
        let mut owed = shape.properties.iter().filter(|property| property.required).count();
        for (property, field) in shape.properties.iter().zip(&*fields) {
            let wishes = wish::for_member(wishes, &field.name);
            owed -= usize::from(property.required);
            let needed = wish::insist(&wishes) || property.required && self.may_send(field, true);
            if needed {
                self.add(&mut object, field, &wishes)?;
            } else if object.len() + owed < most
                && self.wants_optional()
                && self.may_send(field, false)
            {
                self.add_if_it_fits(&mut object, field, &wishes);
            }
        }
        self.fill_up(&mut object, shape, &fields)?;
        self.add_dependents(&mut object, shape, &fields)?;
        if !self.patch_target.is_empty() {
            self.mend_patch(&mut object, &fields, wishes)?;
        }
        Ok(object.into())
    }

    fn may_send(&self, field: &Field, required: bool) -> bool {
        let is_hal = self.settings.omit_hal_properties && conform::is_hal(&field.name);
        !self.schemas.shape(field.schema).read_only && (required || !is_hal)
    }

    fn wants_optional(&mut self) -> bool {
        match self.brief.fullness {
            _ if !self.has_room_for_optional() => false,
            Fullness::Least => false,
            Fullness::WholeBody | Fullness::Most => self.depth < WHOLE_LEVELS || self.varied,
            Fullness::Usual if self.varied => self.rng.bool(),
            Fullness::Usual => self.chance(self.settings.optional_property_chance),
        }
    }

    pub fn add(
        &mut self,
        object: &mut Object,
        field: &Field,
        wishes: &[Wish],
    ) -> Result<(), Declined> {
        self.depth += 1;
        let value = self.make_piece(Segment::Member(field.name.clone()), field, wishes);
        self.depth -= 1;
        object.insert(String::from(&*field.name), value?);
        Ok(())
    }

    fn add_if_it_fits(&mut self, object: &mut Object, field: &Field, wishes: &[Wish]) {
        let mark = self.mark();
        if self.add(object, field, wishes).is_err() || self.misfits > mark.misfits {
            object.shift_remove(&*field.name);
            self.rewind(mark);
        }
    }

    /// Adds members until there are enough: the declared ones, then some of its own naming.
    fn fill_up(
        &mut self,
        object: &mut Object,
        shape: &Shape,
        fields: &[Field],
    ) -> Result<(), Declined> {
        let least = shape.min_properties.unwrap_or(0) as usize;
        if least > self.settings.most_items {
            return Err(self.decline("demands more members than generation.mostItems"));
        }
        let is_map = fields.is_empty() && self.brief.fullness == Fullness::Usual;
        let extra = if is_map && self.has_room_for_optional() { self.rng.usize(..3) } else { 0 };
        // An empty object leaves no trace in a parameter, and parsers refuse a multipart of no parts.
        let is_multipart =
            self.path.is_empty() && matches!(self.media, Some((_, Syntax::Multipart)));
        let shown = usize::from(self.location != Location::Body || is_multipart);
        let most = shape.max_properties.map_or(usize::MAX, |most| most as usize);
        let wanted = least.max(extra).max(shown).min(most);
        if object.len() >= wanted {
            return Ok(());
        }
        for field in fields {
            let is_new = !object.contains_key(&*field.name);
            if object.len() < wanted && is_new && self.may_send(field, false) {
                self.add_if_it_fits(object, field, &[]);
            }
        }
        for _ in 0..wanted + self.settings.unique_attempts {
            if object.len() >= wanted {
                break;
            }
            let Some((name, schema)) = self.free_member(shape) else { break };
            if !object.contains_key(&name) {
                let mark = self.mark();
                let field = self.members.nameless(schema);
                self.depth += 1;
                let value = self.make_piece(Segment::Member(name.as_str().into()), &field, &[]);
                self.depth -= 1;
                match value {
                    Ok(value) if self.misfits == mark.misfits => drop(object.insert(name, value)),
                    _ => self.rewind(mark),
                }
            }
        }
        match object.len() < least {
            true => Err(self.decline("demands more members than it allows")),
            false => Ok(()),
        }
    }

    /// The name and schema of a member that is not declared, if the object allows one.
    fn free_member(&mut self, shape: &Shape) -> Option<(String, SchemaId)> {
        if let Some((pattern, schema)) = self.rng.choice(&shape.pattern_properties) {
            return Some((matching(pattern, self.rng)?, *schema));
        }
        let schema = shape.additional.unwrap_or(Schemas::ANY);
        if self.schemas.shape(schema).impossible {
            return None;
        }
        let Some(names) = shape.property_names else {
            return Some((formats::letters(6, self.rng), schema));
        };
        let field = self.members.nameless(names);
        let mark = self.mark();
        // As a piece, so that a schema of names that includes itself runs into the limit on depth.
        let name = self.make_piece(Segment::Items, &field, &[]);
        self.rewind(mark);
        Some((name.ok()?.as_str()?.to_owned(), schema))
    }

    fn add_dependents(
        &mut self,
        object: &mut Object,
        shape: &Shape,
        fields: &[Field],
    ) -> Result<(), Declined> {
        // A member that is added may have dependents of its own.
        for _ in &shape.dependent_required {
            let present = shape.dependent_required.iter();
            let present = present.filter(|(name, _)| object.contains_key(name));
            let mut missing: Vec<&String> = present.flat_map(|(_, needed)| needed).collect();
            missing.retain(|name| !object.contains_key(*name));
            for name in missing {
                let other = shape.additional.unwrap_or(Schemas::ANY);
                match fields.iter().find(|field| *field.name == **name) {
                    Some(field) => self.add(object, field, &[])?,
                    None => self.add(object, &Field::new(&name.as_str().into(), other), &[])?,
                }
            }
        }
        Ok(())
    }
}

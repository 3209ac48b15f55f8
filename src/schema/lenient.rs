//! What a schema forbids beyond dispute, and the kindest way to read text against it.

use serde_json::{Number, Value};

use super::{Direction, SchemaId, Schemas, Type, Violation, validate};

/// Stands for a number too large for a double, which a [`Value`] cannot hold.
pub const BEYOND_DOUBLE: f64 = 1.797693e308;

pub(super) const MOST_BREACHES: usize = 32;

impl Schemas {
    /// The violations of a request's value that nobody would argue with.
    pub fn breaches(&self, id: SchemaId, value: &Value) -> Vec<Violation> {
        let mut found =
            self.violations(id, value, Direction::Request, MOST_BREACHES).unwrap_or_default();
        found.retain(|violation| !violation.disputed);
        found
    }

    pub fn forbids(&self, id: SchemaId, value: &Value) -> bool {
        let (text, stance) = (validate::text_of(value), Direction::Request.into());
        validate::guarded(&text, |it| validate::forbids(&self.0, id, it, stance)) == Ok(true)
    }

    /// The value that the texts sent under one name stand for: one that the schema allows, if any
    /// reasonable reading gives one. `None` if text alone cannot tell, as for an object.
    /// `separator` is what the document says stands between an array's items.
    pub fn read_texts(
        &self,
        id: SchemaId,
        texts: &[&str],
        separator: Option<char>,
    ) -> Option<Value> {
        let mut readings = Vec::new();
        let shape = self.shape(id);
        for shape in shape.alternatives.iter().map(|id| self.shape(*id)).chain([shape]) {
            let is_json = |text: &&str| text.starts_with('{');
            if shape.main_type == Some(Type::Object) && !texts.iter().all(is_json) {
                return None;
            }
            if shape.main_type == Some(Type::Array) || shape.types.has(Type::Array) {
                let items = shape.items.unwrap_or(Self::ANY);
                let nested =
                    matches!(self.shape(items).main_type, Some(Type::Array | Type::Object));
                if nested || !shape.prefix_items.is_empty() {
                    return None;
                }
                for separator in [separator, Some(',')] {
                    let pieces =
                        texts.iter().flat_map(|text| text.split(move |c| Some(c) == separator));
                    readings
                        .push(pieces.map(|piece| self.kindest(items, scalars(piece))).collect());
                }
                readings.extend((texts == [""]).then(|| Value::Array(Vec::new())));
            }
        }
        readings.extend(texts.iter().flat_map(|text| scalars(text)));
        Some(self.kindest(id, readings))
    }

    /// The first reading that is allowed, else the first of the right type, else the first.
    fn kindest(&self, id: SchemaId, mut readings: Vec<Value>) -> Value {
        let types = self.shape(id).types;
        let typed = |reading: &Value| types.allows(Type::of(reading));
        let at = readings.iter().position(|reading| typed(reading) && !self.forbids(id, reading));
        let at = at.or_else(|| readings.iter().position(typed)).unwrap_or(0);
        readings.get_mut(at).map(Value::take).unwrap_or_default()
    }
}

/// Everything that some common server takes this text for.
fn scalars(text: &str) -> Vec<Value> {
    let mut readings = vec![Value::from(text)];
    let word = text.trim().to_ascii_lowercase();
    let float = || {
        let has_digits = word.contains(|c: char| c.is_ascii_digit());
        let number = word.parse::<f64>().ok().filter(|_| has_digits)?;
        Number::from_f64(number.clamp(-BEYOND_DOUBLE, BEYOND_DOUBLE))
    };
    readings.extend(
        word.parse::<i128>().ok().and_then(Number::from_i128).or_else(float).map(Value::Number),
    );
    match word.as_str() {
        "true" | "1" | "yes" | "on" | "t" | "y" => readings.push(true.into()),
        "false" | "0" | "no" | "off" | "f" | "n" => readings.push(false.into()),
        "" | "null" => readings.push(Value::Null),
        _ if word.starts_with(['{', '[']) => readings.extend(serde_json::from_str(text).ok()),
        _ => {}
    }
    readings
}

//! A request as data, before it is written out.

use std::borrow::Cow;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Expectation, Id, Origin, Place, Segment};
use crate::document::{Location, OpId, Operation};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct TestCase {
    pub id: Id,
    pub operation: Arc<str>,
    /// Not stored: whoever reads a test case from a file looks it up by `operation`.
    #[serde(skip)]
    pub op: OpId,
    pub parameters: Vec<CaseParameter>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<CaseBody>,
    pub intent: Intent,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mutation: Option<Box<Mutation>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sequence: Option<Box<Sequence>>,
    /// The pieces inside the body or a parameter that are derived, fresh or given.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pieces: Vec<Piece>,
    #[serde(default, skip_serializing_if = "Signed::is_usual")]
    pub signed: Signed,
    /// Only in the steps of a finding.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expects: Option<Box<Expectation>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CaseParameter {
    pub name: Arc<str>,
    #[serde(rename = "in")]
    pub location: Location,
    pub value: Value,
    pub origin: Origin,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CaseBody {
    pub media_type: Arc<str>,
    pub value: Value,
    pub origin: Origin,
    /// The exact text to send, when that is not `value` written out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sent_as: Option<String>,
    /// The full length, if `sent_as` was cut for the report.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sent_as_bytes: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Piece {
    pub place: Place,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Intent {
    Acceptable,
    RefusalExpected,
    Pushing,
    /// Meant to work.
    #[default]
    Unknown,
}

/// The one change made to an accepted request. With the intent `pushing` it is a boundary mutation, which the
/// document may well allow.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Mutation {
    pub of: Id,
    pub operator: Cow<'static, str>,
    #[serde(rename = "in")]
    pub location: Location,
    pub path: String,
    pub description: String,
    pub place: Place,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Sequence {
    pub shape: Cow<'static, str>,
    pub step: usize,
    pub follows: Vec<Id>,
    pub description: Cow<'static, str>,
}

/// Whose credential a request carries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Signed {
    #[default]
    AsUsual,
    NotAtAll,
    /// A made-up credential in the place of the real one.
    Wrongly,
    AsSecondUser,
    /// A token obtained for this request alone, which it is free to end.
    WithSpareToken,
}

impl Signed {
    pub fn is_usual(&self) -> bool {
        *self == Self::AsUsual
    }
}

impl TestCase {
    /// A test case with no values. The Worker gives it its id.
    pub fn new(operation: &Operation) -> Self {
        Self {
            id: Id::default(),
            operation: operation.name.clone(),
            op: operation.id,
            parameters: Vec::new(),
            body: None,
            intent: Intent::Unknown,
            mutation: None,
            sequence: None,
            pieces: Vec::new(),
            signed: Signed::AsUsual,
            expects: None,
        }
    }

    /// The value at a place. Of an array's items, it is the first.
    pub fn get(&self, place: &Place) -> Option<&Value> {
        let (root, below) = match place.location {
            Location::Body => (&self.body.as_ref()?.value, &place.segments[..]),
            _ => (&self.parameters[self.position(place)?].value, &place.segments[1..]),
        };
        below.iter().try_fold(root, |value, segment| match segment {
            Segment::Member(name) => value.get(&**name),
            Segment::Items => value.get(0),
        })
    }

    /// Puts a value at a place, making the objects and arrays above it. It does nothing to a body
    /// that is not there, for lack of a media type.
    pub fn set(&mut self, place: &Place, value: Value, origin: Origin) {
        if place.location != Location::Body && self.position(place).is_none() {
            let Some(name) = place.names().next().cloned() else { return };
            let (location, origin) = (place.location, Origin::RANDOM);
            self.parameters.push(CaseParameter { name, location, value: Value::Null, origin });
        }
        self.pieces.retain(|piece| !place.holds(&piece.place));
        let Some((root, root_origin, below)) = self.root_mut(place) else { return };
        *below.iter().fold(root, make_way) = value;
        if below.is_empty() {
            *root_origin = origin;
        } else if !origin.is(&Origin::RANDOM) {
            self.pieces.push(Piece { place: place.clone(), origin });
        }
    }

    /// The same, for a member that may be in a body which goes as it is written.
    pub fn set_in_text_too(&mut self, place: &Place, value: Value, origin: Origin) {
        let member = |value: &Value| format!("\"{}\":{value}", place.name());
        let old = self.get(place).filter(|_| place.location == Location::Body).map(member);
        if let Some((text, old)) = self.body.as_mut().and_then(|it| it.sent_as.as_mut()).zip(old) {
            *text = text.replacen(&old, &member(&value), 1);
        }
        self.set(place, value, origin);
    }

    /// Changes a value that is there, and keeps its origins.
    pub fn replace(&mut self, place: &Place, value: Value) {
        if let Some(old) = self.root_mut(place).and_then(|(root, _, below)| descend(root, below)) {
            *old = value;
        }
    }

    /// Takes the value at a place out; for an array's items, all of them.
    pub fn remove(&mut self, place: &Place) -> Option<Value> {
        self.pieces.retain(|piece| !place.holds(&piece.place));
        let (root, _, below) = self.root_mut(place)?;
        let Some((last, above)) = below.split_last() else {
            return match place.location {
                Location::Body => self.body.take().map(|body| body.value),
                _ => self.position(place).map(|at| self.parameters.remove(at).value),
            };
        };
        let holder = descend(root, above)?;
        match last {
            Segment::Member(name) => holder.as_object_mut()?.shift_remove(&**name),
            Segment::Items => holder.as_array_mut()?.drain(..).next(),
        }
    }

    /// Drops all but the first item of the list at a place.
    pub fn shorten(&mut self, place: &Place) {
        let Some((root, _, below)) = self.root_mut(place) else { return };
        if let Some(Value::Array(items)) = descend(root, below) {
            items.truncate(1);
        }
    }

    /// The origin of the value at a place, or of the nearest value that holds it.
    pub fn origin(&self, place: &Place) -> Option<&Origin> {
        let pieces = self.pieces.iter().filter(|piece| piece.place.holds(place));
        match pieces.max_by_key(|piece| piece.place.segments.len()) {
            Some(piece) => Some(&piece.origin),
            None if place.location == Location::Body => Some(&self.body.as_ref()?.origin),
            None => Some(&self.parameters[self.position(place)?].origin),
        }
    }

    /// Every place whose origin is recorded: the parameters, the body, then the pieces.
    pub fn origins(&self) -> impl Iterator<Item = (Place, &Origin)> {
        let parameters = self.parameters.iter();
        parameters
            .map(|one| (Place::parameter(one.location, &one.name), &one.origin))
            .chain(self.body.iter().map(|body| (Place::body(), &body.origin)))
            .chain(self.pieces.iter().map(|piece| (piece.place.clone(), &piece.origin)))
    }

    /// The parameters, and the members of the body's first level.
    pub fn named_values(&self) -> impl Iterator<Item = (&str, &Value)> {
        let members = self.body.iter().filter_map(|body| body.value.as_object()).flatten();
        let parameters = self.parameters.iter().map(|it| (&*it.name, &it.value));
        parameters.chain(members.map(|(name, value)| (name.as_str(), value)))
    }

    /// The places whose values were chosen to try the API.
    pub fn probed_places(&self) -> impl Iterator<Item = Place> {
        self.origins().filter(|(_, origin)| origin.is_probe()).map(|(place, _)| place)
    }

    /// Whether it is an ordinary request that should be accepted.
    pub fn is_meant_to_work(&self) -> bool {
        matches!(self.intent, Intent::Unknown | Intent::Acceptable) && self.signed.is_usual()
    }

    fn position(&self, place: &Place) -> Option<usize> {
        let name = place.names().next()?;
        let mut parameters = self.parameters.iter();
        parameters.position(|one| one.location == place.location && one.name == *name)
    }

    fn root_mut<'p>(
        &mut self,
        place: &'p Place,
    ) -> Option<(&mut Value, &mut Origin, &'p [Segment])> {
        if place.location == Location::Body {
            let body = self.body.as_mut()?;
            return Some((&mut body.value, &mut body.origin, &place.segments));
        }
        let at = self.position(place)?;
        let parameter = &mut self.parameters[at];
        Some((&mut parameter.value, &mut parameter.origin, &place.segments[1..]))
    }
}

fn descend<'v>(value: &'v mut Value, segments: &[Segment]) -> Option<&'v mut Value> {
    segments.iter().try_fold(value, |value, segment| match segment {
        Segment::Member(name) => value.get_mut(&**name),
        Segment::Items => value.get_mut(0),
    })
}

fn make_way<'v>(value: &'v mut Value, segment: &Segment) -> &'v mut Value {
    match segment {
        Segment::Member(name) => {
            if !value.is_object() {
                *value = Value::Object(Map::new());
            }
            &mut value[&**name]
        }
        Segment::Items => {
            if value.get(0).is_none() {
                *value = Value::Array(vec![Value::Null]);
            }
            &mut value[0]
        }
    }
}

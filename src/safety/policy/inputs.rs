//! What each place of a request has to do with which resources the request reaches.

use super::collections::ResourceKind;
use super::{Effect, Policy};
use crate::document::{Api, Location, Method, Operation};
use crate::exchange::{Place, Segment};
use crate::names::{Verb, Words, accounts};
use crate::safety::path::{is_plural, last_fixed};
use crate::schema::{SchemaId, Schemas, Shape, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// It is stored or shown, and chooses nothing.
    Data,
    /// A name, code or other natural key of the operation's own kind of resource.
    NaturalKey,
    /// The id of the operation's own kind of resource.
    OwnId,
    /// The id of a resource, whose kind the document may not show.
    Id(Option<ResourceKind>),
    /// The name of a resource of another kind.
    Name(ResourceKind),
    /// If it is set, the request reaches every resource, or the other ones.
    ReachesOthers,
    /// If it is set, it deletes or overwrites what is in the way.
    ClearsTheWay,
    /// A place in the order of its kind.
    Rank,
    /// It says what is to be done.
    Command,
    /// It says what is to be done, if its value is a destructive verb.
    Variety,
    /// Part of how the caller signs in.
    SignIn,
}

#[derive(Debug)]
pub struct InputRole {
    pub place: Place,
    pub meaning: Meaning,
    /// `None` if the document does not declare the place.
    pub schema: Option<SchemaId>,
    /// It is required, and so is all that holds it.
    pub is_essential: bool,
    /// It is an item of a list of ids.
    pub is_listed: bool,
    /// It is a member of the resource that the body describes, and of nothing nested in that.
    pub is_top_level: bool,
    /// In a change whose path names nothing, it narrows or widens what is reached.
    pub is_filter: bool,
    /// It is a filter that matches what it does not name.
    pub is_open_ended: bool,
}

pub fn role_of(policy: &Policy, api: &Api, operation: &Operation, place: &Place) -> InputRole {
    let rules = policy.of(operation.id);
    let (schema, is_essential) = declared(api, operation, place);
    let is_scalar = |input: &InputRole| {
        let kind = input.schema.and_then(|schema| api.schemas.shape(schema).main_type);
        input.place.segments.len() + 1 < place.segments.len()
            || !matches!(kind, None | Some(Type::Object | Type::Array))
    };
    // What is put in a scalar's place stands for that scalar, in a form that nobody expects.
    let outer = place
        .parent()
        .filter(|_| schema.is_none())
        .map(|parent| policy.input(api, operation, &parent));
    if let Some(outer) = outer.filter(is_scalar) {
        return InputRole { schema: None, ..outer };
    }
    let shape = api.schemas.shape(schema.unwrap_or(Schemas::ANY));
    let names: Vec<Words> = place
        .names()
        .map(|name| Words::of(name.trim_start_matches("X-").trim_start_matches("x-")))
        .collect();
    // The innermost name that is no operator, and those that hold it.
    let at = names.iter().rposition(|name| !name.without_operators().is_empty());
    let name = at.map(|at| names[at].without_operators()).unwrap_or_default();
    let is_subject = |noun: &Words| rules.is_about(noun) || noun.is_wrapper();
    let holder = names[..at.unwrap_or(0)]
        .iter()
        .rfind(|holder| !is_subject(holder) && !holder.is_filter() && holder.last() != "metadata");
    let is_item = matches!(place.segments.last(), Some(Segment::Items));
    let in_body = place.location == Location::Body;
    let is_filter = match place.location {
        Location::Query => true,
        Location::Body => {
            rules.effect == Effect::Removes
                || operation.method != Method::Put && names.iter().any(Words::is_filter)
        }
        _ => false,
    };
    let mut meaning = meaning(policy, operation, &name, holder, shape);
    if meaning == Meaning::Data && is_item && shape.enumeration.is_empty() {
        // As in `DELETE /notes` with a list of texts, whatever that list is called.
        let is_bare = name.is_empty() || rules.effect == Effect::Removes && is_essential;
        meaning = if is_bare && rules.effect != Effect::Creates { Meaning::OwnId } else { meaning };
    }
    // A list of whole numbers with no bound is one of ids, whatever it is called.
    let is_number = shape.main_type == Some(Type::Integer) && shape.maximum.is_none();
    if meaning == Meaning::Data && is_item && is_number && shape.enumeration.is_empty() {
        meaning = Meaning::Id(None);
    }
    // One number with the name of many, as `seats` has, counts them.
    if matches!(meaning, Meaning::Id(Some(_)))
        && shape.main_type == Some(Type::Integer)
        && !is_item
        && is_plural(place.name())
        && name.owner_of_id().is_none()
        && (shape.maximum.is_some() || Words::of(last_fixed(operation)) == name)
    {
        meaning = Meaning::Data;
    }
    if matches!(place.location, Location::Header | Location::Cookie)
        && matches!(meaning, Meaning::Id(None) | Meaning::NaturalKey)
        && !(shape.main_type == Some(Type::Integer)
            && rules.effect > Effect::Creates
            && rules.has_key())
    {
        meaning = Meaning::Data;
    }
    if rules.guards_sign_in && name.is_sign_in_field()
        || rules.signs_in && accounts::is_identity_name(place.name())
    {
        meaning = Meaning::SignIn;
    }
    let is_bare_id = name.owner_of_id().is_some_and(|owner| owner.is_empty());
    InputRole {
        place: place.clone(),
        meaning,
        schema,
        is_essential,
        is_listed: is_item || is_bare_id && place.segments.contains(&Segment::Items),
        is_top_level: holder.is_none() && (in_body || place.location == Location::Query),
        is_filter,
        is_open_ended: names.iter().any(|name| {
            name.is_negation()
                || is_filter && name.is_open_ended() && name.owner_of_natural_key().is_none()
        }),
    }
}

fn meaning(
    policy: &Policy,
    operation: &Operation,
    name: &Words,
    holder: Option<&Words>,
    shape: &Shape,
) -> Meaning {
    let rules = policy.of(operation.id);
    let is = |kind| shape.main_type == Some(kind);
    let is_free = shape.enumeration.is_empty() && !is(Type::Boolean);
    let kind_of = |noun: &Words| {
        policy.collections.kind(noun).or_else(|| policy.collections.kind(&noun.without_pointers()))
    };
    let is_own = |owner: &Words| holder.is_none() && (owner.is_empty() || rules.is_about(owner));
    let other = |owner: &Words| kind_of(if owner.is_empty() { holder? } else { owner });
    let named =
        |kind: ResourceKind| match is(Type::Integer) || shape.format.as_deref() == Some("uuid") {
            true => Meaning::Id(Some(kind)),
            false if policy.collections.facts(kind).is_written => Meaning::Name(kind),
            false => Meaning::Data,
        };
    if !is_free || shape.main_type.is_none() {
        if name.reaches_others() && shape.enumeration.is_empty() {
            return Meaning::ReachesOthers;
        } else if is(Type::Boolean) && name.clears_the_way() {
            return Meaning::ClearsTheWay;
        }
    }
    if name.is_command() && !is(Type::Boolean) && operation.method != Method::Patch {
        // The `method` of a stored rule is data. That of a call is what the call does.
        return if rules.is_true_creation { Meaning::Variety } else { Meaning::Command };
    } else if !is_free {
        return if name.is_variety() { Meaning::Variety } else { Meaning::Data };
    }
    let is_rank = name.is_rank() && holder.is_none() && kind_of(name).is_none();
    if is_rank && is(Type::Integer) && shape.maximum.is_none() {
        return Meaning::Rank;
    } else if let Some(owner) = name.owner_of_natural_key() {
        let is_own = is_own(&owner) || holder.is_none() && name.iter().next() == Some("new");
        return if is_own {
            Meaning::NaturalKey
        } else {
            other(&owner).map_or(Meaning::Data, named)
        };
    }
    if let Some(owner) = name.owner_of_id() {
        // A `number` or an `index` is an id only if a path says so, or it says whose it is.
        let is_doubtful = name.is_ordinal();
        let is_keyed_by = |kind: ResourceKind| {
            let mut collections = policy.collections.facts(kind).collections.iter();
            collections.any(|&id| policy.collections.get(id).variable.last() == name.last())
        };
        return match other(&owner) {
            _ if is_own(&owner) && (!is_doubtful || rules.subject.is_some_and(is_keyed_by)) => {
                Meaning::OwnId
            }
            kind if is_doubtful && (owner.is_empty() || kind.is_none()) => Meaning::Data,
            kind => Meaning::Id(kind),
        };
    }
    let says_id = shape.description.as_deref().is_some_and(|text| {
        Words::of(&text[..text.floor_char_boundary(40)]).has_any(&["id", "uuid"])
    });
    let is_id = is(Type::Integer) && (name.ends_in_a_pointer() || name.is_person() || says_id)
        || shape.format.as_deref() == Some("uuid");
    match kind_of(name) {
        Some(_) if holder.is_none() && rules.is_about(name) && !is(Type::Integer) => {
            Meaning::NaturalKey
        }
        Some(kind) => named(kind),
        None if is_id => Meaning::Id(None),
        None if name.is_variety() => Meaning::Variety,
        None => Meaning::Data,
    }
}

impl InputRole {
    /// Whether it lists resources that the request does something to.
    pub fn is_bulk(&self, operation: &Operation) -> bool {
        let names = matches!(
            self.meaning,
            Meaning::OwnId | Meaning::NaturalKey | Meaning::Id(Some(_)) | Meaning::Name(_)
        );
        names && self.is_listed && !self.is_open_ended && operation.method != Method::Put
    }

    /// Whether it can aim a change whose path names nothing at chosen resources.
    pub fn selects(&self, policy: &Policy, operation: &Operation) -> bool {
        let rules = policy.of(operation.id);
        let in_body = self.place.location == Location::Body;
        // The body of a PUT or a PATCH is what to store, apart from the id.
        let is_payload = in_body && !self.is_filter && operation.method != Method::Post;
        let replaces_a_set = operation.method == Method::Put
            && self.place.segments.contains(&Segment::Items)
            && !Words::of(last_fixed(operation)).has_any(&["bulk", "batch"]);
        let is_aimed = match self.meaning {
            Meaning::OwnId => rules.subject.is_some(),
            Meaning::NaturalKey => {
                let is_many = is_plural(self.place.name());
                rules.subject.is_some()
                    && !is_payload
                    && (self.is_filter || self.is_essential || is_many)
            }
            Meaning::Id(Some(_)) => !is_payload && (self.is_essential || self.is_filter),
            Meaning::Id(None) | Meaning::Name(_) => !is_payload && self.is_essential,
            _ => false,
        };
        is_aimed
            && (in_body || self.is_filter || self.is_essential && self.meaning == Meaning::OwnId)
            && self.schema.is_some()
            && !self.is_open_ended
            && !replaces_a_set
    }
}

/// What a command's value asks for. What is unknown is a change.
pub fn commanded(meaning: Meaning, value: &str) -> Option<Effect> {
    let verb = Verb::in_name(&Words::of(&value[..value.floor_char_boundary(60)]));
    match (meaning, verb) {
        (Meaning::Command | Meaning::Variety, Some(Verb::Removes)) => Some(Effect::Removes),
        (Meaning::Command | Meaning::Variety, Some(Verb::Changes)) => Some(Effect::Changes),
        (Meaning::Command, Some(Verb::Asks | Verb::Computes)) => Some(Effect::Reads),
        (Meaning::Command, Some(Verb::Creates)) => Some(Effect::Creates),
        (Meaning::Command, _) => Some(Effect::Changes),
        _ => None,
    }
}

/// The schema at a place, and whether the place is in every valid request.
fn declared(api: &Api, operation: &Operation, place: &Place) -> (Option<SchemaId>, bool) {
    let (root, below) = match place.location {
        Location::Body => {
            let media = operation.body.iter().flat_map(|body| &body.content);
            (
                media.filter_map(|media| media.schema).next().map(|schema| (schema, true)),
                &place.segments[..],
            )
        }
        location => {
            let name = place.names().next();
            let mut parameters = operation.parameters.iter();
            let found = parameters.find(|one| one.location == location && Some(&one.name) == name);
            (
                found.map(|one| (one.schema, one.required)),
                place.segments.get(1..).unwrap_or_default(),
            )
        }
    };
    let found = root
        .and_then(|root| below.iter().try_fold(root, |held, segment| step(api, held, segment, 3)));
    // A value that may also be null or a text is told by its first branch.
    let plain = |schema| match api.schemas.shape(schema) {
        Shape { main_type: None, alternatives, .. } => *alternatives.first().unwrap_or(&schema),
        _ => schema,
    };
    (found.map(|(schema, _)| plain(schema)), found.is_some_and(|(_, is_essential)| is_essential))
}

fn step(
    api: &Api,
    (schema, is_essential): (SchemaId, bool),
    segment: &Segment,
    choices: usize,
) -> Option<(SchemaId, bool)> {
    let shape = api.schemas.shape(schema);
    let direct = match segment {
        Segment::Items => shape.items.map(|items| (items, is_essential)),
        Segment::Member(name) => {
            let property = shape.properties.iter().find(|property| property.name == *name);
            property.map(|property| (property.schema, is_essential && property.required))
        }
    };
    direct.or_else(|| {
        let choices = choices.checked_sub(1)?;
        shape
            .alternatives
            .iter()
            .find_map(|&branch| step(api, (branch, is_essential), segment, choices))
    })
}

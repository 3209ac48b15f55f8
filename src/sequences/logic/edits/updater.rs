//! Writing an update that changes just what a check chooses.

use std::sync::Arc;

use serde_json::Value;

use crate::checks::expected::Record;
use crate::document::{Location, Method, OpId, Operation, Status};
use crate::exchange::{Exchange, Input, Origin, Place, Spot, Step, TestCase, inputs};
use crate::names::{folded, has_word, may_identify};
use crate::sequences::logic::check_run::{CheckRun, about};
use crate::sequences::logic::fields::{ChosenField, VERSIONS, chosen_fields, is_top_level};
use crate::sequences::logic::fixtures::{Change, Factory, Fixture, anew, member, plain, taken};
use crate::sequences::logic::writes::at_address_of;

pub struct Updater<'f> {
    pub factory: &'f Factory,
    pub op: OpId,
    /// Those that a read shows. After the first trial, those that an update was seen to change.
    pub fields: Vec<ChosenField>,
    pub is_patch: bool,
    /// The member or parameter that says which version is being changed.
    pub version: Option<Place>,
    pub if_match: Option<Place>,
    template: TestCase,
    members: Vec<Input>,
}

/// An accepted update, and the resource as it is read afterwards.
pub struct Update {
    pub before: Fixture,
    pub write: Arc<Exchange>,
    pub after: Fixture,
}

impl Update {
    pub fn steps(&self) -> [&Arc<Exchange>; 4] {
        [&self.before.creation, &self.before.shown, &self.write, &self.after.shown]
    }
}

pub fn if_match_of(check: &CheckRun, op: OpId) -> Option<Place> {
    let operation = check.context.graph.api.operation(op);
    let declared = operation
        .parameters
        .iter()
        .find(|it| folded(&it.name) == "ifmatch")
        .map(|it| it.name.clone());
    let is_implied = operation.replies.iter().any(|it| it.status == Status::Exact(412));
    Some(Place::parameter(Location::Header, &declared.or(is_implied.then(|| "If-Match".into()))?))
}

/// Whether it leaves alone what it is not sent. Of a POST, only its description can say so.
fn is_partial(operation: &Operation) -> bool {
    let prose = operation.description.as_deref().unwrap_or_default().to_lowercase();
    operation.method == Method::Patch
        || operation.method == Method::Post
            && ["unchanged", "partial", "untouched"].iter().any(|word| prose.contains(word))
}

impl<'f> Updater<'f> {
    pub async fn new(check: &mut CheckRun, factory: &'f Factory, op: OpId) -> Option<Self> {
        let (context, scratch) = (check.context.clone(), factory.make_full(check).await?);
        let accepted = check.accepted(about(op, &scratch.creation), "write to it").await;
        let accepted = accepted.or_else(|| check.shared.first_success(op))?;
        let (api, mut template) = (&context.graph.api, plain(&context, accepted.case()));
        template.body.as_ref().filter(|body| body.value.is_object())?;
        let all = inputs(api, api.operation(op));
        let members: Vec<_> =
            all.iter().filter(|it| is_top_level(it, &all) && !it.read_only).cloned().collect();
        let holds_others = |it: &Input| {
            members.iter().any(|other| other.place.parent().as_ref() == Some(&it.place))
        };
        for optional in members.iter().filter(|it| !it.required && !holds_others(it)) {
            if !template.origin(&optional.place).is_some_and(|origin| origin.is_given()) {
                template.remove(&optional.place);
            }
        }
        let mut fields = chosen_fields(&context, op);
        // One that the creation takes and does not show is worked out, or secret.
        fields.retain(|field| match factory.fields.iter().find(|it| it.name() == field.name()) {
            Some(made) => scratch.has_as_sent(made),
            None => !field.may_refer && scratch.get(field.name()).is_some(),
        });
        let mut places =
            members.iter().chain(all.iter().filter(|it| it.place.location == Location::Query));
        let version = places.find(|it| {
            has_word(it.place.name(), &VERSIONS) && version_of(&scratch, &it.place).is_some()
        });
        (!fields.is_empty()).then(|| Self {
            is_patch: is_partial(api.operation(op)),
            version: version.map(|it| it.place.clone()),
            if_match: if_match_of(check, op),
            factory,
            op,
            fields,
            template,
            members: members.clone(),
        })
    }

    /// A PUT repeats what the resource has, and a PATCH only what it must.
    pub fn draft(&self, check: &mut CheckRun, fixture: &Fixture, changes: &[Change]) -> TestCase {
        let mut case = anew(check, &self.template);
        at_address_of(&fixture.shown, &mut case);
        let is_chosen = |input: &Input| self.fields.iter().any(|it| it.place == input.place);
        let was_sent = |input: &Input| {
            Record::sent(&fixture.creation).is_some_and(|it| it.get(input.place.name()).is_some())
        };
        for input in self
            .members
            .iter()
            .filter(|it| it.required || !self.is_patch && (is_chosen(it) || was_sent(it)))
        {
            let name = input.place.name();
            let Some((value, origin)) = member(&fixture.shown, name) else { continue };
            let made_with = self.made_with(fixture, name, &value);
            if !value.is_null() && !value.is_object() {
                case.set(&input.place, value, made_with.unwrap_or(origin));
            }
        }
        self.put_conditions(&mut case, fixture, fixture);
        changes.iter().for_each(|(field, value)| field.put(&mut case, value.clone()));
        case
    }

    /// The origin of a key that the resource has from its creation or its address, which the gate goes by.
    fn made_with(&self, fixture: &Fixture, name: &str, value: &Value) -> Option<Origin> {
        let cases = [fixture.shown.case(), fixture.creation.case()].into_iter();
        let mut origins =
            cases.flat_map(|case| case.origins().map(move |(place, origin)| (case, place, origin)));
        let same = origins.find(|(case, place, origin)| {
            origin.derivation().is_some()
                && case.get(place) == Some(value)
                && (place.name() == name || place.location == Location::Path && may_identify(name))
        });
        same.map(|(.., origin)| origin.clone())
    }

    pub fn put_conditions(&self, case: &mut TestCase, tagged: &Fixture, versioned: &Fixture) {
        let tag = self.if_match.as_ref().zip(taken(&tagged.shown, Spot::Header("etag".to_owned())));
        let version =
            self.version.as_ref().and_then(|place| Some((place, version_of(versioned, place)?)));
        for (place, (value, origin)) in tag.into_iter().chain(version) {
            case.set(place, value, origin);
        }
    }

    pub async fn apply(
        &self,
        check: &mut CheckRun,
        before: Fixture,
        changes: &[Change<'_>],
    ) -> Option<Update> {
        let before = before.settled(check).await?;
        let case = self.draft(check, &before, changes);
        self.send(check, before, case).await
    }

    pub async fn send(
        &self,
        check: &mut CheckRun,
        before: Fixture,
        case: TestCase,
    ) -> Option<Update> {
        let write = check.send(Step::exact(case), "write to it").await;
        let write = write.filter(|it| it.succeeded() && it.status() != Some(202))?;
        check.settle_briefly().await;
        let after = before.reread(check).await?;
        Some(Update { before, write, after })
    }

    /// A new value for each of these fields.
    pub fn changes<'c>(
        &self,
        check: &mut CheckRun,
        fixture: &Fixture,
        fields: impl IntoIterator<Item = &'c ChosenField>,
    ) -> Vec<Change<'c>> {
        let context = check.context.clone();
        // Emptying a field is tried apart.
        let change = |field: &'c ChosenField| {
            let value = field.other_than(&context, &[fixture.get(field.name())], &mut check.rng)?;
            Some((field, value))
        };
        fields.into_iter().filter_map(change).collect()
    }
}

pub fn version_of(fixture: &Fixture, place: &Place) -> Option<(Value, Origin)> {
    let shown = Record::shown(&fixture.shown)?;
    let own = shown
        .members()
        .map(|(name, _)| name)
        .find(|name| has_word(name, &VERSIONS) && has_word(place.name(), &[&name.to_lowercase()]));
    member(&fixture.shown, place.name())
        .or_else(|| member(&fixture.shown, own?))
        .filter(|(value, _)| !value.is_null())
}

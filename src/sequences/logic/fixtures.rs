//! Resources that a check makes for itself, with values that it chose.

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::sync::Arc;

use serde_json::Value;

use super::check_run::{CheckRun, about};
use super::fields::{ChosenField, chosen_fields};
use super::renewal;
use crate::checks::expected::Record;
use crate::checks::expected::values::{is_empty, is_same};
use crate::checks::rules::compare;
use crate::dependencies::Lifecycle;
use crate::document::{Location, Method, OpId};
use crate::exchange::{Derivation, Exchange, Id, Intent, Origin, Place, Spot, Step, TestCase};
use crate::generate::formatted;
use crate::names::intents::says_idempotency;
use crate::requests::refresh;
use crate::sequences::SequenceContext;

/// To find out which fields the API takes as its document says.
const TRIES_AT_FIELDS: usize = 9;
const PLENTY: i64 = 180;
pub const DEEPEST_PARENT: usize = 3;
pub const MOST_REFERENCES: usize = 2;

pub type Change<'f> = (&'f ChosenField, Value);

#[derive(Clone)]
pub struct Fixture {
    pub creation: Arc<Exchange>,
    /// Its latest read; or its creation, where there is no operation to read it.
    pub shown: Arc<Exchange>,
}

impl Fixture {
    pub fn steps(&self) -> [&Arc<Exchange>; 2] {
        [&self.creation, &self.shown]
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        Record::shown(&self.shown)?.get(name)
    }

    /// Whether it shows the field as its creation sent it.
    pub fn has_as_sent(&self, field: &ChosenField) -> bool {
        let sent = self.creation.case().get(&field.place);
        sent.zip(self.get(field.name())).is_some_and(|(sent, shown)| is_same(sent, shown))
    }

    /// In a second trial, whatever the API was still doing to it is over before it is compared.
    pub async fn settled(self, check: &mut CheckRun) -> Option<Self> {
        if check.settle_briefly().await { self.reread(check).await } else { Some(self) }
    }

    /// Reads it again.
    pub async fn reread(&self, check: &mut CheckRun) -> Option<Self> {
        self.shown.interaction.request.method.is_safe().then_some(())?;
        let shown = check.repeat(&self.shown, "read it again").await.filter(|it| it.succeeded())?;
        Some(Self { shown, ..self.clone() })
    }
}

pub struct Factory {
    pub life: Lifecycle,
    /// An accepted creation.
    pub template: Arc<Exchange>,
    /// Those for which the API has taken a chosen value.
    pub fields: Vec<ChosenField>,
    /// A read that showed the first fixture, and the id of the creation that it took values from.
    read: OnceCell<(TestCase, Id)>,
}

impl Factory {
    pub async fn new(check: &mut CheckRun, life: &Lifecycle) -> Option<Self> {
        let context = check.context.clone();
        (context.graph.api.operation(life.create).method == Method::Post).then_some(())?;
        let template = create_apart(check, life, DEEPEST_PARENT).await;
        let template = template.or_else(|| check.shared.first_success(life.create))?;
        let mut factory =
            Self { life: life.clone(), template, fields: Vec::new(), read: OnceCell::new() };
        if let Some(fields) = check.shared.accepted_fields(life.create) {
            return Some(Self { fields, ..factory });
        }
        let (names, mut candidates): (Vec<_>, Vec<_>) =
            chosen_fields(&context, life.create).into_iter().partition(|it| it.may_refer);
        let case = factory.template.case();
        candidates
            .retain(|it| case.origin(&it.place).is_none_or(|origin| origin.derivation().is_none()));
        // A made-up word that is kept as it was sent refers to nothing.
        for name in names.into_iter().take(MOST_REFERENCES) {
            factory.fields.push(name.clone());
            let made = factory.make(check, 0, &[]).await;
            factory.fields.pop_if(|_| !made.is_some_and(|it| it.has_as_sent(&name)));
        }
        renewal::learn(check, &factory).await;
        let mut groups = VecDeque::from([candidates]);
        for _ in 0..TRIES_AT_FIELDS {
            let Some(mut group) = groups.pop_front().filter(|group| !group.is_empty()) else {
                break;
            };
            let known = factory.fields.len();
            factory.fields.extend(group.iter().cloned());
            let case = factory.draft(check, 0, &[]).await;
            if check.offer(Step::exact(case), "create it with chosen values").await.is_none() {
                factory.fields.truncate(known);
                if group.len() > 1 {
                    let later = group.split_off(group.len() / 2);
                    groups.extend([group, later]);
                }
            }
        }
        // The chosen values may be the first that two creations cannot share.
        renewal::learn(check, &factory).await;
        check.shared.note_fields(life.create, &factory.fields);
        Some(factory)
    }

    /// A creation with the ordinary values of this index, but for these.
    pub async fn draft(
        &self,
        check: &mut CheckRun,
        index: usize,
        changes: &[Change<'_>],
    ) -> TestCase {
        let mut case = renewal::renewed(check, self.template.case()).await;
        for field in &self.fields {
            if let Some(value) = field.ordinary(&check.context, index, &mut check.rng) {
                field.put(&mut case, value);
            }
        }
        changes.iter().for_each(|(field, value)| field.put(&mut case, value.clone()));
        case
    }

    pub async fn make(
        &self,
        check: &mut CheckRun,
        index: usize,
        changes: &[Change<'_>],
    ) -> Option<Fixture> {
        let case = self.draft(check, index, changes).await;
        self.make_from(check, case).await
    }

    pub async fn make_from(&self, check: &mut CheckRun, case: TestCase) -> Option<Fixture> {
        let creation = create_now(check, case).await?;
        self.show(check, creation).await
    }

    /// One that shares this reference of another's, even where each must have some of its own.
    pub async fn make_beside(
        &self,
        check: &mut CheckRun,
        other: &Fixture,
        reference: usize,
    ) -> Option<Fixture> {
        let (mut case, its) = (self.draft(check, 0, &[]).await, other.creation.case());
        let mut own = its.origins().filter(|(place, origin)| {
            place.location == Location::Body && origin.derivation().is_some_and(|it| it.own)
        });
        if let Some((place, origin)) = own.nth(reference) {
            case.set(&place, its.get(&place)?.clone(), origin.clone());
        }
        match self.make_from(check, case).await {
            None => self.make(check, 0, &[]).await,
            made => made,
        }
    }

    /// One whose amounts last for several requests that each take some of them.
    pub async fn make_plentiful(&self, check: &mut CheckRun) -> Option<Fixture> {
        let amounts = self.fields.iter().filter(|it| it.is_a_number() && !it.is_an_end());
        let amounts = amounts.filter(|it| it.fits(&check.context, &PLENTY.into()));
        let plenty: Vec<_> = amounts.map(|it| (it, PLENTY.into())).collect();
        match self.make(check, 0, &plenty).await {
            None => self.make(check, 0, &[]).await,
            made => made,
        }
    }

    /// With as few values as the API takes, and whichever resources it accepts for them.
    pub async fn make_bare(&self, check: &mut CheckRun) -> Option<Fixture> {
        let mut case = renewal::renewed(check, self.template.case()).await;
        let inputs = &check.context.graph.model(case.op).inputs;
        let optional = self
            .fields
            .iter()
            .filter(|it| inputs.iter().any(|input| input.place == it.place && !input.required));
        let full = case.clone();
        optional.for_each(|field| drop(case.remove(&field.place)));
        if case.body.as_ref().map(|it| &it.value) != full.body.as_ref().map(|it| &it.value)
            && let made @ Some(_) = self.make_from(check, case).await
        {
            return made;
        }
        let case = full;
        if let made @ Some(_) = self.make_from(check, case).await {
            return made;
        }
        let creation = check.accepted(about(self.life.create, &self.template), "create it").await?;
        self.show(check, creation).await
    }

    pub async fn show(&self, check: &mut CheckRun, creation: Arc<Exchange>) -> Option<Fixture> {
        let Some(read) = self.life.read else {
            return Record::shown(&creation)
                .is_some()
                .then(|| Fixture { shown: creation.clone(), creation });
        };
        let step = self.read.get().and_then(|(case, from)| aimed_at(case, *from, &creation));
        let mut shown =
            check.send(step.map_or(about(read, &creation), Step::exact), "read it").await?;
        let id =
            |it: &Exchange| Record::shown(it).and_then(|record| record.text(record.id_name()?));
        let is_another = |shown: &Exchange| {
            id(&creation).zip(id(shown)).is_some_and(|(own, other)| own != other)
        };
        let mut case = plain(&check.context, shown.case());
        // The link that the run has learned may lead to its owner, or to something else that exists.
        if is_another(&shown) {
            let (key, (value, origin)) = (compare::key(&case)?.name.clone(), own_id(&creation)?);
            case.set(&Place::parameter(Location::Path, &key), value, origin);
        } else if shown.status() == Some(404) {
            check.pause(check.context.settings.checks.settle_time / 2).await;
        }
        // A sample of the read may have asked for a projection, or another version.
        if is_another(&shown)
            || !shown.succeeded()
            || case.parameters.len() < shown.case().parameters.len()
        {
            shown = check.send(Step::exact(case), "read it plainly").await?;
        }
        let names_it = |(_, origin): (Place, &Origin)| {
            origin.derivation().is_some_and(|it| it.from == creation.id())
        };
        (Record::shown(&shown).is_some()
            && shown.case().origins().any(names_it)
            && !is_another(&shown))
        .then_some(())?;
        self.read.get_or_init(|| (shown.case().clone(), creation.id()));
        Some(Fixture { creation, shown })
    }

    /// One whose fields are neither empty nor at their defaults, so that a reset shows.
    pub async fn make_full(&self, check: &mut CheckRun) -> Option<Fixture> {
        let context = check.context.clone();
        let bare = match check.shared.bare(self.life.create) {
            None => self.make_bare(check).await,
            known => known,
        };
        bare.iter().for_each(|bare| check.shared.note_bare(bare));
        let full = |field: &'_ ChosenField| {
            let unsent = bare.as_ref().filter(|it| it.creation.case().get(&field.place).is_none());
            let filled_in = unsent.and_then(|it| it.get(field.name())).filter(|it| !it.is_null());
            let default = filled_in.or(field.shape(&context).default.as_ref());
            let unset = Value::Bool(false);
            field.other_than(&context, &[default.or(Some(&unset))], &mut check.rng)
        };
        let values: Vec<_> = self.fields.iter().map(full).collect();
        let changes: Vec<_> = self
            .fields
            .iter()
            .zip(values)
            .filter_map(|(field, value)| Some((field, value?)))
            .collect();
        match self.make(check, 0, &changes).await {
            None => self.make(check, 0, &[]).await,
            made => made,
        }
    }

    /// The fields that this fixture shows to be stored as they are sent.
    pub fn faithful(&self, fixture: &Fixture) -> Vec<&ChosenField> {
        self.fields.iter().filter(|field| fixture.has_as_sent(field)).collect()
    }

    /// Its own texts, which nothing else has.
    pub fn words<'f>(&'f self, fixture: &Fixture) -> Vec<&'f ChosenField> {
        let is_word =
            |it: &&ChosenField| it.is_unique() && !fixture.get(it.name()).is_none_or(is_empty);
        self.faithful(fixture).into_iter().filter(is_word).collect()
    }
}

/// A creation that was carried out, and not only queued.
pub async fn create_now(check: &mut CheckRun, case: TestCase) -> Option<Arc<Exchange>> {
    check.offer(Step::exact(case), "create it").await.filter(|it| it.status() != Some(202))
}

/// A resource under parents, and with references, that nothing else in the run changes or deletes.
pub async fn create_apart(
    check: &mut CheckRun,
    life: &Lifecycle,
    depth: usize,
) -> Option<Arc<Exchange>> {
    let graph = check.context.graph.clone();
    let model = graph.model(life.create);
    let required = model.consumes[model.keys..].iter().filter(|it| {
        !it.names_new_resource && model.input(&it.place).is_some_and(|input| input.essential)
    });
    let references = required.filter_map(|it| it.producers.first().copied()).take(MOST_REFERENCES);
    let mut needed = Vec::new();
    for producer in
        life.parent.into_iter().chain(references).filter(|it| *it != life.create && depth > 0)
    {
        if let Some(life) =
            graph.lifecycle(producer).filter(|_| check.shared.first_success(producer).is_some())
        {
            needed.extend(Box::pin(create_apart(check, life, depth - 1)).await.map(|it| it.id()));
        }
    }
    let is_post = graph.api.operation(life.create).method == Method::Post;
    check.note_created();
    // A draft may break a rule by chance, and it may take a resource in a state that a new one is not in.
    for is_apart in [true, true, false, false] {
        let made = match is_apart && is_post && !needed.is_empty() {
            true => check.send(Step::least(life.create, &needed), "create it").await,
            false => check.create(life.create).await,
        };
        if let made @ Some(_) = made.filter(|it| it.succeeded()) {
            return made;
        }
    }
    None
}

/// The same request, with what it took from one creation taken from another.
pub fn aimed_at(case: &TestCase, from: Id, creation: &Exchange) -> Option<TestCase> {
    let mut aimed = case.clone();
    for (place, origin) in case.origins() {
        if let Some(derivation) = origin.derivation().filter(|it| it.from == from) {
            let (from, recipe) = (creation.id(), Some(Arc::new(creation.recipe())));
            let origin = Origin::Derived(Arc::new(Derivation {
                from,
                recipe,
                ..Derivation::clone(derivation)
            }));
            aimed.set(&place, creation.value_at(&derivation.at)?, origin);
        }
    }
    // The parent's keys must be those that it was made under.
    let keys = creation.case().parameters.iter().filter(|it| it.location == Location::Path);
    let mut keys = keys
        .filter_map(|key| Some((key, aimed.get(&Place::parameter(Location::Path, &key.name))?)));
    keys.all(|(key, value)| key.value == *value).then(|| aimed.clone())
}

/// The id of what a creation made.
pub fn own_id(creation: &Exchange) -> Option<(Value, Origin)> {
    let (id, origin) = member(creation, Record::shown(creation)?.id_name()?)?;
    let own = Derivation { own: true, ..Derivation::clone(origin.derivation()?) };
    Some((id, Origin::Derived(Arc::new(own))))
}

/// The same request as a new one: with new names, and a new idempotency key.
pub fn anew(check: &mut CheckRun, case: &TestCase) -> TestCase {
    let mut case = TestCase { intent: Intent::Pushing, ..refresh::copy(case) };
    refresh::refresh(&mut case, &mut check.rng);
    if let Some((key, is_required)) = idempotency_key(&check.context, case.op) {
        case.remove(&key);
        if is_required {
            put_new_key(check, &mut case, &key);
        }
    }
    case
}

pub fn put_new_key(check: &mut CheckRun, case: &mut TestCase, key: &Place) {
    case.set(key, formatted("uuid", &mut check.rng).unwrap_or_default().into(), Origin::FRESH);
}

/// With whether it is required.
pub fn idempotency_key(context: &SequenceContext, op: OpId) -> Option<(Place, bool)> {
    let mut inputs = context.graph.model(op).inputs.iter();
    let key = inputs
        .find(|it| says_idempotency(it.place.name()) && it.place.location != Location::Body)?;
    Some((key.place.clone(), key.required))
}

/// Without the optional parameters that the user has not given.
pub fn plain(context: &SequenceContext, case: &TestCase) -> TestCase {
    let (mut case, declared) =
        (refresh::copy(case), &context.graph.api.operation(case.op).parameters);
    case.parameters.retain(|sent| {
        sent.origin.is_given() || declared.iter().any(|it| it.required && it.name == sent.name)
    });
    case.intent = Intent::Pushing;
    case
}

/// The value at a spot of an exchange, with an origin by which a replay takes it again.
pub fn taken(source: &Exchange, at: Spot) -> Option<(Value, Origin)> {
    let (description, recipe) = ("an earlier reply".to_owned(), Some(Arc::new(source.recipe())));
    let value = source.value_at(&at)?;
    Some((
        value,
        Origin::Derived(Arc::new(Derivation {
            from: source.id(),
            description,
            at,
            own: false,
            recipe,
        })),
    ))
}

pub fn member(source: &Exchange, name: &str) -> Option<(Value, Origin)> {
    taken(source, Spot::Reply(Record::shown(source)?.pointer_to(name)?))
}

pub fn names(fields: &[&ChosenField]) -> Vec<String> {
    fields.iter().map(|field| field.name().to_owned()).collect()
}

//! F934: what was accepted is read back.

use fastrand::Rng;
use serde_json::{Value, json};

use super::updater::Updater;
use crate::checks::VALUE_LOST;
use crate::checks::expected::Record;
use crate::checks::expected::values::{FALSY, is_empty, is_same};
use crate::exchange::Claim;
use crate::generate::fresh_word;
use crate::names::{Spelling, has_word};
use crate::schema::{Shape, Type};
use crate::sequences::SequenceContext;
use crate::sequences::logic::check_run::CheckRun;
use crate::sequences::logic::fields::ChosenField;
use crate::sequences::logic::fields::FieldKind::{self, *};
use crate::sequences::logic::fixtures::{Change, Factory, Fixture, names};

const LONGEST_TEXT: u64 = 2000;
/// When all fields at once are refused, so many are tried alone.
const TRIED_ALONE: usize = 3;
/// APIs make these fit for an address or a shell.
const SLUGS: [&str; 7] = ["slug", "login", "username", "handle", "code", "path", "alias"];

struct Hardship {
    /// To go before "is not read back".
    what: &'static str,
    kinds: &'static [FieldKind],
    /// A description with one of these says that the API changes such a value.
    excuses: &'static [&'static str],
    value: fn(&Shape, &mut Rng) -> Option<Value>,
}

const UNSET: &[&str] = &["default", "ignored", "unchanged", "means", "if empty", "if not", "omit"];

#[rustfmt::skip]
const HARDSHIPS: [Hardship; 10] = [
    Hardship { what: "A long text", kinds: &[Text], excuses: &["truncat", "cut ", "shorten"], value: |shape, rng| {
        let length = shape.max_length.unwrap_or(LONGEST_TEXT).min(LONGEST_TEXT) as usize;
        let text = (0..length.div_ceil(10)).map(|_| fresh_word(rng)).collect::<String>();
        (length > 20).then(|| text[..length].into())
    } },
    // None of these letters has a decomposed form, or changes its length with its case.
    Hardship { what: "A text outside ASCII", kinds: &[Text], excuses: &["ascii"], value: |_, rng| {
        Some(format!("{}øłж世界🦀", fresh_word(rng)).into())
    } },
    Hardship { what: "A decimal", kinds: &[Decimal], excuses: &["whole", "integer", "one decimal", "1 decimal", "nearest"], value: |shape, _| {
        Some(if shape.maximum.is_some_and(|it| it.value < 20.0) { json!(0.57) } else { json!(19.99) })
    } },
    Hardship { what: "A large number", kinds: &[Integer, Decimal], excuses: &["cap", "clamp", "at most"], value: |shape, _| {
        match (shape.main_type?, shape.format.as_deref()) {
            (Type::Integer, Some("int32" | "uint32")) | (_, Some("float")) => None,
            (Type::Integer, _) => Some(shape.maximum.map_or(5_000_000_007, |it| (it.value as i64).min(5_000_000_007)).into()),
            _ => Some(json!(861_407_253.25)),
        }
    } },
    Hardship { what: "A large number", kinds: &[Integer], excuses: &["cap", "clamp", "at most"], value: |shape, _| {
        (shape.format.as_deref() == Some("int64")).then(|| ((1_i64 << 53) + 1).into())
    } },
    // It is a whole hour in both zones, since an API may round to slots.
    Hardship { what: "A time with an offset", kinds: &[Time], excuses: &["local time", "ignored", "midnight", "the day"], value: |_, _| {
        Some("2031-07-04T02:00:00+05:00".into())
    } },
    Hardship { what: FALSY[0], kinds: &[Flag], excuses: &["ignored"], value: |_, _| Some(false.into()) },
    Hardship { what: FALSY[1], kinds: &[Integer, Decimal], excuses: &["0 ", "zero", "ignored"], value: |_, _| Some(0.into()) },
    Hardship { what: FALSY[2], kinds: &[Text, Tags], excuses: UNSET, value: |shape, _| {
        Some(if shape.items.is_some() { json!([]) } else { json!("") })
    } },
    Hardship { what: "Null", kinds: &[Text, Email, Integer, Decimal, Date, Time, Choice], excuses: UNSET, value: |shape, _| {
        shape.types.has(Type::Null).then_some(Value::Null)
    } },
];

impl Hardship {
    fn changes<'f>(&self, check: &mut CheckRun, fields: &[&'f ChosenField]) -> Vec<Change<'f>> {
        let context = check.context.clone();
        let fitting = fields.iter().filter(|it| {
            self.kinds.contains(&it.kind) && !it.is_described_as(&context, self.excuses)
        });
        let changes = fitting.filter_map(|field| {
            Some((*field, (self.value)(field.shape(&context), &mut check.rng)?))
        });
        changes.filter(|(field, value)| field.fits(&context, value)).collect()
    }

    fn summary(&self) -> String {
        format!("{} is accepted, and not read back", self.what)
    }
}

/// All together; and, for when that is refused, a few alone.
fn attempts<'f>(changes: Vec<Change<'f>>) -> Vec<Vec<Change<'f>>> {
    let alone =
        changes.iter().take(TRIED_ALONE).filter(|_| changes.len() > 1).map(|it| vec![it.clone()]);
    [changes.clone()].into_iter().chain(alone).filter(|it| !it.is_empty()).collect()
}

fn claim(changes: &[Change]) -> Claim {
    Claim::ReadsBack { fields: changes.iter().map(|(field, _)| field.name().to_owned()).collect() }
}

/// A field that tidies a plain phrase may tidy anything.
async fn verbatim<'f>(
    check: &mut CheckRun,
    factory: &'f Factory,
    usual: &Fixture,
) -> Vec<&'f ChosenField> {
    let (mut fields, context) = (factory.faithful(usual), check.context.clone());
    fields.retain(|it| !has_word(it.name(), &SLUGS));
    let phrase = |field: &&'f ChosenField| {
        Some((*field, format!("{} b'c+d", fresh_word(&mut check.rng)).into()))
    };
    let mut phrases: Vec<Change> =
        fields.iter().filter(|it| it.kind == Text).filter_map(phrase).collect();
    phrases.retain(|(field, value)| field.fits(&context, value));
    if !phrases.is_empty()
        && let Some(made) = factory.make(check, 0, &phrases).await
    {
        fields.retain(|field| field.kind != Text || made.has_as_sent(field));
    }
    fields
}

pub async fn on_creation(check: &mut CheckRun, factory: &Factory, usual: &Fixture) -> Option<()> {
    let context = check.context.clone();
    check.wants(VALUE_LOST, factory.life.create).then_some(())?;
    if check.turn_to("reply") {
        try_reply(check, factory, usual).await;
    }
    let fields = verbatim(check, factory, usual).await;
    for hardship in &HARDSHIPS {
        let mut changes = hardship.changes(check, &fields);
        // To a creation, null and an empty text or list commonly mean the default.
        changes.retain(|(field, value)| {
            !value.is_null() && (value != "" && !value.is_array() || has_default(&context, field))
        });
        for (round, changes) in attempts(changes).into_iter().enumerate() {
            if !check.turn_to(hardship.what) {
                break;
            }
            let Some(made) = factory.make(check, 0, &changes).await else { continue };
            let holds = check.expect(VALUE_LOST, hardship.summary(), claim(&changes));
            if holds.given([&made.creation]).blaming(&made.creation).of([&made.shown])
                == Some(false)
            {
                check.shared.note_lost(factory.life.create, hardship.what);
            }
            if round == 0 {
                break;
            }
        }
    }
    Some(())
}

fn has_default(context: &SequenceContext, field: &ChosenField) -> bool {
    field.shape(context).default.as_ref().is_some_and(|it| !is_empty(it))
}

/// Where one of the creation's reply and the item has a field as it was sent, so has the other.
async fn try_reply(check: &mut CheckRun, factory: &Factory, usual: &Fixture) -> Option<()> {
    check.settle_briefly().await;
    let (first, usual) = (usual, usual.reread(check).await?);
    let (sent, reply) = (Record::sent(&usual.creation)?, Record::shown(&usual.creation)?);
    let is_in_doubt = |field: &&ChosenField| {
        let name = field.name();
        let (Some(sent), Some(replied), Some(read)) =
            (sent.get(name), reply.get(name), usual.get(name))
        else {
            return false;
        };
        let lists = sent.as_array().zip(read.as_array());
        let has_grown = lists.is_some_and(|(sent, read)| {
            sent.iter().all(|it| read.contains(it)) && read.len() > sent.len()
        });
        // A state, a gauge or a list may have moved on, and a reply may leave a field unfilled.
        !Spelling::of(name).has_any(&["status", "state"])
            && !has_grown
            && first.get(name) == Some(read)
            && (is_same(sent, replied) || is_same(sent, read) && !is_empty(replied))
    };
    let fields: Vec<_> = factory.fields.iter().filter(is_in_doubt).collect();
    let expecting = check.expect(
        VALUE_LOST,
        "The creation's reply and the item disagree",
        Claim::ReadsBack { fields: names(&fields) },
    );
    expecting.given([&usual.creation]).blaming(&usual.creation).of(usual.steps()).map(drop)
}

pub async fn on_update(check: &mut CheckRun, updater: &Updater<'_>) -> Option<()> {
    let factory = updater.factory;
    check.wants(VALUE_LOST, updater.op).then_some(())?;
    let (usual, bare) = (factory.make(check, 0, &[]).await?, factory.make_bare(check).await);
    let verbatim = verbatim(check, factory, &usual).await;
    let fields: Vec<_> = updater
        .fields
        .iter()
        .filter(|it| verbatim.iter().any(|made| made.name() == it.name()))
        .collect();
    for hardship in &HARDSHIPS {
        // What the creation loses too is lost below both.
        if check.shared.is_lost(factory.life.create, hardship.what) || !check.turn_to(hardship.what)
        {
            continue;
        }
        let mut changes = hardship.changes(check, &fields);
        // A field that a creation always fills cannot be cleared, and null then only means "not sent".
        let may_lack =
            |field: &ChosenField| bare.iter().any(|it| it.get(field.name()).is_none_or(is_empty));
        changes.retain(|(field, value)| !(value.is_null() || value == "") || may_lack(field));
        for (round, changes) in attempts(changes).into_iter().enumerate() {
            let set: Vec<Change> = factory
                .fields
                .iter()
                .filter(|it| it.kind == Flag)
                .map(|it| (it, true.into()))
                .collect();
            let fixture = match hardship.kinds == [Flag] {
                true => factory.make(check, 0, &set).await,
                false => factory.make_full(check).await,
            };
            let Some(update) = updater.apply(check, fixture?, &changes).await else { continue };
            let expecting = check.expect(VALUE_LOST, hardship.summary(), claim(&changes));
            expecting
                .after(update.steps())
                .given([&update.write])
                .blaming(&update.write)
                .of([&update.after.shown]);
            if round == 0 {
                break;
            }
        }
    }
    Some(())
}

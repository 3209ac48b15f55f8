//! The resources that are made for a list to show.

use crate::generate::fresh_word;
use crate::sequences::logic::check_run::CheckRun;
use crate::sequences::logic::fields::{ChosenField, FieldKind};
use crate::sequences::logic::fixtures::{Change, Factory, Fixture};
use crate::sequences::logic::referred::Referred;

/// With the bare one, enough for three pages of three.
const FIXTURES: usize = 8;
/// This one lacks all that is optional, which a sort or a join may lose it for.
const BARE: usize = 3;
const MOST_FAILURES: usize = 3;

pub async fn make_usual(check: &mut CheckRun, factory: &Factory) -> Vec<Fixture> {
    let (mut fixtures, mut failures) = (Vec::new(), 0);
    let mut referred = Referred::make(check, factory.life.create).await;
    for index in 0..=FIXTURES {
        let rung = index - usize::from(index > BARE);
        let mut made = match index {
            BARE => None,
            _ => make_at(check, factory, &mut referred, rung).await,
        };
        if made.is_none() {
            made = factory.make_bare(check).await;
        }
        failures += usize::from(made.is_none());
        fixtures.extend(made);
        if failures == MOST_FAILURES {
            break;
        }
    }
    fixtures
}

/// References that the first creation is refused with are not tried again.
async fn make_at(
    check: &mut CheckRun,
    factory: &Factory,
    referred: &mut Referred,
    rung: usize,
) -> Option<Fixture> {
    if !referred.is_empty() {
        let mut case = factory.draft(check, rung, &[]).await;
        referred.put(&mut case, rung);
        match factory.make_from(check, case).await {
            None if rung == 0 => *referred = Referred::default(),
            None => {}
            made => return made,
        }
    }
    factory.make(check, rung, &[]).await
}

/// One whose texts have letters outside ASCII, but for those in its address.
pub async fn make_foreign(
    check: &mut CheckRun,
    factory: &Factory,
    usual: &Fixture,
) -> Option<Fixture> {
    let (context, keys) = (check.context.clone(), &usual.shown.case().parameters);
    let texts = factory.fields.iter().filter(|it| {
        let is_a_key = keys.iter().any(|key| usual.get(it.name()) == Some(&key.value));
        it.kind == FieldKind::Text && !it.may_refer && !is_a_key
    });
    let mut changes: Vec<Change> =
        texts.map(|it| (it, format!("{}øж", fresh_word(&mut check.rng)).into())).collect();
    changes.retain(|(field, value)| field.fits(&context, value));
    changes.first()?;
    factory.make(check, 0, &changes).await
}

/// One with zeros, which code takes for nothing, and with a capital, which a search must fold. Not
/// the first letter, so that all collations still agree.
pub async fn make_odd(check: &mut CheckRun, factory: &Factory) -> Option<Fixture> {
    let context = check.context.clone();
    let odd = |field: &ChosenField| match field.kind {
        FieldKind::Text => {
            let mut word = field.ordinary(&context, 0, &mut check.rng)?.as_str()?.to_owned();
            word[3..4].make_ascii_uppercase();
            Some(word.into())
        }
        _ => (field.is_a_number() && !field.is_an_end()).then(|| 0.into()),
    };
    let mut changes: Vec<Change> = factory
        .fields
        .iter()
        .zip(factory.fields.iter().map(odd))
        .filter_map(|(field, value)| Some((field, value?)))
        .collect();
    changes.retain(|(field, value)| field.fits(&context, value));
    changes.first()?;
    if let made @ Some(_) = factory.make(check, 0, &changes).await {
        return made;
    }
    changes.retain(|(field, _)| !field.is_a_number());
    factory.make(check, 0, &changes).await
}

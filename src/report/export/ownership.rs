//! Keeping a test from changing what it did not make.
//!
//! A run proves that for each request, against the server that it has. A test meets another server,
//! on which a recorded key may name somebody's data.

use super::builder::Builder;
use super::model::*;
use super::requests;
use super::values::is_key;
use crate::document::{Location, Method};
use crate::exchange::{CaseParameter, Exchange, Origin};
use crate::report::model::OperationRow;
use crate::safety::path::{is_plural, outline};

/// Counters do not get this far.
const BEYOND_ANY_ID: u64 = 1 << 40;

/// Before a write to a key that the test did not get from its own creation, makes sure that the key
/// names nothing. Where that cannot be done, the test runs only with the user's leave.
pub fn guard(builder: &mut Builder, exchange: &Exchange, request: &Outgoing) -> Result<(), Gap> {
    let template: Vec<&str> = request.path.trim_matches('/').split('/').collect();
    let outline_of =
        |row: &OperationRow| Some(outline(row.path.as_ref()?.trim_matches('/').split('/')));
    let mut rows = builder.report.operations.iter();
    let item = outline(template.iter().copied().chain(["{}"]));
    let last_key = template.iter().rposition(|segment| segment.contains('{'));
    let here = outline(template.iter().copied());
    let is_its_list = |row: &OperationRow| {
        row.method == Some(Method::Get)
            && template.last().is_some_and(|it| !it.contains('{') && is_plural(it))
    };
    let shows_a_collection = |row: &OperationRow| {
        outline_of(row).is_some_and(|it| it == item || it == here && is_its_list(row))
    };
    let adds = request.method == Method::Post
        && (last_key.is_none() || rows.clone().any(shows_a_collection));
    let bound = builder.values.bound(exchange.id());
    let names_its_own = bound.iter().any(|it| {
        let is_from_a_creation = exchange.case().origin(&it.place).is_some_and(is_own_key);
        it.is_own && (is_key(&it.place) || last_key.is_none() && is_from_a_creation)
    });
    if request.method.is_safe() || adds || names_its_own {
        return Ok(());
    }

    if let Some(last_key) = last_key.filter(|_| !bound.iter().any(|it| is_key(&it.place))) {
        let (segments, _) = requests::address(builder, exchange)?;
        let (segments, named) =
            (&segments[..segments.len().min(last_key + 1)], &template[..=last_key]);
        let address = segments.join("/");
        let wanted = outline(named.iter().copied());
        let read = rows
            .find(|it| it.method == Some(Method::Get) && outline_of(it).as_ref() == Some(&wanted));
        let mut keys = exchange.case().parameters.iter().filter(|it| it.location == Location::Path);
        if builder.values.cleared.contains(&address) {
            return Ok(());
        } else if let Some(read) = read.filter(|_| keys.clone().all(is_made_up)) {
            let target = requests::path(&builder.values, exchange, &request.path, segments);
            let mut guard = requests::read_like(request, target, request.path.clone());
            rename_keys(&mut guard, read.path.clone().unwrap_or_default());
            let about =
                format!("{}: nothing has this key, so nobody's data is changed", read.route());
            builder.add(guard, about).needs = Some(Statuses::none("000 2xx 3xx 429 502 503 504"));
            builder.values.cleared.push(address);
            return Ok(());
        } else if keys.any(names_nothing) {
            return Ok(());
        }
    }
    let route = builder.row(exchange)?.route();
    builder.input(DISPOSABLE, "anything, if this copy of the API may lose data");
    builder.caution(format!(
        "{route} may change data that the test did not make, so it needs {DISPOSABLE}"
    ));
    Ok(())
}

fn is_own_key(origin: &Origin) -> bool {
    origin.derivation().is_some_and(|it| it.own)
}

fn is_made_up(key: &CaseParameter) -> bool {
    key.origin.derivation().is_none() && !key.origin.is_given()
}

fn names_nothing(key: &CaseParameter) -> bool {
    let text = crate::checks::rules::compare::text_of(&key.value);
    let is_beyond = text.parse::<f64>().is_ok_and(|it| it < 0.0 || it > BEYOND_ANY_ID as f64);
    let is_word = !text.starts_with(|letter: char| letter.is_ascii_digit());
    is_made_up(key) && (is_beyond || is_word && key.origin.is(&Origin::ABSENT))
}

/// The read's path may have other names for the same keys.
fn rename_keys(read: &mut Outgoing, path: String) {
    let mut names = path.split(['{', '}']).skip(1).step_by(2);
    read.parameters.retain_mut(|(location, name, _)| {
        *location != Location::Path || names.next().map(|new| *name = new.to_owned()).is_some()
    });
    read.path = path;
}

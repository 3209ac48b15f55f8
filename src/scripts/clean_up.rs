//! Putting back what the run overwrote, and deleting what it made.

use std::time::Duration;

use serde_json::Value;

use super::{Content, Script, Stage, Step, Told};
use crate::document::{Location, OpId};
use crate::exchange::{Binding, Origin, Place, TestCase};
use crate::generate::Fullness;
use crate::safety::ledger::Saved;
use crate::safety::{Leftover, Veto, Way, shows};
use crate::schema::Type;

const QUEUE_TIME: Duration = Duration::from_millis(500);

/// `leftovers` has children before their parents.
pub fn clean_up(stage: Stage, saved: Vec<Saved>, leftovers: Vec<Leftover>) -> Script {
    Script::new(stage, |stage| async move {
        // The oldest last: it holds what was there before any run.
        for saved in saved.iter().rev() {
            let read = stage.run.api.find(&saved.read).map(|read| read.id);
            if let Some((read, request)) = read.zip(saved.request_in(&stage.run.api)) {
                put_back(&stage, read, request).await;
            }
        }
        let mut refused = Vec::new();
        for leftover in leftovers {
            match remove(&stage, &leftover).await {
                Err(Kept::Refused | Kept::StillShown) => refused.push(leftover),
                Err(why) => stage.tell(Told::Left(leftover.entry, why.in_words())),
                Ok(()) => {}
            }
        }
        // What another resource stood on may go now, and a deletion that was queued takes its time.
        if !refused.is_empty() {
            stage.pause(QUEUE_TIME).await;
        }
        for leftover in refused {
            if let Err(why) = remove(&stage, &leftover).await {
                stage.tell(Told::Left(leftover.entry, why.in_words()));
            }
        }
    })
}

/// Says whether a read shows all to be as the request would put it.
pub async fn put_back(stage: &Stage, read: OpId, request: TestCase) -> bool {
    let is_back = async || {
        let keys = request.parameters.iter().filter(|one| one.location == Location::Path);
        let shown = stage.send(at(stage, read, keys.map(|key| key.value.clone()))).await?;
        Some(shows(
            shown.json.as_ref().filter(|_| shown.succeeded())?,
            &request.body.as_ref()?.value,
        ))
    };
    if is_back().await != Some(true) {
        stage.send(Step::exact(request.clone())).await;
        if is_back().await != Some(true) {
            return false;
        }
    }
    stage.tell(Told::PutBack(request.into()));
    true
}

#[derive(Clone, Copy)]
enum Kept {
    Unidentified,
    NoDeletion,
    Unproved,
    HoldsOthers,
    Refused,
    StillShown,
}

impl Kept {
    fn in_words(self) -> &'static str {
        match self {
            Self::Unidentified => "no reply said where it is",
            Self::NoDeletion => "the document has no operation that deletes it",
            Self::Unproved => "what has its key now is not proved to be what was made",
            Self::HoldsOthers => "it holds others' resources",
            Self::Refused => "the API did not delete it",
            Self::StillShown => "the API still shows it after deleting it",
        }
    }
}

async fn remove(stage: &Stage, leftover: &Leftover) -> Result<(), Kept> {
    let Way { values, read, list, remove } = leftover.way.as_ref().ok_or(Kept::Unidentified)?;
    let send = async |op, values: &[String]| {
        let step = at(stage, op, values.iter().map(|value| value.as_str().into()));
        stage.attempt(step).await.map(|answer| answer.exchange.status())
    };
    let is_gone = |status: &Result<Option<u16>, _>| matches!(status, Ok(Some(404 | 410)));
    // The gate reads along, and lets the deletion go only if it sees the resource's marks.
    let before = match (read, list) {
        (Some(read), _) => send(*read, values).await,
        (None, Some(list)) => send(*list, &values[..values.len() - 1]).await,
        (None, None) => Err(None),
    };
    let outcome = match remove {
        _ if is_gone(&before) && read.is_some() => Ok(Some(404)),
        Some(remove) => send(*remove, values).await,
        None => return Err(Kept::NoDeletion),
    };
    match (outcome, read) {
        (Err(Some(Veto::HoldsOthers)), _) => Err(Kept::HoldsOthers),
        (Err(_), _) => Err(Kept::Unproved),
        (Ok(Some(200..300)), Some(read)) if matches!(send(*read, values).await, Ok(Some(200))) => {
            Err(Kept::StillShown)
        }
        (Ok(Some(200..300)), _) => Ok(()),
        (Ok(Some(404 | 410)), _) if read.is_none() || is_gone(&before) => {
            stage.tell(Told::Gone(leftover.entry));
            Ok(())
        }
        _ => Err(Kept::Refused),
    }
}

/// The least request of an operation, with these values in its path.
pub fn at(stage: &Stage, op: OpId, values: impl Iterator<Item = Value>) -> Step {
    let api = &stage.run.api;
    let keys = api.operation(op).parameters.iter().filter(|one| one.location == Location::Path);
    let fixed = keys.zip(values).map(|(key, value)| {
        let is_number = api.schemas.shape(key.schema).main_type == Some(Type::Integer);
        let number = value.as_str().and_then(|text| text.parse::<i64>().ok()).filter(|_| is_number);
        let (place, origin) =
            (Place::parameter(Location::Path, &key.name), Origin::generated("ledger"));
        Binding { place, value: number.map_or(value, Value::from), origin }
    });
    let content =
        Content::Fitting { about: Vec::new(), fixed: fixed.collect(), fullness: Fullness::Least };
    Step { is_examined: true, ..Step::of(op, content) }
}

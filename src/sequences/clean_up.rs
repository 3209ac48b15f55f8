//! Putting back what the run overwrote, and deleting what it made.

use std::time::Duration;

use serde_json::Value;

use super::{Script, ScriptOutput, SequenceContext};
use crate::document::{Location, OpId};
use crate::exchange::{Binding, Origin, Place, RequestSize, Step, StepContent, TestCase};
use crate::safety::ledger::Saved;
use crate::safety::{Leftover, Veto, Way, shows};
use crate::schema::Type;

const QUEUE_TIME: Duration = Duration::from_millis(500);
/// After so many resources in a row with no reply, the rest are not tried.
const MOST_SILENCES: usize = 3;

/// `leftovers` has children before their parents. `is_later`: they are of earlier runs.
pub fn clean_up(
    context: SequenceContext,
    saved: Vec<Saved>,
    leftovers: Vec<Leftover>,
    is_later: bool,
) -> Script {
    Script::new(context, move |context| async move {
        // The oldest last: it holds what was there before any run.
        for saved in saved.iter().rev() {
            let read = context.graph.api.find(&saved.read).map(|read| read.id);
            if let Some((read, request)) = read.zip(saved.request_in(&context.graph.api)) {
                put_back(&context, read, request).await;
            }
        }
        let mut remover = Remover { context: &context, silences: 0, is_owner: !is_later };
        let mut undecided = Vec::new();
        for leftover in leftovers {
            match remover.remove(&leftover).await {
                Err(why @ (Kept::Refused | Kept::StillShown | Kept::NotShown)) => {
                    undecided.push((leftover, why))
                }
                Err(why) => context.output(ScriptOutput::Left(leftover.entry, why.in_words())),
                Ok(()) => {}
            }
        }
        // What another resource stood on may go now, and a deletion that was queued takes its time.
        if undecided.iter().any(|(_, why)| *why != Kept::NotShown) {
            context.pause(QUEUE_TIME).await;
        }
        for (leftover, _) in undecided {
            if let Err(why) = remover.remove(&leftover).await {
                context.output(ScriptOutput::Left(leftover.entry, why.in_words()));
            }
        }
    })
}

struct Remover<'c> {
    context: &'c SequenceContext,
    silences: usize,
    /// The API has shown that it takes us for the user who made the resources.
    is_owner: bool,
}

impl Remover<'_> {
    async fn remove(&mut self, leftover: &Leftover) -> Result<(), Kept> {
        let removal = match self.silences {
            ..MOST_SILENCES => remove(self.context, leftover).await,
            _ => Err(Kept::NoReply),
        };
        self.silences = if removal == Err(Kept::NoReply) { self.silences + 1 } else { 0 };
        self.is_owner |= removal.is_ok();
        let deletion = leftover.way.as_ref().and_then(|way| way.remove.or(way.read));
        let is_signed = deletion.is_some_and(|op| self.context.credentials.signs(op));
        match removal {
            Err(Kept::NotShown) if self.is_owner || !is_signed => {
                self.context.output(ScriptOutput::Gone(leftover.entry));
                Ok(())
            }
            removal => removal,
        }
    }
}

/// Says whether a read shows all to be as the request would put it.
pub async fn put_back(context: &SequenceContext, read: OpId, request: TestCase) -> bool {
    let is_back = async || {
        let keys = request.parameters.iter().filter(|one| one.location == Location::Path);
        let shown = context.send(at(context, read, keys.map(|key| key.value.clone()))).await?;
        Some(shows(shown.json().filter(|_| shown.succeeded())?, &request.body.as_ref()?.value))
    };
    if is_back().await != Some(true) {
        context.send(Step::exact(request.clone())).await;
        if is_back().await != Some(true) {
            return false;
        }
    }
    context.output(ScriptOutput::PutBack(request.into()));
    true
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kept {
    Unidentified,
    NoDeletion,
    Unproved,
    HoldsOthers,
    LeftOut,
    NoReply,
    NotShown,
    Unauthorised,
    Refused,
    StillShown,
}

impl Kept {
    fn in_words(self) -> &'static str {
        match self {
            Self::Unidentified => "no reply proved which resource it is",
            Self::NoDeletion => "the document has no operation that deletes it",
            Self::Unproved => "what has its key now is not proved to be what was made",
            Self::HoldsOthers => "it holds others' resources",
            Self::LeftOut => "the options leave its deletion out",
            Self::NoReply => "the API did not answer",
            Self::NotShown => {
                "the API shows this user none of them, so they are gone or another user's"
            }
            Self::Unauthorised => "the API answered 401",
            Self::Refused => "the API did not delete it",
            Self::StillShown => "the API still shows it after deleting it",
        }
    }
}

async fn remove(context: &SequenceContext, leftover: &Leftover) -> Result<(), Kept> {
    let Way { values, read, list, remove } = leftover.way.as_ref().ok_or(Kept::Unidentified)?;
    let send = async |op, values: &[String]| {
        let step = at(context, op, values.iter().map(|value| value.as_str().into()));
        context.attempt(step).await.map(|answer| answer.exchange.status())
    };
    let is_gone = |status: &Result<Option<u16>, _>| matches!(status, Ok(Some(404 | 410)));
    // The gate reads along, and lets the deletion go only if it sees the resource's marks.
    let before = match (read, list) {
        (Some(read), _) => send(*read, values).await,
        (None, Some(list)) => send(*list, &values[..values.len() - 1]).await,
        (None, None) => Err(None),
    };
    let outcome = match remove {
        _ if is_gone(&before) && read.is_some() => return Err(Kept::NotShown),
        _ if matches!(before, Ok(None)) => return Err(Kept::NoReply),
        Some(remove) if !context.graph.model(*remove).is_sent_to => return Err(Kept::LeftOut),
        Some(remove) => send(*remove, values).await,
        None => return Err(Kept::NoDeletion),
    };
    match (outcome, read) {
        (Err(Some(Veto::HoldsOthers)), _) => Err(Kept::HoldsOthers),
        (Ok(Some(401)), _) => Err(Kept::Unauthorised),
        (Err(_), _) if matches!(before, Ok(Some(401))) => Err(Kept::Unauthorised),
        (Err(_), _) => Err(Kept::Unproved),
        (Ok(Some(200..300)), Some(read)) if matches!(send(*read, values).await, Ok(Some(200))) => {
            Err(Kept::StillShown)
        }
        (Ok(Some(200..300)), _) => Ok(()),
        (Ok(Some(404 | 410)), None) => Err(Kept::NotShown),
        (Ok(None), _) => Err(Kept::NoReply),
        _ => Err(Kept::Refused),
    }
}

/// The least request of an operation, with these values in its path.
pub fn at(context: &SequenceContext, op: OpId, values: impl Iterator<Item = Value>) -> Step {
    let api = &context.graph.api;
    let keys = api.operation(op).parameters.iter().filter(|one| one.location == Location::Path);
    let fixed = keys.zip(values).map(|(key, value)| {
        let is_number = api.schemas.shape(key.schema).main_type == Some(Type::Integer);
        let number = value.as_str().and_then(|text| text.parse::<i64>().ok()).filter(|_| is_number);
        let (place, origin) =
            (Place::parameter(Location::Path, &key.name), Origin::generated("ledger"));
        Binding { place, value: number.map_or(value, Value::from), origin }
    });
    let content =
        StepContent::Valid { about: Vec::new(), fixed: fixed.collect(), size: RequestSize::Least };
    Step { is_examined: true, ..Step::of(op, content) }
}

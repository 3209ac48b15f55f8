//! The six series: short lives of one thing, which no other request touches meanwhile.

use super::trial::{Trial, about};
use crate::checks::rules::{deleted_but_readable, put_not_idempotent};
use crate::document::{Method, OpId};
use crate::exchange::Intent;
use crate::generate::Fullness;
use crate::knowledge::Lifecycle;
use crate::run::Run;
use crate::scripts::Step;

/// The first rounds read every path below a thing. Later ones read one, to stay cheap.
const THOROUGH_ROUNDS: usize = 1;

#[derive(Clone, Copy)]
pub enum Shape {
    ReadAfterDelete,
    PutTwice,
    DeleteTwice,
    CreateTwice,
    WriteUnderDeleted,
    SafeGet,
}

impl Shape {
    /// Those that are on and that the paths allow; the ones that are judged come first.
    pub fn fitting(life: &Lifecycle, run: &Run) -> Vec<Self> {
        let on = &run.settings.sequences;
        let (reads, deletes) = (life.read.is_some(), life.delete.is_some());
        let has_below = |is_read| !below(life, run, is_read).is_empty();
        let shapes = [
            (Self::ReadAfterDelete, on.read_after_delete && deletes && reads),
            (Self::PutTwice, on.put_twice && life.replace.is_some() && reads),
            (Self::DeleteTwice, on.delete_twice && deletes),
            (Self::CreateTwice, on.create_twice),
            (Self::WriteUnderDeleted, on.write_under_deleted && deletes && has_below(false)),
            (Self::SafeGet, on.safe_get && reads),
        ];
        shapes.into_iter().filter_map(|(shape, fits)| fits.then_some(shape)).collect()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::ReadAfterDelete => "readAfterDelete",
            Self::PutTwice => "putTwice",
            Self::DeleteTwice => "deleteTwice",
            Self::CreateTwice => "createTwice",
            Self::WriteUnderDeleted => "writeUnderDeleted",
            Self::SafeGet => "safeGet",
        }
    }

    /// `round` is how many times the operation has had this shape before.
    pub async fn run(self, trial: &mut Trial, life: &Lifecycle, round: usize) -> Option<()> {
        match self {
            Self::ReadAfterDelete => read_after_delete(trial, life, round).await,
            Self::PutTwice => put_twice(trial, life, round).await,
            Self::DeleteTwice => delete_twice(trial, life).await,
            Self::CreateTwice => create_twice(trial, life).await,
            Self::WriteUnderDeleted => write_under_deleted(trial, life, round).await,
            Self::SafeGet => safe_get(trial, life).await,
        }
    }
}

fn below(life: &Lifecycle, run: &Run, is_read: bool) -> Vec<OpId> {
    let below = life.below.iter().copied();
    below.filter(|&op| run.api.operation(op).method.is_safe() == is_read).collect()
}

fn expecting_refusal(step: Step) -> Step {
    Step { intent: Some(Intent::RefusalExpected), ..step }
}

async fn read_after_delete(trial: &mut Trial, life: &Lifecycle, round: usize) -> Option<()> {
    let creation = trial.create(life.create).await?;
    let before = trial.read(life.read?, &creation).await?;
    let deletion = trial.accepted(about(life.delete?, &creation), "delete it").await?;
    let again = expecting_refusal(Step::exact(before.case().clone()));
    let after = trial.send(again, "read it after its deletion").await?;
    let shown = [&creation, &before, &deletion, &after];
    trial.judge_patiently(&deleted_but_readable::RULE, &shown).await?;

    let mut reads = below(life, &trial.stage.run, true);
    if round >= THOROUGH_ROUNDS && !reads.is_empty() {
        reads = vec![reads[round % reads.len()]];
    }
    for op in reads {
        trial.send(expecting_refusal(about(op, &creation)), "read below the deleted thing").await;
    }
    Some(())
}

async fn put_twice(trial: &mut Trial, life: &Lifecycle, round: usize) -> Option<()> {
    let creation = trial.create(life.create).await?;
    let fullness = [Fullness::WholeBody, Fullness::Least, Fullness::Usual][round % 3];
    let put = Step::fitting(life.replace?, &[creation.id()], fullness);
    let put = trial.accepted(put, "replace it").await?;
    let first = trial.read(life.read?, &creation).await?;
    let same_put = trial.repeat(&put, "replace it again with the same").await?;
    let second = trial.repeat(&first, "read it again").await?;

    let rule = &put_not_idempotent::RULE;
    trial.would_object(rule, &[&put, &first, &same_put, &second, &second])?;
    let control = trial.repeat(&first, "read it with no write between").await?;
    trial.judge(rule, &[&creation, &put, &first, &same_put, &second, &control]);
    Some(())
}

async fn delete_twice(trial: &mut Trial, life: &Lifecycle) -> Option<()> {
    let creation = trial.create(life.create).await?;
    let deletion = trial.accepted(about(life.delete?, &creation), "delete it").await?;
    trial.repeat(&deletion, "delete it again").await.map(drop)
}

async fn create_twice(trial: &mut Trial, life: &Lifecycle) -> Option<()> {
    let creation = trial.create(life.create).await?;
    trial.repeat(&creation, "create it again with the same values").await.map(drop)
}

async fn write_under_deleted(trial: &mut Trial, life: &Lifecycle, round: usize) -> Option<()> {
    let writes = below(life, &trial.stage.run, false);
    let op = writes[round % writes.len()];
    let creation = trial.create(life.create).await?;
    trial.accepted(about(life.delete?, &creation), "delete it").await?;
    // Deleting what has gone with its parent may well succeed.
    let write = match trial.stage.run.api.operation(op).method {
        Method::Delete => about(op, &creation),
        _ => expecting_refusal(about(op, &creation)),
    };
    trial.send(write, "write below the deleted thing").await.map(drop)
}

async fn safe_get(trial: &mut Trial, life: &Lifecycle) -> Option<()> {
    let creation = trial.create(life.create).await?;
    let first = trial.read(life.read?, &creation).await?;
    let with_options = Step::fitting(life.read?, &[creation.id()], Fullness::Most);
    trial.send(with_options, "read it with every optional parameter").await;
    for (op, description) in [(life.head, "ask for its headers"), (life.list, "read its list")] {
        if let Some(op) = op {
            trial.send(about(op, &creation), description).await;
        }
    }
    trial.repeat(&first, "read it again").await.map(drop)
}

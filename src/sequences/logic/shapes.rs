//! The six sequences: short lives of one resource, which no other request touches meanwhile.

use super::check_run::{CheckRun, about};
use crate::checks::rules::{deleted_but_readable, put_not_idempotent};
use crate::dependencies::Lifecycle;
use crate::document::{Method, OpId};
use crate::exchange::{Intent, RequestSize, Step};
use crate::sequences::SequenceContext;

/// The first rounds read every path below a resource. Later ones read one, to stay cheap.
const THOROUGH_ROUNDS: usize = 1;

#[derive(Clone, Copy)]
pub enum SequenceShape {
    ReadAfterDelete,
    PutTwice,
    DeleteTwice,
    CreateTwice,
    WriteUnderDeleted,
    SafeGet,
}

impl SequenceShape {
    /// Those that are on and that the paths allow; the ones that are judged come first.
    pub fn fitting(life: &Lifecycle, context: &SequenceContext) -> Vec<Self> {
        let on = &context.settings.sequences;
        let (reads, deletes) = (life.read.is_some(), life.delete.is_some());
        let has_below = |is_read| !below(life, context, is_read).is_empty();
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
    pub async fn run(self, check: &mut CheckRun, life: &Lifecycle, round: usize) -> Option<()> {
        match self {
            Self::ReadAfterDelete => read_after_delete(check, life, round).await,
            Self::PutTwice => put_twice(check, life, round).await,
            Self::DeleteTwice => delete_twice(check, life).await,
            Self::CreateTwice => create_twice(check, life).await,
            Self::WriteUnderDeleted => write_under_deleted(check, life, round).await,
            Self::SafeGet => safe_get(check, life).await,
        }
    }
}

fn below(life: &Lifecycle, context: &SequenceContext, is_read: bool) -> Vec<OpId> {
    let below = life.below.iter().copied();
    below.filter(|&op| context.graph.api.operation(op).method.is_safe() == is_read).collect()
}

fn expecting_refusal(step: Step) -> Step {
    Step { intent: Some(Intent::RefusalExpected), ..step }
}

async fn read_after_delete(check: &mut CheckRun, life: &Lifecycle, round: usize) -> Option<()> {
    let creation = check.create(life.create).await?;
    let before = check.read(life.read?, &creation).await?;
    let deletion = check.accepted(about(life.delete?, &creation), "delete it").await?;
    let again = expecting_refusal(Step::exact(before.case().clone()));
    let after = check.send(again, "read it after its deletion").await?;
    let shown = [&creation, &before, &deletion, &after];
    check.judge_patiently(&deleted_but_readable::RULE, &shown).await?;

    let mut reads = below(life, &check.context, true);
    if round >= THOROUGH_ROUNDS && !reads.is_empty() {
        reads = vec![reads[round % reads.len()]];
    }
    for op in reads {
        check
            .send(expecting_refusal(about(op, &creation)), "read below the deleted resource")
            .await;
    }
    Some(())
}

async fn put_twice(check: &mut CheckRun, life: &Lifecycle, round: usize) -> Option<()> {
    let creation = check.create(life.create).await?;
    let size = [RequestSize::WholeBody, RequestSize::Least, RequestSize::Usual][round % 3];
    let put = Step::valid(life.replace?, &[creation.id()], size);
    let put = check.accepted(put, "replace it").await?;
    let first = check.read(life.read?, &creation).await?;
    let same_put = check.repeat(&put, "replace it again with the same").await?;
    let second = check.repeat(&first, "read it again").await?;

    let rule = &put_not_idempotent::RULE;
    check.would_find(rule, &[&put, &first, &same_put, &second, &second])?;
    let control = check.repeat(&first, "read it with no write between").await?;
    check.judge(rule, &[&creation, &put, &first, &same_put, &second, &control]);
    Some(())
}

async fn delete_twice(check: &mut CheckRun, life: &Lifecycle) -> Option<()> {
    let creation = check.create(life.create).await?;
    let deletion = check.accepted(about(life.delete?, &creation), "delete it").await?;
    check.repeat(&deletion, "delete it again").await.map(drop)
}

async fn create_twice(check: &mut CheckRun, life: &Lifecycle) -> Option<()> {
    let creation = check.create(life.create).await?;
    check.repeat(&creation, "create it again with the same values").await.map(drop)
}

async fn write_under_deleted(check: &mut CheckRun, life: &Lifecycle, round: usize) -> Option<()> {
    let writes = below(life, &check.context, false);
    let op = writes[round % writes.len()];
    let creation = check.create(life.create).await?;
    check.accepted(about(life.delete?, &creation), "delete it").await?;
    // Deleting what has gone with its parent may well succeed.
    let write = match check.context.graph.api.operation(op).method {
        Method::Delete => about(op, &creation),
        _ => expecting_refusal(about(op, &creation)),
    };
    check.send(write, "write below the deleted resource").await.map(drop)
}

async fn safe_get(check: &mut CheckRun, life: &Lifecycle) -> Option<()> {
    let creation = check.create(life.create).await?;
    let first = check.read(life.read?, &creation).await?;
    let with_options = Step::valid(life.read?, &[creation.id()], RequestSize::Most);
    check.send(with_options, "read it with every optional parameter").await;
    for (op, description) in [(life.head, "ask for its headers"), (life.list, "read its list")] {
        if let Some(op) = op {
            check.send(about(op, &creation), description).await;
        }
    }
    check.repeat(&first, "read it again").await.map(drop)
}

//! Reading back a value that the API accepted against its document.

use std::sync::Arc;

use crate::checks::stored::{has_member, invalid_value, served_back};
use crate::checks::{Reproduction, Sighting};
use crate::dependencies::Graph;
use crate::document::OpId;
use crate::exchange::{Exchange, Step};
use crate::sequences::playback::Playback;
use crate::sequences::{Script, ScriptOutput, SequenceContext};

/// The read that would show it, unless the write's own reply shows that the value was not taken.
pub fn read_for(graph: &Graph, write: &Exchange) -> Option<OpId> {
    let (name, _) = invalid_value(write)?;
    (served_back(write, write).is_some() || !has_member(write, name)).then_some(())?;
    let op = Some(write.op());
    let mut lives =
        graph.lifecycles().filter(|it| [Some(it.create), it.replace, it.update].contains(&op));
    lives.find_map(|life| life.read.or(life.list))
}

/// A value that is served back is tried once more, on a new resource that is read before.
pub fn read_back(context: SequenceContext, sighting: Arc<Sighting>) -> Option<Script> {
    let read = read_for(&context.graph, &sighting.exchange)?;
    Some(Script::new(context, async move |context| {
        let mut playback = Playback::in_run(&context, context.seed_for(&sighting.exchange));
        let first = context.send(Step::least(read, &[sighting.exchange.id()])).await?;
        let is_elsewhere = !context.graph.model(sighting.exchange.op()).produces;
        (is_elsewhere || served_back(&sighting.exchange, &first).is_some()).then_some(())?;

        let steps = Reproduction::prerequisites(&sighting.exchange);
        for case in &steps {
            playback.play(case).await.filter(|answer| answer.exchange.succeeded())?;
        }
        let about = playback.last().map(|last| last.id());
        let before = context.send(Step::least(read, about.as_slice())).await;
        let write = playback.play(sighting.exchange.case()).await?.exchange;
        let after = context.send(Step::least(read, &[write.id()])).await?;
        let description = served_back(&write, &after)?;
        // It may be what the field holds by default.
        before.is_none_or(|before| served_back(&write, &before).is_none()).then_some(())?;
        let shown: Vec<_> = playback.exchanges().cloned().chain([after]).collect();
        let reproduction = Reproduction::shown_by(&sighting.fault, &shown).confirmed();
        let stored = Reproduction { stored: Some(description), ..reproduction };
        context.output(ScriptOutput::Reproduction(stored.into()));
        Some(())
    }))
}

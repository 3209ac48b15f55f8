//! How the other actors put their questions to the plugins, each in the project file's order.
//!
//! `None` means that a plugin has failed, and has told the Planner so.

use std::sync::Arc;

use actix::{Actor, Addr, Recipient};
use futures_util::future::join_all;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Plugin;
use crate::actors::messages::{AskPlugin, ClosePlugin, Event, RefuseAnswer};
use crate::auth::Key;
use crate::checks::Description;
use crate::dependencies::Graph;
use crate::document::{OpId, Operation};
use crate::exchange::{Interaction, Place, Request, TestCase};
use crate::plugins::greeting::{self, Greeting, Hook, Interests};
use crate::plugins::judging::{self, PluginVerdict};
use crate::plugins::signing::{self, RequestSignature};
use crate::plugins::values::{self, ValueChanges};
use crate::run::Run;

#[derive(Clone)]
pub struct Plugins(Arc<[PluginAddress]>);

struct PluginAddress {
    name: String,
    actor: Addr<Plugin>,
    /// `None` if it failed to say.
    interests: Option<Interests>,
}

impl Plugins {
    /// Returns once each has answered its greeting, or failed.
    pub async fn start(run: &Arc<Run>, planner: Recipient<Event>) -> Self {
        let each = run.plugins.iter().map(async |command| {
            let actor = Plugin::new(run.clone(), command.clone(), planner.clone()).start();
            let hello = greeting::question(&run.api, &run.base_url, run.seed);
            let interests = ask(&actor, hello, |it: Greeting| it.interests(&run.api)).await;
            PluginAddress { name: command.name.clone(), actor, interests }
        });
        Self(join_all(each).await.into())
    }

    pub fn have(&self, hook: Hook, op: Option<OpId>) -> bool {
        self.with(hook, op).next().is_some()
    }

    /// Nothing is sent while one has not said whether it must sign.
    pub fn are_ready(&self) -> bool {
        self.0.iter().all(|plugin| plugin.interests.is_some())
    }

    fn with(
        &self,
        hook: Hook,
        op: Option<OpId>,
    ) -> impl Iterator<Item = (&PluginAddress, &Interests)> {
        let ready = self.0.iter().filter_map(|plugin| Some((plugin, plugin.interests.as_ref()?)));
        ready.filter(move |(_, interests)| interests.has(hook, op))
    }

    pub async fn change(
        &self,
        hook: Hook,
        graph: &Graph,
        kept: &[Place],
        case: &mut TestCase,
    ) -> Option<()> {
        for (plugin, interests) in self.with(hook, Some(case.op)) {
            let question = values::question(hook, case, interests.places(case.op));
            let inputs = crate::exchange::inputs(&graph.api, graph.api.operation(case.op));
            let apply = |it: ValueChanges| it.apply(&graph.api, &inputs, kept, case);
            ask(&plugin.actor, question, apply).await?;
        }
        Some(())
    }

    /// Gives what it has put into the request.
    pub async fn sign(
        &self,
        operation: Option<&Operation>,
        request: &mut Request,
    ) -> Option<Vec<Key>> {
        let mut all = Vec::new();
        for (plugin, _) in self.with(Hook::Sign, operation.map(|it| it.id)) {
            let question = signing::question(operation, request);
            let keys =
                ask(&plugin.actor, question, |it: RequestSignature| it.keys(operation)).await?;
            keys.iter().for_each(|key| key.sign(request));
            all.extend(keys);
        }
        Some(all)
    }

    pub async fn judge(&self, interaction: &Interaction) -> Vec<Description> {
        let mut all = Vec::new();
        for (plugin, _) in self.with(Hook::Judge, Some(interaction.test_case.op)) {
            let Some(question) = judging::question(interaction) else { break };
            let describe = |it: PluginVerdict| Ok(it.descriptions(&plugin.name));
            all.extend(ask(&plugin.actor, question, describe).await.unwrap_or_default());
        }
        all
    }

    /// Gives their failures.
    pub async fn close(&self, waits: bool) -> Vec<String> {
        let each = self.0.iter().map(|plugin| plugin.actor.send(ClosePlugin { waits }));
        join_all(each).await.into_iter().flatten().flatten().collect()
    }
}

async fn ask<A: DeserializeOwned, T>(
    plugin: &Addr<Plugin>,
    question: Value,
    take: impl FnOnce(A) -> Result<T, String>,
) -> Option<T> {
    let answer = plugin.send(AskPlugin(question)).await.ok()??;
    let taken = serde_json::from_value(answer).map_err(|why| why.to_string()).and_then(take);
    taken.map_err(|why| plugin.do_send(RefuseAnswer(why))).ok()
}

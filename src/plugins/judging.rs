//! `judge`: what a plugin finds wrong with an exchange.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::checks::Description;
use crate::exchange::Interaction;
use crate::text::shortened;

const MOST_FAULTS: usize = 10;
const MOST_DETAILS: usize = 10;

/// `None` if there was no reply to judge.
pub fn question(interaction: &Interaction) -> Option<Value> {
    let case = &interaction.test_case;
    Some(json!({
        "type": "judge",
        "operation": case.operation,
        "meantToWork": case.is_meant_to_work(),
        "request": interaction.request,
        "response": interaction.outcome.response()?,
    }))
}

/// A plugin that says nothing has not said that all is well, so the list is required.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PluginVerdict {
    faults: Vec<PluginFault>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PluginFault {
    summary: String,
    #[serde(default)]
    details: Vec<String>,
}

impl PluginVerdict {
    pub fn descriptions(self, plugin: &str) -> Vec<Description> {
        let describe = |PluginFault { summary, details }| Description {
            summary: shortened(&(opening(plugin) + &summary)),
            details: details.iter().take(MOST_DETAILS).map(|line| shortened(line)).collect(),
        };
        self.faults.into_iter().take(MOST_FAULTS).map(describe).collect()
    }
}

/// How the summaries of a plugin's faults begin.
pub fn opening(plugin: &str) -> String {
    format!("The plugin \"{plugin}\" says: ")
}

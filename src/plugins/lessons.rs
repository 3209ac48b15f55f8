//! What a plugin sends unasked, at any time.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use crate::document::{Api, OpId};
use crate::generate::idl::{self, IdlRule};
use crate::steering::Selector;
use crate::steering::rules::{CelRule, RuleText};
use crate::steering::workflows::{self, Workflows};

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase", deny_unknown_fields)]
pub enum WrittenLesson {
    Rule { rule: RuleText },
    Constraint { operation: String, constraint: String },
    Workflow { arazzo: Value },
}

#[derive(Clone, Debug)]
pub enum PluginLesson {
    Rule(Arc<CelRule>),
    /// Between the inputs of each of these operations.
    Constraint(Vec<OpId>, IdlRule),
    Workflows(Arc<Workflows>),
}

impl WrittenLesson {
    pub fn resolve(self, api: &Api) -> Result<PluginLesson, String> {
        Ok(match self {
            Self::Rule { rule } => {
                let name = rule.name.clone();
                let compiled = CelRule::compile(rule, api);
                PluginLesson::Rule(
                    compiled.map_err(|(_, why)| format!("rule \"{name}\": {why}"))?.into(),
                )
            }
            Self::Constraint { operation, constraint } => {
                let operations: Vec<_> = Selector::known(&operation, api)?.select(api).collect();
                let rule =
                    idl::parse(&constraint).map_err(|why| format!("its constraint: {why}"))?;
                operations
                    .iter()
                    .try_for_each(|operation| idl::check_names(api, operation, &rule))?;
                PluginLesson::Constraint(operations.iter().map(|it| it.id).collect(), rule)
            }
            Self::Workflow { arazzo } => {
                let read = workflows::from_plugin(&arazzo, api);
                PluginLesson::Workflows(read.map_err(|problem| problem.to_string())?.into())
            }
        })
    }
}

impl PluginLesson {
    /// What the report will know it by.
    pub fn names(&self) -> Vec<String> {
        match self {
            Self::Rule(rule) => vec![format!("rule \"{}\"", rule.text.name)],
            Self::Constraint(..) => Vec::new(),
            Self::Workflows(it) => {
                it.started.iter().map(|at| format!("workflow \"{}\"", it.all[*at].id)).collect()
            }
        }
    }
}

//! The plan that `--campaign` names.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::links::{self, LinkEntry};
use super::selector::Selector;
use super::strategy::{self, StrategyEntry};
use super::targets::Targets;
use super::{Steering, Strategy, ValueSource};
use crate::document::{Api, Method, Operation};
use crate::settings::file::{Problem, UserFile};
use crate::settings::{self, duration};
use crate::text::did_you_mean;
use crate::yaml::Node;

pub const BUILT_IN_PLAN: &str = include_str!("plan.yaml");

/// A plan, for --campaign.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct PlanFile {
    #[serde(rename = "version")]
    #[schemars(extend("const" = 2))]
    _version: u32,
    /// Left out, they are those of the built-in plan.
    strategies: Option<Vec<StrategyEntry>>,
    operations: Option<Filter>,
    #[serde(rename = "links")]
    _links: Option<Vec<LinkEntry>>,
    /// By an operation's name, `METHOD /path` or `tag:NAME`, with wildcards. Later entries win.
    #[schemars(with = "Option<BTreeMap<String, OperationHints>>")]
    per_operation: Option<IndexMap<String, OperationHints>>,
}

/// An operation gets requests only if it passes every list.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Filter {
    methods: Option<Vec<String>>,
    only: Option<Vec<String>>,
    except: Option<Vec<String>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct OperationHints {
    /// Make its resource once, reuse it, and keep it for the whole run.
    pub create_once: Option<bool>,
    /// How long its resources need before they can be used, such as `2s`.
    #[schemars(extend("type" = ["string", "number"]))]
    pub delay_after_creating: Option<serde_json::Value>,
    /// Settings of the `checks` group, for this operation alone.
    #[serde(default)]
    pub checks: BTreeMap<String, bool>,
}

pub struct Plan {
    file: UserFile,
    written: PlanFile,
    strategies: Vec<Strategy>,
    methods: Vec<Method>,
}

impl Plan {
    pub fn new(file: UserFile) -> Result<Self, Problem> {
        if file.root.get("version").and_then(Node::text) != Some("2") {
            let message = "a plan needs `version: 2`; `restest run --print-campaign` prints one to start from";
            return Err(file.problem(&["version"], message));
        }
        if let Some(list) = list_for_a_map(&file.root) {
            let message = "expected a map, such as `operations: {only: [addBook]}` or `weighted: {example: 40, random: 60}`";
            return Err(Problem::new(file.place(list), message));
        }
        let written: PlanFile = file.to()?;
        let strategies = match &written.strategies {
            Some(entries) => strategy::check(entries, &file)?,
            None => Self::new(UserFile::parse(&file.name, BUILT_IN_PLAN)?)?.strategies,
        };
        let methods = written.operations.as_ref().map(|filter| filter.check(&file)).transpose()?;
        Ok(Self { file, written, strategies, methods: methods.unwrap_or_default() })
    }

    pub fn apply(&self, targets: &Targets, steering: &mut Steering) -> Result<(), Problem> {
        steering.strategies = self.strategies.clone();
        self.warn_of_idle_sources(steering);
        self.filter(targets.api, steering)?;
        steering.links.extend(links::of_file(&self.file, targets)?);
        for (name, hints) in self.written.per_operation.iter().flatten() {
            hints.apply(&self.file, ["perOperation", name], targets.api, steering)?;
        }
        Ok(())
    }

    fn warn_of_idle_sources(&self, steering: &mut Steering) {
        for (index, strategy) in self.strategies.iter().enumerate() {
            for (at, source) in strategy.sources.iter().enumerate() {
                let path = ["strategies", &index.to_string(), "sources", &at.to_string()];
                if strategy.sources[..at].contains(&ValueSource::Random) {
                    let message =
                        "`random` always has a value, so this source is never asked; move it up";
                    steering.warn(self.file.problem(&path, message));
                }
                for member in source.members() {
                    let mut given = steering.dictionaries.iter().map(|(name, _)| &**name);
                    if let ValueSource::Dictionary(name) = member
                        && !given.clone().any(|given| *given == **name)
                    {
                        let advice = did_you_mean(name, &mut given);
                        let message = format!(
                            "no dictionary called \"{name}\" was given with --dictionary{advice}"
                        );
                        steering.warn(self.file.problem(&path, message));
                    }
                }
            }
        }
    }

    fn filter(&self, api: &Api, steering: &mut Steering) -> Result<(), Problem> {
        let Some(filter) = &self.written.operations else { return Ok(()) };
        let selector = |list: &str, (index, text): (usize, &String)| {
            Selector::known(text, api)
                .map_err(|why| self.file.problem(&["operations", list, &index.to_string()], why))
        };
        if filter.methods.is_some() {
            steering.keep(api, |operation| self.methods.contains(&operation.method));
        }
        if let Some(only) = &filter.only {
            let selectors = only.iter().enumerate().map(|entry| selector("only", entry));
            let known: Vec<_> = selectors
                .filter_map(|found| found.map_err(|problem| steering.warn(problem)).ok())
                .collect();
            steering.keep(api, |operation| known.iter().any(|one| one.matches(operation)));
        }
        for entry in filter.except.iter().flatten().enumerate() {
            let excepted = selector("except", entry)?;
            steering.keep(api, |operation| !excepted.matches(operation));
        }
        Ok(())
    }
}

impl OperationHints {
    /// `at` is their section of the file, and their selector.
    pub(super) fn apply(
        &self,
        file: &UserFile,
        at @ [_, name]: [&str; 2],
        api: &Api,
        steering: &mut Steering,
    ) -> Result<(), Problem> {
        let node = |path: &[&str]| file.node(&[&at[..], path].concat());
        let problem = |path: &[&str], message| Problem::new(file.place(node(path)), message);
        let selector = Selector::known(name, api).map_err(|why| problem(&[], why))?;
        let delay = self.delay_after_creating.as_ref().map(|_| {
            let path = ["delayAfterCreating"];
            duration::parse(node(&path).text().unwrap_or_default())
                .map_err(|why| problem(&path, why))
        });
        let delay = delay.transpose()?;
        for key in self.checks.keys() {
            let path = ["checks", key.as_str()];
            let definition = settings::find(&format!("checks.{key}"), &file.place(node(&path)))?;
            if definition.kind != settings::Kind::Switch || key == "failOnWarnings" {
                return Err(problem(
                    &path,
                    format!("{key} holds for the whole run; give it with --set"),
                ));
            }
        }
        let creates =
            |operation: &Operation| matches!(operation.method, Method::Post | Method::Put);
        let is_sent = |operation: &Operation| !steering.operations[operation.id.0].left_alone;
        if (self.create_once.is_some() || delay.is_some())
            && !selector.select(api).any(|one| creates(one) && is_sent(one))
        {
            steering.warn(problem(&[], format!("\"{name}\" is no POST or PUT that this run sends, so its hints about creating are not used")));
        }
        for operation in selector.select(api) {
            let steered = &mut steering.operations[operation.id.0];
            if creates(operation) {
                steered.create_once = self.create_once.unwrap_or(steered.create_once);
                steered.delay_after_creating = delay.or(steered.delay_after_creating);
            }
            steered.checks.retain(|(key, _)| !self.checks.contains_key(key));
            steered.checks.extend(self.checks.clone());
        }
        Ok(())
    }
}

/// serde would read such a list as the map's values in order, and blame its first item.
fn list_for_a_map(root: &Node) -> Option<&Node> {
    fn list<'a>(node: &'a Node, name: &str) -> &'a [Node] {
        node.get(name).and_then(Node::items).unwrap_or_default()
    }
    let sources = list(root, "strategies").iter().flat_map(|strategy| list(strategy, "sources"));
    let groups = sources.filter_map(|source| source.get("weighted"));
    groups.chain(root.get("operations")).find(|node| node.items().is_some())
}

impl Filter {
    /// Gives the methods.
    fn check(&self, file: &UserFile) -> Result<Vec<Method>, Problem> {
        for (name, list) in [("methods", &self.methods), ("only", &self.only)] {
            if list.as_ref().is_some_and(Vec::is_empty) {
                let message = format!(
                    "`{name}` is empty, which leaves nothing to test; fill it or remove it"
                );
                return Err(file.problem(&["operations", name], message));
            }
        }
        let method = |(index, word): (usize, &String)| {
            serde_json::from_value(word.to_uppercase().into()).map_err(|_| {
                let message = format!("\"{word}\" is no HTTP method, such as GET or POST");
                file.problem(&["operations", "methods", &index.to_string()], message)
            })
        };
        self.methods.iter().flatten().enumerate().map(method).collect()
    }
}

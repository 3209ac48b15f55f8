//! `restest list`.

use std::fmt::Write;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use super::options::{ApiOptions, SettingsOptions};
use super::{Exit, Failure, print};
use crate::dependencies::Graph;
use crate::document::{Api, DocumentIssue, OpId};
use crate::exchange::Place;
use crate::project::Project;
use crate::safety::{Effect, Eligibility, Leave, Policy};
use crate::steering::Steering;
use crate::text::printable;

#[derive(clap::Args)]
pub struct ListCommand {
    /// The OpenAPI document: a file or a URL, JSON or YAML
    document: String,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Show which operations' replies are expected to feed which inputs
    #[arg(long)]
    links: bool,
    #[command(flatten)]
    api: ApiOptions,
    #[command(flatten)]
    settings: SettingsOptions,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Listing<'a> {
    schema: u32,
    operations: Vec<Row<'a>>,
    document_issues: &'a [DocumentIssue],
    /// Only with `--links`.
    #[serde(skip_serializing_if = "Option::is_none")]
    links: Option<Vec<Link<'a>>>,
}

#[derive(Serialize, JsonSchema)]
struct Link<'a> {
    consumer: &'a str,
    /// In the notation of dictionaries.
    place: String,
    /// The likeliest first.
    producers: Vec<&'a str>,
}

#[derive(Serialize, JsonSchema)]
struct Row<'a> {
    operation: &'a str,
    /// Empty if the whole path could not be read.
    method: &'a str,
    path: &'a str,
    testable: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    /// What a run takes it to do. What is unknown is a change.
    #[serde(skip_serializing_if = "Option::is_none")]
    effect: Option<Effect>,
    /// Why a run with no options would not send it.
    #[serde(rename = "heldBack", skip_serializing_if = "Option::is_none")]
    held_back: Option<String>,
}

impl ListCommand {
    pub fn execute(self, project: &Project) -> Exit {
        let api = self.api.load(&self.document, &self.settings.resolve(project)?, project)?;
        let steering = Steering::built_in(&api);
        let policy = Policy::new(&api, &steering);
        let eligibility = policy.eligibility(&api, &steering, Leave::default());
        let (api, policy) = (Arc::new(api), Arc::new(policy));
        let graph =
            || Graph::new(api.clone(), policy.clone(), steering.into(), eligibility.clone());
        let links = self.links.then(|| links(&api, &graph()));
        let listing = Listing {
            schema: 1,
            operations: rows(&api, &policy, &eligibility),
            document_issues: &api.issues,
            links,
        };
        if self.json {
            print(&(serde_json::to_string_pretty(&listing).map_err(Failure::broken)? + "\n"))
        } else {
            print(&listing.to_text().map_err(Failure::broken)?)
        }
    }
}

fn rows<'a>(api: &'a Api, policy: &Policy, eligibility: &[Eligibility]) -> Vec<Row<'a>> {
    let readable = api.operations.iter().map(|operation| Row {
        operation: &operation.name,
        method: operation.method.as_str(),
        path: &operation.path,
        testable: operation.untestable.is_none(),
        reason: operation.untestable.as_deref(),
        effect: Some(policy.of(operation.id).effect),
        held_back: match &eligibility[operation.id.0] {
            Eligibility::HeldBack(reason) => Some(reason.clone()),
            _ => None,
        },
    });
    let unreadable = api.unreadable.iter().map(|operation| {
        let route = operation.name.split_once(" /").filter(|_| !operation.name.starts_with('/'));
        let method = route.map_or("", |(method, _)| method);
        Row {
            operation: &operation.name,
            method,
            path: operation.name[method.len()..].trim_start(),
            testable: false,
            reason: Some(&operation.reason),
            effect: None,
            held_back: None,
        }
    });
    readable.chain(unreadable).collect()
}

fn links<'a>(api: &'a Api, graph: &Graph) -> Vec<Link<'a>> {
    let name = |op: &OpId| &*api.operation(*op).name;
    let link = |(consumer, place, producers): (OpId, &Place, Vec<OpId>)| Link {
        consumer: name(&consumer),
        place: place.to_string(),
        producers: producers.iter().map(name).collect(),
    };
    graph.links().map(link).collect()
}

impl Listing<'_> {
    fn to_text(&self) -> Result<String, std::fmt::Error> {
        const WIDEST_PATH: usize = 60;
        let mut text = String::new();
        let widths = self.operations.iter().map(|row| row.path.chars().count());
        let width = widths.max().unwrap_or(0).min(WIDEST_PATH);
        for Row { operation, method, path, reason, held_back, .. } in &self.operations {
            let name = if operation.ends_with(path) { "" } else { operation };
            writeln!(
                text,
                "{}",
                printable(format!("{method:7} {path:width$}  {name}").trim_end())
            )?;
            if let Some(reason) = reason {
                writeln!(text, "        cannot be tested: {}", printable(reason))?;
            } else if let Some(reason) = held_back {
                writeln!(text, "        held back: {reason}")?;
            }
        }
        if let Some(links) = &self.links {
            writeln!(text, "\nLinks (a run finds more in replies, and keeps those that work):")?;
            for Link { consumer, place, producers } in links {
                writeln!(
                    text,
                    "  {}",
                    printable(&format!("{consumer}: {place} <- {}", producers.join(", ")))
                )?;
            }
        }
        if !self.document_issues.is_empty() {
            writeln!(text, "\nIssues in the document:")?;
        }
        for DocumentIssue { location, message, .. } in self.document_issues {
            writeln!(text, "  {}\n    {}", printable(location), printable(message))?;
        }
        let testable = self.operations.iter().filter(|row| row.testable).count();
        writeln!(text, "\nOperations that can be tested: {testable} of {}", self.operations.len())?;
        Ok(text)
    }
}

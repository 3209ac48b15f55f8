//! The project file's `[operations.NAME]` tables: a dictionary and a plan's hints in one.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::Steering;
use super::dictionary::{Dictionary, DictionaryEntry, Usage, Wanted};
use super::plan::OperationHints;
use super::selector::Selector;
use crate::document::{Api, Location};
use crate::settings::file::{Problem, UserFile};
use crate::wire::is_header_name;
use crate::yaml::Node;

/// What holds for the operations that a name, `METHOD /path` or `tag:NAME` selects.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct OperationTable {
    /// Values to try, by place: one, or a list.
    #[serde(default, rename = "values")]
    _values: BTreeMap<String, Value>,
    /// Values that are always sent.
    #[serde(default, rename = "pinned")]
    _pinned: BTreeMap<String, Value>,
    /// Texts that are always sent, each time with a new ending.
    #[serde(default, rename = "unique")]
    _unique: BTreeMap<String, Value>,
    /// Headers that are always sent, whether or not the document declares them.
    #[serde(default, rename = "headers")]
    _headers: BTreeMap<String, Value>,
    /// Settings of the `checks` group, for these operations alone.
    #[serde(default)]
    checks: BTreeMap<String, bool>,
    /// Send them although they are held back, as --allow does.
    #[serde(default)]
    allow: bool,
    /// Send nothing to them.
    #[serde(default)]
    exclude: bool,
    /// Make its resource once, reuse it, and keep it for the whole run.
    create_once: Option<bool>,
    /// How long its resources need before they can be used, such as `2s`.
    #[schemars(extend("type" = ["string", "number"]))]
    delay_after_creating: Option<Value>,
}

#[derive(Deserialize)]
struct WrittenTables {
    operations: IndexMap<String, OperationTable>,
}

pub struct OperationTables {
    file: UserFile,
    tables: IndexMap<String, OperationTable>,
}

impl OperationTables {
    pub fn new(file: UserFile) -> Result<Self, Problem> {
        Ok(Self { tables: file.to::<WrittenTables>()?.operations, file })
    }

    pub fn dictionary(&self) -> Result<Option<Dictionary>, Problem> {
        let mut entries = Vec::new();
        for name in self.tables.keys() {
            let table = self.file.node(&["operations", name]);
            let mut add = |wanted, node: &Node, usage| {
                let values = node.items().map_or_else(|| vec![node.clone()], <[Node]>::to_vec);
                let operations = name.clone();
                entries.push(DictionaryEntry {
                    line: node.line,
                    operations,
                    wanted,
                    values,
                    usage,
                });
            };
            for (section, usage) in
                [("values", Usage::Offered), ("pinned", Usage::Pinned), ("unique", Usage::Unique)]
            {
                for (place, node) in table.get(section).map(places).unwrap_or_default() {
                    add(Wanted::Place(place), node, usage);
                }
            }
            for (name, node) in table.get("headers").and_then(Node::members).into_iter().flatten() {
                if !is_header_name(name)
                    || node.text().is_none_or(|it| it.contains(char::is_control))
                {
                    let message = "expected a header's name and one line of text";
                    return Err(Problem::new(self.file.place(node), message));
                }
                add(Wanted::Parameter(Location::Header, name.clone()), node, Usage::Pinned);
            }
        }
        Ok((!entries.is_empty()).then(|| Dictionary {
            name: "project".into(),
            file: self.file.name.clone(),
            entries,
            untyped: false,
            is_the_projects: true,
            ignored: Vec::new(),
        }))
    }

    pub fn apply(&self, api: &Api, steering: &mut Steering) -> Result<(), Problem> {
        for (name, table) in &self.tables {
            let hints = OperationHints {
                create_once: table.create_once,
                delay_after_creating: table.delay_after_creating.clone(),
                checks: table.checks.clone(),
            };
            hints.apply(&self.file, ["operations", name], api, steering)?;
            for operation in Selector::new(name, api).select(api) {
                let steered = &mut steering.operations[operation.id.0];
                steered.allowed |= table.allow;
                steered.left_alone |= table.exclude;
            }
        }
        Ok(())
    }
}

/// TOML reads `body.currency = "EUR"` as a table in a table, which stands for the same place.
fn places(table: &Node) -> Vec<(String, &Node)> {
    let members = table.members().into_iter().flatten();
    let each = members.flat_map(|(name, node)| match node.members() {
        Some(_) => places(node).into_iter().map(|(at, it)| (format!("{name}.{at}"), it)).collect(),
        None => vec![(name.clone(), node)],
    });
    each.collect()
}

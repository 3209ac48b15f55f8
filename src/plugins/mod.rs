//! Plugins: commands that restest talks to in JSON lines. `actors/plugin` holds the conversation.
//!
//! `greeting` says what a plugin wants to be asked. `values`, `signing` and `judging` each have a
//! question and what its answer does, and `lessons` has what a plugin sends unasked.

pub mod greeting;
pub mod judging;
pub mod lessons;
pub mod signing;
pub mod values;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::settings::duration;
use crate::settings::file::{Problem, UserFile};

pub const PROTOCOL: u32 = 1;
const USUAL_TIMEOUT: Duration = Duration::from_secs(10);

/// A command that supplies values, signs or rewrites requests, judges exchanges, or teaches the run.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PluginTable {
    name: String,
    /// The program and its arguments. No shell reads them.
    command: Vec<String>,
    /// Variables that it gets besides restest's own.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, String>")]
    env: BTreeMap<String, serde::de::IgnoredAny>,
    /// How long it may take over one answer [default: 10s].
    timeout: Option<String>,
}

#[derive(Deserialize)]
struct WrittenPlugins {
    plugins: Vec<PluginTable>,
}

#[derive(Clone)]
pub struct PluginCommand {
    pub name: String,
    pub program: PathBuf,
    pub arguments: Vec<String>,
    pub variables: Vec<(String, String)>,
    /// The project file's.
    pub directory: PathBuf,
    pub timeout: Duration,
}

/// The project file's `[[plugins]]`.
pub fn read(file: &UserFile, directory: &Path) -> Result<Vec<PluginCommand>, Problem> {
    let directory = std::path::absolute(directory.join(".")).unwrap_or(directory.to_owned());
    let mut all: Vec<PluginCommand> = Vec::new();
    for (at, table) in file.to::<WrittenPlugins>()?.plugins.into_iter().enumerate() {
        let at = at.to_string();
        let problem = |member, why: &str| file.problem(&["plugins", &at, member], why);
        if table.name.trim().is_empty() || all.iter().any(|earlier| earlier.name == table.name) {
            return Err(problem("name", "a plugin needs a name that no other has"));
        }
        let (program, arguments) = (table.command.split_first())
            .ok_or_else(|| problem("command", "expected a program, and its arguments"))?;
        let timeout = table.timeout.as_deref().map_or(Ok(USUAL_TIMEOUT), duration::parse);
        let variable = |name: String| {
            let value = file.node(&["plugins", &at, "env", &name]).text();
            Ok((name, value.ok_or_else(|| problem("env", "expected texts"))?.to_owned()))
        };
        all.push(PluginCommand {
            name: table.name,
            program: if program.contains('/') { directory.join(program) } else { program.into() },
            arguments: arguments.to_vec(),
            variables: table.env.into_keys().map(variable).collect::<Result<_, _>>()?,
            directory: directory.clone(),
            timeout: timeout.map_err(|why| problem("timeout", &why))?,
        });
    }
    Ok(all)
}

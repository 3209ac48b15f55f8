//! `restest.toml`: what a team has written down about its API.
//!
//! This finds the file, lays a profile over it and fills in the environment. `cli/project.rs`
//! turns its options into arguments, and `steering` resolves its tables against the document.

mod finding;
mod profiles;
pub mod starter;
pub mod toml;

use std::path::{Path, PathBuf};

pub use finding::{NAME, find};
pub use profiles::is_added_to;

use crate::auth::is_secret_variable;
use crate::settings::file::{Problem, UserFile, read_text};
use crate::steering::OperationTable;
use crate::steering::rules::RuleText;
use crate::text::{did_you_mean, expand};
use crate::yaml::{Content, Node};

/// The keys that are no options. `settings` is one too, where it names a file.
pub const TABLES: [&str; 7] =
    ["settings", "users", "operations", "links", "rules", "inputs", "plugins"];
const OPTIONS: &str = "; the keys are the long options of `restest run`";

/// The file in use, with its profile applied. The default one says nothing.
#[derive(Clone, Default)]
pub struct Project {
    file: Option<UserFile>,
    /// What its paths are relative to.
    pub directory: PathBuf,
    pub profile: Option<String>,
    pub earlier_rules: Vec<RuleText>,
}

impl Project {
    /// `options` are the keys that it may have besides the [`TABLES`].
    pub fn read(path: &Path, profile: Option<&str>, options: &[&str]) -> Result<Self, Problem> {
        let mut file = toml::parse(&path.display().to_string(), &read_text(path)?)?;
        let known = [options, &TABLES].concat();
        check_keys(&file, &file.root, &[&known[..], &["profiles"]].concat(), OPTIONS)?;
        let profiles = profiles::take(&mut file)?;
        profiles.values().try_for_each(|profile| check_keys(&file, profile, &known, OPTIONS))?;
        // One that is not chosen today is read no further, and would fail only in CI.
        let schema = schemars::schema_for!(OperationTable);
        let members = schema.get("properties").and_then(|it| it.as_object());
        let members: Vec<_> = members.iter().flat_map(|it| it.keys().map(String::as_str)).collect();
        let tables = profiles.values().filter_map(|profile| profile.get("operations")?.members());
        for table in tables.flat_map(|tables| tables.values()) {
            check_keys(&file, table, &members, "")?;
        }
        if let Some(name) = profile {
            profiles::apply(&mut file, &profiles, name)?;
        }
        let directory = path.parent().unwrap_or(path).to_owned();
        let profile = profile.map(str::to_owned);
        Ok(Self { file: Some(file), directory, profile, ..Self::default() })
    }

    /// Its path, as the user would type it.
    pub fn name(&self) -> Option<&str> {
        Some(&self.file.as_ref()?.name)
    }

    /// The same, for a command that has no use for these keys, and may lack their variables.
    pub fn without(&self, keys: &[&str]) -> Self {
        let mut project = self.clone();
        if let Some(Content::Map(members)) = project.file.as_mut().map(|it| &mut it.root.content) {
            members.retain(|key, _| !keys.contains(&key.as_str()));
        }
        project
    }

    /// The same with these rules, as an earlier run had them, where it has none of their names.
    pub fn with_rules<'r>(&self, earlier: impl IntoIterator<Item = &'r RuleText>) -> Self {
        let mut project = self.clone();
        project.earlier_rules.extend(earlier.into_iter().cloned());
        project
    }

    /// A file that has only this key, as it is written.
    pub fn written(&self, key: &str) -> Option<UserFile> {
        let file = self.file.as_ref()?;
        let content = Content::Map([(key.to_owned(), file.root.get(key)?.clone())].into());
        Some(UserFile { name: file.name.clone(), root: Node { line: 1, content } })
    }

    /// The same, with each `${NAME}` filled in. A variable is only needed once its key is.
    pub fn expanded(&self, key: &str) -> Result<Option<UserFile>, Problem> {
        let Some(mut file) = self.written(key) else { return Ok(None) };
        let is_masked = MASKED.contains(&key);
        let mut variable = |name: &str| match variable(name) {
            None => Err(format!("the environment variable {name} is not set")),
            Some(_) if !is_masked && crate::auth::is_secret_name(name) => Err(format!(
                "{name} is named like a secret, and `{key}` is shown in reports; give a \
                 credential with `auth` or `header`"
            )),
            Some(value) => Ok(value),
        };
        fill(&mut file.root, key != "plugins", &mut variable)
            .map_err(|(line, why)| Problem::new(format!("{}:{line}", file.name), why))?;
        Ok(Some(file))
    }

    /// The table of settings, as a settings file.
    pub fn settings(&self) -> Result<Option<UserFile>, Problem> {
        let table = |file: UserFile| {
            let root = file.root.get("settings").filter(|it| it.members().is_some())?.clone();
            Some(UserFile { root, ..file })
        };
        let is_a_table = self.written("settings").and_then(table).is_some();
        Ok(if is_a_table { self.expanded("settings")?.and_then(table) } else { None })
    }

    /// The `users`, as an auth file. That fills in the environment by itself.
    pub fn users(&self) -> Option<UserFile> {
        let mut file = self.written("users")?;
        file.root.content = Content::Map([("auth".into(), file.root.get("users")?.clone())].into());
        Some(file)
    }

    /// What it reads from the environment and may be a secret, by its name or by its look.
    pub fn secrets(&self) -> Vec<String> {
        let mut secrets = Vec::new();
        let mut note = |name: &str| {
            secrets.extend(variable(name).filter(|value| is_secret_variable(name, value)));
            Ok(String::new())
        };
        // Credentials have masks of their own.
        for key in MASKED.into_iter().filter(|key| !["auth", "document"].contains(key)) {
            self.written(key).map(|mut file| fill(&mut file.root, false, &mut note));
        }
        secrets
    }
}

/// The keys whose secrets reach no output.
const MASKED: [&str; 7] =
    ["auth", "header", "document", "operations", "input", "inputs", "plugins"];

fn variable(name: &str) -> Option<String> {
    let value = std::env::var(name).ok()?;
    Some(value.trim_end_matches(['\r', '\n']).to_owned()).filter(|value| !value.is_empty())
}

fn fill(
    node: &mut Node,
    is_typed: bool,
    variable: &mut impl FnMut(&str) -> Result<String, String>,
) -> Result<(), (usize, String)> {
    match &mut node.content {
        Content::Scalar { written, plain } => {
            // TOML has no way to write a variable without quotes, so one alone may be a number.
            let is_alone =
                written.starts_with("${") && written.find('}') == Some(written.len() - 1);
            *written = expand(written, &mut *variable).map_err(|why| (node.line, why))?;
            *plain |= is_alone && is_typed && written != "null";
            Ok(())
        }
        Content::List(items) => {
            items.iter_mut().try_for_each(|item| fill(item, is_typed, variable))
        }
        Content::Map(members) => {
            members.values_mut().try_for_each(|it| fill(it, is_typed, variable))
        }
    }
}

fn check_keys(
    file: &UserFile,
    table: &Node,
    known: &[&str],
    otherwise: &str,
) -> Result<(), Problem> {
    let mut members = table.members().into_iter().flatten();
    let Some((key, node)) = members.find(|(key, _)| !known.contains(&key.as_str())) else {
        return Ok(());
    };
    let is_a_group = crate::settings::Settings::GROUPS.iter().any(|(group, ..)| group == key);
    let advice = match did_you_mean(key, known.iter().copied()) {
        _ if is_a_group => format!("; did you mean [settings.{key}]?"),
        none if none.is_empty() => otherwise.to_owned(),
        advice => advice,
    };
    Err(Problem::new(file.place(node), format!("unknown key \"{key}\"{advice}")))
}

//! Reading the files that `--dictionary` names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::refusal::Refusal;
use super::restler;
use crate::document::Location;
use crate::schema::Type;
use crate::settings::file::{Problem, UserFile, read_text};
use crate::yaml::Node;

/// The built-in list of fuzz values goes by this name.
pub const RESERVED_NAME: &str = "fuzzing";
const ENDINGS: [&str; 3] = ["yaml", "yml", "json"];

/// Operation, then place, then values.
pub type Section<T> = BTreeMap<String, Option<BTreeMap<String, Vec<T>>>>;

/// A dictionary, for --dictionary.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct DictionaryFile {
    #[schemars(extend("const" = 1))]
    pub version: u32,
    /// Shown as the origin of its values, and named in plans.
    pub name: String,
    pub description: Option<String>,
    pub keyed_by: Keying,
    /// Offered to the plan's sources. By operation, then place.
    pub values: Option<Section<Value>>,
    /// Always sent. By operation, or `*` for every field of a name, then place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pinned: Option<Section<Value>>,
    /// Always sent, each time with a new ending. By operation or `*`, then place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unique: Option<Section<String>>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Keying {
    OperationAndParameter,
}

pub struct Dictionary {
    pub name: Arc<str>,
    pub file: String,
    pub entries: Vec<DictionaryEntry>,
    /// Its values are text, whatever the type of their place, as RESTler's are.
    pub untyped: bool,
    pub is_the_projects: bool,
    /// Parts of the file that have no meaning here.
    pub ignored: Vec<Problem>,
}

/// One list of values.
pub struct DictionaryEntry {
    pub line: usize,
    pub operations: String,
    pub wanted: Wanted,
    pub values: Vec<Node>,
    pub usage: Usage,
}

impl DictionaryEntry {
    /// A value with a letter lost is another value, such as another tenant.
    fn is_a_garbled_pin(&self) -> bool {
        let is_garbled =
            |node: &Node| node.to_value().to_string().contains(char::REPLACEMENT_CHARACTER);
        self.usage != Usage::Offered && self.values.iter().any(is_garbled)
    }
}

pub enum Wanted {
    /// A place; for more than one operation, also every field of this name.
    Place(String),
    /// A parameter, whether or not the document declares it.
    Parameter(Location, String),
    /// Every field of this type and format.
    Typed(Type, Option<&'static str>),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Usage {
    Offered,
    Pinned,
    Unique,
}

pub fn read_all(paths: &[PathBuf]) -> Vec<Result<Dictionary, Refusal>> {
    let mut all = Vec::new();
    for path in paths {
        match files_at(path) {
            Ok(files) => all.extend(files.iter().map(|file| read(file, in_either_format))),
            Err(why) => all.push(Err(Refusal::unseen(path, Problem::new(path.display(), why)))),
        }
    }
    all
}

pub fn read(
    path: &Path,
    understand: impl FnOnce(UserFile) -> Result<Dictionary, Problem>,
) -> Result<Dictionary, Refusal> {
    let text = read_text(path).map_err(|problem| Refusal::unseen(path, problem))?;
    let name = path.display().to_string();
    let garbled = text.lines().position(|line| {
        !line.trim_start().starts_with('#') && line.contains([char::REPLACEMENT_CHARACTER, '\0'])
    });
    let read = UserFile::parse(&name, &text).and_then(understand);
    let is_sound = |read: &Dictionary| !read.entries.iter().any(DictionaryEntry::is_a_garbled_pin);
    match (read, garbled) {
        (Ok(dictionary), _) if is_sound(&dictionary) => Ok(dictionary),
        (Err(problem), None) => Err(problem),
        (_, line) => {
            let place = line.map_or(name.clone(), |line| format!("{name}:{}", line + 1));
            Err(Problem::new(place, "is not UTF-8 text; save it as UTF-8"))
        }
    }
    .map_err(|problem| Refusal::of_text(path, &text, problem))
}

fn files_at(path: &Path) -> Result<Vec<PathBuf>, String> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let listed = path.read_dir().map_err(|error| format!("cannot be read: {error}"))?;
    let is_dictionary = |file: &PathBuf| {
        let ending = file.extension().unwrap_or_default();
        !file.is_dir() && ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known))
    };
    let mut files: Vec<_> =
        listed.flatten().map(|entry| entry.path()).filter(is_dictionary).collect();
    files.sort();
    if files.is_empty() {
        return Err("holds no .yaml, .yml or .json file".to_owned());
    }
    Ok(files)
}

fn in_either_format(file: UserFile) -> Result<Dictionary, Problem> {
    if restler::is_dictionary(&file) {
        return restler::dictionary(&file, "*");
    }
    if file.root.get("version").and_then(Node::text) != Some("1") {
        return Err(file.problem(&["version"], "a dictionary needs `version: 1`"));
    }
    let written: DictionaryFile = file.to()?;
    if written.name == RESERVED_NAME || written.name.trim().is_empty() {
        let message = format!("choose another name; it cannot be blank or \"{RESERVED_NAME}\"");
        return Err(file.problem(&["name"], message));
    }
    let sections =
        [("values", Usage::Offered), ("pinned", Usage::Pinned), ("unique", Usage::Unique)];
    if sections.iter().all(|(section, _)| file.root.get(section).is_none()) {
        return Err(file.problem(&[], "a dictionary needs `values`, `pinned` or `unique`"));
    }
    let mut entries = Vec::new();
    for (section, usage) in sections {
        for (operations, places) in
            file.root.get(section).and_then(Node::members).into_iter().flatten()
        {
            entries.extend(places.members().into_iter().flatten().map(|(place, list)| {
                DictionaryEntry {
                    line: list.line,
                    operations: operations.clone(),
                    wanted: Wanted::Place(place.clone()),
                    values: list.items().unwrap_or_default().to_vec(),
                    usage,
                }
            }));
        }
    }
    Ok(Dictionary {
        name: written.name.into(),
        file: file.name,
        entries,
        untyped: false,
        is_the_projects: false,
        ignored: Vec::new(),
    })
}

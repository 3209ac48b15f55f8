//! Reading Arazzo files, and those that they name. No address in one is ever fetched.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::inputs::GivenInputs;
use super::written::ArazzoFile;
use super::{WorkflowOptions, Workflows, resolving};
use crate::document::Api;
use crate::settings::file::{Problem, UserFile};
use crate::yaml::{Content, Node, as_core_types};

const MOST_FILES: usize = 100;
const MOST_WORKFLOWS: usize = 500;
const MOST_STEPS: usize = 5000;
/// What is below these is the user's data, in which any name may occur.
const DATA: [&str; 4] = ["payload", "value", "inputs", "outputs"];
/// Maps whose keys are the user's own names.
const NAMED: [&str; 3] = ["parameters", "successActions", "failureActions"];
const FOR_ASYNCAPI: [&str; 3] = ["channelPath", "action", "correlationId"];

pub struct WorkflowFile {
    pub file: UserFile,
    pub written: ArazzoFile,
    /// For each source description, the index of its file if it is of Arazzo.
    pub sources: Vec<Option<usize>>,
    /// The user named it, and not just another file.
    pub is_named: bool,
}

/// `table` is the project file's `[inputs]`.
pub fn read(
    options: &WorkflowOptions,
    table: Option<&UserFile>,
    api: &Api,
) -> Result<Workflows, Problem> {
    let mut paths = Vec::new();
    options.workflow.iter().for_each(|path| _ = index_of(&mut paths, path.clone()));
    let (named, mut files) = (paths.len(), Vec::new());
    while let Some(path) = paths.get(files.len()).cloned() {
        if files.len() == MOST_FILES {
            return Err(Problem::new(
                path.display(),
                format!("more than {MOST_FILES} workflow files"),
            ));
        }
        let mut file = WorkflowFile::new(UserFile::read(&path)?, files.len() < named)?;
        for (at, source) in file.written.source_descriptions.iter().enumerate() {
            if source.kind.as_deref() == Some("arazzo") && !source.url.contains("://") {
                file.sources[at] = Some(index_of(&mut paths, path.with_file_name(&source.url)));
            }
        }
        files.push(file);
    }
    let inputs = GivenInputs::new(&options.input, table)?;
    let workflows = resolving::resolve(&files, &inputs, api)?;
    Ok(match options.only_for_secrets {
        true => Workflows { all: workflows.all, ..Workflows::default() },
        false => Workflows { is_leave: true, ..workflows },
    })
}

/// One file that a plugin has sent. It can name no other.
pub fn from_plugin(arazzo: &Value, api: &Api) -> Result<Workflows, Problem> {
    let text = arazzo.as_str().map_or_else(|| format!("{arazzo:#}"), str::to_owned);
    let file = WorkflowFile::new(UserFile::parse("its workflow", &text)?, true)?;
    resolving::resolve(&[file], &GivenInputs::default(), api)
}

fn index_of(paths: &mut Vec<PathBuf>, path: PathBuf) -> usize {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    paths.iter().position(|known| real(known) == real(&path)).unwrap_or_else(|| {
        paths.push(path);
        paths.len() - 1
    })
}

impl WorkflowFile {
    fn new(mut file: UserFile, is_named: bool) -> Result<Self, Problem> {
        let version = file.root.get("arazzo").and_then(Node::text).map(|it| format!("{it}."));
        if !version.is_some_and(|it| it.starts_with("1.0.") || it.starts_with("1.1.")) {
            let message = "expected `arazzo: 1.0.1` or `arazzo: 1.1.0`; no other is supported";
            return Err(file.problem(&["arazzo"], message));
        }
        use_core_types(&mut file.root);
        prune(&mut file.root, "").map_err(|(line, name)| {
            let message = format!("{name} is for AsyncAPI, which is not supported");
            Problem::new(format!("{}:{line}", file.name), message)
        })?;
        let written: ArazzoFile = file.to()?;
        let steps: usize = written.workflows.iter().map(|workflow| workflow.steps.len()).sum();
        if !(1..=MOST_STEPS).contains(&steps) || written.workflows.len() > MOST_WORKFLOWS {
            return Err(file.problem(
                &["workflows"],
                format!("expected 1 to {MOST_STEPS} steps, in at most {MOST_WORKFLOWS} workflows"),
            ));
        }
        Ok(Self { sources: vec![None; written.source_descriptions.len()], file, written, is_named })
    }
}

/// Arazzo is YAML 1.2, in which `True` and `~` are no texts, as they are in our own files.
fn use_core_types(node: &mut Node) {
    match &mut node.content {
        Content::Scalar { written, plain } => {
            let value = as_core_types(written).filter(|it| *plain && !it.is_f64());
            *written = value.map_or_else(|| std::mem::take(written), |it| it.to_string());
        }
        Content::List(items) => items.iter_mut().for_each(use_core_types),
        Content::Map(members) => members.values_mut().for_each(use_core_types),
    }
}

/// Drops what only describes, so that any other unknown member can be refused.
fn prune(node: &mut Node, holder: &str) -> Result<(), (usize, String)> {
    match &mut node.content {
        Content::Scalar { .. } => Ok(()),
        Content::List(items) => items.iter_mut().try_for_each(|item| prune(item, "")),
        Content::Map(members) if NAMED.contains(&holder) => {
            members.values_mut().try_for_each(|member| prune(member, ""))
        }
        Content::Map(members) => {
            members.retain(|name, _| {
                let is_extension = name.starts_with("x-") && name != "x-restest-probe";
                !is_extension && !["arazzo", "info", "summary", "description"].contains(&&**name)
            });
            members.iter_mut().try_for_each(|(name, member)| match name.as_str() {
                name if FOR_ASYNCAPI.contains(&name) => Err((member.line, name.to_owned())),
                name if DATA.contains(&name) => Ok(()),
                name => prune(member, name),
            })
        }
    }
}

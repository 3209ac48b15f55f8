//! The project file's options, as the arguments that they stand for.

use std::any::TypeId;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use clap::builder::Resettable;
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command, CommandFactory};
use schemars::SchemaGenerator;
use serde_json::{Map, Value, json};

use super::{Cli, Failure};
use crate::plugins::PluginTable;
use crate::project::{self, Project, is_added_to};
use crate::settings::Settings;
use crate::settings::file::{Problem, UserFile};
use crate::steering::LinkEntry;
use crate::steering::OperationTable;
use crate::steering::rules::RuleText;
use crate::yaml::Node;

/// The commands that are about no project.
const INDEPENDENT: [&str; 4] = ["demo", "init", "completions", "version"];
/// The ids of the arguments that name an earlier run, which is where `out` says.
const EARLIER_RUN: [&str; 3] = ["run", "directory", "path"];

#[derive(clap::Args)]
#[command(next_help_heading = "Project file")]
struct ProjectOptions {
    /// The project file [default: restest.toml, here or above]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Lay the file's [profiles.NAME] over it
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// Use no project file
    #[arg(long, conflicts_with_all = ["config", "profile"])]
    no_config: bool,
}

/// The command line, with the options that choose a project file.
pub fn command() -> Command {
    Cli::command().mut_subcommands(|command| match INDEPENDENT.contains(&command.get_name()) {
        true => command,
        false => {
            let options = <ProjectOptions as clap::Args>::augment_args(Command::new(""));
            command.args(options.get_arguments())
        }
    })
}

/// The command line, with no argument required: the file may have it.
pub fn lenient() -> Command {
    let optional = |arg: Arg| arg.required(false).required_unless_present(Resettable::Reset);
    command().mut_subcommands(|command| command.mut_args(optional))
}

/// The project file, and the arguments with its options among them.
pub fn apply(
    typed: &ArgMatches,
    mut arguments: Vec<OsString>,
) -> Result<(Project, Vec<OsString>), Failure> {
    let Some((name, typed)) = typed.subcommand().filter(|(name, _)| !INDEPENDENT.contains(name))
    else {
        return Ok((Project::default(), arguments));
    };
    let mut all = lenient();
    all.build();
    let run = all.find_subcommand("run").expect("there is a run command");
    let keys: Vec<&str> = options(run).map(|(key, _)| key).collect();
    let Some(project) = open(typed, &keys)? else { return Ok((Project::default(), arguments)) };

    let command = all.find_subcommand(name).expect("it was parsed");
    let is_typed = |arg: &Arg| {
        let id = arg.get_id().as_str();
        typed.try_contains_id(id).is_ok()
            && typed.value_source(id) == Some(ValueSource::CommandLine)
    };
    let conflicts = |one: &Arg, other: &Arg| command.get_arg_conflicts_with(one).contains(&other);
    let (mut named, mut positional) = (Vec::new(), Vec::new());
    for arg in command.get_arguments() {
        let Some(key) = key_for(name, arg).filter(|key| keys.contains(key)) else { continue };
        let mut others = command.get_arguments().filter(|other| is_typed(other));
        let id = (key == "out" && arg.is_positional()).then(|| typed_id(typed, arg)).flatten();
        let is_overruled = is_typed(arg) && !is_added_to(key) && id.is_none()
            || others.any(|other| conflicts(arg, other) || conflicts(other, arg));
        if is_overruled || key == "settings" && project.settings()?.is_some() {
            continue;
        }
        let expanded = project.expanded(key);
        if expanded.is_err()
            && ["auth", "header"].contains(&key)
            && sends_nothing(name, typed, &project)
        {
            continue;
        }
        let mut words = match expanded? {
            Some(file) => words(&project, &file, key, arg)?,
            None if key == "out" && arg.is_positional() => vec!["restest-out".into()],
            None => continue,
        };
        if let Some(at) = id.and_then(|id| arguments.iter().position(|it| it == id)) {
            arguments.splice(at..at, words.drain(..));
        }
        if key == "header" {
            drop_replaced_headers(&mut words, typed);
        }
        if arg.is_positional() { &mut positional } else { &mut named }.extend(words);
    }
    // What is typed comes later, and so wins where the last of several counts.
    arguments.splice(2..2, named);
    arguments.extend(positional);
    Ok((project, arguments))
}

/// Not even a request for the document.
fn sends_nothing(command: &str, typed: &ArgMatches, project: &Project) -> bool {
    let written =
        || Some(project.expanded("document").ok()??.node(&["document"]).text()?.to_owned());
    let document = || typed.get_one::<String>("document").cloned().or_else(written);
    ["list", "sample"].contains(&command) && document().is_some_and(|it| !it.contains("://"))
}

/// What was typed in the place of an earlier run, if it is the id of a bug or a cause.
fn typed_id<'t>(typed: &'t ArgMatches, arg: &Arg) -> Option<&'t OsStr> {
    let first = typed.try_get_raw(arg.get_id().as_str()).ok()??.next()?;
    let (kind, _) = first.to_str()?.split_once('-')?;
    let is_an_id = kind.strip_prefix(['B', 'F'])?.bytes().all(|it| it.is_ascii_digit());
    (is_an_id && !Path::new(first).exists()).then_some(first)
}

fn open(typed: &ArgMatches, keys: &[&str]) -> Result<Option<Project>, Problem> {
    let profile = typed.get_one::<String>("profile").map(String::as_str);
    let path = match typed.get_one::<PathBuf>("config") {
        _ if typed.get_flag("no_config") => None,
        Some(path) => Some(path.clone()),
        None => project::find()?,
    };
    if path.is_none() && profile.is_some() {
        return Err(Problem::new("--profile", "there is no restest.toml here or above"));
    }
    path.map(|path| Project::read(&path, profile, keys)).transpose()
}

/// The keys of the file that are options, with those of `run` that they stand for.
fn options(run: &Command) -> impl Iterator<Item = (&str, &Arg)> {
    let is_about_the_command = |key: &str| {
        ["help", "version", "config", "profile", "no-config"].contains(&key)
            || key.starts_with("print-")
    };
    let all = run.get_arguments().filter_map(|arg| Some((key_for("run", arg)?, arg)));
    all.filter(move |(key, _)| !is_about_the_command(key))
}

fn key_for<'a>(command: &str, arg: &'a Arg) -> Option<&'a str> {
    match (command, arg.get_long(), arg.get_id().as_str()) {
        (_, None, "document") => Some("document"),
        (_, None, id) => EARLIER_RUN.contains(&id).then_some("out"),
        ("baseline", Some("to"), _) => Some("baseline"),
        // The ledger says where its resources are, which may not be where runs usually go.
        ("clean-up", Some("url"), _) => None,
        // Another command's `--out` must not overwrite the run that it reads.
        (_, Some("out"), _) if command != "run" => None,
        (_, long, _) => long,
    }
}

fn words(
    project: &Project,
    file: &UserFile,
    key: &str,
    arg: &Arg,
) -> Result<Vec<OsString>, Problem> {
    let node = file.node(&[key]);
    let problem = |node: &Node, message: String| Problem::new(file.place(node), message);
    let long = arg.get_long().map(|long| format!("--{long}"));
    if !arg.get_action().takes_values() {
        return match node.text() {
            Some("true") => Ok(long.map(OsString::from).into_iter().collect()),
            Some("false") => Ok(Vec::new()),
            _ => Err(problem(node, format!("{key} takes true or false"))),
        };
    }
    let items = node.items().filter(|_| takes_many(arg)).unwrap_or(std::slice::from_ref(node));
    let word = |item: &Node| {
        let expected = if takes_many(arg) { "a text, or a list of them" } else { "one value" };
        let text = item.text().ok_or_else(|| problem(item, format!("{key} takes {expected}")))?;
        check(arg, text).map_err(|why| problem(item, format!("{key}: {why}")))?;
        let is_path = arg.get_value_parser().type_id() == TypeId::of::<PathBuf>()
            || key == "document" && !text.contains("://");
        let mut word = OsString::from(long.as_ref().map_or(String::new(), |it| format!("{it}=")));
        word.push(if is_path {
            project.directory.join(text).into_os_string()
        } else {
            text.into()
        });
        Ok(word)
    };
    items.iter().map(word).collect()
}

fn takes_many(arg: &Arg) -> bool {
    matches!(arg.get_action(), ArgAction::Append)
}

/// Has the option's own parser judge a value, so that its refusal can be given a line.
fn check(arg: &Arg, text: &str) -> Result<(), String> {
    let alone = Arg::new("value").long("value").value_parser(arg.get_value_parser().clone());
    let alone = alone.value_delimiter(arg.get_value_delimiter()).ignore_case(true);
    let parsed = Command::new("").arg(alone).try_get_matches_from(["", &format!("--value={text}")]);
    parsed.map(drop).map_err(|error| {
        let known = arg.get_possible_values();
        let known: Vec<_> = known.iter().map(|value| value.get_name()).collect();
        match std::error::Error::source(&error) {
            Some(why) => why.to_string(),
            None if known.is_empty() => "expected a value".to_owned(),
            None => format!("expected one of {}", known.join(", ")),
        }
    })
}

/// Of two headers of one name, the profile's or the typed one counts.
fn drop_replaced_headers(words: &mut Vec<OsString>, typed: &ArgMatches) {
    let name = |header: &str| header.split(':').next().unwrap_or_default().trim().to_lowercase();
    let typed = typed.get_many::<String>("header").into_iter().flatten();
    let mut taken: rustc_hash::FxHashSet<_> = typed.map(|header| name(header)).collect();
    words.reverse();
    words.retain(|word| taken.insert(name(word.to_string_lossy().trim_start_matches("--header="))));
    words.reverse();
}

/// The JSON Schema of the file.
pub fn schema() -> Value {
    let mut all = command();
    all.build();
    let run = all.find_subcommand("run").expect("there is a run command");
    let mut keys: Map<_, _> = options(run).map(|(key, arg)| (key.into(), schema_of(arg))).collect();

    let settings =
        schemars::generate::SchemaSettings::default().with(|it| it.inline_subschemas = true);
    let mut generator = SchemaGenerator::new(settings);
    let by_name = |of| json!({"type": "object", "additionalProperties": of});
    let mut groups = Value::from(generator.subschema_for::<Settings>());
    if let Some(members) = groups["properties"].as_object_mut() {
        // Their references would lead nowhere from here.
        members.retain(|key, _| !key.contains('.'));
    }
    keys["settings"] = json!({"anyOf": [keys["settings"], groups]});
    keys.extend([
        ("operations".into(), by_name(generator.subschema_for::<OperationTable>())),
        (
            "inputs".into(),
            json!({"description": "The inputs of the workflows, by name.", "type": "object"}),
        ),
        ("plugins".into(), generator.subschema_for::<Vec<PluginTable>>().into()),
        ("links".into(), generator.subschema_for::<Vec<LinkEntry>>().into()),
        ("rules".into(), generator.subschema_for::<Vec<RuleText>>().into()),
        (
            "users".into(),
            json!({
                "description": "Users and how they sign in, as under `auth` in an auth file.",
                "type": "array",
                "items": {"type": "object", "required": ["name"]},
            }),
        ),
    ]);
    let keys_alone = json!({"$ref": "#/$defs/keys", "unevaluatedProperties": false});
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "restest.toml",
        "type": "object",
        "$ref": "#/$defs/keys",
        "properties": {"profiles": {"type": "object", "additionalProperties": keys_alone}},
        "unevaluatedProperties": false,
        "$defs": {"keys": {"type": "object", "properties": keys}},
    })
}

fn schema_of(arg: &Arg) -> Value {
    let known: Vec<_> =
        arg.get_possible_values().iter().map(|it| it.get_name().to_owned()).collect();
    let one = match known.is_empty() {
        _ if !arg.get_action().takes_values() => json!({"type": "boolean"}),
        true => json!({"type": ["string", "number"]}),
        false => json!({"enum": known}),
    };
    let mut schema = match takes_many(arg) {
        true => json!({"anyOf": [one, {"type": "array", "items": one}]}),
        false => one,
    };
    schema["description"] = arg.get_help().map(ToString::to_string).unwrap_or_default().into();
    schema
}

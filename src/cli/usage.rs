//! Parsing the command line, and refusing it without repeating a secret.

use std::ffi::OsString;

use clap::FromArgMatches;
use clap::error::{ContextKind, ContextValue, ErrorKind};

use super::exit::written;
use super::{Cli, Failure, argument_files, print, project, version};
use crate::project::Project;

/// Gives `None` if all that was asked for, help or the version, has been printed.
pub fn parse(arguments: Vec<OsString>) -> Result<Option<(Cli, Project)>, Failure> {
    let arguments = argument_files::expand(arguments.into_iter())?;
    let (project, arguments) = match project::lenient().try_get_matches_from(&arguments) {
        Ok(typed) => project::apply(&typed, arguments)?,
        Err(error) if !error.use_stderr() => (Project::default(), arguments),
        Err(error) => return refuse(&error, &arguments).map(|()| None),
    };
    let parsed = project::command().try_get_matches_from(&arguments);
    match parsed.and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(cli) => Ok(Some((cli, project))),
        Err(error) => refuse(&error, &arguments).map(|()| None),
    }
}

fn refuse(error: &clap::Error, arguments: &[OsString]) -> Result<(), Failure> {
    match error.kind() {
        ErrorKind::DisplayVersion => print(&version()).map(drop),
        ErrorKind::DisplayHelp => written(error.print()).map(drop),
        ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            written(error.print())?;
            Err(Failure::usage("name one of these commands"))
        }
        _ if may_repeat_a_secret(error, arguments) => Err(Failure::usage(
            "one argument was not expected, and is not repeated here since it may be a secret\n\
             write --auth KEY or --auth=KEY, in quotes if it has a space, and the API's address after --url",
        )),
        _ => Err(Failure::usage(error.to_string().trim_start_matches("error: "))),
    }
}

/// A key that is split at a space, starts with a dash or runs into its option is a stray word.
fn may_repeat_a_secret(error: &clap::Error, arguments: &[OsString]) -> bool {
    let stray = error.get(ContextKind::InvalidArg).or(error.get(ContextKind::InvalidSubcommand));
    let (
        ErrorKind::UnknownArgument | ErrorKind::InvalidSubcommand,
        Some(ContextValue::String(stray)),
    ) = (error.kind(), stray)
    else {
        return false;
    };
    let words: Vec<_> = arguments.iter().map(|word| word.to_string_lossy()).collect();
    let follows_the_option = words
        .windows(2)
        .any(|pair| matches!(&*pair[0], "--auth" | "--url") && pair[1].starts_with(stray));
    let has_key = words
        .iter()
        .any(|word| ["--auth", "--header", "-H"].iter().any(|option| word.starts_with(option)));
    let is_an_option = stray.starts_with("--") && !stray.starts_with("--auth") || stray == "--auth";
    follows_the_option
        || has_key && !is_an_option
        || stray.contains(['@', '?']) && !stray.starts_with('@')
}

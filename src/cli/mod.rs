//! From arguments to an exit code.
//!
//! A command is a file here with a `clap::Args` struct whose `execute` gives an [`Exit`], and one
//! line each in `Command` and `dispatch`. `options` has the groups of options that commands share.

pub mod argument_files;
mod base_url;
mod clean_up;
mod demo;
mod earlier_run;
mod early_signals;
mod exit;
mod export;
mod focus;
mod init;
pub mod list;
mod merge;
mod options;
pub mod project;
mod recheck;
mod replay;
mod reports;
mod run;
pub mod sample;
mod several_apis;
mod usage;
mod wait_for_api;

use std::ffi::OsString;
use std::time::Instant;

use clap::{Parser, Subcommand};
use exit::{Exit, Failure, print, say};

use crate::exchange::time::Clock;
use crate::project::Project;
use crate::report::screen::project_in_use;

#[derive(Parser)]
#[command(
    name = "restest",
    version,
    propagate_version = true,
    max_term_width = 110,
    about = "Tests a running REST API against its OpenAPI document",
    after_help = "Start with `restest demo`, then `restest run openapi.yaml --url http://localhost:8080`.\n\
                  @FILE among the arguments stands for the words in that file."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Test an API, and report where it crashed or broke its document
    Run(Box<run::RunCommand>),
    /// Test a small built-in API that has faults planted in it
    Demo(Box<demo::DemoCommand>),
    /// Write a restest.toml for a document, after which plain `restest run` works
    Init(Box<init::InitCommand>),
    /// Say why a run missed operations, and what to add to reach them
    Doctor(reports::DoctorCommand),
    /// Make further reports from a finished run
    Report(reports::ReportCommand),
    /// Accept a run's bugs as known, in a file for --baseline
    Baseline(reports::BaselineCommand),
    /// Join shards, seeds or several APIs into one run
    Merge(merge::MergeCommand),
    /// List a document's operations and its issues, sending nothing
    List(Box<list::ListCommand>),
    /// Send the steps of a run's bugs again, and say which are still there
    Replay(Box<replay::ReplayCommand>),
    /// Write a regression test for each error that a run found
    Export(export::ExportCommand),
    /// Delete what runs left behind, and put back the settings that they changed
    CleanUp(Box<clean_up::CleanUpCommand>),
    /// Judge a stored run again, by another document or other settings, sending nothing
    Recheck(Box<recheck::RecheckCommand>),
    /// Print requests for each operation, one JSON line each, and send none
    Sample(Box<sample::SampleCommand>),
    /// Print a script that completes restest's commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Print the version
    Version,
}

/// Runs the command that `arguments` name, of which the first is the program.
pub fn main(arguments: Vec<OsString>) -> u8 {
    let clock = start_clock();
    let outcome = std::panic::catch_unwind(|| match usage::parse(arguments)? {
        Some((cli, project)) => dispatch(cli.command, &project, clock),
        None => Ok(0),
    });
    let crashed = |_| Err(Failure::broken("this is a bug in restest, and no verdict on the API"));
    outcome.unwrap_or_else(crashed).unwrap_or_else(|failure| {
        say(&failure.message);
        failure.code
    })
}

fn dispatch(command: Command, project: &Project, clock: Clock) -> Exit {
    // A run has it in its opening lines. The others' standard output may be a file's content.
    if let Some(file) = project.name().filter(|_| !matches!(command, Command::Run(_))) {
        say(&project_in_use(file, project.profile.as_deref()));
    }
    match command {
        Command::Run(command) => command.execute(project, clock),
        Command::Demo(command) => command.execute(clock),
        Command::Init(command) => command.execute(),
        Command::Doctor(command) => command.execute(),
        Command::Report(command) => command.execute(),
        Command::Baseline(command) => command.execute(),
        Command::Merge(command) => command.execute(),
        Command::List(command) => command.execute(project),
        Command::Replay(command) => command.execute(project, clock),
        Command::Export(command) => command.execute(),
        Command::CleanUp(command) => command.execute(project, clock),
        Command::Recheck(command) => command.execute(project, clock),
        Command::Sample(command) => command.execute(project),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut project::command(), "restest", &mut script);
            print(&String::from_utf8_lossy(&script))
        }
        Command::Version => print(&version()),
    }
}

fn start_clock() -> Clock {
    Clock { started: Instant::now(), started_at: jiff::Timestamp::now() }
}

fn version() -> String {
    use std::env::consts::{ARCH, OS};
    format!("restest-rs {}\nnative binary, {OS} {ARCH}\n", env!("CARGO_PKG_VERSION"))
}

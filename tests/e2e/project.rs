//! What a team teaches restest: `restest.toml`, and the rules, workflows and plugins that it names.

mod file;
mod manual;
mod plugins;
pub mod rules;
pub mod shop;
pub mod workflows;

use serde_json::Value;

use crate::support::{Finished, Restest, Server};

/// A command in a folder whose project file has these lines after the shop's document and address.
fn in_project(server: &Server, lines: &str, arguments: &[&str]) -> Restest {
    let file = format!("document = \"api.json\"\nurl = \"{}\"\n{lines}", server.url);
    Restest::command(arguments)
        .file("api.json", shop::document().to_string())
        .file("restest.toml", file)
}

pub fn run(server: &Server, lines: &str) -> Restest {
    in_project(server, lines, &["run"])
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}

/// Refused with these words, before any request.
#[track_caller]
fn assert_refused(command: Restest, server: &Server, words: &str) {
    assert_has(&command.requests(1).finish().exits(2).stderr, words);
    assert!(server.seen().is_empty());
}

/// In nothing that a run said or wrote.
#[track_caller]
fn assert_hidden(run: &Finished, secret: &str) {
    let files = run.path("restest-out").read_dir().unwrap().map(|file| file.unwrap().path());
    let files = files.filter_map(|path| std::fs::read(path).ok());
    let texts = files.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    for text in texts.chain([run.stdout.clone(), run.stderr.clone()]) {
        assert!(!text.contains(secret), "{secret} is shown");
    }
}

fn bugs(run: &Finished, code: u16) -> Vec<Value> {
    let all = run.report()["bugs"].as_array().unwrap().clone();
    all.into_iter().filter(|bug| bug["code"] == code).collect()
}

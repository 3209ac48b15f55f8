//! The real binary, in a scratch folder.

use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::Server;

/// An OpenAPI 3.0 document with these paths.
pub fn document(paths: Value) -> Value {
    json!({"openapi": "3.0.3", "info": {"title": "Test", "version": "1"}, "paths": paths})
}

pub struct Restest {
    folder: TempDir,
    arguments: Vec<String>,
    variables: Vec<(String, String)>,
    /// Where in the folder it runs.
    within: String,
}

impl Restest {
    pub fn command(arguments: &[&str]) -> Self {
        let folder = TempDir::new().unwrap();
        Self::in_folder(folder).args(arguments)
    }

    fn in_folder(folder: TempDir) -> Self {
        Self { folder, arguments: Vec::new(), variables: Vec::new(), within: String::new() }
    }

    pub fn within(self, directory: &str) -> Self {
        std::fs::create_dir_all(self.path(directory)).unwrap();
        Self { within: directory.to_owned(), ..self }
    }

    /// `restest run api.json` against the server, with the default budget.
    pub fn run(document: &Value, server: &Server) -> Self {
        Self::command(&["run", "api.json", "--url", &server.url])
            .file("api.json", document.to_string())
    }

    pub fn args(mut self, arguments: &[&str]) -> Self {
        self.arguments.extend(arguments.iter().map(|word| word.to_string()));
        self
    }

    pub fn set(self, setting: &str) -> Self {
        self.args(&["--set", setting])
    }

    /// Ends the run after this many requests, however slow the machine is.
    pub fn requests(self, count: usize) -> Self {
        self.env("RESTEST_CHECKS_SETTLE_TIME", "5ms")
            .set("schedule.stopAfterRequests=true")
            .set(&format!("schedule.requestsBeforeStopping={count}"))
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// A command that draws at random gets a fixed seed unless it has one, so that tests repeat.
    fn seeded_arguments(&self) -> Vec<&str> {
        let mut words: Vec<&str> = self.arguments.iter().map(String::as_str).collect();
        if matches!(words[..], ["run" | "demo" | "sample", ..]) && !words.contains(&"--seed") {
            words.insert(1, "--seed=1");
        }
        words
    }

    pub fn spawn(&self) -> Child {
        Command::new(env!("CARGO_BIN_EXE_restest"))
            .args(self.seeded_arguments())
            .current_dir(self.path(&self.within))
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap_or_default())
            .envs(self.variables.iter().cloned())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    }

    pub fn finish(self) -> Finished {
        let child = self.spawn();
        self.wait(child)
    }

    /// Sends a signal to the child, then waits for it.
    pub fn signal(self, child: Child, signal: i32) -> Finished {
        // SAFETY: `kill` takes plain numbers, and the child has not been waited for.
        unsafe { libc::kill(child.id() as i32, signal) };
        self.wait(child)
    }

    pub fn wait(self, child: Child) -> Finished {
        let output = child.wait_with_output().unwrap();
        Finished {
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
            folder: self.folder,
        }
    }
}

#[derive(Debug)]
pub struct Finished {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
    folder: TempDir,
}

impl Finished {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}\n{}", self.stdout, self.stderr);
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        let text = std::fs::read_to_string(self.path(name));
        text.unwrap_or_else(|error| panic!("{name}: {error}\n{}\n{}", self.stdout, self.stderr))
    }

    #[track_caller]
    pub fn report(&self) -> Value {
        serde_json::from_str(&self.read("restest-out/report.json")).unwrap()
    }

    /// Another command in the same folder.
    pub fn then(self, arguments: &[&str]) -> Restest {
        Restest::in_folder(self.folder).args(arguments)
    }
}

/// An operation's row in a report.
#[track_caller]
pub fn row<'r>(report: &'r Value, name: &str) -> &'r Value {
    report["operations"].as_array().unwrap().iter().find(|row| row["operation"] == name).unwrap()
}

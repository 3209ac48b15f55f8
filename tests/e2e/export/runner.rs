//! Running an exported test with the program that it is for.

use std::path::PathBuf;
use std::process::Command;

use crate::support::{Finished, Server};

pub const LANGUAGES: [&str; 4] = ["sh", "pytest", "hurl", "arazzo"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Passes,
    Fails,
    CannotTell,
}

pub struct Exported {
    language: &'static str,
    file: Option<PathBuf>,
    pub has_gap: bool,
    has_leave: bool,
}

impl Exported {
    #[track_caller]
    pub fn of(run: &Finished, id: &str, language: &'static str) -> Self {
        let mut export = Command::new(env!("CARGO_BIN_EXE_restest"));
        export.args(["export", "restest-out", id, "--as", language, "--to", "tests"]);
        let output = export.current_dir(run.path(".")).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        let has_gap = said.contains(id) && said.contains("could not be exported");
        assert_eq!(output.status.code(), Some(if has_gap { 3 } else { 0 }), "{said}");
        print!("{said}");
        let name = match language {
            "pytest" => format!("test_{}.py", id.to_lowercase().replace('-', "_")),
            "arazzo" => format!("bug-{id}.arazzo.yaml"),
            ending => format!("bug-{id}.{ending}"),
        };
        let file = Some(run.path("tests").join(name)).filter(|file| file.exists());
        assert_eq!(file.is_none(), has_gap && language == "arazzo");
        Self { language, file, has_gap, has_leave: false }
    }

    pub fn with_leave(self) -> Self {
        Self { has_leave: true, ..self }
    }

    pub fn text(&self) -> String {
        self.file.iter().map(|file| std::fs::read_to_string(file).unwrap()).collect()
    }

    #[track_caller]
    pub fn never_passes(&self, server: &Server, keys: &[&str]) {
        if self.file.is_some() {
            self.ends(Ending::CannotTell, &server.url, keys);
        }
    }

    #[track_caller]
    pub fn ends(&self, expected: Ending, url: &str, keys: &[&str]) {
        let file = self.file.as_ref().unwrap();
        let mut variables = vec![("API_URL", url)];
        variables.extend(["API_AUTH", "API_AUTH_2"].into_iter().zip(keys.iter().copied()));
        variables.extend(self.has_leave.then_some(("API_DISPOSABLE", "yes")));
        let pairs = variables.iter().map(|(name, value)| format!("{name}={value}"));
        let (program, arguments): (_, Vec<String>) = match self.language {
            "sh" => ("sh", Vec::new()),
            "pytest" => ("pytest", ["-q", "-p", "no:cacheprovider"].map(String::from).into()),
            "hurl" => ("hurl", pairs.flat_map(|pair| ["--variable".to_owned(), pair]).collect()),
            _ => {
                let letters: String = std::iter::repeat_with(fastrand::lowercase).take(4).collect();
                let random = format!(
                    "letters={letters},capitals={},digits={}",
                    letters.to_uppercase(),
                    fastrand::u16(1111..9999)
                );
                let inputs = pairs.chain([random]).map(|pair| format!("--input={pair}"));
                // Only the workflow's own criteria are to count.
                let checks = r#"--severity={"SCHEMA_CHECK":"off","STATUS_CODE_CHECK":"off","CONTENT_TYPE_CHECK":"off"}"#;
                let first =
                    ["respect".to_owned(), format!("--server=api={url}"), checks.to_owned()];
                ("redocly", first.into_iter().chain(inputs).collect())
            }
        };
        let mut command = Command::new(program);
        command.args(arguments).arg(file.file_name().unwrap()).current_dir(file.parent().unwrap());
        let quiet = [
            ("REDOCLY_TELEMETRY", "off"),
            ("REDOCLY_SUPPRESS_UPDATE_NOTICE", "true"),
            ("NO_COLOR", "1"),
        ];
        let output =
            command.envs(variables).envs(quiet).env("no_proxy", "*").output().expect(program);
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        // Redocly also lists the steps whose ignored checks failed.
        let has_failed = |name: &str| {
            let mut steps = said.split("stepId - ").skip(1);
            steps
                .find(|it| it.contains("✗ success criteria"))
                .is_some_and(|it| it.starts_with(name))
        };
        let ending = match (self.language, output.status.code()) {
            (_, Some(0)) => Some(Ending::Passes),
            ("sh" | "pytest", Some(1)) | ("hurl", Some(4)) => Some(Ending::Fails),
            ("arazzo", Some(1)) if has_failed("check") => Some(Ending::Fails),
            ("arazzo", Some(1)) if has_failed("setUp") => Some(Ending::CannotTell),
            (_, Some(3)) => Some(Ending::CannotTell),
            _ => None,
        };
        let text = self.text();
        let steps = text.split("\nset -eu").next().unwrap();
        assert_eq!(ending, Some(expected), "{steps}\n{said}");
        assert!(keys.iter().all(|key| !said.contains(key)), "{said}");
    }
}

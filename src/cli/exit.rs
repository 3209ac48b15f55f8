//! How a command ends, and how it speaks.

use std::fmt::Display;
use std::io::{ErrorKind, Write};

use crate::settings::file::Problem;
use crate::text::printable;

/// The exit code, or why the command could not do its work.
pub type Exit = Result<u8, Failure>;

#[derive(Debug)]
pub struct Failure {
    pub code: u8,
    pub message: String,
}

impl Failure {
    /// A bad command line, or a bad file that it names. Nothing was sent.
    pub fn usage(message: impl Display) -> Self {
        Self { code: 2, message: message.to_string() }
    }

    /// No document, no address, nothing to test or nowhere to write.
    pub fn nothing_tested(message: impl Display) -> Self {
        Self { code: 3, message: message.to_string() }
    }

    /// The tool itself failed.
    pub fn broken(message: impl Display) -> Self {
        Self { code: 4, message: message.to_string() }
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self::usage(problem)
    }
}

/// Writes a command's result to standard output. A reader that has left is a normal end.
pub fn print(text: &str) -> Exit {
    let mut out = std::io::stdout().lock();
    written(out.write_all(text.as_bytes()).and_then(|()| out.flush()))
}

/// The end of a command whose writing to standard output went like this.
pub fn written(result: std::io::Result<()>) -> Exit {
    match result {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::broken(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(0),
    }
}

/// Tells the user of a problem, on standard error.
pub fn say(message: &str) {
    for line in message.lines().filter(|line| !line.trim().is_empty()) {
        // If standard error is closed, there is nobody left to tell.
        let _ = writeln!(std::io::stderr(), "restest: {}", printable(line));
    }
}

//! A file that the user hands over, and problems that point into it.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde_path_to_error::Segment;

use crate::text::{decode, did_you_mean, printable};
use crate::yaml::{self, Node};

const MOST_CHARACTERS: usize = 3_000_000;

/// Something wrong with what the user gave: where, what, and the way out.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub struct Problem {
    /// Such as `plan.yaml:12` or `--exclude`.
    pub place: String,
    pub message: String,
}

impl Problem {
    pub fn new(place: impl fmt::Display, message: impl Into<String>) -> Self {
        Self { place: place.to_string(), message: message.into() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", printable(&self.place), printable(&self.message))
    }
}

/// Reads a file or a pipe of text, however it was saved.
pub fn read_text(path: &Path) -> Result<String, Problem> {
    let problem = |message| Problem::new(path.display(), message);
    // No character takes more than four bytes, so this is enough to see that there are too many.
    let most_bytes = 4 * (MOST_CHARACTERS as u64 + 2);
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(most_bytes).read_to_end(&mut bytes))
        .map_err(|error| problem(format!("cannot be read: {error}; check the path")))?;
    let too_long = || format!("has more than {MOST_CHARACTERS} characters; is it the right file?");
    let is_cut = bytes.len() as u64 == most_bytes;
    let text = if is_cut { Err(too_long()) } else { decode(&bytes) }.map_err(problem)?;
    if text.chars().count() > MOST_CHARACTERS {
        return Err(problem(too_long()));
    }
    Ok(text.into_owned())
}

/// A parsed YAML or JSON file.
#[derive(Clone, Debug)]
pub struct UserFile {
    /// The path as it was typed.
    pub name: String,
    pub root: Node,
}

impl UserFile {
    pub fn read(path: &Path) -> Result<Self, Problem> {
        Self::parse(&path.display().to_string(), &read_text(path)?)
    }

    pub fn parse(name: &str, text: &str) -> Result<Self, Problem> {
        let root = yaml::parse(text)
            .map_err(|(line, message)| Problem::new(format!("{name}:{line}"), message))?;
        let name = name.to_owned();
        Ok(Self { name, root })
    }

    /// `file:line` of a node.
    pub fn place(&self, node: &Node) -> String {
        format!("{}:{}", self.name, node.line)
    }

    /// The node at `path`, or else the nearest one above it.
    pub fn node(&self, path: &[&str]) -> &Node {
        let mut node = &self.root;
        for step in path {
            match node.get(step) {
                Some(child) => node = child,
                None => break,
            }
        }
        node
    }

    pub fn problem(&self, path: &[&str], message: impl Into<String>) -> Problem {
        Problem::new(self.place(self.node(path)), message)
    }

    /// Reads the whole file as a `T`.
    pub fn to<T: DeserializeOwned>(&self) -> Result<T, Problem> {
        // serde would quote the whole of a file that was named by mistake.
        if self.root.members().is_none() {
            return Err(
                self.problem(&[], "expected a map of names and values; is it the right file?")
            );
        }
        serde_path_to_error::deserialize(self.root.to_value()).map_err(|error| {
            let steps: Vec<String> = error
                .path()
                .iter()
                .map(|segment| match segment {
                    Segment::Seq { index } => index.to_string(),
                    named => named.to_string(),
                })
                .collect();
            let steps: Vec<&str> = steps.iter().map(String::as_str).collect();
            let message = in_plain_words(&error.inner().to_string());
            match steps[..] {
                [] => self.problem(&steps, message),
                _ => self.problem(&steps, format!("{}: {message}", error.path())),
            }
        })
    }
}

/// Rewords serde's message for someone who has written YAML rather than Rust.
fn in_plain_words(message: &str) -> String {
    let mut names = message.split('`').skip(1).step_by(2);
    let advice = match names.next() {
        Some(word) if message.starts_with("unknown ") => did_you_mean(word, names),
        _ => String::new(),
    };
    let reworded = [
        ("unknown field", "unknown member"),
        ("missing field", "missing member"),
        ("unknown variant", "unknown word"),
        ("invalid type:", "found"),
        ("invalid value:", "found"),
        ("found sequence", "found a list"),
        ("found map", "found a map"),
        ("found unit value", "found null"),
        ("expected string or map", "expected a word"),
        ("expected a sequence", "expected a list"),
        ("expected u32", "expected a whole number"),
        ("expected f64", "expected a number"),
        ("expected a boolean", "expected true or false"),
        ("`", "\""),
    ]
    .iter()
    .fold(message.to_owned(), |text, (from, to)| text.replace(from, to));
    match reworded.split_once("expected struct") {
        Some((start, _)) => format!("{start}expected a map of names and values"),
        None => reworded + &advice,
    }
}

//! Where in the document's text each operation stands.

use super::{Api, Operation};
use crate::yaml;

const LEVEL_OF_AN_OPERATION: usize = 3;

impl Api {
    /// For each operation, its line in the main file, counted from 1; or that of its path, if the
    /// operation is in another file. It reads the whole text again, and JSON is YAML too.
    pub fn operation_lines(&self) -> Vec<Option<usize>> {
        let root =
            yaml::parse_down_to(&self.text, LEVEL_OF_AN_OPERATION).ok().map(|(root, _)| root);
        let line = |operation: &Operation| {
            let mut sections = ["paths", "x-ms-paths"].into_iter();
            let item = sections.find_map(|key| root.as_ref()?.get(key)?.get(&operation.path))?;
            Some(item.get(&operation.method.as_str().to_lowercase()).unwrap_or(item).line)
        };
        self.operations.iter().map(line).collect()
    }
}

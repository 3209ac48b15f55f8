//! Telling our files from another tool's that have the same names.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::folder::{PAGE, REPORT, STORE};
use crate::run::Format;

/// Past a SQLite file's first page, which holds its tables.
const BYTES_READ: u64 = 20 << 10;

/// Whether a run wrote the file of this name. To mention the tool is not enough: notes on a run do.
pub fn is_ours(folder: &Path, name: &str) -> bool {
    let text = start_of(&folder.join(name));
    let is = |format: Format| name == format.file_name();
    match name {
        REPORT => text.starts_with(r#"{"tool":{"name":"restest-rs","#),
        PAGE => text.contains(r#"<metaname="generator"content="restest-rs">"#),
        STORE => {
            // A run of 0.1.0 that was killed early left its table in the log.
            let text = text + &start_of(&folder.join(format!("{STORE}-wal")));
            text.starts_with("SQLiteformat3")
                && text.contains("TABLEinteraction(idTEXTPRIMARYKEYNOTNULL,test_caseTEXTNOTNULL,")
                && text.contains("elapsed_nanosINTEGERNOTNULL,documentTEXTNOTNULL)")
        }
        _ if is(Format::Junit) => text.contains(r#"?><testsuitesname="restest-rs"tests="#),
        _ if is(Format::Sarif) => {
            text.contains(r#""runs":[{"tool":{"driver":{"name":"restest-rs""#)
        }
        _ if is(Format::Har) => text.contains(r#""creator":{"name":"restest-rs""#),
        _ if is(Format::Markdown) => text.starts_with("<!--Writtenbyrestest-rs-->"),
        _ if is(Format::Wfc) => text.contains(r#""toolName":"restest-rs""#),
        _ => false,
    }
}

/// Refuses a name that something not ours has. An empty file holds nothing to lose.
pub fn check_free(folder: &Path, name: &str) -> Result<(), String> {
    let path = folder.join(name);
    match path.symlink_metadata() {
        Ok(file) if !(file.is_file() && file.len() == 0 || is_ours(folder, name)) => Err(format!(
            "{} could not be written: it is there already, and restest-rs did not write it; move \
             it, or choose another folder with --out",
            path.display()
        )),
        _ => Ok(()),
    }
}

/// With no white space. It is empty for what is no readable file, since opening a pipe would block.
fn start_of(path: &Path) -> String {
    let mut start = Vec::new();
    if path.is_file() {
        let _ = File::open(path).and_then(|file| file.take(BYTES_READ).read_to_end(&mut start));
    }
    String::from_utf8_lossy(&start).split_whitespace().collect()
}

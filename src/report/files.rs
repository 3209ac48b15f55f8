//! Writing a report's files, and reading ours back.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Verdict;
use super::folder::{PAGE, REPORT, STORE, file_name, write_whole};
use super::model::{Report, SCHEMA};
use crate::run::Run;
use crate::text;

const LARGEST_FILE: u64 = 1 << 30;

/// A file that is in place.
#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
pub struct Written {
    pub path: PathBuf,
    pub bytes: u64,
}

/// Writes every file that the run asks for; of an interim report, only the JSON and the page.
///
/// A file that cannot be written is a failure of the tool, so it changes the report's verdict.
pub fn write_files(run: &Run, report: &mut Report) -> Vec<Written> {
    let directory = &run.output.directory;
    let (mut written, failures) = attempt(run, report, directory);
    if !failures.is_empty() {
        failures.into_iter().for_each(|failure| report.fail(failure));
        // Those that were written hold a verdict which is no longer true. They also take room.
        if report.verdict != Verdict::Unfinished {
            written.iter().for_each(|file| drop(std::fs::remove_file(&file.path)));
            written = attempt(run, report, directory).0;
            if !written.iter().any(|file| file.path.ends_with(REPORT)) {
                let seconds = report.created_at.0.as_second();
                let refuge = format!("restest-{seconds}-{}.json", std::process::id());
                written.extend(save(&std::env::temp_dir().join(refuge), |to| json(report, to)));
            }
        }
    }
    let store = directory.join(STORE);
    let stored = store.metadata().ok().filter(|_| run.output.store);
    written.extend(stored.map(|file| Written { path: store, bytes: file.len() }));
    written
}

fn attempt(_run: &Run, report: &Report, directory: &Path) -> (Vec<Written>, Vec<String>) {
    let is_interim = report.verdict == Verdict::Unfinished;
    let results = vec![save(&directory.join(REPORT), |to| {
        json(report, to)?;
        // An interim report is there for a machine that loses power.
        if is_interim { to.flush().and_then(|()| to.get_ref().sync_data()) } else { Ok(()) }
    })];
    let failures = results.iter().filter_map(|result| result.clone().err()).collect();
    (results.into_iter().flatten().collect(), failures)
}

/// The files that the run asks for and that are not there.
pub fn missing(run: &Run) -> Vec<&'static str> {
    let formats = run.output.formats.iter().map(|&format| file_name(format));
    let wanted =
        [REPORT].into_iter().chain(run.settings.report.html.then_some(PAGE)).chain(formats);
    wanted.filter(|name| !run.output.directory.join(name).exists()).collect()
}

pub fn save(
    path: &Path,
    content: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> Result<Written, String> {
    match write_whole(path, content) {
        Ok(bytes) => Ok(Written { path: path.to_owned(), bytes }),
        Err(error) => Err(format!("{} could not be written: {error}", path.display())),
    }
}

pub fn json(value: &impl Serialize, to: &mut impl Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *to, value)?;
    writeln!(to)
}

/// Reads a `report.json`, given the file or its folder.
pub fn read(path: &Path) -> Result<Report, String> {
    let file = if path.is_dir() { path.join(REPORT) } else { path.to_owned() };
    read_json(&file).map_err(|problem| {
        format!("{problem}; give the --out folder of a `restest run`, or its {REPORT}")
    })
}

/// Reads a JSON file of ours.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, String> {
    #[derive(Deserialize)]
    #[serde(expecting = "an object")]
    struct Versioned {
        schema: u32,
    }

    let shown = path.display();
    let too_large = || format!("{shown} is larger than {} MiB", LARGEST_FILE >> 20);
    let unreadable = |error: io::Error| format!("cannot read {shown}: {error}");
    let file = File::open(path).map_err(unreadable)?;
    if file.metadata().map_err(unreadable)?.len() > LARGEST_FILE {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    file.take(LARGEST_FILE).read_to_end(&mut bytes).map_err(unreadable)?;
    let text = text::decode(&bytes);
    let malformed = |error: serde_json::Error| format!("{shown}: {error}");
    match serde_json::from_str(&text).map_err(malformed)? {
        Versioned { schema: SCHEMA } => serde_json::from_str(&text).map_err(malformed),
        Versioned { schema } => {
            Err(format!("{shown} is in format {schema}, and this restest reads format {SCHEMA}"))
        }
    }
}

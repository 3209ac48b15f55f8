//! Writing a report's files, and reading ours back.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::folder::{PAGE, REPORT, STORE, remove, reports_of, write_whole};
use super::formats::html;
use super::marks::check_free;
use super::model::{BugRow, Need, Report, SCHEMA};
use super::{Verdict, earlier};
use crate::run::{Format, Run};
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
    if !directory.is_dir() {
        let shown = directory.display();
        report.fail(format!("{shown} vanished during the run, with all that was in it"));
    }
    // Finding the lines reads the document again, which is too slow for the run's own thread.
    if report.verdict != Verdict::Unfinished {
        for (row, line) in report.operations.iter_mut().zip(run.api.operation_lines()) {
            row.line = line;
        }
    }
    let (mut written, failures) = attempt(run, report);
    let has_failed = !failures.is_empty();
    failures.into_iter().for_each(|failure| report.fail(failure));
    if has_failed && report.verdict != Verdict::Unfinished {
        // What was written holds a verdict that is no longer true.
        written.iter().for_each(|file| drop(remove(&file.path)));
        written = attempt(run, report).0;
        if written.first().is_none_or(|file| file.path != directory.join(REPORT)) {
            let seconds = report.created_at.0.as_second();
            let refuge = format!("restest-{seconds}-{}.json", std::process::id());
            written.extend(save(&std::env::temp_dir().join(refuge), |to| json(report, to)));
        }
    }
    // If this fails, they are only kept for longer.
    let _ = earlier::forget(directory, report);
    let store = directory.join(STORE);
    let stored = store.metadata().ok().filter(|_| run.output.store);
    written.extend(stored.map(|file| Written { path: store, bytes: file.len() }));
    written
}

/// The files written, and the failures.
fn attempt(run: &Run, report: &Report) -> (Vec<Written>, Vec<String>) {
    let output = &run.output;
    let folder = &output.directory;
    let is_interim = report.verdict == Verdict::Unfinished;
    let mut results = vec![save_in(folder, REPORT, |to| {
        json(report, to)?;
        // An interim report is there for a machine that loses power.
        if is_interim { to.flush().and_then(|()| to.get_ref().sync_data()) } else { Ok(()) }
    })];
    if run.settings.report.html {
        results.push(save_in(folder, PAGE, |to| html::write(report, to)));
    }
    if !is_interim {
        for format in Format::value_variants().iter().filter(|one| output.formats.contains(one)) {
            results.push(save_in(folder, format.file_name(), |to| format.write(report, to)));
        }
    }
    let failures = results.iter().filter_map(|result| result.clone().err()).collect();
    (results.into_iter().flatten().collect(), failures)
}

/// The files that the run asks for and that are not there.
pub fn missing(run: &Run) -> Vec<&'static str> {
    reports_of(run).filter(|name| !run.output.directory.join(name).exists()).collect()
}

/// Writes one of a run's reports, unless another tool's file has its name.
pub fn save_in(
    folder: &Path,
    name: &str,
    content: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> Result<Written, String> {
    check_free(folder, name)?;
    save(&folder.join(name), content)
}

/// Writes a file whole or not at all.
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

pub fn report_file(path: &Path) -> PathBuf {
    if path.is_dir() { path.join(REPORT) } else { path.to_owned() }
}

/// Reads a `report.json`, given the file or its folder.
pub fn read(path: &Path) -> Result<Report, String> {
    let with_bugs = |report: Report| match report.bugs.is_empty() {
        true => Report { bugs: BugRow::of_older(&report.causes), ..report },
        false => report,
    };
    // The first release did not say what a fix needs.
    let with_needs = |mut report: Report| {
        let fixes = report.fixes.iter_mut().filter(|fix| fix.needs == Need::Unknown);
        fixes.for_each(|fix| fix.needs = Need::of_older(fix.reason));
        report
    };
    read_json(&report_file(path), SCHEMA).map(with_bugs).map(with_needs).map_err(|problem| {
        match earlier::kept(path) {
            Some(kept) => format!("{problem}; an earlier run's report is in {}", kept.display()),
            None => format!("{problem}; give the --out folder of a `restest run`, or its {REPORT}"),
        }
    })
}

/// Reads a JSON file of ours.
pub fn read_json<T: DeserializeOwned>(path: &Path, newest: u32) -> Result<T, String> {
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
    let text = text::decode(&bytes).map_err(|why| format!("{shown}: {why}"))?;
    let malformed = |error: serde_json::Error| format!("{shown}: {error}");
    match serde_json::from_str(&text).map_err(malformed)? {
        Versioned { schema } if (1..=newest).contains(&schema) => {
            serde_json::from_str(&text).map_err(malformed)
        }
        Versioned { schema } => Err(format!(
            "{shown} is in format {schema}, and this restest reads up to format {newest}"
        )),
    }
}

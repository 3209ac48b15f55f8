//! A merged run's folder: the reports of the whole, and a copy of each run in it.
//!
//! With the copies, `recheck`, `clean-up` and a further `merge` need nothing but this folder.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::focus::Shard;
use crate::report::folder::{PAGE, REPORT, STORE, remove};
use crate::report::formats::html;
use crate::report::marks::is_ours;
use crate::report::{Claim, Report, Written, earlier, files, json, read, report_file};
use crate::run::Format;
use crate::safety::ledger::LEDGER;

pub const PARTS: &str = "restest-parts";

/// One run, which is not itself a merged one.
pub struct Part {
    /// Where it was first read from, as typed.
    pub source: String,
    /// Where its store and ledger are, if they are to go with it.
    pub folder: Option<PathBuf>,
    pub report: Report,
}

impl Part {
    /// The same wherever the run's files are moved, and different for any other run.
    pub fn name(&self) -> String {
        let Report { timeline, run, api, .. } = &self.report;
        let shard = self.shard().map(ToString::to_string);
        let identity = format!("{:?} {} {} {shard:?}", timeline.started_at, run.seed, api.base_url);
        let started = timeline.started_at.0.strftime("%Y%m%d-%H%M%S");
        format!("{started}-{:08x}", crc32fast::hash(identity.as_bytes()))
    }

    pub fn shard(&self) -> Option<&Shard> {
        self.report.run.focus.as_ref()?.shard.as_ref()
    }
}

/// The run at a path or, if that is a merged one, the runs in it and what it could not read.
pub fn read_parts(path: &Path) -> Result<(Vec<Part>, Vec<String>), String> {
    let (report, folder) = (read(path)?, report_file(path).with_file_name("."));
    let Some(merged) = report.merged else {
        let part = Part { source: path.display().to_string(), folder: Some(folder), report };
        return Ok((vec![part], Vec::new()));
    };
    let parts = merged.runs.into_iter().map(|run| {
        // A report may come from anyone, so it must not lead out of its folder.
        let name = Path::new(&run.part).file_name().unwrap_or_default();
        let folder = folder.join(PARTS).join(name);
        let report = read(&folder.join(REPORT))
            .map_err(|why| format!("a merged run needs its folder {PARTS}: {why}"))?;
        Ok(Part { source: run.source, folder: Some(folder), report })
    });
    Ok((parts.collect::<Result<_, String>>()?, merged.unreadable))
}

/// Also those of earlier merges into this folder, whose ledgers stay.
pub fn part_folders(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder.join(PARTS)).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|it| it.is_dir()));
    let mut folders: Vec<_> = folders.map(|entry| entry.path()).collect();
    folders.sort();
    folders
}

/// Guards the folder, and keeps an earlier run in it, as a run does.
pub fn write(
    folder: &Path,
    report: &Report,
    parts: &[Part],
    formats: &[Format],
) -> Result<Vec<Written>, String> {
    let names = [REPORT, PAGE].into_iter().chain(formats.iter().map(|it| it.file_name()));
    let _claim = Claim::of_folder(folder, names)?;
    let copy_of = |part: &Part| folder.join(PARTS).join(part.name());
    for part in parts {
        let copy = copy_of(part);
        files::save_in(&copy, REPORT, |to| json(&part.report, to))?;
        for name in [STORE, LEDGER] {
            let from = part.folder.as_ref().map(|it| it.join(name)).filter(|it| it.is_file());
            // A ledger that is there already knows what has been cleaned up since.
            if let Some(from) = from.filter(|_| !copy.join(name).exists()) {
                copy_whole(&from, &copy.join(name))
                    .map_err(|error| format!("{} could not be copied: {error}", from.display()))?;
            }
        }
    }
    let mut written = vec![
        files::save_in(folder, REPORT, |to| json(report, to))?,
        files::save_in(folder, PAGE, |to| html::write(report, to))?,
    ];
    for format in formats {
        written.push(files::save_in(folder, format.file_name(), |to| format.write(report, to))?);
    }
    // If any of this fails, the files are only kept for longer.
    let _ = earlier::forget(folder, report);
    let is_stale = |old: &PathBuf| parts.iter().all(|part| copy_of(part) != *old);
    let stale = part_folders(folder).into_iter().filter(is_stale);
    for old in stale.filter(|_| earlier::kept(folder).is_none()) {
        for name in [STORE, REPORT].into_iter().filter(|name| is_ours(&old, name)) {
            let _ = remove(&old.join(name));
        }
        let _ = fs::remove_dir(old);
    }
    Ok(written)
}

/// It keeps the file's permissions, since a ledger is for its owner alone.
fn copy_whole(from: &Path, to: &Path) -> io::Result<()> {
    let partial = to.with_added_extension("restest-partial");
    remove(&partial)?;
    fs::copy(from, &partial)?;
    fs::rename(partial, to)
}

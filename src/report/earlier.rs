//! The files of earlier runs: moved aside when a run starts, and deleted when it has a good report.
//!
//! A run's files move together, so that no folder holds one run's report and another's store.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use clap::ValueEnum;

use super::folder::{PAGE, REPORT, STORE, remove};
use super::marks::{check_free, is_ours};
use super::{Report, Verdict, read};
use crate::run::Format;

/// The last run that had a good report.
const GOOD: &str = "restest-previous";
/// The last one since then that had something to show, but was cut short or turned away.
const PARTIAL: &str = "restest-previous-partial";

/// Leaves none of our files in the folder. Gives the place where an earlier run is kept.
pub fn set_aside(folder: &Path) -> io::Result<Option<PathBuf>> {
    let shelf = match is_ours(folder, REPORT).then(|| read(folder)) {
        Some(Ok(report)) if is_good(&report) => Some(GOOD),
        Some(Ok(report)) if !has_something_to_show(&report) => None,
        Some(_) => Some(PARTIAL),
        None => None,
    };
    match shelf {
        Some(shelf) => shelve(folder, &folder.join(shelf))?,
        None => clear(folder)?,
    }
    Ok(kept(folder))
}

/// The folder of the best earlier run that is kept in this one.
pub fn kept(folder: &Path) -> Option<PathBuf> {
    shelves(folder).into_iter().find(|shelf| is_ours(shelf, REPORT))
}

pub fn shelves(folder: &Path) -> [PathBuf; 2] {
    [GOOD, PARTIAL].map(|shelf| folder.join(shelf))
}

/// Deletes what was set aside, if this report, which is in place, makes it needless.
pub fn forget(folder: &Path, report: &Report) -> io::Result<()> {
    if is_good(report) && kept(folder).is_some() {
        File::open(folder.join(REPORT))?.sync_data()?;
        for shelf in shelves(folder) {
            clear(&shelf)?;
            // It stays if the user has put something in it.
            let _ = fs::remove_dir(shelf);
        }
    }
    Ok(())
}

fn is_good(report: &Report) -> bool {
    use Verdict::*;
    met_the_api(report)
        && !matches!(
            report.verdict,
            Unfinished | Stopped | Incomplete | ToolFailed | Unauthorized | NothingReached
        )
}

fn has_something_to_show(report: &Report) -> bool {
    met_the_api(report) || report.totals.errors > 0 && report.verdict != Verdict::NothingAnswered
}

/// A gateway with no API behind it answers too, with 404, 502 or 503.
fn met_the_api(report: &Report) -> bool {
    let mut statuses = report.operations.iter().flat_map(|row| &row.statuses);
    statuses.any(|one| matches!(one.status, 200..300 | 500))
}

fn shelve(folder: &Path, shelf: &Path) -> io::Result<()> {
    // With no report, it holds the first files of a move that was interrupted.
    if is_ours(shelf, REPORT) {
        clear(shelf)?;
    }
    fs::create_dir_all(shelf)?;
    for name in our_files(folder) {
        check_free(shelf, &name).map_err(io::Error::other)?;
        fs::rename(folder.join(&name), shelf.join(&name))?;
    }
    Ok(())
}

fn clear(folder: &Path) -> io::Result<()> {
    our_files(folder).iter().try_for_each(|name| remove(&folder.join(name)))
}

/// The report comes last, so that work which is interrupted is taken up by the next run.
fn our_files(folder: &Path) -> Vec<String> {
    let formats = Format::value_variants().iter().map(|format| format.file_name());
    let names = formats.chain([PAGE, STORE, REPORT]).filter(|name| is_ours(folder, name));
    let with_side_files = names.flat_map(|name| {
        let ends: &[_] = if name == STORE { &["", "-wal", "-shm", "-journal"] } else { &[""] };
        ends.iter().map(move |end| [name, end].concat())
    });
    with_side_files.filter(|name| folder.join(name).exists()).collect()
}

//! The output folder, and writing a file so that nobody sees half of it.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use clap::ValueEnum;

use super::earlier;
use super::marks::check_free;
use crate::run::{Format, Run};

pub const REPORT: &str = "report.json";
pub const PAGE: &str = "report.html";
pub const STORE: &str = "run.sqlite";

/// While this lives, no other run can claim the folder.
#[derive(Debug)]
pub struct Claim {
    _lock: File,
    /// Where an earlier run's files are kept for now.
    pub earlier_run: Option<PathBuf>,
}

impl Claim {
    /// Makes the folder, makes sure that the run can write its files there and would replace nobody
    /// else's, and moves an earlier run's aside.
    pub fn take(run: &Run) -> Result<Self, String> {
        let wanted = reports_of(run).chain(run.output.store.then_some(STORE));
        Self::of_folder(&run.output.directory, wanted)
    }

    /// The same, for the files of these names.
    pub fn of_folder(
        directory: &Path,
        mut wanted: impl Iterator<Item = &'static str>,
    ) -> Result<Self, String> {
        let shown = directory.display();
        let unwritable = |error: io::Error| {
            format!("cannot write to {shown}: {error}; choose another folder with --out")
        };
        fs::create_dir_all(directory).map_err(unwritable)?;
        let lock = File::open(directory).map_err(unwritable)?;
        // Any other error is a file system without locks, which is no reason to refuse.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(format!("another run is writing to {shown}; give this one its own --out"));
        }
        wanted.try_for_each(|name| check_free(directory, name))?;
        create_anew(&partial(&directory.join(REPORT))).map_err(unwritable)?;
        let formats = Format::value_variants().iter().map(|format| format.file_name());
        for name in formats.chain([REPORT, PAGE]) {
            remove(&partial(&directory.join(name))).map_err(unwritable)?;
        }
        let earlier_run = earlier::set_aside(directory).map_err(unwritable)?;
        Ok(Self { _lock: lock, earlier_run })
    }
}

/// The names of the reports that a run asks for.
pub fn reports_of(run: &Run) -> impl Iterator<Item = &'static str> {
    let formats = run.output.formats.iter().map(|format| format.file_name());
    [REPORT].into_iter().chain(run.settings.report.html.then_some(PAGE)).chain(formats)
}

/// A name that no other tool has a file under.
fn partial(path: &Path) -> PathBuf {
    path.with_added_extension("restest-partial")
}

/// A file that is not there is no error.
pub fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|error| match error.kind() {
        ErrorKind::NotFound => Ok(()),
        _ => Err(error),
    })
}

/// Never writes through a link that was left under the name.
fn create_anew(path: &Path) -> io::Result<File> {
    remove(path)?;
    File::create_new(path)
}

/// Writes beside `path`, then renames. Makes the folder again if it has gone. Gives the size.
pub fn write_whole(
    path: &Path,
    content: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> io::Result<u64> {
    let partial = partial(path);
    let write = || {
        fs::create_dir_all(path.parent().unwrap_or(Path::new("")))?;
        let mut file = BufWriter::with_capacity(1 << 16, create_anew(&partial)?);
        content(&mut file)?;
        file.flush()?;
        fs::rename(&partial, path)?;
        Ok(file.get_ref().metadata()?.len())
    };
    write().inspect_err(|_| drop(remove(&partial)))
}

//! The output folder, and writing a file so that nobody sees half of it.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use clap::ValueEnum;

use crate::run::Format;

pub const REPORT: &str = "report.json";
pub const PAGE: &str = "report.html";
pub const STORE: &str = "run.sqlite";

/// While this lives, no other run can claim the folder.
#[derive(Debug)]
pub struct Claim {
    _lock: File,
    /// An earlier run's `run.sqlite` was there.
    pub replaced_a_store: bool,
}

impl Claim {
    /// Makes the folder, makes sure that it can be written, and deletes our own files in it.
    pub fn take(directory: &Path) -> Result<Self, String> {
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
        create_anew(&partial(&directory.join(REPORT))).map_err(unwritable)?;
        let replaced_a_store = directory.join(STORE).exists();
        let formats = Format::value_variants().iter().map(|one| directory.join(one.file_name()));
        // Other tools write files of these names too, so only ours go.
        let formats = formats.filter(|path| !path.exists() || names_this_tool(path));
        let reports = [REPORT, PAGE].into_iter().map(|name| directory.join(name)).chain(formats);
        let store =
            ["", "-wal", "-shm", "-journal"].map(|end| directory.join([STORE, end].concat()));
        for path in reports.flat_map(|path| [partial(&path), path]).chain(store) {
            remove(&path).map_err(|error| {
                format!(
                    "cannot replace {}: {error}; choose another folder with --out",
                    path.display()
                )
            })?;
        }
        Ok(Self { _lock: lock, replaced_a_store })
    }
}

fn names_this_tool(file: &Path) -> bool {
    let mut start = Vec::new();
    let read = File::open(file).and_then(|file| file.take(4096).read_to_end(&mut start));
    read.is_ok() && String::from_utf8_lossy(&start).contains(env!("CARGO_PKG_NAME"))
}

fn partial(path: &Path) -> PathBuf {
    path.with_added_extension("partial")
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

//! Taking over the output directory.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use super::Failure;

const OWN_FILES: [&str; 3] = ["report.json", "report.html", "run.sqlite"];
/// Other tools write files of these names too.
const SHARED_NAMES: [&str; 5] =
    ["junit.xml", "report.sarif", "report.har", "report.md", "report.wfc.json"];
const SIDE_FILES: [&str; 4] = [".partial", "-wal", "-shm", "-journal"];

/// Keeps other runs out of the directory until it is dropped.
pub struct Claim {
    _lock: File,
}

/// Makes the directory, locks it, and deletes an earlier run's files. `inputs` are the files that
/// this run reads.
pub fn claim(directory: &Path, inputs: &[&Path]) -> Result<Claim, Failure> {
    let shown = directory.display();
    let unwritable = |error: io::Error| {
        Failure::nothing_tested(format!(
            "cannot write to {shown}: {error}; choose another directory with --out"
        ))
    };
    let lock =
        fs::create_dir_all(directory).and_then(|()| File::open(directory)).map_err(unwritable)?;
    // Some network file systems cannot lock, which is no reason not to test.
    if let Err(TryLockError::WouldBlock) = lock.try_lock() {
        let message =
            format!("another run is writing to {shown}; wait for it, or choose another --out");
        return Err(Failure::nothing_tested(message));
    }
    let stale = earlier_files(directory);
    let real: Vec<_> = stale.iter().filter_map(|file| file.canonicalize().ok()).collect();
    if let Some(input) =
        inputs.iter().find(|input| input.canonicalize().is_ok_and(|path| real.contains(&path)))
    {
        let message = format!(
            "this run reads {} and would replace it; choose another --out",
            input.display()
        );
        return Err(Failure::usage(message));
    }
    let trial = directory.join("report.json.partial");
    remove(&trial).and_then(|()| File::create_new(&trial)).map_err(unwritable)?;
    stale.iter().try_for_each(|file| remove(file)).map_err(unwritable)?;
    Ok(Claim { _lock: lock })
}

fn earlier_files(directory: &Path) -> Vec<PathBuf> {
    let names = OWN_FILES.iter().chain(&SHARED_NAMES);
    let side_files =
        names.flat_map(|name| SIDE_FILES.map(|ending| directory.join(format!("{name}{ending}"))));
    let shared =
        SHARED_NAMES.iter().map(|name| directory.join(name)).filter(|file| names_this_tool(file));
    OWN_FILES.iter().map(|name| directory.join(name)).chain(shared).chain(side_files).collect()
}

fn names_this_tool(file: &Path) -> bool {
    let mut start = Vec::new();
    let read = File::open(file).and_then(|file| file.take(4096).read_to_end(&mut start));
    read.is_ok() && String::from_utf8_lossy(&start).contains(env!("CARGO_PKG_NAME"))
}

fn remove(file: &Path) -> io::Result<()> {
    fs::remove_file(file)
        .or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

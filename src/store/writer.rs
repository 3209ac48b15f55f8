//! Adding exchanges, up to a size.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use rusqlite::types::ValueRef;
use rusqlite::{Connection, params};

use super::VERSION;
use crate::auth::Redactor;
use crate::exchange::{Interaction, Outcome};

/// A row is about 2 KB, which wastes half of a default page. There is no index but the key's:
/// each would slow every insert, and a reader can add its own. The table comes before the log is
/// turned on, so that the file itself says whose it is. The log outlives a killed process, so the
/// disk is waited for only at the end.
const SET_UP: &str = "
    PRAGMA page_size = 16384;
    PRAGMA synchronous = OFF;
    CREATE TABLE interaction (
        id TEXT PRIMARY KEY NOT NULL,
        test_case TEXT NOT NULL,
        operation TEXT NOT NULL,
        method TEXT NOT NULL,
        url TEXT NOT NULL,
        status_code INTEGER,
        outcome TEXT NOT NULL,
        sent_at TEXT NOT NULL,
        sent_at_nanos INTEGER NOT NULL,
        elapsed_nanos INTEGER NOT NULL,
        document TEXT NOT NULL
    );
    PRAGMA journal_mode = WAL;
    PRAGMA wal_autocheckpoint = 2000;";
const INSERT: &str = "INSERT INTO interaction VALUES (?1, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)";

/// Where every reply is a fault, keeping only faults would still fill the disk.
const MEGABYTES_FOR_FAULTS: u64 = 1024;

type Failure = Box<dyn Error + Send + Sync>;

pub struct Store {
    path: PathBuf,
    most_megabytes: u64,
    connection: Option<Connection>,
    keeping: Keeping,
    /// After it, nothing more is tried.
    failure: Option<String>,
    lost: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Keeping {
    All,
    Faults,
    Nothing,
}

impl Store {
    /// A file that cannot be made is told of by [`Store::close`], like any other failure.
    pub fn create(path: &Path, most_megabytes: u64) -> Self {
        let opened = Connection::open(path).and_then(|connection| {
            connection.execute_batch(SET_UP)?;
            connection.pragma_update(None, "user_version", VERSION)?;
            Ok(connection)
        });
        Self {
            path: path.to_owned(),
            most_megabytes,
            failure: opened.as_ref().err().map(ToString::to_string),
            connection: opened.ok(),
            keeping: Keeping::All,
            lost: 0,
        }
    }

    /// Adds interactions, each with whether it has a fault. Gives what the user should be told.
    pub fn add(&mut self, batch: &[(&Interaction, bool)], redactor: &Redactor) -> Option<String> {
        let keeping = self.keeping;
        let kept = batch.iter().filter(|(_, has_fault)| match keeping {
            Keeping::All => true,
            Keeping::Faults => *has_fault,
            Keeping::Nothing => false,
        });
        let kept = kept.map(|(interaction, _)| *interaction);
        let Some(connection) = self.connection.as_mut().filter(|_| self.failure.is_none()) else {
            self.lost += kept.count();
            return None;
        };
        match insert(connection, kept.clone(), redactor) {
            Ok(bytes) => self.mind_size(bytes >> 20),
            Err(error) => {
                self.lost += kept.count();
                self.failure = Some(error.to_string());
                Some(format!("{} takes no more ({error}); the run goes on", self.path.display()))
            }
        }
    }

    fn mind_size(&mut self, megabytes: u64) -> Option<String> {
        let (keeping, kept) = match megabytes.checked_sub(self.most_megabytes)? {
            ..MEGABYTES_FOR_FAULTS => (Keeping::Faults, "only exchanges with a fault are"),
            _ => (Keeping::Nothing, "nothing is"),
        };
        (std::mem::replace(&mut self.keeping, keeping) != keeping).then(|| {
            let (path, most) = (self.path.display(), self.most_megabytes);
            format!(
                "{path} is past {most} MiB (report.mostMegabytesStored); from now on {kept} stored"
            )
        })
    }

    /// Leaves one file, with no `-wal` or `-shm` beside it. The error says what was lost.
    pub fn close(&mut self) -> Result<(), String> {
        let path = self.path.display();
        if let Some(connection) = self.connection.take() {
            if !self.path.exists() {
                return Err(match rescue(&connection, &self.path) {
                    Ok(()) => format!("{path} vanished during the run, and was written again"),
                    Err(error) => format!("{path} vanished during the run, and is lost: {error}"),
                });
            }
            // This fails while someone else reads the file, which then stays whole in WAL mode.
            let _ = connection.busy_timeout(std::time::Duration::ZERO);
            let _ = connection.pragma_update(None, "synchronous", "FULL");
            let _ = connection.pragma_update(None, "journal_mode", "DELETE");
            if let Err((_, error)) = connection.close() {
                self.failure.get_or_insert(error.to_string());
            }
        }
        match &self.failure {
            Some(error) => Err(format!("{path} lacks the last {} exchanges: {error}", self.lost)),
            None => Ok(()),
        }
    }
}

/// A deleted file can still be read through the open connection.
fn rescue(connection: &Connection, path: &Path) -> Result<(), Failure> {
    std::fs::create_dir_all(path.parent().unwrap_or(path))?;
    connection.execute("VACUUM INTO ?1", [path.to_string_lossy()])?;
    Ok(())
}

/// One transaction. Gives the size of the database.
fn insert<'i>(
    connection: &mut Connection,
    interactions: impl Iterator<Item = &'i Interaction>,
    redactor: &Redactor,
) -> Result<u64, Failure> {
    let transaction = connection.transaction()?;
    let mut insert = transaction.prepare_cached(INSERT)?;
    let (mut document, mut sent_at) = (Vec::new(), String::new());
    for interaction in interactions {
        let masked = redactor.interaction(interaction);
        document.clear();
        serde_json::to_writer(&mut document, &masked)?;
        sent_at.clear();
        write!(sent_at, "{}", masked.sent_at)?;
        insert.execute(params![
            masked.id.to_string(),
            &*masked.test_case.operation,
            masked.request.method.as_str(),
            masked.request.url,
            masked.outcome.status(),
            match masked.outcome {
                Outcome::Answered(_) => "answered",
                Outcome::Malformed { .. } => "malformed",
                Outcome::Failed { .. } => "failed",
            },
            sent_at,
            masked.sent_at.as_nanosecond() as i64,
            masked.elapsed.as_nanos() as i64,
            ValueRef::Text(&document),
        ])?;
    }
    drop(insert);
    transaction.commit()?;
    let size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
    Ok(connection.prepare_cached(size)?.query_row([], |row| row.get::<_, i64>(0))? as u64)
}

//! Reading a stored run back.

use std::error::Error;
use std::path::Path;

use rusqlite::{Connection, OpenFlags, OptionalExtension};

use super::VERSION;
use crate::exchange::{Id, Interaction};

/// Gives each stored interaction in the order that the run judged them, and changes nothing.
///
/// A test case's `op` is not stored: look it up by its `operation`.
pub fn read(path: &Path, each: impl FnMut(Interaction)) -> Result<(), String> {
    let shown = path.display();
    if !path.is_file() {
        return Err(format!("{shown} is not there; only a run with --store keeps its exchanges"));
    }
    rows(path, each).map_err(|error| format!("cannot read {shown} as a stored run: {error}"))
}

/// Those of these interactions that are stored, in the order asked for.
pub fn find(path: &Path, ids: impl IntoIterator<Item = Id>) -> Result<Vec<Interaction>, String> {
    let look_up = || -> Result<_, Box<dyn Error>> {
        let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        let mut query = connection.prepare("SELECT document FROM interaction WHERE id = ?1")?;
        let mut found = Vec::new();
        for id in ids {
            let row =
                query.query_row([id.to_string()], |row| row.get::<_, String>(0)).optional()?;
            found.extend(row.map(|document| serde_json::from_str(&document)).transpose()?);
        }
        Ok(found)
    };
    look_up().map_err(|error| format!("cannot read {} as a stored run: {error}", path.display()))
}

fn rows(path: &Path, mut each: impl FnMut(Interaction)) -> Result<(), Box<dyn Error>> {
    let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let version: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    if version != VERSION {
        Err(format!("it is in format {version}, and this restest reads format {VERSION}"))?;
    }
    let mut query = connection.prepare("SELECT rowid, document FROM interaction ORDER BY rowid")?;
    let mut rows = query.query([])?;
    while let Some(row) = rows.next()? {
        let number: i64 = row.get(0)?;
        let interaction = serde_json::from_slice(row.get_ref(1)?.as_bytes()?);
        each(interaction.map_err(|error| format!("row {number}: {error}"))?);
    }
    Ok(())
}

//! The files of a document, and the rules on which may be read.

use std::cell::{Cell, OnceCell, RefCell};
use std::io::Read;
use std::path::Path;

use percent_encoding::percent_decode_str;
use rustc_hash::FxHashMap;
use serde_json::Value;
use url::Url;

use super::identifiers::Identifiers;
use super::{Fetch, syntax};
use crate::text;
use crate::yaml::Mistake;

const MOST_FILES: usize = 10_000;
/// Each operation gets its own copy of the parameters, replies and examples that it refers to.
const MOST_BYTES_COPIED: usize = 512 << 20;

pub(super) struct File {
    /// `None` for a text that stands alone.
    pub address: Option<Url>,
    /// How messages name it; empty for the main file.
    pub label: String,
    pub root: Value,
    pub identifiers: Identifiers,
    /// Such as a repeated key.
    pub flaws: Vec<Mistake>,
}

pub(super) struct Files<'f> {
    /// The main file comes first.
    files: boxcar::Vec<File>,
    known: RefCell<FxHashMap<Url, Result<usize, String>>>,
    fetch: RefCell<Fetch<'f>>,
    most_bytes: usize,
    bytes_read: Cell<usize>,
    bytes_copied: Cell<usize>,
    /// The limit that was passed, which refuses the whole document.
    pub refusal: OnceCell<String>,
}

impl<'f> Files<'f> {
    pub fn new(most_bytes: usize, fetch: Fetch<'f>) -> Self {
        Self {
            files: boxcar::Vec::new(),
            known: RefCell::default(),
            fetch: RefCell::new(fetch),
            most_bytes,
            bytes_read: Cell::new(0),
            bytes_copied: Cell::new(0),
            refusal: OnceCell::new(),
        }
    }

    pub fn main(&self) -> &File {
        &self.files[0]
    }

    pub fn all(&self) -> impl Iterator<Item = &File> {
        self.files.iter().map(|(_, file)| file)
    }

    pub fn add(&self, address: Option<Url>, label: String, text: &str) -> Result<usize, String> {
        let (root, flaws) = syntax::read(text)?;
        let identifiers = Identifiers::of(&root, text, address.as_ref());
        let file = File { address: address.clone(), label, root, identifiers, flaws };
        let index = self.files.push(file);
        self.known.borrow_mut().extend(address.map(|address| (address, Ok(index))));
        Ok(index)
    }

    /// With the address that it came from in the end, which its references start from.
    pub fn text_at(&self, address: &Url) -> Result<(Url, String), String> {
        let room = self.most_bytes.saturating_sub(self.bytes_read.get());
        let (address, bytes) = match address.scheme() {
            "file" => {
                let bytes = read_file(&local_path(address)?, room);
                (address.clone(), bytes.map_err(|error| error.to_string())?)
            }
            _ => (self.fetch.borrow_mut())(address)?,
        };
        if bytes.len() > room {
            return Err(self.refuse(format!(
                "the document has more than {} bytes; raise document.mostBytesRead to read it",
                self.most_bytes
            )));
        }
        self.bytes_read.set(self.bytes_read.get() + bytes.len());
        Ok((address, text::decode(&bytes)?.into_owned()))
    }

    /// The file that `relative` names, seen from the file `from`.
    pub fn open(&self, from: &File, relative: &str) -> Result<&File, String> {
        let base = from.address.as_ref().ok_or("this document was given without its files")?;
        let address = base.join(relative).map_err(|error| error.to_string())?;
        let known = self.known.borrow().get(&address).cloned();
        let index = known.unwrap_or_else(|| {
            let index = self.open_new(base, &address);
            self.known.borrow_mut().insert(address, index.clone());
            index
        });
        Ok(&self.files[index?])
    }

    fn open_new(&self, base: &Url, address: &Url) -> Result<usize, String> {
        if self.known.borrow().len() >= MOST_FILES {
            self.refuse(format!("it refers to more than {MOST_FILES} files; bundle it into one"));
        }
        if let Some(refusal) = self.refusal.get() {
            return Err(refusal.clone());
        }
        match (base.scheme(), address.scheme()) {
            // A device or a pipe could keep us waiting for ever.
            ("file", "file") if !local_path(address)?.is_file() => Err("there is no such file"),
            ("file", "file") => Ok(()),
            ("file", _) => Err("a local document is not followed onto the network"),
            _ if base.origin() == address.origin() => Ok(()),
            _ => Err("it lies outside the origin that the document came from"),
        }?;
        let relative = self.main().address.as_ref().and_then(|main| main.make_relative(address));
        let label = relative.unwrap_or_else(|| address.path().to_owned());
        let label = percent_decode_str(&label).decode_utf8_lossy().into_owned();
        let (address, text) = self.text_at(address)?;
        self.add(Some(address), label, &text)
    }

    /// Counts a value that a reference brings into one more operation.
    pub fn count_copy(&self, value: &Value) -> Result<(), String> {
        if self.bytes_copied.get() > MOST_BYTES_COPIED {
            let most = MOST_BYTES_COPIED >> 20;
            return Err(self.refuse(format!("its references expand to over {most} MB; split it")));
        }
        self.bytes_copied.set(self.bytes_copied.get() + bytes_to_copy(value));
        Ok(())
    }

    fn refuse(&self, reason: String) -> String {
        self.refusal.get_or_init(|| reason).clone()
    }
}

/// Schemas are shared, and never copied.
fn bytes_to_copy(value: &Value) -> usize {
    let member = |(key, value): (&String, &Value)| match key.as_str() {
        "schema" => 0,
        _ => key.len() + bytes_to_copy(value),
    };
    size_of::<Value>()
        + match value {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(bytes_to_copy).sum(),
            Value::Object(members) => members.iter().map(member).sum(),
            _ => 0,
        }
}

fn local_path(address: &Url) -> Result<std::path::PathBuf, String> {
    address.to_file_path().map_err(|()| "it is not a local path".to_owned())
}

/// Reads one byte more than there is room for, to show that there is more.
fn read_file(path: &Path, room: usize) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(room as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

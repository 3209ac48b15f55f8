//! `ledger.jsonl`: what runs have created and changed, and not yet taken back.
//!
//! Lines are only appended, so the file is sound wherever a run is killed.

mod index;

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::document::Api;
use crate::exchange::TestCase;

pub const LEDGER: &str = "ledger.jsonl";
const FORMAT: u32 = 1;
/// Past this much growth, the lines that no longer say anything are dropped.
const MOST_SLACK: u64 = 8 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Entry {
    /// The lines after it are about this API.
    Restest(Heading),
    /// A later line with the same id replaces it.
    Created(Created),
    Address(Address),
    Saved(Box<Saved>),
    /// The resource of this id is gone, or the saved one is as it was.
    Closed(u64),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Heading {
    pub format: u32,
    pub url: String,
    pub document: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Created {
    pub id: u64,
    /// `METHOD /path`.
    pub operation: String,
    /// The id of its parent, if the run made that too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub under: Option<u64>,
    /// Its keys and its parents'. Without any, the run could not tell what it had made.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub keys: IndexMap<String, String>,
    /// Fields and values that only this resource shows.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub marks: Vec<(String, String)>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub holds_others: bool,
    /// How many more like it this line stands for.
    #[serde(skip_serializing_if = "is_zero")]
    pub more: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

/// Where the resources that an operation makes are found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Address {
    pub operation: String,
    /// Such as `/books/{}`.
    pub path: String,
    /// For each `{}`, which of the keys goes there.
    pub keys: Vec<String>,
    /// It leads through the parent, and so ends with it.
    pub is_nested: bool,
}

/// Something that was there before, and the request that puts it back.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Saved {
    pub id: u64,
    /// The operations that write and read it, as `METHOD /path`.
    pub operation: String,
    pub read: String,
    pub request: TestCase,
}

impl Saved {
    /// `None` if the document no longer has its operation.
    pub fn request_in(&self, api: &Api) -> Option<TestCase> {
        let operation = api.find(&self.operation)?;
        Some(TestCase {
            op: operation.id,
            operation: operation.name.clone(),
            ..self.request.clone()
        })
    }
}

/// What is still open for one API.
#[derive(Clone, Debug, Default)]
pub struct Account {
    pub document: String,
    /// Oldest first.
    pub created: IndexMap<u64, Created>,
    pub addresses: Vec<Address>,
    pub saved: IndexMap<u64, Saved>,
}

impl Account {
    pub fn is_settled(&self) -> bool {
        self.created.is_empty() && self.saved.is_empty()
    }

    /// Without what came before the entry of this id.
    pub fn since(mut self, first: u64) -> Self {
        self.created.retain(|id, _| *id >= first);
        self.saved.retain(|id, _| *id >= first);
        self
    }

    /// How many may still be there.
    pub fn resources(&self) -> u64 {
        self.created.values().map(|created| 1 + created.more).sum()
    }
}

/// The accounts by the address of their API, the one last written to last.
pub type AccountsByApi = IndexMap<String, Account>;

/// The ledger in a folder, which is empty if there is none.
pub fn read(directory: &Path) -> Result<AccountsByApi, String> {
    with_file(directory, |file| {
        let indexes = index::read(file, 0)?.into_iter();
        indexes.map(|(url, index)| Ok((url, index.whole(file)?))).collect()
    })
}

/// Whether a run could append to it.
pub fn check(directory: &Path) -> Result<(), String> {
    with_file(directory, |file| index::read(file, 0).map(drop))
}

fn with_file<T: Default>(
    directory: &Path,
    read: impl FnOnce(&File) -> io::Result<T>,
) -> Result<T, String> {
    let path = directory.join(LEDGER);
    let found = File::open(&path).and_then(locked).and_then(|file| read(&file));
    found.or_else(|error| match error.kind() {
        io::ErrorKind::NotFound => Ok(T::default()),
        _ => Err(format!("cannot read {}: {error}", path.display())),
    })
}

/// Appends to the ledger for one API. The file is made when there is something to say.
pub struct Ledger {
    path: PathBuf,
    heading: Heading,
    first: u64,
    file: Option<File>,
    /// How much more may be appended before the file is written anew.
    room: u64,
}

impl Ledger {
    /// The entries that it will be given have ids from `first` on.
    pub fn new(directory: &Path, url: String, document: String, first: u64) -> Self {
        let heading = Heading { format: FORMAT, url, document };
        Self { path: directory.join(LEDGER), heading, first, file: None, room: 0 }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn append(&mut self, entries: &[Entry]) -> io::Result<()> {
        let mut lines = Vec::new();
        entries.iter().try_for_each(|entry| write_line(&mut lines, entry))?;
        if self.room < lines.len() as u64 {
            self.rewrite()?;
        }
        self.room = self.room.saturating_sub(lines.len() as u64);
        let Some(file) = &mut self.file else { return Ok(()) };
        file.write_all(&lines)?;
        // What is about to be overwritten must outlast even a power cut.
        let saves = entries.iter().any(|entry| matches!(entry, Entry::Saved(_)));
        if saves { file.sync_data() } else { Ok(()) }
    }

    /// What is open for this API, from this run and from earlier ones. Unless it `lists_each`
    /// resource, it only counts them.
    pub fn account(&self, lists_each: bool) -> io::Result<Account> {
        let opened = (self.file.is_none() && self.path.exists()).then(|| File::open(&self.path));
        let opened = opened.transpose()?;
        let Some(file) = self.file.as_ref().or(opened.as_ref()) else {
            return Ok(Account::default());
        };
        let index =
            index::read(file, self.first)?.swap_remove(&self.heading.url).unwrap_or_default();
        if lists_each { index.whole(file) } else { Ok(index.counted(self.first)) }
    }

    /// Replaces the file with what is still open in it, and keeps others from writing meanwhile.
    fn rewrite(&mut self) -> io::Result<()> {
        let open = |path: &Path| {
            // It may hold the values of settings.
            OpenOptions::new()
                .read(true)
                .append(true)
                .create(true)
                .mode(0o600)
                .open(path)
                .and_then(locked)
        };
        fs::create_dir_all(self.path.parent().unwrap_or(Path::new("")))?;
        let old = match &self.file {
            Some(file) => file.try_clone()?,
            None => open(&self.path)?,
        };
        let mut indexes = index::read(&old, self.first)?;
        let mut own = indexes.shift_remove(&self.heading.url).unwrap_or_default();
        own.rest.document.clone_from(&self.heading.document);
        indexes.retain(|_, index| !index.is_settled());
        indexes.insert(self.heading.url.clone(), own);

        let partial = self.path.with_added_extension("partial");
        let _ = fs::remove_file(&partial);
        let file = open(&partial)?;
        let mut writer = BufWriter::new(&file);
        for (url, index) in indexes {
            let Account { document, addresses, saved, .. } = index.rest.clone();
            write_line(&mut writer, &Entry::Restest(Heading { format: FORMAT, url, document }))?;
            for address in addresses {
                write_line(&mut writer, &Entry::Address(address))?;
            }
            for created in index.created(&old)? {
                write_line(&mut writer, &Entry::Created(created?))?;
            }
            for saved in saved.into_values() {
                write_line(&mut writer, &Entry::Saved(saved.into()))?;
            }
        }
        writer.flush()?;
        drop(writer);
        fs::rename(&partial, &self.path)?;
        self.room = file.metadata()?.len() + MOST_SLACK;
        self.file = Some(file);
        Ok(())
    }
}

/// Any other error is a file system without locks, which is no reason to refuse.
fn locked(file: File) -> io::Result<File> {
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Err(io::Error::other("another restest is using it")),
        _ => Ok(file),
    }
}

fn write_line(to: &mut impl Write, entry: &Entry) -> io::Result<()> {
    serde_json::to_writer(&mut *to, entry)?;
    to.write_all(b"\n")
}

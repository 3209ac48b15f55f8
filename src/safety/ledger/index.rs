//! Which lines of a ledger are still open. A long run has too many to hold them whole.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek};

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

use super::{Account, Created, Entry, Heading};

/// The last line about a resource.
struct OpenLine {
    offset: u64,
    under: Option<u64>,
    more: u64,
    /// In [`LedgerIndex::operations`].
    operation: usize,
    has_keys: bool,
    is_dropped: bool,
}

/// Of one API.
#[derive(Default)]
pub struct LedgerIndex {
    /// All but what was created.
    pub rest: Account,
    /// By id.
    lines: IndexMap<u64, OpenLine>,
    operations: IndexSet<String>,
}

impl LedgerIndex {
    pub fn is_settled(&self) -> bool {
        self.lines.is_empty() && self.rest.is_settled()
    }

    /// Oldest first, from the file that this is the index of.
    pub fn created(&self, file: &File) -> io::Result<impl Iterator<Item = io::Result<Created>>> {
        let (mut reader, mut position, mut text) = (BufReader::new(file), 0, Vec::new());
        reader.rewind()?;
        Ok(self.lines.values().map(move |line| {
            reader.seek_relative(line.offset as i64 - position as i64)?;
            text.clear();
            position = line.offset + reader.read_until(b'\n', &mut text)? as u64;
            match serde_json::from_slice(&text)? {
                Entry::Created(created) => Ok(Created { more: line.more, ..created }),
                _ => Err(io::Error::other("it has changed while it was read")),
            }
        }))
    }

    pub fn whole(self, file: &File) -> io::Result<Account> {
        let by_id = self.created(file)?.map(|created| created.map(|it| (it.id, it)));
        Ok(Account { created: by_id.collect::<io::Result<_>>()?, ..self.rest })
    }

    /// With one entry for what each operation made before `first`, and one for the rest.
    pub fn counted(self, first: u64) -> Account {
        let mut counts = IndexMap::new();
        for (&id, line) in &self.lines {
            counts.entry((line.operation, id >= first)).or_insert((id, 0)).1 += 1 + line.more;
        }
        let created = counts.into_iter().map(|((operation, _), (id, count))| {
            let operation = self.operations[operation].clone();
            (id, Created { id, operation, more: count - 1, ..Created::default() })
        });
        Account { created: created.collect(), ..self.rest }
    }

    fn add(&mut self, entry: Entry, offset: u64) {
        match entry {
            Entry::Restest(heading) => self.rest.document = heading.document,
            Entry::Created(Created { id, operation, under, keys, more, .. }) => {
                let (operation, has_keys) =
                    (self.operations.insert_full(operation).0, !keys.is_empty());
                let line = OpenLine { offset, under, more, operation, has_keys, is_dropped: false };
                self.lines.insert(id, line);
            }
            Entry::Address(address) if self.rest.addresses.contains(&address) => {}
            Entry::Address(address) => self.rest.addresses.push(address),
            Entry::Saved(saved) => drop(self.rest.saved.insert(saved.id, *saved)),
            Entry::Closed(id) => {
                self.lines.swap_remove(&id);
                self.rest.saved.swap_remove(&id);
            }
        }
    }

    /// Drops what went with its parent, and joins the lines that only count.
    fn tidy(&mut self, first: u64) {
        let Self { rest, lines, operations } = self;
        lines.sort_unstable_keys();
        rest.saved.sort_unstable_keys();
        let apart = rest.addresses.iter().filter(|address| !address.is_nested);
        let apart: FxHashSet<&str> = apart.map(|address| &*address.operation).collect();
        let mut counting = IndexMap::new();
        for at in 0..lines.len() {
            let Some((&id, line)) = lines.get_index(at) else { break };
            let is_gone = |parent| lines.get(&parent).is_none_or(|it| it.is_dropped);
            if line.under.is_some_and(is_gone) && !apart.contains(&*operations[line.operation]) {
                lines[at].is_dropped = true;
            } else if !line.has_keys {
                let like = *counting.entry((line.operation, line.under, id >= first)).or_insert(at);
                if like != at {
                    lines[like].more += 1 + lines[at].more;
                    lines[at].is_dropped = true;
                }
            }
        }
        lines.retain(|_, line| !line.is_dropped);
    }
}

/// By the address of their API, the one last written to last. `first` is the id from which on the
/// entries are the reader's own.
pub fn read(file: &File, first: u64) -> io::Result<IndexMap<String, LedgerIndex>> {
    let invalid = |why: String| io::Error::new(io::ErrorKind::InvalidData, why);
    let mut indexes = IndexMap::<String, LedgerIndex>::new();
    let (mut reader, mut line, mut offset) = (BufReader::new(file), Vec::new(), 0);
    reader.rewind()?;
    for number in 1.. {
        offset += line.len() as u64;
        line.clear();
        if reader.read_until(b'\n', &mut line)? == 0 {
            break;
        }
        let entry = match serde_json::from_slice(&line) {
            Ok(entry) => entry,
            // A run was killed as it wrote.
            Err(error) if error.is_eof() && (number > 1 || line.trim_ascii().is_empty()) => {
                continue;
            }
            Err(error) => return Err(invalid(format!("line {number} is not restest's: {error}"))),
        };
        if let Entry::Restest(Heading { format, url, .. }) = &entry {
            if *format >= 2 {
                return Err(invalid(format!("it has format {format}; update restest to read it")));
            }
            let index = indexes.shift_remove(url).unwrap_or_default();
            indexes.insert(url.clone(), index);
        }
        let Some((_, index)) = indexes.last_mut() else {
            return Err(invalid("it does not say which API it is about".to_owned()));
        };
        index.add(entry, offset);
    }
    indexes.values_mut().for_each(|index| index.tidy(first));
    Ok(indexes)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn open_lines_are_read_back_in_order_and_counted_alike() {
        let mut file = tempfile::tempfile().unwrap();
        let lines = r#"{"restest":{"format":1,"url":"u","document":"d"}}
            {"created":{"id":1,"operation":"POST /a","keys":{"id":"old"}}}
            {"created":{"id":2,"operation":"POST /a","keys":{"id":"2"}}}
            {"created":{"id":3,"operation":"POST /b","under":2,"keys":{"id":"3"}}}
            {"created":{"id":4,"operation":"POST /c"}}
            {"created":{"id":5,"operation":"POST /c","more":2}}
            {"created":{"id":1,"operation":"POST /a","keys":{"id":"new"}}}
            {"closed":2}"#;
        file.write_all(lines.as_bytes()).unwrap();
        let index = || read(&file, 0).unwrap().swap_remove("u").unwrap();
        let whole = index().whole(&file).unwrap();
        assert_eq!(whole.created.keys().collect::<Vec<_>>(), [&1, &4]);
        assert_eq!((&*whole.created[&1].keys["id"], whole.created[&4].more), ("new", 3));
        assert_eq!((whole.resources(), index().counted(0).resources()), (5, 5));
    }
}

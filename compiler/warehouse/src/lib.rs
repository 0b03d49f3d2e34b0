//! The catalog that lasts: databases, tables, views and functions, kept in the warehouse folder.
//!
//! `_firesteel/catalog.jsonl` has a header and then one line for each entry, and is only ever replaced whole. A statement
//! that also moves or creates a table's folder first notes how to undo that (see [`Transaction`]), so that after a crash
//! the catalog and the folders agree.

mod entry;
mod transaction;

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use firesteel_catalog::Catalog;
use firesteel_diagnostic::{Error, Result};
use serde_json::{Value, json};
pub use transaction::Transaction;

use crate::entry::{Entry, Key};

const FORMAT_VERSION: u64 = 1;
const OWN_FOLDER: &str = "_firesteel";
const CATALOG_FILE: &str = "catalog.jsonl";

pub struct Warehouse {
    folder: PathBuf,
    stored: Mutex<Stored>,
}

/// The catalog file as it was last read or written.
#[derive(Default)]
struct Stored {
    stamp: Option<Stamp>,
    /// The transactions that it includes, of those whose notes may still be there.
    committed: Vec<String>,
    entries: BTreeMap<Key, Line>,
}

type Stamp = (u64, u64, SystemTime);

#[derive(Clone)]
struct Line {
    text: String,
    entry: Entry,
}

impl Warehouse {
    /// Touches nothing on disk.
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, stored: Mutex::default() }
    }

    /// Brings `catalog` up to date with what other processes have stored. It writes nothing.
    pub fn refresh(&self, catalog: &mut Catalog) -> Result<()> {
        self.read(&mut self.stored(), catalog).map(drop).map_err(|cause| self.failed(cause))
    }

    /// Begins a statement, having cleared up after any that died.
    pub fn begin(&self, catalog: &mut Catalog) -> Result<Transaction> {
        let mut begin = || {
            let mut stored = self.stored();
            let exclusive = transaction::notes(&self.own_folder())?.first().map(|_| self.lock()).transpose()?;
            self.read(&mut stored, catalog)?;
            if exclusive.is_some() {
                transaction::settle_abandoned(&self.own_folder(), &stored.committed)?;
            }
            Ok(Transaction::new(Some(self.own_folder())))
        };
        begin().map_err(|cause| self.failed(cause))
    }

    /// Stores what the statement changed in `catalog`. If that fails, both it and the folders are as they were before.
    pub fn commit(&self, transaction: Transaction, catalog: &mut Catalog) -> Result<()> {
        let mut stored = self.stored();
        let changes = self.changes(&mut stored, catalog);
        if changes.is_empty() && transaction.is_empty() {
            return Ok(());
        }
        let written = self.write(&mut stored, catalog, &changes, &transaction);
        if written.is_err() {
            for (key, _) in &changes {
                match stored.entries.get(key) {
                    Some(line) => line.entry.put_in(catalog),
                    None => key.remove_from(catalog),
                }
            }
        }
        let settled = transaction.settle(written.is_ok());
        written.and(settled).map_err(|cause| self.failed(cause))
    }

    fn stored(&self) -> MutexGuard<'_, Stored> {
        self.stored.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn own_folder(&self) -> PathBuf {
        self.folder.join(OWN_FOLDER)
    }

    fn lock(&self) -> io::Result<File> {
        fs::create_dir_all(self.own_folder())?;
        let folder = File::open(self.own_folder())?;
        // Some network file systems have no locks.
        let _ = folder.lock();
        Ok(folder)
    }

    fn failed(&self, cause: io::Error) -> Error {
        let file = self.own_folder().join(CATALOG_FILE);
        Error::new("CATALOG_FAILED", format!("Cannot use the catalog {}: {cause}.", file.display()))
    }

    /// Returns the keys that another process has changed.
    fn read(&self, stored: &mut Stored, catalog: &mut Catalog) -> io::Result<Vec<Key>> {
        let path = self.own_folder().join(CATALOG_FILE);
        let stamp = stamp(&path)?;
        if stamp == stored.stamp {
            return Ok(Vec::new());
        }
        let text = if stamp.is_some() { fs::read_to_string(&path)? } else { header(&[]) };
        let mut lines = text.lines();
        let header: Value = serde_json::from_str(lines.next().unwrap_or_default())?;
        if header["firesteel_catalog"] != FORMAT_VERSION {
            return Err(io::Error::other(format!(
                "its format is version {}, and this Firesteel knows {FORMAT_VERSION}",
                header["firesteel_catalog"]
            )));
        }
        let known: HashMap<_, _> = stored.entries.values().map(|line| (line.text.as_str(), &line.entry)).collect();
        let (mut entries, mut changed) = (BTreeMap::new(), Vec::new());
        for (number, text) in (2..).zip(lines) {
            let decode = || {
                Entry::from_json(&serde_json::from_str(text).ok()?, &self.folder)
                    .inspect(|entry| changed.push(entry.key()))
            };
            let entry = known
                .get(text)
                .copied()
                .cloned()
                .or_else(decode)
                .ok_or_else(|| io::Error::other(format!("line {number} is damaged")))?;
            entries.insert(entry.key(), Line { text: text.to_owned(), entry });
        }
        changed.extend(stored.entries.keys().filter(|key| !entries.contains_key(key)).cloned());
        for key in &changed {
            match entries.get_mut(key) {
                Some(line) => {
                    line.entry.put_in(catalog);
                    line.entry = key.find_in(catalog).unwrap_or_else(|| line.entry.clone());
                }
                None => key.remove_from(catalog),
            }
        }
        *stored = Stored { stamp, committed: serde_json::from_value(header["committed"].clone())?, entries };
        Ok(changed)
    }

    /// The entries that are new or other than stored, and as `None` those that are gone.
    fn changes(&self, stored: &mut Stored, catalog: &Catalog) -> Vec<(Key, Option<Line>)> {
        let current: BTreeMap<_, _> = Entry::all_of(catalog).map(|entry| (entry.key(), entry)).collect();
        let mut changes: Vec<_> =
            stored.entries.keys().filter(|key| !current.contains_key(key)).map(|key| (key.clone(), None)).collect();
        for (key, entry) in current {
            let before = stored.entries.get_mut(&key);
            if before.as_ref().is_some_and(|line| line.entry.is(&entry)) {
                continue;
            }
            match (entry.to_json(&self.folder).map(|json| json.to_string()), before) {
                (Some(text), Some(line)) if line.text == text => line.entry = entry,
                (Some(text), _) => changes.push((key, Some(Line { text, entry }))),
                (None, _) => {}
            }
        }
        changes
    }

    fn write(
        &self,
        stored: &mut Stored,
        catalog: &mut Catalog,
        changes: &[(Key, Option<Line>)],
        transaction: &Transaction,
    ) -> io::Result<()> {
        let folder = self.lock()?;
        let theirs = self.read(stored, catalog)?;
        let mut entries = stored.entries.clone();
        for (key, line) in changes {
            let is_alike = entries.get(key).map(|line| &line.text) == line.as_ref().map(|line| &line.text);
            if theirs.contains(key) && !(is_alike && transaction.is_empty()) {
                return Err(io::Error::other(format!("another process changed {key} at the same time")));
            }
            match line {
                Some(line) => entries.insert(key.clone(), line.clone()),
                None => entries.remove(key),
            };
        }
        let mut committed = transaction::notes(&self.own_folder())?;
        committed.retain(|id| stored.committed.contains(id) || id == transaction.id());
        let text = entries.values().fold(header(&committed), |text, line| text + &line.text + "\n");

        let (path, draft) = (self.own_folder().join(CATALOG_FILE), self.own_folder().join("catalog.draft"));
        let mut file = File::create(&draft)?;
        file.write_all(text.as_bytes()).and_then(|()| file.sync_data())?;
        fs::rename(draft, &path)?;
        let _ = folder.sync_all();
        *stored = Stored { stamp: stamp(&path).ok().flatten(), committed, entries };
        Ok(())
    }
}

fn header(committed: &[String]) -> String {
    json!({"firesteel_catalog": FORMAT_VERSION, "committed": committed}).to_string() + "\n"
}

fn stamp(path: &Path) -> io::Result<Option<Stamp>> {
    match path.metadata() {
        Ok(metadata) => Ok(Some((metadata.ino(), metadata.len(), metadata.modified()?))),
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        Err(cause) => Err(cause),
    }
}

//! Changes to folders that stand or fall with a change to the catalog.
//!
//! Each step is noted in a file before it is taken, and the file stays locked for as long as its statement lives. One
//! that is found unlocked belongs to a statement that died: its steps are completed if the catalog names it as
//! committed, and otherwise undone.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

const NOTE_EXTENSION: &str = "undo";

pub struct Transaction {
    /// Where its note goes. `None` if it keeps none.
    folder: Option<PathBuf>,
    id: String,
    note: Option<File>,
    steps: Vec<Step>,
}

enum Step {
    /// The folder was moved aside, to be deleted on commit.
    Removed(PathBuf),
    Moved {
        from: PathBuf,
        to: PathBuf,
    },
    /// The write with this id put the first files in a new table's folder.
    Written {
        folder: PathBuf,
        write: String,
    },
}

impl Transaction {
    /// One that can be undone only by the process that began it, for a catalog that is not the warehouse's.
    pub fn unnoted() -> Self {
        Self::new(None)
    }

    pub(crate) fn new(folder: Option<PathBuf>) -> Self {
        Self { folder, id: format!("{:016x}", fastrand::u64(..)), note: None, steps: Vec::new() }
    }

    pub(crate) fn id(&self) -> &str {
        &self.id
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    pub fn remove(&mut self, folder: &Path) -> io::Result<()> {
        let folder = std::path::absolute(folder)?;
        self.note(Step::Removed(folder.clone()))?;
        fs::rename(&folder, self.aside(&folder, self.steps.len() - 1))
    }

    /// `to` must be missing or empty.
    pub fn rename(&mut self, from: &Path, to: &Path) -> io::Result<()> {
        self.note(Step::Moved { from: std::path::absolute(from)?, to: std::path::absolute(to)? })?;
        fs::create_dir_all(to).and_then(|()| fs::rename(from, to))
    }

    /// To be called before the write commits.
    pub fn will_fill(&mut self, folder: &Path, write: &str) -> io::Result<()> {
        self.note(Step::Written { folder: std::path::absolute(folder)?, write: write.to_owned() })
    }

    fn note_path(&self) -> PathBuf {
        self.folder.as_deref().unwrap_or(Path::new("")).join(&self.id).with_extension(NOTE_EXTENSION)
    }

    fn aside(&self, folder: &Path, step: usize) -> PathBuf {
        folder.with_file_name(format!("_firesteel_removed_{}_{step}", self.id))
    }

    fn note(&mut self, step: Step) -> io::Result<()> {
        let Some(folder) = &self.folder else {
            self.steps.push(step);
            return Ok(());
        };
        let note = match self.note.take() {
            Some(note) => note,
            None => {
                // The note takes its name only once it is locked.
                let draft = folder.join(&self.id);
                let note = fs::create_dir_all(folder).and_then(|()| File::create_new(&draft))?;
                let _ = note.lock();
                fs::rename(draft, self.note_path()).map(|()| note)?
            }
        };
        let note = self.note.insert(note);
        let text =
            |path: &Path| path.to_str().map(str::to_owned).ok_or_else(|| io::Error::other("its path is not UTF-8"));
        let line = match &step {
            Step::Removed(folder) => json!(["removed", text(folder)?]),
            Step::Moved { from, to } => json!(["moved", text(from)?, text(to)?]),
            Step::Written { folder, write } => json!(["written", text(folder)?, write]),
        };
        note.write_all(format!("{line}\n").as_bytes()).and_then(|()| note.sync_data())?;
        self.steps.push(step);
        Ok(())
    }

    /// Each step may or may not have been taken, and this may itself be repeated.
    pub fn settle(self, is_committed: bool) -> io::Result<()> {
        for (index, step) in self.steps.iter().enumerate().rev() {
            let settled = match step {
                Step::Removed(folder) if is_committed => fs::remove_dir_all(self.aside(folder, index)),
                _ if is_committed => Ok(()),
                Step::Removed(folder) => fs::rename(self.aside(folder, index), folder),
                Step::Moved { from, .. } if from.exists() => Ok(()),
                Step::Moved { from, to } => fs::rename(to, from),
                Step::Written { folder, write } => firesteel_formats::retract(folder, write),
            };
            settled.or_else(|cause| if cause.kind() == ErrorKind::NotFound { Ok(()) } else { Err(cause) })?;
        }
        self.note.as_ref().map_or(Ok(()), |_| fs::remove_file(self.note_path()))
    }
}

/// The ids of the transactions that have notes.
pub(crate) fn notes(folder: &Path) -> io::Result<Vec<String>> {
    let Ok(entries) = fs::read_dir(folder) else { return Ok(Vec::new()) };
    let paths = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    let paths = paths.iter().filter(|path| path.extension().is_some_and(|extension| extension == NOTE_EXTENSION));
    Ok(paths.filter_map(|path| Some(path.file_stem()?.to_str()?.to_owned())).collect())
}

pub(crate) fn settle_abandoned(folder: &Path, committed: &[String]) -> io::Result<()> {
    for id in notes(folder)? {
        let mut transaction = Transaction { folder: Some(folder.to_owned()), id, note: None, steps: Vec::new() };
        transaction.note = File::open(transaction.note_path()).ok().filter(|note| note.try_lock().is_ok());
        // Its owner may have just settled it.
        let Some(text) = transaction.note.as_ref().and_then(|_| fs::read_to_string(transaction.note_path()).ok())
        else {
            continue;
        };
        // A line that was cut short is of a step that was never taken.
        transaction.steps = text.lines().map_while(|line| parse_step(&serde_json::from_str(line).ok()?)).collect();
        let is_committed = committed.contains(&transaction.id);
        transaction.settle(is_committed)?;
    }
    Ok(())
}

fn parse_step(line: &Value) -> Option<Step> {
    let part = |at: usize| line[at].as_str();
    match part(0)? {
        "removed" => Some(Step::Removed(part(1)?.into())),
        "moved" => Some(Step::Moved { from: part(1)?.into(), to: part(2)?.into() }),
        "written" => Some(Step::Written { folder: part(1)?.into(), write: part(2)?.into() }),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dead_statement_is_undone_unless_the_catalog_has_it() {
        for (is_committed, expected) in
            [(false, ["dropped/part", "old/part"]), (true, ["created/part-7-0", "new/part"])]
        {
            let warehouse = tempfile::tempdir().unwrap();
            let path = |name: &str| warehouse.path().join(name);
            let write = |name| {
                fs::create_dir_all(path(name).parent().unwrap()).and_then(|()| fs::write(path(name), "rows")).unwrap()
            };
            ["dropped/part", "old/part"].into_iter().for_each(write);

            let mut transaction = Transaction::new(Some(path("own")));
            transaction.remove(&path("dropped")).unwrap();
            transaction.rename(&path("old"), &path("new")).unwrap();
            transaction.will_fill(&path("created"), "7").unwrap();
            write("created/part-7-0");
            let committed = Vec::from_iter(is_committed.then(|| transaction.id.clone()));
            settle_abandoned(&path("own"), &committed).unwrap();
            assert_eq!(notes(&path("own")).unwrap().len(), 1, "a living statement is left alone");

            drop(transaction);
            settle_abandoned(&path("own"), &committed).unwrap();
            let files = fs::read_dir(warehouse.path())
                .unwrap()
                .flat_map(|folder| fs::read_dir(folder.unwrap().path()).unwrap());
            let mut files: Vec<_> = files.map(|file| file.unwrap().path()).collect();
            files.sort();
            assert_eq!(files, expected.map(path));
        }
    }
}

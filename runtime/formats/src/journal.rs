//! Commits that survive a crash.
//!
//! A write stages its files in a hidden folder inside its target. It commits by putting a journal there, in one rename,
//! that names that folder and the files to remove. From then on the commit only needs finishing, which whoever next
//! comes to the target does if the writer could not. Finishing can be repeated, because staged files have new names.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::panic::resume_unwind;
use std::path::{Component, Path, PathBuf};
use std::thread;

use firesteel_diagnostic::Result;

use crate::listing::is_hidden;
use crate::{cannot_read, cannot_write};

pub(crate) const SUCCESS_MARKER: &str = "_SUCCESS";
const JOURNAL: &str = "_firesteel_commit";
const MAX_SYNCS_AT_ONCE: usize = 32;
const STAGING_PREFIX: &str = "_firesteel_staging_";
/// The journal's first entry. Entries end with a zero byte.
const VERSION: &[u8] = b"firesteel commit 1";

/// Files on their way into a target. They are discarded unless they are committed.
pub(crate) struct Staging {
    target: PathBuf,
    name: String,
    /// Held for as long as the write lives, which tells its folder from one that a crash left behind.
    _lock: File,
    made_target: bool,
    is_committed: bool,
}

impl Staging {
    pub(crate) fn new(target: &Path, id: &str) -> io::Result<Self> {
        let made_target = !target.exists();
        fs::create_dir_all(target)?;
        let _steady = lock(target, File::lock_shared)?;
        let name = format!("{STAGING_PREFIX}{id}");
        fs::create_dir(target.join(&name))?;
        Ok(Self {
            _lock: lock(&target.join(&name), File::lock)?,
            target: target.to_owned(),
            name,
            made_target,
            is_committed: false,
        })
    }

    pub(crate) fn folder(&self) -> PathBuf {
        self.target.join(&self.name)
    }

    /// Moves the staged files into the target, and removes those of its files that `is_replaced` picks by their
    /// relative paths.
    pub(crate) fn commit(&mut self, is_replaced: Option<&dyn Fn(&Path) -> bool>) -> Result<()> {
        let target = self.target.clone();
        let _exclusive = self.write_journal(is_replaced).map_err(cannot_write(target.display()))?;
        finish(&target).map_err(cannot_write(target.display()))
    }

    /// Returns the lock on the target.
    fn write_journal(&mut self, is_replaced: Option<&dyn Fn(&Path) -> bool>) -> io::Result<File> {
        let staged_files = files_below(&self.folder())?;
        sync(&self.folder(), &staged_files)?;
        let exclusive = lock(&self.target, File::lock)?;
        finish(&self.target)?;
        remove_abandoned(&self.target)?;
        let old_files = if is_replaced.is_some() { files_below(&self.target)? } else { Vec::new() };
        let replaced = old_files.iter().filter(|file| is_replaced.is_some_and(|is_replaced| is_replaced(file)));
        for staged in staged_files {
            refuse_links(&self.target, staged.parent().unwrap_or(Path::new("")))?;
        }
        let entries =
            [VERSION, self.name.as_bytes()].into_iter().chain(replaced.map(|file| file.as_os_str().as_bytes()));
        let draft = self.folder().join(JOURNAL);
        let mut journal = File::create(&draft)?;
        journal.write_all(&entries.flat_map(|entry| [entry, b"\0"]).collect::<Vec<_>>().concat())?;
        journal.sync_data()?;
        fs::rename(draft, self.target.join(JOURNAL))?;
        self.is_committed = true;
        exclusive.sync_all()?;
        Ok(exclusive)
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        if !self.is_committed {
            let _ = fs::remove_dir_all(self.folder());
            if self.made_target {
                let _ = fs::remove_dir(&self.target);
            }
        }
    }
}

/// Waits until the files are on the disk. Many wait at once, because the disk then takes them together.
fn sync(folder: &Path, files: &[PathBuf]) -> io::Result<()> {
    let sync_each = |files: &[PathBuf]| files.iter().try_for_each(|file| File::open(folder.join(file))?.sync_data());
    let mut shares = files.chunks(files.len().div_ceil(MAX_SYNCS_AT_ONCE).max(2));
    thread::scope(|scope| {
        let own = shares.next().unwrap_or_default();
        let start = |share| thread::Builder::new().spawn_scoped(scope, move || sync_each(share));
        let helpers = shares.map(start).collect::<io::Result<Vec<_>>>()?;
        sync_each(own)?;
        helpers.into_iter().try_for_each(|helper| helper.join().unwrap_or_else(|panic| resume_unwind(panic)))
    })
}

/// Finishes any interrupted commit in `folder`, and keeps others from starting until the result is dropped.
pub(crate) fn hold_steady(folder: &Path) -> Result<File> {
    let hold = || {
        let shared = lock(folder, File::lock_shared)?;
        if !folder.join(JOURNAL).exists() {
            return Ok(shared);
        }
        drop(shared);
        let exclusive = lock(folder, File::lock)?;
        finish(folder).map(|()| exclusive)
    };
    hold().map_err(cannot_read(folder.display()))
}

/// Whether `folder` has any file that a reader would take for data.
pub(crate) fn holds_data(folder: &Path) -> io::Result<bool> {
    let files = unless_missing(files_below(folder))?.unwrap_or_default();
    Ok(files.iter().any(|file| file == JOURNAL || !file.iter().any(is_hidden)))
}

/// Removes the files of one write from a folder that held no data before it, and the folder too unless it now does.
pub fn retract(folder: &Path, write: &str) -> io::Result<()> {
    let _exclusive = lock(folder, File::lock)?;
    finish(folder)?;
    files_below(folder)?
        .iter()
        .filter(|file| is_written_by(file, write))
        .try_for_each(|file| remove_and_prune(folder, &folder.join(file)))?;
    if !holds_data(folder)? {
        remove_abandoned(folder).and_then(|()| unless_missing(fs::remove_file(folder.join(SUCCESS_MARKER))))?;
        let _ = fs::remove_dir(folder);
    }
    Ok(())
}

pub(crate) fn is_written_by(file: &Path, write: &str) -> bool {
    file.file_name()
        .and_then(OsStr::to_str)
        .and_then(|name| name.strip_prefix("part-"))
        .is_some_and(|rest| rest.starts_with(write))
}

/// Removes a file, and the folders within `target` that this leaves empty.
fn remove_and_prune(target: &Path, file: &Path) -> io::Result<()> {
    unless_missing(fs::remove_file(file))?;
    file.ancestors().skip(1).take_while(|&folder| folder != target && fs::remove_dir(folder).is_ok()).for_each(drop);
    Ok(())
}

/// Some network file systems have no locks. There, commits are still journalled but do not wait for one another.
fn lock(folder: &Path, acquire: fn(&File) -> io::Result<()>) -> io::Result<File> {
    let handle = File::open(folder)?;
    let _ = acquire(&handle);
    Ok(handle)
}

fn finish(target: &Path) -> io::Result<()> {
    let Some(journal) = unless_missing(fs::read(target.join(JOURNAL)))? else { return Ok(()) };
    let entries: Vec<_> = journal.split(|&byte| byte == 0).collect();
    let [VERSION, staging, replaced @ .., []] = &entries[..] else {
        return Err(io::Error::other(format!("its {JOURNAL} is damaged, or from a newer Firesteel")));
    };
    let inside = |entry: &[u8]| {
        let relative = Path::new(OsStr::from_bytes(entry));
        if entry.is_empty() || !relative.components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(io::Error::other(format!("its {JOURNAL} names a file outside it")));
        }
        refuse_links(target, relative.parent().unwrap_or(Path::new(""))).map(|()| target.join(relative))
    };
    let staging = inside(staging)?;
    refuse_links(target, staging.strip_prefix(target).unwrap_or(&staging))?;
    for entry in replaced {
        remove_and_prune(target, &inside(entry)?)?;
    }
    if staging.exists() {
        merge_into(&staging, target)?;
    }
    fs::remove_file(target.join(JOURNAL))
}

/// A folder that `target` lacks is moved whole.
fn merge_into(staged: &Path, target: &Path) -> io::Result<()> {
    for entry in fs::read_dir(staged)?.collect::<io::Result<Vec<_>>>()? {
        let place = target.join(entry.file_name());
        if entry.file_type()?.is_dir() && place.symlink_metadata().is_ok_and(|existing| existing.is_dir()) {
            merge_into(&entry.path(), &place)?;
        } else {
            fs::rename(entry.path(), place)?;
        }
    }
    fs::remove_dir(staged)
}

/// A write changes nothing outside its target, which a link to a folder would lead to.
fn refuse_links(target: &Path, relative: &Path) -> io::Result<()> {
    match relative.ancestors().find(|folder| !folder.as_os_str().is_empty() && target.join(folder).is_symlink()) {
        Some(link) => Err(io::Error::other(format!("its folder {} is a link to another place", link.display()))),
        None => Ok(()),
    }
}

fn remove_abandoned(target: &Path) -> io::Result<()> {
    for entry in fs::read_dir(target)? {
        let entry = entry?;
        if is_staging(&entry.file_name()) && File::open(entry.path()).is_ok_and(|folder| folder.try_lock().is_ok()) {
            unless_missing(fs::remove_dir_all(entry.path()))?;
        }
    }
    Ok(())
}

fn is_staging(name: &OsStr) -> bool {
    name.as_bytes().starts_with(STAGING_PREFIX.as_bytes())
}

/// The relative paths of all files and links, apart from staged ones. Links are not followed.
pub(crate) fn files_below(root: &Path) -> io::Result<Vec<PathBuf>> {
    let (mut files, mut folders) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(root.join(&folder))? {
            let entry = entry?;
            if !is_staging(&entry.file_name()) {
                if entry.file_type()?.is_dir() { &mut folders } else { &mut files }
                    .push(folder.join(entry.file_name()));
            }
        }
    }
    Ok(files)
}

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    result.map(Some).or_else(|cause| if cause.kind() == ErrorKind::NotFound { Ok(None) } else { Err(cause) })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn contents(folder: &Path) -> Vec<String> {
        let mut files: Vec<_> = files_below(folder).unwrap().iter().map(|file| file.display().to_string()).collect();
        files.sort();
        files
    }

    fn staged_over_old_files(target: &Path) -> Staging {
        let staging = Staging::new(target, "test").unwrap();
        for file in [
            target.join("a=1/old"),
            target.join("a=2/old"),
            staging.folder().join("a=1/new"),
            staging.folder().join("a=3/new"),
        ] {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "rows").unwrap();
        }
        staging
    }

    #[test]
    fn a_commit_that_stops_at_any_step_is_finished_by_the_next_reader() {
        for steps_taken in 0..=3 {
            let folder = tempfile::tempdir().unwrap();
            let (target, mut staging) = (folder.path(), staged_over_old_files(folder.path()));
            drop(staging.write_journal(Some(&|_| true)).unwrap());
            let steps: [&dyn Fn() -> io::Result<()>; 3] =
                [&|| fs::remove_file(target.join("a=1/old")), &|| fs::remove_dir_all(target.join("a=2")), &|| {
                    fs::rename(staging.folder().join("a=1/new"), target.join("a=1/new"))
                }];
            steps[..steps_taken].iter().for_each(|step| step().unwrap());
            hold_steady(target).unwrap();
            assert_eq!(contents(target), ["a=1/new", "a=3/new"]);
            assert_eq!(fs::read_dir(target).unwrap().count(), 2);
        }
    }

    #[test]
    fn a_write_that_never_commits_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        drop(staged_over_old_files(folder.path()));
        assert_eq!(contents(folder.path()), ["a=1/old", "a=2/old"]);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }

    #[test]
    fn a_journal_cannot_remove_files_outside_its_folder() {
        let folder = tempfile::tempdir().unwrap();
        let (target, precious) = (folder.path().join("table"), folder.path().join("precious"));
        fs::create_dir(&target).unwrap();
        fs::write(&precious, "kept").unwrap();
        std::os::unix::fs::symlink(folder.path(), target.join("link")).unwrap();
        for entry in ["../precious", "link/precious", precious.to_str().unwrap()] {
            fs::write(target.join(JOURNAL), format!("firesteel commit 1\0staging\0{entry}\0")).unwrap();
            assert!(hold_steady(&target).is_err());
            assert!(precious.exists());
        }
    }
}

//! Commits to a bucket, which can neither rename nor lock.
//!
//! A write is staged on the local disk. It then puts a marker in its target that hides its files, uploads them, and
//! replaces the marker with one that shows them and hides those that they replace. That is the commit. Lastly it deletes
//! what was replaced, and the marker; if it cannot, the target's next write does.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use firesteel_storage::{Bucket, Kind, Place, Version};

use crate::journal::{files_below, is_written_by};

const MARKER_PREFIX: &str = "_firesteel_write_";
const PENDING: &str = "firesteel pending 1";
/// Followed by the files that are replaced. Each entry ends with a zero byte.
const COMMITTED: &str = "firesteel committed 1";
/// An upload that has been pending for this long is taken to have died.
const PATIENCE: Duration = Duration::from_hours(24);

/// What the markers in a folder hide.
#[derive(Default)]
pub(crate) struct Markers {
    names: Vec<String>,
    pending: Vec<(String, Version)>,
    replaced: BTreeSet<PathBuf>,
}

impl Markers {
    pub(crate) fn read(folder: &Place) -> io::Result<Self> {
        let mut markers = Self::default();
        for (name, kind) in folder.children(|name| is_marker(name))? {
            let (Kind::File(version), name) = (kind, name.to_string_lossy().into_owned()) else { continue };
            let mut text = String::new();
            folder.join(&name).open(version)?.reader(0).read_to_string(&mut text)?;
            let mut entries = text.split_terminator('\0');
            match entries.next() {
                Some(PENDING) => markers.pending.push((name[MARKER_PREFIX.len()..].to_owned(), version)),
                Some(COMMITTED) => {
                    markers.replaced.extend(entries.map(PathBuf::from));
                    markers.names.push(name);
                }
                _ => return Err(io::Error::other(format!("its {name} is damaged, or from a newer Firesteel"))),
            }
        }
        Ok(markers)
    }

    /// `file` is relative to the folder.
    pub(crate) fn hide(&self, file: &Path) -> bool {
        self.replaced.contains(file) || self.pending.iter().any(|(write, _)| is_written_by(file, write))
    }
}

fn is_marker(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(MARKER_PREFIX.as_bytes())
}

/// Uploads the files below `staged`, and removes those of the target's that `is_replaced` picks by their relative paths.
pub(crate) fn commit(
    staged: &Path,
    target: &Place,
    write: &str,
    is_replaced: Option<&dyn Fn(&Path) -> bool>,
) -> io::Result<()> {
    let (bucket, marker) = (bucket_of(target)?, key(target, format!("{MARKER_PREFIX}{write}"))?);
    let others = clear_up(target)?;
    let files = files_below(staged)?;
    let sources: Vec<_> = files.iter().map(|file| staged.join(file)).collect();
    let uploads = sources
        .iter()
        .zip(&files)
        .map(|(source, file)| Ok((source.as_path(), key(target, file)?)))
        .collect::<io::Result<Vec<_>>>()?;

    bucket.write(&marker, format!("{PENDING}\0").into())?;
    let upload = || {
        bucket.upload(&uploads)?;
        let mut old = if is_replaced.is_some() { objects_below(target)? } else { Vec::new() };
        let others = if old.is_empty() { others } else { Markers::read(target)? };
        old.retain(|file| !others.hide(file) && is_replaced.is_some_and(|is_replaced| is_replaced(file)));
        Ok(old)
    };
    let replaced = upload().inspect_err(|_: &io::Error| {
        let own = uploads.iter().filter(|(file, _)| is_written_by(file, write)).map(|(_, key)| key.clone());
        let _ = bucket.delete(own.collect()).and_then(|()| bucket.delete(vec![marker.clone()]));
    })?;
    let entries = replaced.iter().map(|file| format!("{}\0", file.display()));
    bucket.write(&marker, format!("{COMMITTED}\0{}", entries.collect::<String>()).into())?;
    delete(target, &replaced).and_then(|()| bucket.delete(vec![marker]))
}

/// Finishes the commits that other writes left, and removes the uploads that died. Returns the markers as they were.
fn clear_up(target: &Place) -> io::Result<Markers> {
    let markers = Markers::read(target)?;
    let is_dead = |(_, marker): &&(String, Version)| marker.modified.elapsed().is_ok_and(|age| age > PATIENCE);
    let dead: Vec<_> = markers.pending.iter().filter(is_dead).map(|(write, _)| write).collect();
    if !dead.is_empty() || !markers.names.is_empty() {
        let mut files = objects_below(target)?;
        files.retain(|file| markers.replaced.contains(file) || dead.iter().any(|write| is_written_by(file, write)));
        delete(target, &files)?;
        let names = dead.iter().map(|write| format!("{MARKER_PREFIX}{write}")).chain(markers.names.iter().cloned());
        delete(target, &names.map(PathBuf::from).collect::<Vec<_>>())?;
    }
    Ok(markers)
}

/// Deletes all of a folder's objects, in one commit.
pub fn empty_remote(folder: &Place) -> io::Result<()> {
    commit(tempfile::tempdir()?.path(), folder, &format!("{:016x}", fastrand::u64(..)), Some(&|_| true))
}

/// The relative paths of all objects but markers.
pub(crate) fn objects_below(root: &Place) -> io::Result<Vec<PathBuf>> {
    let (mut files, mut folders) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(folder) = folders.pop() {
        for (name, kind) in root.join(&folder).children(|name| !is_marker(name))? {
            if kind == Kind::Folder { &mut folders } else { &mut files }.push(folder.join(name));
        }
    }
    Ok(files)
}

fn delete(target: &Place, files: &[PathBuf]) -> io::Result<()> {
    bucket_of(target)?.delete(files.iter().map(|file| key(target, file)).collect::<io::Result<_>>()?)
}

fn bucket_of(place: &Place) -> io::Result<&dyn Bucket> {
    place.remote().map(|(bucket, _)| &**bucket).ok_or_else(|| io::ErrorKind::InvalidInput.into())
}

fn key(folder: &Place, relative: impl AsRef<Path>) -> io::Result<String> {
    folder.join(relative).remote().map(|(_, key)| key.to_owned()).ok_or_else(|| io::ErrorKind::InvalidInput.into())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::ffi::OsString;
    use std::ops::Range;
    use std::sync::{Arc, Mutex};
    use std::time::SystemTime;

    use firesteel_storage::Bytes;

    use super::*;

    /// A bucket in memory, which takes only so many changes and then fails for good, as if the writer had died.
    struct Mortal(Mutex<(BTreeMap<String, Vec<u8>>, usize)>);

    impl Mortal {
        fn change(&self, key: &str, bytes: Option<Vec<u8>>) -> io::Result<()> {
            let (objects, changes_left) = &mut *self.0.lock().unwrap();
            *changes_left = changes_left.checked_sub(1).ok_or(io::ErrorKind::TimedOut)?;
            objects.remove(key);
            objects.extend(bytes.map(|bytes| (key.to_owned(), bytes)));
            Ok(())
        }
    }

    impl Bucket for Mortal {
        fn version(&self, key: &str) -> io::Result<Option<Version>> {
            Ok(self
                .0
                .lock()
                .unwrap()
                .0
                .get(key)
                .map(|bytes| Version { size: bytes.len() as u64, modified: SystemTime::now() }))
        }

        fn children(&self, folder: &str) -> io::Result<Vec<(OsString, Kind)>> {
            let keys: Vec<_> = self.0.lock().unwrap().0.keys().cloned().collect();
            let child = |key: &String| {
                Some((key.strip_prefix(&format!("{folder}/"))?.into(), Kind::File(self.version(key).ok()??)))
            };
            Ok(keys.iter().filter_map(child).collect())
        }

        fn read(&self, key: &str, ranges: &[Range<u64>]) -> io::Result<Vec<Bytes>> {
            let bytes = Bytes::from(self.0.lock().unwrap().0[key].clone());
            Ok(ranges.iter().map(|range| bytes.slice(range.start as usize..range.end as usize)).collect())
        }

        fn write(&self, key: &str, bytes: Vec<u8>) -> io::Result<()> {
            self.change(key, Some(bytes))
        }

        fn upload(&self, files: &[(&Path, String)]) -> io::Result<()> {
            files.iter().try_for_each(|(path, key)| self.write(key, std::fs::read(path)?))
        }

        fn delete(&self, keys: Vec<String>) -> io::Result<()> {
            keys.iter().try_for_each(|key| self.change(key, None))
        }
    }

    #[test]
    fn an_overwrite_that_dies_at_any_step_shows_all_old_files_or_all_new() {
        let (old, new, staged) = (["old-1", "old-2"], ["part-7-0", "part-7-1"], tempfile::tempdir().unwrap());
        new.iter().for_each(|name| std::fs::write(staged.path().join(name), "rows").unwrap());
        // The marker, two uploads, the commit, two deletions, and the marker's removal.
        for changes in 0..=7 {
            let objects = old.iter().map(|name| (format!("table/{name}"), b"rows".to_vec())).collect();
            let bucket = Arc::new(Mortal(Mutex::new((objects, changes))));
            let table = Place::in_bucket(bucket.clone(), "test://bucket", "table");
            let shown = || {
                let markers = Markers::read(&table).unwrap();
                objects_below(&table).unwrap().into_iter().filter(|file| !markers.hide(file)).collect::<Vec<_>>()
            };
            assert_eq!(commit(staged.path(), &table, "7", Some(&|_| true)).is_ok(), changes == 7);
            let expected = if changes < 4 { old } else { new }.map(PathBuf::from);
            assert_eq!(shown(), expected, "after {changes} changes");

            bucket.0.lock().unwrap().1 = usize::MAX;
            clear_up(&table).unwrap();
            assert_eq!(shown(), expected);
            assert!(changes < 4 || bucket.0.lock().unwrap().0.len() == 2);
        }
    }
}

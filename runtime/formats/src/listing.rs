//! Finding a table's files: patterns, hidden files and partition folders, by Spark's rules.

use std::ffi::OsStr;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use firesteel_diagnostic::{Error, Result};
use firesteel_text::Options;
use firesteel_types::Value;

use crate::partition::Key;
use crate::{Warnings, cannot_read, journal};

/// Folders nest deeper than this only when links make a cycle.
const MAX_DEPTH: usize = 64;

#[derive(Clone, Debug)]
pub(crate) struct DataFile {
    pub path: PathBuf,
    pub size: u64,
    /// What the folders above it say, outermost first.
    pub keys: Vec<Key>,
    /// The keys' values, once the table knows their types.
    pub partition: Vec<Value>,
}

pub(crate) struct Listing {
    paths: Vec<PathBuf>,
    may_be_missing: bool,
    /// Reads all folders, and takes none for a partition.
    is_recursive: bool,
    /// Hive keeps the branches of a union in plain folders within a table or partition.
    reads_plain_folders: bool,
    name_pattern: Option<glob::Pattern>,
    base: Option<PathBuf>,
    warnings: Warnings,
}

/// Says whether any wanted row can be in the folder that these keys lead to.
pub(crate) type Prune<'a> = &'a dyn Fn(&[Key]) -> Result<bool>;

impl Listing {
    pub(crate) fn new(
        paths: Vec<PathBuf>,
        may_be_missing: bool,
        reads_plain_folders: bool,
        options: &Options,
        warnings: &Warnings,
    ) -> Result<Self> {
        options.refuse_unless_default(&[
            ("modifiedBefore", ""),
            ("modifiedAfter", ""),
            ("ignoreCorruptFiles", "false"),
        ])?;
        let pattern =
            |text| glob::Pattern::new(text).map_err(|_| options.invalid("pathGlobFilter", "a pattern such as *.csv"));
        Ok(Self {
            paths,
            may_be_missing,
            is_recursive: options.flag("recursiveFileLookup", false)?,
            reads_plain_folders,
            name_pattern: options.get("pathGlobFilter").map(pattern).transpose()?,
            base: options.get("basePath").map(PathBuf::from),
            warnings: warnings.clone(),
        })
    }

    /// The files that are not empty, in the order of their names.
    pub(crate) fn files(&self, may_match: Prune<'_>) -> Result<Vec<DataFile>> {
        let mut files = Vec::new();
        for path in &self.paths {
            let roots = expand(path)?;
            if roots.is_empty() && !self.may_be_missing {
                return Err(Error::new("PATH_NOT_FOUND", format!("The path {} does not exist.", path.display())));
            }
            for root in roots {
                let below_base = self.base.as_ref().and_then(|base| root.strip_prefix(base).ok());
                let mut keys = below_base.into_iter().flatten().filter_map(Key::of_folder).collect();
                let _steady = journal::hold_steady(&root)?;
                self.visit(root, &mut keys, 0, may_match, &mut files)?;
            }
        }
        Ok(files)
    }

    fn visit(
        &self,
        path: PathBuf,
        keys: &mut Vec<Key>,
        depth: usize,
        may_match: Prune<'_>,
        files: &mut Vec<DataFile>,
    ) -> Result<()> {
        let metadata = fs::metadata(&path).map_err(cannot_read(&path))?;
        if !metadata.is_dir() {
            if !metadata.is_file() {
                return Err(cannot_read(&path)(std::io::Error::other("it is a pipe or a device, not a file")));
            }
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if metadata.len() > 0 && self.name_pattern.as_ref().is_none_or(|pattern| pattern.matches(&name)) {
                files.push(DataFile { path, size: metadata.len(), keys: keys.clone(), partition: Vec::new() });
            }
            return Ok(());
        }
        if depth > MAX_DEPTH {
            return Err(
                cannot_read(&path)(ErrorKind::InvalidInput.into()).with_help("Its folders link to one another.")
            );
        }
        let mut entries =
            fs::read_dir(&path).and_then(Iterator::collect::<Result<Vec<_>, _>>).map_err(cannot_read(&path))?;
        entries.sort_by_cached_key(fs::DirEntry::file_name);
        for entry in entries {
            let (name, child) = (entry.file_name(), entry.path());
            if is_hidden(&name) {
                continue;
            }
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir() || kind.is_symlink() && child.is_dir());
            match Key::of_folder(&name) {
                Some(key) if is_folder && !self.is_recursive => {
                    keys.push(key);
                    if may_match(keys)? {
                        self.visit(child, keys, depth + 1, may_match, files)?;
                    }
                    keys.pop();
                }
                _ if is_folder && !self.is_recursive && !self.reads_plain_folders => self.warnings.add(format!(
                    "The folders in {} that are not partitions were not read. The option recursiveFileLookup reads them.",
                    path.display()
                )),
                _ => self.visit(child, keys, depth + 1, may_match, files)?,
            }
        }
        Ok(())
    }
}

pub(crate) fn is_hidden(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    name.starts_with(b".") || name.starts_with(b"_") && !name.contains(&b'=') || name.ends_with(b"._COPYING_")
}

/// The paths that exist and that `path` names, itself or as a pattern.
fn expand(path: &Path) -> Result<Vec<PathBuf>> {
    if path
        .try_exists()
        .or_else(|cause| if cause.kind() == ErrorKind::NotADirectory { Ok(false) } else { Err(cause) })
        .map_err(cannot_read(path))?
    {
        return Ok(vec![path.to_owned()]);
    }
    let mut found = Vec::new();
    for pattern in alternatives(&path.to_string_lossy()) {
        for matched in glob::glob(&pattern.replace("[^", "[!")).into_iter().flatten() {
            let matched = matched.map_err(|cause| cannot_read(path)(cause.into()))?;
            if !matched.file_name().is_some_and(is_hidden) {
                found.push(matched);
            }
        }
    }
    found.sort();
    found.dedup();
    Ok(found)
}

/// Hadoop's patterns also have `{a,b}`.
fn alternatives(pattern: &str) -> Vec<String> {
    let group = pattern.split_once('}').and_then(|(head, after)| Some((head.rsplit_once('{')?, after)));
    match group {
        Some(((before, choices), after)) => {
            choices.split(',').flat_map(|choice| alternatives(&format!("{before}{choice}{after}"))).collect()
        }
        None => vec![pattern.to_owned()],
    }
}

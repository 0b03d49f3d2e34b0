//! Finding a table's files: patterns, hidden files and partition folders, by Spark's rules.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use firesteel_diagnostic::{Error, Result};
use firesteel_storage::{Handle, Kind, Place, Version};
use firesteel_text::Options;
use firesteel_types::Value;

use crate::partition::Key;
use crate::upload::{Markers, objects_below};
use crate::{Warnings, cannot_read, journal};

/// Folders nest deeper than this only when links make a cycle.
const MAX_DEPTH: usize = 64;

#[derive(Clone, Debug)]
pub(crate) struct DataFile {
    pub place: Place,
    pub version: Version,
    /// What the folders above it say, outermost first.
    pub keys: Vec<Key>,
    /// The keys' values, once the table knows their types.
    pub partition: Vec<Value>,
}

impl DataFile {
    pub(crate) fn open(&self) -> io::Result<Handle> {
        self.place.open(self.version)
    }
}

pub(crate) struct Listing {
    paths: Vec<Place>,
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
        paths: Vec<Place>,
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
            let roots = expand(path).map_err(cannot_read(path))?;
            if roots.is_empty() && !self.may_be_missing {
                return Err(Error::new("PATH_NOT_FOUND", format!("The path {path} does not exist.")));
            }
            for (root, kind) in roots {
                let below_base = self.base.as_ref().and_then(|base| root.name().strip_prefix(base).ok());
                let mut keys = below_base.into_iter().flatten().filter_map(Key::of_folder).collect();
                let is_folder = kind == Kind::Folder;
                let _steady = root.local().filter(|_| is_folder).map(journal::hold_steady).transpose()?;
                let markers = root
                    .remote()
                    .filter(|_| is_folder)
                    .map(|_| Markers::read(&root))
                    .transpose()
                    .map_err(cannot_read(&root))?;
                let mut found = Vec::new();
                self.visit(root.clone(), kind, &mut keys, 0, may_match, &mut found)?;
                let is_shown = |file: &DataFile| {
                    markers
                        .as_ref()
                        .zip(file.place.name().strip_prefix(root.name()).ok())
                        .is_none_or(|(markers, file)| !markers.hide(file))
                };
                files.extend(found.into_iter().filter(is_shown));
            }
        }
        Ok(files)
    }

    fn visit(
        &self,
        place: Place,
        kind: Kind,
        keys: &mut Vec<Key>,
        depth: usize,
        may_match: Prune<'_>,
        files: &mut Vec<DataFile>,
    ) -> Result<()> {
        match kind {
            Kind::File(version) => {
                let name = place.name().file_name().unwrap_or_default().to_string_lossy();
                if version.size > 0 && self.name_pattern.as_ref().is_none_or(|pattern| pattern.matches(&name)) {
                    files.push(DataFile { place, version, keys: keys.clone(), partition: Vec::new() });
                }
                return Ok(());
            }
            Kind::Other => return Err(cannot_read(&place)(io::Error::other("it is a pipe or a device, not a file"))),
            Kind::Folder if depth > MAX_DEPTH => {
                return Err(cannot_read(&place)(io::Error::other("its folders link to one another")));
            }
            Kind::Folder => {}
        }
        for (name, kind) in place.children(|name| !is_hidden(name)).map_err(cannot_read(&place))? {
            let is_partition_level = kind == Kind::Folder && !self.is_recursive;
            match Key::of_folder(&name) {
            Some(key) if is_partition_level => {
                keys.push(key);
                if may_match(keys)? {
                    self.visit(place.join(name), kind, keys, depth + 1, may_match, files)?;
                }
                keys.pop();
            }
            _ if is_partition_level && !self.reads_plain_folders => self.warnings.add(format!(
                "The folders in {place} that are not partitions were not read. The option recursiveFileLookup reads them."
            )),
            _ => self.visit(place.join(name), kind, keys, depth + 1, may_match, files)?,
        }
        }
        Ok(())
    }
}

/// The values, as text, of each partition that has a file `levels` folders down.
pub fn partition_folders(table: &Place, levels: usize) -> Result<Vec<Vec<Option<String>>>> {
    let listing = Listing::new(vec![table.clone()], true, true, &Options::default(), &Warnings::default())?;
    let values = |file: &DataFile| Some(file.keys.get(..levels)?.iter().map(|key| key.text.clone()).collect());
    let mut partitions: Vec<_> = listing.files(&|_| Ok(true))?.iter().filter_map(values).collect();
    partitions.dedup();
    Ok(partitions)
}

/// Whether `folder` has any file that a reader would take for data.
pub fn holds_data(folder: &Place) -> io::Result<bool> {
    if let Some(folder) = folder.local() {
        return journal::holds_data(folder);
    }
    let markers = Markers::read(folder)?;
    Ok(objects_below(folder)?.iter().any(|file| !markers.hide(file) && !file.iter().any(is_hidden)))
}

pub(crate) fn is_hidden(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    name.starts_with(b".") || name.starts_with(b"_") && !name.contains(&b'=') || name.ends_with(b"._COPYING_")
}

/// What exists that `path` names, itself or as a pattern.
fn expand(path: &Place) -> io::Result<Vec<(Place, Kind)>> {
    const SPECIAL: [char; 4] = ['*', '?', '[', '{'];
    let (root, steps) = path.split_at_root();
    let (itself, steps) = (path.kind()?, steps.to_string_lossy());
    if itself.is_some() || !steps.contains(SPECIAL) {
        return Ok(Vec::from_iter(itself.map(|kind| (path.clone(), kind))));
    }
    let mut found = Vec::new();
    for pattern in alternatives(&steps) {
        let mut places = vec![root.clone()];
        for step in Path::new(&pattern).iter().map(OsStr::to_string_lossy) {
            let pattern = glob::Pattern::new(&step.replace("[^", "[!").replace("**", "*"))
                .ok()
                .filter(|_| step.contains(SPECIAL));
            let mut next = Vec::new();
            for place in places {
                let Some(pattern) = &pattern else {
                    next.push(place.join(&*step));
                    continue;
                };
                match place.children(|name| !is_hidden(name) && pattern.matches(&name.to_string_lossy())) {
                    Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
                    children => next.extend(children?.into_iter().map(|(name, _)| place.join(name))),
                }
            }
            places = next;
        }
        for place in places {
            found.extend(place.kind()?.map(|kind| (place, kind)));
        }
    }
    found.sort_by(|(a, _), (b, _)| a.name().cmp(b.name()));
    found.dedup_by(|(a, _), (b, _)| a.name() == b.name());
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

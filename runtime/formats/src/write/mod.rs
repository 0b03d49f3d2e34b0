//! Writing a statement's rows to a folder. Nothing that readers see changes until the commit.

mod encoder;
mod funnel;
mod partitioned;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use firesteel_diagnostic::{Error, Result};
use firesteel_physical::{Output, Writer};
use firesteel_storage::Place;
use firesteel_text::Options;
use firesteel_types::{Field, Fields, Settings, Value};
use firesteel_vector::Batch;
use foldhash::HashSet;
use tempfile::TempDir;

use self::encoder::{Encoder, Layout};
pub use self::funnel::Funnel;
use self::partitioned::PartitionedWriter;
use crate::journal::{SUCCESS_MARKER, Staging};
use crate::partition::{Key, Partitioning};
use crate::{Format, cannot_write, upload};

#[derive(Clone, Debug)]
pub struct WriteTarget {
    pub format: Format,
    pub folder: Place,
    pub options: Options,
    pub fields: Fields,
    /// How many of the last `fields` become folders.
    pub partition_columns: usize,
}

/// Which of the folder's files a commit removes.
#[derive(Clone, Debug)]
pub enum Replace {
    Nothing,
    /// The partitions in which these columns have these values, given as text. With no columns, all files.
    Matching(Vec<(Arc<str>, Option<String>)>),
    /// The partitions that this write has rows for.
    Written,
}

pub struct FileWrite {
    folder: Place,
    stored_columns: usize,
    partition_fields: Vec<Field>,
    partitioning: Partitioning,
    layout: Layout,
    /// Starts with the time, so that the files of successive writes list in their order.
    id: String,
    files_started: AtomicUsize,
    files_open: AtomicUsize,
    folders_written: Mutex<HashSet<PathBuf>>,
    staging: Stage,
}

enum Stage {
    InTarget(Staging),
    /// The target is in a bucket.
    Temporary(TempDir),
}

impl Stage {
    fn folder(&self) -> PathBuf {
        match self {
            Self::InTarget(staging) => staging.folder(),
            Self::Temporary(folder) => folder.path().to_owned(),
        }
    }
}

impl FileWrite {
    pub fn new(target: WriteTarget, settings: &Settings) -> Result<Self> {
        let WriteTarget { format, folder, options, fields, partition_columns } = target;
        let (stored, partition_fields) = fields.split_at(fields.len() - partition_columns);
        if stored.is_empty() {
            return Err(Error::new(
                "ALL_PARTITION_COLUMNS_NOT_ALLOWED",
                "A file needs a column that is not a partition column.",
            ));
        }
        let mut names = HashSet::default();
        if let Some(Field { name, .. }) =
            fields.iter().find(|field| !names.insert(field.name.to_lowercase()) && format != Format::HiveText)
        {
            return Err(Error::new(
                "COLUMN_ALREADY_EXISTS",
                format!("Two columns to be written are both named `{name}`."),
            ));
        }
        let id = format!("{:014x}{:08x}", firesteel_scalars::datetime::now(), fastrand::u32(..));
        Ok(Self {
            stored_columns: stored.len(),
            partition_fields: partition_fields.to_vec(),
            partitioning: Partitioning::new(settings)?,
            layout: Layout::new(format, stored.into(), &options, settings)?,
            files_started: AtomicUsize::new(0),
            files_open: AtomicUsize::new(0),
            folders_written: Mutex::default(),
            staging: match folder.local() {
                Some(target) => Staging::new(target, &id).map(Stage::InTarget),
                None => tempfile::tempdir().map(Stage::Temporary),
            }
            .map_err(cannot_write(&folder))?,
            id,
            folder,
        })
    }

    /// What tells this write's files from all others.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Makes the rows visible, and removes what they replace, in one step.
    pub fn commit(mut self, replace: &Replace) -> Result<()> {
        let complete = || {
            // An empty result still tells its columns.
            if self.partition_fields.is_empty()
                && self.files_started.load(Relaxed) == 0
                && !matches!(replace, Replace::Nothing)
            {
                self.finish_file(self.start_file(Path::new(""))?)?;
            }
            File::create(self.staging.folder().join(SUCCESS_MARKER)).map(drop)
        };
        complete().map_err(cannot_write(&self.folder))?;
        // Folders are compared by value, since another writer may have spelt `month=1` as `month=01`.
        let partition = |folder: &Path| -> Option<Vec<Value>> {
            let mut names = folder.iter();
            self.partition_fields
                .iter()
                .map(|field| self.partitioning.value(&Key::of_folder(names.next()?)?, field).ok())
                .collect()
        };
        let written = self.folders_written.get_mut().unwrap_or_else(PoisonError::into_inner);
        let written: HashSet<_> = written.iter().filter_map(|folder| partition(folder)).collect();
        let mut wanted = Vec::new();
        for (column, text) in if let Replace::Matching(values) = replace { &values[..] } else { &[] } {
            let level = self.partition_fields.iter().position(|field| field.name.eq_ignore_ascii_case(column));
            let level = level
                .ok_or_else(|| Error::new("NON_PARTITION_COLUMN", format!("`{column}` is not a partition column.")))?;
            wanted.push((
                level,
                self.partitioning.value(&Key::new(column, text.as_deref()), &self.partition_fields[level])?,
            ));
        }
        let is_replaced = |file: &Path| match replace {
            _ if file == SUCCESS_MARKER => false,
            Replace::Written => {
                self.partition_fields.is_empty() || partition(file).is_some_and(|values| written.contains(&values))
            }
            _ => {
                wanted.is_empty()
                    || partition(file)
                        .is_some_and(|values| wanted.iter().all(|(level, value)| values[*level] == *value))
            }
        };
        let is_replaced = (!matches!(replace, Replace::Nothing)).then_some(&is_replaced as _);
        match &mut self.staging {
            Stage::InTarget(staging) => staging.commit(is_replaced),
            Stage::Temporary(staged) => {
                upload::commit(staged.path(), &self.folder, &self.id, is_replaced).map_err(cannot_write(&self.folder))
            }
        }
    }

    fn start_file(&self, partition: &Path) -> io::Result<Encoder<'_>> {
        let folder = self.staging.folder().join(partition);
        fs::create_dir_all(&folder)?;
        self.folders_written.lock().unwrap_or_else(PoisonError::into_inner).insert(partition.to_owned());
        let name =
            format!("part-{}-{:05}{}", self.id, self.files_started.fetch_add(1, Relaxed), self.layout.extension());
        self.files_open.fetch_add(1, Relaxed);
        self.layout.start(File::create_new(folder.join(name))?)
    }

    fn finish_file(&self, file: Encoder<'_>) -> io::Result<()> {
        self.files_open.fetch_sub(1, Relaxed);
        file.finish()
    }
}

impl Output for FileWrite {
    fn writer(&self, _thread: usize) -> Result<Box<dyn Writer + '_>> {
        Ok(if self.partition_fields.is_empty() {
            Box::new(FlatWriter { write: self, file: None })
        } else {
            Box::new(PartitionedWriter::new(self))
        })
    }
}

/// One thread's file in a folder without partitions.
struct FlatWriter<'a> {
    write: &'a FileWrite,
    file: Option<Encoder<'a>>,
}

impl Writer for FlatWriter<'_> {
    fn write(&mut self, batch: Batch) -> Result<()> {
        let file = self.file.take().map_or_else(|| self.write.start_file(Path::new("")), Ok);
        file.and_then(|file| self.file.insert(file).write(&batch)).map_err(cannot_write(&self.write.folder))
    }

    fn close(self: Box<Self>) -> Result<()> {
        self.file.map_or(Ok(()), |file| self.write.finish_file(file)).map_err(cannot_write(&self.write.folder))
    }
}

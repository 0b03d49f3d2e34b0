//! A set of files as a table.

use std::sync::{Arc, OnceLock};

use firesteel_diagnostic::{Error, Result};
use firesteel_physical::{ColumnStatistics, Morsels, ScanRequest, Table};
use firesteel_storage::Place;
use firesteel_text::Options;
use firesteel_types::{Field, Fields, Settings, Value};
use firesteel_vector::{Batch, Vector};

use crate::format::FormatReader;
use crate::listing::{DataFile, Listing};
use crate::partition::{Key, Partitioning};
use crate::text::detect_csv_options;
use crate::{Format, Warnings};

/// Planning opens no more files than this. A partitioned table with more is estimated from their sizes alone.
const MAX_SAMPLED_FILES: usize = 32;
const ASSUMED_BYTES_PER_VALUE: u64 = 6;

/// Where a table's files are, and what was declared about them.
#[derive(Clone, Debug)]
pub struct FileSource {
    pub format: Format,
    /// Files, folders or patterns.
    pub paths: Vec<Place>,
    pub options: Options,
    /// `None` asks for inference.
    pub fields: Option<Fields>,
    /// How many of the last `fields` are partition columns. `None` asks the folders.
    pub partition_columns: Option<usize>,
    /// A path that does not exist reads as empty, as that of a table that has never been written does.
    pub may_be_missing: bool,
}

/// Each scan lists the files afresh.
pub struct FileTable {
    description: String,
    fields: Fields,
    stored_columns: usize,
    listing: Listing,
    partitioning: Partitioning,
    reader: Arc<dyn FormatReader>,
    /// The files as planning first saw them.
    seen: OnceLock<Vec<DataFile>>,
    statistics: Vec<OnceLock<ColumnStatistics>>,
}

impl FileTable {
    /// Reads files only for what was not declared.
    pub fn open(source: FileSource, settings: &Settings, warnings: &Warnings) -> Result<Self> {
        let FileSource { format, paths, mut options, fields, partition_columns, may_be_missing } = source;
        let place = paths.iter().map(Place::to_string).collect::<Vec<_>>().join(", ");
        let listing = Listing::new(paths, may_be_missing, format == Format::HiveText, &options, warnings)?;
        let partitioning = Partitioning::new(settings)?;
        let seen = OnceLock::new();
        if fields.is_none() || partition_columns.is_none() || format == Format::Csv {
            let _ = seen.set(listing.files(&|_| Ok(true))?);
        }
        let files = seen.get().map_or(&[][..], Vec::as_slice);

        let (mut stored, partitions) = match (&fields, partition_columns) {
            (Some(fields), Some(count)) => {
                (fields[..fields.len() - count].to_vec(), fields[fields.len() - count..].to_vec())
            }
            (fields, _) => {
                let declared = fields.as_deref().unwrap_or_default();
                (declared.to_vec(), discover_partitions(files, declared, &partitioning, settings))
            }
        };
        let is_stored = |field: &Field| !partitions.iter().any(|key| key.name.eq_ignore_ascii_case(&field.name));
        stored.retain(is_stored);
        let mut description = format!("{format} {place}");
        if let (Format::Csv, Some(first)) = (format, files.first()) {
            for (key, value) in detect_csv_options(first, &options, fields.is_some().then_some(&stored[..]))? {
                description += &format!(" {key} '{}'", value.escape_debug().to_string().replace("\\\"", "\""));
                options.set(key, value);
            }
        }
        let reader = format.reader(&options, settings, warnings)?;
        if fields.is_none() {
            if files.is_empty() && format != Format::Text {
                let message =
                    format!("There are no {format} files in {place} to take a schema from. Declare the columns.");
                return Err(Error::new("UNABLE_TO_INFER_SCHEMA", message));
            }
            stored = reader.infer(files)?;
            if format == Format::Csv {
                // Its columns go by position, so one that a folder repeats must keep its place.
                stored
                    .iter_mut()
                    .enumerate()
                    .filter(|(_, field)| !is_stored(field))
                    .for_each(|(at, field)| field.name = format!("{}{at}", field.name).into());
            }
            stored.retain(is_stored);
        } else {
            format.check(&stored)?;
        }
        let stored_columns = stored.len();
        let fields = stored
            .iter()
            .chain(&partitions)
            .map(|field| Field::new(field.name.clone(), field.data_type.as_nullable(), true));
        let statistics = vec![OnceLock::new(); stored_columns + partitions.len()];
        Ok(Self {
            description,
            statistics,
            fields: fields.collect(),
            stored_columns,
            listing,
            partitioning,
            reader,
            seen,
        })
    }

    /// The names of the columns that come from folders, which are the table's last.
    pub fn partition_columns(&self) -> impl Iterator<Item = &str> {
        self.fields[self.stored_columns..].iter().map(|field| &*field.name)
    }

    fn partition(&self, keys: &[Key]) -> Result<Vec<Value>> {
        keys.iter()
            .zip(&self.fields[self.stored_columns..])
            .map(|(key, field)| self.partitioning.value(key, field))
            .collect()
    }

    /// Tests the filters that the last of `keys` completes. One that fails is left for the rows to fail on.
    fn may_match(&self, keys: &[Key], request: &ScanRequest) -> Result<bool> {
        let known = self.stored_columns..self.stored_columns + keys.len();
        let values = self.partition(keys)?;
        let column =
            |&position: &usize| Vector::constant(&values[position - known.start], &self.fields[position].data_type, 1);
        Ok(request.filters.iter().all(|filter| {
            let is_decided = filter.columns().contains(&(known.end - 1))
                && filter.columns().iter().all(|column| known.contains(column));
            !is_decided
                || filter
                    .test(&Batch::new(filter.columns().iter().map(column).collect(), 1))
                    .map_or(true, |keep| keep.value(0))
        }))
    }

    fn estimate(&self, column: usize) -> ColumnStatistics {
        let (files, sample) = self.sample();
        if let Some(level) = column.checked_sub(self.stored_columns) {
            let values = files
                .iter()
                .filter_map(|file| self.partitioning.value(file.keys.get(level)?, &self.fields[column]).ok());
            return ColumnStatistics {
                distinct: Some(values.collect::<foldhash::HashSet<_>>().len().max(1) as u64),
                ..Default::default()
            };
        }
        let statistics = self.reader.column_statistics(sample, &self.fields[column]);
        if sample.len() == files.len() {
            statistics
        } else {
            ColumnStatistics { distinct: statistics.distinct, ..Default::default() }
        }
    }

    /// All the files, and those that planning may open.
    fn sample(&self) -> (&[DataFile], &[DataFile]) {
        let files = self.seen.get_or_init(|| self.listing.files(&|_| Ok(true)).unwrap_or_default());
        let is_spared = files.len() > MAX_SAMPLED_FILES && self.stored_columns < self.fields.len();
        (files, if is_spared { &[] } else { &files[..files.len().min(MAX_SAMPLED_FILES)] })
    }
}

/// The columns that the deepest folders name. A declared column keeps its type.
fn discover_partitions(
    files: &[DataFile],
    declared: &[Field],
    partitioning: &Partitioning,
    settings: &Settings,
) -> Vec<Field> {
    let infers = settings.flag("spark.sql.sources.partitionColumnTypeInference.enabled", true);
    let deepest = files.iter().map(|file| &file.keys[..]).max_by_key(|keys| keys.len()).unwrap_or_default();
    let field = |(level, key): (usize, &Key)| {
        let inferred = || {
            let keys = files.iter().filter(|_| infers).filter_map(|file| file.keys.get(level));
            Field::new(key.column.as_str(), partitioning.infer(keys), true)
        };
        declared.iter().find(|field| field.name.eq_ignore_ascii_case(&key.column)).cloned().unwrap_or_else(inferred)
    };
    deepest.iter().enumerate().map(field).collect()
}

impl Table for FileTable {
    fn fields(&self) -> Fields {
        self.fields.clone()
    }

    fn describe(&self) -> String {
        self.description.clone()
    }

    fn row_count(&self) -> u64 {
        let (files, sample) = self.sample();
        let bytes = |files: &[DataFile]| files.iter().map(|file| file.version.size).sum::<u64>();
        match self.reader.row_count(sample).filter(|_| !sample.is_empty()) {
            Some(rows) => (rows as f64 * (bytes(files) as f64 / bytes(sample) as f64)) as u64,
            None => bytes(files).div_ceil(ASSUMED_BYTES_PER_VALUE * self.stored_columns.max(1) as u64),
        }
    }

    fn column_statistics(&self, column: usize) -> ColumnStatistics {
        self.statistics[column].get_or_init(|| self.estimate(column)).clone()
    }

    fn scan(&self, request: ScanRequest) -> Result<Box<dyn Morsels>> {
        let levels = self.fields.len() - self.stored_columns;
        let mut files =
            self.listing.files(&|keys| if keys.len() <= levels { self.may_match(keys, &request) } else { Ok(true) })?;
        for file in &mut files {
            if file.keys.len() < levels {
                let (path, column) = (&file.place, &self.fields[self.stored_columns + file.keys.len()].name);
                let message = format!("The file {path} is not in a folder for the partition column `{column}`.");
                return Err(Error::new("CONFLICTING_DIRECTORY_STRUCTURES", message));
            }
            file.partition = self.partition(&file.keys)?;
        }
        self.reader.clone().scan(files, self.fields.clone(), request)
    }
}

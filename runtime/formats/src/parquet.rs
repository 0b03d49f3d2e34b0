//! Parquet files as a table. A morsel is a row group, or a whole file if that is small.

use std::sync::Arc;

use firesteel_diagnostic::Result;
use firesteel_parquet::{ParquetFile, ParquetScan, column_statistics};
use firesteel_physical::{ColumnStatistics, Emit, Flow, Morsels, ScanRequest};
use firesteel_text::Options;
use firesteel_types::{DataType, Field, Fields, Settings};

use crate::format::{FormatReader, MIN_DIVIDED_BYTES};
use crate::listing::DataFile;
use crate::merge::merged_fields;

pub(crate) struct ParquetReader {
    merges_schemas: bool,
    binary_as_string: bool,
}

impl ParquetReader {
    pub(crate) fn new(options: &Options, settings: &Settings) -> Result<Self> {
        Ok(Self {
            merges_schemas: options.flag("mergeSchema", settings.flag("spark.sql.parquet.mergeSchema", false))?,
            binary_as_string: settings.flag("spark.sql.parquet.binaryAsString", false),
        })
    }
}

fn open_all(files: &[DataFile]) -> Option<Vec<Arc<ParquetFile>>> {
    files.iter().map(|file| ParquetFile::open(&file.place, file.version).ok()).collect()
}

impl FormatReader for ParquetReader {
    fn infer(&self, files: &[DataFile]) -> Result<Vec<Field>> {
        let files = if self.merges_schemas { files } else { &files[..1] };
        let mut fields =
            merged_fields(files, |file| Ok(ParquetFile::open(&file.place, file.version)?.schema()?.to_vec()))?;
        for field in fields.iter_mut().filter(|field| self.binary_as_string && field.data_type == DataType::Binary) {
            field.data_type = DataType::String;
        }
        Ok(fields)
    }

    fn row_count(&self, files: &[DataFile]) -> Option<u64> {
        let rows =
            |file: &Arc<ParquetFile>| (0..file.row_groups()).map(|group| u64::from(file.rows_in(group))).sum::<u64>();
        Some(open_all(files)?.iter().map(rows).sum())
    }

    fn column_statistics(&self, files: &[DataFile], field: &Field) -> ColumnStatistics {
        column_statistics(&open_all(files).unwrap_or_default(), field)
    }

    fn scan(self: Arc<Self>, files: Vec<DataFile>, fields: Fields, request: ScanRequest) -> Result<Box<dyn Morsels>> {
        let mut morsels = Vec::new();
        for (index, file) in files.iter().enumerate() {
            if file.version.size < MIN_DIVIDED_BYTES {
                morsels.push((index, None));
            } else {
                let opened = ParquetFile::open(&file.place, file.version)?;
                morsels.extend((0..opened.row_groups()).map(|group| (index, Some((opened.clone(), group)))));
            }
        }
        Ok(Box::new(ParquetMorsels { scan: ParquetScan::new(fields, request), files, morsels }))
    }
}

struct ParquetMorsels {
    scan: ParquetScan,
    files: Vec<DataFile>,
    /// A file's place in `files`, and the one row group to read unless all are.
    morsels: Vec<(usize, Option<RowGroup>)>,
}

type RowGroup = (Arc<ParquetFile>, usize);

impl Morsels for ParquetMorsels {
    fn count(&self) -> usize {
        self.morsels.len()
    }

    fn read(&self, morsel: usize, emit: Emit<'_>) -> Result<()> {
        let (index, row_group) = &self.morsels[morsel];
        let DataFile { place, version, partition, .. } = &self.files[*index];
        let (file, groups) = match row_group {
            Some((file, group)) => (file.clone(), *group..group + 1),
            None => ParquetFile::open(place, *version).map(|file| (file.clone(), 0..file.row_groups()))?,
        };
        for group in groups {
            if self.scan.read(&file, group, partition, emit)? == Flow::Stop {
                break;
            }
        }
        Ok(())
    }
}

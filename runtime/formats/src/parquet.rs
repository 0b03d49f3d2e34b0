//! Parquet files as a table. A morsel is a row group, or a whole file if that is small.

use std::sync::Arc;

use firesteel_diagnostic::{Error, Result};
use firesteel_parquet::{ParquetFile, ParquetScan, column_statistics};
use firesteel_physical::{ColumnStatistics, Emit, Flow, Morsels, ScanRequest};
use firesteel_text::Options;
use firesteel_types::{DataType, Field, Fields, Settings};

use crate::format::FormatReader;
use crate::listing::DataFile;

/// A smaller file is not opened until a thread takes it.
const MIN_DIVIDED_BYTES: u64 = 1 << 20;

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
    files.iter().map(|file| ParquetFile::open(&file.path).ok()).collect()
}

impl FormatReader for ParquetReader {
    fn infer(&self, files: &[DataFile]) -> Result<Vec<Field>> {
        let mut fields = Vec::new();
        for file in if self.merges_schemas { files } else { &files[..1] } {
            merge_fields(&mut fields, &ParquetFile::open(&file.path)?.schema()?).map_err(|column| {
                let message = format!(
                    "Column `{column}` of {} has another type than in the files before it.",
                    file.path.display()
                );
                Error::new("CANNOT_MERGE_SCHEMAS", message)
            })?;
        }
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
            if file.size < MIN_DIVIDED_BYTES {
                morsels.push((index, None));
            } else {
                let opened = ParquetFile::open(&file.path)?;
                morsels.extend((0..opened.row_groups()).map(|group| (index, Some((opened.clone(), group)))));
            }
        }
        Ok(Box::new(ParquetMorsels { scan: ParquetScan::new(fields, request), files, morsels }))
    }
}

/// Adds the fields that are new. The error is the name of one whose types conflict.
fn merge_fields(fields: &mut Vec<Field>, more: &[Field]) -> Result<(), Arc<str>> {
    for new in more {
        match fields.iter_mut().find(|field| field.name.eq_ignore_ascii_case(&new.name)) {
            Some(field) => {
                field.data_type = merge_types(&field.data_type, &new.data_type).ok_or_else(|| new.name.clone())?
            }
            None => fields.push(new.clone()),
        }
    }
    Ok(())
}

fn merge_types(a: &DataType, b: &DataType) -> Option<DataType> {
    match (a, b) {
        (DataType::Struct(a), DataType::Struct(b)) => {
            let mut fields = a.to_vec();
            merge_fields(&mut fields, b).ok().map(|()| DataType::Struct(fields.into()))
        }
        (DataType::Array(a), DataType::Array(b)) => Some(DataType::array(merge_types(&a.element, &b.element)?, true)),
        (DataType::Map(a), DataType::Map(b)) => {
            Some(DataType::map(merge_types(&a.key, &b.key)?, merge_types(&a.value, &b.value)?, true))
        }
        (DataType::Decimal(a), DataType::Decimal(b)) if a.scale == b.scale => {
            Some(DataType::decimal(a.precision.max(b.precision), a.scale))
        }
        _ => (a == b).then(|| a.clone()),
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
        let DataFile { path, partition, .. } = &self.files[*index];
        let (file, groups) = match row_group {
            Some((file, group)) => (file.clone(), *group..group + 1),
            None => ParquetFile::open(path).map(|file| (file.clone(), 0..file.row_groups()))?,
        };
        for group in groups {
            if self.scan.read(&file, group, partition, emit)? == Flow::Stop {
                break;
            }
        }
        Ok(())
    }
}

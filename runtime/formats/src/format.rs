//! The file formats, and what each must do to be read as a table.

use std::fmt;
use std::sync::Arc;

use firesteel_diagnostic::{Error, Result};
use firesteel_physical::{ColumnStatistics, Morsels, ScanRequest};
use firesteel_text::Options;
use firesteel_types::{DataType, Field, Fields, Settings};
use firesteel_vector::{Batch, Vector};

use crate::Warnings;
use crate::avro::AvroReader;
use crate::listing::DataFile;
use crate::orc::OrcReader;
use crate::parquet::ParquetReader;
use crate::text::{Csv, HiveText, Json, Lines, TextReader};

/// A smaller columnar file is one morsel, and is not opened until a thread takes it.
pub(crate) const MIN_DIVIDED_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Parquet,
    Orc,
    Avro,
    Csv,
    Json,
    /// One string for each line.
    Text,
    /// Hive's delimited text, with its SerDe's properties as the options.
    HiveText,
}

pub(crate) trait FormatReader: Send + Sync {
    /// The columns of `files`, of which there is at least one.
    fn infer(&self, files: &[DataFile]) -> Result<Vec<Field>>;

    /// The rows in a few `files`, if their metadata tells.
    fn row_count(&self, _files: &[DataFile]) -> Option<u64> {
        None
    }

    fn column_statistics(&self, _files: &[DataFile], _field: &Field) -> ColumnStatistics {
        ColumnStatistics::default()
    }

    /// The last of `fields` are those that each file's partition gives.
    fn scan(self: Arc<Self>, files: Vec<DataFile>, fields: Fields, request: ScanRequest) -> Result<Box<dyn Morsels>>;
}

/// A scan of a format that decodes whole batches, and filters them afterwards.
pub(crate) struct FileScan {
    pub files: Vec<DataFile>,
    pub fields: Fields,
    pub request: ScanRequest,
}

impl FileScan {
    /// The columns to decode from one of the files.
    pub(crate) fn stored_columns(&self, file: usize) -> Vec<usize> {
        let mut columns = self.request.columns_to_read();
        columns.retain(|&column| column < self.fields.len() - self.files[file].partition.len());
        columns
    }

    /// Adds the file's partition values to a batch of its stored `columns`, then filters and projects it.
    pub(crate) fn finish(&self, file: usize, columns: &[usize], stored: &Batch) -> Result<Batch> {
        let partition = &self.files[file].partition;
        self.request.apply(stored.rows, &|position| match columns.binary_search(&position) {
            Ok(at) => stored.columns[at].clone(),
            Err(_) => Vector::constant(
                &partition[position + partition.len() - self.fields.len()],
                &self.fields[position].data_type,
                stored.rows,
            ),
        })
    }
}

impl Format {
    /// The format that `USING name` means.
    pub fn named(name: &str) -> Result<Self> {
        match name.to_lowercase().trim_start_matches("org.apache.spark.sql.") {
            "parquet" => Ok(Self::Parquet),
            "orc" => Ok(Self::Orc),
            "avro" => Ok(Self::Avro),
            "csv" => Ok(Self::Csv),
            "json" => Ok(Self::Json),
            "text" => Ok(Self::Text),
            "hive" | "textfile" => Ok(Self::HiveText),
            "xml" | "binaryfile" | "jdbc" | "delta" | "iceberg" | "sequencefile" | "rcfile" => {
                Err(Error::not_implemented(format_args!("The {name} format")))
            }
            _ => Err(Error::new("DATA_SOURCE_NOT_FOUND", format!("There is no data source `{name}`."))
                .with_nearest(name, ["parquet", "orc", "avro", "csv", "json", "text"])),
        }
    }

    /// Refuses columns that the format cannot hold.
    pub fn check(self, fields: &[Field]) -> Result<()> {
        let is_odd = |part: &DataType| match part {
            DataType::CalendarInterval | DataType::Time | DataType::Variant => true,
            DataType::Null => !matches!(self, Self::Json | Self::Avro | Self::Parquet),
            DataType::YearMonthInterval(_) | DataType::DayTimeInterval(_) => self == Self::Avro,
            DataType::Map(of) => self == Self::Avro && of.key != DataType::String,
            DataType::Struct(fields) => fields.is_empty(),
            _ => false,
        };
        let is_unfit = |field: &&Field| match self {
            Self::Text => field.data_type != DataType::String || fields.len() > 1,
            Self::Csv if field.data_type.is_nested() => true,
            _ => field.data_type.contains(&is_odd),
        };
        let Some(Field { name, data_type, .. }) = fields.iter().find(is_unfit) else { return Ok(()) };
        let message = format!("The {self} format cannot hold the column `{name}` of type {}.", data_type.sql());
        Err(Error::new("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", message))
    }

    pub(crate) fn reader(
        self,
        options: &Options,
        settings: &Settings,
        warnings: &Warnings,
    ) -> Result<Arc<dyn FormatReader>> {
        Ok(match self {
            Self::Parquet => Arc::new(ParquetReader::new(options, settings)?),
            Self::Orc => Arc::new(OrcReader::new(options, settings)?),
            Self::Avro => Arc::new(AvroReader),
            Self::Csv => Arc::new(TextReader::new(Csv::new(options, settings)?, options, warnings)?),
            Self::Json => Arc::new(TextReader::new(Json::new(options, settings)?, options, warnings)?),
            Self::Text => Arc::new(TextReader::new(Lines::new(options)?, options, warnings)?),
            Self::HiveText => Arc::new(TextReader::new(HiveText::new(options, settings)?, options, warnings)?),
        })
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Parquet => "parquet",
            Self::Orc => "orc",
            Self::Avro => "avro",
            Self::Csv => "csv",
            Self::Json => "json",
            Self::Text => "text",
            Self::HiveText => "hive",
        })
    }
}

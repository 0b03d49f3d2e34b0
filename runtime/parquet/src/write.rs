//! Writing Parquet as Spark reads it.

use std::fs::File;
use std::io;
use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_schema::{Schema, SchemaRef};
use firesteel_diagnostic::{Error, Result};
use firesteel_types::{DataType, Field};
use firesteel_vector::Batch;
use firesteel_vector::interchange::{arrow_field, export};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::Compression;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;

use crate::spark::schema_note;

/// A row group is the unit of parallel reading, and is held in memory until it is complete.
const ROW_GROUP_ROWS: usize = 256 * 1024;
const ROW_GROUP_BYTES: usize = 64 << 20;
/// A larger dictionary of numbers saves little, and building it is the slowest part of a write.
const NUMBER_DICTIONARY_BYTES: usize = 128 << 10;

/// What the files of one write have in common.
#[derive(Debug)]
pub struct ParquetLayout {
    types: Vec<DataType>,
    schema: SchemaRef,
    compression: Compression,
    extension: &'static str,
    note: KeyValue,
}

impl ParquetLayout {
    /// `codec` is a value of Spark's `compression` option.
    pub fn new(fields: &[Field], codec: &str) -> Result<Self> {
        let (compression, extension) = match codec.to_lowercase().as_str() {
            "none" | "uncompressed" => (Compression::UNCOMPRESSED, ".parquet"),
            "snappy" => (Compression::SNAPPY, ".snappy.parquet"),
            "gzip" => (Compression::GZIP(Default::default()), ".gz.parquet"),
            "zstd" => (Compression::ZSTD(Default::default()), ".zstd.parquet"),
            "lz4" => (Compression::LZ4, ".lz4hadoop.parquet"),
            "lz4_raw" => (Compression::LZ4_RAW, ".lz4raw.parquet"),
            "brotli" => (Compression::BROTLI(Default::default()), ".br.parquet"),
            _ => {
                let message =
                    format!("Parquet has no codec `{codec}`. Use snappy, zstd, gzip, lz4, lz4_raw, brotli or none.");
                return Err(Error::new("CODEC_NOT_AVAILABLE.WITH_AVAILABLE_CODECS_SUGGESTION", message));
            }
        };
        let types: Vec<_> = fields.iter().map(|field| without_intervals(&field.data_type)).collect();
        let columns: Vec<_> =
            fields.iter().zip(&types).map(|(field, stored)| arrow_field(&field.name, stored)).collect();
        Ok(Self { types, schema: Arc::new(Schema::new(columns)), compression, extension, note: schema_note(fields) })
    }

    pub fn extension(&self) -> &'static str {
        self.extension
    }
}

/// Spark stores intervals as bare numbers of months or microseconds.
fn without_intervals(data_type: &DataType) -> DataType {
    match data_type {
        DataType::YearMonthInterval(_) => DataType::Int,
        DataType::DayTimeInterval(_) => DataType::Long,
        DataType::Array(array) => DataType::array(without_intervals(&array.element), true),
        DataType::Map(map) => DataType::map(without_intervals(&map.key), without_intervals(&map.value), true),
        DataType::Struct(fields) => DataType::Struct(
            fields
                .iter()
                .map(|field| Field::new(field.name.clone(), without_intervals(&field.data_type), true))
                .collect(),
        ),
        other => other.clone(),
    }
}

pub struct ParquetWriter {
    layout: Arc<ParquetLayout>,
    writer: ArrowWriter<File>,
}

impl ParquetWriter {
    pub fn new(file: File, layout: Arc<ParquetLayout>) -> io::Result<Self> {
        let properties = WriterProperties::builder()
            .set_compression(layout.compression)
            .set_key_value_metadata(Some(vec![layout.note.clone()]))
            .set_max_row_group_row_count(Some(ROW_GROUP_ROWS))
            .set_max_row_group_bytes(Some(ROW_GROUP_BYTES));
        let numbers = layout.schema.fields().iter().filter(|field| field.data_type().is_primitive());
        let properties = numbers.fold(properties, |properties, field| {
            properties.set_column_dictionary_page_size_limit(field.name().as_str().into(), NUMBER_DICTIONARY_BYTES)
        });
        let options = ArrowWriterOptions::new()
            .with_properties(properties.build())
            .with_schema_root("spark_schema".into())
            .with_skip_arrow_metadata(true);
        Ok(Self { writer: ArrowWriter::try_new_with_options(file, layout.schema.clone(), options)?, layout })
    }

    pub fn write(&mut self, batch: &Batch) -> io::Result<()> {
        let columns =
            batch.columns.iter().zip(&self.layout.types).map(|(column, stored)| export(&column.flatten(), stored));
        let options = RecordBatchOptions::new().with_row_count(Some(batch.rows));
        let batch = RecordBatch::try_new_with_options(self.layout.schema.clone(), columns.collect(), &options);
        Ok(self.writer.write(&batch.map_err(io::Error::other)?)?)
    }

    /// The bytes held for the row group in progress.
    pub fn buffered_bytes(&self) -> usize {
        self.writer.memory_size()
    }

    pub fn finish(self) -> io::Result<File> {
        Ok(self.writer.into_inner()?)
    }
}

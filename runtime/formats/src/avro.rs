//! Avro container files, through `arrow-avro`. Blocks end with the file's sync marker, so a large file is split there.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{TimestampMicrosecondType, TimestampMillisecondType};
use arrow_array::{Array, ArrayRef, ListArray, MapArray, RecordBatch, StructArray};
use arrow_avro::compression::CompressionCodec;
use arrow_avro::reader::{Reader, ReaderBuilder, read_header_info};
use arrow_avro::writer::format::AvroOcfFormat;
use arrow_avro::writer::{AvroWriter, WriterBuilder};
use arrow_schema::{DataType as Arrow, FieldRef, Schema, SchemaRef};
use firesteel_diagnostic::{Error, Result};
use firesteel_physical::{Emit, Flow, Morsels, ScanRequest};
use firesteel_types::{DataType, Field, Fields};
use firesteel_vector::interchange::{export, import, sql_type};
use firesteel_vector::{Batch, Vector, null_array};

use crate::cannot_read;
use crate::format::{FileScan, FormatReader};
use crate::listing::DataFile;

const SPLIT_BYTES: u64 = 4 << 20;
const BUFFER_BYTES: usize = 256 << 10;

pub(crate) struct AvroReader;

/// The blocks that start within `bytes`, behind the file's header.
fn open(file: &DataFile, bytes: Range<u64>, builder: ReaderBuilder) -> io::Result<Reader<impl BufRead + use<>>> {
    let mut handle = BufReader::with_capacity(BUFFER_BYTES, file.open()?.reader(0));
    let header = read_header_info(&mut handle).map_err(|_| io::Error::other("it is not an Avro file"))?;
    if header
        .writer_schema()
        .is_ok_and(|schema| schema.json_string.replace(' ', "").contains(r#""logicalType":"uuid""#))
    {
        return Err(io::Error::new(io::ErrorKind::Unsupported, "Avro's uuid type"));
    }
    let marker = header.sync();
    let mut block_start = |from: u64| -> io::Result<u64> {
        let (mut at, mut window) =
            (from.clamp(header.header_len(), file.version.size) - marker.len() as u64, Vec::new());
        loop {
            window.clear();
            handle.seek(SeekFrom::Start(at))?;
            let is_end = handle.by_ref().take(BUFFER_BYTES as u64).read_to_end(&mut window)? < BUFFER_BYTES;
            match memchr::memmem::find(&window, &marker) {
                Some(found) => return Ok(at + (found + marker.len()) as u64),
                None if is_end => return Err(io::Error::other("it is cut short")),
                None => at += (BUFFER_BYTES - marker.len()) as u64,
            }
        }
    };
    let (start, end) = (block_start(bytes.start)?, block_start(bytes.end)?);
    let mut head = vec![0; header.header_len() as usize];
    handle.rewind().and_then(|()| handle.read_exact(&mut head))?;
    handle.seek(SeekFrom::Start(start))?;
    builder.build(io::Cursor::new(head).chain(handle.take(end - start))).map_err(io::Error::other)
}

fn schema_of(file: &DataFile) -> Result<SchemaRef> {
    Ok(open(file, 0..0, ReaderBuilder::new()).map_err(cannot_read(&file.place))?.schema())
}

impl FormatReader for AvroReader {
    fn infer(&self, files: &[DataFile]) -> Result<Vec<Field>> {
        let field = |field: &Arc<arrow_schema::Field>| match sql_type(field.data_type()) {
            Some(data_type) => Ok(Field::new(field.name().as_str(), data_type, true)),
            None => Err(Error::not_implemented(format_args!("The Avro type of column `{}`", field.name()))),
        };
        schema_of(&files[0])?.fields().iter().map(field).collect()
    }

    fn scan(self: Arc<Self>, files: Vec<DataFile>, fields: Fields, request: ScanRequest) -> Result<Box<dyn Morsels>> {
        let parts = |(index, file): (usize, &DataFile)| {
            (0..file.version.size.div_ceil(SPLIT_BYTES)).map(move |part| (index, part))
        };
        Ok(Box::new(AvroMorsels {
            morsels: files.iter().enumerate().flat_map(parts).collect(),
            scan: FileScan { files, fields, request },
        }))
    }
}

struct AvroMorsels {
    scan: FileScan,
    /// A file's place in the scan's, and which of its splits.
    morsels: Vec<(usize, u64)>,
}

impl Morsels for AvroMorsels {
    fn count(&self) -> usize {
        self.morsels.len()
    }

    fn read(&self, morsel: usize, emit: Emit<'_>) -> Result<()> {
        let (index, part) = self.morsels[morsel];
        let (file, columns) = (&self.scan.files[index], self.scan.stored_columns(index));
        let (schema, failed) = (schema_of(file)?, cannot_read(&file.place));
        let wanted = || columns.iter().map(|&column| &self.scan.fields[column]);
        let place = |schema: &Schema, field: &Field| {
            schema.fields().iter().position(|own| own.name().eq_ignore_ascii_case(&field.name))
        };
        let mut projection: Vec<_> = wanted().filter_map(|field| place(&schema, field)).collect();
        // Rows are only counted if some column is read.
        projection.extend(projection.is_empty().then_some(0));
        let builder = ReaderBuilder::new().with_batch_size(self.scan.request.batch_rows).with_projection(projection);
        for batch in open(file, part * SPLIT_BYTES..(part + 1) * SPLIT_BYTES, builder).map_err(&failed)? {
            let batch = batch.map_err(io::Error::other).map_err(&failed)?;
            let column = |field @ Field { name, data_type, .. }: &Field| match place(batch.schema_ref(), field) {
                Some(at) => import(batch.column(at), data_type).map(Vector::Flat).ok_or_else(|| {
                    failed(io::Error::other(format!("column `{name}` cannot be read as {}", data_type.sql())))
                }),
                None => Ok(Vector::nulls_of(data_type, batch.num_rows())),
            };
            let stored = Batch::new(wanted().map(column).collect::<Result<_>>()?, batch.num_rows());
            if emit(self.scan.finish(index, &columns, &stored)?)? == Flow::Stop {
                break;
            }
        }
        Ok(())
    }
}

/// What the files of one write have in common.
pub(crate) struct AvroLayout {
    fields: Fields,
    schema: SchemaRef,
    codec: Option<CompressionCodec>,
    in_milliseconds: bool,
}

impl AvroLayout {
    pub(crate) fn new(fields: Fields, codec: &str, in_milliseconds: bool) -> Result<Self> {
        let codec = match codec.to_lowercase().as_str() {
            "none" | "uncompressed" => None,
            "snappy" => Some(CompressionCodec::Snappy),
            "deflate" => Some(CompressionCodec::Deflate),
            "zstandard" => Some(CompressionCodec::ZStandard),
            other => return Err(Error::not_implemented(format_args!("Writing Avro with the codec `{other}`"))),
        };
        let is_name = |name: &str| {
            name.starts_with(|c: char| !c.is_ascii_digit())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        let has_bad_name = |part: &DataType| matches!(part, DataType::Struct(fields) if !fields.iter().all(|field| is_name(&field.name)));
        if let Some(Field { name, .. }) =
            fields.iter().find(|field| !is_name(&field.name) || field.data_type.contains(&has_bad_name))
        {
            let message =
                format!("Avro names have only letters, digits and underscores, unlike column `{name}` or its fields.");
            return Err(Error::new("INVALID_COLUMN_NAME_AS_PATH", message).with_help("Rename it with AS."));
        }
        let mut layout = Self { fields, schema: Arc::new(Schema::empty()), codec, in_milliseconds };
        let field = |field: &Field| {
            let stored = layout.stored(&null_array(&field.data_type, 0), &field.data_type);
            arrow_schema::Field::new(&*field.name, stored.data_type().clone(), true)
        };
        layout.schema = Arc::new(Schema::new(layout.fields.iter().map(field).collect::<Vec<_>>()));
        Ok(layout)
    }

    fn stored(&self, column: &ArrayRef, data_type: &DataType) -> ArrayRef {
        let column = export(column, data_type);
        if self.in_milliseconds { in_milliseconds(column) } else { column }
    }

    pub(crate) fn start(&self, file: File) -> io::Result<AvroWriter<io::BufWriter<File>>> {
        let builder = WriterBuilder::new((*self.schema).clone()).with_compression(self.codec);
        builder.build::<_, AvroOcfFormat>(io::BufWriter::new(file)).map_err(io::Error::other)
    }

    pub(crate) fn records(&self, batch: &Batch) -> io::Result<RecordBatch> {
        let columns = batch
            .columns
            .iter()
            .zip(self.fields.iter())
            .map(|(column, field)| self.stored(&column.flatten(), &field.data_type));
        RecordBatch::try_new(self.schema.clone(), columns.collect()).map_err(io::Error::other)
    }
}

/// Rounds timestamps down to milliseconds, at any depth.
fn in_milliseconds(column: ArrayRef) -> ArrayRef {
    let convert = |field: &FieldRef, values: ArrayRef| {
        let values = in_milliseconds(values);
        (Arc::new(field.as_ref().clone().with_data_type(values.data_type().clone())), values)
    };
    let nulls = column.nulls().cloned();
    match column.data_type() {
        Arrow::Timestamp(_, zone) => {
            let millis = column
                .as_primitive::<TimestampMicrosecondType>()
                .unary::<_, TimestampMillisecondType>(|micros| micros.div_euclid(1000));
            Arc::new(millis.with_timezone_opt(zone.clone()))
        }
        Arrow::List(element) => {
            let (element, values) = convert(element, column.as_list::<i32>().values().clone());
            Arc::new(ListArray::new(element, column.as_list::<i32>().offsets().clone(), values, nulls))
        }
        Arrow::Map(entries, _) => {
            let (entries, values) = convert(entries, Arc::new(column.as_map().entries().clone()));
            Arc::new(MapArray::new(
                entries,
                column.as_map().offsets().clone(),
                values.as_struct().clone(),
                nulls,
                false,
            ))
        }
        Arrow::Struct(fields) => {
            let columns = fields.iter().zip(column.as_struct().columns());
            let (fields, columns): (Vec<_>, _) = columns.map(|(field, values)| convert(field, values.clone())).unzip();
            Arc::new(StructArray::new(fields.into(), columns, nulls))
        }
        _ => column,
    }
}

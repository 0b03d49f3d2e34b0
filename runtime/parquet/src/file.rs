//! A Parquet file's footer, and opening its columns.

use std::collections::{BTreeMap, HashMap};
use std::io::BufReader;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::new_empty_array;
use arrow_schema::{DataType as Arrow, FieldRef, Schema, TimeUnit};
use firesteel_diagnostic::{Error, Result};
use firesteel_storage::{Bytes, Handle, Place, Reader, Version};
use firesteel_types::{Field, Fields};
use firesteel_vector::BATCH_ROWS;
use firesteel_vector::interchange::{import, sql_type};
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::arrow::{ProjectionMask, parquet_to_arrow_schema};
use parquet::basic::{ConvertedType, Type as Physical};
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataReader};
use parquet::file::reader::{ChunkReader, Length};
use parquet::schema::types::ColumnDescPtr;

use crate::column::{Column, Source};
use crate::corrupt::{Corrupt, Decoded, guarded};
use crate::pages::Pages;
use crate::plain::Leaf;
use crate::spark::{Calendar, noted_fields};

/// Footers are kept between queries, up to about this many bytes of them.
const KEPT_FOOTER_BYTES: usize = 128 << 20;

const USUAL_FOOTER_BYTES: u64 = 256 << 10;

#[derive(Debug)]
pub struct ParquetFile {
    place: Place,
    version: Version,
    footer: ArrowReaderMetadata,
    /// For each top-level column, its first leaf.
    first_leaves: Vec<usize>,
    /// Of the top-level columns, by their names and by those in lower case.
    positions: HashMap<String, usize>,
    calendar: Calendar,
}

/// What the `parquet` crate reads from.
struct Chunks(Handle);

impl Length for Chunks {
    fn len(&self) -> u64 {
        self.0.version().size
    }
}

impl ChunkReader for Chunks {
    type T = BufReader<Reader>;

    fn get_read(&self, start: u64) -> parquet::errors::Result<Self::T> {
        Ok(BufReader::new(self.0.reader(start)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> parquet::errors::Result<Bytes> {
        let mut bytes = vec![0; length.min(self.len() as usize + 1)];
        self.0.read_exact_at(&mut bytes, start)?;
        Ok(bytes.into())
    }
}

impl ParquetFile {
    /// `listed` is what a listing said of the file.
    pub fn open(place: &Place, listed: Version) -> Result<Arc<Self>> {
        static KEPT: Mutex<(BTreeMap<PathBuf, Arc<ParquetFile>>, usize)> = Mutex::new((BTreeMap::new(), 0));
        let path = place.name();
        let kept = || KEPT.lock().unwrap_or_else(PoisonError::into_inner);
        let open = || -> Decoded<_> {
            let handle = place.open(listed)?;
            let version = handle.version();
            if let Some(file) = kept().0.get(path).filter(|file| file.version == version) {
                return Ok(file.clone());
            }
            let file = Arc::new(Self::read_footer(place, handle)?);
            let (files, bytes) = &mut *kept();
            if *bytes > KEPT_FOOTER_BYTES {
                (*files, *bytes) = Default::default();
            }
            *bytes += file.metadata().memory_size();
            files.insert(path.to_owned(), file.clone());
            Ok(file)
        };
        open().map_err(|cause| cause.into_error("FAILED_READ_FILE.CANNOT_READ_FILE_FOOTER", path))
    }

    fn read_footer(place: &Place, handle: Handle) -> Decoded<Self> {
        let version = handle.version();
        handle.expect(std::iter::once(version.size.saturating_sub(USUAL_FOOTER_BYTES)..version.size))?;
        let footer = guarded(|| {
            let metadata = ParquetMetaDataReader::new().parse_and_finish(&Chunks(handle))?;
            let schema = metadata.file_metadata().schema_descr();
            let natural = parquet_to_arrow_schema(schema, None)?;
            let mut leaves = schema.columns().iter();
            let fields: Vec<_> = natural.fields().iter().map(|field| as_spark_reads(field, &mut leaves)).collect();
            ArrowReaderMetadata::try_new(
                Arc::new(metadata),
                ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(fields))),
            )
        })?;
        if footer.metadata().row_groups().iter().any(|group| !(0..=i32::MAX.into()).contains(&group.num_rows())) {
            return Err(Corrupt::new("a row group has an impossible number of rows"));
        }
        let schema = footer.parquet_schema();
        let mut first_leaves: Vec<_> = (0..schema.num_columns()).collect();
        first_leaves.dedup_by_key(|leaf| schema.get_column_root_idx(*leaf));
        let names = footer.schema().fields().iter().map(|field| field.name().clone()).zip(0..);
        let positions = names.clone().map(|(name, position)| (name.to_lowercase(), position)).chain(names).collect();
        let calendar = Calendar::of(footer.metadata().file_metadata());
        Ok(Self { place: place.clone(), version, footer, first_leaves, positions, calendar })
    }

    /// The columns, all nullable, as Spark has it for files.
    pub fn schema(&self) -> Result<Fields> {
        let are_present = |noted: &Fields| {
            noted.iter().map(|field| &*field.name).eq(self.footer.schema().fields().iter().map(|field| field.name()))
        };
        if let Some(noted) = noted_fields(self.metadata().file_metadata()).filter(are_present) {
            return Ok(noted);
        }
        let field = |field: &FieldRef| {
            let data_type = sql_type(field.data_type()).ok_or_else(|| {
                let (name, path) = (field.name(), &self.place);
                Error::new(
                    "PARQUET_TYPE_ILLEGAL",
                    format!("Column `{name}` of {path} has type {}, which Spark SQL lacks.", field.data_type()),
                )
            })?;
            Ok(Field::new(&**field.name(), data_type.as_nullable(), true))
        };
        self.footer.schema().fields().iter().map(field).collect()
    }

    pub fn row_groups(&self) -> usize {
        self.metadata().num_row_groups()
    }

    pub fn rows_in(&self, row_group: usize) -> u32 {
        self.metadata().row_group(row_group).num_rows() as u32
    }

    pub(crate) fn path(&self) -> &Path {
        self.place.name()
    }

    fn metadata(&self) -> &ParquetMetaData {
        self.footer.metadata()
    }

    pub(crate) fn reopen(&self) -> Decoded<Handle> {
        let handle = self.place.open(self.version)?;
        if handle.version() == self.version { Ok(handle) } else { Err(Corrupt::new("it changed during the query")) }
    }

    /// The file's column that a table's column reads, if it has one. Names match in any case, as in Spark.
    pub(crate) fn find<'a>(&'a self, wanted: &'a Field) -> Result<Option<FileColumn<'a>>> {
        let fields = self.footer.schema().fields();
        let position =
            self.positions.get(&*wanted.name).or_else(|| self.positions.get(&wanted.name.to_lowercase())).copied();
        let Some((position, &index)) = position.and_then(|position| Some((position, self.first_leaves.get(position)?)))
        else {
            return Ok(None);
        };
        let meaning = fields[position].data_type();
        if import(&new_empty_array(meaning), &wanted.data_type).is_none() {
            let found = sql_type(meaning).map_or_else(|| meaning.to_string(), |found| found.sql());
            let (name, path, wanted) = (&wanted.name, &self.place, wanted.data_type.sql());
            let message =
                format!("Column `{name}` of the Parquet file {path} is {found}, which cannot be read as {wanted}.");
            return Err(Error::new("FAILED_READ_FILE.PARQUET_COLUMN_DATA_TYPE_MISMATCH", message));
        }
        let leaf = Leaf {
            descriptor: &self.footer.parquet_schema().columns()[index],
            meaning,
            wanted: &wanted.data_type,
            calendar: &self.calendar,
        };
        Ok(Some(FileColumn { file: self, index, leaf, is_decodable: leaf.is_decodable() }))
    }
}

/// A top-level column of a file, and the type to read it as.
#[derive(Clone, Copy)]
pub(crate) struct FileColumn<'a> {
    file: &'a ParquetFile,
    /// Of its first leaf.
    index: usize,
    pub leaf: Leaf<'a>,
    pub is_decodable: bool,
}

impl<'a> FileColumn<'a> {
    pub(crate) fn chunk(self, row_group: usize) -> &'a ColumnChunkMetaData {
        self.file.metadata().row_group(row_group).column(self.index)
    }

    /// The bytes of all its leaves.
    pub(crate) fn byte_ranges(self, row_group: usize) -> impl Iterator<Item = Range<u64>> {
        let (schema, chunks) = (self.file.footer.parquet_schema(), self.file.metadata().row_group(row_group).columns());
        let is_own = move |&leaf: &usize| schema.get_column_root_idx(leaf) == schema.get_column_root_idx(self.index);
        (self.index..chunks.len()).take_while(is_own).filter_map(|leaf| byte_range(&chunks[leaf]))
    }

    pub(crate) fn open(self, handle: &'a Handle, row_group: usize) -> Decoded<Column<'a>> {
        let source = match self.pages(handle, row_group)? {
            Some(pages) => Source::Pages(pages),
            None => {
                let schema = self.file.footer.parquet_schema();
                let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(
                    Chunks(handle.clone()),
                    self.file.footer.clone(),
                )
                .with_projection(ProjectionMask::roots(schema, [schema.get_column_root_idx(self.index)]))
                .with_row_groups(vec![row_group])
                .with_batch_size(BATCH_ROWS);
                Source::Library(guarded(|| reader.build())?)
            }
        };
        Ok(Column::new(source, self.leaf, self.file.rows_in(row_group)))
    }

    /// `None` if the chunk is one for the `parquet` crate's reader.
    pub(crate) fn pages(self, handle: &'a Handle, row_group: usize) -> Decoded<Option<Pages<'a>>> {
        let chunk = self.chunk(row_group);
        let bytes = byte_range(chunk).filter(|bytes| bytes.end <= self.file.version.size);
        let bytes = bytes.ok_or_else(|| Corrupt::new("the footer places it outside the file"))?;
        Ok(Pages::new(handle, self.leaf, chunk, bytes).filter(|_| self.is_decodable))
    }
}

fn byte_range(chunk: &ColumnChunkMetaData) -> Option<Range<u64>> {
    // Some writers give an offset of zero for a dictionary that is not there.
    let start = chunk.dictionary_page_offset().filter(|&offset| offset > 0).unwrap_or(chunk.data_page_offset());
    Some(
        start.try_into().ok()?
            ..start.checked_add(chunk.compressed_size()).filter(|&end| end >= start)?.try_into().ok()?,
    )
}

/// Asks the `parquet` crate for string views, and for Spark's reading of INT96 and of enums.
fn as_spark_reads<'a>(field: &FieldRef, leaves: &mut impl Iterator<Item = &'a ColumnDescPtr>) -> FieldRef {
    let data_type = match field.data_type() {
        Arrow::List(element) => Arrow::List(as_spark_reads(element, leaves)),
        Arrow::Map(entries, sorted) => Arrow::Map(as_spark_reads(entries, leaves), *sorted),
        Arrow::Struct(fields) => Arrow::Struct(fields.iter().map(|field| as_spark_reads(field, leaves)).collect()),
        natural => match (natural, leaves.next().map(|leaf| (leaf.physical_type(), leaf.converted_type()))) {
            (_, Some((Physical::INT96, _))) => Arrow::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
            (Arrow::Utf8, _) | (Arrow::Binary, Some((_, ConvertedType::ENUM))) => Arrow::Utf8View,
            (Arrow::Binary, _) => Arrow::BinaryView,
            _ => natural.clone(),
        },
    };
    Arc::new(field.as_ref().clone().with_data_type(data_type))
}

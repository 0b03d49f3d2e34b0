//! Batches in a temporary file, each an Arrow stream of its own.

use std::fmt::Display;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use arrow_array::cast::as_primitive_array;
use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchOptions, make_array};
use arrow_buffer::{Buffer, MutableBuffer};
use arrow_ipc::reader::StreamDecoder;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::{ArrowError, Field, Schema};
use firesteel_diagnostic::{Error, Result};
use firesteel_vector::{Batch, Vector, compact};

/// It has no name, so the system frees it however the process ends.
#[derive(Clone)]
pub(crate) struct SpillFile(Arc<Mutex<File>>);

/// Where one batch lies.
#[derive(Clone)]
pub(crate) struct Extent {
    file: SpillFile,
    start: u64,
    pub bytes: usize,
    pub rows: usize,
}

/// The name of a column that holds decimals in 64 bits.
const NARROW: &str = "narrow";

impl SpillFile {
    pub fn create() -> Result<Self> {
        Ok(Self(Arc::new(Mutex::new(tempfile::tempfile().map_err(failure)?))))
    }

    pub fn append(&self, batch: &Batch) -> Result<Extent> {
        let bytes = encode(batch).map_err(failure)?;
        let mut file = self.lock();
        let start = file.seek(SeekFrom::End(0)).map_err(failure)?;
        file.write_all(&bytes).map_err(failure)?;
        Ok(Extent { file: self.clone(), start, bytes: bytes.len(), rows: batch.rows })
    }

    fn lock(&self) -> MutexGuard<'_, File> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Extent {
    pub fn read(&self) -> Result<Batch> {
        let mut bytes = MutableBuffer::from_len_zeroed(self.bytes);
        let mut file = self.file.lock();
        file.seek(SeekFrom::Start(self.start)).and_then(|_| file.read_exact(&mut bytes)).map_err(failure)?;
        drop(file);
        let record = StreamDecoder::new().decode(&mut Buffer::from(bytes)).map_err(failure)?;
        let record = record.ok_or_else(|| failure("the file is cut short"))?;
        let column = |(field, array): (&Arc<Field>, &ArrayRef)| match field.name().as_str() {
            NARROW => Vector::Narrow(as_primitive_array(array).clone()),
            _ => Vector::Flat(array.clone()),
        };
        Ok(Batch::new(record.schema_ref().fields().iter().zip(record.columns()).map(column).collect(), self.rows))
    }
}

fn encode(batch: &Batch) -> Result<Vec<u8>, ArrowError> {
    let (mut fields, mut arrays) = (Vec::new(), Vec::new());
    for column in &batch.columns {
        let (name, array): (_, ArrayRef) = match column {
            Vector::Narrow(array) => (NARROW, Arc::new(array.clone())),
            _ => ("", own_bytes(column.flatten())?),
        };
        fields.push(Field::new(name, array.data_type().clone(), true));
        arrays.push(array);
    }
    let options = RecordBatchOptions::new().with_row_count(Some(batch.rows));
    let record = RecordBatch::try_new_with_options(Arc::new(Schema::new(fields)), arrays, &options)?;
    let mut writer = StreamWriter::try_new(Vec::new(), record.schema_ref())?;
    writer.write(&record)?;
    writer.into_inner()
}

/// Arrow writes whole every buffer that a string points into, however little of it the array uses.
fn own_bytes(array: ArrayRef) -> Result<ArrayRef, ArrowError> {
    if !array.data_type().is_nested() {
        return Ok(compact(array));
    }
    let every_row = (0..array.len() as u32).collect();
    let copy = Vector::Flat(array).select(&every_row).flatten().to_data();
    let children = copy.child_data().iter().map(|child| Ok(own_bytes(make_array(child.clone()))?.to_data()));
    let children = children.collect::<Result<_, ArrowError>>()?;
    copy.into_builder().child_data(children).build().map(make_array)
}

fn failure(cause: impl Display) -> Error {
    let folder = std::env::temp_dir();
    let message = format!("Rows that do not fit in memory cannot be kept in {}: {cause}.", folder.display());
    Error::new("SPILL_FAILED", message).with_help("Name a folder with more room in TMPDIR, or raise --memory.")
}

//! One thread's files in a partitioned folder.
//!
//! Rows are gathered for a while and then written a partition at a time, so that each file gets full batches even when
//! partitions arrive mixed.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;

use arrow_array::ArrayRef;
use firesteel_diagnostic::Result;
use firesteel_physical::Writer;
use firesteel_vector::{BATCH_ROWS, Batch, RowKeys, SortOrder, Vector, compact, interleave};
use foldhash::HashMap;

use super::FileWrite;
use super::encoder::Encoder;
use crate::cannot_write;

/// Enough to encode efficiently, and few enough to stay in the cache.
const ROWS_PER_PARTITION: usize = 1024;
const MAX_GATHERED_BYTES: usize = 32 << 20;
/// Beyond either of these, a file is finished as soon as it is written, and its partition's next rows start another.
const MAX_OPEN_FILES: usize = 200;
const MAX_BUFFERED_BYTES: usize = 256 << 20;

pub(super) struct PartitionedWriter<'a> {
    write: &'a FileWrite,
    /// For each stored column, its arrays.
    gathered: Vec<Vec<ArrayRef>>,
    gathered_rows: usize,
    gathered_bytes: usize,
    slots_by_key: HashMap<Box<[u8]>, usize>,
    slots_by_folder: BTreeMap<PathBuf, usize>,
    slots: Vec<Slot<'a>>,
}

#[derive(Default)]
struct Slot<'a> {
    /// Positions in `gathered`: which array, and which row of it.
    rows: Vec<(usize, usize)>,
    file: Option<Encoder<'a>>,
}

impl<'a> PartitionedWriter<'a> {
    pub(super) fn new(write: &'a FileWrite) -> Self {
        let gathered = vec![Vec::new(); write.stored_columns];
        Self {
            write,
            gathered,
            gathered_rows: 0,
            gathered_bytes: 0,
            slots_by_key: HashMap::default(),
            slots_by_folder: BTreeMap::new(),
            slots: Vec::new(),
        }
    }

    fn slot(&mut self, key: &[u8], values: &[ArrayRef], row: usize) -> usize {
        if let Some(&slot) = self.slots_by_key.get(key) {
            return slot;
        }
        let FileWrite { partition_fields, partitioning, .. } = self.write;
        let folder = partition_fields
            .iter()
            .zip(values)
            .map(|(field, values)| partitioning.folder(field, values, row))
            .collect();
        let slot = *self.slots_by_folder.entry(folder).or_insert_with(|| {
            self.slots.push(Slot::default());
            self.slots.len() - 1
        });
        self.slots_by_key.insert(key.into(), slot);
        slot
    }

    fn flush(&mut self, is_final: bool) -> Result<()> {
        let (write, mut buffered_bytes) = (self.write, 0);
        let failed = cannot_write(&write.folder);
        for (folder, &slot) in &self.slots_by_folder {
            let Slot { rows, file: kept } = &mut self.slots[slot];
            let mut file = match kept.take() {
                Some(file) => file,
                None if rows.is_empty() => continue,
                None => write.start_file(folder).map_err(&failed)?,
            };
            for rows in std::mem::take(rows).chunks(BATCH_ROWS) {
                let columns = self.gathered.iter().map(|arrays| interleave(arrays, rows).map(Vector::from));
                file.write(&Batch::new(columns.collect::<Result<_>>()?, rows.len())).map_err(&failed)?;
            }
            if is_final || buffered_bytes > MAX_BUFFERED_BYTES || write.files_open.load(Relaxed) > MAX_OPEN_FILES {
                write.finish_file(file).map_err(&failed)?;
            } else {
                buffered_bytes += kept.insert(file).buffered_bytes();
            }
        }
        self.gathered.iter_mut().for_each(Vec::clear);
        (self.gathered_rows, self.gathered_bytes) = (0, 0);
        Ok(())
    }
}

impl Writer for PartitionedWriter<'_> {
    fn write(&mut self, batch: Batch) -> Result<()> {
        let (stored, partition) = batch.columns.split_at(self.write.stored_columns);
        let values: Vec<_> = partition.iter().map(Vector::flatten).collect();
        let keys = RowKeys::new(values.iter().map(|column| (column, SortOrder::ASCENDING)), batch.rows);
        let array = self.gathered[0].len();
        for (row, key) in keys.iter().enumerate() {
            let slot = self.slot(key, &values, row);
            self.slots[slot].rows.push((array, row));
        }
        for (arrays, column) in self.gathered.iter_mut().zip(stored) {
            let column = compact(column.flatten());
            self.gathered_bytes += column.get_buffer_memory_size();
            arrays.push(column);
        }
        self.gathered_rows += batch.rows;
        // With too many partitions to keep their files open, each flush starts new ones, so flushes should be rare.
        let is_due = if self.slots.len() > MAX_OPEN_FILES / 2 || self.write.files_open.load(Relaxed) >= MAX_OPEN_FILES {
            self.gathered_bytes > MAX_BUFFERED_BYTES
        } else {
            self.gathered_bytes > MAX_GATHERED_BYTES || self.gathered_rows >= self.slots.len() * ROWS_PER_PARTITION
        };
        if is_due { self.flush(false) } else { Ok(()) }
    }

    fn close(mut self: Box<Self>) -> Result<()> {
        self.flush(true)
    }
}

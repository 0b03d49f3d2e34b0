//! Sorting more than fits in memory: rows are split into ranges of keys, and each is sorted when it is read.

use firesteel_diagnostic::Result;
use firesteel_physical::{Emit, Morsels, SortKey};
use firesteel_types::DataType;
use firesteel_vector::{Batch, RowKeys};

use super::sorted;
use crate::Runtime;
use crate::collect::{Rows, concat_batches};
use crate::keys::PARTITIONS;
use crate::pipeline::emit_all;
use crate::spill::{Partitions, Piece, load_all};

const SAMPLED_PIECES: usize = 1024;
const SAMPLES_OF_A_PIECE: usize = 16;

pub(super) struct Ranges {
    ranges: Partitions,
    keys: Vec<SortKey>,
    types: Vec<DataType>,
    batch_rows: usize,
}

impl Ranges {
    pub fn new(rows: Rows, keys: &[SortKey], types: Vec<DataType>, runtime: &Runtime) -> Result<Self> {
        let bounds = bounds(&rows.pieces, keys)?;
        let range_of = |key: &[u8]| bounds.partition_point(|bound| &bound[..] < key) as u8;
        let split = |batch: &Batch| row_keys(batch, keys).iter().map(range_of).collect();
        let ranges = Partitions::of(rows.pieces, rows.reservation, &types, &split, &runtime.workers)?;
        Ok(Self { ranges, keys: keys.to_vec(), types, batch_rows: runtime.batch_rows })
    }
}

impl Morsels for Ranges {
    fn count(&self) -> usize {
        PARTITIONS
    }

    fn read(&self, morsel: usize, emit: Emit<'_>) -> Result<()> {
        let pieces = &self.ranges.parts[morsel];
        let _loaded = self.ranges.reservation.for_loading(pieces)?;
        let rows = concat_batches(&load_all(pieces)?, &self.types, None)?;
        emit_all(sorted(&rows, &self.keys, None)?.chunks(self.batch_rows), emit).map(drop)
    }
}

/// The greatest key of each range but the last, from a sample.
fn bounds(pieces: &[Piece], keys: &[SortKey]) -> Result<Vec<Vec<u8>>> {
    let mut sample = Vec::new();
    for piece in pieces.iter().step_by(pieces.len().div_ceil(SAMPLED_PIECES).max(1)) {
        let rows = (0..piece.rows() as u32).step_by(piece.rows().div_ceil(SAMPLES_OF_A_PIECE));
        sample.extend(row_keys(&piece.load()?.select(&rows.collect()), keys).iter().map(<[u8]>::to_vec));
    }
    sample.sort_unstable();
    Ok((1..PARTITIONS).filter_map(|range| sample.get(range * sample.len() / PARTITIONS).cloned()).collect())
}

fn row_keys(batch: &Batch, keys: &[SortKey]) -> RowKeys {
    let columns: Vec<_> = keys.iter().map(|key| batch.columns[key.column].flatten()).collect();
    RowKeys::new(columns.iter().zip(keys.iter().map(|key| key.order)), batch.rows)
}

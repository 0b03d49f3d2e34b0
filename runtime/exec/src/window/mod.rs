//! Window functions. Rows are split by the hash of their partition keys; each part is then sorted and computed as a
//! morsel of the pipeline that reads the result.

mod frames;
mod functions;
mod leaders;
mod segment_tree;

use std::ops::Range;
use std::sync::Arc;

use arrow_array::Int32Array;
use arrow_buffer::Buffer;
use firesteel_diagnostic::Result;
use firesteel_expr::{CompareOp, compare};
use firesteel_physical::{Emit, Morsels, Node, SortKey, Window};
use firesteel_types::DataType;
use firesteel_vector::{Batch, SortOrder, Vector, set_positions, true_bits};

use crate::collect::{PARALLEL_ROWS, Rows, collect, concat_batches};
use crate::execution::Execution;
use crate::keys::KeyTable;
use crate::memory::Reservation;
use crate::pipeline::emit_all;
use crate::sort::sorted;
use crate::spill::{Partitions, Piece, by_hash, load_all};
use crate::workers::{Claim, Workers};

pub(crate) fn window(execution: &Execution<'_>, input: &Node, spec: &Window) -> Result<Arc<dyn Morsels>> {
    let (runtime, types) = (execution.runtime, input.types());
    let rows = match spec.top.filter(|&top| top > 0 && !spec.order.is_empty()) {
        Some(top) => leaders::collect_leaders(execution, input, spec, top as usize)?,
        None => collect(execution, input, 0, None)?,
    };
    if spec.partition.is_empty() || rows.len() < PARALLEL_ROWS && rows.fit_in_memory(0) {
        let (batches, reservation) = rows.load()?;
        let rows = compute(spec, &batches, &types, Some(&runtime.workers))?;
        return Ok(Arc::new(Rows::new(&[rows], runtime.batch_rows, reservation)));
    }
    let Partitions { parts, reservation } =
        Partitions::of(rows.pieces, rows.reservation, &types, &by_hash(&spec.partition), &runtime.workers)?;
    let parts = parts.into_iter().map(Claim::new).collect();
    Ok(Arc::new(Parts { spec: spec.clone(), types, parts, batch_rows: runtime.batch_rows, reservation }))
}

struct Parts {
    spec: Window,
    types: Vec<DataType>,
    parts: Vec<Claim<Vec<Piece>>>,
    batch_rows: usize,
    reservation: Reservation,
}

impl Morsels for Parts {
    fn count(&self) -> usize {
        self.parts.len()
    }

    fn read(&self, morsel: usize, emit: Emit<'_>) -> Result<()> {
        let pieces = self.parts[morsel].take()?;
        let _loaded = self.reservation.for_loading(&pieces)?;
        let rows = compute(&self.spec, &load_all(&pieces)?, &self.types, None)?;
        emit_all(rows.chunks(self.batch_rows), emit).map(drop)
    }
}

/// Whole partitions, one after another, each in the window's order.
struct Sorted<'a> {
    rows: Batch,
    order: &'a [SortKey],
    /// Where each partition starts, then the number of rows.
    partition_starts: Vec<u32>,
    /// The same for each run of rows that tie in the order.
    peer_starts: Vec<u32>,
}

impl Sorted<'_> {
    /// Visits each run of peers, with the partition that it lies in.
    fn each_peer_group(&self, mut visit: impl FnMut(Range<u32>, Range<u32>)) {
        let mut partition = 0;
        for peers in self.peer_starts.windows(2) {
            partition += usize::from(peers[0] == self.partition_starts[partition + 1]);
            visit(self.partition_starts[partition]..self.partition_starts[partition + 1], peers[0]..peers[1]);
        }
    }

    /// One value for each row, from its number, its partition and its peers.
    fn map_rows<T>(&self, mut value: impl FnMut(u32, &Range<u32>, &Range<u32>) -> T) -> Vec<T> {
        let mut values = Vec::with_capacity(self.rows.rows);
        self.each_peer_group(|partition, peers| values.extend(peers.clone().map(|row| value(row, &partition, &peers))));
        values
    }
}

fn compute(spec: &Window, batches: &[Batch], types: &[DataType], workers: Option<&Workers>) -> Result<Batch> {
    let mut rows = concat_batches(batches, types, workers)?;
    if rows.rows == 0 {
        return Ok(Batch::default());
    }
    // Partitions need only be together, and numbering them is cheaper than sorting by their keys.
    let key_types: Vec<_> = spec.partition.iter().map(|&key| types[key].clone()).collect();
    let (numbers, _) = KeyTable::new(&key_types).insert(&rows.project(&spec.partition).columns, rows.rows);
    rows.columns.push(Vector::flat(Int32Array::new(Buffer::from_vec(numbers).into(), None)));
    let keys = [&[SortKey { column: types.len(), order: SortOrder::ASCENDING }], &spec.order[..]].concat();
    let mut rows = sorted(&rows, &keys, workers)?;
    let (partition_starts, peer_starts) = (run_starts(&rows, &keys[..1]), run_starts(&rows, &keys));
    rows.columns.pop();
    let input = Sorted { rows, order: &spec.order, partition_starts, peer_starts };
    let results = spec.calls.iter().map(|call| functions::evaluate(call, &input)).collect::<Result<Vec<_>>>()?;
    Ok(Batch::new([input.rows.columns, results].concat(), input.rows.rows))
}

/// Zero, each row whose keys differ from those of the row before, and the number of rows.
fn run_starts(rows: &Batch, keys: &[SortKey]) -> Vec<u32> {
    let pairs = rows.rows - 1;
    let same = keys.iter().fold(arrow_buffer::BooleanBuffer::new_set(pairs), |same, key| {
        let column = Vector::Flat(rows.columns[key.column].flatten());
        &same & &true_bits(&compare(CompareOp::NullSafeEq, &column.slice(0, pairs), &column.slice(1, pairs)))
    });
    let changes = set_positions(&!&same).into_iter().map(|before| before + 1);
    [0].into_iter().chain(changes).chain([rows.rows as u32]).collect()
}

//! Collects only the rows that may rank among the first N of their partition.
//!
//! Each partition has a bounded heap of the best *scores* seen, a score being a 64-bit summary of the first sort key
//! that never contradicts the order. A row that scores worse than N others cannot rank; the window sorts the rest.

use arrow_array::cast::AsArray;
use arrow_array::types::Decimal128Type;
use arrow_array::{Array, ArrayRef};
use firesteel_diagnostic::Result;
use firesteel_physical::{Flow, Node, Window};
use firesteel_vector::{Batch, SortOrder, as_binary_views, gather_slice, pack_bits_of_pairs, set_positions};

use crate::collect::{Rows, in_morsel_order};
use crate::execution::Execution;
use crate::keys::{Integers, KeyTable};
use crate::memory::Reservation;
use crate::pipeline::Consumer;

/// Partitions beyond this many scores get no heap, and keep all their rows.
const MAX_SCORES: usize = 1 << 24;
/// Rows that were kept are tested again whenever their number has doubled, from this on.
const FIRST_REVIEW: usize = 1 << 16;

pub(super) fn collect_leaders(execution: &Execution<'_>, input: &Node, spec: &Window, top: usize) -> Result<Rows> {
    let (runtime, types) = (execution.runtime, input.types());
    let key_types: Vec<_> = spec.partition.iter().map(|&key| types[key].clone()).collect();
    let locals = execution.drain_parallel(input, || Leaders {
        spec,
        partitions: KeyTable::new(&key_types),
        heaps: Heaps { size: top, scores: Vec::new() },
        kept: Vec::new(),
        kept_rows: 0,
        next_review: FIRST_REVIEW,
        row_memory: runtime.budget.reserve("Ranking"),
        heap_memory: runtime.budget.reserve("Ranking"),
    })?;
    let reviewed = runtime.workers.map(locals, |mut local| {
        local.review()?;
        Ok((local.kept.into_iter().map(|kept| (kept.morsel, kept.rows)).collect(), local.row_memory))
    })?;
    let (batches, reservation) = in_morsel_order(reviewed, runtime.budget.reserve("Ranking"));
    Ok(Rows::new(&batches, runtime.batch_rows, reservation))
}

struct Leaders<'a> {
    spec: &'a Window,
    partitions: KeyTable,
    heaps: Heaps,
    kept: Vec<Scored>,
    kept_rows: usize,
    next_review: usize,
    row_memory: Reservation,
    heap_memory: Reservation,
}

struct Scored {
    morsel: usize,
    rows: Batch,
    partitions: Vec<u32>,
    scores: Vec<u64>,
}

/// For each partition, its `size` least scores with the greatest of them on top.
struct Heaps {
    size: usize,
    scores: Vec<u64>,
}

impl Heaps {
    #[inline]
    fn offer(&mut self, partition: u32, score: u64) {
        let start = partition as usize * self.size;
        let Some(heap) = self.scores.get_mut(start..start + self.size).filter(|heap| score < heap[0]) else { return };
        let mut hole = 0;
        while let Some(child) = (2 * hole + 1..heap.len().min(2 * hole + 3)).max_by_key(|&child| heap[child])
            && heap[child] > score
        {
            heap[hole] = heap[child];
            hole = child;
        }
        heap[hole] = score;
    }

    #[inline]
    fn admits(&self, partition: u32, score: u64) -> bool {
        self.scores.get(partition as usize * self.size).is_none_or(|&worst| score <= worst)
    }
}

impl Leaders<'_> {
    fn keep_admitted(&mut self, Scored { morsel, rows, partitions, scores }: Scored) -> Result<()> {
        let admitted = pack_bits_of_pairs(&partitions, &scores, |partition, score| self.heaps.admits(partition, score));
        let positions = set_positions(&admitted);
        if !positions.is_empty() {
            self.kept_rows += positions.len();
            let (partitions, scores) = (gather_slice(&partitions, &positions), gather_slice(&scores, &positions));
            self.kept.push(Scored { morsel, rows: self.row_memory.keep(&rows.filter(&admitted))?, partitions, scores });
        }
        Ok(())
    }

    fn review(&mut self) -> Result<()> {
        self.kept_rows = 0;
        self.row_memory.resize(0)?;
        std::mem::take(&mut self.kept).into_iter().try_for_each(|scored| self.keep_admitted(scored))?;
        self.next_review = FIRST_REVIEW.max(2 * self.kept_rows);
        Ok(())
    }
}

impl Consumer for Leaders<'_> {
    fn push(&mut self, morsel: usize, rows: Batch) -> Result<Flow> {
        let (partitions, _) = self.partitions.insert(&rows.project(&self.spec.partition).columns, rows.rows);
        let heaps = self.partitions.len().min(MAX_SCORES / self.heaps.size);
        self.heaps.scores.resize(heaps * self.heaps.size, u64::MAX);
        self.heap_memory.resize(self.partitions.memory() + size_of_val(&self.heaps.scores[..]))?;

        let key = self.spec.order[0];
        let scores = scores(&rows.columns[key.column].flatten(), key.order);
        partitions.iter().zip(&scores).for_each(|(&partition, &score)| self.heaps.offer(partition, score));
        self.keep_admitted(Scored { morsel, rows, partitions, scores })?;
        if self.kept_rows >= self.next_review {
            self.review()?;
        }
        Ok(Flow::Continue)
    }
}

/// A row that comes before another never has the greater score. Nested values all score alike.
fn scores(key: &ArrayRef, order: SortOrder) -> Vec<u64> {
    let unsigned = |integer: i64| integer.cast_unsigned() ^ 1 << 63;
    let mut scores: Vec<u64> = if let Some(integers) = Integers::of(key) {
        integers.into_vec().into_iter().map(unsigned).collect()
    } else if let Some(wide) = key.as_primitive_opt::<Decimal128Type>() {
        wide.values().iter().map(|&digits| unsigned(digits.clamp(i64::MIN.into(), i64::MAX.into()) as i64)).collect()
    } else if let Some(strings) = as_binary_views(key) {
        let first_bytes = |text: &[u8]| std::array::from_fn(|at| text.get(at).copied().unwrap_or(0));
        strings.bytes_iter().map(|text| u64::from_be_bytes(first_bytes(text))).collect()
    } else {
        vec![0; key.len()]
    };
    if order.descending {
        scores.iter_mut().for_each(|score| *score = !*score);
    }
    for row in key.logical_nulls().map_or_else(Vec::new, |nulls| set_positions(&!nulls.inner())) {
        scores[row as usize] = if order.nulls_first { 0 } else { u64::MAX };
    }
    scores
}

//! Grouping, in two phases.
//!
//! Each thread aggregates into a table of its own. When that stops paying, its groups leave as plain columns of keys
//! and states, split by hash, and the thread starts afresh. Each partition is then merged on its own, in cache, as a
//! morsel of the pipeline that reads the result.

mod buffered;
mod groups;

use std::sync::Arc;

use firesteel_diagnostic::Result;
use firesteel_physical::{Aggregate, Emit, Flow, Morsels, Node, Phase};
use firesteel_vector::Batch;

use self::groups::{GroupTable, Layout};
use crate::collect::concat_batches;
use crate::execution::Execution;
use crate::keys::hash_parts;
use crate::memory::Reservation;
use crate::pipeline::{Consumer, emit_all};
use crate::spill::{Partitions, Piece, load_all};
use crate::workers::Claim;

/// A table of this many groups is still in cache.
const CACHED_GROUPS: usize = 1 << 15;
/// A table grows to this while rows keep coming back to its older groups.
const MAX_LOCAL_GROUPS: usize = 1 << 20;
/// Fewer groups than this are merged by one thread, without partitioning.
const FEW_GROUPS: usize = 1 << 13;
/// A partition may be far larger on disk than its groups are once merged.
const PIECES_AT_ONCE: usize = 128;

pub(crate) fn aggregate(execution: &Execution<'_>, input: &Node, spec: &Aggregate) -> Result<Arc<dyn Morsels>> {
    let (runtime, layout) = (execution.runtime, Arc::new(Layout::new(spec, &input.types())));
    let keeps_order = input.ordered && spec.calls.iter().any(|call| call.function.order_sensitive);
    let local = || Local {
        spec,
        table: GroupTable::new(layout.clone()),
        table_memory: runtime.budget.reserve("Grouping"),
        table_bytes: runtime.budget.share(runtime.workers.threads()),
        partitions: Partitions::new(runtime.budget.reserve("Grouping")),
        revisits: 0,
        rows: 0,
    };
    let threads = if keeps_order { 1 } else { runtime.workers.threads() };
    let mut locals = execution.drain(input, std::iter::repeat_with(local).take(threads).collect())?;
    locals.retain(|local| local.rows > 0 || local.has_flushed());

    let mut reservation = runtime.budget.reserve("Grouping");
    let is_small = locals.len() <= 1 || locals.iter().map(|local| local.table.len()).sum::<usize>() < FEW_GROUPS;
    let parts = if is_small && !locals.iter().any(Local::has_flushed) {
        let mut tables = locals.into_iter().map(|local| {
            reservation.absorb(local.table_memory);
            local.table
        });
        let mut merged = tables.next().unwrap_or_else(|| GroupTable::new(layout.clone()));
        tables.try_for_each(|table| merged.merge(&table.into_states()?))?;
        vec![Part::Merged(Box::new(merged))]
    } else {
        let mut all = Partitions::new(reservation);
        runtime
            .workers
            .map(locals, |mut local| local.flush().map(|()| local.partitions))?
            .into_iter()
            .for_each(|own| all.absorb(own));
        reservation = all.reservation;
        all.parts.into_iter().filter(|states| !states.is_empty()).map(Part::States).collect()
    };
    let parts = parts.into_iter().map(Claim::new).collect();
    Ok(Arc::new(Merge { layout, parts, phase: spec.phase, batch_rows: runtime.batch_rows, reservation }))
}

struct Local<'a> {
    spec: &'a Aggregate,
    table: GroupTable,
    table_memory: Reservation,
    /// The most that the table may hold.
    table_bytes: usize,
    partitions: Partitions,
    /// Of the `rows` since the last flush, those that fell into a group made by an earlier batch.
    revisits: usize,
    rows: usize,
}

impl Local<'_> {
    fn has_flushed(&self) -> bool {
        !self.partitions.is_empty()
    }

    fn flush(&mut self) -> Result<()> {
        let states = self.table.take().into_states()?;
        (self.revisits, self.rows) = (0, 0);
        self.table_memory.resize(0)?;
        let keys = self.spec.keys.len();
        self.partitions.add(&states, &|states| hash_parts(&states.columns[..keys], states.rows))
    }
}

impl Consumer for Local<'_> {
    fn push(&mut self, _: usize, batch: Batch) -> Result<Flow> {
        self.rows += batch.rows;
        self.revisits += self.table.update(self.spec, &batch)?;
        // Clustered or unique keys gain nothing from a table that has outgrown the cache.
        let limit = if self.revisits * 100 < self.rows { CACHED_GROUPS } else { MAX_LOCAL_GROUPS };
        if self.table.len() >= limit || self.table.memory() > self.table_bytes && self.table.len() > 1 {
            self.flush()?;
        }
        self.table_memory.resize(self.table.memory())?;
        Ok(Flow::Continue)
    }
}

/// The second phase.
struct Merge {
    layout: Arc<Layout>,
    parts: Vec<Claim<Part>>,
    phase: Phase,
    batch_rows: usize,
    reservation: Reservation,
}

enum Part {
    Merged(Box<GroupTable>),
    States(Vec<Piece>),
}

impl Morsels for Merge {
    fn count(&self) -> usize {
        self.parts.len()
    }

    fn read(&self, morsel: usize, emit: Emit<'_>) -> Result<()> {
        let table = match self.parts[morsel].take()? {
            Part::Merged(table) => *table,
            Part::States(pieces) => {
                let mut table = GroupTable::new(self.layout.clone());
                let mut memory = self.reservation.for_loading(&[])?;
                for pieces in pieces.chunks(PIECES_AT_ONCE) {
                    table.merge(&concat_batches(&load_all(pieces)?, &self.layout.state_types, None)?)?;
                    memory.resize(table.memory())?;
                }
                table
            }
        };
        let groups = if self.phase == Phase::Partial { table.into_states()? } else { table.finish()? };
        emit_all(groups.chunks(self.batch_rows), emit).map(drop)
    }
}

//! Joining to a table that does not fit in memory: both sides are split by key, and joined a part at a time.

use firesteel_diagnostic::Result;
use firesteel_physical::{Flow, Join, JoinKey, JoinKind, Membership};
use firesteel_types::DataType;
use firesteel_vector::Batch;

use super::JoinTable;
use crate::Runtime;
use crate::collect::{Rows, concat_batches};
use crate::execution::Execution;
use crate::pipeline::Consumer;
use crate::spill::{Partitions, Piece, by_hash};

pub(crate) struct PartitionedTable {
    rows: Partitions,
    keys: Vec<JoinKey>,
    types: Vec<DataType>,
}

impl PartitionedTable {
    pub fn new(rows: Rows, keys: &[JoinKey], types: Vec<DataType>, runtime: &Runtime) -> Result<Self> {
        let columns: Vec<_> = keys.iter().map(|key| key.column).collect();
        let rows = Partitions::of(rows.pieces, rows.reservation, &types, &by_hash(&columns), &runtime.workers)?;
        Ok(Self { rows, keys: keys.to_vec(), types })
    }

    /// Splitting loses the probe's order, and hides from `IN` the nulls that lie in another part.
    pub fn can_serve(join: &Join) -> bool {
        !join.probe.ordered && !matches!(join.kind, JoinKind::Mark(Membership::Key))
    }

    pub fn load_whole(&self, runtime: &Runtime) -> Result<JoinTable> {
        self.load(self.rows.parts.concat(), runtime)
    }

    /// Calls `join_part` with each part's table and the rows that probe it.
    pub fn for_each_part(
        &self,
        execution: &Execution<'_>,
        join: &Join,
        mut join_part: impl FnMut(&JoinTable, &Rows) -> Result<()>,
    ) -> Result<()> {
        let (runtime, types) = (execution.runtime, join.probe.types());
        let empty = || Partitions::new(runtime.budget.reserve("A join"));
        let splitter = || Splitter { keys: &join.keys, types: &types, waiting: Vec::new(), split: empty() };
        let mut probes = empty();
        for mut splitter in execution.drain_parallel(&join.probe, splitter)? {
            splitter.flush()?;
            probes.absorb(splitter.split);
        }
        self.rows.parts.iter().zip(probes.parts).try_for_each(|(table, probes)| {
            join_part(&self.load(table.clone(), runtime)?, &Rows::of_pieces(probes, runtime.budget.reserve("A join")))
        })
    }

    fn load(&self, pieces: Vec<Piece>, runtime: &Runtime) -> Result<JoinTable> {
        JoinTable::build(Rows::of_pieces(pieces, runtime.budget.reserve("A join")), &self.keys, &self.types, runtime)
    }
}

struct Splitter<'a> {
    keys: &'a [usize],
    types: &'a [DataType],
    waiting: Vec<Batch>,
    split: Partitions,
}

impl Splitter<'_> {
    fn flush(&mut self) -> Result<()> {
        let batch = concat_batches(&std::mem::take(&mut self.waiting), self.types, None)?;
        self.split.add(&batch, &by_hash(self.keys))
    }
}

impl Consumer for Splitter<'_> {
    fn push(&mut self, _: usize, batch: Batch) -> Result<Flow> {
        /// However few their rows, batches pin the pages that they came from.
        const MOST_BATCHES: usize = 64;
        self.waiting.push(batch);
        let rows: usize = self.waiting.iter().map(|batch| batch.rows).sum();
        if rows >= Partitions::ROWS_AT_ONCE || self.waiting.len() >= MOST_BATCHES {
            self.flush()?;
        }
        Ok(Flow::Continue)
    }
}

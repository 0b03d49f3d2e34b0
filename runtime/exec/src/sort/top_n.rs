//! The first rows of an order, without keeping the rest.

use arrow_array::Int64Array;
use firesteel_diagnostic::Result;
use firesteel_expr::{CompareOp, compare};
use firesteel_physical::{Flow, Node, SortKey};
use firesteel_types::DataType;
use firesteel_vector::{BATCH_ROWS, Batch, SortOrder, Vector, true_bits};

use super::sorted;
use crate::collect::{Rows, concat_batches};
use crate::execution::Execution;
use crate::memory::Reservation;
use crate::pipeline::Consumer;

pub(crate) fn top_n(execution: &Execution<'_>, input: &Node, keys: &[SortKey], limit: u64) -> Result<Rows> {
    // A last column holds each row's place in the input, so that ties are cut alike on every run.
    let width = input.fields.len();
    let types = [input.types(), vec![DataType::Long]].concat();
    let keys = [keys, &[SortKey { column: width, order: SortOrder::ASCENDING }]].concat();
    let best = || Best {
        types: &types,
        keys: &keys,
        limit: usize::try_from(limit).unwrap_or(usize::MAX),
        batches: Vec::new(),
        rows: 0,
        worst: None,
        place: (0, 0),
        reservation: execution.runtime.budget.reserve("Sorting"),
    };
    let mut all = best();
    for local in execution.drain_parallel(input, best)? {
        all.batches.extend(local.batches);
        all.reservation.absorb(local.reservation);
    }
    let rows = all.cut()?.project(&(0..width).collect::<Vec<_>>());
    Ok(Rows::new(&[rows], execution.runtime.batch_rows, all.reservation))
}

struct Best<'a> {
    types: &'a [DataType],
    keys: &'a [SortKey],
    limit: usize,
    batches: Vec<Batch>,
    rows: usize,
    /// The first key of the last row that made the latest cut, unless that is null.
    worst: Option<arrow_array::ArrayRef>,
    /// The current morsel, and how many of its rows have come.
    place: (usize, i64),
    reservation: Reservation,
}

impl Best<'_> {
    /// Takes the best `limit` of the rows kept.
    fn cut(&mut self) -> Result<Batch> {
        let all = sorted(&concat_batches(&std::mem::take(&mut self.batches), self.types, None)?, self.keys, None)?;
        self.reservation.resize(0)?;
        self.reservation.keep(&all.slice(0, all.rows.min(self.limit)))
    }

    fn contenders(&self, batch: Batch) -> Batch {
        let (Some(worst), SortKey { column, order }) = (&self.worst, self.keys[0]) else { return batch };
        let op = if order.descending { CompareOp::GreaterEq } else { CompareOp::LessEq };
        let key = &batch.columns[column];
        let mut keep = true_bits(&compare(op, key, &Vector::Constant { value: worst.clone(), len: batch.rows }));
        if let Some(nulls) = key.nulls().filter(|_| order.nulls_first) {
            keep = &keep | &!nulls.inner();
        }
        batch.filter(&keep)
    }
}

impl Consumer for Best<'_> {
    fn push(&mut self, morsel: usize, mut batch: Batch) -> Result<Flow> {
        let seen = if self.place.0 == morsel { self.place.1 } else { 0 };
        self.place = (morsel, seen + batch.rows as i64);
        batch = self.contenders(batch);
        if batch.rows == 0 {
            return Ok(Flow::Continue);
        }
        let first = ((morsel as i64) << 40) + seen;
        batch.columns.push(Vector::flat(Int64Array::from_iter_values(first..first + batch.rows as i64)));
        self.rows += batch.rows;
        self.batches.push(self.reservation.keep(&batch)?);
        if self.limit > 0 && self.rows >= self.limit.saturating_mul(2).max(BATCH_ROWS / 2) {
            let best = self.cut()?;
            let worst = best.columns[self.keys[0].column].slice(best.rows - 1, 1);
            self.worst = worst.nulls().is_none().then(|| worst.flatten());
            self.rows = best.rows;
            self.batches.push(best);
        }
        Ok(Flow::Continue)
    }

    fn is_satisfied(&self) -> bool {
        self.limit == 0
    }
}

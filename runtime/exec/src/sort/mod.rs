//! Sorting. Rows that tie keep the order that they came in.

mod digits;
mod order;
mod ranges;
mod top_n;

use std::sync::Arc;

use firesteel_diagnostic::Result;
use firesteel_physical::{Morsels, Node, SortKey};
use firesteel_vector::Batch;

pub(crate) use self::top_n::top_n;
use crate::collect::{Rows, collect};
use crate::execution::Execution;
use crate::workers::Workers;

pub(crate) fn sort(execution: &Execution<'_>, input: &Node, keys: &[SortKey]) -> Result<Arc<dyn Morsels>> {
    let (runtime, collected) = (execution.runtime, collect(execution, input, 0, None)?);
    if !collected.fit_in_memory(2 * size_of::<order::Entry>()) {
        return Ok(Arc::new(ranges::Ranges::new(collected, keys, input.types(), runtime)?));
    }
    let (rows, mut reservation) = collected.into_batch(&input.types(), &runtime.workers)?;
    reservation.grow(rows.rows * size_of::<order::Entry>())?;
    Ok(Arc::new(Rows::new(&[sorted(&rows, keys, Some(&runtime.workers))?], runtime.batch_rows, reservation)))
}

/// The rows of `batch` in order. Their values are moved only when someone reads them.
pub(crate) fn sorted(batch: &Batch, keys: &[SortKey], workers: Option<&Workers>) -> Result<Batch> {
    if keys.is_empty() || batch.rows <= 1 {
        return Ok(batch.clone());
    }
    Ok(batch.select(&order::order(&digits::digits(batch, keys), batch.rows, workers)?.into()))
}

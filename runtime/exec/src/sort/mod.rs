//! Sorting. Rows that tie keep the order that they came in.

mod digits;
mod order;
mod top_n;

use firesteel_diagnostic::Result;
use firesteel_physical::{Node, SortKey};
use firesteel_vector::Batch;

pub(crate) use self::top_n::top_n;
use crate::collect::{Rows, collect, concat_batches};
use crate::execution::Execution;
use crate::workers::Workers;

pub(crate) fn sort(execution: &Execution<'_>, input: &Node, keys: &[SortKey]) -> Result<Rows> {
    let (collected, workers) = (collect(execution, input, 0, None)?, Some(&execution.runtime.workers));
    let rows = concat_batches(&collected.batches, &input.types(), workers)?;
    let mut reservation = collected.reservation;
    drop(collected.batches);
    reservation.grow(rows.rows * size_of::<order::Entry>())?;
    Ok(Rows::new(&[sorted(&rows, keys, workers)?], execution.runtime.batch_rows, reservation))
}

/// The rows of `batch` in order. Their values are moved only when someone reads them.
pub(crate) fn sorted(batch: &Batch, keys: &[SortKey], workers: Option<&Workers>) -> Result<Batch> {
    if keys.is_empty() || batch.rows <= 1 {
        return Ok(batch.clone());
    }
    Ok(batch.select(&order::order(&digits::digits(batch, keys), batch.rows, workers)?.into()))
}

//! Counting what operators hold against one budget.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use arrow_array::Array;
use firesteel_diagnostic::{Error, Result};
use firesteel_vector::{Batch, Vector, as_binary_views, compact};

pub(crate) struct Budget {
    limit: usize,
    used: AtomicUsize,
}

/// A share of the budget, given back when it is dropped.
pub(crate) struct Reservation {
    budget: Arc<Budget>,
    /// What the memory is for, to name in the error.
    holder: &'static str,
    bytes: usize,
}

impl Budget {
    pub fn new(limit: usize) -> Self {
        Self { limit, used: AtomicUsize::new(0) }
    }

    pub fn reserve(self: &Arc<Self>, holder: &'static str) -> Reservation {
        Reservation { budget: self.clone(), holder, bytes: 0 }
    }
}

impl Reservation {
    pub fn grow(&mut self, bytes: usize) -> Result<()> {
        self.bytes += bytes;
        if self.budget.used.fetch_add(bytes, Ordering::Relaxed) + bytes <= self.budget.limit {
            return Ok(());
        }
        let message = format!("{} needs more than the memory limit of {} bytes.", self.holder, self.budget.limit);
        Err(Error::new("UNABLE_TO_ACQUIRE_MEMORY", message).with_help("Raise the limit with --memory."))
    }

    pub fn resize(&mut self, bytes: usize) -> Result<()> {
        self.budget.used.fetch_sub(std::mem::take(&mut self.bytes), Ordering::Relaxed);
        self.grow(bytes)
    }

    /// Takes over what `other` holds.
    pub fn absorb(&mut self, mut other: Self) {
        self.bytes += std::mem::take(&mut other.bytes);
    }

    /// Counts `batch`, in a form that no longer pins the pages and tables that it came from.
    pub fn keep(&mut self, batch: &Batch) -> Result<Batch> {
        let detach = |column: &Vector| match column {
            Vector::Constant { .. } | Vector::Narrow(_) => column.clone(),
            _ => Vector::Flat(compact(column.flatten())),
        };
        let kept = Batch::new(batch.columns.iter().map(detach).collect(), batch.rows);
        self.grow(kept.columns.iter().map(bytes_of).sum())?;
        Ok(kept)
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.budget.used.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}

/// Flat arrays count only their own rows, since many may be slices of one buffer.
fn bytes_of(column: &Vector) -> usize {
    match column {
        Vector::Flat(array) => match (array.data_type().primitive_width(), as_binary_views(array)) {
            (Some(width), _) => width * array.len(),
            (_, Some(views)) if views.data_buffers().is_empty() => size_of::<u128>() * views.len(),
            (_, Some(views)) => size_of::<u128>() * views.len() + views.total_buffer_bytes_used(),
            _ => array.get_buffer_memory_size(),
        },
        Vector::Constant { value, .. } => value.get_buffer_memory_size(),
        Vector::Dictionary { codes, .. } => size_of::<u32>() * codes.len(),
        Vector::Narrow(array) => size_of::<i64>() * array.len(),
    }
}

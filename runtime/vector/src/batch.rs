//! Rows in flight.

use arrow_array::{Array, UInt32Array};
use arrow_buffer::BooleanBuffer;

use crate::gather::gather_primitive;
use crate::{Vector, set_positions};

/// Columns of equal length. The count stands on its own because there may be no columns.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    pub columns: Vec<Vector>,
    pub rows: usize,
}

impl Batch {
    pub fn new(columns: Vec<Vector>, rows: usize) -> Self {
        debug_assert!(columns.iter().all(|column| column.len() == rows));
        Self { columns, rows }
    }

    /// The given rows of every column, as [`Vector::select`] gives them.
    ///
    /// Columns that shared their codes go on sharing them, so the cost follows the number of joins and filters behind
    /// the batch and not its width.
    pub fn select(&self, rows: &UInt32Array) -> Self {
        let mut composed: Vec<(&UInt32Array, UInt32Array)> = Vec::new();
        let mut columns = Vec::with_capacity(self.columns.len());
        for column in &self.columns {
            let Vector::Dictionary { values, codes } = column else {
                columns.push(column.select(rows));
                continue;
            };
            let known = composed.iter().position(|(before, _)| Self::same_codes(before, codes));
            let slot = known.unwrap_or_else(|| {
                composed.push((codes, gather_primitive(codes, rows)));
                composed.len() - 1
            });
            columns.push(Vector::Dictionary { values: values.clone(), codes: composed[slot].1.clone() });
        }
        Self { columns, rows: rows.len() }
    }

    /// The rows whose bit is set.
    pub fn filter(self, keep: &BooleanBuffer) -> Self {
        if keep.count_set_bits() == self.rows { self } else { self.select(&set_positions(keep).into()) }
    }

    pub fn slice(&self, start: usize, rows: usize) -> Self {
        Self { columns: self.columns.iter().map(|column| column.slice(start, rows)).collect(), rows }
    }

    /// The columns at `positions`.
    pub fn project(&self, positions: &[usize]) -> Self {
        Self { columns: positions.iter().map(|&position| self.columns[position].clone()).collect(), rows: self.rows }
    }

    /// Consecutive slices of at most `rows` rows.
    pub fn chunks(&self, rows: usize) -> impl Iterator<Item = Self> {
        (0..self.rows).step_by(rows).map(move |start| self.slice(start, rows.min(self.rows - start)))
    }

    /// Whether two dictionaries' codes are the very same buffers.
    pub fn same_codes(a: &UInt32Array, b: &UInt32Array) -> bool {
        let same_nulls = match (a.nulls(), b.nulls()) {
            (Some(a), Some(b)) => a.inner().ptr_eq(b.inner()),
            (a, b) => a.is_none() && b.is_none(),
        };
        same_nulls && a.values().ptr_eq(b.values())
    }
}

//! The contract of anything that rows can be read from.

use std::fmt;
use std::sync::Arc;

use arrow_buffer::BooleanBuffer;
use firesteel_diagnostic::Result;
use firesteel_types::{Fields, Value};
use firesteel_vector::{Batch, Vector};

pub trait Table: Send + Sync {
    fn fields(&self) -> Fields;

    /// What `explain` calls it, such as `parquet data/orders`.
    fn describe(&self) -> String;

    /// An estimate, from metadata alone.
    fn row_count(&self) -> u64;

    /// Estimates, from metadata alone. The optimizer asks only about columns that it filters, joins or groups on.
    fn column_statistics(&self, _column: usize) -> ColumnStatistics {
        ColumnStatistics::default()
    }

    /// Begins a scan. All join filters are complete by now.
    fn scan(&self, request: ScanRequest) -> Result<Box<dyn Morsels>>;
}

impl fmt::Debug for dyn Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.describe())
    }
}

/// What is known of a column in a table, a file or a row group.
#[derive(Clone, Debug, Default)]
pub struct ColumnStatistics {
    /// No value lies outside these. NaN counts as the greatest, so a float's `max` is unknown unless NaN is ruled out.
    pub min: Option<Value>,
    pub max: Option<Value>,
    pub nulls: Option<u64>,
    pub distinct: Option<u64>,
}

/// Rows in pieces that threads read independently. Their order is the order of the pieces.
pub trait Morsels: Send + Sync {
    fn count(&self) -> usize;

    /// Pushes the batches of one piece to `emit`, until it ends or `emit` says to stop.
    fn read(&self, morsel: usize, emit: Emit<'_>) -> Result<()>;
}

pub type Emit<'a> = &'a mut dyn FnMut(Batch) -> Result<Flow>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Continue,
    /// The consumer needs no more of this morsel.
    Stop,
}

#[derive(Clone)]
pub struct ScanRequest {
    /// The table's columns that batches hold, in this order. Filters may read others.
    pub columns: Vec<usize>,
    pub filters: Vec<Arc<dyn ScanFilter>>,
    pub batch_rows: usize,
}

/// A condition that a scan applies as early as it can.
pub trait ScanFilter: Send + Sync {
    fn kind(&self) -> FilterKind;

    /// The table's columns that it reads.
    fn columns(&self) -> &[usize];

    /// The rows that pass. `batch` holds just [`Self::columns`], in any encoding.
    fn test(&self, batch: &Batch) -> Result<BooleanBuffer>;

    /// False only if no row can pass, given statistics for each of [`Self::columns`].
    fn may_pass(&self, statistics: &[ColumnStatistics]) -> bool;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FilterKind {
    /// Must be applied, at any point.
    Required,
    /// Only saves work further on, so a scan may drop it when it does not pay.
    Optional,
    /// Must be applied but can raise errors, so it comes after the required ones and the fallible ones before it.
    Fallible,
}

impl ScanRequest {
    /// Every column that the batches or the filters need, in the table's order.
    pub fn columns_to_read(&self) -> Vec<usize> {
        let of_filters = self.filters.iter().flat_map(|filter| filter.columns());
        let mut columns: Vec<usize> = self.columns.iter().chain(of_filters).copied().collect();
        columns.sort_unstable();
        columns.dedup();
        columns
    }

    /// Filters and projects `rows` decoded rows, for tables that cannot do so while decoding. `column` gives each of
    /// [`Self::columns_to_read`].
    pub fn apply(&self, rows: usize, column: &dyn Fn(usize) -> Vector) -> Result<Batch> {
        let read = self.columns_to_read();
        let positions = |columns: &[usize]| -> Vec<usize> {
            columns.iter().map(|wanted| read.partition_point(|column| column < wanted)).collect()
        };
        let mut batch = Batch::new(read.iter().map(|&position| column(position)).collect(), rows);
        let mut filters: Vec<_> = self.filters.iter().collect();
        filters.sort_by_key(|filter| filter.kind());
        for filter in filters {
            if batch.rows > 0 {
                let keep = filter.test(&batch.project(&positions(filter.columns())))?;
                batch = batch.filter(&keep);
            }
        }
        Ok(batch.project(&positions(&self.columns)))
    }
}

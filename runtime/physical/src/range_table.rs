//! The `range` table function.

use arrow_array::Int64Array;
use firesteel_diagnostic::Result;
use firesteel_types::{DataType, Field, Fields, Value};
use firesteel_vector::Vector;

use crate::{ColumnStatistics, Emit, Flow, Morsels, ScanRequest, Table};

/// One column, `id`, from `start` up to but not including `end`. A step of zero gives no rows.
#[derive(Clone, Copy, Debug)]
pub struct RangeTable {
    pub start: i64,
    pub end: i64,
    pub step: i64,
}

const MORSEL_ROWS: u64 = 1 << 17;

impl RangeTable {
    fn id(&self, row: u64) -> i64 {
        self.start.wrapping_add((row as i64).wrapping_mul(self.step))
    }
}

impl Table for RangeTable {
    fn fields(&self) -> Fields {
        [Field::new("id", DataType::Long, false)].into()
    }

    fn describe(&self) -> String {
        format!("range({}, {}, {})", self.start, self.end, self.step)
    }

    fn row_count(&self) -> u64 {
        let is_empty = self.step == 0 || (self.step > 0) != (self.start < self.end);
        if is_empty { 0 } else { self.end.abs_diff(self.start).div_ceil(self.step.unsigned_abs()) }
    }

    fn column_statistics(&self, _: usize) -> ColumnStatistics {
        let (first, last) = (self.start, self.id(self.row_count().saturating_sub(1)));
        let (min, max) = (Some(Value::Int(first.min(last))), Some(Value::Int(first.max(last))));
        ColumnStatistics { min, max, nulls: Some(0), distinct: Some(self.row_count()) }
    }

    fn scan(&self, request: ScanRequest) -> Result<Box<dyn Morsels>> {
        Ok(Box::new(RangeScan { range: *self, request }))
    }
}

struct RangeScan {
    range: RangeTable,
    request: ScanRequest,
}

impl Morsels for RangeScan {
    fn count(&self) -> usize {
        self.range.row_count().div_ceil(MORSEL_ROWS) as usize
    }

    fn read(&self, morsel: usize, emit: Emit<'_>) -> Result<()> {
        let start = morsel as u64 * MORSEL_ROWS;
        let end = start.saturating_add(MORSEL_ROWS).min(self.range.row_count());
        for first in (start..end).step_by(self.request.batch_rows) {
            let rows = self.request.batch_rows.min((end - first) as usize);
            let ids =
                |_| Vector::flat(Int64Array::from_iter_values((0..rows).map(|row| self.range.id(first + row as u64))));
            if emit(self.request.apply(rows, &ids)?)? == Flow::Stop {
                break;
            }
        }
        Ok(())
    }
}

//! Hands a scan its conditions and join filters.

use std::cmp::Ordering;
use std::sync::Arc;

use arrow_buffer::BooleanBuffer;
use firesteel_diagnostic::{Result, recurse};
use firesteel_expr::{CompareOp, Context, Expr};
use firesteel_physical::{ColumnStatistics, FilterKind, Morsels, Scan, ScanFilter, ScanRequest};
use firesteel_types::Value;
use firesteel_vector::Batch;

use crate::execution::Execution;

pub(crate) fn begin_scan(execution: &Execution<'_>, scan: &Scan) -> Result<Box<dyn Morsels>> {
    let mut filters: Vec<Arc<dyn ScanFilter>> = Vec::new();
    for (condition, columns) in &scan.filters {
        let kind =
            if condition.calls(&|function| function.fallible) { FilterKind::Fallible } else { FilterKind::Required };
        let (condition, columns, cx) = (condition.clone(), columns.clone(), execution.cx.clone());
        filters.push(Arc::new(Condition { condition, columns, kind, cx }));
    }
    for filter in &scan.join_filters {
        let statistics = scan.table.column_statistics(filter.column);
        let table = execution.table(filter.table);
        filters.extend(table.and_then(|table| table.scan_filter(filter.key, filter.column, &statistics)));
    }
    scan.table.scan(ScanRequest { columns: scan.columns.clone(), filters, batch_rows: execution.runtime.batch_rows })
}

struct Condition {
    condition: Expr,
    columns: Vec<usize>,
    kind: FilterKind,
    cx: Context,
}

impl ScanFilter for Condition {
    fn kind(&self) -> FilterKind {
        self.kind
    }

    fn columns(&self) -> &[usize] {
        &self.columns
    }

    fn test(&self, batch: &Batch) -> Result<BooleanBuffer> {
        self.condition.test(batch, &self.cx)
    }

    fn may_pass(&self, statistics: &[ColumnStatistics]) -> bool {
        may_be_true(&self.condition, statistics)
    }
}

fn may_be_true(condition: &Expr, statistics: &[ColumnStatistics]) -> bool {
    let of = |expr: &Expr| if let Expr::Column(position) = expr { statistics.get(*position) } else { None };
    recurse(|| match condition {
        Expr::And(operands) => operands.iter().all(|operand| may_be_true(operand, statistics)),
        Expr::Or(operands) => operands.iter().any(|operand| may_be_true(operand, statistics)),
        Expr::IsNull(operand) => of(operand).is_none_or(|column| column.nulls != Some(0)),
        Expr::In { operand, set } => {
            of(operand).is_none_or(|column| set.values().iter().any(|value| may_compare(column, CompareOp::Eq, value)))
        }
        Expr::Compare { op, operands } => match (of(&operands[0]), &operands[1]) {
            (Some(column), Expr::Literal { value, .. }) => may_compare(column, *op, value),
            _ => true,
        },
        _ => true,
    })
}

/// Whether some value within the column's bounds may stand in relation `op` to `value`.
pub(crate) fn may_compare(column: &ColumnStatistics, op: CompareOp, value: &Value) -> bool {
    let against = |bound: &Option<Value>| bound.as_ref().and_then(|bound| bound.compare(value));
    let (min, max) = (against(&column.min), against(&column.max));
    match op {
        CompareOp::Eq | CompareOp::NullSafeEq => min.is_none_or(Ordering::is_le) && max.is_none_or(Ordering::is_ge),
        CompareOp::NotEq => min.is_none_or(Ordering::is_ne) || max.is_none_or(Ordering::is_ne),
        CompareOp::Less => min.is_none_or(Ordering::is_lt),
        CompareOp::LessEq => min.is_none_or(Ordering::is_le),
        CompareOp::Greater => max.is_none_or(Ordering::is_gt),
        CompareOp::GreaterEq => max.is_none_or(Ordering::is_ge),
    }
}

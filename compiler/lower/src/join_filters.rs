//! Carries a join table's keys down the probe's plan, to the scans that can drop rows by them.

use firesteel_logical::{Column, ColumnId, Expr, ExprKind, Named};
use firesteel_physical::PipelineId;

/// Rows whose `column` is not among the table's keys will be dropped further up, so they may be dropped now.
#[derive(Clone, Copy)]
pub(crate) struct PendingFilter {
    pub table: PipelineId,
    pub key: usize,
    pub column: ColumnId,
}

/// The column that `expr` is equal to. Filters compare integers by value, whatever their width.
pub(crate) fn underlying_column(expr: &Expr) -> Option<ColumnId> {
    match &expr.kind {
        ExprKind::Call { function, args } if expr.data_type.is_integral() => {
            args.first().filter(|arg| function.is_widening_cast(&arg.data_type, &expr.data_type))?.as_column()
        }
        _ => expr.as_column(),
    }
}

/// The filters whose column `source` can trace, each on the column that it traces it to.
pub(crate) fn traced(filters: &[PendingFilter], source: impl Fn(ColumnId) -> Option<ColumnId>) -> Vec<PendingFilter> {
    filters.iter().filter_map(|filter| Some(PendingFilter { column: source(filter.column)?, ..*filter })).collect()
}

pub(crate) fn through_named(filters: &[PendingFilter], named: &[Named]) -> Vec<PendingFilter> {
    traced(filters, |id| underlying_column(&named.iter().find(|named| named.column.id == id)?.expr))
}

pub(crate) fn by_position(filters: &[PendingFilter], from: &[Column], to: &[Column]) -> Vec<PendingFilter> {
    traced(filters, |id| Some(to[from.iter().position(|column| column.id == id)?].id))
}

//! Where Spark lets a subquery read the columns of the query around it.
//!
//! Our planner needs none of these limits. They are kept so that a script which passes here passes on a cluster.

use firesteel_diagnostic::{Result, recurse};
use firesteel_logical::{ColumnSet, Expr, Join, JoinKind, Plan, PlanKind};

use crate::resolver::refuse;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Correlated {
    Scalar,
    /// `IN` or `EXISTS`.
    Predicate,
    Lateral,
}

pub(crate) fn check_correlation(plan: &Plan, outer: &ColumnSet, kind: Correlated) -> Result<()> {
    let reads_outer = |expr: &&Expr| !expr.columns().is_disjoint(outer);
    let exprs = plan.exprs();
    let is_allowed = match &*plan.kind {
        PlanKind::Filter { .. } | PlanKind::Join(_) | PlanKind::Explode(_) | PlanKind::Values { .. } => true,
        PlanKind::Project { .. } | PlanKind::Aggregate(_) => kind != Correlated::Predicate,
        _ => false,
    };
    if let Some(expr) = exprs.iter().copied().find(reads_outer) {
        if !is_allowed {
            let message = "An outer column cannot stand in this clause of the subquery.";
            return refuse("UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.CORRELATED_REFERENCE", message, expr.span);
        }
    }
    let closed: &[&Plan] = match &*plan.kind {
        PlanKind::Join(Join { kind: JoinKind::Full, left, right, .. }) => &[left, right],
        _ => &[],
    };
    if let Some(input) =
        closed.iter().find(|input| !input.outer_columns().is_disjoint(outer)).filter(|_| kind == Correlated::Predicate)
    {
        let class = "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.ACCESSING_OUTER_QUERY_COLUMN_IS_NOT_ALLOWED";
        return refuse(class, "This side of the join cannot read outer columns.", input.span);
    }
    recurse(|| plan.inputs().into_iter().try_for_each(|input| check_correlation(input, outer, kind)))
}

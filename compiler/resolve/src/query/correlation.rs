//! Where Spark lets a subquery read the columns of the query around it.
//!
//! Our planner needs none of these limits. They are kept so that a script which passes here passes on a cluster.

use firesteel_diagnostic::{Error, Result, recurse};
use firesteel_logical::{ColumnSet, Expr, Join, JoinKind, Plan, PlanKind};
use firesteel_types::Settings;

use crate::frame::{Clause, Frame};
use crate::resolver::refuse;

/// Refuses outer columns in `ORDER BY`, and in the select list and the keys of a query that aggregates.
pub(super) fn check_outer_reads(frame: &Frame, aggregates: bool) -> Result<()> {
    let is_closed =
        |clause| clause == Clause::OrderBy || aggregates && matches!(clause, Clause::Select | Clause::GroupBy);
    match frame.outer_reads.iter().find(|(clause, _)| is_closed(*clause)) {
        Some((clause, span)) => {
            let message = format!("In this subquery, {} cannot read an outer column.", clause.name());
            refuse("UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.CORRELATED_REFERENCE", message, *span)
        }
        None => Ok(()),
    }
}

/// Refuses outer columns under the side of a join whose rows are optional.
pub(crate) fn check_correlation(plan: &Plan, outer: &ColumnSet) -> Result<()> {
    let closed: &[&Plan] = match &*plan.kind {
        PlanKind::Join(Join { kind, left, right, lateral: false, .. }) => match kind {
            JoinKind::Inner => &[],
            JoinKind::Right => &[left],
            JoinKind::Full => &[left, right],
            _ => &[right],
        },
        _ => &[],
    };
    if let Some(input) = closed.iter().find(|input| !input.outer_columns().is_disjoint(outer)) {
        let class = "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.ACCESSING_OUTER_QUERY_COLUMN_IS_NOT_ALLOWED";
        return refuse(class, "This side of the join cannot read outer columns.", input.span);
    }
    recurse(|| plan.inputs().into_iter().try_for_each(|input| check_correlation(input, outer)))
}

/// Refuses a lateral subquery that calls `rand()` or the like, unless it is run for at most one row.
pub(super) fn check_lateral(left: &Plan, right: &Plan) -> Result<()> {
    let mut is_volatile = false;
    right.walk(&mut |node| is_volatile |= node.exprs().into_iter().any(Expr::is_volatile));
    if !is_volatile || has_one_row_at_most(left) {
        return Ok(());
    }
    let class = "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.NON_DETERMINISTIC_LATERAL_SUBQUERIES";
    refuse(class, "A lateral subquery must give the same rows each time.", right.span)
}

fn has_one_row_at_most(plan: &Plan) -> bool {
    match &*plan.kind {
        PlanKind::Values { rows, .. } => rows.len() <= 1,
        PlanKind::Aggregate(aggregate) => aggregate.keys.is_empty() && aggregate.sets.is_none(),
        PlanKind::Limit { limit: Some(0 | 1), .. } => true,
        PlanKind::Project { input, .. } | PlanKind::Filter { input, .. } | PlanKind::View { input, .. } => {
            has_one_row_at_most(input)
        }
        _ => false,
    }
}

/// Some settings bring back an old bug of Spark's, in which a correlated aggregate over no rows gives no row.
pub(crate) fn refuse_count_bug(plan: &Plan, is_scalar: bool, settings: &Settings) -> Result<()> {
    let key = match is_scalar {
        true => "spark.sql.optimizer.decorrelateSubqueryLegacyIncorrectCountHandling.enabled",
        false => "spark.sql.optimizer.decorrelateExistsSubqueryLegacyIncorrectCountHandling.enabled",
    };
    let mut aggregates = false;
    if settings.flag(key, false) {
        plan.walk(&mut |node| aggregates |= matches!(&*node.kind, PlanKind::Aggregate(node) if !node.calls.is_empty()));
    }
    if aggregates { Err(Error::not_implemented(format!("A correlated aggregate under {key}"))) } else { Ok(()) }
}

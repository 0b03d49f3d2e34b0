//! The order of joins, and which side of each goes into the table.

mod graph;
mod search;

use firesteel_diagnostic::Result;
use firesteel_logical::{JoinKind, Plan, PlanKind, Query};

use self::graph::Graph;
use crate::estimate::Estimator;

/// Reorders each run of inner, semi and anti joins by estimated cost.
pub(crate) fn order_joins(query: &mut Query) -> Result<()> {
    fn order(plan: &mut Plan, estimator: &Estimator) -> f64 {
        if !Graph::starts_at(plan) {
            return estimator.rows(plan, &mut |input| order(input, estimator)).0;
        }
        let span = plan.span;
        let graph =
            Graph::of(plan.take(), estimator, &mut |input| firesteel_diagnostic::recurse(|| order(input, estimator)));
        let best = search::best_tree(&graph);
        *plan = graph.into_plan(&best).at(span);
        best.rows
    }
    if has_join(&query.plan) {
        let estimator = Estimator::new(&query.plan);
        order(&mut query.plan, &estimator);
    }
    Ok(())
}

/// The smaller side becomes the table, and its keys can then filter the larger side's scans.
pub(crate) fn choose_build_sides(query: &mut Query) -> Result<()> {
    fn choose(plan: &mut Plan, estimator: &Estimator) -> f64 {
        let (rows, inputs) = estimator.rows(plan, &mut |input| choose(input, estimator));
        if let PlanKind::Join(join) = &mut *plan.kind {
            let needs_right_table = matches!(join.kind, JoinKind::Single | JoinKind::Mark { test: Some(_), .. });
            join.build_left = inputs[0] < inputs[1] && !needs_right_table;
        }
        rows
    }
    if has_join(&query.plan) {
        let estimator = Estimator::new(&query.plan);
        choose(&mut query.plan, &estimator);
    }
    Ok(())
}

/// Estimates read files' metadata, which a query without joins can do without.
pub(crate) fn has_join(plan: &Plan) -> bool {
    let mut found = false;
    plan.walk(&mut |node| found |= matches!(*node.kind, PlanKind::Join(_)));
    found
}

//! Rewrites of aggregation.

use firesteel_diagnostic::Result;
use firesteel_logical::{Aggregate, Expr, Named, PlanKind, Query};

/// When every call is DISTINCT over the same arguments, grouping by those first finds the distinct rows on all threads,
/// however few the groups.
pub(crate) fn split_distinct_aggregates(query: &mut Query) -> Result<()> {
    query.plan.rewrite(&mut |plan| {
        let PlanKind::Aggregate(Aggregate { input, keys, sets: None, calls }) = &mut *plan.kind else { return };
        let Some(args) = calls.first().map(|(_, call)| call.args.clone()) else { return };
        let splits = calls.iter().all(|(_, call)| {
            call.distinct
                && call.args == args
                && call.filter.is_none()
                && call.order.is_empty()
                && !call.function.order_sensitive
        });
        if !splits {
            return;
        }
        let mut finer = Vec::new();
        let mut group_by = |name: &str, expr: &mut Expr| {
            finer.push(Named::new(name, expr.take()));
            *expr = Expr::column(&finer[finer.len() - 1].column);
        };
        keys.iter_mut().filter(|key| !key.is_passed()).for_each(|key| group_by(&key.column.name, &mut key.expr));
        let mut args = args;
        args.iter_mut().for_each(|arg| group_by("distinct", arg));
        finer.extend(keys.iter().filter(|key| key.is_passed()).cloned());
        for (_, call) in calls.iter_mut() {
            (call.args, call.distinct) = (args.clone(), false);
        }
        *input = input.take().aggregate(finer, Vec::new());
    });
    Ok(())
}

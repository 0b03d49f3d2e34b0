//! Computes an aggregation that a query spells out twice, or reaches through a view twice, only once.

use std::collections::BTreeMap;
use std::sync::Arc;

use firesteel_diagnostic::{Result, recurse};
use firesteel_logical::{Aggregate, ColumnId, Cte, CteId, Expr, ExprKind, JoinKind, Plan, PlanKind, Query, SetOp};

/// Every pair of aggregations is compared, so a query with more than this many is left as it is.
const MAX_AGGREGATIONS: usize = 64;

/// Only aggregations are shared: their results are small, and they end a pipeline anyway.
pub(crate) fn share_subplans(query: &mut Query) -> Result<()> {
    let mut ctes = Vec::new();
    while let Some(repeated) = first_repeated(&query.plan) {
        let cte = Cte { id: CteId::fresh(), name: "shared".into(), query: Query::of(repeated).fresh_copy() };
        query.plan.rewrite(&mut |plan| {
            if matches!(*plan.kind, PlanKind::Aggregate(_)) && same(plan, &cte.query.plan, &mut Matching::new()) {
                *plan = Plan::from(PlanKind::CteRef { id: cte.id, name: cte.name.clone(), columns: plan.columns() })
                    .at(plan.span);
            }
        });
        ctes.push(cte);
    }
    if !ctes.is_empty() {
        query.plan = PlanKind::With { ctes, body: query.plan.take() }.into();
    }
    Ok(())
}

fn first_repeated(plan: &Plan) -> Option<Plan> {
    let mut candidates = Vec::new();
    plan.walk(&mut |node| candidates.extend(matches!(*node.kind, PlanKind::Aggregate(_)).then_some(node)));
    if candidates.len() > MAX_AGGREGATIONS {
        return None;
    }
    let repeats = |&first: &usize| {
        candidates[first + 1..].iter().any(|other| same(candidates[first], other, &mut Matching::new()))
    };
    (0..candidates.len()).find(repeats).map(|first| candidates[first].clone())
}

/// For each column of one plan, its counterpart in the other.
type Matching = BTreeMap<ColumnId, ColumnId>;

/// Whether the two give the same rows. Only the usual makings of an aggregation's input are recognised.
fn same(a: &Plan, b: &Plan, matching: &mut Matching) -> bool {
    let (inputs, columns, exprs) = (a.inputs(), a.own_columns(), a.exprs());
    let is_same = same_node(&a.kind, &b.kind)
        && all_pairs(&inputs, &b.inputs(), |a, b| recurse(|| same(a, b, matching)))
        && all_pairs(&exprs, &b.exprs(), |a, b| !a.is_volatile() && translated(a, matching) == **b)
        && all_pairs(&a.queries(), &b.queries(), |a, b| {
            all_pairs(&a.columns, &b.columns, |a, b| matching.get(&a.id) == Some(&b.id))
        });
    is_same
        && all_pairs(&columns, &b.own_columns(), |a, b| {
            matching.insert(a.id, b.id);
            a.data_type == b.data_type
        })
}

fn same_node(a: &PlanKind, b: &PlanKind) -> bool {
    match (a, b) {
        (PlanKind::Scan(a), PlanKind::Scan(b)) => {
            Arc::ptr_eq(&a.table, &b.table) && all_pairs(&a.columns, &b.columns, |a, b| a.1 == b.1)
        }
        (PlanKind::Join(a), PlanKind::Join(b)) => a.kind == b.kind && !matches!(a.kind, JoinKind::Mark { .. }),
        (
            PlanKind::Aggregate(Aggregate { sets: None, calls: a, .. }),
            PlanKind::Aggregate(Aggregate { sets: None, calls: b, .. }),
        ) => all_pairs(a, b, |(_, a), (_, b)| {
            (&a.function, a.distinct, a.args.len(), a.filter.is_some())
                == (&b.function, b.distinct, b.args.len(), b.filter.is_some())
                && all_pairs(&a.order, &b.order, |a, b| a.order == b.order)
        }),
        (PlanKind::Filter { .. }, PlanKind::Filter { .. })
        | (PlanKind::Project { .. }, PlanKind::Project { .. })
        | (PlanKind::SetOp { op: SetOp::Union, .. }, PlanKind::SetOp { op: SetOp::Union, .. }) => true,
        _ => false,
    }
}

fn all_pairs<T>(a: &[T], b: &[T], mut test: impl FnMut(&T, &T) -> bool) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| test(a, b))
}

fn translated(expr: &Expr, matching: &Matching) -> Expr {
    let mut translated = expr.clone();
    translated.rewrite(&mut |node| {
        if let ExprKind::Column(id) = &mut node.kind {
            *id = matching.get(id).copied().unwrap_or(*id);
        }
    });
    translated
}

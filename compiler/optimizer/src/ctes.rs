//! Putting a CTE's definition in place of its references.

use std::collections::BTreeMap;

use firesteel_diagnostic::Result;
use firesteel_logical::{Column, Cte, CteId, Expr, Named, Plan, PlanKind, Query};

/// A CTE that only scans, filters and projects is read again for each reference: the scan then takes each reference's
/// own filters, which saves more than sharing would.
pub(crate) fn inline_cheap_ctes(query: &mut Query) -> Result<()> {
    inline_ctes(&mut query.plan, &|cte, references| references <= 1 || is_cheap(&cte.query.plan));
    Ok(())
}

fn is_cheap(plan: &Plan) -> bool {
    const MAX_NODES: usize = 12;
    let (mut nodes, mut streams) = (0, true);
    plan.walk(&mut |node| {
        nodes += 1;
        streams &= !node.exprs().into_iter().any(Expr::is_volatile)
            && match &*node.kind {
                PlanKind::SetOp { all, .. } => *all,
                kind => matches!(kind, PlanKind::Scan(_) | PlanKind::Filter { .. } | PlanKind::Project { .. }),
            };
    });
    streams && nodes <= MAX_NODES
}

/// Inlines each CTE for which `should_inline`, given its number of references, says so.
pub(crate) fn inline_ctes(plan: &mut Plan, should_inline: &dyn Fn(&Cte, usize) -> bool) {
    plan.rewrite(&mut |plan| {
        let PlanKind::With { ctes, body } = &mut *plan.kind else { return };
        // Only later definitions can read an earlier one, so going backwards counts each reference before it is needed.
        let mut references = BTreeMap::new();
        count_references(body, 1, &mut references);
        let mut inlined = Vec::new();
        for cte in ctes.iter().rev() {
            let count = references.get(&cte.id).copied().unwrap_or(0);
            let inline = should_inline(cte, count);
            count_references(&cte.query.plan, if inline { count } else { 1 }, &mut references);
            inlined.push(inline);
        }
        let mut definitions = BTreeMap::new();
        for (mut cte, inline) in std::mem::take(ctes).into_iter().zip(inlined.into_iter().rev()) {
            let count = references.get(&cte.id).copied().unwrap_or(0);
            if count > 0 {
                replace_references(&mut cte.query.plan, &definitions);
            }
            if inline {
                definitions.insert(cte.id, cte.query);
            } else {
                ctes.push(cte);
            }
        }
        replace_references(body, &definitions);
        if ctes.is_empty() {
            *plan = body.take();
        }
    });
}

fn count_references(plan: &Plan, weight: usize, references: &mut BTreeMap<CteId, usize>) {
    plan.walk(&mut |node| {
        if let PlanKind::CteRef { id, .. } = &*node.kind {
            let count = references.entry(*id).or_default();
            *count = count.saturating_add(weight);
        }
    });
}

fn replace_references(plan: &mut Plan, definitions: &BTreeMap<CteId, Query>) {
    plan.rewrite(&mut |node| {
        if let PlanKind::CteRef { id, columns, .. } = &*node.kind
            && let Some(definition) = definitions.get(id)
        {
            *node = renamed(definition.fresh_copy(), columns);
        }
    });
}

/// `query`, with its columns known as `columns`.
pub(crate) fn renamed(query: Query, columns: &[Column]) -> Plan {
    let rename = |(new, old): (&Column, &Column)| Named { column: new.clone(), expr: Expr::column(old) };
    query.plan.project(columns.iter().zip(&query.columns).map(rename).collect())
}

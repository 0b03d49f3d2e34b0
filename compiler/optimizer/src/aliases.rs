//! Removes columns that only rename another, and then the projections that compute nothing.

use std::collections::BTreeMap;

use firesteel_diagnostic::Result;
use firesteel_logical::{Aggregate, Column, ColumnId, ColumnSet, ExprKind, Named, PlanKind, Query};

/// Without them, the joins of nested views form one graph, and a predicate reaches a scan under the scan's own names.
pub(crate) fn remove_aliases(query: &mut Query) -> Result<()> {
    let mut originals = Originals::default();
    query.plan.rewrite(&mut |plan| {
        for expr in plan.exprs_mut() {
            expr.rewrite(&mut |expr| {
                if let ExprKind::Column(id) = &mut expr.kind {
                    *id = originals.of(*id);
                }
            });
        }
        plan.queries_mut().into_iter().for_each(|input| originals.restore(&mut input.columns));
        match &mut *plan.kind {
            PlanKind::Aggregate(Aggregate { keys, sets: None, .. }) => originals.learn(keys),
            PlanKind::Project { input, columns } => {
                originals.learn(columns);
                if columns.iter().all(Named::is_passed) {
                    *plan = input.take();
                }
            }
            _ => {}
        }
    });
    originals.restore(&mut query.columns);
    Ok(())
}

#[derive(Default)]
struct Originals(BTreeMap<ColumnId, ColumnId>);

impl Originals {
    fn of(&self, id: ColumnId) -> ColumnId {
        self.0.get(&id).copied().unwrap_or(id)
    }

    fn restore(&self, columns: &mut [Column]) {
        columns.iter_mut().for_each(|column| column.id = self.of(column.id));
    }

    /// Makes each alias in `columns` pass its original on instead.
    fn learn(&mut self, columns: &mut Vec<Named>) {
        let mut seen = ColumnSet::new();
        columns.retain_mut(|named| {
            if let Some(original) = named.expr.as_column() {
                self.0.insert(std::mem::replace(&mut named.column.id, original), original);
            }
            seen.insert(named.column.id)
        });
    }
}

//! Removes the columns, and the work behind them, that nothing reads.

use std::collections::{BTreeMap, BTreeSet};

use firesteel_diagnostic::{Result, recurse};
use firesteel_logical::{Aggregate, Column, ColumnSet, CteId, Join, JoinKind, Named, Plan, PlanKind, Query, Window};

pub(crate) fn prune_columns(query: &mut Query) -> Result<()> {
    let mut pruner = Pruner { read: query.columns.iter().map(|column| column.id).collect(), ..Pruner::default() };
    pruner.prune(&mut query.plan);
    query.plan.rewrite(&mut |plan| {
        if let PlanKind::CteRef { id, columns, .. } = &mut *plan.kind
            && !pruner.recursive.contains(id)
        {
            keep_positions(columns, &pruner.cte_positions[id]);
        }
    });
    Ok(())
}

/// Readers are visited before what they read, and identities are unique, so one growing set serves the whole plan.
#[derive(Default)]
struct Pruner {
    read: ColumnSet,
    /// The positions that any reference to each CTE reads.
    cte_positions: BTreeMap<CteId, BTreeSet<usize>>,
    recursive: BTreeSet<CteId>,
}

impl Pruner {
    fn prune(&mut self, plan: &mut Plan) {
        while let Some(input) = self.prune_node(plan) {
            *plan = input;
        }
        plan.exprs().into_iter().for_each(|expr| expr.add_columns(&mut self.read));
        if let PlanKind::With { ctes, body } = &mut *plan.kind {
            recurse(|| self.prune(body));
            for cte in ctes.iter_mut().rev() {
                keep_positions(&mut cte.query.columns, self.cte_positions.entry(cte.id).or_default());
                self.read.extend(cte.query.columns.iter().map(|column| column.id));
                recurse(|| self.prune(&mut cte.query.plan));
            }
            return;
        }
        self.read.extend(plan.queries().into_iter().flat_map(|input| &input.columns).map(|column| column.id));
        recurse(|| plan.inputs_mut().into_iter().for_each(|input| self.prune(input)));
    }

    /// Gives the node's input if that can now stand in for it.
    fn prune_node(&mut self, plan: &mut Plan) -> Option<Plan> {
        let is_read = |column: &Column| self.read.contains(&column.id);
        let read_positions =
            |columns: &[Column]| (0..columns.len()).filter(|&at| is_read(&columns[at])).collect::<BTreeSet<_>>();
        match &mut *plan.kind {
            PlanKind::Scan(scan) => scan.columns.retain(|(column, _)| is_read(column)),
            PlanKind::Values { columns, rows } => {
                let positions = read_positions(columns);
                keep_positions(columns, &positions);
                rows.iter_mut().for_each(|row| keep_positions(row, &positions));
            }
            PlanKind::Project { input, columns } => {
                columns.retain(|named| is_read(&named.column));
                return columns.iter().all(Named::is_passed).then(|| input.take());
            }
            PlanKind::Aggregate(Aggregate { calls, .. }) => calls.retain(|(column, _)| is_read(column)),
            PlanKind::Window(Window { input, calls, .. }) => {
                calls.retain(|(column, _)| is_read(column));
                return calls.is_empty().then(|| input.take());
            }
            PlanKind::Join(Join { kind: JoinKind::Mark { column, .. }, left, .. }) => {
                return (!is_read(column)).then(|| left.take());
            }
            PlanKind::Explode(explode) => explode.position = explode.position.take().filter(is_read),
            PlanKind::SetOp { inputs, columns, .. } => {
                let positions = read_positions(columns);
                keep_positions(columns, &positions);
                inputs.iter_mut().for_each(|input| keep_positions(&mut input.columns, &positions));
            }
            PlanKind::CteRef { id, columns, .. } => {
                let positions = read_positions(columns);
                self.cte_positions.entry(*id).or_default().extend(positions);
            }
            PlanKind::Recursion(recursion) => _ = self.recursive.insert(recursion.id),
            _ => {}
        }
        None
    }
}

fn keep_positions<T>(items: &mut Vec<T>, positions: &BTreeSet<usize>) {
    let mut position = 0..;
    items.retain(|_| position.next().is_some_and(|position| positions.contains(&position)));
}

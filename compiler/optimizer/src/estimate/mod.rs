//! How many rows a plan gives, judged from tables' metadata.

mod columns;
mod selectivity;

use std::cell::RefCell;
use std::collections::BTreeMap;

use firesteel_diagnostic::recurse;
use firesteel_logical::{Aggregate, CteId, Expr, Join, JoinKind, Named, Plan, PlanKind};

pub(crate) use self::columns::{Columns, Domain};
pub(crate) use self::selectivity::selectivity;

/// The usual number of elements in an exploded array, and of rounds in a recursion.
const USUAL_FAN_OUT: f64 = 4.0;

/// Nobody writes an anti join that they expect to keep nothing.
const LEAST_ANTI_SHARE: f64 = 0.2;

pub(crate) struct Estimator {
    pub columns: Columns,
    cte_rows: RefCell<BTreeMap<CteId, f64>>,
}

/// One side of an equality between two inputs.
#[derive(Clone, Copy)]
pub(crate) struct KeySide {
    pub domain: Domain,
    /// The rows of the input that it comes from.
    pub rows: f64,
}

impl Estimator {
    pub fn new(plan: &Plan) -> Self {
        Self { columns: Columns::of(plan), cte_rows: RefCell::default() }
    }

    /// The rows of `plan`, and of each of its inputs, which `of_input` visits and may rewrite.
    pub fn rows(&self, plan: &mut Plan, of_input: &mut dyn FnMut(&mut Plan) -> f64) -> (f64, Vec<f64>) {
        let ctes: Vec<CteId> = match &*plan.kind {
            PlanKind::With { ctes, .. } => ctes.iter().map(|cte| cte.id).collect(),
            PlanKind::Recursion(recursion) => vec![recursion.id],
            _ => Vec::new(),
        };
        let mut inputs = Vec::new();
        for input in plan.inputs_mut() {
            let rows = recurse(|| of_input(input));
            self.cte_rows.borrow_mut().extend(ctes.get(inputs.len()).map(|&id| (id, rows)));
            inputs.push(rows);
        }
        (self.node_rows(plan, &inputs).max(1.0), inputs)
    }

    fn node_rows(&self, plan: &Plan, inputs: &[f64]) -> f64 {
        match &*plan.kind {
            PlanKind::Scan(scan) => scan.table.row_count() as f64,
            PlanKind::Values { rows, .. } => rows.len() as f64,
            PlanKind::Filter { condition, .. } => inputs[0] * selectivity(condition, &self.columns),
            PlanKind::Join(join) => self.join_rows(join, inputs[0], inputs[1]),
            PlanKind::Aggregate(Aggregate { keys, sets, .. }) => {
                self.group_count(keys, inputs[0]) * sets.as_ref().map_or(1.0, |sets| (sets.sets.len() as f64).sqrt())
            }
            PlanKind::Explode(_) | PlanKind::Recursion(_) => inputs[0] * USUAL_FAN_OUT,
            PlanKind::Limit { limit, .. } => limit.map_or(inputs[0], |limit| inputs[0].min(limit as f64)),
            PlanKind::SetOp { .. } => inputs.iter().sum(),
            PlanKind::CteRef { id, .. } => self.cte_rows.borrow().get(id).copied().unwrap_or(1.0),
            _ => inputs.last().copied().unwrap_or(1.0),
        }
    }

    pub fn group_count(&self, keys: &[Named], rows: f64) -> f64 {
        // Keys from one table cannot make more groups than it has rows.
        let mut by_table: BTreeMap<u64, f64> = BTreeMap::new();
        for domain in keys.iter().map(|key| self.columns.domain(&key.expr, rows)) {
            let groups = by_table.entry(domain.table_rows as u64).or_insert(1.0);
            *groups = (*groups * domain.distinct).min(domain.table_rows);
        }
        by_table.values().product::<f64>().min(rows)
    }

    fn join_rows(&self, Join { kind, left: input, condition, .. }: &Join, left: f64, right: f64) -> f64 {
        let left_ids = input.column_ids();
        let side = |expr: &Expr| {
            let rows = if expr.columns().is_subset(&left_ids) { left } else { right };
            KeySide { domain: self.columns.domain(expr, rows), rows }
        };
        let pairs = || left * right * self.pair_selectivity(condition, &side);
        match kind {
            JoinKind::Inner => pairs(),
            JoinKind::Left => pairs().max(left),
            JoinKind::Right => pairs().max(right),
            JoinKind::Full => pairs().max(left + right),
            JoinKind::Semi | JoinKind::Anti => left * self.kept_share(kind, condition, right, &side),
            JoinKind::Single | JoinKind::Mark { .. } => left,
        }
    }

    /// The share of its left rows that a semi or an anti join keeps.
    pub fn kept_share(&self, kind: &JoinKind, condition: &Expr, right: f64, side: &dyn Fn(&Expr) -> KeySide) -> f64 {
        let partnered = (right * self.pair_selectivity(condition, side)).min(1.0);
        if *kind == JoinKind::Semi { partnered } else { (1.0 - partnered).max(LEAST_ANTI_SHARE) }
    }

    fn pair_selectivity(&self, condition: &Expr, side: &dyn Fn(&Expr) -> KeySide) -> f64 {
        let (mut keys, mut rest) = (Vec::new(), 1.0);
        for conjunct in condition.clone().into_conjuncts() {
            match conjunct.as_equality() {
                Some((a, b, _)) => keys.push([side(a), side(b)]),
                None => rest *= selectivity(&conjunct, &self.columns),
            }
        }
        key_selectivity(&keys) * rest
    }
}

/// The share of all pairs of rows whose keys are equal.
///
/// The values that the two sides draw from are those of the narrower column, so a calendar filtered to one year meets
/// a fifth of five years' sales, not a two-hundredth. The columns of a composite key are far from independent: together
/// they are taken to identify a row of the smaller table.
pub(crate) fn key_selectivity(keys: &[[KeySide; 2]]) -> f64 {
    let values = |[a, b]: &[KeySide; 2]| {
        let present = |side: &KeySide| side.domain.distinct.min(side.rows);
        a.domain.distinct.min(b.domain.distinct).max(present(a)).max(present(b)).max(1.0)
    };
    let most = keys.iter().map(values).fold(1.0, f64::max);
    let table_rows = keys.iter().map(|[a, b]| a.domain.table_rows.min(b.domain.table_rows)).fold(most, f64::max);
    1.0 / keys.iter().map(values).product::<f64>().min(table_rows)
}

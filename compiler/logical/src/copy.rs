//! Copying a plan so that both copies can stand in one query.

use std::collections::BTreeMap;

use crate::{Column, ColumnId, CteId, Expr, ExprKind, Plan, PlanKind, Query};

impl Query {
    /// A copy in which every column and CTE that it defines is a new one. Outer references stay as they are.
    pub fn fresh_copy(&self) -> Self {
        let mut copy = self.clone();
        let mut renaming = Renaming::default();
        renaming.plan(&mut copy.plan);
        renaming.columns(&mut copy.columns);
        copy
    }
}

impl Expr {
    /// As [`Query::fresh_copy`], for the subqueries and lambdas inside.
    pub fn fresh_copy(&self) -> Self {
        let mut copy = self.clone();
        Renaming::default().expr(&mut copy);
        copy
    }
}

/// Definitions are met before their uses, so one pass is enough.
#[derive(Default)]
struct Renaming {
    columns: BTreeMap<ColumnId, ColumnId>,
    ctes: BTreeMap<CteId, CteId>,
}

impl Renaming {
    fn plan(&mut self, plan: &mut Plan) {
        match &mut *plan.kind {
            PlanKind::With { ctes, .. } => ctes.iter_mut().for_each(|cte| self.define_cte(&mut cte.id)),
            PlanKind::Recursion(recursion) => self.define_cte(&mut recursion.id),
            PlanKind::CteRef { id, .. } => *id = self.ctes.get(id).copied().unwrap_or(*id),
            _ => {}
        }
        firesteel_diagnostic::recurse(|| plan.inputs_mut().into_iter().for_each(|input| self.plan(input)));
        plan.queries_mut().into_iter().for_each(|query| self.columns(&mut query.columns));
        plan.exprs_mut().into_iter().for_each(|expr| self.expr(expr));
        plan.own_columns_mut().into_iter().for_each(|column| self.define(column));
    }

    fn expr(&mut self, expr: &mut Expr) {
        match &mut expr.kind {
            ExprKind::Column(id) => *id = self.columns.get(id).copied().unwrap_or(*id),
            ExprKind::Lambda { parameters, .. } => parameters.iter_mut().for_each(|parameter| self.define(parameter)),
            ExprKind::SqlFunction(call) => call.args.iter_mut().for_each(|(parameter, _)| self.define(parameter)),
            ExprKind::Subquery(subquery) => {
                self.plan(&mut subquery.query.plan);
                self.columns(&mut subquery.query.columns);
            }
            _ => {}
        }
        firesteel_diagnostic::recurse(|| expr.operands_mut().into_iter().for_each(|operand| self.expr(operand)));
    }

    fn columns(&self, columns: &mut [Column]) {
        for column in columns {
            column.id = self.columns.get(&column.id).copied().unwrap_or(column.id);
        }
    }

    fn define(&mut self, column: &mut Column) {
        column.id = *self.columns.entry(column.id).or_insert_with(ColumnId::fresh);
    }

    fn define_cte(&mut self, id: &mut CteId) {
        *id = *self.ctes.entry(*id).or_insert_with(CteId::fresh);
    }
}

//! Visiting the parts of plans and expressions.

use firesteel_diagnostic::recurse;
use smallvec::{SmallVec, smallvec};

use crate::{
    Aggregate, Column, ColumnId, ColumnSet, Explode, Expr, ExprKind, Join, JoinKind, Plan, PlanKind, Query, Recursion,
    SubqueryKind, Window,
};

/// Every pass lists the parts of every node, and most have few.
type Few<T> = SmallVec<[T; 4]>;

/// Writes each accessor once for its shared and its mutable form.
macro_rules! accessors {
    ($iter:ident, $operands:ident, $inputs:ident, $exprs:ident, $own_columns:ident, $queries:ident $(, $mut:tt)?) => {
        impl Expr {
            /// The direct operands, with the bodies of lambdas and SQL functions but not the plans of subqueries.
            pub fn $operands(&$($mut)? self) -> Few<&$($mut)? Self> {
                match &$($mut)? self.kind {
                    ExprKind::Column(_) | ExprKind::Literal(_) => Few::new(),
                    ExprKind::Call { args: list, .. }
                    | ExprKind::And(list)
                    | ExprKind::Or(list)
                    | ExprKind::Coalesce(list) => list.$iter().collect(),
                    ExprKind::Compare { operands, .. } => operands.$iter().collect(),
                    ExprKind::Not(operand)
                    | ExprKind::IsNull(operand)
                    | ExprKind::Try(operand)
                    | ExprKind::Lambda { body: operand, .. } => smallvec![&$($mut)? **operand],
                    ExprKind::In { operand, list } => [&$($mut)? **operand].into_iter().chain(list).collect(),
                    ExprKind::Case { branches, otherwise } => {
                        branches.$iter().flat_map(|(when, then)| [when, then]).chain([&$($mut)? **otherwise]).collect()
                    }
                    ExprKind::Subquery(subquery) => match &$($mut)? subquery.kind {
                        SubqueryKind::In(operands) => operands.$iter().collect(),
                        SubqueryKind::Scalar | SubqueryKind::Exists => Few::new(),
                    },
                    ExprKind::SqlFunction(call) => {
                        call.args.$iter().map(|(_, arg)| arg).chain([&$($mut)? call.body]).collect()
                    }
                }
            }
        }

        impl Plan {
            /// The direct inputs, with the definitions of CTEs but not the plans of subqueries.
            pub fn $inputs(&$($mut)? self) -> Few<&$($mut)? Self> {
                match &$($mut)? *self.kind {
                    PlanKind::Scan(_) | PlanKind::Values { .. } | PlanKind::CteRef { .. } => Few::new(),
                    PlanKind::Filter { input, .. }
                    | PlanKind::Project { input, .. }
                    | PlanKind::Sort { input, .. }
                    | PlanKind::Limit { input, .. }
                    | PlanKind::View { input, .. }
                    | PlanKind::Aggregate(Aggregate { input, .. })
                    | PlanKind::Window(Window { input, .. })
                    | PlanKind::Explode(Explode { input, .. }) => smallvec![input],
                    PlanKind::Join(Join { left, right, .. }) => smallvec![left, right],
                    PlanKind::SetOp { inputs, .. } => inputs.$iter().map(|input| &$($mut)? input.plan).collect(),
                    PlanKind::With { ctes, body } => {
                        ctes.$iter().map(|cte| &$($mut)? cte.query.plan).chain([body]).collect()
                    }
                    PlanKind::Recursion(Recursion { seed, step, .. }) => smallvec![&$($mut)? seed.plan, &$($mut)? step.plan],
                }
            }

            /// The inputs whose columns this node takes by position.
            pub fn $queries(&$($mut)? self) -> Vec<&$($mut)? Query> {
                match &$($mut)? *self.kind {
                    PlanKind::SetOp { inputs, .. } => inputs.$iter().collect(),
                    PlanKind::With { ctes, .. } => ctes.$iter().map(|cte| &$($mut)? cte.query).collect(),
                    PlanKind::Recursion(Recursion { seed, step, .. }) => vec![seed, step],
                    _ => Vec::new(),
                }
            }

            /// This node's own expressions.
            pub fn $exprs(&$($mut)? self) -> Few<&$($mut)? Expr> {
                match &$($mut)? *self.kind {
                    PlanKind::Values { rows, .. } => rows.$iter().flatten().collect(),
                    PlanKind::Filter { condition, .. } => smallvec![condition],
                    PlanKind::Project { columns, .. } => columns.$iter().map(|named| &$($mut)? named.expr).collect(),
                    PlanKind::Join(Join { kind: JoinKind::Mark { test: Some(test), .. }, condition, .. }) => {
                        smallvec![condition, test]
                    }
                    PlanKind::Join(Join { condition, .. }) => smallvec![condition],
                    PlanKind::Aggregate(Aggregate { keys, calls, .. }) => {
                        let of_calls = calls.$iter().flat_map(|(_, call)| {
                            let order = call.order.$iter().map(|key| &$($mut)? key.expr);
                            call.args.$iter().chain(&$($mut)? call.filter).chain(order)
                        });
                        keys.$iter().map(|key| &$($mut)? key.expr).chain(of_calls).collect()
                    }
                    PlanKind::Window(Window { partition, order, calls, .. }) => {
                        let order = order.$iter().map(|key| &$($mut)? key.expr);
                        partition.$iter().chain(order).chain(calls.$iter().flat_map(|(_, call)| call.$operands())).collect()
                    }
                    PlanKind::Explode(Explode { array, .. }) => smallvec![array],
                    PlanKind::Sort { keys, .. } => keys.$iter().map(|key| &$($mut)? key.expr).collect(),
                    PlanKind::Scan(_)
                    | PlanKind::Limit { .. }
                    | PlanKind::SetOp { .. }
                    | PlanKind::View { .. }
                    | PlanKind::With { .. }
                    | PlanKind::CteRef { .. }
                    | PlanKind::Recursion(_) => Few::new(),
                }
            }

            /// The columns that this node lists: those it defines, and those a projection or grouping passes on.
            pub fn $own_columns(&$($mut)? self) -> Vec<&$($mut)? Column> {
                match &$($mut)? *self.kind {
                    PlanKind::Scan(scan) => scan.columns.$iter().map(|(column, _)| column).collect(),
                    PlanKind::Values { columns, .. }
                    | PlanKind::SetOp { columns, .. }
                    | PlanKind::CteRef { columns, .. }
                    | PlanKind::Recursion(Recursion { columns, .. }) => columns.$iter().collect(),
                    PlanKind::Project { columns, .. } => columns.$iter().map(|named| &$($mut)? named.column).collect(),
                    PlanKind::Join(Join { kind: JoinKind::Mark { column, .. }, .. }) => vec![column],
                    PlanKind::Aggregate(Aggregate { keys, sets, calls, .. }) => {
                        let keys = keys.$iter().map(|key| &$($mut)? key.column);
                        let number = sets.$iter().map(|sets| &$($mut)? sets.number);
                        keys.chain(number).chain(calls.$iter().map(|(column, _)| column)).collect()
                    }
                    PlanKind::Window(Window { calls, .. }) => calls.$iter().map(|(column, _)| column).collect(),
                    PlanKind::Explode(Explode { position, element, .. }) => position.$iter().chain([element]).collect(),
                    PlanKind::Filter { .. }
                    | PlanKind::Join(_)
                    | PlanKind::Sort { .. }
                    | PlanKind::Limit { .. }
                    | PlanKind::View { .. }
                    | PlanKind::With { .. } => Vec::new(),
                }
            }
        }
    };
}

accessors!(iter, operands, inputs, exprs, own_columns, queries);
accessors!(iter_mut, operands_mut, inputs_mut, exprs_mut, own_columns_mut, queries_mut, mut);

impl Expr {
    /// Whether this or any operand at any depth passes `test`. Subqueries' plans are not searched.
    pub fn any(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        test(self) || recurse(|| self.operands().into_iter().any(|operand| operand.any(test)))
    }

    /// Visits this and every operand at any depth, parents first. Subqueries' plans are not visited.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Self)) {
        visit(self);
        recurse(|| self.operands().into_iter().for_each(|operand| operand.walk(visit)));
    }

    /// As [`Self::walk`], operands first.
    pub fn rewrite(&mut self, visit: &mut dyn FnMut(&mut Self)) {
        recurse(|| self.operands_mut().into_iter().for_each(|operand| operand.rewrite(visit)));
        visit(self);
    }

    /// The columns that it reads from outside itself, those that its subqueries read included.
    pub fn columns(&self) -> ColumnSet {
        let mut columns = ColumnSet::new();
        self.add_columns(&mut columns);
        columns
    }

    pub fn add_columns(&self, columns: &mut ColumnSet) {
        recurse(|| self.operands().into_iter().for_each(|operand| operand.add_columns(columns)));
        match &self.kind {
            ExprKind::Column(id) => _ = columns.insert(*id),
            ExprKind::Subquery(subquery) => columns.extend(subquery.query.outer_columns()),
            ExprKind::Lambda { parameters, .. } => parameters.iter().for_each(|bound| _ = columns.remove(&bound.id)),
            ExprKind::SqlFunction(call) => call.args.iter().for_each(|(bound, _)| _ = columns.remove(&bound.id)),
            _ => {}
        }
    }

    /// Replaces each column for which `replacement` has an expression, inside subqueries too.
    pub fn substitute(&mut self, replacement: &dyn Fn(ColumnId) -> Option<Self>) {
        self.rewrite(&mut |expr| match &mut expr.kind {
            ExprKind::Column(id) => {
                if let Some(new) = replacement(*id) {
                    *expr = if new.span.is_none() { new.at(expr.span) } else { new };
                }
            }
            ExprKind::Subquery(subquery) => subquery.query.plan.substitute_outer(replacement),
            _ => {}
        });
    }
}

impl Plan {
    /// Visits every node, parents first, those of subqueries included.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Self)) {
        visit(self);
        for expr in self.exprs() {
            expr.walk(&mut |expr| {
                if let ExprKind::Subquery(subquery) = &expr.kind {
                    subquery.query.plan.walk(visit);
                }
            });
        }
        recurse(|| self.inputs().into_iter().for_each(|input| input.walk(visit)));
    }

    /// As [`Self::walk`], inputs first.
    pub fn rewrite(&mut self, visit: &mut dyn FnMut(&mut Self)) {
        recurse(|| self.inputs_mut().into_iter().for_each(|input| input.rewrite(visit)));
        for expr in self.exprs_mut() {
            expr.rewrite(&mut |expr| {
                if let ExprKind::Subquery(subquery) = &mut expr.kind {
                    subquery.query.plan.rewrite(visit);
                }
            });
        }
        visit(self);
    }

    /// The columns that it reads and no node of it defines.
    pub fn outer_columns(&self) -> ColumnSet {
        let (mut read, mut defined) = (ColumnSet::new(), ColumnSet::new());
        self.add_read_and_defined(&mut read, &mut defined);
        &read - &defined
    }

    fn add_read_and_defined(&self, read: &mut ColumnSet, defined: &mut ColumnSet) {
        let mut read_here = ColumnSet::new();
        self.exprs().into_iter().for_each(|expr| expr.add_columns(&mut read_here));
        defined.extend(self.own_columns().into_iter().map(|column| column.id).filter(|id| !read_here.contains(id)));
        read.extend(read_here);
        recurse(|| self.inputs().into_iter().for_each(|input| input.add_read_and_defined(read, defined)));
    }

    /// Replaces outer references throughout.
    pub fn substitute_outer(&mut self, replacement: &dyn Fn(ColumnId) -> Option<Expr>) {
        recurse(|| self.inputs_mut().into_iter().for_each(|input| input.substitute_outer(replacement)));
        self.exprs_mut().into_iter().for_each(|expr| expr.substitute(replacement));
    }
}

impl Query {
    pub fn outer_columns(&self) -> ColumnSet {
        self.plan.outer_columns()
    }
}

//! Evaluates a correlated plan for all values of its outer columns at once.
//!
//! The plan is rewritten so that each row carries the outer values that it belongs to. They come from a join with the
//! *domain*, the distinct values among the outer rows; or, better, from the inner column that a filter equates them to.

use firesteel_diagnostic::{Error, Result, recurse};
use firesteel_logical::{
    Aggregate, Column, ColumnId, ColumnSet, CompareOp, Cte, CteId, Expr, ExprKind, Join, JoinKind, Named, Plan,
    PlanKind, Query,
};
use firesteel_types::{DataType, Value};

use super::rows_as_projections;
use super::unnest::nullable;
use crate::set_ops::number_rows;

pub(super) struct Domain {
    /// The outer rows.
    source: Query,
    /// The outer columns, each with its position in `source`.
    outer: Vec<(Column, usize)>,
    /// The outer rows are computed once, under this name, unless they are correlated themselves.
    cte: Option<CteId>,
    is_used: bool,
}

/// For each outer column, the column of the rewritten plan that holds its value.
pub(super) struct Bindings(Vec<Column>);

impl Bindings {
    /// Null is an outer value like any other, but `=` makes the better join where it cannot occur.
    pub fn equal_to(&self, others: &[Column]) -> impl Iterator<Item = Expr> + use<> {
        let equal = |(own, other): (&Column, &Column)| {
            let op = if own.nullable && other.nullable { CompareOp::NullSafeEq } else { CompareOp::Eq };
            Expr::compare(op, Expr::column(other), Expr::column(own))
        };
        self.0.iter().zip(others).map(equal).collect::<Vec<_>>().into_iter()
    }

    fn exprs(&self) -> impl Iterator<Item = Expr> {
        self.0.iter().map(Expr::column)
    }
}

/// An aggregation without keys, grouped by the outer values instead. It lacks the row that the original gives when it
/// has no input.
pub(super) struct Groups(Plan, Bindings);

impl Groups {
    /// Gives each row of `rows` its group, or the aggregates of no rows: zero for `count`, say.
    pub fn join_to(self, rows: Plan, outer: &[Column]) -> Result<Plan> {
        let Self(mut groups, bindings) = self;
        let mut filled = Vec::new();
        if let PlanKind::Aggregate(Aggregate { calls, .. }) = &mut *groups.kind {
            for (column, call) in calls {
                let of_nothing = call.function.kernel.accumulator().finish(1)?.value(0, &column.data_type);
                if !of_nothing.is_null() {
                    let original = std::mem::replace(column, column.fresh());
                    let operands = vec![nullable(column), Expr::literal(of_nothing, column.data_type.clone())];
                    let expr = Expr::new(ExprKind::Coalesce(operands), column.data_type.clone(), false);
                    filled.push(Named { column: original, expr });
                }
            }
        }
        Ok(rows.join(JoinKind::Left, groups, Expr::and(bindings.equal_to(outer))).extend(filled))
    }
}

impl Domain {
    pub fn new(rows: &Plan, outer: &ColumnSet) -> Self {
        let source = Query::of(rows.clone());
        let outer = source.columns.iter().cloned().zip(0..).filter(|(column, _)| outer.contains(&column.id)).collect();
        Self { cte: rows.outer_columns().is_empty().then(CteId::fresh), source, outer, is_used: false }
    }

    pub fn outer_columns(&self) -> Vec<Column> {
        self.outer.iter().map(|(column, _)| column.clone()).collect()
    }

    /// The outer rows, read from where the domain reads them.
    pub fn shared(&self, rows: Plan) -> Plan {
        match self.cte.filter(|_| self.is_used) {
            Some(id) => {
                Plan::from(PlanKind::CteRef { id, name: "outer".into(), columns: rows.columns() }).at(rows.span)
            }
            None => rows,
        }
    }

    /// Puts the definition of the shared outer rows around `body`.
    pub fn define(self, body: Plan) -> Plan {
        match self.cte.filter(|_| self.is_used) {
            Some(id) => {
                PlanKind::With { ctes: vec![Cte { id, name: "outer".into(), query: self.source.fresh_copy() }], body }
                    .into()
            }
            None => body,
        }
    }

    /// Rewrites `plan` to read no outer column, and to give the rows for each outer value beside that value.
    pub fn bind(&mut self, mut plan: Plan) -> Result<(Plan, Bindings)> {
        if !self.is_read_by(&plan) {
            let (values, bindings) = self.values(&(0..self.outer.len()).collect::<Vec<_>>());
            return Ok((values.join(JoinKind::Inner, plan, Expr::boolean(true)), Bindings(bindings)));
        }
        let bindings = match &mut *plan.kind {
            PlanKind::Filter { input, condition } if !self.is_read_by(input) => {
                return Ok(self.bind_by_equalities(input.take(), condition.take()));
            }
            PlanKind::Values { columns, rows } => return self.bind(rows_as_projections(columns, std::mem::take(rows))),
            PlanKind::Aggregate(Aggregate { keys, sets: None, .. }) if keys.is_empty() => {
                let (values, bindings) = self.values(&(0..self.outer.len()).collect::<Vec<_>>());
                return Ok((self.aggregate_per_value(plan)?.join_to(values, &bindings)?, Bindings(bindings)));
            }
            PlanKind::Aggregate(_) => {
                return self.aggregate_per_value(plan).map(|Groups(plan, bindings)| (plan, bindings));
            }
            PlanKind::Filter { input, .. } | PlanKind::Sort { input, .. } | PlanKind::With { body: input, .. } => {
                self.bind_input(input)?
            }
            PlanKind::Explode(explode) => self.bind_input(&mut explode.input)?,
            PlanKind::Project { input, columns } => {
                let bindings = self.bind_input(input)?;
                columns.extend(bindings.0.iter().map(Named::pass));
                bindings
            }
            PlanKind::Window(window) => {
                let bindings = self.bind_input(&mut window.input)?;
                window.partition.extend(bindings.exprs());
                bindings
            }
            PlanKind::Limit { input, offset, limit } => {
                let bindings = self.bind_input(input)?;
                return Ok((limit_each(input.take(), &bindings, *offset, *limit), bindings));
            }
            PlanKind::SetOp { inputs, columns, .. } => {
                for input in inputs {
                    input.columns.extend(self.bind_input(&mut input.plan)?.0);
                }
                let bindings: Vec<_> = self.outer.iter().map(|(column, _)| column.fresh()).collect();
                columns.extend(bindings.iter().cloned());
                Bindings(bindings)
            }
            PlanKind::Join(join) => {
                let (bindings, merged) = self.bind_join(join)?;
                self.replace_outer(
                    &mut plan,
                    merged.as_ref().map_or(bindings.exprs().collect(), |merged| {
                        merged.iter().map(|named| named.expr.clone()).collect()
                    }),
                );
                return Ok((plan.extend(merged.unwrap_or_default()), bindings));
            }
            _ => return Err(Error::not_implemented("A recursive query that reads an outer row")),
        };
        self.replace_outer(&mut plan, bindings.exprs().collect());
        Ok((plan, bindings))
    }

    /// `plan` is an aggregation.
    pub fn aggregate_per_value(&mut self, mut plan: Plan) -> Result<Groups> {
        let below = self.bind_input(plan.inputs_mut().swap_remove(0))?;
        self.replace_outer(&mut plan, below.exprs().collect());
        let added: Vec<_> =
            below.0.iter().map(|column| Named::new(column.name.clone(), Expr::column(column))).collect();
        let bindings = Bindings(added.iter().map(|key| key.column.clone()).collect());
        if let PlanKind::Aggregate(Aggregate { keys, sets, .. }) = &mut *plan.kind {
            sets.iter_mut()
                .flat_map(|sets| &mut sets.sets)
                .for_each(|set| set.extend(keys.len()..keys.len() + added.len()));
            keys.extend(added);
        }
        Ok(Groups(plan, bindings))
    }

    fn is_read_by(&self, plan: &Plan) -> bool {
        let read = plan.outer_columns();
        self.outer.iter().any(|(column, _)| read.contains(&column.id))
    }

    fn position_of(&self, id: ColumnId) -> Option<usize> {
        self.outer.iter().position(|(column, _)| column.id == id)
    }

    fn bind_input(&mut self, input: &mut Plan) -> Result<Bindings> {
        let (bound, bindings) = recurse(|| self.bind(input.take()))?;
        *input = bound;
        Ok(bindings)
    }

    /// Makes the node's own expressions read `values` in place of the outer columns.
    fn replace_outer(&self, plan: &mut Plan, values: Vec<Expr>) {
        plan.exprs_mut()
            .into_iter()
            .for_each(|expr| expr.substitute(&|id| Some(values[self.position_of(id)?].clone())));
    }

    /// The distinct values of some of the outer columns.
    fn values(&mut self, wanted: &[usize]) -> (Plan, Vec<Column>) {
        self.is_used = true;
        let rows = match self.cte {
            Some(id) => {
                let columns = self.source.columns.iter().map(Column::fresh).collect();
                Query::of(PlanKind::CteRef { id, name: "outer".into(), columns }.into())
            }
            None => self.source.fresh_copy(),
        };
        let columns: Vec<_> = wanted.iter().map(|&outer| rows.columns[self.outer[outer].1].clone()).collect();
        (rows.plan.distinct(&columns), columns)
    }

    /// `inner = outer` tells each row which outer value it belongs to, so only the other outer columns need the domain.
    fn bind_by_equalities(&mut self, mut input: Plan, condition: Expr) -> (Plan, Bindings) {
        let (inner_ids, mut conjuncts) = (input.column_ids(), condition.into_conjuncts());
        let mut bound: Vec<Option<Named>> = vec![None; self.outer.len()];
        for conjunct in &mut conjuncts {
            let Some((a, b, false)) = conjunct.as_equality() else { continue };
            let binding = [(a, b), (b, a)].into_iter().find_map(|(outer, inner)| {
                let position = self.position_of(outer.as_column()?).filter(|&position| bound[position].is_none())?;
                let is_plain = !inner.is_volatile() && !inner.data_type.contains(&DataType::is_floating);
                (is_plain && inner.columns().is_subset(&inner_ids)).then(|| (position, inner.clone()))
            });
            if let Some((position, inner)) = binding {
                *conjunct = inner.clone().is_null().negated();
                let column = Column::new(self.outer[position].0.name.clone(), inner.data_type.clone(), false);
                bound[position] = Some(Named { column, expr: inner });
            }
        }
        let unbound: Vec<usize> = (0..bound.len()).filter(|&position| bound[position].is_none()).collect();
        if !unbound.is_empty() {
            let (values, columns) = self.values(&unbound);
            input = input.join(JoinKind::Inner, values, Expr::boolean(true));
            unbound.iter().zip(&columns).for_each(|(&position, column)| bound[position] = Some(Named::pass(column)));
        }
        let bound: Vec<Named> = bound.into_iter().flatten().collect();
        let mut filtered = input.filter(conjuncts);
        self.replace_outer(&mut filtered, bound.iter().map(|named| named.expr.clone()).collect());
        let bindings = Bindings(bound.iter().map(|named| named.column.clone()).collect());
        (filtered.extend(bound.into_iter().filter(|named| !named.is_passed()).collect()), bindings)
    }

    /// A side whose rows are kept without a partner must be bound even if it reads no outer column. For a full join,
    /// also gives the columns that merge the two sides' bindings.
    fn bind_join(&mut self, join: &mut Join) -> Result<(Bindings, Option<Vec<Named>>)> {
        let (left_reads, right_reads) = (self.is_read_by(&join.left), self.is_read_by(&join.right));
        let (kept, other, other_reads) = match join.kind {
            JoinKind::Right => (&mut join.right, &mut join.left, left_reads),
            JoinKind::Inner if !left_reads => (&mut join.right, &mut join.left, false),
            JoinKind::Full => (&mut join.left, &mut join.right, true),
            _ => (&mut join.left, &mut join.right, right_reads),
        };
        let bindings = self.bind_input(kept)?;
        if !other_reads {
            return Ok((bindings, None));
        }
        let others = self.bind_input(other)?;
        join.condition = Expr::and(others.equal_to(&bindings.0).chain([join.condition.take()]));
        if join.kind != JoinKind::Full {
            return Ok((bindings, None));
        }
        let either = |(left, right): (&Column, &Column)| {
            let operands = vec![nullable(left), nullable(right)];
            Named::new(left.name.clone(), Expr::new(ExprKind::Coalesce(operands), left.data_type.clone(), true))
        };
        let merged: Vec<_> = bindings.0.iter().zip(&others.0).map(either).collect();
        Ok((Bindings(merged.iter().map(|named| named.column.clone()).collect()), Some(merged)))
    }
}

/// LIMIT and OFFSET for each outer value.
fn limit_each(input: Plan, bindings: &Bindings, offset: u64, limit: Option<u64>) -> Plan {
    let (numbered, number) = number_rows(input, bindings.exprs().collect());
    let bound = |op, rows: u64| {
        let rows = Value::Int(rows.min(i32::MAX as u64).cast_signed());
        Expr::compare(op, Expr::column(&number), Expr::literal(rows, DataType::Int))
    };
    let last = limit.map(|limit| bound(CompareOp::LessEq, offset.saturating_add(limit)));
    numbered.filter([bound(CompareOp::Greater, offset)].into_iter().chain(last))
}

//! Turns every subquery and lateral join into ordinary joins.
//!
//! A subquery first becomes a lateral join beneath the node that used it (this file). Correlated filters near its top
//! then move into the join's condition (`unnest`), and whatever correlation remains is removed by evaluating the
//! subquery for all distinct outer values at once (`domain`), after Neumann and Kemper, "Unnesting Arbitrary Queries".
//! Inner subqueries go first, so each step meets only one level.

mod domain;
mod unnest;

use firesteel_diagnostic::{Error, Result, Span, recurse};
use firesteel_logical::{
    Column, CompareOp, Expr, ExprKind, JoinKind, Named, Plan, PlanKind, Query, SetOp, Subquery, SubqueryKind,
};
use firesteel_types::{DataType, Value};

use self::unnest::unnest;
use crate::simplify::simplify;

pub(crate) fn decorrelate_subqueries(query: &mut Query) -> Result<()> {
    let mut outcome = Ok(());
    query.plan.rewrite(&mut |plan| {
        if outcome.is_ok() {
            let span = plan.span;
            outcome = decorrelate(plan).map_err(|error| error.at(span));
        }
    });
    outcome
}

/// The node's inputs, and the plans of its subqueries, are free of subqueries already.
fn decorrelate(plan: &mut Plan) -> Result<()> {
    let has_subquery = plan.exprs().into_iter().any(Expr::has_subquery);
    // What NOT IN gives depends on its being spelt so, and Spark simplifies first.
    plan.exprs_mut().into_iter().filter(|expr| has_subquery && expr.has_subquery()).for_each(simplify);
    match &mut *plan.kind {
        PlanKind::Join(join) if has_subquery || join.lateral => {
            let (kind, lateral) = (join.kind.clone(), join.lateral);
            *plan = decorrelate_join(join.left.take(), kind, join.right.take(), join.condition.take(), lateral)?;
        }
        _ if !has_subquery => {}
        PlanKind::Filter { input, condition } => *plan = filtered(input.take(), condition.take())?,
        PlanKind::Values { columns, rows } => {
            *plan = rows_as_projections(columns, std::mem::take(rows)).at(plan.span);
            plan.inputs_mut().into_iter().try_for_each(decorrelate)?;
        }
        _ => {
            let mut input = plan.inputs_mut().swap_remove(0).take();
            plan.exprs_mut().into_iter().try_for_each(|expr| attach_all(&mut input, expr))?;
            *plan.inputs_mut().swap_remove(0) = input;
        }
    }
    Ok(())
}

/// VALUES as a union of one projection for each row, since only a projection can have an input to join to.
fn rows_as_projections(columns: &[Column], rows: Vec<Vec<Expr>>) -> Plan {
    let project = |row: Vec<Expr>| {
        let named = columns.iter().zip(row).map(|(column, expr)| Named { column: column.fresh(), expr });
        Query::of(Plan::one_row().project(named.collect()))
    };
    let inputs = rows.into_iter().map(project).collect();
    PlanKind::SetOp { op: SetOp::Union, all: true, inputs, columns: columns.to_vec() }.into()
}

/// Plain conditions go first, so that the subqueries see fewer rows.
fn filtered(input: Plan, condition: Expr) -> Result<Plan> {
    let (with_subquery, plain): (Vec<_>, Vec<_>) = condition.into_conjuncts().into_iter().partition(Expr::has_subquery);
    let mut plan = input.filter(plain);
    for mut conjunct in with_subquery {
        plan = match existence_test(&mut conjunct) {
            Some((kind, Subquery { kind: test, query })) => {
                let mut condition = membership(test, &query.columns).unwrap_or_else(|| Expr::boolean(true));
                attach_all(&mut plan, &mut condition)?;
                unnest(plan, kind, query.plan, condition)?
            }
            None => {
                attach_all(&mut plan, &mut conjunct)?;
                plan.filter([conjunct])
            }
        };
    }
    Ok(plan)
}

/// Takes the subquery out of a condition that a semi or an anti join can stand for.
fn existence_test(conjunct: &mut Expr) -> Option<(JoinKind, Subquery)> {
    let (kind, test) = match &mut conjunct.kind {
        ExprKind::Not(test) => (JoinKind::Anti, &mut **test),
        _ => (JoinKind::Semi, conjunct),
    };
    let ExprKind::Subquery(subquery) = &test.kind else { return None };
    let is_two_valued = match &subquery.kind {
        SubqueryKind::Scalar => return None,
        SubqueryKind::Exists => true,
        SubqueryKind::In(operands) => {
            operands.iter().all(|operand| !operand.nullable)
                && subquery.query.columns.iter().all(|column| !column.nullable)
        }
    };
    if kind == JoinKind::Anti && !is_two_valued {
        return None;
    }
    if let ExprKind::Subquery(subquery) = test.take().kind { Some((kind, *subquery)) } else { None }
}

/// What IN asks of each of the subquery's rows.
fn membership(kind: SubqueryKind, columns: &[Column]) -> Option<Expr> {
    let SubqueryKind::In(operands) = kind else { return None };
    let equal = |(operand, column)| Expr::compare(CompareOp::Eq, operand, Expr::column(column));
    Some(Expr::and(operands.into_iter().zip(columns).map(equal)))
}

/// Joins each subquery of `expr` to `input`, and leaves its column in its place.
fn attach_all(input: &mut Plan, expr: &mut Expr) -> Result<()> {
    attach_where(input, expr, &|_| true)
}

/// Spark's IN over a subquery is never null: it is true if a row matches, and NOT IN is true if none can. Only a
/// literal NULL on the left is unknown.
fn attach_where(input: &mut Plan, expr: &mut Expr, is_wanted: &dyn Fn(&Expr) -> bool) -> Result<()> {
    let is_negated = matches!(&expr.kind, ExprKind::Not(operand) if matches!(operand.kind, ExprKind::Subquery(_)));
    let subject = if is_negated { expr.operands_mut().swap_remove(0) } else { &mut *expr };
    recurse(|| subject.operands_mut().into_iter().try_for_each(|operand| attach_where(input, operand, is_wanted)))?;
    let (ExprKind::Subquery(subquery), true) = (&subject.kind, is_wanted(subject)) else { return Ok(()) };
    let is_null = matches!(&subquery.kind, SubqueryKind::In(operands) if matches!(&operands[..], [only] if only.as_literal() == Some(&Value::Null)));
    let (span, nullable, is_in) = (subject.span, subject.nullable, matches!(subquery.kind, SubqueryKind::In(_)));
    let column = attach(input, subquery, is_negated || is_null, span)?;
    *subject = Expr { nullable, span, ..Expr::column(&column) };
    if is_negated && is_in && !is_null {
        *expr = Expr::new(ExprKind::Coalesce(vec![expr.take(), Expr::boolean(false)]), DataType::Boolean, false);
    }
    Ok(())
}

/// `three_valued` asks IN to tell unknown from false.
fn attach(input: &mut Plan, subquery: &Subquery, three_valued: bool, span: Span) -> Result<Column> {
    // Resolution may have put one subquery in several places.
    let Query { plan, mut columns } = subquery.query.fresh_copy();
    let always = Expr::boolean(true);
    let (joined, column) = match subquery.kind.clone() {
        // A relation of exactly one row, which join ordering is free to place.
        SubqueryKind::Scalar if plan.outer_columns().is_empty() => {
            let one_row = unnest(Plan::one_row().at(span), JoinKind::Single, plan, always.clone())?;
            (input.take().join(JoinKind::Inner, one_row, always), columns.swap_remove(0))
        }
        SubqueryKind::Scalar => {
            (unnest(input.take().at(span), JoinKind::Single, plan, always)?, columns.swap_remove(0))
        }
        kind => {
            let (condition, test) = match membership(kind, &columns) {
                Some(test) if !(three_valued && test.nullable) => (test, None),
                test => (always, test),
            };
            let column = Column::new("exists", DataType::Boolean, test.is_some());
            (unnest(input.take(), JoinKind::Mark { column: column.clone(), test }, plan, condition)?, column)
        }
    };
    *input = joined;
    Ok(column)
}

/// A subquery in the condition goes to the side that it reads. If it reads both, the condition becomes a filter.
fn decorrelate_join(
    mut left: Plan,
    kind: JoinKind,
    mut right: Plan,
    mut condition: Expr,
    lateral: bool,
) -> Result<Plan> {
    let (left_ids, right_ids) = (left.column_ids(), right.column_ids());
    attach_where(&mut left, &mut condition, &|subquery| subquery.columns().is_disjoint(&right_ids))?;
    attach_where(&mut right, &mut condition, &|subquery| subquery.columns().is_disjoint(&left_ids))?;
    let always = Expr::boolean(true);
    match kind {
        _ if !condition.has_subquery() && !lateral => Ok(left.join(kind, right, condition)),
        _ if !condition.has_subquery() => unnest(left, kind, right, condition),
        JoinKind::Inner => filtered(unnest(left, kind, right, always)?, condition),
        JoinKind::Right => unnest(right, JoinKind::Left, filtered(left, condition)?, always),
        JoinKind::Full => Err(Error::not_implemented("A subquery that reads both sides of a FULL JOIN")),
        kind => unnest(left, kind, filtered(right, condition)?, always),
    }
}

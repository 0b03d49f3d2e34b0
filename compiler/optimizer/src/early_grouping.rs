//! Groups one side of a join before joining it, when that shrinks it a lot.
//!
//! The side is grouped by the columns that the join and the final grouping read from it, into partial states; the
//! final grouping merges those. A join repeats or drops a state just as it would each of the rows behind it.

use std::sync::Arc;

use firesteel_diagnostic::Result;
use firesteel_expr::{Accumulator, AggregateFunction, AggregateKernel, Groups};
use firesteel_logical::{
    Aggregate, AggregateCall, Column, ColumnSet, Expr, ExprKind, Join, JoinKind, Named, Plan, PlanKind, Query,
};
use firesteel_types::DataType;
use firesteel_vector::Vector;

use crate::conditions::{is_harmless, is_null_with};
use crate::estimate::Estimator;
use crate::joins::has_join;

/// The side must shrink this many times over, and the join must keep at least this share of it.
const MIN_REDUCTION: f64 = 4.0;
const MIN_JOINED_SHARE: f64 = 0.5;
/// Below this, a second grouping costs more to set up than it saves.
const MIN_ROWS: f64 = 50_000.0;

pub(crate) fn group_before_joining(query: &mut Query) -> Result<()> {
    /// Gives the rows of `plan`, and of its inputs.
    fn visit(plan: &mut Plan, estimator: &Estimator) -> (f64, Vec<f64>) {
        let mut below = Vec::new();
        let (rows, inputs) = estimator.rows(plan, &mut |input| {
            let rows;
            (rows, below) = visit(input, estimator);
            rows
        });
        if let (PlanKind::Aggregate(aggregate), &[left, right]) = (&mut *plan.kind, &below[..])
            && inputs[0] >= MIN_JOINED_SHARE * left.max(right)
        {
            group_side(aggregate, left > right, left.max(right), estimator);
        }
        (rows, inputs)
    }
    if has_join(&query.plan) {
        let estimator = Estimator::new(&query.plan);
        visit(&mut query.plan, &estimator);
    }
    Ok(())
}

fn group_side(aggregate: &mut Aggregate, is_left: bool, rows: f64, estimator: &Estimator) -> Option<()> {
    let Aggregate { input, keys, calls, .. } = aggregate;
    let PlanKind::Join(Join { kind, left, right, condition, .. }) = &mut *input.kind else { return None };
    let is_padded = match kind {
        JoinKind::Inner => false,
        JoinKind::Left => !is_left,
        JoinKind::Right => is_left,
        _ => return None,
    };
    let side = if is_left { left } else { right };
    let mut read = condition.columns();
    keys.iter().for_each(|key| key.expr.add_columns(&mut read));
    let finer: Vec<Named> = side.columns().iter().filter(|column| read.contains(&column.id)).map(Named::pass).collect();
    let side_ids = side.column_ids();
    // Without keys an empty side would give a row. Grouping merges the two zeros, which an expression can tell apart.
    let is_sound = !finer.is_empty()
        && finer
            .iter()
            .all(|key| key.column.data_type.is_orderable() && !key.column.data_type.contains(&DataType::is_floating))
        && !condition.is_volatile()
        && !keys.iter().any(|key| key.expr.is_volatile())
        && calls.iter().all(|(_, call)| can_split(call, &side_ids, is_padded));
    if !is_sound || rows < MIN_ROWS || estimator.group_count(&finer, rows) * MIN_REDUCTION > rows {
        return None;
    }
    let splits = calls.iter().map(|(column, call)| split(column, call, is_padded)).collect::<Option<Vec<_>>>()?;
    let mut partial_calls = Vec::new();
    for ((_, call), (partial, merge)) in calls.iter_mut().zip(splits) {
        partial_calls.push(partial);
        *call = merge;
    }
    *side = side.take().aggregate(finer, partial_calls);
    Some(())
}

/// Arguments now see the rows that the join would have dropped, so they must be harmless. A row that an outer join pads
/// with nulls has no state, so it must be one that the function would have skipped.
fn can_split(call: &AggregateCall, side: &ColumnSet, is_padded: bool) -> bool {
    let skips_padding = || {
        matches!(call.function.name, "count" | "sum" | "min" | "max")
            && call.args.iter().any(|arg| is_null_with(arg, side))
    };
    !call.distinct
        && call.order.is_empty()
        && !call.function.order_sensitive
        && call.args.iter().chain(&call.filter).all(|expr| is_harmless(expr) && expr.columns().is_subset(side))
        && (!is_padded || skips_padding())
}

/// The call that makes the state, with its column, and the call that merges it.
fn split(column: &Column, call: &AggregateCall, is_padded: bool) -> Option<((Column, AggregateCall), AggregateCall)> {
    let kernel = &call.function.kernel;
    let [state_type] = <[DataType; 1]>::try_from(kernel.state_types()).ok()?;
    let state = Column::new(column.name.clone(), state_type.clone(), true);
    let of_nothing = kernel.accumulator().into_state(1).ok()?[0].value(0, &state_type);
    let mut merged = Expr::column(&state);
    if is_padded && !of_nothing.is_null() {
        let operands = vec![merged, Expr::literal(of_nothing, state_type.clone())];
        merged = Expr::new(ExprKind::Coalesce(operands), state_type, false);
    }
    let function = |half: Half, label: &str| {
        let (kernel, variant) =
            (Arc::new(Halved { half, inner: kernel.clone() }), format!("{} {label}", call.function.variant));
        Arc::new(AggregateFunction { kernel, variant: variant.into(), ..(*call.function).clone() })
    };
    let partial = AggregateCall { function: function(Half::ToState, "partial"), ..call.clone() };
    Some(((state, partial), AggregateCall::new(function(Half::FromState, "merge"), vec![merged])))
}

#[derive(Clone, Copy, PartialEq)]
enum Half {
    ToState,
    FromState,
}

/// One half of a function whose state is a single column.
struct Halved<T> {
    half: Half,
    inner: T,
}

impl AggregateKernel for Halved<Arc<dyn AggregateKernel>> {
    fn state_types(&self) -> Vec<DataType> {
        self.inner.state_types()
    }

    fn accumulator(&self) -> Box<dyn Accumulator> {
        Box::new(Halved { half: self.half, inner: self.inner.accumulator() })
    }
}

impl Accumulator for Halved<Box<dyn Accumulator>> {
    fn update(&mut self, groups: Groups<'_>, args: &[Vector]) -> Result<()> {
        if self.half == Half::FromState { self.inner.merge(groups, args) } else { self.inner.update(groups, args) }
    }

    fn merge(&mut self, groups: Groups<'_>, state: &[Vector]) -> Result<()> {
        self.inner.merge(groups, state)
    }

    fn into_state(self: Box<Self>, count: usize) -> Result<Vec<Vector>> {
        self.inner.into_state(count)
    }

    fn finish(self: Box<Self>, count: usize) -> Result<Vector> {
        if self.half == Half::ToState {
            Ok(self.inner.into_state(count)?.swap_remove(0))
        } else {
            self.inner.finish(count)
        }
    }

    fn memory(&self) -> usize {
        self.inner.memory()
    }
}

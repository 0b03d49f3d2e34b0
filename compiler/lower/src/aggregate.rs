//! Lowers aggregation, with and without grouping sets.

use firesteel_diagnostic::Result;
use firesteel_expr::Expr as Physical;
use firesteel_logical::{Aggregate, AggregateCall, Column, ColumnSet, Expr, GroupingSets, Plan};
use firesteel_physical::{self as physical, Operator, Phase, Sink};
use firesteel_types::{DataType, Value};

use crate::Lowering;
use crate::join_filters::through_named;
use crate::nodes::{Demand, sort_keys};
use crate::project::Operands;
use crate::stream::Stream;

impl Lowering {
    pub(crate) fn aggregate(&mut self, plan: &Plan, aggregate: &Aggregate, demand: Demand<'_>) -> Result<Stream> {
        let mut read = ColumnSet::new();
        plan.exprs().into_iter().for_each(|expr| expr.add_columns(&mut read));
        let filters =
            if aggregate.sets.is_none() { through_named(demand.filters, &aggregate.keys) } else { Vec::new() };
        let input = self.plan(&aggregate.input, Demand { columns: &read, filters: &filters })?;

        let mut operands = Operands::default();
        let keys = aggregate.keys.iter().map(|key| operands.position(&key.expr)).collect();
        let calls = aggregate.calls.iter().map(|(_, call)| lower_call(call, &mut operands)).collect();
        let (mut input, mut spec) =
            (operands.compute(input)?, physical::Aggregate { keys, calls, phase: Phase::Whole });
        if let Some(sets) = &aggregate.sets {
            if spec.calls.iter().all(|call| !call.distinct && call.order.is_empty() && !call.function.order_sensitive) {
                input = self.finest_groups(input, &mut spec);
            }
            input = expand(input, sets, aggregate, &mut spec);
        }
        Ok(self.through(input, Sink::Aggregate(spec), plan.own_columns().into_iter().cloned().collect()))
    }

    /// Groups by all keys first, so that each set is made from those groups' states and not from every row again.
    fn finest_groups(&mut self, input: Stream, spec: &mut physical::Aggregate) -> Stream {
        if spec.keys.is_empty() {
            return input;
        }
        let partial = physical::Aggregate { phase: Phase::Partial, ..spec.clone() };
        let mut columns: Vec<Column> = spec.keys.iter().map(|&key| input.columns[key].fresh()).collect();
        (spec.keys, spec.phase) = ((0..columns.len()).collect(), Phase::Final);
        for call in &mut spec.calls {
            let first = columns.len();
            let states = call.function.kernel.state_types().into_iter();
            columns.extend(states.map(|state| Column::new(call.function.name, state, true)));
            (call.args, call.filter) = ((first..columns.len()).collect(), None);
        }
        self.through(input, Sink::Aggregate(partial), columns)
    }
}

fn lower_call(call: &AggregateCall, operands: &mut Operands) -> physical::AggregateCall {
    // An argument must not fail on a row that the call's filter leaves out.
    let guarded = |arg: &Expr| match &call.filter {
        Some(filter) if arg.is_fallible() => {
            Expr::case(vec![(filter.clone(), arg.clone())], Expr::null(arg.data_type.clone()))
        }
        _ => arg.clone(),
    };
    physical::AggregateCall {
        function: call.function.clone(),
        args: call.args.iter().map(|arg| operands.position(&guarded(arg))).collect(),
        distinct: call.distinct,
        filter: call.filter.as_ref().map(|filter| operands.position(filter)),
        order: sort_keys(&call.order, operands),
    }
}

/// Repeats each row for each set, adding that set's keys and its number, and makes `spec` group by those.
fn expand(input: Stream, sets: &GroupingSets, aggregate: &Aggregate, spec: &mut physical::Aggregate) -> Stream {
    let width = input.columns.len();
    let copy = |(set, number): (&Vec<usize>, i64)| {
        let key = |(position, &column): (usize, &usize)| match set.contains(&position) {
            true => Physical::Column(column),
            false => Physical::literal(Value::Null, input.columns[column].data_type.clone()),
        };
        let keys = spec.keys.iter().enumerate().map(key);
        (0..width)
            .map(Physical::Column)
            .chain(keys)
            .chain([Physical::literal(Value::Int(number), DataType::Int)])
            .collect()
    };
    let copies = sets.sets.iter().zip(0..).map(copy).collect();
    let keys = aggregate.keys.iter().map(|key| &key.column).chain([&sets.number]);
    let columns: Vec<Column> = input.columns.iter().chain(keys).cloned().collect();
    spec.keys = (width..columns.len()).collect();
    input.then(columns, |input| Operator::Expand { input, copies })
}

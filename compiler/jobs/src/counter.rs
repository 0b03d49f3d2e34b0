//! Counting the rows that pass a point, without a pass of their own.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use firesteel_expr::{Context, ScalarFunction, Volatility};
use firesteel_logical::{Expr, ExprKind, Query};
use firesteel_types::{DataType, Value};
use firesteel_vector::{Vector, true_bits};

/// One count for each of some conditions. They are complete when the subjob is.
#[derive(Clone)]
pub(crate) struct Counts(Arc<[AtomicU64]>);

impl Counts {
    /// Takes the last `conditions` columns off `query`, and counts the rows for which each is true.
    ///
    /// The counting is a filter that passes everything. Being volatile, it is not moved or removed.
    pub fn of(Query { plan, mut columns }: Query, conditions: usize) -> (Query, Self) {
        let counts = Self((0..conditions).map(|_| AtomicU64::new(0)).collect());
        let totals = counts.0.clone();
        let count = move |args: &[Vector], rows: usize, _: &Context| {
            totals.iter().zip(args).for_each(|(total, arg)| {
                _ = total.fetch_add(true_bits(arg).count_set_bits() as u64, Ordering::Relaxed)
            });
            Ok(Vector::constant(&Value::Boolean(true), &DataType::Boolean, rows))
        };
        let function = ScalarFunction {
            volatility: Volatility::Volatile,
            strict: false,
            ..ScalarFunction::new("count_rows", count)
        };
        let args = columns.split_off(columns.len() - conditions).iter().map(Expr::column).collect();
        let call = Expr::new(ExprKind::Call { function: Arc::new(function), args }, DataType::Boolean, false);
        (Query { plan: plan.filter([call]), columns }, counts)
    }

    pub fn get(&self, condition: usize) -> u64 {
        self.0[condition].load(Ordering::Relaxed)
    }
}

//! Vectorized expressions, and the contracts that functions fulfil.
//!
//! The evaluator owns what decides *whether* an operand runs (AND, OR, CASE, COALESCE, TRY) and what the optimizer and
//! the scans reason about (comparisons, IN, IS NULL). Everything else is a [`Kernel`].

mod aggregate;
mod compare;
mod conditional;
mod context;
mod evaluate;
mod expr;
mod foreign;
mod in_set;
mod logic;
mod memo;
mod scalar;

pub use aggregate::{Accumulator, AggregateFunction, AggregateKernel, Groups};
pub use compare::{CompareOp, compare};
pub use context::{Context, RowErrors};
pub use expr::{Expr, Lambda};
pub use foreign::{JavaCall, JavaFunction};
pub use in_set::InSet;
pub use memo::Memo;
pub use scalar::{BoundLambda, Kernel, LambdaKernel, ScalarFunction, ScalarKernel, Volatility};

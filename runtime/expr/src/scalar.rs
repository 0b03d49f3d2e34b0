//! The contract of scalar functions, operators and casts.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arrow_array::UInt32Array;
use firesteel_diagnostic::Result;
use firesteel_types::DataType;
use firesteel_vector::{Batch, Vector};

use crate::{Context, Lambda};

/// A function bound to the types of its arguments, with whatever it could prepare from constants and settings.
#[derive(Clone)]
pub struct ScalarFunction {
    /// The function's first name, an operator's symbol, or `cast`.
    pub name: &'static str,
    /// Whatever else sets this call apart from another of the same name, arguments and result type, such as a field's
    /// position or whether a cast is ANSI. Calls that agree in all of these are taken to give the same values.
    pub variant: Arc<str>,
    pub volatility: Volatility,
    /// A null in any argument gives null. The optimizer and dictionary evaluation rely on it.
    pub strict: bool,
    /// Some input raises an error, so the call must not be moved to where it would see more rows.
    pub fallible: bool,
    pub kernel: ScalarKernel,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Volatility {
    /// The arguments decide the result.
    Immutable,
    /// The same throughout a statement, but not to be frozen into a plan: `current_date()`.
    Stable,
    /// Different for each row: `rand()`.
    Volatile,
}

#[derive(Clone)]
pub enum ScalarKernel {
    Plain(Arc<dyn Kernel>),
    HigherOrder(Arc<dyn LambdaKernel>),
}

pub trait Kernel: Send + Sync {
    /// Computes `rows` results, in any encoding, from arguments of `rows` rows each.
    ///
    /// The evaluator has dealt with selections and dictionaries: every row is live, and an argument is flat, constant
    /// or narrow. When all are constant there is one row. Values under a null are arbitrary and must not raise errors.
    fn evaluate(&self, args: &[Vector], rows: usize, cx: &Context) -> Result<Vector>;
}

impl<F: Fn(&[Vector], usize, &Context) -> Result<Vector> + Send + Sync> Kernel for F {
    fn evaluate(&self, args: &[Vector], rows: usize, cx: &Context) -> Result<Vector> {
        self(args, rows, cx)
    }
}

pub trait LambdaKernel: Send + Sync {
    /// As [`Kernel::evaluate`]. `args` and `lambdas` each keep the order that they have in the call.
    fn evaluate(&self, args: &[Vector], lambdas: &[BoundLambda<'_>], rows: usize, cx: &Context) -> Result<Vector>;
}

/// A lambda, with the batch whose columns it may refer to.
pub struct BoundLambda<'a> {
    pub(crate) lambda: &'a Lambda,
    pub(crate) captured: Batch,
}

impl BoundLambda<'_> {
    /// How many parameters the user wrote.
    pub fn arity(&self) -> usize {
        self.lambda.arity
    }

    /// Evaluates the body once for each of `owners`, which names the row of the call that each element came from.
    /// Parameters beyond the lambda's arity are ignored.
    pub fn call(&self, parameters: &[Vector], owners: &UInt32Array, cx: &Context) -> Result<Vector> {
        let mut batch = self.captured.select(owners);
        batch.columns.extend_from_slice(&parameters[..self.arity()]);
        self.lambda.body.evaluate(&batch, cx)
    }
}

impl ScalarFunction {
    /// An immutable, strict and fallible function. Other kinds change those fields.
    pub fn new(name: &'static str, kernel: impl Kernel + 'static) -> Self {
        let kernel = ScalarKernel::Plain(Arc::new(kernel));
        Self { name, variant: "".into(), volatility: Volatility::Immutable, strict: true, fallible: true, kernel }
    }

    /// Whether this converts its one argument to the type of the call.
    pub fn is_cast(&self) -> bool {
        matches!(self.name, "cast" | "try_cast")
    }

    /// Whether this is a cast from `from` to `to` that keeps every value, and so also their order.
    pub fn is_widening_cast(&self, from: &DataType, to: &DataType) -> bool {
        use DataType::{Byte, Decimal, Double, Float, Int, Long, Short};
        self.is_cast()
            && match (from, to) {
                (Byte, Short | Int | Long) | (Short, Int | Long) | (Int, Long) | (Float, Double) => true,
                (Decimal(from), Decimal(to)) => {
                    to.scale >= from.scale && to.precision - to.scale >= from.precision - from.scale
                }
                _ => false,
            }
    }
}

impl PartialEq for ScalarFunction {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.variant == other.variant
    }
}

impl Eq for ScalarFunction {}

impl Hash for ScalarFunction {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl fmt::Debug for ScalarFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.name, self.variant)
    }
}

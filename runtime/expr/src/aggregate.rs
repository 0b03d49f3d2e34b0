//! The contract of aggregate functions.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use arrow_array::ArrayRef;
use firesteel_diagnostic::Result;
use firesteel_types::DataType;
use firesteel_vector::Vector;

/// An aggregate bound to the types of its arguments. DISTINCT and FILTER are the operator's business.
#[derive(Clone)]
pub struct AggregateFunction {
    pub name: &'static str,
    /// As [`ScalarFunction::variant`](crate::ScalarFunction::variant): `IGNORE NULLS`, say.
    pub variant: Arc<str>,
    /// The result depends on the order of rows, as that of `first` and `collect_list` does.
    pub order_sensitive: bool,
    pub kernel: Arc<dyn AggregateKernel>,
}

pub trait AggregateKernel: Send + Sync {
    /// The types of the columns that [`Accumulator::into_state`] gives.
    fn state_types(&self) -> Vec<DataType>;

    fn accumulator(&self) -> Box<dyn Accumulator>;

    /// The aggregate of `args` over each of `frames`, for functions with a better way than the window operator's tree
    /// of partial states, such as prefix sums. Neither the starts nor the ends of frames ever move back.
    fn over_frames(&self, _args: &[ArrayRef], _frames: &[Range<u32>]) -> Option<Result<Vector>> {
        None
    }
}

/// One function's state for many groups, numbered from zero.
///
/// State leaves as plain columns, so that it can be partitioned, spilled or checkpointed by code that knows nothing of
/// the function. A group that saw no rows has the state and the result of an empty input.
pub trait Accumulator: Send {
    /// Adds each row of `args`, which may be in any encoding, to its group.
    fn update(&mut self, groups: Groups<'_>, args: &[Vector]) -> Result<()>;

    /// Adds each row of `state`, in order, to its group.
    fn merge(&mut self, groups: Groups<'_>, state: &[Vector]) -> Result<()>;

    /// The state of groups `0..count`.
    fn into_state(self: Box<Self>, count: usize) -> Result<Vec<Vector>>;

    /// The results of groups `0..count`.
    fn finish(self: Box<Self>, count: usize) -> Result<Vector>;

    /// Roughly the bytes held, in constant time.
    fn memory(&self) -> usize;
}

/// The group of each row of a batch.
#[derive(Clone, Copy, Debug)]
pub struct Groups<'a> {
    /// One for each row, each below `count`.
    pub ids: &'a [u32],
    /// How many groups there are so far. When it is 1, `ids` need not be read.
    pub count: usize,
}

impl PartialEq for AggregateFunction {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.variant == other.variant
    }
}

impl Eq for AggregateFunction {}

impl Hash for AggregateFunction {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl fmt::Debug for AggregateFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.name, self.variant)
    }
}

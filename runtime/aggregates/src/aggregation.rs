//! What binding an aggregate gives, and what its accumulators share.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::{ArrayRef, UInt32Array};
use arrow_buffer::NullBuffer;
use firesteel_diagnostic::Result;
use firesteel_expr::{Accumulator, AggregateFunction, AggregateKernel, Groups};
use firesteel_types::DataType;
use firesteel_vector::{Vector, gather_slice, set_positions};

type OverFrames = Box<dyn Fn(&[ArrayRef], &[Range<u32>]) -> Option<Result<Vector>> + Send + Sync>;

pub struct Aggregation {
    state: Vec<DataType>,
    start: Box<dyn Fn() -> Box<dyn Accumulator> + Send + Sync>,
    over_frames: Option<OverFrames>,
    variant: String,
    order_sensitive: bool,
    pub(crate) nullable: bool,
}

impl Aggregation {
    /// `state` is the types of the accumulator's state.
    pub(crate) fn new<A: Accumulator + 'static>(
        state: Vec<DataType>,
        start: impl Fn() -> A + Send + Sync + 'static,
    ) -> Self {
        let start = Box::new(move || Box::new(start()) as Box<dyn Accumulator>);
        Self { state, start, over_frames: None, variant: String::new(), order_sensitive: false, nullable: true }
    }

    pub(crate) fn never_null(self) -> Self {
        Self { nullable: false, ..self }
    }

    pub(crate) fn order_sensitive(self) -> Self {
        Self { order_sensitive: true, ..self }
    }

    /// The constants that the binder took out of the arguments, which still tell one call from another.
    pub(crate) fn variant(self, constants: impl std::fmt::Debug) -> Self {
        Self { variant: format!("[{constants:?}]"), ..self }
    }

    pub(crate) fn with_frames(
        self,
        over_frames: impl Fn(&[ArrayRef], &[Range<u32>]) -> Option<Result<Vector>> + Send + Sync + 'static,
    ) -> Self {
        Self { over_frames: Some(Box::new(over_frames)), ..self }
    }

    pub(crate) fn into_function(self, name: &'static str) -> AggregateFunction {
        AggregateFunction {
            name,
            variant: self.variant.as_str().into(),
            order_sensitive: self.order_sensitive,
            kernel: Arc::new(self),
        }
    }
}

impl AggregateKernel for Aggregation {
    fn state_types(&self) -> Vec<DataType> {
        self.state.clone()
    }

    fn accumulator(&self) -> Box<dyn Accumulator> {
        (self.start)()
    }

    fn over_frames(&self, args: &[ArrayRef], frames: &[Range<u32>]) -> Option<Result<Vector>> {
        self.over_frames.as_ref()?(args, frames)
    }
}

/// The rows of a batch in which no argument is null, so that the loop over them needs no test.
pub(crate) struct Present<'a> {
    pub ids: Cow<'a, [u32]>,
    pub args: Cow<'a, [Vector]>,
}

impl<'a> Present<'a> {
    pub fn new(groups: Groups<'a>, args: &'a [Vector]) -> Self {
        Self::by(groups, args, any_null(args))
    }

    /// The rows that are not among `nulls`.
    pub fn by(groups: Groups<'a>, args: &'a [Vector], nulls: Option<NullBuffer>) -> Self {
        let Some(nulls) = nulls else { return Self { ids: groups.ids.into(), args: args.into() } };
        let rows = UInt32Array::from(set_positions(nulls.inner()));
        let ids = if groups.count == 1 { vec![0; rows.len()] } else { gather_slice(groups.ids, rows.values()) };
        Self { ids: ids.into(), args: args.iter().map(|arg| arg.select(&rows)).collect() }
    }
}

pub(crate) fn any_null(args: &[Vector]) -> Option<NullBuffer> {
    args.iter().fold(None, |nulls, arg| NullBuffer::union(nulls.as_ref(), arg.nulls().as_ref()))
}

/// Null where `is_valid` is false; `None` if it never is.
pub(crate) fn validity(is_valid: impl Iterator<Item = bool>) -> Option<NullBuffer> {
    Some(is_valid.collect::<NullBuffer>()).filter(|nulls| nulls.null_count() > 0)
}

pub(crate) fn rows_of(frame: &Range<u32>) -> Range<usize> {
    frame.start as usize..frame.end.max(frame.start) as usize
}

//! Window functions and their frames. `E` is an expression in a logical plan, and a column's position in a physical one.

use std::sync::Arc;

use firesteel_expr::AggregateFunction;
use firesteel_types::DataType;

use crate::SortKey;

/// Adds one column for each call.
#[derive(Clone, Debug)]
pub struct Window {
    pub partition: Vec<usize>,
    pub order: Vec<SortKey>,
    pub calls: Vec<WindowCall<usize>>,
    /// Rows that rank lower than this in their partition may be left out.
    pub top: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WindowCall<E> {
    pub function: WindowFunction,
    pub args: Vec<E>,
    /// An aggregate's `FILTER (WHERE ...)`.
    pub filter: Option<E>,
    /// Only aggregates and `nth_value` look at it.
    pub frame: Frame<E>,
    pub data_type: DataType,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum WindowFunction {
    RowNumber,
    Rank,
    DenseRank,
    PercentRank,
    CumeDist,
    Ntile {
        buckets: u32,
    },
    /// `lead`, or `lag` when `rows` is negative. The arguments are the value and the default, of one type.
    Offset {
        rows: i64,
        ignore_nulls: bool,
    },
    /// `position` counts from one.
    NthValue {
        position: u32,
        ignore_nulls: bool,
    },
    Aggregate(Arc<AggregateFunction>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Frame<E> {
    pub start: FrameBound<E>,
    pub end: FrameBound<E>,
}

/// Either end of a frame. Both ends are inclusive.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FrameBound<E> {
    Unbounded,
    /// `ROWS`: this many rows after the current one, or before it if negative.
    Rows(i64),
    /// `RANGE ... CURRENT ROW`: the rows that sort the same as the current one.
    Peers,
    /// `RANGE ... n PRECEDING` or `FOLLOWING`: the rows whose one sort key reaches this value, which is the current
    /// row's key moved by the offset, in the key's own type.
    Key(E),
}

impl<E> WindowCall<E> {
    pub fn operands(&self) -> impl Iterator<Item = &E> {
        let keys = [&self.frame.start, &self.frame.end].into_iter();
        let keys = keys.filter_map(|bound| if let FrameBound::Key(key) = bound { Some(key) } else { None });
        self.args.iter().chain(&self.filter).chain(keys)
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut E> {
        let keys = [&mut self.frame.start, &mut self.frame.end].into_iter();
        let keys = keys.filter_map(|bound| if let FrameBound::Key(key) = bound { Some(key) } else { None });
        self.args.iter_mut().chain(&mut self.filter).chain(keys)
    }

    pub fn map<T>(&self, mut convert: impl FnMut(&E) -> T) -> WindowCall<T> {
        let mut bound = |bound: &FrameBound<E>| match bound {
            FrameBound::Unbounded => FrameBound::Unbounded,
            FrameBound::Rows(rows) => FrameBound::Rows(*rows),
            FrameBound::Peers => FrameBound::Peers,
            FrameBound::Key(key) => FrameBound::Key(convert(key)),
        };
        WindowCall {
            function: self.function.clone(),
            frame: Frame { start: bound(&self.frame.start), end: bound(&self.frame.end) },
            args: self.args.iter().map(&mut convert).collect(),
            filter: self.filter.as_ref().map(convert),
            data_type: self.data_type.clone(),
        }
    }
}

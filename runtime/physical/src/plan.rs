//! Pipelines: rows stream from sources through operators into a sink, whose result later pipelines use.

use std::sync::Arc;

use firesteel_diagnostic::Span;
use firesteel_expr::{AggregateFunction, Expr};
use firesteel_types::{DataType, Fields};
use firesteel_vector::SortOrder;

use crate::{Table, Window};

#[derive(Clone, Debug)]
pub struct Plan {
    /// In the order in which they run.
    pub pipelines: Vec<Pipeline>,
    /// The statement's rows, which stream to the caller once the pipelines have run.
    pub result: Node,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PipelineId(pub usize);

#[derive(Clone, Debug)]
pub struct Pipeline {
    pub id: PipelineId,
    pub input: Node,
    pub sink: Sink,
    /// The columns of the sink's result.
    pub fields: Fields,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub operator: Box<Operator>,
    pub fields: Fields,
    /// The rows come in an order that the user asked for, which whatever consumes them must keep.
    pub ordered: bool,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Operator {
    Scan(Scan),
    /// Rows of expressions that read no columns.
    Values(Vec<Vec<Expr>>),
    /// The result of an earlier pipeline.
    Read(PipelineId),
    /// The rows of `seed`, a collected pipeline; then, for as long as it gives any, those of `step`. Its last pipeline
    /// gives each round's rows, which replace `seed`'s for the next.
    Recursion {
        seed: PipelineId,
        step: Vec<Pipeline>,
        max_rounds: u32,
    },
    Filter {
        input: Node,
        condition: Expr,
    },
    /// Each of `shared` is first added to the input as a column, so that it is computed once.
    Project {
        input: Node,
        shared: Vec<Expr>,
        exprs: Vec<Expr>,
    },
    /// Each row once for each of `copies`, for grouping sets.
    Expand {
        input: Node,
        copies: Vec<Vec<Expr>>,
    },
    Explode(Explode),
    Join(Join),
    Union(Vec<Node>),
}

#[derive(Clone, Debug)]
pub struct Scan {
    pub table: Arc<dyn Table>,
    pub name: Arc<str>,
    pub columns: Vec<usize>,
    /// Each condition, with the table's columns that its positions stand for.
    pub filters: Vec<(Expr, Vec<usize>)>,
    pub join_filters: Vec<JoinFilter>,
}

/// Drops rows whose `column` is not among the values that one key has in a join table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JoinFilter {
    pub table: PipelineId,
    pub key: usize,
    pub column: usize,
}

/// One row for each element of an array: the columns to `keep`, then the position if asked for, then the element.
#[derive(Clone, Debug)]
pub struct Explode {
    pub input: Node,
    pub array: usize,
    pub keep: Vec<usize>,
    pub position: bool,
    /// A null or empty array gives one row of nulls.
    pub outer: bool,
}

/// Looks up each row of `probe` in a join table.
///
/// `condition` and `output` number the probe's columns first, then the table's, then the mark.
#[derive(Clone, Debug)]
pub struct Join {
    pub probe: Node,
    pub table: PipelineId,
    pub kind: JoinKind,
    /// The probe's columns that must equal the table's keys. With none, every pair is a candidate.
    pub keys: Vec<usize>,
    pub condition: Option<Expr>,
    pub output: Vec<usize>,
}

#[derive(Clone, Debug)]
pub enum JoinKind {
    Inner,
    /// Also gives the rows of either side that found no partner, beside nulls.
    Outer {
        probe: bool,
        table: bool,
    },
    /// As an outer join of the probe, but a second partner is an error.
    Single,
    /// The probe's rows that have a partner (`true`), or those that have none.
    ProbeMatching(bool),
    /// The table's rows that have a partner (`true`), or those that have none.
    TableMatching(bool),
    /// Each of the probe's rows, with a mark.
    Mark(Membership),
    /// Each of the table's rows, marked with whether it has a partner.
    TableMark,
}

#[derive(Clone, Debug)]
pub enum Membership {
    /// Whether the row has a partner.
    Exists,
    /// `IN` on the one key: without a partner, a null on either side makes the mark null.
    Key,
    /// The OR of this test over the row's partners, in three-valued logic.
    Any(Expr),
}

#[derive(Clone, Debug)]
pub enum Sink {
    /// Keeps rows in their order.
    Collect {
        offset: u64,
        limit: Option<u64>,
    },
    JoinTable {
        keys: Vec<JoinKey>,
    },
    Aggregate(Aggregate),
    /// With a limit, only the best rows are ever kept.
    Sort {
        keys: Vec<SortKey>,
        limit: Option<u64>,
    },
    Window(Window),
}

#[derive(Clone, Copy, Debug)]
pub struct JoinKey {
    pub column: usize,
    /// Null equals null.
    pub null_safe: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct SortKey {
    pub column: usize,
    pub order: SortOrder,
}

/// One row for each group: its keys, then the result or the state of each call. Without keys there is always one.
#[derive(Clone, Debug)]
pub struct Aggregate {
    pub keys: Vec<usize>,
    pub calls: Vec<AggregateCall>,
    pub phase: Phase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// From rows to results.
    Whole,
    /// From rows to states.
    Partial,
    /// From states, which each call's `args` name, to results.
    Final,
}

#[derive(Clone, Debug)]
pub struct AggregateCall {
    pub function: Arc<AggregateFunction>,
    pub args: Vec<usize>,
    pub distinct: bool,
    pub filter: Option<usize>,
    pub order: Vec<SortKey>,
}

impl Node {
    pub fn types(&self) -> Vec<DataType> {
        self.fields.iter().map(|field| field.data_type.clone()).collect()
    }

    /// The nodes of the same pipeline that feed this one.
    pub fn inputs(&self) -> &[Self] {
        match &*self.operator {
            Operator::Scan(_) | Operator::Values(_) | Operator::Read(_) | Operator::Recursion { .. } => &[],
            Operator::Filter { input, .. }
            | Operator::Project { input, .. }
            | Operator::Expand { input, .. }
            | Operator::Explode(Explode { input, .. })
            | Operator::Join(Join { probe: input, .. }) => std::slice::from_ref(input),
            Operator::Union(inputs) => inputs,
        }
    }
}

//! Logical plans to pipelines.
//!
//! Columns get their positions here. Each node is told which columns are wanted of it, so that no pipeline stores one
//! that nothing reads, and which join filters apply to its rows, so that they reach the scans.

mod aggregate;
mod join;
mod join_filters;
mod nodes;
mod project;
mod stream;
mod window;

use std::collections::BTreeMap;

use firesteel_diagnostic::Result;
use firesteel_logical::{Column, CteId, Query};
use firesteel_physical::{self as physical, Operator, Pipeline, PipelineId, Sink};

use crate::stream::Stream;

/// Lowers a query that has been optimized.
pub fn lower(query: &Query) -> Result<physical::Plan> {
    let mut lowering = Lowering::default();
    let result = lowering.query(query, &[])?.node;
    Ok(physical::Plan { pipelines: lowering.pipelines, result })
}

#[derive(Default)]
struct Lowering {
    pipelines: Vec<Pipeline>,
    pipelines_made: usize,
    ctes: BTreeMap<CteId, PipelineId>,
}

impl Lowering {
    /// Ends a pipeline in `sink`, whose result has `columns`.
    fn finish(&mut self, input: Stream, sink: Sink, columns: &[Column]) -> PipelineId {
        let id = PipelineId(self.pipelines_made);
        self.pipelines_made += 1;
        self.pipelines.push(Pipeline {
            id,
            input: input.node,
            sink,
            fields: columns.iter().map(Column::field).collect(),
        });
        id
    }

    /// Ends a pipeline, and starts the next from its result.
    fn through(&mut self, input: Stream, sink: Sink, columns: Vec<Column>) -> Stream {
        let (span, was_ordered) = (input.node.span, input.node.ordered);
        let ordered = matches!(sink, Sink::Sort { .. }) || was_ordered && matches!(sink, Sink::Collect { .. });
        let mut stream = Stream::new(Operator::Read(self.finish(input, sink, &columns)), columns, span);
        stream.node.ordered = ordered;
        stream
    }

    fn collect(&mut self, input: Stream) -> PipelineId {
        let columns = input.columns.clone();
        self.finish(input, Sink::Collect { offset: 0, limit: None }, &columns)
    }
}

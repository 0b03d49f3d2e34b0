//! The physical plan, and the contracts that tables and writers fulfil.
//!
//! This is all that the compiler and the file formats know of the engine.

mod memory_table;
mod output;
mod plan;
mod range_table;
mod table;
mod window;

pub use memory_table::MemoryTable;
pub use output::{Output, Writer};
pub use plan::{
    Aggregate, AggregateCall, Explode, Join, JoinFilter, JoinKey, JoinKind, Membership, Node, Operator, Phase,
    Pipeline, PipelineId, Plan, Scan, Sink, SortKey,
};
pub use range_table::RangeTable;
pub use table::{ColumnStatistics, Emit, FilterKind, Flow, Morsels, ScanFilter, ScanRequest, Table};
pub use window::{Frame, FrameBound, Window, WindowCall, WindowFunction};

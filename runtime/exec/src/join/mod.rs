//! Hash joins of every kind. A join without keys is the same with one bucket.
//!
//! The table keeps its rows as they came and indexes them afterwards, when the keys' range is known. Probing moves no
//! values: the output's columns are dictionaries over the two inputs.

mod buckets;
mod dense_set;
mod filter;
mod partitioned;
mod probe;
mod table;

pub(crate) use partitioned::PartitionedTable;
pub(crate) use probe::Probe;
pub(crate) use table::JoinTable;

//! Operators, and the scheduler that runs pipelines on all cores.
//!
//! Pipelines run one after another. Within one, each thread takes a morsel from the source and pushes its batches
//! through the stages into a consumer of its own; the consumers are combined when the source is dry.

mod aggregate;
mod collect;
mod execution;
mod explode;
mod join;
mod keys;
mod memory;
mod pipeline;
mod runtime;
mod scan;
mod sort;
mod spill;
#[cfg(test)]
mod tests;
mod window;
mod workers;

pub use runtime::{Config, Runtime};

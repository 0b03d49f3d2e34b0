//! Plans as text for people: one line for each operator, with its inputs indented below it.

mod expr;
mod logical;
mod physical;
mod tree;

pub use logical::logical_plan;
pub use physical::physical_plan;

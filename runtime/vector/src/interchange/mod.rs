//! Arrow arrays as other programs type them, to and from the arrays that we store.

mod export;
mod import;

pub use export::{arrow_field, export};
pub use import::{import, sql_type};

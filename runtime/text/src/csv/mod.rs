//! CSV, as Spark's parser (univocity) reads and writes it.

mod dialect;
mod infer;
mod read;
mod records;
mod write;

pub use dialect::Dialect;
pub use infer::column_names;
pub use read::Reader;
pub use records::{Flaw, Records};
pub use write::Writer;

//! JSON, as Spark's parser (Jackson) reads and writes it.

mod infer;
mod read;
pub mod syntax;
mod write;

pub use infer::Shape;
pub use read::{Misfit, Reader};
pub use write::{Writer, write_string};

//! ORC files, as Spark and Hive read and write them.
//!
//! A file is a series of stripes and a footer, described in `proto`. In a stripe, each node of the type tree has its own
//! streams, which are compressed in chunks (`codec`) and hold runs of bytes or integers (`runs`).

mod codec;
mod decode;
mod encode;
mod file;
mod proto;
mod runs;
mod types;
mod write;

pub use file::{OrcFile, Stripe};
pub use write::{OrcLayout, OrcWriter};

/// 1 January 2015, from which timestamps count, in microseconds.
const EPOCH: i64 = 1_420_070_400_000_000;

fn damaged(what: &str) -> std::io::Error {
    std::io::Error::new(std::io::ErrorKind::InvalidData, format!("{what} is damaged"))
}

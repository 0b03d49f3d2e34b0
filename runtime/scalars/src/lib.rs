//! How Spark reads, writes and computes single values. Casts, functions, literals and the text formats share this.
//!
//! Readers take bytes and give `None` for what Spark would not read. Writers append UTF-8 to a buffer.

pub mod binary;
pub mod civil;
pub mod datetime;
pub mod decimal;
pub mod hybrid;
pub mod interval;
pub mod number;
mod pattern;
mod zone;

pub use pattern::{DateFormatter, DateParser, ParserPolicy};
pub use zone::Zone;

//! Source text, spans and the errors that point into them. Every other crate builds on this one.

mod error;
mod source;

pub use error::{Error, Result, nearest};
pub use source::{Location, Source, Span};

/// Runs one level of a recursion whose depth the input decides, growing the stack when it runs low.
#[inline]
pub fn recurse<T>(level: impl FnOnce() -> T) -> T {
    const RED_ZONE: usize = 256 * 1024;
    const NEW_SEGMENT: usize = 8 * 1024 * 1024;
    stacker::maybe_grow(RED_ZONE, NEW_SEGMENT, level)
}

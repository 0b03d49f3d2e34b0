//! Runs users' Java functions in a JVM of their own.
//!
//! The JVM is a child process that starts when the first function is bound and ends with this one, so a function that
//! exits or runs out of memory costs only its statement. Its side of the work is in `java/`.

mod function;
mod process;
mod wire;

pub use function::{Describe, Jvm};

//! What an expression may know besides its arguments.

use std::sync::Arc;

use firesteel_diagnostic::{Error, Result};

/// One thread's surroundings while it evaluates expressions.
use crate::Memo;

#[derive(Clone, Debug, Default)]
pub struct Context {
    /// When the statement began, in microseconds since the epoch.
    pub now: i64,
    /// The morsel being read, which stands in for Spark's partition in `rand` and its like.
    pub morsel: usize,
    /// How many rows of the morsel this operator saw before the current batch.
    pub first_row: u64,
    pub errors: RowErrors,
    pub memo: Option<Arc<Memo>>,
}

/// What becomes of a row on which a function fails.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RowErrors {
    #[default]
    Raise,
    /// The row's result is null, as in `try_divide`.
    Null,
}

impl Context {
    /// Reports that one row failed. If this returns `Ok`, the kernel gives null for that row and goes on.
    #[inline]
    pub fn fail(&self, error: impl FnOnce() -> Error) -> Result<()> {
        match self.errors {
            RowErrors::Raise => Err(error()),
            RowErrors::Null => Ok(()),
        }
    }

    pub fn with_errors(&self, errors: RowErrors) -> Self {
        Self { errors, ..self.clone() }
    }
}

//! Arrays, maps and structs.

pub(crate) mod access;

use firesteel_diagnostic::Error;

pub(crate) fn index_of_zero() -> Error {
    Error::new("INVALID_INDEX_OF_ZERO", "There is no index 0: the first is 1, and the last is -1.")
}

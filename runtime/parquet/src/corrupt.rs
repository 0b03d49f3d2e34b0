//! What is wrong with a file, before its name is known.

use std::fmt::Display;
use std::path::Path;

use firesteel_diagnostic::Error;

pub(crate) type Decoded<T> = Result<T, Corrupt>;

#[derive(Debug)]
pub(crate) struct Corrupt(Box<str>);

impl Corrupt {
    #[cold]
    pub(crate) fn new(cause: impl Display) -> Self {
        Self(cause.to_string().into())
    }

    pub(crate) fn within(self, place: impl Display) -> Self {
        Self::new(format_args!("{place}: {}", self.0))
    }

    pub(crate) fn in_file(self, path: &Path) -> Error {
        self.into_error("FAILED_READ_FILE.NO_HINT", path)
    }

    pub(crate) fn into_error(self, class: &'static str, path: &Path) -> Error {
        let cause = self.0.trim_end_matches('.');
        Error::new(class, format!("Cannot read the Parquet file {}: {cause}.", path.display()))
    }
}

impl<E: std::error::Error> From<E> for Corrupt {
    fn from(cause: E) -> Self {
        Self::new(cause)
    }
}

/// Runs a call into the `parquet` crate, which panics on some damaged files.
pub(crate) fn guarded<T, E: Display>(call: impl FnOnce() -> Result<T, E>) -> Decoded<T> {
    match std::panic::catch_unwind(std::panic::AssertUnwindSafe(call)) {
        Ok(result) => result.map_err(Corrupt::new),
        Err(_) => Err(Corrupt::new("it is damaged")),
    }
}

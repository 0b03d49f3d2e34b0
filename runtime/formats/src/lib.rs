//! Files as tables: finding them, reading each format, and writes that are staged and then committed.

mod avro;
mod format;
mod journal;
mod listing;
mod merge;
mod orc;
mod parquet;
mod partition;
mod serde;
mod table;
mod text;
mod upload;
mod write;

use std::fmt::Display;
use std::sync::{Arc, Mutex, PoisonError};

use firesteel_diagnostic::Error;
pub use firesteel_text::Options;
pub use format::Format;
pub use journal::retract;
pub use listing::{holds_data, partition_folders};
pub use partition::{DEFAULT_PARTITION, partition_folder};
pub use serde::format_of_serde;
pub use table::{FileSource, FileTable};
pub use upload::empty_remote;
pub use write::{FileWrite, Funnel, Replace, WriteTarget};

/// What a statement has to tell the user without failing, such as how many records it passed over.
#[derive(Clone, Debug, Default)]
pub struct Warnings(Arc<Mutex<Vec<String>>>);

impl Warnings {
    pub fn add(&self, warning: String) {
        let mut warnings = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

fn cannot_read(place: impl Display) -> impl Fn(std::io::Error) -> Error {
    move |cause| match cause.kind() {
        std::io::ErrorKind::Unsupported => Error::not_implemented(format_args!("{cause}, as in {place},")),
        _ => Error::new("FAILED_READ_FILE.NO_HINT", format!("Cannot read {place}: {cause}.")),
    }
}

fn cannot_write(place: impl Display) -> impl Fn(std::io::Error) -> Error {
    move |cause| Error::new("TASK_WRITE_FAILED", format!("Cannot write to {place}: {cause}."))
}

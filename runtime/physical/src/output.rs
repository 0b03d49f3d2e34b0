//! The contract of anything that rows can be written to.

use firesteel_diagnostic::Result;
use firesteel_vector::Batch;

/// Takes the rows of one statement. Committing or discarding them afterwards is up to whoever made it.
pub trait Output: Send + Sync {
    /// Called once by each thread that has rows; by one thread only when their order matters.
    fn writer(&self, thread: usize) -> Result<Box<dyn Writer + '_>>;
}

pub trait Writer: Send {
    fn write(&mut self, batch: Batch) -> Result<()>;

    fn close(self: Box<Self>) -> Result<()>;
}

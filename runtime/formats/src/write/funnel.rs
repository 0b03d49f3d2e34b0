//! Fewer files than threads, for a job that asks for a number of files.

use std::sync::{Mutex, PoisonError};

use firesteel_diagnostic::Result;
use firesteel_physical::{Output, Writer};
use firesteel_vector::Batch;

/// Leads the rows of any number of threads into at most `count` writers of another output.
pub struct Funnel<'a> {
    output: &'a dyn Output,
    writers: Vec<Mutex<Option<Box<dyn Writer + 'a>>>>,
}

impl<'a> Funnel<'a> {
    pub fn new(output: &'a dyn Output, count: usize) -> Self {
        const MAX_THREADS: usize = 1024;
        Self { output, writers: (0..count.clamp(1, MAX_THREADS)).map(|_| Mutex::default()).collect() }
    }

    pub fn close(self) -> Result<()> {
        let mut writers =
            self.writers.into_iter().filter_map(|writer| writer.into_inner().unwrap_or_else(PoisonError::into_inner));
        writers.try_for_each(Writer::close)
    }
}

impl Output for Funnel<'_> {
    fn writer(&self, thread: usize) -> Result<Box<dyn Writer + '_>> {
        Ok(Box::new(Inlet { funnel: self, slot: thread % self.writers.len() }))
    }
}

struct Inlet<'f, 'a> {
    funnel: &'f Funnel<'a>,
    slot: usize,
}

impl Writer for Inlet<'_, '_> {
    fn write(&mut self, batch: Batch) -> Result<()> {
        let mut shared = self.funnel.writers[self.slot].lock().unwrap_or_else(PoisonError::into_inner);
        let writer = shared.take().map_or_else(|| self.funnel.output.writer(self.slot), Ok)?;
        shared.insert(writer).write(batch)
    }

    fn close(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}

//! The engine as its callers see it.

use std::num::NonZero;
use std::sync::Arc;

use firesteel_diagnostic::Result;
use firesteel_physical::{Flow, Output, Plan, Writer};
use firesteel_vector::{BATCH_ROWS, Batch};

use crate::collect::collect;
use crate::execution::Execution;
use crate::memory::{Budget, machine_memory};
use crate::pipeline::Consumer;
use crate::workers::Workers;

#[derive(Clone, Copy, Debug)]
pub struct Config {
    pub threads: usize,
    /// The most bytes that operators may hold at once. By default, two thirds of what the machine allows.
    pub memory: usize,
    pub batch_rows: usize,
}

impl Default for Config {
    fn default() -> Self {
        let threads = std::thread::available_parallelism().map_or(1, NonZero::get);
        Self { threads, memory: machine_memory() / 3 * 2, batch_rows: BATCH_ROWS }
    }
}

/// Threads and a memory budget, shared by the statements that run on it. Threads start when there is work for them.
pub struct Runtime {
    pub(crate) workers: Workers,
    pub(crate) budget: Arc<Budget>,
    pub(crate) batch_rows: usize,
}

impl Runtime {
    pub fn new(config: Config) -> Self {
        let budget = Arc::new(Budget::new(config.memory));
        Self { workers: Workers::new(config.threads), budget, batch_rows: config.batch_rows.max(1) }
    }

    pub fn threads(&self) -> usize {
        self.workers.threads()
    }

    /// Runs `plan` and gives its rows, in order.
    pub fn collect(&self, plan: &Plan) -> Result<Vec<Batch>> {
        let execution = Execution::run_pipelines(self, plan)?;
        Ok(collect(&execution, &plan.result, 0, None)?.load()?.0)
    }

    /// Runs `plan` and streams its rows to `output`.
    pub fn write(&self, plan: &Plan, output: &dyn Output) -> Result<()> {
        let execution = Execution::run_pipelines(self, plan)?;
        let threads = if plan.result.ordered { 1 } else { self.workers.threads() };
        let writers = (0..threads).map(|thread| LazyWriter { output, thread, writer: None });
        let writers = execution.drain(&plan.result, writers.collect())?;
        self.workers.map(writers, |lazy| lazy.writer.map_or(Ok(()), Writer::close))?;
        Ok(())
    }
}

/// Opened by the first row, so that an idle thread leaves no empty file.
struct LazyWriter<'a> {
    output: &'a dyn Output,
    thread: usize,
    writer: Option<Box<dyn Writer + 'a>>,
}

impl Consumer for LazyWriter<'_> {
    fn push(&mut self, _: usize, batch: Batch) -> Result<Flow> {
        let writer = match &mut self.writer {
            Some(writer) => writer,
            unopened => unopened.insert(self.output.writer(self.thread)?),
        };
        writer.write(batch)?;
        Ok(Flow::Continue)
    }
}

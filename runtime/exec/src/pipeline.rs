//! The three parts of a pipeline, and the loop that pushes batches through them.

use std::sync::Arc;

use firesteel_diagnostic::{Result, recurse};
use firesteel_expr::Context;
use firesteel_physical::{Emit, Flow, Morsels};
use firesteel_vector::Batch;

use crate::workers::Workers;

/// An operator that keeps nothing between batches: it gives `next` any number of batches for each that it gets.
pub(crate) type Stage<'a> = &'a (dyn Fn(Batch, &Context, Emit<'_>) -> Result<Flow> + Sync);

/// One thread's share of a sink.
pub(crate) trait Consumer: Send {
    /// Morsels are numbered in the order of the pipeline's rows. `batch` is never empty.
    fn push(&mut self, morsel: usize, batch: Batch) -> Result<Flow>;

    /// The morsels begun so far are enough.
    fn is_satisfied(&self) -> bool {
        false
    }
}

/// The stages still ahead of a source, nearest first. A list, so that the branches of a union share its tail.
#[derive(Clone, Copy)]
pub(crate) struct Downstream<'a>(Option<(Stage<'a>, &'a Downstream<'a>)>);

impl<'a> Downstream<'a> {
    pub const SINK: Self = Self(None);

    pub fn behind(&'a self, stage: Stage<'a>) -> Self {
        Self(Some((stage, self)))
    }

    fn stages(self) -> Vec<Stage<'a>> {
        std::iter::successors(self.0, |(_, rest)| rest.0).map(|(stage, _)| stage).collect()
    }
}

/// Feeds the sources of one pipeline, one after another, to its consumers.
pub(crate) struct Driver<'a> {
    pub workers: &'a Workers,
    pub consumers: Vec<&'a mut dyn Consumer>,
    pub cx: &'a Context,
    pub morsels_begun: usize,
}

impl Driver<'_> {
    pub fn feed(&mut self, source: &dyn Morsels, downstream: Downstream<'_>) -> Result<()> {
        let (stages, first, cx) = (downstream.stages(), self.morsels_begun, self.cx);
        self.morsels_begun += source.count();
        self.workers.run(&mut self.consumers, source.count(), &|consumer, number| {
            let morsel = first + number;
            let cx = Context { morsel: cx.morsel + morsel, memo: Some(Arc::default()), ..cx.clone() };
            let mut contexts = vec![cx; stages.len()];
            source.read(number, &mut |batch| {
                push(batch, &stages, &mut contexts, &mut |batch| consumer.push(morsel, batch))
            })?;
            Ok(if consumer.is_satisfied() { Flow::Stop } else { Flow::Continue })
        })
    }

    pub fn is_satisfied(&self) -> bool {
        self.consumers.iter().any(|consumer| consumer.is_satisfied())
    }
}

fn push(batch: Batch, stages: &[Stage<'_>], contexts: &mut [Context], sink: Emit<'_>) -> Result<Flow> {
    let rows = batch.rows as u64;
    match (stages, contexts) {
        _ if rows == 0 => Ok(Flow::Continue),
        ([stage, stages @ ..], [cx, contexts @ ..]) => {
            let flow = recurse(|| stage(batch, cx, &mut |batch| push(batch, stages, contexts, sink)));
            cx.first_row += rows;
            flow
        }
        _ => sink(batch),
    }
}

/// Gives `emit` each of `batches` until it says to stop.
pub(crate) fn emit_all(batches: impl IntoIterator<Item = Batch>, emit: Emit<'_>) -> Result<Flow> {
    for batch in batches {
        if emit(batch)? == Flow::Stop {
            return Ok(Flow::Stop);
        }
    }
    Ok(Flow::Continue)
}

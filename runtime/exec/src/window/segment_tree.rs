//! Any aggregate over any frames, from a tree of partial states.
//!
//! A frame is covered by a few nodes of each level: those at its left edge on the way up, then those at its right edge
//! on the way down. That is also their order in the frame, which functions such as `collect_list` depend on.

use std::ops::Range;

use arrow_array::ArrayRef;
use firesteel_diagnostic::Result;
use firesteel_expr::{Accumulator, AggregateKernel, Groups};
use firesteel_types::DataType;
use firesteel_vector::{Batch, Vector, concat};

const FANOUT: u32 = 16;
const FRAMES_AT_A_TIME: usize = 512;

pub(super) fn aggregate_frames(
    kernel: &dyn AggregateKernel,
    args: &[ArrayRef],
    rows: usize,
    frames: &[Range<u32>],
    data_type: &DataType,
) -> Result<Vector> {
    let mut levels = vec![Batch::new(args.iter().cloned().map(Vector::Flat).collect(), rows)];
    // Frames that hardly overlap are cheaper to add up directly.
    if frames.iter().map(Range::len).sum::<usize>() > FANOUT as usize * rows.max(FRAMES_AT_A_TIME) {
        while let Some(top) = levels.last().filter(|top| top.rows > FANOUT as usize) {
            let (mut parents, count) = (kernel.accumulator(), top.rows.div_ceil(FANOUT as usize));
            let ids: Vec<u32> = (0..top.rows as u32).map(|node| node / FANOUT).collect();
            add(&mut *parents, levels.len() - 1, Groups { ids: &ids, count }, top)?;
            levels.push(Batch::new(parents.into_state(count)?, count));
        }
    }
    let results = frames.chunks(FRAMES_AT_A_TIME).map(|frames| {
        let mut accumulator = kernel.accumulator();
        cover(&mut *accumulator, &levels, 0, frames)?;
        Ok(accumulator.finish(frames.len())?.flatten())
    });
    concat(&results.collect::<Result<Vec<_>>>()?, data_type).map(Vector::Flat)
}

/// Adds the nodes `ranges[i]` of `level` to group `i`.
fn cover(accumulator: &mut dyn Accumulator, levels: &[Batch], level: usize, ranges: &[Range<u32>]) -> Result<()> {
    let add_nodes = |accumulator: &mut dyn Accumulator, ranges: &[Range<u32>]| {
        let pairs = ranges.iter().zip(0..).flat_map(|(nodes, group)| nodes.clone().map(move |node| (group, node)));
        let (ids, nodes): (Vec<u32>, Vec<u32>) = pairs.unzip();
        add(accumulator, level, Groups { ids: &ids, count: ranges.len() }, &levels[level].select(&nodes.into()))
    };
    if level + 1 == levels.len() {
        return add_nodes(accumulator, ranges);
    }
    let (mut left, mut parents, mut right) = (Vec::new(), Vec::new(), Vec::new());
    for nodes in ranges {
        let whole = nodes.start.div_ceil(FANOUT)..nodes.end / FANOUT;
        let inner = if whole.is_empty() { nodes.end..nodes.end } else { whole.start * FANOUT..whole.end * FANOUT };
        left.push(nodes.start..inner.start);
        right.push(inner.end..nodes.end);
        parents.push(if whole.is_empty() { 0..0 } else { whole });
    }
    add_nodes(accumulator, &left)?;
    cover(accumulator, levels, level + 1, &parents)?;
    add_nodes(accumulator, &right)
}

/// The lowest level holds arguments, and the others states.
fn add(accumulator: &mut dyn Accumulator, level: usize, groups: Groups<'_>, nodes: &Batch) -> Result<()> {
    if level == 0 { accumulator.update(groups, &nodes.columns) } else { accumulator.merge(groups, &nodes.columns) }
}

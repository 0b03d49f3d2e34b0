//! Ranks, offsets and aggregates over sorted partitions.

use std::ops::Range;

use arrow_array::{Float64Array, Int32Array, UInt32Array};
use arrow_buffer::BooleanBuffer;
use firesteel_diagnostic::Result;
use firesteel_expr::AggregateFunction;
use firesteel_physical::{WindowCall, WindowFunction};
use firesteel_vector::{Vector, interleave, true_bits};

use super::Sorted;
use super::frames::{Counted, frames};
use super::segment_tree::aggregate_frames;

pub(super) fn evaluate(call: &WindowCall<usize>, input: &Sorted<'_>) -> Result<Vector> {
    let integers =
        |values: Vec<u32>| Vector::flat(Int32Array::from_iter_values(values.into_iter().map(u32::cast_signed)));
    let share = |part: u32, whole: u32| if whole == 0 { 0.0 } else { f64::from(part) / f64::from(whole) };
    let size = |rows: &Range<u32>| rows.end - rows.start;
    Ok(match &call.function {
        WindowFunction::RowNumber => integers(input.map_rows(|row, partition, _| row - partition.start + 1)),
        WindowFunction::Rank => integers(input.map_rows(|_, partition, peers| peers.start - partition.start + 1)),
        WindowFunction::DenseRank => {
            let mut rank = 0;
            integers(input.map_rows(|row, partition, peers| {
                rank = if row == partition.start { 1 } else { rank + u32::from(row == peers.start) };
                rank
            }))
        }
        WindowFunction::PercentRank => Vector::flat(Float64Array::from(
            input.map_rows(|_, partition, peers| share(peers.start - partition.start, size(partition) - 1)),
        )),
        WindowFunction::CumeDist => Vector::flat(Float64Array::from(
            input.map_rows(|_, partition, peers| share(peers.end - partition.start, size(partition))),
        )),
        WindowFunction::Ntile { buckets } => {
            integers(input.map_rows(|row, partition, _| tile(row - partition.start, size(partition), *buckets)))
        }
        WindowFunction::Offset { rows, ignore_nulls } => offset(call, *rows, *ignore_nulls, input)?,
        WindowFunction::NthValue { position, ignore_nulls } => {
            let values = &input.rows.columns[call.args[0]];
            let counted = candidates(values, *ignore_nulls);
            let nth = |frame| counted.within(frame).nth(position.saturating_sub(1) as usize);
            let chosen =
                frames(&call.frame, input).iter().map(|frame| Some(counted.rows[nth(frame)? as usize])).collect();
            values.select(&chosen)
        }
        WindowFunction::Aggregate(function) => aggregate(function, call, input)?,
    })
}

/// The first buckets each take one of the rows that are left over.
fn tile(row: u32, rows: u32, buckets: u32) -> u32 {
    let (size, larger) = (rows / buckets.max(1), rows % buckets.max(1));
    match row.checked_sub(larger * (size + 1)) {
        None => row / (size + 1) + 1,
        Some(beyond) => larger + beyond / size + 1,
    }
}

fn candidates(values: &Vector, ignore_nulls: bool) -> Counted {
    let nulls = values.nulls().filter(|_| ignore_nulls);
    Counted::new(&nulls.map_or_else(|| BooleanBuffer::new_set(values.len()), |nulls| nulls.into_inner()))
}

fn offset(call: &WindowCall<usize>, rows: i64, ignore_nulls: bool, input: &Sorted<'_>) -> Result<Vector> {
    let values = &input.rows.columns[call.args[0]];
    if rows == 0 {
        return Ok(values.clone());
    }
    let (counted, skipped) = (candidates(values, ignore_nulls), (rows.unsigned_abs() - 1) as usize);
    let chosen = input.map_rows(|row, partition, _| {
        let found = if rows > 0 {
            counted.within(&(row + 1..partition.end)).nth(skipped)
        } else {
            counted.within(&(partition.start..row)).nth_back(skipped)
        };
        Some(counted.rows[found? as usize])
    });
    let default = call.args.get(1).map(|&default| &input.rows.columns[default]);
    match default.filter(|default| default.nulls().is_none_or(|nulls| nulls.null_count() < nulls.len())) {
        None => Ok(values.select(&UInt32Array::from(chosen))),
        Some(default) => {
            let pick = |(row, chosen): (usize, &Option<u32>)| chosen.map_or((1, row), |other| (0, other as usize));
            let picks: Vec<_> = chosen.iter().enumerate().map(pick).collect();
            interleave(&[values.flatten(), default.flatten()], &picks).map(Vector::Flat)
        }
    }
}

fn aggregate(function: &AggregateFunction, call: &WindowCall<usize>, input: &Sorted<'_>) -> Result<Vector> {
    let (mut args, mut frames) = (input.rows.project(&call.args), frames(&call.frame, input));
    if let Some(filter) = call.filter {
        let counted = Counted::new(&true_bits(&input.rows.columns[filter]));
        frames = frames.iter().map(|frame| counted.within(frame)).collect();
        args = args.select(&counted.rows.into());
    }
    // Peers and whole partitions share one frame, which is computed once.
    let mut distinct: Vec<Range<u32>> = Vec::new();
    let number = |frame: Range<u32>| {
        if distinct.last() != Some(&frame) {
            distinct.push(frame);
        }
        distinct.len() as u32 - 1
    };
    let numbers: Vec<u32> = frames.into_iter().map(number).collect();
    let arrays: Vec<_> = args.columns.iter().map(Vector::flatten).collect();
    let results = match function.kernel.over_frames(&arrays, &distinct) {
        Some(results) => results?,
        None => aggregate_frames(&*function.kernel, &arrays, args.rows, &distinct, &call.data_type)?,
    };
    Ok(if distinct.len() == numbers.len() { results } else { results.select(&numbers.into()) })
}

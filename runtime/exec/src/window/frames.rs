//! The rows in each row's frame.

use std::ops::Range;

use arrow_buffer::BooleanBuffer;
use firesteel_physical::{Frame, FrameBound};
use firesteel_vector::RowKeys;

use super::Sorted;

/// One range of rows for each row. Neither their starts nor their ends ever move back.
pub(super) fn frames(frame: &Frame<usize>, input: &Sorted<'_>) -> Vec<Range<u32>> {
    let (starts, ends) = (bounds(&frame.start, false, input), bounds(&frame.end, true, input));
    starts.into_iter().zip(ends).map(|(start, end)| start..end.max(start)).collect()
}

/// For each row, the first row in its frame; or, for the end, the first after it.
fn bounds(bound: &FrameBound<usize>, is_end: bool, input: &Sorted<'_>) -> Vec<u32> {
    let side = |rows: &Range<u32>| if is_end { rows.end } else { rows.start };
    match *bound {
        FrameBound::Unbounded => input.map_rows(|_, partition, _| side(partition)),
        FrameBound::Peers => input.map_rows(|_, _, peers| side(peers)),
        FrameBound::Rows(offset) => input.map_rows(|row, partition, _| {
            let wanted = offset.saturating_add(i64::from(row) + i64::from(is_end));
            wanted.clamp(partition.start.into(), partition.end.into()) as u32
        }),
        FrameBound::Key(limit) => {
            let keys_of = |column: usize| {
                RowKeys::new([(&input.rows.columns[column].flatten(), input.order[0].order)], input.rows.rows)
            };
            let (keys, limits) = (keys_of(input.order[0].column), keys_of(limit));
            let mut bound = 0;
            input.map_rows(|row, partition, _| {
                bound = bound.max(partition.start);
                let lies_before = |other: u32| {
                    let order = keys.get(other as usize).cmp(limits.get(row as usize));
                    order.is_lt() || is_end && order.is_eq()
                };
                while bound < partition.end && lies_before(bound) {
                    bound += 1;
                }
                bound
            })
        }
    }
}

/// The rows that count for a function, such as those that pass its FILTER, numbered among themselves.
pub(super) struct Counted {
    pub rows: Vec<u32>,
    /// How many of them come before each row, and before the end.
    before: Vec<u32>,
}

impl Counted {
    pub fn new(counts: &BooleanBuffer) -> Self {
        let running = counts.iter().scan(0, |total, counts| {
            *total += u32::from(counts);
            Some(*total)
        });
        Self { rows: firesteel_vector::set_positions(counts), before: [0].into_iter().chain(running).collect() }
    }

    /// Those among `rows`, as positions in [`Self::rows`].
    pub fn within(&self, rows: &Range<u32>) -> Range<u32> {
        self.before[rows.start as usize]..self.before[rows.end as usize]
    }
}

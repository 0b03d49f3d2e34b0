//! Sums of floats, in doubles.

use std::ops::Range;

use arrow_array::{Array, ArrayRef, Float64Array, Int64Array};
use firesteel_binding::rows::{doubles, longs};
use firesteel_diagnostic::Result;
use firesteel_expr::{Accumulator, Groups};
use firesteel_types::DataType;
use firesteel_vector::Vector;

use crate::aggregation::{Present, rows_of, validity};
use crate::{Aggregation, totals};

pub(super) fn aggregation(is_mean: bool) -> Aggregation {
    Aggregation::new(vec![DataType::Double, DataType::Long], move || Sum { slots: Vec::new(), is_mean })
        .with_frames(move |args, frames| over_frames(&args[0], frames).map(|slots| Ok(results(&slots, is_mean))))
}

/// Rounding forbids taking a value back out of a sum, so a frame is added up afresh unless it extends the one before.
/// `None` if that would take too long.
fn over_frames(array: &ArrayRef, frames: &[Range<u32>]) -> Option<Vec<(f64, i64)>> {
    const ADDITIONS_PER_ROW: usize = 64;
    let values = doubles(&Vector::Flat(array.clone()));
    let (mut budget, mut covered, mut total) = (ADDITIONS_PER_ROW * array.len(), 0..0, (0.0, 0));
    let sum = |rows: Range<usize>| {
        if rows.start != covered.start {
            (covered, total) = (rows.start..rows.start, (0.0, 0));
        }
        budget = budget.checked_sub((covered.end..rows.end).len())?;
        for row in (covered.end..rows.end).filter(|&row| array.is_valid(row)) {
            total = (total.0 + values[row], total.1 + 1);
        }
        covered = rows;
        Some(total)
    };
    frames.iter().map(rows_of).map(sum).collect()
}

fn results(slots: &[(f64, i64)], is_mean: bool) -> Vector {
    let values = slots.iter().map(|&(sum, count)| if is_mean { sum / count as f64 } else { sum });
    Vector::flat(Float64Array::new(values.collect(), validity(slots.iter().map(|&(_, count)| count > 0))))
}

struct Sum {
    slots: Vec<(f64, i64)>,
    is_mean: bool,
}

impl Sum {
    #[inline]
    fn add(&mut self, group: usize, sum: f64, count: i64) {
        let slot = &mut self.slots[group];
        *slot = (slot.0 + sum, slot.1 + count);
    }
}

impl Accumulator for Sum {
    fn update(&mut self, groups: Groups<'_>, args: &[Vector]) -> Result<()> {
        self.slots.resize(groups.count, (0.0, 0));
        let Present { ids, args } = Present::new(groups, args);
        let values = doubles(&args[0]);
        if totals::pays(groups.count, ids.len()) {
            let (sums, counts) = (totals::float_sums(&ids, groups.count, &values), totals::counts(&ids, groups.count));
            (0..groups.count).for_each(|group| self.add(group, sums[group], counts[group].into()));
        } else {
            ids.iter().zip(values.iter()).for_each(|(&id, &value)| self.add(id as usize, value, 1));
        }
        Ok(())
    }

    fn merge(&mut self, groups: Groups<'_>, state: &[Vector]) -> Result<()> {
        self.slots.resize(groups.count, (0.0, 0));
        let (sums, counts) = (doubles(&state[0]), longs(&state[1]));
        groups.ids.iter().enumerate().for_each(|(row, &id)| self.add(id as usize, sums[row], counts[row]));
        Ok(())
    }

    fn into_state(mut self: Box<Self>, count: usize) -> Result<Vec<Vector>> {
        self.slots.resize(count, (0.0, 0));
        let (sums, counts): (Vec<_>, Vec<_>) = self.slots.into_iter().unzip();
        Ok(vec![Vector::flat(Float64Array::from(sums)), Vector::flat(Int64Array::from(counts))])
    }

    fn finish(mut self: Box<Self>, count: usize) -> Result<Vector> {
        self.slots.resize(count, (0.0, 0));
        Ok(results(&self.slots, self.is_mean))
    }

    fn memory(&self) -> usize {
        self.slots.capacity() * size_of::<(f64, i64)>()
    }
}

//! Sums of integers, decimals and intervals, kept in 64 bits for as long as no sum can overflow them.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array, Int64Array};
use firesteel_binding::cast::within;
use firesteel_binding::rows::{Read, Validity, decimal_vector, integer_vector, longs, narrow_decimals};
use firesteel_diagnostic::{Error, Result};
use firesteel_expr::{Accumulator, Groups};
use firesteel_scalars::decimal::{self, Decimal, Rounding};
use firesteel_types::{DataType, DecimalType};
use firesteel_vector::Vector;

use crate::aggregation::{Present, rows_of, validity};
use crate::count::count_frames;
use crate::{Aggregation, totals};

/// Stands for a sum that passed 128 bits, and so every decimal type.
const OVERFLOWED: i128 = i128::MIN;
const STATE: DataType = DataType::decimal(DecimalType::MAX_PRECISION, 0);

fn add(a: i128, b: i128) -> i128 {
    if a == OVERFLOWED || b == OVERFLOWED { OVERFLOWED } else { a.checked_add(b).unwrap_or(OVERFLOWED) }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Overflow {
    Raise,
    Null,
    Wrap,
}

pub(super) struct Spec {
    pub input: DataType,
    pub result: DataType,
    pub is_mean: bool,
    pub on_overflow: Overflow,
}

impl Spec {
    /// The state is the sum, which is null for no rows, and for a mean also the count.
    pub fn aggregation(self) -> Aggregation {
        let state = if self.is_mean { vec![STATE, DataType::Long] } else { vec![STATE] };
        let spec = Arc::new(self);
        let of_frames = spec.clone();
        let start = move || Sum { spec: spec.clone(), slots: Vec::new(), wide: Vec::new(), room: i64::MAX as u64 };
        Aggregation::new(state, start).with_frames(move |args, frames| of_frames.over_frames(args, frames))
    }

    fn over_frames(&self, args: &[ArrayRef], frames: &[Range<u32>]) -> Option<Result<Vector>> {
        let column = Vector::Flat(args[0].clone());
        let (values, nulls) = (narrow_decimals(&column)?, column.nulls());
        let mut before = vec![0i128; values.len() + 1];
        for (row, &value) in values.iter().enumerate() {
            before[row + 1] =
                before[row] + if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) { 0 } else { value.into() };
        }
        let sums = frames
            .iter()
            .map(rows_of)
            .map(|rows| if rows.is_empty() { 0 } else { before[rows.end] - before[rows.start] });
        Some(self.results(sums.zip(count_frames(args, frames))))
    }

    /// The result of each sum and count.
    fn results(&self, totals: impl ExactSizeIterator<Item = (i128, i64)>) -> Result<Vector> {
        let mut nulls = Validity::new(None, totals.len());
        if self.result == DataType::Double {
            let mean = |(group, (sum, count)): (usize, (i128, i64))| {
                if count == 0 {
                    nulls.set_null(group);
                }
                i64::try_from(sum).map_or_else(|_| sum as f64, |sum| sum as f64) / count as f64
            };
            let means = totals.enumerate().map(mean).collect();
            return Ok(Vector::flat(Float64Array::new(means, nulls.finish())));
        }
        let mut results = Vec::with_capacity(totals.len());
        for (group, (sum, count)) in totals.enumerate() {
            let result = (count > 0).then(|| self.result_of(sum, count));
            if result == Some(None) && self.on_overflow == Overflow::Raise {
                return Err(self.overflow());
            }
            results.push(result.flatten().unwrap_or_else(|| {
                nulls.set_null(group);
                0
            }));
        }
        Ok(decimal_vector(results, nulls.finish(), &self.result))
    }

    #[inline]
    fn result_of(&self, sum: i128, count: i64) -> Option<i128> {
        match (&self.input, &self.result) {
            (DataType::Decimal(of), DataType::Decimal(to)) if self.is_mean => {
                let sum = decimal::fit(sum, (of.precision + 10).min(DecimalType::MAX_PRECISION))?;
                // Spark's optimizer takes the mean of short decimals through doubles, which can tip a tie.
                if to.precision <= 15 {
                    return decimal::from_double(sum as f64 / count as f64 / decimal::pow10(of.scale) as f64, *to);
                }
                Decimal::new(sum, of.scale).over(Decimal::new(count.into(), 0), *to)
            }
            (_, DataType::Decimal(to)) => decimal::fit(sum, to.precision),
            _ if self.on_overflow == Overflow::Wrap => Some((sum as i64).into()),
            _ if self.is_mean => {
                Some(decimal::divide_rounded(within(&self.result)(sum)?.into(), count.into(), Rounding::HalfUp))
            }
            _ => within(&self.result)(sum).map(i128::from),
        }
    }

    fn overflow(&self) -> Error {
        let class = match self.result {
            DataType::Long => "ARITHMETIC_OVERFLOW",
            DataType::Decimal(_) => "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION",
            _ => "INTERVAL_ARITHMETIC_OVERFLOW.WITH_SUGGESTION",
        };
        Error::new(class, format!("The sum does not fit in {}.", self.result.sql()))
            .with_help(format!("Use {} to get NULL instead.", if self.is_mean { "try_avg" } else { "try_sum" }))
    }
}

#[derive(Clone, Copy, Default)]
struct Slot {
    sum: i64,
    count: i64,
}

struct Sum {
    spec: Arc<Spec>,
    slots: Vec<Slot>,
    /// What did not fit in `slots`. Empty until something does not.
    wide: Vec<i128>,
    /// How much more could be added to any one slot.
    room: u64,
}

impl Sum {
    /// Adds values that are not null, each standing for one row.
    fn add(&mut self, ids: &[u32], groups: usize, values: &Vector) {
        self.slots.resize(groups, Slot::default());
        let narrow = narrow_decimals(values).and_then(|values| {
            self.room = self.room.checked_sub(totals::magnitude_bound(&values).checked_mul(values.len() as u64)?)?;
            Some(values)
        });
        let Some(values) = narrow else {
            self.wide.resize(groups, 0);
            for (&id, &value) in ids.iter().zip(i128::column(values).iter()) {
                self.wide[id as usize] = add(self.wide[id as usize], value);
                self.slots[id as usize].count += 1;
            }
            return;
        };
        let mut add_to = |group: usize, sum: i64, count: i64| {
            let slot = &mut self.slots[group];
            *slot = Slot { sum: slot.sum + sum, count: slot.count + count };
        };
        if totals::pays(groups, ids.len()) {
            let (sums, counts) = (totals::sums(ids, groups, &values), totals::counts(ids, groups));
            (0..groups).for_each(|group| add_to(group, sums[group], counts[group].into()));
        } else {
            ids.iter().zip(values.iter()).for_each(|(&id, &value)| add_to(id as usize, value, 1));
        }
    }

    fn totals(&self) -> impl ExactSizeIterator<Item = (i128, i64)> {
        let total = |(group, slot): (usize, &Slot)| {
            self.wide.get(group).map_or(slot.sum.into(), |&wide| add(wide, slot.sum.into()))
        };
        self.slots.iter().enumerate().map(move |entry| (total(entry), entry.1.count))
    }

    /// The sums as a column of `data_type`, which holds any 64 bits.
    fn narrow_sums(&self, data_type: &DataType) -> Vector {
        let nulls = self
            .slots
            .iter()
            .any(|slot| slot.count == 0)
            .then(|| validity(self.slots.iter().map(|slot| slot.count > 0)));
        integer_vector(Int64Array::new(self.slots.iter().map(|slot| slot.sum).collect(), nulls.flatten()), data_type)
    }
}

impl Accumulator for Sum {
    fn update(&mut self, groups: Groups<'_>, args: &[Vector]) -> Result<()> {
        let Present { ids, args } = Present::new(groups, args);
        self.add(&ids, groups.count, &args[0]);
        Ok(())
    }

    fn merge(&mut self, groups: Groups<'_>, state: &[Vector]) -> Result<()> {
        let Present { ids, args } = Present::new(groups, state);
        self.add(&ids, groups.count, &args[0]);
        if let Some(counts) = args.get(1) {
            ids.iter().zip(longs(counts).iter()).for_each(|(&id, count)| self.slots[id as usize].count += count - 1);
        }
        Ok(())
    }

    fn into_state(mut self: Box<Self>, count: usize) -> Result<Vec<Vector>> {
        self.slots.resize(count, Slot::default());
        let sums = match self.wide.is_empty() {
            true => self.narrow_sums(&STATE),
            false => {
                let nulls = validity(self.slots.iter().map(|slot| slot.count > 0));
                decimal_vector(self.totals().map(|(sum, _)| sum).collect(), nulls, &STATE)
            }
        };
        let counts = || Vector::flat(Int64Array::from_iter_values(self.slots.iter().map(|slot| slot.count)));
        Ok([sums].into_iter().chain(self.spec.is_mean.then(counts)).collect())
    }

    fn finish(mut self: Box<Self>, count: usize) -> Result<Vector> {
        self.slots.resize(count, Slot::default());
        let largest = i128::from(i64::MAX) - i128::from(self.room);
        if !self.spec.is_mean && self.wide.is_empty() && self.spec.result_of(largest, 1).is_some() {
            return Ok(self.narrow_sums(&self.spec.result));
        }
        self.spec.results(self.totals())
    }

    fn memory(&self) -> usize {
        self.slots.capacity() * size_of::<Slot>() + self.wide.capacity() * size_of::<i128>()
    }
}

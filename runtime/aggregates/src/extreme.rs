//! The least and greatest value, and the other aggregates whose state is one value of the input's type.

use std::collections::VecDeque;
use std::ops::Range;

use arrow_array::{Array, ArrayRef, BooleanArray, Int64Array};
use firesteel_binding::Call;
use firesteel_binding::lists::Picks;
use firesteel_binding::rows::{Read, decimal_vector, integer_vector, longs};
use firesteel_diagnostic::Result;
use firesteel_expr::{Accumulator, Groups};
use firesteel_types::DataType;
use firesteel_vector::{RowKeys, Vector, ordered_bits, storage_type, vectorized};

use crate::aggregation::{Present, rows_of, validity};
use crate::{Aggregation, Function, choice};

pub(crate) const FUNCTIONS: &[Function] = &[
    Function::new("min(value: any) -> value", |call| extreme(call, false))
        .doc("The least value.")
        .example("min(s)", "a"),
    Function::new("max(value: any) -> value", |call| extreme(call, true))
        .doc("The greatest value. NaN is greater than any other number.")
        .example("max(x)", "8"),
    Function::new("bool_and or every(condition: boolean) -> boolean", |call| extreme(call, false))
        .doc("Whether all values are true.")
        .example("bool_and(x > 1)", "true"),
    Function::new("bool_or or any or some(condition: boolean) -> boolean", |call| extreme(call, true))
        .doc("Whether any value is true.")
        .example("bool_or(x > 8)", "false"),
    Function::new("bit_and(value: exactly integral) -> value", |call| Ok(reduction(call.type_of(0), -1, |a, b| a & b)))
        .doc("The bits set in all values.")
        .example("bit_and(y + 1)", "0"),
    Function::new("bit_or(value: exactly integral) -> value", |call| Ok(reduction(call.type_of(0), 0, |a, b| a | b)))
        .doc("The bits set in any value.")
        .example("bit_or(x)", "10"),
    Function::new("bit_xor(value: exactly integral) -> value", |call| Ok(reduction(call.type_of(0), 0, |a, b| a ^ b)))
        .doc("The bits set in an odd number of values.")
        .example("bit_xor(x)", "8"),
];

fn extreme(call: &mut Call<'_>, greatest: bool) -> Result<Aggregation> {
    let data_type = call.type_of(0);
    call.require_orderable(&data_type)?;
    let fits_a_word =
        storage_type(&data_type).primitive_width().is_some_and(|bytes| bytes <= 8) || data_type == DataType::Boolean;
    let aggregation = match (fits_a_word, greatest) {
        (true, true) => reduction(data_type, i64::MIN, i64::max),
        (true, false) => reduction(data_type, i64::MAX, i64::min),
        (false, _) if matches!(data_type, DataType::Decimal(_)) => {
            Aggregation::new(vec![data_type.clone()], move || WideExtreme {
                data_type: data_type.clone(),
                greatest,
                best: Vec::new(),
            })
        }
        (false, _) => choice::extreme(data_type, greatest),
    };
    Ok(aggregation.with_frames(move |args, frames| Some(Ok(over_frames(&args[0], frames, greatest)))))
}

fn over_frames(array: &ArrayRef, frames: &[Range<u32>], greatest: bool) -> Vector {
    let column = Vector::Flat(array.clone());
    let picks = if array.data_type().is_integer() {
        let values = longs(&column);
        sliding_best(
            array,
            frames,
            |new, old| if greatest { values[new] > values[old] } else { values[new] < values[old] },
        )
    } else {
        let keys = RowKeys::of(array);
        sliding_best(array, frames, |new, old| {
            if greatest { keys.get(new) > keys.get(old) } else { keys.get(new) < keys.get(old) }
        })
    };
    column.select(&picks.finish())
}

/// The best row of each frame. The queue holds the rows that no later one beats, so its front is the best.
fn sliding_best(array: &ArrayRef, frames: &[Range<u32>], beats: impl Fn(usize, usize) -> bool) -> Picks {
    let (mut picks, mut candidates, mut next) = (Picks::default(), VecDeque::new(), 0);
    let nulls = array.logical_nulls();
    for rows in frames.iter().map(rows_of) {
        for row in
            (next.max(rows.start)..rows.end).filter(|&row| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)))
        {
            while candidates.pop_back_if(|last| beats(row, *last)).is_some() {}
            candidates.push_back(row);
        }
        next = next.max(rows.end);
        while candidates.pop_front_if(|first| *first < rows.start).is_some() {}
        picks.push_or_null(candidates.front().copied().filter(|&row| row < rows.end));
    }
    picks
}

fn reduction(
    data_type: DataType,
    identity: i64,
    combine: impl Fn(i64, i64) -> i64 + Copy + Send + Sync + 'static,
) -> Aggregation {
    Aggregation::new(vec![data_type.clone()], move || Reduction {
        data_type: data_type.clone(),
        identity,
        combine,
        words: Vec::new(),
        seen: Vec::new(),
    })
}

/// Combines values that are held as one word each, which orders as the value does.
struct Reduction<F> {
    data_type: DataType,
    identity: i64,
    combine: F,
    words: Vec<i64>,
    seen: Vec<bool>,
}

/// Negative zero comes just before zero, and so survives where it is alone.
fn float_word(value: f64) -> i64 {
    if value == 0.0 && value.is_sign_negative() { -1 } else { ordered_bits(value) }
}

fn word_float(word: i64) -> f64 {
    f64::from_bits((word ^ ((word >> 63) & i64::MAX)) as u64)
}

impl<F: Fn(i64, i64) -> i64 + Copy + Send> Accumulator for Reduction<F> {
    fn update(&mut self, groups: Groups<'_>, args: &[Vector]) -> Result<()> {
        self.words.resize(groups.count, self.identity);
        self.seen.resize(groups.count, false);
        let Present { ids, args } = Present::new(groups, args);
        let words = match self.data_type {
            DataType::Float | DataType::Double => {
                f64::column(&args[0]).iter().map(|&value| float_word(value)).collect()
            }
            DataType::Boolean => bool::column(&args[0]).iter().map(i64::from).collect(),
            _ => longs(&args[0]),
        };
        let combine = self.combine;
        if let ([word], [seen]) = (&mut self.words[..], &mut self.seen[..]) {
            *word = vectorized(
                #[inline(always)]
                || words.iter().fold(*word, |word, &next| combine(word, next)),
            );
            *seen |= !words.is_empty();
            return Ok(());
        }
        for (&id, &word) in ids.iter().zip(words.iter()) {
            self.words[id as usize] = combine(self.words[id as usize], word);
            self.seen[id as usize] = true;
        }
        Ok(())
    }

    fn merge(&mut self, groups: Groups<'_>, state: &[Vector]) -> Result<()> {
        self.update(groups, state)
    }

    fn into_state(self: Box<Self>, count: usize) -> Result<Vec<Vector>> {
        Ok(vec![self.finish(count)?])
    }

    fn finish(mut self: Box<Self>, count: usize) -> Result<Vector> {
        self.words.resize(count, 0);
        self.seen.resize(count, false);
        let (nulls, words) = (validity(self.seen.iter().copied()), self.words.iter().copied());
        Ok(match self.data_type {
            DataType::Double => Vector::flat(arrow_array::Float64Array::new(words.map(word_float).collect(), nulls)),
            DataType::Float => {
                Vector::flat(arrow_array::Float32Array::new(words.map(|word| word_float(word) as f32).collect(), nulls))
            }
            DataType::Boolean => Vector::flat(BooleanArray::new(words.map(|word| word == 1).collect(), nulls)),
            _ => integer_vector(Int64Array::new(self.words.into(), nulls), &self.data_type),
        })
    }

    fn memory(&self) -> usize {
        self.words.capacity() * size_of::<i64>() + self.seen.capacity()
    }
}

/// For decimals of more than 18 digits. The least is found as the greatest of the negated values.
struct WideExtreme {
    data_type: DataType,
    greatest: bool,
    /// `i128::MIN`, which no decimal is, for a group with no value.
    best: Vec<i128>,
}

impl WideExtreme {
    fn oriented(&self, digits: i128) -> i128 {
        if self.greatest { digits } else { digits.wrapping_neg() }
    }

    fn offer(&mut self, ids: &[u32], values: impl Iterator<Item = i128>) {
        for (&id, digits) in ids.iter().zip(values) {
            let digits = self.oriented(digits);
            if digits > self.best[id as usize] {
                self.best[id as usize] = digits;
            }
        }
    }
}

impl Accumulator for WideExtreme {
    fn update(&mut self, groups: Groups<'_>, args: &[Vector]) -> Result<()> {
        self.best.resize(groups.count, i128::MIN);
        let Present { ids, args } = Present::new(groups, args);
        match &args[0] {
            Vector::Narrow(narrow) => self.offer(&ids, narrow.values().iter().map(|&digits| digits.into())),
            wide => self.offer(&ids, i128::column(wide).iter().copied()),
        }
        Ok(())
    }

    fn merge(&mut self, groups: Groups<'_>, state: &[Vector]) -> Result<()> {
        self.update(groups, state)
    }

    fn into_state(self: Box<Self>, count: usize) -> Result<Vec<Vector>> {
        Ok(vec![self.finish(count)?])
    }

    fn finish(mut self: Box<Self>, count: usize) -> Result<Vector> {
        self.best.resize(count, i128::MIN);
        let digits = self.best.iter().map(|&best| if best == i128::MIN { 0 } else { self.oriented(best) });
        Ok(decimal_vector(digits.collect(), validity(self.best.iter().map(|&best| best != i128::MIN)), &self.data_type))
    }

    fn memory(&self) -> usize {
        self.best.capacity() * size_of::<i128>()
    }
}

//! Sort keys as a sequence of 64-bit digits, most significant first.

use arrow_array::cast::AsArray;
use arrow_array::types::Decimal128Type;
use arrow_array::{Array, ArrayRef, BinaryViewArray};
use arrow_buffer::NullBuffer;
use firesteel_physical::SortKey;
use firesteel_vector::{Batch, RowKeys, SortOrder, Vector, as_binary_views};

use crate::keys::{Integers, integer_range, widen, with_integers};

pub(super) enum Digits {
    /// One digit a row, holding as many neighbouring keys as their ranges leave room for.
    Packed { values: Vec<u64>, bits: u32 },
    /// Any number of digits a row: seven bytes each, then how many of them are real.
    Text { strings: BinaryViewArray, descending: bool },
}

const TEXT_DIGIT_BYTES: usize = 7;

impl Digits {
    /// The digit of `row` at `depth`, which only text has more than one of.
    #[inline]
    pub fn get(&self, row: usize, depth: usize) -> u64 {
        match self {
            Self::Packed { values, .. } => values[row],
            Self::Text { strings, descending } => {
                let text = if strings.is_null(row) { &[] } else { strings.value(row) };
                let rest = text.get(depth * TEXT_DIGIT_BYTES..).unwrap_or_default();
                let digit = match rest.first_chunk::<8>() {
                    Some(bytes) => u64::from_be_bytes(*bytes) | 0xff,
                    None => rest
                        .iter()
                        .zip((1..8).rev())
                        .fold(rest.len() as u64, |digit, (&byte, place)| digit | u64::from(byte) << (8 * place)),
                };
                if *descending { !digit } else { digit }
            }
        }
    }

    /// Whether rows that share `digit` have a deeper one.
    #[inline]
    pub fn continues(&self, digit: u64) -> bool {
        matches!(self, Self::Text { descending, .. } if digit as u8 == if *descending { 0 } else { 0xff })
    }
}

pub(super) fn digits(batch: &Batch, keys: &[SortKey]) -> Vec<Digits> {
    let mut digits = Vec::new();
    for &SortKey { column, order } in keys {
        let array = narrowest(&batch.columns[column]);
        let nulls = array.logical_nulls().filter(|nulls| nulls.null_count() > 0);
        if let Some(nulls) = &nulls {
            push_packed(&mut digits, 1, nulls.iter().map(|valid| u64::from(valid == order.nulls_first)));
        }
        match Integers::of(&array) {
            Some(integers) => push_integers(&mut digits, &integers, nulls.as_ref(), order),
            None => {
                let strings = as_binary_views(&array)
                    .unwrap_or_else(|| BinaryViewArray::from_iter_values(RowKeys::of(&array).iter()));
                digits.push(Digits::Text { strings, descending: order.descending });
            }
        }
    }
    digits
}

/// Wide decimals that all fit 64 bits sort as integers.
fn narrowest(column: &Vector) -> ArrayRef {
    let array =
        if let Vector::Narrow(narrow) = column { Vector::flat(narrow.clone()).flatten() } else { column.flatten() };
    let narrow = array.as_primitive_opt::<Decimal128Type>().and_then(|wide| wide.try_unary(i64::try_from).ok());
    narrow.map_or(array, |narrow: arrow_array::Int64Array| std::sync::Arc::new(narrow))
}

fn push_integers(digits: &mut Vec<Digits>, integers: &Integers, nulls: Option<&NullBuffer>, order: SortOrder) {
    let Some((min, max)) = integer_range(integers, nulls).filter(|(min, max)| min < max) else { return };
    let (bits, first) = (u64::BITS - max.abs_diff(min).leading_zeros(), if order.descending { max } else { min });
    with_integers!(integers, values => {
        let distances = values.iter().map(|&value| widen(value).abs_diff(first));
        match nulls {
            Some(nulls) => push_packed(digits, bits, distances.zip(nulls).map(|(distance, valid)| distance * u64::from(valid))),
            None => push_packed(digits, bits, distances),
        }
    });
}

fn push_packed(digits: &mut Vec<Digits>, width: u32, fields: impl Iterator<Item = u64>) {
    match digits.last_mut() {
        Some(Digits::Packed { values, bits }) if *bits + width <= u64::BITS => {
            values.iter_mut().zip(fields).for_each(|(value, field)| *value = *value << width | field);
            *bits += width;
        }
        _ => digits.push(Digits::Packed { values: fields.collect(), bits: width }),
    }
}

//! Copying chosen rows out of an array.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, BooleanArray, PrimitiveArray, UInt32Array, new_null_array};
use arrow_buffer::{BooleanBuffer, NullBuffer};

use crate::views::gather_views;
use crate::{pack_bits, with_primitive};

/// `values[rows[i]]` for each `i`, or null where `rows` is null.
pub fn gather(values: &dyn Array, rows: &UInt32Array) -> ArrayRef {
    if values.is_empty() {
        return new_null_array(values.data_type(), rows.len());
    }
    with_primitive!(values, typed => Arc::new(gather_primitive(typed, rows)), _ => {
        if let Some(strings) = values.as_string_view_opt() {
            Arc::new(gather_views(strings, rows))
        } else if let Some(bytes) = values.as_binary_view_opt() {
            Arc::new(gather_views(bytes, rows))
        } else if let Some(booleans) = values.as_boolean_opt() {
            Arc::new(BooleanArray::new(gather_bits(booleans.values(), rows.values()), gather_nulls(values, rows)))
        } else {
            arrow_select::take::take(values, rows, None).expect("the chosen rows fit in one array")
        }
    })
}

/// `values[rows[i]]` for each `i`. A row out of range, as may lie under a null, gives an arbitrary value.
#[inline]
pub fn gather_slice<T: Copy + Default>(values: &[T], rows: &[u32]) -> Vec<T> {
    let Some(last) = values.len().checked_sub(1) else { return vec![T::default(); rows.len()] };
    rows.iter().map(|&row| values[(row as usize).min(last)]).collect()
}

pub(crate) fn gather_primitive<T: ArrowPrimitiveType>(
    values: &PrimitiveArray<T>,
    rows: &UInt32Array,
) -> PrimitiveArray<T> {
    PrimitiveArray::new(gather_slice(values.values(), rows.values()).into(), gather_nulls(values, rows))
}

pub(crate) fn gather_nulls(values: &dyn Array, rows: &UInt32Array) -> Option<NullBuffer> {
    let of_values = values.nulls().filter(|nulls| nulls.null_count() > 0);
    let of_values = of_values.map(|nulls| NullBuffer::new(gather_bits(nulls.inner(), rows.values())));
    NullBuffer::union(of_values.as_ref(), rows.nulls()).filter(|nulls| nulls.null_count() > 0)
}

pub(crate) fn gather_bits(bits: &BooleanBuffer, rows: &[u32]) -> BooleanBuffer {
    let (bytes, offset) = (bits.values(), bits.offset());
    let Some(last) = bytes.len().checked_sub(1) else { return BooleanBuffer::new_unset(rows.len()) };
    // The results of a test on a dictionary's entries are often all alike, or few enough for a register.
    if bits.len() <= 32 {
        let word = bits.set_indices().fold(0u32, |word, bit| word | 1 << bit);
        return pack_bits(rows, |row| word >> (row % 32) & 1 == 1);
    } else if bits.len() <= rows.len() && [0, bits.len()].contains(&bits.count_set_bits()) {
        return if bits.value(0) { BooleanBuffer::new_set(rows.len()) } else { BooleanBuffer::new_unset(rows.len()) };
    }
    pack_bits(rows, |row| {
        let bit = row as usize + offset;
        bytes[(bit / 8).min(last)] >> (bit % 8) & 1 == 1
    })
}

#[cfg(test)]
mod tests {
    use arrow_array::{Int64Array, StringViewArray};

    use super::*;

    #[test]
    fn gathering_matches_arrow() {
        let mut random = fastrand::Rng::with_seed(2);
        let numbers: Vec<Option<i64>> =
            (0..300).map(|_| random.bool().then(|| random.i64(..) >> random.u8(..64))).collect();
        let arrays: [ArrayRef; 3] = [
            Arc::new(Int64Array::from(numbers.clone())),
            Arc::new(numbers.iter().map(|number| number.map(|n| n.to_string())).collect::<StringViewArray>()),
            Arc::new(numbers.iter().map(|number| number.map(|n| n % 2 == 0)).collect::<BooleanArray>()),
        ];
        let all_true: ArrayRef = Arc::new(BooleanArray::from(vec![true; 300]));
        for len in [20, 32, 200] {
            let rows: UInt32Array = (0..500).map(|_| (random.u8(..8) > 0).then(|| random.u32(..len))).collect();
            for array in arrays.iter().chain([&all_true]).map(|array| array.slice(7, len as usize)) {
                assert_eq!(&gather(&array, &rows), &arrow_select::take::take(&array, &rows, None).unwrap());
            }
        }
    }
}

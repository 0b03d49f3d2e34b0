//! String and binary views, handled without validating their bytes again.

#![allow(unsafe_code)]

use arrow_array::cast::AsArray;
use arrow_array::types::ByteViewType;
use arrow_array::{Array, BinaryViewArray, GenericByteViewArray, UInt32Array};
use arrow_buffer::{Buffer, NullBuffer, ToByteSlice};

use crate::gather::{gather_nulls, gather_slice};

/// A string or binary column as bytes, so that code which only compares or hashes is written once.
pub fn as_binary_views(array: &dyn Array) -> Option<BinaryViewArray> {
    match array.as_string_view_opt() {
        Some(strings) => Some(strings.clone().to_binary_view()),
        None => array.as_binary_view_opt().cloned(),
    }
}

/// The bytes that `view` stands for: its own if there are at most 12, else a range of one of `buffers`.
#[inline]
pub fn view_bytes<'a>(view: &'a u128, buffers: &'a [Buffer]) -> &'a [u8] {
    let len = *view as u32 as usize;
    if len <= 12 {
        &view.to_byte_slice()[4..4 + len]
    } else {
        let (buffer, start) = ((view >> 64) as u32 as usize, (view >> 96) as usize);
        &buffers[buffer][start..start + len]
    }
}

/// `a == b`, without the call of `memcmp` that costs more than comparing a short value.
#[inline]
pub fn same_bytes(a: &[u8], b: &[u8]) -> bool {
    fn same_ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        (a.first_chunk::<N>() == b.first_chunk()) & (a.last_chunk::<N>() == b.last_chunk())
    }
    a.len() == b.len()
        && match a.len() {
            1 => same_ends::<1>(a, b),
            2..4 => same_ends::<2>(a, b),
            4..8 => same_ends::<4>(a, b),
            8..16 => same_ends::<8>(a, b),
            16..=32 => same_ends::<16>(a, b),
            _ => a == b,
        }
}

pub(crate) fn gather_views<T: ByteViewType>(
    values: &GenericByteViewArray<T>,
    rows: &UInt32Array,
) -> GenericByteViewArray<T> {
    let (views, buffers, _) = values.clone().into_parts();
    let (views, nulls) = (gather_slice(&views, rows.values()), gather_nulls(values, rows));
    // SAFETY: each view is a valid view into these same buffers, or zero, which is the empty string; and there is one
    // view and one null bit for each of `rows`.
    unsafe { GenericByteViewArray::new_unchecked(views.into(), buffers, nulls) }
}

pub(crate) fn replace_view_nulls<T: ByteViewType>(
    values: &GenericByteViewArray<T>,
    nulls: Option<NullBuffer>,
) -> GenericByteViewArray<T> {
    assert!(nulls.as_ref().is_none_or(|nulls| nulls.len() == values.len()));
    let (views, buffers, _) = values.clone().into_parts();
    // SAFETY: views and buffers are those of a valid array, and the length of `nulls` was just checked.
    unsafe { GenericByteViewArray::new_unchecked(views, buffers, nulls) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_difference_at_any_place_is_seen() {
        for len in 0..40 {
            let text = vec![b'a'; len];
            assert!(super::same_bytes(&text, &text.clone()) && !super::same_bytes(&text, &vec![b'a'; len + 1]));
            for place in 0..len {
                let mut other = text.clone();
                other[place] = b'b';
                assert!(!super::same_bytes(&text, &other), "{place} of {len}");
            }
        }
    }
}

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

//! Making arrays without Arrow's checks of each value, and vectors without zeroing them first.

#![allow(unsafe_code)]

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BinaryViewArray, StringViewArray};
use arrow_buffer::{Buffer, NullBuffer};
use firesteel_vector::{as_binary_views, view_bytes};

use super::Slice;

const MAX_INLINE: usize = 12;

/// `values.collect()`, as a plain loop that is always inlined, and so compiled for the caller's instruction set.
#[inline(always)]
pub fn fill<T>(values: impl ExactSizeIterator<Item = T>) -> Vec<T> {
    let (mut filled, mut len) = (Vec::with_capacity(values.len()), 0);
    for (slot, value) in filled.spare_capacity_mut().iter_mut().zip(values) {
        slot.write(value);
        len += 1;
    }
    // SAFETY: the loop wrote the first `len` slots.
    unsafe { filled.set_len(len) };
    filled
}

/// The view of `len` bytes whose first 12 are the low bytes of `head`, and which lie at `place` if there are more.
#[inline(always)]
fn view(head: u128, len: usize, place: u64) -> u128 {
    /// For each length up to the first that is not inline, the bytes of `head` that the view holds.
    const KEPT: [u128; MAX_INLINE + 2] = {
        let (mut masks, mut len) = ([u32::MAX as u128; MAX_INLINE + 2], 0);
        while len <= MAX_INLINE {
            masks[len] = (1 << (8 * len)) - 1;
            len += 1;
        }
        masks
    };
    let place = if len <= MAX_INLINE { 0 } else { place };
    len as u128 | (head & KEPT[len.min(MAX_INLINE + 1)]) << 32 | u128::from(place) << 64
}

/// The first 16 of `bytes`, padded with zeros.
#[inline(always)]
fn head_of(bytes: &[u8]) -> u128 {
    u128::from_le_bytes(bytes.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; 16];
        padded[..bytes.len()].copy_from_slice(bytes);
        padded
    }))
}

#[inline(always)]
fn is_boundary(bytes: &[u8], at: usize) -> bool {
    bytes.get(at).is_none_or(|&byte| byte as i8 >= -0x40)
}

/// The array whose values are `bytes` cut at `ends`.
pub(super) fn views_of(bytes: Vec<u8>, ends: &[usize], nulls: Option<NullBuffer>, is_string: bool) -> ArrayRef {
    /// Offsets in views have 31 bits, so a longer run of bytes is shared out among several buffers.
    const BUFFER_SPAN: usize = 1 << 30;
    assert!(ends.is_sorted() && ends.last().is_none_or(|&end| end <= bytes.len()));
    assert!(nulls.as_ref().is_none_or(|nulls| nulls.len() == ends.len()));
    let ranges = || (0..ends.len()).map(|row| if row == 0 { 0 } else { ends[row - 1] }..ends[row]);
    let is_utf8 = || {
        bytes.is_ascii()
            || (simdutf8::basic::from_utf8(&bytes).is_ok() && ends.iter().all(|&end| is_boundary(&bytes, end)))
    };
    if is_string && !is_utf8() {
        let is_valid = |row| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
        let repaired =
            ranges().enumerate().map(|(row, range)| is_valid(row).then(|| String::from_utf8_lossy(&bytes[range])));
        return Arc::new(repaired.collect::<StringViewArray>());
    }
    let mut longest = 0;
    let views = fill(ranges().map(|range| {
        longest = longest.max(range.len());
        let place = (range.start / BUFFER_SPAN) as u64 | ((range.start % BUFFER_SPAN) as u64) << 32;
        view(head_of(&bytes[range.start..]), range.len(), place)
    }));
    assert!(u32::try_from(longest).is_ok(), "functions limit the length of what they make");
    let all = Buffer::from_vec(bytes);
    let spans = if longest <= MAX_INLINE { 0 } else { all.len().div_ceil(BUFFER_SPAN) };
    let buffers: Vec<_> = (0..spans).map(|span| all.slice(span * BUFFER_SPAN)).collect();
    // SAFETY: each view holds its bytes or points at them within the buffer of its span, and `nulls` is as long.
    let array = unsafe { BinaryViewArray::new_unchecked(views.into(), buffers, nulls) };
    // SAFETY: for a string, the bytes were found to be UTF-8 and to be cut only between characters.
    if is_string { Arc::new(unsafe { array.to_string_view_unchecked() }) } else { Arc::new(array) }
}

/// A part of each value of a string or binary array, in the same buffers.
pub(super) fn slice_views(source: &ArrayRef, slices: &[Slice], nulls: Option<NullBuffer>) -> ArrayRef {
    let is_string = source.as_string_view_opt().is_some();
    let (views, buffers, _) =
        as_binary_views(source).unwrap_or_else(|| BinaryViewArray::new_null(source.len())).into_parts();
    assert!(views.len() == slices.len() && nulls.as_ref().is_none_or(|nulls| nulls.len() == slices.len()));
    let parts = fill(views.iter().zip(slices).map(|(whole, slice)| {
        let (bytes, start, end) = (view_bytes(whole, &buffers), slice.start as usize, slice.end as usize);
        assert!(start <= end && end <= bytes.len());
        assert!(!is_string || (is_boundary(bytes, start) && is_boundary(bytes, end)));
        if bytes.len() <= MAX_INLINE {
            return view(whole >> 32 >> (8 * start), end - start, 0);
        }
        let (buffer, offset) = ((whole >> 64) as u32, (whole >> 96) as usize + start);
        view(head_of(&buffers[buffer as usize][offset..]), end - start, u64::from(buffer) | (offset as u64) << 32)
    }));
    // SAFETY: each view was checked to lie within a valid view into the same buffers, and `nulls` is as long.
    let array = unsafe { BinaryViewArray::new_unchecked(parts.into(), buffers, nulls) };
    // SAFETY: the source is UTF-8, and each part was checked to start and end between characters.
    if is_string { Arc::new(unsafe { array.to_string_view_unchecked() }) } else { Arc::new(array) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(random: &mut fastrand::Rng) -> Vec<String> {
        let word = |_| (0..random.usize(..20)).map(|_| ['a', 'Z', 'é', '🙂'][random.usize(..4)]).collect();
        (0..500).map(word).collect()
    }

    fn assert_holds(array: &ArrayRef, expected: impl Iterator<Item = String>) {
        array.to_data().validate_full().unwrap();
        assert_eq!(array.as_string_view(), &expected.map(Some).collect::<StringViewArray>());
    }

    #[test]
    fn views_match_arrows_builder() {
        let words = words(&mut fastrand::Rng::with_seed(1));
        let ends: Vec<_> = (1..=words.len()).map(|count| words[..count].concat().len()).collect();
        assert_holds(&views_of(words.concat().into(), &ends, None, true), words.into_iter());
    }

    #[test]
    fn a_character_cut_in_two_is_replaced() {
        let halves = views_of("é".into(), &[1, 2], None, true);
        assert_holds(&halves, ["\u{fffd}"; 2].map(String::from).into_iter());
    }

    #[test]
    fn slices_match_copies() {
        let mut random = fastrand::Rng::with_seed(2);
        let words = words(&mut random);
        let range = |word: &String| {
            let [a, b] = [(); 2].map(|()| word.floor_char_boundary(random.usize(..=word.len())));
            a.min(b)..a.max(b)
        };
        let ranges: Vec<_> = words.iter().map(range).collect();
        let source: ArrayRef = Arc::new(StringViewArray::from_iter_values(&words));
        let slices: Vec<Slice> = ranges.iter().cloned().map(Slice::from).collect();
        let expected = words.iter().zip(ranges).map(|(word, range)| word[range].to_owned());
        assert_holds(&slice_views(&source, &slices, None), expected);
    }
}

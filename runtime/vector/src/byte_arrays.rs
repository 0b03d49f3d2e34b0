//! Strings that each follow their length, as views into the page that holds them. Their bytes are never copied.

#![allow(unsafe_code)]

use std::sync::Arc;

use arrow_array::{ArrayRef, BinaryViewArray, StringViewArray};
use arrow_buffer::Buffer;

/// The longest value that a view holds in itself.
const INLINE: usize = 12;

/// Decodes `count` values that each follow their length. `None` if `page` does not hold that many. Text that is not
/// UTF-8 gets replacement characters.
pub fn decode_byte_arrays(page: Buffer, count: usize, as_text: bool) -> Option<ArrayRef> {
    let bytes = page.as_slice();
    if count > bytes.len() / 4 || u32::try_from(bytes.len()).is_err() {
        return None;
    }
    let mut views = Vec::with_capacity(count);
    let mut all_lengths = 0;
    let mut at = 0;
    for slot in &mut views.spare_capacity_mut()[..count] {
        // A length and the twelve bytes after it are a view already, once the excess is masked or replaced.
        let rest = bytes.get(at..)?;
        let head = rest.first_chunk().map_or_else(|| last_head(rest), |head| u128::from_le_bytes(*head));
        let length = head as u32 as usize;
        let (low, high) = (head as u64, (head >> 64) as u64);
        let (low_mask, high_mask) = MASKS[length.min(INLINE)];
        let high = std::hint::select_unpredictable(length <= INLINE, high & high_mask, ((at + 4) as u64) << 32);
        slot.write(u128::from(high) << 64 | u128::from(low & low_mask));
        all_lengths |= length;
        at += 4 + length;
    }
    let used = bytes.get(..at)?;
    // SAFETY: the loop wrote every slot.
    unsafe { views.set_len(count) };
    // Lengths below 128 read as ASCII, so the page is valid as a whole exactly when each of its values is.
    let is_checked_text = as_text && all_lengths < 0x80 && simdutf8::basic::from_utf8(used).is_ok();
    // SAFETY: the values end at `at`, within the page, and each view was made from its own value's bytes.
    let values = unsafe { BinaryViewArray::new_unchecked(views.into(), Arc::from([page]), None) };
    if !as_text {
        return Some(Arc::new(values));
    }
    if is_checked_text || values.bytes_iter().all(|value| simdutf8::basic::from_utf8(value).is_ok()) {
        // SAFETY: every value is UTF-8, as just checked.
        return Some(Arc::new(unsafe { values.to_string_view_unchecked() }));
    }
    Some(Arc::new(StringViewArray::from_iter_values(values.bytes_iter().map(String::from_utf8_lossy))))
}

/// For each length, the bits of a view's two halves that the length and the value take.
const MASKS: [(u64, u64); INLINE + 1] = {
    let mut masks = [(0, 0); INLINE + 1];
    let mut length = 0;
    while length <= INLINE {
        let mask = u128::MAX >> (8 * (INLINE - length));
        masks[length] = (mask as u64, (mask >> 64) as u64);
        length += 1;
    }
    masks
};

#[cold]
fn last_head(rest: &[u8]) -> u128 {
    rest.iter().rfold(0, |head, &byte| head << 8 | u128::from(byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn views_match_arrows_own() {
        let mut values: Vec<Vec<u8>> = (0..40).chain([300]).map(|length| "é".repeat(length / 2).into_bytes()).collect();
        values.extend([b"odd".to_vec(), vec![b'x', 0xc3], vec![0xa9]]);
        for count in [0, 40, 42, 44] {
            let page: Vec<u8> = values[..count]
                .iter()
                .flat_map(|value| [&(value.len() as u32).to_le_bytes(), &value[..]].concat())
                .collect();
            let decoded = decode_byte_arrays(page.clone().into(), count, true).unwrap();
            decoded.to_data().validate_full().unwrap();
            let expected =
                StringViewArray::from_iter_values(values[..count].iter().map(|value| String::from_utf8_lossy(value)));
            assert_eq!(&decoded, &(Arc::new(expected) as ArrayRef));
            assert!(decode_byte_arrays(page.into(), count + 1, true).is_none());
        }
    }
}

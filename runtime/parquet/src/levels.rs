//! Definition levels of flat columns, and run-length encoded booleans: the hybrid encoding at a width of one bit.

use std::hint::select_unpredictable;

use arrow_buffer::{BooleanBuffer, Buffer};

use crate::header::varint;

/// Whether the first run alone says that all `count` bits are set, as it does for a page without nulls.
pub(crate) fn all_set(mut runs: &[u8], count: usize) -> bool {
    varint(&mut runs).is_some_and(|header| header & 1 == 0 && header >> 1 >= count as u64 && runs.first() == Some(&1))
}

/// `None` if `runs` does not hold `count` bits.
pub(crate) fn decode_bits(mut runs: &[u8], count: usize) -> Option<BooleanBuffer> {
    let mut bits = BitWriter { words: vec![0; count / 64 + 2], length: 0 };
    while bits.length < count {
        let header = varint(&mut runs)?;
        let (is_packed, length) = (header & 1 == 1, (header >> 1) as u32 as usize);
        let end = count.min(bits.length + select_unpredictable(is_packed, length * 8, length));
        let mut rest = runs;
        runs = match runs.get(select_unpredictable(is_packed, length, 1)..) {
            Some(after) => after,
            // Some writers cut the last run short after its last value.
            None if is_packed && end - bits.length <= runs.len() * 8 => &[],
            None => return None,
        };
        // Scattered nulls make short runs of both kinds, so nothing here branches on the kind.
        while bits.length < end {
            let word = match rest.first_chunk() {
                Some(word) => u64::from_le_bytes(*word),
                None => rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
            };
            bits.push(select_unpredictable(is_packed, word, (word & 1).wrapping_neg()), end - bits.length);
            rest = rest.get(8 * usize::from(is_packed)..).unwrap_or_default();
        }
    }
    Some(BooleanBuffer::new(Buffer::from_vec(bits.words), 0, count))
}

struct BitWriter {
    words: Vec<u64>,
    length: usize,
}

impl BitWriter {
    /// Appends the low bits of `word`: `wanted` of them, which is at least one, or all 64.
    #[inline]
    fn push(&mut self, word: u64, wanted: usize) {
        let count = wanted.min(64);
        let shifted = u128::from(word & (u64::MAX >> (64 - count))) << (self.length % 64);
        self.words[self.length / 64] |= shifted as u64;
        self.words[self.length / 64 + 1] = (shifted >> 64) as u64;
        self.length += count;
    }
}

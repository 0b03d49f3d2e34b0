//! Definition levels of flat columns, and run-length encoded booleans: the hybrid encoding at a width of one bit.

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
        let length = (header >> 1) as u32 as usize;
        if header & 1 == 0 {
            let word = if runs.split_off_first()? & 1 == 1 { u64::MAX } else { 0 };
            let end = count.min(bits.length + length);
            while bits.length < end {
                bits.push(word, end - bits.length);
            }
        } else {
            let end = count.min(bits.length + length * 8);
            let mut packed = runs;
            runs = runs.get((end - bits.length).div_ceil(8)..)?;
            while bits.length < end {
                let word = match packed.first_chunk() {
                    Some(word) => u64::from_le_bytes(*word),
                    None => packed.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
                };
                bits.push(word, end - bits.length);
                packed = packed.get(8..).unwrap_or_default();
            }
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

//! Filtering rows by their dictionary codes, once the filter has been tested on the dictionary.

use arrow_buffer::{BooleanBuffer, Buffer};

use super::{Codes, Level, Simd};

/// The words of this many vectors are always there, so that a small table can be loaded whole.
const REGISTERS: usize = 8;

/// A bit for each entry of a dictionary: whether it passes a filter.
pub(crate) struct Verdicts {
    words: Vec<u32>,
}

impl Verdicts {
    pub(crate) fn new(passing: &BooleanBuffer) -> Self {
        let mut words: Vec<_> =
            passing.bit_chunks().iter_padded().flat_map(|word| [word as u32, (word >> 32) as u32]).collect();
        words.resize(words.len().max(REGISTERS * 16), 0);
        Self { words }
    }

    #[inline]
    fn passes(&self, code: u32) -> bool {
        self.words[code as usize / 32] >> (code % 32) & 1 == 1
    }

    /// The verdict on each code.
    pub(crate) fn test(&self, simd: Simd, codes: &Codes) -> BooleanBuffer {
        assert!(codes.greatest() / 32 < self.words.len());
        let (blocks, tail) = codes.buffer().as_chunks::<64>();
        let one_by_one = |codes: &[u32]| codes.iter().rfold(0, |word, &code| word << 1 | u64::from(self.passes(code)));
        let mut words = Vec::with_capacity(blocks.len() + 1);
        match simd.0 {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: `simd` proves that the processor has the instructions, and every code has a word.
            Level::Avx512 => unsafe { x86::avx512(&self.words, codes.greatest(), blocks, &mut words) },
            #[cfg(target_arch = "x86_64")]
            // SAFETY: as above.
            Level::Avx2 => unsafe { x86::avx2(&self.words, codes.greatest(), blocks, &mut words) },
            Level::Portable => words.extend(blocks.iter().map(|block| one_by_one(block))),
        }
        words.push(one_by_one(tail));
        BooleanBuffer::new(Buffer::from_vec(words), 0, codes.buffer().len())
    }
}

/// Appends the position of each set bit, counting from `first`.
pub(crate) fn append_set_bits(simd: Simd, bits: &BooleanBuffer, first: u32, out: &mut Vec<u32>) {
    match simd.0 {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: `simd` proves that the processor has the instructions.
        Level::Avx512 => unsafe { x86::append_set_bits(bits, first, out) },
        _ => out.extend(bits.set_indices_u32().map(|position| first + position)),
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use arrow_buffer::BooleanBuffer;

    use super::REGISTERS;

    /// # Safety
    /// `table` must have a word for `greatest`, which no code may exceed, and at least `REGISTERS` vectors of words.
    #[target_feature(enable = "avx512f")]
    pub(super) unsafe fn avx512(table: &[u32], greatest: usize, blocks: &[[u32; 64]], out: &mut Vec<u64>) {
        // SAFETY: the caller vouches for the table's size.
        let registers: [__m512i; REGISTERS] = unsafe { table.as_ptr().cast::<[__m512i; REGISTERS]>().read_unaligned() };
        let test = |codes: &[u32; 16]| {
            // SAFETY: the array is one vector long.
            let codes = unsafe { _mm512_loadu_si512(codes.as_ptr().cast()) };
            let places = _mm512_srli_epi32::<5>(codes);
            let pair = |at: usize| _mm512_permutex2var_epi32(registers[at], places, registers[at + 1]);
            let by = |bit, a, b| _mm512_mask_mov_epi32(a, _mm512_test_epi32_mask(places, _mm512_set1_epi32(bit)), b);
            let words = match greatest {
                ..1024 => pair(0),
                1024..4096 => by(64, by(32, pair(0), pair(2)), by(32, pair(4), pair(6))),
                // SAFETY: the caller vouches that every code has a word.
                _ => unsafe { _mm512_i32gather_epi32::<4>(places, table.as_ptr().cast()) },
            };
            u64::from(_mm512_test_epi32_mask(_mm512_rorv_epi32(words, codes), _mm512_set1_epi32(1)))
        };
        for block in blocks {
            out.push(block.as_chunks().0.iter().rfold(0, |word, codes| word << 16 | test(codes)));
        }
    }

    /// # Safety
    /// As for [`avx512`].
    #[target_feature(enable = "avx2")]
    pub(super) unsafe fn avx2(table: &[u32], greatest: usize, blocks: &[[u32; 64]], out: &mut Vec<u64>) {
        // SAFETY: the caller vouches for the table's size.
        let register = unsafe { _mm256_loadu_si256(table.as_ptr().cast()) };
        let test = |codes: &[u32; 8]| {
            // SAFETY: the array is one vector long.
            let codes = unsafe { _mm256_loadu_si256(codes.as_ptr().cast()) };
            let places = _mm256_srli_epi32::<5>(codes);
            let words = match greatest {
                ..256 => _mm256_permutevar8x32_epi32(register, places),
                // SAFETY: the caller vouches that every code has a word.
                _ => unsafe { _mm256_i32gather_epi32::<4>(table.as_ptr().cast(), places) },
            };
            let in_sign = _mm256_sllv_epi32(words, _mm256_andnot_si256(codes, _mm256_set1_epi32(31)));
            _mm256_movemask_ps(_mm256_castsi256_ps(in_sign)) as u64
        };
        for block in blocks {
            out.push(block.as_chunks().0.iter().rfold(0, |word, codes| word << 8 | test(codes)));
        }
    }

    #[target_feature(enable = "avx512vbmi2,popcnt")]
    pub(super) fn append_set_bits(bits: &BooleanBuffer, first: u32, out: &mut Vec<u32>) {
        out.reserve(bits.len() + 64);
        let offsets: [u8; 64] = std::array::from_fn(|offset| offset as u8);
        // SAFETY: the array is one vector long.
        let offsets = unsafe { _mm512_loadu_si512(offsets.as_ptr().cast()) };
        let mut base = _mm512_set1_epi32(first.cast_signed());
        let mut length = out.len();
        for word in bits.bit_chunks().iter_padded() {
            let mut set = _mm512_maskz_compress_epi8(word, offsets);
            let end = length + word.count_ones() as usize;
            loop {
                let positions = _mm512_add_epi32(base, _mm512_cvtepu8_epi32(_mm512_castsi512_si128(set)));
                // SAFETY: `length` has grown by at most `bits.len()`, and more than a vector was reserved beyond that.
                unsafe { _mm512_storeu_si512(out.as_mut_ptr().add(length).cast(), positions) };
                length += 16;
                if length >= end {
                    break;
                }
                set = _mm512_alignr_epi32::<4>(set, set);
            }
            length = end;
            base = _mm512_add_epi32(base, _mm512_set1_epi32(64));
        }
        // SAFETY: each word's positions were written where the last word's ended.
        unsafe { out.set_len(length) };
    }
}

#[cfg(test)]
mod tests {
    use super::super::codes::tests::random_codes;
    use super::*;
    use crate::rows::Rows;

    #[test]
    fn rows_pass_when_their_entries_do() {
        let mut random = fastrand::Rng::with_seed(4);
        for entries in [1, 2, 33, 256, 257, 1024, 1025, 4096, 4097, 9000] {
            let share = random.f32();
            let passes: Vec<bool> = (0..entries).map(|_| random.f32() < share).collect();
            let verdicts = Verdicts::new(&passes.iter().copied().collect());
            let codes = random_codes(&mut random, entries);
            let expected: Vec<u32> = (5..299).filter(|&row| passes[codes.buffer()[row as usize] as usize]).collect();
            for simd in Simd::all() {
                let mut rows = Vec::new();
                for (start, end) in [(5, 133), (133, 299)] {
                    let passing = verdicts.test(simd, &codes.select(simd, Rows::Dense { start, end }, 0));
                    append_set_bits(simd, &passing, start, &mut rows);
                }
                assert_eq!(rows, expected, "{simd:?}, {entries} entries");
            }
        }
    }
}

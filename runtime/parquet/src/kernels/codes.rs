//! The dictionary codes of one page, and looking them up.

use std::ops::Range;

use arrow_buffer::{ArrowNativeType, BooleanBuffer, ScalarBuffer};

use super::expand::expand;
use super::hybrid::decode_hybrid;
use super::{Level, Simd};

/// One code for each row of a page, zero where the row is null. None exceeds `greatest`, so that a lookup checks its
/// table once rather than at each row.
pub(crate) struct Codes {
    codes: ScalarBuffer<u32>,
    greatest: u32,
}

impl Codes {
    /// `page` starts with the width of its `count` codes. `valid` says which rows they belong to.
    pub(crate) fn decode(page: &[u8], count: usize, valid: Option<&BooleanBuffer>) -> Option<Self> {
        let simd = Simd::best();
        let (&width, runs) = page.split_first()?;
        let (mut codes, greatest) = decode_hybrid(simd, runs, width.into(), count)?;
        if let Some(valid) = valid {
            codes = expand(simd, &codes, valid);
        }
        Some(Self { codes: codes.into(), greatest })
    }

    pub(crate) fn buffer(&self) -> &ScalarBuffer<u32> {
        &self.codes
    }

    pub(crate) fn greatest(&self) -> usize {
        self.greatest as usize
    }

    /// The codes of scattered rows, which are numbered so that the page starts at `first_row`.
    pub(crate) fn pick(&self, rows: &[u32], first_row: u32) -> Vec<u32> {
        let codes = &self.codes[..];
        rows.iter().map(move |row| codes[(row - first_row) as usize]).collect()
    }

    /// The values of a range of rows.
    pub(crate) fn look_up<T: ArrowNativeType>(&self, simd: Simd, table: &[T], rows: Range<usize>) -> Vec<T> {
        let mut out = Vec::with_capacity(rows.len());
        let table = &table[..=self.greatest()];
        let codes = match simd.0 {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: `simd` proves that the processor has the instructions.
            Level::Avx512 if x86::fits_registers(table) => unsafe { x86::permute(table, &self.codes[rows], &mut out) },
            _ => &self.codes[rows],
        };
        // SAFETY: no code exceeds `greatest`, which `table` reaches.
        out.extend(codes.iter().map(|&code| unsafe { *table.get_unchecked(code as usize) }));
        out
    }

    /// The values of scattered rows, which are numbered so that the page starts at `first_row`.
    pub(crate) fn look_up_at<T: Copy>(&self, table: &[T], rows: &[u32], first_row: u32) -> Vec<T> {
        let (table, codes) = (&table[..=self.greatest()], &self.codes[..]);
        // SAFETY: no code exceeds `greatest`, which `table` reaches.
        rows.iter()
            .map(move |&row| unsafe { *table.get_unchecked(codes[(row - first_row) as usize] as usize) })
            .collect()
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use arrow_buffer::ArrowNativeType;

    const REGISTERS: usize = 8;

    pub(super) fn fits_registers<T>(table: &[T]) -> bool {
        matches!(size_of::<T>(), 4 | 8) && size_of_val(table) <= REGISTERS * 64
    }

    /// Looks codes up a vector at a time in a table that is held in registers. Returns the few that are left over.
    #[target_feature(enable = "avx512f")]
    pub(super) fn permute<'a, T: ArrowNativeType>(table: &[T], codes: &'a [u32], out: &mut Vec<T>) -> &'a [u32] {
        assert!(fits_registers(table));
        let lanes = 64 / size_of::<T>();
        let mut registers = [_mm512_setzero_si512(); REGISTERS];
        // SAFETY: the table fits, and native types have no padding.
        unsafe { registers.as_mut_ptr().cast::<u8>().copy_from(table.as_ptr().cast(), size_of_val(table)) };
        let is_small = table.len() <= 2 * lanes;
        let whole = codes.len() / lanes * lanes;
        out.reserve(whole);
        for at in (0..whole).step_by(lanes) {
            // SAFETY: `codes` has a whole vector's worth at `at`, and room was reserved for as many values.
            unsafe {
                let from = codes.as_ptr().add(at);
                let values = if lanes == 16 {
                    let codes = _mm512_loadu_si512(from.cast());
                    let pair = |at: usize| _mm512_permutex2var_epi32(registers[at], codes, registers[at + 1]);
                    let by =
                        |bit, a, b| _mm512_mask_mov_epi32(a, _mm512_test_epi32_mask(codes, _mm512_set1_epi32(bit)), b);
                    if is_small { pair(0) } else { by(64, by(32, pair(0), pair(2)), by(32, pair(4), pair(6))) }
                } else {
                    let codes = _mm512_cvtepu32_epi64(_mm256_loadu_si256(from.cast()));
                    let pair = |at: usize| _mm512_permutex2var_epi64(registers[at], codes, registers[at + 1]);
                    let by =
                        |bit, a, b| _mm512_mask_mov_epi64(a, _mm512_test_epi64_mask(codes, _mm512_set1_epi64(bit)), b);
                    if is_small { pair(0) } else { by(32, by(16, pair(0), pair(2)), by(16, pair(4), pair(6))) }
                };
                _mm512_storeu_si512(out.as_mut_ptr().add(out.len() + at).cast(), values);
            }
        }
        // SAFETY: the loop wrote `whole` values, and any bits are a valid native value.
        unsafe { out.set_len(out.len() + whole) };
        &codes[whole..]
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub(in crate::kernels) fn random_codes(random: &mut fastrand::Rng, entries: u32) -> Codes {
        Codes { codes: (0..300).map(|_| random.u32(..entries)).collect(), greatest: entries - 1 }
    }

    fn check<T: ArrowNativeType>(codes: &Codes, table: &[T]) {
        let expected: Vec<_> = codes.codes[3..].iter().map(|&code| table[code as usize]).collect();
        for simd in Simd::all() {
            let mut values = codes.look_up(simd, table, 3..290);
            values.extend(codes.look_up_at(table, &(1290..1300).collect::<Vec<_>>(), 1000));
            assert_eq!(values, expected, "{simd:?}, {} entries", table.len());
        }
    }

    #[test]
    fn lookups_match_indexing_for_every_size_of_table() {
        let mut random = fastrand::Rng::with_seed(3);
        for entries in 1..140 {
            let codes = random_codes(&mut random, entries);
            check(&codes, &(0..entries).map(|_| random.u32(..)).collect::<Vec<_>>());
            check(&codes, &(0..entries).map(|_| random.u64(..)).collect::<Vec<_>>());
        }
    }
}

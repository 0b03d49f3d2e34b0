//! The dictionary codes of one page, and looking them up.

use arrow_buffer::{ArrowNativeType, BooleanBuffer, ScalarBuffer};

use super::expand::expand;
use super::hybrid::decode_hybrid;
use super::{Level, Simd};
use crate::rows::Rows;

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

    /// The codes of some rows, which are numbered so that the page starts at `first_row`.
    pub(crate) fn select(&self, simd: Simd, rows: Rows<'_>, first_row: u32) -> Self {
        let rows = match rows {
            Rows::Dense { start, .. } => {
                return Self { codes: self.codes.slice((start - first_row) as usize, rows.len()), ..*self };
            }
            Rows::Sparse(rows) => rows,
        };
        let (codes, mut picked) = (&self.codes[..], Vec::with_capacity(rows.len()));
        let rest = match simd.0 {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: `simd` proves that the processor has the instructions.
            Level::Avx512 if x86::are_close(rows) => unsafe { x86::pick(codes, rows, first_row, &mut picked) },
            _ => rows,
        };
        picked.extend(rest.iter().map(move |row| codes[(row - first_row) as usize]));
        Self { codes: picked.into(), ..*self }
    }

    pub(crate) fn look_up<T: ArrowNativeType>(&self, simd: Simd, table: &[T]) -> Vec<T> {
        let (table, mut values) = (&table[..=self.greatest()], Vec::with_capacity(self.codes.len()));
        let rest = match simd.0 {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: `simd` proves that the processor has the instructions.
            Level::Avx512 if x86::fits_registers(table) => unsafe { x86::permute(table, &self.codes, &mut values) },
            _ => &self.codes,
        };
        // SAFETY: no code exceeds `greatest`, which `table` reaches.
        values.extend(rest.iter().map(move |&code| unsafe { *table.get_unchecked(code as usize) }));
        values
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;
    use std::mem::transmute;

    use arrow_buffer::ArrowNativeType;

    const REGISTERS: usize = 8;

    /// Whether sixteen rows will nearly always lie within 64.
    pub(super) fn are_close(rows: &[u32]) -> bool {
        matches!(*rows, [first, .., last] if (last - first) as usize * 2 < rows.len() * 5)
    }

    /// Picks sixteen codes at a time out of the 64 that start at the first of them. Returns the rows left over.
    #[target_feature(enable = "avx512f")]
    pub(super) fn pick<'a>(codes: &[u32], rows: &'a [u32], first_row: u32, out: &mut Vec<u32>) -> &'a [u32] {
        let (groups, rest) = rows.as_chunks::<16>();
        out.reserve(rows.len());
        for (group, slots) in groups.iter().zip(out.spare_capacity_mut().as_chunks_mut::<16>().0) {
            let near = codes.get((group[0] - first_row) as usize..).and_then(<[_]>::first_chunk::<64>);
            let picked = match near.filter(|_| group[15] - group[0] < 64) {
                // SAFETY: the arrays are as long as the vectors, and any bits are valid for both.
                Some(near) => unsafe {
                    let near = transmute::<[u32; 64], [__m512i; 4]>(*near);
                    let places = _mm512_sub_epi32(
                        transmute::<[u32; 16], __m512i>(*group),
                        _mm512_set1_epi32(group[0].cast_signed()),
                    );
                    let [low, high] = [0, 2].map(|at| _mm512_permutex2var_epi32(near[at], places, near[at + 1]));
                    transmute::<__m512i, [u32; 16]>(_mm512_mask_mov_epi32(
                        low,
                        _mm512_test_epi32_mask(places, _mm512_set1_epi32(32)),
                        high,
                    ))
                },
                None => {
                    slots
                        .iter_mut()
                        .zip(group)
                        .for_each(|(slot, row)| _ = slot.write(codes[(row - first_row) as usize]));
                    continue;
                }
            };
            slots.write_copy_of_slice(&picked);
        }
        // SAFETY: the loop filled a slot for each row of each group.
        unsafe { out.set_len(out.len() + groups.len() * 16) };
        rest
    }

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

    fn check<T: ArrowNativeType>(codes: &Codes, rows: &[u32], table: &[T]) {
        let expected: Vec<_> = rows.iter().map(|&row| table[codes.codes[row as usize - 1000] as usize]).collect();
        for simd in Simd::all() {
            let values = codes.select(simd, Rows::listed(rows), 1000).look_up(simd, table);
            assert_eq!(values, expected, "{simd:?}, {} entries", table.len());
        }
    }

    #[test]
    fn lookups_match_indexing_for_every_size_of_table() {
        let mut random = fastrand::Rng::with_seed(3);
        for entries in 1..140 {
            let (codes, share) = (random_codes(&mut random, entries), random.f32() * 1.2);
            let rows: Vec<_> = (1003..1300).filter(|_| random.f32() < share).collect();
            check(&codes, &rows, &(0..entries).map(|_| random.u32(..)).collect::<Vec<_>>());
            check(&codes, &rows, &(0..entries).map(|_| random.u64(..)).collect::<Vec<_>>());
        }
    }
}

//! Parquet stores nothing for a null, where Arrow leaves a gap.

use arrow_buffer::BooleanBuffer;

use super::{Level, Simd};

/// Spreads `dense` over the set bits of `valid`, with zeros between. There must be one value for each set bit.
pub(crate) fn expand(simd: Simd, dense: &[u32], valid: &BooleanBuffer) -> Vec<u32> {
    match simd.0 {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: `simd` proves that the processor has the instructions.
        Level::Avx512 => unsafe { avx512(dense, valid) },
        _ => {
            let mut rest = dense;
            let mut spread = vec![0; valid.len()];
            for (start, end) in valid.set_slices() {
                let (run, after) = rest.split_at(end - start);
                spread[start..end].copy_from_slice(run);
                rest = after;
            }
            spread
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,popcnt")]
fn avx512(mut dense: &[u32], valid: &BooleanBuffer) -> Vec<u32> {
    use std::arch::x86_64::*;

    let words = valid.len().div_ceil(64);
    let mut spread = Vec::<u32>::with_capacity(words * 64);
    for (index, word) in valid.bit_chunks().iter_padded().take(words).enumerate() {
        let (run, rest) = dense.split_at(word.count_ones() as usize);
        let mut from = run.as_ptr();
        for quarter in 0..4 {
            let mask = (word >> (quarter * 16)) as u16;
            // SAFETY: the four loads read one value for each bit of `word`, which `run` has, and the stores fill this
            // word's 64 places of the capacity.
            unsafe {
                let values = _mm512_maskz_expandloadu_epi32(mask, from.cast());
                _mm512_storeu_si512(spread.as_mut_ptr().add(index * 64 + quarter * 16).cast(), values);
                from = from.add(mask.count_ones() as usize);
            }
        }
        dense = rest;
    }
    // SAFETY: all `words * 64` places were written.
    unsafe { spread.set_len(valid.len()) };
    spread
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_land_on_the_set_bits() {
        let mut random = fastrand::Rng::with_seed(2);
        for length in 0..200 {
            let expected: Vec<u32> = (0..length).map(|_| if random.bool() { random.u32(1..) } else { 0 }).collect();
            let valid = expected.iter().map(|&value| value != 0).collect();
            let dense: Vec<_> = expected.iter().copied().filter(|&value| value != 0).collect();
            for simd in Simd::all() {
                assert_eq!(expand(simd, &dense, &valid), expected, "{simd:?}");
            }
        }
    }
}

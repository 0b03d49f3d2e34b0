//! Parquet's hybrid of run-length encoding and bit packing, which holds dictionary codes.

use std::cell::OnceCell;
use std::hint::select_unpredictable;
use std::mem::MaybeUninit;

use super::{Level, Simd};
use crate::header::varint;

/// A vector lane holds 32 bits, of which up to 7 are shifted away.
#[cfg(target_arch = "x86_64")]
const MAX_VECTOR_WIDTH: usize = 25;

/// Decodes `count` values of `width` bits, and finds the greatest. `None` if `bytes` does not hold that many.
pub(super) fn decode_hybrid(simd: Simd, bytes: &[u8], width: usize, count: usize) -> Option<(Vec<u32>, u32)> {
    match simd.0 {
        _ if width > 32 => None,
        #[cfg(target_arch = "x86_64")]
        // SAFETY: `simd` proves that the processor has the instructions.
        Level::Avx512 if (1..=MAX_VECTOR_WIDTH).contains(&width) => unsafe { x86::avx512(bytes, width, count) },
        #[cfg(target_arch = "x86_64")]
        // SAFETY: as above.
        Level::Avx2 if (1..=MAX_VECTOR_WIDTH).contains(&width) => unsafe { x86::avx2(bytes, width, count) },
        _ => {
            let unpack = |packed: &[u8; REACH], is_packed: bool, out: &mut Step| {
                for (lane, out) in out.iter_mut().enumerate() {
                    let bit = lane * width * usize::from(is_packed);
                    let word = packed[bit / 8..].first_chunk().map_or(0, |word| u64::from_le_bytes(*word));
                    out.write((word >> (bit % 8) & ((1 << width) - 1)) as u32);
                }
            };
            decode_runs(bytes, width, count, unpack)
        }
    }
}

/// The values that are written at once.
const STEP: usize = 32;
type Step = [MaybeUninit<u32>; STEP];
/// How many bytes a step may look at: that many of the widest values, and one word more.
const REACH: usize = STEP * 4 + 8;

/// `unpack` must initialize all of its output: with packed values, or else with the first value repeated.
///
/// Clustered data alternates between short runs of both kinds, so nothing here branches on the kind. Runs are written
/// in whole steps, and the next run overwrites the excess.
#[inline(always)]
fn decode_runs(
    bytes: &[u8],
    width: usize,
    count: usize,
    unpack: impl Fn(&[u8; REACH], bool, &mut Step),
) -> Option<(Vec<u32>, u32)> {
    let mut values = Vec::new();
    values.try_reserve_exact(count + STEP).ok()?;
    let out: *mut u32 = values.as_mut_ptr();
    let (mut bytes, mut done) = (bytes, 0);
    // Steps look past their run, so the page's last bytes are decoded from a padded copy.
    let tail = OnceCell::new();
    while done < count {
        let header = varint(&mut bytes)?;
        let (is_packed, length) = (header & 1 == 1, (header >> 1) as u32 as usize);
        let mut size = select_unpredictable(is_packed, length * width, width.div_ceil(8));
        let end = count.min(done + select_unpredictable(is_packed, length * 8, length));
        if size + REACH > bytes.len() {
            // Some writers cut the last run short after its last value.
            size = if is_packed { ((end - done) * width).div_ceil(8) } else { size };
            if tail.get().is_some() && size + REACH > bytes.len() || size > bytes.len() {
                return None;
            }
            bytes = tail.get_or_init(|| [bytes, &[0; REACH]].concat());
        }
        let step_size = select_unpredictable(is_packed, width * STEP / 8, 0);
        let mut from = bytes.as_ptr();
        while done < end {
            // SAFETY: a step starts within its run, after which `REACH` bytes follow; and below `count`, after which
            // a step was reserved.
            unsafe { unpack(&*from.cast(), is_packed, &mut *out.add(done).cast()) };
            from = from.wrapping_add(step_size);
            done += STEP;
        }
        bytes = &bytes[size..];
        done = end;
    }
    // SAFETY: each run has written everything from where the one before it ended, and the last ended at `count`.
    unsafe { values.set_len(count) };
    let greatest = values.iter().fold(0, |greatest, &value| value.max(greatest));
    Some((values, greatest))
}

/// Both kernels shuffle the four bytes that hold each value into its lane, then shift and mask.
#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::decode_runs;

    #[target_feature(enable = "avx512vbmi,bmi2")]
    pub(super) fn avx512(bytes: &[u8], width: usize, count: usize) -> Option<(Vec<u32>, u32)> {
        let lanes = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
        let bits = _mm512_mullo_epi32(lanes, _mm512_set1_epi32(width as i32));
        let first_bytes = _mm512_mullo_epi32(_mm512_srli_epi32::<3>(bits), _mm512_set1_epi32(0x0101_0101));
        let shuffle = _mm512_add_epi32(first_bytes, _mm512_set1_epi32(0x0302_0100));
        let shifts = _mm512_and_si512(bits, _mm512_set1_epi32(7));
        let mask = _mm512_set1_epi32((1 << width) - 1);
        let layouts = [(_mm512_set1_epi32(0x0302_0100), _mm512_setzero_si512()), (shuffle, shifts)];
        decode_runs(bytes, width, count, |packed, is_packed, out| {
            let (shuffle, shifts) = layouts[usize::from(is_packed)];
            for group in 0..2 {
                // SAFETY: with `width` at most 25, the loads end by byte 50 + 64, within reach. `out` is two vectors.
                unsafe {
                    let start = packed.as_ptr().add(group * 2 * width * usize::from(is_packed));
                    let words = _mm512_permutexvar_epi8(shuffle, _mm512_loadu_si512(start.cast()));
                    let values = _mm512_and_si512(_mm512_srlv_epi32(words, shifts), mask);
                    _mm512_storeu_si512(out.as_mut_ptr().add(group * 16).cast(), values);
                }
            }
        })
    }

    #[target_feature(enable = "avx2,bmi2")]
    pub(super) fn avx2(bytes: &[u8], width: usize, count: usize) -> Option<(Vec<u32>, u32)> {
        // A shuffle cannot cross the halves of a vector, so the upper four values are loaded from their own first byte.
        let upper = width / 2;
        let bit = |lane: usize| (lane * width - lane / 4 * upper * 8) as i32;
        let bits = _mm256_setr_epi32(bit(0), bit(1), bit(2), bit(3), bit(4), bit(5), bit(6), bit(7));
        let first_bytes = _mm256_mullo_epi32(_mm256_srli_epi32::<3>(bits), _mm256_set1_epi32(0x0101_0101));
        let shuffle = _mm256_add_epi32(first_bytes, _mm256_set1_epi32(0x0302_0100));
        let shifts = _mm256_and_si256(bits, _mm256_set1_epi32(7));
        let mask = _mm256_set1_epi32((1 << width) - 1);
        let layouts = [(_mm256_set1_epi32(0x0302_0100), _mm256_setzero_si256(), 0, 0), (shuffle, shifts, width, upper)];
        decode_runs(bytes, width, count, |packed, is_packed, out| {
            let (shuffle, shifts, group_size, upper) = layouts[usize::from(is_packed)];
            for group in 0..4 {
                // SAFETY: with `width` at most 25, the loads end by byte 75 + 12 + 16, within reach. `out` is four vectors.
                unsafe {
                    let start = packed.as_ptr().add(group * group_size);
                    let words =
                        _mm256_shuffle_epi8(_mm256_loadu2_m128i(start.add(upper).cast(), start.cast()), shuffle);
                    let values = _mm256_and_si256(_mm256_srlv_epi32(words, shifts), mask);
                    _mm256_storeu_si256(out.as_mut_ptr().add(group * 8).cast(), values);
                }
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Random runs, encoded bit by bit as the format describes them, and the values that they stand for.
    fn random_runs(random: &mut fastrand::Rng, width: usize) -> (Vec<u8>, Vec<u32>) {
        let (mut bytes, mut values) = (Vec::new(), Vec::new());
        for _ in 0..random.usize(1..12) {
            let length = random.u8(1..40);
            if random.bool() {
                let value = random.u64(..1 << width) as u32;
                bytes.push(length << 1);
                bytes.extend(&value.to_le_bytes()[..width.div_ceil(8)]);
                values.extend(std::iter::repeat_n(value, length.into()));
            } else {
                let run: Vec<_> = (0..usize::from(length) * 8).map(|_| random.u64(..1 << width) as u32).collect();
                let bits: Vec<_> =
                    run.iter().flat_map(|value| (0..width).map(move |bit| (value >> bit & 1) as u8)).collect();
                bytes.push(length << 1 | 1);
                bytes.extend(bits.chunks(8).map(|bits| bits.iter().rfold(0, |byte, bit| byte << 1 | bit)));
                values.extend(run);
            }
        }
        (bytes, values)
    }

    #[test]
    fn every_width_decodes_at_every_level() {
        let mut random = fastrand::Rng::with_seed(1);
        for width in (0..=32).cycle().take(200) {
            let (bytes, values) = random_runs(&mut random, width);
            let wanted = &values[..values.len().saturating_sub(random.usize(..8)).max(1)];
            for simd in Simd::all() {
                let expected = Some((wanted.to_vec(), *wanted.iter().max().unwrap()));
                assert_eq!(decode_hybrid(simd, &bytes, width, wanted.len()), expected, "{simd:?}, width {width}");
                assert_eq!(decode_hybrid(simd, &bytes, width, values.len() + 1), None);
            }
        }
    }
}

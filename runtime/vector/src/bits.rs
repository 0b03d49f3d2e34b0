//! Bitmaps: making them from tests, and turning them into positions.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_buffer::{BooleanBuffer, Buffer};

use crate::simd::push_set_positions;
use crate::{Vector, vectorized};

/// One bit for each value. `test` should be free of branches, so that the loop becomes vector compares.
#[inline]
pub fn pack_bits<T: Copy>(values: &[T], test: impl Fn(T) -> bool) -> BooleanBuffer {
    pack_bits_of_pairs(values, values, |value, _| test(value))
}

/// One bit for each pair of values.
#[inline]
pub fn pack_bits_of_pairs<A: Copy, B: Copy>(left: &[A], right: &[B], test: impl Fn(A, B) -> bool) -> BooleanBuffer {
    debug_assert_eq!(left.len(), right.len());
    let ((left_blocks, left_rest), (right_blocks, right_rest)) = (left.as_chunks::<64>(), right.as_chunks::<64>());
    let mut words = vec![0u64; left_blocks.len() + 1];
    vectorized(
        #[inline(always)]
        || {
            for ((word, left), right) in words.iter_mut().zip(left_blocks).zip(right_blocks) {
                let mut bytes = [0u8; 64];
                for lane in 0..64 {
                    bytes[lane] = u8::from(test(left[lane], right[lane]));
                }
                *word = bits_of_bytes(&bytes);
            }
        },
    );
    for (bit, (&left, &right)) in left_rest.iter().zip(right_rest).enumerate() {
        words[left_blocks.len()] |= u64::from(test(left, right)) << bit;
    }
    BooleanBuffer::new(Buffer::from_vec(words), 0, left.len())
}

/// Packs 64 bytes that are each 0 or 1. The multiplication moves the low bit of eight bytes into the top byte.
#[inline(always)]
fn bits_of_bytes(bytes: &[u8; 64]) -> u64 {
    let mut word = 0;
    for (index, eight) in bytes.as_chunks::<8>().0.iter().enumerate() {
        word |= (u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) << (8 * index);
    }
    word
}

/// The positions of the set bits, in order.
pub fn set_positions(bits: &BooleanBuffer) -> Vec<u32> {
    let mut positions = Vec::with_capacity(bits.count_set_bits() + 64);
    push_set_positions(bits.bit_chunks().iter_padded(), &mut positions);
    positions
}

/// The rows of a boolean column that are true, and so neither false nor null.
pub fn true_bits(condition: &Vector) -> BooleanBuffer {
    let array = condition.flatten();
    let Some(booleans) = array.as_boolean_opt() else { return BooleanBuffer::new_unset(array.len()) };
    match booleans.nulls() {
        Some(nulls) => booleans.values() & nulls.inner(),
        None => booleans.values().clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packing_and_positions_match_plain_loops() {
        let mut random = fastrand::Rng::with_seed(1);
        for len in [0, 1, 63, 64, 65, 1000] {
            for threshold in [0, 3, 50, 100] {
                let values: Vec<u8> = (0..len).map(|_| random.u8(..100)).collect();
                let bits = pack_bits(&values, |value| value < threshold);
                assert_eq!(bits, values.iter().map(|&value| value < threshold).collect::<BooleanBuffer>());
                let sliced = bits.slice(len / 3, len - len / 3);
                assert_eq!(set_positions(&sliced), sliced.set_indices_u32().collect::<Vec<_>>());
            }
        }
    }
}

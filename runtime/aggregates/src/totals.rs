//! Sums and counts of a batch that has few groups.
//!
//! With few groups, neighbouring rows often add to the same slot, and each must wait for the store of the one before.
//! So the fewest are summed in registers, one masked pass for each, and the rest in several copies of the slots.

use firesteel_vector::vectorized;

/// Up to this many groups, a pass for each is quicker than one pass that stores.
const MASKED: usize = 4;
/// The most groups that these kernels take.
pub(crate) const FEW: usize = 64;
const COPIES: usize = 4;

/// Whether a batch is long enough to repay the set-up.
pub(crate) fn pays(groups: usize, rows: usize) -> bool {
    groups <= FEW && rows >= FEW * COPIES
}

/// Each group's number of rows.
pub(crate) fn counts(ids: &[u32], groups: usize) -> [u32; FEW] {
    let mut counts = [0; FEW];
    match groups {
        1 => counts[0] = ids.len() as u32,
        _ if groups <= 2 * MASKED => vectorized(
            #[inline(always)]
            || {
                for (count, group) in counts[..groups].iter_mut().zip(0..) {
                    *count = ids.iter().fold(0, |count, &id| count + u32::from(id == group));
                }
            },
        ),
        _ => counts = striped(ids, ids, |count, _| count + 1, |a, b| a + b),
    }
    counts
}

/// Each group's sum. The caller has made sure that none overflows.
pub(crate) fn sums(ids: &[u32], groups: usize, values: &[i64]) -> [i64; FEW] {
    if groups > MASKED {
        return striped(ids, values, i64::wrapping_add, i64::wrapping_add);
    }
    let mut sums = [0; FEW];
    vectorized(
        #[inline(always)]
        || {
            let all = values.iter().fold(0, |sum: i64, &value| sum.wrapping_add(value));
            sums[0] = all;
            for group in 1..groups {
                let masked = values.iter().zip(ids).map(|(&value, &id)| if id == group as u32 { value } else { 0 });
                sums[group] = masked.fold(0, i64::wrapping_add);
                sums[0] = sums[0].wrapping_sub(sums[group]);
            }
        },
    );
    sums
}

pub(crate) fn float_sums(ids: &[u32], groups: usize, values: &[f64]) -> [f64; FEW] {
    if groups > 1 {
        return striped(ids, values, |sum, value| sum + value, |a, b| a + b);
    }
    let (blocks, rest) = values.as_chunks::<16>();
    let lanes = blocks.iter().fold([0.0; 16], |lanes, block| std::array::from_fn(|lane| lanes[lane] + block[lane]));
    let mut sums = [0.0; FEW];
    sums[0] = lanes.iter().chain(rest).sum();
    sums
}

#[inline(always)]
fn striped<V: Copy, T: Copy + Default>(
    ids: &[u32],
    values: &[V],
    add: impl Fn(T, V) -> T,
    merge: impl Fn(T, T) -> T,
) -> [T; FEW] {
    let mut slots = [[T::default(); COPIES]; FEW];
    let ((id_blocks, last_ids), (value_blocks, last_values)) =
        (ids.as_chunks::<COPIES>(), values.as_chunks::<COPIES>());
    let mut add_block = |ids: &[u32], values: &[V]| {
        for (copy, (&id, &value)) in ids.iter().zip(values).enumerate() {
            let slot = &mut slots[id as usize % FEW][copy % COPIES];
            *slot = add(*slot, value);
        }
    };
    id_blocks.iter().zip(value_blocks).for_each(|(ids, values)| add_block(ids, values));
    add_block(last_ids, last_values);
    slots.map(|copies| copies.into_iter().fold(T::default(), &merge))
}

/// No value is further from zero than this.
pub(crate) fn magnitude_bound(values: &[i64]) -> u64 {
    vectorized(
        #[inline(always)]
        || values.iter().fold(0, |bits, value| bits | (value ^ (value >> 63)) as u64) + 1,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn totals_match_a_plain_loop() {
        let mut random = fastrand::Rng::with_seed(3);
        for (groups, rows) in [(1, 300), (2, 257), (4, 1001), (5, 999), (9, 4096), (64, 258)] {
            let ids: Vec<u32> = (0..rows).map(|_| random.u32(..groups as u32)).collect();
            let values: Vec<i64> = (0..rows).map(|_| random.i64(-1 << 30..1 << 30)).collect();
            let (mut plain_counts, mut plain_sums) = ([0; FEW], [0; FEW]);
            for (&id, value) in ids.iter().zip(&values) {
                plain_counts[id as usize] += 1;
                plain_sums[id as usize] += value;
            }
            let floats: Vec<f64> = values.iter().map(|&value| value as f64).collect();
            assert_eq!(counts(&ids, groups), plain_counts);
            assert_eq!(sums(&ids, groups, &values), plain_sums);
            assert_eq!(float_sums(&ids, groups, &floats), plain_sums.map(|sum| sum as f64));
            assert!(values.iter().all(|value| value.unsigned_abs() <= magnitude_bound(&values)));
        }
    }
}

//! A set of integers as a bitmap over their range, which also numbers them.

use std::sync::OnceLock;

use arrow_buffer::{BooleanBuffer, NullBuffer};
use firesteel_vector::{pack_bits, vectorized};

use crate::keys::{Integers, NOT_FOUND, integer_range, widen, with_integers};

pub(super) struct DenseSet {
    pub min: i64,
    pub max: i64,
    pub len: usize,
    /// Ends with an empty word, where every value outside the range is looked up.
    words: Vec<u64>,
    /// How many members lie before each word.
    ranks: OnceLock<Vec<u32>>,
}

/// A bitmap this long stays in L2, however few its members.
const ALWAYS_DENSE: u64 = 1 << 23;
/// At this sparseness the bitmap and its ranks are about as large as a hash table.
const MAX_BITS_PER_VALUE: u64 = 256;
/// Clearing and counting the bitmap must not dwarf a join of a few rows.
const BITS_WORTH_A_VALUE: u64 = 1 << 18;

impl DenseSet {
    /// `None` if the values are too far apart.
    pub fn of(integers: &Integers, nulls: Option<&NullBuffer>) -> Option<Self> {
        let (min, max) = integer_range(integers, nulls).unwrap_or((0, 0));
        let count = with_integers!(integers, values => values.len() as u64);
        if max.abs_diff(min) > (MAX_BITS_PER_VALUE * count).max(ALWAYS_DENSE.min(BITS_WORTH_A_VALUE * count)) {
            return None;
        }
        let mut words = vec![0u64; (max.abs_diff(min) / 64 + 2) as usize];
        let mut add = |value: i64| words[(value.abs_diff(min) / 64) as usize] |= 1 << (value.abs_diff(min) % 64);
        with_integers!(integers, values => match nulls {
            Some(nulls) => nulls.valid_indices().for_each(|row| add(widen(values[row]))),
            None => values.iter().for_each(|&value| add(widen(value))),
        });
        let len = vectorized(
            #[inline(always)]
            || words.iter().map(|word| word.count_ones() as usize).sum(),
        );
        Some(Self { min, max, len, words, ranks: OnceLock::new() })
    }

    pub fn memory(&self) -> usize {
        self.words.len() * (size_of::<u64>() + size_of::<u32>())
    }

    pub fn contains(&self, integers: &Integers) -> BooleanBuffer {
        let (words, min) = (&self.words[..], self.min);
        let Some(last) = words.len().checked_sub(1) else { return BooleanBuffer::new_unset(0) };
        with_integers!(integers, values => pack_bits(values, |value| {
            let offset = widen(value).wrapping_sub(min).cast_unsigned();
            words[((offset / 64) as usize).min(last)] >> (offset % 64) & 1 == 1
        }))
    }

    /// Whether a member may lie from `low` to `high`. The answer is by whole words.
    pub fn may_intersect(&self, low: i64, high: i64) -> bool {
        let (low, high) = (low.max(self.min), high.min(self.max));
        let word = |value: i64| (value.abs_diff(self.min) / 64) as usize;
        low <= high && self.words[word(low)..=word(high)].iter().any(|&bits| bits != 0)
    }

    /// For each value, how many members are less than it; or [`NOT_FOUND`] if it is not one.
    pub fn ranks_of(&self, integers: &Integers) -> Vec<u32> {
        let (words, min, len) = (&self.words[..], self.min, self.len as u64);
        let offset = move |value: i64| value.wrapping_sub(min).cast_unsigned();
        let mut found = vec![0; with_integers!(integers, values => values.len())];
        if self.max.abs_diff(min) + 1 == len {
            let rank = move |value| if offset(value) < len { offset(value) as u32 } else { NOT_FOUND };
            with_integers!(integers, values => vectorized(#[inline(always)] || {
                found.iter_mut().zip(values).for_each(|(found, &value)| *found = rank(widen(value)));
            }));
            return found;
        }
        let ranks = &self.ranks.get_or_init(|| running_counts(words))[..words.len()];
        let Some(last) = words.len().checked_sub(1) else { return found };
        with_integers!(integers, values => vectorized(#[inline(always)] || {
            for (found, &value) in found.iter_mut().zip(values) {
                let (word, bit) = (((offset(widen(value)) / 64) as usize).min(last), offset(widen(value)) % 64);
                let rank = ranks[word] + (words[word] & ((1 << bit) - 1)).count_ones();
                *found = rank | ((words[word] >> bit & 1) as u32).wrapping_sub(1);
            }
        }));
        found
    }
}

fn running_counts(words: &[u64]) -> Vec<u32> {
    let mut counts = vec![0; words.len()];
    vectorized(
        #[inline(always)]
        || {
            let mut before = 0;
            for (count, word) in counts.iter_mut().zip(words) {
                *count = before;
                before += word.count_ones();
            }
        },
    );
    counts
}

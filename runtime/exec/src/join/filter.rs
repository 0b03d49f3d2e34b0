//! A join table's keys as filters for the scans that feed its probe.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef};
use arrow_buffer::BooleanBuffer;
use firesteel_diagnostic::Result;
use firesteel_physical::{ColumnStatistics, FilterKind, ScanFilter};
use firesteel_types::{DataType, Value};
use firesteel_vector::{Batch, Vector, pack_bits};

use super::dense_set::DenseSet;
use crate::keys::{Integers, hash_rows};

/// The values of one key.
#[derive(Clone)]
pub(super) enum KeySet {
    Exact(Arc<DenseSet>),
    /// Four bits of one word for each value.
    Bloom(Arc<[u64]>),
}

/// Past this, a Bloom filter misses the cache as often as the table that it guards.
const MAX_BLOOM_VALUES: usize = 1 << 21;
const VALUES_PER_BLOOM_WORD: usize = 4;
/// A filter that is expected to keep more than this share of rows is not worth testing.
const MAX_USEFUL_DENSITY: f64 = 0.9;

impl KeySet {
    pub fn of(key: &Vector, data_type: &DataType) -> Option<Self> {
        let array = key.flatten();
        if let Some(set) = dense_set(&array, data_type) {
            return Some(Self::Exact(Arc::new(set)));
        }
        if array.len() > MAX_BLOOM_VALUES {
            return None;
        }
        let mut words = vec![0; (array.len() / VALUES_PER_BLOOM_WORD).next_power_of_two()];
        for hash in hash_rows(&[Vector::Flat(array)], key.len()) {
            let (word, bits) = bloom_bits(hash, words.len());
            words[word] |= bits;
        }
        Some(Self::Bloom(words.into()))
    }

    /// `None` if the set holds nearly all that the column does.
    pub fn into_filter(self, column: usize, statistics: &ColumnStatistics) -> Option<Arc<dyn ScanFilter>> {
        if let (Self::Exact(set), Some((low, high))) = (&self, integer_bounds(statistics))
            && set.min <= low.saturating_add((high.abs_diff(low) / 20).cast_signed())
            && set.max >= high.saturating_sub((high.abs_diff(low) / 20).cast_signed())
            && set.len as f64 > MAX_USEFUL_DENSITY * set.max.abs_diff(set.min) as f64
            && set.len as f64 > MAX_USEFUL_DENSITY * (high.abs_diff(low) as f64 + 1.0)
        {
            return None;
        }
        Some(Arc::new(KeyFilter { set: self, columns: [column] }))
    }
}

/// Floats are left out because their statistics are not in the terms of their integer forms.
pub(super) fn dense_set(array: &ArrayRef, data_type: &DataType) -> Option<DenseSet> {
    DenseSet::of(&Integers::of(array).filter(|_| !data_type.is_floating())?, array.nulls())
}

#[inline]
fn bloom_bits(hash: u64, words: usize) -> (usize, u64) {
    let bit = |shift: u32| 1 << ((hash >> shift) % 64);
    ((hash >> 32) as usize & (words - 1), bit(0) | bit(6) | bit(12) | bit(18))
}

fn integer_bounds(statistics: &ColumnStatistics) -> Option<(i64, i64)> {
    let integer = |bound: &Option<Value>| bound.as_ref()?.as_int();
    Some((integer(&statistics.min)?, integer(&statistics.max)?))
}

struct KeyFilter {
    set: KeySet,
    columns: [usize; 1],
}

impl ScanFilter for KeyFilter {
    fn kind(&self) -> FilterKind {
        FilterKind::Optional
    }

    fn columns(&self) -> &[usize] {
        &self.columns
    }

    fn test(&self, batch: &Batch) -> Result<BooleanBuffer> {
        let array = batch.columns[0].flatten();
        let found = match &self.set {
            KeySet::Exact(set) => {
                Integers::of(&array).map_or_else(|| BooleanBuffer::new_set(batch.rows), |values| set.contains(&values))
            }
            KeySet::Bloom(words) => pack_bits(&hash_rows(&[Vector::Flat(array.clone())], batch.rows), |hash| {
                let (word, bits) = bloom_bits(hash, words.len());
                words[word] & bits == bits
            }),
        };
        Ok(array.nulls().map_or_else(|| found.clone(), |nulls| &found & nulls.inner()))
    }

    fn may_pass(&self, statistics: &[ColumnStatistics]) -> bool {
        match (&self.set, statistics.first().and_then(integer_bounds)) {
            (KeySet::Exact(set), Some((low, high))) => set.may_intersect(low, high),
            _ => true,
        }
    }
}

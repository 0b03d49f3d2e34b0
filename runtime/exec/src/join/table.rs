//! The build side of a join: its rows, and which of them have each key.

use std::sync::{Arc, OnceLock};

use arrow_array::Array;
use arrow_buffer::NullBuffer;
use firesteel_diagnostic::Result;
use firesteel_physical::{ColumnStatistics, JoinKey, ScanFilter};
use firesteel_types::DataType;
use firesteel_vector::{Batch, Vector};

use super::buckets::Buckets;
use super::dense_set::DenseSet;
use super::filter::{KeySet, dense_set};
use crate::Runtime;
use crate::collect::Rows;
use crate::keys::{Integers, KeyTable, NOT_FOUND};
use crate::memory::Reservation;

pub(crate) struct JoinTable {
    pub(super) rows: Batch,
    keys: Vec<JoinKey>,
    key_types: Vec<DataType>,
    index: Index,
    /// Made on first use: a semi join asks only whether a bucket exists.
    buckets: OnceLock<Buckets>,
    key_sets: Vec<OnceLock<Option<KeySet>>>,
    _reservation: Reservation,
}

/// From a key to its bucket.
enum Index {
    Dense(Arc<DenseSet>),
    /// With the bucket of each row.
    Hashed(Box<KeyTable>, Vec<u32>),
}

impl JoinTable {
    /// About what the index takes for each row, at most.
    pub const INDEX_BYTES: usize = 32;

    pub fn build(rows: Rows, keys: &[JoinKey], types: &[DataType], runtime: &Runtime) -> Result<Self> {
        let (rows, mut reservation) = rows.into_batch(types, &runtime.workers)?;
        let key_types: Vec<_> = keys.iter().map(|key| types[key.column].clone()).collect();
        let columns: Vec<_> = keys.iter().map(|key| rows.columns[key.column].clone()).collect();
        let dense = match keys {
            [JoinKey { null_safe: false, .. }] => dense_set(&columns[0].flatten(), &key_types[0]),
            _ => None,
        };
        let (index, index_bytes) = match dense {
            Some(set) => {
                let bytes = set.memory();
                (Index::Dense(Arc::new(set)), bytes)
            }
            None => {
                let mut table = KeyTable::new(&key_types);
                let (buckets, _) = table.insert(&columns, rows.rows);
                let bytes = table.memory();
                (Index::Hashed(Box::new(table), buckets), bytes)
            }
        };
        reservation.grow(index_bytes + 2 * size_of::<u32>() * rows.rows)?;
        let key_sets = keys.iter().map(|_| OnceLock::new()).collect();
        Ok(Self {
            rows,
            keys: keys.to_vec(),
            key_types,
            index,
            buckets: OnceLock::new(),
            key_sets,
            _reservation: reservation,
        })
    }

    /// A filter for a scanned `column` that must equal one of the keys, if one is worth having.
    pub fn scan_filter(&self, key: usize, column: usize, statistics: &ColumnStatistics) -> Option<Arc<dyn ScanFilter>> {
        let set = self.key_sets[key].get_or_init(|| match &self.index {
            Index::Dense(set) => Some(KeySet::Exact(set.clone())),
            Index::Hashed(..) => KeySet::of(self.key(key), &self.key_types[key]),
        });
        set.clone()?.into_filter(column, statistics)
    }

    pub(super) fn key(&self, key: usize) -> &Vector {
        &self.rows.columns[self.keys[key].column]
    }

    /// The bucket of each row of `keys`, or [`NOT_FOUND`].
    pub(super) fn lookup(&self, keys: &[Vector], rows: usize) -> Vec<u32> {
        let (mut buckets, nulls) = match &self.index {
            Index::Dense(set) => {
                let array = keys[0].flatten();
                (Integers::of(&array).map_or_else(Vec::new, |values| set.ranks_of(&values)), array.nulls().cloned())
            }
            Index::Hashed(table, _) => {
                let strict = keys.iter().zip(&self.keys).filter(|(_, key)| !key.null_safe);
                let nulls =
                    strict.fold(None, |all, (column, _)| NullBuffer::union(all.as_ref(), column.nulls().as_ref()));
                (table.find(keys, rows), nulls)
            }
        };
        if let Some(nulls) = nulls {
            (!nulls.inner()).set_indices().for_each(|row| buckets[row] = NOT_FOUND);
        }
        buckets
    }

    pub(super) fn buckets(&self) -> &Buckets {
        self.buckets.get_or_init(|| match &self.index {
            Index::Dense(set) => Buckets::of(&self.lookup(std::slice::from_ref(self.key(0)), self.rows.rows), set.len),
            Index::Hashed(table, of_rows) => Buckets::of(of_rows, table.len()),
        })
    }
}

//! Hashes of values, the same on every thread, and splitting rows by them.

use std::hash::BuildHasher;

use arrow_array::cast::AsArray;
use arrow_array::types::Decimal128Type;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::Buffer;
use firesteel_vector::{Batch, RowKeys, Vector, as_binary_views, view_bytes};
use foldhash::fast::FixedState;

use super::Integers;

/// State is split this many ways: enough that a part of millions of groups stays in cache.
pub(crate) const PARTITIONS: usize = 64;

/// Folds `word` into `hash` with one wide multiplication.
#[inline]
pub(super) fn mix(hash: u64, word: u64) -> u64 {
    let product = u128::from(hash ^ word ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

/// A short string lies whole in its view, padded with zeros.
#[inline]
pub(super) fn hash_view(view: &u128, buffers: &[Buffer]) -> u64 {
    if *view as u32 <= 12 {
        mix(mix(0, *view as u64), (view >> 64) as u64)
    } else {
        hash_bytes(view_bytes(view, buffers))
    }
}

#[inline]
fn hash_bytes(bytes: &[u8]) -> u64 {
    FixedState::default().hash_one(bytes)
}

/// Rows that group together hash alike, whatever their encoding.
pub(crate) fn hash_rows(columns: &[Vector], rows: usize) -> Vec<u64> {
    let mut hashes = vec![0; rows];
    for column in columns {
        let array = column.flatten();
        let mut words = words_of(&array);
        if let Some(nulls) = array.logical_nulls() {
            (!nulls.inner()).set_indices().for_each(|row| words[row] = 0);
        }
        // The rotation keeps these hashes apart from those of the table that each partition goes on to fill.
        hashes.iter_mut().zip(words).for_each(|(hash, word)| *hash = mix(mix(*hash, word).rotate_left(29), 0));
    }
    hashes
}

fn words_of(array: &ArrayRef) -> Vec<u64> {
    if let Some(integers) = Integers::of(array) {
        integers.into_vec().into_iter().map(i64::cast_unsigned).collect()
    } else if let Some(wide) = array.as_primitive_opt::<Decimal128Type>() {
        wide.values().iter().map(|&digits| digits as u64 ^ mix(0, (digits >> 64) as u64)).collect()
    } else if let Some(strings) = as_binary_views(array) {
        strings.views().iter().map(|view| hash_view(view, strings.data_buffers())).collect()
    } else {
        RowKeys::of(array).iter().map(hash_bytes).collect()
    }
}

/// Which of the [`PARTITIONS`] each row falls in.
pub(crate) fn hash_parts(keys: &[Vector], rows: usize) -> Vec<u8> {
    hash_rows(keys, rows).into_iter().map(|hash| (hash % PARTITIONS as u64) as u8).collect()
}

/// Splits `batch` into [`PARTITIONS`], given the part of each row. Each part keeps its rows' order.
pub(crate) fn partition(batch: &Batch, parts: &[u8]) -> impl Iterator<Item = Batch> + use<> {
    let mut ends = [0; PARTITIONS];
    parts.iter().for_each(|&part| ends[usize::from(part)] += 1);
    let sizes = ends;
    let mut start = 0;
    for end in &mut ends {
        (*end, start) = (start, start + *end);
    }
    let mut order = vec![0; batch.rows];
    for (&part, row) in parts.iter().zip(0..) {
        order[ends[usize::from(part)]] = row;
        ends[usize::from(part)] += 1;
    }
    let mut sorted = batch.select(&order.into());
    for column in sorted.columns.iter_mut().filter(|column| matches!(column, Vector::Dictionary { .. })) {
        *column = Vector::Flat(column.flatten());
    }
    ends.into_iter().zip(sizes).map(move |(end, size)| sorted.slice(end - size, size))
}

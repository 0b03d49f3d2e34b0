//! The orders in which Spark's hash tables hold values.
//!
//! SQL promises no order for `collect_set`, nor which of several modes wins. But Spark's answer follows from the values
//! alone, and users compare against it.

use arrow_array::ArrayRef;
use firesteel_binding::hash::{Algorithm, Murmur3, SEED};
use firesteel_binding::rows::{Read, doubles, longs};
use firesteel_types::DataType;
use firesteel_vector::Vector;

/// Each value's `hashCode`, for the types where that is simple. With `as_scala`, a number hashes as the narrowest type
/// that holds it does.
pub(crate) fn hash_codes(values: &ArrayRef, data_type: &DataType, as_scala: bool) -> Option<Vec<u32>> {
    let column = Vector::Flat(values.clone());
    let fold = |bits: i64| (bits ^ (bits >> 32)) as u32;
    let long = |value: i64| if as_scala && i32::try_from(value).is_ok() { value as u32 } else { fold(value) };
    Some(match data_type {
        DataType::Boolean => bool::column(&column).iter().map(|value| if value { 1231 } else { 1237 }).collect(),
        DataType::Byte | DataType::Short | DataType::Int | DataType::Date | DataType::YearMonthInterval(_) => {
            longs(&column).iter().map(|&value| value as u32).collect()
        }
        DataType::Long | DataType::Timestamp | DataType::TimestampNtz | DataType::DayTimeInterval(_) => {
            longs(&column).iter().copied().map(long).collect()
        }
        DataType::Float | DataType::Double => {
            let code = |&value: &f64| match value {
                _ if as_scala && value as i64 as f64 == value => long(value as i64),
                _ if *data_type == DataType::Float || (as_scala && f64::from(value as f32) == value) => {
                    (value as f32).to_bits()
                }
                _ => fold(value.to_bits() as i64),
            };
            doubles(&column).iter().map(code).collect()
        }
        DataType::String => {
            let strings = <&[u8]>::column(&column);
            (0..column.len()).map(|row| Murmur3::hash(<&[u8]>::get(&strings, row), SEED) as u32).collect()
        }
        _ => return None,
    })
}

/// Where Scala's mutable `HashSet` of `count` values holds one: its bucket, and its place in the bucket's chain.
pub(crate) fn place_in_set(code: u32, count: usize) -> (usize, i32) {
    let (spread, buckets) = (code ^ code >> 16, (count * 4 / 3 + 1).next_power_of_two().max(16));
    (spread as usize & (buckets - 1), spread as i32)
}

/// The slot that Spark's `OpenHashSet` of `count` values tries first.
pub(crate) fn place_in_open_set(code: u32, count: usize) -> usize {
    Murmur3::hash(&code.to_le_bytes(), 0) as usize & ((count * 10).div_ceil(7).next_power_of_two().max(64) - 1)
}

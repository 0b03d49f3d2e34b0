//! Spark's hashes of values, to the bit. Each value's hash seeds the next, and a null leaves the seed as it is.

use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;
use firesteel_types::{CalendarInterval, DataType};
use firesteel_vector::Vector;

use crate::lists::Lists;
use crate::rows::Read;

pub const SEED: u64 = 42;

pub trait Algorithm: 'static {
    fn hash(bytes: &[u8], seed: u64) -> u64;
}

pub struct XxHash64;

impl Algorithm for XxHash64 {
    #[inline(always)]
    fn hash(bytes: &[u8], seed: u64) -> u64 {
        twox_hash::XxHash64::oneshot(seed, bytes)
    }
}

/// Murmur3 in 32 bits, but for the bytes after the last whole word: Spark mixes each as a signed word of its own.
pub struct Murmur3;

impl Algorithm for Murmur3 {
    #[inline(always)]
    fn hash(bytes: &[u8], seed: u64) -> u64 {
        let mix = |hash: u32, word: u32| {
            let word = word.wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593);
            (hash ^ word).rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64)
        };
        let (words, tail) = bytes.as_chunks();
        let hash = words.iter().map(|&word| u32::from_le_bytes(word)).fold(seed as u32, mix);
        let hash = tail.iter().map(|&byte| byte as i8 as u32).fold(hash, mix) ^ bytes.len() as u32;
        let hash = (hash ^ hash >> 16).wrapping_mul(0x85eb_ca6b);
        let hash = (hash ^ hash >> 13).wrapping_mul(0xc2b2_ae35);
        (hash ^ hash >> 16).into()
    }
}

/// Gives a row's hash from the row and a seed.
pub type RowHasher = Box<dyn Fn(usize, u64) -> u64>;

pub fn row_hasher<A: Algorithm>(array: &ArrayRef, data_type: &DataType) -> RowHasher {
    let of_value = value_hasher::<A>(array, data_type);
    match array.logical_nulls() {
        Some(nulls) => Box::new(move |row, seed| if nulls.is_null(row) { seed } else { of_value(row, seed) }),
        None => of_value,
    }
}

fn each<T: Read + 'static>(array: &ArrayRef, hash: impl for<'a> Fn(T::Item<'a>, u64) -> u64 + 'static) -> RowHasher {
    let column = T::column(&Vector::Flat(array.clone()));
    Box::new(move |row, seed| hash(T::get(&column, row), seed))
}

fn value_hasher<A: Algorithm>(array: &ArrayRef, data_type: &DataType) -> RowHasher {
    let int = |value: i32, seed| A::hash(&value.to_le_bytes(), seed);
    let long = |value: i64, seed| A::hash(&value.to_le_bytes(), seed);
    let canonical = |value: f64| if value.is_nan() { f64::NAN } else { value + 0.0 };
    match data_type {
        DataType::Null => Box::new(|_, seed| seed),
        DataType::Boolean => each::<bool>(array, move |value, seed| int(value.into(), seed)),
        DataType::Byte | DataType::Short => each::<i64>(array, move |value, seed| int(value as i32, seed)),
        DataType::Int | DataType::Date | DataType::YearMonthInterval(_) => each::<i32>(array, int),
        DataType::Float => each::<f64>(array, move |value, seed| int((canonical(value) as f32).to_bits() as i32, seed)),
        DataType::Double => each::<f64>(array, move |value, seed| long(canonical(value).to_bits() as i64, seed)),
        DataType::Decimal(decimal) if !decimal.is_narrow() => each::<i128>(array, |digits, seed| {
            // The fewest big-endian bytes that keep the sign, as Java's BigInteger gives them.
            let spare_bytes = ((digits ^ digits >> 127).leading_zeros() as usize - 1) / 8;
            A::hash(&digits.to_be_bytes()[spare_bytes..], seed)
        }),
        DataType::String | DataType::Binary | DataType::Variant => each::<&[u8]>(array, A::hash),
        DataType::CalendarInterval => {
            each::<CalendarInterval>(array, move |value, seed| int(value.months, long(value.micros, seed)))
        }
        DataType::Array(of) => {
            let lists = Lists::stored(array);
            let element = row_hasher::<A>(&lists.elements, &of.element);
            Box::new(move |row, seed| lists.range(row).fold(seed, |seed, at| element(at, seed)))
        }
        DataType::Map(of) => {
            let (lists, map) = (Lists::stored(array), array.as_map());
            let (key, value) = (row_hasher::<A>(map.keys(), &of.key), row_hasher::<A>(map.values(), &of.value));
            Box::new(move |row, seed| lists.range(row).fold(seed, |seed, at| value(at, key(at, seed))))
        }
        DataType::Struct(fields) => {
            let columns = array.as_struct().columns().iter().zip(fields.iter());
            let fields: Vec<_> = columns.map(|(column, field)| row_hasher::<A>(column, &field.data_type)).collect();
            Box::new(move |row, seed| fields.iter().fold(seed, |seed, field| field(row, seed)))
        }
        _ => each::<i64>(array, long),
    }
}

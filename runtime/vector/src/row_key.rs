//! Rows as byte strings that compare as Spark compares the rows.
//!
//! NaN equals itself and is the greatest number, the two zeros are equal, and a null inside a nested value is the
//! least. This is the one definition of order and equality for nested types.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type, IntervalMonthDayNanoType,
};
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType};
use arrow_buffer::NullBuffer;
use arrow_schema::DataType as Arrow;

use crate::as_binary_views;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SortOrder {
    pub descending: bool,
    pub nulls_first: bool,
}

impl SortOrder {
    pub const ASCENDING: Self = Self { descending: false, nulls_first: true };
    pub const DESCENDING: Self = Self { descending: true, nulls_first: false };
}

/// The keys of all rows of some columns.
#[derive(Clone, Debug)]
pub struct RowKeys {
    bytes: Vec<u8>,
    offsets: Vec<usize>,
}

impl RowKeys {
    pub fn new<'a>(columns: impl IntoIterator<Item = (&'a ArrayRef, SortOrder)>, rows: usize) -> Self {
        let encoders: Vec<_> = columns.into_iter().map(|(column, order)| RowEncoder::new(column, order)).collect();
        let mut keys =
            Self { bytes: Vec::with_capacity(rows * 9 * encoders.len()), offsets: Vec::with_capacity(rows + 1) };
        keys.offsets.push(0);
        for row in 0..rows {
            encoders.iter().for_each(|encoder| encoder.write(row, &mut keys.bytes));
            keys.offsets.push(keys.bytes.len());
        }
        keys
    }

    /// The keys of one column, in ascending order.
    pub fn of(column: &ArrayRef) -> Self {
        Self::new([(column, SortOrder::ASCENDING)], column.len())
    }

    #[inline]
    pub fn get(&self, row: usize) -> &[u8] {
        &self.bytes[self.offsets[row]..self.offsets[row + 1]]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.offsets.windows(2).map(|ends| &self.bytes[ends[0]..ends[1]])
    }
}

/// Writes the key of any row of one column. No key is a prefix of another, so keys can be joined end to end.
pub struct RowEncoder {
    nulls: Option<NullBuffer>,
    order: SortOrder,
    write_value: WriteValue,
}

type WriteValue = Box<dyn Fn(usize, &mut Vec<u8>) + Send + Sync>;

impl RowEncoder {
    pub fn new(column: &ArrayRef, order: SortOrder) -> Self {
        Self { nulls: column.logical_nulls(), order, write_value: value_writer(column) }
    }

    #[inline]
    pub fn write(&self, row: usize, key: &mut Vec<u8>) {
        if self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
            return key.push(if self.order.nulls_first { 0 } else { 2 });
        }
        key.push(1);
        let start = key.len();
        (self.write_value)(row, key);
        if self.order.descending {
            key[start..].iter_mut().for_each(|byte| *byte = !*byte);
        }
    }
}

/// An integer that orders as Spark orders doubles.
#[inline]
pub fn ordered_bits(number: f64) -> i64 {
    // Adding zero turns negative zero into positive zero.
    let bits = if number.is_nan() { i64::MAX } else { (number + 0.0).to_bits() as i64 };
    bits ^ ((bits >> 63) & i64::MAX)
}

fn value_writer(column: &ArrayRef) -> WriteValue {
    /// Big-endian two's complement orders as bytes once its sign bit is flipped.
    fn signed<T: ArrowPrimitiveType, const N: usize>(
        column: &ArrayRef,
        big_endian: fn(T::Native) -> [u8; N],
    ) -> WriteValue {
        let values = column.as_primitive::<T>().values().clone();
        Box::new(move |row, key| {
            let mut bytes = big_endian(values[row]);
            bytes[0] ^= 0x80;
            key.extend_from_slice(&bytes);
        })
    }
    if let Some(strings) = as_binary_views(column) {
        return Box::new(move |row, key| write_bytes(strings.value(row), key));
    }
    match column.data_type() {
        Arrow::Boolean => {
            let bits = column.as_boolean().values().clone();
            Box::new(move |row, key| key.push(bits.value(row).into()))
        }
        Arrow::Int8 => signed::<Int8Type, _>(column, i8::to_be_bytes),
        Arrow::Int16 => signed::<Int16Type, _>(column, i16::to_be_bytes),
        Arrow::Int32 => signed::<Int32Type, _>(column, i32::to_be_bytes),
        Arrow::Int64 => signed::<Int64Type, _>(column, i64::to_be_bytes),
        Arrow::Decimal128(..) => signed::<Decimal128Type, _>(column, i128::to_be_bytes),
        Arrow::Float32 => signed::<Float32Type, _>(column, |number| ordered_bits(number.into()).to_be_bytes()),
        Arrow::Float64 => signed::<Float64Type, _>(column, |number| ordered_bits(number).to_be_bytes()),
        Arrow::Interval(_) => signed::<IntervalMonthDayNanoType, _>(column, |span| {
            let (days, micros) = (span.days as u32, span.nanoseconds as u64);
            (i128::from(span.months) << 96 | i128::from(days) << 64 | i128::from(micros)).to_be_bytes()
        }),
        // Two maps are the same whatever the order of their entries.
        Arrow::Map(..) => {
            let map = column.as_map();
            let (offsets, entries) =
                (map.offsets().clone(), RowKeys::of(&(Arc::new(map.entries().clone()) as ArrayRef)));
            Box::new(move |row, key| {
                let mut sorted: Vec<_> =
                    (offsets[row]..offsets[row + 1]).map(|entry| entries.get(entry as usize)).collect();
                sorted.sort_unstable();
                sorted.into_iter().for_each(|entry| key.extend([&[1], entry].into_iter().flatten()));
                key.push(0);
            })
        }
        Arrow::List(_) => {
            let list = column.as_list::<i32>();
            let (offsets, elements) = (list.offsets().clone(), RowEncoder::new(list.values(), SortOrder::ASCENDING));
            Box::new(move |row, key| {
                for element in offsets[row]..offsets[row + 1] {
                    key.push(1);
                    elements.write(element as usize, key);
                }
                key.push(0);
            })
        }
        Arrow::Struct(_) => {
            let fields = column.as_struct().columns().iter();
            let fields: Vec<_> = fields.map(|field| RowEncoder::new(field, SortOrder::ASCENDING)).collect();
            Box::new(move |row, key| fields.iter().for_each(|field| field.write(row, key)))
        }
        _ => Box::new(|_, _| {}),
    }
}

/// Ends with two zeros, so a zero inside the text is followed by a one.
fn write_bytes(bytes: &[u8], key: &mut Vec<u8>) {
    if bytes.contains(&0) {
        for &byte in bytes {
            key.push(byte);
            key.extend((byte == 0).then_some(1));
        }
    } else {
        key.extend_from_slice(bytes);
    }
    key.extend_from_slice(&[0, 0]);
}

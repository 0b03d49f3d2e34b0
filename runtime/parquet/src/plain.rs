//! The PLAIN encoding, which dictionaries and statistics use too.

use std::sync::Arc;

use arrow_array::types::*;
use arrow_array::{ArrayRef, ArrowPrimitiveType, BooleanArray, FixedSizeBinaryArray, PrimitiveArray};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, Buffer, ScalarBuffer};
use arrow_schema::{DataType as Arrow, TimeUnit};
use firesteel_types::DataType;
use firesteel_vector::decode_byte_arrays;
use firesteel_vector::interchange::import;
use parquet::basic::Type as Physical;
use parquet::schema::types::ColumnDescriptor;

use crate::corrupt::{Corrupt, Decoded};

use crate::spark::Calendar;

const MICROS_PER_DAY: i64 = 86_400_000_000;
const JULIAN_DAY_OF_EPOCH: i64 = 2_440_588;

/// How a flat column's values are stored, what they mean there, and the type that the table wants of them.
#[derive(Clone, Copy)]
pub(crate) struct Leaf<'a> {
    pub descriptor: &'a ColumnDescriptor,
    pub meaning: &'a Arrow,
    pub wanted: &'a DataType,
    pub calendar: &'a Calendar,
}

impl Leaf<'_> {
    /// Whether [`Leaf::decode`] knows this column.
    pub(crate) fn is_decodable(self) -> bool {
        let is_flat = self.descriptor.max_rep_level() == 0 && self.descriptor.path().parts().len() == 1;
        is_flat && self.stored_values(Buffer::default(), 0).is_some() && *self.wanted != DataType::Null
    }

    /// Values that already have the wanted form stay in `bytes`.
    pub(crate) fn decode(self, bytes: Buffer, count: usize) -> Decoded<ArrayRef> {
        let stored = self.stored_values(bytes, count).ok_or_else(|| Corrupt::new("a page has too few values"))?;
        self.convert(&stored)
    }

    /// From the values as the file means them to the wanted type.
    pub(crate) fn convert(self, stored: &ArrayRef) -> Decoded<ArrayRef> {
        let values = import(stored, self.wanted).map(|values| self.calendar.rebase(values, self.wanted));
        values.ok_or_else(|| Corrupt::new(format_args!("a value does not fit {}", self.wanted.sql())))
    }

    fn stored_values(self, bytes: Buffer, count: usize) -> Option<ArrayRef> {
        let meaning = self.meaning.clone();
        let width = usize::try_from(self.descriptor.type_length()).unwrap_or(0);
        match (self.descriptor.physical_type(), &meaning) {
            (Physical::BOOLEAN, _) if count <= bytes.len() * 8 => {
                Some(Arc::new(BooleanArray::new(BooleanBuffer::new(bytes, 0, count), None)))
            }
            (Physical::INT32, Arrow::Date32) => fixed::<Date32Type>(bytes, count, meaning),
            (Physical::INT32, Arrow::UInt32) => fixed::<UInt32Type>(bytes, count, meaning),
            (Physical::INT32, &Arrow::Decimal128(precision, scale)) => {
                fixed::<Decimal32Type>(bytes, count, Arrow::Decimal32(precision, scale))
            }
            (Physical::INT32, _) if meaning.is_integer() => fixed::<Int32Type>(bytes, count, Arrow::Int32),
            (Physical::INT64, Arrow::Int64) => fixed::<Int64Type>(bytes, count, meaning),
            (Physical::INT64, &Arrow::Decimal128(precision, scale)) => {
                fixed::<Decimal64Type>(bytes, count, Arrow::Decimal64(precision, scale))
            }
            (Physical::INT64, Arrow::Timestamp(unit, _)) => match unit {
                TimeUnit::Second => None,
                TimeUnit::Millisecond => fixed::<TimestampMillisecondType>(bytes, count, meaning),
                TimeUnit::Microsecond => fixed::<TimestampMicrosecondType>(bytes, count, meaning),
                TimeUnit::Nanosecond => fixed::<TimestampNanosecondType>(bytes, count, meaning),
            },
            (Physical::INT96, _) => {
                let micros = bytes.as_chunks().0.get(..count)?.iter().map(int96_micros);
                Some(Arc::new(PrimitiveArray::<TimestampMicrosecondType>::from_iter_values(micros)))
            }
            (Physical::FLOAT, _) => fixed::<Float32Type>(bytes, count, Arrow::Float32),
            (Physical::DOUBLE, _) => fixed::<Float64Type>(bytes, count, Arrow::Float64),
            (Physical::BYTE_ARRAY, Arrow::Utf8View | Arrow::BinaryView) => {
                decode_byte_arrays(bytes, count, *self.wanted == DataType::String)
            }
            (Physical::FIXED_LEN_BYTE_ARRAY, &Arrow::Decimal128(precision, scale)) if (1..=16).contains(&width) => {
                let digits = big_endian(bytes.get(..count * width)?, width);
                Some(if width <= 8 {
                    let digits = PrimitiveArray::<Decimal64Type>::from_iter_values(digits.map(|digits| digits as i64));
                    Arc::new(digits.with_data_type(Arrow::Decimal64(precision, scale)))
                } else {
                    Arc::new(PrimitiveArray::<Decimal128Type>::from_iter_values(digits).with_data_type(meaning))
                })
            }
            (Physical::FIXED_LEN_BYTE_ARRAY, &Arrow::FixedSizeBinary(size))
                if width > 0 && count * width <= bytes.len() =>
            {
                Some(Arc::new(FixedSizeBinaryArray::new(size, bytes.slice_with_length(0, count * width), None)))
            }
            _ => None,
        }
    }
}

fn fixed<T: ArrowPrimitiveType>(mut bytes: Buffer, count: usize, meaning: Arrow) -> Option<ArrayRef> {
    let used = bytes.get(..count * T::Native::get_byte_width())?;
    if !bytes.as_ptr().cast::<T::Native>().is_aligned() {
        bytes = Buffer::from(used);
    }
    Some(Arc::new(PrimitiveArray::<T>::new(ScalarBuffer::new(bytes, 0, count), None).with_data_type(meaning)))
}

/// Nanoseconds within the day, then the Julian day.
fn int96_micros(value: &[u8; 12]) -> i64 {
    let [nanos @ .., a, b, c, d] = *value;
    let days = i64::from(i32::from_le_bytes([a, b, c, d])) - JULIAN_DAY_OF_EPOCH;
    days.wrapping_mul(MICROS_PER_DAY).wrapping_add(i64::from_le_bytes(nanos) / 1000)
}

/// Signed numbers of `width` bytes. Each is loaded with the bytes that follow it, which a shift then drops.
fn big_endian(bytes: &[u8], width: usize) -> impl Iterator<Item = i128> {
    (0..bytes.len() / width).map(move |index| {
        let rest = &bytes[index * width..];
        let padded = || std::array::from_fn(|byte| rest.get(byte).copied().unwrap_or(0));
        i128::from_be_bytes(rest.first_chunk().copied().unwrap_or_else(padded)) >> (128 - 8 * width)
    })
}

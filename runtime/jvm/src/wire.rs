//! Types and values as bytes, for `java/Reader.java` and from `java/Writer.java`.
//!
//! Numbers are big-endian, and counts have 32 bits. A type is its position in [`KINDS`], then its parts. A value is one
//! byte that says whether it is present, then: a number; or a count and that many bytes, elements or entries; or the
//! fields. Rows follow one another.

use std::sync::Arc;

use arrow_array::builder::{BinaryViewBuilder, NullBufferBuilder};
use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type};
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, BooleanArray, PrimitiveArray};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use firesteel_diagnostic::{Error, Result};
use firesteel_types::{DataType, Field};
use firesteel_vector::{as_binary_views, list_array, map_array, null_array, struct_array};

/// As `Type.Kind` in Java, which goes on with [`ARRAY`], [`MAP`] and [`STRUCT`].
const KINDS: [DataType; 16] = {
    use DataType::*;
    [
        Null,
        Boolean,
        Byte,
        Short,
        Int,
        Long,
        Float,
        Double,
        DataType::decimal(0, 0),
        String,
        Binary,
        Date,
        Timestamp,
        TimestampNtz,
        DataType::YEAR_TO_MONTH,
        DataType::DAY_TO_SECOND,
    ]
};
const DECIMAL: u8 = 8;
const ARRAY: u8 = 16;
const MAP: u8 = 17;
const STRUCT: u8 = 18;

#[derive(Default)]
pub(crate) struct Request(pub Vec<u8>);

impl Request {
    pub fn flag(&mut self, flag: bool) {
        self.0.push(flag.into());
    }

    pub fn count(&mut self, count: usize) {
        self.0.extend_from_slice(&(count as u32).to_be_bytes());
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.count(bytes.len());
        self.0.extend_from_slice(bytes);
    }

    pub fn data_type(&mut self, data_type: &DataType) -> Result<()> {
        match data_type {
            DataType::Decimal(decimal) => self.0.extend([DECIMAL, decimal.precision, decimal.scale]),
            DataType::Array(array) => {
                self.0.push(ARRAY);
                self.data_type(&array.element)?;
            }
            DataType::Map(map) => {
                self.0.push(MAP);
                self.data_type(&map.key)?;
                self.data_type(&map.value)?;
            }
            DataType::Struct(fields) => {
                self.0.push(STRUCT);
                self.count(fields.len());
                for field in fields.iter() {
                    self.bytes(field.name.as_bytes());
                    self.data_type(&field.data_type)?;
                }
            }
            _ => {
                let kind =
                    KINDS.iter().position(|kind| std::mem::discriminant(kind) == std::mem::discriminant(data_type));
                let unfit = || Error::not_implemented(format_args!("Passing {} to Java", data_type.sql()));
                self.0.push(kind.ok_or_else(unfit)? as u8);
            }
        }
        Ok(())
    }
}

/// Writes any row of one column.
pub(crate) type Encoder = Box<dyn Fn(usize, &mut Request)>;

pub(crate) fn encoder(column: &ArrayRef, data_type: &DataType) -> Encoder {
    let (nulls, present) = (column.logical_nulls(), present_encoder(column, data_type));
    Box::new(move |row, out| {
        let is_present = nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
        out.flag(is_present);
        if is_present {
            present(row, out);
        }
    })
}

fn present_encoder(column: &ArrayRef, data_type: &DataType) -> Encoder {
    fn numbers<T: ArrowPrimitiveType, const N: usize>(column: &ArrayRef, bytes: fn(T::Native) -> [u8; N]) -> Encoder {
        let values = column.as_primitive::<T>().values().clone();
        Box::new(move |row, out| out.0.extend_from_slice(&bytes(values[row])))
    }
    fn repeated(offsets: OffsetBuffer<i32>, parts: Vec<Encoder>) -> Encoder {
        Box::new(move |row, out| {
            let items = offsets[row] as usize..offsets[row + 1] as usize;
            out.count(items.len());
            items.for_each(|item| parts.iter().for_each(|part| part(item, out)));
        })
    }
    if let Some(strings) = as_binary_views(column) {
        return Box::new(move |row, out| out.bytes(strings.value(row)));
    }
    match data_type {
        DataType::Null => Box::new(|_, _| {}),
        DataType::Boolean => {
            let bits = column.as_boolean().values().clone();
            Box::new(move |row, out| out.flag(bits.value(row)))
        }
        DataType::Byte => numbers::<Int8Type, _>(column, i8::to_be_bytes),
        DataType::Short => numbers::<Int16Type, _>(column, i16::to_be_bytes),
        DataType::Int | DataType::Date | DataType::YearMonthInterval(_) => {
            numbers::<Int32Type, _>(column, i32::to_be_bytes)
        }
        DataType::Float => numbers::<Float32Type, _>(column, f32::to_be_bytes),
        DataType::Double => numbers::<Float64Type, _>(column, f64::to_be_bytes),
        DataType::Decimal(decimal) if decimal.is_narrow() => {
            numbers::<Int64Type, _>(column, |digits| i128::from(digits).to_be_bytes())
        }
        DataType::Decimal(_) => numbers::<Decimal128Type, _>(column, i128::to_be_bytes),
        DataType::Array(array) => {
            let list = column.as_list::<i32>();
            repeated(list.offsets().clone(), vec![encoder(list.values(), &array.element)])
        }
        DataType::Map(types) => {
            let map = column.as_map();
            repeated(map.offsets().clone(), vec![encoder(map.keys(), &types.key), encoder(map.values(), &types.value)])
        }
        DataType::Struct(fields) => {
            let columns = column.as_struct().columns().iter().zip(fields.iter());
            let parts: Vec<_> = columns.map(|(column, field)| encoder(column, &field.data_type)).collect();
            Box::new(move |row, out| parts.iter().for_each(|part| part(row, out)))
        }
        _ => numbers::<Int64Type, _>(column, i64::to_be_bytes),
    }
}

/// The rest of a reply. Each method gives `None` if it is malformed.
pub(crate) struct Reply<'a>(pub &'a [u8]);

impl<'a> Reply<'a> {
    fn take(&mut self, len: usize) -> Option<&'a [u8]> {
        self.0.split_off(..len)
    }

    fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    pub fn flag(&mut self) -> Option<bool> {
        Some(self.byte()? != 0)
    }

    pub fn count(&mut self) -> Option<usize> {
        Some(u32::from_be_bytes(self.take(4)?.try_into().ok()?) as usize)
    }

    fn bytes(&mut self) -> Option<&'a [u8]> {
        let len = self.count()?;
        self.take(len)
    }

    pub fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.bytes()?).ok()
    }

    pub fn data_type(&mut self) -> Option<DataType> {
        Some(match self.byte()? {
            DECIMAL => DataType::decimal(self.byte()?, self.byte()?),
            ARRAY => DataType::array(self.data_type()?, true),
            MAP => DataType::map(self.data_type()?, self.data_type()?, true),
            STRUCT => {
                let fields = (0..self.count()?).map(|_| Some(Field::new(self.text()?, self.data_type()?, true)));
                DataType::Struct(fields.collect::<Option<_>>()?)
            }
            kind => KINDS.get(usize::from(kind))?.clone(),
        })
    }
}

/// Gathers the values of one column from replies.
pub(crate) struct Decoder<'a> {
    data_type: &'a DataType,
    nulls: NullBufferBuilder,
    /// Numbers end to end, with zeros for nulls.
    numbers: Vec<u8>,
    strings: BinaryViewBuilder,
    lengths: Vec<usize>,
    parts: Vec<Decoder<'a>>,
}

impl<'a> Decoder<'a> {
    pub fn new(data_type: &'a DataType) -> Self {
        let parts = match data_type {
            DataType::Array(array) => vec![Self::new(&array.element)],
            DataType::Map(map) => vec![Self::new(&map.key), Self::new(&map.value)],
            DataType::Struct(fields) => fields.iter().map(|field| Self::new(&field.data_type)).collect(),
            _ => Vec::new(),
        };
        let (nulls, strings) = (NullBufferBuilder::new(0), BinaryViewBuilder::new());
        Self { data_type, nulls, numbers: Vec::new(), strings, lengths: Vec::new(), parts }
    }

    pub fn read(&mut self, reply: &mut Reply<'_>) -> Option<()> {
        let is_present = reply.flag()?;
        self.nulls.append(is_present);
        let width = match self.data_type {
            DataType::String | DataType::Binary => {
                return self.strings.try_append_value(if is_present { reply.bytes()? } else { &[] }).ok();
            }
            DataType::Array(_) | DataType::Map(_) => {
                self.lengths.push(if is_present { reply.count()? } else { 0 });
                return (0..*self.lengths.last()?)
                    .try_for_each(|_| self.parts.iter_mut().try_for_each(|part| part.read(reply)));
            }
            DataType::Struct(_) if is_present => return self.parts.iter_mut().try_for_each(|part| part.read(reply)),
            DataType::Struct(_) => return self.parts.iter_mut().try_for_each(|part| part.read(&mut Reply(&[0]))),
            DataType::Null => 0,
            DataType::Boolean => 1,
            DataType::Decimal(_) => 16,
            other => firesteel_vector::storage_type(other).primitive_width()?,
        };
        self.numbers.extend_from_slice(if is_present { reply.take(width)? } else { &[0; 16][..width] });
        Some(())
    }

    pub fn finish(mut self) -> Option<ArrayRef> {
        fn numbers<T: ArrowPrimitiveType, const N: usize>(
            bytes: &[u8],
            nulls: Option<NullBuffer>,
            read: fn([u8; N]) -> T::Native,
        ) -> ArrayRef {
            Arc::new(PrimitiveArray::<T>::new(bytes.as_chunks::<N>().0.iter().copied().map(read).collect(), nulls))
        }
        let (len, nulls, bytes) = (self.nulls.len(), self.nulls.finish(), &self.numbers[..]);
        let mut parts = self.parts.into_iter().map(Self::finish).collect::<Option<Vec<_>>>()?;
        let offsets = OffsetBuffer::from_lengths(self.lengths);
        let with_nulls = |array: ArrayRef| firesteel_vector::with_nulls(&array, nulls.as_ref());
        Some(match self.data_type {
            DataType::Null => null_array(self.data_type, len),
            DataType::Boolean => Arc::new(BooleanArray::new(bytes.iter().map(|&byte| byte != 0).collect(), nulls)),
            DataType::Byte => numbers::<Int8Type, _>(bytes, nulls, i8::from_be_bytes),
            DataType::Short => numbers::<Int16Type, _>(bytes, nulls, i16::from_be_bytes),
            DataType::Int | DataType::Date | DataType::YearMonthInterval(_) => {
                numbers::<Int32Type, _>(bytes, nulls, i32::from_be_bytes)
            }
            DataType::Float => numbers::<Float32Type, _>(bytes, nulls, f32::from_be_bytes),
            DataType::Double => numbers::<Float64Type, _>(bytes, nulls, f64::from_be_bytes),
            DataType::Decimal(decimal) if decimal.is_narrow() => {
                numbers::<Int64Type, _>(bytes, nulls, |digits| i128::from_be_bytes(digits) as i64)
            }
            DataType::Decimal(_) => numbers::<Decimal128Type, _>(bytes, nulls, i128::from_be_bytes),
            DataType::String => with_nulls(Arc::new(self.strings.finish().to_string_view().ok()?)),
            DataType::Binary => with_nulls(Arc::new(self.strings.finish())),
            DataType::Array(_) => list_array(offsets, parts.pop()?, nulls),
            DataType::Map(_) => map_array(offsets, parts.remove(0), parts.pop()?, nulls),
            DataType::Struct(_) => struct_array(parts, len, nulls),
            _ => numbers::<Int64Type, _>(bytes, nulls, i64::from_be_bytes),
        })
    }
}

//! From a node's streams to a column. Each step gives `None` if a stream is damaged.

use std::io;
use std::sync::Arc;

use arrow_array::types::*;
use arrow_array::{
    Array, ArrayRef, ArrowPrimitiveType, BinaryArray, BooleanArray, PrimitiveArray, StringArray, UInt32Array,
};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer, OffsetBuffer};
use firesteel_scalars::civil::MICROS_PER_SECOND;
use firesteel_scalars::{Zone, decimal, hybrid};
use firesteel_types::{DataType, DecimalType};
use firesteel_vector::interchange::import;
use firesteel_vector::{Vector, list_array, map_array, struct_array};

use crate::file::Streams;
use crate::proto::{Encoding, Kind, StreamKind};
use crate::runs::{Integers, decode_bytes, varint};
use crate::types::children;
use crate::{EPOCH, damaged};

pub(crate) struct Decoder {
    data_type: DataType,
    present: Option<Bits>,
    values: Values,
}

enum Values {
    Bits(Bits),
    /// Bytes, floats and doubles.
    Fixed(Bytes),
    Integers {
        values: Integers,
        is_hybrid_date: bool,
    },
    Decimals {
        digits: Bytes,
        scales: Integers,
        of: DecimalType,
    },
    Strings {
        lengths: Integers,
        bytes: Bytes,
    },
    Dictionary {
        codes: Integers,
        entries: ArrayRef,
    },
    Timestamps(Box<Timestamps>),
    /// A struct has no lengths.
    Nested {
        lengths: Integers,
        children: Vec<Decoder>,
    },
}

impl Decoder {
    pub(crate) fn new(streams: &Streams<'_>, id: usize, data_type: &DataType) -> io::Result<Self> {
        let (node, encoding) = (streams.node(id), streams.encoding(id)?);
        let is_version_2 = matches!(encoding.kind(), Encoding::DirectV2 | Encoding::DictionaryV2);
        let integers =
            |kind, is_signed| streams.read(id, kind).map(|stream| Integers::new(stream, is_signed, is_version_2));
        let bytes = |kind| streams.read(id, kind).map(|stream| Bytes(stream.into()));
        let byte_runs = |kind| decode_bytes(&streams.read(id, kind)?).ok_or_else(|| damaged("a stream"));
        let values = match data_type {
            DataType::Boolean => Values::Bits(Bits::new(byte_runs(StreamKind::Data)?)),
            DataType::Byte => Values::Fixed(Bytes(byte_runs(StreamKind::Data)?.into())),
            DataType::Float | DataType::Double => Values::Fixed(bytes(StreamKind::Data)?),
            DataType::Decimal(of) => Values::Decimals {
                digits: bytes(StreamKind::Data)?,
                scales: integers(StreamKind::Secondary, true)?,
                of: *of,
            },
            DataType::String | DataType::Binary
                if matches!(encoding.kind(), Encoding::Dictionary | Encoding::DictionaryV2) =>
            {
                let (lengths, mut bytes) = (
                    integers(StreamKind::Length, false)?.take(encoding.dictionary_size as usize),
                    bytes(StreamKind::DictionaryData)?,
                );
                let entries = lengths.and_then(|lengths| strings(&lengths, &mut bytes, None, data_type));
                Values::Dictionary {
                    codes: integers(StreamKind::Data, false)?,
                    entries: entries.ok_or_else(|| damaged("a dictionary"))?,
                }
            }
            DataType::String | DataType::Binary => {
                Values::Strings { lengths: integers(StreamKind::Length, false)?, bytes: bytes(StreamKind::Data)? }
            }
            DataType::Timestamp => {
                let zones = if node.kind() == Kind::Timestamp {
                    [&streams.writer_zone, &streams.own_zone]
                } else {
                    [&Zone::UTC; 2]
                };
                Values::Timestamps(Box::new(Timestamps {
                    seconds: integers(StreamKind::Data, true)?,
                    nanos: integers(StreamKind::Secondary, false)?,
                    zones: zones.map(Zone::clone),
                    is_hybrid: streams.has_hybrid_calendar(),
                }))
            }
            nested if nested.is_nested() => {
                let children = node
                    .subtypes
                    .iter()
                    .zip(children(nested))
                    .map(|(&id, child)| Self::new(streams, id as usize, child));
                Values::Nested {
                    lengths: integers(StreamKind::Length, false)?,
                    children: children.collect::<io::Result<_>>()?,
                }
            }
            other => Values::Integers {
                values: integers(StreamKind::Data, true)?,
                is_hybrid_date: *other == DataType::Date && streams.has_hybrid_calendar(),
            },
        };
        let present = Some(byte_runs(StreamKind::Present)?).filter(|bytes| !bytes.is_empty()).map(Bits::new);
        Ok(Self { data_type: data_type.clone(), present, values })
    }

    /// Nothing is stored for the rows in which the `parent` struct is null.
    pub(crate) fn next(&mut self, rows: usize, parent: Option<&NullBuffer>) -> Option<Vector> {
        let nulls = match (&mut self.present, parent) {
            (None, _) => parent.cloned(),
            (Some(present), None) => Some(present.take(rows)?.into()),
            (Some(present), Some(parent)) => {
                Some(spread(present.take(rows - parent.null_count())?.iter().collect(), Some(parent)).into())
            }
        };
        let nulls = nulls.filter(|nulls| nulls.null_count() > 0);
        let count = rows - nulls.as_ref().map_or(0, NullBuffer::null_count);
        let array: ArrayRef = match &mut self.values {
            Values::Bits(bits) => {
                Arc::new(BooleanArray::new(spread(bits.take(count)?.iter().collect(), nulls.as_ref()).into(), nulls))
            }
            Values::Fixed(bytes) => match self.data_type {
                DataType::Float => column::<Float32Type>(bytes.numbers(count, f32::from_le_bytes)?, nulls),
                DataType::Double => column::<Float64Type>(bytes.numbers(count, f64::from_le_bytes)?, nulls),
                _ => column::<Int8Type>(bytes.numbers(count, i8::from_le_bytes)?, nulls),
            },
            Values::Integers { values, is_hybrid_date } => {
                let values = values.take(count)?;
                match self.data_type {
                    _ if *is_hybrid_date => column::<Int32Type>(
                        values.iter().map(|&days| hybrid::rebase_days(days as i32)).collect(),
                        nulls,
                    ),
                    DataType::Short => column::<Int16Type>(values.iter().map(|&value| value as i16).collect(), nulls),
                    DataType::Long | DataType::TimestampNtz | DataType::DayTimeInterval(_) => {
                        column::<Int64Type>(values, nulls)
                    }
                    _ => column::<Int32Type>(values.iter().map(|&value| value as i32).collect(), nulls),
                }
            }
            Values::Decimals { digits, scales, of } if of.is_narrow() => {
                column::<Int64Type>(decimals(digits, &scales.take(count)?, *of, |digits| digits as i64)?, nulls)
            }
            Values::Decimals { digits, scales, of } => {
                column::<Decimal128Type>(decimals(digits, &scales.take(count)?, *of, |digits| digits)?, nulls)
            }
            Values::Strings { lengths, bytes } => {
                strings(&spread(lengths.take(count)?, nulls.as_ref()), bytes, nulls, &self.data_type)?
            }
            Values::Dictionary { codes, entries } => {
                let known = entries.len() as u64;
                let codes = codes
                    .take(count)
                    .filter(|codes| codes.iter().fold(true, |fit, &code| fit & (code.cast_unsigned() < known)))?;
                let codes = spread(codes.iter().map(|&code| code as u32).collect(), nulls.as_ref());
                return Some(Vector::Dictionary {
                    values: entries.clone(),
                    codes: UInt32Array::new(codes.into(), nulls),
                });
            }
            Values::Timestamps(timestamps) => column::<Int64Type>(timestamps.take(count)?, nulls),
            Values::Nested { children, .. } if matches!(self.data_type, DataType::Struct(_)) => {
                let fields = children.iter_mut().map(|child| Some(child.next(rows, nulls.as_ref())?.flatten()));
                struct_array(fields.collect::<Option<_>>()?, rows, nulls)
            }
            Values::Nested { lengths, children } => {
                let offsets = offsets(&spread(lengths.take(count)?, nulls.as_ref()))?;
                let mut items =
                    children.iter_mut().map(|child| Some(child.next(offsets[rows] as usize, None)?.flatten()));
                match (items.next()??, items.next()) {
                    (elements, None) => list_array(offsets, elements, nulls),
                    (keys, Some(values)) => {
                        map_array(offsets, Some(keys).filter(|keys| keys.null_count() == 0)?, values?, nulls)
                    }
                }
            }
        };
        Some(array.into())
    }
}

/// Leaves a gap for each null.
fn spread<T: Copy + Default>(dense: Vec<T>, nulls: Option<&NullBuffer>) -> Vec<T> {
    let Some(nulls) = nulls else { return dense };
    let mut values = vec![T::default(); nulls.len()];
    nulls.valid_indices().zip(dense).for_each(|(row, value)| values[row] = value);
    values
}

fn column<T: ArrowPrimitiveType>(dense: Vec<T::Native>, nulls: Option<NullBuffer>) -> ArrayRef {
    Arc::new(PrimitiveArray::<T>::new(spread(dense, nulls.as_ref()).into(), nulls))
}

fn offsets(lengths: &[i64]) -> Option<OffsetBuffer<i32>> {
    lengths.iter().try_fold(0_i32, |total, &length| total.checked_add_unsigned(length.try_into().ok()?))?;
    Some(OffsetBuffer::from_lengths(lengths.iter().map(|&length| length as usize)))
}

fn strings(lengths: &[i64], bytes: &mut Bytes, nulls: Option<NullBuffer>, data_type: &DataType) -> Option<ArrayRef> {
    let offsets = offsets(lengths)?;
    let bytes = bytes.take(offsets[lengths.len()] as usize)?;
    let values: ArrayRef = match StringArray::try_new(offsets.clone(), bytes.clone(), nulls.clone()) {
        Ok(text) => Arc::new(text),
        Err(_) => Arc::new(BinaryArray::try_new(offsets, bytes, nulls).ok()?),
    };
    import(&values, data_type)
}

/// Each value has its own scale.
fn decimals<T>(bytes: &mut Bytes, scales: &[i64], of: DecimalType, narrow: impl Fn(i128) -> T) -> Option<Vec<T>> {
    let (mut rest, mut values) = (&bytes.0[..], Vec::with_capacity(scales.len()));
    for &scale in scales {
        let stored = varint(&mut rest)?;
        let digits = (stored >> 1).cast_signed() ^ -(stored & 1).cast_signed();
        let added = i64::from(of.scale).checked_sub(scale)?;
        values.push(narrow(if added == 0 {
            digits
        } else {
            decimal::shift(digits, added, decimal::Rounding::HalfUp)?
        }));
    }
    bytes.take(bytes.0.len() - rest.len())?;
    Some(values)
}

struct Bytes(Buffer);

impl Bytes {
    fn take(&mut self, length: usize) -> Option<Buffer> {
        let taken = (length <= self.0.len()).then(|| self.0.slice_with_length(0, length))?;
        self.0.advance(length);
        Some(taken)
    }

    fn numbers<T, const SIZE: usize>(&mut self, count: usize, from_bytes: impl Fn([u8; SIZE]) -> T) -> Option<Vec<T>> {
        Some(self.take(count * SIZE)?.as_chunks().0.iter().copied().map(from_bytes).collect())
    }
}

struct Bits(BooleanBuffer);

impl Bits {
    /// ORC fills a byte from its most significant bit, and Arrow from its least.
    fn new(bytes: Vec<u8>) -> Self {
        Self(BooleanBuffer::new(bytes.iter().map(|byte| byte.reverse_bits()).collect(), 0, bytes.len() * 8))
    }

    fn take(&mut self, count: usize) -> Option<BooleanBuffer> {
        let rest = self.0.len().checked_sub(count)?;
        let taken = self.0.slice(0, count);
        self.0 = self.0.slice(count, rest);
        Some(taken)
    }
}

/// An ORC timestamp keeps its wall-clock time from the writer's zone to the reader's.
struct Timestamps {
    seconds: Integers,
    nanos: Integers,
    zones: [Zone; 2],
    is_hybrid: bool,
}

impl Timestamps {
    fn take(&mut self, count: usize) -> Option<Vec<i64>> {
        let [writer, reader] = &self.zones;
        let (epoch, is_same_zone) =
            (writer.to_instant(EPOCH)? / MICROS_PER_SECOND, writer.to_string() == reader.to_string());
        let instant = |(seconds, nanos): (i64, i64)| {
            // The low three bits count the trailing zeros that were dropped, less one.
            let nanos = (nanos >> 3).checked_mul(if nanos & 7 == 0 { 1 } else { 10_i64.pow(nanos as u32 % 8 + 1) })?;
            // Writers round the seconds towards zero, going by the milliseconds.
            let seconds = seconds.checked_add(epoch)?;
            let seconds = seconds.checked_sub(i64::from(seconds < 0 && nanos > 999_999))?;
            let instant = seconds.checked_mul(MICROS_PER_SECOND)?.checked_add(nanos / 1000)?;
            match (is_same_zone, self.is_hybrid) {
                (true, true) => Some(hybrid::rebase_instant(instant, writer)),
                (true, false) => Some(instant),
                (false, true) => reader.to_instant(hybrid::to_local(instant, writer)),
                (false, false) => reader.to_instant(writer.to_local(instant)),
            }
        };
        self.seconds.take(count)?.into_iter().zip(self.nanos.take(count)?).map(instant).collect()
    }
}

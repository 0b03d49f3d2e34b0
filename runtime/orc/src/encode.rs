//! From columns to a node's streams.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, UInt32Array};
use arrow_buffer::BooleanBufferBuilder;
use firesteel_scalars::civil::MICROS_PER_SECOND;
use firesteel_types::DataType;
use firesteel_vector::{as_binary_views, gather};

use crate::proto::{ColumnStatistics, Encoding, StreamKind};
use crate::runs::{encode_bytes, encode_integers, write_varint, zigzag};
use crate::types::children;

/// The streams of a stripe in progress, for one node of the type tree.
pub(crate) struct Encoder {
    data_type: DataType,
    present: BooleanBufferBuilder,
    booleans: BooleanBufferBuilder,
    data: Vec<u8>,
    /// Lengths, scales or nanoseconds.
    secondary: Vec<u8>,
    children: Vec<Encoder>,
    /// Of the whole file.
    pub statistics: ColumnStatistics,
}

impl Encoder {
    pub(crate) fn new(data_type: &DataType) -> Self {
        Self {
            data_type: data_type.clone(),
            present: BooleanBufferBuilder::new(0),
            booleans: BooleanBufferBuilder::new(0),
            data: Vec::new(),
            secondary: Vec::new(),
            children: children(data_type).into_iter().map(Self::new).collect(),
            statistics: ColumnStatistics::default(),
        }
    }

    /// Timestamps count their seconds from `epoch`.
    pub(crate) fn append(&mut self, column: &ArrayRef, epoch: i64) {
        let values = match column.nulls().filter(|nulls| nulls.null_count() > 0) {
            Some(nulls) => {
                self.present.append_buffer(nulls.inner());
                self.statistics.has_null = true;
                gather(column, &UInt32Array::from_iter_values(nulls.inner().set_indices_u32()))
            }
            None => {
                self.present.append_n(column.len(), true);
                column.clone()
            }
        };
        self.statistics.values += values.len() as u64;
        let Self { data, secondary, .. } = self;
        let mut items = |offsets: &[i32], columns: &[&ArrayRef]| {
            encode_integers(
                &offsets.windows(2).map(|pair| i64::from(pair[1] - pair[0])).collect::<Vec<_>>(),
                false,
                secondary,
            );
            let (start, end) = (offsets[0] as usize, offsets[offsets.len() - 1] as usize);
            self.children
                .iter_mut()
                .zip(columns)
                .for_each(|(child, column)| child.append(&column.slice(start, end - start), epoch));
        };
        match &self.data_type {
            DataType::Array(_) => items(values.as_list::<i32>().offsets(), &[values.as_list::<i32>().values()]),
            DataType::Map(_) => items(values.as_map().offsets(), &[values.as_map().keys(), values.as_map().values()]),
            DataType::Struct(_) => self
                .children
                .iter_mut()
                .zip(values.as_struct().columns())
                .for_each(|(child, column)| child.append(column, epoch)),
            DataType::Boolean => self.booleans.append_buffer(values.as_boolean().values()),
            DataType::Byte => encode_bytes(values.as_primitive::<Int8Type>().values().inner(), data),
            DataType::Float => data.extend(natives::<Float32Type>(&values).flat_map(f32::to_le_bytes)),
            DataType::Double => data.extend(natives::<Float64Type>(&values).flat_map(f64::to_le_bytes)),
            DataType::Short => {
                encode_integers(&natives::<Int16Type>(&values).map(i64::from).collect::<Vec<_>>(), true, data)
            }
            DataType::Int | DataType::Date | DataType::YearMonthInterval(_) => {
                encode_integers(&natives::<Int32Type>(&values).map(i64::from).collect::<Vec<_>>(), true, data);
            }
            DataType::Long | DataType::TimestampNtz | DataType::DayTimeInterval(_) => {
                encode_integers(values.as_primitive::<Int64Type>().values(), true, data);
            }
            DataType::Decimal(of) => {
                if of.is_narrow() {
                    natives::<Int64Type>(&values).for_each(|digits| write_varint(data, zigzag(digits.into())));
                } else {
                    natives::<Decimal128Type>(&values).for_each(|digits| write_varint(data, zigzag(digits)));
                }
                encode_integers(&vec![of.scale.into(); values.len()], true, secondary);
            }
            DataType::Timestamp => {
                let (seconds, nanos): (Vec<_>, Vec<_>) =
                    natives::<Int64Type>(&values).map(|instant| split_timestamp(instant, epoch)).unzip();
                encode_integers(&seconds, true, data);
                encode_integers(&nanos, false, secondary);
            }
            DataType::String
            | DataType::Binary
            | DataType::Null
            | DataType::CalendarInterval
            | DataType::Time
            | DataType::Variant => {
                let Some(strings) = as_binary_views(&values) else { return };
                strings.bytes_iter().for_each(|bytes| data.extend_from_slice(bytes));
                encode_integers(&strings.lengths().map(i64::from).collect::<Vec<_>>(), false, secondary);
            }
        }
    }

    pub(crate) fn buffered_bytes(&self) -> usize {
        self.data.len()
            + self.secondary.len()
            + self.present.len() / 4
            + self.children.iter().map(Self::buffered_bytes).sum::<usize>()
    }

    /// Visits this node and all below it, in the order of their numbers.
    pub(crate) fn walk(&mut self, visit: &mut dyn FnMut(&mut Self)) {
        visit(self);
        self.children.iter_mut().for_each(|child| child.walk(visit));
    }

    /// Ends the stripe for this node.
    pub(crate) fn take_streams(&mut self) -> (Encoding, Vec<(StreamKind, Vec<u8>)>) {
        let bits = |bits: &mut BooleanBufferBuilder| {
            let mut stream = Vec::new();
            encode_bytes(
                &bits.finish().values().iter().map(|byte| byte.reverse_bits()).collect::<Vec<_>>(),
                &mut stream,
            );
            stream
        };
        let present = Some(bits(&mut self.present))
            .filter(|_| self.statistics.has_null)
            .map(|stream| (StreamKind::Present, stream));
        let (data, secondary) =
            ((StreamKind::Data, std::mem::take(&mut self.data)), std::mem::take(&mut self.secondary));
        let (encoding, streams) = match self.data_type {
            DataType::Struct(_) => (Encoding::Direct, vec![]),
            DataType::Boolean => (Encoding::Direct, vec![(StreamKind::Data, bits(&mut self.booleans))]),
            DataType::Byte | DataType::Float | DataType::Double => (Encoding::Direct, vec![data]),
            DataType::Array(_) | DataType::Map(_) => (Encoding::DirectV2, vec![(StreamKind::Length, secondary)]),
            DataType::String | DataType::Binary => (Encoding::DirectV2, vec![data, (StreamKind::Length, secondary)]),
            DataType::Decimal(_) | DataType::Timestamp => {
                (Encoding::DirectV2, vec![data, (StreamKind::Secondary, secondary)])
            }
            _ => (Encoding::DirectV2, vec![data]),
        };
        (encoding, present.into_iter().chain(streams).collect())
    }
}

fn natives<T: ArrowPrimitiveType>(values: &ArrayRef) -> impl Iterator<Item = T::Native> {
    values.as_primitive::<T>().values().iter().copied()
}

/// Readers take one from negative seconds that have any milliseconds. The last second of 1969 cannot be told that way,
/// so its nanoseconds are negative instead.
fn split_timestamp(instant: i64, epoch: i64) -> (i64, i64) {
    let (seconds, micros) = match (instant.div_euclid(MICROS_PER_SECOND), instant.rem_euclid(MICROS_PER_SECOND)) {
        (-1, 1000..) => (0, instant),
        (seconds @ ..0, micros @ 1000..) => (seconds + 1, micros),
        split => split,
    };
    // Three zeros are dropped from the nanoseconds.
    (seconds - epoch / MICROS_PER_SECOND, if micros == 0 { 0 } else { micros << 3 | 2 })
}

//! Between boxed values and arrays, for literals and results.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type, IntervalMonthDayNanoType,
};
use arrow_array::{
    Array, ArrayRef, ArrowPrimitiveType, BinaryViewArray, BooleanArray, NullArray, PrimitiveArray, StringViewArray,
};
use arrow_buffer::{IntervalMonthDayNano, NullBuffer, OffsetBuffer};
use arrow_schema::DataType as Arrow;
use firesteel_types::{CalendarInterval, DataType, Value};

use crate::{list_array, map_array, storage_type, struct_array};

/// The values as one array. They must be of `data_type`; any other counts as null.
pub fn array_of_values(values: &[&Value], data_type: &DataType) -> ArrayRef {
    let nulls = || Some(values.iter().map(|value| !value.is_null()).collect::<NullBuffer>());
    match data_type {
        DataType::Array(array) => {
            let lists = || values.iter().map(|value| if let Value::Array(items) = value { &items[..] } else { &[] });
            let elements = array_of_values(&lists().flatten().collect::<Vec<_>>(), &array.element);
            list_array(OffsetBuffer::from_lengths(lists().map(<[_]>::len)), elements, nulls())
        }
        DataType::Map(map) => {
            let maps = || values.iter().map(|value| if let Value::Map(entries) = value { &entries[..] } else { &[] });
            let (keys, items): (Vec<_>, Vec<_>) = maps().flatten().map(|(key, item)| (key, item)).unzip();
            let offsets = OffsetBuffer::from_lengths(maps().map(<[_]>::len));
            map_array(offsets, array_of_values(&keys, &map.key), array_of_values(&items, &map.value), nulls())
        }
        DataType::Struct(fields) => {
            let columns = fields.iter().enumerate().map(|(position, field)| {
                let items = values.iter().map(|value| match value {
                    Value::Struct(items) => &items[position],
                    _ => &Value::Null,
                });
                array_of_values(&items.collect::<Vec<_>>(), &field.data_type)
            });
            struct_array(columns.collect(), values.len(), nulls())
        }
        atomic => atomic_array(values, &storage_type(atomic)),
    }
}

fn atomic_array(values: &[&Value], storage: &Arrow) -> ArrayRef {
    fn build<T: ArrowPrimitiveType>(values: &[&Value], unbox: impl Fn(&Value) -> Option<T::Native>) -> ArrayRef {
        Arc::new(values.iter().map(|value| unbox(value)).collect::<PrimitiveArray<T>>())
    }
    let integer = |value: &Value| match *value {
        Value::Int(number) => Some(i128::from(number)),
        Value::Decimal(digits) => Some(digits),
        _ => None,
    };
    let float = |value: &Value| if let Value::Float(number) = *value { Some(number) } else { None };
    match storage {
        Arrow::Boolean => Arc::new(values.iter().map(|value| value.as_bool()).collect::<BooleanArray>()),
        Arrow::Int8 => build::<Int8Type>(values, |value| Some(integer(value)? as i8)),
        Arrow::Int16 => build::<Int16Type>(values, |value| Some(integer(value)? as i16)),
        Arrow::Int32 => build::<Int32Type>(values, |value| Some(integer(value)? as i32)),
        Arrow::Int64 => build::<Int64Type>(values, |value| Some(integer(value)? as i64)),
        Arrow::Decimal128(..) => build::<Decimal128Type>(values, integer),
        Arrow::Float32 => build::<Float32Type>(values, |value| Some(float(value)? as f32)),
        Arrow::Float64 => build::<Float64Type>(values, float),
        Arrow::Interval(_) => build::<IntervalMonthDayNanoType>(values, |value| match value {
            Value::Interval(span) => Some(IntervalMonthDayNano::new(span.months, span.days, span.micros)),
            _ => None,
        }),
        Arrow::Utf8View => Arc::new(values.iter().map(|value| value.as_str()).collect::<StringViewArray>()),
        Arrow::BinaryView => {
            let bytes = values.iter().map(|value| if let Value::Binary(bytes) = value { Some(bytes) } else { None });
            Arc::new(bytes.collect::<BinaryViewArray>())
        }
        _ => Arc::new(NullArray::new(values.len())),
    }
}

/// One row of a flat array.
pub fn value_at(array: &dyn Array, row: usize, data_type: &DataType) -> Value {
    if array.is_null(row) {
        return Value::Null;
    }
    match (data_type, array.data_type()) {
        (DataType::Array(list), _) => {
            let elements = array.as_list::<i32>().value(row);
            Value::Array((0..elements.len()).map(|index| value_at(&elements, index, &list.element)).collect())
        }
        (DataType::Map(map), _) => {
            let entries = array.as_map().value(row);
            let (keys, items) = (entries.column(0), entries.column(1));
            let entry = |index| (value_at(keys, index, &map.key), value_at(items, index, &map.value));
            Value::Map((0..entries.len()).map(entry).collect())
        }
        (DataType::Struct(fields), _) => {
            let columns = array.as_struct().columns().iter().zip(fields.iter());
            Value::Struct(columns.map(|(column, field)| value_at(column, row, &field.data_type)).collect())
        }
        (DataType::Decimal(_), Arrow::Int64) => Value::Decimal(array.as_primitive::<Int64Type>().value(row).into()),
        (_, Arrow::Decimal128(..)) => Value::Decimal(array.as_primitive::<Decimal128Type>().value(row)),
        (_, Arrow::Boolean) => Value::Boolean(array.as_boolean().value(row)),
        (_, Arrow::Int8) => Value::Int(array.as_primitive::<Int8Type>().value(row).into()),
        (_, Arrow::Int16) => Value::Int(array.as_primitive::<Int16Type>().value(row).into()),
        (_, Arrow::Int32) => Value::Int(array.as_primitive::<Int32Type>().value(row).into()),
        (_, Arrow::Int64) => Value::Int(array.as_primitive::<Int64Type>().value(row)),
        (_, Arrow::Float32) => Value::Float(array.as_primitive::<Float32Type>().value(row).into()),
        (_, Arrow::Float64) => Value::Float(array.as_primitive::<Float64Type>().value(row)),
        (_, Arrow::Utf8View) => array.as_string_view().value(row).into(),
        (_, Arrow::BinaryView) => Value::Binary(array.as_binary_view().value(row).into()),
        (_, Arrow::Interval(_)) => {
            let span = array.as_primitive::<IntervalMonthDayNanoType>().value(row);
            Value::Interval(CalendarInterval { months: span.months, days: span.days, micros: span.nanoseconds })
        }
        _ => Value::Null,
    }
}

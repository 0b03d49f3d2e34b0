//! Which Arrow array holds each SQL type.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{
    Array, ArrayRef, ArrowPrimitiveType, BooleanArray, ListArray, MapArray, PrimitiveArray, StructArray, new_null_array,
};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{DataType as Arrow, Field, FieldRef, Fields, IntervalUnit};
use firesteel_types::DataType;

use crate::views::replace_view_nulls;
use crate::with_primitive;

/// The Arrow type of a flat column. It says nothing of meaning, names or nullability, so that columns of one width
/// always combine: a date is an `Int32`, and every wide decimal has Arrow's default precision and scale.
pub fn storage_type(data_type: &DataType) -> Arrow {
    match data_type {
        DataType::Null => Arrow::Null,
        DataType::Boolean => Arrow::Boolean,
        DataType::Byte => Arrow::Int8,
        DataType::Short => Arrow::Int16,
        DataType::Int | DataType::Date | DataType::YearMonthInterval(_) => Arrow::Int32,
        DataType::Long | DataType::Timestamp | DataType::TimestampNtz | DataType::DayTimeInterval(_) => Arrow::Int64,
        DataType::Float => Arrow::Float32,
        DataType::Double => Arrow::Float64,
        DataType::Decimal(decimal) if decimal.is_narrow() => Arrow::Int64,
        DataType::Decimal(_) => arrow_array::types::Decimal128Type::DATA_TYPE,
        DataType::String => Arrow::Utf8View,
        DataType::Binary | DataType::Variant => Arrow::BinaryView,
        DataType::Time => Arrow::Int64,
        // The `nanoseconds` field holds microseconds.
        DataType::CalendarInterval => Arrow::Interval(IntervalUnit::MonthDayNano),
        DataType::Array(array) => Arrow::List(element_field(storage_type(&array.element))),
        DataType::Map(map) => Arrow::Map(entries_field(storage_type(&map.key), storage_type(&map.value)), false),
        DataType::Struct(fields) => Arrow::Struct(numbered(fields.iter().map(|field| storage_type(&field.data_type)))),
    }
}

fn element_field(element: Arrow) -> FieldRef {
    Arc::new(Field::new_list_field(element, true))
}

fn numbered(types: impl Iterator<Item = Arrow>) -> Fields {
    types.enumerate().map(|(position, field)| Field::new(position.to_string(), field, true)).collect()
}

fn entry_fields(key: Arrow, value: Arrow) -> Fields {
    [Field::new("key", key, false), Field::new("value", value, true)].into_iter().collect()
}

fn entries_field(key: Arrow, value: Arrow) -> FieldRef {
    Arc::new(Field::new("entries", Arrow::Struct(entry_fields(key, value)), false))
}

pub fn null_array(data_type: &DataType, len: usize) -> ArrayRef {
    new_null_array(&storage_type(data_type), len)
}

pub fn list_array(offsets: OffsetBuffer<i32>, elements: ArrayRef, nulls: Option<NullBuffer>) -> ArrayRef {
    Arc::new(ListArray::new(element_field(elements.data_type().clone()), offsets, elements, nulls))
}

/// `keys` must hold no null.
pub fn map_array(offsets: OffsetBuffer<i32>, keys: ArrayRef, values: ArrayRef, nulls: Option<NullBuffer>) -> ArrayRef {
    let (key, value) = (keys.data_type().clone(), values.data_type().clone());
    let entries = StructArray::new(entry_fields(key.clone(), value.clone()), vec![keys, values], None);
    Arc::new(MapArray::new(entries_field(key, value), offsets, entries, nulls, false))
}

/// Under a null struct the fields hold arbitrary values.
pub fn struct_array(fields: Vec<ArrayRef>, len: usize, nulls: Option<NullBuffer>) -> ArrayRef {
    let types = numbered(fields.iter().map(|field| field.data_type().clone()));
    Arc::new(StructArray::try_new_with_length(types, fields, nulls, len).expect("the fields have one length"))
}

/// A map as an array of key and value structs.
pub fn map_entries(map: &MapArray) -> ArrayRef {
    let entries = struct_array(vec![map.keys().clone(), map.values().clone()], map.keys().len(), None);
    list_array(map.offsets().clone(), entries, map.nulls().cloned())
}

/// `array`, with the rows that are null in `more` made null too.
pub fn with_nulls(array: &ArrayRef, more: Option<&NullBuffer>) -> ArrayRef {
    let Some(more) = more.filter(|more| more.null_count() > 0) else { return array.clone() };
    let nulls = NullBuffer::union(array.nulls(), Some(more));
    with_primitive!(array, typed => Arc::new(replace_primitive_nulls(typed, nulls)), _ => match array.data_type() {
        Arrow::Null => array.clone(),
        Arrow::Utf8View => Arc::new(replace_view_nulls(array.as_string_view(), nulls)),
        Arrow::BinaryView => Arc::new(replace_view_nulls(array.as_binary_view(), nulls)),
        _ => {
            let is_null = BooleanArray::new(!more.inner(), None);
            arrow_select::nullif::nullif(array, &is_null).expect("the nulls are as long as the array")
        }
    })
}

fn replace_primitive_nulls<T: ArrowPrimitiveType>(
    array: &PrimitiveArray<T>,
    nulls: Option<NullBuffer>,
) -> PrimitiveArray<T> {
    PrimitiveArray::new(array.values().clone(), nulls)
}

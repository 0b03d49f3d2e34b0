//! From the arrays that we store to the Arrow types that say what they mean.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, ListArray, MapArray, StringArray, StructArray};
use arrow_schema::{DataType as Arrow, Field, FieldRef, Fields, IntervalUnit, TimeUnit};
use firesteel_types::{DataType, MapType};

use super::import::relabelled;
use crate::storage_type;

/// The field that [`export`] fills. Everything is nullable but a map's keys, as when Spark writes files.
pub fn arrow_field(name: &str, data_type: &DataType) -> FieldRef {
    Arc::new(Field::new(name, arrow_type(data_type), true))
}

fn arrow_type(data_type: &DataType) -> Arrow {
    match data_type {
        DataType::Decimal(decimal) => Arrow::Decimal128(decimal.precision, decimal.scale.cast_signed()),
        DataType::Date => Arrow::Date32,
        DataType::Timestamp => Arrow::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
        DataType::TimestampNtz => Arrow::Timestamp(TimeUnit::Microsecond, None),
        DataType::YearMonthInterval(_) => Arrow::Interval(IntervalUnit::YearMonth),
        DataType::DayTimeInterval(_) => Arrow::Duration(TimeUnit::Microsecond),
        DataType::Array(array) => Arrow::List(arrow_field("element", &array.element)),
        DataType::Map(map) => Arrow::Map(entries_field(map), false),
        DataType::Struct(fields) => Arrow::Struct(struct_fields(fields)),
        _ => storage_type(data_type),
    }
}

fn struct_fields(fields: &[firesteel_types::Field]) -> Fields {
    fields.iter().map(|field| arrow_field(&field.name, &field.data_type)).collect()
}

fn entry_fields(map: &MapType) -> Fields {
    // Avro's writer takes no views as keys.
    let key = if map.key == DataType::String { Arrow::Utf8 } else { arrow_type(&map.key) };
    [Arc::new(Field::new("key", key, false)), arrow_field("value", &map.value)].into()
}

fn entries_field(map: &MapType) -> FieldRef {
    Arc::new(Field::new("key_value", Arrow::Struct(entry_fields(map)), false))
}

/// A flat column of `data_type`, typed as [`arrow_field`] says.
pub fn export(array: &ArrayRef, data_type: &DataType) -> ArrayRef {
    let nulls = array.nulls().cloned();
    match data_type {
        DataType::Decimal(_) => {
            let narrow =
                array.as_primitive_opt::<Int64Type>().map(|narrow| narrow.unary::<_, Decimal128Type>(i128::from));
            Arc::new(narrow.unwrap_or_else(|| relabelled(array)).with_data_type(arrow_type(data_type)))
        }
        DataType::Date => Arc::new(relabelled::<Date32Type>(array)),
        DataType::Timestamp | DataType::TimestampNtz => {
            Arc::new(relabelled::<TimestampMicrosecondType>(array).with_data_type(arrow_type(data_type)))
        }
        DataType::YearMonthInterval(_) => Arc::new(relabelled::<IntervalYearMonthType>(array)),
        DataType::DayTimeInterval(_) => Arc::new(relabelled::<DurationMicrosecondType>(array)),
        DataType::Array(of) => {
            let list = array.as_list::<i32>();
            let elements = export(list.values(), &of.element);
            Arc::new(ListArray::new(arrow_field("element", &of.element), list.offsets().clone(), elements, nulls))
        }
        DataType::Map(of) => {
            let map = array.as_map();
            let text_keys =
                map.keys().as_string_view_opt().map(|keys| Arc::new(keys.iter().collect::<StringArray>()) as ArrayRef);
            let pair = vec![text_keys.unwrap_or_else(|| export(map.keys(), &of.key)), export(map.values(), &of.value)];
            let entries = StructArray::new(entry_fields(of), pair, None);
            Arc::new(MapArray::new(entries_field(of), map.offsets().clone(), entries, nulls, false))
        }
        DataType::Struct(fields) => {
            let columns = array.as_struct().columns().iter().zip(fields.iter());
            let columns = columns.map(|(column, field)| export(column, &field.data_type)).collect();
            let typed = StructArray::try_new_with_length(struct_fields(fields), columns, nulls, array.len());
            Arc::new(typed.expect("the fields have the struct's length"))
        }
        _ => array.clone(),
    }
}

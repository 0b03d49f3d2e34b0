//! Typed values as variants, and variants as JSON.

use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;
use base64::Engine;
use firesteel_diagnostic::recurse;
use firesteel_scalars::{Zone, datetime, decimal, number};
use firesteel_text::json::write_string;
use firesteel_types::DataType;

use super::{Parts, Variant};
use crate::lists::Lists;
use crate::rows::Read;
use crate::text::{WriteValue, each, enclosed, separated};

/// Appends any row of a column as a variant. Maps, whose keys must be strings, and structs become objects.
pub fn encoder(array: &ArrayRef, data_type: &DataType) -> WriteValue {
    let value: WriteValue = match data_type {
        DataType::Boolean => each::<bool>(array, |out, value| Variant::Boolean(value).write(out)),
        DataType::Float => each::<f64>(array, |out, value| Variant::Float(value as f32).write(out)),
        DataType::Double => each::<f64>(array, |out, value| Variant::Double(value).write(out)),
        &DataType::Decimal(of) => each::<i128>(array, move |out, digits| Variant::Decimal(digits, of.scale).write(out)),
        DataType::String => each::<&[u8]>(array, |out, text| Variant::String(text).write(out)),
        DataType::Binary => each::<&[u8]>(array, |out, bytes| Variant::Binary(bytes).write(out)),
        DataType::Date => each::<i32>(array, |out, days| Variant::Date(days).write(out)),
        DataType::Timestamp => each::<i64>(array, |out, instant| Variant::Timestamp(instant).write(out)),
        DataType::TimestampNtz => each::<i64>(array, |out, local| Variant::TimestampNtz(local).write(out)),
        DataType::Variant => each::<&[u8]>(array, |out, bytes| out.extend_from_slice(bytes)),
        DataType::Array(of) => {
            let lists = Lists::live(array);
            let element = encoder(&lists.elements, &of.element);
            Box::new(move |row, out| {
                Variant::Array(Parts::default()).write(out);
                lists.range(row).for_each(|at| Parts::push(out, |out| element(at, out)));
            })
        }
        DataType::Map(of) => {
            let (lists, map) = (Lists::stored(array), array.as_map());
            let (keys, value) = (<&[u8]>::column(&map.keys().clone().into()), encoder(map.values(), &of.value));
            Box::new(move |row, out| {
                write_object(out, lists.range(row).map(|at| (<&[u8]>::get(&keys, at), at)).collect(), |out, at| {
                    value(at, out)
                });
            })
        }
        DataType::Struct(fields) => {
            let (fields, columns) = (fields.clone(), array.as_struct().columns());
            let values: Vec<_> =
                columns.iter().zip(fields.iter()).map(|(column, field)| encoder(column, &field.data_type)).collect();
            Box::new(move |row, out| {
                write_object(out, fields.iter().map(|field| field.name.as_bytes()).zip(0..).collect(), |out, at| {
                    values[at](row, out)
                });
            })
        }
        _ => each::<i64>(array, |out, value| Variant::Long(value).write(out)),
    };
    let Some(nulls) = array.logical_nulls() else { return value };
    Box::new(move |row, out| if nulls.is_null(row) { Variant::Null.write(out) } else { value(row, out) })
}

fn write_object(out: &mut Vec<u8>, mut members: Vec<(&[u8], usize)>, value: impl Fn(&mut Vec<u8>, usize)) {
    members.sort_unstable();
    Variant::Object(Parts::default()).write(out);
    for (key, at) in members {
        Parts::push(out, |out| out.extend_from_slice(key));
        Parts::push(out, |out| value(out, at));
    }
}

pub fn write_json(out: &mut Vec<u8>, variant: &[u8], zone: &Zone) {
    let nested = |out: &mut Vec<u8>, part: &[u8]| recurse(|| write_json(out, part, zone));
    let floating = |out: &mut Vec<u8>, is_finite: bool, write: &dyn Fn(&mut Vec<u8>)| {
        if is_finite { write(out) } else { enclosed(out, b"\"\"", write) }
    };
    match Variant::read(variant) {
        Variant::Null => out.extend_from_slice(b"null"),
        Variant::Boolean(value) => number::write_boolean(out, value),
        Variant::Long(value) => number::write_long(out, value),
        Variant::Double(value) => floating(out, value.is_finite(), &|out| number::write_double(out, value)),
        Variant::Float(value) => floating(out, value.is_finite(), &|out| number::write_float(out, value)),
        Variant::Decimal(digits, scale) => decimal::write(out, digits, scale),
        Variant::String(text) => write_string(out, text),
        Variant::Binary(bytes) => write_string(out, base64::prelude::BASE64_STANDARD.encode(bytes).as_bytes()),
        Variant::Date(days) => enclosed(out, b"\"\"", |out| datetime::write_date(out, days)),
        Variant::TimestampNtz(local) => enclosed(out, b"\"\"", |out| datetime::write_timestamp_ntz(out, local)),
        Variant::Timestamp(instant) => enclosed(out, b"\"\"", |out| {
            let minutes = zone.offset_at(instant) / 60;
            datetime::write_timestamp(out, instant, zone);
            out.extend(
                format!("{}{:02}:{:02}", if minutes < 0 { '-' } else { '+' }, minutes.abs() / 60, minutes.abs() % 60)
                    .bytes(),
            );
        }),
        Variant::Array(elements) => enclosed(out, b"[]", |out| separated(out, b",", elements, nested)),
        Variant::Object(parts) => enclosed(out, b"{}", |out| {
            separated(out, b",", parts.members(), |out, (key, value)| {
                write_string(out, key);
                out.push(b':');
                nested(out, value);
            });
        }),
    }
}

//! From any Arrow array to the one that [`storage_type`](crate::storage_type) names.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{
    Array, ArrayRef, BinaryViewArray, Decimal128Array, GenericListArray, OffsetSizeTrait, PrimitiveArray,
    StringViewArray,
};
use arrow_buffer::{OffsetBuffer, ScalarBuffer};
use arrow_schema::{DataType as Arrow, IntervalUnit, TimeUnit};
use firesteel_types::{DataType, DecimalType, Field};

use crate::{list_array, map_array, null_array, storage_type, struct_array};

const MICROS_PER_DAY: i64 = 86_400_000_000;

/// The SQL type that Spark gives to an Arrow type, if it has one.
pub fn sql_type(arrow: &Arrow) -> Option<DataType> {
    Some(match arrow {
        Arrow::Null => DataType::Null,
        Arrow::Boolean => DataType::Boolean,
        Arrow::Int8 => DataType::Byte,
        Arrow::Int16 | Arrow::UInt8 => DataType::Short,
        Arrow::Int32 | Arrow::UInt16 => DataType::Int,
        Arrow::Int64 | Arrow::UInt32 => DataType::Long,
        Arrow::UInt64 => DataType::decimal(20, 0),
        Arrow::Float32 => DataType::Float,
        Arrow::Float64 => DataType::Double,
        Arrow::Decimal32(precision, scale)
        | Arrow::Decimal64(precision, scale)
        | Arrow::Decimal128(precision, scale) => DataType::decimal(*precision, u8::try_from(*scale).ok()?),
        Arrow::Utf8 | Arrow::LargeUtf8 | Arrow::Utf8View => DataType::String,
        Arrow::Binary | Arrow::LargeBinary | Arrow::BinaryView | Arrow::FixedSizeBinary(_) => DataType::Binary,
        Arrow::Date32 => DataType::Date,
        Arrow::Timestamp(_, Some(_)) => DataType::Timestamp,
        Arrow::Timestamp(_, None) => DataType::TimestampNtz,
        Arrow::Interval(IntervalUnit::YearMonth) => DataType::YEAR_TO_MONTH,
        Arrow::Duration(_) => DataType::DAY_TO_SECOND,
        Arrow::Dictionary(_, values) => sql_type(values)?,
        Arrow::List(element) | Arrow::LargeList(element) => {
            DataType::array(sql_type(element.data_type())?, element.is_nullable())
        }
        Arrow::Map(entries, _) => match sql_type(entries.data_type())? {
            DataType::Struct(pair) if pair.len() == 2 => {
                DataType::map(pair[0].data_type.clone(), pair[1].data_type.clone(), pair[1].nullable)
            }
            _ => return None,
        },
        Arrow::Struct(fields) => {
            let fields = fields
                .iter()
                .map(|field| Some(Field::new(&**field.name(), sql_type(field.data_type())?, field.is_nullable())));
            DataType::Struct(fields.collect::<Option<_>>()?)
        }
        _ => return None,
    })
}

/// `array` as a column of type `to`, which may be wider than its own. Struct fields are matched by name, and missing
/// ones are null. `None` if the type, or one of the values, cannot be held without loss.
pub fn import(array: &ArrayRef, to: &DataType) -> Option<ArrayRef> {
    use DataType as Sql;
    match (array.data_type(), to) {
        (Arrow::Null, _) => Some(null_array(to, array.len())),
        (_, Sql::Null) => (array.null_count() == array.len()).then(|| null_array(to, array.len())),
        (Arrow::Dictionary(..), _) => {
            let dictionary = array.as_any_dictionary();
            arrow_select::take::take(&import(dictionary.values(), to)?, dictionary.keys(), None).ok()
        }
        (Arrow::List(_), Sql::Array(to)) => import_list(array.as_list::<i32>(), &to.element),
        (Arrow::LargeList(_), Sql::Array(to)) => import_list(array.as_list::<i64>(), &to.element),
        (Arrow::Map(..), Sql::Map(to)) => {
            let map = array.as_map();
            let keys = import(map.keys(), &to.key).filter(|keys| keys.null_count() == 0)?;
            Some(map_array(map.offsets().clone(), keys, import(map.values(), &to.value)?, map.nulls().cloned()))
        }
        (Arrow::Struct(names), Sql::Struct(to)) => {
            let field = |to: &Field| {
                let exact = names.iter().position(|field| **field.name() == *to.name);
                match exact.or_else(|| names.iter().position(|field| field.name().eq_ignore_ascii_case(&to.name))) {
                    Some(position) => import(array.as_struct().column(position), &to.data_type),
                    None => Some(null_array(&to.data_type, array.len())),
                }
            };
            Some(struct_array(to.iter().map(field).collect::<Option<_>>()?, array.len(), array.nulls().cloned()))
        }
        (Arrow::Utf8View, Sql::String) | (Arrow::BinaryView, Sql::Binary) => Some(array.clone()),
        (Arrow::Utf8, Sql::String) => Some(Arc::new(StringViewArray::from(array.as_string::<i32>()))),
        (_, Sql::Binary) => Some(Arc::new(bytes(array)?)),
        (_, Sql::String) => {
            let bytes = bytes(array)?;
            let lossy = |_| bytes.iter().map(|value| value.map(String::from_utf8_lossy)).collect();
            Some(Arc::new(bytes.clone().to_string_view().unwrap_or_else(lossy)))
        }
        (_, Sql::Decimal(to)) => import_decimal(array, *to),
        (Arrow::Date32, Sql::Date) | (Arrow::Int32, Sql::Date) => Some(relabel::<Int32Type>(array)),
        (Arrow::Int32 | Arrow::Interval(IntervalUnit::YearMonth), Sql::YearMonthInterval(_)) => {
            Some(relabel::<Int32Type>(array))
        }
        (Arrow::Int64, Sql::DayTimeInterval(_)) => Some(array.clone()),
        (Arrow::Date32, Sql::TimestampNtz) => {
            convert::<Date32Type, Int64Type>(array, |days| i64::from(days).checked_mul(MICROS_PER_DAY))
        }
        (Arrow::Timestamp(unit, _), Sql::Timestamp | Sql::TimestampNtz)
        | (Arrow::Duration(unit), Sql::DayTimeInterval(_)) => {
            let ticks = relabel::<Int64Type>(array);
            match unit {
                TimeUnit::Second => convert::<Int64Type, Int64Type>(&ticks, |seconds| seconds.checked_mul(1_000_000)),
                TimeUnit::Millisecond => convert::<Int64Type, Int64Type>(&ticks, |millis| millis.checked_mul(1000)),
                TimeUnit::Microsecond => Some(ticks),
                TimeUnit::Nanosecond => convert::<Int64Type, Int64Type>(&ticks, |nanos| Some(nanos.div_euclid(1000))),
            }
        }
        (from, _) if (to.is_numeric() || *to == Sql::Boolean) && *from == storage_type(to) => Some(array.clone()),
        (Arrow::Float32, Sql::Double) => convert::<Float32Type, Float64Type>(array, |value| Some(value.into())),
        (Arrow::Int64 | Arrow::UInt64, _) => None,
        (_, Sql::Byte) => convert::<Int64Type, Int8Type>(&integers(array)?, |value| value.try_into().ok()),
        (_, Sql::Short) => convert::<Int64Type, Int16Type>(&integers(array)?, |value| value.try_into().ok()),
        (_, Sql::Int) => convert::<Int64Type, Int32Type>(&integers(array)?, |value| value.try_into().ok()),
        (_, Sql::Long) => integers(array),
        (_, Sql::Double) => convert::<Int64Type, Float64Type>(&integers(array)?, |value| Some(value as f64)),
        _ => None,
    }
}

/// The same bits under another type of the same width.
pub(super) fn relabelled<T: ArrowPrimitiveType>(array: &dyn Array) -> PrimitiveArray<T> {
    let data = array.to_data();
    PrimitiveArray::new(ScalarBuffer::new(data.buffers()[0].clone(), data.offset(), data.len()), array.nulls().cloned())
}

fn relabel<T: ArrowPrimitiveType>(array: &dyn Array) -> ArrayRef {
    Arc::new(relabelled::<T>(array))
}

fn convert<From: ArrowPrimitiveType, To: ArrowPrimitiveType>(
    array: &dyn Array,
    value: impl Fn(From::Native) -> Option<To::Native>,
) -> Option<ArrayRef> {
    Some(Arc::new(array.as_primitive::<From>().try_unary::<_, To, ()>(|from| value(from).ok_or(())).ok()?))
}

/// The integers, or the decimals' digits, of an array of at most 64 bits.
fn integers(array: &dyn Array) -> Option<ArrayRef> {
    fn widen<T: ArrowPrimitiveType<Native: Into<i64>>>(array: &dyn Array) -> Option<ArrayRef> {
        Some(Arc::new(array.as_primitive::<T>().unary::<_, Int64Type>(Into::into)))
    }
    match array.data_type() {
        Arrow::Int8 => widen::<Int8Type>(array),
        Arrow::Int16 => widen::<Int16Type>(array),
        Arrow::Int32 => widen::<Int32Type>(array),
        Arrow::UInt8 => widen::<UInt8Type>(array),
        Arrow::UInt16 => widen::<UInt16Type>(array),
        Arrow::UInt32 => widen::<UInt32Type>(array),
        _ => None,
    }
}

fn import_decimal(array: &ArrayRef, to: DecimalType) -> Option<ArrayRef> {
    let (digits, from) = match *array.data_type() {
        Arrow::Decimal32(precision, scale) => (integers(&relabel::<Int32Type>(array))?, Some((precision, scale))),
        Arrow::Decimal64(precision, scale) => (relabel::<Int64Type>(array), Some((precision, scale))),
        Arrow::Decimal128(precision, scale) => (relabel::<Decimal128Type>(array), Some((precision, scale))),
        Arrow::UInt64 => (convert::<UInt64Type, Decimal128Type>(array, |value| Some(value.into()))?, None),
        Arrow::Int64 => (array.clone(), None),
        _ => (integers(array)?, None),
    };
    let added_digits = u32::try_from(i32::from(to.scale) - i32::from(from.map_or(0, |(_, scale)| scale))).ok()?;
    let fits = from.is_some_and(|(precision, _)| precision <= to.precision) && added_digits == 0;
    if fits && *digits.data_type() == storage_type(&DataType::Decimal(to)) {
        return Some(digits);
    }
    let wide: Decimal128Array = match digits.as_primitive_opt::<Int64Type>() {
        Some(narrow) => narrow.unary(i128::from),
        None => digits.as_primitive().clone(),
    };
    let (factor, limit) = (10_i128.checked_pow(added_digits)?, 10_u128.pow(to.precision.into()));
    let rescale = |digits: i128| digits.checked_mul(factor).filter(|digits| digits.unsigned_abs() < limit);
    if to.is_narrow() {
        convert::<Decimal128Type, Int64Type>(&wide, |digits| rescale(digits).map(|digits| digits as i64))
    } else {
        convert::<Decimal128Type, Decimal128Type>(&wide, rescale)
    }
}

fn bytes(array: &dyn Array) -> Option<BinaryViewArray> {
    Some(match array.data_type() {
        Arrow::Utf8 => StringViewArray::from(array.as_string::<i32>()).to_binary_view(),
        Arrow::LargeUtf8 => StringViewArray::from(array.as_string::<i64>()).to_binary_view(),
        Arrow::Binary => array.as_binary::<i32>().into(),
        Arrow::LargeBinary => array.as_binary::<i64>().into(),
        Arrow::FixedSizeBinary(_) => array.as_fixed_size_binary().iter().collect(),
        _ => crate::as_binary_views(array)?,
    })
}

fn import_list<Offset: OffsetSizeTrait>(list: &GenericListArray<Offset>, element: &DataType) -> Option<ArrayRef> {
    let offsets = list.offsets().iter().map(|offset| i32::try_from(offset.as_usize()).ok()).collect::<Option<_>>()?;
    Some(list_array(OffsetBuffer::new(offsets), import(list.values(), element)?, list.nulls().cloned()))
}

//! Which type two or more types meet in.
//!
//! The modes differ in strings and floats. With ANSI mode on, a string gives way to the other type, and an integer with
//! a `FLOAT` makes a `DOUBLE`. With it off, most types give way to a string.

use firesteel_scalars::decimal::precision_of;
use firesteel_types::{DataType, DecimalType, Field, IntervalUnits, Settings, Value};

use crate::Argument;
use crate::cast::can_give_null;

type Rule<'a> = &'a dyn Fn(&DataType, &DataType) -> Option<DataType>;

/// The type of a `UNION`'s column, a `CASE`'s results or an array's elements.
pub fn common_type(types: &[DataType], settings: &Settings) -> Option<DataType> {
    let ansi = settings.ansi();
    // Two types with nothing in common may both give way to a string, so strings go first.
    let goes_first = |data_type: &&DataType| !ansi && holds_strings(data_type);
    let mut ordered = types.iter().filter(goes_first).chain(types.iter().filter(|data_type| !goes_first(data_type)));
    ordered.try_fold(DataType::Null, |common, next| wider(&common, next, ansi))
}

fn holds_strings(data_type: &DataType) -> bool {
    if let DataType::Array(array) = data_type { holds_strings(&array.element) } else { *data_type == DataType::String }
}

/// As [`common_type`], but a string meets only a string. This types `VALUES`, `greatest` and `least`.
pub fn common_type_without_strings(types: &[DataType], settings: &Settings) -> Option<DataType> {
    types.iter().try_fold(DataType::Null, |common, next| wider_without_strings(&common, next, settings.ansi()))
}

/// The type in which `=` and `<` compare their operands.
pub fn comparison_type(left: &Argument, right: &Argument, settings: &Settings) -> Option<DataType> {
    use DataType::{Decimal, Double, Null, String};
    let ansi = settings.ansi();
    match (&left.data_type, &right.data_type) {
        (a, b) if same_structure(a, b) => Some(merge_nullability(a, b)),
        (String, Null) | (Null, String) => Some(String),
        (String, other) | (other, String) if ansi => string_gives_way(other),
        (String, Decimal(_)) | (Decimal(_), String) => Some(Double),
        (String, other) | (other, String) if string_gives_way(other).is_none() => None,
        (String, other) | (other, String) => is_atomic(other).then(|| other.clone()),
        (Decimal(_), _) | (_, Decimal(_)) => wider_without_strings(&beside_decimal(left), &beside_decimal(right), ansi),
        (a, b) => tightest(a, b, ansi),
    }
}

/// The type that an argument takes beside a decimal: an integer literal has just the digits that it needs.
pub fn beside_decimal(argument: &Argument) -> DataType {
    match (&argument.data_type, &argument.constant) {
        (DataType::Short | DataType::Int | DataType::Long, Some(Value::Int(value))) if argument.is_literal => {
            DataType::decimal(precision_of((*value).into()), 0)
        }
        (other, _) => other.clone(),
    }
}

/// The common type that loses nothing.
pub fn tightest(a: &DataType, b: &DataType, ansi: bool) -> Option<DataType> {
    use DataType::{Date, DayTimeInterval, Decimal, Double, Float, Null, Timestamp, YearMonthInterval};
    let span =
        |a: &IntervalUnits, b: &IntervalUnits| IntervalUnits { start: a.start.min(b.start), end: a.end.max(b.end) };
    match (a, b) {
        _ if a == b => Some(a.clone()),
        (Null, other) | (other, Null) => Some(other.clone()),
        (Decimal(decimal), other) | (other, Decimal(decimal)) => {
            let needed = as_decimal(other).filter(|_| other.is_integral())?;
            (decimal.precision - decimal.scale >= needed.precision).then_some(Decimal(*decimal))
        }
        _ if a.is_numeric() && b.is_numeric() => {
            let wider = if numeric_rank(a) > numeric_rank(b) { a } else { b };
            Some(if ansi && *wider == Float { Double } else { wider.clone() })
        }
        (Date, other) | (other, Date) if other.is_datetime() => Some(other.clone()),
        _ if a.is_datetime() && b.is_datetime() => Some(Timestamp),
        (YearMonthInterval(a), YearMonthInterval(b)) => Some(YearMonthInterval(span(a, b))),
        (DayTimeInterval(a), DayTimeInterval(b)) => Some(DayTimeInterval(span(a, b))),
        _ => nested(a, b, &|a, b| tightest(a, b, ansi)),
    }
}

/// From `TINYINT` up to `DOUBLE`; `None` for the rest.
pub(crate) fn numeric_rank(data_type: &DataType) -> Option<usize> {
    use DataType::{Byte, Double, Float, Int, Long, Short};
    [Byte, Short, Int, Long, Float, Double].iter().position(|numeric| numeric == data_type)
}

fn wider(a: &DataType, b: &DataType, ansi: bool) -> Option<DataType> {
    let with_string = || match (a, b) {
        (DataType::String, other) | (other, DataType::String) if ansi => string_gives_way(other),
        (DataType::String, other) | (other, DataType::String) => {
            (is_atomic(other) && !matches!(other, DataType::Boolean | DataType::Binary)).then_some(DataType::String)
        }
        _ => None,
    };
    tightest(a, b, ansi)
        .or_else(|| with_decimal(a, b))
        .or_else(with_string)
        .or_else(|| nested(a, b, &|a, b| wider(a, b, ansi)))
}

fn wider_without_strings(a: &DataType, b: &DataType, ansi: bool) -> Option<DataType> {
    let inside = || nested(a, b, &|a, b| wider_without_strings(a, b, ansi));
    tightest(a, b, ansi).or_else(|| with_decimal(a, b)).or_else(inside)
}

/// What a string becomes beside `other` in ANSI mode.
pub fn string_gives_way(other: &DataType) -> Option<DataType> {
    match other {
        _ if other.is_integral() => Some(DataType::Long),
        _ if other.is_numeric() => Some(DataType::Double),
        DataType::YearMonthInterval(_) | DataType::DayTimeInterval(_) => None,
        _ => is_atomic(other).then(|| other.clone()),
    }
}

fn with_decimal(a: &DataType, b: &DataType) -> Option<DataType> {
    if !matches!((a, b), (DataType::Decimal(_), _) | (_, DataType::Decimal(_))) {
        return None;
    }
    if a.is_floating() || b.is_floating() {
        return Some(DataType::Double);
    }
    let (a, b) = (as_decimal(a)?, as_decimal(b)?);
    let whole = (a.precision - a.scale).max(b.precision - b.scale);
    // Digits ahead of the point matter more than those behind it.
    let scale = a.scale.max(b.scale).min(DecimalType::MAX_PRECISION - whole);
    Some(DataType::decimal(whole + scale, scale))
}

/// The decimal type that Spark gives to a number.
pub fn as_decimal(data_type: &DataType) -> Option<DecimalType> {
    let (precision, scale) = match data_type {
        DataType::Decimal(decimal) => return Some(*decimal),
        DataType::Byte => (3, 0),
        DataType::Short => (5, 0),
        DataType::Int => (10, 0),
        DataType::Long => (20, 0),
        DataType::Float => (14, 7),
        DataType::Double => (30, 15),
        _ => return None,
    };
    Some(DecimalType { precision, scale })
}

/// Applies `rule` to the parts of two arrays, maps or structs.
fn nested(a: &DataType, b: &DataType, rule: Rule<'_>) -> Option<DataType> {
    let part = |a: &DataType, b: &DataType| {
        let common = rule(a, b)?;
        let gains_nulls = [a, b].iter().any(|from| **from != DataType::Null && can_give_null(from, &common));
        Some((common, gains_nulls))
    };
    match (a, b) {
        (DataType::Array(a), DataType::Array(b)) => {
            let (element, gains_nulls) = part(&a.element, &b.element)?;
            Some(DataType::array(element, a.contains_null || b.contains_null || gains_nulls))
        }
        (DataType::Map(a), DataType::Map(b)) => {
            let ((key, false), (value, gains_nulls)) = (part(&a.key, &b.key)?, part(&a.value, &b.value)?) else {
                return None;
            };
            Some(DataType::map(key, value, a.value_contains_null || b.value_contains_null || gains_nulls))
        }
        (DataType::Struct(a), DataType::Struct(b)) if a.len() == b.len() => {
            let field = |(a, b): (&Field, &Field)| {
                let (data_type, gains_nulls) =
                    a.name.eq_ignore_ascii_case(&b.name).then(|| part(&a.data_type, &b.data_type))??;
                Some(Field::new(a.name.clone(), data_type, a.nullable || b.nullable || gains_nulls))
            };
            a.iter().zip(b.iter()).map(field).collect::<Option<_>>().map(DataType::Struct)
        }
        _ => None,
    }
}

/// Equal apart from nullability and the names of fields.
pub fn same_structure(a: &DataType, b: &DataType) -> bool {
    match (a, b) {
        (DataType::Array(a), DataType::Array(b)) => same_structure(&a.element, &b.element),
        (DataType::Map(a), DataType::Map(b)) => same_structure(&a.key, &b.key) && same_structure(&a.value, &b.value),
        (DataType::Struct(a), DataType::Struct(b)) => {
            a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| same_structure(&a.data_type, &b.data_type))
        }
        _ => a == b,
    }
}

/// `a`, allowing nulls wherever `b`, of the same structure, does.
fn merge_nullability(a: &DataType, b: &DataType) -> DataType {
    match (a, b) {
        (DataType::Struct(a), DataType::Struct(b)) => {
            let field = |(a, b): (&Field, &Field)| {
                Field::new(a.name.clone(), merge_nullability(&a.data_type, &b.data_type), a.nullable || b.nullable)
            };
            DataType::Struct(a.iter().zip(b.iter()).map(field).collect())
        }
        _ => nested(a, b, &|a, b| Some(merge_nullability(a, b))).unwrap_or_else(|| a.clone()),
    }
}

pub fn is_atomic(data_type: &DataType) -> bool {
    !data_type.is_nested() && !matches!(data_type, DataType::Null | DataType::CalendarInterval)
}

//! Types as they are written, to types as they are used.

use firesteel_diagnostic::{Error, Result, Span, recurse};
use firesteel_grammar::ast::{TimeUnit, Type, TypeKind};
use firesteel_types::{DataType, DecimalType, Field, IntervalUnit, IntervalUnits, Settings};

use crate::resolver::refuse;

/// `CHAR` and `VARCHAR` become `STRING`.
pub fn data_type(written: &Type, settings: &Settings) -> Result<DataType> {
    let nested = |written| recurse(|| data_type(written, settings));
    let unbuilt = |feature: &str| Err(Error::not_implemented(feature).at(written.span));
    Ok(match &written.kind {
        TypeKind::Void => DataType::Null,
        TypeKind::Boolean => DataType::Boolean,
        TypeKind::Byte => DataType::Byte,
        TypeKind::Short => DataType::Short,
        TypeKind::Int => DataType::Int,
        TypeKind::Long => DataType::Long,
        TypeKind::Float => DataType::Float,
        TypeKind::Double => DataType::Double,
        TypeKind::Decimal { precision, scale } => decimal(*precision, *scale, written.span)?,
        TypeKind::String { collation: Some(name) } if !name.is("UTF8_BINARY") => return unbuilt("COLLATE"),
        TypeKind::String { .. } | TypeKind::Char(_) | TypeKind::Varchar(_) => DataType::String,
        TypeKind::Binary => DataType::Binary,
        TypeKind::Date => DataType::Date,
        TypeKind::Time(_) => return Err(unsupported_time().at(written.span)),
        TypeKind::Timestamp => firesteel_functions::default_timestamp_type(settings),
        TypeKind::TimestampLtz => DataType::Timestamp,
        TypeKind::TimestampNtz => DataType::TimestampNtz,
        TypeKind::CalendarInterval => DataType::CalendarInterval,
        TypeKind::Interval { from, to } => {
            let units =
                IntervalUnits { start: interval_unit(*from, written.span)?, end: interval_unit(*to, written.span)? };
            if *from <= TimeUnit::Month { DataType::YearMonthInterval(units) } else { DataType::DayTimeInterval(units) }
        }
        TypeKind::Variant => DataType::Variant,
        TypeKind::Array(element) => DataType::array(nested(element)?, true),
        TypeKind::Map(key, value) => DataType::map(nested(key)?, nested(value)?, true),
        TypeKind::Struct(fields) => {
            let fields = fields
                .iter()
                .map(|field| Ok(Field::new(field.name.text.clone(), nested(&field.data_type)?, !field.not_null)));
            DataType::Struct(fields.collect::<Result<_>>()?)
        }
    })
}

/// Spark 4.1 reads `TIME` literals and computes with them, but lets the type be neither named nor returned.
pub(crate) fn unsupported_time() -> Error {
    Error::new("UNSUPPORTED_TIME_TYPE", "The type TIME is not supported.")
}

fn decimal(precision: u32, scale: u32, span: Span) -> Result<DataType> {
    if precision > u32::from(DecimalType::MAX_PRECISION) {
        let message = format!("A decimal has at most 38 digits, not {precision}.");
        return refuse("DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", message, span);
    }
    if scale > precision || precision == 0 {
        let message = format!("A decimal of {precision} digits cannot have {scale} after the point.");
        return refuse("DECIMAL_SCALE_EXCEEDS_PRECISION", message, span);
    }
    Ok(DataType::decimal(precision as u8, scale as u8))
}

pub(crate) fn interval_unit(unit: TimeUnit, span: Span) -> Result<IntervalUnit> {
    Ok(match unit {
        TimeUnit::Year => IntervalUnit::Year,
        TimeUnit::Month => IntervalUnit::Month,
        TimeUnit::Day => IntervalUnit::Day,
        TimeUnit::Hour => IntervalUnit::Hour,
        TimeUnit::Minute => IntervalUnit::Minute,
        TimeUnit::Second => IntervalUnit::Second,
        _ => return refuse("PARSE_SYNTAX_ERROR", format!("{} cannot stand beside TO.", unit.name()), span),
    })
}

/// Whether it holds `CHAR` or `VARCHAR` at any depth.
pub(crate) fn has_length(written: &Type) -> bool {
    match &written.kind {
        TypeKind::Char(_) | TypeKind::Varchar(_) => true,
        TypeKind::Array(element) => has_length(element),
        TypeKind::Map(key, value) => has_length(key) || has_length(value),
        TypeKind::Struct(fields) => fields.iter().any(|field| has_length(&field.data_type)),
        _ => false,
    }
}

/// Whether every value of `from` fits in `to`, so that a view may still read a column whose type has changed.
pub(crate) fn is_upcast(from: &DataType, to: &DataType) -> bool {
    use DataType::*;
    let rank = |data_type: &DataType| [Byte, Short, Int, Long, Float, Double].iter().position(|kind| kind == data_type);
    let digits = |data_type: &DataType| match data_type {
        Decimal(decimal) => Some((decimal.precision - decimal.scale, decimal.scale)),
        _ => [3, 5, 10, 20].get(rank(data_type)?).map(|&whole| (whole, 0)),
    };
    match (from, to) {
        (Null, _) | (Date, Timestamp | TimestampNtz) | (Timestamp, TimestampNtz) | (TimestampNtz, Timestamp) => true,
        (YearMonthInterval(_), YearMonthInterval(_)) | (DayTimeInterval(_), DayTimeInterval(_)) => true,
        (Array(from), Array(to)) => is_upcast(&from.element, &to.element),
        (Map(from), Map(to)) => is_upcast(&from.key, &to.key) && is_upcast(&from.value, &to.value),
        (Struct(from), Struct(to)) => {
            from.len() == to.len() && from.iter().zip(to.iter()).all(|(a, b)| is_upcast(&a.data_type, &b.data_type))
        }
        (_, String) => !from.is_nested(),
        (Decimal(_), _) | (_, Decimal(_)) => {
            digits(from).zip(digits(to)).is_some_and(|(a, b)| a.0 <= b.0 && a.1 <= b.1)
        }
        _ => from == to || rank(from).zip(rank(to)).is_some_and(|(from, to)| from <= to),
    }
}

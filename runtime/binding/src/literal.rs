//! The values and types of literals.

use firesteel_diagnostic::{Error, Result};
use firesteel_scalars::{Zone, civil, datetime, decimal, interval};
use firesteel_types::{DataType, IntervalUnit, IntervalUnits, Settings, Value};

use crate::cast::{integer_range, special_datetime};
use crate::{Term, TermKind};

/// A number as it was written, with its sign and suffix: `-1`, `1L`, `1.5`, `1e3`, `1.5BD`.
pub fn number_literal(text: &str) -> Result<(Value, DataType)> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let out_of_range = |data_type: &DataType| {
        Error::new("INVALID_NUMERIC_LITERAL_RANGE", format!("{digits} is outside the range of {}.", data_type.sql()))
    };
    let integer = |data_type: DataType| {
        let (min, max) = integer_range(&data_type);
        let value = digits.parse().ok().filter(|value| (min..=max).contains(value));
        Ok((Value::Int(value.ok_or_else(|| out_of_range(&data_type))?), data_type))
    };
    let floating = |value: Option<f64>, data_type: DataType| {
        Ok((Value::Float(value.filter(|value| value.is_finite()).ok_or_else(|| out_of_range(&data_type))?), data_type))
    };
    let exact = || match decimal::parse_exact(digits.as_bytes()) {
        Ok((digits, of)) => Ok((Value::Decimal(digits), DataType::Decimal(of))),
        Err(_) => {
            Err(Error::new("DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", format!("{digits} has more than 38 digits.")))
        }
    };
    match text[digits.len()..].to_ascii_uppercase().as_str() {
        "Y" => integer(DataType::Byte),
        "S" => integer(DataType::Short),
        "L" => integer(DataType::Long),
        "F" => floating(digits.parse::<f32>().ok().map(f64::from), DataType::Float),
        "BD" => exact(),
        suffix if suffix == "D" || digits.contains(['e', 'E']) => floating(digits.parse().ok(), DataType::Double),
        _ if digits.contains('.') => exact(),
        _ => integer(DataType::Int).or_else(|_| integer(DataType::Long)).or_else(|_: Error| exact()),
    }
}

/// A literal such as `DATE '2026-01-31'` or `X'1F'`. `kind` is the word ahead of the quotes.
pub fn typed_literal(kind: &str, text: &str, settings: &Settings) -> Result<(Value, DataType)> {
    let (kind, bytes) = (kind.to_ascii_uppercase(), text.as_bytes());
    let invalid = || Error::new("INVALID_TYPED_LITERAL", format!("'{text}' is not a valid {kind} literal."));
    let data_type = match kind.as_str() {
        "DATE" => DataType::Date,
        "TIMESTAMP" if default_timestamp_type(settings) == DataType::TimestampNtz => {
            let has_zone = datetime::parse_timestamp_ntz(bytes, false) != datetime::parse_timestamp_ntz(bytes, true);
            if has_zone { DataType::Timestamp } else { DataType::TimestampNtz }
        }
        "TIMESTAMP" | "TIMESTAMP_LTZ" => DataType::Timestamp,
        "TIMESTAMP_NTZ" => DataType::TimestampNtz,
        "INTERVAL" => {
            return interval_of_units(text, settings).map_err(|e| if e.class() == MIXED_UNITS { e } else { invalid() });
        }
        "X" => {
            let mut decoded = Vec::new();
            decode_hex(&mut decoded, bytes).ok_or_else(invalid)?;
            return Ok((Value::Binary(decoded.into()), DataType::Binary));
        }
        "TIME" => return Ok((Value::Int(datetime::parse_time(bytes).ok_or_else(invalid)?), DataType::Time)),
        _ => return Err(Error::new("UNSUPPORTED_TYPED_LITERAL", format!("There are no literals of type {kind}."))),
    };
    let value = match data_type {
        DataType::Date => datetime::parse_date(bytes).map(i64::from),
        DataType::Timestamp => datetime::parse_timestamp(bytes, &Zone::of_session(settings)?),
        _ => datetime::parse_timestamp_ntz(bytes, true),
    };
    let value = match value {
        Some(value) => Value::Int(value),
        None => value_now(special_datetime(text, &data_type, settings)?.ok_or_else(invalid)?)?,
    };
    Ok((value, data_type))
}

/// Spark fixes `DATE 'today'` when it parses the statement.
fn value_now(term: Term) -> Result<Value> {
    use firesteel_expr::{Context, ScalarKernel};
    match &term.kind {
        TermKind::Call(function, _) if let ScalarKernel::Plain(kernel) = &function.kernel => {
            let cx = Context { now: datetime::now(), ..Context::default() };
            Ok(kernel.evaluate(&[], 1, &cx)?.value(0, &term.data_type))
        }
        TermKind::Literal(value) => Ok(value.clone()),
        _ => Err(Error::internal("A special date is neither a literal nor a call.")),
    }
}

/// What `TIMESTAMP` means under `spark.sql.timestampType`.
pub fn default_timestamp_type(settings: &Settings) -> DataType {
    let is_ntz = settings.get("spark.sql.timestampType").is_some_and(|name| name.eq_ignore_ascii_case("timestamp_ntz"));
    if is_ntz { DataType::TimestampNtz } else { DataType::Timestamp }
}

/// Appends the bytes that hexadecimal `digits` stand for. An odd count has a zero ahead of it.
pub fn decode_hex(out: &mut Vec<u8>, digits: &[u8]) -> Option<()> {
    let value = |digit: &u8| char::from(*digit).to_digit(16).map(|value| value as u8);
    for pair in digits.rchunks(2).rev() {
        out.push(pair.iter().try_fold(0, |byte, digit| Some(byte << 4 | value(digit)?))?);
    }
    Some(())
}

/// `INTERVAL '1-2' YEAR TO MONTH`, with a minus ahead of the quotes if `negated`.
pub fn interval_literal(
    text: &str,
    negated: bool,
    start: IntervalUnit,
    end: IntervalUnit,
) -> Result<(Value, DataType)> {
    let units = IntervalUnits { start, end };
    if start >= end || (start < IntervalUnit::Day) != (end < IntervalUnit::Day) {
        return Err(Error::new(
            "INVALID_INTERVAL_FORMAT.UNSUPPORTED_FROM_TO_EXPRESSION",
            format!("There are no intervals of {} to {}.", start.name(), end.name()),
        ));
    }
    let text = match (negated, text.strip_prefix('-')) {
        (false, _) => text.to_owned(),
        (true, Some(positive)) => positive.to_owned(),
        (true, None) => format!("-{text}"),
    };
    Ok((Value::Int(interval::parse_fields(text.as_bytes(), units)?), interval_type(units)))
}

fn interval_type(units: IntervalUnits) -> DataType {
    if units.start < IntervalUnit::Day { DataType::YearMonthInterval(units) } else { DataType::DayTimeInterval(units) }
}

/// `INTERVAL 1 DAY '2' HOURS`: each count with its sign, and its unit.
pub fn multi_unit_interval(
    parts: &[(impl AsRef<str>, impl AsRef<str>)],
    settings: &Settings,
) -> Result<(Value, DataType)> {
    let mut text = String::new();
    for (count, unit) in parts.iter().map(|(count, unit)| (count.as_ref(), unit.as_ref())) {
        if count.contains(char::is_alphabetic) {
            return Err(Error::new(
                "INVALID_INTERVAL_FORMAT.INVALID_VALUE",
                format!("'{count}' is not a number of {unit}."),
            ));
        }
        text.extend([count, " ", unit, " "]);
    }
    interval_of_units(text.trim_end(), settings)
}

const MIXED_UNITS: &str = "INVALID_INTERVAL_FORMAT.MIXED_UNITS";

fn interval_of_units(text: &str, settings: &Settings) -> Result<(Value, DataType)> {
    let (parsed, units) = interval::parse_units(text.as_bytes())?;
    if settings.flag("spark.sql.legacy.interval.enabled", false) {
        return Ok((Value::Interval(parsed), DataType::CalendarInterval));
    }
    let value = match (units.start < IntervalUnit::Day, units.end < IntervalUnit::Day) {
        (true, true) => Some(parsed.months.into()),
        (false, _) => civil::join_micros(parsed.days.into(), parsed.micros),
        (true, false) => {
            return Err(Error::new(MIXED_UNITS, format!("'{text}' mixes years or months with days or less.")));
        }
    };
    let too_long = || Error::new("INVALID_INTERVAL_FORMAT.ARITHMETIC_EXCEPTION", format!("'{text}' is too long."));
    Ok((Value::Int(value.ok_or_else(too_long)?), interval_type(units)))
}

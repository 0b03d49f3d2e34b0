//! Casts from strings.

use std::sync::Arc;

use firesteel_diagnostic::{Error, Result};
use firesteel_expr::Volatility;
use firesteel_scalars::civil::join_micros;
use firesteel_scalars::decimal::{self, ParseDecimalError};
use firesteel_scalars::{Zone, datetime, interval, number};
use firesteel_types::{DataType, Settings, Value};
use firesteel_vector::Vector;

use super::{CastMode, Caster, TRY_CAST_HELP, within};
use crate::rows::map;
use crate::{Logic, Term, batch};

impl Caster {
    pub(super) fn parse(&self, to: &DataType) -> Logic {
        let (zone, ansi, fits) = (self.zone.clone(), self.ansi, within(to));
        let logic = match *to {
            DataType::Binary => {
                return batch(|input| {
                    let bytes = firesteel_vector::as_binary_views(&input.array(0));
                    Ok(bytes.map_or_else(
                        || Vector::nulls_of(input.result, input.rows),
                        |bytes| Vector::Flat(Arc::new(bytes)),
                    ))
                });
            }
            DataType::CalendarInterval => return map(|text: &[u8]| interval::parse_calendar(text).ok()),
            DataType::YearMonthInterval(units) | DataType::DayTimeInterval(units) => {
                return map(move |text: &[u8]| interval::parse_ansi(text, units)).or_null(self.mode == CastMode::Try);
            }
            DataType::Boolean => map(|text: &[u8]| number::parse_boolean(text)),
            DataType::Float => map(|text: &[u8]| number::parse_float(text).map(f64::from)),
            DataType::Double => map(|text: &[u8]| number::parse_double(text)),
            DataType::Decimal(to) => map(move |text: &[u8]| decimal::parse(text, to).ok()),
            DataType::Date => map(|text: &[u8]| datetime::parse_date(text)),
            DataType::Timestamp => map(move |text: &[u8]| datetime::parse_timestamp(text, &zone)),
            DataType::TimestampNtz => map(|text: &[u8]| datetime::parse_timestamp_ntz(text, true)),
            _ => map(move |text: &[u8]| fits(number::parse_long(text, !ansi)?.into())),
        };
        let to = to.clone();
        logic.or_raise(self.raises(), move |row| {
            let text = row[0].as_str().unwrap_or_default();
            let cause = if let DataType::Decimal(to) = to { decimal::parse(text.as_bytes(), to).err() } else { None };
            let (class, fault) = match cause {
                Some(ParseDecimalError::Overflow) => ("NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION", "does not fit in"),
                Some(ParseDecimalError::Unsupported) => ("NUMERIC_OUT_OF_SUPPORTED_RANGE", "does not fit in"),
                _ => ("CAST_INVALID_INPUT", "cannot be read as"),
            };
            Error::new(class, format!("'{text}' {fault} {}.", to.sql())).with_help(TRY_CAST_HELP)
        })
    }
}

/// What a constant `epoch`, `now`, `today`, `yesterday` or `tomorrow` means as a date or timestamp. A zone may follow.
pub fn special_datetime(text: &str, to: &DataType, settings: &Settings) -> Result<Option<Term>> {
    let text = text.trim();
    let (word, own_zone) = text.split_at(text.find(|c: char| !c.is_alphabetic()).unwrap_or(text.len()));
    let days_ahead = match word.to_ascii_lowercase().as_str() {
        _ if !own_zone.is_empty() && Zone::find(own_zone.trim()).is_none() => return Ok(None),
        "epoch" => return Ok(Some(Term::literal(Value::Int(0), to.clone()))),
        "now" if own_zone.is_empty() => None,
        "yesterday" => Some(-1),
        "today" => Some(0),
        "tomorrow" => Some(1),
        _ => return Ok(None),
    };
    let zone = Zone::of_session(settings)?;
    let logic = batch(move |input| {
        let (today, time) = zone.day_and_time(input.cx.now);
        let (day, time) = days_ahead.map_or((today.into(), time), |days| (i64::from(today) + days, 0));
        let value = match input.result {
            DataType::Date => Some(day),
            DataType::TimestampNtz => join_micros(day, time),
            _ => zone.instant_of(day, time, Some(zone.offset_at(input.cx.now))),
        };
        Ok(Vector::constant(&value.map_or(Value::Null, Value::Int), input.result, input.rows))
    });
    let name = days_ahead.map_or("now", |days| ["yesterday", "today", "tomorrow"][(days + 1) as usize]);
    Ok(Some(logic.apply_with(name, Vec::new(), to.clone(), |function| function.volatility = Volatility::Stable)))
}

//! Dates, timestamps and intervals from their fields.

use firesteel_binding::rows::map;
use firesteel_binding::{Call, Logic, Term, default_timestamp_type};
use firesteel_diagnostic::{Error, Result};
use firesteel_scalars::Zone;
use firesteel_scalars::civil::{Date, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, Time};
use firesteel_types::{CalendarInterval, DataType, Value};

use crate::Function;
use crate::operators::temporal::{interval_overflow, zone_for};

/// A declaration whose parameters are the fields of a timestamp.
macro_rules! from_fields {
    ($name:literal, $zone:literal, $result:literal) => {
        Function::new(
            concat!(
                $name,
                "(year: int, month: int, day: int, hour: int, min: int, sec: decimal(16,6)",
                $zone,
                ") -> ",
                $result
            ),
            make_timestamp,
        )
    };
}

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("make_date(year: int, month: int, day: int) -> date", |call| {
        let logic = map(|year: i64, month: i64, day: i64| Date::new(year, month, day)?.checked_days());
        call.with(logic.or_raise(call.ansi(), no_such_time))
    })
    .doc("The date with these fields.")
    .example("make_date(2026, 3, 9)", "2026-03-09"),
    from_fields!("make_timestamp or make_timestamp_ltz", ", timezone?: string", "timestamp")
        .doc("The timestamp with these fields, in the zone given or the session's.")
        .example("make_timestamp(2026, 3, 9, 17, 5, 1.5, 'Asia/Tokyo')", "2026-03-09 08:05:01.5"),
    from_fields!("try_make_timestamp or try_make_timestamp_ltz", ", timezone?: string", "timestamp")
        .doc("As `make_timestamp`, but null if there is no such time.")
        .example("try_make_timestamp(2026, 13, 1, 0, 0, 0)", "NULL"),
    from_fields!("make_timestamp_ntz", "", "timestamp_ntz")
        .doc("The wall-clock time with these fields.")
        .example("make_timestamp_ntz(2026, 12, 31, 23, 59, 60)", "2027-01-01 00:00:00"),
    from_fields!("try_make_timestamp_ntz", "", "timestamp_ntz")
        .doc("As `make_timestamp_ntz`, but null if there is no such time.")
        .example("try_make_timestamp_ntz(2026, 1, 1, 24, 0, 0)", "NULL"),
    Function::new(
        "make_timestamp or try_make_timestamp or make_timestamp_ltz or try_make_timestamp_ltz or make_timestamp_ntz or \
         try_make_timestamp_ntz(date: exactly date, time?: exactly time, timezone?: string)",
        from_date,
    )
    .doc("The start of the day, or the time of a `TIME` literal on it.")
    .example("make_timestamp(DATE '2026-03-09')", "2026-03-09 00:00:00"),
    Function::new("make_ym_interval(years: int = 0, months: int = 0) -> interval year to month", |call| {
        call.with(map(|years: i32, months: i32| years.checked_mul(12)?.checked_add(months)).or_raise(true, interval_overflow))
    })
    .doc("An interval of years and months.")
    .example("make_ym_interval(1, 14)", "2-2"),
    Function::new(
        "make_dt_interval(days: int = 0, hours: int = 0, mins: int = 0, secs: decimal(18,6) = 0.000000) -> interval day to second",
        |call| {
            let logic = map(|days: i64, hours: i64, minutes: i64, micros: i64| {
                days.checked_mul(MICROS_PER_DAY)?.checked_add(time_span(hours, minutes, micros)?)
            });
            call.with(logic.or_raise(true, interval_overflow))
        },
    )
    .doc("An interval of days and less.")
    .example("make_dt_interval(1, 25, 0, 0.5)", "2 01:00:00.500000000"),
    Function::new(
        "make_interval or try_make_interval(years: int = 0, months: int = 0, weeks: int = 0, days: int = 0, hours: int = 0, \
         mins: int = 0, secs: decimal(18,6) = 0.000000) -> interval",
        make_interval,
    )
    .doc("A calendar interval. The `try_` form gives null on overflow.")
    .example("make_interval(0, 13, 1, 1)", "1 years 1 months 8 days"),
];

fn no_such_time(fields: &[Value]) -> Error {
    if let Some(Value::Decimal(60_000_001..61_000_000)) = fields.get(5) {
        return Error::new("INVALID_FRACTION_OF_SECOND", "A second of 60 cannot have a fraction.");
    }
    let fields: Vec<_> = fields.iter().filter_map(Value::as_int).map(|field| field.to_string()).collect();
    Error::new(
        "DATETIME_FIELD_OUT_OF_BOUNDS.WITH_SUGGESTION",
        format!("No date or time has the fields {}.", fields.join(", ")),
    )
}

fn time_span(hours: i64, minutes: i64, micros: i64) -> Option<i64> {
    (hours * MICROS_PER_HOUR).checked_add(minutes * MICROS_PER_MINUTE)?.checked_add(micros)
}

fn make_timestamp(call: &mut Call<'_>) -> Result<Term> {
    if call.name.ends_with("timestamp") {
        call.returns(default_timestamp_type(call.settings));
    }
    let (raises, result) = (call.raises(), call.result()?);
    if call.args.len() == 6 {
        return call.with(timestamp_logic(zone_for(call, &result)?, raises));
    }
    if call.name == "try_make_timestamp" {
        call.name_as(&format!("{}($0, $1, $2, $3, $4, $5)", call.name));
    }
    call.prepare_text(6, move |zone| {
        Ok(timestamp_logic(if result == DataType::TimestampNtz { Zone::UTC } else { Zone::named(zone)? }, raises))
    })
}

fn from_date(call: &mut Call<'_>) -> Result<Term> {
    let result = if call.name.ends_with("_ntz") { DataType::TimestampNtz } else { DataType::Timestamp };
    if call.name.ends_with("_ltz") {
        call.name_as("make_timestamp($*)");
    }
    let at = |zone: Zone| map(move |day: i64, time: i64| zone.instant_of(day, time, None)).or_raise(true, no_such_time);
    match call.returns(result.clone()).args.len() {
        1 => Ok(call.args[0].cast(&result, call.settings)?.term),
        2 => call.with(at(zone_for(call, &result)?)),
        _ if result == DataType::TimestampNtz => Err(call.wrong_count()),
        _ => call.prepare_text(2, move |zone| Zone::named(zone).map(at)),
    }
}

fn timestamp_logic(zone: Zone, raises: bool) -> Logic {
    let logic = map(move |year: i64, month: i64, day: i64, hour: i64, minute: i64, micros: i64| {
        let start = Time::new(hour, minute, 0, 0).filter(|_| (0..=60 * MICROS_PER_SECOND).contains(&micros))?;
        zone.instant_of(Date::new(year, month, day)?.days(), start.since_midnight() + micros, None)
    });
    logic.or_raise(raises, no_such_time)
}

fn make_interval(call: &mut Call<'_>) -> Result<Term> {
    let logic = map(|years: i32, months: i32, weeks: i32, days: i32, hours: i64, minutes: i64, micros: i64| {
        Some(CalendarInterval {
            months: years.checked_mul(12)?.checked_add(months)?,
            days: weeks.checked_mul(7)?.checked_add(days)?,
            micros: time_span(hours, minutes, micros)?,
        })
    });
    call.canonical_name = call.name;
    call.with(logic.or_raise(call.raises(), |_| Error::new("ARITHMETIC_OVERFLOW", "The interval is too long.")))
}

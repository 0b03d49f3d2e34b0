//! Moving along the calendar, and measuring on it.

use firesteel_binding::rows::map;
use firesteel_binding::{Call, Logic, Term};
use firesteel_diagnostic::{Error, Result};
use firesteel_scalars::Zone;
use firesteel_scalars::civil::{
    Date, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MILLI, MICROS_PER_MINUTE, MICROS_PER_SECOND, SECONDS_PER_DAY,
    WEEKDAY_NAMES, weekday,
};
use firesteel_types::{CalendarInterval, DataType, Value};

use crate::Function;
use crate::operators::temporal::{add_months, add_to_timestamp, datetime_overflow, zone_for};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("date_add or dateadd(start: date, days: exactly int|smallint|tinyint|string) -> date", |call| add_days(call, 1))
        .all_named("date_add($*)")
        .doc("So many days later.")
        .example("date_add('2026-02-27', 2)", "2026-03-01"),
    Function::new("date_sub(start: date, days: exactly int|smallint|tinyint|string) -> date", |call| add_days(call, -1))
        .doc("So many days earlier.")
        .example("date_sub('2026-01-01', 1)", "2025-12-31"),
    Function::new("datediff or date_diff(end: date, start: date) -> int", |call| call.map(i32::wrapping_sub))
        .doc("The days from `start` to `end`.")
        .example("datediff('2026-03-01', '2026-02-01')", "28"),
    Function::new("add_months(start: date, months: int) -> date", |call| call.with(map(add_months).or_raise(true, datetime_overflow)))
        .doc("So many months later, or the last day of that month if it is too short.")
        .example("add_months('2026-01-31', 1)", "2026-02-28"),
    Function::new("months_between(end: timestamp, start: timestamp, round: boolean = true) -> double", |call| {
        let zone = call.zone()?;
        call.map(move |end: i64, start: i64, round: bool| months_between(end, start, round, &zone))
    })
    .doc("Whole if both are on the same day of their month, or its last. Otherwise a month has 31 days, and `round` keeps 8 places.")
    .example("months_between('2026-03-16', '2026-01-01')", "2.48387097"),
    Function::new("last_day(date: date) -> date", |call| call.map(|days: i32| Date::from_days(days).last_of_month().days()))
        .doc("The last day of the month.")
        .example("last_day('2024-02-10')", "2024-02-29"),
    Function::new("next_day(start: date, weekday: string) -> date", next_day)
        .doc("The first day after `start` that has this English name, in full or cut to two or three letters.")
        .example("next_day('2026-03-09', 'Mon')", "2026-03-16"),
    Function::new("trunc(date: date, unit: string) -> date", |call| {
        call.prepare_text(1, |unit| Ok(start_of_period(unit).map_or_else(always_null, |start| map(move |days: i32| start(days)))))
    })
    .doc("The first day of the `year`, `quarter`, `month` or `week`. Null for another unit.")
    .example("trunc('2026-08-19', 'quarter')", "2026-07-01"),
    Function::new("date_trunc(unit: string, time: timestamp) -> timestamp", |call| {
        let zone = call.zone()?;
        call.prepare_text(0, move |unit| Ok(truncate_timestamp(unit, zone.clone())))
    })
    .doc("The start of the unit: one of `trunc`'s, `day`, `hour`, `minute`, `second`, `millisecond` or `microsecond`.")
    .example("date_trunc('hour', '2026-08-19 10:59:59')", "2026-08-19 10:00:00"),
    Function::new("timestampadd(unit: const string, count: bigint, start: timestamp|timestamp_ntz) -> start", timestamp_add)
        .doc("So many units later. The unit is a keyword, from `YEAR` to `MICROSECOND`.")
        .example("timestampadd(WEEK, 2, TIMESTAMP '2026-08-19 10:00')", "2026-09-02 10:00:00"),
    Function::new("timestampdiff(unit: const string, start: timestamp, end: timestamp) -> bigint", timestamp_diff)
        .doc("The whole units from `start` to `end`.")
        .example("timestampdiff(MONTH, DATE '2026-01-31', DATE '2026-03-30')", "1"),
];

fn always_null() -> Logic {
    map(|_: i64| None::<i64>)
}

fn add_days(call: &mut Call<'_>, sign: i32) -> Result<Term> {
    if call.type_of(1) == DataType::String && !call.ansi() {
        let is_integer = |text: &str| firesteel_scalars::number::parse_long(text.as_bytes(), false).is_some();
        match call.constant(1) {
            Some(Value::String(text)) if !is_integer(text) => {
                return Err(Error::new(
                    "SECOND_FUNCTION_ARGUMENT_NOT_INTEGER",
                    format!("'{text}' is not a number of days."),
                ));
            }
            Some(_) => {}
            None => return Err(call.unexpected_types()),
        }
    }
    call.cast(1, &DataType::Int)?;
    call.map(move |days: i32, count: i32| days.wrapping_add(count.wrapping_mul(sign)))
}

fn month_number(date: Date) -> i64 {
    i64::from(date.year) * 12 + i64::from(date.month)
}

fn months_between(end: i64, start: i64, round: bool, zone: &Zone) -> f64 {
    let [(end, end_second), (start, start_second)] = [end, start].map(|instant| {
        let day = zone.day_and_time(instant).0;
        let midnight = zone.instant_of(day.into(), 0, None).unwrap_or(instant);
        (Date::from_days(day), (instant - midnight) / MICROS_PER_SECOND)
    });
    let months = (month_number(end) - month_number(start)) as f64;
    if end.day == start.day || (end == end.last_of_month() && start == start.last_of_month()) {
        return months;
    }
    let seconds = (i64::from(end.day) - i64::from(start.day)) * SECONDS_PER_DAY + end_second - start_second;
    let exact = months + seconds as f64 / (31 * SECONDS_PER_DAY) as f64;
    if round { (exact * 1e8 + 0.5).floor() / 1e8 } else { exact }
}

fn next_day(call: &mut Call<'_>) -> Result<Term> {
    let ansi = call.ansi();
    call.prepare_text(1, move |name| {
        let is_meant = |full: &&str| [&full[..2], &full[..3], full].iter().any(|form| form.eq_ignore_ascii_case(name));
        match WEEKDAY_NAMES.iter().position(is_meant) {
            Some(wanted) => {
                Ok(map(move |days: i32| days.wrapping_add((wanted as i32 + 6 - weekday(days) as i32) % 7 + 1)))
            }
            None if ansi => Err(Error::new("ILLEGAL_DAY_OF_WEEK", format!("'{name}' is not a day of the week."))),
            None => Ok(always_null()),
        }
    })
}

fn start_of_period(unit: &str) -> Option<fn(i32) -> i64> {
    Some(match unit.to_lowercase().as_str() {
        "year" | "yyyy" | "yy" => |days| Date { month: 1, day: 1, ..Date::from_days(days) }.days(),
        "quarter" => |days| {
            let date = Date::from_days(days);
            Date { month: date.quarter() * 3 - 2, day: 1, ..date }.days()
        },
        "month" | "mon" | "mm" => |days| i64::from(days) + 1 - i64::from(Date::from_days(days).day),
        "week" => |days| i64::from(days) - i64::from(weekday(days)),
        _ => return None,
    })
}

fn truncate_timestamp(unit: &str, zone: Zone) -> Logic {
    let logic = match (start_of_period(unit), unit_length(if unit.eq_ignore_ascii_case("dd") { "day" } else { unit })) {
        (Some(start), _) => map(move |instant: i64| zone.instant_of(start(zone.day_and_time(instant).0), 0, None)),
        (None, Some(Length::Micros(size))) => map(move |instant: i64| {
            let (day, time) = zone.day_and_time(instant);
            zone.instant_of(day.into(), time - time % size, Some(zone.offset_at(instant)))
        }),
        _ => return always_null(),
    };
    logic.or_raise(true, datetime_overflow)
}

#[derive(Clone, Copy)]
enum Length {
    Months(i64),
    Micros(i64),
}

fn unit_length(unit: &str) -> Option<Length> {
    Some(match unit.to_lowercase().as_str() {
        "year" => Length::Months(12),
        "quarter" => Length::Months(3),
        "month" => Length::Months(1),
        "week" => Length::Micros(7 * MICROS_PER_DAY),
        "day" => Length::Micros(MICROS_PER_DAY),
        "hour" => Length::Micros(MICROS_PER_HOUR),
        "minute" => Length::Micros(MICROS_PER_MINUTE),
        "second" => Length::Micros(MICROS_PER_SECOND),
        "millisecond" => Length::Micros(MICROS_PER_MILLI),
        "microsecond" => Length::Micros(1),
        _ => return None,
    })
}

fn unit_argument(call: &Call<'_>) -> Result<Length> {
    let unit = call.constant(0).and_then(Value::as_str).unwrap_or_default();
    unit_length(if unit.eq_ignore_ascii_case("dayofyear") { "day" } else { unit })
        .ok_or_else(|| Error::new("INVALID_PARAMETER_VALUE.DATETIME_UNIT", format!("`{unit}` is not a unit of time.")))
}

fn timestamp_add(call: &mut Call<'_>) -> Result<Term> {
    let (length, zone) = (unit_argument(call)?, zone_for(call, &call.type_of(2))?);
    let logic = map(move |count: i64, instant: i64| {
        let by = match length {
            Length::Months(size) => {
                CalendarInterval { months: count.checked_mul(size)?.try_into().ok()?, days: 0, micros: 0 }
            }
            Length::Micros(size) => {
                let micros = count.checked_mul(size)?;
                CalendarInterval { months: 0, days: (micros / MICROS_PER_DAY) as i32, micros: micros % MICROS_PER_DAY }
            }
        };
        add_to_timestamp(instant, by, &zone)
    });
    call.with(logic.or_raise(true, datetime_overflow).ignoring(&[0]))
}

fn timestamp_diff(call: &mut Call<'_>) -> Result<Term> {
    let (length, zone) = (unit_argument(call)?, call.zone()?);
    let logic = map(move |start: i64, end: i64| match length {
        Length::Micros(size) => {
            ((i128::from(zone.to_local(end)) - i128::from(zone.to_local(start))) / i128::from(size)) as i64
        }
        Length::Months(size) => {
            let ((start_day, start_time), (end_day, end_time)) = (zone.day_and_time(start), zone.day_and_time(end));
            // The last day counts only once its time of day is reached.
            let end_day = end_day - i32::from(end_day > start_day && end_time < start_time)
                + i32::from(end_day < start_day && end_time > start_time);
            let packed = |days: i32| month_number(Date::from_days(days)) * 32 + i64::from(Date::from_days(days).day);
            (packed(end_day) - packed(start_day)) / 32 / size
        }
    });
    call.with(logic.ignoring(&[0]))
}

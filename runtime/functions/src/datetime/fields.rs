//! The parts of dates, times and intervals.

use firesteel_binding::rows::{fill, map, primitives};
use firesteel_binding::{Call, Logic, Term, batch};
use firesteel_diagnostic::{Error, Result};
use firesteel_scalars::civil::{
    Date, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, MONTH_NAMES, WEEKDAY_NAMES, iso_week,
    weekday,
};
use firesteel_types::{CalendarInterval, DataType};
use firesteel_vector::{Vector, vectorized};

use crate::Function;
use crate::operators::temporal::zone_for;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("year(date: date) -> int", |call| call.with(year())).doc("The year.").example("year('2026-03-09')", "2026"),
    Function::new("quarter(date: date) -> int", |call| call.with(quarter())).doc("The quarter, from 1 to 4.").example("quarter('2026-04-01')", "2"),
    Function::new("month(date: date) -> int", |call| call.with(month())).doc("The month, from 1 to 12.").example("month('2026-03-09')", "3"),
    Function::new("dayofmonth or day(date: date) -> int", |call| call.with(day())).doc("The day of the month.").example("day('2026-03-09')", "9"),
    Function::new("dayofyear(date: date) -> int", |call| call.with(day_of_year())).doc("The day of the year, from 1.").example("dayofyear('2024-12-31')", "366"),
    Function::new("dayofweek(date: date) -> int", |call| call.with(day_of_week())).doc("From 1 for Sunday to 7 for Saturday.").example("dayofweek('2026-03-09')", "2"),
    Function::new("weekday(date: date) -> int", |call| call.with(of_days(|days| weekday(days) as i32))).doc("From 0 for Monday to 6 for Sunday.").example("weekday('2026-03-09')", "0"),
    Function::new("weekofyear(date: date) -> int", |call| call.with(week())).doc("The ISO 8601 week.").example("weekofyear('2027-01-01')", "53"),
    Function::new("dayname(date: date) -> string", |call| {
        call.write(|out: &mut Vec<u8>, days: i32| out.extend_from_slice(&WEEKDAY_NAMES[weekday(days) as usize].as_bytes()[..3]))
    })
    .doc("The first three letters of the day's English name.")
    .example("dayname('2026-03-09')", "Mon"),
    Function::new("monthname(date: date) -> string", |call| {
        call.write(|out: &mut Vec<u8>, days: i32| out.extend_from_slice(&MONTH_NAMES[Date::from_days(days).month as usize - 1].as_bytes()[..3]))
    })
    .doc("The first three letters of the month's English name.")
    .example("monthname('2026-03-09')", "Mar"),
    Function::new("hour(time: timestamp|timestamp_ntz) -> int", |call| of_time(call, |time| time / MICROS_PER_HOUR))
        .doc("The hour, from 0 to 23.")
        .example("hour('2026-03-09 17:45:30')", "17"),
    Function::new("minute(time: timestamp|timestamp_ntz) -> int", |call| of_time(call, |time| time / MICROS_PER_MINUTE % 60))
        .doc("The minute.")
        .example("minute('2026-03-09 17:45:30')", "45"),
    Function::new("second(time: timestamp|timestamp_ntz) -> int", |call| of_time(call, |time| time / MICROS_PER_SECOND % 60))
        .doc("The whole seconds.")
        .example("second('2026-03-09 17:45:30.9')", "30"),
    Function::new("extract or datepart or date_part(field: string, source: any)", extract)
        .doc("A field of a date, timestamp or interval: `year`, `yearofweek`, `quarter`, `month`, `week`, `day`, `dow`, `dow_iso`, `doy`, `hour`, `minute` or `second`.")
        .example("extract(SECOND FROM TIMESTAMP '2026-03-09 17:45:30.25')", "30.250000"),
];

fn of_days(field: impl Fn(i32) -> i32 + Copy + Send + Sync + 'static) -> Logic {
    batch(move |input| {
        let days = primitives::<arrow_array::types::Int32Type>(&input.args[0]);
        let values = vectorized(
            #[inline(always)]
            || fill(days.iter().map(|&days| field(days))),
        );
        Ok(Vector::flat(arrow_array::Int32Array::new(values.into(), input.nulls())))
    })
}

fn year() -> Logic {
    of_days(|days| Date::from_days(days).year)
}

fn quarter() -> Logic {
    of_days(|days| Date::from_days(days).quarter() as i32)
}

fn month() -> Logic {
    of_days(|days| Date::from_days(days).month as i32)
}

fn day() -> Logic {
    of_days(|days| Date::from_days(days).day as i32)
}

fn day_of_year() -> Logic {
    map(|days: i32| Date::from_days(days).day_of_year() as i32)
}

fn day_of_week() -> Logic {
    of_days(|days| (weekday(days) as i32 + 1) % 7 + 1)
}

fn week() -> Logic {
    map(|days: i32| iso_week(days).1 as i32)
}

/// A field of the microseconds since midnight.
fn of_time(call: &mut Call<'_>, field: impl Fn(i64) -> i64 + Send + Sync + 'static) -> Result<Term> {
    let zone = zone_for(call, &call.type_of(0))?;
    call.map(move |instant: i64| field(zone.day_and_time(instant).1))
}

fn extract(call: &mut Call<'_>) -> Result<Term> {
    if call.name != "date_part" {
        call.name_as(&format!("{}($0 FROM $1)", call.name));
    }
    let written =
        call.constant(0).ok_or_else(|| Error::new("NON_FOLDABLE_ARGUMENT", "The field must be a constant."))?;
    let Some(written) = written.as_str().map(str::to_lowercase) else { return Ok(Term::null(DataType::Double)) };
    let field = match written.as_str() {
        "year" | "y" | "years" | "yr" | "yrs" => "year",
        "yearofweek" => "yearofweek",
        "quarter" | "qtr" => "quarter",
        "month" | "mon" | "mons" | "months" => "month",
        "week" | "w" | "weeks" => "weekofyear",
        "day" | "d" | "days" => "dayofmonth",
        "dayofweek" | "dow" => "dayofweek",
        "dayofweek_iso" | "dow_iso" => "dayofweek_iso",
        "doy" => "dayofyear",
        "hour" | "h" | "hours" | "hr" | "hrs" => "hour",
        "minute" | "m" | "min" | "mins" | "minutes" => "minute",
        "second" | "s" | "sec" | "seconds" | "secs" => "second_with_fraction",
        _ => "",
    };
    call.keep_name().args.remove(0);
    call.canonical_name = field;
    call.returns(if field == "second_with_fraction" { DataType::decimal(8, 6) } else { DataType::Int });
    let source = call.type_of(0);
    let term = match source {
        DataType::YearMonthInterval(_) | DataType::DayTimeInterval(_) | DataType::CalendarInterval => {
            of_interval(call, field, &source)
        }
        DataType::String | DataType::Null => of_datetime(call, field),
        _ if source.is_datetime() => of_datetime(call, field),
        _ => return Err(call.unexpected_types()),
    };
    term.unwrap_or_else(|| {
        Err(Error::new("INVALID_EXTRACT_FIELD", format!("{} has no field `{written}`.", source.sql())))
    })
}

fn of_datetime(call: &mut Call<'_>, field: &str) -> Option<Result<Term>> {
    let logic = match field {
        "year" => year(),
        "yearofweek" => map(|days: i32| iso_week(days).0),
        "quarter" => quarter(),
        "month" => month(),
        "weekofyear" => week(),
        "dayofmonth" => day(),
        "dayofweek" => day_of_week(),
        "dayofweek_iso" => map(|days: i32| weekday(days) as i32 + 1),
        "dayofyear" => day_of_year(),
        _ => {
            let part = time_field(field)?;
            let clock =
                if call.type_of(0) == DataType::TimestampNtz { DataType::TimestampNtz } else { DataType::Timestamp };
            return Some(call.cast(0, &clock).and_then(|()| of_time(call, part)));
        }
    };
    Some(call.cast(0, &DataType::Date).and_then(|()| call.with(logic)))
}

fn time_field(field: &str) -> Option<fn(i64) -> i64> {
    match field {
        "hour" => Some(|micros| micros / MICROS_PER_HOUR % 24),
        "minute" => Some(|micros| micros / MICROS_PER_MINUTE % 60),
        "second_with_fraction" => Some(|micros| micros % MICROS_PER_MINUTE),
        _ => None,
    }
}

fn of_interval(call: &mut Call<'_>, field: &str, source: &DataType) -> Option<Result<Term>> {
    let part: fn(i64) -> i64 = match field {
        "year" => |months| months / 12,
        "month" => |months| months % 12,
        "dayofmonth" => |micros| micros / MICROS_PER_DAY,
        _ => time_field(field)?,
    };
    let (of_months, is_days) = (matches!(field, "year" | "month"), field == "dayofmonth");
    if matches!(field, "month" | "hour" | "minute") {
        call.returns(DataType::Byte);
    }
    let unit = if is_days { "day" } else { field.trim_end_matches("_with_fraction") };
    let logic = match source {
        DataType::YearMonthInterval(units) | DataType::DayTimeInterval(units) => {
            use firesteel_types::IntervalUnit::{Day, Hour, Minute, Month, Second, Year};
            let unit = [Year, Month, Day, Hour, Minute, Second].into_iter().find(|known| known.name() == unit)?;
            (units.start..=units.end).contains(&unit).then(|| map(part))?
        }
        _ => map(move |interval: CalendarInterval| match of_months {
            true => part(interval.months.into()),
            false => part(interval.micros) + if is_days { interval.days.into() } else { 0 },
        }),
    };
    Some(call.with(logic))
}

//! Arithmetic on dates, timestamps and intervals.

use firesteel_binding::cast::{CastMode, cast_term, within};
use firesteel_binding::coercion::tightest;
use firesteel_binding::rows::map;
use firesteel_binding::{Call, Logic, Term};
use firesteel_diagnostic::{Error, Result};
use firesteel_scalars::Zone;
use firesteel_scalars::civil::{Date, MICROS_PER_DAY};
use firesteel_scalars::decimal::Decimal;
use firesteel_types::{CalendarInterval, DataType, DecimalType, IntervalUnit, IntervalUnits, Value};

use super::arithmetic::{Operator, is_zero};

const DAYS: DataType = DataType::DayTimeInterval(IntervalUnits { start: IntervalUnit::Day, end: IntervalUnit::Day });

fn is_interval(data_type: &DataType) -> bool {
    matches!(data_type, DataType::YearMonthInterval(_) | DataType::DayTimeInterval(_) | DataType::CalendarInterval)
}

/// `None` if neither operand is of time.
pub(super) fn arithmetic(call: &mut Call<'_>, operator: Operator) -> Result<Option<Term>> {
    let is_temporal = |data_type: &DataType| data_type.is_datetime() || is_interval(data_type);
    let (left, right) = (call.type_of(0), call.type_of(1));
    if !is_temporal(&left) && !is_temporal(&right) {
        return Ok(None);
    }
    let goes_second = match operator {
        Operator::Add => {
            (is_interval(&left) && !is_interval(&right) && right != DataType::Null)
                || (!is_temporal(&left) && right.is_datetime())
        }
        Operator::Multiply => !is_interval(&left),
        _ => false,
    };
    if call.is_try() {
        call.keep_name();
    }
    if goes_second {
        call.args.swap(0, 1);
    }
    let quiet = call.is_try();
    let logic = match operator {
        Operator::Add | Operator::Subtract => return add(call, if operator == Operator::Add { 1 } else { -1 }),
        Operator::Multiply | Operator::Divide if is_interval(&call.type_of(0)) => {
            scale(call, operator == Operator::Divide)?
        }
        Operator::Quotient if is_interval(&left) && left != DataType::CalendarInterval => {
            unify_intervals(call)?;
            call.returns(DataType::Long);
            map(i64::checked_div).or_raise(call.ansi(), |_| Operator::Quotient.zero_divisor())
        }
        _ => return Ok(None),
    };
    call.with(logic.or_null(quiet)).map(Some)
}

fn unify_intervals(call: &mut Call<'_>) -> Result<DataType> {
    let common = tightest(&call.type_of(0), &call.type_of(1), true);
    let common = common.ok_or_else(|| call.mismatch("DATATYPE_MISMATCH.BINARY_OP_DIFF_TYPES"))?;
    (0..2).try_for_each(|position| call.cast(position, &common))?;
    Ok(common)
}

fn add(call: &mut Call<'_>, sign: i32) -> Result<Option<Term>> {
    use DataType::{Date, DayTimeInterval, Null, String, Timestamp, TimestampNtz, YearMonthInterval};
    let (left, right) = (call.type_of(0), call.type_of(1));
    let name = |call: &mut Call<'_>, plus: &str, minus: &str| {
        if !call.is_try() {
            call.name_as(if sign > 0 { plus } else { minus });
        }
    };
    let logic = match (&left, &right) {
        _ if [&left, &right].iter().all(|of| is_interval(of) || **of == Null) => add_intervals(call, sign)?,
        (Date, _) if right == DAYS => {
            name(call, "date_add($0, extractansiintervaldays($1))", "date_add($0, (- extractansiintervaldays($1)))");
            call.returns(Date);
            map(move |days: i32, micros: i64| days.wrapping_add(sign * (micros / MICROS_PER_DAY) as i32))
        }
        (Date, YearMonthInterval(_) | DataType::CalendarInterval) => {
            name(call, "$0 + $1", "$0 - $1");
            move_date(call.returns(Date), sign)?
        }
        (Date | Timestamp | TimestampNtz, Null) if sign > 0 => {
            call.cast(1, &DataType::DAY_TO_SECOND)?;
            return add(call, sign);
        }
        (Timestamp | TimestampNtz, YearMonthInterval(_)) | (_, DayTimeInterval(_) | DataType::CalendarInterval) => {
            if !left.is_datetime() && left != String {
                return Err(call.unexpected_types());
            }
            name(call, "$0 + $1", "$0 - $1");
            let moved = if left == TimestampNtz { TimestampNtz } else { Timestamp };
            call.cast(0, &moved)?;
            let logic = move_timestamp(call.returns(moved), sign)?.or_null(call.is_try());
            let term = call.with(logic)?;
            return Ok(Some(if left == String {
                cast_term(term, &String, CastMode::Implicit, call.settings)?
            } else {
                term
            }));
        }
        (Timestamp | TimestampNtz, _) | (_, Timestamp | TimestampNtz) if sign < 0 => subtract_timestamps(call)?,
        (_, Date) | (Date, Null | String) if sign < 0 => {
            if !matches!(left, Date | Null | String) || (right == String && !call.ansi()) {
                return Err(call.unexpected_types());
            }
            (0..2).try_for_each(|position| call.cast(position, &Date))?;
            call.returns(DAYS);
            map(|a: i32, b: i32| (i64::from(a) - i64::from(b)).checked_mul(MICROS_PER_DAY))
                .or_raise(true, interval_overflow)
        }
        (Date, DataType::Byte | DataType::Short | DataType::Int) => {
            name(call, "date_add($0, $1)", "date_sub($0, $1)");
            call.cast(1, &DataType::Int)?;
            call.returns(Date);
            map(move |days: i32, count: i32| days.wrapping_add(count.wrapping_mul(sign)))
        }
        (Date, _) => return Err(call.unexpected_types()),
        _ => return Ok(None),
    };
    call.with(logic.or_null(call.is_try())).map(Some)
}

pub(crate) fn interval_overflow(_: &[Value]) -> Error {
    Error::new("INTERVAL_ARITHMETIC_OVERFLOW.WITHOUT_SUGGESTION", "The interval is too long.")
}

pub(crate) fn datetime_overflow(_: &[Value]) -> Error {
    Error::new("DATETIME_OVERFLOW", "The result is outside the range of dates and timestamps.")
}

fn add_intervals(call: &mut Call<'_>, sign: i32) -> Result<Logic> {
    let common = unify_intervals(call)?;
    let fits = within(&common);
    let logic = match common {
        DataType::CalendarInterval => map(move |a: CalendarInterval, b: CalendarInterval| combine_calendar(a, b, sign)),
        _ => map(move |a: i64, b: i64| fits(i128::from(a) + i128::from(b) * i128::from(sign))),
    };
    call.returns(common);
    Ok(logic.or_raise(true, interval_overflow))
}

pub(super) fn combine_calendar(a: CalendarInterval, b: CalendarInterval, sign: i32) -> Option<CalendarInterval> {
    Some(CalendarInterval {
        months: a.months.checked_add(b.months.checked_mul(sign)?)?,
        days: a.days.checked_add(b.days.checked_mul(sign)?)?,
        micros: a.micros.checked_add(b.micros.checked_mul(sign.into())?)?,
    })
}

pub(crate) fn add_months(days: i32, months: i32) -> Option<i32> {
    Date::from_days(days).plus_months(months).checked_days()
}

/// Months and days move the wall clock, and keep its time of day across a change of offset. Microseconds are elapsed.
pub(crate) fn add_to_timestamp(instant: i64, by: CalendarInterval, zone: &Zone) -> Option<i64> {
    let mut instant = instant;
    for (months, days) in [(by.months, 0), (0, by.days)].into_iter().filter(|&step| step != (0, 0)) {
        let (day, time) = zone.day_and_time(instant);
        let day = if months == 0 { i64::from(day) + i64::from(days) } else { add_months(day, months)?.into() };
        instant = zone.instant_of(day, time, Some(zone.offset_at(instant)))?;
    }
    instant.checked_add(by.micros)
}

/// The zone in which to compute on a value of `data_type`. A wall-clock time behaves as an instant in UTC does.
pub(crate) fn zone_for(call: &Call<'_>, data_type: &DataType) -> Result<Zone> {
    if *data_type == DataType::TimestampNtz { Ok(Zone::UTC) } else { call.zone() }
}

fn move_date(call: &Call<'_>, sign: i32) -> Result<Logic> {
    if call.type_of(1) != DataType::CalendarInterval {
        return Ok(map(move |days: i32, months: i32| add_months(days, months.checked_mul(sign)?))
            .or_raise(true, datetime_overflow));
    }
    let (zone, ansi) = (call.zone()?, call.ansi());
    Ok(map(move |days: i32, by: CalendarInterval| {
        if ansi && by.micros != 0 {
            let message = "Hours, minutes and seconds cannot be added to a date.";
            return Err(Error::new("INVALID_INTERVAL_WITH_MICROSECONDS_ADDITION", message));
        }
        let by = combine_calendar(CalendarInterval::default(), by, sign);
        let moved =
            zone.instant_of(days.into(), 0, None).zip(by).and_then(|(start, by)| add_to_timestamp(start, by, &zone));
        moved.map(|instant| zone.day_and_time(instant).0).ok_or_else(|| datetime_overflow(&[]))
    }))
}

fn move_timestamp(call: &Call<'_>, sign: i32) -> Result<Logic> {
    let zone = zone_for(call, &call.type_of(0))?;
    let none = CalendarInterval::default();
    let moved =
        move |instant: i64, by: CalendarInterval| add_to_timestamp(instant, combine_calendar(none, by, sign)?, &zone);
    let logic = match call.type_of(1) {
        DataType::YearMonthInterval(_) => {
            map(move |instant: i64, months: i32| moved(instant, CalendarInterval { months, ..none }))
        }
        DataType::DayTimeInterval(_) => map(move |instant: i64, micros: i64| {
            moved(
                instant,
                CalendarInterval { months: 0, days: (micros / MICROS_PER_DAY) as i32, micros: micros % MICROS_PER_DAY },
            )
        }),
        _ => map(moved),
    };
    Ok(logic.or_raise(true, datetime_overflow))
}

/// The difference of the wall clocks, so a day across a change of offset is still one day.
fn subtract_timestamps(call: &mut Call<'_>) -> Result<Logic> {
    let common = match (call.type_of(0), call.type_of(1)) {
        (DataType::String, other) | (other, DataType::String) => call.ansi().then_some(other),
        (a, b) => tightest(&a, &b, true),
    };
    let common = common.ok_or_else(|| call.unexpected_types())?;
    (0..2).try_for_each(|position| call.cast(position, &common))?;
    let zone = zone_for(call.returns(DataType::DAY_TO_SECOND), &common)?;
    Ok(map(move |a: i64, b: i64| zone.to_local(a).checked_sub(zone.to_local(b))).or_raise(true, interval_overflow))
}

/// An interval times or over a number, rounded half up.
fn scale(call: &mut Call<'_>, divide: bool) -> Result<Logic> {
    let (interval, number) = (call.type_of(0), call.type_of(1));
    if !number.is_numeric() && !matches!(number, DataType::String | DataType::Null) {
        return Err(call.unexpected_types());
    }
    if !number.is_numeric() || interval == DataType::CalendarInterval {
        call.cast(1, &DataType::Double)?;
    }
    let result = match interval {
        DataType::YearMonthInterval(_) => DataType::YEAR_TO_MONTH,
        DataType::DayTimeInterval(_) => DataType::DAY_TO_SECOND,
        _ => DataType::CalendarInterval,
    };
    let fits = within(&result);
    let apply = move |value: f64, by: f64| if divide { value / by } else { value * by };
    let logic = match (&result, call.type_of(1)) {
        (DataType::CalendarInterval, _) => {
            if !call.is_try() {
                call.name_as(if divide { "divide_interval($0, $1)" } else { "multiply_interval($0, $1)" });
            }
            map(move |value: CalendarInterval, by: f64| {
                let [months, days, micros] =
                    [value.months.into(), value.days.into(), value.micros as f64].map(|part| apply(part, by));
                let whole = |part: f64| i32::try_from(part as i64).ok().filter(|_| part.is_finite());
                let micros = (micros + days.fract() * MICROS_PER_DAY as f64).round();
                Some(CalendarInterval { months: whole(months)?, days: whole(days)?, micros: micros as i64 })
            })
        }
        (_, DataType::Float | DataType::Double) => map(move |value: i64, by: f64| {
            Some(apply(value as f64, by).round())
                .filter(|scaled| scaled.is_finite())
                .and_then(|scaled| fits(scaled as i128))
        }),
        (_, number) => {
            let scale = if let DataType::Decimal(of) = number { of.scale } else { 0 };
            let whole = DecimalType { precision: DecimalType::MAX_PRECISION, scale: 0 };
            let apply = if divide { Decimal::over } else { Decimal::times };
            map(move |value: i128, by: i128| fits(apply(Decimal::new(value, 0), Decimal::new(by, scale), whole)?))
        }
    };
    let raise = result != DataType::CalendarInterval || call.ansi();
    call.returns(result);
    Ok(logic.or_raise(raise, move |row| match divide && is_zero(&row[1]) {
        true => Error::new("INTERVAL_DIVIDED_BY_ZERO", "The divisor is zero.").with_help(Operator::Divide.help()),
        false => interval_overflow(row),
    }))
}

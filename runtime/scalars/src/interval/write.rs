use firesteel_types::{CalendarInterval, IntervalUnit, IntervalUnits};

use super::{later_units, unit_size};
use crate::civil::{MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND};
use crate::datetime::write_fraction;
use crate::number::{write_long, write_padded};

/// Writes a year-month or day-time interval as its literal, such as `INTERVAL '1 02:03' DAY TO MINUTE`.
pub fn write_ansi(out: &mut Vec<u8>, value: i64, units: IntervalUnits) {
    out.extend_from_slice(b"INTERVAL '");
    let rest = write_fields(out, value, units);
    if units.end == IntervalUnit::Second {
        write_fraction(out, rest as u32);
    }
    out.extend_from_slice(b"' ");
    out.extend(units.start.name().bytes().map(|byte| byte.to_ascii_uppercase()));
    if units.end != units.start {
        out.extend_from_slice(b" TO ");
        out.extend(units.end.name().bytes().map(|byte| byte.to_ascii_uppercase()));
    }
}

/// Writes `1-2`, as `spark-sql` prints it.
pub fn write_hive_year_month(out: &mut Vec<u8>, months: i32) {
    write_fields(out, months.into(), IntervalUnits { start: IntervalUnit::Year, end: IntervalUnit::Month });
}

/// Writes `1 02:03:04.500000000`, as `spark-sql` prints it.
pub fn write_hive_day_time(out: &mut Vec<u8>, micros: i64) {
    let fraction = write_fields(out, micros, IntervalUnits { start: IntervalUnit::Day, end: IntervalUnit::Second });
    out.push(b'.');
    write_padded(out, fraction * 1000, 9);
}

/// Returns what is left below the last unit.
fn write_fields(out: &mut Vec<u8>, value: i64, IntervalUnits { start, end }: IntervalUnits) -> u64 {
    if value < 0 {
        out.push(b'-');
    }
    let mut rest = value.unsigned_abs();
    for (separator, unit) in [(0, start)].into_iter().chain(later_units(start, end)) {
        if unit != start {
            out.push(separator);
        }
        let size = unit_size(unit) as u64;
        write_padded(out, rest / size, if unit > IntervalUnit::Day { 2 } else { 1 });
        rest %= size;
    }
    rest
}

/// Writes `1 years 2 months 3 days 4.5 seconds`.
pub fn write_calendar(out: &mut Vec<u8>, CalendarInterval { months, days, micros }: CalendarInterval) {
    let start = out.len();
    let parts = [
        (i64::from(months / 12), " years "),
        (i64::from(months % 12), " months "),
        (i64::from(days), " days "),
        (micros / MICROS_PER_HOUR, " hours "),
        (micros % MICROS_PER_DAY % MICROS_PER_HOUR / MICROS_PER_MINUTE, " minutes "),
    ];
    for (count, unit) in parts.into_iter().filter(|&(count, _)| count != 0) {
        write_long(out, count);
        out.extend_from_slice(unit.as_bytes());
    }
    let rest = micros % MICROS_PER_MINUTE;
    if rest == 0 && out.len() > start {
        out.pop();
        return;
    }
    if rest < 0 {
        out.push(b'-');
    }
    write_long(out, rest.abs() / MICROS_PER_SECOND);
    write_fraction(out, (rest.abs() % MICROS_PER_SECOND) as u32);
    out.extend_from_slice(b" seconds");
}

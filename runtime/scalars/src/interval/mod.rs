//! Intervals to and from text.

mod parse;
mod write;

use firesteel_types::IntervalUnit;
pub use parse::{parse_ansi, parse_calendar, parse_fields, parse_units};
pub use write::{write_ansi, write_calendar, write_hive_day_time, write_hive_year_month};

use crate::civil::{MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND};

/// How much one of `unit` adds to the stored value: months for years and months, microseconds for the rest.
pub fn unit_size(unit: IntervalUnit) -> i64 {
    match unit {
        IntervalUnit::Year => 12,
        IntervalUnit::Month => 1,
        IntervalUnit::Day => MICROS_PER_DAY,
        IntervalUnit::Hour => MICROS_PER_HOUR,
        IntervalUnit::Minute => MICROS_PER_MINUTE,
        IntervalUnit::Second => MICROS_PER_SECOND,
    }
}

/// The units after `start`, up to `end`, each with the character that stands ahead of it.
fn later_units(start: IntervalUnit, end: IntervalUnit) -> impl Iterator<Item = (u8, IntervalUnit)> {
    use IntervalUnit::{Hour, Minute, Month, Second};
    let all = [(b'-', Month), (b' ', Hour), (b':', Minute), (b':', Second)];
    all.into_iter().filter(move |&(_, unit)| start < unit && unit <= end)
}

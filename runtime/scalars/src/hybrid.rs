//! Dates and times as Hive and Spark 2 stored them. Their calendar is Julian before 15 October 1582, and their zones keep
//! today's standard offset before 1900. Spark converts these so that they read the same on the page.

use crate::Zone;
use crate::civil::{Date, MICROS_PER_DAY, MICROS_PER_SECOND, join_micros, split_micros};

const FIRST_GREGORIAN_DAY: i32 = -141_427;
const START_OF_1900: i64 = -25_567 * MICROS_PER_DAY;

pub fn rebase_days(days: i32) -> i32 {
    if days >= FIRST_GREGORIAN_DAY {
        return days;
    }
    // Counted from 1 March of the Julian year 0, every fourth year ends with a leap day.
    let quarter_days = 4 * (i64::from(days) + 719_470) + 3;
    let (year, day_of_year) = (quarter_days.div_euclid(1461), quarter_days.rem_euclid(1461) / 4);
    Date::new(year, 3, 1).map_or(days, |march| (march.days() + day_of_year) as i32)
}

/// The wall-clock time that `instant` stood for in `zone`.
pub fn to_local(instant: i64, zone: &Zone) -> i64 {
    if instant >= START_OF_1900 {
        return zone.to_local(instant);
    }
    let (day, time) = split_micros(instant.saturating_add(i64::from(standard_offset(zone)) * MICROS_PER_SECOND));
    join_micros(rebase_days(day).into(), time).unwrap_or(instant)
}

pub fn rebase_instant(instant: i64, zone: &Zone) -> i64 {
    if instant >= START_OF_1900 { instant } else { zone.to_instant(to_local(instant, zone)).unwrap_or(instant) }
}

/// The lesser of a recent winter's and summer's offsets.
fn standard_offset(zone: &Zone) -> i32 {
    const NEW_YEAR_2025: i64 = 20_089 * MICROS_PER_DAY;
    zone.offset_at(NEW_YEAR_2025).min(zone.offset_at(NEW_YEAR_2025 + 181 * MICROS_PER_DAY))
}

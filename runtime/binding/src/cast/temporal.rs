//! Casts from dates, timestamps and intervals.

use firesteel_scalars::civil::{MICROS_PER_SECOND, join_micros, split_micros};
use firesteel_scalars::decimal;
use firesteel_scalars::interval::unit_size;
use firesteel_types::{DataType, IntervalUnit};

use super::{Caster, within};
use crate::Logic;
use crate::rows::map;

impl Caster {
    pub(super) fn temporal(&self, from: &DataType, to: &DataType) -> Logic {
        use DataType::*;
        let (zone, fits) = (self.zone.clone(), within(to));
        let seconds = |instant: i64| instant as f64 / MICROS_PER_SECOND as f64;
        let (logic, raise) = match (from, to.clone()) {
            (Date, Timestamp) => (map(move |days: i32| zone.instant_of(days.into(), 0, None)), true),
            (Date, _) => (map(|days: i32| join_micros(days.into(), 0)), true),
            (TimestampNtz, Date) => return map(|local: i64| split_micros(local).0),
            (TimestampNtz, _) => (map(move |local: i64| zone.to_instant(local)), true),
            (Timestamp, Date) => return map(move |instant: i64| zone.day_and_time(instant).0),
            (Timestamp, TimestampNtz) => return map(move |instant: i64| zone.to_local(instant)),
            (Timestamp, Boolean) => return map(|instant: i64| instant != 0),
            (Timestamp, Float | Double) => return map(seconds),
            (Timestamp, Decimal(to)) => {
                (map(move |instant: i64| decimal::from_double(seconds(instant), to)), self.ansi)
            }
            (Timestamp, Long) => return map(|instant: i64| instant.div_euclid(MICROS_PER_SECOND)),
            (Timestamp, _) => (map(move |instant: i64| fits(instant.div_euclid(MICROS_PER_SECOND).into())), self.ansi),
            (Time, Decimal(to)) => (map(move |time: i128| decimal::rescale(time, 6, to)), self.ansi),
            (Time, _) => (map(move |time: i64| fits((time / MICROS_PER_SECOND).into())), self.ansi),
            (_, YearMonthInterval(units) | DayTimeInterval(units)) => {
                let size = if units.end == IntervalUnit::Second { 1 } else { unit_size(units.end) };
                return map(move |value: i64| value - value % size);
            }
            (YearMonthInterval(units) | DayTimeInterval(units), Decimal(to)) => {
                let (size, scale) = if units.end == IntervalUnit::Second { (1, 6) } else { (unit_size(units.end), 0) };
                (map(move |value: i64| decimal::rescale((value / size).into(), scale, to)), true)
            }
            (YearMonthInterval(units) | DayTimeInterval(units), _) => {
                let size = unit_size(units.end);
                (map(move |value: i64| fits((value / size).into())), true)
            }
            _ => return super::unchanged(),
        };
        self.checked(logic, from, to, raise)
    }
}

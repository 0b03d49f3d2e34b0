//! From the fields that a pattern matched to a day and a time.

use super::Field;
use crate::Zone;
use crate::civil::{Date, Time, is_leap_year, weekday};

#[derive(Clone)]
pub(super) struct Fields {
    values: [i32; Field::COUNT],
    /// One bit for each field that has a value.
    present: u32,
    pub zone: Option<Zone>,
    pub is_legacy: bool,
}

impl Fields {
    #[inline]
    pub fn new(is_legacy: bool) -> Self {
        Self { values: [0; Field::COUNT], present: 0, zone: None, is_legacy }
    }

    /// `None` if the field already has another value.
    #[inline]
    pub fn set(&mut self, field: Field, value: i64) -> Option<()> {
        if self.get(field).is_some_and(|earlier| earlier != value) && !self.is_legacy {
            return None;
        }
        self.values[field as usize] = value.try_into().ok()?;
        self.present |= 1 << field as u32;
        Some(())
    }

    #[inline]
    fn get(&self, field: Field) -> Option<i64> {
        (self.present & 1 << field as u32 != 0).then(|| self.values[field as usize].into())
    }

    /// The day, the microseconds since its midnight, and the zone. What is missing is as in 1970-01-01 00:00.
    #[inline]
    pub fn resolve(mut self) -> Option<(i64, i64, Option<Zone>)> {
        Some((self.day()?, self.time()?.since_midnight(), self.zone))
    }

    /// As [`Self::resolve`], where any field may be past its range.
    pub fn roll_over(mut self) -> Option<(i64, i64, Option<Zone>)> {
        let or = |field, default| self.get(field).unwrap_or(default);
        let wrapped = |field, period: i64| self.get(field).map(|hour| if hour == period { 0 } else { hour });
        let of_half_day = self.get(Field::HalfDayHour).or(wrapped(Field::HalfDayHourFromOne, 12)).unwrap_or(0);
        let hour =
            self.get(Field::Hour).or(wrapped(Field::HourFromOne, 24)).unwrap_or(of_half_day + 12 * or(Field::AmPm, 0));
        let time =
            (((hour * 60 + or(Field::Minute, 0)) * 60 + or(Field::Second, 0)) * 1000 + or(Field::Millis, 0)) * 1000;
        let year = if or(Field::Era, 1) == 0 { 1 - or(Field::YearOfEra, 1970) } else { or(Field::YearOfEra, 1970) };
        let (month, day) =
            self.get(Field::DayOfYear).map_or((or(Field::Month, 1), or(Field::DayOfMonth, 1)), |day| (1, day));
        let day = match self.get(Field::WeekYear) {
            Some(_) => self.day()?,
            None => Date::new(year + (month - 1).div_euclid(12), (month - 1).rem_euclid(12) + 1, 1)?.days() + day - 1,
        };
        Some((day, time, self.zone))
    }

    #[inline]
    fn day(&mut self) -> Option<i64> {
        if let Some(year) = self.get(Field::YearOfEra) {
            let signed = if self.get(Field::Era) == Some(0) { 1 - year } else { year };
            (year >= 1).then(|| self.set(Field::Year, signed))??;
        }
        if let Some(week_year) = self.get(Field::WeekYear) {
            let new_year = Date::new(week_year, 1, 1)?.checked_days()?;
            let first_sunday = i64::from(new_year) - i64::from((weekday(new_year) + 1) % 7);
            let (week, day) = (self.get(Field::WeekOfYear).unwrap_or(1), self.get(Field::Weekday).unwrap_or(7));
            return Some(first_sunday + (week - 1) * 7 + day % 7);
        }
        let year = self.get(Field::Year).unwrap_or(1970);
        if let Some(day_of_year) = self.get(Field::DayOfYear) {
            let first = Date::new(year, 1, 1)?;
            let exists = (1..=365 + i64::from(is_leap_year(first.year))).contains(&day_of_year);
            let date = Date::from_days(first.checked_days().filter(|_| exists)?.checked_add(day_of_year as i32 - 1)?);
            self.set(Field::Month, date.month.into())?;
            self.set(Field::DayOfMonth, date.day.into())?;
        }
        Some(Date::new(year, self.get(Field::Month).unwrap_or(1), self.get(Field::DayOfMonth).unwrap_or(1))?.days())
    }

    #[inline]
    fn time(&mut self) -> Option<Time> {
        if let Some(hour) = self.get(Field::HourFromOne) {
            (1..=24).contains(&hour).then(|| self.set(Field::Hour, hour % 24))??;
        }
        if let Some(hour) = self.get(Field::HalfDayHourFromOne) {
            (1..=12).contains(&hour).then(|| self.set(Field::HalfDayHour, hour % 12))??;
        }
        let (half_day_hour, half) = (self.get(Field::HalfDayHour), self.get(Field::AmPm));
        let hour = match self.get(Field::Hour) {
            Some(hour) => {
                let agrees = half.is_none_or(|half| half == hour / 12) && half_day_hour.is_none_or(|h| h == hour % 12);
                agrees.then_some(hour)?
            }
            None => Some(half_day_hour.unwrap_or(0)).filter(|hour| (0..12).contains(hour))? + 12 * half.unwrap_or(0),
        };
        let micros = self.get(Field::Micros).or(self.get(Field::Millis).map(|millis| millis * 1000));
        let or_zero = |field| self.get(field).unwrap_or(0);
        Time::new(hour, or_zero(Field::Minute), or_zero(Field::Second), micros.unwrap_or(0))
    }
}

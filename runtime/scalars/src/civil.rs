//! The proleptic Gregorian calendar, over the whole range of Spark's dates (about six million years either way).

pub const MICROS_PER_MILLI: i64 = 1_000;
pub const MICROS_PER_SECOND: i64 = 1_000_000;
pub const MICROS_PER_MINUTE: i64 = 60 * MICROS_PER_SECOND;
pub const MICROS_PER_HOUR: i64 = 60 * MICROS_PER_MINUTE;
pub const MICROS_PER_DAY: i64 = 24 * MICROS_PER_HOUR;
pub const SECONDS_PER_DAY: i64 = 86_400;
pub(crate) const DAYS_PER_400_YEARS: i64 = 146_097;

pub const MONTH_NAMES: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub const WEEKDAY_NAMES: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/// Days are counted from a 1 March so long ago that no date is negative, and leap days end a year.
const SHIFT_IN_ERAS: i64 = 15_000;
const SHIFT_IN_DAYS: i64 = 719_468 + SHIFT_IN_ERAS * DAYS_PER_400_YEARS;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Date {
    pub year: i32,
    pub month: u32,
    pub day: u32,
}

impl Date {
    /// `None` if there is no such day.
    #[inline]
    pub fn new(year: i64, month: i64, day: i64) -> Option<Self> {
        let year = i32::try_from(year).ok()?;
        let exists = (1..=12).contains(&month) && day >= 1 && day <= days_in_month(year, month as u32).into();
        exists.then_some(Self { year, month: month as u32, day: day as u32 })
    }

    /// Neri and Schneider, "Euclidean affine functions and their application to calendar algorithms".
    #[inline]
    pub fn from_days(days: i32) -> Self {
        let quarter_days = 4 * (i64::from(days) + SHIFT_IN_DAYS) as u64 + 3;
        let century = quarter_days / DAYS_PER_400_YEARS as u64;
        let in_century = (quarter_days % DAYS_PER_400_YEARS as u64) as u32 | 3;
        let (year_of_century, day_of_year) = (in_century / 1461, in_century % 1461 / 4);
        let month_and_day = 2141 * day_of_year + 197_913;
        let after_december = day_of_year >= 306;
        let year = 100 * century as i32 + year_of_century as i32 - 400 * SHIFT_IN_ERAS as i32;
        Self {
            year: year + i32::from(after_december),
            month: (month_and_day >> 16) - 12 * u32::from(after_december),
            day: (month_and_day & 0xffff) / 2141 + 1,
        }
    }

    /// Days since 1970-01-01, which may not fit a `DATE`.
    #[inline]
    pub fn days(self) -> i64 {
        let before_march = i64::from(self.month <= 2);
        let year = i64::from(self.year) - before_march;
        let month = i64::from(self.month) + 12 * before_march;
        let century = year.div_euclid(100);
        ((1461 * year) >> 2) - century + (century >> 2) + ((979 * month - 2919) >> 5) + i64::from(self.day) - 719_469
    }

    /// The date as a `DATE`, if it is in range.
    #[inline]
    pub fn checked_days(self) -> Option<i32> {
        self.days().try_into().ok()
    }

    /// A day that the new month lacks becomes its last.
    #[inline]
    pub fn plus_months(self, months: i32) -> Self {
        let total = i64::from(self.year) * 12 + i64::from(self.month) - 1 + i64::from(months);
        let (year, month) = (total.div_euclid(12) as i32, total.rem_euclid(12) as u32 + 1);
        Self { year, month, day: self.day.min(days_in_month(year, month)) }
    }

    #[inline]
    pub fn day_of_year(self) -> u32 {
        (self.days() - Self { month: 1, day: 1, ..self }.days()) as u32 + 1
    }

    #[inline]
    pub fn quarter(self) -> u32 {
        self.month.div_ceil(3)
    }

    #[inline]
    pub fn last_of_month(self) -> Self {
        Self { day: days_in_month(self.year, self.month), ..self }
    }
}

#[inline]
pub fn is_leap_year(year: i32) -> bool {
    year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
}

#[inline]
pub fn days_in_month(year: i32, month: u32) -> u32 {
    if month == 2 { 28 + u32::from(is_leap_year(year)) } else { 30 | (month ^ (month >> 3)) }
}

/// Monday is 0.
#[inline]
pub fn weekday(days: i32) -> u32 {
    (i64::from(days) + 3).rem_euclid(7) as u32
}

/// The ISO 8601 week-numbering year and week: those of the week's Thursday.
#[inline]
pub fn iso_week(days: i32) -> (i32, u32) {
    let thursday = Date::from_days(days.saturating_add(3 - weekday(days) as i32));
    (thursday.year, thursday.day_of_year().div_ceil(7))
}

/// A wall-clock time as its day, and the microseconds since that day's midnight.
#[inline]
pub fn split_micros(local: i64) -> (i32, i64) {
    (local.div_euclid(MICROS_PER_DAY) as i32, local.rem_euclid(MICROS_PER_DAY))
}

/// The reverse of [`split_micros`]. `None` on overflow.
#[inline]
pub fn join_micros(days: i64, time: i64) -> Option<i64> {
    (i128::from(days) * i128::from(MICROS_PER_DAY) + i128::from(time)).try_into().ok()
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Time {
    pub hour: u32,
    pub minute: u32,
    pub second: u32,
    pub micros: u32,
}

impl Time {
    /// `None` if a clock never shows this.
    #[inline]
    pub fn new(hour: i64, minute: i64, second: i64, micros: i64) -> Option<Self> {
        let within = |value: i64, limit: u32| u32::try_from(value).ok().filter(|&value| value < limit);
        Some(Self {
            hour: within(hour, 24)?,
            minute: within(minute, 60)?,
            second: within(second, 60)?,
            micros: within(micros, 1_000_000)?,
        })
    }

    /// `time` is the microseconds since midnight.
    #[inline]
    pub fn from_micros(time: i64) -> Self {
        let (seconds, micros) = ((time / MICROS_PER_SECOND) as u32, (time % MICROS_PER_SECOND) as u32);
        Self { hour: seconds / 3600, minute: seconds / 60 % 60, second: seconds % 60, micros }
    }

    #[inline]
    pub fn since_midnight(self) -> i64 {
        i64::from(self.hour * 3600 + self.minute * 60 + self.second) * MICROS_PER_SECOND + i64::from(self.micros)
    }
}

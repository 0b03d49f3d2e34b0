//! Java's date patterns, such as `yyyy-MM-dd HH:mm:ss`, compiled once.
//!
//! Spark reads them as `DateTimeFormatter` does, or under the legacy parser policy as `SimpleDateFormat` does.

mod compile;
mod fixed;
mod format;
mod parse;
mod resolve;

use firesteel_diagnostic::{Error, Result};
use firesteel_types::Settings;
use fixed::FixedLayout;

use crate::Zone;
use crate::civil::{join_micros, split_micros};

/// The setting `spark.sql.legacy.timeParserPolicy`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParserPolicy {
    Corrected,
    Legacy,
    /// As `Corrected`, but text that only `Legacy` can read is an error, with ANSI mode on or off.
    Exception,
}

impl ParserPolicy {
    pub fn of_session(settings: &Settings) -> Self {
        match settings.get("spark.sql.legacy.timeParserPolicy").map(|policy| policy.trim().to_lowercase()).as_deref() {
            Some("legacy") => Self::Legacy,
            Some("exception") => Self::Exception,
            _ => Self::Corrected,
        }
    }
}

#[derive(Clone, Debug)]
pub struct DateFormatter {
    items: Vec<Item>,
    fixed: Option<FixedLayout>,
}

impl DateFormatter {
    pub fn new(pattern: &str, policy: ParserPolicy) -> Result<Self> {
        let items = compile::compile(pattern, policy, false)?;
        Ok(Self { fixed: FixedLayout::new(&items), items })
    }

    #[inline]
    pub fn write_timestamp(&self, out: &mut Vec<u8>, instant: i64, zone: &Zone) {
        self.write(out, zone.day_and_time(instant), instant, zone);
    }

    pub fn write_timestamp_ntz(&self, out: &mut Vec<u8>, local: i64) {
        self.write(out, split_micros(local), local, &Zone::UTC);
    }

    pub fn write_date(&self, out: &mut Vec<u8>, days: i32) {
        self.write(out, (days, 0), 0, &Zone::UTC);
    }

    #[inline]
    fn write(&self, out: &mut Vec<u8>, day_and_time: (i32, i64), instant: i64, zone: &Zone) {
        if !self.fixed.as_ref().is_some_and(|fixed| fixed.write(out, day_and_time)) {
            format::write(out, &self.items, day_and_time, instant, zone);
        }
    }
}

/// Each way of parsing gives `None` for text that does not match, or names no real date.
#[derive(Clone, Debug)]
pub struct DateParser {
    items: Vec<Item>,
    fixed: Option<FixedLayout>,
    is_legacy: bool,
    rolls_over: bool,
    /// The legacy reading of the pattern, under [`ParserPolicy::Exception`].
    legacy_check: Option<Box<Self>>,
}

impl DateParser {
    pub fn new(pattern: &str, policy: ParserPolicy) -> Result<Self> {
        let legacy = || Self::new(pattern, ParserPolicy::Legacy).ok().map(Box::new);
        let items = compile::compile(pattern, policy, true)?;
        Ok(Self {
            fixed: FixedLayout::new(&items),
            items,
            is_legacy: policy == ParserPolicy::Legacy,
            rolls_over: false,
            legacy_check: (policy == ParserPolicy::Exception).then(legacy).flatten(),
        })
    }

    /// As a lenient `SimpleDateFormat`: a field past its range carries into the next, so 32 January is 1 February.
    pub fn lenient(pattern: &str) -> Result<Self> {
        Ok(Self { rolls_over: true, ..Self::new(pattern, ParserPolicy::Legacy)? })
    }

    /// The instant, in `zone` unless the text names its own.
    #[inline]
    pub fn parse_timestamp(&self, text: &[u8], zone: &Zone) -> Option<i64> {
        let (day, time, own_zone) = self.read(text)?;
        own_zone.as_ref().unwrap_or(zone).instant_of(day, time, None)
    }

    /// The wall-clock time. A zone in the text is ignored.
    pub fn parse_timestamp_ntz(&self, text: &[u8]) -> Option<i64> {
        self.read(text).and_then(|(day, time, _)| join_micros(day, time))
    }

    pub fn parse_date(&self, text: &[u8]) -> Option<i32> {
        self.read(text)?.0.try_into().ok()
    }

    /// For text that did not parse: the error that [`ParserPolicy::Exception`] asks for, if it applies.
    pub fn check_against_legacy(&self, text: &[u8]) -> Result<()> {
        if self.legacy_check.as_ref().is_none_or(|legacy| legacy.read(text).is_none()) {
            return Ok(());
        }
        let message = format!("Only the parser of Spark 2 can read '{}'.", String::from_utf8_lossy(text));
        Err(Error::new("INCONSISTENT_BEHAVIOR_CROSS_VERSION.PARSE_DATETIME_BY_NEW_PARSER", message)
            .with_help("Set spark.sql.legacy.timeParserPolicy to LEGACY to read it, or to CORRECTED to refuse it."))
    }

    #[inline]
    fn read(&self, text: &[u8]) -> Option<(i64, i64, Option<Zone>)> {
        let quick = self.fixed.as_ref().and_then(|fixed| fixed.read(text));
        quick.map_or_else(|| self.read_items(text), |(day, time)| Some((day, time, None)))
    }

    fn read_items(&self, mut text: &[u8]) -> Option<(i64, i64, Option<Zone>)> {
        let mut fields = resolve::Fields::new(self.is_legacy);
        parse::read(&mut text, &self.items, &mut fields)?;
        // The legacy parser stops at the end of the pattern and ignores the rest.
        (text.is_empty() || self.is_legacy)
            .then(|| if self.rolls_over { fields.roll_over() } else { fields.resolve() })?
    }
}

#[derive(Clone, Debug)]
enum Item {
    Byte(u8),
    Number(Number),
    /// The last two digits of a year.
    ShortYear(Field),
    /// Up to this many digits of the second's fraction.
    Fraction(usize),
    Name {
        field: Field,
        long: bool,
    },
    Offset(OffsetStyle),
    /// `GMT+8`, or when long `GMT+08:00`.
    LocalizedOffset {
        long: bool,
    },
    ZoneId,
    ZoneName {
        long: bool,
    },
    Optional(Vec<Item>),
}

#[derive(Clone, Copy, Debug)]
struct Number {
    field: Field,
    min_width: usize,
    max_width: usize,
    /// Digits to leave for the fixed-width numbers that follow with nothing between, as in `yyyyMMdd`.
    reserved: usize,
    sign: Sign,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Sign {
    Never,
    IfNegative,
    /// A plus too, on a number wider than the pattern.
    IfWider,
}

#[derive(Clone, Copy, Debug)]
struct OffsetStyle {
    colons: bool,
    always_minutes: bool,
    seconds: bool,
    /// What stands for no offset.
    zero: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Field {
    Era,
    Year,
    YearOfEra,
    Quarter,
    Month,
    DayOfMonth,
    DayOfYear,
    /// Monday is 1.
    Weekday,
    /// 1 on the 1st, 8th, 15th and so on.
    AlignedWeekday,
    /// 1 from the 1st to the 7th, and so on.
    AlignedWeek,
    /// The week fields are American: weeks start on Sunday, and the first has at least one day.
    WeekYear,
    WeekOfYear,
    WeekOfMonth,
    AmPm,
    Hour,
    HourFromOne,
    HalfDayHour,
    HalfDayHourFromOne,
    Minute,
    Second,
    Millis,
    Micros,
}

impl Field {
    const COUNT: usize = Self::Micros as usize + 1;

    /// The value of the first name, and the names in order.
    fn names(self, long: bool) -> (i64, &'static [&'static str]) {
        const SHORT_MONTHS: [&str; 12] =
            ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
        match (self, long) {
            (Self::Era, false) => (0, &["BC", "AD"]),
            (Self::Era, true) => (0, &["Before Christ", "Anno Domini"]),
            (Self::Quarter, false) => (1, &["Q1", "Q2", "Q3", "Q4"]),
            (Self::Quarter, true) => (1, &["1st quarter", "2nd quarter", "3rd quarter", "4th quarter"]),
            (Self::Month, false) => (1, &SHORT_MONTHS),
            (Self::Month, true) => (1, &crate::civil::MONTH_NAMES),
            (Self::Weekday, false) => (1, &["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]),
            (Self::Weekday, true) => (1, &crate::civil::WEEKDAY_NAMES),
            _ => (0, &["AM", "PM"]),
        }
    }
}

/// Zone abbreviations that patterns read and spell out, with the region that Java reads each as.
const ZONE_NAMES: [(&str, &str, &str); 20] = [
    ("UTC", "Coordinated Universal Time", "UTC"),
    ("GMT", "Greenwich Mean Time", "GMT"),
    ("PST", "Pacific Standard Time", "America/Los_Angeles"),
    ("PDT", "Pacific Daylight Time", "America/Los_Angeles"),
    ("MST", "Mountain Standard Time", "America/Denver"),
    ("MDT", "Mountain Daylight Time", "America/Denver"),
    ("CST", "Central Standard Time", "America/Chicago"),
    ("CDT", "Central Daylight Time", "America/Chicago"),
    ("EST", "Eastern Standard Time", "America/New_York"),
    ("EDT", "Eastern Daylight Time", "America/New_York"),
    ("BST", "British Summer Time", "Europe/London"),
    ("CET", "Central European Standard Time", "Europe/Paris"),
    ("CEST", "Central European Summer Time", "Europe/Paris"),
    ("EET", "Eastern European Standard Time", "Europe/Bucharest"),
    ("EEST", "Eastern European Summer Time", "Europe/Bucharest"),
    ("MSK", "Moscow Standard Time", "Europe/Moscow"),
    ("JST", "Japan Standard Time", "Asia/Tokyo"),
    ("KST", "Korean Standard Time", "Asia/Seoul"),
    ("AEST", "Australian Eastern Standard Time", "Australia/Sydney"),
    ("AEDT", "Australian Eastern Daylight Time", "Australia/Sydney"),
];

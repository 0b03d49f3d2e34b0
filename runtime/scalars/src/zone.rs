//! Time zones, named as Java names them.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use firesteel_diagnostic::{Error, Result};
use firesteel_types::Settings;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::civil::{DAYS_PER_400_YEARS, MICROS_PER_SECOND, SECONDS_PER_DAY, split_micros};
use crate::number::{digits_value, split_sign};

/// A fixed offset or a region. Cheap to clone.
#[derive(Clone)]
pub struct Zone(Kind);

#[derive(Clone)]
enum Kind {
    /// Seconds east of Greenwich, and what stands ahead of them in the zone's name.
    Fixed(i32, &'static str),
    Region(Arc<Region>),
}

struct Region {
    rules: TimeZone,
    table: OnceLock<OffsetTable>,
}

/// Java's three-letter names, which are not always what they suggest.
const SHORT_NAMES: [(&str, &str); 28] = [
    ("ACT", "Australia/Darwin"),
    ("AET", "Australia/Sydney"),
    ("AGT", "America/Argentina/Buenos_Aires"),
    ("ART", "Africa/Cairo"),
    ("AST", "America/Anchorage"),
    ("BET", "America/Sao_Paulo"),
    ("BST", "Asia/Dhaka"),
    ("CAT", "Africa/Harare"),
    ("CNT", "America/St_Johns"),
    ("CST", "America/Chicago"),
    ("CTT", "Asia/Shanghai"),
    ("EAT", "Africa/Addis_Ababa"),
    ("ECT", "Europe/Paris"),
    ("EST", "-05:00"),
    ("HST", "-10:00"),
    ("IET", "America/Indiana/Indianapolis"),
    ("IST", "Asia/Kolkata"),
    ("JST", "Asia/Tokyo"),
    ("MIT", "Pacific/Apia"),
    ("MST", "-07:00"),
    ("NET", "Asia/Yerevan"),
    ("NST", "Pacific/Auckland"),
    ("PLT", "Asia/Karachi"),
    ("PNT", "America/Phoenix"),
    ("PRT", "America/Puerto_Rico"),
    ("PST", "America/Los_Angeles"),
    ("SST", "Pacific/Guadalcanal"),
    ("VST", "Asia/Ho_Chi_Minh"),
];

impl Zone {
    pub const UTC: Self = Self(Kind::Fixed(0, "UTC"));

    /// The session's zone, or else the machine's.
    pub fn of_session(settings: &Settings) -> Result<Self> {
        static MACHINE: OnceLock<Zone> = OnceLock::new();
        settings
            .time_zone()
            .map_or_else(|| Ok(MACHINE.get_or_init(|| Self::region(TimeZone::system())).clone()), Self::named)
    }

    pub fn named(name: &str) -> Result<Self> {
        Self::find(name).ok_or_else(|| {
            Error::new("INVALID_TIMEZONE", format!("'{name}' is not a time zone."))
                .with_help("Give a region such as 'Europe/Paris', or an offset from -18:00 to +18:00.")
        })
    }

    pub fn find(name: &str) -> Option<Self> {
        let name = SHORT_NAMES.iter().find(|(short, _)| *short == name).map_or(name, |(_, long)| long);
        if name == "Z" {
            return Self::fixed(0);
        }
        for prefix in ["UTC", "GMT", "UT", ""] {
            match name.strip_prefix(prefix).map(str::as_bytes) {
                Some([]) if !prefix.is_empty() => return Some(Self(Kind::Fixed(0, prefix))),
                Some(offset @ [b'+' | b'-', ..]) => return Some(Self(Kind::Fixed(parse_offset(offset)?, prefix))),
                _ => {}
            }
        }
        static REGIONS: Mutex<BTreeMap<Box<str>, Zone>> = Mutex::new(BTreeMap::new());
        let mut regions = REGIONS.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(zone) = regions.get(name) {
            return Some(zone.clone());
        }
        // The database ignores case, and Java does not.
        let rules = TimeZone::get(name).ok().filter(|rules| rules.iana_name() == Some(name))?;
        Some(regions.entry(name.into()).or_insert(Self::region(rules)).clone())
    }

    /// `None` beyond 18 hours.
    pub fn fixed(offset: i32) -> Option<Self> {
        (offset.abs() <= MAX_OFFSET).then_some(Self(Kind::Fixed(offset, "")))
    }

    fn region(rules: TimeZone) -> Self {
        Self(Kind::Region(Arc::new(Region { rules, table: OnceLock::new() })))
    }

    /// Seconds east of Greenwich at `instant`.
    #[inline]
    pub fn offset_at(&self, instant: i64) -> i32 {
        match &self.0 {
            Kind::Fixed(offset, _) => *offset,
            Kind::Region(region) => region.offset_at(instant.div_euclid(MICROS_PER_SECOND)),
        }
    }

    /// The wall-clock time at `instant`.
    #[inline]
    pub fn to_local(&self, instant: i64) -> i64 {
        instant.saturating_add(i64::from(self.offset_at(instant)) * MICROS_PER_SECOND)
    }

    /// The local day at `instant`, and the microseconds since its midnight. Exact at the ends of the range too.
    #[inline]
    pub fn day_and_time(&self, instant: i64) -> (i32, i64) {
        let (day, time) = split_micros(instant);
        let (carry, time) = split_micros(time + i64::from(self.offset_at(instant)) * MICROS_PER_SECOND);
        (day + carry, time)
    }

    /// The instant of a wall-clock time. One that came twice is the earlier, and one that was skipped moves forward by
    /// the length of the gap. `None` on overflow.
    #[inline]
    pub fn to_instant(&self, local: i64) -> Option<i64> {
        let (day, time) = split_micros(local);
        self.instant_of(day.into(), time, None)
    }

    /// As [`Self::to_instant`], but of a time that came twice the one at offset `preferred` wins.
    #[inline]
    pub fn instant_of(&self, day: i64, time: i64, preferred: Option<i32>) -> Option<i64> {
        let local = day.checked_mul(SECONDS_PER_DAY)?.checked_add(time.div_euclid(MICROS_PER_SECOND))?;
        let offset = match &self.0 {
            Kind::Fixed(offset, _) => *offset,
            Kind::Region(region) => region.offset_of_local(local, preferred),
        };
        let seconds = i128::from(local) - i128::from(offset);
        (seconds * i128::from(MICROS_PER_SECOND) + i128::from(time.rem_euclid(MICROS_PER_SECOND))).try_into().ok()
    }

    /// The short name in use at `instant`, such as `PDT`, if the zone is a region and has one.
    pub(crate) fn abbreviation(&self, instant: i64) -> Option<String> {
        let Kind::Region(region) = &self.0 else { return None };
        let info = region.rules.to_offset_info(same_rules_at(instant.div_euclid(MICROS_PER_SECOND).max(0)));
        Some(info.abbreviation().to_owned()).filter(|name| name.starts_with(char::is_alphabetic))
    }
}

const MAX_OFFSET: i32 = 18 * 3600;

/// `+h`, `+hh`, `+hhmm`, `+hhmmss`, `+h:m` or `+hh:mm:ss`.
fn parse_offset(text: &[u8]) -> Option<i32> {
    let (negative, text) = split_sign(text);
    let number = |digits: &[u8]| digits.iter().all(u8::is_ascii_digit).then(|| digits_value(digits)).flatten();
    let mut parts = text.split(|&byte| byte == b':');
    let none = &[][..];
    let (hours, minutes, seconds) = match (parts.next()?, parts.next(), parts.next(), parts.next()) {
        (hours @ ([_] | [_, _]), None, ..) => (hours, none, none),
        (all, None, ..) if matches!(all.len(), 4 | 6) => (&all[..2], &all[2..4], &all[4..]),
        (hours @ ([_] | [_, _]), Some(minutes @ ([_] | [_, _])), None, _) => (hours, minutes, none),
        (hours @ ([_] | [_, _]), Some(minutes @ [_, _]), Some(seconds @ [_, _]), None) => (hours, minutes, seconds),
        _ => return None,
    };
    let (hours, minutes, seconds) = (number(hours)?, number(minutes)?, number(seconds)?);
    let offset = (hours * 3600 + minutes * 60 + seconds) as i32;
    (minutes < 60 && seconds < 60 && offset <= MAX_OFFSET).then_some(if negative { -offset } else { offset })
}

impl Region {
    #[inline]
    fn offset_at(&self, second: i64) -> i32 {
        let table = self.table.get_or_init(|| OffsetTable::new(&self.rules));
        table.get(second).unwrap_or_else(|| self.rules.to_offset(same_rules_at(second)).seconds())
    }

    #[inline]
    fn offset_of_local(&self, local: i64, preferred: Option<i32>) -> i32 {
        let before = self.offset_at(local.saturating_sub(SECONDS_PER_DAY));
        let after = self.offset_at(local.saturating_add(SECONDS_PER_DAY));
        if before == after {
            return before;
        }
        let holds = |&offset: &i32| self.offset_at(local.saturating_sub(offset.into())) == offset;
        preferred.into_iter().chain([before, after]).find(holds).unwrap_or(before)
    }
}

/// An instant within the zone database's years that has the same offset: the calendar repeats every 400 years.
fn same_rules_at(second: i64) -> Timestamp {
    const CYCLE: i64 = DAYS_PER_400_YEARS * SECONDS_PER_DAY;
    Timestamp::from_second(if second > CYCLE { CYCLE + second % CYCLE } else { second.max(-CYCLE) }).unwrap_or_default()
}

/// A region's offsets from 1901 to 2106, found by a shift and a step or two instead of a search.
struct OffsetTable {
    /// When each period ends, and its offset.
    periods: Vec<(i64, i32)>,
    /// The period in which each bucket of time starts.
    buckets: Vec<u16>,
}

impl OffsetTable {
    const START: i64 = -(1 << 31);
    const END: i64 = 1 << 32;
    const BUCKET_BITS: u32 = 22;

    fn new(rules: &TimeZone) -> Self {
        let start = same_rules_at(Self::START);
        let (mut periods, mut offset) = (Vec::new(), rules.to_offset(start).seconds());
        for change in rules.following(start).take_while(|change| change.timestamp().as_second() < Self::END) {
            periods.push((change.timestamp().as_second(), offset));
            offset = change.offset().seconds();
        }
        periods.push((i64::MAX, offset));
        let period_at = |second: i64| periods.partition_point(|&(end, _)| end <= second) as u16;
        let buckets = (Self::START..Self::END).step_by(1 << Self::BUCKET_BITS).map(period_at).collect();
        Self { periods, buckets }
    }

    #[inline]
    fn get(&self, second: i64) -> Option<i32> {
        let first = *self.buckets.get((second.wrapping_sub(Self::START) as u64 >> Self::BUCKET_BITS) as usize)?;
        self.periods[usize::from(first)..].iter().find(|&&(end, _)| second < end).map(|&(_, offset)| offset)
    }
}

/// The zone's name, as `current_timezone()` gives it.
impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Kind::Region(region) => f.write_str(region.rules.iana_name().unwrap_or("UTC")),
            Kind::Fixed(0, prefix) => f.write_str(if prefix.is_empty() { "Z" } else { prefix }),
            Kind::Fixed(offset, prefix) => {
                let (sign, seconds) = (if *offset < 0 { '-' } else { '+' }, offset.abs());
                write!(f, "{prefix}{sign}{:02}:{:02}", seconds / 3600, seconds / 60 % 60)?;
                if seconds % 60 == 0 { Ok(()) } else { write!(f, ":{:02}", seconds % 60) }
            }
        }
    }
}

impl fmt::Debug for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

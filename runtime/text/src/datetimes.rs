//! Reading dates and timestamps under the options `dateFormat`, `timestampFormat`, `timestampNTZFormat` and `timeZone`.

use firesteel_diagnostic::Result;
use firesteel_scalars::civil::Date;
use firesteel_scalars::{DateParser, ParserPolicy, Zone, datetime};
use firesteel_types::Settings;

use crate::Options;

/// Without a pattern, a value is read as a cast would read it.
#[derive(Clone, Debug)]
pub struct Datetimes {
    zone: Zone,
    date: Option<DateParser>,
    timestamp: Option<DateParser>,
    timestamp_ntz: Option<DateParser>,
}

impl Datetimes {
    pub fn new(options: &Options, settings: &Settings) -> Result<Self> {
        let parser = |key| {
            options.get(key).map(|pattern| DateParser::new(pattern, ParserPolicy::of_session(settings))).transpose()
        };
        Ok(Self {
            zone: zone(options, settings)?,
            date: parser("dateFormat")?,
            timestamp: parser("timestampFormat")?,
            timestamp_ntz: parser("timestampNTZFormat")?,
        })
    }

    #[inline]
    pub(crate) fn date(&self, text: &[u8]) -> Option<i32> {
        match (&self.date, text) {
            (Some(pattern), _) => pattern.parse_date(text),
            (None, &[a, b, c, d, b'-', e, f, b'-', g, h])
                if [a, b, c, d, e, f, g, h].iter().fold(true, |all, byte| all & byte.is_ascii_digit()) =>
            {
                let pair = |tens: u8, ones: u8| i64::from((tens - b'0') * 10 + (ones - b'0'));
                Date::new(pair(a, b) * 100 + pair(c, d), pair(e, f), pair(g, h))?.checked_days()
            }
            (None, _) => datetime::parse_date(text),
        }
    }

    /// Whether `text` is a date and no more, so that inference may call it one.
    pub(crate) fn is_exactly_date(&self, text: &[u8]) -> bool {
        (self.date.is_some() || matches!(text, [_, _, _, _, b'-', _, _, b'-', _, _])) && self.date(text).is_some()
    }

    pub(crate) fn timestamp(&self, text: &[u8]) -> Option<i64> {
        match &self.timestamp {
            Some(pattern) => pattern.parse_timestamp(text, &self.zone),
            None => datetime::parse_timestamp(text, &self.zone),
        }
    }

    pub(crate) fn timestamp_ntz(&self, text: &[u8]) -> Option<i64> {
        match &self.timestamp_ntz {
            Some(pattern) => pattern.parse_timestamp_ntz(text),
            None => datetime::parse_timestamp_ntz(text, false),
        }
    }
}

pub(crate) fn zone(options: &Options, settings: &Settings) -> Result<Zone> {
    options.get("timeZone").map_or_else(|| Zone::of_session(settings), Zone::named)
}

//! Dates and timestamps to and from text with no pattern, as `CAST` does it.

use std::ops::RangeInclusive;
use std::time::SystemTime;

use crate::Zone;
use crate::civil::{Date, Time, join_micros, split_micros};
use crate::number::{digits_value, split_digits, split_sign, trim_all, trim_java, two_digits, write_padded};

/// The clock, in microseconds since the epoch.
pub fn now() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_micros() as i64)
}

/// Reads `[+-]yyyy[-m[-d]]`. After the day, a space or `T` and anything that follows are ignored.
#[inline]
pub fn parse_date(text: &[u8]) -> Option<i32> {
    let mut text = trim_all(text);
    let date = take_date(&mut text, 7)?;
    matches!(text, [] | [b' ' | b'T', ..]).then(|| date.checked_days())?
}

/// Reads a timestamp, in `zone` unless it names its own. A time with no date is today's.
#[inline]
pub fn parse_timestamp(text: &[u8], zone: &Zone) -> Option<i64> {
    let written = WrittenTimestamp::read(text)?;
    let zone = written.zone.as_ref().unwrap_or(zone);
    let day = written.date.map_or_else(|| zone.day_and_time(now()).0.into(), Date::days);
    zone.instant_of(day, written.time.since_midnight(), None)
}

/// Reads a wall-clock time. A zone after it is ignored if `allow_zone`, and refused if not.
#[inline]
pub fn parse_timestamp_ntz(text: &[u8], allow_zone: bool) -> Option<i64> {
    let written = WrittenTimestamp::read(text).filter(|written| allow_zone || written.zone.is_none())?;
    join_micros(written.date?.days(), written.time.since_midnight())
}

/// Reads a time of day, as the microseconds since midnight.
pub fn parse_time(text: &[u8]) -> Option<i64> {
    WrittenTimestamp::read(text)
        .filter(|written| written.date.is_none() && written.zone.is_none())
        .map(|written| written.time.since_midnight())
}

struct WrittenTimestamp {
    date: Option<Date>,
    time: Time,
    zone: Option<Zone>,
}

impl WrittenTimestamp {
    #[inline]
    fn read(text: &[u8]) -> Option<Self> {
        let mut text = trim_all(text);
        let date = match text {
            [b'T', ..] | [_, b':', ..] | [_, _, b':', ..] => {
                skip(&mut text, b'T');
                None
            }
            _ => {
                let date = Some(take_date(&mut text, 6)?);
                if text.is_empty() {
                    return Some(Self { date, time: Time::default(), zone: None });
                }
                (skip(&mut text, b' ') || skip(&mut text, b'T')).then_some(date)?
            }
        };
        let time = take_time(&mut text)?;
        let zone = if text.is_empty() { None } else { Some(Zone::find(str::from_utf8(trim_java(text)).ok()?)?) };
        Some(Self { date, time, zone })
    }
}

/// Text may follow only a date that has its day.
#[inline]
fn take_date(text: &mut &[u8], year_digits: usize) -> Option<Date> {
    if let [a, b, c, d, b'-', e, f, b'-', g, h, ref rest @ ..] = **text {
        let [a, b, c, d, e, f, g, h] = [a, b, c, d, e, f, g, h].map(|byte| i64::from(byte.wrapping_sub(b'0')));
        if [a, b, c, d, e, f, g, h].iter().all(|&digit| digit <= 9) {
            *text = rest;
            return Date::new(a * 1000 + b * 100 + c * 10 + d, e * 10 + f, g * 10 + h);
        }
    }
    let negative;
    (negative, *text) = split_sign(text);
    let year = take_number(text, 4..=year_digits)?;
    let mut next = || if text.is_empty() { Some(1) } else { skip(text, b'-').then(|| take_number(text, 1..=2))? };
    Date::new(if negative { -year } else { year }, next()?, next()?)
}

/// Text may follow only a time that has its seconds.
#[inline]
fn take_time(text: &mut &[u8]) -> Option<Time> {
    let hour = take_number(text, 1..=2)?;
    let mut next = || if text.is_empty() { Some(0) } else { skip(text, b':').then(|| take_number(text, 1..=2))? };
    let (minute, second) = (next()?, next()?);
    let mut fraction = &[][..];
    if skip(text, b'.') {
        (fraction, *text) = split_digits(text);
    }
    Time::new(hour, minute, second, fraction_micros(fraction))
}

/// The digits after a second's point as microseconds. Any past the sixth are dropped.
#[inline]
pub(crate) fn fraction_micros(digits: &[u8]) -> i64 {
    digits.iter().zip([100_000, 10_000, 1_000, 100, 10, 1]).map(|(digit, unit)| i64::from(digit - b'0') * unit).sum()
}

#[inline]
pub(crate) fn skip(text: &mut &[u8], byte: u8) -> bool {
    text.strip_prefix(&[byte]).map(|rest| *text = rest).is_some()
}

#[inline]
pub(crate) fn take_number(text: &mut &[u8], width: RangeInclusive<usize>) -> Option<i64> {
    let digits;
    (digits, *text) = split_digits(text);
    width.contains(&digits.len()).then(|| digits_value(digits))?
}

/// Writes `yyyy-MM-dd`, with a sign on years outside 0 to 9999.
#[inline]
pub fn write_date(out: &mut Vec<u8>, days: i32) {
    let Date { year, month, day } = Date::from_days(days);
    let ([e, f], [g, h]) = (two_digits(month), two_digits(day));
    if (0..=9999).contains(&year) {
        let ([a, b], [c, d]) = (two_digits(year as u32 / 100), two_digits(year as u32 % 100));
        out.extend_from_slice(&[a, b, c, d, b'-', e, f, b'-', g, h]);
    } else {
        out.push(if year < 0 { b'-' } else { b'+' });
        write_padded(out, year.unsigned_abs().into(), 4);
        out.extend_from_slice(&[b'-', e, f, b'-', g, h]);
    }
}

/// Writes `yyyy-MM-dd HH:mm:ss`, and the fraction of the second if there is one.
pub fn write_timestamp(out: &mut Vec<u8>, instant: i64, zone: &Zone) {
    write_day_and_time(out, zone.day_and_time(instant));
}

pub fn write_timestamp_ntz(out: &mut Vec<u8>, local: i64) {
    write_day_and_time(out, split_micros(local));
}

fn write_day_and_time(out: &mut Vec<u8>, (day, time): (i32, i64)) {
    write_date(out, day);
    out.push(b' ');
    write_time(out, time);
}

/// Writes `HH:mm:ss` and any fraction, of the microseconds since midnight.
#[inline]
pub fn write_time(out: &mut Vec<u8>, time: i64) {
    let Time { hour, minute, second, micros } = Time::from_micros(time);
    let [[a, b], [c, d], [e, f]] = [hour, minute, second].map(two_digits);
    out.extend_from_slice(&[a, b, b':', c, d, b':', e, f]);
    write_fraction(out, micros);
}

/// Writes a point and the microseconds with no trailing zeros; nothing for zero.
pub(crate) fn write_fraction(out: &mut Vec<u8>, micros: u32) {
    if micros > 0 {
        out.push(b'.');
        write_padded(out, micros.into(), 6);
        while out.pop_if(|digit| *digit == b'0').is_some() {}
    }
}

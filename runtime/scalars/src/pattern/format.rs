//! Writing a time by a compiled pattern.

use super::{Field, Item, Number, OffsetStyle, Sign, ZONE_NAMES};
use crate::Zone;
use crate::civil::{Date, Time, weekday};
use crate::number::write_padded;

pub(super) fn write(out: &mut Vec<u8>, items: &[Item], (days, time): (i32, i64), instant: i64, zone: &Zone) {
    Moment { days, date: Date::from_days(days), time: Time::from_micros(time), instant, zone }.write(out, items);
}

struct Moment<'a> {
    days: i32,
    date: Date,
    time: Time,
    instant: i64,
    zone: &'a Zone,
}

impl Moment<'_> {
    fn write(&self, out: &mut Vec<u8>, items: &[Item]) {
        for item in items {
            match *item {
                Item::Byte(byte) => out.push(byte),
                Item::Number(Number { field, min_width, sign, .. }) => {
                    let value = self.get(field);
                    if value < 0 {
                        out.push(b'-');
                    } else if sign == Sign::IfWider && value >= 10i64.pow(min_width as u32) {
                        out.push(b'+');
                    }
                    write_padded(out, value.unsigned_abs(), min_width);
                }
                Item::ShortYear(field) => write_padded(out, self.get(field).unsigned_abs() % 100, 2),
                Item::Fraction(digits) => {
                    write_padded(out, u64::from(self.time.micros) * 1000, 9);
                    out.truncate(out.len() - (9 - digits));
                }
                Item::Name { field, long } => {
                    let (first, names) = field.names(long);
                    out.extend_from_slice(names[(self.get(field) - first) as usize].as_bytes());
                }
                Item::Offset(style) => write_offset(out, self.zone.offset_at(self.instant), style, 2),
                Item::LocalizedOffset { long } => {
                    out.extend_from_slice(b"GMT");
                    let style = OffsetStyle { colons: true, always_minutes: long, seconds: true, zero: "" };
                    write_offset(out, self.zone.offset_at(self.instant), style, if long { 2 } else { 1 });
                }
                Item::ZoneId => out.extend_from_slice(self.zone.to_string().as_bytes()),
                Item::ZoneName { long } => {
                    let short = self.zone.abbreviation(self.instant).unwrap_or_else(|| self.zone.to_string());
                    let known = ZONE_NAMES.iter().find(|(name, ..)| long && *name == short);
                    out.extend_from_slice(known.map_or(short.as_str(), |(_, spelt_out, _)| spelt_out).as_bytes());
                }
                Item::Optional(ref section) => self.write(out, section),
            }
        }
    }

    #[inline]
    fn get(&self, field: Field) -> i64 {
        let Self { days, date, time, .. } = *self;
        let since_sunday = || (weekday(days) + 1) % 7;
        let saturday = || Date::from_days(days.saturating_add(6 - since_sunday() as i32));
        i64::from(match field {
            Field::Year => return date.year.into(),
            Field::YearOfEra => return if date.year >= 1 { date.year } else { 1 - date.year }.into(),
            Field::WeekYear => return saturday().year.into(),
            Field::Era => u32::from(date.year >= 1),
            Field::Quarter => date.quarter(),
            Field::Month => date.month,
            Field::DayOfMonth => date.day,
            Field::DayOfYear => date.day_of_year(),
            Field::Weekday => weekday(days) + 1,
            Field::AlignedWeekday => (date.day - 1) % 7 + 1,
            Field::AlignedWeek => date.day.div_ceil(7),
            Field::WeekOfYear => saturday().day_of_year().div_ceil(7),
            Field::WeekOfMonth => (date.day + 6 - since_sunday()).div_ceil(7),
            Field::AmPm => time.hour / 12,
            Field::Hour => time.hour,
            Field::HourFromOne => (time.hour + 23) % 24 + 1,
            Field::HalfDayHour => time.hour % 12,
            Field::HalfDayHourFromOne => (time.hour + 11) % 12 + 1,
            Field::Minute => time.minute,
            Field::Second => time.second,
            Field::Millis => time.micros / 1000,
            Field::Micros => time.micros,
        })
    }
}

fn write_offset(out: &mut Vec<u8>, offset: i32, style: OffsetStyle, hour_width: usize) {
    if offset == 0 {
        return out.extend_from_slice(style.zero.as_bytes());
    }
    let total = u64::from(offset.unsigned_abs());
    let (minutes, seconds) = (total / 60 % 60, if style.seconds { total % 60 } else { 0 });
    out.push(if offset < 0 { b'-' } else { b'+' });
    write_padded(out, total / 3600, hour_width);
    let parts = if seconds > 0 { 2 } else { usize::from(style.always_minutes || minutes > 0) };
    for &part in &[minutes, seconds][..parts] {
        if style.colons {
            out.push(b':');
        }
        write_padded(out, part, 2);
    }
}

//! Matching text against a compiled pattern.

use super::resolve::Fields;
use super::{Field, Item, Number, OffsetStyle, Sign, ZONE_NAMES};
use crate::Zone;
use crate::civil::{Date, split_micros};
use crate::datetime::{fraction_micros, now, skip, take_number};
use crate::number::{digits_value, split_digits};

/// Moves `text` past what `items` match, and notes their values in `fields`.
pub(super) fn read(text: &mut &[u8], items: &[Item], fields: &mut Fields) -> Option<()> {
    let is_legacy = fields.is_legacy;
    for item in items {
        if is_legacy && !matches!(item, Item::Byte(_)) {
            while skip(text, b' ') || skip(text, b'\t') {}
        }
        match *item {
            Item::Byte(byte) => {
                let (first, rest) = text.split_first()?;
                (*first == byte || (!is_legacy && first.eq_ignore_ascii_case(&byte))).then(|| *text = rest)?;
            }
            Item::Number(number) if is_legacy => {
                let digits = take_digits(text, 1, number.max_width, 0)?;
                let is_short_year = number.sign == Sign::IfWider && digits.len() == 2;
                let value = digits_value(digits)?;
                fields.set(number.field, if is_short_year { nearby_year(value) } else { value })?;
            }
            Item::Number(number) => fields.set(number.field, take_signed(text, number)?)?,
            Item::ShortYear(field) => {
                let year = digits_value(take_digits(text, 2, 2, 0)?)?;
                fields.set(field, if is_legacy { nearby_year(year) } else { 2000 + year })?;
            }
            Item::Fraction(width) => fields.set(Field::Micros, fraction_micros(take_digits(text, 1, width, 0)?))?,
            Item::Name { field, long } => {
                let lengths: &[bool] = if is_legacy { &[true, false] } else { &[long] };
                let value = lengths.iter().find_map(|&long| {
                    let (first, names) = field.names(long);
                    Some(first + names.iter().position(|name| skip_word(text, name))? as i64)
                });
                fields.set(field, value?)?;
            }
            Item::Offset(style) if is_legacy && style.zero != "Z" => fields.zone = Some(take_zone(text, true)?),
            Item::Offset(style) => fields.zone = Some(take_offset(text, style)?),
            Item::LocalizedOffset { long } => fields.zone = Some(take_localized_offset(text, long)?),
            Item::ZoneId => fields.zone = Some(take_zone(text, false)?),
            Item::ZoneName { .. } => fields.zone = Some(take_zone(text, true)?),
            Item::Optional(ref section) => {
                let (mut rest, mut extended) = (*text, fields.clone());
                if read(&mut rest, section, &mut extended).is_some() {
                    (*text, *fields) = (rest, extended);
                }
            }
        }
    }
    Some(())
}

#[inline]
fn take_digits<'a>(text: &mut &'a [u8], min: usize, max: usize, reserved: usize) -> Option<&'a [u8]> {
    let available = split_digits(&text[..text.len().min(max + reserved)]).0.len();
    (available >= min).then(|| text.split_off(..available.saturating_sub(reserved).max(min)))?
}

#[inline]
fn take_signed(text: &mut &[u8], Number { min_width, max_width, reserved, sign, .. }: Number) -> Option<i64> {
    let negative = sign != Sign::Never && skip(text, b'-');
    let has_plus = sign == Sign::IfWider && !negative && skip(text, b'+');
    let digits = take_digits(text, min_width, max_width, reserved)?;
    let value = digits_value(digits)?;
    if negative {
        return (value != 0).then_some(-value);
    }
    (sign != Sign::IfWider || has_plus == (digits.len() > min_width)).then_some(value)
}

/// The legacy parser puts a two-digit year within 80 years before now and 20 after.
fn nearby_year(last_digits: i64) -> i64 {
    let earliest = i64::from(Date::from_days(split_micros(now()).0).year) - 80;
    earliest + (last_digits - earliest).rem_euclid(100)
}

fn skip_word(text: &mut &[u8], word: &str) -> bool {
    let found = text.split_at_checked(word.len()).filter(|(start, _)| start.eq_ignore_ascii_case(word.as_bytes()));
    found.map(|(_, rest)| *text = rest).is_some()
}

fn take_sign(text: &mut &[u8]) -> Option<i64> {
    if skip(text, b'-') { Some(-1) } else { skip(text, b'+').then_some(1) }
}

/// Minutes or seconds of an offset. Takes nothing if they are not there.
fn take_sixtieths(text: &mut &[u8], colon: bool) -> Option<i64> {
    let mut rest = if colon { text.strip_prefix(b":")? } else { *text };
    let value = digits_value(take_digits(&mut rest, 2, 2, 0)?).filter(|&value| value < 60)?;
    *text = rest;
    Some(value)
}

fn take_offset(text: &mut &[u8], style: OffsetStyle) -> Option<Zone> {
    if style.zero == "Z" && skip_word(text, "Z") {
        return Zone::fixed(0);
    }
    let sign = take_sign(text)?;
    let hours = digits_value(take_digits(text, 2, 2, 0)?)?;
    let minutes = take_sixtieths(text, style.colons).or((!style.always_minutes).then_some(0))?;
    let seconds = style.seconds.then(|| take_sixtieths(text, style.colons)).flatten().unwrap_or(0);
    Zone::fixed((sign * (hours * 3600 + minutes * 60 + seconds)) as i32)
}

fn take_localized_offset(text: &mut &[u8], long: bool) -> Option<Zone> {
    skip_word(text, "GMT").then_some(())?;
    let Some(sign) = take_sign(text) else { return Zone::fixed(0) };
    let hours = take_number(text, if long { 2..=2 } else { 1..=2 })?;
    let minutes = take_sixtieths(text, true).or((!long).then_some(0))?;
    Zone::fixed((sign * (hours * 3600 + minutes * 60 + take_sixtieths(text, true).unwrap_or(0))) as i32)
}

/// The longest zone name or offset that `text` starts with.
fn take_zone(text: &mut &[u8], allow_names: bool) -> Option<Zone> {
    const LONGEST_ID: usize = 40;
    if allow_names && let Some((.., region)) = ZONE_NAMES.iter().find(|(_, spelt_out, _)| skip_word(text, spelt_out)) {
        return Zone::find(region);
    }
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"/_+-:".contains(byte);
    let longest = text.iter().take(LONGEST_ID).take_while(is_in_name).count();
    let (length, zone) = (1..=longest).rev().find_map(|length| {
        let name = str::from_utf8(&text[..length]).ok()?;
        let known = ZONE_NAMES.iter().find(|(short, ..)| allow_names && *short == name);
        Some((length, Zone::find(known.map_or(name, |(.., region)| region))?))
    })?;
    *text = &text[length..];
    Some(zone)
}

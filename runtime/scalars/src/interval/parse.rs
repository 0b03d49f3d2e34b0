use firesteel_diagnostic::{Error, Result};
use firesteel_types::{CalendarInterval, IntervalUnit, IntervalUnits};

use super::{later_units, unit_size};
use crate::civil::MICROS_PER_MILLI;
use crate::datetime::{fraction_micros, skip, take_number};
use crate::number::{digits_value, split_digits, split_sign, trim_all};

/// Reads a year-month or day-time interval as a cast does: its fields, or the whole literal around them.
pub fn parse_ansi(text: &[u8], units: IntervalUnits) -> Result<i64> {
    let text = trim_all(text);
    let Some(literal) = strip_word(text, "interval") else { return parse_fields(text, units) };
    let (negative, quoted) = split_sign(literal.trim_ascii_start());
    let mut parts = quoted.split(|&byte| byte == b'\'');
    let (Some([]), Some(fields), Some(qualifier), None) = (parts.next(), parts.next(), parts.next(), parts.next())
    else {
        return Err(unmatched(text, units));
    };
    let expected = [units.start.name(), "to", units.end.name()];
    let expected = &expected[..if units.start == units.end { 1 } else { 3 }];
    let mut words = qualifier.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    let is_next = |name: &&str| words.next().is_some_and(|word| word.eq_ignore_ascii_case(name.as_bytes()));
    if !expected.iter().all(is_next) || words.next().is_some() {
        return Err(unmatched(text, units));
    }
    signed_fields(fields, units, negative)
}

/// Reads what stands between a literal's quotes, such as `-1 02:03` for `DAY TO MINUTE`, as months or microseconds.
pub fn parse_fields(text: &[u8], units: IntervalUnits) -> Result<i64> {
    signed_fields(trim_all(text), units, false)
}

fn signed_fields(text: &[u8], units: IntervalUnits, negated: bool) -> Result<i64> {
    let malformed = || unmatched(text, units);
    let too_large = || {
        let message = format!("A field of the interval '{}' is out of range.", text.escape_ascii());
        Error::new("INVALID_INTERVAL_FORMAT.INTERVAL_PARSING", message)
    };
    let (negative, mut rest) = split_sign(text);
    let leading = take_number(&mut rest, 1..=18).ok_or_else(malformed)?;
    let mut total = i128::from(leading) * i128::from(unit_size(units.start));
    let (mut previous, mut in_range) = (units.start, true);
    for (separator, unit) in later_units(units.start, units.end) {
        let width = if unit == IntervalUnit::Month { 18 } else { 2 };
        let count = skip(&mut rest, separator).then(|| take_number(&mut rest, 1..=width)).flatten();
        let count = count.ok_or_else(malformed)?;
        in_range &= count < unit_size(previous) / unit_size(unit);
        total += i128::from(count) * i128::from(unit_size(unit));
        previous = unit;
    }
    if units.end == IntervalUnit::Second && skip(&mut rest, b'.') {
        let fraction;
        (fraction, rest) = split_digits(rest);
        if !(1..=9).contains(&fraction.len()) {
            return Err(malformed());
        }
        total += i128::from(fraction_micros(fraction));
    }
    if !rest.is_empty() {
        return Err(malformed());
    }
    let total = i64::try_from(if negative == negated { total } else { -total }).ok();
    let fits = |&total: &i64| units.start >= IntervalUnit::Day || i32::try_from(total).is_ok();
    total.filter(|total| in_range && fits(total)).ok_or_else(too_large)
}

fn unmatched(text: &[u8], units: IntervalUnits) -> Error {
    let message = format!("'{}' is not an interval of {units}.", String::from_utf8_lossy(text));
    Error::new("INVALID_INTERVAL_FORMAT.UNMATCHED_FORMAT_STRING", message)
}

/// What follows `word` and at least one space.
fn strip_word<'a>(text: &'a [u8], word: &str) -> Option<&'a [u8]> {
    let (start, rest) = text.split_at_checked(word.len())?;
    (start.eq_ignore_ascii_case(word.as_bytes()) && rest.first().is_some_and(u8::is_ascii_whitespace)).then_some(rest)
}

/// Reads counts of units, such as `interval 1 year -2.5 seconds`.
pub fn parse_calendar(text: &[u8]) -> Result<CalendarInterval> {
    parse_units(text).map(|(interval, _)| interval)
}

/// As [`parse_calendar`], with the largest and smallest unit named. Weeks count as days, and fractions as seconds.
pub fn parse_units(text: &[u8]) -> Result<(CalendarInterval, IntervalUnits)> {
    let fault = |class: &'static str, cause: &str| {
        Error::new(class, format!("'{}' is not an interval: {cause}.", String::from_utf8_lossy(text)))
    };
    let overflow = || fault("INVALID_INTERVAL_FORMAT.ARITHMETIC_EXCEPTION", "it is too long");
    let trimmed = trim_all(text);
    let mut words = strip_word(trimmed, "interval").unwrap_or(trimmed).split(|&byte| byte <= b' ');
    let mut next_word = || words.find(|word| !word.is_empty());
    let (mut interval, mut span) = (CalendarInterval::default(), None::<IntervalUnits>);
    while let Some(word) = next_word() {
        let (negative, number) = split_sign(word);
        let number = if number.is_empty() { next_word().unwrap_or_default() } else { number };
        let (whole, rest) = split_digits(number);
        let (fraction, rest) = rest.strip_prefix(b".").map_or((&[][..], rest), split_digits);
        if !rest.is_empty() || whole.len() + fraction.len() == 0 || fraction.len() > 9 {
            return Err(fault("INVALID_INTERVAL_FORMAT.INVALID_VALUE", "a count is not a number"));
        }
        let name = next_word().ok_or_else(|| fault("INVALID_INTERVAL_FORMAT.MISSING_UNIT", "a count has no unit"))?;
        let (unit, size) =
            unit_named(name).ok_or_else(|| fault("INVALID_INTERVAL_FORMAT.INVALID_UNIT", "a unit is unknown"))?;
        let fraction = fraction_micros(fraction);
        if fraction != 0 && size != unit_size(IntervalUnit::Second) {
            return Err(fault("INVALID_INTERVAL_FORMAT.INVALID_FRACTION", "only seconds can have a fraction"));
        }
        let amount = i128::from(digits_value(whole).ok_or_else(overflow)?) * i128::from(size) + i128::from(fraction);
        let amount = if negative { -amount } else { amount };
        let add = |total: i32| i32::try_from(i128::from(total) + amount).map_err(|_| overflow());
        match unit {
            IntervalUnit::Year | IntervalUnit::Month => interval.months = add(interval.months)?,
            IntervalUnit::Day => interval.days = add(interval.days)?,
            _ => interval.micros = (i128::from(interval.micros) + amount).try_into().map_err(|_| overflow())?,
        }
        let IntervalUnits { start, end } = span.unwrap_or(IntervalUnits { start: unit, end: unit });
        span = Some(IntervalUnits { start: start.min(unit), end: end.max(unit) });
    }
    Ok((interval, span.ok_or_else(|| fault("INVALID_INTERVAL_FORMAT.INPUT_IS_EMPTY", "it is empty"))?))
}

/// The unit that `name` counts towards, and how many months, days or microseconds one of it is.
fn unit_named(name: &[u8]) -> Option<(IntervalUnit, i64)> {
    use IntervalUnit::{Day, Hour, Minute, Month, Second, Year};
    let singular = if let [start @ .., b's' | b'S'] = name { start } else { name };
    let plain = [Year, Month, Hour, Minute, Second].map(|unit| (unit.name(), unit, unit_size(unit)));
    let others =
        [("week", Day, 7), ("day", Day, 1), ("millisecond", Second, MICROS_PER_MILLI), ("microsecond", Second, 1)];
    let found = plain.into_iter().chain(others).find(|(known, ..)| known.as_bytes().eq_ignore_ascii_case(singular));
    found.map(|(_, unit, size)| (unit, size))
}

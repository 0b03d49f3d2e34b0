//! Pattern letters to items.

use firesteel_diagnostic::{Error, Result};

use super::{Field, Item, Number, OffsetStyle, ParserPolicy, Sign};

const MAX_WIDTH: usize = 18;
const MAX_OPTIONAL_DEPTH: usize = 64;

enum Token {
    Letters(u8, usize),
    /// Outside quotes, where brackets and a few more have a meaning.
    Bare(u8),
    Quoted(u8),
}

pub(super) fn compile(pattern: &str, policy: ParserPolicy, parsing: bool) -> Result<Vec<Item>> {
    let tokens = tokenize(pattern.as_bytes());
    let legacy = || legacy_items(tokens.as_ref()?, parsing);
    let items = match policy {
        ParserPolicy::Legacy => legacy(),
        _ => tokens.as_ref().and_then(|tokens| modern_items(tokens, parsing)),
    };
    let letters = tokens.iter().flatten().filter(|_| items.is_none() && policy != ParserPolicy::Legacy);
    for token in letters {
        if let Token::Letters(letter @ (b'Y' | b'W' | b'w' | b'u' | b'e' | b'c'), _) = token {
            let message = format!("The date pattern '{pattern}' has the week-based letter {}.", char::from(*letter));
            return Err(Error::new("INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_WEEK_BASED_PATTERN", message)
                .with_help("Use `extract` for weeks, or set spark.sql.legacy.timeParserPolicy to LEGACY."));
        }
    }
    items.ok_or_else(|| match legacy() {
        Some(_) => Error::new(
            "INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_PATTERN_RECOGNITION",
            format!("Only Spark 2 understood the date pattern '{pattern}'."),
        )
        .with_help("Change the pattern, or set spark.sql.legacy.timeParserPolicy to LEGACY."),
        None => Error::new("INVALID_DATETIME_PATTERN.WITH_SUGGESTION", format!("'{pattern}' is not a date pattern.")),
    })
}

/// `None` if a quote is left open.
fn tokenize(mut pattern: &[u8]) -> Option<Vec<Token>> {
    let (mut tokens, mut quoted) = (Vec::new(), false);
    while let [first, ..] = *pattern {
        let mut length = 1;
        match first {
            b'\'' if pattern.get(1) == Some(&b'\'') => {
                length = 2;
                tokens.push(Token::Quoted(first));
            }
            b'\'' => quoted = !quoted,
            _ if quoted => tokens.push(Token::Quoted(first)),
            _ if first.is_ascii_alphabetic() => {
                length = pattern.iter().take_while(|&&byte| byte == first).count();
                tokens.push(Token::Letters(first, length));
            }
            _ => tokens.push(Token::Bare(first)),
        }
        pattern = &pattern[length..];
    }
    (!quoted).then_some(tokens)
}

fn modern_items(tokens: &[Token], parsing: bool) -> Option<Vec<Item>> {
    let has_era = tokens.iter().any(|token| matches!(token, Token::Letters(b'G', _)));
    let (mut items, mut enclosing) = (Vec::new(), Vec::new());
    let close = |items: &mut Vec<Item>, outer: Vec<Item>| {
        let section = std::mem::replace(items, outer);
        items.push(Item::Optional(section));
    };
    for token in tokens {
        match *token {
            Token::Letters(b'E' | b'F' | b'Q' | b'q', _) if parsing => return None,
            Token::Letters(letter, count) => push(&mut items, modern_item(letter, count, has_era)?),
            Token::Bare(b'[') if enclosing.len() < MAX_OPTIONAL_DEPTH => enclosing.push(std::mem::take(&mut items)),
            Token::Bare(b']') => close(&mut items, enclosing.pop()?),
            Token::Bare(b'[' | b'{' | b'}' | b'#') => return None,
            Token::Bare(byte) | Token::Quoted(byte) => items.push(Item::Byte(byte)),
        }
    }
    enclosing.into_iter().rev().for_each(|outer| close(&mut items, outer));
    Some(items)
}

/// Adds `item`, and if its width is fixed, has the variable-width number that it adjoins leave room for it.
fn push(items: &mut Vec<Item>, item: Item) {
    let fixed_width = |item: &Item| match item {
        Item::Number(number) if number.min_width == number.max_width => Some(number.min_width),
        Item::ShortYear(_) => Some(2),
        Item::Fraction(1) => Some(1),
        _ => None,
    };
    if let Some(width) = fixed_width(&item)
        && let Some(Item::Number(leader)) = items.iter_mut().rfind(|item| fixed_width(item).is_none())
    {
        leader.reserved += width;
    }
    items.push(item);
}

fn modern_item(letter: u8, count: usize, has_era: bool) -> Option<Item> {
    let number =
        |field, min_width, max_width, sign| Item::Number(Number { field, min_width, max_width, reserved: 0, sign });
    let year = if has_era { Field::YearOfEra } else { Field::Year };
    let long = count == 4;
    Some(match (letter, count) {
        (b'G', 1..=4) => Item::Name { field: Field::Era, long },
        (b'y', 2) => Item::ShortYear(year),
        (b'y', 1 | 3) => number(year, count, MAX_WIDTH, Sign::IfNegative),
        (b'y', 4..=6) => number(year, count, MAX_WIDTH, Sign::IfWider),
        (b'M' | b'L' | b'Q' | b'q', 3 | 4) => Item::Name { field: numeric_field(letter)?, long },
        (b'E', 1..=4) => Item::Name { field: Field::Weekday, long },
        (b'a', 1) => Item::Name { field: Field::AmPm, long },
        (b'F', 1) => number(Field::AlignedWeekday, 1, MAX_WIDTH, Sign::IfNegative),
        (b'D', 2 | 3) => number(Field::DayOfYear, count, 3, Sign::Never),
        (b'S', 1..=9) => Item::Fraction(count),
        (b'V', 2) => Item::ZoneId,
        (b'z', 1..=4) => Item::ZoneName { long },
        (b'O', 1 | 4) | (b'Z', 4) => Item::LocalizedOffset { long },
        (b'X', 1..=5) | (b'Z', 5) => offset(count, "Z"),
        (b'x', 1..=5) => offset(count, ["+00", "+0000", "+00:00", "+0000", "+00:00"][count - 1]),
        (b'Z', 1..=3) => offset(2, "+0000"),
        (_, 1) => number(numeric_field(letter)?, 1, MAX_WIDTH, Sign::IfNegative),
        (_, 2) => number(numeric_field(letter)?, 2, 2, Sign::Never),
        _ => return None,
    })
}

/// The numbers that both dialects have.
fn numeric_field(letter: u8) -> Option<Field> {
    Some(match letter {
        b'Q' | b'q' => Field::Quarter,
        b'M' | b'L' => Field::Month,
        b'd' => Field::DayOfMonth,
        b'D' => Field::DayOfYear,
        b'H' => Field::Hour,
        b'k' => Field::HourFromOne,
        b'K' => Field::HalfDayHour,
        b'h' => Field::HalfDayHourFromOne,
        b'm' => Field::Minute,
        b's' => Field::Second,
        _ => return None,
    })
}

fn offset(count: usize, zero: &'static str) -> Item {
    Item::Offset(OffsetStyle { colons: matches!(count, 3 | 5), always_minutes: count > 1, seconds: count > 3, zero })
}

fn legacy_items(tokens: &[Token], parsing: bool) -> Option<Vec<Item>> {
    let item = |token: &Token| match *token {
        Token::Letters(letter, count) => legacy_item(letter, count),
        Token::Bare(byte) | Token::Quoted(byte) => Some(Item::Byte(byte)),
    };
    let mut items = tokens.iter().map(item).collect::<Option<Vec<_>>>()?;
    // This parser heeds the count of letters only to part a number from one that adjoins it.
    let mut number_follows = false;
    for item in items.iter_mut().rev().filter(|_| parsing) {
        let is_number = matches!(item, Item::Number(_) | Item::ShortYear(_));
        match item {
            Item::Number(number) => {
                number.max_width = if number_follows { number.min_width.min(MAX_WIDTH) } else { MAX_WIDTH };
                number.min_width = 1;
            }
            Item::ShortYear(field) if !number_follows => {
                let number =
                    Number { field: *field, min_width: 1, max_width: MAX_WIDTH, reserved: 0, sign: Sign::IfWider };
                *item = Item::Number(number);
            }
            _ => {}
        }
        number_follows = is_number;
    }
    Some(items)
}

fn legacy_item(letter: u8, count: usize) -> Option<Item> {
    let number =
        |field| Item::Number(Number { field, min_width: count, max_width: MAX_WIDTH, reserved: 0, sign: Sign::Never });
    let long = count >= 4;
    Some(match (letter, count) {
        (b'G', _) => Item::Name { field: Field::Era, long: false },
        (b'y', 2) => Item::ShortYear(Field::YearOfEra),
        (b'Y', 2) => Item::ShortYear(Field::WeekYear),
        (b'y', _) => number(Field::YearOfEra),
        (b'Y', _) => number(Field::WeekYear),
        (b'M' | b'L', 3..) => Item::Name { field: Field::Month, long },
        (b'E', _) => Item::Name { field: Field::Weekday, long },
        (b'a', _) => Item::Name { field: Field::AmPm, long },
        (b'u', _) => number(Field::Weekday),
        (b'F', _) => number(Field::AlignedWeek),
        (b'w', _) => number(Field::WeekOfYear),
        (b'W', _) => number(Field::WeekOfMonth),
        (b'S', _) => number(Field::Millis),
        (b'z', _) => Item::ZoneName { long },
        (b'Z', _) => offset(2, "+0000"),
        (b'X', 1..=3) => offset(count, "Z"),
        (b'Q' | b'q', _) => return None,
        _ => number(numeric_field(letter)?),
    })
}

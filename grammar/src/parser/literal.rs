//! Literals, and the parameter markers that stand for them.

use std::borrow::Cow;
use std::str::FromStr;

use firesteel_diagnostic::{Error, Result};

use super::Parser;
use crate::ast::{Expr, ExprKind, Literal, NumberKind, TimeUnit, TypedLiteral};
use crate::lexer::Token;
use crate::token::Kind::{self, *};

/// Values for parameter markers, in order. `:name` takes the one of that name, and the nth `?` the nth.
pub type Parameters = Vec<(Option<String>, Expr)>;

impl<'a> Parser<'a> {
    pub fn with_parameters(mut self, parameters: &'a Parameters) -> Result<Self> {
        self.parameters = Some(parameters).filter(|given| !given.is_empty());
        let is_named_marker = |pair: &[Token]| {
            (!pair[0].kind.is_name() || pair[0].end < pair[1].start) && pair[1].kind == Colon && pair[2].kind.is_name()
        };
        let has_named = self.tokens.windows(3).any(is_named_marker);
        let has_positional = self.tokens.iter().any(|token| token.kind == Question);
        if has_named && has_positional {
            return self.refuse(0, "INVALID_QUERY_MIXED_QUERY_PARAMETERS", "A query may use ? or :name, but not both.");
        }
        if has_named && parameters.iter().any(|(name, _)| name.is_none()) {
            return self.refuse(0, "ALL_PARAMETERS_MUST_BE_NAMED", "With :name markers, every value needs a name.");
        }
        Ok(self)
    }

    /// How many tokens the marker `ahead` takes, or 0 if there is none.
    fn marker_length(&self, ahead: usize) -> usize {
        match self.nth(ahead) {
            Question => 1,
            Colon if self.nth(ahead + 1).is_name() => 2,
            _ => 0,
        }
    }

    pub(super) fn parameter(&mut self) -> Result<Expr> {
        let start = self.position;
        let name = if self.advance() == Colon { Some(self.word()?) } else { None };
        let parameters = self.parameters.map_or(&[][..], Vec::as_slice);
        let bound = match &name {
            Some(name) => parameters.iter().find(|(given, _)| given.as_deref() == Some(&*name.text)),
            None if parameters.is_empty() => None,
            None => parameters.get(self.tokens[..start].iter().filter(|token| token.kind == Question).count()),
        };
        let kind = bound.map_or(ExprKind::Parameter(name), |(_, value)| value.kind.clone());
        Ok(Expr::new(kind, self.span_from(start)))
    }

    /// The text of the literal that a marker stands for.
    fn parameter_text(&mut self, what: &str) -> Result<String> {
        let value = self.parameter()?;
        match value.kind {
            ExprKind::Literal(Literal::String(text)) => Ok(text.to_string()),
            ExprKind::Literal(Literal::Number { digits, .. }) => Ok(digits.into()),
            ExprKind::Parameter(_) => {
                Err(Error::new("UNBOUND_SQL_PARAMETER", "This parameter was given no value.").at(value.span))
            }
            _ => Err(Error::new("PARSE_SYNTAX_ERROR", format!("This parameter must be {what}.")).at(value.span)),
        }
    }

    /// How many tokens from `ahead` on make one string: adjacent literals and markers are joined.
    pub(super) fn string_length(&self, ahead: usize) -> usize {
        let mut length = 0;
        loop {
            length += match self.marker_length(ahead + length) {
                0 if self.nth(ahead + length).is_string() => 1,
                0 => return length,
                marker => marker,
            };
        }
    }

    pub(super) fn at_string(&self) -> bool {
        self.string_length(0) > 0
    }

    /// A marker alone stands for a value of any type. Beside strings, it is one of them.
    pub(super) fn at_lone_marker(&self) -> bool {
        self.parameters.is_none() || self.string_length(0) == self.marker_length(0)
    }

    pub(super) fn string(&mut self) -> Result<String> {
        self.joined_strings().map(Cow::into_owned)
    }

    pub(super) fn joined_strings(&mut self) -> Result<Cow<'a, str>> {
        let mut joined = self.single_string()?;
        while self.peek().is_string() || self.parameters.is_some() && self.marker_length(0) > 0 {
            joined.to_mut().push_str(&self.single_string()?);
        }
        Ok(joined)
    }

    pub(super) fn single_string(&mut self) -> Result<Cow<'a, str>> {
        let text = self.token_text();
        let value = match self.peek() {
            RawString => text[2..text.len() - 1].into(),
            SingleQuoted | DoubleQuoted => self.unescape(&text[1..text.len() - 1], char::from(text.as_bytes()[0])),
            _ if self.marker_length(0) > 0 => return self.parameter_text("a string").map(Cow::Owned),
            _ => return Err(self.expected("a string")),
        };
        self.advance();
        Ok(value)
    }

    fn unescape(&self, mut rest: &'a str, quote: char) -> Cow<'a, str> {
        let mut value = String::new();
        let mut is_plain = true;
        while let Some(at) = memchr::memchr2(b'\\', quote as u8, rest.as_bytes()) {
            is_plain = false;
            value.push_str(&rest[..at]);
            let (is_quote, escaped) = (rest[at..].starts_with(quote), &rest[at + 1..]);
            let length = if is_quote {
                value.extend((!self.options.consecutive_strings).then_some(quote));
                1
            } else if self.options.raw_strings {
                let length = escaped.chars().next().map_or(0, char::len_utf8);
                value.push_str(&rest[at..=at + length]);
                length
            } else {
                push_escape(escaped, &mut value)
            };
            rest = escaped.get(length..).unwrap_or_default();
        }
        if is_plain { rest.into() } else { (value + rest).into() }
    }

    pub(super) fn integer<T: FromStr>(&mut self) -> Result<T> {
        let start = self.position;
        let text = if self.marker_length(0) > 0 {
            self.parameter_text("an integer")?
        } else {
            let sign = if self.eat(Minus) { "-" } else { "" };
            let digits = self.token_text();
            if !self.at(Number) || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
                return Err(self.expected("an integer"));
            }
            self.advance();
            format!("{sign}{digits}")
        };
        text.parse().or_else(|_| self.refuse(start, "PARSE_SYNTAX_ERROR", format!("{text} is out of range here.")))
    }

    /// A number with its minus sign, which is part of it: `-128Y` is in range.
    pub(super) fn number(&mut self) -> Literal {
        let negative = self.eat(Minus);
        let text = self.token_text();
        self.advance();
        let digits = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
        let kind = match text.as_bytes()[digits.len()..] {
            [] if digits.bytes().all(|byte| byte.is_ascii_digit()) => NumberKind::Integer,
            [] if digits.contains(['e', 'E']) => NumberKind::Exponent,
            [] => NumberKind::Decimal,
            [b'y' | b'Y'] => NumberKind::Byte,
            [b's' | b'S'] => NumberKind::Short,
            [b'l' | b'L'] => NumberKind::Long,
            [b'f' | b'F'] => NumberKind::Float,
            [b'd' | b'D'] => NumberKind::Double,
            _ => NumberKind::BigDecimal,
        };
        Literal::Number { digits: if negative { format!("-{digits}").into() } else { digits.into() }, kind }
    }

    /// A word and a string, as in `DATE '2020-01-01'`.
    pub(super) fn typed_literal(&mut self) -> Result<Literal> {
        let start = self.position;
        let word = self.word()?.text.to_uppercase();
        let text = self.single_string()?.into();
        let kind = match word.as_str() {
            "DATE" => TypedLiteral::Date,
            "TIME" => TypedLiteral::Time,
            "TIMESTAMP" => TypedLiteral::Timestamp,
            "TIMESTAMP_LTZ" => TypedLiteral::TimestampLtz,
            "TIMESTAMP_NTZ" => TypedLiteral::TimestampNtz,
            "INTERVAL" => TypedLiteral::Interval,
            "X" => TypedLiteral::Hex,
            _ => return self.refuse(start, "UNSUPPORTED_TYPED_LITERAL", format!("There are no {word} literals.")),
        };
        Ok(Literal::Typed { kind, text })
    }

    /// Whether an amount and a unit start `ahead`.
    pub(super) fn at_interval_amount(&self, ahead: usize) -> bool {
        let amount = ahead + usize::from(matches!(self.nth(ahead), Plus | Minus));
        let length = if self.nth(amount) == Number { 1 } else { self.string_length(amount) };
        length > 0 && time_unit(self.nth(amount + length)).is_some()
    }

    pub(super) fn interval(&mut self) -> Result<Literal> {
        const CLASS: &str = "INVALID_INTERVAL_FORMAT";
        let start = self.position;
        self.expect(INTERVAL)?;
        let mut amounts = vec![];
        while self.at_interval_amount(0) {
            let negative = self.at(Minus);
            self.eat_any(&[Plus, Minus]);
            let is_number = self.at(Number);
            let text = if is_number { self.token_text().into() } else { self.string()? };
            self.position += usize::from(is_number);
            let unit = self.time_unit()?;
            if self.eat(TO) {
                let to = self.time_unit()?;
                if !amounts.is_empty() || self.at_interval_amount(0) {
                    return self.refuse(start, CLASS, "An interval with TO may have no other units.");
                }
                if is_number {
                    return self.refuse(start, CLASS, "The value of an interval with TO must be a string.");
                }
                return Ok(Literal::IntervalRange { negative, text: text.into(), from: unit, to });
            }
            if text.contains(|c: char| c.is_ascii_alphabetic()) {
                return self.refuse(start, CLASS, format!("The amount of an interval must be a number, not {text}."));
            }
            let signed = match (negative, text.strip_prefix('-')) {
                (false, _) => text,
                (true, Some(magnitude)) => magnitude.into(),
                (true, None) => format!("-{text}"),
            };
            amounts.push((signed, unit));
        }
        Ok(Literal::Interval(amounts))
    }

    pub(super) fn time_unit(&mut self) -> Result<TimeUnit> {
        let unit = time_unit(self.peek()).ok_or_else(|| self.expected("a unit of time"))?;
        self.advance();
        Ok(unit)
    }
}

pub(super) fn time_unit(kind: Kind) -> Option<TimeUnit> {
    Some(match kind {
        YEAR | YEARS => TimeUnit::Year,
        MONTH | MONTHS => TimeUnit::Month,
        WEEK | WEEKS => TimeUnit::Week,
        DAY | DAYS => TimeUnit::Day,
        HOUR | HOURS => TimeUnit::Hour,
        MINUTE | MINUTES => TimeUnit::Minute,
        SECOND | SECONDS => TimeUnit::Second,
        MILLISECOND | MILLISECONDS => TimeUnit::Millisecond,
        MICROSECOND | MICROSECONDS => TimeUnit::Microsecond,
        NANOSECOND | NANOSECONDS => TimeUnit::Nanosecond,
        _ => return None,
    })
}

/// Appends what a backslash followed by `escaped` stands for, and gives how many bytes of `escaped` that took.
fn push_escape(escaped: &str, value: &mut String) -> usize {
    let code = |from: usize, digits: usize, radix: u32| {
        let digits = escaped.get(from..from + digits).filter(|digits| !digits.starts_with('+'))?;
        u32::from_str_radix(digits, radix).ok()
    };
    let Some(first) = escaped.chars().next() else { return 0 };
    let numeric = match first {
        'u' => code(1, 4, 16).map(|unit| {
            let low = code(7, 4, 16).filter(|low| escaped[5..].starts_with("\\u") && (0xDC00..0xE000).contains(low));
            match low {
                Some(low) if (0xD800..0xDC00).contains(&unit) => (0x10000 + ((unit - 0xD800) << 10) + low - 0xDC00, 11),
                _ => (unit, 5),
            }
        }),
        'U' => code(1, 8, 16).map(|point| (point, 9)),
        '0' | '1' => code(0, 3, 8).map(|point| (point, 3)),
        _ => None,
    };
    if let Some((point, length)) = numeric {
        value.push(char::from_u32(point).unwrap_or('?'));
        return length;
    }
    match first {
        '0' => value.push('\0'),
        'b' => value.push('\u{8}'),
        'n' => value.push('\n'),
        'r' => value.push('\r'),
        't' => value.push('\t'),
        'Z' => value.push('\u{1A}'),
        // These two keep their backslash, for LIKE.
        '%' | '_' => value.extend(['\\', first]),
        _ => value.push(first),
    }
    first.len_utf8()
}

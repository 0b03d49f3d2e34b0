//! `format_number`, which is Java's `DecimalFormat`.

use firesteel_binding::rows::write;
use firesteel_binding::{Call, Logic, Term};
use firesteel_diagnostic::{Error, Result};
use firesteel_scalars::decimal::Rounding;
use firesteel_types::{DataType, Value};

use super::digits::Digits;
use crate::Function;

pub(super) const FUNCTIONS: &[Function] = &[Function::new("format_number(x: exactly numeric, format: exactly int|string) -> string", bind)
    .doc("`x` with commas between thousands and so many places, or by a pattern such as `#,##0.0#`. A tie goes to the even digit.")
    .example("format_number(1234567.891, 2)", "1,234,567.89")];

/// Java writes no more places of a double than this.
const MAX_PLACES: usize = 340;

fn bind(call: &mut Call<'_>) -> Result<Term> {
    let of = call.type_of(0);
    call.prepare(&[1], move |format| {
        let layout = match &format[0] {
            Value::String(pattern) => Layout::parse(if pattern.is_empty() { "#,##0" } else { pattern })?,
            Value::Int(places @ 0..) => {
                let places = MAX_PLACES.min(*places as usize);
                Layout { min_places: places, max_places: places, ..Layout::parse("#,##0")? }
            }
            _ => {
                return Ok(firesteel_binding::batch(|input| {
                    Ok(firesteel_vector::Vector::nulls_of(input.result, input.rows))
                })
                .making_nulls());
            }
        };
        Ok(layout.logic(&of))
    })
}

struct Layout {
    /// What stands before and after the digits of a positive number, and of a negative one.
    affixes: [(String, String); 2],
    /// The power of ten that a percent or per-mille sign multiplies by.
    shift: i64,
    min_whole: usize,
    group: usize,
    min_places: usize,
    max_places: usize,
    always_point: bool,
}

impl Layout {
    fn parse(pattern: &str) -> Result<Self> {
        let (positive, negative) =
            pattern.split_once(';').map_or((pattern, None), |(positive, negative)| (positive, Some(negative)));
        let [prefix, number, suffix] = split_affixes(positive);
        let (whole, fraction) = number.split_once('.').unwrap_or((&number, ""));
        if !number.is_empty() && suffix.starts_with("E") {
            return Err(Error::not_implemented("A number pattern with an exponent"));
        }
        if fraction.contains(['.', ','])
            || fraction.contains("#0")
            || whole.replace(',', "").contains("0#")
            || whole.ends_with(',')
        {
            return Err(Error::new("INVALID_FORMAT.UNEXPECTED_TOKEN", format!("'{pattern}' is not a number pattern.")));
        }
        let [negative_prefix, _, negative_suffix] =
            match negative.filter(|negative| !negative.is_empty() && *negative != positive) {
                Some(negative) => split_affixes(negative),
                None => [format!("-{prefix}"), String::new(), suffix.clone()],
            };
        let zeros = |part: &str| part.matches('0').count();
        Ok(Self {
            shift: if positive.contains('%') { 2 } else { 3 * i64::from(positive.contains('‰')) },
            // Java reads `#.##` as `0.##`, and `.##` as `.0#`.
            min_whole: zeros(whole).max(usize::from(zeros(&number) == 0 && number.contains("#."))),
            group: whole.rsplit_once(',').map_or(0, |(_, last)| last.len()),
            min_places: zeros(fraction).max(usize::from(number.starts_with(".#"))),
            max_places: fraction.len(),
            always_point: number.ends_with('.'),
            affixes: [(prefix, suffix), (negative_prefix, negative_suffix)],
        })
    }

    fn logic(self, of: &DataType) -> Logic {
        match *of {
            DataType::Float | DataType::Double => {
                write(move |out: &mut Vec<u8>, value: f64| self.write_double(out, value))
            }
            DataType::Decimal(of) => write(move |out: &mut Vec<u8>, digits: i128| {
                self.write(out, Digits::of_decimal(digits, of.scale).shifted(self.shift))
            }),
            _ => write(move |out: &mut Vec<u8>, value: i128| {
                self.write(out, Digits::of_decimal(value, 0).shifted(self.shift))
            }),
        }
    }

    fn write_double(&self, out: &mut Vec<u8>, value: f64) {
        let value = value * 10f64.powi(self.shift as i32);
        let (prefix, suffix) = &self.affixes[usize::from(value < 0.0)];
        if !value.is_finite() {
            return out.extend(if value.is_nan() { "NaN".into() } else { format!("{prefix}∞{suffix}") }.bytes());
        }
        let digits = Digits::of_double(value);
        // What looks like a tie in the shortest digits is decided by the double's exact value.
        let exact = || format!("{value:.*}", self.max_places).parse().map_or(digits, Digits::of_double);
        self.write(out, if digits.is_tie_at(self.max_places) { exact() } else { digits });
    }

    fn write(&self, out: &mut Vec<u8>, digits: Digits) {
        let (prefix, suffix) = &self.affixes[usize::from(digits.negative)];
        let digits = digits.rounded(self.max_places, Rounding::HalfEven);
        let places = digits.places().max(self.min_places);
        out.extend_from_slice(prefix.as_bytes());
        digits.write(out, self.min_whole.max(usize::from(places == 0)), self.group, places);
        out.extend((self.always_point && places == 0).then_some(b'.'));
        out.extend_from_slice(suffix.as_bytes());
    }
}

/// The text before the digits, the digits, and the text after, without their quotes.
fn split_affixes(pattern: &str) -> [String; 3] {
    let (mut parts, mut quoted, mut chars) = (<[String; 3]>::default(), false, pattern.chars().peekable());
    while let Some(c) = chars.next() {
        match c {
            '\'' if chars.next_if_eq(&'\'').is_none() => quoted = !quoted,
            '#' | '0' | ',' | '.' if !quoted => parts[1].push(c),
            _ => parts[if parts[1].is_empty() { 0 } else { 2 }].push(c),
        }
    }
    parts
}

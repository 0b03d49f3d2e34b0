//! `to_char` and `to_number`, whose formats picture a number, as in `$99,999.00MI`.

use firesteel_binding::rows::{map, write};
use firesteel_binding::text::write_hex;
use firesteel_binding::{Call, Term};
use firesteel_diagnostic::{Error, Result};
use firesteel_scalars::decimal::pow10;
use firesteel_types::{DataType, DecimalType, Value};

use super::digits::Digits;
use crate::Function;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("to_char or to_varchar(x: decimal, format: const string) -> string", to_char)
        .all_named("to_char($*)")
        .doc("A number by a picture of `0`, `9`, `,` or `G`, `.` or `D`, `$`, and `S`, `MI` or `PR` for the sign. Hashes if it does not fit.")
        .example("to_char(-1234.5, '9,999.00MI')", "1,234.50-"),
    Function::new("to_char or to_varchar(time: exactly date|timestamp|timestamp_ntz, pattern: string) -> string", |call| {
        call.canonical_name = "date_format";
        crate::datetime::patterns::date_format(call)
    })
    .all_named("date_format($*)")
    .doc("As `date_format`.")
    .example("to_char(DATE '2026-03-09', 'yyyy')", "2026"),
    Function::new("to_char or to_varchar(bytes: exactly binary, format: string) -> string", bytes_to_char)
        .doc("Bytes in the format `base64`, `hex` or `utf-8`.")
        .example("to_char(X'0AFF', 'hex')", "0AFF"),
    Function::new("to_number(text: string, format: const string)", to_number)
        .doc("The decimal that `text` holds, by a picture as for `to_char`. After a leading `0`, every digit must be there.")
        .example("to_number('$1,234.5', '$9,999.99')", "1234.50"),
    Function::new("try_to_number(text: string, format: const string)", to_number)
        .doc("As `to_number`, but null for text that does not match.")
        .example("try_to_number('12', '000')", "NULL"),
];

fn picture_argument(call: &Call<'_>) -> Result<Option<Picture>> {
    call.constant(1).and_then(Value::as_str).map(Picture::parse).transpose()
}

fn to_char(call: &mut Call<'_>) -> Result<Term> {
    let (Some(picture), DataType::Decimal(of)) = (picture_argument(call)?, call.type_of(0)) else {
        return Ok(Term::null(DataType::String));
    };
    call.with(
        write(move |out: &mut Vec<u8>, digits: i128| picture.write(out, Digits::of_decimal(digits, of.scale)))
            .ignoring(&[1]),
    )
}

fn bytes_to_char(call: &mut Call<'_>) -> Result<Term> {
    let format =
        call.constant(1).ok_or_else(|| Error::new("NON_FOLDABLE_ARGUMENT", "The format must be a constant."))?;
    let format = format.as_str().unwrap_or_default().trim().to_lowercase();
    let (name, logic) = match format.as_str() {
        "base64" => ("base64($0)", crate::encoding::binary::base64(call)),
        "hex" => ("hex($0)", write(|out: &mut Vec<u8>, bytes: &[u8]| write_hex(out, bytes, true))),
        "utf-8" if call.name == "to_char" => return crate::encoding::charset::decode(call.name_as("decode($*)")),
        "utf-8" => return crate::encoding::charset::decode(call),
        _ => {
            return Err(Error::new(
                "INVALID_PARAMETER_VALUE.BINARY_FORMAT",
                "The format must be base64, hex or utf-8.",
            ));
        }
    };
    call.name_as(if call.name == "to_char" { name } else { "to_varchar($0)" }).with(logic.ignoring(&[1]))
}

fn to_number(call: &mut Call<'_>) -> Result<Term> {
    let Some(picture) = picture_argument(call)? else { return Ok(Term::null(DataType::decimal(10, 0))) };
    let precision = picture.whole_digits() + picture.places;
    if precision > DecimalType::MAX_PRECISION.into() {
        return Err(Error::new("DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", "The format has more than 38 digits."));
    }
    call.returns(DataType::decimal(precision as u8, picture.places as u8));
    let logic = map(move |text: &[u8]| picture.read(text)).or_raise(!call.is_try(), |row| {
        Error::new(
            "INVALID_FORMAT.MISMATCH_INPUT",
            format!("'{}' does not match the format.", row[0].as_str().unwrap_or_default()),
        )
    });
    call.with(logic.ignoring(&[1]))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sign {
    /// `S`.
    PlusOrMinus,
    /// `MI`.
    Minus,
    /// `PR`.
    Brackets,
}

struct Picture {
    leading_sign: Option<Sign>,
    has_dollar: bool,
    /// The runs of digits between commas: their length, and whether all must be there.
    groups: Vec<(usize, bool)>,
    has_point: bool,
    places: usize,
    trailing_sign: Option<Sign>,
}

impl Picture {
    fn parse(format: &str) -> Result<Self> {
        let upper = format.to_uppercase().replace('G', ",").replace('D', ".");
        let signs = [("S", Sign::PlusOrMinus), ("MI", Sign::Minus), ("PR", Sign::Brackets)];
        let leading = signs[..2].iter().find_map(|&(text, sign)| Some((upper.strip_prefix(text)?, Some(sign))));
        let (rest, leading_sign) = leading.unwrap_or((&upper, None));
        let trailing = signs.iter().find_map(|&(text, sign)| Some((rest.strip_suffix(text)?, Some(sign))));
        let (rest, trailing_sign) = trailing.unwrap_or((rest, None));
        let digits = rest.strip_prefix('$').unwrap_or(rest);
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let is_digits = |run: &str| run.bytes().all(|byte| byte == b'0' || byte == b'9');
        let runs = || whole.split(',').filter(|_| !whole.is_empty());
        let is_valid = runs().all(|run| !run.is_empty() && is_digits(run))
            && is_digits(fraction)
            && whole.len() + fraction.len() > 0;
        if !is_valid || (leading_sign.is_some() && leading_sign == trailing_sign) {
            return Err(Error::new("INVALID_FORMAT.UNEXPECTED_TOKEN", format!("'{format}' is not a number format."))
                .with_help("The parts, in order, are [MI|S] [$] [0|9|G|,]... [.|D] [0|9]... [PR|MI|S]."));
        }
        let groups = runs().map(|run| (run.len(), run.starts_with('0'))).collect();
        Ok(Self {
            leading_sign,
            has_dollar: rest.starts_with('$'),
            groups,
            has_point: digits.contains('.'),
            places: fraction.len(),
            trailing_sign,
        })
    }

    fn whole_digits(&self) -> usize {
        self.groups.iter().map(|(length, _)| length).sum()
    }

    fn read(&self, text: &[u8]) -> Option<i128> {
        if text.first().is_some_and(u8::is_ascii_whitespace)
            && text.trim_ascii_start().first().is_some_and(|first| b"+-<$".contains(first))
        {
            return None;
        }
        let mut text = text.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).peekable();
        let mut negative = false;
        let is_bracketed = self.trailing_sign == Some(Sign::Brackets) && text.next_if_eq(&b'<').is_some();
        let mut take_sign = |text: &mut std::iter::Peekable<_>, sign: Option<Sign>| {
            let taken = text.next_if(|&byte: &u8| {
                matches!((byte, sign), (b'-', Some(Sign::Minus)) | (b'+' | b'-', Some(Sign::PlusOrMinus)))
            });
            negative ^= taken == Some(b'-');
        };
        take_sign(&mut text, self.leading_sign);
        if self.has_dollar {
            text.next_if_eq(&b'$')?;
        }
        let (mut digits, mut lengths) = (0i128, vec![0]);
        while let Some(byte) = text.next_if(|&byte| !self.groups.is_empty() && (byte.is_ascii_digit() || byte == b','))
        {
            if byte == b',' {
                lengths.push(0);
            } else {
                digits = digits.checked_mul(10)?.checked_add((byte - b'0').into())?;
                *lengths.last_mut()? += 1;
            }
        }
        let found = lengths.iter().rev().copied().chain(std::iter::repeat(0));
        let fits = self
            .groups
            .iter()
            .rev()
            .zip(found)
            .all(|(&(length, is_exact), found)| found == length || (found < length && !is_exact));
        if !fits || lengths.len() > self.groups.len().max(1) {
            return None;
        }
        let (mut missing, has_whole) = (self.places, lengths.iter().any(|&length| length > 0));
        if self.has_point && text.next_if_eq(&b'.').is_some() {
            while let Some(digit) = text.next_if(u8::is_ascii_digit) {
                missing = missing.checked_sub(1)?;
                digits = digits * 10 + i128::from(digit - b'0');
            }
        }
        take_sign(&mut text, self.trailing_sign);
        if is_bracketed {
            text.next_if_eq(&b'>')?;
        }
        (text.next().is_none() && (has_whole || missing < self.places))
            .then(|| digits * pow10(missing as u8) * if negative != is_bracketed { -1 } else { 1 })
    }

    fn write(&self, out: &mut Vec<u8>, digits: Digits) {
        let start = out.len();
        let sign = |sign: Sign| {
            if digits.negative {
                b'-'
            } else if sign == Sign::PlusOrMinus {
                b'+'
            } else {
                b' '
            }
        };
        let is_bracketed = self.trailing_sign == Some(Sign::Brackets);
        out.extend((is_bracketed && digits.negative).then_some(b'<'));
        out.extend(self.leading_sign.map(sign));
        out.extend(self.has_dollar.then_some(b'$'));
        let overflows = digits.magnitude() > self.whole_digits() as i64 || digits.places() > self.places;
        let digit = |power: i64| if overflows { b'#' } else { digits.at(power) };
        let mut power = self.whole_digits() as i64;
        for (index, &(length, is_exact)) in self.groups.iter().enumerate() {
            match out[start..].last() {
                _ if index == 0 => {}
                Some(b'0'..=b'9') => out.push(b','),
                _ => push_space_ahead_of_signs(out, start),
            }
            for _ in 0..length {
                power -= 1;
                if overflows || is_exact || power < digits.magnitude() {
                    out.push(digit(power))
                } else {
                    push_space_ahead_of_signs(out, start)
                }
            }
        }
        if self.has_point {
            if let Some(last @ b' ') = out[start..].last_mut() {
                *last = b'0';
            }
            out.push(if self.places == 0 { b' ' } else { b'.' });
            out.extend((1..=self.places as i64).map(|place| digit(-place)));
        }
        match self.trailing_sign {
            Some(Sign::Brackets) if !digits.negative => out.extend_from_slice(b"  "),
            Some(trailing) => {
                let spaces = out[start..].iter().rev().take_while(|&&byte| byte == b' ').count();
                out.insert(out.len() - spaces, if is_bracketed { b'>' } else { sign(trailing) });
            }
            None => {}
        }
    }
}

/// A sign stays next to the first digit.
fn push_space_ahead_of_signs(out: &mut Vec<u8>, start: usize) {
    let signs = out[start..].iter().rev().take_while(|byte| b"<+-".contains(byte)).count();
    out.insert(out.len() - signs, b' ');
}

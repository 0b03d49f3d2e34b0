//! `format_string`, which is Java's `Formatter`.

use firesteel_binding::rows::{Builder, Read, TextColumn};
use firesteel_binding::text::{TextStyle, TextWriter};
use firesteel_binding::{Input, batch};
use firesteel_diagnostic::{Error, Result};
use firesteel_scalars::Zone;
use firesteel_scalars::decimal::Rounding;
use firesteel_scalars::number::write_padded;
use firesteel_types::DataType;
use firesteel_vector::Vector;

use super::digits::Digits;
use crate::Function;
use crate::math::write_digits;
use crate::string::{byte_offset, case::push_char};

pub(super) const FUNCTIONS: &[Function] =
    &[Function::new("format_string or printf(format: string, values...: any) -> string", |call| {
        let count = call.args.len() - 1;
        call.prepare_text(0, move |format| {
            let pieces = parse(format, count)?;
            Ok(batch(move |input| run(&pieces, input)).sees_nulls().failing())
        })
    })
    .doc("The values laid out as by Java's `printf`, with `%s`, `%d`, `%x`, `%o`, `%f`, `%e`, `%g`, `%c` and `%b`.")
    .example("format_string('%-4s|%05d|%,.1f', 'ab', 42, 1234.56D)", "ab  |00042|1,234.6")];

enum Piece {
    Text(String),
    Value(Spec),
}

struct Spec {
    position: usize,
    flags: String,
    width: usize,
    precision: Option<usize>,
    conversion: char,
}

fn bad_format(cause: &str) -> Error {
    Error::new("INVALID_PARAMETER_VALUE.FORMAT", format!("The format {cause}."))
}

fn suits(flags: &str, conversion: char) -> bool {
    let allowed = match conversion.to_ascii_lowercase() {
        'd' | 'g' => "<-+ 0,(",
        'f' => "<-+ 0,(#",
        'e' => "<-+ 0(#",
        'x' | 'o' => "<-0#",
        _ => "<-",
    };
    let has_both = |pair: &str| pair.chars().all(|flag| flags.contains(flag));
    flags.chars().all(|flag| allowed.contains(flag) && flags.matches(flag).count() == 1)
        && !has_both("+ ")
        && !has_both("-0")
}

fn parse(mut format: &str, count: usize) -> Result<Vec<Piece>> {
    let (mut pieces, mut next, mut previous) = (Vec::new(), 0.., usize::MAX);
    while let Some((text, rest)) = format.split_once('%') {
        pieces.push(Piece::Text(text.into()));
        let (body, rest) = rest.split_at(
            rest.find(|c: char| !"0123456789$-#+ ,(<.".contains(c)).ok_or_else(|| bad_format("ends in a %"))?,
        );
        let conversion = rest.chars().next().unwrap_or_default();
        format = &rest[conversion.len_utf8()..];
        let (index, body) = body.split_once('$').map_or((None, body), |(index, body)| (Some(index), body));
        let (flags, size) = body.split_at(body.find(|c: char| "123456789.".contains(c)).unwrap_or(body.len()));
        let (width, precision) =
            size.split_once('.').map_or((size, None), |(width, precision)| (width, Some(precision)));
        let number = |digits: &str| digits.parse::<u16>().map(usize::from).map_err(|_| bad_format("has a bad number"));
        let position = match (conversion, index.map(number).transpose()?) {
            ('%' | 'n', _) => {
                pieces.push(Piece::Text(if conversion == 'n' { "\n" } else { "%" }.into()));
                continue;
            }
            ('t' | 'T' | 'a' | 'A' | 'h' | 'H', _) => {
                return Err(Error::not_implemented(format_args!("The conversion %{conversion}")));
            }
            _ if !"sSdxXofeEgGcCbB".contains(conversion) => return Err(bad_format("has an unknown conversion")),
            (_, Some(0)) => {
                return Err(Error::new("INVALID_PARAMETER_VALUE.ZERO_INDEX", "The first value is %1$, not %0$."));
            }
            _ if flags.contains('<') => previous,
            (_, Some(index)) => index - 1,
            (_, None) => next.next().unwrap_or_default(),
        };
        if position >= count || (width.is_empty() && flags.contains(['-', '0'])) {
            return Err(bad_format(if position >= count {
                "wants more values than there are"
            } else {
                "pads to no width"
            }));
        }
        if !suits(flags, conversion) {
            return Err(bad_format("has flags that do not suit each other or their conversion"));
        }
        previous = position;
        let width = if width.is_empty() { 0 } else { number(width)? };
        pieces.push(Piece::Value(Spec {
            position,
            flags: flags.into(),
            width,
            precision: precision.map(number).transpose()?,
            conversion,
        }));
    }
    pieces.push(Piece::Text(format.into()));
    Ok(pieces)
}

/// Appends a row's value; `None` if it is not of a type that the conversion takes.
type WriteValue<'a> = Box<dyn Fn(&mut Vec<u8>, usize) -> Option<()> + 'a>;

fn run<'a>(pieces: &'a [Piece], input: Input<'_>) -> Result<Vector> {
    let writer = |piece: &'a Piece| -> WriteValue<'a> {
        let spec = match piece {
            Piece::Text(text) => {
                return Box::new(|out, _| {
                    out.extend_from_slice(text.as_bytes());
                    Some(())
                });
            }
            Piece::Value(spec) => spec,
        };
        let (value, nulls) =
            (spec.writer(&input.args[spec.position], &input.types[spec.position]), input.args[spec.position].nulls());
        Box::new(move |out, row| {
            let start = out.len();
            match nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
                true => spec.write_text(out, |out| {
                    out.extend_from_slice(if "bB".contains(spec.conversion) { b"false" } else { b"null" })
                }),
                false => value(out, row)?,
            }
            spec.finish(out, start);
            Some(())
        })
    };
    let writers: Vec<_> = pieces.iter().map(writer).collect();
    TextColumn::build(input, None, |out, row| {
        writers
            .iter()
            .try_for_each(|write| write(out, row))
            .ok_or_else(|| bad_format("has a conversion that does not suit its value"))
    })
}

impl Spec {
    fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    /// Spark hands Java each value as it stores it, so a date is a number of days.
    fn writer(&self, column: &Vector, of: &DataType) -> WriteValue<'_> {
        let stored = match of {
            DataType::Date | DataType::YearMonthInterval(_) => &DataType::Int,
            DataType::Timestamp | DataType::TimestampNtz | DataType::DayTimeInterval(_) => &DataType::Long,
            other => other,
        };
        match self.conversion.to_ascii_lowercase() {
            'b' if *of != DataType::Boolean => {
                Box::new(|out, _| Some(()).inspect(|()| self.write_text(out, |out| out.extend_from_slice(b"true"))))
            }
            's' | 'b' => {
                let text = TextWriter::new(&column.flatten(), stored, TextStyle::LegacyCast, &Zone::UTC);
                Box::new(move |out, row| Some(()).inspect(|()| self.write_text(out, |out| text.write_value(row, out))))
            }
            'd' | 'x' | 'o' | 'c' if stored.is_integral() && self.precision.is_none() => {
                let (values, mask) =
                    (i64::column(column), (firesteel_binding::cast::integer_range(stored).1 as u64) << 1 | 1);
                Box::new(move |out, row| self.write_integer(out, values[row], mask))
            }
            'f' | 'e' | 'g' if stored.is_floating() => {
                let values = f64::column(column);
                Box::new(move |out, row| Some(()).inspect(|()| self.write_float(out, values[row])))
            }
            _ => Box::new(|_, _| None),
        }
    }

    fn write_text(&self, out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
        let start = out.len();
        write(out);
        if let (Some(precision), Ok(text)) = (self.precision, str::from_utf8(&out[start..])) {
            out.truncate(start + byte_offset(text, precision));
        }
    }

    fn write_integer(&self, out: &mut Vec<u8>, value: i64, mask: u64) -> Option<()> {
        match self.conversion.to_ascii_lowercase() {
            'c' => push_char(out, char::from_u32(value.try_into().ok()?)?),
            'd' => {
                self.signed(out, value < 0, |out| Digits::of_decimal(value.into(), 0).write(out, 1, self.group(), 0))
            }
            radix => self.zero_padded(
                out,
                if !self.has('#') {
                    ""
                } else if radix == 'x' {
                    "0x"
                } else {
                    "0"
                },
                "",
                |out| {
                    let start = out.len();
                    write_digits(out, value as u64 & mask, if radix == 'x' { 16 } else { 8 });
                    out[start..].make_ascii_lowercase();
                },
            ),
        }
        Some(())
    }

    fn write_float(&self, out: &mut Vec<u8>, value: f64) {
        if !value.is_finite() {
            let (before, after) = if value.is_nan() { ("", "") } else { self.sign(value < 0.0) };
            return out.extend([before, if value.is_nan() { "NaN" } else { "Infinity" }, after].concat().bytes());
        }
        let (digits, precision) = (Digits::of_double(value), self.precision.unwrap_or(6));
        let is_general = "gG".contains(self.conversion);
        let significant = if is_general { precision.max(1) } else { precision + 1 };
        let normal =
            digits.shifted(-digits.magnitude()).rounded(significant, Rounding::HalfUp).shifted(digits.magnitude());
        let exponent = if normal.is_zero() { 0 } else { normal.magnitude() - 1 };
        self.signed(out, digits.negative, |out| match self.conversion {
            'f' => digits.rounded(precision, Rounding::HalfUp).write(out, 1, self.group(), precision),
            _ if is_general && (-4..significant as i64).contains(&exponent) => {
                normal.write(out, 1, self.group(), (significant as i64 - 1 - exponent) as usize);
            }
            _ => {
                normal.shifted(-exponent).write(out, 1, 0, significant - 1);
                out.extend_from_slice(if exponent < 0 { b"e-" } else { b"e+" });
                write_padded(out, exponent.unsigned_abs(), 2);
            }
        });
    }

    fn group(&self) -> usize {
        if self.has(',') { 3 } else { 0 }
    }

    fn sign(&self, negative: bool) -> (&'static str, &'static str) {
        match negative {
            true if self.has('(') => ("(", ")"),
            true => ("-", ""),
            false => (["+", " "].into_iter().find(|flag| self.flags.contains(flag)).unwrap_or_default(), ""),
        }
    }

    fn signed(&self, out: &mut Vec<u8>, negative: bool, digits: impl FnOnce(&mut Vec<u8>)) {
        let (before, after) = self.sign(negative);
        self.zero_padded(out, before, after, digits);
    }

    fn zero_padded(&self, out: &mut Vec<u8>, before: &str, after: &str, digits: impl FnOnce(&mut Vec<u8>)) {
        let start = out.len();
        out.extend_from_slice(before.as_bytes());
        digits(out);
        out.extend_from_slice(after.as_bytes());
        let (zeros, at) =
            (if self.has('0') { self.width.saturating_sub(out.len() - start) } else { 0 }, start + before.len());
        out.splice(at..at, std::iter::repeat_n(b'0', zeros));
    }

    /// Puts the value that begins at `start` in upper case if asked, and pads it to the width.
    fn finish(&self, out: &mut Vec<u8>, start: usize) {
        if self.conversion.is_ascii_uppercase() {
            let upper = String::from_utf8_lossy(&out[start..]).to_uppercase();
            out.splice(start.., upper.into_bytes());
        }
        if self.width > 0 {
            let spaces = self.width.saturating_sub(String::from_utf8_lossy(&out[start..]).encode_utf16().count());
            let at = if self.has('-') { out.len() } else { start };
            out.splice(at..at, std::iter::repeat_n(b' ', spaces));
        }
    }
}

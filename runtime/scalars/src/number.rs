//! Integers, floats and booleans to and from text, as `CAST` does it.

use std::io::Write;

/// Drops what Spark ignores around integers, booleans and dates: spaces and ASCII control characters.
#[inline]
pub fn trim_all(text: &[u8]) -> &[u8] {
    trim_by(text, |byte| byte <= b' ' || byte == 0x7f)
}

/// Java's `String.trim`, which floats and decimals go through. Unlike [`trim_all`] it keeps DEL.
#[inline]
pub fn trim_java(text: &[u8]) -> &[u8] {
    trim_by(text, |byte| byte <= b' ')
}

#[inline]
fn trim_by(mut text: &[u8], is_blank: impl Fn(u8) -> bool) -> &[u8] {
    while let [first, rest @ ..] = text
        && is_blank(*first)
    {
        text = rest;
    }
    while let [rest @ .., last] = text
        && is_blank(*last)
    {
        text = rest;
    }
    text
}

/// Whether `text` starts with a minus, and what follows its sign.
#[inline]
pub(crate) fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    }
}

/// The leading run of digits, and the rest.
#[inline]
pub(crate) fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().position(|byte| !byte.is_ascii_digit()).unwrap_or(text.len()))
}

/// The value of a run of digits, unless it overflows.
#[inline]
pub(crate) fn digits_value(digits: &[u8]) -> Option<i64> {
    digits.iter().try_fold(0i64, |value, digit| value.checked_mul(10)?.checked_add(i64::from(digit - b'0')))
}

/// Reads an integer. Outside ANSI mode Spark also takes a fraction and drops it, which `allow_fraction` asks for.
#[inline]
pub fn parse_long(text: &[u8], allow_fraction: bool) -> Option<i64> {
    let (negative, digits) = split_sign(trim_all(text));
    if digits.is_empty() {
        return None;
    }
    let mut magnitude = 0u64;
    for (at, &byte) in digits.iter().enumerate() {
        let digit = byte.wrapping_sub(b'0');
        if digit > 9 {
            if byte == b'.' && allow_fraction && digits[at + 1..].iter().all(u8::is_ascii_digit) {
                break;
            }
            return None;
        }
        if magnitude > i64::MAX as u64 / 10 {
            return None;
        }
        magnitude = magnitude * 10 + u64::from(digit);
    }
    if negative { 0i64.checked_sub_unsigned(magnitude) } else { i64::try_from(magnitude).ok() }
}

pub fn parse_boolean(text: &[u8]) -> Option<bool> {
    let text = trim_all(text);
    let is_one_of = |words: [&[u8]; 5]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_one_of([b"true", b"t", b"yes", b"y", b"1"]) {
        Some(true)
    } else {
        is_one_of([b"false", b"f", b"no", b"n", b"0"]).then_some(false)
    }
}

/// Reads what Java's `parseDouble` does, and `inf`, `infinity` and `nan` in any case.
#[inline]
pub fn parse_double(text: &[u8]) -> Option<f64> {
    parse_floating(text, |value| value)
}

#[inline]
pub fn parse_float(text: &[u8]) -> Option<f32> {
    parse_floating(text, |value| value as f32)
}

#[inline]
fn parse_floating<F: fast_float2::FastFloat>(text: &[u8], narrow: fn(f64) -> F) -> Option<F> {
    let text = trim_java(text);
    let (negative, unsigned) = split_sign(text);
    match unsigned {
        [b'n' | b'N', ..] => (unsigned == b"NaN" || text.eq_ignore_ascii_case(b"nan")).then(|| narrow(f64::NAN)),
        [b'0', b'x' | b'X', hex @ ..] => {
            parse_hexadecimal(without_suffix(hex)).map(|value| narrow(if negative { -value } else { value }))
        }
        _ => fast_float2::parse(without_suffix(text)).ok(),
    }
}

fn without_suffix(text: &[u8]) -> &[u8] {
    match text {
        [.., b'0'..=b'9' | b'.', b'd' | b'D' | b'f' | b'F'] => &text[..text.len() - 1],
        _ => text,
    }
}

/// What follows `0x` in a hexadecimal float such as `0x1.8p3`.
#[cold]
fn parse_hexadecimal(text: &[u8]) -> Option<f64> {
    let (mantissa, exponent) = str::from_utf8(text).ok()?.split_once(['p', 'P'])?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = whole.chars().chain(fraction.chars());
    let value =
        digits.clone().try_fold(0u128, |value, c| Some(value.checked_mul(16)? + u128::from(c.to_digit(16)?)))?;
    let exponent = exponent.parse::<i32>().ok()?.saturating_sub(4 * fraction.len() as i32).clamp(-2000, 2000);
    (digits.count() > 0).then(|| value as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}

#[inline]
pub fn write_long(out: &mut Vec<u8>, value: i64) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

/// Writes `value` with zeros ahead of it, to at least `width` digits.
#[inline]
pub fn write_padded(out: &mut Vec<u8>, value: u64, width: usize) {
    if width == 2 && value < 100 {
        return out.extend_from_slice(&two_digits(value as u32));
    }
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(value).as_bytes();
    out.resize(out.len() + width.saturating_sub(digits.len()), b'0');
    out.extend_from_slice(digits);
}

#[inline]
pub(crate) fn two_digits(value: u32) -> [u8; 2] {
    const PAIRS: [[u8; 2]; 128] = {
        let (mut pairs, mut value) = ([[0; 2]; 128], 0);
        while value < 100 {
            pairs[value as usize] = [b'0' + value / 10, b'0' + value % 10];
            value += 1;
        }
        pairs
    };
    PAIRS[value as usize % PAIRS.len()]
}

pub fn write_boolean(out: &mut Vec<u8>, value: bool) {
    out.extend_from_slice(if value { b"true" } else { b"false" });
}

/// Writes the shortest digits that read back as `value`, laid out as Java does: `1.0`, `0.001`, `1.0E7`, `2.5E-4`.
pub fn write_double(out: &mut Vec<u8>, value: f64) {
    write_floating(out, value, value, value.is_subnormal());
}

pub fn write_float(out: &mut Vec<u8>, value: f32) {
    write_floating(out, value, f64::from(value), value.is_subnormal());
}

fn write_floating(out: &mut Vec<u8>, value: impl ryu::Float, wide: f64, is_subnormal: bool) {
    if !wide.is_finite() {
        let name = if wide.is_nan() { "NaN" } else { ["Infinity", "-Infinity"][usize::from(wide < 0.0)] };
        return out.extend_from_slice(name.as_bytes());
    }
    let mut buffer = ryu::Buffer::new();
    let text = buffer.format_finite(value).as_bytes();
    if wide == 0.0 || (1e-3..1e7).contains(&wide.abs()) {
        return out.extend_from_slice(text);
    }
    let (digits, exponent) = digits_and_exponent(text);
    if digits < 10 && is_subnormal {
        // Java always prints two digits, and picks the nearest two: 4.9E-324 where 5E-324 would do.
        return write!(out, "{wide:.1E}").unwrap_or_default();
    }
    let mut buffer = itoa::Buffer::new();
    let (first, rest) = buffer.format(digits).as_bytes().split_at(1);
    if wide < 0.0 {
        out.push(b'-');
    }
    out.extend_from_slice(&[first[0], b'.']);
    out.extend_from_slice(if rest.is_empty() { b"0" } else { rest });
    out.push(b'E');
    write_long(out, i64::from(exponent) + rest.len() as i64);
}

/// The magnitude of a finite `value` as `digits` times ten to the `exponent`, with the fewest digits that read back.
pub fn shortest_digits(value: f64) -> (u64, i32) {
    digits_and_exponent(ryu::Buffer::new().format_finite(value).as_bytes())
}

fn digits_and_exponent(text: &[u8]) -> (u64, i32) {
    let (mut digits, mut exponent, mut in_fraction) = (0u64, 0, false);
    for (at, &byte) in text.iter().enumerate() {
        match byte {
            b'-' => {}
            b'.' => in_fraction = true,
            b'e' => {
                exponent += parse_long(&text[at + 1..], false).unwrap_or(0) as i32;
                break;
            }
            _ => {
                digits = digits * 10 + u64::from(byte - b'0');
                exponent -= i32::from(in_fraction);
            }
        }
    }
    while digits != 0 && digits % 10 == 0 {
        digits /= 10;
        exponent += 1;
    }
    (digits, exponent)
}

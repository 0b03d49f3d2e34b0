//! Decimals, held as their digits without the point. Results are exact, then rounded once, half up.

use ethnum::I256;
use firesteel_types::DecimalType;

use crate::number::{digits_value, shortest_digits, split_digits, split_sign, trim_java, write_long};

pub const POWERS_OF_TEN: [i128; 39] = {
    let mut powers = [1; 39];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

#[inline]
pub fn pow10(exponent: u8) -> i128 {
    POWERS_OF_TEN[usize::from(exponent)]
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    HalfUp,
    HalfEven,
    Floor,
    Ceiling,
    Down,
}

/// `digits`, if there are at most `precision` of them.
#[inline]
pub fn fit(digits: i128, precision: u8) -> Option<i128> {
    (digits.unsigned_abs() < pow10(precision).unsigned_abs()).then_some(digits)
}

/// How many digits `digits` has; one for zero.
pub fn precision_of(digits: i128) -> u8 {
    digits.unsigned_abs().checked_ilog10().map_or(1, |log| log as u8 + 1)
}

/// The rounded quotient, for a `divisor` other than zero.
#[inline]
pub fn divide_rounded(dividend: i128, divisor: i128, rounding: Rounding) -> i128 {
    let negative = (dividend < 0) != (divisor < 0);
    let (dividend, divisor) = (dividend.unsigned_abs(), divisor.unsigned_abs());
    let quotient = match (u64::try_from(dividend), u64::try_from(divisor)) {
        (Ok(dividend), Ok(divisor)) => u128::from(dividend / divisor),
        _ => dividend / divisor,
    };
    let below = dividend - quotient * divisor;
    let above = divisor - below;
    let away_from_zero = match rounding {
        Rounding::HalfUp => below >= above,
        Rounding::HalfEven => below > above || (below == above && quotient % 2 == 1),
        Rounding::Floor => below != 0 && negative,
        Rounding::Ceiling => below != 0 && !negative,
        Rounding::Down => false,
    };
    let magnitude = (quotient + u128::from(away_from_zero)) as i128;
    if negative { magnitude.wrapping_neg() } else { magnitude }
}

/// A checked product of 128 bits is a call, and one of two 64-bit factors a single instruction.
#[inline]
fn multiply(a: i128, b: i128) -> Option<i128> {
    match (i64::try_from(a), i64::try_from(b)) {
        (Ok(a), Ok(b)) => Some(i128::from(a) * i128::from(b)),
        _ => a.checked_mul(b),
    }
}

/// `digits` times ten to the `exponent`, rounded. `None` if that overflows 128 bits.
#[inline]
pub fn shift(digits: i128, exponent: i64, rounding: Rounding) -> Option<i128> {
    match POWERS_OF_TEN.get(exponent.unsigned_abs() as usize) {
        _ if digits == 0 || exponent == 0 => Some(digits),
        Some(&power) if exponent > 0 => multiply(digits, power),
        Some(&power) => Some(divide_rounded(digits, power, rounding)),
        None if exponent > 0 => None,
        None => Some(divide_rounded(digits.signum(), 10, rounding)),
    }
}

/// Converts between decimal types, as a cast does. `None` on overflow.
#[inline]
pub fn rescale(digits: i128, scale: u8, to: DecimalType) -> Option<i128> {
    fit(shift(digits, i64::from(to.scale) - i64::from(scale), Rounding::HalfUp)?, to.precision)
}

/// An operand of decimal arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decimal {
    pub digits: i128,
    pub scale: u8,
}

/// Each operation gives `None` if the result does not fit `to`, or the divisor is zero.
impl Decimal {
    #[inline]
    pub fn new(digits: i128, scale: u8) -> Self {
        Self { digits, scale }
    }

    #[inline]
    pub fn plus(self, other: Self, to: DecimalType) -> Option<i128> {
        let scale = self.scale.max(other.scale);
        let narrow = |value: Self| multiply(value.digits, pow10(scale - value.scale));
        match narrow(self).zip(narrow(other)).and_then(|(a, b)| a.checked_add(b)) {
            Some(sum) => rescale(sum, scale, to),
            None => rescale_wide(self.widened(scale) + other.widened(scale), scale, to),
        }
    }

    #[inline]
    pub fn times(self, other: Self, to: DecimalType) -> Option<i128> {
        let scale = self.scale + other.scale;
        match multiply(self.digits, other.digits) {
            Some(product) => rescale(product, scale, to),
            None => rescale_wide(I256::from(self.digits) * I256::from(other.digits), scale, to),
        }
    }

    #[inline]
    pub fn over(self, other: Self, to: DecimalType) -> Option<i128> {
        if other.digits == 0 {
            return None;
        }
        let exponent = i64::from(to.scale) + i64::from(other.scale) - i64::from(self.scale);
        let (up, down) = (exponent.max(0), (-exponent).max(0));
        match (shift(self.digits, up, Rounding::Down), shift(other.digits, down, Rounding::Down)) {
            (Some(dividend), Some(divisor)) => fit(divide_rounded(dividend, divisor, Rounding::HalfUp), to.precision),
            _ => divide_wide(shift_wide(self.digits.into(), up)?, shift_wide(other.digits.into(), down)?, to),
        }
    }

    /// The remainder has the sign of the dividend.
    pub fn remainder(self, other: Self, to: DecimalType) -> Option<i128> {
        let scale = self.scale.max(other.scale);
        match [self, other].map(|value| multiply(value.digits, pow10(scale - value.scale))) {
            [Some(dividend), Some(divisor)] => rescale(dividend.checked_rem(divisor)?, scale, to),
            _ => rescale_wide(self.widened(scale).checked_rem(other.widened(scale))?, scale, to),
        }
    }

    /// The quotient without its fraction.
    pub fn quotient(self, other: Self) -> Option<i128> {
        let scale = self.scale.max(other.scale);
        self.widened(scale).checked_div(other.widened(scale))?.try_into().ok()
    }

    fn widened(self, scale: u8) -> I256 {
        I256::from(self.digits) * I256::from(pow10(scale - self.scale))
    }
}

fn shift_wide(digits: I256, exponent: i64) -> Option<I256> {
    digits.checked_mul(I256::new(10).checked_pow(exponent as u32)?)
}

fn rescale_wide(digits: I256, scale: u8, to: DecimalType) -> Option<i128> {
    let exponent = i64::from(to.scale) - i64::from(scale);
    divide_wide(shift_wide(digits, exponent.max(0))?, shift_wide(I256::ONE, (-exponent).max(0))?, to)
}

fn divide_wide(dividend: I256, divisor: I256, to: DecimalType) -> Option<i128> {
    let (quotient, remainder) = (dividend / divisor, (dividend % divisor).abs());
    let round = if remainder >= divisor.abs() - remainder { dividend.signum() * divisor.signum() } else { I256::ZERO };
    fit((quotient + round).try_into().ok()?, to.precision)
}

/// The nearest double.
#[inline]
pub fn to_double(digits: i128, scale: u8) -> f64 {
    // Both operands are exact here, so the division rounds correctly.
    const EXACT_POWERS: [f64; 23] = [
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
        1e20, 1e21, 1e22,
    ];
    match EXACT_POWERS.get(usize::from(scale)) {
        Some(power) if digits.unsigned_abs() < 1 << f64::MANTISSA_DIGITS => digits as i64 as f64 / power,
        _ => to_nearest(digits, scale),
    }
}

pub fn to_float(digits: i128, scale: u8) -> f32 {
    if digits.unsigned_abs() < 1 << f32::MANTISSA_DIGITS && scale <= 10 {
        digits as i32 as f32 / pow10(scale) as i64 as f32
    } else {
        to_nearest(digits, scale)
    }
}

fn to_nearest<F: fast_float2::FastFloat + Default>(digits: i128, scale: u8) -> F {
    let (mut buffer, mut text) = (itoa::Buffer::new(), [0; 44]);
    let digits = buffer.format(digits).as_bytes();
    text[..digits.len()].copy_from_slice(digits);
    text[digits.len()..][..4].copy_from_slice(&[b'e', b'-', b'0' + scale / 10, b'0' + scale % 10]);
    fast_float2::parse(&text[..digits.len() + 4]).unwrap_or_default()
}

/// Rounds the digits that `value` prints as, so 2.675 gives 2.68 though the double lies below it.
#[inline]
pub fn from_double(value: f64, to: DecimalType) -> Option<i128> {
    fit(scale_double(value, i64::from(to.scale), Rounding::HalfUp)?, to.precision)
}

/// The digits that `value` prints as, times ten to the `exponent`, rounded.
#[inline]
pub fn scale_double(value: f64, exponent: i64, rounding: Rounding) -> Option<i128> {
    if matches!(rounding, Rounding::HalfUp | Rounding::HalfEven) && (0..=18).contains(&exponent) {
        // Clear of a tie, the product's tiny error cannot change which integer is nearest.
        let scaled = value * pow10(exponent as u8) as i64 as f64;
        let nearest = (scaled + 0.5f64.copysign(scaled)) as i64;
        if scaled.abs() < 1e12 && (scaled - nearest as f64).abs() < 0.499 {
            return Some(nearest.into());
        }
    }
    let (digits, own_exponent) = value.is_finite().then(|| shortest_digits(value))?;
    let digits = if value < 0.0 { -i128::from(digits) } else { digits.into() };
    shift(digits, exponent + i64::from(own_exponent), rounding)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParseDecimalError {
    Malformed,
    /// More than 38 digits ahead of the point.
    Unsupported,
    /// Too large for the type asked for.
    Overflow,
}

/// Reads a number such as `-12.50` or `1.25e3`, and rounds it to `to`.
pub fn parse(text: &[u8], to: DecimalType) -> Result<i128, ParseDecimalError> {
    let Written { negative, whole, fraction, exponent } =
        Written::read(trim_java(text)).ok_or(ParseDecimalError::Malformed)?;
    let signed = |magnitude: i128| {
        fit(if negative { -magnitude } else { magnitude }, to.precision).ok_or(ParseDecimalError::Overflow)
    };
    let scale = usize::from(to.scale);
    if exponent == 0 && whole.len() + scale <= 18 {
        let (kept, dropped) = fraction.split_at(scale.min(fraction.len()));
        let digits = whole.iter().chain(kept).fold(0i64, |value, digit| value * 10 + i64::from(digit - b'0'));
        return signed(
            (digits * POWERS_OF_TEN[scale - kept.len()] as i64 + i64::from(dropped.first() >= Some(&b'5'))).into(),
        );
    }
    let digits = whole.iter().chain(fraction).map(|digit| digit - b'0').skip_while(|&digit| digit == 0);
    let ahead_of_point = digits.clone().count().max(1) as i64 - fraction.len() as i64 + exponent;
    if ahead_of_point > DecimalType::MAX_PRECISION.into() {
        return Err(ParseDecimalError::Unsupported);
    }
    let Ok(kept) = usize::try_from(ahead_of_point + scale as i64) else { return Ok(0) };
    let mut digits = digits.chain(std::iter::repeat(0));
    let append = |value: i128, digit: u8| fit(value.checked_mul(10)?.checked_add(digit.into())?, 38);
    let magnitude = digits.by_ref().take(kept).try_fold(0, append).ok_or(ParseDecimalError::Overflow)?;
    signed(magnitude + i128::from(digits.next() >= Some(5)))
}

/// Reads a number into the smallest type that holds all its digits, as a literal is typed.
pub fn parse_exact(text: &[u8]) -> Result<(i128, DecimalType), ParseDecimalError> {
    let Written { whole, fraction, exponent, .. } =
        Written::read(trim_java(text)).ok_or(ParseDecimalError::Malformed)?;
    let significant = whole.iter().chain(fraction).skip_while(|&&digit| digit == b'0').count().max(1) as i64;
    let scale = fraction.len() as i64 - exponent;
    let precision = if scale < 0 { significant - scale } else { significant.max(scale) };
    if precision > DecimalType::MAX_PRECISION.into() {
        return Err(ParseDecimalError::Unsupported);
    }
    let exact = DecimalType { precision: precision as u8, scale: scale.max(0) as u8 };
    Ok((parse(text, exact)?, exact))
}

struct Written<'a> {
    negative: bool,
    whole: &'a [u8],
    fraction: &'a [u8],
    exponent: i64,
}

impl<'a> Written<'a> {
    #[inline]
    fn read(text: &'a [u8]) -> Option<Self> {
        let (negative, rest) = split_sign(text);
        let (whole, rest) = split_digits(rest);
        let (fraction, rest) = rest.strip_prefix(b".").map_or((&[][..], rest), split_digits);
        let exponent = match rest {
            [] => 0,
            [b'e' | b'E', exponent @ ..] => {
                let (negative, exponent) = split_sign(exponent);
                let (digits @ [_, ..], []) = split_digits(exponent) else { return None };
                let magnitude = i32::try_from(digits_value(digits)?).ok()?;
                i64::from(if negative { -magnitude } else { magnitude })
            }
            _ => return None,
        };
        (whole.len() + fraction.len() > 0).then_some(Self { negative, whole, fraction, exponent })
    }
}

/// Writes every digit of the scale, never an exponent.
pub fn write(out: &mut Vec<u8>, digits: i128, scale: u8) {
    let mut buffer = itoa::Buffer::new();
    let text = match u64::try_from(digits.unsigned_abs()) {
        Ok(narrow) => buffer.format(narrow),
        Err(_) => buffer.format(digits.unsigned_abs()),
    };
    let scale = usize::from(scale);
    let (whole, fraction) = text.as_bytes().split_at(text.len().saturating_sub(scale));
    if digits < 0 {
        out.push(b'-');
    }
    out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    if scale > 0 {
        out.push(b'.');
        out.resize(out.len() + scale - fraction.len(), b'0');
        out.extend_from_slice(fraction);
    }
}

/// Java's `BigDecimal.toString`: as [`write()`], but with an exponent below one millionth, as in `1.5E-7`.
pub fn write_scientific(out: &mut Vec<u8>, digits: i128, scale: u8) {
    let after_first = precision_of(digits) - 1;
    let exponent = i64::from(after_first) - i64::from(scale);
    if exponent >= -6 {
        return write(out, digits, scale);
    }
    write(out, digits, after_first);
    out.push(b'E');
    write_long(out, exponent);
}

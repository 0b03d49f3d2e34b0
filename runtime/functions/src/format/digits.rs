//! A number as decimal digits, of any magnitude, for formats to round and lay out.

use firesteel_scalars::decimal::{self, Rounding};
use firesteel_scalars::number::shortest_digits;

/// `digits` times ten to the `exponent`.
#[derive(Clone, Copy)]
pub(super) struct Digits {
    pub negative: bool,
    digits: i128,
    exponent: i64,
}

impl Digits {
    pub fn of_decimal(digits: i128, scale: u8) -> Self {
        Self { negative: digits < 0, digits: digits.abs(), exponent: -i64::from(scale) }
    }

    /// The digits that a finite double prints as.
    pub fn of_double(value: f64) -> Self {
        let (digits, exponent) = shortest_digits(value);
        Self {
            negative: value.is_sign_negative(),
            digits: digits.into(),
            exponent: if digits == 0 { 0 } else { exponent.into() },
        }
    }

    pub fn shifted(self, by: i64) -> Self {
        Self { exponent: self.exponent + by, ..self }
    }

    pub fn rounded(self, places: usize, rounding: Rounding) -> Self {
        match self.exponent + places as i64 {
            excess @ ..0 => Self {
                digits: decimal::shift(self.digits, excess, rounding).unwrap_or(0),
                exponent: -(places as i64),
                ..self
            },
            _ => self,
        }
    }

    /// Whether rounding to `places` would have to break a tie.
    pub fn is_tie_at(self, places: usize) -> bool {
        self.exponent + places as i64 == -1 && self.digits % 10 == 5
    }

    /// How many digits are ahead of the point; for a number below a tenth, minus the zeros behind it.
    pub fn magnitude(self) -> i64 {
        if self.digits == 0 { 0 } else { i64::from(decimal::precision_of(self.digits)) + self.exponent }
    }

    pub fn is_zero(self) -> bool {
        self.digits == 0
    }

    /// How many places behind the point hold all digits but trailing zeros.
    pub fn places(self) -> usize {
        let zeros = (0..).take_while(|&place| self.digits != 0 && self.at(self.exponent + place) == b'0').count();
        if self.digits == 0 { 0 } else { (-self.exponent - zeros as i64).max(0) as usize }
    }

    /// The digit that counts ten to the `power`.
    pub fn at(self, power: i64) -> u8 {
        let unit = usize::try_from(power - self.exponent).ok().and_then(|place| decimal::POWERS_OF_TEN.get(place));
        b'0' + unit.map_or(0, |&unit| match (u64::try_from(self.digits), u64::try_from(unit)) {
            (Ok(digits), Ok(unit)) => (digits / unit % 10) as u8,
            _ => (self.digits / unit % 10) as u8,
        })
    }

    /// Writes at least `min_whole` digits ahead of the point, with a comma after each `group` unless that is 0, and
    /// `places` behind it.
    pub fn write(self, out: &mut Vec<u8>, min_whole: usize, group: usize, places: usize) {
        for power in (0..self.magnitude().max(min_whole as i64)).rev() {
            out.push(self.at(power));
            out.extend((group > 0 && power > 0 && power % group as i64 == 0).then_some(b','));
        }
        out.extend((places > 0).then_some(b'.'));
        out.extend((1..=places as i64).map(|place| self.at(-place)));
    }
}

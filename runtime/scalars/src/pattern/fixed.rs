//! Patterns such as `yyyy-MM-dd HH:mm:ss`, in which every field has its own fixed place. Most that jobs use are such.

use super::{Field, Item};
use crate::civil::{Date, Time};
use crate::number::two_digits;

const MAX_LEN: usize = 24;
/// The place of a field that the pattern lacks.
const NOWHERE: usize = MAX_LEN;

#[derive(Clone, Debug)]
pub(super) struct FixedLayout {
    /// The text, with a zero for each digit.
    template: [u8; MAX_LEN + 2],
    /// How far each byte may lie above the template's: 9 for a digit, and 0 for the rest.
    slack: [u8; MAX_LEN],
    len: usize,
    /// Where the two digits are of the century, year, month, day, hour, minute and second.
    places: [usize; 7],
}

impl FixedLayout {
    pub fn new(items: &[Item]) -> Option<Self> {
        let mut layout = Self { template: [b'0'; MAX_LEN + 2], slack: [9; MAX_LEN], len: 0, places: [NOWHERE; 7] };
        for item in items {
            let slots = match item {
                Item::Byte(byte) if !byte.is_ascii_digit() => {
                    (*layout.slack.get_mut(layout.len)?, layout.template[layout.len]) = (0, *byte);
                    layout.len += 1;
                    continue;
                }
                Item::Number(number) => match (number.field, number.min_width) {
                    (Field::Year, 4) => 0..2,
                    (Field::Month, 2) => 2..3,
                    (Field::DayOfMonth, 2) => 3..4,
                    (Field::Hour, 2) => 4..5,
                    (Field::Minute, 2) => 5..6,
                    (Field::Second, 2) => 6..7,
                    _ => return None,
                },
                _ => return None,
            };
            for place in &mut layout.places[slots] {
                (*place == NOWHERE && layout.len + 2 <= MAX_LEN).then(|| *place = layout.len)?;
                layout.len += 2;
            }
        }
        Some(layout)
    }

    /// False, with nothing written, for a year that does not have four digits.
    #[inline]
    pub fn write(&self, out: &mut Vec<u8>, (days, time): (i32, i64)) -> bool {
        let (Date { year, month, day }, Time { hour, minute, second, .. }) =
            (Date::from_days(days), Time::from_micros(time));
        let Ok(year @ ..=9999) = u32::try_from(year) else { return false };
        let start = out.len();
        out.extend_from_slice(&self.template);
        let text = &mut out[start..start + MAX_LEN + 2];
        for (place, value) in self.places.into_iter().zip([year / 100, year % 100, month, day, hour, minute, second]) {
            if place < NOWHERE {
                text[place..place + 2].copy_from_slice(&two_digits(value));
            }
        }
        out.truncate(start + self.len);
        true
    }

    /// The day and the time since its midnight. `None` leaves the text to the general parser.
    #[inline]
    pub fn read(&self, text: &[u8]) -> Option<(i64, i64)> {
        let bytes = text.iter().zip(&self.template).zip(&self.slack);
        let fits = text.len() == self.len
            && bytes.fold(true, |fits, ((byte, least), slack)| fits & (byte.wrapping_sub(*least) <= *slack));
        let field = |slot: usize, default: i64| match text.get(self.places[slot]..) {
            Some(&[tens, ones, ..]) => i64::from(tens - b'0') * 10 + i64::from(ones - b'0'),
            _ => default,
        };
        let date = fits.then(|| Date::new(field(0, 19) * 100 + field(1, 70), field(2, 1), field(3, 1)))??;
        Some((date.days(), Time::new(field(4, 0), field(5, 0), field(6, 0), 0)?.since_midnight()))
    }
}

#[cfg(test)]
mod tests {
    use crate::{DateFormatter, DateParser, ParserPolicy};

    #[test]
    fn fixed_layouts_match_the_general_way() {
        let mut random = fastrand::Rng::with_seed(1);
        for pattern in ["yyyy-MM-dd HH:mm:ss", "yyyyMMdd", "dd/MM/yyyy", "HHmm", "MMyyyy", "yyyy-MM-dd'T'HH"] {
            let formatter = DateFormatter::new(pattern, ParserPolicy::Corrected).unwrap();
            let parser = DateParser::new(pattern, ParserPolicy::Corrected).unwrap();
            assert!(formatter.fixed.is_some() && parser.fixed.is_some());
            let (plain_formatter, plain_parser) =
                (DateFormatter { fixed: None, ..formatter.clone() }, DateParser { fixed: None, ..parser.clone() });
            for _ in 0..500 {
                let (local, mut text, mut plain) = (random.i64(..) >> random.u8(4..12), Vec::new(), Vec::new());
                formatter.write_timestamp_ntz(&mut text, local);
                plain_formatter.write_timestamp_ntz(&mut plain, local);
                assert_eq!(text, plain);
                let spoilt = random.usize(..text.len());
                text[spoilt] = b"0123456789 -t"[random.usize(..13)];
                assert_eq!(
                    parser.parse_timestamp_ntz(&text),
                    plain_parser.parse_timestamp_ntz(&text),
                    "{}",
                    text.escape_ascii()
                );
            }
        }
    }
}

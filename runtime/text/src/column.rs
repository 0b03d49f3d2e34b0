//! The loop that turns cells of text into a column, whatever the format.

use std::borrow::Cow;
use std::sync::Arc;

use arrow_array::types::*;
use arrow_array::{ArrayRef, ArrowPrimitiveType, BooleanArray, PrimitiveArray};
use arrow_buffer::{BooleanBufferBuilder, NullBuffer};
use firesteel_scalars::{decimal, interval};
use firesteel_types::{DataType, DecimalType};
use firesteel_vector::{decode_byte_arrays, null_array, with_nulls};

/// How a format spells values. Each method gives `None` for a cell that is not such a value.
pub(crate) trait Spelling {
    fn boolean(&self, cell: &[u8]) -> Option<bool>;
    fn integer(&self, cell: &[u8]) -> Option<i64>;
    fn double(&self, cell: &[u8]) -> Option<f64>;
    fn float(&self, cell: &[u8]) -> Option<f32>;
    fn date(&self, cell: &[u8]) -> Option<i32>;
    fn timestamp(&self, cell: &[u8]) -> Option<i64>;
    fn timestamp_ntz(&self, cell: &[u8]) -> Option<i64>;
    /// The cell's text, without the format's quoting.
    fn text<'a>(&self, cell: &'a [u8]) -> Cow<'a, [u8]>;
    fn binary<'a>(&self, cell: &'a [u8]) -> Option<Cow<'a, [u8]>>;
}

/// Converts the cells of an atomic column. Those that do not fit become null, and their rows are added to `misfits`.
pub(crate) fn convert(
    cells: &[Option<&[u8]>],
    data_type: &DataType,
    spelling: &impl Spelling,
    misfits: &mut Vec<usize>,
) -> ArrayRef {
    let mut column = Converter { cells, misfits };
    let integer = |cell: &[u8]| match plain_number(cell) {
        Some((whole, None)) => Some(whole),
        _ => spelling.integer(cell),
    };
    let digits = |cell: &[u8], to| parse_decimal(&spelling.text(cell), to);
    let span = |cell: &[u8], units| interval::parse_ansi(&spelling.text(cell), units).ok();
    match *data_type {
        DataType::Boolean => {
            let mut values = BooleanBufferBuilder::new(cells.len());
            let nulls = column.fill(|cell| spelling.boolean(cell), |value| values.append(value));
            Arc::new(BooleanArray::new(values.finish(), nulls))
        }
        DataType::Byte => column.fixed::<Int8Type>(|cell| integer(cell)?.try_into().ok()),
        DataType::Short => column.fixed::<Int16Type>(|cell| integer(cell)?.try_into().ok()),
        DataType::Int => column.fixed::<Int32Type>(|cell| integer(cell)?.try_into().ok()),
        DataType::Long => column.fixed::<Int64Type>(integer),
        DataType::Float => column.fixed::<Float32Type>(|cell| spelling.float(cell)),
        DataType::Double => column.fixed::<Float64Type>(|cell| spelling.double(cell)),
        DataType::Decimal(to) if to.is_narrow() => {
            column.fixed::<Int64Type>(|cell| plain_decimal(cell, to).or_else(|| digits(cell, to)?.try_into().ok()))
        }
        DataType::Decimal(to) => column.fixed::<Decimal128Type>(|cell| digits(cell, to)),
        DataType::Date => column.fixed::<Int32Type>(|cell| spelling.date(cell)),
        DataType::Timestamp => column.fixed::<Int64Type>(|cell| spelling.timestamp(cell)),
        DataType::TimestampNtz => column.fixed::<Int64Type>(|cell| spelling.timestamp_ntz(cell)),
        DataType::YearMonthInterval(units) => column.fixed::<Int32Type>(|cell| span(cell, units)?.try_into().ok()),
        DataType::DayTimeInterval(units) => column.fixed::<Int64Type>(|cell| span(cell, units)),
        DataType::CalendarInterval => column.fixed::<arrow_array::types::IntervalMonthDayNanoType>(|cell| {
            let span = interval::parse_calendar(&spelling.text(cell)).ok()?;
            Some(arrow_buffer::IntervalMonthDayNano::new(span.months, span.days, span.micros))
        }),
        DataType::String => column.bytes(true, |cell| Some(spelling.text(cell))),
        DataType::Binary => column.bytes(false, |cell| spelling.binary(cell)),
        _ => {
            column.fill(|_| None, |()| {});
            null_array(data_type, cells.len())
        }
    }
}

/// The usual form of a number: a minus perhaps, and up to 18 digits that may have a point among them. Gives the digits
/// and how many follow the point.
#[inline(always)]
fn plain_number(text: &[u8]) -> Option<(i64, Option<usize>)> {
    let unsigned = Some(text.strip_prefix(b"-").unwrap_or(text))
        .filter(|digits| digits.len() <= 18 && digits.first().is_some_and(u8::is_ascii_digit))?;
    let (mut digits, mut scale) = (0, None);
    for (at, &byte) in unsigned.iter().enumerate() {
        match byte {
            b'0'..=b'9' => digits = digits * 10 + i64::from(byte - b'0'),
            b'.' if scale.is_none() => scale = Some(unsigned.len() - at - 1),
            _ => return None,
        }
    }
    Some((if unsigned.len() < text.len() { -digits } else { digits }, scale))
}

#[inline(always)]
fn plain_decimal(text: &[u8], to: DecimalType) -> Option<i64> {
    let (digits, scale) = plain_number(text)?;
    let missing = usize::from(to.scale).checked_sub(scale.unwrap_or(0))?;
    digits.checked_mul(POWERS_OF_TEN[missing]).filter(|digits| digits.abs() < POWERS_OF_TEN[usize::from(to.precision)])
}

const POWERS_OF_TEN: [i64; 19] = {
    let (mut powers, mut exponent) = ([1; 19], 1);
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// Spark drops the commas that group digits. One that groups other than three is a decimal comma, and no number here.
fn parse_decimal(text: &[u8], to: DecimalType) -> Option<i128> {
    decimal::parse(text, to).ok().or_else(|| {
        let whole = text.split(|&byte| byte == b'.').next()?;
        let is_grouped =
            whole.contains(&b',') && whole.split(|&byte| byte == b',').skip(1).all(|group| group.len() == 3);
        let ungrouped =
            [&whole.iter().copied().filter(|&byte| byte != b',').collect::<Vec<_>>(), &text[whole.len()..]].concat();
        decimal::parse(&ungrouped, to).ok().filter(|_| is_grouped)
    })
}

struct Converter<'a, 'c> {
    cells: &'a [Option<&'c [u8]>],
    misfits: &'a mut Vec<usize>,
}

impl<'c> Converter<'_, 'c> {
    /// Gives `push` each value, or the default for a null, and returns the nulls.
    #[inline(always)]
    fn fill<T: Default>(
        &mut self,
        parse: impl Fn(&'c [u8]) -> Option<T>,
        mut push: impl FnMut(T),
    ) -> Option<NullBuffer> {
        let mut valid = BooleanBufferBuilder::new(self.cells.len());
        valid.append_n(self.cells.len(), true);
        for (row, cell) in self.cells.iter().enumerate() {
            push(match cell.map(&parse) {
                Some(Some(value)) => value,
                missing => {
                    self.misfits.extend(missing.map(|_| row));
                    valid.set_bit(row, false);
                    T::default()
                }
            });
        }
        Some(NullBuffer::new(valid.finish())).filter(|nulls| nulls.null_count() > 0)
    }

    #[inline(never)]
    fn fixed<T: ArrowPrimitiveType>(&mut self, parse: impl Fn(&'c [u8]) -> Option<T::Native>) -> ArrayRef {
        let mut values = Vec::with_capacity(self.cells.len());
        let nulls = self.fill(parse, |value| values.push(value));
        Arc::new(PrimitiveArray::<T>::new(values.into(), nulls))
    }

    #[inline(never)]
    fn bytes(&mut self, as_text: bool, parse: impl Fn(&'c [u8]) -> Option<Cow<'c, [u8]>>) -> ArrayRef {
        let mut page = Vec::with_capacity(self.cells.iter().map(|cell| 4 + cell.map_or(0, <[_]>::len)).sum());
        let nulls = self.fill(parse, |value| {
            page.extend_from_slice(&(value.len() as u32).to_le_bytes());
            page.extend_from_slice(&value);
        });
        with_nulls(
            &decode_byte_arrays(page.into(), self.cells.len(), as_text).expect("a batch is under 4 GiB"),
            nulls.as_ref(),
        )
    }
}

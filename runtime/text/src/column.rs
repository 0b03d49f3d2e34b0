//! The loop that turns cells of text into a column, whatever the format.

use std::borrow::Cow;
use std::sync::Arc;

use arrow_array::builder::{BinaryViewBuilder, StringViewBuilder};
use arrow_array::types::*;
use arrow_array::{ArrayRef, ArrowPrimitiveType, BooleanArray, PrimitiveArray};
use arrow_buffer::NullBufferBuilder;
use firesteel_scalars::{decimal, interval};
use firesteel_types::DataType;
use firesteel_vector::null_array;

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
    let digits = |cell: &[u8], to| parse_decimal(&spelling.text(cell), to);
    let span = |cell: &[u8], units| interval::parse_ansi(&spelling.text(cell), units).ok();
    match *data_type {
        DataType::Boolean => Arc::new(column.each(|cell| spelling.boolean(cell)).collect::<BooleanArray>()),
        DataType::Byte => column.fixed::<Int8Type>(|cell| spelling.integer(cell)?.try_into().ok()),
        DataType::Short => column.fixed::<Int16Type>(|cell| spelling.integer(cell)?.try_into().ok()),
        DataType::Int => column.fixed::<Int32Type>(|cell| spelling.integer(cell)?.try_into().ok()),
        DataType::Long => column.fixed::<Int64Type>(|cell| spelling.integer(cell)),
        DataType::Float => column.fixed::<Float32Type>(|cell| spelling.float(cell)),
        DataType::Double => column.fixed::<Float64Type>(|cell| spelling.double(cell)),
        DataType::Decimal(to) if to.is_narrow() => column.fixed::<Int64Type>(|cell| digits(cell, to)?.try_into().ok()),
        DataType::Decimal(to) => column.fixed::<Decimal128Type>(|cell| digits(cell, to)),
        DataType::Date => column.fixed::<Int32Type>(|cell| spelling.date(cell)),
        DataType::Timestamp => column.fixed::<Int64Type>(|cell| spelling.timestamp(cell)),
        DataType::TimestampNtz => column.fixed::<Int64Type>(|cell| spelling.timestamp_ntz(cell)),
        DataType::YearMonthInterval(units) => column.fixed::<Int32Type>(|cell| span(cell, units)?.try_into().ok()),
        DataType::DayTimeInterval(units) => column.fixed::<Int64Type>(|cell| span(cell, units)),
        DataType::String => {
            let mut strings = StringViewBuilder::with_capacity(cells.len());
            for text in column.each(|cell| Some(spelling.text(cell))) {
                match text.as_deref().map(|text| simdutf8::basic::from_utf8(text).map_err(|_| text)) {
                    Some(Ok(text)) => strings.append_value(text),
                    Some(Err(bytes)) => strings.append_value(String::from_utf8_lossy(bytes)),
                    None => strings.append_null(),
                }
            }
            Arc::new(strings.finish())
        }
        DataType::Binary => {
            let mut values = BinaryViewBuilder::with_capacity(cells.len());
            values.extend(column.each(|cell| spelling.binary(cell)));
            Arc::new(values.finish())
        }
        _ => {
            column.each(|_| None::<()>).for_each(drop);
            null_array(data_type, cells.len())
        }
    }
}

/// Spark drops the commas that group digits. One that groups other than three is a decimal comma, and no number here.
fn parse_decimal(text: &[u8], to: firesteel_types::DecimalType) -> Option<i128> {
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
    fn each<T>(&mut self, parse: impl Fn(&'c [u8]) -> Option<T>) -> impl Iterator<Item = Option<T>> {
        self.cells.iter().enumerate().map(move |(row, cell)| {
            let value = parse((*cell)?);
            if value.is_none() {
                self.misfits.push(row);
            }
            value
        })
    }

    fn fixed<T: ArrowPrimitiveType>(&mut self, parse: impl Fn(&'c [u8]) -> Option<T::Native>) -> ArrayRef {
        let mut nulls = NullBufferBuilder::new(self.cells.len());
        let values =
            self.each(parse).inspect(|value| nulls.append(value.is_some())).map(Option::unwrap_or_default).collect();
        Arc::new(PrimitiveArray::<T>::new(values, nulls.finish()))
    }
}

//! From CSV fields to typed columns.

use std::borrow::Cow;

use arrow_array::ArrayRef;
use firesteel_diagnostic::Result;
use firesteel_scalars::number;
use firesteel_types::{DataType, Settings};

use super::Records;
use super::dialect::OPEN_CSV;
use crate::column::{Spelling, convert};
use crate::{Datetimes, Options};

#[derive(Clone, Debug)]
pub struct Reader {
    pub(super) datetimes: Datetimes,
    pub(super) prefers_date: bool,
    refuses_serial_dates: bool,
    /// `None` if no text stands for null.
    null: Option<Vec<u8>>,
    /// What a pair of quotes with nothing between stands for.
    empty: Vec<u8>,
    special_doubles: [(Vec<u8>, f64); 3],
}

impl Reader {
    pub fn new(options: &Options, settings: &Settings) -> Result<Self> {
        let word = |key, default| options.get(key).unwrap_or(default).as_bytes().to_vec();
        Ok(Self {
            datetimes: Datetimes::new(options, settings)?,
            prefers_date: options.flag("preferDate", true)?,
            refuses_serial_dates: false,
            null: (!options.flag(OPEN_CSV, false)?).then(|| word("nullValue", "")),
            empty: word("emptyValue", ""),
            special_doubles: [
                (word("nanValue", "NaN"), f64::NAN),
                (word("positiveInf", "Inf"), f64::INFINITY),
                (word("negativeInf", "-Inf"), f64::NEG_INFINITY),
            ],
        })
    }

    /// A spreadsheet's count of days, such as 46027, is to Spark a year.
    pub fn refusing_serial_dates(self, refuses_serial_dates: bool) -> Self {
        Self { refuses_serial_dates, ..self }
    }

    fn is_serial_date(&self, cell: &[u8]) -> bool {
        cell.len() == 5 && self.refuses_serial_dates && cell.iter().all(u8::is_ascii_digit)
    }

    /// Field number `column` of each record. Values that do not fit are null, and their records are added to `misfits`.
    pub fn read(
        &self,
        records: &Records<'_>,
        column: usize,
        data_type: &DataType,
        misfits: &mut Vec<usize>,
    ) -> ArrayRef {
        let cells: Vec<_> = (0..records.len()).map(|record| self.cell(records, record, column)).collect();
        self.read_cells(&cells, data_type, misfits)
    }

    /// As [`Reader::read`], for values that were cut from their text some other way.
    pub fn read_cells(&self, cells: &[Option<&[u8]>], data_type: &DataType, misfits: &mut Vec<usize>) -> ArrayRef {
        convert(cells, data_type, self, misfits)
    }

    #[inline(always)]
    pub fn cell<'a>(&'a self, records: &'a Records<'_>, record: usize, column: usize) -> Option<&'a [u8]> {
        let value = match records.field(record, column)? {
            ([], false) if self.null.is_some() => return None,
            ([], true) => &self.empty,
            (value, _) => value,
        };
        (Some(value) != self.null.as_deref()).then_some(value)
    }

    /// `parse` knows more words than Spark's CSV reader does, so it is not asked about those.
    fn floating<F>(&self, cell: &[u8], narrow: fn(f64) -> F, parse: impl Fn(&[u8]) -> Option<F>) -> Option<F> {
        if let Some(&(_, value)) = self.special_doubles.iter().find(|(word, _)| word == cell) {
            return Some(narrow(value));
        }
        let is_word = cell.last().is_some_and(u8::is_ascii_alphabetic) && !cell.iter().any(u8::is_ascii_digit);
        parse(cell).filter(|_| !is_word || cell.ends_with(b"Infinity") || cell.ends_with(b"NaN"))
    }
}

impl Spelling for Reader {
    fn boolean(&self, cell: &[u8]) -> Option<bool> {
        cell.eq_ignore_ascii_case(b"true")
            .then_some(true)
            .or_else(|| cell.eq_ignore_ascii_case(b"false").then_some(false))
    }

    #[inline]
    fn integer(&self, cell: &[u8]) -> Option<i64> {
        if *cell.first()? > b' ' && *cell.last()? > b' ' { number::parse_long(cell, false) } else { None }
    }

    fn double(&self, cell: &[u8]) -> Option<f64> {
        self.floating(cell, |value| value, number::parse_double)
    }

    fn float(&self, cell: &[u8]) -> Option<f32> {
        self.floating(cell, |value| value as f32, number::parse_float)
    }

    #[inline]
    fn date(&self, cell: &[u8]) -> Option<i32> {
        self.datetimes.date(cell).filter(|_| !self.is_serial_date(cell))
    }

    fn timestamp(&self, cell: &[u8]) -> Option<i64> {
        self.datetimes.timestamp(cell).filter(|_| !self.is_serial_date(cell))
    }

    fn timestamp_ntz(&self, cell: &[u8]) -> Option<i64> {
        self.datetimes.timestamp_ntz(cell).filter(|_| !self.is_serial_date(cell))
    }

    fn text<'a>(&self, cell: &'a [u8]) -> Cow<'a, [u8]> {
        cell.into()
    }

    fn binary<'a>(&self, cell: &'a [u8]) -> Option<Cow<'a, [u8]>> {
        Some(cell.into())
    }
}

//! From columns to CSV records.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use firesteel_diagnostic::Result;
use firesteel_scalars::binary::BinaryStyle;
use firesteel_scalars::number::trim_java;
use firesteel_types::{DataType, Field, Settings};

use super::Dialect;
use crate::{AtomWriter, Options};

#[derive(Clone, Debug)]
pub struct Writer {
    dialect: Dialect,
    atoms: AtomWriter,
    binary: BinaryStyle,
    null: Vec<u8>,
    empty: Vec<u8>,
    quotes_all: bool,
    /// The bytes that make a value need quotes.
    is_special: [bool; 256],
}

impl Writer {
    pub fn new(options: &Options, settings: &Settings) -> Result<Self> {
        let dialect = Dialect::new(options, true)?;
        let mut is_special = [false; 256];
        let quote = dialect.quote.filter(|_| options.flag("escapeQuotes", true).unwrap_or(true));
        let separator = (dialect.separator.len() == 1).then_some(dialect.separator[0]);
        dialect
            .line_ends()
            .into_iter()
            .chain(quote)
            .chain(separator)
            .for_each(|byte| is_special[usize::from(byte)] = true);
        Ok(Self {
            atoms: AtomWriter::new(options, settings)?,
            binary: BinaryStyle::of_session(settings).unwrap_or(BinaryStyle::HexDiscrete),
            null: options.get("nullValue").unwrap_or("").into(),
            empty: options
                .get("emptyValue")
                .map_or_else(|| dialect.quote.map_or(Vec::new(), |quote| vec![quote; 2]), Into::into),
            quotes_all: options.flag("quoteAll", false)?,
            is_special,
            dialect,
        })
    }

    pub fn write_header(&self, out: &mut Vec<u8>, fields: &[Field]) {
        self.write_record(out, fields.len(), |out, column| {
            out.extend_from_slice(fields[column].name.as_bytes());
            true
        });
    }

    /// Appends a record without its line end. The columns are flat and atomic.
    pub fn write_row(&self, out: &mut Vec<u8>, columns: &[ArrayRef], fields: &[Field], row: usize) {
        self.write_record(out, fields.len(), |out, column| {
            let (array, data_type) = (&columns[column], &fields[column].data_type);
            match data_type {
                _ if array.is_null(row) || *data_type == DataType::Null => return false,
                DataType::Binary => self.binary.write(out, array.as_binary_view().value(row)),
                _ => self.atoms.write(out, array, row, data_type),
            }
            true
        });
    }

    /// `value` appends a column's bare text, or returns false for a null.
    fn write_record(&self, out: &mut Vec<u8>, width: usize, value: impl Fn(&mut Vec<u8>, usize) -> bool) {
        for column in 0..width {
            if column > 0 {
                out.extend_from_slice(&self.dialect.separator);
            }
            let start = out.len();
            if value(out, column) {
                self.finish_value(out, start, column == 0);
            } else {
                out.extend_from_slice(&self.null);
                // Readers pass over a blank line, which would lose the row.
                let is_blank = width == 1 && self.null.is_empty();
                if is_blank || self.quotes_all && !self.dialect.is_open_csv {
                    self.quote(out, start);
                }
            }
        }
    }

    /// Trims and quotes the value that begins at `start`.
    fn finish_value(&self, out: &mut Vec<u8>, start: usize, is_first: bool) {
        let Dialect { separator, comment, trim_start, trim_end, .. } = &self.dialect;
        if *trim_end {
            out.truncate(out.len() - out[start..].iter().rev().take_while(|&&byte| byte <= b' ').count());
        }
        if *trim_start && out.get(start).is_some_and(|&byte| byte <= b' ') {
            out.drain(start..start + out[start..].iter().take_while(|&&byte| byte <= b' ').count());
        }
        let value = &out[start..];
        if value.is_empty() {
            out.extend_from_slice(&self.empty);
        } else if self.quotes_all
            || value.iter().any(|&byte| self.is_special[usize::from(byte)])
            || separator.len() > 1 && memchr::memmem::find(value, separator).is_some()
            || is_first && (Some(value[0]) == *comment || trim_java(value).is_empty())
        {
            self.quote(out, start);
        }
    }

    fn quote(&self, out: &mut Vec<u8>, start: usize) {
        let Some(quote) = self.dialect.quote else { return };
        let value = out.split_off(start);
        out.push(quote);
        for byte in value {
            let escape = self.dialect.escape.filter(|&escape| byte == quote || byte == escape);
            out.extend(escape.map(|escape| if self.dialect.is_open_csv { byte } else { escape }));
            out.push(byte);
        }
        out.push(quote);
    }
}

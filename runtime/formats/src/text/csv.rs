//! CSV files.

use firesteel_diagnostic::{Error, Result};
use firesteel_physical::Flow;
use firesteel_text::csv::{Dialect, Flaw, Reader, Records, column_names};
use firesteel_text::{Mode, Options};
use firesteel_types::{DataType, Field, Settings};
use firesteel_vector::BATCH_ROWS;

use super::blocks::{Block, Framing, Input};
use super::problem::{Cause, Problem, find_non_utf8};
use super::{Decoded, Take, TextFormat, TextReader, Wanted};
use crate::listing::DataFile;

pub(crate) struct Csv {
    layout: Layout,
    reader: Reader,
    infers_types: bool,
    /// Whether a short record is bad too.
    checks_width: bool,
    header_check: HeaderCheck,
}

/// Columns are read by position, whatever the header says.
#[derive(Clone, Copy)]
enum HeaderCheck {
    None,
    /// No column's name stands above another column.
    Order,
    Exact,
}

/// How to find the records, before any is converted.
pub(super) struct Layout {
    dialect: Dialect,
    skipped_rows: usize,
    has_header: bool,
}

impl Layout {
    pub(super) fn new(options: &Options) -> Result<Self> {
        Ok(Self {
            dialect: Dialect::for_reading(options)?,
            skipped_rows: options.count("skipRows")?.unwrap_or(0),
            has_header: options.flag("header", false)?,
        })
    }

    pub(super) fn framing(&self) -> Framing {
        Framing { line_ends: self.dialect.line_ends(), is_splittable: !self.dialect.is_multi_line() }
    }

    /// The records of a block, past the file's skipped rows, and holding its header if it has one. `None` if the block
    /// ends before those do.
    fn start<'a>(&self, block: &Block<'a>) -> Option<Records<'a>> {
        let mut records = Records::new(block.text);
        if block.is_first {
            for count in [self.skipped_rows, usize::from(self.has_header)] {
                records.advance(&self.dialect, count, block.is_last);
                if records.len() < count && !block.is_last {
                    return None;
                }
            }
        }
        Some(records)
    }

    /// Calls `inspect` with up to `count` of the file's first records, the header among them.
    pub(super) fn sample<T>(
        &self,
        input: &Input,
        file: &DataFile,
        count: usize,
        inspect: impl Fn(&Block<'_>, &Records<'_>) -> T,
    ) -> Result<Option<T>> {
        let mut result = None;
        input.read(file, &input.splits(std::slice::from_ref(file))[0], &mut |block| {
            let mut records = Records::new(block.text);
            records.advance(&self.dialect, self.skipped_rows, block.is_last);
            records.advance(&self.dialect, count, block.is_last);
            result = (!records.is_empty()).then(|| inspect(block, &records));
            Ok(records.is_empty().then_some(0))
        })?;
        Ok(result)
    }
}

impl Csv {
    pub(crate) fn new(options: &Options, settings: &Settings) -> Result<Self> {
        Ok(Self {
            layout: Layout::new(options)?,
            reader: Reader::new(options, settings)?.refusing_serial_dates(options.get("mode").is_none()),
            infers_types: options.flag("inferSchema", false)?,
            checks_width: options.flag("checkFields", false)?,
            header_check: match (
                options.flag("enforceSchema", true)?,
                options.get("enforceSchema").or(options.get("mode")),
            ) {
                (false, _) => HeaderCheck::Exact,
                (true, None) => HeaderCheck::Order,
                (true, Some(_)) => HeaderCheck::None,
            },
        })
    }

    fn check_header(&self, block: &Block<'_>, header: &Records<'_>, fields: &[Field]) -> Result<()> {
        let names = column_names(header, true);
        let is_named = |name: &str, field: &Field| name.trim().eq_ignore_ascii_case(&field.name);
        let mut strays =
            names.iter().enumerate().filter(|&(at, name)| !fields.get(at).is_some_and(|field| is_named(name, field)));
        let is_fine = match self.header_check {
            HeaderCheck::None => true,
            HeaderCheck::Order => {
                strays.all(|(_, name)| name.starts_with("_c") || !fields.iter().any(|field| is_named(name, field)))
            }
            HeaderCheck::Exact => strays.next().is_none() && names.len() == fields.len(),
        };
        if is_fine {
            return Ok(());
        }
        let expected: Vec<_> = fields.iter().map(|field| &*field.name).collect();
        let message = format!(
            "The header of {} is {}, but the table's columns are {}.",
            block.file.place,
            names.join(", "),
            expected.join(", ")
        );
        let help =
            "Columns are read by position. Declare them in the header's order, or add the option enforceSchema 'true'.";
        Err(Error::new("FAILED_READ_FILE.NO_HINT", message).with_help(help))
    }

    /// What is wrong with a record as a whole. Spark's modes mind any wrong number of fields, but no odd quoting.
    fn shape_problem<'a>(&self, records: &Records<'_>, row: usize, wanted: &Wanted) -> Option<Cause<'a>> {
        let (found, expected) = (records.width(row), wanted.fields.len());
        match (wanted.mode, records.flaw(row)) {
            (None, Some(Flaw::DoubledQuote)) => Some(Cause::DoubledQuote),
            (None, Some(Flaw::UnclosedQuote)) => {
                Some(Cause::UnclosedQuote { is_multi_line: self.layout.dialect.is_multi_line() })
            }
            (None, None) if self.checks_width => (found != expected).then_some(Cause::FieldCount { found, expected }),
            (None, None) if self.layout.dialect.ignores_extra_fields() => None,
            (None, None)
                if (expected..found)
                    .all(|extra| records.field(row, extra).is_some_and(|(value, _)| value.is_empty())) =>
            {
                None
            }
            // Spark does not count fields when it reads only some of them.
            (Some(Mode::DropMalformed | Mode::FailFast), _) if wanted.columns.len() < expected => None,
            _ => (found != expected).then_some(Cause::FieldCount { found, expected }),
        }
    }
}

impl TextFormat for Csv {
    fn framing(&self) -> Framing {
        self.layout.framing()
    }

    fn infer(text: &TextReader<Self>, files: &[DataFile]) -> Result<Vec<Field>> {
        let Self { layout, reader, infers_types, .. } = &text.format;
        let names = |block: &Block<'_>, first: &Records<'_>| {
            let record = &block.text[first.bytes(0)];
            match find_non_utf8(block, &[record]).filter(|_| text.mode.is_none()) {
                Some(problem) => Err(problem.error(block, record, true)),
                None => Ok(column_names(first, layout.has_header)),
            }
        };
        let names = files.iter().find_map(|file| layout.sample(&text.input, file, 1, names).transpose());
        let names = names.unwrap_or(Ok(Ok(Vec::new())))??;
        let mut types = vec![DataType::Null; names.len()];
        let widen = |types: &mut Vec<DataType>, block: &Block<'_>| {
            let Some(mut records) = layout.start(block) else { return Ok(0) };
            loop {
                records.advance(&layout.dialect, BATCH_ROWS, block.is_last);
                if records.is_empty() {
                    return Ok(records.consumed());
                }
                reader.widen(&records, types);
            }
        };
        for part in text.fold_blocks(if *infers_types { files } else { &[] }, || types.clone(), widen)? {
            types = types.iter().zip(&part).map(|(a, b)| Reader::common_type(a, b)).collect();
        }
        let field = |(name, inferred)| {
            Field::new(name, if inferred == DataType::Null { DataType::String } else { inferred }, true)
        };
        Ok(names.into_iter().zip(types).map(field).collect())
    }

    fn decode(&self, block: &Block<'_>, wanted: &Wanted, take: Take<'_>) -> Result<Option<usize>> {
        let Some(mut records) = self.layout.start(block) else { return Ok(Some(0)) };
        if self.layout.has_header && !records.is_empty() {
            self.check_header(block, &records, &wanted.fields)?;
        }
        loop {
            records.advance(&self.layout.dialect, wanted.batch_rows, block.is_last);
            if records.is_empty() {
                return Ok(Some(records.consumed()));
            }
            let shape_problem = |row| self.shape_problem(&records, row, wanted).map(|cause| Problem { row, cause });
            let mut problems: Vec<_> = (0..records.len()).filter_map(shape_problem).collect();
            let read = |&column: &usize| {
                let (Field { name, data_type, .. }, mut misfits) = (&wanted.fields[column], Vec::new());
                let values = self.reader.read(&records, column, data_type, &mut misfits);
                problems.extend(misfits.into_iter().map(|row| {
                    let value = records.field(row, column).map_or(&[][..], |(value, _)| value);
                    Problem {
                        row,
                        cause: Cause::Misfit { is_csv: true, column: (**name).into(), value, expected: data_type },
                    }
                }));
                values
            };
            let columns = wanted.columns.iter().map(read).collect();
            let texts: Vec<_> = (0..records.len()).map(|row| &block.text[records.bytes(row)]).collect();
            if take(Decoded { records: &texts, columns, problems })? == Flow::Stop {
                return Ok(None);
            }
        }
    }
}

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

/// How many records the separator and the escape character are judged by.
const SAMPLED_RECORDS: usize = 1000;

pub(crate) struct Csv {
    layout: Layout,
    reader: Reader,
    infers_types: bool,
    checks_header: bool,
}

/// How to find the records, before any is converted.
struct Layout {
    dialect: Dialect,
    skipped_rows: usize,
    has_header: bool,
}

impl Layout {
    fn new(options: &Options) -> Result<Self> {
        Ok(Self {
            dialect: Dialect::for_reading(options)?,
            skipped_rows: options.count("skipRows")?.unwrap_or(0),
            has_header: options.flag("header", false)?,
        })
    }

    fn framing(&self) -> Framing {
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
    fn sample<T>(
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
            reader: Reader::new(options, settings)?,
            infers_types: options.flag("inferSchema", false)?,
            checks_header: !options.flag("enforceSchema", true)?,
        })
    }

    fn check_header(&self, block: &Block<'_>, header: &Records<'_>, fields: &[Field]) -> Result<()> {
        let names = column_names(header, true);
        if names.len() == fields.len()
            && names.iter().zip(fields).all(|(name, field)| name.eq_ignore_ascii_case(&field.name))
        {
            return Ok(());
        }
        let expected: Vec<_> = fields.iter().map(|field| &*field.name).collect();
        let message = format!(
            "The header of {} is {}, but the table's columns are {}.",
            block.path.display(),
            names.join(", "),
            expected.join(", ")
        );
        Err(Error::new("FAILED_READ_FILE.NO_HINT", message))
    }

    /// What is wrong with a record as a whole. Spark's modes mind any wrong number of fields, but no odd quoting.
    fn shape_problem<'a>(&self, records: &Records<'_>, row: usize, wanted: &Wanted) -> Option<Cause<'a>> {
        let (found, expected) = (records.width(row), wanted.fields.len());
        match (wanted.mode, records.flaw(row)) {
            (None, Some(Flaw::DoubledQuote)) => Some(Cause::DoubledQuote),
            (None, Some(Flaw::UnclosedQuote)) => {
                Some(Cause::UnclosedQuote { is_multi_line: self.layout.dialect.is_multi_line() })
            }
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
        if self.checks_header && !records.is_empty() {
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
                    Problem { row, cause: Cause::Misfit { column: (**name).into(), value, expected: data_type } }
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

/// The options that were not given and that `file` plainly needs: another separator than the comma, and the quote as
/// its own escape, as spreadsheets write it.
pub(crate) fn detect_csv_options(
    file: &DataFile,
    options: &Options,
    declared: Option<&Vec<Field>>,
) -> Result<Vec<(&'static str, String)>> {
    #[derive(Clone, Copy, Default)]
    struct Sample {
        first_width: usize,
        is_consistent: bool,
        doubles_quotes: bool,
    }
    let sample = |more: &[(&str, &str)]| -> Result<Sample> {
        let options: Options = options.iter().chain(more.iter().copied()).collect();
        let layout = Layout::new(&options)?;
        let inspect = |_: &Block<'_>, records: &Records<'_>| Sample {
            first_width: records.width(0),
            is_consistent: (0..records.len()).filter(|&row| records.width(row) == records.width(0)).count() * 2
                > records.len(),
            doubles_quotes: (0..records.len()).any(|row| records.flaw(row) == Some(Flaw::DoubledQuote)),
        };
        Ok(layout.sample(&Input::new(&options, layout.framing())?, file, SAMPLED_RECORDS, inspect)?.unwrap_or_default())
    };
    let (mut detected, mut chosen) = (Vec::new(), sample(&[])?);
    let declared = declared.map(Vec::len);
    let has_header = options.flag("header", false)?;
    let commas_fail =
        declared.map_or(has_header && chosen.first_width == 1, |count| count > 1 && chosen.first_width != count);
    if commas_fail && options.get("sep").or(options.get("delimiter")).is_none() {
        for separator in [";", "\t", "|"] {
            let other = sample(&[("sep", separator)])?;
            if other.is_consistent && declared.map_or(other.first_width > 1, |count| other.first_width == count) {
                (detected, chosen) = (vec![("sep", separator)], other);
                break;
            }
        }
    }
    if chosen.doubles_quotes && options.get("escape").is_none() && options.get("mode").is_none() {
        detected.push(("escape", options.get("quote").unwrap_or("\"")));
    }
    Ok(detected.into_iter().map(|(key, value)| (key, value.to_owned())).collect())
}

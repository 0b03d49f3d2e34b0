//! Hive's delimited text files.

use firesteel_diagnostic::{Error, Result};
use firesteel_physical::Flow;
use firesteel_text::Options;
use firesteel_text::hive::Delimited;
use firesteel_types::{Field, Settings};

use super::blocks::{Block, Framing};
use super::problem::{Cause, Problem};
use super::{Take, TextFormat, TextReader, Wanted, in_batches};
use crate::listing::DataFile;

pub(crate) struct HiveText {
    delimited: Delimited,
    header_lines: usize,
}

impl HiveText {
    pub(crate) fn new(options: &Options, settings: &Settings) -> Result<Self> {
        options.refuse_unless_default(&[("skip.footer.line.count", "0")])?;
        Ok(Self {
            delimited: Delimited::new(options, settings)?,
            header_lines: options.count("skip.header.line.count")?.unwrap_or(0),
        })
    }
}

impl TextFormat for HiveText {
    fn framing(&self) -> Framing {
        Framing { line_ends: *b"\n\n", is_splittable: true }
    }

    fn infer(_: &TextReader<Self>, _: &[DataFile]) -> Result<Vec<Field>> {
        Err(Error::new("UNABLE_TO_INFER_SCHEMA", "Hive text files do not name their columns. Declare them."))
    }

    fn decode(&self, block: &Block<'_>, wanted: &Wanted, take: Take<'_>) -> Result<Option<usize>> {
        let skipped = if block.is_first { self.header_lines } else { 0 };
        if !block.is_last && block.lines().take(skipped).count() < skipped {
            return Ok(Some(0));
        }
        let flow = in_batches(block.lines().skip(skipped), wanted, take, |records, problems| {
            let mut report = |column: usize, row, value| {
                let Field { name, data_type, .. } = &wanted.fields[column];
                problems.push(Problem {
                    row,
                    cause: Cause::Misfit { is_csv: false, column: (**name).into(), value, expected: data_type },
                });
            };
            self.delimited.read(records, &wanted.fields, &wanted.columns, &mut report)
        })?;
        Ok((flow == Flow::Continue).then_some(block.text.len()))
    }
}

//! The `text` format: one string for each line, or for each file.

use std::sync::Arc;

use arrow_array::{ArrayRef, StringViewArray};
use firesteel_diagnostic::Result;
use firesteel_physical::Flow;
use firesteel_text::Options;
use firesteel_types::{DataType, Field};

use super::blocks::{Block, Framing};
use super::{Take, TextFormat, TextReader, Wanted, in_batches};
use crate::listing::DataFile;

pub(crate) struct Lines {
    line_end: u8,
    is_whole: bool,
}

impl Lines {
    pub(crate) fn new(options: &Options) -> Result<Self> {
        let line_end = match options.get("lineSep").map(str::as_bytes) {
            None | Some(b"\r\n") => b'\n',
            Some(&[byte]) => byte,
            Some(_) => return Err(options.invalid("lineSep", "one ASCII character")),
        };
        Ok(Self { line_end, is_whole: options.flag("wholetext", false)? })
    }
}

impl TextFormat for Lines {
    fn framing(&self) -> Framing {
        Framing { line_ends: [self.line_end; 2], is_splittable: !self.is_whole }
    }

    fn infer(_: &TextReader<Self>, _: &[DataFile]) -> Result<Vec<Field>> {
        Ok(vec![Field::new("value", DataType::String, true)])
    }

    fn decode(&self, block: &Block<'_>, wanted: &Wanted, take: Take<'_>) -> Result<Option<usize>> {
        if self.is_whole && !block.is_last {
            return Ok(Some(0));
        }
        let records = if self.is_whole { vec![block.text] } else { block.lines().collect() };
        let flow = in_batches(records.into_iter(), wanted, take, |records, _| {
            let column = |_| {
                Arc::new(StringViewArray::from_iter_values(records.iter().map(|line| String::from_utf8_lossy(line))))
                    as ArrayRef
            };
            wanted.columns.iter().map(column).collect()
        })?;
        Ok((flow == Flow::Continue).then_some(block.text.len()))
    }
}

//! JSON Lines files, and whole JSON documents under the option `multiLine`.

use firesteel_diagnostic::Result;
use firesteel_physical::Flow;
use firesteel_text::json::syntax::{Kind, elements, kind, skip_space, split_value};
use firesteel_text::json::{Misfit, Reader, Shape};
use firesteel_text::{Mode, Options};
use firesteel_types::{DataType, Field, Settings};

use super::blocks::{Block, Framing};
use super::problem::{Cause, Problem};
use super::{Take, TextFormat, TextReader, Wanted, in_batches};
use crate::listing::DataFile;

pub(crate) struct Json {
    reader: Reader,
    is_multi_line: bool,
}

impl Json {
    pub(crate) fn new(options: &Options, settings: &Settings) -> Result<Self> {
        if !matches!(options.get("lineSep"), None | Some("\n" | "\r\n" | "\r")) {
            options.refuse_unless_default(&[("lineSep", "\n")])?;
        }
        Ok(Self { reader: Reader::new(options, settings)?, is_multi_line: options.flag("multiLine", false)? })
    }

    /// What should each be one object: a line or a document, or each element if that is an array.
    fn records<'a>(&self, block: &'a Block<'_>) -> Vec<&'a [u8]> {
        let mut records = Vec::new();
        let mut add = |text: &'a [u8]| {
            let before = records.len();
            let is_array = text.starts_with(b"[")
                && elements(text, |element| records.push(element)).is_some_and(|rest| skip_space(rest).is_empty());
            if !is_array {
                records.truncate(before);
                records.extend(Some(text).filter(|text| !text.is_empty()));
            }
        };
        if self.is_multi_line {
            add(skip_space(block.text));
        } else {
            block.lines().map(skip_space).for_each(add);
        }
        records
    }

    fn needs_more(&self, block: &Block<'_>) -> bool {
        self.is_multi_line && !block.is_last
    }
}

impl TextFormat for Json {
    fn framing(&self) -> Framing {
        Framing { line_ends: *b"\n\r", is_splittable: !self.is_multi_line }
    }

    fn infer(text: &TextReader<Self>, files: &[DataFile]) -> Result<Vec<Field>> {
        let json = &text.format;
        let corrupt_record = format!("{{{:?}: \"text\"}}", text.corrupt_column);
        let add = |shape: &mut Shape, block: &Block<'_>| {
            if json.needs_more(block) {
                return Ok(0);
            }
            for record in json.records(block) {
                match (split_value(record).filter(|(value, _)| kind(value) == Kind::Object), text.mode) {
                    (Some((object, _)), _) => shape.add(object, &json.reader),
                    (None, Some(Mode::Permissive)) => shape.add(corrupt_record.as_bytes(), &json.reader),
                    (None, Some(Mode::DropMalformed)) => {}
                    (None, mode) => {
                        return Err(Problem { row: 0, cause: Cause::NotJsonObject }.error(
                            block,
                            record,
                            mode.is_none(),
                        ));
                    }
                }
            }
            Ok(block.text.len())
        };
        let mut shape = Shape::Unknown;
        text.fold_blocks(files, Shape::default, add)?.into_iter().for_each(|part| shape.merge(part));
        Ok(if let Some(DataType::Struct(fields)) = shape.data_type() { fields.to_vec() } else { Vec::new() })
    }

    fn decode(&self, block: &Block<'_>, wanted: &Wanted, take: Take<'_>) -> Result<Option<usize>> {
        if self.needs_more(block) {
            return Ok(Some(0));
        }
        let fields: Vec<_> = wanted.columns.iter().map(|&column| &wanted.fields[column]).collect();
        let flow = in_batches(self.records(block).into_iter(), wanted, take, |records, problems| {
            let mut misfits = Vec::new();
            let columns =
                self.reader.read_objects(&records.iter().copied().map(Some).collect::<Vec<_>>(), &fields, &mut misfits);
            problems.extend(misfits.into_iter().map(problem));
            columns
        })?;
        Ok((flow == Flow::Continue).then_some(block.text.len()))
    }
}

fn problem(Misfit { row, mut path, text, expected }: Misfit<'_>) -> Problem<'_> {
    path.reverse();
    let cause = expected.map_or(Cause::NotJsonObject, |expected| Cause::Misfit {
        is_csv: false,
        column: path.join(".").into(),
        value: text,
        expected,
    });
    Problem { row, cause }
}

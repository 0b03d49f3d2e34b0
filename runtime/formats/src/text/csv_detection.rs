//! Looking at the start of a CSV file for what its options leave out.

use firesteel_diagnostic::{Error, Result};
use firesteel_text::Options;
use firesteel_text::csv::{Flaw, Records};
use firesteel_types::Field;

use super::blocks::{Block, Input};
use super::csv::Layout;
use crate::listing::DataFile;

const SAMPLED_RECORDS: usize = 1000;
const MAX_TITLE_RECORDS: usize = 20;
const SEPARATORS: [&str; 3] = [";", "\t", "|"];

#[derive(Default)]
struct Sample {
    first_width: usize,
    /// Most records are as wide as the first.
    is_consistent: bool,
    doubles_quotes: bool,
    /// How many records come before the one that looks like the header, and its line.
    title: Option<(usize, u64)>,
}

/// The options that were not given and that `file` plainly needs: another separator than the comma, and the quote as
/// its own escape, as spreadsheets write it. A title above the header is an error.
pub(crate) fn detect_csv_options(
    file: &DataFile,
    options: &Options,
    declared: Option<&[Field]>,
) -> Result<Vec<(&'static str, String)>> {
    let sample = |separator: Option<&str>| -> Result<Sample> {
        let options: Options = options.iter().chain(separator.map(|separator| ("sep", separator))).collect();
        let layout = Layout::new(&options)?;
        let inspect = |block: &Block<'_>, records: &Records<'_>| Sample {
            first_width: records.width(0),
            is_consistent: count_as_wide(records, 0) * 2 > records.len(),
            doubles_quotes: (0..records.len()).any(|row| records.flaw(row) == Some(Flaw::DoubledQuote)),
            title: late_header(records, declared).map(|row| (row, block.line_of(&block.text[records.bytes(row)]))),
        };
        Ok(layout.sample(&Input::new(&options, layout.framing())?, file, SAMPLED_RECORDS, inspect)?.unwrap_or_default())
    };
    let (mut detected, mut chosen) = (Vec::new(), sample(None)?);
    let (has_header, is_strict) = (options.flag("header", false)?, options.get("mode").is_none());
    let width = declared.map(<[_]>::len);
    let commas_fail =
        width.map_or(has_header && chosen.first_width == 1, |width| width > 1 && chosen.first_width != width);
    for separator in
        SEPARATORS.into_iter().filter(|_| commas_fail && options.get("sep").or(options.get("delimiter")).is_none())
    {
        let other = sample(Some(separator))?;
        if other.is_consistent && width.map_or(other.first_width > 1, |width| other.first_width == width) {
            (detected, chosen) = (vec![("sep", separator)], other);
            break;
        }
        chosen.title = chosen.title.or(other.title);
    }
    if let Some((above, line)) = chosen.title.filter(|_| has_header && is_strict && options.get("skipRows").is_none()) {
        let message = format!("{} starts with a title: its header seems to be on line {line}.", file.place);
        let help = format!("Add the option skipRows '{above}', or skipRows '0' if the first line is the header.");
        return Err(Error::new("MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION", message).with_help(help));
    }
    if chosen.doubles_quotes && is_strict && options.get("escape").is_none() {
        detected.push(("escape", options.get("quote").unwrap_or("\"")));
    }
    Ok(detected.into_iter().map(|(key, value)| (key, value.to_owned())).collect())
}

fn count_as_wide(records: &Records<'_>, record: usize) -> usize {
    (0..records.len()).filter(|&row| records.width(row) == records.width(record)).count()
}

/// A record after the first that is plainly the header: it has the declared names, or else it is the first that is
/// filled in, below one that holds little.
fn late_header(records: &Records<'_>, declared: Option<&[Field]>) -> Option<usize> {
    let cells = |row| {
        (0..records.width(row)).filter_map(move |column| records.field(row, column)).map(|(cell, _)| cell.trim_ascii())
    };
    let filled = |row| cells(row).filter(|cell| !cell.is_empty()).count();
    let is_header = |&row: &usize| match declared {
        Some(fields) => {
            fields.len() > 1
                && records.width(row) == fields.len()
                && cells(row).zip(fields).all(|(cell, field)| cell.eq_ignore_ascii_case(field.name.as_bytes()))
        }
        None => filled(row) == records.width(row) && count_as_wide(records, row) * 2 > records.len(),
    };
    let header = (0..records.len().min(MAX_TITLE_RECORDS)).find(is_header).filter(|&row| row > 0)?;
    (declared.is_some() || filled(0) * 2 < records.width(header)).then_some(header)
}

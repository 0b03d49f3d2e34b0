//! What can be wrong with a record, and how it is told.

use std::borrow::Cow;

use firesteel_diagnostic::Error;
use firesteel_types::DataType;

use super::blocks::Block;

const MAX_QUOTED_CHARACTERS: usize = 60;

pub(crate) struct Problem<'a> {
    pub row: usize,
    pub cause: Cause<'a>,
}

pub(crate) enum Cause<'a> {
    /// The options that can mend one are those of CSV if it `is_csv`.
    Misfit {
        is_csv: bool,
        column: Cow<'a, str>,
        value: &'a [u8],
        expected: &'a DataType,
    },
    FieldCount {
        found: usize,
        expected: usize,
    },
    UnclosedQuote {
        is_multi_line: bool,
    },
    DoubledQuote,
    NotUtf8,
    NotJsonObject,
}

impl Problem<'_> {
    /// `is_by_default` says that no `mode` asked for this error.
    pub(super) fn error(&self, block: &Block<'_>, record: &[u8], is_by_default: bool) -> Error {
        let (what, remedy) = match &self.cause {
            Cause::Misfit { is_csv, column, value, expected } => (
                format!("column `{column}` has the value {}, which is not a valid {}", quote(value), expected.sql()),
                match expected {
                    _ if *is_csv && value.eq_ignore_ascii_case(column.as_bytes()) => {
                        "If this line names the columns, add the option header 'true'. "
                    }
                    DataType::Date => "The option dateFormat says how dates are written, such as 'dd/MM/yyyy'. ",
                    DataType::Timestamp => "The option timestampFormat says how timestamps are written. ",
                    DataType::TimestampNtz => "The option timestampNTZFormat says how timestamps are written. ",
                    _ if !is_csv => "",
                    _ if value.trim_ascii() != *value => {
                        "The options ignoreLeadingWhiteSpace and ignoreTrailingWhiteSpace trim values. "
                    }
                    _ if value.contains(&b',') => "A number must have a decimal point, not a comma. ",
                    _ if !value.iter().any(u8::is_ascii_digit) => {
                        "If it stands for a missing value, name it in the option nullValue. "
                    }
                    _ => "",
                },
            ),
            Cause::FieldCount { found, expected } => (
                format!("the record {} has {found} fields, but the table has {expected}", quote(record)),
                "Check the option sep. If there is a title above the header, pass over it with skipRows. ",
            ),
            Cause::UnclosedQuote { is_multi_line } => (
                format!("a quote in the record {} is never closed", quote(record)),
                if *is_multi_line {
                    ""
                } else {
                    "If quoted values hold line breaks, add the option multiLine 'true'. "
                },
            ),
            Cause::DoubledQuote => (
                format!("the record {} doubles a quote, which is not the escape character", quote(record)),
                "Add the option escape '\"'. ",
            ),
            Cause::NotUtf8 => (
                format!("the record {} is not UTF-8 text", quote(record)),
                "Name the file's character set, as in the option encoding 'ISO-8859-1'. ",
            ),
            Cause::NotJsonObject => (
                format!("{} is not one JSON object", quote(record)),
                "If the file's objects span several lines, add the option multiLine 'true'. ",
            ),
        };
        let message = format!("{}, line {}: {what}.", block.file.place, block.line_of(record));
        let lenient = if is_by_default {
            "The option mode 'PERMISSIVE' reads on as Spark does, with NULL for what does not fit."
        } else {
            ""
        };
        let error = Error::new("MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION", message);
        Some(format!("{remedy}{lenient}")).filter(|help| !help.is_empty()).into_iter().fold(error, Error::with_help)
    }
}

/// The first of some records of `block` that is not UTF-8. Spark would read it with replacement characters.
pub(super) fn find_non_utf8<'a>(block: &Block<'_>, records: &[&[u8]]) -> Option<Problem<'a>> {
    let last = records.last()?;
    let span = &block.text[block.position_of(records[0])..block.position_of(last) + last.len()];
    simdutf8::basic::from_utf8(span).err()?;
    Some(Problem { row: records.iter().position(|record| str::from_utf8(record).is_err())?, cause: Cause::NotUtf8 })
}

fn quote(text: &[u8]) -> String {
    let text = String::from_utf8_lossy(&text[..text.len().min(4 * MAX_QUOTED_CHARACTERS + 4)]);
    let visible = |c: char| if c.is_control() { c.escape_debug().to_string() } else { c.to_string() };
    let start: String = text.chars().take(MAX_QUOTED_CHARACTERS).map(visible).collect();
    format!("'{start}{}'", if text.chars().count() > MAX_QUOTED_CHARACTERS { "..." } else { "" })
}

//! Results as text.

use std::io::{self, Write};

use firesteel_functions::TextStyle;
use firesteel_text::{Options, json};
use firesteel_vector::{Batch, Vector};
use unicode_width::UnicodeWidthStr;

use crate::Rows;
use crate::rows::Listing;

const MIN_COLUMN_WIDTH: usize = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum OutputFormat {
    /// As Spark's show(), with every row and whole values.
    #[default]
    Table,
    /// As spark-sql prints: no header, tabs between values.
    Tsv,
    /// RFC 4180, with a header. NULL is an empty field.
    Csv,
    /// One object on each line.
    Json,
}

impl Rows {
    pub fn write(&self, format: OutputFormat, out: &mut dyn Write) -> io::Result<()> {
        match format {
            OutputFormat::Table => out.write_all(self.show(usize::MAX, Some(usize::MAX)).as_bytes()),
            OutputFormat::Tsv if self.listing != Listing::Plain => {
                self.texts().try_for_each(|row| writeln!(out, "{}", row.join("\t")))
            }
            OutputFormat::Tsv => self.write_batches(out, |batch, text| self.delimited(batch, b'\t', |_, _| {}, text)),
            OutputFormat::Csv => {
                let mut header = Vec::new();
                for field in self.fields.iter() {
                    let start = header.len();
                    header.extend(field.name.bytes());
                    quote_csv(&mut header, start);
                    header.push(b',');
                }
                header.last_mut().into_iter().for_each(|comma| *comma = b'\n');
                out.write_all(&header)?;
                self.write_batches(out, |batch, text| self.delimited(batch, b',', quote_csv, text))
            }
            OutputFormat::Json => {
                let options = Options::from_iter([("ignoreNullFields", "false")]);
                let writer = json::Writer::new(&options, &self.settings).map_err(io::Error::other)?;
                self.write_batches(out, |batch, text| {
                    let columns: Vec<_> = batch.columns.iter().map(Vector::flatten).collect();
                    for row in 0..batch.rows {
                        writer.write_object(text, &columns, &self.fields, row);
                        text.push(b'\n');
                    }
                })
            }
        }
    }

    fn write_batches(&self, out: &mut dyn Write, encode: impl Fn(&Batch, &mut Vec<u8>)) -> io::Result<()> {
        let mut text = Vec::new();
        self.batches.iter().try_for_each(|batch| {
            text.clear();
            encode(batch, &mut text);
            out.write_all(&text)
        })
    }

    /// `finish` is given the text and where the value that was just written starts.
    fn delimited(&self, batch: &Batch, separator: u8, finish: impl Fn(&mut Vec<u8>, usize), text: &mut Vec<u8>) {
        let writers = self.writers(batch, TextStyle::SparkSql);
        for row in 0..batch.rows {
            for (column, writer) in writers.iter().enumerate() {
                text.extend((column > 0).then_some(separator));
                if separator == b'\t' || !writer.is_null(row) {
                    let start = text.len();
                    writer.write(row, text);
                    finish(text, start);
                }
            }
            text.push(b'\n');
        }
    }

    /// Spark's table of the first `limit` rows. Cut to `max_characters`, values are aligned right; uncut, left.
    pub(crate) fn show(&self, limit: usize, max_characters: Option<usize>) -> String {
        let cell = |text: &str| {
            let text = escape_controls(text);
            match max_characters {
                Some(max) if text.chars().count() > max => text.chars().take(max - 3).chain("...".chars()).collect(),
                _ => text,
            }
        };
        let header = self.fields.iter().map(|field| escape_controls(&field.name)).collect();
        let body =
            self.styled_texts(TextStyle::Show).take(limit).map(|row| row.iter().map(|text| cell(text)).collect());
        let lines: Vec<Vec<String>> = std::iter::once(header).chain(body).collect();
        let width = |column: usize| lines.iter().map(|line| line[column].width()).fold(MIN_COLUMN_WIDTH, usize::max);
        let widths: Vec<_> = (0..self.fields.len()).map(width).collect();

        let rule = format!("+{}+\n", widths.iter().map(|&width| "-".repeat(width)).collect::<Vec<_>>().join("+"));
        let mut table = rule.clone();
        for (index, line) in lines.iter().enumerate() {
            let padded = line.iter().zip(&widths).map(|(text, width)| {
                let padding = " ".repeat(width - text.width());
                if max_characters.is_some() { padding + text } else { format!("{text}{padding}") }
            });
            table += &format!("|{}|\n{}", padded.collect::<Vec<_>>().join("|"), if index == 0 { &rule } else { "" });
        }
        table += &rule;
        if self.len() > limit {
            table += &format!("only showing top {limit} {}\n", if limit == 1 { "row" } else { "rows" });
        }
        table
    }
}

/// Spark's escapes, and any other control character too, so that a value cannot command the terminal.
fn escape_controls(text: &str) -> String {
    text.chars().fold(String::with_capacity(text.len()), |mut escaped, character| {
        match character {
            '\u{7}' => escaped.push_str("\\a"),
            '\u{8}' => escaped.push_str("\\b"),
            '\u{b}' => escaped.push_str("\\v"),
            '\u{c}' => escaped.push_str("\\f"),
            _ if character.is_control() => escaped.extend(character.escape_debug()),
            _ => escaped.push(character),
        }
        escaped
    })
}

/// Quotes the value that begins at `start`, if it is empty or holds anything special.
fn quote_csv(text: &mut Vec<u8>, start: usize) {
    if text.len() == start || text[start..].iter().any(|byte| b",\"\r\n".contains(byte)) {
        let value = text.split_off(start);
        text.push(b'"');
        text.extend(value.into_iter().flat_map(|byte| std::iter::repeat_n(byte, 1 + usize::from(byte == b'"'))));
        text.push(b'"');
    }
}

//! Cutting CSV text into records and fields.
//!
//! One vectorized pass finds the separators and line ends. Fields are then cut by walking those positions, and only a
//! field that opens with a quote has its bytes looked at again.

use std::ops::{ControlFlow, Range};

use firesteel_vector::{pack_bits, set_positions};

use super::Dialect;

/// Marks are found this many bytes at a time, so that they stay in cache.
const WINDOW: usize = 32 * 1024;

/// A batch of records, as ranges of their text.
pub struct Records<'a> {
    text: &'a [u8],
    /// The values of quoted fields that had escapes. Their ranges continue where the text's end.
    unescaped: Vec<u8>,
    fields: Vec<Field>,
    records: Vec<Record>,
    marks: Marks,
    consumed: usize,
    /// The next record runs past the end of the text.
    is_cut_off: bool,
}

/// Small, because writing and reading these is much of the work. Texts are under 2 GiB.
#[derive(Clone, Copy)]
struct Field {
    start: u32,
    /// The top bit says that the field was quoted.
    length: u32,
}

const QUOTED: u32 = 1 << 31;

struct Record {
    bytes: Range<usize>,
    fields: Range<usize>,
    flaw: Option<Flaw>,
}

/// Quoting that Spark reads without complaint, but surely not as the file's author meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// The line ends inside quotes.
    UnclosedQuote,
    /// A quote is doubled, but the escape character is another.
    DoubledQuote,
}

struct Marks {
    positions: Vec<u32>,
    next: usize,
    window: Range<usize>,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let marks = Marks { positions: Vec::new(), next: 0, window: 0..0 };
        Self {
            text,
            unescaped: Vec::new(),
            fields: Vec::new(),
            records: Vec::new(),
            marks,
            consumed: 0,
            is_cut_off: false,
        }
    }

    /// Replaces the batch with the next `limit` records, passing over blank lines and comments. The text must end
    /// with a line. Unless it `is_last`, a multi-line record whose quotes are still open there is left unconsumed.
    pub fn advance(&mut self, dialect: &Dialect, limit: usize, is_last: bool) {
        self.unescaped.clear();
        self.fields.clear();
        self.records.clear();
        let (text, [end_a, end_b]) = (self.text, dialect.line_ends());
        while self.records.len() < limit && self.consumed < text.len() && !self.is_cut_off {
            let (start, first_field) = (self.consumed, self.fields.len());
            if text[start] == end_a || text[start] == end_b || Some(text[start]) == dialect.comment {
                self.consumed = memchr::memchr2(end_a, end_b, &text[start..]).map_or(text.len(), |end| start + end + 1);
                continue;
            }
            let (end, flaw) = self.cut_record(dialect, start);
            if flaw == Some(Flaw::UnclosedQuote) && dialect.multi_line && !is_last {
                self.is_cut_off = true;
                break;
            }
            self.consumed = text.len().min(end + 1);
            if text[start] > b' ' || text[start..end].iter().any(|&byte| byte > b' ') {
                self.records.push(Record { bytes: start..end, fields: first_field..self.fields.len(), flaw });
            }
        }
    }

    /// Returns where the record's line ends.
    #[inline]
    fn cut_record(&mut self, dialect: &Dialect, mut start: usize) -> (usize, Option<Flaw>) {
        let text = self.text;
        let mut flaw = None;
        let is_simple = dialect.separator.len() == 1 && !dialect.trim_start && !dialect.trim_end;
        loop {
            if is_simple {
                match self.cut_unquoted(dialect, start) {
                    ControlFlow::Break(line_end) => return (line_end, flaw),
                    ControlFlow::Continue(next) => start = next,
                }
            }
            while dialect.trim_start && text.get(start).is_some_and(|&byte| dialect.is_padding(byte)) {
                start += 1;
            }
            let end;
            if dialect.quote.is_some() && text.get(start).copied() == dialect.quote {
                end = self.cut_quoted(dialect, start, &mut flaw);
            } else {
                end = self.field_end(dialect, start);
                let trailing = if dialect.trim_end {
                    text[start..end].iter().rev().take_while(|&&byte| byte <= b' ').count()
                } else {
                    0
                };
                self.fields.push(Field { start: start as u32, length: (end - trailing - start) as u32 });
            }
            if text.get(end) != Some(&dialect.separator[0]) {
                return (end, flaw);
            }
            start = end + dialect.separator.len();
        }
    }

    /// Cuts fields up to the line's end, or else up to the start of one that is quoted or leaves the window.
    #[inline]
    fn cut_unquoted(&mut self, dialect: &Dialect, mut start: usize) -> ControlFlow<usize, usize> {
        let (text, separator, quote) = (self.text, dialect.separator[0], dialect.quote.map_or(u16::MAX, u16::from));
        let Marks { positions, next, window } = &mut self.marks;
        let (mut marks, base, mut fields) = (&positions[*next..], window.start, std::mem::take(&mut self.fields));
        let outcome = loop {
            let [position, rest @ ..] = marks else { break ControlFlow::Continue(start) };
            let end = base + *position as usize;
            if end < start {
                marks = rest;
                continue;
            }
            if u16::from(text[start]) == quote {
                break ControlFlow::Continue(start);
            }
            marks = rest;
            fields.push(Field { start: start as u32, length: (end - start) as u32 });
            if text[end] != separator {
                break ControlFlow::Break(end);
            }
            start = end + 1;
        };
        (*next, self.fields) = (positions.len() - marks.len(), fields);
        outcome
    }

    /// The first separator or line end from `from` on, or else the end of the text.
    #[inline]
    fn field_end(&mut self, dialect: &Dialect, from: usize) -> usize {
        loop {
            let Some(&position) = self.marks.positions.get(self.marks.next) else {
                if self.find_marks(dialect, from) { continue } else { return self.text.len() }
            };
            self.marks.next += 1;
            let at = self.marks.window.start + position as usize;
            let is_whole = || self.text[at] != dialect.separator[0] || self.text[at..].starts_with(&dialect.separator);
            if at >= from && (dialect.separator.len() == 1 || is_whole()) {
                return at;
            }
        }
    }

    /// Returns whether any text was left to search.
    fn find_marks(&mut self, dialect: &Dialect, from: usize) -> bool {
        let start = self.marks.window.end.max(from).min(self.text.len());
        let window = start..self.text.len().min(start + WINDOW);
        let (separator, [end_a, end_b]) = (dialect.separator[0], dialect.line_ends());
        let bits =
            pack_bits(&self.text[window.clone()], move |byte| (byte == separator) | (byte == end_a) | (byte == end_b));
        self.marks = Marks { positions: set_positions(&bits), next: 0, window };
        !self.marks.window.is_empty()
    }

    /// Cuts a field whose opening quote is at `open`, and returns where the field ends.
    fn cut_quoted(&mut self, dialect: &Dialect, open: usize, flaw: &mut Option<Flaw>) -> usize {
        let (text, quote, [end_a, end_b]) = (self.text, self.text[open], dialect.line_ends());
        let escape = dialect.escape.unwrap_or(quote);
        let is_line_end = |byte| !dialect.multi_line && (byte == end_a || byte == end_b);
        let unescaped_start = self.unescaped.len();
        let (mut piece_start, mut at) = (open + 1, open + 1);
        let close = loop {
            let special = text[at..].iter().position(|&byte| byte == quote || byte == escape || is_line_end(byte));
            at = special.map_or(text.len(), |found| at + found);
            match text[at..] {
                [first, second, ..]
                    if Some(first) == dialect.escape && (second == quote || second == escape)
                        || dialect.is_open_csv && [first, second] == [quote; 2] =>
                {
                    self.unescaped.extend_from_slice(&text[piece_start..at]);
                    piece_start = at + 1;
                    at += 2;
                }
                [first, ..] if first == escape && first != quote => at += 1,
                _ => break at,
            }
        };
        let is_closed = text.get(close) == Some(&quote);
        let end = self.field_end(dialect, close);
        let is_clean = !is_closed || text[close + 1..end].iter().all(|&byte| byte <= b' ');
        let value = if !is_clean {
            // Spark then takes the quotes to be part of the value.
            *flaw = flaw.or((text[close + 1] == quote).then_some(Flaw::DoubledQuote));
            open..end
        } else if piece_start == open + 1 {
            piece_start..close
        } else {
            self.unescaped.extend_from_slice(&text[piece_start..close]);
            text.len() + unescaped_start..text.len() + self.unescaped.len()
        };
        if !is_closed {
            *flaw = Some(Flaw::UnclosedQuote);
        }
        self.fields.push(Field { start: value.start as u32, length: value.len() as u32 | QUOTED });
        end
    }

    /// How much of the text this batch and those before it cover.
    pub fn consumed(&self) -> usize {
        self.consumed
    }

    pub fn len(&self) -> usize {
        self.records.len()
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    /// Where a record is in the text.
    pub fn bytes(&self, record: usize) -> Range<usize> {
        self.records[record].bytes.clone()
    }

    pub fn flaw(&self, record: usize) -> Option<Flaw> {
        self.records[record].flaw
    }

    pub fn width(&self, record: usize) -> usize {
        self.records[record].fields.len()
    }

    /// A field's value, and whether it was quoted. `None` if the record has too few fields.
    #[inline(always)]
    pub fn field(&self, record: usize, column: usize) -> Option<(&[u8], bool)> {
        let fields = &self.records[record].fields;
        let Field { start, length } = self.fields[Some(fields.start + column).filter(|&at| at < fields.end)?];
        let (start, end) = (start as usize, (start + (length & !QUOTED)) as usize);
        let value = self
            .text
            .get(start..end)
            .unwrap_or_else(|| &self.unescaped[start - self.text.len()..end - self.text.len()]);
        Some((value, length & QUOTED != 0))
    }
}

impl Dialect {
    fn is_padding(&self, byte: u8) -> bool {
        byte <= b' ' && byte != self.separator[0] && !self.line_ends().contains(&byte)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Options;

    fn cut(text: &str, options: &[(&str, &str)]) -> Vec<Vec<String>> {
        let dialect = Dialect::for_reading(&options.iter().copied().collect::<Options>()).unwrap();
        let mut records = Records::new(text.as_bytes());
        records.advance(&dialect, usize::MAX, true);
        let field = |record, column| String::from_utf8_lossy(records.field(record, column).unwrap().0).into_owned();
        (0..records.len())
            .map(|record| (0..records.width(record)).map(|column| field(record, column)).collect())
            .collect()
    }

    /// The expected fields are what Spark 4.1 reads from these lines.
    #[test]
    fn odd_quoting_reads_as_in_spark() {
        assert_eq!(cut(r#""x ""y"" z","q\"r",\n"#, &[]), [[r#""x ""y"" z""#, r#"q"r"#, r"\n"]]);
        assert_eq!(cut(r#""x ""y"" z","q\"r""#, &[("escape", "\"")]), [[r#"x "y" z"#, r#""q\"r""#]]);
        assert_eq!(cut(r#" "sp", x ,"a\\b\c""#, &[]), [[r#" "sp""#, " x ", r"a\b\c"]]);
        assert_eq!(cut(r#""a" ,"b" x,"a,b"c"#, &[]), [["a", r#""b" x"#, r#""a,b"c"#]]);
        assert_eq!(cut("\"un,closed\n  \r\n1", &[]), [["un,closed"], ["1"]]);
    }

    #[test]
    fn a_record_that_is_cut_off_waits_for_more_text() {
        let dialect = Dialect::for_reading(&Options::from_iter([("multiLine", "true")])).unwrap();
        let mut records = Records::new(b"1,a\n2,\"b\n");
        for expected in [1, 0, 0] {
            records.advance(&dialect, 10, false);
            assert_eq!((records.len(), records.consumed()), (expected, 4));
        }
    }

    #[test]
    fn records_span_windows_lines_and_long_separators() {
        let text = "a|b||\"c||\nd\"||\r\n".repeat(5000);
        assert_eq!(cut(&text, &[("sep", "||"), ("multiLine", "true")]), vec![["a|b", "c||\nd", ""]; 5000]);
    }
}

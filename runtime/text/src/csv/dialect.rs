//! The options that say how a CSV text is cut into fields.

use firesteel_diagnostic::Result;

use crate::Options;

pub(super) const OPEN_CSV: &str = "firesteel.openCsv";

#[derive(Clone, Debug)]
pub struct Dialect {
    /// Never empty.
    pub(super) separator: Vec<u8>,
    pub(super) quote: Option<u8>,
    pub(super) escape: Option<u8>,
    pub(super) comment: Option<u8>,
    /// `None` stands for a line feed, a carriage return, or both.
    pub(super) line_end: Option<u8>,
    pub(super) multi_line: bool,
    /// Hive's OpenCSVSerde: a doubled quote is a quote whatever the escape character, and an empty field is not null.
    pub(super) is_open_csv: bool,
    pub(super) trim_start: bool,
    pub(super) trim_end: bool,
}

impl Dialect {
    pub fn for_reading(options: &Options) -> Result<Self> {
        options.refuse_unless_default(&[("unescapedQuoteHandling", "STOP_AT_DELIMITER"), ("locale", "en-US")])?;
        Self::new(options, false)
    }

    /// Spark trims values when it writes them, but not when it reads them.
    pub(super) fn new(options: &Options, trim: bool) -> Result<Self> {
        let character = |key, default| match options.get(key).map(str::as_bytes) {
            None => Ok(default),
            Some([] | [0]) => Ok(None),
            Some(&[byte]) => Ok(Some(byte)),
            Some(_) => Err(options.invalid(key, "one ASCII character")),
        };
        let key = if options.get("sep").is_some() { "sep" } else { "delimiter" };
        let separator = unescape_separator(options.get(key).unwrap_or(","));
        if separator.is_empty() || separator.contains(['\n', '\r']) {
            return Err(options.invalid(key, "one or more characters within a line"));
        }
        Ok(Self {
            separator: separator.into_bytes(),
            quote: character("quote", Some(b'"'))?,
            escape: character("escape", Some(b'\\'))?,
            comment: character("comment", None)?,
            line_end: if matches!(options.get("lineSep"), Some("\n" | "\r\n" | "\r")) {
                None
            } else {
                character("lineSep", None)?
            },
            multi_line: options.flag("multiLine", false)?,
            is_open_csv: options.flag(OPEN_CSV, false)?,
            trim_start: options.flag("ignoreLeadingWhiteSpace", trim)?,
            trim_end: options.flag("ignoreTrailingWhiteSpace", trim)?,
        })
    }

    /// The bytes that end a line.
    pub fn line_ends(&self) -> [u8; 2] {
        self.line_end.map_or([b'\n', b'\r'], |byte| [byte; 2])
    }

    pub fn ignores_extra_fields(&self) -> bool {
        self.is_open_csv
    }

    pub fn is_multi_line(&self) -> bool {
        self.multi_line
    }
}

/// Spark lets a separator be spelt with a backslash, so that a tab can be typed.
fn unescape_separator(written: &str) -> String {
    let escapes = [("\\t", "\t"), ("\\b", "\u{8}"), ("\\f", "\u{c}"), ("\\\"", "\""), ("\\'", "'"), ("\\u0000", "\0")];
    let part = |part: &str| escapes.iter().fold(part.to_owned(), |part, (escape, meant)| part.replace(escape, meant));
    written.split("\\\\").map(part).collect::<Vec<_>>().join("\\")
}

//! `${variable}` substitution. It is textual, so a variable may stand for part of a name or a string, or for a clause.

use std::borrow::Cow;
use std::ops::Range;

use firesteel_diagnostic::{Error, Result, Span};

use crate::lexer::tokens;
use crate::token::Kind;

/// How deep the value of one variable may refer to another. Hive's default is the same.
const MAX_DEPTH: usize = 40;
/// The most that one variable may expand to.
const MAX_VALUE_BYTES: usize = 16 << 20;

#[derive(Clone, Debug)]
pub struct Variable<'a> {
    /// With its prefix, such as `hivevar:day`.
    pub name: &'a str,
    /// `${name}` must have a value. `$name` and `{name}` stay as they are without one, as they must in `'$1'`.
    pub is_required: bool,
    pub span: Span,
}

pub type ValueOf<'a> = &'a dyn Fn(&Variable<'_>) -> Option<String>;

/// What the parser reads, and the way back from it to what the user wrote.
pub(crate) struct Text<'a> {
    pub text: Cow<'a, str>,
    origin: Span,
    mapping: Mapping,
}

enum Mapping {
    /// The text is the source but for these replacements, in order.
    Edited(Vec<Edit>),
    /// The text was computed, so all of it points at the whole origin.
    Opaque,
}

struct Edit {
    replaced: Range<u32>,
    replacement: Range<u32>,
}

impl<'a> Text<'a> {
    pub fn computed(text: &'a str, origin: Span) -> Self {
        Self { text: text.into(), origin, mapping: Mapping::Opaque }
    }

    pub fn verbatim(text: &'a str, origin: Span) -> Self {
        Self { text: text.into(), origin, mapping: Mapping::Edited(vec![]) }
    }

    pub fn substituted(written: &'a str, origin: Span, value_of: ValueOf<'_>) -> Result<Self> {
        let mut variables = variables(written, origin);
        variables.retain(|variable| variable.is_required || value_of(variable).is_some());
        if variables.is_empty() {
            return Ok(Self::verbatim(written, origin));
        }
        let (mut text, mut edits, mut copied) = (String::new(), vec![], 0);
        for variable @ Variable { span, .. } in variables {
            let replaced = span.start - origin.start..span.end - origin.start;
            text.push_str(&written[copied..replaced.start as usize]);
            copied = replaced.end as usize;
            let start = text.len() as u32;
            let mut expansion = Expansion { value_of, budget: MAX_VALUE_BYTES, text: &mut text };
            expansion.append(&variable, 0).map_err(|error| error.at(span))?;
            edits.push(Edit { replaced, replacement: start..text.len() as u32 });
        }
        text.push_str(&written[copied..]);
        Ok(Self { text: text.into(), origin, mapping: Mapping::Edited(edits) })
    }

    /// The span in the source of these bytes of the text.
    #[inline]
    pub fn span(&self, start: u32, end: u32) -> Span {
        let mut span = self.origin;
        if let Mapping::Edited(edits) = &self.mapping {
            let (start, end) = if edits.is_empty() { (start, end) } else { written_range(edits, start, end) };
            (span.start, span.end) = (self.origin.start + start, self.origin.start + end);
        }
        span
    }
}

/// A range that begins or ends inside a variable's value takes in the whole `${...}`.
fn written_range(edits: &[Edit], start: u32, end: u32) -> (u32, u32) {
    let after = |edit: &Edit, at: u32| edit.replaced.end + at.saturating_sub(edit.replacement.end);
    let start = match edits[..edits.partition_point(|edit| edit.replacement.start <= start)].last() {
        Some(edit) if start < edit.replacement.end => edit.replaced.start,
        Some(edit) => after(edit, start),
        None => start,
    };
    let last_edit = edits[..edits.partition_point(|edit| edit.replacement.start < end)].last();
    (start, last_edit.map_or(end, |edit| after(edit, end)).max(start))
}

struct Expansion<'a> {
    value_of: ValueOf<'a>,
    budget: usize,
    text: &'a mut String,
}

impl Expansion<'_> {
    fn append(&mut self, variable: &Variable<'_>, depth: usize) -> Result<()> {
        let name = variable.name;
        let Some(value) = (self.value_of)(variable) else {
            let bare = name.split_once(':').map_or(name, |(_, bare)| bare);
            return Err(Error::new("UNDEFINED_VARIABLE", format!("The variable ${{{name}}} has no value."))
                .with_help(format!("Pass --hivevar {bare}=VALUE, or write SET {name}=VALUE before this statement.")));
        };
        if depth == MAX_DEPTH || value.len() > self.budget {
            let message = format!("The variable ${{{name}}} refers to itself, or expands to more than 16 MiB.");
            return Err(Error::new("RECURSIVE_VARIABLE", message));
        }
        self.budget -= value.len();
        let mut copied = 0;
        for (bytes, name) in references(&value).filter(|(bytes, _)| value[bytes.start..].starts_with("${")) {
            self.text.push_str(&value[copied..bytes.start]);
            self.append(&Variable { name, is_required: true, span: variable.span }, depth + 1)?;
            copied = bytes.end;
        }
        self.text.push_str(&value[copied..]);
        Ok(())
    }
}

pub(crate) fn variables(text: &str, origin: Span) -> Vec<Variable<'_>> {
    let mut comments = tokens(text).filter(|token| token.kind == Kind::Comment).peekable();
    let mut is_in_comment = |at: u32| {
        while comments.next_if(|comment| comment.end <= at).is_some() {}
        comments.peek().is_some_and(|comment| comment.start <= at)
    };
    let whole = Text::verbatim(text, origin);
    let variable = |(Range { start, end }, name)| Variable {
        name,
        is_required: text[start..].starts_with("${"),
        span: whole.span(start as u32, end as u32),
    };
    references(text).filter(|(bytes, _)| !is_in_comment(bytes.start as u32)).map(variable).collect()
}

/// Each `${name}`, `$name` and `{name}`, with its name. Only the first form allows more than a word that starts with
/// a letter.
fn references(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    memchr::memchr2_iter(b'$', b'{', text.as_bytes()).filter_map(|start| {
        let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let (opening, closing, length) = match text.as_bytes()[start..] {
            [b'$', b'{', ..] => (2, "}", text[start + 2..].find(|c: char| c.is_whitespace() || "${}".contains(c))?),
            [b'{', ..] if text[..start].ends_with('$') => return None,
            [first, b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => {
                let rest = &text[start + 1..];
                (1, if first == b'{' { "}" } else { "" }, rest.find(|c| !is_word(c)).unwrap_or(rest.len()))
            }
            _ => return None,
        };
        let (name, rest) = text[start + opening..].split_at(length);
        (length > 0 && rest.starts_with(closing)).then_some((start..start + opening + length + closing.len(), name))
    })
}

//! `LIKE`, and the searches that its simplest patterns amount to.

use arrow_array::BooleanArray;
use arrow_array::cast::AsArray;
use arrow_buffer::{BooleanBuffer, Buffer};
use firesteel_binding::rows::map;
use firesteel_binding::{Call, Logic, Operand, Term, batch};
use firesteel_diagnostic::{Error, Result};
use firesteel_types::{DataType, Value};
use firesteel_vector::{Vector, same_bytes, view_bytes};
use memchr::memmem::Finder;

use super::slice::find;
use crate::Function;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("like(str: string, pattern: string, escape?: const string) -> boolean", |call| bind_like(call, false))
        .doc("Whether all of `str` matches: `%` stands for any characters, and `_` for one. The escape is `\\` unless given.")
        .example("'firesteel' LIKE 'f%st__l'", "true"),
    Function::new("ilike(str: string, pattern: string, escape?: const string) -> boolean", |call| bind_like(call, true))
        .named("ilike($0, $1)")
        .doc("As `like`, in any case.")
        .example("'Firesteel' ILIKE 'FIRE%'", "true"),
    Function::new("contains(str: string|binary, part: string|binary) -> boolean", |call| match call.constant(1) {
        Some(Value::String(part)) if call.type_of(0) == DataType::String => {
            let segments = vec![String::new(), part.to_string(), String::new()];
            call.prepare(&[1], move |_| Ok(Segments::new(segments.clone()).logic()))
        }
        _ => call.map(|text: &[u8], part: &[u8]| find(text, part).is_some()),
    })
    .doc("Whether `part` is found in `str`.")
    .example("contains('firesteel', 'rest')", "true"),
    Function::new("startswith(str: string|binary, prefix: string|binary) -> boolean", |call| {
        call.map(|text: &[u8], prefix: &[u8]| text.get(..prefix.len()).is_some_and(|start| same_bytes(start, prefix)))
    })
    .doc("Whether `str` starts with `prefix`.")
    .example("startswith('firesteel', 'fire')", "true"),
    Function::new("endswith(str: string|binary, suffix: string|binary) -> boolean", |call| {
        call.map(|text: &[u8], suffix: &[u8]| same_bytes(&text[text.len().saturating_sub(suffix.len())..], suffix))
    })
    .doc("Whether `str` ends with `suffix`.")
    .example("endswith('firesteel', 'fire')", "false"),
];

fn bind_like(call: &mut Call<'_>, ignore_case: bool) -> Result<Term> {
    let written = call.constant(2).map_or("\\", |escape| escape.as_str().unwrap_or_default());
    let Ok(escape) = written.parse::<char>() else {
        return Err(Error::new("INVALID_ESCAPE_CHAR", format!("The escape must be one character, not '{written}'.")));
    };
    if !ignore_case {
        call.name_as(if escape == '\\' { "$0 LIKE $1" } else { "$0 LIKE $1 ESCAPE '$2'" });
    }
    call.keep_name().args.truncate(2);
    if escape != '\\' {
        call.args.push(Operand::literal(escape.to_string().as_str().into(), DataType::String));
    }
    if ignore_case {
        let lowered = super::case::lower().apply("lower", vec![call.term(0)], DataType::String);
        call.args[0] = call.args[0].replaced(lowered);
    }
    call.prepare_text(1, move |pattern| {
        compile(&if ignore_case { pattern.to_lowercase() } else { pattern.to_owned() }, escape)
    })
}

fn compile(pattern: &str, escape: char) -> Result<Logic> {
    let (mut segments, mut expression, mut has_wildcard) = (vec![String::new()], String::new(), false);
    let mut chars = pattern.chars();
    while let Some(c) = chars.next() {
        let literal = match c {
            _ if c == escape => {
                chars.next().filter(|&next| next == escape || next == '%' || next == '_').ok_or_else(|| {
                    let message =
                        format!("In the pattern '{pattern}', only %, _ or itself may follow the escape {escape}.");
                    Error::new("INVALID_FORMAT.ESC_IN_THE_MIDDLE", message)
                })?
            }
            '%' => {
                segments.push(String::new());
                expression.push_str(".*");
                continue;
            }
            '_' => {
                has_wildcard = true;
                expression.push('.');
                continue;
            }
            _ => c,
        };
        segments.last_mut().into_iter().for_each(|segment| segment.push(literal));
        expression.push_str(&regex::escape(literal.encode_utf8(&mut [0; 4])));
    }
    if !has_wildcard {
        return Ok(Segments::new(segments).logic());
    }
    // Without a leading `.*`, the engine can search for the pattern's literals.
    let start = if expression.starts_with(".*") { "" } else { "^" };
    let expression = format!("(?s){start}{}$", expression.trim_start_matches(".*"));
    let regex = regex::Regex::new(&expression)
        .map_err(|_| Error::new("INVALID_PARAMETER_VALUE.PATTERN", "The LIKE pattern is too long."))?;
    Ok(map(move |text: &str| regex.is_match(text)))
}

/// A pattern of literal segments with `%` between them.
struct Segments {
    prefix: Vec<u8>,
    middle: Vec<Finder<'static>>,
    /// `None` if the pattern has no `%`.
    suffix: Option<Vec<u8>>,
}

impl Segments {
    fn new(segments: Vec<String>) -> Self {
        let mut segments = segments.into_iter().map(String::into_bytes);
        let (prefix, suffix) = (segments.next().unwrap_or_default(), segments.next_back());
        let middle = segments.filter(|segment| !segment.is_empty()).map(|segment| Finder::new(&segment).into_owned());
        Self { prefix, middle: middle.collect(), suffix }
    }

    fn logic(self) -> Logic {
        batch(move |input| {
            let array = input.array(0);
            let (views, buffers) = (array.as_string_view().views(), array.as_string_view().data_buffers());
            let matches = |row: usize| self.matches(view_bytes(&views[row], buffers));
            let bits = match self.middle.iter().max_by_key(|finder| finder.needle().len()) {
                Some(finder) if self.prefix.is_empty() => {
                    let mut scan = Scan { finder, buffers, buffer: usize::MAX, clear: 0..0 };
                    BooleanBuffer::collect_bool(views.len(), |row| scan.may_hold(views, row) && matches(row))
                }
                _ => {
                    // A view holds the first four bytes of its string, which rule out most rows.
                    let known = &self.prefix[..self.prefix.len().min(4)];
                    let head = known.iter().rfold(0, |head, &byte| head << 8 | u32::from(byte));
                    let mask = ((1u64 << (8 * known.len())) - 1) as u32;
                    BooleanBuffer::collect_bool(views.len(), |row| {
                        (views[row] >> 32) as u32 & mask == head && matches(row)
                    })
                }
            };
            Ok(Vector::flat(BooleanArray::new(bits, input.nulls())))
        })
    }

    #[inline]
    fn matches(&self, text: &[u8]) -> bool {
        let Some(suffix) = &self.suffix else { return text == self.prefix };
        let rest = if self.prefix.is_empty() { Some(text) } else { text.strip_prefix(&self.prefix[..]) };
        let rest = if suffix.is_empty() { rest } else { rest.and_then(|rest| rest.strip_suffix(&suffix[..])) };
        rest.and_then(|rest| {
            self.middle.iter().try_fold(rest, |rest, finder| Some(&rest[finder.find(rest)? + finder.needle().len()..]))
        })
        .is_some()
    }
}

/// Searches the buffer under a run of neighbouring strings at once, since a search is slow to start and quick to go on.
struct Scan<'a> {
    finder: &'a Finder<'static>,
    buffers: &'a [Buffer],
    buffer: usize,
    /// Bytes of `buffer` that hold no whole needle.
    clear: std::ops::Range<usize>,
}

impl Scan<'_> {
    const LOOKAHEAD: usize = 4096;
    const NEAR: usize = 64;

    /// False if the string at `row` certainly lacks the needle.
    #[inline]
    fn may_hold(&mut self, views: &[u128], row: usize) -> bool {
        let place = |view: u128| ((view >> 64) as u32 as usize, (view >> 96) as usize);
        let (len, (buffer, start)) = (views[row] as u32 as usize, place(views[row]));
        if len <= 12 {
            return len >= self.finder.needle().len();
        }
        let end = start + len;
        if buffer == self.buffer && self.clear.start <= start && end <= self.clear.end {
            return false;
        }
        let is_near =
            |(next_buffer, next): (usize, usize)| next_buffer == buffer && (end..end + Self::NEAR).contains(&next);
        if !views.get(row + 1).is_some_and(|&next| is_near(place(next))) {
            return true;
        }
        let window = &self.buffers[buffer][start..self.buffers[buffer].len().min(end + Self::LOOKAHEAD)];
        let clear = self.finder.find(window).map_or(window.len(), |at| at + self.finder.needle().len() - 1);
        (self.buffer, self.clear) = (buffer, start..start + clear);
        end > self.clear.end
    }
}

//! Parts of strings. The results share their argument's bytes.

use std::ops::Range;

use firesteel_binding::rows::Slice;
use firesteel_binding::{Call, Term};
use firesteel_diagnostic::Result;
use firesteel_types::DataType;
use memchr::memmem;

use super::{byte_offset, char_count};
use crate::Function;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("substring or substr(str: string|binary, pos: int, len: int = 2147483647) -> str", |call| match call
        .type_of(0)
    {
        DataType::Binary => call.map(|bytes: &[u8], pos: i32, len: i32| Slice::from(byte_range(bytes, pos, len))),
        _ => call.map(|text: &str, pos: i32, len: i32| Slice::from(char_range(text, pos, len))),
    })
    .doc("Up to `len` characters or bytes from `pos` on. The first is 1, and the last is -1.")
    .example("substring('firesteel', -5, 3)", "ste"),
    Function::new("left(str: string|binary, len: int) -> str", |call| match call.type_of(0) {
        DataType::Binary => call.map(|bytes: &[u8], len: i32| Slice::from(byte_range(bytes, 1, len))),
        _ => call.map(|text: &str, len: i32| Slice::from(char_range(text, 1, len))),
    })
    .doc("The first `len` characters or bytes.")
    .example("left('héllo', 2)", "hé"),
    Function::new("right(str: string, len: int) -> string", |call| {
        call.map(|text: &str, len: i32| Slice::from(if len > 0 { char_range(text, -len, i32::MAX) } else { 0..0 }))
    })
    .doc("The last `len` characters.")
    .example("right('héllo', 4)", "éllo"),
    Function::new("trim(str: string) -> string", |call| call.map(|text: &[u8]| trim_spaces(text, true, true)))
        .doc("Without the spaces at either end. Tabs and line ends stay.")
        .example("trim('  a b ')", "a b"),
    Function::new("ltrim(str: string) -> string", |call| call.map(|text: &[u8]| trim_spaces(text, true, false)))
        .doc("Without the spaces at the start.")
        .example("ltrim('  a')", "a"),
    Function::new("rtrim(str: string) -> string", |call| call.map(|text: &[u8]| trim_spaces(text, false, true)))
        .doc("Without the spaces at the end.")
        .example("rtrim('a  ')", "a"),
    Function::new("trim(chars: string, str: string) -> string", |call| trim_chars_first(call, true, true))
        .named("TRIM(BOTH $0 FROM $1)")
        .doc("Without any of `chars` at either end.")
        .example("trim(BOTH 'xy' FROM 'xyaxy')", "a"),
    Function::new("ltrim(chars: string, str: string) -> string", |call| trim_chars_first(call, true, false))
        .named("TRIM(LEADING $0 FROM $1)")
        .doc("Without any of `chars` at the start.")
        .example("ltrim('0', '0070')", "70"),
    Function::new("rtrim(chars: string, str: string) -> string", |call| trim_chars_first(call, false, true))
        .named("TRIM(TRAILING $0 FROM $1)")
        .doc("Without any of `chars` at the end.")
        .example("rtrim('0', '0070')", "007"),
    Function::new("btrim(str: string, chars?: string) -> string", |call| match call.args.len() {
        1 => call.map(|text: &[u8]| trim_spaces(text, true, true)),
        _ => trim_chars(call, true, true),
    })
    .doc("Without any of `chars`, or spaces, at either end.")
    .example("btrim('[a]', '[]')", "a"),
    Function::new("substring_index(str: string, delimiter: string, count: int) -> string", |call| {
        call.map(substring_index)
    })
    .doc("What is before the `count`th delimiter or, for a negative count, after that many from the end.")
    .example("substring_index('a.b.c', '.', -2)", "b.c"),
    Function::new("split_part(str: string, delimiter: string, part: int) -> string", |call| call.map(split_part))
        .doc("One of the parts between delimiters, counted from 1 or back from -1. Empty if there are too few.")
        .example("split_part('a/b/c', '/', 2)", "b"),
];

/// Spark counts the length from where `pos` points even if that is before the start.
#[inline]
fn positions(pos: i32, len: i32, total: impl FnOnce() -> usize) -> (usize, usize) {
    let start = if pos < 0 { total() as i64 + i64::from(pos) } else { i64::from(pos.max(1) - 1) };
    let end = start + i64::from(len);
    (start.max(0) as usize, (end - start.max(0)).max(0) as usize)
}

#[inline]
pub(super) fn char_range(text: &str, pos: i32, len: i32) -> Range<usize> {
    let (skipped, taken) = positions(pos, len, || char_count(text));
    let start = byte_offset(text, skipped);
    start..if taken >= text.len() { text.len() } else { start + byte_offset(&text[start..], taken) }
}

pub(super) fn byte_range(bytes: &[u8], pos: i32, len: i32) -> Range<usize> {
    let (skipped, taken) = positions(pos, len, || bytes.len());
    skipped.min(bytes.len())..(skipped + taken).min(bytes.len())
}

#[inline]
fn trim_spaces(text: &[u8], start: bool, end: bool) -> Slice {
    let first = if start { text.iter().take_while(|&&byte| byte == b' ').count() } else { 0 };
    let trailing = if end { text[first..].iter().rev().take_while(|&&byte| byte == b' ').count() } else { 0 };
    (first..text.len() - trailing).into()
}

fn trim_chars_first(call: &mut Call<'_>, start: bool, end: bool) -> Result<Term> {
    call.keep_name().args.swap(0, 1);
    trim_chars(call, start, end)
}

fn trim_chars(call: &mut Call<'_>, start: bool, end: bool) -> Result<Term> {
    call.map(move |text: &str, chars: &str| {
        let rest = if start { text.trim_start_matches(|c| chars.contains(c)) } else { text };
        Slice::of(text, if end { rest.trim_end_matches(|c| chars.contains(c)) } else { rest })
    })
}

/// Delimiters may overlap here.
fn substring_index(text: &[u8], delimiter: &[u8], count: i32) -> Slice {
    if delimiter.is_empty() || count == 0 {
        return Slice::default();
    }
    let (mut start, mut end) = (0, text.len());
    for _ in 0..count.unsigned_abs() {
        let found = if count > 0 { find(&text[start..], delimiter) } else { memmem::rfind(&text[..end], delimiter) };
        match found {
            None => return (0..text.len()).into(),
            Some(at) if count > 0 => start += at + 1,
            Some(at) => end = at + delimiter.len() - 1,
        }
    }
    if count > 0 { 0..start - 1 } else { end + 1..text.len() }.into()
}

/// The first place of `needle`, with little set-up, for needles that may change from row to row.
#[inline]
pub(crate) fn find(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    const SHORT: usize = 256;
    match needle {
        [] => Some(0),
        [first, ..] if haystack.len() <= SHORT => {
            memchr::memchr_iter(*first, haystack).find(|&at| needle.len() == 1 || haystack[at..].starts_with(needle))
        }
        _ => memmem::find(haystack, needle),
    }
}

/// The parts between the places of a delimiter that is not empty.
pub(crate) fn split_literal<'a>(text: &'a [u8], delimiter: &'a [u8]) -> impl Iterator<Item = &'a [u8]> + Clone {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let (current, at) = rest.map(|rest| (rest, find(rest, delimiter)))?;
        rest = at.map(|at| &current[at + delimiter.len()..]);
        Some(&current[..at.unwrap_or(current.len())])
    })
}

fn split_part(text: &[u8], delimiter: &[u8], part: i32) -> Result<Slice> {
    if part == 0 {
        return Err(crate::collection::index_of_zero());
    }
    if delimiter.is_empty() {
        return Ok(if part.unsigned_abs() == 1 { (0..text.len()).into() } else { Slice::default() });
    }
    let mut parts = split_literal(text, delimiter);
    let position = if part > 0 {
        Some(part as usize - 1)
    } else {
        parts.clone().count().checked_sub(part.unsigned_abs() as usize)
    };
    Ok(position.and_then(|position| parts.nth(position)).map_or_else(Slice::default, |found| Slice::of(text, found)))
}

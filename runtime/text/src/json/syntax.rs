//! Cutting JSON text into the slices that hold its values. No tree is built.
//!
//! As in Spark, strings may have single quotes, and numbers may be `NaN` or `Infinity`.

use std::borrow::Cow;

use firesteel_diagnostic::recurse;

/// Jackson's limit.
const MAX_DEPTH: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Null,
    Boolean,
    Number,
    String,
    Array,
    Object,
}

/// What a value is, going by its first byte.
#[inline]
pub fn kind(value: &[u8]) -> Kind {
    match value.first() {
        Some(b'{') => Kind::Object,
        Some(b'[') => Kind::Array,
        Some(b'"' | b'\'') => Kind::String,
        Some(b't' | b'f') => Kind::Boolean,
        Some(b'n') | None => Kind::Null,
        Some(_) => Kind::Number,
    }
}

#[inline]
pub fn skip_space(mut text: &[u8]) -> &[u8] {
    while let [b' ' | b'\t' | b'\n' | b'\r', rest @ ..] = text {
        text = rest;
    }
    text
}

/// The value that `text` starts with, and what follows it. `None` if it is malformed.
pub fn split_value(text: &[u8]) -> Option<(&[u8], &[u8])> {
    value_within(skip_space(text), 0)
}

/// Calls `member` with each key, still quoted, and value of the object that `text` starts with. Returns what follows
/// the object, or `None` once it proves malformed.
#[inline]
pub fn members<'a>(text: &'a [u8], member: impl FnMut(&'a [u8], &'a [u8])) -> Option<&'a [u8]> {
    members_within(text, 0, member)
}

/// As [`members`], for an array.
#[inline]
pub fn elements<'a>(text: &'a [u8], element: impl FnMut(&'a [u8])) -> Option<&'a [u8]> {
    elements_within(text, 0, element)
}

/// As [`members`], where `key_length` may recognize the key that some text starts with, and spare the search for its end.
/// `member` is given only the keys that it did not.
#[inline]
pub(super) fn members_with<'a, S>(
    text: &'a [u8],
    state: &mut S,
    key_length: impl Fn(&S, &'a [u8]) -> Option<usize>,
    mut member: impl FnMut(&mut S, Option<&'a [u8]>, &'a [u8]),
) -> Option<&'a [u8]> {
    list(text, *b"{}", |text| {
        let known = key_length(state, text);
        let (key, rest) = text.split_at(known.or_else(|| string_length(text))?);
        let (value, rest) = member_value(rest, 0)?;
        member(state, known.is_none().then_some(key), value);
        Some(rest)
    })
}

#[inline(always)]
fn member_value(after_key: &[u8], depth: usize) -> Option<(&[u8], &[u8])> {
    value_within(skip_space(skip_space(after_key).strip_prefix(b":")?), depth + 1)
}

#[inline]
fn members_within<'a>(text: &'a [u8], depth: usize, mut member: impl FnMut(&'a [u8], &'a [u8])) -> Option<&'a [u8]> {
    list(text, *b"{}", |text| {
        let (key, rest) = text.split_at(string_length(text)?);
        let (value, rest) = member_value(rest, depth)?;
        member(key, value);
        Some(rest)
    })
}

#[inline]
fn elements_within<'a>(text: &'a [u8], depth: usize, mut element: impl FnMut(&'a [u8])) -> Option<&'a [u8]> {
    list(text, *b"[]", |text| {
        let (value, rest) = value_within(text, depth + 1)?;
        element(value);
        Some(rest)
    })
}

#[inline]
fn list<'a>(
    text: &'a [u8],
    [open, close]: [u8; 2],
    mut item: impl FnMut(&'a [u8]) -> Option<&'a [u8]>,
) -> Option<&'a [u8]> {
    let mut text = skip_space(text.strip_prefix(&[open])?);
    if let Some(rest) = text.strip_prefix(&[close]) {
        return Some(rest);
    }
    loop {
        match skip_space(item(text)?).split_first()? {
            (b',', rest) => text = skip_space(rest),
            (&byte, rest) => return (byte == close).then_some(rest),
        }
    }
}

#[inline(always)]
fn value_within(text: &[u8], depth: usize) -> Option<(&[u8], &[u8])> {
    let length = match text.first()? {
        b'"' | b'\'' => string_length(text)?,
        b'{' | b'[' => text.len() - skip_nested(text, depth)?.len(),
        _ => number_length(text).or_else(|| word_length(text))?,
    };
    Some(text.split_at(length))
}

fn skip_nested(text: &[u8], depth: usize) -> Option<&[u8]> {
    let skip =
        || if text[0] == b'{' { members_within(text, depth, |_, _| {}) } else { elements_within(text, depth, |_| {}) };
    match depth {
        ..8 => skip(),
        8..MAX_DEPTH => recurse(skip),
        _ => None,
    }
}

#[inline(always)]
fn string_length(text: &[u8]) -> Option<usize> {
    let quote = *text.first().filter(|quote| matches!(quote, b'"' | b'\''))?;
    let mut at = 1;
    loop {
        at += find_either(&text[at..], quote, b'\\')?;
        at += match text[at..] {
            [b'\\', b'"' | b'\'' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
            [b'\\', b'u', ref digits @ ..] if code_unit(digits).is_some() => 6,
            [b'\\', ..] => return None,
            _ => return Some(at + 1),
        };
    }
}

/// Most strings are short, so the first few words are searched without a call.
#[inline(always)]
fn find_either(text: &[u8], a: u8, b: u8) -> Option<usize> {
    const ONES: u64 = u64::MAX / 0xff;
    let zero_bytes = |word: u64| word.wrapping_sub(ONES) & !word & (ONES << 7);
    let mut at = 0;
    while let Some(word) = text[at..].first_chunk().map(|word| u64::from_le_bytes(*word)) {
        match zero_bytes(word ^ (ONES * u64::from(a))) | zero_bytes(word ^ (ONES * u64::from(b))) {
            0 if at < 40 => at += 8,
            0 => return memchr::memchr2(a, b, &text[at..]).map(|found| at + found),
            found => return Some(at + found.trailing_zeros() as usize / 8),
        }
    }
    text[at..].iter().position(|&byte| byte == a || byte == b).map(|found| at + found)
}

#[inline(always)]
fn number_length(text: &[u8]) -> Option<usize> {
    let digits = |from: usize| {
        Some(text[from..].iter().take_while(|byte| byte.is_ascii_digit()).count()).filter(|&count| count > 0)
    };
    let mut at = usize::from(text[0] == b'-');
    at += digits(at).filter(|&count| count == 1 || text[at] != b'0')?;
    if text.get(at) == Some(&b'.') {
        at += 1 + digits(at + 1)?;
    }
    if let Some(b'e' | b'E') = text.get(at) {
        at += 1 + usize::from(matches!(text.get(at + 1), Some(b'+' | b'-')));
        at += digits(at)?;
    }
    Some(at)
}

fn word_length(text: &[u8]) -> Option<usize> {
    let words = ["null", "true", "false", "NaN", "Infinity", "+Infinity", "-Infinity", "+INF", "-INF"];
    words.into_iter().find(|word| text.starts_with(word.as_bytes())).map(str::len)
}

fn code_unit(digits: &[u8]) -> Option<u16> {
    digits.get(..4)?.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16))
}

/// The contents of a string value or key.
#[inline(always)]
pub fn unquote(string: &[u8]) -> Cow<'_, [u8]> {
    let contents = &string[1..string.len() - 1];
    if find_either(contents, b'\\', b'\\').is_some() { unescape(contents).into() } else { contents.into() }
}

fn unescape(mut rest: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(rest.len());
    while let Some(escape) = memchr::memchr(b'\\', rest) {
        text.extend_from_slice(&rest[..escape]);
        rest = &rest[escape..];
        let units: Vec<_> = rest.chunks(6).map_while(|escape| code_unit(escape.strip_prefix(b"\\u")?)).collect();
        if units.is_empty() {
            text.push(match rest[1] {
                b'b' => 0x08,
                b'f' => 0x0c,
                b'n' => b'\n',
                b'r' => b'\r',
                b't' => b'\t',
                itself => itself,
            });
        }
        rest = &rest[2.max(6 * units.len())..];
        // Java writes half a surrogate pair as a question mark.
        text.extend(char::decode_utf16(units).map(|unit| unit.unwrap_or('?')).collect::<String>().bytes());
    }
    text.extend_from_slice(rest);
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_end_where_they_should() {
        for value in [
            r#"{"a": [1, -2.5e3, {'b': null}], "c": "}\""}"#,
            "NaN",
            "[]",
            "0",
            r#""a string that is longer than two words""#,
        ] {
            assert_eq!(split_value(format!(" {value} 1").as_bytes()), Some((value.as_bytes(), &b" 1"[..])));
        }
        for malformed in
            ["", "{", "[1,]", "{a: 1}", "01", "1.", "-", r#""\x""#, r#""open"#, "[1 2]", &"[".repeat(100_000)]
        {
            assert_eq!(split_value(malformed.as_bytes()), None);
        }
    }

    #[test]
    fn escapes_are_undone() {
        assert_eq!(&*unquote(br#""a\n\u00e9\ud83d\ude00\ud83d\\u0041""#), "a\né😀?\\u0041".as_bytes());
    }
}

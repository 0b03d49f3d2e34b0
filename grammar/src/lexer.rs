//! Text to tokens.

use firesteel_diagnostic::{Error, Result};
use logos::{Lexer, Logos};

use crate::token::Kind;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub kind: Kind,
    pub start: u32,
    pub end: u32,
}

/// Every token, comments included. Offsets are 32 bits wide: callers refuse longer texts.
pub(crate) fn tokens(text: &str) -> impl Iterator<Item = Token> {
    let mut lexer = Kind::lexer(text);
    std::iter::from_fn(move || {
        let kind = lexer.next()?.unwrap_or(Kind::Unknown);
        let bytes = lexer.span();
        Some(Token { kind, start: bytes.start as u32, end: bytes.end as u32 })
    })
}

/// The tokens that the parser reads: no comments, and `End` last.
pub(crate) fn significant_tokens(text: &str) -> Result<Vec<Token>> {
    let Ok(end) = u32::try_from(text.len()) else {
        return Err(Error::new("STATEMENT_TOO_LARGE", "A script may not be longer than 4 GiB."));
    };
    let mut significant = Vec::with_capacity(text.len() / 5 + 4);
    significant.extend(tokens(text).filter(|token| token.kind != Kind::Comment));
    significant.push(Token { kind: Kind::End, start: end, end });
    Ok(significant)
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub(crate) fn word(lexer: &mut Lexer<Kind>) -> Kind {
    Kind::of_word(lexer.slice())
}

/// Called on a first digit, or a point and a digit. Names may start with digits, so `1a` and `t.1a` hold no number.
pub(crate) fn number(lexer: &mut Lexer<Kind>) -> Kind {
    let text = &lexer.source().as_bytes()[lexer.span().start..];
    let run = |from: usize, test: fn(u8) -> bool| from + text[from..].iter().take_while(|&&byte| test(byte)).count();
    let digits = |from| run(from, |byte| byte.is_ascii_digit());
    let whole = digits(0);
    let mut end = if text.get(whole) == Some(&b'.') { digits(whole + 1) } else { whole };
    if matches!(text.get(end), Some(b'e' | b'E')) {
        let exponent = end + 1 + usize::from(matches!(text.get(end + 1), Some(b'+' | b'-')));
        if digits(exponent) > exponent {
            end = digits(exponent);
        }
    }
    let suffix_end = run(end, is_word_byte);
    let is_number = match &text[end..suffix_end] {
        [] | [b'f' | b'F' | b'd' | b'D'] | [b'b' | b'B', b'd' | b'D'] => true,
        [b'l' | b'L' | b's' | b'S' | b'y' | b'Y'] => end == whole,
        _ => false,
    };
    let (kind, length) = match run(0, is_word_byte) {
        _ if is_number => (Kind::Number, suffix_end),
        0 => (Kind::Dot, 1),
        length if length == whole => (Kind::Number, whole),
        length => (Kind::Word, length),
    };
    lexer.bump(length - 1);
    kind
}

pub(crate) fn dot(lexer: &mut Lexer<Kind>) -> Kind {
    if lexer.remainder().starts_with(|c: char| c.is_ascii_digit()) { number(lexer) } else { Kind::Dot }
}

/// Called on an opening quote. A doubled quote stands for one.
pub(crate) fn quoted(lexer: &mut Lexer<Kind>) -> Kind {
    let (quote, escape, kind) = match lexer.slice() {
        "'" => (b'\'', b'\\', Kind::SingleQuoted),
        "\"" => (b'"', b'\\', Kind::DoubleQuoted),
        _ => (b'`', b'`', Kind::Backquoted),
    };
    let rest = lexer.remainder().as_bytes();
    let mut at = 0;
    while let Some(found) = rest.get(at..).and_then(|rest| memchr::memchr2(quote, escape, rest)) {
        at += found;
        if rest[at] == quote && rest.get(at + 1) != Some(&quote) {
            lexer.bump(at + 1);
            return kind;
        }
        at += 2;
    }
    Kind::UnclosedQuote
}

/// Scripts that were cut out of a shell script have a backslash before each backquote.
pub(crate) fn shell_quoted(lexer: &mut Lexer<Kind>) -> Kind {
    let Some(length) = lexer.remainder().find('`').filter(|&at| lexer.remainder()[..at].ends_with('\\')) else {
        return Kind::UnclosedQuote;
    };
    lexer.bump(length + 1);
    Kind::Backquoted
}

pub(crate) fn raw_string(lexer: &mut Lexer<Kind>) -> Kind {
    let Some(length) = memchr::memchr(lexer.slice().as_bytes()[1], lexer.remainder().as_bytes()) else {
        return Kind::UnclosedQuote;
    };
    lexer.bump(length + 1);
    Kind::RawString
}

/// A backslash at the end of the line carries the comment on to the next.
pub(crate) fn line_comment(lexer: &mut Lexer<Kind>) {
    let rest = lexer.remainder().as_bytes();
    let is_continued = |at: usize| rest[at] == b'\n' && rest[..at].ends_with(b"\\");
    let end = memchr::memchr2_iter(b'\n', b'\r', rest).find(|&at| !is_continued(at));
    lexer.bump(end.unwrap_or(rest.len()));
}

/// Comments nest, but a hint inside one opens nothing.
pub(crate) fn block_comment(lexer: &mut Lexer<Kind>) -> Kind {
    let rest = lexer.remainder().as_bytes();
    let (mut at, mut depth) = (0, 1);
    while at < rest.len() && depth > 0 {
        (at, depth) = match rest[at..] {
            [b'/', b'*', b'+', ..] => (at + 2, depth),
            [b'/', b'*', ..] => (at + 2, depth + 1),
            [b'*', b'/', ..] => (at + 2, depth - 1),
            _ => (at + 1, depth),
        };
    }
    lexer.bump(at);
    if depth == 0 { Kind::Comment } else { Kind::UnclosedComment }
}

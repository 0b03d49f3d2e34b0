//! The tokens that Java, the rule language and job scripts have in common.

use std::ops::Range;

use logos::Logos;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"\s+")]
#[logos(skip(r"//[^\n]*", allow_greedy = true))]
#[logos(skip r"/\*([^*]|\*+[^*/])*\*+/")]
pub(crate) enum Kind {
    #[regex(r"[\p{Alphabetic}_$][\p{Alphabetic}0-9_$]*")]
    Word,
    #[regex(r"(0[xX][0-9a-fA-F_]+|([0-9][0-9_]*(\.[0-9]+)?|\.[0-9]+)([eE][-+]?[0-9]+)?)[lLfFdD]?")]
    Number,
    #[regex(r#""([^"\\]|\\[\s\S])*""#)]
    DoubleQuoted,
    #[regex(r"'([^'\\]|\\[\s\S])*'")]
    SingleQuoted,
    #[regex(r"[-+*/%=!<>]=?|&&?|\|\|?|\+\+|--|[?:;,.(){}\[\]^]")]
    Symbol,
}

/// Reads tokens one at a time. What is not a token has no kind.
pub(crate) struct Tokens<'a> {
    text: &'a str,
    tokens: Vec<(Option<Kind>, Range<usize>)>,
    next: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, tokens: Kind::lexer(text).spanned().map(|(kind, bytes)| (kind.ok(), bytes)).collect(), next: 0 }
    }

    pub fn is_done(&self) -> bool {
        self.next >= self.tokens.len()
    }

    pub fn kind(&self, ahead: usize) -> Option<Kind> {
        self.tokens.get(self.next + ahead)?.0
    }

    pub fn bytes(&self, ahead: usize) -> Range<usize> {
        self.tokens.get(self.next + ahead).map_or(self.text.len()..self.text.len(), |(_, bytes)| bytes.clone())
    }

    /// Empty at the end.
    pub fn peek(&self, ahead: usize) -> &'a str {
        &self.text[self.bytes(ahead)]
    }

    pub fn advance(&mut self) -> &'a str {
        let text = self.peek(0);
        self.next += 1;
        text
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.peek(0) == text && !self.advance().is_empty()
    }

    pub fn expected(&self, what: &str) -> String {
        match self.peek(0).chars().take(30).collect::<String>() {
            found if found.is_empty() => format!("Expected {what}, but the text ends."),
            found => format!("Expected {what}, but found `{found}`."),
        }
    }
}

/// The text between the quotes, with Java's escapes undone. Any other backslash stays, as a regex needs.
pub(crate) fn unquote(quoted: &str) -> String {
    let (mut units, mut rest) = (Vec::new(), &quoted[1..quoted.len() - 1]);
    while let Some((before, after)) = rest.split_once('\\') {
        units.extend(before.encode_utf16());
        let octal = after
            .bytes()
            .take(if after < "4" { 3 } else { 2 })
            .take_while(|digit| matches!(digit, b'0'..=b'7'))
            .count();
        let simple = after.chars().next().and_then(|escape| "nrtbfs\\\"'".find(escape));
        let unicode = after.strip_prefix('u').and_then(|digits| u16::from_str_radix(digits.get(..4)?, 16).ok());
        let (unit, len) = match (simple, unicode) {
            (Some(escape), _) => (b"\n\r\t\x08\x0c \\\"'"[escape].into(), 1),
            (_, Some(unit)) => (unit, 5),
            _ => (u16::from_str_radix(&after[..octal], 8).unwrap_or(b'\\'.into()), octal),
        };
        units.push(unit);
        rest = &after[len..];
    }
    String::from_utf16_lossy(&units) + rest
}

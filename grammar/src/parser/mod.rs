//! A recursive-descent parser, one file for each construct. This one holds the cursor that they share.
//!
//! Spark reserves no keyword, so each decision looks a few tokens ahead. Nothing backtracks.

mod alter;
mod call;
mod command;
mod create;
mod data_type;
mod expr;
mod inspect;
mod literal;
mod modify;
mod name;
mod pipe;
mod query;
mod relation;
mod script;
mod select;
mod statement;
mod table;

use firesteel_diagnostic::{Error, Result, Span, recurse};
pub use literal::Parameters;

use crate::Options;
use crate::lexer::{Token, significant_tokens};
use crate::substitute::Text;
use crate::token::Kind::{self, *};

/// How deep expressions, queries and types may nest. Lists, and chains of `AND`, `OR` or `UNION`, do not nest.
pub const MAX_NESTING: usize = 1000;

pub(crate) struct Parser<'a> {
    source: &'a Text<'a>,
    text: &'a str,
    options: Options,
    parameters: Option<&'a Parameters>,
    /// Never empty: the last is `End`, and the cursor does not pass it.
    tokens: Vec<Token>,
    position: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a Text<'a>, options: Options) -> Result<Self> {
        let text = &*source.text;
        let mut tokens = significant_tokens(text)?;
        if options.double_quoted_identifiers {
            tokens.iter_mut().filter(|token| token.kind == DoubleQuoted).for_each(|token| token.kind = Backquoted);
        }
        Ok(Self { source, text, options, parameters: None, tokens, position: 0, depth: 0 })
    }

    /// Parses all of the text as one construct.
    pub fn whole<T>(mut self, construct: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.at(End) {
            return Err(Error::new("PARSE_EMPTY_STATEMENT", "There is nothing to parse.").at(self.span()));
        }
        let parsed = construct(&mut self)?;
        while self.eat(Semicolon) {}
        self.expect(End)?;
        Ok(parsed)
    }

    #[inline]
    fn peek(&self) -> Kind {
        self.nth(0)
    }

    #[inline]
    fn nth(&self, ahead: usize) -> Kind {
        self.tokens.get(self.position + ahead).map_or(End, |token| token.kind)
    }

    #[inline]
    fn at(&self, kind: Kind) -> bool {
        self.peek() == kind
    }

    #[inline]
    fn at_all(&self, kinds: &[Kind]) -> bool {
        kinds.iter().enumerate().all(|(ahead, &kind)| self.nth(ahead) == kind)
    }

    /// The token after the `)` that closes the `(` at `ahead`.
    fn after_parentheses(&self, ahead: usize) -> Kind {
        let mut depth = 0;
        let close = self.tokens[self.position + ahead..].iter().position(|token| {
            depth += i32::from(token.kind == LeftParen) - i32::from(token.kind == RightParen);
            depth == 0
        });
        close.map_or(End, |close| self.nth(ahead + close + 1))
    }

    fn at_statement_end(&self) -> bool {
        matches!(self.peek(), End | Semicolon)
    }

    /// Steps over the current token, and gives its kind.
    #[inline]
    fn advance(&mut self) -> Kind {
        let kind = self.peek();
        self.position += usize::from(kind != End);
        kind
    }

    #[inline]
    fn eat(&mut self, kind: Kind) -> bool {
        let found = self.at(kind);
        if found {
            self.advance();
        }
        found
    }

    #[inline]
    fn eat_all(&mut self, kinds: &[Kind]) -> bool {
        let found = self.at_all(kinds);
        if found {
            self.position += kinds.len();
        }
        found
    }

    fn eat_any(&mut self, kinds: &[Kind]) -> bool {
        kinds.iter().any(|&kind| self.eat(kind))
    }

    #[inline]
    fn expect(&mut self, kind: Kind) -> Result<()> {
        if self.eat(kind) { Ok(()) } else { Err(self.expected(&kind.describe())) }
    }

    fn expect_all(&mut self, kinds: &[Kind]) -> Result<()> {
        kinds.iter().try_for_each(|&kind| self.expect(kind))
    }

    /// `construct`, if it is introduced by `keywords`.
    #[inline]
    fn after<T>(&mut self, keywords: &[Kind], construct: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        if self.eat_all(keywords) { construct(self).map(Some) } else { Ok(None) }
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let first = item(self)?;
        if !self.at(Comma) {
            return Ok(vec![first]);
        }
        let mut items = Vec::with_capacity(4);
        items.push(first);
        while self.eat(Comma) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// A list if it is introduced by `keywords`, or else an empty one.
    #[inline]
    fn list_after<T>(&mut self, keywords: &[Kind], item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if self.eat_all(keywords) { self.list(item) } else { Ok(vec![]) }
    }

    fn parenthesized<T>(&mut self, construct: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(LeftParen)?;
        let parsed = construct(self)?;
        self.expect(RightParen)?;
        Ok(parsed)
    }

    fn parenthesized_list<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.parenthesized(|parser| parser.list(item))
    }

    fn possibly_empty_list<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if self.eat_all(&[LeftParen, RightParen]) { Ok(vec![]) } else { self.parenthesized_list(item) }
    }

    /// Parses a construct that may hold itself.
    #[inline]
    fn nested<T>(&mut self, construct: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let depth = self.depth;
        self.deepen()?;
        let parsed = recurse(|| construct(self));
        self.depth = depth;
        parsed
    }

    /// Counts a level that a loop adds to the tree, as in `a + b + c`. The caller restores `depth`.
    #[inline]
    fn deepen(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth <= MAX_NESTING {
            return Ok(());
        }
        let message = format!("The statement nests more than {MAX_NESTING} levels deep.");
        Err(Error::new("FAILED_TO_PARSE_TOO_COMPLEX", message).at(self.span()))
    }

    fn token_text(&self) -> &'a str {
        let token = self.tokens[self.position];
        &self.text[token.start as usize..token.end as usize]
    }

    /// Whether the token `ahead` follows the one before it with no space between.
    fn touches_previous(&self, ahead: usize) -> bool {
        matches!(&self.tokens[self.position + ahead - 1..], [previous, token, ..] if previous.end == token.start)
    }

    /// The span of the current token.
    #[inline]
    fn span(&self) -> Span {
        let token = self.tokens[self.position];
        self.source.span(token.start, token.end)
    }

    /// The span from the token at `start` to the last one that was stepped over.
    #[inline]
    fn span_from(&self, start: usize) -> Span {
        self.source.span(self.tokens[start].start, self.tokens[self.position.max(start + 1) - 1].end)
    }

    #[cold]
    fn expected(&self, what: &str) -> Error {
        let found = self.token_text();
        let error = match self.peek() {
            UnclosedComment => Error::new("UNCLOSED_BRACKETED_COMMENT", "This comment is never closed."),
            UnclosedQuote => Error::new("PARSE_SYNTAX_ERROR", "This quote is never closed."),
            Unknown if found.starts_with(char::is_alphabetic) => {
                Error::new("INVALID_IDENTIFIER", "A name with letters other than A to Z must be in backquotes.")
            }
            End => Error::new("PARSE_SYNTAX_ERROR", format!("Syntax error at the end of input: expected {what}.")),
            _ => {
                let found = &found[..found.floor_char_boundary(40)];
                Error::new("PARSE_SYNTAX_ERROR", format!("Syntax error at or near '{found}': expected {what}."))
            }
        };
        error.at(self.span())
    }

    /// An error about the text from the token at `start` up to the cursor.
    #[cold]
    fn refuse<T>(&self, start: usize, class: &'static str, message: impl Into<String>) -> Result<T> {
        Err(Error::new(class, message).at(self.span_from(start)))
    }

    /// Refuses what the grammar admits but Spark does not allow.
    #[cold]
    fn not_allowed<T>(&self, start: usize, what: &str) -> Result<T> {
        self.refuse(start, "INVALID_STATEMENT_OR_CLAUSE", format!("{what} is not allowed."))
    }
}

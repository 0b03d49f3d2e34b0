//! A script, cut into statements. Each is substituted and parsed only when its turn comes, because a `SET` before it
//! may define its variables or change how it is read.

use std::borrow::Cow;
use std::ops::Range;

use firesteel_diagnostic::{Error, Result, Source, Span};

use crate::Options;
use crate::ast::Statement;
use crate::lexer::tokens;
use crate::notebook::{Cell, cells};
use crate::parser::Parser;
use crate::substitute::{self, Text, ValueOf, Variable};
use crate::token::Kind;

/// One statement's part of a script, not yet parsed.
#[derive(Clone, Debug)]
pub struct StatementText<'a> {
    text: Cow<'a, str>,
    span: Span,
    /// Set if this is a notebook's cell in a language other than SQL.
    language: Option<&'a str>,
}

/// The statements of a script. This cannot fail, so an error in one statement never hides those in the next.
pub fn split(source: &Source) -> Vec<StatementText<'_>> {
    if u32::try_from(source.text().len()).is_err() {
        return vec![StatementText::whole(source)];
    }
    let mut statements = vec![];
    for Cell { start, text, language } in cells(source.text()) {
        let ranges =
            if language.is_some() { std::iter::once(0..text.len()).collect() } else { statement_ranges(&text) };
        statements.extend(ranges.into_iter().map(|bytes| {
            let span = source.span(start + bytes.start..start + bytes.end);
            let text = match &text {
                Cow::Borrowed(text) => text[bytes].into(),
                Cow::Owned(text) => text[bytes].to_owned().into(),
            };
            StatementText { text, span, language }
        }));
    }
    statements
}

fn statement_ranges(text: &str) -> Vec<Range<usize>> {
    let (mut ranges, mut current, mut blocks) = (vec![], None, Blocks::default());
    for token in tokens(text).filter(|token| token.kind != Kind::Comment) {
        if blocks.step(token.kind) && token.kind == Kind::Semicolon {
            ranges.extend(current.take());
            blocks = Blocks::default();
        } else {
            current.get_or_insert(token.start as usize..0).end = token.end as usize;
        }
    }
    ranges.extend(current);
    ranges
}

/// Follows `BEGIN ... END`, inside which a semicolon ends nothing.
#[derive(Default)]
struct Blocks {
    depth: usize,
    previous: Option<Kind>,
}

impl Blocks {
    /// Whether the next token, of this kind, is outside every block.
    fn step(&mut self, kind: Kind) -> bool {
        use Kind::*;
        let is_column = matches!(self.previous, Some(Dot | AS | Comma | SELECT | LeftParen));
        match (self.previous, kind) {
            (None, BEGIN) => self.depth = 1,
            _ if self.depth == 0 => {}
            (Some(END), CASE) => {}
            (_, CASE) => self.depth += 1,
            (_, BEGIN) if !is_column => self.depth += 1,
            _ => {}
        }
        // An `END` is counted one token late, when it is known not to be `END IF` or the like.
        if self.previous == Some(END) && !matches!(kind, IF | WHILE | LOOP | REPEAT | FOR) {
            self.depth = self.depth.saturating_sub(1);
        }
        self.previous = Some(if is_column && kind == END { Word } else { kind });
        self.depth == 0
    }
}

impl<'a> StatementText<'a> {
    /// A text that holds one statement, perhaps with semicolons after it.
    pub fn whole(source: &'a Source) -> Self {
        Self { text: source.text().into(), span: source.span(0..source.text().len()), language: None }
    }

    /// As written, before substitution.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn span(&self) -> Span {
        self.span
    }

    /// The `${variables}` outside comments.
    pub fn variables(&self) -> Vec<Variable<'_>> {
        let all = substitute::variables(&self.text, self.span);
        all.into_iter().filter(|variable| variable.is_required && self.language.is_none()).collect()
    }

    pub fn parse(&self, options: Options, value_of: ValueOf<'_>) -> Result<Statement> {
        if let Some(language) = self.language {
            return Err(Error::not_implemented(format!("A notebook's %{language} cell")).at(self.span));
        }
        Parser::new(&Text::substituted(&self.text, self.span, value_of)?, options)?.whole_statement()
    }
}

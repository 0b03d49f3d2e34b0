//! A script, cut into statements. Each is substituted and parsed only when its turn comes, because a `SET` before it
//! may define its variables or change how it is read.

use std::ops::Range;

use firesteel_diagnostic::{Result, Source, Span};

use crate::Options;
use crate::ast::Statement;
use crate::lexer::tokens;
use crate::parser::Parser;
use crate::substitute::{self, Text, Variable};
use crate::token::Kind;

/// The line that ends a cell of an exported notebook.
const CELL_END: &str = "-- COMMAND ----------";

/// One statement's part of a script, not yet parsed.
#[derive(Clone, Debug)]
pub struct StatementText<'a> {
    source: &'a Source,
    bytes: Range<usize>,
}

/// The statements of a script. This cannot fail, so an error in one statement never hides those in the next.
pub fn split(source: &Source) -> Vec<StatementText<'_>> {
    let text = source.text();
    if u32::try_from(text.len()).is_err() {
        return vec![StatementText::whole(source)];
    }
    let mut statements = vec![];
    let mut current: Option<Range<usize>> = None;
    let mut blocks = Blocks::default();
    for token in tokens(text) {
        let bytes = token.start as usize..token.end as usize;
        let ends_statement = match token.kind {
            Kind::Comment if text[bytes.clone()].starts_with(CELL_END) => true,
            Kind::Comment => continue,
            kind => blocks.step(kind) && kind == Kind::Semicolon,
        };
        if ends_statement {
            statements.extend(current.take().map(|bytes| StatementText { source, bytes }));
            blocks = Blocks::default();
        } else {
            current.get_or_insert(bytes).end = token.end as usize;
        }
    }
    statements.extend(current.map(|bytes| StatementText { source, bytes }));
    statements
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
        Self { source, bytes: 0..source.text().len() }
    }

    /// As written, before substitution.
    pub fn text(&self) -> &'a str {
        &self.source.text()[self.bytes.clone()]
    }

    pub fn span(&self) -> Span {
        self.source.span(self.bytes.clone())
    }

    /// The `${variables}` outside comments.
    pub fn variables(&self) -> Vec<Variable<'a>> {
        substitute::variables(self.text(), self.span())
    }

    /// `value_of` is given what stands between `${` and `}`, such as `hivevar:day`.
    pub fn parse(&self, options: Options, value_of: &dyn Fn(&str) -> Option<String>) -> Result<Statement> {
        let text = Text::substituted(self.text(), self.span(), value_of)?;
        Parser::new(&text, options)?.whole_statement()
    }
}

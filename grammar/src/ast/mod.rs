//! Syntax trees. Parentheses leave no trace in them, and spans take no part in equality.

mod command;
mod data_type;
mod definition;
mod expr;
mod query;
mod script;
mod statement;

use std::sync::Arc;

pub use command::*;
pub use data_type::*;
pub use definition::*;
pub use expr::*;
use firesteel_diagnostic::Span;
pub use query::*;
pub use script::*;
pub use statement::*;

#[derive(Clone, Debug, PartialEq)]
pub struct Ident {
    pub text: Arc<str>,
    pub quoted: bool,
    pub span: Span,
}

/// The parts of a dotted name.
pub type Name = Vec<Ident>;

/// The name of a table, view, database, function or variable.
#[derive(Clone, Debug, PartialEq)]
pub enum ObjectName {
    Parts(Name),
    /// `IDENTIFIER(expr)`. One that holds only string literals is turned into parts while parsing.
    Computed(Box<Expr>),
}

impl Ident {
    pub fn new(text: impl Into<Arc<str>>, span: Span) -> Self {
        Self { text: text.into(), quoted: false, span }
    }

    pub fn is(&self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word)
    }
}

impl ObjectName {
    pub fn span(&self) -> Span {
        match self {
            Self::Parts(parts) => span_of(parts),
            Self::Computed(expr) => expr.span,
        }
    }
}

pub fn span_of(name: &[Ident]) -> Span {
    name.iter().fold(Span::NONE, |span, part| span.to(part.span))
}

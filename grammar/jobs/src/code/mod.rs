//! The expressions inside jobs: the part of Java that needs no JVM, and the language of data quality rules.
//!
//! Such a text is one value of a job file, so its errors point at that value.

mod expr;
mod statement;

use firesteel_diagnostic::{Error, Result};

use crate::token::Tokens;
use crate::{MAX_NESTING, Node};

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Null,
    Boolean(bool),
    /// As written, with its suffix.
    Number(String),
    String(String),
    Char(char),
    /// With its dots, such as `row1.amount`.
    Name(String),
    /// `a.b(...)`. Only the names in scope tell a method of `a` from a function of the class `a`.
    Call {
        target: Option<Box<Expr>>,
        name: String,
        args: Vec<Expr>,
    },
    Unary(&'static str, Box<Expr>),
    Binary(&'static str, Box<Expr>, Box<Expr>),
    Cast(String, Box<Expr>),
    /// `a ? b : c`, or a rule's `if`, which may lack the last part.
    If(Box<Expr>, Box<Expr>, Option<Box<Expr>>),
    List(Vec<Expr>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    /// With a type, it declares the variable too.
    Assign {
        declared: Option<String>,
        name: String,
        value: Expr,
    },
    If(Expr, Vec<Statement>, Vec<Statement>),
    Call(Expr),
}

/// One or more Java expressions with commas between them; none if the text is blank.
pub fn parse_java(code: &Node) -> Result<Vec<Expr>> {
    whole(code, false, |parser| if parser.tokens.is_done() { Ok(Vec::new()) } else { parser.comma_list() })
}

pub fn parse_statements(code: &Node) -> Result<Vec<Statement>> {
    whole(code, false, |parser| parser.statements(""))
}

pub fn parse_rule(code: &Node) -> Result<Expr> {
    whole(code, true, |parser| parser.expr())
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    is_rule: bool,
    depth: usize,
}

fn whole<T>(code: &Node, is_rule: bool, parse: impl FnOnce(&mut Parser<'_>) -> Result<T>) -> Result<T> {
    let mut parser = Parser { tokens: Tokens::new(code.as_str()?), is_rule, depth: 0 };
    let parsed = parse(&mut parser)
        .and_then(|parsed| if parser.tokens.is_done() { Ok(parsed) } else { Err(parser.expected("the end")) });
    parsed.map_err(|error| error.at(code.span))
}

impl Parser<'_> {
    fn expected(&self, what: &str) -> Error {
        Error::new("PARSE_SYNTAX_ERROR", self.tokens.expected(what))
    }

    fn expect(&mut self, symbol: &str) -> Result<()> {
        if self.tokens.eat(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return Err(crate::too_deep(Default::default()));
        }
        self.depth += 1;
        let parsed = firesteel_diagnostic::recurse(|| parse(self));
        self.depth -= 1;
        parsed
    }
}

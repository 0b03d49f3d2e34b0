//! Spark SQL and HiveQL text to syntax trees, and back. Nothing here knows of catalogs or Arrow.
//!
//! A script goes through [`split`], and then each of its statements through [`StatementText::parse`]. The other entry
//! points parse text that a statement computes, so their trees and errors point at the `origin` of that text.

pub mod ast;
mod lexer;
mod notebook;
mod options;
mod parser;
mod print;
mod script;
mod substitute;
mod token;

use firesteel_diagnostic::{Result, Span};
pub use options::Options;
pub use parser::{MAX_NESTING, Parameters};
pub use print::{sql_name, sql_string};
pub use script::{StatementText, split};
pub use substitute::{ValueOf, Variable};

use crate::parser::Parser;
use crate::substitute::Text;

/// One statement, with values for its `:name` and `?` markers.
pub fn parse_statement(text: &str, origin: Span, options: Options, parameters: &Parameters) -> Result<ast::Statement> {
    Parser::new(&Text::computed(text, origin), options)?.with_parameters(parameters)?.whole_statement()
}

pub fn parse_expr(text: &str, origin: Span, options: Options) -> Result<ast::Expr> {
    Parser::new(&Text::computed(text, origin), options)?.whole(Parser::expr)
}

/// A dotted name, such as ``db.`my table` ``.
pub fn parse_name(text: &str, origin: Span) -> Result<ast::Name> {
    Parser::new(&Text::computed(text, origin), Options::default())?.whole(Parser::name)
}

/// A type such as `ARRAY<INT>`, or a list of columns such as `id INT, name STRING`, which gives a struct.
pub fn parse_type(text: &str, origin: Span) -> Result<ast::Type> {
    let text = Text::computed(text, origin);
    let parser = || Parser::new(&text, Options::default());
    parser()?.whole(Parser::data_type).or_else(|as_type| {
        parser()?.whole(Parser::schema).map_err(|as_columns| match as_columns.class() {
            "UNSUPPORTED_DATATYPE" => as_columns.with_class("PARSE_SYNTAX_ERROR"),
            _ => as_type,
        })
    })
}

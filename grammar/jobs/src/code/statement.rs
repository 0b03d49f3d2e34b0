//! Java's assignments, `if` and calls. Any other statement needs a JVM.

use firesteel_diagnostic::{Error, Result};

use super::{Expr, Parser, Statement};
use crate::token::Kind;

const FREE_JAVA: [&str; 9] = ["for", "while", "do", "switch", "try", "throw", "return", "continue", "class"];
const COMPOUND: [(&str, &str); 5] = [("+=", "+"), ("-=", "-"), ("*=", "*"), ("/=", "/"), ("%=", "%")];

impl Parser<'_> {
    /// Up to `close`, which is empty for the end of the text.
    pub(super) fn statements(&mut self, close: &str) -> Result<Vec<Statement>> {
        let mut statements = Vec::new();
        while self.tokens.peek(0) != close {
            statements.extend(self.statement()?);
        }
        Ok(statements)
    }

    fn statement(&mut self) -> Result<Vec<Statement>> {
        self.nested(|parser| match parser.tokens.peek(0) {
            ";" => parser.expect(";").map(|()| Vec::new()),
            "{" => {
                parser.tokens.advance();
                let block = parser.statements("}")?;
                parser.expect("}").map(|()| block)
            }
            "if" => {
                parser.tokens.advance();
                let (condition, then) = (parser.enclosed("(", ")")?, parser.statement()?);
                let otherwise = if parser.tokens.eat("else") { parser.statement()? } else { Vec::new() };
                Ok(vec![Statement::If(condition, then, otherwise)])
            }
            word if FREE_JAVA.contains(&word) => Err(Error::not_implemented(format_args!("Java's `{word}`"))),
            _ => {
                let statement = parser.simple_statement()?;
                parser.expect(";").map(|()| vec![statement])
            }
        })
    }

    fn simple_statement(&mut self) -> Result<Statement> {
        self.tokens.eat("final");
        let (declared, name) = match self.expr()? {
            Expr::Name(class) if self.tokens.kind(0) == Some(Kind::Word) => {
                (class.rsplit('.').next().map(String::from), self.word()?)
            }
            Expr::Name(name) => (None, name),
            call @ Expr::Call { .. } => return Ok(Statement::Call(call)),
            _ => return Err(Error::not_implemented("Java other than assignments, `if` and calls")),
        };
        let value = match COMPOUND.into_iter().find(|(symbol, _)| self.tokens.eat(symbol)) {
            Some((_, operator)) => Expr::Binary(operator, Expr::Name(name.clone()).into(), self.expr()?.into()),
            None if self.tokens.eat("=") => self.expr()?,
            None if declared.is_some() => Expr::Null,
            None => return Err(Error::not_implemented("Java other than assignments, `if` and calls")),
        };
        Ok(Statement::Assign { declared, name, value })
    }
}

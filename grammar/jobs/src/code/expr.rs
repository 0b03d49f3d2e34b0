//! Expressions, by precedence.

use firesteel_diagnostic::{Error, Result};

use super::{Expr, Parser};
use crate::token::{Kind, unquote};

/// Loosest first.
const JAVA_LEVELS: &[&[&str]] =
    &[&["||"], &["&&"], &["|"], &["^"], &["&"], &["==", "!="], &["<", "<=", ">", ">="], &["+", "-"], &["*", "/", "%"]];
/// A rule's `&&` binds no tighter than its `||`.
const RULE_LEVELS: &[&[&str]] =
    &[&["&&", "||"], &["=", "==", "!=", "<", "<=", ">", ">=", "in", "like", "between"], &["+", "-"], &["*", "/", "%"]];

/// The most operators in one chain, which is as deep a tree as they make.
const MAX_CHAIN: usize = 2000;

impl Parser<'_> {
    pub(super) fn comma_list(&mut self) -> Result<Vec<Expr>> {
        let mut items = vec![self.expr()?];
        while self.tokens.eat(",") {
            items.push(self.expr()?);
        }
        Ok(items)
    }

    pub(super) fn expr(&mut self) -> Result<Expr> {
        self.nested(|parser| {
            let condition = parser.binary(if parser.is_rule { RULE_LEVELS } else { JAVA_LEVELS })?;
            if !parser.tokens.eat("?") {
                return Ok(condition);
            }
            let then = parser.expr()?;
            parser.expect(":")?;
            Ok(Expr::If(condition.into(), then.into(), Some(parser.expr()?.into())))
        })
    }

    fn binary(&mut self, levels: &[&[&'static str]]) -> Result<Expr> {
        let Some((operators, tighter)) = levels.split_first() else { return self.unary() };
        let mut left = self.binary(tighter)?;
        for _ in 0..MAX_CHAIN {
            let Some(operator) = operators.iter().find(|operator| self.tokens.eat(operator)) else { return Ok(left) };
            left = Expr::Binary(operator, left.into(), self.binary(tighter)?.into());
        }
        Err(too_long())
    }

    fn unary(&mut self) -> Result<Expr> {
        if let Some(operator) = ["!", "-", "+"].into_iter().find(|operator| self.tokens.eat(operator)) {
            return Ok(Expr::Unary(operator, self.nested(Self::unary)?.into()));
        }
        if let Some(class) = self.cast_type() {
            return Ok(Expr::Cast(class, self.nested(Self::unary)?.into()));
        }
        let mut value = self.primary()?;
        for _ in 0..MAX_CHAIN {
            if !self.tokens.eat(".") {
                return Ok(value);
            }
            let name = self.word()?;
            value = match (value, self.tokens.peek(0)) {
                (target, "(") => Expr::Call { target: Some(target.into()), name, args: self.arguments("(", ")")? },
                (Expr::Name(before), _) => Expr::Name(format!("{before}.{name}")),
                _ => return Err(self.expected("`(`")),
            };
        }
        Err(too_long())
    }

    /// `(a.b.Name)` is a cast if an operand follows. Only a primitive's may start with a sign.
    fn cast_type(&mut self) -> Option<String> {
        let mut end = 1;
        while self.tokens.kind(end) == Some(Kind::Word) && self.tokens.peek(end + 1) == "." {
            end += 2;
        }
        let class = self.tokens.peek(end);
        let is_operand = match self.tokens.peek(end + 2) {
            "(" | "!" => true,
            "-" | "+" => ["byte", "short", "int", "long", "float", "double"].contains(&class),
            _ => self.tokens.kind(end + 2).is_some_and(|kind| kind != Kind::Symbol),
        };
        let is_enclosed =
            self.tokens.peek(0) == "(" && self.tokens.kind(end) == Some(Kind::Word) && self.tokens.peek(end + 1) == ")";
        (!self.is_rule && is_enclosed && is_operand).then(|| {
            (0..end + 2).for_each(|_| _ = self.tokens.advance());
            class.to_owned()
        })
    }

    fn primary(&mut self) -> Result<Expr> {
        match (self.tokens.kind(0), self.tokens.peek(0)) {
            (Some(Kind::Number), _) => Ok(Expr::Number(self.tokens.advance().replace('_', ""))),
            (Some(Kind::SingleQuoted), _) if !self.is_rule => {
                unquote(self.tokens.peek(0)).parse().map_err(|_| self.expected("one character")).map(|letter| {
                    self.tokens.advance();
                    Expr::Char(letter)
                })
            }
            (Some(Kind::DoubleQuoted | Kind::SingleQuoted), _) => Ok(Expr::String(unquote(self.tokens.advance()))),
            (_, "[") if self.is_rule => self.arguments("[", "]").map(Expr::List),
            (_, "{") if self.is_rule => self.enclosed("{", "}"),
            (_, "(") if self.is_rule => self
                .arguments("(", ")")
                .map(|mut items| if items.len() == 1 { items.remove(0) } else { Expr::List(items) }),
            (_, "(") => self.enclosed("(", ")"),
            (_, "if") if self.is_rule => self.rule_branches(),
            (Some(Kind::Word), _) => self.named(),
            _ => Err(self.expected("a value")),
        }
    }

    fn named(&mut self) -> Result<Expr> {
        let mut name = self.word()?;
        match name.as_str() {
            "null" => return Ok(Expr::Null),
            "true" | "false" => return Ok(Expr::Boolean(name == "true")),
            "new" if !self.is_rule => name = format!("new {}", self.class_name()?),
            _ if self.tokens.peek(0) != "(" => return Ok(Expr::Name(name)),
            _ => {}
        }
        Ok(Expr::Call { target: None, name, args: self.arguments("(", ")")? })
    }

    /// `if (a) b elseif (c) d else e`.
    fn rule_branches(&mut self) -> Result<Expr> {
        self.tokens.advance();
        let (condition, then) = (self.enclosed("(", ")")?, self.expr()?);
        let otherwise = match self.tokens.peek(0) {
            "elseif" => Some(self.nested(Self::rule_branches)?),
            _ => self.tokens.eat("else").then(|| self.expr()).transpose()?,
        };
        Ok(Expr::If(condition.into(), then.into(), otherwise.map(Box::new)))
    }

    pub(super) fn enclosed(&mut self, open: &str, close: &str) -> Result<Expr> {
        self.expect(open)?;
        let inner = self.expr()?;
        self.expect(close).map(|()| inner)
    }

    fn arguments(&mut self, open: &str, close: &str) -> Result<Vec<Expr>> {
        self.expect(open)?;
        let args = if self.tokens.peek(0) == close { Vec::new() } else { self.comma_list()? };
        self.expect(close).map(|()| args)
    }

    pub(super) fn word(&mut self) -> Result<String> {
        if self.tokens.kind(0) == Some(Kind::Word) {
            Ok(self.tokens.advance().to_owned())
        } else {
            Err(self.expected("a name"))
        }
    }

    /// Without its package.
    fn class_name(&mut self) -> Result<String> {
        let mut name = self.word()?;
        while self.tokens.eat(".") {
            name = self.word()?;
        }
        Ok(name)
    }
}

fn too_long() -> Error {
    Error::new("PARSE_SYNTAX_ERROR", format!("An expression chains more than {MAX_CHAIN} operations."))
}

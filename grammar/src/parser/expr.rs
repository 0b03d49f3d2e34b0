//! Operators and primary expressions. From loosest to tightest: `OR`, `AND`, `NOT`, predicates, binary operators,
//! signs, and suffixes such as `.field`.

use firesteel_diagnostic::Result;

use super::Parser;
use super::literal::time_unit;
use super::name::ends_item;
use crate::ast::*;
use crate::token::Kind::{self, *};

impl Parser<'_> {
    pub fn expr(&mut self) -> Result<Expr> {
        self.nested(|parser| parser.chain(OR, ExprKind::Or, |parser| parser.chain(AND, ExprKind::And, Self::negation)))
    }

    pub(super) fn named_expr(&mut self) -> Result<NamedExpr> {
        let expr = self.expr()?;
        let aliases = if self.eat_all(&[AS, LeftParen]) || self.at_ident_list() && self.eat(LeftParen) {
            let aliases = self.list(Self::ident)?;
            self.expect(RightParen)?;
            aliases
        } else {
            self.column_alias()?.into_iter().collect()
        };
        Ok(NamedExpr { expr, aliases })
    }

    #[inline]
    fn chain(
        &mut self,
        separator: Kind,
        join: fn(Vec<Expr>) -> ExprKind,
        operand: impl Fn(&mut Self) -> Result<Expr>,
    ) -> Result<Expr> {
        let start = self.position;
        let first = operand(self)?;
        if !self.at(separator) {
            return Ok(first);
        }
        let mut operands = Vec::with_capacity(4);
        operands.push(first);
        while self.eat(separator) {
            operands.push(operand(self)?);
        }
        Ok(self.finish(start, join(operands)))
    }

    #[inline]
    pub(super) fn finish(&self, start: usize, kind: ExprKind) -> Expr {
        Expr::new(kind, self.span_from(start))
    }

    fn negation(&mut self) -> Result<Expr> {
        let start = self.position;
        if matches!(self.peek(), NOT | Bang) && !ends_item(self.nth(1)) {
            self.advance();
            let operand = Box::new(self.nested(Self::negation)?);
            return Ok(self.finish(start, ExprKind::Unary { op: UnaryOp::Not, operand }));
        }
        let operand = self.value()?;
        let is_test = |kind| matches!(kind, BETWEEN | IN | LIKE | ILIKE | RLIKE | REGEXP);
        let (negated, test) = match self.peek() {
            IS if !ends_item(self.nth(1)) => self.is_test()?,
            NOT | Bang if is_test(self.nth(1)) => (self.eat_not(&[])?, self.test()?),
            kind if is_test(kind) && !ends_item(self.nth(1)) => (false, self.test()?),
            _ => return Ok(operand),
        };
        Ok(self.finish(start, ExprKind::Predicate { operand: Box::new(operand), negated, test: Box::new(test) }))
    }

    /// Steps over `NOT` and then `rest`, if they come next.
    pub(super) fn eat_not(&mut self, rest: &[Kind]) -> Result<bool> {
        let start = self.position;
        let rest_follows = rest.iter().enumerate().all(|(ahead, &kind)| self.nth(ahead + 1) == kind);
        if !matches!(self.peek(), NOT | Bang) || !rest_follows {
            return Ok(false);
        }
        if self.advance() == Bang && !self.options.bang_is_not {
            return self.refuse(start, "SYNTAX_DISCONTINUED.BANG_EQUALS_NOT", "Write NOT here, rather than '!'.");
        }
        Ok(self.eat_all(rest))
    }

    fn is_test(&mut self) -> Result<(bool, Predicate)> {
        self.advance();
        let negated = self.eat_not(&[])?;
        if self.eat_all(&[DISTINCT, FROM]) {
            return Ok((negated, Predicate::IsDistinctFrom(self.value()?)));
        }
        let test = match self.peek() {
            NULL => Predicate::IsNull,
            TRUE => Predicate::IsTrue,
            FALSE => Predicate::IsFalse,
            UNKNOWN => Predicate::IsUnknown,
            _ => return Err(self.expected("NULL, TRUE, FALSE, UNKNOWN or DISTINCT FROM")),
        };
        self.advance();
        Ok((negated, test))
    }

    fn test(&mut self) -> Result<Predicate> {
        Ok(match self.advance() {
            BETWEEN => {
                let low = self.value()?;
                self.expect(AND)?;
                Predicate::Between { low, high: self.value()? }
            }
            IN if self.at_parenthesized_query() => Predicate::InQuery(self.parenthesized(Self::query)?),

            IN => Predicate::InList(self.parenthesized_list(Self::expr)?),
            RLIKE | REGEXP => Predicate::Regex(self.value()?),
            like if matches!(self.peek(), ANY | SOME | ALL) && self.nth(1) == LeftParen => {
                let all = self.advance() == ALL;
                Predicate::LikeMany { ignore_case: like == ILIKE, all, patterns: self.parenthesized_list(Self::expr)? }
            }
            like => Predicate::Like { ignore_case: like == ILIKE, pattern: self.value()?, escape: self.escape()? },
        })
    }

    fn escape(&mut self) -> Result<Option<char>> {
        let start = self.position;
        let Some(text) = self.after(&[ESCAPE], Self::string)? else { return Ok(None) };
        match text.parse() {
            Ok(escape) => Ok(Some(escape)),
            Err(_) => self.refuse(start, "INVALID_ESC", "The escape must be exactly one character."),
        }
    }

    /// An expression with no predicate or logical operator outside parentheses.
    #[inline]
    pub(super) fn value(&mut self) -> Result<Expr> {
        self.operators_above(0)
    }

    fn operators_above(&mut self, precedence: u8) -> Result<Expr> {
        let (start, depth) = (self.position, self.depth);
        let mut left = self.signed()?;
        while let Some((op, length)) = self.binary_op().filter(|(op, _)| op.precedence() > precedence) {
            self.position += length;
            let right = Box::new(self.operators_above(op.precedence())?);
            self.deepen()?;
            left = self.finish(start, ExprKind::Binary { op, left: Box::new(left), right });
        }
        self.depth = depth;
        Ok(left)
    }

    /// The operator that comes next, and how many tokens it takes.
    #[inline]
    pub(super) fn binary_op(&self) -> Option<(BinaryOp, usize)> {
        let continues_shift = |ahead| self.nth(ahead) == Greater && self.touches_previous(ahead);
        let op = match self.peek() {
            Asterisk => BinaryOp::Multiply,
            Slash => BinaryOp::Divide,
            Percent => BinaryOp::Remainder,
            DIV if !ends_item(self.nth(1)) && self.nth(1) != FROM => BinaryOp::IntegerDivide,
            Plus => BinaryOp::Add,
            Minus => BinaryOp::Subtract,
            DoubleBar => BinaryOp::Concat,
            ShiftLeft => BinaryOp::ShiftLeft,
            Greater if continues_shift(1) && continues_shift(2) => return Some((BinaryOp::ShiftRightUnsigned, 3)),
            Greater if continues_shift(1) => return Some((BinaryOp::ShiftRight, 2)),
            Ampersand => BinaryOp::BitAnd,
            Caret => BinaryOp::BitXor,
            Bar => BinaryOp::BitOr,
            Equal => BinaryOp::Equal,
            NullSafeEqual => BinaryOp::NullSafeEqual,
            NotEqual => BinaryOp::NotEqual,
            Less => BinaryOp::Less,
            LessOrEqual => BinaryOp::LessOrEqual,
            Greater => BinaryOp::Greater,
            GreaterOrEqual => BinaryOp::GreaterOrEqual,
            _ => return None,
        };
        Some((op, 1))
    }

    #[inline]
    fn signed(&mut self) -> Result<Expr> {
        let start = self.position;
        let op = match self.peek() {
            Minus if self.nth(1) != Number => UnaryOp::Minus,
            Plus => UnaryOp::Plus,
            Tilde => UnaryOp::BitNot,
            _ => return self.suffixed(),
        };
        self.advance();
        let operand = Box::new(self.nested(Self::signed)?);
        Ok(self.finish(start, ExprKind::Unary { op, operand }))
    }

    pub(super) fn suffixed(&mut self) -> Result<Expr> {
        let (start, depth) = (self.position, self.depth);
        let kind = self.primary()?;
        let mut expr = self.finish(start, kind);
        while matches!(self.peek(), Dot | LeftBracket | DoubleColon | Colon)
            || self.at(COLLATE) && self.nth(1).is_name()
        {
            self.deepen()?;
            let kind = self.suffix(expr)?;
            expr = self.finish(start, kind);
        }
        self.depth = depth;
        Ok(expr)
    }

    fn suffix(&mut self, base: Expr) -> Result<ExprKind> {
        Ok(match self.advance() {
            Dot => match (base.kind, self.dotted_name()?) {
                (ExprKind::Column(name), fields) => ExprKind::Column([name, fields].concat()),
                (kind, fields) => fields.into_iter().try_fold(kind, |kind, field| {
                    self.deepen().map(|()| ExprKind::Field { base: Box::new(Expr::new(kind, base.span)), field })
                })?,
            },
            LeftBracket => {
                let index = Box::new(self.nested(Self::value)?);
                self.expect(RightBracket)?;
                ExprKind::Subscript { base: Box::new(base), index }
            }
            DoubleColon => ExprKind::Cast { operand: Box::new(base), to: Box::new(self.data_type()?), is_try: false },
            Colon => ExprKind::VariantPath { base: Box::new(base), path: self.variant_path()? },
            _ => ExprKind::Collate { operand: Box::new(base), collation: self.dotted_name()? },
        })
    }

    fn variant_path(&mut self) -> Result<String> {
        let mut path = String::from("$");
        loop {
            if self.eat(LeftBracket) {
                let key =
                    if self.at_string() { format!("'{}'", self.string()?) } else { self.integer::<u32>()?.to_string() };
                self.expect(RightBracket)?;
                path += &format!("[{key}]");
            } else if path == "$" || self.eat(Dot) {
                let key = self.word()?;
                path += &if key.quoted { format!("['{}']", key.text) } else { format!(".{}", key.text) };
            } else {
                return Ok(path);
            }
        }
    }

    fn primary(&mut self) -> Result<ExprKind> {
        let literal = match (self.peek(), self.nth(1)) {
            (Number | Minus, _) => self.number(),
            (Question | Colon, _) if self.at_lone_marker() => return Ok(self.parameter()?.kind),
            (SingleQuoted | DoubleQuoted | RawString | Question | Colon, _) => {
                Literal::String(self.joined_strings()?.into())
            }
            (LeftParen, _) => return self.parenthesized_expr(),
            (Asterisk, _) => return self.star(vec![]),
            (NULL | TRUE | FALSE, next) if next != Dot => match self.advance() {
                NULL => Literal::Null,
                kind => Literal::Boolean(kind == TRUE),
            },
            (CASE, next) if !ends_item(next) && !matches!(next, Dot | FROM | AS | Equal) => return self.case(),
            (INTERVAL, _) if self.at_interval_amount(1) => self.interval()?,
            (INTERVAL, LeftParen) if self.options.hive && time_unit(self.after_parentheses(1)).is_some() => {
                return self.computed_interval();
            }
            (INTERVAL, Plus | Minus) if self.nth(2).is_string() => return Err(self.expected("an interval with a unit")),
            (kind, next) if kind.is_name() && next.is_string() => self.typed_literal()?,
            (DATE | TIME | TIMESTAMP, Question) => self.typed_literal()?,
            (kind, Arrow) if kind.is_name() => {
                let parameters = vec![self.word()?];
                return self.lambda(parameters);
            }
            (FROM | WHERE, next) if next.is_name() && !matches!(next, FROM | AS | IS | AND | OR | IN | ASC | DESC) => {
                return Err(self.expected("an expression"));
            }
            (kind, _) if kind.is_name() => return self.name_or_call(),
            _ => return Err(self.expected("an expression")),
        };
        Ok(ExprKind::Literal(literal))
    }

    pub(super) fn star(&mut self, qualifier: Name) -> Result<ExprKind> {
        self.advance();
        let mut except = vec![];
        if self.at_all(&[EXCEPT, LeftParen]) && !self.starts_query(1) {
            self.advance();
            except = self.parenthesized_list(Self::name)?;
        }
        Ok(ExprKind::Star(Box::new(Star { qualifier, except })))
    }

    fn parenthesized_expr(&mut self) -> Result<ExprKind> {
        if self.at_parenthesized_query() {
            return Ok(ExprKind::Subquery(Box::new(self.parenthesized(Self::query)?)));
        }
        let names =
            (0..).take_while(|name| self.nth(2 * name + 1).is_name() && self.nth(2 * name + 2) == Comma).count();
        if self.nth(2 * names + 2) == RightParen && self.nth(2 * names + 3) == Arrow {
            let parameters = self.ident_list()?;
            return self.lambda(parameters);
        }
        self.advance();
        let first = self.named_expr()?;
        if first.aliases.is_empty() && self.eat(RightParen) {
            return Ok(first.expr.kind);
        }
        if !self.eat(Comma) {
            return Err(self.expected(if first.aliases.is_empty() { "')'" } else { "','" }));
        }
        let mut fields = self.list(Self::named_expr)?;
        fields.insert(0, first);
        self.expect(RightParen)?;
        Ok(ExprKind::Struct { fields, is_row: true })
    }

    /// Hive's `INTERVAL (n) DAY`, as one day times `n`.
    fn computed_interval(&mut self) -> Result<ExprKind> {
        let start = self.position;
        self.advance();
        let right = Box::new(self.parenthesized(Self::expr)?);
        let one = ExprKind::Literal(Literal::Interval(vec![("1".into(), self.time_unit()?)]));
        Ok(ExprKind::Binary { op: BinaryOp::Multiply, left: Box::new(self.finish(start, one)), right })
    }

    fn lambda(&mut self, parameters: Vec<Ident>) -> Result<ExprKind> {
        self.expect(Arrow)?;
        Ok(ExprKind::Lambda { parameters, body: Box::new(self.expr()?) })
    }

    fn case(&mut self) -> Result<ExprKind> {
        self.advance();
        let operand = if self.at(WHEN) { None } else { Some(self.expr()?) };
        let mut branches = vec![];
        while branches.is_empty() || self.at(WHEN) {
            self.expect(WHEN)?;
            let condition = self.expr()?;
            self.expect(THEN)?;
            branches.push((condition, self.expr()?));
        }
        let otherwise = self.after(&[ELSE], Self::expr)?;
        self.expect(END)?;
        Ok(ExprKind::Case(Box::new(Case { operand, branches, otherwise })))
    }
}

//! Function calls, the forms with a syntax of their own, and windows.

use firesteel_diagnostic::Result;

use super::Parser;
use crate::ast::*;
use crate::token::Kind::{self, *};

impl Parser<'_> {
    #[inline]
    pub(super) fn name_or_call(&mut self) -> Result<ExprKind> {
        if self.nth(1) == LeftParen
            && let Some(special) = self.special_form()?
        {
            return Ok(special);
        }
        let name = self.dotted_name()?;
        match self.peek() {
            Dot if self.nth(1) == Asterisk => {
                self.advance();
                self.star(name)
            }
            LeftParen => self.call(ObjectName::Parts(name)),
            _ => Ok(ExprKind::Column(name)),
        }
    }

    fn special_form(&mut self) -> Result<Option<ExprKind>> {
        let (start, keyword) = (self.position, self.peek());
        let is_special = match keyword {
            CAST | TRY_CAST | STRUCT => true,
            EXISTS => self.starts_query(1),
            IDENTIFIER => self.at_computed_identifier_clause(),
            EXTRACT => self.nth(3) == FROM && self.nth(2).is_name(),
            TIMESTAMPADD | DATEADD | DATE_ADD | TIMESTAMPDIFF | DATEDIFF | DATE_DIFF | TIMEDIFF => self.at_unit_call(),
            POSITION => self.call_holds(IN),
            SUBSTR | SUBSTRING | TRIM => self.call_holds(FROM),
            OVERLAY => self.call_holds(PLACING),
            _ => false,
        };
        if !is_special {
            return Ok(None);
        }
        self.advance();
        let span = self.span_from(start);
        let plain = |name: &str, arguments: Vec<Option<Expr>>| {
            let arguments = arguments.into_iter().flatten().map(Argument::from).collect();
            ExprKind::Call(Box::new(Call::plain(ObjectName::Parts(vec![Ident::new(name, span)]), arguments)))
        };
        let special = match keyword {
            STRUCT => ExprKind::Struct { fields: self.possibly_empty_list(Self::named_expr)?, is_row: false },
            EXISTS => ExprKind::Exists(Box::new(self.parenthesized(Self::query)?)),
            IDENTIFIER => {
                let name = Box::new(self.parenthesized(Self::expr)?);
                if self.at(LeftParen) { self.call(ObjectName::Computed(name))? } else { ExprKind::ComputedColumn(name) }
            }
            _ => self.parenthesized(|parser| {
                parser.nested(|parser| match keyword {
                    CAST | TRY_CAST => parser.cast(keyword == TRY_CAST),
                    EXTRACT => {
                        let field = parser.word()?;
                        let source = parser.after(&[FROM], Self::value)?;
                        Ok(plain("extract", vec![Some(Expr::string(field.text, field.span)), source]))
                    }
                    POSITION => Ok(plain("locate", vec![Some(parser.value()?), parser.after(&[IN], Self::value)?])),
                    SUBSTR | SUBSTRING => {
                        let (text, from) = (parser.value()?, parser.after(&[FROM], Self::value)?);
                        Ok(plain("substring", vec![Some(text), from, parser.after(&[FOR], Self::value)?]))
                    }
                    OVERLAY => {
                        let (text, insert) = (parser.value()?, parser.after(&[PLACING], Self::value)?);
                        parser.expect(FROM)?;
                        let (from, length) = (parser.value()?, parser.after(&[FOR], Self::value)?);
                        Ok(plain("overlay", vec![Some(text), insert, Some(from), length]))
                    }
                    TRIM => {
                        let name = if parser.at(LEADING) {
                            "ltrim"
                        } else if parser.at(TRAILING) {
                            "rtrim"
                        } else {
                            "trim"
                        };
                        parser.eat_any(&[BOTH, LEADING, TRAILING]);
                        let characters = if parser.at(FROM) { None } else { Some(parser.value()?) };
                        Ok(plain(name, vec![characters, parser.after(&[FROM], Self::value)?]))
                    }
                    _ => parser.unit_call(!matches!(keyword, TIMESTAMPADD | DATEADD | DATE_ADD)),
                })
            })?,
        };
        Ok(Some(special))
    }

    /// The tokens between the parentheses of the call that comes next, apart from those nested deeper.
    fn call_tokens(&self) -> impl Iterator<Item = Kind> {
        let depths = self.tokens[self.position + 1..].iter().scan(0, |depth, token| {
            *depth += i32::from(token.kind == LeftParen) - i32::from(token.kind == RightParen);
            (*depth > 0).then_some((*depth, token.kind))
        });
        depths.filter(|&(depth, _)| depth == 1).map(|(_, kind)| kind)
    }

    /// Whether the call has `keyword` where others have commas.
    fn call_holds(&self, keyword: Kind) -> bool {
        let (mut holds, mut previous) = (false, LeftParen);
        for kind in self.call_tokens() {
            if kind == Comma {
                return false;
            }
            holds |= kind == keyword && previous != DISTINCT;
            previous = kind;
        }
        holds
    }

    fn at_unit_call(&self) -> bool {
        let unit = self.nth(2);
        let is_unit = matches!(unit, YEAR | QUARTER | MONTH | WEEK | DAY | DAYOFYEAR | HOUR | MINUTE | SECOND)
            || matches!(unit, MILLISECOND | MICROSECOND);
        (is_unit || unit.is_string())
            && self.nth(3) == Comma
            && self.call_tokens().filter(|&kind| kind == Comma).count() >= 2
    }

    fn unit_call(&mut self, is_difference: bool) -> Result<ExprKind> {
        if self.at_string() {
            let message = "The unit must be a bare word from YEAR to MICROSECOND, not a string.";
            return self.refuse(self.position, "INVALID_PARAMETER_VALUE.DATETIME_UNIT", message);
        }
        let unit = self.word()?;
        self.expect(Comma)?;
        let first = self.value()?;
        self.expect(Comma)?;
        Ok(ExprKind::UnitCall(Box::new(UnitCall { is_difference, unit, first, second: self.value()? })))
    }

    fn cast(&mut self, is_try: bool) -> Result<ExprKind> {
        let operand = Box::new(self.expr()?);
        self.expect(AS)?;
        Ok(ExprKind::Cast { operand, to: Box::new(self.data_type()?), is_try })
    }

    fn call(&mut self, name: ObjectName) -> Result<ExprKind> {
        let mut call = Box::new(Call::plain(name, vec![]));
        self.expect(LeftParen)?;
        if matches!(self.peek(), DISTINCT | ALL) && !matches!(self.nth(1), Comma | RightParen | Dot) {
            call.distinct = self.advance() == DISTINCT;
        }
        if !self.at(RightParen) {
            call.arguments = self.list(Self::argument)?;
        }
        if self.eat_all(&[IGNORE, NULLS]) {
            call.ignore_nulls = Some(true);
        }
        self.expect(RightParen)?;
        if self.eat_all(&[WITHIN, GROUP]) {
            self.expect_all(&[LeftParen, ORDER, BY])?;
            call.within_group = self.list(Self::sort_item)?;
            self.expect(RightParen)?;
        }
        if self.eat_all(&[FILTER, LeftParen]) {
            self.expect(WHERE)?;
            call.filter = Some(Box::new(self.expr()?));
            self.expect(RightParen)?;
        }
        if matches!(self.peek(), IGNORE | RESPECT) && self.nth(1) == NULLS {
            call.ignore_nulls = Some(self.at(IGNORE));
            self.position += 2;
        }
        if self.at(OVER) && (self.nth(1) == LeftParen || self.nth(1).is_name() && self.nth(1) != FROM) {
            self.advance();
            call.over = Some(Box::new(self.window()?));
        }
        Ok(ExprKind::Call(call))
    }

    pub(super) fn argument(&mut self) -> Result<Argument> {
        let mut name = None;
        if self.nth(1) == FatArrow {
            name = Some(self.word()?);
            self.advance();
        }
        let is_table = self.at(TABLE) && (self.nth(1) == LeftParen || self.nth(1).is_name());
        Ok(Argument { name, value: if is_table { self.table_argument()? } else { self.expr()? } })
    }

    /// How the table is partitioned matters only to Python's table functions, so it is checked and dropped.
    fn table_argument(&mut self) -> Result<Expr> {
        let start = self.position;
        self.advance();
        let query = if self.at_parenthesized_query() {
            self.parenthesized(Self::query)?
        } else if self.at(LeftParen) {
            self.parenthesized(Self::whole_table)?
        } else {
            self.whole_table()?
        };
        let keys = |parser: &mut Self| match parser.peek() {
            LeftParen => parser.parenthesized_list(Self::sort_item),
            _ => parser.sort_item().map(|key| vec![key]),
        };
        self.eat_all(&[WITH, SINGLE, PARTITION]);
        for keyword in [PARTITION, DISTRIBUTE, ORDER, SORT] {
            self.after(&[keyword, BY], keys)?;
        }
        Ok(self.finish(start, ExprKind::TableArgument(Box::new(query))))
    }

    pub(super) fn sort_item(&mut self) -> Result<SortItem> {
        let expr = self.expr()?;
        let descending = !self.eat(ASC) && self.eat(DESC);
        let nulls_first = self
            .after(&[NULLS], |parser| if parser.eat(FIRST) { Ok(true) } else { parser.expect(LAST).map(|()| false) })?;
        Ok(SortItem { expr, descending, nulls_first })
    }

    pub(super) fn window(&mut self) -> Result<Window> {
        if !self.at(LeftParen) {
            return self.ident().map(Window::Named);
        }
        self.parenthesized(|parser| {
            if parser.peek().is_name() && (parser.nth(1) == RightParen || parser.at(IDENTIFIER)) {
                return parser.ident().map(Window::Named);
            }
            let mut spec = WindowSpec { partition_by: vec![], order_by: vec![], frame: None };
            if matches!(parser.peek(), CLUSTER | PARTITION | DISTRIBUTE) {
                parser.advance();
                parser.expect(BY)?;
                spec.partition_by = parser.list(Self::expr)?;
            }
            if parser.eat_any(&[ORDER, SORT]) {
                parser.expect(BY)?;
                spec.order_by = parser.list(Self::sort_item)?;
            }
            if matches!(parser.peek(), ROWS | RANGE) {
                spec.frame = Some(Box::new(parser.frame()?));
            }
            Ok(Window::Spec(spec))
        })
    }

    fn frame(&mut self) -> Result<Frame> {
        let first = self.position;
        let is_range = self.advance() == RANGE;
        let has_end = self.eat(BETWEEN);
        let start = self.frame_bound()?;
        let end = if has_end { self.expect(AND).and_then(|()| self.frame_bound())? } else { FrameBound::CurrentRow };
        Ok(Frame { is_range, start, end, span: self.span_from(first) })
    }

    fn frame_bound(&mut self) -> Result<FrameBound> {
        if self.eat_all(&[CURRENT, ROW]) {
            return Ok(FrameBound::CurrentRow);
        }
        let distance = if self.eat(UNBOUNDED) { None } else { Some(self.expr()?) };
        if self.eat(PRECEDING) {
            Ok(distance.map_or(FrameBound::UnboundedPreceding, FrameBound::Preceding))
        } else if self.eat(FOLLOWING) {
            Ok(distance.map_or(FrameBound::UnboundedFollowing, FrameBound::Following))
        } else {
            Err(self.expected("PRECEDING or FOLLOWING"))
        }
    }
}

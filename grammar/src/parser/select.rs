//! `SELECT` and its clauses.

use firesteel_diagnostic::Result;

use super::Parser;
use super::name::ends_item;
use crate::ast::*;
use crate::token::Kind::*;

impl Parser<'_> {
    pub(super) fn select(&mut self, may_have_from: bool) -> Result<Query> {
        let start = self.position;
        let mut select = self.select_list()?;
        if may_have_from {
            select.from = self.after(&[FROM], Self::relation)?;
        }
        while self.at_all(&[LATERAL, VIEW]) {
            select.lateral_views.push(self.lateral_view()?);
        }
        select.filter = self.after(&[WHERE], Self::expr)?;
        select.group_by = self.after(&[GROUP, BY], Self::group_by)?;
        select.having = self.after(&[HAVING], Self::expr)?;
        select.windows = self.named_windows()?;
        select.qualify = self.after(&[QUALIFY], Self::expr)?;
        Ok(Query::new(QueryKind::Select(select), self.span_from(start)))
    }

    /// `SELECT` up to its first clause.
    pub(super) fn select_list(&mut self) -> Result<Box<Select>> {
        let mut select = Box::<Select>::default();
        let is_select = self.advance() == SELECT;
        if !is_select || self.at_transform() {
            select.items = if is_select && self.eat(TRANSFORM) {
                self.parenthesized_list(Self::unnamed_expr)?
            } else {
                self.list(Self::unnamed_expr)?
            };
            select.transform = Some(Box::new(self.transform()?));
            return Ok(select);
        }
        while self.eat(HintStart) {
            while !self.eat(HintEnd) {
                select.hints.push(self.hint()?);
                self.eat(Comma);
            }
        }
        if matches!(self.peek(), DISTINCT | ALL) && !ends_item(self.nth(1)) && !matches!(self.nth(1), FROM | Dot | AS) {
            select.distinct = self.advance() == DISTINCT;
        }
        select.items = self.list(|parser| {
            let follows_comma = parser.tokens[parser.position - 1].kind == Comma;
            if follows_comma && parser.at(FROM) && parser.at_clause() && !matches!(parser.nth(1), AS | Dot) {
                let message = "The select list ends in a comma.";
                return parser.refuse(parser.position - 1, "TRAILING_COMMA_IN_SELECT", message);
            }
            parser.named_expr()
        })?;
        Ok(select)
    }

    fn unnamed_expr(&mut self) -> Result<NamedExpr> {
        Ok(NamedExpr { expr: self.expr()?, aliases: vec![] })
    }

    fn hint(&mut self) -> Result<Hint> {
        let name = self.word()?;
        let arguments =
            if self.at(LeftParen) { self.possibly_empty_list(|parser| parser.nested(Self::suffixed))? } else { vec![] };
        Ok(Hint { name, arguments })
    }

    /// Tells Hive's `TRANSFORM` from the function on arrays, by what follows its parentheses.
    fn at_transform(&self) -> bool {
        self.at_all(&[TRANSFORM, LeftParen]) && matches!(self.after_parentheses(1), USING | ROW | RECORDWRITER)
    }

    fn transform(&mut self) -> Result<Transform> {
        let input_format = self.after(&[ROW, FORMAT], Self::row_format)?;
        let record_writer = self.after(&[RECORDWRITER], Self::string)?;
        self.expect(USING)?;
        let script = self.string()?;
        let column = |parser: &mut Self| {
            let (start, name) = (parser.position, parser.ident()?);
            let data_type =
                if parser.peek().is_name() && !parser.at_clause() && !matches!(parser.peek(), ROW | RECORDREADER) {
                    parser.data_type()?
                } else {
                    Type { kind: TypeKind::String { collation: None }, span: parser.span_from(start) }
                };
            Ok(StructField { name, data_type, not_null: false, comment: None })
        };
        let columns = if self.at_all(&[AS, LeftParen]) {
            self.advance();
            self.parenthesized_list(column)?
        } else {
            self.list_after(&[AS], column)?
        };
        let output_format = self.after(&[ROW, FORMAT], Self::row_format)?;
        let record_reader = self.after(&[RECORDREADER], Self::string)?;
        Ok(Transform { input_format, record_writer, script, columns, output_format, record_reader })
    }

    pub(super) fn group_by(&mut self) -> Result<GroupBy> {
        let start = self.position;
        let items = self.list(|parser| match parser.grouping_analytics()? {
            Some(item) => Ok(item),
            None => Ok(GroupItem::Set(vec![parser.expr()?])),
        })?;
        let is_plain = items.iter().all(|item| matches!(item, GroupItem::Set(_)));
        let suffix = if is_plain && self.eat_all(&[WITH, ROLLUP]) {
            Some(GroupSuffix::Rollup)
        } else if is_plain && self.eat_all(&[WITH, CUBE]) {
            Some(GroupSuffix::Cube)
        } else if is_plain && self.eat_all(&[GROUPING, SETS]) {
            Some(GroupSuffix::GroupingSets(self.parenthesized_list(Self::grouping_set)?))
        } else {
            None
        };
        Ok(GroupBy { items, suffix, span: self.span_from(start) })
    }

    pub(super) fn grouping_analytics(&mut self) -> Result<Option<GroupItem>> {
        let start = self.position;
        if self.eat_all(&[GROUPING, SETS]) {
            let element = |parser: &mut Self| match parser.nested(Self::grouping_analytics)? {
                Some(item) => Ok(item),
                None => parser.grouping_set().map(GroupItem::Set),
            };
            return Ok(Some(GroupItem::GroupingSets(self.parenthesized_list(element)?)));
        }
        if !matches!(self.peek(), ROLLUP | CUBE) || self.nth(1) != LeftParen {
            return Ok(None);
        }
        let is_cube = self.advance() == CUBE;
        let sets = self.parenthesized_list(Self::grouping_set)?;
        if sets.iter().any(Vec::is_empty) {
            return self.not_allowed(start, "An empty set in ROLLUP or CUBE");
        }
        Ok(Some(if is_cube { GroupItem::Cube(sets) } else { GroupItem::Rollup(sets) }))
    }

    fn grouping_set(&mut self) -> Result<Vec<Expr>> {
        if self.eat_all(&[LeftParen, RightParen]) {
            return Ok(vec![]);
        }
        Ok(match self.expr()? {
            Expr { kind: ExprKind::Struct { fields, is_row: true }, .. } => {
                fields.into_iter().map(|field| field.expr).collect()
            }
            expr => vec![expr],
        })
    }
}

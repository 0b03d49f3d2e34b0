//! Whole queries: common tables, set operations, and the clauses that arrange rows.

use firesteel_diagnostic::{Error, Result};

use super::Parser;
use crate::ast::*;
use crate::token::Kind::*;

impl Parser<'_> {
    pub(super) fn query(&mut self) -> Result<Query> {
        self.nested(|parser| {
            let start = parser.position;
            let with = parser.with()?;
            let body = parser.query_body(None)?;
            Ok(parser.under_with(start, with, body))
        })
    }

    pub(super) fn under_with(&self, start: usize, with: Option<With>, body: Query) -> Query {
        match with {
            Some(with) => Query::new(QueryKind::With { with, body: Box::new(body) }, self.span_from(start)),
            None => body,
        }
    }

    /// Whether the first token from `ahead` on that is no `(` opens a query.
    pub(super) fn starts_query(&self, ahead: usize) -> bool {
        let ahead = (ahead..).find(|&ahead| self.nth(ahead) != LeftParen).unwrap_or(ahead);
        let next = self.nth(ahead + 1);
        match self.nth(ahead) {
            SELECT => true,
            WITH | TABLE => next.is_name(),
            FROM => next.is_name() || next == LeftParen,
            VALUES => {
                next.is_name() || next.is_string() || matches!(next, LeftParen | Number | Minus | Question | Colon)
            }
            _ => false,
        }
    }

    /// Whether the `(` that comes next holds a query and nothing else, unlike that of `((SELECT 1) + 1)`.
    pub(super) fn at_parenthesized_query(&self) -> bool {
        if !self.at(LeftParen) || !self.starts_query(1) {
            return false;
        }
        // Each of the inner opening parentheses must close right before another, or before more of a query.
        let mut unchecked = (1..).take_while(|&ahead| self.nth(ahead) == LeftParen).count();
        let (mut depth, mut ahead) = (unchecked, unchecked + 1);
        while unchecked > 0 {
            match self.nth(ahead) {
                End => return true,
                LeftParen => depth += 1,
                RightParen if depth == unchecked => {
                    let next = self.nth(ahead + 1);
                    let combines = matches!(next, RightParen | UNION | EXCEPT | INTERSECT | MINUS | Pipe);
                    if !combines && !matches!(next, ORDER | SORT | CLUSTER | DISTRIBUTE | LIMIT | OFFSET) {
                        return false;
                    }
                    (depth, unchecked) = (depth - 1, unchecked - 1);
                }
                RightParen => depth -= 1,
                _ => {}
            }
            ahead += 1;
        }
        true
    }

    pub(super) fn with(&mut self) -> Result<Option<With>> {
        if !self.eat(WITH) {
            return Ok(None);
        }
        let recursive = self.nth(1).is_name() && self.nth(1) != AS && self.eat(RECURSIVE);
        let tables = self.list(|parser| parser.common_table(recursive))?;
        if let Some(name) = first_repeated(tables.iter().map(|table| &table.name)) {
            let message = format!("The WITH clause defines `{}` twice.", name.text);
            return Err(Error::new("DUPLICATED_CTE_NAMES", message).at(name.span));
        }
        Ok(Some(With { recursive, tables }))
    }

    fn common_table(&mut self, recursive: bool) -> Result<CommonTable> {
        let start = self.position;
        let name = self.ident()?;
        let columns = if self.at_ident_list() { self.ident_list()? } else { vec![] };
        let max_recursion = self.after(&[MAX, RECURSION, LEVEL], Self::integer)?;
        if max_recursion.is_some() && !recursive {
            return self.not_allowed(start, "MAX RECURSION LEVEL without RECURSIVE");
        }
        self.eat(AS);
        Ok(CommonTable { name, columns, max_recursion, query: self.parenthesized(Self::query)? })
    }

    /// A query without its `WITH`. `first` is its first operand, if that has been parsed already.
    pub(super) fn query_body(&mut self, first: Option<Query>) -> Result<Query> {
        let depth = self.depth;
        let mut query = match first {
            Some(first) => first,
            None => self.query_primary()?,
        };
        loop {
            query = self.set_operations(query, false)?;
            if !self.at(Pipe) {
                break;
            }
            self.deepen()?;
            query = self.pipe(query)?;
        }
        self.depth = depth;
        self.organized(query)
    }

    /// The operations that follow `first`: only those that bind tightly, or all.
    fn set_operations(&mut self, mut first: Query, only_tight: bool) -> Result<Query> {
        let has_tight = !self.options.flat_set_operations;
        if !only_tight && has_tight && self.at(INTERSECT) {
            first = self.set_operations(first, true)?;
        }
        let mut rest = vec![];
        while (!only_tight || self.at(INTERSECT))
            && let Some(mut operation) = self.set_operation()?
        {
            if !only_tight && has_tight {
                operation.right = self.set_operations(operation.right, true)?;
            }
            rest.push(operation);
        }
        let Some(last) = rest.last() else { return Ok(first) };
        let span = first.span.to(last.right.span);
        Ok(Query::new(QueryKind::SetOperations { first: Box::new(first), rest }, span))
    }

    pub(super) fn set_operation(&mut self) -> Result<Option<SetOperation>> {
        let op = match self.peek() {
            UNION => SetOp::Union,
            INTERSECT => SetOp::Intersect,
            EXCEPT | MINUS => SetOp::Except,
            _ => return Ok(None),
        };
        self.advance();
        let all = !self.eat(DISTINCT) && self.eat(ALL);
        Ok(Some(SetOperation { op, all, right: self.query_primary()? }))
    }

    fn query_primary(&mut self) -> Result<Query> {
        let start = self.position;
        match self.peek() {
            SELECT | MAP | REDUCE => self.select(true),
            LeftParen => self.parenthesized(Self::query),
            TABLE => {
                self.advance();
                self.whole_table()
            }
            VALUES => {
                let values = self.relation()?;
                Ok(Query::new(QueryKind::Relation(Box::new(values)), self.span_from(start)))
            }
            FROM => {
                self.advance();
                let source = self.relation()?;
                self.selects_from(start, source)
            }
            _ => Err(self.expected("a query")),
        }
    }

    /// A table's name, as the query of all its rows.
    pub(super) fn whole_table(&mut self) -> Result<Query> {
        let name = self.object_name()?;
        let span = name.span();
        let table = Factor::new(FactorKind::Table { name, as_of: None, options: vec![] }, span);
        Ok(Query::new(QueryKind::Relation(Box::new(table.into())), span))
    }

    /// What follows `FROM source`: no `SELECT`, one, or several whose rows are put together.
    pub(super) fn selects_from(&mut self, start: usize, source: Relation) -> Result<Query> {
        let mut branches = vec![];
        while matches!(self.peek(), SELECT | MAP | REDUCE) {
            branches.push(self.select_branch()?.reading(&source));
        }
        let mut branches = branches.into_iter();
        let kind = match (branches.next(), branches.len()) {
            (None, _) => QueryKind::Relation(Box::new(source)),
            (Some(only), 0) => only.kind,
            (Some(first), _) => {
                let rest = branches.map(|right| SetOperation { op: SetOp::Union, all: true, right }).collect();
                QueryKind::SetOperations { first: Box::new(first), rest }
            }
        };
        Ok(Query::new(kind, self.span_from(start)))
    }

    /// A `SELECT` whose `FROM` came before it.
    pub(super) fn select_branch(&mut self) -> Result<Query> {
        let select = self.select(false)?;
        self.organized(select)
    }

    fn organized(&mut self, input: Query) -> Result<Query> {
        let start = self.position;
        let Some(organization) = self.organization()? else { return Ok(input) };
        let span = input.span.to(self.span_from(start));
        Ok(Query::new(QueryKind::Organized { input: Box::new(input), organization }, span))
    }

    pub(super) fn organization(&mut self) -> Result<Option<Box<Organization>>> {
        let start = self.position;
        if !matches!(self.peek(), ORDER | CLUSTER | DISTRIBUTE | SORT | WINDOW | LIMIT | OFFSET) {
            return Ok(None);
        }
        let limit = |parser: &mut Self| if parser.eat(ALL) { Ok(Limit::All) } else { parser.expr().map(Limit::Rows) };
        let mut clauses = Box::new(Organization {
            order_by: self.list_after(&[ORDER, BY], Self::sort_item)?,
            cluster_by: self.list_after(&[CLUSTER, BY], Self::expr)?,
            distribute_by: self.list_after(&[DISTRIBUTE, BY], Self::expr)?,
            sort_by: self.list_after(&[SORT, BY], Self::sort_item)?,
            windows: self.named_windows()?,
            limit: self.after(&[LIMIT], limit)?,
            offset: self.after(&[OFFSET], Self::expr)?,
        });
        // Hive's `LIMIT offset, rows`.
        if let (Some(Limit::Rows(rows)), None) = (&mut clauses.limit, &clauses.offset)
            && self.options.hive
            && self.at_all(&[Comma, Number])
        {
            self.advance();
            clauses.offset = Some(std::mem::replace(rows, self.expr()?));
        }
        if self.position == start {
            self.advance();
            return Err(self.expected("BY"));
        }
        let is_local = !clauses.distribute_by.is_empty() || !clauses.sort_by.is_empty();
        if u8::from(is_local) + u8::from(!clauses.order_by.is_empty()) + u8::from(!clauses.cluster_by.is_empty()) > 1 {
            let message = "ORDER BY and CLUSTER BY go neither with each other nor with SORT BY or DISTRIBUTE BY.";
            return self.refuse(start, "UNSUPPORTED_FEATURE.COMBINATION_QUERY_RESULT_CLAUSES", message);
        }
        Ok(Some(clauses))
    }

    pub(super) fn named_windows(&mut self) -> Result<Vec<NamedWindow>> {
        let windows = self.list_after(&[WINDOW], |parser| {
            let name = parser.ident()?;
            parser.expect(AS)?;
            Ok(NamedWindow { name, window: parser.window()? })
        })?;
        match first_repeated(windows.iter().map(|window| &window.name)) {
            Some(name) => {
                let message = format!("The window `{}` is defined twice.", name.text);
                Err(Error::new("INVALID_SQL_SYNTAX.REPETITIVE_WINDOW_DEFINITION", message).at(name.span))
            }
            None => Ok(windows),
        }
    }
}

pub(super) fn first_repeated<'a>(mut names: impl ExactSizeIterator<Item = &'a Ident>) -> Option<&'a Ident> {
    if names.len() < 2 {
        return None;
    }
    let mut seen = std::collections::BTreeSet::new();
    names.find(|name| !seen.insert(name.text.to_lowercase()))
}

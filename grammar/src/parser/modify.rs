//! Statements that change rows.

use firesteel_diagnostic::{Error, Result};

use super::Parser;
use super::query::first_repeated;
use crate::ast::*;
use crate::token::Kind::*;

impl Parser<'_> {
    /// Both may start with `WITH` or `FROM`.
    pub(super) fn query_or_modification(&mut self) -> Result<StatementKind> {
        let start = self.position;
        let with = self.with()?;
        let (from_start, mut inserts) = (self.position, vec![]);
        let source = self.after(&[FROM], Self::relation)?;
        match (self.peek(), source) {
            (INSERT, source) => {
                while self.at(INSERT) && (source.is_some() || inserts.is_empty()) {
                    inserts.push(self.insert(source.is_some())?);
                }
                Ok(StatementKind::Insert(Box::new(Inserts { with, source, inserts })))
            }
            (UPDATE, None) => self.update(with),
            (DELETE, None) => self.delete(with),
            (MERGE, None) => self.merge(with),
            (_, source) => {
                let first = source.map(|source| self.selects_from(from_start, source)).transpose()?;
                let body = self.query_body(first)?;
                Ok(StatementKind::Query(self.under_with(start, with, body)))
            }
        }
    }

    fn insert(&mut self, has_source: bool) -> Result<Insert> {
        let start = self.position;
        self.advance();
        let overwrite = self.eat(OVERWRITE);
        let target = if overwrite && (self.at(DIRECTORY) || self.at_all(&[LOCAL, DIRECTORY])) {
            let local = self.eat(LOCAL);
            self.advance();
            let path = if self.at_string() { Some(self.string()?) } else { None };
            InsertTarget::Directory { local, path, clauses: Box::new(self.table_clauses()?) }
        } else {
            if !overwrite {
                self.expect(INTO)?;
            }
            InsertTarget::Table(self.insert_table(overwrite)?)
        };
        let query = match has_source {
            true if matches!(self.peek(), SELECT | MAP | REDUCE) => self.select_branch()?,
            true => return Err(self.expected("SELECT")),
            false => self.query()?,
        };
        Ok(Insert { target, query, span: self.span_from(start) })
    }

    fn insert_table(&mut self, overwrite: bool) -> Result<InsertTable> {
        let start = self.position;
        if self.nth(1).is_name() && !self.starts_query(1) {
            self.eat(TABLE);
        }
        let table = InsertTable {
            name: self.object_name()?,
            overwrite,
            options: self.table_options()?,
            partition: self.partition_spec()?,
            if_not_exists: self.if_not_exists()?,
            by_name: self.eat_all(&[BY, NAME]),
            columns: if self.at_ident_list() { self.ident_list()? } else { vec![] },
            replace_where: self.after(&[REPLACE, WHERE], Self::expr)?.map(Box::new),
        };
        let is_static = !table.partition.is_empty() && table.partition.iter().all(|part| part.value.is_some());
        if table.if_not_exists && !(overwrite && is_static) {
            return self.not_allowed(start, "IF NOT EXISTS, other than in overwriting one named partition,");
        }
        Ok(table)
    }

    /// Empty if no `PARTITION` comes next.
    pub(super) fn partition_spec(&mut self) -> Result<PartitionSpec> {
        if !self.at_all(&[PARTITION, LeftParen]) {
            return Ok(vec![]);
        }
        self.advance();
        let spec = self.parenthesized_list(|parser| {
            Ok(PartitionValue { column: parser.ident()?, value: parser.after(&[Equal], Self::partition_value)? })
        })?;
        match first_repeated(spec.iter().map(|part| &part.column)) {
            Some(name) => Err(Error::new("DUPLICATE_KEY", format!("`{}` is given twice.", name.text)).at(name.span)),
            None => Ok(spec),
        }
    }

    pub(super) fn partition_value(&mut self) -> Result<Expr> {
        let start = self.position;
        if self.eat(DEFAULT) {
            let message = "A partition value cannot be DEFAULT.";
            return self.refuse(start, "REF_DEFAULT_VALUE_IS_NOT_ALLOWED_IN_PARTITION", message);
        }
        let value = self.suffixed()?;
        if !matches!(value.kind, ExprKind::Literal(_) | ExprKind::Parameter(_)) {
            self.position = start;
            return Err(self.expected("a literal"));
        }
        Ok(value)
    }

    /// A partition with a value for each column that it names.
    pub(super) fn static_partition_spec(&mut self) -> Result<PartitionSpec> {
        let spec = self.partition_spec()?;
        match spec.iter().find(|part| part.value.is_none()) {
            Some(PartitionValue { column, .. }) => {
                let message = format!("The partition column `{}` needs a value.", column.text);
                Err(Error::new("INVALID_SQL_SYNTAX.EMPTY_PARTITION_VALUE", message).at(column.span))
            }
            None => Ok(spec),
        }
    }

    pub(super) fn assignment(&mut self) -> Result<(Name, Expr)> {
        let name = self.name()?;
        self.expect(Equal)?;
        Ok((name, self.expr()?))
    }

    fn update(&mut self, with: Option<With>) -> Result<StatementKind> {
        self.advance();
        let table = self.factor()?;
        self.expect(SET)?;
        let assignments = self.list(Self::assignment)?;
        let filter = self.after(&[WHERE], Self::expr)?;
        Ok(StatementKind::Update(Box::new(Update { with, table, assignments, filter })))
    }

    fn delete(&mut self, with: Option<With>) -> Result<StatementKind> {
        self.expect_all(&[DELETE, FROM])?;
        let table = self.factor()?;
        Ok(StatementKind::Delete(Box::new(Delete { with, table, filter: self.after(&[WHERE], Self::expr)? })))
    }

    fn merge(&mut self, with: Option<With>) -> Result<StatementKind> {
        let start = self.position;
        self.advance();
        let evolve_schema = self.eat_all(&[WITH, SCHEMA, EVOLUTION]);
        self.expect(INTO)?;
        let target = self.factor()?;
        self.expect(USING)?;
        let source = self.factor()?;
        self.expect(ON)?;
        let condition = self.expr()?;
        let mut clauses = vec![];
        while self.eat(WHEN) {
            clauses.push(self.merge_clause()?);
        }
        if clauses.is_empty() {
            return self.refuse(start, "MERGE_WITHOUT_WHEN", "MERGE needs at least one WHEN clause.");
        }
        Ok(StatementKind::Merge(Box::new(Merge { with, evolve_schema, target, source, condition, clauses })))
    }

    fn merge_clause(&mut self) -> Result<MergeClause> {
        let unmatched = self.eat_not(&[])?;
        self.expect(MATCHED)?;
        let when = match unmatched {
            false => MergeCase::Matched,
            true if !self.eat_all(&[BY, TARGET]) && self.eat_all(&[BY, SOURCE]) => MergeCase::NotMatchedBySource,
            true => MergeCase::NotMatched,
        };
        let condition = self.after(&[AND], Self::expr)?;
        self.expect(THEN)?;
        let action = if when == MergeCase::NotMatched {
            self.expect(INSERT)?;
            if self.eat(Asterisk) {
                MergeAction::InsertAll
            } else {
                let columns = self.parenthesized_list(Self::name)?;
                self.expect(VALUES)?;
                MergeAction::Insert { columns, values: self.parenthesized_list(Self::expr)? }
            }
        } else if self.eat(DELETE) {
            MergeAction::Delete
        } else {
            self.expect_all(&[UPDATE, SET])?;
            if self.eat(Asterisk) { MergeAction::UpdateAll } else { MergeAction::Update(self.list(Self::assignment)?) }
        };
        Ok(MergeClause { when, condition, action })
    }

    pub(super) fn load_data(&mut self) -> Result<StatementKind> {
        self.expect_all(&[LOAD, DATA])?;
        let local = self.eat(LOCAL);
        self.expect(INPATH)?;
        let (path, overwrite) = (self.string()?, self.eat(OVERWRITE));
        self.expect_all(&[INTO, TABLE])?;
        let (table, partition) = (self.object_name()?, self.static_partition_spec()?);
        Ok(StatementKind::LoadData { local, path, overwrite, table, partition })
    }

    pub(super) fn truncate(&mut self) -> Result<StatementKind> {
        self.expect_all(&[TRUNCATE, TABLE])?;
        Ok(StatementKind::Truncate { table: self.object_name()?, partition: self.static_partition_spec()? })
    }
}

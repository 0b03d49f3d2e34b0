//! `EXPLAIN`, `SHOW` and `DESCRIBE`.

use firesteel_diagnostic::{Error, Result};

use super::Parser;
use crate::ast::*;
use crate::token::Kind::*;

impl Parser<'_> {
    pub(super) fn explain(&mut self) -> Result<StatementKind> {
        self.advance();
        let mode = match self.peek() {
            EXTENDED => ExplainMode::Extended,
            FORMATTED => ExplainMode::Formatted,
            CODEGEN => ExplainMode::Codegen,
            COST => ExplainMode::Cost,
            _ => ExplainMode::Simple,
        };
        self.position += usize::from(mode != ExplainMode::Simple);
        Ok(StatementKind::Explain { mode, statement: Box::new(self.statement()?) })
    }

    pub(super) fn in_database(&mut self) -> Result<Option<ObjectName>> {
        if self.eat_any(&[FROM, IN]) { self.object_name().map(Some) } else { Ok(None) }
    }

    pub(super) fn show(&mut self) -> Result<Show> {
        self.advance();
        if self.eat_all(&[TABLE, EXTENDED]) {
            let database = self.in_database()?;
            self.expect(LIKE)?;
            return Ok(Show::TableExtended {
                database,
                pattern: self.string()?,
                partition: self.static_partition_spec()?,
            });
        }
        Ok(if self.eat(TBLPROPERTIES) {
            let table = self.object_name()?;
            let key = if self.at(LeftParen) { Some(self.parenthesized(Self::property_key)?) } else { None };
            Show::Properties { table, key }
        } else if self.eat(COLUMNS) {
            let table = self.in_database()?.ok_or_else(|| self.expected("FROM or IN"))?;
            Show::Columns { table, database: self.in_database()? }
        } else if self.eat(PARTITIONS) {
            Show::Partitions { table: self.object_name()?, partition: self.static_partition_spec()? }
        } else if self.eat_all(&[CREATE, TABLE]) {
            Show::CreateTable { table: self.object_name()?, as_serde: self.eat_all(&[AS, SERDE]) }
        } else if self.eat(CURRENT) {
            if !self.eat_database_keyword() {
                return Err(self.expected("DATABASE"));
            }
            Show::CurrentDatabase
        } else {
            self.show_objects()?
        })
    }

    fn show_objects(&mut self) -> Result<Show> {
        let listing = match (self.peek(), self.nth(1)) {
            (CATALOGS, _) => Listing::Catalogs,
            (DATABASES | SCHEMAS | NAMESPACES, _) => Listing::Databases,
            (TABLES, _) => Listing::Tables,
            (VIEWS, _) => Listing::Views,
            (PROCEDURES, _) => Listing::Procedures,
            (FUNCTIONS, _) | (ALL, FUNCTIONS) => Listing::Functions,
            (USER, FUNCTIONS) => Listing::UserFunctions,
            (SYSTEM, FUNCTIONS) => Listing::SystemFunctions,
            _ => return Err(self.expected("TABLES, VIEWS, DATABASES, FUNCTIONS, COLUMNS or the like")),
        };
        self.position += if matches!(self.peek(), ALL | USER | SYSTEM) { 2 } else { 1 };
        let database = self.in_database()?;
        let lists_functions = matches!(listing, Listing::Functions | Listing::UserFunctions | Listing::SystemFunctions);
        let pattern = match self.eat(LIKE) || !self.at_statement_end() {
            true if lists_functions && self.peek().is_name() => self.name()?.pop().map(|name| name.text.to_string()),
            true => Some(self.string()?),
            false => None,
        };
        Ok(Show::Objects { listing, database, pattern })
    }

    pub(super) fn describe(&mut self) -> Result<Describe> {
        self.advance();
        let is_table_name = matches!(self.nth(1), End | Semicolon | Dot);
        match self.peek() {
            _ if is_table_name => {}
            FUNCTION => return self.describe_function(),
            PROCEDURE => return Err(Error::not_implemented("DESCRIBE PROCEDURE").at(self.span())),
            DATABASE | SCHEMA | NAMESPACE => {
                self.advance();
                let extended = self.eat_extended();
                return Ok(Describe::Object { kind: ObjectKind::Database, extended, name: self.object_name()? });
            }
            TABLE => self.position += 1,
            _ if self.eat(QUERY) || self.starts_query(0) => return self.query().map(Describe::Query),
            _ => {}
        }
        let start = self.position;
        let (extended, name, partition) = (self.eat_extended(), self.object_name()?, self.static_partition_spec()?);
        let column = if self.peek().is_name() && !self.at_all(&[AS, JSON]) { self.name()? } else { vec![] };
        let as_json = self.eat_all(&[AS, JSON]);
        if as_json && !extended {
            return self.refuse(start, "DESCRIBE_JSON_NOT_EXTENDED", "AS JSON needs DESCRIBE EXTENDED.");
        }
        if as_json && !column.is_empty() {
            return self.refuse(start, "UNSUPPORTED_FEATURE.DESC_TABLE_COLUMN_JSON", "A column has no form in JSON.");
        }
        Ok(Describe::Table { name, extended, partition, column, as_json })
    }

    fn eat_extended(&mut self) -> bool {
        !matches!(self.nth(1), End | Semicolon | Dot) && self.eat_any(&[EXTENDED, FORMATTED])
    }

    /// The function may be an operator, or be named by a string.
    fn describe_function(&mut self) -> Result<Describe> {
        self.advance();
        let (extended, span) = (self.eat_extended(), self.span());
        let name = match self.peek() {
            kind if kind.is_name() => self.object_name()?,
            End | Semicolon => return Err(self.expected("a function")),
            _ => {
                let text = if self.at_string() { self.string()? } else { self.rest_of_statement().into() };
                ObjectName::Parts(vec![Ident { text: text.into(), quoted: true, span }])
            }
        };
        Ok(Describe::Object { kind: ObjectKind::Function, name, extended })
    }
}

//! `ALTER`, `DROP`, and the other statements that change what exists.

use firesteel_diagnostic::{Error, Result};

use super::Parser;
use crate::ast::*;
use crate::token::Kind::*;

impl Parser<'_> {
    fn object_kind(&mut self) -> Result<ObjectKind> {
        let kind = match self.peek() {
            DATABASE | SCHEMA | NAMESPACE => ObjectKind::Database,
            TABLE => ObjectKind::Table,
            VIEW => ObjectKind::View,
            _ => return Err(self.expected("TABLE, VIEW or DATABASE")),
        };
        self.advance();
        Ok(kind)
    }

    pub(super) fn alter(&mut self) -> Result<StatementKind> {
        self.advance();
        let (kind, name) = (self.object_kind()?, self.object_name()?);
        let action = match self.common_alteration()? {
            Some(action) => action,
            None if kind == ObjectKind::Table => self.table_alteration()?,
            None if kind == ObjectKind::Database => return Err(self.expected("SET or UNSET")),
            None if self.eat_all(&[WITH, SCHEMA]) => Alteration::Binding(self.schema_binding()?),
            None => {
                self.eat(AS);
                Alteration::Query(self.query()?)
            }
        };
        // Hive's choice of whether partitions change too. Here they have no columns of their own.
        if self.options.hive && matches!(action, Alteration::AddColumns(_) | Alteration::ChangeColumn { .. }) {
            self.eat_any(&[CASCADE, RESTRICT]);
        }
        Ok(StatementKind::Alter { kind, name, action: Box::new(action) })
    }

    fn common_alteration(&mut self) -> Result<Option<Alteration>> {
        let names_properties = matches!(self.nth(1), TBLPROPERTIES | DBPROPERTIES | PROPERTIES);
        let action = match (self.peek(), self.nth(1)) {
            (RENAME, TO) | (SET, LOCATION) | (DEFAULT, COLLATION) => self.peek(),
            (SET | UNSET, _) if names_properties => self.peek(),
            _ => return Ok(None),
        };
        self.position += 2;
        Ok(Some(match action {
            RENAME => Alteration::Rename(self.object_name()?),
            DEFAULT => Alteration::SetCollation(self.ident()?),
            UNSET => Alteration::UnsetProperties { if_exists: self.if_exists(), keys: self.properties()? },
            _ if names_properties => Alteration::SetProperties(self.properties()?),
            _ => Alteration::SetLocation { partition: vec![], location: self.string()? },
        }))
    }

    fn table_alteration(&mut self) -> Result<Alteration> {
        let start = self.position;
        let partition = self.static_partition_spec()?;
        Ok(if self.eat_all(&[SET, LOCATION]) {
            Alteration::SetLocation { partition, location: self.string()? }
        } else if self.eat_all(&[SET, SERDE]) {
            let class = Some(self.string()?);
            let properties = self.after(&[WITH, SERDEPROPERTIES], Self::properties)?.unwrap_or_default();
            Alteration::SetSerde { partition, class, properties }
        } else if self.eat_all(&[SET, SERDEPROPERTIES]) {
            Alteration::SetSerde { partition, class: None, properties: self.properties()? }
        } else if !partition.is_empty() {
            self.expect_all(&[RENAME, TO])?;
            Alteration::RenamePartition { from: partition, to: self.required_partition()? }
        } else if self.eat(ADD) {
            self.addition()?
        } else if self.eat(DROP) {
            self.removal()?
        } else if self.eat_all(&[RENAME, COLUMN]) {
            let from = self.name()?;
            self.expect(TO)?;
            Alteration::RenameColumn { from, to: self.ident()? }
        } else if self.eat_all(&[REPLACE, COLUMNS]) {
            Alteration::ReplaceColumns(self.parenthesized_list(Self::column_definition)?)
        } else if self.eat_any(&[ALTER, CHANGE]) {
            self.column_alteration()?
        } else if self.eat_all(&[RECOVER, PARTITIONS]) {
            Alteration::RecoverPartitions
        } else if self.eat_all(&[CLUSTER, BY]) {
            Alteration::ClusterBy(if self.eat(NONE) { vec![] } else { self.parenthesized_list(Self::name)? })
        } else if self.eat_any(&[CLUSTERED, SKEWED, NOT, EXCHANGE, ARCHIVE, UNARCHIVE, TOUCH, COMPACT, CONCATENATE])
            || self.eat_all(&[SET, FILEFORMAT])
        {
            return self.not_allowed(start, "This form of ALTER TABLE");
        } else {
            return Err(self.expected("ADD, DROP, RENAME, SET, ALTER or another change"));
        })
    }

    fn required_partition(&mut self) -> Result<PartitionSpec> {
        if self.at_all(&[PARTITION, LeftParen]) {
            self.static_partition_spec()
        } else {
            Err(self.expected("PARTITION"))
        }
    }

    fn partition_tests(&mut self) -> Result<Vec<PartitionTest>> {
        self.expect(PARTITION)?;
        self.parenthesized_list(|parser| {
            let column = parser.ident()?;
            let (op, _) = parser
                .binary_op()
                .filter(|(op, _)| *op == BinaryOp::Equal || parser.options.hive && op.is_comparison())
                .ok_or_else(|| parser.expected("'='"))?;
            parser.advance();
            Ok(PartitionTest { column, op, value: parser.partition_value()? })
        })
    }

    fn bare_or_parenthesized_list<T>(&mut self, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if self.at(LeftParen) { self.parenthesized_list(item) } else { self.list(item) }
    }

    fn addition(&mut self) -> Result<Alteration> {
        if self.eat_any(&[COLUMN, COLUMNS]) {
            return self.bare_or_parenthesized_list(Self::column_definition).map(Alteration::AddColumns);
        }
        if self.at_table_constraint() {
            return self.constraint().map(Alteration::AddConstraint);
        }
        let (if_not_exists, mut partitions) = (self.if_not_exists()?, vec![]);
        while partitions.is_empty() || self.at(PARTITION) {
            partitions.push((self.required_partition()?, self.after(&[LOCATION], Self::string)?));
        }
        Ok(Alteration::AddPartitions { if_not_exists, partitions })
    }

    fn removal(&mut self) -> Result<Alteration> {
        Ok(if self.eat_any(&[COLUMN, COLUMNS]) {
            Alteration::DropColumns {
                if_exists: self.if_exists(),
                columns: self.bare_or_parenthesized_list(Self::name)?,
            }
        } else if self.eat(CONSTRAINT) {
            let (if_exists, name) = (self.if_exists(), self.ident()?);
            Alteration::DropConstraint { if_exists, name, cascade: !self.eat(RESTRICT) && self.eat(CASCADE) }
        } else {
            let (if_exists, partitions) = (self.if_exists(), self.list(Self::partition_tests)?);
            Alteration::DropPartitions { if_exists, partitions, purge: self.eat(PURGE) }
        })
    }

    fn column_alteration(&mut self) -> Result<Alteration> {
        self.eat(COLUMN);
        let is_change = matches!(self.nth(1), TYPE | COMMENT | FIRST | AFTER | SET | DROP);
        if self.nth(1).is_name() && self.nth(2).is_name() && !is_change {
            return Ok(Alteration::ChangeColumn { from: self.name()?, to: Box::new(self.column_definition()?) });
        }
        self.list(|parser| Ok((parser.name()?, parser.column_change()?))).map(Alteration::AlterColumns)
    }

    fn column_change(&mut self) -> Result<ColumnChange> {
        Ok(match self.peek() {
            FIRST | AFTER => ColumnChange::Position(self.column_position()?),
            _ if self.eat(TYPE) => ColumnChange::Type(self.data_type()?),
            _ if self.eat(COMMENT) => ColumnChange::Comment(self.string()?),
            _ if self.eat_all(&[SET, NOT, NULL]) => ColumnChange::NotNull(true),
            _ if self.eat_all(&[DROP, NOT, NULL]) => ColumnChange::NotNull(false),
            _ if self.eat_all(&[SET, DEFAULT]) => ColumnChange::Default(Some(self.expr()?)),
            _ if self.eat_all(&[DROP, DEFAULT]) => ColumnChange::Default(None),
            _ => return Err(self.expected("TYPE, COMMENT, FIRST, AFTER, SET or DROP")),
        })
    }

    pub(super) fn drop(&mut self) -> Result<StatementKind> {
        self.advance();
        let temporary = self.eat_any(&[TEMPORARY, TEMP]);
        let kind = match self.peek() {
            FUNCTION if self.eat(FUNCTION) => ObjectKind::Function,
            VARIABLE | VAR if temporary && self.eat_any(&[VARIABLE, VAR]) => ObjectKind::Variable,
            _ if temporary => return Err(self.expected("FUNCTION or VARIABLE")),
            INDEX => return Err(Error::not_implemented("DROP INDEX").at(self.span())),
            _ => self.object_kind()?,
        };
        let (if_exists, name) = (self.if_exists(), self.object_name()?);
        let thorough = match kind {
            ObjectKind::Database => !self.eat(RESTRICT) && self.eat(CASCADE),
            ObjectKind::Table => self.eat(PURGE),
            _ => false,
        };
        Ok(StatementKind::Drop(DropObject { kind, temporary, if_exists, name, thorough }))
    }

    pub(super) fn comment(&mut self) -> Result<StatementKind> {
        self.expect_all(&[COMMENT, ON])?;
        let (kind, name) = (self.object_kind()?, self.object_name()?);
        self.expect(IS)?;
        Ok(StatementKind::Comment { kind, name, text: if self.eat(NULL) { None } else { Some(self.string()?) } })
    }

    pub(super) fn repair(&mut self) -> Result<StatementKind> {
        self.eat(MSCK);
        self.expect_all(&[REPAIR, TABLE])?;
        let table = self.object_name()?;
        let option = self.peek();
        if self.eat_any(&[ADD, DROP, SYNC]) {
            self.expect(PARTITIONS)?;
        }
        Ok(StatementKind::RepairTable { table, add: option != DROP, drop: matches!(option, DROP | SYNC) })
    }

    pub(super) fn analyze(&mut self) -> Result<StatementKind> {
        self.advance();
        if self.eat(TABLES) {
            let database = self.in_database()?;
            self.expect_all(&[COMPUTE, STATISTICS])?;
            return Ok(StatementKind::AnalyzeTables { database, no_scan: self.eat(NOSCAN) });
        }
        self.expect(TABLE)?;
        let (table, partition) = (self.object_name()?, self.partition_spec()?);
        self.expect_all(&[COMPUTE, STATISTICS])?;
        let scope = if self.eat_all(&[FOR, ALL, COLUMNS]) {
            AnalyzeScope::AllColumns
        } else if self.eat_all(&[FOR, COLUMNS]) {
            // Hive may leave the list out.
            if self.at_statement_end() {
                AnalyzeScope::AllColumns
            } else {
                AnalyzeScope::Columns(self.list(Self::name)?)
            }
        } else {
            AnalyzeScope::Table { no_scan: self.eat(NOSCAN) }
        };
        Ok(StatementKind::AnalyzeTable { table, partition, scope })
    }
}

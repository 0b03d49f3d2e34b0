//! The parts of a table's definition: columns, constraints and storage clauses.

use firesteel_diagnostic::{Error, Result};

use super::Parser;
use crate::ast::*;
use crate::token::Kind::{self, *};

impl Parser<'_> {
    pub(super) fn column_definition(&mut self) -> Result<ColumnDefinition> {
        let name = self.name()?;
        self.eat(Colon);
        let mut column = ColumnDefinition {
            name,
            data_type: self.data_type()?,
            not_null: false,
            default: None,
            generated: None,
            comment: None,
            position: None,
            constraints: vec![],
        };
        loop {
            let start = self.position;
            let is_repeated = match self.peek() {
                NOT | Bang if self.eat_not(&[NULL])? => std::mem::replace(&mut column.not_null, true),
                DEFAULT if self.eat(DEFAULT) => column.default.replace(self.expr()?).is_some(),
                GENERATED => column.generated.replace(self.generated()?).is_some(),
                COMMENT if self.eat(COMMENT) => column.comment.replace(self.string()?).is_some(),
                FIRST | AFTER => column.position.replace(self.column_position()?).is_some(),
                CONSTRAINT | CHECK | UNIQUE | PRIMARY | REFERENCES => {
                    column.constraints.push(self.constraint()?);
                    false
                }
                _ => return Ok(column),
            };
            if is_repeated {
                return self.refuse(start, "CREATE_TABLE_COLUMN_DESCRIPTOR_DUPLICATE", "The column says this twice.");
            }
        }
    }

    pub(super) fn column_position(&mut self) -> Result<ColumnPosition> {
        if self.advance() == FIRST { Ok(ColumnPosition::First) } else { self.ident().map(ColumnPosition::After) }
    }

    fn generated(&mut self) -> Result<Generated> {
        self.advance();
        let always = self.eat(ALWAYS);
        self.expect_all(if always { &[AS] } else { &[BY, DEFAULT, AS] })?;
        if always && self.at(LeftParen) {
            return self.parenthesized(Self::expr).map(Generated::Expr);
        }
        self.expect(IDENTITY)?;
        let (mut start, mut step) = (None, None);
        if self.eat(LeftParen) {
            step = self.after(&[INCREMENT, BY], Self::integer)?;
            start = self.after(&[START, WITH], Self::integer)?;
            step = self.after(&[INCREMENT, BY], Self::integer)?.or(step);
            self.expect(RightParen)?;
        }
        Ok(Generated::Identity { always, start, step })
    }

    pub(super) fn at_table_constraint(&self) -> bool {
        match (self.peek(), self.nth(1)) {
            (CHECK | UNIQUE, LeftParen) | (PRIMARY | FOREIGN, KEY) => true,
            (CONSTRAINT, _) => matches!(self.nth(2), CHECK | UNIQUE | PRIMARY | FOREIGN),
            _ => false,
        }
    }

    pub(super) fn constraint(&mut self) -> Result<Constraint> {
        let name = self.after(&[CONSTRAINT], Self::ident)?;
        let columns = |parser: &mut Self| if parser.at(LeftParen) { parser.ident_list() } else { Ok(vec![]) };
        let kind = if self.eat(CHECK) {
            ConstraintKind::Check(self.parenthesized(Self::expr)?)
        } else if self.eat(UNIQUE) {
            ConstraintKind::Unique(columns(self)?)
        } else if self.eat_all(&[PRIMARY, KEY]) {
            ConstraintKind::PrimaryKey(columns(self)?)
        } else {
            let own = self.after(&[FOREIGN, KEY], Self::ident_list)?.unwrap_or_default();
            self.expect(REFERENCES)?;
            ConstraintKind::ForeignKey { columns: own, table: self.name()?, referenced: columns(self)? }
        };
        let mut constraint = Constraint { name, kind, enforced: None, rely: None };
        loop {
            match self.peek() {
                ENFORCED => constraint.enforced = Some(self.eat(ENFORCED)),
                NOT if self.eat_all(&[NOT, ENFORCED]) => constraint.enforced = Some(false),
                RELY | NORELY => constraint.rely = Some(self.advance() == RELY),
                _ => return Ok(constraint),
            }
        }
    }

    /// As many storage clauses as come next.
    pub(super) fn table_clauses(&mut self) -> Result<TableClauses> {
        let mut clauses = TableClauses::default();
        self.more_table_clauses(&mut clauses)?;
        Ok(clauses)
    }

    pub(super) fn more_table_clauses(&mut self, clauses: &mut TableClauses) -> Result<()> {
        let mut seen: Vec<Kind> = vec![];
        loop {
            let (start, keyword) = (self.position, self.peek());
            if !self.table_clause(clauses)? {
                return Ok(());
            }
            if seen.contains(&keyword) {
                return self.refuse(start, "DUPLICATE_CLAUSES", "This clause is given twice.");
            }
            seen.push(keyword);
        }
    }

    fn table_clause(&mut self, clauses: &mut TableClauses) -> Result<bool> {
        let start = self.position;
        if self.eat(USING) {
            clauses.provider = Some(dotted(&self.name()?));
        } else if self.eat(OPTIONS) {
            clauses.options = self.properties()?;
        } else if self.eat_all(&[PARTITIONED, BY]) {
            clauses.partitioned_by = self.parenthesized_list(Self::partition_field)?;
        } else if self.eat_all(&[CLUSTER, BY]) {
            clauses.cluster_by = self.parenthesized_list(Self::name)?;
        } else if self.eat_all(&[CLUSTERED, BY]) {
            clauses.buckets = Some(self.buckets()?);
        } else if self.eat_all(&[ROW, FORMAT]) {
            clauses.row_format = Some(self.row_format()?);
        } else if self.eat_all(&[STORED, AS]) {
            clauses.stored_as = Some(self.stored_as()?);
        } else if self.eat(LOCATION) {
            clauses.location = Some(self.string()?);
        } else if self.eat(COMMENT) {
            clauses.comment = Some(self.string()?);
        } else if self.eat_all(&[DEFAULT, COLLATION]) {
            clauses.collation = Some(self.ident()?);
        } else if self.eat(TBLPROPERTIES) || self.eat_all(&[WITH, DBPROPERTIES]) || self.eat_all(&[WITH, PROPERTIES]) {
            clauses.properties = self.properties()?;
        } else if self.eat_all(&[SKEWED, BY]) {
            return self.not_allowed(start, "SKEWED BY");
        } else if self.eat_all(&[STORED, BY]) {
            return self.not_allowed(start, "STORED BY");
        }
        Ok(self.position > start)
    }

    fn partition_field(&mut self) -> Result<PartitionField> {
        if self.nth(1).is_name() {
            Ok(PartitionField::Column(Box::new(self.column_definition()?)))
        } else {
            self.suffixed().map(PartitionField::Transform)
        }
    }

    fn buckets(&mut self) -> Result<Buckets> {
        let columns = self.ident_list()?;
        let sorted_by = self.after(&[SORTED, BY], |parser| parser.parenthesized_list(Self::sort_item))?;
        self.expect(INTO)?;
        let count = self.integer()?;
        self.expect(BUCKETS)?;
        Ok(Buckets { columns, sorted_by: sorted_by.unwrap_or_default(), count })
    }

    pub(super) fn row_format(&mut self) -> Result<RowFormat> {
        if self.eat(SERDE) {
            let class = self.string()?;
            let properties = self.after(&[WITH, SERDEPROPERTIES], Self::properties)?.unwrap_or_default();
            return Ok(RowFormat::Serde { class, properties });
        }
        self.expect(DELIMITED)?;
        Ok(RowFormat::Delimited(Delimiters {
            fields: self.after(&[FIELDS, TERMINATED, BY], Self::string)?,
            escape: self.after(&[ESCAPED, BY], Self::string)?,
            collection_items: self.after(&[COLLECTION, ITEMS, TERMINATED, BY], Self::string)?,
            map_keys: self.after(&[MAP, KEYS, TERMINATED, BY], Self::string)?,
            lines: self.after(&[LINES, TERMINATED, BY], Self::string)?,
            null: self.after(&[NULL, DEFINED, AS], Self::string)?,
        }))
    }

    fn stored_as(&mut self) -> Result<StoredAs> {
        let Some(input) = self.after(&[INPUTFORMAT], Self::string)? else { return self.ident().map(StoredAs::Format) };
        self.expect(OUTPUTFORMAT)?;
        Ok(StoredAs::Classes { input, output: self.string()? })
    }

    pub(super) fn properties(&mut self) -> Result<Vec<Property>> {
        let properties = self.parenthesized_list(Self::property)?;
        let mut keys = std::collections::BTreeSet::new();
        match properties.iter().find(|property| !keys.insert(&property.key)) {
            Some(again) => Err(Error::new("DUPLICATE_KEY", format!("`{}` is given twice.", again.key)).at(again.span)),
            None => Ok(properties),
        }
    }

    fn property(&mut self) -> Result<Property> {
        let start = self.position;
        let key = self.property_key()?;
        let has_value = self.eat(Equal) || !matches!(self.peek(), Comma | RightParen);
        let value = if has_value { Some(self.expr()?) } else { None };
        let value = value.map(|value| match &value.kind {
            ExprKind::Literal(Literal::Boolean(flag)) => Expr::string(flag.to_string(), value.span),
            ExprKind::Literal(Literal::Number { digits, .. }) => Expr::string(&**digits, value.span),
            _ => value,
        });
        Ok(Property { key, value, span: self.span_from(start) })
    }

    pub(super) fn property_key(&mut self) -> Result<String> {
        if self.at_string() { self.single_string().map(Into::into) } else { Ok(dotted(&self.dotted_name()?)) }
    }
}

fn dotted(name: &[Ident]) -> String {
    name.iter().map(|part| &*part.text).collect::<Vec<_>>().join(".")
}

//! `CREATE`.

use firesteel_diagnostic::{Error, Result};

use super::Parser;
use crate::ast::*;
use crate::token::Kind::*;

impl Parser<'_> {
    pub(super) fn create(&mut self) -> Result<StatementKind> {
        let start = self.position;
        let mut mode = match self.advance() {
            REPLACE if !self.at(TABLE) => return Err(self.expected("TABLE")),
            REPLACE => CreateMode::Replace,
            _ if self.eat_all(&[OR, REPLACE]) => CreateMode::OrReplace,
            _ => CreateMode::Create,
        };
        let global = matches!(self.nth(1), TEMPORARY | TEMP) && self.eat(GLOBAL);
        let temporary = self.eat_any(&[TEMPORARY, TEMP]);
        let external = self.nth(1) == TABLE && self.eat(EXTERNAL);
        let object = match self.peek() {
            VIEW => VIEW,
            kind @ (TABLE | FUNCTION) if !global => kind,
            DATABASE | SCHEMA | NAMESPACE if !temporary && mode == CreateMode::Create => DATABASE,
            OR if self.nth(1) == REFRESH => return Err(Error::not_implemented("CREATE OR REFRESH").at(self.span())),
            INDEX | MATERIALIZED | STREAMING | FLOW | LIVE => {
                let statement = format!("CREATE {}", self.token_text().to_uppercase());
                return Err(Error::not_implemented(statement).at(self.span()));
            }
            ROLE | MACRO => return self.not_allowed(self.position, "This statement of Hive's"),
            _ => return Err(self.expected("TABLE, VIEW, DATABASE or FUNCTION")),
        };
        self.advance();
        if self.if_not_exists()? {
            let refusal = match (object, mode) {
                (FUNCTION, CreateMode::OrReplace) => {
                    Some("INVALID_SQL_SYNTAX.CREATE_ROUTINE_WITH_IF_NOT_EXISTS_AND_REPLACE")
                }
                (FUNCTION, _) if temporary => Some("INVALID_SQL_SYNTAX.CREATE_TEMP_FUNC_WITH_IF_NOT_EXISTS"),
                (VIEW, CreateMode::OrReplace) => Some("CREATE_VIEW_WITH_IF_NOT_EXISTS_AND_REPLACE"),
                (VIEW, _) if temporary => Some("INVALID_STATEMENT_OR_CLAUSE"),
                (_, CreateMode::Create) => None,
                _ => Some("PARSE_SYNTAX_ERROR"),
            };
            if let Some(class) = refusal {
                return self.refuse(start, class, "IF NOT EXISTS goes with neither REPLACE nor TEMPORARY.");
            }
            mode = CreateMode::IfNotExists;
        }
        let name = self.object_name()?;
        Ok(match object {
            DATABASE => {
                let (if_not_exists, clauses) = (mode == CreateMode::IfNotExists, Box::new(self.table_clauses()?));
                StatementKind::CreateDatabase { name, if_not_exists, clauses }
            }
            TABLE => StatementKind::CreateTable(Box::new(self.create_table(mode, temporary, external, name)?)),
            VIEW => {
                let scope = match (global, temporary) {
                    (true, _) => ViewScope::GlobalTemporary,
                    (_, true) => ViewScope::Temporary,
                    _ => ViewScope::Permanent,
                };
                let (body, clauses) = self.view_body(temporary)?;
                StatementKind::CreateView(Box::new(CreateView { mode, scope, name, body, clauses }))
            }
            _ => {
                let body = self.function_body()?;
                StatementKind::CreateFunction(Box::new(CreateFunction { mode, temporary, name, body }))
            }
        })
    }

    fn create_table(
        &mut self,
        mode: CreateMode,
        temporary: bool,
        external: bool,
        name: ObjectName,
    ) -> Result<CreateTable> {
        let start = self.position;
        let like = self.after(&[LIKE], Self::object_name)?;
        let (mut columns, mut constraints) = (vec![], vec![]);
        if like.is_none() && self.at(LeftParen) && !self.at_parenthesized_query_of_table() {
            self.parenthesized_list(|parser| {
                if parser.at_table_constraint() {
                    constraints.push(parser.constraint()?);
                } else {
                    columns.push(parser.top_level_column()?);
                }
                Ok(())
            })?;
        }
        let clauses = self.table_clauses()?;
        let query = if like.is_none() && (self.eat(AS) || self.starts_query(0)) { Some(self.query()?) } else { None };
        if query.is_some() && !columns.is_empty() {
            return self.not_allowed(start, "A list of columns in CREATE TABLE ... AS SELECT");
        }
        if clauses.provider.is_some() && (clauses.row_format.is_some() || clauses.stored_as.is_some()) {
            return self.not_allowed(start, "USING together with ROW FORMAT or STORED AS");
        }
        Ok(CreateTable { mode, temporary, external, name, like, columns, constraints, clauses, query })
    }

    /// A first column may be called `from`, `table` or `values`, so only the commonest openings count.
    fn at_parenthesized_query_of_table(&self) -> bool {
        matches!((self.nth(1), self.nth(3)), (SELECT | LeftParen, _) | (WITH, AS))
    }

    fn top_level_column(&mut self) -> Result<ColumnDefinition> {
        if self.nth(1) == Dot {
            self.advance();
            return Err(self.expected("a type"));
        }
        self.column_definition()
    }

    fn view_body(&mut self, temporary: bool) -> Result<(ViewBody, TableClauses)> {
        let start = self.position;
        let has_types = self.at(LeftParen) && self.nth(2).is_name() && self.nth(2) != COMMENT;
        if temporary && (has_types || self.at(USING)) {
            let columns = if has_types { self.parenthesized_list(Self::top_level_column)? } else { vec![] };
            if !self.at(USING) {
                return Err(self.expected("USING"));
            }
            return Ok((ViewBody::Files { columns }, self.table_clauses()?));
        }
        let column = |parser: &mut Self| {
            Ok(ViewColumn { name: parser.ident()?, comment: parser.after(&[COMMENT], Self::string)? })
        };
        let columns = if self.at(LeftParen) { self.parenthesized_list(column)? } else { vec![] };
        let mut clauses = self.table_clauses()?;
        let binding = self.after(&[WITH, SCHEMA], Self::schema_binding)?;
        self.more_table_clauses(&mut clauses)?;
        if temporary && (binding.is_some() || !clauses.properties.is_empty()) {
            return self.not_allowed(start, "WITH SCHEMA or TBLPROPERTIES on a temporary view");
        }
        self.expect(AS)?;
        Ok((ViewBody::Query { columns, binding, query: self.query()? }, clauses))
    }

    pub(super) fn schema_binding(&mut self) -> Result<SchemaBinding> {
        let binding = match self.peek() {
            BINDING => SchemaBinding::Binding,
            COMPENSATION => SchemaBinding::Compensation,
            EVOLUTION => SchemaBinding::Evolution,
            TYPE if self.nth(1) == EVOLUTION && self.eat(TYPE) => SchemaBinding::TypeEvolution,
            _ => return Err(self.expected("BINDING, COMPENSATION, TYPE EVOLUTION or EVOLUTION")),
        };
        self.advance();
        Ok(binding)
    }

    fn function_body(&mut self) -> Result<FunctionBody> {
        if self.eat(AS) {
            let (class, returns) = (self.string()?, self.after(&[RETURNS], Self::data_type)?);
            let resources = self.list_after(&[USING], |parser| Ok((parser.resource_kind()?, parser.string()?)))?;
            return Ok(FunctionBody::Class { class, returns, resources });
        }
        let parameters = self.possibly_empty_list(Self::function_parameter)?;
        let returns = self.after(&[RETURNS], |parser| match (parser.eat(TABLE), parser.at(LeftParen)) {
            (true, true) => parser.parenthesized_list(Self::returned_column).map(Returns::Table),
            (true, false) => Ok(Returns::Table(vec![])),
            (false, _) => parser.data_type().map(Returns::Scalar),
        })?;
        let (mut comment, mut deterministic, mut reads_data) = (None, None, None);
        while !self.eat(RETURN) {
            let start = self.position;
            let is_repeated = if self.eat(COMMENT) {
                comment.replace(self.string()?).is_some()
            } else if self.eat(DETERMINISTIC) || self.eat_not(&[DETERMINISTIC])? {
                deterministic.replace(self.position == start + 1).is_some()
            } else if self.eat_all(&[READS, SQL, DATA]) {
                reads_data.replace(true).is_some()
            } else if self.eat_all(&[CONTAINS, SQL]) {
                reads_data.replace(false).is_some()
            } else if self.eat_all(&[LANGUAGE, SQL])
                || self.eat_all(&[CALLED, ON, NULL, INPUT])
                || self.eat_all(&[SQL, SECURITY, DEFINER])
            {
                false
            } else {
                return Err(self.expected("RETURN"));
            };
            if is_repeated {
                return self.refuse(start, "DUPLICATE_CLAUSES", "This clause is given twice.");
            }
        }
        let start = self.position;
        let body = if self.starts_query(0) && !self.at_expression_in_parentheses() {
            let query = self.query()?;
            self.finish(start, ExprKind::Subquery(Box::new(query)))
        } else {
            self.expr()?
        };
        Ok(FunctionBody::Sql(Box::new(SqlFunction { parameters, returns, comment, deterministic, reads_data, body })))
    }

    /// Whether what starts as `(SELECT ...)` goes on as an expression, rather than as a query.
    fn at_expression_in_parentheses(&self) -> bool {
        let continues_query = |kind| matches!(kind, UNION | EXCEPT | INTERSECT | MINUS | ORDER | LIMIT | Pipe);
        self.at(LeftParen) && !continues_query(self.after_parentheses(0))
    }

    fn function_parameter(&mut self) -> Result<ColumnDefinition> {
        let start = self.position;
        let parameter = self.top_level_column()?;
        if parameter.generated.is_some() {
            let class = "INVALID_SQL_SYNTAX.CREATE_FUNC_WITH_GENERATED_COLUMNS_AS_PARAMETERS";
            return self.refuse(start, class, "A parameter cannot be GENERATED.");
        }
        if !parameter.constraints.is_empty() {
            let class = "INVALID_SQL_SYNTAX.CREATE_FUNC_WITH_COLUMN_CONSTRAINTS";
            return self.refuse(start, class, "A parameter cannot have a constraint.");
        }
        Ok(parameter)
    }

    fn returned_column(&mut self) -> Result<ColumnDefinition> {
        let StructField { name, data_type, not_null, comment } = self.struct_field()?;
        let (default, generated, position) = (None, None, None);
        Ok(ColumnDefinition {
            name: vec![name],
            data_type,
            not_null,
            default,
            generated,
            comment,
            position,
            constraints: vec![],
        })
    }
}

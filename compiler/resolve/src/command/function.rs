//! Creating and dropping functions.

use firesteel_aggregates::is_aggregate;
use firesteel_catalog::{Function, FunctionKind, JavaClass, Parameter, QualifiedName, SqlFunction};
use firesteel_diagnostic::{Error, Result, Span};
use firesteel_functions::{CastMode, is_function};
use firesteel_grammar::ast::{self, CreateMode, ExprKind, FunctionBody, Returns, span_of};
use firesteel_logical::{Expr, Named, Plan, Query};
use firesteel_types::{Field, Fields};

use super::Session;
use crate::names::quoted;
use crate::resolver::{Resolver, Stored, refuse};
use crate::types::{data_type, has_length};

impl Session<'_> {
    pub(super) fn create_function(&mut self, written: &ast::CreateFunction) -> Result<()> {
        let mut resolver = self.resolver();
        let parts = resolver.name(&written.name)?;
        let name = match (written.temporary, parts.as_slice()) {
            (true, [only]) => QualifiedName::temporary(&only.text),
            (true, _) => {
                return refuse(
                    "INVALID_SQL_SYNTAX.CREATE_TEMP_FUNC_WITH_DATABASE",
                    "A temporary function belongs to no database.",
                    span_of(&parts),
                );
            }
            (false, _) => resolver.new_name(&parts)?.0,
        };
        let kind = match &written.body {
            FunctionBody::Class { class, returns, .. } => {
                let returns = returns.as_ref().map(|returns| data_type(returns, self.settings)).transpose()?;
                FunctionKind::Class(JavaClass { class: class.clone(), returns })
            }
            FunctionBody::Sql(function) => resolver.sql_function(&name, function)?,
        };
        let is_taken = self.catalog.function(&name).is_some()
            || written.temporary && (is_function(&name.name) || is_aggregate(&name.name));
        match written.mode {
            CreateMode::IfNotExists if is_taken => {}
            CreateMode::Create if is_taken => {
                return refuse(
                    "ROUTINE_ALREADY_EXISTS",
                    format!("The function {} already exists.", quoted(&parts)),
                    span_of(&parts),
                );
            }
            _ => {
                if let FunctionBody::Class { resources, .. } = &written.body {
                    resources.iter().for_each(|(kind, path)| self.add_resources(*kind, std::slice::from_ref(path)));
                }
                self.catalog.put_function(Function { name, kind });
            }
        }
        Ok(())
    }

    pub(super) fn drop_function(&mut self, written: &ast::DropObject) -> Result<()> {
        let parts = self.resolver().name(&written.name)?;
        let name = match (written.temporary, parts.as_slice()) {
            (true, [only]) => QualifiedName::temporary(&only.text),
            (true, _) => {
                return refuse(
                    "INVALID_SQL_SYNTAX.MULTI_PART_NAME",
                    "A temporary function belongs to no database.",
                    span_of(&parts),
                );
            }
            (false, _) => self.resolver().qualified(&parts)?,
        };
        if self.catalog.remove_function(&name).is_some() || written.if_exists {
            return Ok(());
        }
        let class = if written.temporary { "ROUTINE_NOT_FOUND" } else { "UNRESOLVED_ROUTINE" };
        refuse(class, format!("No function {} was created.", quoted(&parts)), span_of(&parts))
    }
}

impl Resolver<'_> {
    /// Resolves the body once, to check it and to learn what it returns.
    fn sql_function(&mut self, name: &QualifiedName, written: &ast::SqlFunction) -> Result<FunctionKind> {
        self.enclosing.push(Stored::Function(name.clone()));
        let parameters = self.function_parameters(&written.parameters)?;
        self.declare_parameters(name, &parameters);
        let span = written.body.span;
        let body = match (&written.returns, &written.body.kind) {
            (Some(Returns::Table(_)), ExprKind::Subquery(query)) => self.query(query)?.into_query(),
            (Some(Returns::Table(_)), _) => {
                return refuse(
                    "USER_DEFINED_FUNCTIONS.SQL_TABLE_UDF_BODY_MUST_BE_A_QUERY",
                    "A table function needs a query.",
                    span,
                );
            }
            _ => Query::of(Plan::one_row().project(vec![Named::new("result", self.scalar_body(&written.body)?)])),
        };
        let (mut is_volatile, reads_data) = (false, !self.uses.relations.is_empty() || self.uses.reads_data);
        body.plan.walk(&mut |node| {
            is_volatile |= node.exprs().into_iter().any(Expr::is_volatile);
        });
        if written.reads_data == Some(false) && reads_data {
            return refuse(
                "INVALID_SQL_FUNCTION_DATA_ACCESS",
                "A function that reads tables cannot be CONTAINS SQL.",
                span,
            );
        }
        if !name.is_temporary() {
            self.refuse_temporary_uses(name)?;
        }
        let function = SqlFunction {
            parameters,
            body: written.body.clone(),
            comment: written.comment.clone(),
            deterministic: written.deterministic.unwrap_or(!is_volatile),
            reads_data: written.reads_data.unwrap_or(reads_data),
            definition: self.definition_at(span),
        };
        let given = &body.columns;
        let returns = match &written.returns {
            Some(Returns::Table(columns)) => {
                return Ok(FunctionKind::Table { function, returns: self.returned_fields(columns, &body, span)? });
            }
            Some(Returns::Scalar(returns)) => data_type(returns, self.settings)?,
            None => given[0].data_type.clone(),
        };
        self.cast(Expr::column(&given[0]).at(span), &returns, CastMode::Explicit)?;
        Ok(FunctionKind::Scalar { function, returns })
    }

    fn function_parameters(&mut self, written: &[ast::ColumnDefinition]) -> Result<Vec<Parameter>> {
        let mut parameters: Vec<Parameter> = vec![];
        for ast::ColumnDefinition { name, data_type: declared, not_null, default, .. } in written {
            let (name, data_type) = (&name[0], data_type(declared, self.settings)?);
            let (class, message) = if *not_null {
                ("USER_DEFINED_FUNCTIONS.NOT_NULL_ON_FUNCTION_PARAMETERS", "A parameter cannot be NOT NULL.")
            } else if has_length(declared) {
                ("UNSUPPORTED_CHAR_OR_VARCHAR_AS_STRING", "A parameter must be STRING, not CHAR or VARCHAR.")
            } else if parameters.iter().any(|other| self.same_name(&other.name, &name.text)) {
                ("DUPLICATE_ROUTINE_PARAMETER_NAMES", "Two parameters have this name.")
            } else if default.is_none() && parameters.iter().any(|other| other.default.is_some()) {
                (
                    "USER_DEFINED_FUNCTIONS.NOT_A_VALID_DEFAULT_PARAMETER_POSITION",
                    "After a parameter with a default, all need one.",
                )
            } else if let Some(value) = default.as_ref().map(|default| self.standalone(default)).transpose()?
                && self.cast(value.expr, &data_type, CastMode::Explicit)?.has_subquery()
            {
                ("USER_DEFINED_FUNCTIONS.NOT_A_VALID_DEFAULT_EXPRESSION", "A default cannot hold a subquery.")
            } else {
                parameters.push(Parameter { name: name.text.clone(), data_type, default: default.clone() });
                continue;
            };
            return refuse(class, message, name.span);
        }
        Ok(parameters)
    }

    fn returned_fields(&self, written: &[ast::ColumnDefinition], body: &Query, span: Span) -> Result<Fields> {
        if written.iter().any(|column| column.not_null) {
            return refuse(
                "USER_DEFINED_FUNCTIONS.NOT_NULL_ON_FUNCTION_PARAMETERS",
                "A returned column cannot be NOT NULL.",
                span,
            );
        }
        let field = |column: &ast::ColumnDefinition| {
            Ok(Field::new(column.name[0].text.clone(), data_type(&column.data_type, self.settings)?, true))
        };
        let fields: Fields =
            if written.is_empty() { body.fields() } else { written.iter().map(field).collect::<Result<_>>()? };
        if fields.len() != body.columns.len() {
            let message = format!("The query gives {} columns, but RETURNS has {}.", body.columns.len(), fields.len());
            return refuse("USER_DEFINED_FUNCTIONS.RETURN_COLUMN_COUNT_MISMATCH", message, span);
        }
        self.refuse_repeated_columns(&fields.iter().cloned().map(Into::into).collect::<Vec<_>>())
            .map_err(|error| Error::new("DUPLICATE_ROUTINE_RETURNS_COLUMNS", error.message()))?;
        for (column, field) in body.columns.iter().zip(&*fields) {
            self.cast(Expr::column(column).at(span), &field.data_type, CastMode::Explicit)?;
        }
        Ok(fields)
    }
}

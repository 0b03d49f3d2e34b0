//! Functions in `FROM`.

use std::sync::Arc;

use firesteel_catalog::{Files, FunctionKind, QualifiedName, SqlFunction};
use firesteel_diagnostic::{Error, Result, Span};
use firesteel_functions::CastMode;
use firesteel_grammar::ast::{self, ExprKind, Ident, ObjectName, span_of};
use firesteel_grammar::parse_type;
use firesteel_logical::{Column, Expr, Join, JoinKind, Named, Plan, PlanKind};
use firesteel_physical::RangeTable;
use firesteel_types::{DataType, Fields, Value};

use super::from::generated;
use super::table::FILE_FORMATS;
use crate::expr::{Callee, GENERATORS, Site};
use crate::frame::Clause;
use crate::names::quoted;
use crate::resolver::{Resolver, Stored, refuse};
use crate::scope::{Rows, Scope};
use crate::types::data_type;

/// Spark's other table functions.
const UNBUILT: [&str; 3] = ["collations", "python_worker_logs", "sql_keywords"];

impl Resolver<'_> {
    pub(super) fn table_function(
        &mut self,
        name: &ObjectName,
        arguments: &[ast::Argument],
        aliases: &[Ident],
        span: Span,
    ) -> Result<Rows> {
        let name = self.name(name)?;
        let site = Site { outer: false, columns: Some(aliases.len()), span };
        let generator =
            self.in_clause(Clause::Other, &Scope::default(), |resolver| resolver.generator(&name, arguments, site))?;
        let rows = match (generator, name.as_slice()) {
            (Some(generator), _) => generated(Rows::of(Plan::one_row()), generator, Default::default()),
            (None, [only]) if only.is("range") => self.range(arguments, span)?,
            (None, [only]) if only.is("read_files") => self.read_files(arguments, span)?,
            _ => match &self.callee(&name)? {
                Some(Callee::Sql(stored)) if let FunctionKind::Table { function, returns } = &stored.kind => {
                    self.sql_table_function(&stored.name, function, returns, arguments)?
                }
                Some(Callee::Sql(stored)) if stored.name.is_temporary() => return Err(missing_table_function(&name)),
                Some(_) => {
                    return refuse(
                        "NOT_A_TABLE_FUNCTION",
                        format!("{} gives no table.", quoted(&name)),
                        span_of(&name),
                    );
                }
                None => return Err(missing_table_function(&name)),
            },
        };
        if !aliases.is_empty() && aliases.len() != rows.scope.bindings.len() {
            let message = format!(
                "The function gives {} columns, but there are {} names.",
                rows.scope.bindings.len(),
                aliases.len()
            );
            return refuse("NUM_TABLE_VALUE_ALIASES_MISMATCH", message, span_of(aliases));
        }
        Ok(rows)
    }

    /// Databricks' `read_files(path, option => value, ...)`. The format is that of the path's extension unless given.
    fn read_files(&mut self, arguments: &[ast::Argument], span: Span) -> Result<Rows> {
        let option = |(at, ast::Argument { name, value }): (usize, &ast::Argument)| match name {
            None if at > 0 => {
                refuse("UNEXPECTED_POSITIONAL_ARGUMENT", "Options must be named: `name => value`.", value.span)
            }
            _ => Ok(ast::Property {
                key: name.as_ref().map_or("path", |name| &name.text).into(),
                value: Some(value.clone()),
                span: value.span,
            }),
        };
        let mut options = self.options(&arguments.iter().enumerate().map(option).collect::<Result<Vec<_>>>()?)?;
        let Some(path) = options.remove("path") else {
            return refuse("REQUIRED_PARAMETER_NOT_FOUND", "`read_files` needs a path.", span);
        };
        let of_path = || path.rsplit('.').take(2).find(|extension| FILE_FORMATS.contains(extension)).map(String::from);
        let Some(format) = options.remove("format").or_else(of_path) else {
            return Err(Error::new("UNABLE_TO_INFER_SCHEMA", "The path does not tell the format.")
                .with_help("Add format => '...'."));
        };
        let fields = match options
            .remove("schema")
            .map(|text| data_type(&parse_type(&text, span)?, self.settings))
            .transpose()?
        {
            Some(DataType::Struct(fields)) => Some(fields),
            Some(_) => return refuse("INVALID_SCHEMA.NON_STRUCT_TYPE", "The schema must be a list of columns.", span),
            None => None,
        };
        if format.eq_ignore_ascii_case("csv") {
            let infers = options.remove("infercolumntypes").unwrap_or_else(|| "true".into());
            options.entry("inferschema".into()).or_insert(infers);
            options.entry("header".into()).or_insert_with(|| "true".into());
        }
        self.scan(&path, &Files { options, fields, ..Files::new(&format, &*path) })
    }

    fn range(&mut self, arguments: &[ast::Argument], span: Span) -> Result<Rows> {
        if let Some(name) = arguments.iter().find_map(|argument| argument.name.as_ref()) {
            return refuse("NAMED_PARAMETERS_NOT_SUPPORTED", "`range` takes no named arguments.", name.span);
        }
        let numbers =
            arguments.iter().map(|argument| self.range_argument(&argument.value)).collect::<Result<Vec<_>>>()?;
        let table = match numbers[..] {
            [_, _, 0, ..] => return refuse("FAILED_FUNCTION_CALL", "The step of `range` cannot be 0.", span),
            [end] => RangeTable { start: 0, end, step: 1 },
            [start, end] => RangeTable { start, end, step: 1 },
            [start, end, step] | [start, end, step, _] => RangeTable { start, end, step },
            _ => return refuse("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", "`range` takes from one to four arguments.", span),
        };
        Ok(Rows::of(Plan::scan("range", Arc::new(table)).at(span)))
    }

    fn range_argument(&mut self, written: &ast::Expr) -> Result<i64> {
        let number = self.standalone(written)?.expr;
        if !number.is_foldable() {
            return refuse("NON_FOLDABLE_ARGUMENT", "The arguments of `range` must be constants.", written.span);
        }
        if (number.data_type.is_numeric() || number.data_type == DataType::String)
            && let Value::Int(number) = self.cast(number, &DataType::Long, CastMode::Implicit)?.evaluate()?
        {
            return Ok(number);
        }
        refuse("UNEXPECTED_INPUT_TYPE", "The arguments of `range` must be numbers.", written.span)
    }

    /// The body, joined laterally to one row of the arguments.
    fn sql_table_function(
        &mut self,
        name: &QualifiedName,
        function: &SqlFunction,
        returns: &Fields,
        written: &[ast::Argument],
    ) -> Result<Rows> {
        let arguments = self.in_clause(Clause::Other, &Scope::default(), |resolver| {
            resolver.match_parameters(name, function, written)
        })?;
        let ExprKind::Subquery(body) = &function.body.kind else {
            return Err(Error::internal("A table function has no query."));
        };
        let types: Vec<_> = returns.iter().map(|field| field.data_type.clone()).collect();
        let (parameters, body) = self.inside(Stored::Function(name.clone()), &function.definition, |inner| {
            let parameters = inner.declare_parameters(name, &function.parameters);
            let body = inner.query(body)?.into_query();
            Ok((parameters, inner.cast_query(body, &types, CastMode::Explicit)?))
        })?;
        let mut scope: Scope = body
            .columns
            .into_iter()
            .zip(returns.iter())
            .map(|(column, field)| Column { name: field.name.clone(), ..column })
            .collect();
        scope.qualify(name.parts().into());
        let mut input = body.plan;
        if !parameters.is_empty() {
            let arguments =
                parameters.into_iter().zip(arguments).map(|(column, argument)| Named { column, expr: argument.expr });
            let (left, condition) = (Plan::one_row().project(arguments.collect()), Expr::boolean(true));
            input = PlanKind::Join(Join {
                kind: JoinKind::Inner,
                left,
                right: input,
                condition,
                lateral: true,
                build_left: false,
            })
            .into();
        }
        Ok(Rows { plan: PlanKind::View { name: name.to_string().into(), input }.into(), scope })
    }
}

fn missing_table_function(name: &[Ident]) -> Error {
    let last = &name[name.len() - 1];
    match UNBUILT.into_iter().find(|unbuilt| last.is(unbuilt)) {
        Some(unbuilt) => Error::not_implemented(format!("The function `{unbuilt}`")),
        None => {
            Error::new("UNRESOLVABLE_TABLE_VALUED_FUNCTION", format!("There is no table function {}.", quoted(name)))
                .with_nearest(&last.text, GENERATORS.into_iter().chain(["range", "read_files"]))
        }
    }
    .at(span_of(name))
}

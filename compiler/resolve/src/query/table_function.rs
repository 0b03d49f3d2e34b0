//! Functions in `FROM`.

use std::sync::Arc;

use firesteel_aggregates::is_aggregate;
use firesteel_catalog::{FunctionKind, QualifiedName, SqlFunction};
use firesteel_diagnostic::{Error, Result, Span};
use firesteel_functions::{CastMode, is_function};
use firesteel_grammar::ast::{self, ExprKind, Ident, ObjectName, span_of};
use firesteel_logical::{Column, Expr, Join, JoinKind, Named, Plan, PlanKind};
use firesteel_physical::RangeTable;
use firesteel_types::{DataType, Fields, Value};

use super::from::generated;
use crate::expr::{GENERATORS, is_generator};
use crate::frame::Clause;
use crate::names::quoted;
use crate::resolver::{Resolver, Stored, refuse};
use crate::scope::{Rows, Scope};

/// Spark's other table functions.
const UNBUILT: [&str; 6] =
    ["collations", "python_worker_logs", "read_files", "sql_keywords", "variant_explode", "variant_explode_outer"];

impl Resolver<'_> {
    pub(super) fn table_function(
        &mut self,
        name: &ObjectName,
        arguments: &[ast::Argument],
        aliases: &[Ident],
        span: Span,
    ) -> Result<Rows> {
        let name = self.name(name)?;
        let rows = match name.as_slice() {
            [only] if only.is("range") => self.range(arguments, span)?,
            [only] if is_generator(&only.text) => {
                let resolve = |resolver: &mut Self| resolver.generator(&only.text, arguments, false, span);
                let generator = self.in_clause(Clause::Other, &Scope::default(), resolve)?;
                generated(Rows::of(Plan::one_row()), generator, Default::default())
            }
            _ => match self.find_function(&name)?.as_deref().map(|function| (&function.name, &function.kind)) {
                Some((name, FunctionKind::Table { function, returns })) => {
                    self.sql_table_function(name, function, returns, arguments)?
                }
                _ => return Err(self.missing_table_function(&name, "UNRESOLVABLE_TABLE_VALUED_FUNCTION")),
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

    pub(super) fn missing_table_function(&mut self, name: &[Ident], class: &'static str) -> Error {
        let last = name[name.len() - 1].text.to_lowercase();
        let stored = self.find_function(name).ok().flatten();
        let error = match stored.as_ref().map(|function| &function.kind) {
            Some(FunctionKind::Class(class)) => Error::not_implemented(format!("Calling the Java class {class}")),
            None if UNBUILT.contains(&last.as_str()) => Error::not_implemented(format!("The function {last}")),
            _ if stored.is_some() || is_function(&last) || is_aggregate(&last) => {
                Error::new("NOT_A_TABLE_FUNCTION", format!("{} gives no table here.", quoted(name)))
            }
            _ => Error::new(class, format!("There is no table function {}.", quoted(name)))
                .with_nearest(&last, GENERATORS.into_iter().chain(["range"])),
        };
        error.at(span_of(name))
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

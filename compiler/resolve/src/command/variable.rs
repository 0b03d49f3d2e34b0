//! Variables, and `EXECUTE IMMEDIATE`.

use firesteel_catalog::Variable;
use firesteel_diagnostic::{Error, Result, Span};
use firesteel_functions::{CastMode, literal_sql};
use firesteel_grammar::ast::{self, Ident, Name, SetVariables, StatementKind, span_of};
use firesteel_grammar::{Options, Parameters, parse_expr, parse_statement};
use firesteel_logical::{Expr, PlanKind, Query};
use firesteel_types::{DataType, Value};

use super::Session;
use crate::Outcome;
use crate::expr::session_variable_name;
use crate::names::quoted;
use crate::resolver::refuse;
use crate::types::data_type;

const MAX_IMMEDIATE_DEPTH: usize = 100;

impl Session<'_> {
    /// The names that a declaration gives, and what each starts as.
    pub(super) fn declared_variables(&self, written: &ast::DeclareVariable) -> Result<(Vec<Name>, Variable)> {
        let mut resolver = self.resolver();
        let names = written.names.iter().map(|name| resolver.name(name)).collect::<Result<Vec<_>>>()?;
        refuse_repeated(&names, "DUPLICATE_VARIABLE_NAME_INSIDE_DECLARE")?;
        let default = written.default.as_ref().map(|default| resolver.standalone(default)).transpose()?;
        let default = default.map_or(Expr::null(DataType::Null), |default| default.expr);
        if default.has_subquery() {
            return refuse(
                "INVALID_DEFAULT_VALUE.SUBQUERY_EXPRESSION",
                "A default cannot hold a subquery.",
                default.span,
            );
        }
        let data_type = written
            .data_type
            .as_ref()
            .map_or(Ok(default.data_type.as_nullable()), |declared| data_type(declared, self.settings))?;
        let value = self.evaluate(resolver.cast(default, &data_type, CastMode::Explicit)?)?;
        Ok((names, Variable { data_type, default: value.clone(), value }))
    }

    pub(super) fn declare_variables(&mut self, written: &ast::DeclareVariable) -> Result<()> {
        let (names, variable) = self.declared_variables(written)?;
        let names = names.iter().map(|name| session_name(name)).collect::<Result<Vec<_>>>()?;
        if let Some(taken) = names.iter().find(|name| !written.replace && self.catalog.variable(&name.text).is_some()) {
            return refuse(
                "VARIABLE_ALREADY_EXISTS",
                format!("The variable `{}` already exists.", taken.text),
                taken.span,
            );
        }
        names.iter().for_each(|name| self.catalog.put_variable(&name.text, variable.clone()));
        Ok(())
    }

    pub(super) fn drop_variable(&mut self, written: &ast::DropObject) -> Result<()> {
        let name = self.resolver().name(&written.name)?;
        if self.catalog.remove_variable(&session_name(&name)?.text).is_some() || written.if_exists {
            return Ok(());
        }
        refuse("VARIABLE_NOT_FOUND", format!("There is no variable {}.", quoted(&name)), span_of(&name))
    }

    pub(super) fn set_variables(&mut self, written: &SetVariables) -> Result<()> {
        let assignments = match written {
            SetVariables::FromQuery { names, query } => {
                let mut defaults = vec![];
                for Variable { data_type, default, .. } in self.targets(names)? {
                    defaults.push(Some(self.as_literal(default, &data_type, query.span)?));
                }
                let rows = self.resolver().rows_with_defaults(None, query, &defaults)?;
                return self.values_of_row(names, rows.into_query()).map(|values| self.assign(names, values));
            }
            SetVariables::Each(assignments) => assignments,
        };
        let names: Vec<_> = assignments.iter().map(|(name, _)| name.clone()).collect();
        let mut values = vec![];
        for (variable, (_, value)) in self.targets(&names)?.into_iter().zip(assignments) {
            values.push(if value.as_ident().is_some_and(|name| name.is("default") && !name.quoted) {
                variable.default
            } else {
                let mut resolver = self.resolver();
                let value = resolver.standalone(value)?.expr;
                self.evaluate(resolver.cast(value, &variable.data_type, CastMode::Explicit)?)?
            });
        }
        self.assign(&names, values);
        Ok(())
    }

    fn targets(&self, names: &[Name]) -> Result<Vec<Variable>> {
        let target = |name: &Name| match self.resolver().variable(name) {
            Some(variable) => Ok(variable.clone()),
            None => refuse("UNRESOLVED_VARIABLE", format!("There is no variable {}.", quoted(name)), span_of(name)),
        };
        let targets = names.iter().map(target).collect::<Result<_>>()?;
        refuse_repeated(names, "DUPLICATE_ASSIGNMENTS").map(|()| targets)
    }

    /// The query's one row, or nulls, in the types of the variables.
    fn values_of_row(&self, names: &[Name], query: Query) -> Result<Vec<Option<Value>>> {
        let types: Vec<_> = self.targets(names)?.into_iter().map(|variable| variable.data_type).collect();
        if types.len() != query.columns.len() {
            let message = format!("There are {} variables for {} columns.", types.len(), query.columns.len());
            return Err(Error::new("ASSIGNMENT_ARITY_MISMATCH", message));
        }
        let Query { plan, columns } = self.resolver().cast_query(query, &types, CastMode::Explicit)?;
        match self
            .rows(Query { plan: PlanKind::Limit { input: plan, offset: 0, limit: Some(2) }.into(), columns })?
            .as_deref()
        {
            None => Ok(vec![None; types.len()]),
            Some([]) => Ok(vec![Some(Value::Null); types.len()]),
            Some([row]) => Ok(row.iter().cloned().map(Some).collect()),
            Some(_) => Err(Error::new("ROW_SUBQUERY_TOO_MANY_ROWS", "The query gives more than one row.")),
        }
    }

    fn assign(&mut self, names: &[Name], values: Vec<Option<Value>>) {
        for (name, value) in names.iter().zip(values) {
            let last = &name[name.len() - 1].text;
            let local = self.resolver().local_variable(name);
            match (local, self.catalog.variable(last).cloned()) {
                (Some(at), _) => self.locals[at].variable.value = value,
                (None, Some(variable)) => self.catalog.put_variable(last, Variable { value, ..variable }),
                (None, None) => {}
            }
        }
    }

    pub(super) fn execute_immediate(
        &mut self,
        sql: &ast::Expr,
        into: &[Name],
        using: &[ast::NamedExpr],
    ) -> Result<Outcome> {
        self.targets(into)?;
        let text = self.resolver().standalone(sql)?.expr;
        if text.data_type != DataType::String {
            let message = format!("The statement must be a STRING, not {}.", text.data_type.sql());
            return refuse("INVALID_EXPR_TYPE_FOR_QUERY_EXECUTE_IMMEDIATE", message, sql.span);
        }
        let options = Options::from_settings(|key| self.settings.get(key));
        let parameters = self.parameters(using)?;
        let statement = match self.evaluate(text)? {
            Some(Value::String(text)) => parse_statement(&text, sql.span, options, &parameters)?,
            // While a script is only checked, a variable that a query was to fill reads as null.
            Some(_) if self.host.runs() => {
                return refuse("NULL_QUERY_STRING_EXECUTE_IMMEDIATE", "The statement is NULL.", sql.span);
            }
            _ => return Ok(Outcome::Done),
        };
        match (&statement.kind, into) {
            (StatementKind::Block(_), _) => {
                refuse("SQL_SCRIPT_IN_EXECUTE_IMMEDIATE", "A block cannot be executed here.", sql.span)
            }
            _ if self.immediate_depth == MAX_IMMEDIATE_DEPTH => refuse(
                "NESTED_EXECUTE_IMMEDIATE",
                format!("EXECUTE IMMEDIATE nests more than {MAX_IMMEDIATE_DEPTH} deep."),
                sql.span,
            ),
            (_, []) => self.without_locals(|session| session.apply(&statement)),
            (StatementKind::Query(query), _) => {
                let query = self.without_locals(|session| session.resolver().query(query))?.into_query();
                self.values_of_row(into, query).map(|values| self.assign(into, values)).map(|()| Outcome::Done)
            }
            _ => refuse("INVALID_STATEMENT_FOR_EXECUTE_INTO", "INTO needs a query.", sql.span),
        }
    }

    /// A computed statement does not see the variables of the blocks around it.
    fn without_locals<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let locals = std::mem::take(&mut self.locals);
        self.immediate_depth += 1;
        let result = run(self);
        self.immediate_depth -= 1;
        self.locals = locals;
        result
    }

    fn as_literal(&self, value: Option<Value>, data_type: &DataType, span: Span) -> Result<ast::Expr> {
        parse_expr(&literal_sql(&value.unwrap_or(Value::Null), data_type, self.settings), span, Options::default())
    }

    fn parameters(&self, using: &[ast::NamedExpr]) -> Result<Parameters> {
        let mut parameters = Parameters::new();
        for ast::NamedExpr { expr, aliases } in using {
            let value = self.resolver().standalone(expr)?;
            if value.expr.has_subquery() {
                return refuse("UNSUPPORTED_EXPR_FOR_PARAMETER", "A parameter cannot hold a subquery.", expr.span);
            }
            let name = aliases.first().map(|alias| &alias.text).or(value.column_name()).map(ToString::to_string);
            if !aliases.is_empty() && parameters.iter().any(|(other, _)| *other == name) {
                return refuse(
                    "EXEC_IMMEDIATE_DUPLICATE_ARGUMENT_ALIASES",
                    "Two parameters have this name.",
                    span_of(aliases),
                );
            }
            let data_type = value.expr.data_type.clone();
            parameters.push((name, self.as_literal(self.evaluate(value.expr)?, &data_type, expr.span)?));
        }
        Ok(parameters)
    }
}

fn session_name(name: &[Ident]) -> Result<&Ident> {
    let message = || format!("A variable belongs to `system`.`session`, unlike {}.", quoted(name));
    session_variable_name(name).map_or_else(|| refuse("UNRESOLVED_VARIABLE", message(), span_of(name)), Ok)
}

fn refuse_repeated(names: &[Name], class: &'static str) -> Result<()> {
    let last = |name: &Name| name[name.len() - 1].text.to_lowercase();
    let repeated =
        names.iter().enumerate().find(|(at, name)| names[..*at].iter().any(|other| last(other) == last(name)));
    repeated.map_or(Ok(()), |(_, name)| refuse(class, format!("{} is named twice.", quoted(name)), span_of(name)))
}

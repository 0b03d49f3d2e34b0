//! Calls of functions that were defined in SQL.

use firesteel_catalog::{Parameter, QualifiedName, SqlFunction};
use firesteel_diagnostic::{Error, Result};
use firesteel_functions::CastMode;
use firesteel_grammar::ast;
use firesteel_logical::{Column, Expr, ExprKind, SqlFunctionCall};
use firesteel_types::DataType;

use super::Typed;
use crate::frame::{Clause, Frame};
use crate::resolver::{Resolver, Stored, refuse};
use crate::scope::Scope;

impl Resolver<'_> {
    pub(super) fn sql_function_call(
        &mut self,
        name: &QualifiedName,
        function: &SqlFunction,
        returns: &DataType,
        written: &[ast::Argument],
    ) -> Result<Typed> {
        let arguments = self.match_parameters(name, function, written)?;
        let (parameters, body) = self.inside(Stored::Function(name.clone()), &function.definition, |inner| {
            let parameters = inner.declare_parameters(name, &function.parameters);
            let body = inner.scalar_body(&function.body)?;
            Ok((parameters, inner.cast(body, returns, CastMode::Explicit)?))
        })?;
        let name = name.parts().join(".");
        let (exprs, texts): (Vec<_>, Vec<_>) =
            arguments.into_iter().map(|argument| (argument.expr, argument.text)).unzip();
        let given: Vec<_> = texts.into_iter().filter(|text| !text.is_empty()).collect();
        let (text, data_type) = (format!("{name}({})", given.join(", ")), body.data_type.clone());
        let call = SqlFunctionCall { name: name.into(), args: parameters.into_iter().zip(exprs).collect(), body };
        Ok(Typed::new(Expr::new(ExprKind::SqlFunction(Box::new(call)), data_type, true), text))
    }

    /// Makes the parameters visible to the body that is resolved next.
    pub fn declare_parameters(&mut self, function: &QualifiedName, parameters: &[Parameter]) -> Vec<Column> {
        let column = |parameter: &Parameter| Column::new(parameter.name.clone(), parameter.data_type.clone(), true);
        self.parameters = parameters.iter().map(column).collect();
        self.parameters.qualify([function.name.clone()].into());
        self.parameters.columns()
    }

    pub fn scalar_body(&mut self, body: &ast::Expr) -> Result<Expr> {
        // Spark takes the lone item of a bare `SELECT` for the body itself.
        if let ast::ExprKind::Subquery(query) = &body.kind
            && matches!(&query.kind, ast::QueryKind::Select(select) if select.from.is_none())
        {
            self.parameter_reach += 1;
        }
        let (typed, frame) = self.framed(Frame::new(Clause::Select, Scope::default()), |inner| inner.expr(body))?;
        if !frame.lifted.aggregates.is_empty() || !frame.lifted.windows.is_empty() || !frame.lifted.groupings.is_empty()
        {
            let message = "The body of a scalar function can hold aggregate and window functions only in a subquery.";
            return refuse("USER_DEFINED_FUNCTIONS.CANNOT_CONTAIN_COMPLEX_FUNCTIONS", message, body.span);
        }
        Ok(typed.expr)
    }

    /// One argument for each parameter, of its type: by position, then by name, then its default.
    pub fn match_parameters(
        &mut self,
        name: &QualifiedName,
        function: &SqlFunction,
        written: &[ast::Argument],
    ) -> Result<Vec<Typed>> {
        let parameters = &function.parameters;
        self.uses.reads_data |= function.reads_data;
        let positional = written.iter().take_while(|argument| argument.name.is_none()).count();
        let mut given: Vec<_> = self.arguments(&written[..positional])?.operands.into_iter().map(Some).collect();
        let wrong_count = |count| {
            Error::new(
                "WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
                format!("`{name}` takes {} arguments, not {count}.", parameters.len()),
            )
        };
        if given.len() > parameters.len() {
            return Err(wrong_count(given.len()));
        }
        given.resize(parameters.len(), None);
        for ast::Argument { name: parameter, value } in &written[positional..] {
            let Some(parameter) = parameter else {
                return refuse(
                    "UNEXPECTED_POSITIONAL_ARGUMENT",
                    "After a named argument, all must be named.",
                    value.span,
                );
            };
            let Some(position) = parameters.iter().position(|own| self.same_name(&own.name, &parameter.text)) else {
                let error = Error::new(
                    "UNRECOGNIZED_PARAMETER_NAME",
                    format!("`{name}` has no parameter `{}`.", parameter.text),
                );
                return Err(error
                    .with_nearest(&parameter.text, parameters.iter().map(|own| &*own.name))
                    .at(parameter.span));
            };
            if given[position].replace(self.expr(value)?).is_some() {
                let message = format!("The parameter `{}` is given twice.", parameter.text);
                return refuse("DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT", message, parameter.span);
            }
        }
        let mut arguments = vec![];
        for (parameter, argument) in parameters.iter().zip(given) {
            let mut argument = match (argument, &parameter.default) {
                (Some(argument), _) => argument,
                (None, Some(default)) => self
                    .inside(Stored::Function(name.clone()), &function.definition, |inner| inner.standalone(default))?
                    .expr
                    .into(),
                (None, None) if positional == written.len() => return Err(wrong_count(positional)),
                (None, None) => {
                    return Err(Error::new(
                        "REQUIRED_PARAMETER_NOT_FOUND",
                        format!("`{name}` needs `{}`.", parameter.name),
                    ));
                }
            };
            argument.expr = self.cast(argument.expr, &parameter.data_type, CastMode::Explicit)?;
            arguments.push(argument);
        }
        Ok(arguments)
    }
}

//! Function calls: finding the function, and calls of scalar and higher-order ones.

use firesteel_aggregates::{aggregate_names, is_aggregate};
use firesteel_catalog::{FunctionKind, SESSION_CATALOG};
use firesteel_diagnostic::{Error, Result, Span};
use firesteel_functions::{Argument, bind_higher_order, function_names, is_function};
use firesteel_grammar::ast::{self, ExprKind, Ident, span_of};
use firesteel_logical::{Column, Expr};
use firesteel_types::{DataType, Field, Value};

use super::java::Gives;
use super::{Callee, Typed, WINDOW_FUNCTIONS, is_generator};
use crate::names::quoted;
use crate::resolver::{At, Resolver, refuse};
use crate::types::data_type;

const CATALOG_FUNCTIONS: [&str; 3] = ["current_catalog", "current_database", "current_schema"];

pub(crate) fn is_builtin(name: &str) -> bool {
    let mut own = WINDOW_FUNCTIONS.into_iter().chain(CATALOG_FUNCTIONS).chain(["grouping", "grouping_id"]);
    is_function(name) || is_aggregate(name) || is_generator(name) || own.any(|own| own.eq_ignore_ascii_case(name))
}

/// Resolved arguments, beside what the function library is told of each.
#[derive(Default)]
pub(super) struct Arguments {
    pub operands: Vec<Typed>,
    pub described: Vec<Argument>,
}

impl Arguments {
    pub fn push(&mut self, operand: Typed, parameter: Option<&Ident>) {
        self.described.push(Argument { parameter: parameter.map(|name| name.text.clone()), ..operand.argument() });
        self.operands.push(operand);
    }
}

impl Resolver<'_> {
    pub(super) fn call(&mut self, call: &ast::Call, span: Span) -> Result<Typed> {
        let name = self.name(&call.name)?;
        match self.callee(&name)?.ok_or_else(|| self.unresolved_routine(&name))? {
            Callee::Builtin(builtin) => self.builtin_call(&builtin, call, span),
            Callee::Java(class) => {
                refuse_aggregate_syntax(&class.class, call)?;
                match self.java_call(&name, &class, &call.arguments, span)? {
                    (_, Gives::Rows) => Err(self.misplaced_generator()),
                    (value, _) => Ok(value),
                }
            }
            Callee::Sql(function) => {
                refuse_aggregate_syntax(&function.name.name, call)?;
                let FunctionKind::Scalar { function: body, returns } = &function.kind else {
                    let message = format!("`{}` gives a table, so it belongs in FROM.", function.name);
                    let class =
                        if function.name.is_temporary() { "UNRESOLVED_ROUTINE" } else { "NOT_A_SCALAR_FUNCTION" };
                    return refuse(class, message, span);
                };
                self.sql_function_call(&function.name, body, returns, &call.arguments)
            }
        }
    }

    fn builtin_call(&mut self, name: &str, call: &ast::Call, span: Span) -> Result<Typed> {
        let is_aggregate = is_aggregate(name);
        if WINDOW_FUNCTIONS.contains(&name) || is_aggregate && call.over.is_some() {
            return self.window_call(name, call, span);
        }
        if is_aggregate {
            return self.aggregate_call(name, call, span);
        }
        refuse_aggregate_syntax(name, call)?;
        match name {
            _ if is_generator(name) => Err(self.misplaced_generator()),
            "grouping" | "grouping_id" => {
                let keys = self.arguments(&call.arguments)?.operands;
                self.grouping_call(name == "grouping_id", keys, span)
            }
            _ if CATALOG_FUNCTIONS.contains(&name) && !call.arguments.is_empty() => {
                refuse("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", format!("`{name}` takes no arguments."), span)
            }
            "window" if self.frame().inputs.bindings.iter().any(|input| input.implicit) => {
                self.column(&[Ident::new(name, span)])
            }
            "window_time" if let [window] = call.arguments.as_slice() => {
                let window = self.expr(&window.value)?;
                let (text, end) =
                    (format!("window_time({})", window.text), self.field(window, &Ident::new("end", span))?);
                Ok(Typed::new(
                    self.apply("-", [end.expr, Expr::literal(Value::Int(1), DataType::DAY_TO_SECOND)])?,
                    text,
                ))
            }
            "current_catalog" => Ok(Typed::new(self.string(SESSION_CATALOG).expr, "current_catalog()")),
            "current_database" | "current_schema" => {
                Ok(Typed::new(self.string(self.catalog.current_database()).expr, "current_schema()"))
            }
            _ => self.scalar_call(name, call, span),
        }
    }

    pub fn unresolved_routine(&self, name: &[Ident]) -> Error {
        let mut stored = self.catalog.functions(None);
        stored.extend(self.catalog.functions(Some(self.current_database())));
        let mut known: Vec<&str> = stored.iter().map(|function| &*function.name.name).collect();
        known.extend(function_names().chain(aggregate_names()).chain(WINDOW_FUNCTIONS).map(|name| -> &str { name }));
        Error::new("UNRESOLVED_ROUTINE", format!("There is no function {}.", quoted(name)))
            .with_nearest(&name[name.len() - 1].text, known)
            .at(span_of(name))
    }

    pub(super) fn arguments(&mut self, written: &[ast::Argument]) -> Result<Arguments> {
        let mut arguments = Arguments::default();
        for ast::Argument { name, value } in written {
            self.expanded(value)?.into_iter().for_each(|operand| arguments.push(operand, name.as_ref()));
        }
        Ok(arguments)
    }

    fn scalar_call(&mut self, name: &str, call: &ast::Call, span: Span) -> Result<Typed> {
        if call.arguments.iter().any(|argument| matches!(argument.value.kind, ExprKind::Lambda { .. })) {
            return self.higher_order_call(name, &call.arguments, span);
        }
        let Arguments { operands, mut described } = self.arguments(&call.arguments)?;
        if let ("from_json" | "from_csv" | "from_xml", [_, schema, ..]) = (name, described.as_mut_slice()) {
            *schema = Argument::literal(Value::Null, self.schema_argument(schema, operands[1].expr.span)?);
        }
        if let ("variant_get" | "try_variant_get", [_, _, target]) = (name, described.as_mut_slice()) {
            *target = Argument::literal(Value::Null, self.schema_argument(target, operands[2].expr.span)?);
        }
        self.applied(firesteel_functions::bind(name, &described, self.settings)?, operands, vec![], span)
    }

    /// The function library knows no SQL text, so a schema reaches it as the type of a null.
    fn schema_argument(&self, schema: &Argument, span: Span) -> Result<DataType> {
        let Some(Value::String(text)) = &schema.constant else {
            return refuse("INVALID_SCHEMA.NON_STRING_LITERAL", "The schema must be a constant string.", span);
        };
        if text.trim_start().starts_with('{') {
            return Err(Error::not_implemented("A schema written in JSON").at(span));
        }
        let written = firesteel_grammar::parse_type(text, span)?;
        if crate::types::has_length(&written) {
            return refuse("UNSUPPORTED_CHAR_OR_VARCHAR_AS_STRING", "Use STRING here, not CHAR or VARCHAR.", span);
        }
        Ok(data_type(&written, self.settings)?.as_nullable())
    }

    fn higher_order_call(&mut self, name: &str, written: &[ast::Argument], span: Span) -> Result<Typed> {
        let mut arguments = Arguments::default();
        for ast::Argument { name, value } in written {
            if let ExprKind::Lambda { parameters, .. } = &value.kind {
                arguments.operands.push(Expr::null(DataType::Null).into());
                arguments.described.push(Argument::lambda(parameters.len()));
            } else {
                arguments.push(self.expr(value)?, name.as_ref());
            }
        }
        let (Arguments { mut operands, described }, mut lambdas) = (arguments, vec![]);
        let bound = bind_higher_order(name, &described, self.settings, &mut |position, fields| {
            let (parameters, body) = self.lambda(&written[position].value, fields)?;
            let described = Argument::new(body.expr.data_type.clone(), body.expr.nullable);
            operands[position] = body;
            lambdas.retain(|(at, _)| *at != position);
            lambdas.push((position, parameters));
            Ok(described)
        })?;
        self.applied(bound, operands, lambdas, span)
    }

    fn lambda(&mut self, written: &ast::Expr, fields: &[Field]) -> Result<(Vec<Column>, Typed)> {
        let ExprKind::Lambda { parameters: names, body } = &written.kind else {
            return Ok((vec![], self.expr(written)?));
        };
        if names
            .iter()
            .enumerate()
            .any(|(at, name)| names[..at].iter().any(|other| self.same_name(&name.text, &other.text)))
        {
            let message = "Two parameters of the lambda have one name.";
            return refuse("INVALID_LAMBDA_FUNCTION_CALL.DUPLICATE_ARG_NAMES", message, written.span);
        }
        let column =
            |(name, field): (&Ident, &Field)| Column::new(name.text.clone(), field.data_type.clone(), field.nullable);
        let parameters: Vec<_> = names.iter().zip(fields).map(column).collect();
        let outer = self.frame().lambda_parameters.len();
        self.frame_mut().lambda_parameters.extend_from_slice(&parameters);
        let body = self.expr(body);
        self.frame_mut().lambda_parameters.truncate(outer);
        let body = body?;
        if body.expr.has_subquery() {
            let class = "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.HIGHER_ORDER_FUNCTION";
            return refuse(class, "A lambda cannot hold a subquery.", written.span);
        }
        let text = format!("lambdafunction({}{})", body.text, ", namedlambdavariable()".repeat(parameters.len()));
        Ok((parameters, Typed::new(body.expr, text)))
    }
}

pub(super) fn refuse_aggregate_syntax(name: &str, call: &ast::Call) -> Result<()> {
    refuse_syntax(name, call, call.ignore_nulls == Some(true))?;
    match call.over {
        Some(_) => {
            Err(Error::new("UNSUPPORTED_EXPR_FOR_WINDOW", format!("`{name}` is no window or aggregate function.")))
        }
        None => Ok(()),
    }
}

/// Refuses what only aggregates take, and `IGNORE NULLS` if told to.
pub(super) fn refuse_syntax(name: &str, call: &ast::Call, refuse_nulls: bool) -> Result<()> {
    let used = [
        (call.distinct, "DISTINCT"),
        (call.filter.is_some(), "FILTER"),
        (!call.within_group.is_empty(), "WITHIN GROUP"),
        (refuse_nulls, "IGNORE NULLS"),
    ];
    match used.into_iter().find(|(is_used, _)| *is_used) {
        Some((_, syntax)) => {
            let message = format!("`{name}` does not take {syntax}.");
            Err(Error::new("INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX", message)).at(call.name.span())
        }
        None => Ok(()),
    }
}

//! Calls of Java classes.

use std::sync::Arc;

use firesteel_aggregates::aggregate_names;
use firesteel_catalog::{Function, FunctionKind, JavaClass, SESSION_CATALOG};
use firesteel_diagnostic::{Error, Result, Span};
use firesteel_expr::{Context, JavaCall, ScalarFunction, Volatility};
use firesteel_functions::{CastMode, function_names};
use firesteel_grammar::ast::{self, Ident};
use firesteel_logical::{Expr, ExprKind};
use firesteel_types::{DataType, Field};
use firesteel_vector::Vector;

use super::call::Arguments;
use super::{GENERATORS, Typed, WINDOW_FUNCTIONS};
use crate::resolver::Resolver;

/// What a name stands for, once aliases of classes have been seen through.
pub(crate) enum Callee {
    /// In lower case.
    Builtin(String),
    Java(JavaClass),
    Sql(Arc<Function>),
}

/// Whether a class gives a value or rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gives {
    Value,
    /// The call is an array of structs.
    Rows,
    /// The class was not loaded, because the script is only being checked.
    Unknown,
}

impl Resolver<'_> {
    /// A temporary function comes before a built-in one, and that before one of a database.
    pub fn callee(&mut self, name: &[Ident]) -> Result<Option<Callee>> {
        let function = match (self.find_temporary_function(name), name) {
            (Some(temporary), _) => Some(temporary),
            (None, [only]) if super::call::is_builtin(&only.text) => {
                return Ok(Some(Callee::Builtin(only.text.to_lowercase())));
            }
            (None, _) if self.names_class(name)? => {
                let class = name.iter().map(|part| &*part.text).collect::<Vec<_>>().join(".");
                return Ok(Some(class_callee(&JavaClass { class, returns: None })));
            }
            (None, [only])
                if firesteel_functions::is_hive_function(&only.text)
                    && self.settings.get("firesteel.dialect") == Some("hive")
                    && self.find_function(name)?.is_none() =>
            {
                return Ok(Some(Callee::Builtin(only.text.to_lowercase())));
            }
            (None, _) => self.find_function(name)?,
        };
        Ok(function.map(|function| match &function.kind {
            FunctionKind::Class(class) => class_callee(class),
            _ => Callee::Sql(function),
        }))
    }

    /// A name of two parts is first that of a database's function, and a class only where there is a jar to hold it.
    fn names_class(&mut self, name: &[Ident]) -> Result<bool> {
        Ok(match name {
            [.., class] if !class.text.starts_with(char::is_uppercase) => false,
            [_, _] => self.settings.get("spark.jars").is_some() && self.find_function(name)?.is_none(),
            [package, _, _, ..] => !package.is(SESSION_CATALOG),
            _ => false,
        })
    }

    pub fn java_call(
        &mut self,
        name: &[Ident],
        class: &JavaClass,
        written: &[ast::Argument],
        span: Span,
    ) -> Result<(Typed, Gives)> {
        let Arguments { operands, described } = self.arguments(written)?;
        let (mut args, texts): (Vec<_>, Vec<_>) =
            operands.into_iter().map(|operand| (operand.expr, operand.text)).unzip();
        let described = described.into_iter().map(|argument| (argument.data_type, argument.constant)).collect();
        let call = JavaCall { class: &class.class, args: described, declared: class.returns.as_ref() };
        let (function, data_type, gives) = match self.host.bind_java(&call, self.settings)? {
            Some(bound) => {
                for (arg, parameter) in args.iter_mut().zip(&bound.parameters) {
                    *arg = self.cast(arg.take(), parameter, CastMode::Implicit)?;
                }
                (bound.function, bound.result, if bound.is_generator { Gives::Rows } else { Gives::Value })
            }
            None => match &class.returns {
                Some(returns) => (unloaded(&class.class), returns.clone(), Gives::Value),
                None => (unloaded(&class.class), DataType::Null, Gives::Unknown),
            },
        };
        let expr = Expr::new(ExprKind::Call { function: Arc::new(function), args }, data_type, true).at(span);
        Ok((Typed::new(expr, format!("{}({})", name[name.len() - 1].text, texts.join(", "))), gives))
    }
}

/// Takes a call whose class was not loaded for one that gives rows of this many columns.
pub(super) fn assume_rows(call: Expr, columns: usize) -> Expr {
    let fields = (0..columns.max(1)).map(|at| Field::new(format!("col{at}"), DataType::Null, true));
    Expr { data_type: DataType::array(DataType::Struct(fields.collect()), false), ..call }
}

/// Stands in for a class in a plan that is never run.
fn unloaded(class: &str) -> ScalarFunction {
    let kernel =
        |_: &[Vector], _: usize, _: &Context| Err(Error::internal("A Java class was called without being loaded."));
    ScalarFunction {
        variant: class.into(),
        volatility: Volatility::Stable,
        strict: false,
        ..ScalarFunction::new("java", kernel)
    }
}

/// Hive's own classes, such as `GenericUDFDateAdd`, stand for the built-in functions that they are named after.
fn class_callee(class: &JavaClass) -> Callee {
    let builtin = || {
        let simple = class.class.strip_prefix("org.apache.hadoop.hive.ql.udf.")?.trim_start_matches("generic.");
        let simple = simple.trim_start_matches("Generic");
        let meaning = ["UDTF", "UDAF", "UDF"].into_iter().find_map(|kind| simple.strip_prefix(kind))?;
        let mut names = function_names().chain(aggregate_names()).chain(GENERATORS).chain(WINDOW_FUNCTIONS);
        names.find(|name| name.replace('_', "").eq_ignore_ascii_case(meaning))
    };
    builtin().map_or_else(|| Callee::Java(class.clone()), |name| Callee::Builtin(name.into()))
}

//! Functions that give several rows for one. Each is the explosion of an array, under a projection.

use std::sync::Arc;

use firesteel_diagnostic::{Error, Result, Span};
use firesteel_functions::CastMode;
use firesteel_grammar::ast::{self, Ident};
use firesteel_logical::{Column, Explode, Expr, Plan, PlanKind};
use firesteel_types::{DataType, Value};

use super::java::{Gives, assume_rows};
use super::{Callee, Typed};
use crate::frame::Clause;
use crate::resolver::{At, Resolver, refuse};

pub(crate) const GENERATORS: [&str; 8] =
    ["explode", "explode_outer", "inline", "inline_outer", "json_tuple", "posexplode", "posexplode_outer", "stack"];

pub(crate) fn is_generator(name: &str) -> bool {
    GENERATORS.iter().any(|generator| generator.eq_ignore_ascii_case(name))
}

#[derive(Debug)]
pub(crate) struct Generator {
    pub array: Expr,
    position: Option<Column>,
    element: Column,
    outer: bool,
    /// What it gives, in terms of the position and the element.
    pub outputs: Vec<(Arc<str>, Expr)>,
}

/// Where a generator is called.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    /// An empty input gives a row of nulls.
    pub outer: bool,
    /// How many names its columns are given, if only a generator can stand there.
    pub columns: Option<usize>,
    pub span: Span,
}

impl Generator {
    /// Renames the outputs, unless there are no `aliases`.
    pub fn rename(&mut self, aliases: &[Ident], class: &'static str) -> Result<()> {
        if !aliases.is_empty() && aliases.len() != self.outputs.len() {
            let message =
                format!("The function gives {} columns, but there are {} names.", self.outputs.len(), aliases.len());
            return refuse(class, message, ast::span_of(aliases));
        }
        self.outputs.iter_mut().zip(aliases).for_each(|((name, _), alias)| *name = alias.text.clone());
        Ok(())
    }

    pub fn explode(self, input: Plan) -> Plan {
        let Self { array, position, element, outer, .. } = self;
        let span = array.span;
        Plan::from(PlanKind::Explode(Explode { input, array, position, element, outer })).at(span)
    }
}

impl Resolver<'_> {
    /// `None` if the name is not that of a generator. A Java class that was not loaded is taken for one of `columns`.
    pub fn generator(&mut self, name: &[Ident], written: &[ast::Argument], site: Site) -> Result<Option<Generator>> {
        let Site { outer, columns, span } = site;
        if let ([only], Some(_)) = (name, columns)
            && (only.is("variant_explode") || only.is("variant_explode_outer"))
        {
            let operands = self.arguments(written)?.operands;
            refuse_parameters("variant_explode", written)?;
            let array = self.bind("variant_explode", operands, span)?.expr;
            return self.explosion(array, false, true, outer || only.is("variant_explode_outer")).map(Some);
        }
        match self.callee(name)? {
            Some(Callee::Builtin(name)) if is_generator(&name) => {
                let (name, outer) = name.strip_suffix("_outer").map_or((name.as_str(), outer), |name| (name, true));
                refuse_parameters(name, written)?;
                let operands = self.arguments(written)?.operands;
                let (array, is_flattened) = self.generated_array(name, operands, span).at(span)?;
                self.explosion(array, name == "posexplode", is_flattened, outer).map(Some)
            }
            Some(Callee::Java(class)) => match (self.java_call(name, &class, written, span)?, columns) {
                ((rows, Gives::Rows), _) => self.explosion(rows.expr, false, true, outer).map(Some),
                ((call, Gives::Unknown), Some(columns)) => {
                    self.explosion(assume_rows(call.expr, columns), false, true, outer).map(Some)
                }
                _ => Ok(None),
            },
            _ => Ok(None),
        }
    }

    fn explosion(&self, array: Expr, has_position: bool, is_flattened: bool, outer: bool) -> Result<Generator> {
        let DataType::Array(array_type) = &array.data_type else {
            return Err(Error::internal("A generator gave no array."));
        };
        let element = Column::new("col", array_type.element.clone(), outer || array_type.contains_null);
        let position = has_position.then(|| Column::new("pos", DataType::Int, outer));
        let mut outputs: Vec<_> = position.iter().map(|column| (column.name.clone(), Expr::column(column))).collect();
        if is_flattened {
            outputs.extend(self.fields_of(Expr::column(&element))?.into_iter().map(|(field, expr)| (field.name, expr)));
        } else {
            outputs.push((element.name.clone(), Expr::column(&element)));
        }
        Ok(Generator { array, position, element, outer, outputs })
    }

    /// The array to explode, and whether the fields of its elements become columns.
    fn generated_array(&self, name: &str, mut operands: Vec<Typed>, span: Span) -> Result<(Expr, bool)> {
        match name {
            "stack" if operands.len() >= 2 => return Ok((self.stack(operands)?, true)),
            "json_tuple" => return Ok((self.bind(name, operands, span)?.expr, true)),
            _ if operands.len() == 1 && name != "stack" => {}
            _ => {
                return refuse(
                    "WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
                    format!("`{name}` does not take {} arguments.", operands.len()),
                    span,
                );
            }
        }
        let collection = operands.remove(0).expr;
        match (name, &collection.data_type) {
            ("inline", DataType::Array(array)) if matches!(array.element, DataType::Struct(_)) => {
                Ok((collection, true))
            }
            ("explode" | "posexplode", DataType::Array(_)) => Ok((collection, false)),
            ("explode" | "posexplode", DataType::Map(_)) => Ok((self.apply("map_entries", [collection])?, true)),
            (_, given) => {
                let wanted = if name == "inline" { "an array of structs" } else { "an array or a map" };
                refuse(
                    "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE",
                    format!("`{name}` takes {wanted}, not {}.", given.sql()),
                    span,
                )
            }
        }
    }

    fn stack(&self, operands: Vec<Typed>) -> Result<Expr> {
        /// Rows beyond the values are all null, yet each is written into the plan.
        const MAX_PADDING_ROWS: usize = 100_000;
        let mut values: Vec<_> = operands.into_iter().map(|operand| operand.expr).collect();
        let count = values.remove(0);
        if count.data_type != DataType::Int || !count.is_foldable() {
            let class = if count.data_type == DataType::Int {
                "DATATYPE_MISMATCH.NON_FOLDABLE_INPUT"
            } else {
                "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE"
            };
            return refuse(class, "The number of rows must be a constant INT.", count.span);
        }
        let rows = match count.evaluate()? {
            Value::Int(rows @ 1..) if rows as usize <= values.len() + MAX_PADDING_ROWS => rows as usize,
            _ => {
                let message =
                    format!("The number of rows must be from 1 to {MAX_PADDING_ROWS} more than that of values.");
                return refuse("DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE", message, count.span);
            }
        };
        let width = values.len().div_ceil(rows);
        values.resize(rows * width, Expr::null(DataType::Null));
        for column in 0..width {
            let typed = values.iter().skip(column).step_by(width).find(|value| value.data_type != DataType::Null);
            let data_type = typed.map_or(DataType::Null, |value| value.data_type.as_nullable());
            for value in values.iter_mut().skip(column).step_by(width) {
                if value.data_type != DataType::Null && !value.data_type.same_type(&data_type) {
                    let message = format!("This is {}, but its column is {}.", value.data_type.sql(), data_type.sql());
                    return refuse("DATATYPE_MISMATCH.STACK_COLUMN_DIFF_TYPES", message, value.span);
                }
                *value = self.cast(value.take(), &data_type, CastMode::Implicit)?;
            }
        }
        let row = |row: &mut [Expr]| {
            self.named_struct(row.iter_mut().enumerate().map(|(at, value)| (format!("col{at}"), value.take())))
        };
        self.apply("array", values.chunks_mut(width).map(row).collect::<Result<Vec<_>>>()?)
    }

    pub(super) fn misplaced_generator(&self) -> Error {
        match self.frame().clause {
            Clause::Select | Clause::Other => Error::new(
                "UNSUPPORTED_GENERATOR.NESTED_IN_EXPRESSIONS",
                "A generator cannot be part of an expression.",
            ),
            Clause::Where => Error::new("INVALID_WHERE_CONDITION", "A generator cannot stand in WHERE."),
            clause => Error::new(
                "UNSUPPORTED_GENERATOR.OUTSIDE_SELECT",
                format!("A generator cannot stand in {}.", clause.name()),
            ),
        }
    }
}

fn refuse_parameters(function: &str, written: &[ast::Argument]) -> Result<()> {
    for name in written.iter().filter_map(|argument| argument.name.as_ref()) {
        let class = match function {
            "explode" | "posexplode" if name.is("collection") => continue,
            "inline" | "variant_explode" if name.is("input") => continue,
            "stack" | "json_tuple" => "NAMED_PARAMETERS_NOT_SUPPORTED",
            _ => "UNRECOGNIZED_PARAMETER_NAME",
        };
        return refuse(class, format!("`{function}` has no parameter `{}`.", name.text), name.span);
    }
    Ok(())
}

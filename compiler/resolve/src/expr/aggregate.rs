//! Calls of aggregate functions, and of `grouping` and `grouping_id`.

use firesteel_aggregates::{AggregateOptions, bind_aggregate};
use firesteel_diagnostic::{Error, Result, Span};
use firesteel_grammar::ast::{self, ExprKind};
use firesteel_logical::{AggregateCall, Column, ColumnSet, Expr, SortKey};
use firesteel_types::{DataType, Value};

use super::bind::Operands;
use super::call::Arguments;
use super::{Typed, sort_key};
use crate::frame::{Clause, Frame, LiftedGrouping};
use crate::resolver::{Resolver, refuse};

/// A call, and a column that can hold its result under the call's generated name.
pub(super) struct BoundCall {
    pub call: AggregateCall,
    pub column: Column,
}

impl Resolver<'_> {
    pub(super) fn aggregate_call(&mut self, name: &str, written: &ast::Call, span: Span) -> Result<Typed> {
        if std::mem::replace(&mut self.frame_mut().in_aggregate, true) {
            return refuse("NESTED_AGGREGATE_FUNCTION", "An aggregate cannot be an argument of another.", span);
        }
        let bound = self.bind_aggregate(name, written, span);
        self.frame_mut().in_aggregate = false;
        let BoundCall { call, column } = bound?;
        let operands = || call.args.iter().chain(&call.filter).chain(call.order.iter().map(|key| &key.expr));
        if call.args.iter().any(Expr::is_volatile) {
            let message = "The argument of an aggregate must give the same value each time.";
            return refuse("AGGREGATE_FUNCTION_WITH_NONDETERMINISTIC_EXPRESSION", message, span);
        }
        let read: ColumnSet = operands().flat_map(Expr::columns).collect();
        let frame = self.aggregating_frame(&read, span)?;
        if read.iter().any(|&id| frame.lifted.is_window(id)) {
            return refuse("NESTED_AGGREGATE_FUNCTION", "An aggregate cannot take a window function.", span);
        }
        if frame.lambda_parameters.iter().any(|parameter| read.contains(&parameter.id)) {
            return refuse("UNSUPPORTED_EXPR_FOR_OPERATOR", "An aggregate cannot read a lambda's parameter.", span);
        }
        refuse_aggregate_in(frame.clause, span)?;
        let text = column.name.to_string();
        let same = frame.lifted.aggregates.iter().find(|(_, other)| *other == call).map(|(column, _)| column.clone());
        let column = same.unwrap_or_else(|| {
            frame.lifted.aggregates.push((column.clone(), call));
            column
        });
        Ok(Typed::new(Expr::column(&column), text))
    }

    /// An aggregate of outer columns alone belongs to the outer query.
    fn aggregating_frame(&mut self, read: &ColumnSet, span: Span) -> Result<&mut Frame> {
        let outer = self.outer_frame().map(|outer| (outer.clause, outer.inputs.ids().intersection(read).count()));
        let class = match outer {
            None | Some((_, 0)) => return Ok(self.frame_mut()),
            Some((_, count)) if count < read.len() => {
                "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.AGGREGATE_FUNCTION_MIXED_OUTER_LOCAL_REFERENCES"
            }
            Some((Clause::Having, _)) if self.frame().clause != Clause::Select => {
                return Ok(self.frames.iter_mut().nth_back(1).expect("there is an outer frame"));
            }
            Some((Clause::Where, _)) if self.frame().clause == Clause::Where => "INVALID_WHERE_CONDITION",
            Some(_) => "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.CORRELATED_REFERENCE",
        };
        refuse(class, "An aggregate may read outer columns only if it reads no others, in a subquery of HAVING.", span)
    }

    pub(super) fn bind_aggregate(&mut self, name: &str, written: &ast::Call, span: Span) -> Result<BoundCall> {
        let is_renamed = written.ignore_nulls.is_some() && matches!(name, "first_value" | "last_value");
        let name = if is_renamed { name.trim_end_matches("_value") } else { name };
        let mut arguments = self.aggregate_arguments(name, written)?;
        let mut within_group = vec![];
        for item in &written.within_group {
            let key = self.expr(&item.expr)?;
            within_group.push(sort_key(key.expr.clone(), item)?.order);
            arguments.push(key, None);
        }
        let options = AggregateOptions { distinct: written.distinct, ignore_nulls: written.ignore_nulls, within_group };
        let bound = bind_aggregate(name, &arguments.described, &options, self.settings)?;
        let (exprs, texts): (Vec<_>, Vec<_>) =
            arguments.operands.into_iter().map(|operand| (operand.expr, operand.text)).unzip();
        let mut text = bound.naming.render(&texts);
        let mut operands = Operands::new(exprs, bound.args.iter().chain(bound.order.iter().map(|(key, _)| key)), span);
        let mut call = AggregateCall::new(bound.function, operands.fill_all(bound.args));
        call.order = bound.order.into_iter().map(|(key, order)| SortKey { expr: operands.fill(key), order }).collect();
        let counts_rows = |arg: &Expr| arg.as_literal().is_some_and(|value| !value.is_null());
        if name == "count" && !written.distinct && call.args.iter().all(counts_rows) {
            call = AggregateCall::new(self.count_rows()?.function, vec![]);
        }
        if written.distinct && call.order.iter().any(|key| !call.args.contains(&key.expr)) {
            let message = "With DISTINCT, WITHIN GROUP must order by the argument itself.";
            return refuse("INVALID_WITHIN_GROUP_EXPRESSION.MISMATCH_WITH_DISTINCT_INPUT", message, span);
        }
        call.distinct = written.distinct;
        if let Some(filter) = &written.filter {
            let filter = self.aggregate_filter(filter)?;
            text += &format!(" FILTER (WHERE {})", filter.text);
            call.filter = Some(filter.expr);
        }
        Ok(BoundCall { call, column: Column::new(text, bound.data_type, bound.nullable) })
    }

    /// `count(*)`.
    pub fn count_rows(&self) -> Result<AggregateCall> {
        Ok(AggregateCall::new(
            bind_aggregate("count", &[], &AggregateOptions::default(), self.settings)?.function,
            vec![],
        ))
    }

    fn aggregate_arguments(&mut self, name: &str, written: &ast::Call) -> Result<Arguments> {
        let allows = |key| self.settings.flag(key, false);
        match (name, written.arguments.as_slice()) {
            ("count", []) if !allows("spark.sql.legacy.allowParameterlessCount") => {
                Err(Error::new("WRONG_NUM_ARGS.WITH_SUGGESTION", "`count` needs an argument.")
                    .with_help("Write count(*)."))
            }
            ("count", []) => {
                let mut arguments = Arguments::default();
                arguments.push(Expr::null(DataType::Int).into(), None);
                Ok(arguments)
            }
            ("count", [ast::Argument { value: ast::Expr { kind: ExprKind::Star(star), .. }, .. }])
                if !written.distinct =>
            {
                if star.qualifier.is_empty() && star.except.is_empty() {
                    let mut arguments = Arguments::default();
                    arguments.push(Typed::new(Expr::literal(Value::Int(1), DataType::Int), "1"), None);
                    return Ok(arguments);
                }
                let names_table =
                    |binding: &crate::scope::Binding| binding.has_qualifier(&star.qualifier, self.case_sensitive);
                let is_table = star.qualifier.len() == 1 && self.frame().inputs.visible().any(names_table);
                if is_table && !allows("spark.sql.legacy.allowStarWithSingleTableIdentifierInCount") {
                    let message = "count(table.*) is not allowed: write count(*), or list the columns.";
                    return Err(Error::new("INVALID_USAGE_OF_STAR_WITH_TABLE_IDENTIFIER_IN_COUNT", message));
                }
                self.arguments(&written.arguments)
            }
            _ => self.arguments(&written.arguments),
        }
    }

    fn aggregate_filter(&mut self, written: &ast::Expr) -> Result<Typed> {
        let filter = self.expr(written).map_err(|error| match error.class() {
            "NESTED_AGGREGATE_FUNCTION" => {
                Error::new("INVALID_AGGREGATE_FILTER.CONTAINS_AGGREGATE", "FILTER cannot hold an aggregate.")
                    .at(written.span)
            }
            _ => error,
        })?;
        let (class, message) = if filter.expr.data_type != DataType::Boolean {
            ("INVALID_AGGREGATE_FILTER.NOT_BOOLEAN", "FILTER needs a BOOLEAN.")
        } else if filter.expr.is_volatile() {
            ("INVALID_AGGREGATE_FILTER.NON_DETERMINISTIC", "FILTER must give the same value each time.")
        } else if filter.expr.columns().into_iter().any(|id| self.frame().lifted.is_window(id)) {
            ("INVALID_AGGREGATE_FILTER.CONTAINS_WINDOW_FUNCTION", "FILTER cannot hold a window function.")
        } else {
            return Ok(filter);
        };
        refuse(class, message, written.span)
    }

    pub(super) fn grouping_call(&mut self, is_id: bool, keys: Vec<Typed>, span: Span) -> Result<Typed> {
        if !is_id && keys.len() != 1 {
            return refuse("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", "`grouping` takes one argument.", span);
        }
        if !matches!(self.frame().clause, Clause::Select | Clause::Having | Clause::Qualify | Clause::OrderBy) {
            return refuse(
                "UNSUPPORTED_GROUPING_EXPRESSION",
                "This needs GROUPING SETS, CUBE or ROLLUP before it.",
                span,
            );
        }
        let (keys, texts): (Vec<_>, Vec<_>) = keys.into_iter().map(|key| (key.expr, key.text)).unzip();
        let (name, data_type) = match is_id {
            true if self.settings.flag("spark.sql.legacy.integerGroupingId", false) => ("grouping_id", DataType::Int),
            true => ("grouping_id", DataType::Long),
            false => ("grouping", DataType::Byte),
        };
        let column = Column::new(format!("{name}({})", texts.join(", ")), data_type, false);
        let typed = Typed::new(Expr::column(&column), &*column.name);
        self.frame_mut().lifted.groupings.push(LiftedGrouping { column, keys, is_id, span });
        Ok(typed)
    }
}

fn refuse_aggregate_in(clause: Clause, span: Span) -> Result<()> {
    let class = match clause {
        Clause::Select | Clause::Having | Clause::Qualify | Clause::OrderBy => return Ok(()),
        Clause::Where => "INVALID_WHERE_CONDITION",
        Clause::GroupBy => "GROUP_BY_AGGREGATE",
        Clause::Values => "INVALID_INLINE_TABLE.CANNOT_EVALUATE_EXPRESSION_IN_INLINE_TABLE",
        Clause::On | Clause::Other => "UNSUPPORTED_EXPR_FOR_OPERATOR",
    };
    refuse(class, format!("An aggregate cannot stand in {}.", clause.name()), span)
}

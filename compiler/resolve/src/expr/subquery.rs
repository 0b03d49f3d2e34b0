//! Scalar, `EXISTS` and `IN` subqueries.

use firesteel_diagnostic::{Result, Span};
use firesteel_functions::{CastMode, in_type};
use firesteel_grammar::ast;
use firesteel_logical::{Expr, ExprKind, Query, Subquery, SubqueryKind};
use firesteel_types::DataType;

use super::Typed;
use crate::frame::Clause;
use crate::query::{check_correlation, refuse_count_bug};
use crate::resolver::{Resolver, refuse};

impl Resolver<'_> {
    pub(super) fn scalar_subquery(&mut self, written: &ast::Query) -> Result<Typed> {
        let (query, outer) = self.subquery(written, true)?;
        let [column] = query.columns.as_slice() else {
            let class = "INVALID_SUBQUERY_EXPRESSION.SCALAR_SUBQUERY_RETURN_MORE_THAN_ONE_OUTPUT_COLUMN";
            return refuse(
                class,
                format!("The subquery must give one column, not {}.", query.columns.len()),
                written.span,
            );
        };
        let data_type = column.data_type.clone();
        Ok(Typed::new(expr(SubqueryKind::Scalar, query, data_type, true), format!("scalarsubquery({outer})")))
    }

    pub(super) fn exists(&mut self, written: &ast::Query) -> Result<Typed> {
        let (query, outer) = self.subquery(written, false)?;
        Ok(Typed::new(expr(SubqueryKind::Exists, query, DataType::Boolean, false), format!("exists({outer})")))
    }

    pub(super) fn in_subquery(&mut self, operand: &ast::Expr, written: &ast::Query) -> Result<Typed> {
        let operands = match &operand.kind {
            ast::ExprKind::Struct { fields, .. } => self.exprs(fields.iter().map(|field| &field.expr))?,
            _ => vec![self.expr(operand)?],
        };
        let (query, outer) = self.subquery(written, false)?;
        let span = operand.span.to(written.span);
        if operands.len() != query.columns.len() {
            let message =
                format!("IN has {} values on its left, but {} on its right.", operands.len(), query.columns.len());
            return refuse("DATATYPE_MISMATCH.IN_SUBQUERY_LENGTH_MISMATCH", message, span);
        }
        let pair = |(at, operand): (usize, &Typed)| match operand.field_name() {
            Some(name) => format!("'{name}', {}", operand.text),
            None => format!("'_{at}', {}", operand.text),
        };
        let left = match operands.as_slice() {
            [only] => only.text.clone(),
            _ => format!("named_struct({})", operands.iter().enumerate().map(pair).collect::<Vec<_>>().join(", ")),
        };
        let types = operands
            .iter()
            .zip(&query.columns)
            .map(|(operand, column)| self.membership_type(&operand.expr.data_type, &column.data_type, span));
        let types = types.collect::<Result<Vec<_>>>()?;
        let operands =
            operands.into_iter().zip(&types).map(|(operand, to)| self.cast(operand.expr, to, CastMode::Implicit));
        let operands = operands.collect::<Result<Vec<_>>>()?;
        let query = self.cast_query(query, &types, CastMode::Implicit)?;
        let nullable =
            operands.iter().any(|operand| operand.nullable) || query.columns.iter().any(|column| column.nullable);
        // With ANSI off, Spark folds this without asking whether the subquery has rows.
        let is_null = matches!(operands.as_slice(), [only] if only.is_foldable() && only.evaluate().is_ok_and(|value| value.is_null()));
        let found =
            match is_null && self.settings.flag("spark.sql.legacy.nullInEmptyListBehavior", !self.settings.ansi()) {
                true => Expr::null(DataType::Boolean),
                false => expr(SubqueryKind::In(operands), query, DataType::Boolean, nullable),
            };
        Ok(Typed::new(found, format!("({left} IN (listquery({outer})))")))
    }

    fn membership_type(&self, left: &DataType, right: &DataType, span: Span) -> Result<DataType> {
        match in_type(&[left.clone(), right.clone()], self.settings) {
            Some(common) if common.is_orderable() => Ok(common),
            Some(common) => {
                refuse("DATATYPE_MISMATCH.INVALID_ORDERING_TYPE", format!("IN cannot compare {}.", common.sql()), span)
            }
            None => {
                let message = format!("IN cannot compare {} with {}.", left.sql(), right.sql());
                refuse("DATATYPE_MISMATCH.IN_SUBQUERY_DATA_TYPE_MISMATCH", message, span)
            }
        }
    }

    /// The query, and the names of the outer columns that it reads.
    fn subquery(&mut self, written: &ast::Query, is_scalar: bool) -> Result<(Query, String)> {
        self.refuse_hiding(written)?;
        let query = self.query(written)?.into_query();
        let frame = self.frame_mut();
        if let (Some(subqueries), Some(first)) = (&mut frame.subqueries, query.columns.first()) {
            subqueries.push((first.id, written.clone()));
        }
        let frame = self.frame();
        let (inputs, mut names) = (frame.inputs.ids(), vec![]);
        let mut note = |expr: &Expr| {
            let id = expr.as_column().filter(|id| inputs.contains(id));
            names.extend(
                frame
                    .inputs
                    .bindings
                    .iter()
                    .find(|input| Some(input.column.id) == id)
                    .map(|input| input.name().clone()),
            );
        };
        query.plan.walk(&mut |node| node.exprs().into_iter().for_each(|expr| expr.walk(&mut note)));
        let class = match (is_scalar, frame.clause) {
            (false, Clause::OrderBy) => Some("UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.UNSUPPORTED_IN_EXISTS_SUBQUERY"),
            (true, Clause::OrderBy | Clause::On) if !names.is_empty() => {
                Some("UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.UNSUPPORTED_CORRELATED_SCALAR_SUBQUERY")
            }
            _ => None,
        };
        if let Some(class) = class {
            return refuse(
                class,
                format!("This kind of subquery cannot stand in {}.", frame.clause.name()),
                written.span,
            );
        }
        if !names.is_empty() {
            check_correlation(&query.plan, &inputs)?;
            refuse_count_bug(&query.plan, is_scalar, self.settings)?;
        }
        Ok((query, names.join(", ")))
    }
}

fn expr(kind: SubqueryKind, query: Query, data_type: DataType, nullable: bool) -> Expr {
    Expr::new(ExprKind::Subquery(Box::new(Subquery { kind, query })), data_type, nullable)
}

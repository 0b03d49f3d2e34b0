//! `VALUES`.

use firesteel_diagnostic::{Error, Result};
use firesteel_functions::{CastMode, inline_table_type};
use firesteel_grammar::ast::{self, ExprKind, Ident};
use firesteel_logical::{Column, Expr, PlanKind};

use crate::frame::Clause;
use crate::resolver::{Resolver, refuse};
use crate::scope::{Rows, Scope};

impl Resolver<'_> {
    pub(super) fn values(&mut self, written: &[ast::Expr], names: &[Ident]) -> Result<Rows> {
        let resolve = |resolver: &mut Self| written.iter().map(|row| resolver.cells(row)).collect();
        let mut rows: Vec<Vec<Expr>> = self.in_clause(Clause::Values, &Scope::default(), resolve)?;
        let width = if names.is_empty() { rows[0].len() } else { names.len() };
        if let Some((row, written)) = rows.iter().zip(written).find(|(row, _)| row.len() != width) {
            let message = format!("This row has {} values, but there are {width} columns.", row.len());
            return refuse("INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH", message, written.span);
        }
        let mut columns = vec![];
        for at in 0..width {
            let mut types: Vec<_> = rows.iter().map(|row| row[at].data_type.clone()).collect();
            types.dedup();
            let Some(data_type) = inline_table_type(&types, self.settings) else {
                let message = format!("The values of column {} have no type in common.", at + 1);
                return refuse("INVALID_INLINE_TABLE.INCOMPATIBLE_TYPES_IN_INLINE_TABLE", message, rows[0][at].span);
            };
            for row in &mut rows {
                row[at] = folded(self.cast(row[at].take(), &data_type, CastMode::Implicit)?)?;
            }
            columns.push(Column::new(format!("col{}", at + 1), data_type, rows.iter().any(|row| row[at].nullable)));
        }
        Ok(Rows::of(PlanKind::Values { columns, rows }.into()))
    }

    fn cells(&mut self, row: &ast::Expr) -> Result<Vec<Expr>> {
        let cells = match &row.kind {
            ExprKind::Struct { fields, .. } => self.exprs(fields.iter().map(|field| &field.expr))?,
            _ => vec![self.expr(row)?],
        };
        match cells
            .iter()
            .find(|cell| cell.expr.is_volatile() || cell.expr.has_subquery() || !cell.expr.columns().is_empty())
        {
            Some(cell) => {
                let class = "INVALID_INLINE_TABLE.CANNOT_EVALUATE_EXPRESSION_IN_INLINE_TABLE";
                refuse(class, "VALUES can hold only constants.", cell.expr.span)
            }
            None => Ok(cells.into_iter().map(|cell| cell.expr).collect()),
        }
    }
}

/// Spark evaluates the cells while it resolves them, so an error in one is an error of the statement.
fn folded(cell: Expr) -> Result<Expr> {
    if cell.as_literal().is_some() || !cell.is_foldable() {
        return Ok(cell);
    }
    match cell.evaluate() {
        Ok(value) => Ok(Expr { kind: firesteel_logical::ExprKind::Literal(value), ..cell }),
        Err(error) if error.class() == "NOT_IMPLEMENTED" => Err(error),
        Err(error) => {
            Err(Error::new("INVALID_INLINE_TABLE.FAILED_SQL_EXPRESSION_EVALUATION", error.message()).at(cell.span))
        }
    }
}

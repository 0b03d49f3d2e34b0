//! `UNION`, `INTERSECT` and `EXCEPT`.

use firesteel_diagnostic::{Result, Span};
use firesteel_functions::{CastMode, common_type};
use firesteel_grammar::ast;
use firesteel_logical::{Column, PlanKind, Query, SetOp};
use firesteel_types::DataType;

use crate::resolver::{Resolver, refuse};
use crate::scope::{Binding, Rows};

impl Resolver<'_> {
    pub(super) fn set_operations(&mut self, first: Rows, rest: &[ast::SetOperation]) -> Result<Rows> {
        let mut left = first;
        for operation in rest {
            let right = self.query(&operation.right)?;
            left = self.set_operation(left, operation, right)?;
        }
        Ok(left)
    }

    pub(super) fn set_operation(&self, left: Rows, written: &ast::SetOperation, right: Rows) -> Result<Rows> {
        let (all, span) = (written.all, written.right.span);
        let op = match written.op {
            ast::SetOp::Union => SetOp::Union,
            ast::SetOp::Intersect => SetOp::Intersect,
            ast::SetOp::Except => SetOp::Except,
        };
        let names: Vec<Binding> = left.scope.visible().cloned().collect();
        let (left, right) = (left.into_query(), right.into_query());
        let types = self.common_types(&left, &right, span)?;
        let (left, right) =
            (self.cast_query(left, &types, CastMode::Implicit)?, self.cast_query(right, &types, CastMode::Implicit)?);
        let column = |(left, right): (&Column, &Column)| match op {
            SetOp::Union => Column { nullable: left.nullable || right.nullable, ..left.fresh() },
            SetOp::Intersect => Column { nullable: left.nullable && right.nullable, ..left.fresh() },
            SetOp::Except => left.fresh(),
        };
        let columns: Vec<_> = left.columns.iter().zip(&right.columns).map(column).collect();
        if op != SetOp::Union || !all {
            refuse_maps(&columns, span)?;
        }
        let mut inputs = if op == SetOp::Union { union_inputs(left, all) } else { vec![left] };
        inputs.push(right);
        let scope = names
            .into_iter()
            .zip(&columns)
            .map(|(name, column)| Binding { column: column.clone(), origin: None, ..name })
            .collect();
        Ok(Rows { plan: PlanKind::SetOp { op, all, inputs, columns }.into(), scope })
    }

    fn common_types(&self, left: &Query, right: &Query, span: Span) -> Result<Vec<DataType>> {
        let (expected, given) = (left.columns.len(), right.columns.len());
        if expected != given {
            return refuse(
                "NUM_COLUMNS_MISMATCH",
                format!("This query has {given} columns, but the first has {expected}."),
                span,
            );
        }
        let common = |(at, (left, right)): (usize, (&Column, &Column))| {
            let (a, b) = (&left.data_type, &right.data_type);
            common_type(&[a.clone(), b.clone()], self.settings)
                .or_else(|| alike(a, b).then(|| a.as_nullable()))
                .map_or_else(
                    || {
                        refuse(
                            "INCOMPATIBLE_COLUMN_TYPE",
                            format!("Column {} is {} here, but {} before.", at + 1, b.sql(), a.sql()),
                            span,
                        )
                    },
                    Ok,
                )
        };
        left.columns.iter().zip(&right.columns).enumerate().map(common).collect()
    }
}

/// Equal but for the names of fields.
fn alike(a: &DataType, b: &DataType) -> bool {
    match (a, b) {
        (DataType::Array(a), DataType::Array(b)) => alike(&a.element, &b.element),
        (DataType::Map(a), DataType::Map(b)) => alike(&a.key, &b.key) && alike(&a.value, &b.value),
        (DataType::Struct(a), DataType::Struct(b)) => {
            a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| alike(&a.data_type, &b.data_type))
        }
        _ => a == b,
    }
}

/// The inputs of `left` if it is a union that one more can join, so that a long chain stays flat.
fn union_inputs(mut left: Query, keeps_duplicates: bool) -> Vec<Query> {
    match &mut *left.plan.kind {
        PlanKind::SetOp { op: SetOp::Union, all, inputs, columns }
            if (*all || !keeps_duplicates) && *columns == left.columns =>
        {
            std::mem::take(inputs)
        }
        _ => vec![left],
    }
}

pub(super) fn refuse_maps(columns: &[Column], span: Span) -> Result<()> {
    match columns.iter().find(|column| column.data_type.contains(&|part| matches!(part, DataType::Map(_)))) {
        Some(column) => {
            let message = format!("Rows cannot be compared, because `{}` holds a map.", column.name);
            refuse("UNSUPPORTED_FEATURE.SET_OPERATION_ON_MAP_TYPE", message, span)
        }
        None => Ok(()),
    }
}

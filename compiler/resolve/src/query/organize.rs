//! `ORDER BY`, Hive's `SORT BY`, `CLUSTER BY` and `DISTRIBUTE BY`, `LIMIT` and `OFFSET`.

use firesteel_diagnostic::{Error, Result};
use firesteel_grammar::ast::{self, ExprKind, Limit, Literal, NumberKind, Organization, SortItem};
use firesteel_logical::{Plan, PlanKind, SortKey};
use firesteel_types::{DataType, Value};

use super::correlation::check_outer_reads;
use super::select::refuse_aggregates;
use super::select_list::SelectList;
use crate::expr::sort_key;
use crate::frame::{Clause, Frame, Precedence};
use crate::resolver::{Resolver, refuse};
use crate::scope::Rows;

/// The number, if the expression is nothing but an `INT` literal.
pub(super) fn ordinal(expr: &ast::Expr) -> Option<i64> {
    match &expr.kind {
        ExprKind::Literal(Literal::Number { digits, kind: NumberKind::Integer }) => {
            digits.parse::<i32>().ok().map(i64::from)
        }
        _ => None,
    }
}

pub(super) fn is_about_parts(error: &Error) -> bool {
    matches!(error.class(), "FIELD_NOT_FOUND" | "INVALID_EXTRACT_BASE_FIELD_TYPE")
}

pub(super) fn sorted(input: Plan, keys: Vec<SortKey>) -> Plan {
    if keys.is_empty() { input } else { PlanKind::Sort { input, keys }.into() }
}

impl Resolver<'_> {
    /// For rows whose own columns are all that the clauses can read.
    pub(super) fn organize(&mut self, rows: Rows, written: &Organization) -> Result<Rows> {
        let frame =
            Frame { aliases: rows.scope.visible().cloned().collect(), ..Frame::new(Clause::OrderBy, rows.scope) };
        let (keys, frame) = self.with_windows(&written.windows, |resolver| {
            resolver.framed(frame, |resolver| resolver.sort_keys(written))
        })?;
        check_outer_reads(&frame, false)?;
        refuse_aggregates(&frame.lifted, &keys)?;
        let plan = SelectList::default().add_windows(rows.plan, frame.lifted.windows);
        self.limit(Rows { plan: sorted(plan, keys), scope: frame.inputs }, written)
    }

    /// On one machine there is one partition, so `SORT BY` and `CLUSTER BY` sort it all and `DISTRIBUTE BY` does nothing.
    ///
    /// The frame's aliases are the columns of the result.
    pub(super) fn sort_keys(&mut self, written: &Organization) -> Result<Vec<SortKey>> {
        let frame = self.frame_mut();
        (frame.clause, frame.precedence) = (Clause::OrderBy, Precedence::Aliases);
        self.exprs(&written.distribute_by)?;
        let ascending = |expr: &ast::Expr| SortItem { expr: expr.clone(), descending: false, nulls_first: None };
        let clustered: Vec<_> = written.cluster_by.iter().map(ascending).collect();
        let items: Vec<_> = written.order_by.iter().chain(&written.sort_by).chain(&clustered).collect();
        if let [only] = items.as_slice()
            && let Some(all) = only.expr.as_ident().filter(|name| name.is("all"))
            && self.frame().aliases.find(std::slice::from_ref(all), self.case_sensitive)?.is_none()
        {
            return self.frame().aliases.bindings.iter().map(|output| sort_key(output.expr(), only)).collect();
        }
        items.into_iter().map(|item| self.sort_key_or_position(item)).collect()
    }

    fn sort_key_or_position(&mut self, item: &SortItem) -> Result<SortKey> {
        let Some(position) = ordinal(&item.expr).filter(|_| self.settings.flag("spark.sql.orderByOrdinal", true))
        else {
            // An alias that has no such field or element gives way to the input of its name.
            return self
                .sort_key(item)
                .or_else(|error| {
                    if !is_about_parts(&error) {
                        return Err(error);
                    }
                    self.frame_mut().precedence = Precedence::Inputs;
                    let key = self.sort_key(item).map_err(|_| error);
                    self.frame_mut().precedence = Precedence::Aliases;
                    key
                })
                .map(|(key, _)| key);
        };
        let outputs = &self.frame().aliases.bindings;
        match usize::try_from(position - 1).ok().and_then(|at| outputs.get(at)) {
            Some(output) => sort_key(output.expr(), item),
            None => {
                let message = format!("The select list has no item {position}: it has {}.", outputs.len());
                refuse("ORDER_BY_POS_OUT_OF_RANGE", message, item.expr.span)
            }
        }
    }

    pub(super) fn limit(&mut self, rows: Rows, written: &Organization) -> Result<Rows> {
        let offset = written.offset.as_ref().map(|offset| self.row_count(offset, &rows)).transpose()?;
        let limit = match &written.limit {
            Some(Limit::Rows(limit)) => Some(self.row_count(limit, &rows)?),
            Some(Limit::All) | None => None,
        };
        if limit.is_none() && offset.is_none() {
            return Ok(rows);
        }
        Ok(Rows { plan: PlanKind::Limit { input: rows.plan, offset: offset.unwrap_or(0), limit }.into(), ..rows })
    }

    pub(super) fn row_count(&mut self, written: &ast::Expr, rows: &Rows) -> Result<u64> {
        let count = self.in_clause(Clause::Select, &rows.scope, |resolver| resolver.expr(written))?.expr;
        let (class, problem) = if !count.is_foldable() {
            ("INVALID_LIMIT_LIKE_EXPRESSION.IS_UNFOLDABLE", "be a constant")
        } else if count.data_type != DataType::Int {
            ("INVALID_LIMIT_LIKE_EXPRESSION.DATA_TYPE", "be an INT")
        } else {
            match count.evaluate()? {
                Value::Int(count @ 0..) => return Ok(count as u64),
                Value::Int(_) => ("INVALID_LIMIT_LIKE_EXPRESSION.IS_NEGATIVE", "not be negative"),
                _ => ("INVALID_LIMIT_LIKE_EXPRESSION.IS_NULL", "not be NULL"),
            }
        };
        refuse(class, format!("The number of rows must {problem}."), written.span)
    }
}

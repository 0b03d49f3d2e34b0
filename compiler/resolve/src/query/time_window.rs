//! `window(time, duration[, slide[, offset]])`: each row once for each span of time that holds it.

use firesteel_diagnostic::{Error, Result};
use firesteel_grammar::ast::{self, ExprKind, GroupItem, ObjectName};
use firesteel_logical::{Column, Explode, PlanKind};
use firesteel_types::DataType;

use crate::frame::Clause;
use crate::resolver::{At, Resolver, refuse};
use crate::scope::{Binding, Rows};

impl Resolver<'_> {
    /// Adds the column `window`, which the call then stands for, if a key or an item is such a call.
    pub(super) fn time_window(&mut self, mut rows: Rows, select: &ast::Select) -> Result<Rows> {
        let keys = select.group_by.iter().flat_map(|group_by| &group_by.items);
        let keys = keys.flat_map(|item| if let GroupItem::Set(keys) = item { keys.as_slice() } else { &[] });
        let exprs = || keys.clone().chain(select.items.iter().map(|item| &item.expr));
        if let Some((session, _)) = exprs().find_map(|expr| call_of("session_window", expr)) {
            return Err(Error::not_implemented("The function `session_window`").at(session.span));
        }
        let mut calls = exprs().filter_map(|expr| call_of("window", expr));
        let Some((written, call)) = calls.next() else { return Ok(rows) };
        if let Some((other, _)) = calls.find(|(other, _)| *other != written) {
            return refuse("MULTIPLE_TIME_WINDOWS", "A query can have only one time window.", other.span);
        }
        let arguments = call.arguments.iter().map(|argument| &argument.value);
        let arguments = self.in_clause(Clause::Other, &rows.scope, |resolver| resolver.exprs(arguments))?;
        let array = self.bind("time_windows", arguments, written.span).at(written.span)?.expr;
        let DataType::Array(windows) = &array.data_type else { return Err(Error::internal("`window` gave no array.")) };
        let element = Column::new("window", windows.element.clone(), false);
        rows.scope.bindings.push(Binding { implicit: true, ..element.clone().into() });
        let explode = Explode { input: rows.plan, array, position: None, element, outer: false };
        Ok(Rows { plan: PlanKind::Explode(explode).into(), ..rows })
    }
}

fn call_of<'e>(function: &str, expr: &'e ast::Expr) -> Option<(&'e ast::Expr, &'e ast::Call)> {
    let ExprKind::Call(call) = &expr.kind else { return None };
    matches!(&call.name, ObjectName::Parts(name) if name.len() == 1 && name[0].is(function)).then_some((expr, call))
}

//! `window(time, duration[, slide[, offset]])`: each row once for each span of time that holds it.

use firesteel_diagnostic::{Error, Result};
use firesteel_functions::{CastMode, typed_literal};
use firesteel_grammar::ast::{self, ExprKind, GroupItem, ObjectName};
use firesteel_logical::{Column, Explode, Expr, Named, PlanKind};
use firesteel_types::{DataType, Value};

use crate::frame::Clause;
use crate::resolver::{At, Resolver, refuse};
use crate::scope::{Binding, Rows};

/// How many windows may hold one row.
const MAX_OVERLAP: i64 = 100_000;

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
        let arguments = self.in_clause(Clause::Other, &rows.scope, |resolver| {
            resolver.exprs(call.arguments.iter().map(|argument| &argument.value))
        })?;
        let mut arguments = arguments.into_iter().map(|argument| argument.expr);
        let time = arguments.next();
        let lengths = arguments.map(|length| self.micros(&length).at(length.span)).collect::<Result<Vec<_>>>()?;
        let (time, duration, slide, offset) = match (time, &lengths[..]) {
            (Some(time), &[duration]) => (time, duration, duration, 0),
            (Some(time), &[duration, slide]) => (time, duration, slide, 0),
            (Some(time), &[duration, slide, offset]) => (time, duration, slide, offset),
            _ => {
                return refuse(
                    "WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
                    "`window` takes from two to four arguments.",
                    written.span,
                );
            }
        };
        if slide <= 0
            || slide > duration
            || offset.unsigned_abs() >= slide.unsigned_abs()
            || duration / slide > MAX_OVERLAP
        {
            let message = format!(
                "The slide must be positive, longer than the offset, and from 1/{MAX_OVERLAP} of the duration to all of it."
            );
            return refuse("DATATYPE_MISMATCH.PARAMETER_CONSTRAINT_VIOLATION", message, written.span);
        }
        let time = if time.data_type == DataType::TimestampNtz {
            time
        } else {
            self.cast(time, &DataType::Timestamp, CastMode::Explicit)?
        };
        let long = |value: i64| Expr::literal(Value::Int(value), DataType::Long);
        let now = self.micros_since_epoch(time.clone())?;
        let latest = self.apply(
            "-",
            [now.clone(), self.apply("pmod", [self.apply("-", [now.clone(), long(offset)])?, long(slide)])?],
        )?;
        let mut plan = rows.plan.filter([time.clone().is_null().negated()]);
        let mut start = latest;
        if slide < duration {
            let steps = (0..(duration - 1) / slide + 1).map(|step| Value::Int(step * slide)).collect();
            let (array, element) = (
                Expr::literal(Value::Array(steps), DataType::array(DataType::Long, false)),
                Column::new("step", DataType::Long, false),
            );
            start = self.apply("-", [start, Expr::column(&element)])?;
            plan = PlanKind::Explode(Explode { input: plan, array, position: None, element, outer: false }).into();
            plan = plan.filter([self.apply("<", [now, self.apply("+", [start.clone(), long(duration)])?])?]);
        }
        let end = self.apply("+", [start.clone(), long(duration)])?;
        let bounds = [("start", self.time_at(start, &time.data_type)?), ("end", self.time_at(end, &time.data_type)?)];
        let window = Named::new("window", self.named_struct(bounds)?);
        rows.scope.bindings.push(Binding { implicit: true, ..window.column.clone().into() });
        Ok(Rows { plan: plan.extend(vec![window]), ..rows })
    }

    fn micros(&self, length: &Expr) -> Result<i64> {
        let value = match length.is_foldable().then(|| length.evaluate()).transpose()? {
            Some(Value::String(text)) => typed_literal("interval", &text, self.settings).ok(),
            value => value.map(|value| (value, length.data_type.clone())),
        };
        match value {
            Some((Value::Int(micros), DataType::DayTimeInterval(_) | DataType::Int | DataType::Long)) => Ok(micros),
            _ => Err(Error::new(
                "CANNOT_PARSE_INTERVAL",
                "This must be a constant length of time, such as '10 minutes'.",
            )),
        }
    }

    fn micros_since_epoch(&self, time: Expr) -> Result<Expr> {
        match time.data_type {
            DataType::TimestampNtz => self.apply(
                "timestampdiff",
                [self.string("MICROSECOND").expr, Expr::literal(Value::Int(0), DataType::TimestampNtz), time],
            ),
            _ => self.apply("unix_micros", [time]),
        }
    }

    fn time_at(&self, micros: Expr, data_type: &DataType) -> Result<Expr> {
        if *data_type == DataType::Timestamp {
            return self.apply("timestamp_micros", [micros]);
        }
        let elapsed = self.apply("*", [Expr::literal(Value::Int(1), DataType::DAY_TO_SECOND), micros])?;
        self.apply("+", [Expr::literal(Value::Int(0), DataType::TimestampNtz), elapsed])
    }
}

fn call_of<'e>(function: &str, expr: &'e ast::Expr) -> Option<(&'e ast::Expr, &'e ast::Call)> {
    let ExprKind::Call(call) = &expr.kind else { return None };
    matches!(&call.name, ObjectName::Parts(name) if name.len() == 1 && name[0].is(function)).then_some((expr, call))
}

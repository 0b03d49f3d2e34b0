//! The operators of pipe syntax.

use firesteel_diagnostic::Result;
use firesteel_grammar::ast::{self, Ident, NamedExpr, PipeOperator};

use super::grouping::Grouping;
use super::organize::ordinal;
use super::select::distinct;
use super::select_list::SelectList;
use crate::expr::{Label, Typed, unresolved_column};
use crate::frame::{Clause, Frame};
use crate::resolver::{Resolver, refuse};
use crate::scope::{Binding, Rows};

impl Resolver<'_> {
    pub(super) fn pipe(&mut self, mut rows: Rows, operator: &PipeOperator) -> Result<Rows> {
        match operator {
            PipeOperator::Select(select) => {
                let rows =
                    self.with_windows(&select.windows, |resolver| resolver.pipe_project(rows, &select.items, false))?;
                if select.distinct { distinct(rows) } else { Ok(rows) }
            }
            PipeOperator::Extend(items)
                if let Some(star) = items.iter().find(|item| matches!(item.expr.kind, ast::ExprKind::Star(_))) =>
            {
                refuse("INVALID_USAGE_OF_STAR_OR_REGEX", "|> EXTEND keeps every column without *.", star.expr.span)
            }
            PipeOperator::Extend(items) => self.pipe_project(rows, items, true),
            PipeOperator::Set(assignments) => {
                assignments.iter().try_fold(rows, |rows, (name, value)| self.pipe_set(rows, name, value))
            }
            PipeOperator::Drop(names) => self.pipe_drop(rows, names),
            PipeOperator::As(alias) => {
                rows.scope.qualify([alias.text.clone()].into());
                Ok(rows)
            }
            PipeOperator::Where(condition) => self.filter(rows, Some(condition)),
            PipeOperator::Step(step) => self.step(rows, step),
            PipeOperator::Sample(sample) => self.sample(rows, sample),
            PipeOperator::SetOperation(operation) => self.set_operations(rows, std::slice::from_ref(operation)),
            PipeOperator::Organize(organization) => self.organize(rows, organization),
            PipeOperator::Aggregate { aggregates, group_by } => self.pipe_aggregate(rows, aggregates, group_by),
        }
    }

    /// Projects items that may hold no aggregate, after every input if `keep_inputs`.
    fn pipe_project(&mut self, rows: Rows, items: &[NamedExpr], keep_inputs: bool) -> Result<Rows> {
        // The keys of a `USING` join stay within reach of their tables' names.
        let inputs = rows.scope.bindings.iter().filter(|input| keep_inputs || input.hidden).cloned().collect();
        let (mut list, frame) =
            self.framed(Frame::new(Clause::Select, rows.scope), |resolver| resolver.select_list(items))?;
        if !frame.lifted.aggregates.is_empty() || !frame.lifted.groupings.is_empty() {
            let message = "Only |> AGGREGATE can hold an aggregate.";
            return refuse(
                "PIPE_OPERATOR_CONTAINS_AGGREGATE_FUNCTION",
                message,
                items[0].expr.span.to(items[items.len() - 1].expr.span),
            );
        }
        let plan = list.generate(rows.plan);
        let plan = list.add_windows(plan, frame.lifted.windows);
        Ok(list.project_after(plan, inputs))
    }

    fn pipe_set(&mut self, rows: Rows, name: &Ident, value: &ast::Expr) -> Result<Rows> {
        let replaced = self.own_column(&rows, std::slice::from_ref(name))?.column.id;
        let mut rows =
            self.pipe_project(rows, &[NamedExpr { expr: value.clone(), aliases: vec![name.clone()] }], true)?;
        let bindings = &mut rows.scope.bindings;
        if let Some(at) = bindings
            .iter()
            .position(|old| !old.hidden && old.column.id == replaced && self.same_name(old.name(), &name.text))
        {
            bindings.swap_remove(at);
        }
        Ok(rows)
    }

    fn own_column<'r>(&self, rows: &'r Rows, name: &[Ident]) -> Result<&'r Binding> {
        Ok(rows.scope.find(name, self.case_sensitive)?.ok_or_else(|| unresolved_column(name, rows.scope.visible()))?.0)
    }

    fn pipe_drop(&mut self, rows: Rows, names: &[ast::Name]) -> Result<Rows> {
        let star = ast::ExprKind::Star(Box::new(ast::Star { qualifier: vec![], except: names.to_vec() }));
        let star = NamedExpr { expr: ast::Expr::new(star, ast::span_of(&names[0])), aliases: vec![] };
        self.pipe_project(rows, &[star], false)
    }

    fn pipe_aggregate(&mut self, rows: Rows, aggregates: &[NamedExpr], group_by: &[NamedExpr]) -> Result<Rows> {
        let frame = Frame { subqueries: Some(vec![]), ..Frame::new(Clause::GroupBy, rows.scope) };
        let ((list, grouping), frame) = self.framed(frame, |resolver| {
            let (mut list, mut grouping) = (SelectList::default(), Grouping::default());
            for NamedExpr { expr, aliases } in group_by {
                let key = resolver.pipe_key(expr)?;
                grouping.add_key(key.expr.clone(), &key.text, resolver.frame());
                list.push(key, aliases.first());
            }
            resolver.frame_mut().clause = Clause::Select;
            for NamedExpr { expr, aliases } in aggregates {
                let aggregate = resolver.expr(expr)?;
                let lifted = &resolver.frame().lifted;
                if !lifted.windows.is_empty() || !lifted.groupings.is_empty() {
                    let message = "|> AGGREGATE can hold neither window functions nor `grouping`.";
                    return refuse("UNSUPPORTED_FEATURE.PIPE_OPERATOR_AGGREGATE_UNSUPPORTED_CASE", message, expr.span);
                }
                if !aggregate.expr.columns().into_iter().any(|id| lifted.is_aggregate(id)) {
                    let class = "PIPE_OPERATOR_AGGREGATE_EXPRESSION_CONTAINS_NO_AGGREGATE_FUNCTION";
                    return refuse(class, "Each item of |> AGGREGATE must hold an aggregate.", expr.span);
                }
                list.push(aggregate, aliases.first());
            }
            Ok((list, grouping))
        })?;
        self.project_resolved(rows.plan, list, grouping, frame)
    }

    /// A number is a position among the inputs.
    fn pipe_key(&mut self, written: &ast::Expr) -> Result<Typed> {
        let Some(position) = ordinal(written) else { return self.expr(written) };
        match usize::try_from(position - 1).ok().and_then(|at| self.frame().inputs.visible().nth(at)) {
            Some(input) => Ok(Typed::new(input.expr(), &**input.name()).labelled(Label::Input(input.clone()))),
            None => refuse("GROUP_BY_POS_OUT_OF_RANGE", format!("The input has no column {position}."), written.span),
        }
    }
}

//! `SELECT`. Its clauses become nodes in this order: filter, aggregation, `HAVING`, generators, windows, `QUALIFY`,
//! sort, projection, `DISTINCT`, limit.

use firesteel_diagnostic::{Error, Result, recurse};
use firesteel_grammar::ast::{self, Organization};
use firesteel_logical::{ColumnSet, Expr, Plan, SortKey};

use super::correlation::check_outer_reads;
use super::grouping::Grouping;
use super::organize::{is_about_parts, sorted};
use super::select_list::SelectList;
use crate::expr::{UNRESOLVED, same_expr};
use crate::frame::{Clause, Frame, Lifted, Precedence};
use crate::resolver::{Resolver, refuse};
use crate::scope::Rows;

/// The clauses that read the rows that pass `WHERE`.
#[derive(Clone, Copy)]
struct Projection<'a> {
    items: &'a [ast::NamedExpr],
    group_by: Option<&'a ast::GroupBy>,
    having: Option<&'a ast::Expr>,
    qualify: Option<&'a ast::Expr>,
    order: Option<&'a Organization>,
}

/// A [`Projection`], resolved.
struct Clauses {
    list: SelectList,
    grouping: Option<Grouping>,
    having: Option<Expr>,
    qualify: Option<Expr>,
    order: Vec<SortKey>,
}

impl Resolver<'_> {
    pub(super) fn select(&mut self, select: &ast::Select, organization: &Organization) -> Result<Rows> {
        let mut input = match &select.from {
            Some(relation) => self.from(relation)?,
            None => Rows::of(Plan::one_row()),
        };
        for view in &select.lateral_views {
            input = self.lateral_view(input, view)?;
        }
        self.select_from(input, select, organization)
    }

    fn select_from(&mut self, input: Rows, select: &ast::Select, organization: &Organization) -> Result<Rows> {
        if select.transform.is_some() {
            return Err(Error::not_implemented("SELECT TRANSFORM"));
        }
        let windows = [&organization.windows, &select.windows].into_iter().flatten();
        self.with_windows(windows, |resolver| {
            let input = resolver.filter(input, select.filter.as_ref())?;
            let mut input = resolver.time_window(input, select)?;
            let mut having = select.having.as_ref();
            if select.group_by.is_none()
                && resolver.settings.flag("spark.sql.legacy.parser.havingWithoutGroupByAsWhere", false)
            {
                input = resolver.filter(input, having.take())?;
            }
            let (group_by, qualify) = (select.group_by.as_ref(), select.qualify.as_ref());
            let order = (!select.distinct).then_some(organization);
            let rows =
                resolver.project(input, Projection { items: &select.items, group_by, having, qualify, order })?;
            if select.distinct {
                resolver.organize(distinct(rows)?, organization)
            } else {
                resolver.limit(rows, organization)
            }
        })
    }

    pub(super) fn with_windows<'w, T>(
        &mut self,
        windows: impl IntoIterator<Item = &'w ast::NamedWindow>,
        resolve: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outer = self.named_windows.len();
        self.named_windows.extend(windows.into_iter().cloned());
        let resolved = resolve(self);
        self.named_windows.truncate(outer);
        resolved
    }

    pub(super) fn filter(&mut self, input: Rows, condition: Option<&ast::Expr>) -> Result<Rows> {
        let Some(written) = condition else { return Ok(input) };
        let (condition, frame) =
            self.framed(Frame::new(Clause::Where, input.scope), |resolver| resolver.condition(written))?;
        Ok(Rows { plan: input.plan.filter([condition]), scope: frame.inputs })
    }

    fn project(&mut self, input: Rows, projection: Projection<'_>) -> Result<Rows> {
        let frame =
            Frame { subqueries: projection.group_by.map(|_| vec![]), ..Frame::new(Clause::Select, input.scope) };
        let (clauses, frame) = self.framed(frame, |resolver| resolver.clauses(projection))?;
        assemble(input.plan, clauses, frame.lifted)
    }

    /// Projects items that are already resolved, in `frame`, grouped by `grouping`.
    pub(super) fn project_resolved(
        &mut self,
        input: Plan,
        mut list: SelectList,
        grouping: Grouping,
        frame: Frame,
    ) -> Result<Rows> {
        let (clauses, frame) = self.framed(frame, |resolver| {
            list.exprs_mut().try_for_each(|expr| grouping.lift_keys(expr, resolver.frame()))?;
            Ok(Clauses { list, grouping: Some(grouping), having: None, qualify: None, order: vec![] })
        })?;
        assemble(input, clauses, frame.lifted)
    }

    fn clauses(&mut self, projection: Projection<'_>) -> Result<Clauses> {
        let mut list = self.select_list(projection.items)?;
        let is_aggregate = projection.having.is_some() || !self.frame().lifted.aggregates.is_empty();
        let grouping = match projection.group_by {
            Some(group_by) => Some(self.grouping(group_by, &list)?),
            None => is_aggregate.then(Grouping::default),
        };
        (self.frame_mut().clause, self.frame_mut().aliases) = (Clause::Select, list.scope());
        let mut having = None;
        if let Some(grouping) = &grouping {
            list.exprs_mut().try_for_each(|expr| grouping.lift_keys(expr, self.frame()))?;
            having = projection.having.map(|having| self.having(having, grouping)).transpose()?;
        }
        let has_windows = !self.frame().lifted.windows.is_empty();
        let mut qualify = projection.qualify.map(|condition| self.qualify(condition)).transpose()?;
        let mut order = projection.order.map(|order| self.sort_keys(order)).transpose()?.unwrap_or_default();
        check_outer_reads(self.frame(), grouping.is_some())?;
        let Some(grouping) = grouping else {
            refuse_aggregates(&self.frame().lifted, &order)?;
            return Ok(Clauses { list, grouping: None, having, qualify, order });
        };
        refuse_aggregated_aliases(&self.frame().lifted, &list)?;
        let is_covered = has_windows
            || list.has_generators()
            || having.as_ref().is_some_and(|having| self.needs_more(having, &list, &grouping));
        if is_covered && qualify.is_none() && !self.is_hive() {
            refuse_covered_keys(&order, &grouping, self.frame())?;
        }
        let mut windows = std::mem::take(&mut self.frame_mut().lifted.windows);
        let of_windows = windows.iter_mut().flat_map(|window| {
            let order = window.order.iter_mut().map(|key| &mut key.expr);
            window.partition.iter_mut().chain(order).chain(window.call.operands_mut())
        });
        for expr in of_windows.chain(&mut qualify) {
            grouping.lift_keys(expr, self.frame())?;
        }
        for key in &mut order {
            grouping.lift_keys(&mut key.expr, self.frame()).map_err(|error| error.with_class(UNRESOLVED))?;
        }
        self.frame_mut().lifted.windows = windows;
        Ok(Clauses { list, grouping: Some(grouping), having, qualify, order })
    }

    /// A name that is both an input and an alias means the input, as long as that gives a valid condition.
    fn having(&mut self, written: &ast::Expr, grouping: &Grouping) -> Result<Expr> {
        let aggregates = self.frame().lifted.aggregates.len();
        let mut attempt = |precedence| {
            let frame = self.frame_mut();
            (frame.clause, frame.precedence) = (Clause::Having, precedence);
            frame.lifted.aggregates.truncate(aggregates);
            let mut condition = self.condition(written)?;
            grouping.lift_keys(&mut condition, self.frame()).map_err(|error| error.with_class(UNRESOLVED))?;
            Ok(condition)
        };
        attempt(Precedence::Inputs).or_else(|error: Error| {
            attempt(Precedence::Keys(if is_about_parts(&error) { ColumnSet::new() } else { grouping.key_inputs() }))
        })
    }

    fn qualify(&mut self, written: &ast::Expr) -> Result<Expr> {
        (self.frame_mut().clause, self.frame_mut().precedence) = (Clause::Qualify, Precedence::Inputs);
        let condition = self.condition(written)?;
        if self.frame().lifted.windows.is_empty() {
            let message = "QUALIFY needs a window function, in its condition or in the select list.";
            return refuse("QUALIFY_REQUIRES_WINDOW_FUNCTION", message, written.span);
        }
        Ok(condition)
    }

    /// Whether `expr` reads a key or an aggregate that is no item of the select list.
    fn needs_more(&self, expr: &Expr, list: &SelectList, grouping: &Grouping) -> bool {
        let is_grouped = |id| grouping.gives(id) || self.frame().lifted.is_aggregate(id);
        !list.items.iter().any(|item| same_expr(&item.expr, expr, &[]))
            && (expr.as_column().is_some_and(is_grouped)
                || recurse(|| expr.operands().into_iter().any(|operand| self.needs_more(operand, list, grouping))))
    }
}

/// Spark's `ORDER BY` reaches into the aggregation only while no projection covers that. Otherwise it sees just the
/// select list and the keys that are plain columns.
fn refuse_covered_keys(order: &[SortKey], grouping: &Grouping, frame: &Frame) -> Result<()> {
    let hidden = &frame.inputs.ids() - &grouping.key_inputs();
    let (mut classes, lifted) = (vec![], &frame.lifted);
    for SortKey { expr, .. } in order {
        let mut read = expr.columns();
        let calls: Vec<_> = lifted.aggregates.iter().filter(|(column, _)| read.contains(&column.id)).collect();
        read.extend(calls.iter().flat_map(|(_, call)| &call.args).flat_map(Expr::columns));
        classes.extend((!read.is_disjoint(&hidden)).then_some((0, UNRESOLVED, expr.span)));
        classes.extend((!calls.is_empty()).then_some((1, "UNSUPPORTED_EXPR_FOR_OPERATOR", expr.span)));
    }
    match classes.into_iter().min_by_key(|(rank, ..)| *rank) {
        Some((_, class, span)) => {
            Err(Error::new(class, "After this query's HAVING or window functions, Spark cannot sort by this.")
                .with_help("Give it an alias in the select list, and sort by that.")
                .at(span))
        }
        None => Ok(()),
    }
}

fn refuse_aggregated_aliases(lifted: &Lifted, list: &SelectList) -> Result<()> {
    match lifted
        .aggregates
        .iter()
        .flat_map(|(_, call)| call.args.iter().chain(&call.filter))
        .find(|operand| list.reads_item(operand))
    {
        Some(operand) => {
            let message = "Here the name means an alias of the select list, which an aggregate cannot read.";
            refuse("MISSING_ATTRIBUTES.RESOLVED_ATTRIBUTE_MISSING_FROM_INPUT", message, operand.span)
        }
        None => Ok(()),
    }
}

/// For a query that does not aggregate.
pub(super) fn refuse_aggregates(lifted: &Lifted, order: &[SortKey]) -> Result<()> {
    if let Some(call) = lifted.groupings.first() {
        return refuse("UNSUPPORTED_GROUPING_EXPRESSION", "This needs GROUPING SETS, CUBE or ROLLUP.", call.span);
    }
    let Some((column, _)) = lifted.aggregates.first() else { return Ok(()) };
    let key = order.iter().find(|key| key.expr.columns().contains(&column.id));
    let message = format!("{} needs a query that aggregates, with GROUP BY or in its select list.", column.name);
    refuse("UNSUPPORTED_EXPR_FOR_OPERATOR", message, key.map(|key| key.expr.span).unwrap_or_default())
}

fn assemble(mut plan: Plan, clauses: Clauses, lifted: Lifted) -> Result<Rows> {
    let Clauses { mut list, grouping, having, qualify, order } = clauses;
    if let Some(grouping) = grouping {
        plan = grouping.aggregate(plan, lifted.aggregates, lifted.groupings)?;
    }
    if let Some(condition) = having {
        let reads_later_stage =
            |id| lifted.windows.iter().any(|window| window.column.id == id) || list.is_generated(id);
        if list.columns_behind(&condition).into_iter().any(reads_later_stage) {
            return refuse(
                "INVALID_WHERE_CONDITION",
                "HAVING cannot read a window function or a generator.",
                condition.span,
            );
        }
        plan = list.define(plan, [&condition]).filter([condition]);
    }
    plan = list.generate(plan);
    plan = list.add_windows(plan, lifted.windows);
    if let Some(condition) = qualify {
        plan = list.define(plan, [&condition]).filter([condition]);
    }
    let outputs = list.scope().ids();
    if order.iter().all(|key| key.expr.columns().is_subset(&outputs)) {
        let rows = list.project(plan);
        return Ok(Rows { plan: sorted(rows.plan, order), scope: rows.scope });
    }
    plan = list.define(plan, order.iter().map(|key| &key.expr));
    Ok(list.project(sorted(plan, order)))
}

pub(super) fn distinct(rows: Rows) -> Result<Rows> {
    let columns = rows.scope.columns();
    super::set_operation::refuse_maps(&columns, rows.plan.span)?;
    Ok(Rows { plan: rows.plan.distinct(&columns), scope: rows.scope })
}

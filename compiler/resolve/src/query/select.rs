//! `SELECT`. Its clauses become nodes in this order: filter, aggregation, `HAVING`, generators, windows, `QUALIFY`,
//! sort, projection, `DISTINCT`, limit.

use firesteel_diagnostic::{Error, Result};
use firesteel_grammar::ast::{self, Organization};
use firesteel_logical::{Expr, Plan, SortKey};

use super::grouping::Grouping;
use super::organize::sorted;
use super::select_list::SelectList;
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
            let mut input = resolver.filter(input, select.filter.as_ref())?;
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
        self.frame_mut().aliases = list.scope();
        let having = projection
            .having
            .zip(grouping.as_ref())
            .map(|(having, grouping)| self.having(having, grouping))
            .transpose()?;
        (self.frame_mut().clause, self.frame_mut().precedence) = (Clause::Qualify, Precedence::Inputs);
        let mut qualify = projection.qualify.map(|condition| self.condition(condition)).transpose()?;
        if let Some(condition) = projection.qualify.filter(|_| self.frame().lifted.windows.is_empty()) {
            let message = "QUALIFY needs a window function, in its condition or in the select list.";
            return refuse("QUALIFY_REQUIRES_WINDOW_FUNCTION", message, condition.span);
        }
        let mut order = projection.order.map(|order| self.sort_keys(order)).transpose()?.unwrap_or_default();
        let Some(grouping) = grouping else {
            refuse_aggregates(&self.frame().lifted, &order)?;
            return Ok(Clauses { list, grouping: None, having, qualify, order });
        };
        list.inline_aliases_in(&mut self.frame_mut().lifted)?;
        let mut windows = std::mem::take(&mut self.frame_mut().lifted.windows);
        let of_windows = windows.iter_mut().flat_map(|window| {
            let order = window.order.iter_mut().map(|key| &mut key.expr);
            window.partition.iter_mut().chain(order).chain(window.call.operands_mut())
        });
        for expr in list.exprs_mut().chain(of_windows).chain(&mut qualify) {
            grouping.lift_keys(expr, self.frame())?;
        }
        for key in &mut order {
            grouping.lift_keys(&mut key.expr, self.frame()).map_err(as_unresolved)?;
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
            grouping.lift_keys(&mut condition, self.frame()).map_err(as_unresolved)?;
            Ok(condition)
        };
        attempt(Precedence::Inputs).or_else(|_: Error| attempt(Precedence::Keys(grouping.key_inputs())))
    }
}

/// After the select list, Spark does not see the inputs that were not grouped by.
fn as_unresolved(error: Error) -> Error {
    match (error.class(), error.location()) {
        ("MISSING_AGGREGATION" | "MISSING_GROUP_BY", Some(location)) => {
            Error::new("UNRESOLVED_COLUMN.WITH_SUGGESTION", error.message())
                .at(location.source.span(location.bytes.clone()))
        }
        _ => error,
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
        if list.inlined(condition.clone()).columns().into_iter().any(reads_later_stage) {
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

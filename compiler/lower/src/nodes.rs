//! Lowers each kind of node; joins and aggregations have files of their own.

use firesteel_diagnostic::{Error, Result, Span, recurse};
use firesteel_logical::{Column, ColumnSet, Explode, Expr, Named, Plan, PlanKind, Query, Recursion, Scan, SortKey};
use firesteel_physical::{self as physical, JoinFilter, Operator, Sink};

use crate::Lowering;
use crate::join_filters::{PendingFilter, by_position, through_named};
use crate::project::Operands;
use crate::stream::{Layout, Stream};

/// What a node's reader asks of it.
#[derive(Clone, Copy)]
pub(crate) struct Demand<'a> {
    /// It gives those of these that it has, and may give more.
    pub columns: &'a ColumnSet,
    pub filters: &'a [PendingFilter],
}

impl Lowering {
    /// Gives exactly the query's columns.
    pub(crate) fn query(&mut self, query: &Query, filters: &[PendingFilter]) -> Result<Stream> {
        let columns = &query.columns.iter().map(|column| column.id).collect();
        self.plan(&query.plan, Demand { columns, filters })?.project(query.columns.iter().map(Named::pass).collect())
    }

    pub(crate) fn plan(&mut self, plan: &Plan, demand: Demand<'_>) -> Result<Stream> {
        let mut stream = recurse(|| self.node(plan, demand))?;
        if !plan.span.is_none() && matches!(*plan.kind, PlanKind::Scan(_) | PlanKind::Join(_) | PlanKind::Recursion(_))
        {
            stream.node.span = plan.span;
        }
        Ok(stream)
    }

    /// Lowers the input of `plan`, which passes its input's columns on.
    pub(crate) fn input(
        &mut self,
        plan: &Plan,
        input: &Plan,
        columns: &ColumnSet,
        filters: &[PendingFilter],
    ) -> Result<Stream> {
        let mut columns = columns.clone();
        plan.exprs().into_iter().for_each(|expr| expr.add_columns(&mut columns));
        self.plan(input, Demand { columns: &columns, filters })
    }

    fn node(&mut self, plan: &Plan, demand: Demand<'_>) -> Result<Stream> {
        match &*plan.kind {
            PlanKind::Scan(scan) => lower_scan(scan, Vec::new(), demand, plan.span),
            PlanKind::Filter { input, condition } => match &*input.kind {
                PlanKind::Scan(scan) if !condition.is_volatile() => {
                    lower_scan(scan, condition.clone().into_conjuncts(), demand, input.span)
                }
                PlanKind::Window(window) if !condition.is_volatile() => {
                    let columns = &(demand.columns | &condition.columns());
                    self.window(input, window, Some(condition), Demand { columns, ..demand })?
                        .filter(vec![condition.clone()])
                }
                _ => {
                    let filters = if condition.is_volatile() { &[] } else { demand.filters };
                    self.input(plan, input, demand.columns, filters)?.filter(vec![condition.clone()])
                }
            },
            PlanKind::Values { columns, rows } => {
                let layout = Layout::of([]);
                let rows = rows
                    .iter()
                    .map(|row| row.iter().map(|expr| layout.convert(expr)).collect())
                    .collect::<Result<_>>()?;
                Ok(Stream::new(Operator::Values(rows), columns.clone(), plan.span))
            }
            PlanKind::Project { input, columns } => {
                let named: Vec<_> =
                    columns.iter().filter(|named| demand.columns.contains(&named.column.id)).cloned().collect();
                let mut read = ColumnSet::new();
                named.iter().for_each(|named| named.expr.add_columns(&mut read));
                let is_volatile = named.iter().any(|named| named.expr.is_volatile());
                let filters = if is_volatile { Vec::new() } else { through_named(demand.filters, &named) };
                self.plan(input, Demand { columns: &read, filters: &filters })?.project(named)
            }
            PlanKind::Join(join) => self.join(join, demand),
            PlanKind::Aggregate(aggregate) => self.aggregate(plan, aggregate, demand),
            PlanKind::Window(window) => self.window(plan, window, None, demand),
            PlanKind::Explode(explode) => self.explode(plan, explode, demand),
            PlanKind::Sort { input, keys } => self.sort(plan, input, keys, None, demand),
            PlanKind::Limit { input, offset, limit } => {
                self.limit(input, *offset, *limit, Demand { filters: &[], ..demand })
            }
            PlanKind::SetOp { inputs, columns, .. } => {
                let lower =
                    |input: &Query| Ok(self.query(input, &by_position(demand.filters, columns, &input.columns))?.node);
                Ok(Stream::new(
                    Operator::Union(inputs.iter().map(lower).collect::<Result<_>>()?),
                    columns.clone(),
                    plan.span,
                ))
            }
            PlanKind::View { input, .. } => self.plan(input, demand),
            PlanKind::With { ctes, body } => {
                for cte in ctes {
                    let rows = self.query(&cte.query, &[])?;
                    let id = self.collect(rows);
                    self.ctes.insert(cte.id, id);
                }
                self.plan(body, demand)
            }
            PlanKind::CteRef { id, columns, .. } => {
                let rows = self.ctes.get(id).ok_or_else(|| Error::internal("A CTE is read outside its scope."))?;
                Ok(Stream::new(Operator::Read(*rows), columns.clone(), plan.span))
            }
            PlanKind::Recursion(recursion) => self.recursion(recursion, plan.span),
        }
    }

    fn sort(
        &mut self,
        plan: &Plan,
        input: &Plan,
        keys: &[SortKey],
        limit: Option<u64>,
        demand: Demand<'_>,
    ) -> Result<Stream> {
        let input = self.input(plan, input, demand.columns, demand.filters)?;
        let mut operands = Operands::keeping(&input.among(demand.columns));
        let keys = sort_keys(keys, &mut operands);
        let input = operands.compute(input)?;
        let (columns, sink) = (
            input.columns.clone(),
            if keys.is_empty() { Sink::Collect { offset: 0, limit } } else { Sink::Sort { keys, limit } },
        );
        Ok(self.through(input, sink, columns))
    }

    fn limit(&mut self, input: &Plan, offset: u64, limit: Option<u64>, demand: Demand<'_>) -> Result<Stream> {
        let rows = match (&*input.kind, limit) {
            (PlanKind::Sort { input: unsorted, keys }, Some(limit)) => {
                let best = self.sort(input, unsorted, keys, Some(limit.saturating_add(offset)), demand)?;
                if offset == 0 {
                    return Ok(best);
                }
                best
            }
            _ => self.plan(input, demand)?,
        };
        let columns = rows.among(demand.columns);
        Ok(self.through(Operands::keeping(&columns).compute(rows)?, Sink::Collect { offset, limit }, columns))
    }

    fn explode(&mut self, plan: &Plan, explode: &Explode, demand: Demand<'_>) -> Result<Stream> {
        let input = self.input(plan, &explode.input, demand.columns, demand.filters)?;
        let kept = input.among(demand.columns);
        let mut operands = Operands::keeping(&kept);
        let (array, keep) = (operands.position(&explode.array), (0..kept.len()).collect());
        let columns = kept.iter().chain(&explode.position).chain([&explode.element]).cloned().collect();
        let (position, outer) = (explode.position.is_some(), explode.outer);
        Ok(operands
            .compute(input)?
            .then(columns, |input| Operator::Explode(physical::Explode { input, array, keep, position, outer })))
    }

    fn recursion(&mut self, recursion: &Recursion, span: Span) -> Result<Stream> {
        let seed = self.query(&recursion.seed, &[])?;
        let seed = self.collect(seed);
        self.ctes.insert(recursion.id, seed);
        let first_of_step = self.pipelines.len();
        let step = self.query(&recursion.step, &[])?;
        self.collect(step);
        let (step, max_rounds) = (self.pipelines.split_off(first_of_step), recursion.max_rounds);
        Ok(Stream::new(Operator::Recursion { seed, step, max_rounds }, recursion.columns.clone(), span))
    }
}

pub(crate) fn sort_keys(keys: &[SortKey], operands: &mut Operands) -> Vec<physical::SortKey> {
    keys.iter().map(|key| physical::SortKey { column: operands.position(&key.expr), order: key.order }).collect()
}

/// Conditions on the same columns go to the scan as one, so that it decodes and tests those columns once.
fn lower_scan(scan: &Scan, conditions: Vec<Expr>, demand: Demand<'_>, span: Span) -> Result<Stream> {
    let (mut groups, mut unscanned): (Vec<(ColumnSet, Vec<Expr>)>, _) = (Vec::new(), Vec::new());
    for condition in conditions {
        let (read, is_fallible) = (condition.columns(), condition.is_fallible());
        match groups.iter_mut().find(|(columns, group)| *columns == read && !is_fallible && !group[0].is_fallible()) {
            _ if read.is_empty() => unscanned.push(condition),
            Some((_, group)) => group.push(condition),
            None => groups.push((read, vec![condition])),
        }
    }
    let among = |wanted: &ColumnSet| -> (Vec<Column>, Vec<usize>) {
        scan.columns.iter().filter(|(column, _)| wanted.contains(&column.id)).cloned().unzip()
    };
    let filter = |(read, group): (ColumnSet, Vec<Expr>)| {
        let (columns, positions) = among(&read);
        Ok((Layout::of(&columns).convert(&Expr::and(group))?, positions))
    };
    let mut join_filters = Vec::new();
    for &PendingFilter { table, key, column } in demand.filters {
        let filter = among(&[column].into()).1.pop().map(|column| JoinFilter { table, key, column });
        join_filters.extend(filter.filter(|filter| !join_filters.contains(filter)));
    }
    let (filters, (columns, positions)) =
        (groups.into_iter().map(filter).collect::<Result<_>>()?, among(demand.columns));
    let scan = physical::Scan {
        table: scan.table.clone(),
        name: scan.name.clone(),
        columns: positions,
        filters,
        join_filters,
    };
    Stream::new(Operator::Scan(scan), columns, span).filter(unscanned)
}

//! What tables' metadata says of each column, wherever in the plan it is read.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use firesteel_logical::{ColumnId, Expr, ExprKind, Plan, PlanKind};
use firesteel_physical::Table;
use firesteel_types::Value;

/// The values that an expression can have, before any filter.
#[derive(Clone, Copy)]
pub(crate) struct Domain {
    pub distinct: f64,
    pub range: Option<(f64, f64)>,
    pub null_share: f64,
    /// The rows of the table that the values come from.
    pub table_rows: f64,
}

pub(crate) struct Columns(BTreeMap<ColumnId, Origin>);

#[derive(Clone)]
struct Origin {
    source: Source,
    /// The values are computed from the source's, so only their number carries over.
    is_derived: bool,
}

#[derive(Clone)]
enum Source {
    Table(Arc<dyn Table>, usize, std::rc::Rc<OnceCell<Domain>>),
    /// One of this many constants.
    Few(f64),
}

impl Columns {
    pub fn of(plan: &Plan) -> Self {
        let mut columns = Self(BTreeMap::new());
        columns.learn(plan, &mut BTreeMap::new());
        columns
    }

    fn learn(&mut self, plan: &Plan, ctes: &mut BTreeMap<firesteel_logical::CteId, Vec<ColumnId>>) {
        let ids = |columns: &[firesteel_logical::Column]| columns.iter().map(|column| column.id).collect::<Vec<_>>();
        if let PlanKind::With { ctes: defined, .. } = &*plan.kind {
            ctes.extend(defined.iter().map(|cte| (cte.id, ids(&cte.query.columns))));
        }
        firesteel_diagnostic::recurse(|| plan.inputs().into_iter().for_each(|input| self.learn(input, ctes)));
        let named = |named: &firesteel_logical::Named| Some((named.column.id, self.origin(&named.expr)?));
        let alike = |columns: &[firesteel_logical::Column], sources: Vec<ColumnId>| -> Vec<_> {
            ids(columns)
                .into_iter()
                .zip(sources)
                .filter_map(|(id, source)| Some((id, self.0.get(&source)?.clone())))
                .collect()
        };
        let learnt: Vec<(ColumnId, Origin)> = match &*plan.kind {
            PlanKind::Scan(scan) => {
                let origin = |position| Origin {
                    source: Source::Table(scan.table.clone(), position, Default::default()),
                    is_derived: false,
                };
                scan.columns.iter().map(|(column, position)| (column.id, origin(*position))).collect()
            }
            PlanKind::Project { columns, .. } => columns.iter().filter_map(named).collect(),
            PlanKind::Aggregate(aggregate) => aggregate.keys.iter().filter_map(named).collect(),
            PlanKind::SetOp { inputs, columns, .. } => {
                alike(columns, inputs.first().map_or(Vec::new(), |first| ids(&first.columns)))
            }
            PlanKind::CteRef { id, columns, .. } => alike(columns, ctes.get(id).cloned().unwrap_or_default()),
            _ => Vec::new(),
        };
        self.0.extend(learnt);
    }

    fn origin(&self, expr: &Expr) -> Option<Origin> {
        match &expr.kind {
            ExprKind::Column(id) => self.0.get(id).cloned(),
            ExprKind::Call { function, args }
                if function.is_cast() && args[0].data_type.is_integral() && expr.data_type.is_integral() =>
            {
                self.origin(&args[0])
            }
            _ => match expr.columns().first() {
                None => Some(Origin { source: Source::Few(2.0), is_derived: true }),
                Some(id) => Some(Origin { is_derived: true, ..self.0.get(id)?.clone() }),
            },
        }
    }

    /// Without statistics, each of `rows` rows is taken to have a value of its own.
    pub fn domain(&self, expr: &Expr, rows: f64) -> Domain {
        self.known(expr).unwrap_or(Domain { distinct: rows, range: None, null_share: 0.0, table_rows: rows })
    }

    pub fn known(&self, expr: &Expr) -> Option<Domain> {
        let Origin { source, is_derived } = self.origin(expr)?;
        let domain = match source {
            Source::Table(table, column, cached) => *cached.get_or_init(|| table_domain(&*table, column)),
            Source::Few(distinct) => Domain { distinct, range: None, null_share: 0.0, table_rows: distinct },
        };
        Some(Domain { range: domain.range.filter(|_| !is_derived), ..domain })
    }
}

fn table_domain(table: &dyn Table, column: usize) -> Domain {
    let (statistics, rows) = (table.column_statistics(column), (table.row_count() as f64).max(1.0));
    let range = statistics.min.as_ref().and_then(as_number).zip(statistics.max.as_ref().and_then(as_number));
    let steps =
        range.filter(|_| !matches!(statistics.min, Some(Value::Float(_)))).map_or(rows, |(min, max)| max - min + 1.0);
    let distinct = statistics.distinct.map_or(rows, |distinct| distinct as f64).min(steps).clamp(1.0, rows);
    Domain { distinct, range, null_share: statistics.nulls.unwrap_or(0) as f64 / rows, table_rows: rows }
}

pub(super) fn as_number(value: &Value) -> Option<f64> {
    match *value {
        Value::Int(number) => Some(number as f64),
        Value::Decimal(digits) => Some(digits as f64),
        Value::Float(number) => number.is_finite().then_some(number),
        _ => None,
    }
}

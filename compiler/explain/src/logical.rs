//! Logical plans. Columns are numbered in the order in which they are defined, so that the text is repeatable.

use std::collections::BTreeMap;

use firesteel_diagnostic::recurse;
use firesteel_logical::*;
use firesteel_types::Settings;

use crate::expr::{Text, abridged, aggregate_call, bounds, clause, list, name, sort_key, window_call};
use crate::tree::Tree;

pub fn logical_plan(query: &Query, settings: &Settings) -> String {
    let mut printer = Printer { settings, columns: BTreeMap::new(), subqueries: Vec::new(), subqueries_seen: 0 };
    let plan = printer.plan(&query.plan);
    let column = |column: &Column| format!("{} {}", printer.column(column), column.data_type.sql());
    let mut text = String::new();
    Tree::new(format!("Result {}", list(query.columns.iter().map(column))), vec![plan]).draw(&mut text);
    text
}

struct Printer<'a> {
    settings: &'a Settings,
    columns: BTreeMap<ColumnId, String>,
    /// Those met in the expressions of the node being printed.
    subqueries: Vec<Tree>,
    subqueries_seen: usize,
}

impl Printer<'_> {
    fn column(&mut self, column: &Column) -> String {
        let number = self.columns.len() + 1;
        self.columns.entry(column.id).or_insert_with(|| format!("{}#{number}", name(&column.name))).clone()
    }

    fn columns<'a>(&mut self, columns: impl IntoIterator<Item = &'a Column>) -> String {
        list(columns.into_iter().map(|column| self.column(column)))
    }

    fn plan(&mut self, plan: &Plan) -> Tree {
        let outer = std::mem::take(&mut self.subqueries);
        let mut children = recurse(|| self.inputs(plan));
        let label = self.label(&plan.kind);
        children.append(&mut std::mem::replace(&mut self.subqueries, outer));
        Tree::new(label, children)
    }

    fn inputs(&mut self, plan: &Plan) -> Vec<Tree> {
        match &*plan.kind {
            PlanKind::With { ctes, body } => {
                let mut children: Vec<_> =
                    ctes.iter().map(|cte| self.query(&format!("Define {}", name(&cte.name)), &cte.query)).collect();
                children.push(self.plan(body));
                children
            }
            PlanKind::SetOp { inputs, .. } => inputs.iter().map(|input| self.query("Input", input)).collect(),
            PlanKind::Recursion(Recursion { seed, step, .. }) => {
                vec![self.query("Seed", seed), self.query("Step", step)]
            }
            _ => plan.inputs().into_iter().map(|input| self.plan(input)).collect(),
        }
    }

    fn query(&mut self, role: &str, query: &Query) -> Tree {
        let plan = self.plan(&query.plan);
        Tree::new(format!("{role}: {}", self.columns(&query.columns)), vec![plan])
    }

    fn label(&mut self, kind: &PlanKind) -> String {
        match kind {
            PlanKind::Scan(Scan { table, name, columns }) => {
                format!("Scan {name} [{}] {}", table.describe(), self.columns(columns.iter().map(|(column, _)| column)))
            }
            PlanKind::Values { columns, rows } if rows.is_empty() => format!("Empty {}", self.columns(columns)),
            PlanKind::Values { columns, rows } if columns.is_empty() && rows.len() == 1 => "OneRow".into(),
            PlanKind::Values { columns, rows } => {
                format!(
                    "Values {}: {}",
                    self.columns(columns),
                    abridged(rows.iter().map(|row| format!("({})", self.exprs(row))))
                )
            }
            PlanKind::Filter { condition, .. } => format!("Filter {}", self.expr(condition).text),
            PlanKind::Project { columns, .. } => format!("Project {}", self.named(columns)),
            PlanKind::Join(join) => self.join(join),
            PlanKind::Aggregate(aggregate) => self.aggregate(aggregate),
            PlanKind::Window(Window { partition, order, calls, .. }) => {
                let over = clause("partition by", self.exprs(partition)) + &clause("order by", self.sort_keys(order));
                let call = |(column, call): &(Column, WindowCall)| {
                    format!("{} AS {}", window_call(&call.map(|operand| self.expr(operand).text)), self.column(column))
                };
                format!("Window {}{over}", list(calls.iter().map(call)))
            }
            PlanKind::Explode(Explode { array, position, element, outer, .. }) => {
                let (outer, array) = (if *outer { "outer " } else { "" }, self.expr(array).text);
                format!("Explode {outer}{array} AS {}", self.columns(position.iter().chain([element])))
            }
            PlanKind::Sort { keys, .. } => format!("Sort {}", self.sort_keys(keys)),
            PlanKind::Limit { offset, limit, .. } => format!("Keep{}", bounds(*offset, *limit)),
            PlanKind::SetOp { op, all, columns, .. } => {
                format!("{op:?}{} {}", if *all { " all" } else { "" }, self.columns(columns))
            }
            PlanKind::View { name, .. } => format!("View {name}"),
            PlanKind::With { .. } => "With".into(),
            PlanKind::CteRef { name: cte, columns, .. } => format!("Read {}: {}", name(cte), self.columns(columns)),
            PlanKind::Recursion(Recursion { columns, .. }) => format!("Recursion {}", self.columns(columns)),
        }
    }

    fn join(&mut self, Join { kind, condition, lateral, build_left, .. }: &Join) -> String {
        let on =
            if *condition == Expr::boolean(true) { String::new() } else { clause("on", self.expr(condition).text) };
        let kind = match kind {
            JoinKind::Mark { column, test } => {
                let test = test.as_ref().map(|test| self.expr(test).text);
                format!("mark {}{}", self.column(column), clause("if any", test.unwrap_or_default()))
            }
            other => format!("{other:?}").to_lowercase(),
        };
        format!(
            "Join {kind}{}{on}{}",
            if *lateral { " lateral" } else { "" },
            if *build_left { " (builds left)" } else { "" }
        )
    }

    fn aggregate(&mut self, Aggregate { keys, sets, calls, .. }: &Aggregate) -> String {
        let mut by = clause("by", self.named(keys));
        if let Some(GroupingSets { sets, number }) = sets {
            let sets =
                list(sets.iter().map(|set| format!("({})", self.columns(set.iter().map(|&key| &keys[key].column)))));
            by += &format!(" in sets {sets} AS {}", self.column(number));
        }
        let call = |(column, call): &(Column, AggregateCall)| {
            let (args, order) = (self.exprs(&call.args), self.sort_keys(&call.order));
            let filter = call.filter.as_ref().map(|filter| self.expr(filter).text);
            format!(
                " {} AS {}",
                aggregate_call(call.function.name, call.distinct, args, order, filter),
                self.column(column)
            )
        };
        format!("Aggregate{}{by}", calls.iter().map(call).collect::<Vec<_>>().join(","))
    }

    fn named(&mut self, columns: &[Named]) -> String {
        list(columns.iter().map(|named| match named.is_passed() {
            true => self.column(&named.column),
            false => format!("{} AS {}", self.expr(&named.expr).text, self.column(&named.column)),
        }))
    }

    fn sort_keys(&mut self, keys: &[SortKey]) -> String {
        list(keys.iter().map(|key| sort_key(self.expr(&key.expr).text, key.order)))
    }

    fn exprs(&mut self, exprs: &[Expr]) -> String {
        list(exprs.iter().map(|expr| self.expr(expr).text))
    }

    fn expr(&mut self, expr: &Expr) -> Text {
        let mut operands =
            || recurse(|| expr.operands().into_iter().map(|operand| self.expr(operand)).collect::<Vec<_>>());
        match &expr.kind {
            ExprKind::Call { function, .. } => Text::call(function, &operands(), &expr.data_type),
            ExprKind::Compare { op, .. } => Text::infix(&operands(), op.symbol()),
            ExprKind::And(_) => Text::infix(&operands(), "AND"),
            ExprKind::Or(_) => Text::infix(&operands(), "OR"),
            ExprKind::Not(_) => Text::not(&operands()[0]),
            ExprKind::IsNull(_) => Text::is_null(&operands()[0]),
            ExprKind::In { .. } => {
                let operands = operands();
                Text::is_in(&operands[0], operands[1..].iter().map(|item| item.text.clone()))
            }
            ExprKind::Case { .. } => Text::case(&operands()),
            ExprKind::Coalesce(_) => Text::function("coalesce", &operands()),
            ExprKind::Try(_) => Text::function("try", &operands()),
            ExprKind::Column(id) => Text::atom(self.column(&Column {
                id: *id,
                name: "outer".into(),
                data_type: expr.data_type.clone(),
                nullable: true,
            })),
            ExprKind::Literal(value) => Text::literal(value, &expr.data_type, self.settings),
            ExprKind::Lambda { parameters, body } => {
                Text::atom(format!("({}) -> {}", self.columns(parameters), recurse(|| self.expr(body)).text))
            }
            ExprKind::SqlFunction(call) => recurse(|| {
                let args = list(
                    call.args
                        .iter()
                        .map(|(parameter, arg)| format!("{} => {}", self.column(parameter), self.expr(arg).text)),
                );
                Text::atom(format!("{}({args}) {{ {} }}", call.name, self.expr(&call.body).text))
            }),
            ExprKind::Subquery(subquery) => self.subquery(subquery),
        }
    }

    /// Its plan goes below the node that holds it.
    fn subquery(&mut self, Subquery { kind, query }: &Subquery) -> Text {
        self.subqueries_seen += 1;
        let reference = format!("${}", self.subqueries_seen);
        let plan = self.query(&format!("Subquery {reference}"), query);
        self.subqueries.push(plan);
        match kind {
            SubqueryKind::Scalar => Text::atom(reference),
            SubqueryKind::Exists => Text::atom(format!("EXISTS {reference}")),
            SubqueryKind::In(operands) => {
                Text::infix(&[Text::atom(format!("({})", self.exprs(operands))), Text::atom(reference)], "IN")
            }
        }
    }
}

//! Physical plans: each pipeline, in the order in which they run, with its sink on top and its source at the bottom.

use std::collections::BTreeMap;

use firesteel_diagnostic::recurse;
use firesteel_expr::Expr;
use firesteel_physical::*;
use firesteel_types::{Field, Settings};

use crate::expr::{Text, abridged, aggregate_call, bounds, clause, list, name, sort_key, window_call};
use crate::tree::Tree;

pub fn physical_plan(plan: &Plan, settings: &Settings) -> String {
    let mut printer = Printer { settings, pipelines: BTreeMap::new() };
    let mut text = String::new();
    plan.pipelines.iter().for_each(|pipeline| printer.pipeline(pipeline).draw(&mut text));
    Tree::new("Result".into(), vec![printer.node(&plan.result)]).draw(&mut text);
    text
}

struct Printer<'a> {
    settings: &'a Settings,
    pipelines: BTreeMap<PipelineId, &'a Pipeline>,
}

/// What the positions of a batch are called. Those that share a name, or have none, also show their position.
fn names<'a>(fields: impl IntoIterator<Item = &'a Field>) -> Vec<String> {
    let names: Vec<_> =
        fields.into_iter().map(|field| if field.name.is_empty() { String::new() } else { name(&field.name) }).collect();
    let mut uses = BTreeMap::<_, usize>::new();
    names.iter().for_each(|name| *uses.entry(name).or_default() += 1);
    let named = |(position, name): (usize, &String)| {
        if uses[name] == 1 && !name.is_empty() { name.clone() } else { format!("{name}@{position}") }
    };
    names.iter().enumerate().map(named).collect()
}

fn pick(names: &[String], positions: &[usize]) -> String {
    list(positions.iter().map(|&position| &names[position]))
}

fn sort_keys(names: &[String], keys: &[SortKey]) -> String {
    list(keys.iter().map(|key| sort_key(names[key.column].clone(), key.order)))
}

impl<'a> Printer<'a> {
    fn pipeline(&mut self, pipeline: &'a Pipeline) -> Tree {
        let input = names(pipeline.input.fields.iter());
        let sink = match &pipeline.sink {
            Sink::Collect { offset, limit } => format!("Collect{}", bounds(*offset, *limit)),
            Sink::JoinTable { keys } => {
                format!("JoinTable{}", clause("on", list(keys.iter().map(|key| &input[key.column]))))
            }
            Sink::Sort { keys, limit: None } => format!("Sort {}", sort_keys(&input, keys)),
            Sink::Sort { keys, limit: Some(limit) } => format!("Top {limit} by {}", sort_keys(&input, keys)),
            Sink::Aggregate(Aggregate { keys, calls, phase }) => {
                let call = |call: &AggregateCall| {
                    let (args, filter) = (pick(&input, &call.args), call.filter.map(|filter| input[filter].clone()));
                    format!(
                        " {}",
                        aggregate_call(call.function.name, call.distinct, args, sort_keys(&input, &call.order), filter)
                    )
                };
                let phase = if *phase == Phase::Whole { String::new() } else { format!("{phase:?}") };
                format!(
                    "{phase}Aggregate{}{}",
                    calls.iter().map(call).collect::<Vec<_>>().join(","),
                    clause("by", pick(&input, keys))
                )
            }
            Sink::Window(Window { partition, order, calls, top }) => {
                let calls = list(calls.iter().map(|call| window_call(&call.map(|&column| input[column].clone()))));
                format!(
                    "Window {calls}{}{}{}",
                    clause("partition by", pick(&input, partition)),
                    clause("order by", sort_keys(&input, order)),
                    top.map_or_else(String::new, |top| format!(" top {top}"))
                )
            }
        };
        let tree = Tree::new(format!("P{}: {sink}", pipeline.id.0), vec![self.node(&pipeline.input)]);
        self.pipelines.insert(pipeline.id, pipeline);
        tree
    }

    fn node(&mut self, node: &'a Node) -> Tree {
        let mut children: Vec<_> = recurse(|| node.inputs().iter().map(|input| self.node(input)).collect());
        let mut input = names(node.inputs().first().iter().flat_map(|input| input.fields.iter()));
        let output = names(node.fields.iter());
        let rows = |rows: &[Vec<Expr>], input: &[String]| {
            abridged(rows.iter().map(|row| format!("({})", list(row.iter().map(|expr| self.expr(expr, input).text)))))
        };
        let label = match &*node.operator {
            Operator::Scan(scan) => self.scan(scan),
            Operator::Values(values) => format!("Values {}", rows(values, &[])),
            Operator::Read(pipeline) => format!("Read P{}: {}", pipeline.0, list(output)),
            Operator::Filter { condition, .. } => format!("Filter {}", self.expr(condition, &input).text),
            Operator::Project { shared, exprs, .. } => {
                let mut definitions = Vec::new();
                for (index, expr) in shared.iter().enumerate() {
                    definitions.push(format!("${} = {}", index + 1, self.expr(expr, &input).text));
                    input.push(format!("${}", index + 1));
                }
                let column = |(expr, name): (&Expr, String)| match self.expr(expr, &input).text {
                    text if text == name => text,
                    text => format!("{text} AS {name}"),
                };
                format!("Project {}{}", list(exprs.iter().zip(output).map(column)), clause("with", list(definitions)))
            }
            Operator::Expand { copies, .. } => format!("Expand {}", rows(copies, &input)),
            Operator::Explode(Explode { array, outer, .. }) => {
                format!("Explode {}{}", if *outer { "outer " } else { "" }, input[*array])
            }
            Operator::Join(join) => self.join(join),
            Operator::Union(_) => "Union".into(),
            Operator::Recursion { seed, step, .. } => {
                children.extend(step.iter().map(|pipeline| self.pipeline(pipeline)));
                format!("Recursion from P{}", seed.0)
            }
        };
        Tree::new(label, children)
    }

    fn scan(&self, Scan { table, name, columns, filters, join_filters }: &Scan) -> String {
        let all = names(table.fields().iter());
        let filter = |(condition, columns): &(Expr, Vec<usize>)| {
            self.expr(condition, &columns.iter().map(|&column| all[column].clone()).collect::<Vec<_>>())
        };
        let conditions = match &filters.iter().map(filter).collect::<Vec<_>>()[..] {
            [only] => only.text.clone(),
            several => Text::infix(several, "AND").text,
        };
        let join_filters =
            list(join_filters.iter().map(|filter| format!("{} in P{}", all[filter.column], filter.table.0)));
        format!(
            "Scan {name} [{}] {}{}{}",
            table.describe(),
            pick(&all, columns),
            clause("where", conditions),
            clause("if", join_filters)
        )
    }

    fn join(&self, Join { probe, table, kind, keys, condition, .. }: &Join) -> String {
        let built = self.pipelines.get(table);
        let both = names(probe.fields.iter().chain(built.iter().flat_map(|built| built.fields.iter())));
        let table_keys =
            if let Some(Pipeline { sink: Sink::JoinTable { keys }, .. }) = built { &keys[..] } else { &[] };
        let equality = |(&key, other): (&usize, &JoinKey)| {
            format!(
                "{} {} {}",
                both[key],
                if other.null_safe { "<=>" } else { "=" },
                both[probe.fields.len() + other.column]
            )
        };
        let kind = match kind {
            JoinKind::Inner | JoinKind::Outer { probe: false, table: false } => "inner".into(),
            JoinKind::Outer { probe: true, table: true } => "full outer".into(),
            JoinKind::Outer { probe: true, .. } => "outer, keeping the probe's rows,".into(),
            JoinKind::Outer { .. } => "outer, keeping the table's rows,".into(),
            JoinKind::Single => "single".into(),
            JoinKind::ProbeMatching(matching) => if *matching { "semi" } else { "anti" }.into(),
            JoinKind::TableMatching(matching) => {
                format!("{}, giving the table's rows,", if *matching { "semi" } else { "anti" })
            }
            JoinKind::Mark(Membership::Exists) => "mark".into(),
            JoinKind::Mark(Membership::Key) => "null-aware mark".into(),
            JoinKind::Mark(Membership::Any(test)) => format!("mark if any {}", self.expr(test, &both).text),
            JoinKind::TableMark => "mark, giving the table's rows,".into(),
        };
        let condition = condition.as_ref().map(|condition| self.expr(condition, &both).text).unwrap_or_default();
        format!(
            "Join {kind} with P{}{}{}",
            table.0,
            clause("on", list(keys.iter().zip(table_keys).map(equality))),
            clause("where", condition)
        )
    }

    fn expr(&self, expr: &Expr, input: &[String]) -> Text {
        let mut operands: Vec<_> =
            recurse(|| expr.operands().into_iter().map(|operand| self.expr(operand, input)).collect());
        match expr {
            Expr::Column(position) => Text::atom(input[*position].clone()),
            Expr::Literal { value, data_type, .. } => Text::literal(value, data_type, self.settings),
            Expr::Call { function, lambdas, data_type, .. } => {
                for lambda in lambdas {
                    let parameters =
                        (0..lambda.arity).map(|parameter| format!("x{}", lambda.captures.len() + parameter));
                    let scope: Vec<_> = lambda
                        .captures
                        .iter()
                        .map(|&capture| input[capture].clone())
                        .chain(parameters.clone())
                        .collect();
                    operands.push(Text::atom(format!(
                        "({}) -> {}",
                        list(parameters),
                        recurse(|| self.expr(&lambda.body, &scope)).text
                    )));
                }
                Text::call(function, &operands, data_type)
            }
            Expr::Compare { op, .. } => Text::infix(&operands, op.symbol()),
            Expr::And(_) => Text::infix(&operands, "AND"),
            Expr::Or(_) => Text::infix(&operands, "OR"),
            Expr::Not(_) => Text::not(&operands[0]),
            Expr::IsNull(_) => Text::is_null(&operands[0]),
            Expr::In { set, .. } => Text::is_in(
                &operands[0],
                set.values().iter().map(|value| Text::literal(value, set.data_type(), self.settings).text),
            ),
            Expr::Case { .. } => Text::case(&operands),
            Expr::Coalesce(_) => Text::function("coalesce", &operands),
            Expr::Try(_) => Text::function("try", &operands),
        }
    }
}

//! One run of a plan: turns its nodes into sources and stages, and keeps what its sinks produce.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use firesteel_diagnostic::{Error, Result, recurse};
use firesteel_expr::{Context, Expr};
use firesteel_physical::{Flow, Join, JoinKey, Morsels, Node, Operator, Pipeline, PipelineId, Plan, Sink};
use firesteel_types::DataType;
use firesteel_vector::{Batch, Vector, concat};

use crate::Runtime;
use crate::aggregate::aggregate;
use crate::collect::{Rows, collect};
use crate::explode::explode;
use crate::join::{JoinTable, PartitionedTable, Probe};
use crate::pipeline::{Consumer, Downstream, Driver, Stage};
use crate::scan::begin_scan;
use crate::sort::{sort, top_n};
use crate::window::window;

#[derive(Clone)]
pub(crate) struct Execution<'a> {
    pub runtime: &'a Runtime,
    pub cx: Context,
    results: BTreeMap<PipelineId, SinkResult>,
}

#[derive(Clone)]
enum SinkResult {
    /// Collected and sorted rows can be read again; an aggregate's and a window's are made as they are read, once.
    Rows(Arc<dyn Morsels>),
    Table(Arc<JoinTable>),
    Partitioned(Arc<PartitionedTable>),
}

impl<'a> Execution<'a> {
    /// Runs all that comes before the plan's result, freeing each sink's result after its last use.
    pub fn run_pipelines(runtime: &'a Runtime, plan: &Plan) -> Result<Self> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_micros() as i64);
        let mut execution = Self { runtime, cx: Context { now, ..Context::default() }, results: BTreeMap::new() };
        let mut last_use = BTreeMap::new();
        for (step, node) in plan.pipelines.iter().map(|pipeline| &pipeline.input).chain([&plan.result]).enumerate() {
            each_dependency(node, &mut |id| _ = last_use.insert(id, step));
        }
        for (step, pipeline) in plan.pipelines.iter().enumerate() {
            execution.run(pipeline)?;
            each_dependency(&pipeline.input, &mut |id| {
                if last_use[&id] == step {
                    execution.results.remove(&id);
                }
            });
        }
        Ok(execution)
    }

    fn run(&mut self, Pipeline { id, input, sink, .. }: &Pipeline) -> Result<()> {
        let rows = |rows: Rows| SinkResult::Rows(Arc::new(rows));
        let result = match sink {
            Sink::Collect { offset, limit } => collect(self, input, *offset, *limit).map(rows),
            Sink::JoinTable { keys } => self.join_table(input, keys),
            Sink::Aggregate(spec) => aggregate(self, input, spec).map(SinkResult::Rows),
            Sink::Sort { keys, limit: None } => sort(self, input, keys).map(SinkResult::Rows),
            Sink::Sort { keys, limit: Some(limit) } => top_n(self, input, keys, *limit).map(rows),
            Sink::Window(spec) => window(self, input, spec).map(SinkResult::Rows),
        };
        self.results.insert(*id, result.map_err(|error| error.at(input.span))?);
        Ok(())
    }

    fn join_table(&self, input: &Node, keys: &[JoinKey]) -> Result<SinkResult> {
        let (rows, types) = (collect(self, input, 0, None)?, input.types());
        Ok(if keys.is_empty() || rows.fit_in_memory(JoinTable::INDEX_BYTES) {
            SinkResult::Table(Arc::new(JoinTable::build(rows, keys, &types, self.runtime)?))
        } else {
            SinkResult::Partitioned(Arc::new(PartitionedTable::new(rows, keys, types, self.runtime)?))
        })
    }

    /// Pushes all rows of `node` into `consumers`, with one thread for each.
    pub fn drain<C: Consumer>(&self, node: &Node, mut consumers: Vec<C>) -> Result<Vec<C>> {
        let erased = consumers.iter_mut().map(|consumer| consumer as &mut dyn Consumer).collect();
        let mut driver = Driver { workers: &self.runtime.workers, consumers: erased, cx: &self.cx, morsels_begun: 0 };
        self.produce(node, Downstream::SINK, &mut driver)?;
        Ok(consumers)
    }

    /// As [`Self::drain`], on all threads.
    pub fn drain_parallel<C: Consumer>(&self, node: &Node, consumer: impl FnMut() -> C) -> Result<Vec<C>> {
        self.drain(node, std::iter::repeat_with(consumer).take(self.runtime.workers.threads()).collect())
    }

    /// A join table, if it is in memory.
    pub fn table(&self, id: PipelineId) -> Option<&JoinTable> {
        if let Some(SinkResult::Table(table)) = self.results.get(&id) { Some(table) } else { None }
    }

    fn rows(&self, id: PipelineId) -> Result<&dyn Morsels> {
        match self.results.get(&id) {
            Some(SinkResult::Rows(rows)) => Ok(&**rows),
            _ => Err(Error::internal("A pipeline is read before it has run.")),
        }
    }

    fn produce(&self, node: &Node, downstream: Downstream<'_>, driver: &mut Driver<'_>) -> Result<()> {
        if driver.is_satisfied() {
            return Ok(());
        }
        let batch_rows = self.runtime.batch_rows;
        recurse(|| match &*node.operator {
            Operator::Scan(scan) => {
                driver.feed(&*begin_scan(self, scan).map_err(|error| error.at(node.span))?, downstream)
            }
            Operator::Values(rows) => {
                driver.feed(&Rows::unreserved(self, values(rows, &node.types(), &self.cx)?), downstream)
            }
            Operator::Read(id) => driver.feed(self.rows(*id)?, downstream),
            Operator::Recursion { seed, step, max_rounds } => {
                self.recursion(*seed, step, *max_rounds, downstream, driver).map_err(|error| error.at(node.span))
            }
            Operator::Filter { input, condition } => self.produce(
                input,
                downstream.behind(&|batch, cx, next| {
                    let keep = condition.test(&batch, cx)?;
                    next(batch.filter(&keep))
                }),
                driver,
            ),
            Operator::Project { input, shared, exprs } => self.produce(
                input,
                downstream.behind(&|mut batch, cx, next| {
                    for expr in shared {
                        batch.columns.push(expr.evaluate(&batch, cx)?);
                    }
                    next(project(exprs, &batch, cx)?)
                }),
                driver,
            ),
            Operator::Expand { input, copies } => self.produce(
                input,
                downstream.behind(&|batch, cx, next| {
                    for exprs in copies {
                        if next(project(exprs, &batch, cx)?)? == Flow::Stop {
                            return Ok(Flow::Stop);
                        }
                    }
                    Ok(Flow::Continue)
                }),
                driver,
            ),
            Operator::Explode(spec) => self.produce(
                &spec.input,
                downstream.behind(&|batch, _, next| explode(spec, &batch, batch_rows, next)),
                driver,
            ),
            Operator::Join(join) => self.join(join, node, downstream, driver),
            Operator::Union(inputs) => inputs.iter().try_for_each(|input| self.produce(input, downstream, driver)),
        })
    }

    fn join(&self, join: &Join, node: &Node, downstream: Downstream<'_>, driver: &mut Driver<'_>) -> Result<()> {
        let stream =
            |downstream: Downstream<'_>, driver: &mut Driver<'_>| self.produce(&join.probe, downstream, driver);
        match self.results.get(&join.table) {
            Some(SinkResult::Table(table)) => self.probe(join, node, table, &stream, downstream, driver),
            Some(SinkResult::Partitioned(table)) if PartitionedTable::can_serve(join) => {
                table.for_each_part(self, join, |table, rows| {
                    self.probe(
                        join,
                        node,
                        table,
                        &|downstream, driver| driver.feed(rows, downstream),
                        downstream,
                        driver,
                    )
                })
            }
            Some(SinkResult::Partitioned(table)) => {
                self.probe(join, node, &table.load_whole(self.runtime)?, &stream, downstream, driver)
            }
            _ => Err(Error::internal("A join table is used before it is built.")),
        }
    }

    fn probe(
        &self,
        join: &Join,
        node: &Node,
        table: &JoinTable,
        feed: &dyn Fn(Downstream<'_>, &mut Driver<'_>) -> Result<()>,
        downstream: Downstream<'_>,
        driver: &mut Driver<'_>,
    ) -> Result<()> {
        let probe = Probe::new(join, table, self.runtime.batch_rows);
        if !probe.ignores_its_input() && !driver.is_satisfied() {
            let stage: Stage<'_> = &|batch, cx, next| probe.push(batch, cx, next).map_err(|error| error.at(node.span));
            feed(downstream.behind(stage), driver)?;
        }
        match probe.table_rows() {
            Some(rows) if !driver.is_satisfied() => driver.feed(&Rows::unreserved(self, rows), downstream),
            _ => Ok(()),
        }
    }

    fn recursion(
        &self,
        seed: PipelineId,
        step: &[Pipeline],
        max_rounds: u32,
        downstream: Downstream<'_>,
        driver: &mut Driver<'_>,
    ) -> Result<()> {
        let mut round = self.clone();
        for _ in 0..max_rounds {
            driver.feed(round.rows(seed)?, downstream)?;
            if round.rows(seed)?.count() == 0 || driver.is_satisfied() {
                return Ok(());
            }
            step.iter().try_for_each(|pipeline| round.run(pipeline))?;
            let latest = step.last().and_then(|last| round.results.remove(&last.id));
            round.results.extend(latest.map(|rows| (seed, rows)));
            round.cx.morsel += 1; // Spark shifts the seeds of `rand` and its like by one in each round.
        }
        if round.rows(seed)?.count() == 0 {
            return Ok(());
        }
        let message = format!("The recursive query still gives rows after {max_rounds} levels.");
        Err(Error::new("RECURSION_LEVEL_LIMIT_EXCEEDED", message)
            .with_help("Raise the limit with MAX RECURSION LEVEL."))
    }
}

fn project(exprs: &[Expr], batch: &Batch, cx: &Context) -> Result<Batch> {
    Ok(Batch::new(Expr::evaluate_all(exprs, batch, cx)?, batch.rows))
}

fn values(rows: &[Vec<Expr>], types: &[DataType], cx: &Context) -> Result<Batch> {
    let one_row = Batch::new(Vec::new(), 1);
    let column = |(position, data_type): (usize, &DataType)| {
        let cell = |(row, first_row): (&Vec<Expr>, u64)| {
            Ok(row[position].evaluate(&one_row, &Context { first_row, ..cx.clone() })?.flatten())
        };
        concat(&rows.iter().zip(0..).map(cell).collect::<Result<Vec<_>>>()?, data_type).map(Vector::Flat)
    };
    Ok(Batch::new(types.iter().enumerate().map(column).collect::<Result<_>>()?, rows.len()))
}

/// Visits the pipelines whose results `node` uses.
fn each_dependency(node: &Node, visit: &mut dyn FnMut(PipelineId)) {
    match &*node.operator {
        Operator::Scan(scan) => scan.join_filters.iter().for_each(|filter| visit(filter.table)),
        Operator::Read(id) | Operator::Join(Join { table: id, .. }) => visit(*id),
        Operator::Recursion { seed, step, .. } => {
            visit(*seed);
            step.iter().for_each(|pipeline| each_dependency(&pipeline.input, visit));
        }
        _ => {}
    }
    recurse(|| node.inputs().iter().for_each(|input| each_dependency(input, visit)));
}

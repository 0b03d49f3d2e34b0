//! Each operator against a plain twin that works on boxed values, over seeded random columns in every encoding.

mod comparisons;
mod grouping;
mod joins;
mod ordering;

use std::cmp::Ordering;
use std::sync::Arc;

use arrow_array::UInt32Array;
use fastrand::Rng;
use firesteel_diagnostic::Span;
use firesteel_physical::{MemoryTable, Node, Operator, Pipeline, PipelineId, Plan, Scan, Sink};
use firesteel_types::{DataType, Field, Fields, Value};
use firesteel_vector::{Batch, Vector, array_of_values, value_at};

use crate::memory::Budget;
use crate::{Config, Runtime};

type Row = Vec<Value>;

fn random_type(random: &mut Rng) -> DataType {
    use DataType::{Boolean, Byte, Double, Int, Long, String};
    let types = [
        Int,
        Int,
        Long,
        Long,
        String,
        String,
        Byte,
        Boolean,
        Double,
        DataType::decimal(30, 2),
        DataType::array(Int, true),
    ];
    random.choice(types).unwrap()
}

/// One of about `distinct` values, which for an odd `distinct` lie far apart.
fn random_value(random: &mut Rng, data_type: &DataType, distinct: i64) -> Value {
    let small = random.i64(0..distinct) - distinct / 3;
    let spread = |factor: i64| if distinct % 2 == 1 { small.wrapping_mul(factor) } else { small };
    match data_type {
        _ if distinct % 3 != 0 && random.u8(..10) == 0 => Value::Null,
        DataType::Boolean => Value::Boolean(small % 2 == 0),
        DataType::Byte => Value::Int((small as i8).into()),
        DataType::Int => Value::Int((spread(104_729) as i32).into()),
        DataType::Long => Value::Int(spread(0x1234_5678_9abc_def1)),
        DataType::Double => Value::Float(if small == 1 { f64::NAN } else { small as f64 / 4.0 }),
        DataType::Decimal(_) => Value::Decimal(i128::from(spread(1 << 40)) * i128::from(spread(1 << 20))),
        DataType::Array(array) => {
            Value::Array((0..small.rem_euclid(3)).map(|_| random_value(random, &array.element, 4)).collect())
        }
        _ => format!(
            "{}{small}{}",
            "prefix ".repeat(small.rem_euclid(4) as usize),
            "\0".repeat(small.rem_euclid(2) as usize)
        )
        .as_str()
        .into(),
    }
}

fn random_rows(random: &mut Rng, types: &[DataType], count: usize, distinct: i64) -> Vec<Row> {
    (0..count).map(|_| types.iter().map(|data_type| random_value(random, data_type, distinct)).collect()).collect()
}

fn random_encoding(random: &mut Rng, values: &[&Value], data_type: &DataType) -> Vector {
    let narrow = |value: &&Value| match value {
        Value::Decimal(digits) => i64::try_from(*digits).ok().map(Some),
        _ => value.is_null().then_some(None),
    };
    match (random.u8(..3), data_type) {
        (0, DataType::Decimal(_)) if values.iter().all(|value| narrow(value).is_some()) => {
            Vector::Narrow(values.iter().map(|value| narrow(value).unwrap()).collect())
        }
        (1, _) if !values.is_empty() && values.iter().all(|value| *value == values[0]) => {
            Vector::constant(values[0], data_type, values.len())
        }
        (1, _) => {
            let mut entries: Vec<&Value> = Vec::new();
            let mut code = |value| {
                entries.iter().position(|entry| *entry == value).unwrap_or_else(|| {
                    entries.push(value);
                    entries.len() - 1
                })
            };
            let codes: UInt32Array =
                values.iter().map(|&value| (!value.is_null()).then(|| code(value) as u32)).collect();
            Vector::Dictionary { values: array_of_values(&entries, data_type), codes }
        }
        _ => Vector::Flat(array_of_values(&[&[&Value::Null], values].concat(), data_type).slice(1, values.len())),
    }
}

fn batch_of(random: &mut Rng, rows: &[Row], types: &[DataType]) -> Batch {
    let column = |(position, data_type)| {
        random_encoding(random, &rows.iter().map(|row: &Row| &row[position]).collect::<Vec<_>>(), data_type)
    };
    Batch::new(types.iter().enumerate().map(column).collect(), rows.len())
}

fn rows_of(batch: &Batch, types: &[DataType]) -> Vec<Row> {
    let arrays: Vec<_> = batch.columns.iter().map(Vector::flatten).collect();
    (0..batch.rows)
        .map(|row| arrays.iter().zip(types).map(|(array, data_type)| value_at(array, row, data_type)).collect())
        .collect()
}

fn fields(types: &[DataType]) -> Fields {
    types.iter().map(|data_type| Field::new("", data_type.clone(), true)).collect()
}

fn node(operator: Operator, types: &[DataType]) -> Node {
    Node { operator: Box::new(operator), fields: fields(types), ordered: false, span: Span::NONE }
}

fn scan(random: &mut Rng, rows: &[Row], types: &[DataType]) -> Node {
    let batches = rows.chunks(random.usize(1..300)).map(|rows| batch_of(random, rows, types)).collect();
    let (table, columns) = (Arc::new(MemoryTable::new(fields(types), batches)), (0..types.len()).collect());
    node(
        Operator::Scan(Scan { table, name: "t".into(), columns, filters: Vec::new(), join_filters: Vec::new() }),
        types,
    )
}

const FIRST: PipelineId = PipelineId(0);

/// Runs `input` into `sink`, and then `result`: in memory, and again with all that can spill on disk.
fn run(input: Node, sink: Sink, result: Node) -> Vec<Row> {
    let (types, keeps_order) = (result.types(), matches!(sink, Sink::Sort { .. } | Sink::Collect { .. }));
    let plan = Plan { pipelines: vec![Pipeline { id: FIRST, fields: input.fields.clone(), input, sink }], result };
    let [held, spilled] = [usize::MAX, 0].map(|planned| {
        let config = Config { threads: 3, batch_rows: 257, ..Config::default() };
        let runtime = Runtime { budget: Arc::new(Budget::planning_for(planned, usize::MAX)), ..Runtime::new(config) };
        runtime.collect(&plan).unwrap().iter().flat_map(|batch| rows_of(batch, &types)).collect::<Vec<_>>()
    });
    let comparable = |rows: &[Row]| format!("{:?}", if keeps_order { rows.to_vec() } else { in_order(rows.to_vec()) });
    assert!(comparable(&held) == comparable(&spilled), "spilling changes the rows");
    held
}

/// Spark's ascending order, with null first.
fn order(a: &Value, b: &Value) -> Ordering {
    match (a, b) {
        (Value::Array(a), Value::Array(b)) => order_rows(a, b),
        _ => a.compare(b).unwrap_or(b.is_null().cmp(&a.is_null())),
    }
}

fn order_rows(a: &[Value], b: &[Value]) -> Ordering {
    a.iter().zip(b).map(|(a, b)| order(a, b)).find(|order| order.is_ne()).unwrap_or(a.len().cmp(&b.len()))
}

fn in_order(mut rows: Vec<Row>) -> Vec<Row> {
    rows.sort_by(|a, b| order_rows(a, b));
    rows
}

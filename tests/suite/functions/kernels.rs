//! The kernels that have a fast path over long batches, against the row-by-row logic that a single constant takes.

use firesteel::{DataType, Value};
use firesteel_aggregates::{AggregateOptions, bind_aggregate};
use firesteel_expr::{Context, Groups, RowErrors};
use firesteel_functions::{Argument, bind};
use firesteel_types::Settings;
use firesteel_vector::{Batch, Vector, array_of_values};

use super::encodings::kernels_of;

const ROWS: usize = 300;

/// Numbers of up to `bits` bits, a tenth of them null if `nulls`.
fn numbers(random: &mut fastrand::Rng, of: &DataType, bits: u32, nulls: bool) -> Vec<Value> {
    let number = |_| match (random.i64(..) >> (64 - bits), of) {
        _ if nulls && random.u8(..10) == 0 => Value::Null,
        (digits, DataType::Decimal(of)) => Value::Decimal(i128::from(digits) % 10i128.pow(of.precision.into())),
        (whole, DataType::Int) => Value::Int((whole as i32).into()),
        (whole, DataType::Double) => Value::Float(whole as f64 / 8.0),
        (whole, DataType::String) => whole.to_string().as_str().into(),
        (whole, _) => Value::Int(whole),
    };
    (0..ROWS).map(number).collect()
}

fn column(values: &[Value], of: &DataType) -> Vector {
    Vector::Flat(array_of_values(&values.iter().collect::<Vec<_>>(), of))
}

fn values(vector: &Vector, of: &DataType) -> Vec<Value> {
    (0..vector.len()).map(|row| vector.value(row, of)).collect()
}

#[test]
fn arithmetic_in_lanes_matches_rows() {
    use DataType::{Double, Int, Long};
    let (mut random, cx) = (fastrand::Rng::with_seed(1), Context { errors: RowErrors::Null, ..Context::default() });
    let decimals = [(15, 2), (18, 0), (30, 4), (38, 10)].map(|(precision, scale)| DataType::decimal(precision, scale));
    let mixed = decimals.iter().flat_map(|a| decimals.iter().map(|b| [a.clone(), b.clone()]));
    for types in [Int, Long, Double].map(|of| [of.clone(), of]).into_iter().chain(mixed) {
        for (name, bits) in
            ["+", "-", "*", "/"].into_iter().flat_map(|name| [4, 16, 31, 33, 63, 64].map(|bits| (name, bits)))
        {
            let mut settings = Settings::default();
            settings.set(Settings::ANSI, random.bool().to_string());
            let term = bind(name, &types.clone().map(|of| Argument::new(of, true)), &settings).unwrap().term;
            let expr = kernels_of(&term).unwrap();
            let operands = [0, 1].map(|side| numbers(&mut random, &types[side], bits, bits % 2 == 0));
            let mut columns = [0, 1].map(|side| column(&operands[side], &types[side])).to_vec();
            if let Some(side) = random.choice([None, Some(0), Some(1)]).flatten() {
                columns[side] = Vector::constant(&operands[side][0], &types[side], ROWS);
            }
            let evaluate = |columns: Vec<Vector>, rows| {
                values(&expr.evaluate(&Batch::new(columns, rows), &cx).unwrap(), &term.data_type)
            };
            let alone = |row| {
                evaluate(
                    columns.iter().zip(&types).map(|(all, of)| Vector::constant(&all.value(row, of), of, 1)).collect(),
                    1,
                )
            };
            let sampled: Vec<_> = evaluate(columns.clone(), ROWS).into_iter().step_by(7).collect();
            assert_eq!(
                sampled,
                (0..ROWS).step_by(7).flat_map(alone).collect::<Vec<_>>(),
                "{types:?} {name} of {bits} bits"
            );
        }
    }
}

fn plain_like(text: &[char], pattern: &[char]) -> bool {
    match pattern {
        [] => text.is_empty(),
        ['%', rest @ ..] => (0..=text.len()).any(|skipped| plain_like(&text[skipped..], rest)),
        [wanted, rest @ ..] => {
            text.first().is_some_and(|first| first == wanted || *wanted == '_') && plain_like(&text[1..], rest)
        }
    }
}

#[test]
fn like_matches_a_plain_matcher() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut word = |letters: &[char], longest| {
        (0..random.usize(..longest)).map(|_| letters[random.usize(..letters.len())]).collect::<Vec<_>>()
    };
    let texts: Vec<_> = (0..ROWS).map(|_| word(&['a', 'b', 'c', 'é'], 40)).collect();
    let as_value = |chars: &[char]| Value::from(chars.iter().collect::<String>());
    let batch =
        Batch::new(vec![column(&texts.iter().map(|text| as_value(text)).collect::<Vec<_>>(), &DataType::String)], ROWS);
    for round in 0..150 {
        let middle = word(&['a', 'b', 'c', 'é', 'a', 'b', '%', if round % 5 == 0 { '_' } else { 'c' }], 7);
        let pattern = [&['%'][..round % 2], &middle, &['%'][..usize::from(round % 3 > 0)]].concat();
        let arguments =
            [Argument::new(DataType::String, false), Argument::literal(as_value(&pattern), DataType::String)];
        let expr = kernels_of(&bind("like", &arguments, &Settings::default()).unwrap().term).unwrap();
        let columns = vec![batch.columns[0].clone(), Vector::constant(&as_value(&pattern), &DataType::String, ROWS)];
        let found = expr.test(&Batch::new(columns, ROWS), &Context::default()).unwrap();
        assert!(found.iter().eq(texts.iter().map(|text| plain_like(text, &pattern))), "{pattern:?}");
    }
}

/// Whole batches, and merged states, and frames, each against one row at a time.
#[test]
fn accumulators_match_one_row_at_a_time() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut settings = Settings::default();
    settings.set(Settings::ANSI, "false");
    let types = [
        DataType::Int,
        DataType::Long,
        DataType::Double,
        DataType::decimal(7, 2),
        DataType::decimal(25, 2),
        DataType::String,
    ];
    for name in
        ["count", "sum", "avg", "min", "max", "first", "last", "collect_list", "median", "approx_count_distinct"]
    {
        for (of, groups) in types.iter().flat_map(|of| [1, 3, 20, 100].map(|groups| (of, groups))) {
            let bound =
                bind_aggregate(name, &[Argument::new(of.clone(), true)], &AggregateOptions::default(), &settings)
                    .unwrap();
            let (kernel, of) = (&bound.function.kernel, &bound.args[0].data_type);
            let bits = if *of == DataType::Double || random.bool() { 20 } else { 64 };
            let input = column(&numbers(&mut random, of, bits, groups != 3), of);
            let ids: Vec<u32> = (0..ROWS).map(|_| random.u32(..groups as u32)).collect();
            let accumulate = |rows: std::ops::Range<usize>, step: usize, ids: &[u32]| {
                let mut accumulator = kernel.accumulator();
                for start in rows.step_by(step) {
                    accumulator
                        .update(Groups { ids: &ids[start..start + step], count: groups }, &[input.slice(start, step)])
                        .unwrap();
                }
                accumulator
            };
            let results = |accumulator: Box<dyn firesteel_expr::Accumulator>| {
                values(&accumulator.finish(groups).unwrap(), &bound.data_type)
            };
            let expected = results(accumulate(0..ROWS, 1, &ids));
            assert_eq!(results(accumulate(0..ROWS, ROWS, &ids)), expected, "{name} of {of} in {groups} groups");
            let (mut merged, each): (_, Vec<u32>) = (kernel.accumulator(), (0..groups as u32).collect());
            for half in [0..ROWS / 2, ROWS / 2..ROWS] {
                merged
                    .merge(
                        Groups { ids: &each, count: groups },
                        &accumulate(half, ROWS / 2, &ids).into_state(groups).unwrap(),
                    )
                    .unwrap();
            }
            assert_eq!(results(merged), expected, "{name} of {of}, merged");
            let frames = [0..0, 0..1, 0..9, 4..9, 9..9, 12..40, 39..41];
            if let Some(found) = kernel.over_frames(&[input.flatten()], &frames) {
                let alone = |frame: std::ops::Range<u32>| {
                    results(accumulate(frame.start as usize..frame.end as usize, 1, &[0; ROWS])).remove(0)
                };
                assert_eq!(values(&found.unwrap(), &bound.data_type), frames.map(alone), "{name} of {of}, over frames");
            }
        }
    }
}

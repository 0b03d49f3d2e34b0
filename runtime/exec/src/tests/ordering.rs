use firesteel_diagnostic::Result;
use firesteel_expr::{Accumulator, AggregateFunction, AggregateKernel, Groups};
use firesteel_physical::{Frame, FrameBound, SortKey, Window, WindowCall, WindowFunction};
use firesteel_vector::SortOrder;

use super::*;

#[test]
fn sorts_and_top_n_match_a_stable_sort() {
    for seed in 0..120 {
        let random = &mut Rng::with_seed(seed);
        let types: Vec<_> = (0..4).map(|_| random_type(random)).collect();
        let (count, distinct) = (if seed < 3 { 20_000 } else { random.usize(..300) }, random.i64(1..40));
        let mut rows = random_rows(random, &types, count, distinct);
        let key =
            |column| SortKey { column, order: SortOrder { descending: random.bool(), nulls_first: random.bool() } };
        let keys: Vec<_> = (0..1 + seed as usize % 3).map(key).collect();
        let limit = (seed % 2 == 1).then(|| random.u64(..50));
        let sorted = run(
            scan(random, &rows, &types),
            Sink::Sort { keys: keys.clone(), limit },
            node(Operator::Read(FIRST), &types),
        );

        let by_key = |a: &Value, b: &Value, wanted: SortOrder| {
            let reverse = if a.is_null() || b.is_null() { !wanted.nulls_first } else { wanted.descending };
            if reverse { order(b, a) } else { order(a, b) }
        };
        rows.sort_by(|a, b| {
            keys.iter()
                .fold(Ordering::Equal, |order, key| order.then(by_key(&a[key.column], &b[key.column], key.order)))
        });
        rows.truncate(limit.map_or(usize::MAX, |limit| limit as usize));
        assert_eq!(sorted, rows, "seed {seed}");
    }
}

/// Joins strings end to end, which shows both which rows it saw and their order.
#[derive(Default)]
struct Concatenation(Vec<String>);

impl AggregateKernel for Concatenation {
    fn state_types(&self) -> Vec<DataType> {
        vec![DataType::String]
    }

    fn accumulator(&self) -> Box<dyn Accumulator> {
        Box::<Self>::default()
    }
}

impl Accumulator for Concatenation {
    fn update(&mut self, groups: Groups<'_>, args: &[Vector]) -> Result<()> {
        self.0.resize(groups.count, String::new());
        for (&id, row) in
            groups.ids.iter().zip(rows_of(&Batch::new(args.to_vec(), groups.ids.len()), &[DataType::String]))
        {
            self.0[id as usize] += row[0].as_str().unwrap_or_default();
        }
        Ok(())
    }

    fn merge(&mut self, groups: Groups<'_>, state: &[Vector]) -> Result<()> {
        self.update(groups, state)
    }

    fn into_state(self: Box<Self>, count: usize) -> Result<Vec<Vector>> {
        Ok(vec![self.finish(count)?])
    }

    fn finish(mut self: Box<Self>, count: usize) -> Result<Vector> {
        self.0.resize(count, String::new());
        Ok(Vector::flat(arrow_array::StringViewArray::from_iter_values(self.0)))
    }

    fn memory(&self) -> usize {
        0
    }
}

#[test]
fn frames_match_a_loop_over_each_row() {
    let types = [DataType::Int, DataType::Int, DataType::String, DataType::String];
    for seed in 0..12 {
        let random = &mut Rng::with_seed(seed);
        let rows: Vec<Row> = (0..700)
            .map(|row| vec![Value::Int(row / 600), Value::Int(row), random.alphanumeric().to_string().as_str().into()])
            .collect();
        let (start, len) = (random.i64(-400..50), random.i64(-2..500));
        let kernel = Arc::new(Concatenation::default());
        let function =
            Arc::new(AggregateFunction { name: "concatenation", variant: "".into(), order_sensitive: true, kernel });
        let frame = Frame { start: FrameBound::Rows(start), end: FrameBound::Rows(start + len) };
        let call = WindowCall {
            function: WindowFunction::Aggregate(function),
            args: vec![2],
            filter: None,
            frame,
            data_type: DataType::String,
        };
        let window = Window {
            partition: vec![0],
            order: vec![SortKey { column: 1, order: SortOrder::ASCENDING }],
            calls: vec![call],
            top: None,
        };
        let mut shuffled = rows.clone();
        random.shuffle(&mut shuffled);
        let computed =
            run(scan(random, &shuffled, &types[..3]), Sink::Window(window), node(Operator::Read(FIRST), &types));

        let expected = rows.iter().zip(0..).map(|(row, position)| {
            let frame =
                (position + start..=position + start + len).filter_map(|other| rows.get(usize::try_from(other).ok()?));
            let text: String = frame.filter(|other| other[0] == row[0]).filter_map(|other| other[2].as_str()).collect();
            [&row[..], &[text.as_str().into()]].concat()
        });
        assert_eq!(in_order(computed), expected.collect::<Vec<_>>(), "seed {seed}");
    }
}

#[test]
fn leaving_out_low_ranks_keeps_the_high_ones() {
    for seed in 0..60 {
        let random = &mut Rng::with_seed(seed);
        let types = [DataType::Byte, random_type(random), DataType::Int];
        let rows = random_rows(random, &types, 1500, 5 + seed as i64);
        let (top, order) = (random.u32(1..9), SortOrder { descending: random.bool(), nulls_first: random.bool() });
        let frame = Frame { start: FrameBound::Unbounded, end: FrameBound::Peers };
        let call =
            WindowCall { function: WindowFunction::Rank, args: vec![], filter: None, frame, data_type: DataType::Int };
        let mut leaders = |hint| {
            let window = Window {
                partition: vec![0],
                order: vec![SortKey { column: 1, order }],
                calls: vec![call.clone()],
                top: hint,
            };
            let result = node(Operator::Read(FIRST), &[&types[..], &[DataType::Int]].concat());
            let mut ranked = run(scan(random, &rows, &types), Sink::Window(window), result);
            ranked.retain(|row| row[3].as_int().unwrap() <= top.into());
            in_order(ranked)
        };
        assert_eq!(leaders(Some(top)), leaders(None), "seed {seed}");
    }
}

use firesteel_expr::{CompareOp, Context, Expr, InSet};

use super::*;

fn evaluate(expr: &Expr, batch: &Batch, data_type: &DataType) -> Vec<Value> {
    let result = Batch::new(vec![expr.evaluate(batch, &Context::default()).unwrap()], batch.rows);
    rows_of(&result, std::slice::from_ref(data_type)).concat()
}

#[test]
fn comparisons_match_the_order_of_values() {
    use CompareOp::*;
    for seed in 0..150 {
        let random = &mut Rng::with_seed(seed);
        let types = vec![random_type(random); 2];
        let mut rows = random_rows(random, &types, 150, 1 + seed as i64 % 14);
        if seed % 3 == 0 {
            let constant = rows[0][1].clone();
            rows.iter_mut().for_each(|row| row[1] = constant.clone());
        }
        let batch = batch_of(random, &rows, &types);
        for op in [Eq, NotEq, Less, LessEq, Greater, GreaterEq, NullSafeEq] {
            let expected = rows.iter().map(|row| match (op, order(&row[0], &row[1])) {
                (NullSafeEq, order) => Value::Boolean(order.is_eq()),
                _ if row.iter().any(Value::is_null) => Value::Null,
                (Eq | NotEq, order) => Value::Boolean(order.is_eq() == (op == Eq)),
                (Less | GreaterEq, order) => Value::Boolean(order.is_lt() == (op == Less)),
                (_, order) => Value::Boolean(order.is_gt() == (op == Greater)),
            });
            let expr = Expr::Compare { op, operands: Box::new([Expr::Column(0), Expr::Column(1)]) };
            assert_eq!(
                evaluate(&expr, &batch, &DataType::Boolean),
                expected.collect::<Vec<_>>(),
                "seed {seed}, {op:?}"
            );
        }

        let list: Vec<_> = rows.iter().take(seed as usize % 20 + 1).map(|row| row[1].clone()).collect();
        let expected = rows.iter().map(|row| match list.contains(&row[0]) {
            found if row[0].is_null() || !found && list.contains(&Value::Null) => Value::Null,
            found => Value::Boolean(found),
        });
        let expr =
            Expr::In { operand: Box::new(Expr::Column(0)), set: Arc::new(InSet::new(list.clone(), types[0].clone())) };
        assert_eq!(evaluate(&expr, &batch, &DataType::Boolean), expected.collect::<Vec<_>>(), "seed {seed}, IN");
    }
}

#[test]
fn conditionals_match_three_valued_logic() {
    for seed in 0..100 {
        let random = &mut Rng::with_seed(seed);
        let result = random_type(random);
        let types = [vec![DataType::Boolean; 5], vec![result.clone(); 3]].concat();
        let rows = random_rows(random, &types, 200, 1 + seed as i64 % 8);
        let (batch, column) = (batch_of(random, &rows, &types), Expr::Column);
        let check = |expr: Expr, data_type: &DataType, twin: &dyn Fn(&Row) -> Value| {
            assert_eq!(evaluate(&expr, &batch, data_type), rows.iter().map(twin).collect::<Vec<_>>(), "seed {seed}");
        };
        let connective = |row: &Row, decisive: bool| match &row[..5] {
            values if values.contains(&Value::Boolean(decisive)) => Value::Boolean(decisive),
            values if values.contains(&Value::Null) => Value::Null,
            _ => Value::Boolean(!decisive),
        };
        check(Expr::And((0..5).map(column).collect()), &DataType::Boolean, &|row| connective(row, false));
        check(Expr::Or((0..5).map(column).collect()), &DataType::Boolean, &|row| connective(row, true));
        check(Expr::Coalesce((5..8).map(column).collect()), &result, &|row| {
            row[5..].iter().find(|value| !value.is_null()).cloned().unwrap_or(Value::Null)
        });
        let branches = vec![(column(0), column(5)), (column(1), Expr::literal(rows[0][6].clone(), result.clone()))];
        check(Expr::Case { branches, otherwise: Box::new(column(7)) }, &result, &|row| match (
            row[0].as_bool(),
            row[1].as_bool(),
        ) {
            (Some(true), _) => row[5].clone(),
            (_, Some(true)) => rows[0][6].clone(),
            _ => row[7].clone(),
        });
    }
}

#[test]
fn remembered_results_follow_the_dictionary_and_the_constant() {
    let random = &mut Rng::with_seed(3);
    let remembering = Context { memo: Some(Arc::default()), ..Context::default() };
    let less = Expr::Compare { op: CompareOp::Less, operands: Box::new([Expr::Column(0), Expr::Column(1)]) };
    for _ in 0..10 {
        let entries = random_rows(random, &[DataType::String], 200, 100).concat();
        let values = array_of_values(&entries.iter().collect::<Vec<_>>(), &DataType::String);
        for bound in &entries[..3] {
            let bound = Vector::constant(bound, &DataType::String, 40);
            for _ in 0..6 {
                let codes = (0..40).map(|_| random.bool().then(|| random.u32(..200))).collect();
                let batch = Batch::new(vec![Vector::Dictionary { values: values.clone(), codes }, bound.clone()], 40);
                assert_eq!(less.test(&batch, &remembering).unwrap(), less.test(&batch, &Context::default()).unwrap());
            }
        }
    }
}

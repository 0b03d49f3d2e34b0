use firesteel_expr::{CompareOp, Expr};
use firesteel_physical::{Join, JoinFilter, JoinKey, JoinKind, Membership};

use super::*;

/// Each side has its keys, then one INT that the condition compares.
#[test]
fn every_kind_of_join_matches_nested_loops() {
    use JoinKind::*;
    let outer = |probe, table| Outer { probe, table };
    let kinds = [
        Inner,
        outer(true, false),
        outer(false, true),
        outer(true, true),
        ProbeMatching(true),
        ProbeMatching(false),
        TableMatching(true),
        TableMatching(false),
        Mark(Membership::Exists),
        TableMark,
    ];
    for seed in 0..400 {
        let random = &mut Rng::with_seed(seed);
        let (kind, keys) = (kinds[seed as usize % kinds.len()].clone(), random.usize(..3));
        let types: Vec<_> = (0..keys).map(|_| random_type(random)).chain([DataType::Int]).collect();
        let (width, distinct, null_safe, has_condition) =
            (types.len(), random.i64(2..200), random.u8(..4) == 0, random.bool());
        let (probe_count, table_count) = (random.usize(..60), random.usize(..25));
        let (probe, table) =
            (random_rows(random, &types, probe_count, distinct), random_rows(random, &types, table_count, distinct));

        let is_pair = |a: &Row, b: &Row| {
            let passes = !has_condition || a[keys].compare(&b[keys]) == Some(Ordering::Less);
            passes && (0..keys).all(|key| a[key] == b[key] && (null_safe || !a[key].is_null()))
        };
        let probe_has = |row: &Row| table.iter().any(|other| is_pair(row, other));
        let table_has = |row: &Row| probe.iter().any(|other| is_pair(other, row));
        let nulls = vec![Value::Null; width];
        let (output, expected): (Vec<usize>, Vec<Row>) = match kind {
            ProbeMatching(wanted) => {
                ((0..width).collect(), probe.iter().filter(|row| probe_has(row) == wanted).cloned().collect())
            }
            TableMatching(wanted) => {
                ((width..2 * width).collect(), table.iter().filter(|row| table_has(row) == wanted).cloned().collect())
            }
            Mark(_) => (
                vec![0, 2 * width],
                probe.iter().map(|row| vec![row[0].clone(), Value::Boolean(probe_has(row))]).collect(),
            ),
            TableMark => (
                vec![width, 2 * width],
                table.iter().map(|row| vec![row[0].clone(), Value::Boolean(table_has(row))]).collect(),
            ),
            _ => {
                let mut pairs: Vec<_> = probe
                    .iter()
                    .flat_map(|a| table.iter().map(move |b| (a, b)))
                    .filter(|(a, b)| is_pair(a, b))
                    .collect();
                pairs.extend(
                    probe
                        .iter()
                        .filter(|row| matches!(kind, Outer { probe: true, .. }) && !probe_has(row))
                        .map(|row| (row, &nulls)),
                );
                pairs.extend(
                    table
                        .iter()
                        .filter(|row| matches!(kind, Outer { table: true, .. }) && !table_has(row))
                        .map(|row| (&nulls, row)),
                );
                ((0..2 * width).collect(), pairs.into_iter().map(|(a, b)| [&a[..], b].concat()).collect())
            }
        };

        let mut probe = scan(random, &probe, &types);
        let needs_partner = !matches!(kind, Outer { probe: true, .. } | ProbeMatching(false) | Mark(_));
        if let Operator::Scan(scan) = &mut *probe.operator
            && needs_partner
            && !null_safe
        {
            scan.join_filters = (0..keys).map(|key| JoinFilter { table: FIRST, key, column: key }).collect();
        }
        let operands = Box::new([Expr::Column(keys), Expr::Column(width + keys)]);
        let condition = has_condition.then_some(Expr::Compare { op: CompareOp::Less, operands });
        let all_types = [&types[..], &types, &[DataType::Boolean]].concat();
        let output_types: Vec<_> = output.iter().map(|&position| all_types[position].clone()).collect();
        let join = Join { probe, table: FIRST, kind, keys: (0..keys).collect(), condition, output };
        let sink = Sink::JoinTable { keys: (0..keys).map(|column| JoinKey { column, null_safe }).collect() };
        let joined = run(scan(random, &table, &types), sink, node(Operator::Join(join), &output_types));
        assert_eq!(in_order(joined), in_order(expected), "seed {seed}");
    }
}

use std::collections::{HashMap, HashSet};

use firesteel_physical::{Aggregate, Phase};

use super::*;
use crate::keys::{KeyTable, NOT_FOUND};

#[test]
fn keys_are_numbered_in_order_of_first_appearance() {
    for seed in 0..200 {
        let random = &mut Rng::with_seed(seed);
        let types: Vec<_> = (0..random.usize(1..4)).map(|_| random_type(random)).collect();
        let (mut table, mut twin) = (KeyTable::new(&types), HashMap::new());
        // The values spread out as batches go by, so that the packing has to widen.
        for round in 1..8 {
            let rows = random_rows(random, &types, 60, 1 + seed as i64 % 6 + 6 * round * round * (seed as i64 % 5));
            let batch = batch_of(random, &rows, &types);
            let known: Vec<u32> = rows.iter().map(|row| twin.get(row).copied().unwrap_or(NOT_FOUND)).collect();
            if round > 1 {
                assert_eq!(table.find(&batch.columns, batch.rows), known, "seed {seed}");
            }
            let number = |row: Row| {
                let next = twin.len() as u32;
                *twin.entry(row).or_insert(next)
            };
            assert_eq!(
                table.insert(&batch.columns, batch.rows).0,
                rows.into_iter().map(number).collect::<Vec<_>>(),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn many_groups_survive_partitioning() {
    let (random, types) = (&mut Rng::with_seed(1), [DataType::Long, DataType::Boolean]);
    let rows = random_rows(random, &types, 90_000, 70_001);
    let sink = Sink::Aggregate(Aggregate { keys: vec![0, 1], calls: Vec::new(), phase: Phase::Whole });
    let groups = run(scan(random, &rows, &types), sink, node(Operator::Read(FIRST), &types));
    let distinct: HashSet<_> = rows.into_iter().collect();
    assert_eq!(groups.len(), distinct.len());
    assert_eq!(groups.into_iter().collect::<HashSet<_>>(), distinct);
}

#[test]
fn a_result_past_the_memory_limit_is_refused() {
    let (random, types) = (&mut Rng::with_seed(2), [DataType::Long]);
    let rows = random_rows(random, &types, 5_000, 5_001);
    let (input, sink) = (
        scan(random, &rows, &types),
        Sink::Aggregate(Aggregate { keys: vec![0], calls: Vec::new(), phase: Phase::Whole }),
    );
    let pipelines = vec![Pipeline { id: FIRST, input, sink, fields: fields(&types) }];
    let plan = Plan { pipelines, result: node(Operator::Read(FIRST), &types) };
    let run = |memory| Runtime::new(Config { memory, ..Config::default() }).collect(&plan);
    assert_eq!(run(10_000).unwrap_err().class(), "UNABLE_TO_ACQUIRE_MEMORY");
    assert!(run(10_000_000).is_ok());
}

//! What lasts from one process to the next, however the first one ends.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::process::{firesteel, folder_with};

fn rows(folder: impl AsRef<Path>, sql: &str) -> String {
    let finished = firesteel(folder, &["run", "--format", "tsv", "-e", sql]);
    assert_eq!(finished.status, 0, "{sql}: {}", finished.err);
    finished.out
}

#[test]
fn tables_views_and_functions_last_and_can_be_moved() {
    let folder = folder_with(&[("first/outside/numbers.csv", "7\n")]);
    let (first, second) = (folder.path().join("first"), folder.path().join("second"));
    let definitions = "
        CREATE DATABASE shop; USE shop;
        CREATE TABLE orders (id INT, code CHAR(3) DEFAULT 'ab', day DATE) USING orc PARTITIONED BY (day);
        INSERT INTO orders (id, day) VALUES (1, DATE '2026-01-31');
        CREATE TABLE numbers (n INT) USING csv LOCATION 'outside';
        CREATE FUNCTION twice(x INT, times INT DEFAULT 2) RETURN x * times;
        CREATE VIEW doubled AS SELECT twice(id) AS id, code, day FROM orders;
        CREATE TEMPORARY VIEW fleeting AS SELECT 1";
    rows(&first, definitions);
    std::fs::create_dir(&second).unwrap();
    std::fs::rename(first.join("spark-warehouse"), second.join("spark-warehouse")).unwrap();

    rows(&second, "INSERT INTO shop.orders (id, day) VALUES (2, NULL)");
    assert_eq!(
        rows(&second, "SELECT * FROM shop.doubled, shop.numbers ORDER BY id"),
        "2\tab \t2026-01-31\t7\n4\tab \tNULL\t7\n"
    );
    assert_eq!(rows(&second, "SHOW TABLES IN shop"), "doubled\nnumbers\norders\n");
    assert_eq!(firesteel(&second, &["check", "-e", "SELECT code FROM doubled", "--database", "shop"]).status, 0);
    assert_eq!(rows(&second, "DROP DATABASE shop CASCADE; SHOW DATABASES"), "default\n");
    assert!(first.join("outside/numbers.csv").exists() && !second.join("spark-warehouse/shop.db/orders").exists());
}

#[test]
fn a_catalog_of_another_version_is_refused_and_left_alone() {
    let catalog = "spark-warehouse/_firesteel/catalog.jsonl";
    let folder = folder_with(&[(catalog, "{\"firesteel_catalog\":99}\n")]);
    assert!(firesteel(&folder, &["run", "-e", "CREATE TABLE t (a INT)"]).err.contains("version 99"));
    assert_eq!(std::fs::read_to_string(folder.path().join(catalog)).unwrap(), "{\"firesteel_catalog\":99}\n");
}

#[test]
fn writers_at_once_lose_nothing() {
    let folder = folder_with(&[]);
    rows(&folder, "CREATE TABLE shared (writer INT) USING csv");
    std::thread::scope(|scope| {
        for writer in 0..4 {
            let sql = format!("INSERT INTO shared VALUES ({writer}); CREATE TABLE own{writer} AS SELECT 1 AS a; ");
            let folder = folder.path();
            scope.spawn(move || rows(folder, &format!("{sql} INSERT INTO shared VALUES ({writer})")));
        }
    });
    assert_eq!(
        rows(&folder, "SELECT count(*), sum(writer) FROM shared; SHOW TABLES 'own*'"),
        "8\t12\nown0\nown1\nown2\nown3\n"
    );
}

/// A limit on the size of files stands in for a full disk.
#[test]
fn a_write_that_runs_out_of_room_changes_nothing() {
    let folder = folder_with(&[]);
    let many = "SELECT uuid() AS v FROM range(20000)";
    for format in ["parquet", "orc", "avro", "csv", "json"] {
        rows(&folder, &format!("CREATE OR REPLACE TABLE t USING {format} AS SELECT 'old' AS v"));
        for write in ["INSERT OVERWRITE t".into(), "INSERT INTO t".into(), format!("CREATE TABLE u USING {format} AS")]
        {
            let mut command = Command::new("sh");
            command.current_dir(&folder).args(["-c", r#"trap '' XFSZ; ulimit -f 64; exec "$@""#, "sh"]);
            let output = command.args([env!("CARGO_BIN_EXE_firesteel"), "run", "-e", &format!("{write} {many}")]);
            let error = String::from_utf8(output.output().unwrap().stderr).unwrap();
            assert!(error.contains("TASK_WRITE_FAILED"), "{format}, {write}: {error}");
            assert_eq!(rows(&folder, "TABLE t; SHOW TABLES"), "old\nt\n");
        }
    }
}

#[test]
fn a_query_on_one_partition_opens_no_other() {
    let folder = folder_with(&[]);
    rows(&folder, "CREATE TABLE t USING parquet PARTITIONED BY (p) AS SELECT 7 AS v, 1 AS p");
    for other in ["p=0", "p=2"] {
        let other = folder.path().join("spark-warehouse/t").join(other);
        std::fs::create_dir(&other).unwrap();
        std::fs::write(other.join("part.parquet"), "not Parquet").unwrap();
    }
    assert_eq!(rows(&folder, "SELECT v FROM t WHERE p = 1"), "7\n");
    assert_eq!(firesteel(&folder, &["run", "-e", "SELECT v FROM t WHERE p > 0"]).status, 1);
}

/// Wherever the kill lands, the tables must be as one of the statements left them.
#[test]
fn a_killed_script_leaves_each_statement_done_or_undone() {
    let setup = "CREATE TABLE a USING csv PARTITIONED BY (p) AS SELECT 1 AS v, id AS p FROM range(8)";
    let script = "
        INSERT OVERWRITE a SELECT v + 1, p FROM a;
        CREATE TABLE b USING csv PARTITIONED BY (p) AS SELECT v + 1 AS v, p FROM a;
        DROP TABLE a;
        ALTER TABLE b RENAME TO c";
    let states = ["a 8 8", "a 8 16", "a 8 16, b 8 24", "b 8 24", "c 8 24"];
    const KILLS: u32 = 12;
    let mut whole_run = None;
    for step in 0..=KILLS {
        let folder = folder_with(&[]);
        rows(&folder, setup);
        let mut command = Command::new(env!("CARGO_BIN_EXE_firesteel"));
        let (start, mut child) = (
            Instant::now(),
            command.current_dir(&folder).args(["run", "-e", script]).stderr(Stdio::null()).spawn().unwrap(),
        );
        if let Some(whole_run) = whole_run {
            std::thread::sleep(whole_run * step / KILLS);
            child.kill().unwrap();
        }
        child.wait().unwrap();
        whole_run.get_or_insert(start.elapsed());

        let summary = |table| {
            rows(&folder, &format!("SELECT concat_ws(' ', '{table}', count(*), sum(v)) FROM {table}")).trim().to_owned()
        };
        let tables = rows(&folder, "SHOW TABLES");
        let state = tables.lines().map(summary).collect::<Vec<_>>().join(", ");
        assert!(states.contains(&state.as_str()), "killed at step {step}: {state}");
        rows(
            &folder,
            "CREATE TABLE IF NOT EXISTS a (v INT); CREATE TABLE IF NOT EXISTS b (v INT); CREATE TABLE IF NOT EXISTS c (v INT)",
        );
    }
}

//! The command line, as a process.

use std::path::Path;

use crate::process::{firesteel, firesteel_with_input, folder_with};

#[test]
fn the_examples_print_sparks_rows() {
    let person = "\
+---------+--------+
|firstname|lastname|
+---------+--------+
|    James|   Smith|
|  Michael|    Rose|
|   Robert|Williams|
|    Maria|   Jones|
+---------+--------+
";
    let root = env!("CARGO_MANIFEST_DIR");
    assert_eq!(firesteel(root, &["run", "examples/person.sql"]).out, person);
    let report = "\
country,place,name,orders,total,latest
DE,1,Bäckerei Nord,2,82.09,2026-02-11
FR,1,Atelier Sud,2,64.24,2026-02-27
FR,2,Café Lumière,3,62.40,2026-02-20
GB,1,Moor Hostel,1,148.00,2026-02-14
GB,2,Harbour Books,2,52.90,2026-02-02
";
    assert_eq!(firesteel(root, &["run", "examples/sales/report.sql", "--format", "csv"]).out, report);
}

#[test]
fn the_example_warehouse_can_take_a_day_twice() {
    let (example, warehouse) = (concat!(env!("CARGO_MANIFEST_DIR"), "/examples/warehouse"), folder_with(&[]));
    let [.., last] = ["day=2026-03-01", "day=2026-03-02", "day=2026-03-02"].map(|day| {
        let warehouse = warehouse.path().to_str().unwrap();
        firesteel(
            example,
            &["run", "-i", "tables.sql", "daily.sql", "-d", day, "--warehouse", warehouse, "--format=csv"],
        )
    });
    let report = "\
day,origin,rides,takings,by_card,so_far
2026-03-01,Harbour,2,53.40,53.40,53.40
2026-03-01,Old Town,1,38.25,0.00,38.25
2026-03-01,Zoë Park,1,9.80,0.00,9.80
2026-03-02,Airport,2,78.10,78.10,78.10
2026-03-02,Harbour,1,15.75,0.00,69.15
";
    assert_eq!(last.out, report);
}

#[test]
fn each_output_format_keeps_text_and_nulls_apart() {
    let print = |format| {
        firesteel(".", &["run", "--format", format, "-e", r#"SELECT 'a,"b"' AS text, '' AS empty, NULL AS none"#]).out
    };
    assert_eq!(print("tsv"), "a,\"b\"\t\tNULL\n");
    assert_eq!(print("csv"), "text,empty,none\n\"a,\"\"b\"\"\",\"\",\n");
    assert_eq!(print("json"), "{\"text\":\"a,\\\"b\\\"\",\"empty\":\"\",\"none\":null}\n");
}

#[test]
fn the_exit_status_says_who_is_at_fault() {
    let status = |arguments: &[&str]| firesteel(".", arguments).status;
    assert_eq!(status(&["run", "-e", "SELECT 1"]), 0);
    assert_eq!(status(&["run", "-e", "SELECT 1 / 0"]), 1);
    assert_eq!(status(&["run", "no-such-script.sql"]), 2);
    assert_eq!(status(&["run", "-e", "SELECT 1", "--memory", "plenty"]), 2);
}

#[test]
fn a_missing_variable_stops_a_run_before_it_changes_anything() {
    let folder =
        folder_with(&[("job.sql", "SET a=1; CREATE TABLE t AS SELECT ${a} AS a; SELECT a + ${hivevar:b} FROM t")]);
    let refused = firesteel(&folder, &["run", "job.sql"]);
    assert!(refused.status == 1 && refused.err.contains("${hivevar:b} has no value"), "{}", refused.err);
    assert!(!folder.path().join("spark-warehouse").exists());
    assert_eq!(firesteel(&folder, &["run", "job.sql", "--hivevar", "b=2", "--format", "tsv"]).out, "3\n");
}

#[test]
fn hql_files_have_ansi_mode_off() {
    let folder = folder_with(&[("job.hql", "SELECT CAST('x' AS INT)")]);
    assert_eq!(firesteel(&folder, &["run", "job.hql", "--format", "tsv"]).out, "NULL\n");
    assert_eq!(firesteel(&folder, &["run", "job.hql", "--dialect", "spark"]).status, 1);
}

#[test]
fn check_reports_each_error_of_a_folder_once_and_writes_nothing() {
    let folder = folder_with(&[
        ("jobs/a_report.sql", "CREATE VIEW v AS SELECT amont FROM totals;\nSELECT * FROM v;\nSELEC 1;\n"),
        ("jobs/b_totals.hql", "CREATE TABLE totals AS SELECT * FROM orders WHERE day = DATE '${day}' LIMIT ${n}"),
        ("jobs/ddl/orders.sql", "CREATE TABLE orders (day DATE, amount INT)"),
    ]);
    let checked = firesteel(&folder, &["check", "jobs", "--format", "json"]);
    let findings: Vec<serde_json::Value> = serde_json::from_str(&checked.out).unwrap();
    let summary = |finding: &serde_json::Value| {
        format!("{} {} {}", finding["severity"], finding["line"], finding["text"]).replace('"', "")
    };
    let summaries: Vec<_> = findings.iter().map(summary).collect();
    assert_eq!(summaries, ["error 1 amont", "error 3 SELEC", "warning 1 ${day}", "warning 1 ${n}"]);
    assert_eq!(checked.status, 1);
    assert!(!folder.path().join("spark-warehouse").exists());
}

#[test]
fn check_follows_a_chain_of_scripts_and_counts_what_is_not_implemented() {
    let link = |at: usize| format!("CREATE TABLE t{at} AS SELECT * FROM t{}; DELETE FROM t{at}", at + 1);
    let mut scripts: Vec<_> = (0..6).map(|at| (format!("{at}.sql"), link(at))).collect();
    scripts.push(("last.sql".into(), "CREATE TABLE t6 (a INT); UPDATE t0 SET a = 1".into()));
    let folder = folder_with(&scripts.iter().map(|(name, sql)| (&name[..], &sql[..])).collect::<Vec<_>>());
    let report = firesteel(&folder, &["check", ".", "--threads", "3"]).err;
    let summary = report
        .lines()
        .skip_while(|line| !line.starts_with("Checked"))
        .map(|line| line.split(", which").next().unwrap())
        .collect::<Vec<_>>();
    let heading = "Not implemented, by number of statements:";
    assert_eq!(summary, ["Checked 7 scripts: 7 errors, 0 warnings.", heading, "    6  DELETE", "    1  UPDATE"]);
}

#[test]
fn an_overwrite_spares_the_folders_that_hold_the_job() {
    let folder = folder_with(&[
        ("jobs/job.sql", "INSERT OVERWRITE DIRECTORY '${to}' USING csv SELECT 1"),
        ("notes.txt", "mine"),
    ]);
    for target in ["to=.", "to=jobs", "to=jobs/.."] {
        assert!(firesteel(&folder, &["run", "jobs/job.sql", "-d", target]).err.contains("UNSUPPORTED_OVERWRITE"));
    }
    assert!(folder.path().join("notes.txt").exists() && folder.path().join("jobs/job.sql").exists());
    assert_eq!(
        firesteel(&folder, &["run", "jobs/job.sql", "-d", "to=hdfs://cluster/out", "--mount", "hdfs://cluster=."])
            .status,
        0
    );
    assert!(folder.path().join("out/_SUCCESS").exists());
}

#[test]
fn both_shells_outlive_errors() {
    let typed = "SELECT 'a;\nb';\nSELECT nothing;\nSELECT\n2";
    assert_eq!(firesteel_with_input(Path::new("."), &["shell", "--format", "tsv"], typed).out, "a;\nb\n2\n");
    let requests = "nonsense\n{\"sql\": \"SELECT 1 / 0\"}\n{\"sql\": \"SELECT array('x', NULL) AS b\"}\n";
    let replies = firesteel_with_input(Path::new("."), &["shell", "--json"], requests).out;
    let replies: Vec<serde_json::Value> = replies.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!([&replies[0]["error"]["class"], &replies[1]["error"]["class"]], ["INVALID_REQUEST", "DIVIDE_BY_ZERO"]);
    assert_eq!(replies[2], serde_json::json!({"schema": "struct<b:array<string>>", "rows": [["[\"x\",null]"]]}));
}

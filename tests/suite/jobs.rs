//! Component jobs, through the command line. Each file in `tests/jobs` has a snapshot of all that running it prints.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;

use crate::process::{Finished, firesteel, folder_with};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn jobs_print_what_their_snapshots_hold() {
    let folder = Path::new(ROOT).join("tests/jobs");
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(Path::new(ROOT).join("snapshots/jobs"));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    for file in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file()) {
        let name = file.file_name().unwrap().to_str().unwrap();
        let run = firesteel(&folder, &["run", name]);
        let printed = format!("{}\n{}\nexit status {}", run.out, run.err, run.status);
        settings.bind(|| insta::assert_snapshot!(name.trim_end_matches(".yaml"), printed));
    }
}

#[test]
fn the_example_has_one_plan_and_one_answer_in_all_three_forms() {
    let rows = "\
country,customer,total
DE,Bäckerei Nord,82.09
DE,Werkstatt 9,-3.50
FR,Atelier Sud,64.24
FR,Café Lumière,62.40
FR,Port Vieux,30.00
GB,Moor Hostel,148.00
GB,Harbour Books,52.90
";
    let plans = ["best_customers.yaml", "best_customers_0.1.item", "best_customers.jobscript"].map(|name| {
        let path = format!("examples/jobs/{name}");
        assert_eq!(firesteel(ROOT, &["run", &path, "--format", "csv"]).out, rows, "{name}");
        firesteel(ROOT, &["explain", &path, "--stage", "optimized,physical"]).out
    });
    assert!(plans[0].contains("top 3") && plans[0] == plans[1] && plans[0] == plans[2], "{plans:#?}");
}

#[test]
fn the_reference_and_the_json_schema_are_current() {
    for (name, text) in
        [("components.md", firesteel::component_reference()), ("job.schema.json", firesteel::json_schema())]
    {
        let path = Path::new(ROOT).join("docs").join(name);
        if std::env::var("INSTA_UPDATE").is_ok_and(|update| update == "always") {
            std::fs::write(&path, &text).unwrap();
        }
        assert!(
            std::fs::read_to_string(path).unwrap() == text,
            "docs/{name} is out of date: run with INSTA_UPDATE=always"
        );
    }
}

#[test]
fn contexts_and_parameters_choose_the_values() {
    let status = |more: &[&str]| firesteel(ROOT, &[&["run", "tests/jobs/control.yaml"], more].concat()).status;
    assert_eq!(status(&[]), 1);
    assert_eq!(status(&["--context", "live"]), 0);
    assert_eq!(status(&["--param", "limit=2"]), 0);
    assert_eq!(status(&["--context", "live", "--param", "limit=1"]), 1);
}

#[test]
fn a_seed_repeats_random_rows_and_readers_of_one_output_see_the_same_ones() {
    let job = "components:
  made: { type: tRowGenerator, count: 20, schema: n INT, values: [{ column: n, expression: 'Numeric.random(1, 1000000)' }] }
  one: { type: tLogRow, input: made }
  two: { type: tLogRow, input: made }";
    let folder = folder_with(&[("job.yaml", job)]);
    let run = |more: &[&str]| firesteel(&folder, &[&["run", "job.yaml", "--format", "tsv"], more].concat()).out;
    let unseeded = run(&[]);
    let (first, second) = unseeded.split_at(unseeded.len() / 2);
    assert!(first == second && first.lines().count() == 20 && unseeded != run(&[]));
    assert_eq!(run(&["--seed", "7"]), run(&["--seed", "7"]));
}

#[test]
fn nothing_is_written_unless_all_of_a_job_compiles() {
    let job = "components:
  rows: { type: tFixedFlowInput, schema: n INT, rows: [[1]] }
  save: { type: tFileOutputParquet, input: rows, path: out }
  later: { type: tMysqlInput, trigger: { on: subjob_ok, from: rows } }";
    let folder = folder_with(&[
        ("a.yaml", job),
        ("b.yaml", job),
        ("c.yaml", job.rsplit_once('\n').unwrap().0),
        ("other.yaml", "a: 1"),
    ]);
    assert_eq!(firesteel(&folder, &["run", "a.yaml"]).status, 1);
    let report = firesteel(&folder, &["check", "."]).err;
    assert!(
        report.ends_with("1 of 3. What blocks the rest, by number of jobs:\n    2  The component tMysqlInput\n"),
        "{report}"
    );
    assert!(!folder.path().join("out").exists());
}

#[test]
fn a_standard_job_gathers_files_in_order_and_sets_bad_rows_aside() {
    let job = "framework: standard
components:
  files: { type: tFileList, path: in, masks: [{ mask: '*.csv' }] }
  read:
    type: tFileInputDelimited
    trigger: { on: iterate, from: files }
    path: ${files_CURRENT_FILEPATH}
    separator: ';'
    header: 1
    footer: 1
    schema: name STRING, n INT
  good: { type: tFileOutputDelimited, input: read, path: out/good.csv, mode: append, header: true, encoding: ISO-8859-15 }
  bad: { type: tFileOutputJSON, input: read.reject, path: 'out/${files_CURRENT_FILE}.json', array: true }";
    let folder = folder_with(&[
        ("job/j.yaml", job),
        ("job/in/b.csv", "h\nz\"é;3\nend"),
        ("job/in/a.csv", "h\ny;2\nx;one\nend"),
        ("job/in/c.txt", "h\nw;4\nend"),
    ]);
    assert_eq!(firesteel(&folder, &["run", "job/j.yaml"]).status, 0);
    let read = |name: &str| std::fs::read(folder.path().join("job/out").join(name)).unwrap();
    assert_eq!(read("good.csv"), b"\"name\",\"n\"\n\"y\",\"2\"\n\"z\"\"\xe9\",\"3\"\n");
    assert!(
        read("a.csv.json")
            .starts_with(br#"[{"name":"x","n":null,"errorCode":null,"errorMessage":"The column `n` holds"#)
    );
    assert_eq!(read("b.csv.json"), b"[]");
}

#[test]
fn nested_columns_pass_through_parquet_avro_and_tables_from_a_child_job() {
    let child = "context: { tag: none }
components:
  rows: { type: tFixedFlowInput, schema: id INT, rows: [[1], [2]] }
  nested: { type: tSqlRow, input: rows, query: \"SELECT id, named_struct('tags', map('${tag}', id)) AS more FROM rows\" }
  save: { type: tFileOutputParquet, input: nested, path: parquet, partition_by: [id] }";
    let parent = "components:
  child: { type: tRunJob, job: child.yaml, parameters: [{ name: tag, value: k }] }
  parquet: { type: tFileInputParquet, path: parquet, schema: 'id BIGINT, *', trigger: { on: subjob_ok, from: child } }
  avro: { type: tAvroOutput, input: parquet, path: avro }";
    let last = "components:
  avro: { type: tAvroInput, path: avro }
  table: { type: tHiveOutput, input: avro, table: kept, mode: append }
  again: { type: tHiveInput, query: SELECT sum(more.tags.k) FROM kept, trigger: { on: subjob_ok, from: avro } }
  print: { type: tLogRow, input: again }";
    let folder = folder_with(&[("child.yaml", child), ("parent.yaml", parent), ("last.yaml", last)]);
    let run = |name| firesteel(&folder, &["run", name, "--format", "tsv"]);
    let parent = run("parent.yaml");
    assert_eq!(parent.status, 0, "{}", parent.err);
    assert_eq!([run("last.yaml").out, run("last.yaml").out], ["3\n", "6\n"]);
    assert!(run("parent.yaml").status == 1, "the child's folder exists, and its mode is to create one");
}

/// Answers as a rule service is assumed to, on loopback, for as long as the test runs.
fn rule_service() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<_> =
                BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
            let (status, body) = match head[0].split(' ').nth(1).unwrap().strip_prefix("/rulerepository/api/v1/rules") {
                _ if !head.iter().any(|line| line.eq_ignore_ascii_case("authorization: Bearer right")) => (401, ""),
                Some("") => (200, r#"{"content": [{"id": "a"}], "last": false}"#),
                Some("?page=1") => (200, r#"{"content": [{"id": "b"}], "last": true}"#),
                Some("/a") => (200, r#"{"name": "basic", "inputMode": "BASIC"}"#),
                Some("/b") => (
                    200,
                    r#"{"name": "adult", "advancedExpression": "age >= 18", "variables": [{"name": "age", "type": "NUMBER"}]}"#,
                ),
                _ => (404, ""),
            };
            write!(stream, "HTTP/1.1 {status} x\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len())
                .unwrap();
        }
    });
    url
}

#[test]
fn rules_come_from_the_service_into_a_library_that_jobs_read() {
    let job = "components:
  rows: { type: tFixedFlowInput, schema: years STRING, rows: [['9'], ['20']] }
  adults: { type: tDataQualityRules, input: rows, library: rules.json, rules: [{ name: adult, bind: { age: years } }] }
  print: { type: tLogRow, input: adults }";
    let (folder, url) = (folder_with(&[("job.yaml", job)]), rule_service());
    let refresh = |token: &str, library: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_firesteel"));
        command
            .current_dir(&folder)
            .env("FIRESTEEL_RULES_TOKEN", token)
            .args(["rules", "refresh", &url, "-o", library]);
        String::from_utf8(command.output().unwrap().stderr).unwrap()
    };
    let refused = refresh("mistaken", "rules.json");
    assert!(refused.contains("401") && !refused.contains("mistaken"), "{refused}");
    assert!(refresh("right", "rules.json").contains("(1)\nLeft out `basic`"));
    assert!(refresh("right", "rules.json").contains("(2)"));
    let library = std::fs::read_to_string(folder.path().join("rules.json")).unwrap();
    let timestamp = library.split('"').skip_while(|part| *part != "timestamp").nth(2).unwrap();
    assert_eq!(timestamp.replace(|c: char| c.is_ascii_digit(), "0"), "0000-00-00 00:00:00");
    assert!(refresh("right", "job.yaml").starts_with("error"), "a file that is no library is not replaced");
    assert_eq!(firesteel(&folder, &["run", "job.yaml", "--format", "tsv"]).out, "20\n");
}

#[test]
fn an_output_has_the_order_types_and_patterns_of_its_own_schema() {
    let job = "framework: standard
components:
  rows: { type: tFixedFlowInput, schema: 'id INT, price DECIMAL(5,3), day DATE', rows: [[1, 2.345, 2026-01-31]] }
  print:
    type: tLogRow
    input: rows
    schema: &own [{ name: day, type: DATE, pattern: dd/MM/yyyy }, { name: price, type: 'DECIMAL(5,2)' }]
  save: { type: tFileOutputDelimited, input: rows, schema: *own, path: out.csv, quote: '' }";
    let folder = folder_with(&[("job.yaml", job)]);
    assert_eq!(firesteel(&folder, &["run", "job.yaml", "--format", "csv"]).out, "day,price\n31/01/2026,2.35\n");
    assert_eq!(std::fs::read_to_string(folder.path().join("out.csv")).unwrap(), "31/01/2026,2.35\n");
}

#[test]
fn a_delimited_file_of_another_layout_stops_the_job_and_is_told_in_its_terms() {
    let job = |more: &str| {
        format!(
            "components:
  read: {{ type: tFileInputDelimited, path: in.csv, separator: ',', header: 1, schema: 'id INT, name STRING'{more} }}
  print: {{ type: tLogRow, input: read, schema: name STRING }}"
        )
    };
    for (more, text, cause) in [
        ("", &b"id;name\n1;Ann\n"[..], "1;Ann"),
        ("", b"id,name\n1,Ann\n2\n", "fields"),
        ("", b"Staff\nid,name\n1,Ann\n", "`header`"),
        ("", b"name,id\nAnn,1\n", "the header's order"),
        ("", b"id,name\n1,Ren\xe9\n", "`encoding`"),
        (", trim_columns: [name]", b"id,name\n1,Ren\xe9\n", "`encoding`"),
    ] {
        let folder = folder_with(&[("job.yaml", &job(more))]);
        std::fs::write(folder.path().join("in.csv"), text).unwrap();
        let run = firesteel(&folder, &["run", "job.yaml"]);
        assert!(run.status == 1 && run.err.contains(cause) && !run.err.contains("option"), "{cause}: {}", run.err);
    }
}

/// Runs the example's job script with one change.
fn run_changed_script(from: &str, to: &str) -> Finished {
    let read = |name: &str| std::fs::read_to_string(Path::new(ROOT).join("examples/jobs").join(name)).unwrap();
    let (script, data) = (read("best_customers.jobscript"), "data/orders-2026-01-31.csv");
    assert!(script.contains(from));
    let folder = folder_with(&[
        ("job.jobscript", &script.replacen(from, to, 1)),
        ("rules.json", &read("rules.json")),
        (data, &read(data)),
    ]);
    firesteel(&folder, &["run", "job.jobscript", "--format", "csv"])
}

#[test]
fn no_part_of_a_job_script_is_passed_over() {
    for (more, cause) in [
        (r#"addConection { TYPE: "FLOW" }"#, "Did you mean `addConnection`?"),
        (r#"addConnection { TYPE: "SUBJOB_OK", SOURCE: "ordres", TARGET: "best" }"#, "source is `ordres`"),
        (r#"addComponent { setComponentDefinition { TYPE: "tLogRow", NAME: "print" } }"#, "Two components"),
        (r#"addParameters { addElementParameters { IMPLICIT_TCONTEXTLOAD: "true" } }"#, "IMPLICIT_TCONTEXTLOAD"),
    ] {
        let run = run_changed_script("addConnection", &format!("{more} addConnection"));
        assert!(run.status == 1 && run.err.contains(cause), "{cause}: {}", run.err);
    }
    let folder = folder_with(&[("empty.jobscript", "")]);
    assert!(firesteel(&folder, &["run", "empty.jobscript"]).err.contains("is not a job"));
}

#[test]
fn a_job_needs_neither_its_rule_service_nor_its_cluster() {
    let service = r#"WEB_APP: "Data Stewardship", URL: "no URL", TOKEN: "secret", TDS_VERSION_VALUE: "1", DQ_RULES"#;
    let cluster = r#"addParameters { addElementParameters { SPARK_LOCAL_MODE: "false" } } ContextType"#;
    for (from, to) in [("DQ_RULES", service), ("ContextType", cluster), ("SQLContext", "HiveContext")] {
        let run = run_changed_script(from, to);
        assert!(run.out.ends_with("GB,Harbour Books,52.90\n") && !run.err.contains("secret"), "{to}: {}", run.err);
    }
}

#[test]
fn a_query_reads_nested_parquet_columns_that_no_schema_names() {
    let job = "components:
  rows: { type: tFixedFlowInput, schema: id INT, rows: [[1], [2]] }
  nested: { type: tSqlRow, input: rows, query: \"SELECT id, named_struct('tags', map('k', id * 10)) AS more FROM rows\" }
  save: { type: tFileOutputParquet, input: nested, path: parquet }
  read: { type: tFileInputParquet, path: parquet, schema: 'id INT, *', trigger: { on: subjob_ok, from: rows } }
  last: { type: tTopBy, input: read, top: 1, criteria: [{ column: id, order: desc }], schema: 'id INT, *' }
  query: { type: tSqlRow, input: last, query: \"SELECT more.tags['k'] FROM last\" }
  print: { type: tLogRow, input: query }";
    let run = firesteel(folder_with(&[("job.yaml", job)]), &["run", "job.yaml", "--format", "tsv"]);
    assert_eq!(run.out, "20\n", "{}", run.err);
}

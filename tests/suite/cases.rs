//! Runs each script under `tests/cases`, and compares what it gives with its snapshot under `snapshots/`.

use std::fmt::Write;
use std::path::Path;

use clap::ValueEnum;
use firesteel::{Error, Rows, Script, Session, SessionBuilder, Stage};
use firesteel_diagnostic::Source;
use firesteel_grammar::{Options, StatementText, split};
use tempfile::TempDir;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn cases() {
    insta::glob!("../cases", "**/*.sql", |path| {
        let folder =
            path.parent().unwrap().strip_prefix(Path::new(ROOT).canonicalize().unwrap().join("tests/cases")).unwrap();
        let mut settings = insta::Settings::new();
        settings.set_snapshot_path(Path::new(ROOT).join("snapshots").join(folder));
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        settings.bind(|| insta::assert_snapshot!(path.file_stem().unwrap().to_str().unwrap(), transcript(path)));
    });
}

/// Each statement runs twice. Its twin has no optional rules, tiny batches and several threads, and must agree.
fn transcript(path: &Path) -> String {
    let source = Source::new("case", std::fs::read_to_string(path).unwrap());
    let plain = Sandbox::new(Session::builder().threads(1));
    let twin = Sandbox::new(Session::builder().threads(3).batch_rows(2).optional_rules(false));
    let (mut transcript, mut end) = (String::new(), 0);
    for statement in split(&source) {
        let (sql, span) = (statement.text(), statement.span());
        let comments = source.text()[end..span.start as usize].trim_start_matches(';').trim();
        end = span.end as usize;
        writeln!(transcript, "{}", format!("{comments}\n{sql};").trim_start()).unwrap();
        check_printing(&statement);

        let directive = |name: &str| comments.lines().find_map(|line| line.strip_prefix("-- ")?.strip_prefix(name));
        if let Some(stages) = directive("explain:") {
            let stages: Vec<_> = stages.split(',').map(|stage| Stage::from_str(stage.trim(), true).unwrap()).collect();
            transcript +=
                &plain.redact(&plain.session.explain(&Script::new("<sql>", sql), &stages).unwrap_or_default());
        }
        let (answer, twin_answer) = (plain.run(sql), twin.run(sql));
        let comparable =
            |answer: &Result<Rows, Error>| answer.as_ref().map(|rows| lines(rows, sql)).map_err(Error::class);
        if directive("no-twin").is_none() {
            assert_eq!(comparable(&answer), comparable(&twin_answer), "{}: the twin differs on {sql}", path.display());
        }
        let mut outcome = match answer {
            Ok(rows) if rows.fields().is_empty() => String::new(),
            Ok(rows) => format!("-> {}\n{}", rows.schema(), lines(&rows, sql).concat()),
            Err(error) => format!("{error}\n"),
        };
        outcome.extend(plain.session.take_warnings().iter().map(|warning| format!("warning: {warning}\n")));
        writeln!(transcript, "{}", plain.redact(&outcome)).unwrap();
    }
    transcript
}

struct Sandbox {
    session: Session,
    folder: TempDir,
}

impl Sandbox {
    fn new(builder: SessionBuilder) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let builder = builder
            .warehouse(folder.path().join("warehouse"))
            .config("spark.sql.session.timeZone", "America/Los_Angeles")
            .config("data", format!("{ROOT}/tests/data"))
            .config("tmp", folder.path().to_str().unwrap());
        Self { session: builder.build(), folder }
    }

    fn run(&self, sql: &str) -> Result<Rows, Error> {
        let answer = self.session.sql(sql).and_then(|frame| frame.collect());
        assert!(
            answer.as_ref().err().is_none_or(|error| error.class() != "INTERNAL_ERROR"),
            "{sql}: {:?}",
            answer.err()
        );
        answer
    }

    fn redact(&self, text: &str) -> String {
        text.replace(&format!("{ROOT}/tests/data"), "${data}").replace(self.folder.path().to_str().unwrap(), "${tmp}")
    }
}

/// Sorted, unless the statement orders them itself.
fn lines(rows: &Rows, sql: &str) -> Vec<String> {
    let mut lines: Vec<_> = rows.texts().map(|row| format!("   {}\n", row.join(" | ").replace('\0', "\\0"))).collect();
    let sql = sql.to_uppercase();
    let is_outermost = |at: usize| sql[..at].matches('(').count() == sql[..at].matches(')').count();
    if !sql.rfind("ORDER BY").is_some_and(is_outermost) {
        lines.sort();
    }
    lines
}

/// A statement's printed form must parse to the same tree.
fn check_printing(statement: &StatementText<'_>) {
    let Ok(tree) = statement.parse(Options::default(), &|variable| Some(variable.name.to_owned())) else { return };
    let printed = Source::new("printed", tree.to_string());
    let reparsed =
        firesteel_grammar::parse_statement(printed.text(), printed.span(0..0), Options::default(), &Default::default());
    assert!(
        reparsed.as_ref().is_ok_and(|reparsed| *reparsed == tree),
        "{} prints as {}",
        statement.text(),
        printed.text()
    );
}

//! Splitting, substitution and limits.

use firesteel_diagnostic::{Result, Source};
use firesteel_grammar::{MAX_NESTING, Options, StatementText, Variable, split};

fn statements(script: &str) -> Vec<String> {
    split(&Source::new("test", script)).iter().map(|statement| statement.text().trim().to_owned()).collect()
}

fn printed(text: &str) -> Result<String> {
    let values = [("y", "2026"), ("m", "01"), ("month", "${y}-${m}"), ("long", "a + b + c"), ("loop", "${loop}")];
    let value_of = |variable: &Variable<'_>| {
        values.iter().find(|(name, _)| *name == variable.name).map(|(_, value)| value.to_string())
    };
    let source = Source::new("test", text);
    Ok(StatementText::whole(&source).parse(Options::default(), &value_of)?.to_string())
}

/// The class of the error, and the text that it underlines.
fn failure(text: &str) -> (&'static str, String) {
    let error = printed(text).expect_err("the statement is wrong");
    (error.class(), error.location().expect("it has a place").text().to_owned())
}

#[test]
fn semicolons_in_quotes_comments_and_blocks_end_nothing() {
    let block = "BEGIN IF a THEN SELECT CASE WHEN b THEN t.end END; END IF; CASE WHEN c THEN SELECT 1; END CASE; END";
    let script = format!("SELECT ';', `;` -- it's; here\r\n/* ; */ FROM t;; {block};\nSELECT begin FROM t; SELECT 2");
    assert_eq!(
        statements(&script),
        ["SELECT ';', `;` -- it's; here\r\n/* ; */ FROM t", block, "SELECT begin FROM t", "SELECT 2"]
    );
}

#[test]
fn a_notebook_is_read_cell_by_cell() {
    let cells = [
        "-- Databricks notebook source\n-- MAGIC %md It's prose",
        "SELECT 1",
        "%python\nprint('a;b)",
        "-- MAGIC %sql\n-- MAGIC SELECT 2",
    ];
    let source = Source::new("test", cells.join("\n\n-- COMMAND ----------\n\n"));
    let outcome = |text: &StatementText<'_>| {
        text.parse(Options::default(), &|_| None).map(|tree| tree.to_string()).map_err(|error| error.class())
    };
    let outcomes: Vec<_> = split(&source).iter().map(outcome).collect();
    assert_eq!(outcomes, [Ok("SELECT 1".into()), Err("NOT_IMPLEMENTED"), Ok("SELECT 2".into())]);
}

#[test]
fn variables_are_substituted_as_text() -> Result<()> {
    assert_eq!(printed("SELECT '${month}' FROM t_${y}_${m} -- ${unset}")?, "SELECT '2026-01' FROM t_2026_01");
    assert_eq!(printed("SELECT $y, '{m}', '$1 $.a $other {other}'")?, "SELECT 2026, '01', '$1 $.a $other {other}'");
    assert_eq!(printed(r"SELECT \`a b\` FROM t")?, "SELECT `a b` FROM t");
    Ok(())
}

#[test]
fn errors_point_at_what_was_written() {
    assert_eq!(failure("SELECT ${long}, ${y} ) FROM t"), ("PARSE_SYNTAX_ERROR", ")".into()));
    assert_eq!(failure("SELECT 1 FROM t AS u ${long}"), ("PARSE_SYNTAX_ERROR", "${long}".into()));
    assert_eq!(failure("SELECT '${unset}'"), ("UNDEFINED_VARIABLE", "${unset}".into()));
    assert_eq!(failure("SELECT ${loop}"), ("RECURSIVE_VARIABLE", "${loop}".into()));
}

#[test]
fn nesting_is_limited_but_chains_are_not() {
    let nested =
        |depth: usize, open: &str, close: &str| format!("SELECT {}1{}", open.repeat(depth), close.repeat(depth));
    for (open, close) in [("(", ")"), ("f(", ")"), ("NOT ", ""), ("1 + ", "")] {
        assert!(printed(&nested(MAX_NESTING - 10, open, close)).is_ok(), "{open}");
        assert_eq!(failure(&nested(MAX_NESTING * 50, open, close)).0, "FAILED_TO_PARSE_TOO_COMPLEX");
    }
    for link in ["1 AND ", "1 OR ", "1 UNION ALL SELECT "] {
        assert!(printed(&nested(MAX_NESTING * 50, link, "")).is_ok(), "{link}");
    }
}

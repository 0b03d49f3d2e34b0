//! What follows from the functions' declarations: that each example holds, and that the manual is current.

mod encodings;
mod kernels;

use std::fmt::Write;

use firesteel::{Dialect, Session};
use firesteel_aggregates::EXAMPLE_TABLE;
use firesteel_functions::{FAMILIES, Family};

fn session() -> Session {
    Session::builder()
        .config("spark.sql.session.timeZone", "UTC")
        .config("spark.sql.ansi.enabled", "true")
        .dialect(Dialect::Hive)
        .build()
}

fn wrong_examples<T>(family: &Family<T>, from: &str) -> Vec<String> {
    let session = session();
    let wrong = family.declarations().filter_map(|declaration| {
        let (expression, expected) = declaration.example;
        assert!(!declaration.doc.is_empty(), "{} has no description", declaration.signature.0);
        let rows = session.sql(&format!("SELECT {expression}{from}")).and_then(|frame| frame.collect());
        let found = rows.map_or_else(|error| error.to_string(), |rows| rows.texts().flatten().collect());
        (found != expected).then(|| format!("{expression} gives {found}, not {expected}"))
    });
    wrong.collect()
}

#[test]
fn examples_hold() {
    let mut wrong: Vec<_> = FAMILIES.iter().flat_map(|family| wrong_examples(family, "")).collect();
    wrong.extend(wrong_examples(&firesteel_aggregates::FAMILY, &format!(" FROM {EXAMPLE_TABLE}")));
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

const INTRODUCTION: &str = "\
# Functions

Generated from the declarations under `runtime/functions` and `runtime/aggregates` by
`INSTA_UPDATE=always cargo test --test suite manual`. [Compatibility](compatibility.md) lists what differs from Spark.

A null argument gives null unless the description says otherwise. Examples show what `spark-sql` prints in UTC, with ANSI
mode on.

| In a signature | Meaning |
|---|---|
| `a or b(...)` | Two names for one function |
| `int\\|string` | Either type. An argument of another is cast to the first that it can be |
| `exactly`, `const` | The argument is not cast; it must be a constant |
| `x?`, `x...` | The argument may be left out; there may be any number |
| `numeric`, `integral`, `year_month`, `day_time` | Any number, any integer, and the two kinds of interval |
| `-> x` | The result has the type of the argument `x` |
";

fn describe<T>(manual: &mut String, family: &Family<T>, note: &str) {
    write!(manual, "\n## {}\n\n{note}", family.title).unwrap();
    for declaration in family.declarations() {
        let (signature, doc, (expression, result)) = (declaration.signature.0, declaration.doc, declaration.example);
        writeln!(manual, "- `{signature}`<br>\n  {doc}<br>\n  `{expression}` → `{result}`").unwrap();
    }
}

#[test]
fn manual_is_current() {
    let mut manual = INTRODUCTION.to_owned();
    FAMILIES.iter().for_each(|family| describe(&mut manual, family, ""));
    let note = format!("All but the choices of one row pass over nulls. The examples are over\n`{EXAMPLE_TABLE}`.\n\n");
    describe(&mut manual, &firesteel_aggregates::FAMILY, &note);
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/functions.md");
    if std::env::var("INSTA_UPDATE").is_ok_and(|update| update == "always") {
        std::fs::write(path, &manual).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == manual,
        "docs/functions.md is out of date: its head says how to write it"
    );
}

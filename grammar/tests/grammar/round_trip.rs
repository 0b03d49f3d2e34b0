//! Seeded properties of the parser and the printer.

use fastrand::Rng;
use firesteel_diagnostic::{Result, Source};
use firesteel_grammar::ast::Statement;
use firesteel_grammar::{Options, StatementText, split};

use crate::random_sql;

fn parse(text: &str) -> Result<Statement> {
    StatementText::whole(&Source::new("test", text)).parse(Options { hive: true, ..Options::default() }, &|_| None)
}

#[test]
fn printed_statements_parse_to_the_same_tree() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..3000 {
        let written = random_sql::statement(&mut rng);
        let tree = parse(&written).unwrap_or_else(|error| panic!("{error}"));
        for printed in [format!("{tree}"), format!("{tree:#}")] {
            assert!(parse(&printed).is_ok_and(|again| again == tree), "written: {written}\nprinted: {printed}");
        }
    }
}

#[test]
fn damaged_statements_give_a_tree_or_an_error_with_a_place() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..3000 {
        let mut text: Vec<char> = random_sql::statement(&mut rng).chars().collect();
        let at = rng.usize(..text.len());
        let end = text.len().min(at + rng.usize(..8));
        text.splice(at..end, rng.choice("()'\"`\\;,.:$%{*/-é\n".chars().collect::<Vec<_>>()));
        let source = Source::new("test", text.into_iter().collect::<String>());
        for error in split(&source).iter().filter_map(|text| text.parse(Options::default(), &|_| None).err()) {
            assert!(error.location().is_some(), "{error} in {}", source.text());
        }
    }
}

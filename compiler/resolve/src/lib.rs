//! Name and type resolution: syntax trees to logical plans, by Spark's rules.

mod host;

use firesteel_catalog::Catalog;
use firesteel_diagnostic::{Error, Result};
use firesteel_grammar::ast;
use firesteel_logical::Query;
use firesteel_types::Settings;
pub use host::{Host, PartitionValue, Write, WriteMode};

/// What is left to do with a statement once [`apply`] returns.
#[derive(Debug)]
pub enum Outcome {
    Done,
    /// The statement has rows. Those of `SHOW`, `DESCRIBE` and `SET key` are constants.
    Query(Query),
    Explain { mode: ast::ExplainMode, statement: Box<ast::Statement> },
}

/// Resolves a statement, hands its effects on files to `host`, and then changes `catalog` and `settings` as it says.
pub fn apply(statement: &ast::Statement, _: &mut Catalog, _: &mut Settings, _: &dyn Host) -> Result<Outcome> {
    Err(Error::not_implemented("This statement").at(statement.span))
}

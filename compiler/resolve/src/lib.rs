//! Name and type resolution: syntax trees to logical plans, by Spark's rules.
//!
//! `expr` and `query` only read the catalog. `command` changes it, and leaves all files to a [`Host`].

mod command;
mod expr;
mod frame;
mod host;
mod names;
mod query;
mod resolver;
mod scope;
mod types;

use firesteel_catalog::Catalog;
use firesteel_diagnostic::Result;
use firesteel_grammar::ast;
use firesteel_logical::Query;
use firesteel_types::Settings;
pub use host::{Host, PartitionValue, Write, WriteMode};
pub use types::data_type;

/// What is left to do with a statement once [`apply`] returns.
#[derive(Debug)]
pub enum Outcome {
    Done,
    /// The statement has rows. Those of `SHOW`, `DESCRIBE` and `SET key` are constants.
    Query(Query),
    Explain {
        mode: ast::ExplainMode,
        statement: Box<ast::Statement>,
    },
}

/// Resolves a statement, hands its effects on files to `host`, and then changes `catalog` and `settings` as it says.
pub fn apply(
    statement: &ast::Statement,
    catalog: &mut Catalog,
    settings: &mut Settings,
    host: &dyn Host,
) -> Result<Outcome> {
    command::Session { catalog, settings, host, locals: vec![], immediate_depth: 0 }.apply(statement)
}

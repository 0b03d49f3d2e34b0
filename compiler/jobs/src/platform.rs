//! What a job asks of the world. One that runs it carries these out; one that checks or explains it notes them.

use std::path::PathBuf;
use std::sync::Arc;

use firesteel_catalog::Catalog;
use firesteel_diagnostic::{Result, Source};
use firesteel_grammar::ast::Statement;
use firesteel_logical::Query;
use firesteel_resolve::{Outcome, Write};
use firesteel_types::Settings;
use firesteel_vector::Batch;

/// Queries are handed over as resolved, each with the name of the component that it is for.
pub trait Platform {
    fn runs(&self) -> bool;

    fn apply(&self, statement: &Statement, catalog: &mut Catalog, settings: &mut Settings) -> Result<Outcome>;

    /// The rows, for the job to hold; none if it does not run.
    fn keep(&self, component: &str, query: Query, settings: &Settings) -> Result<Vec<Batch>>;

    fn print(&self, component: &str, query: Query, settings: &Settings) -> Result<()>;

    fn write(&self, write: Write, settings: &Settings) -> Result<()>;

    /// Writes the query's one column of strings, in order, as one file: all of it or nothing.
    fn write_text(&self, component: &str, file: &TextFile, query: Query, settings: &Settings) -> Result<()>;

    /// Text for standard output.
    fn say(&self, text: &str) -> Result<()>;

    /// A line for standard error.
    fn report(&self, line: String);

    /// Where a location is on this machine.
    fn local_path(&self, location: &str) -> Result<PathBuf>;

    /// Reads a file that a job names: a child job, shared schemas or rules.
    fn read(&self, path: &std::path::Path) -> Result<Arc<Source>>;
}

#[derive(Clone, Debug, Default)]
pub struct TextFile {
    pub path: String,
    pub encoding: String,
    pub mode: TextMode,
    /// Left out when appending to a file that has text.
    pub header: String,
    /// Goes between rows.
    pub separator: String,
    pub footer: String,
    /// No file is made for no rows.
    pub skips_empty: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TextMode {
    /// The file must not exist.
    #[default]
    Create,
    Replace,
    Append,
}

//! What resolving a statement asks of the world outside the compiler.

use std::sync::Arc;

use firesteel_catalog::Files;
use firesteel_diagnostic::Result;
use firesteel_expr::{JavaCall, JavaFunction};
use firesteel_logical::Query;
use firesteel_physical::Table;
use firesteel_types::Settings;
use firesteel_vector::Batch;

/// A host that runs a script carries these out. One that checks or explains it only opens files, and notes the rest.
///
/// Queries are handed over as resolved: not yet rewritten or optimized.
pub trait Host {
    /// Whether it carries statements out.
    fn runs(&self) -> bool;

    /// Reads no rows, other than to infer fields that were not declared.
    fn open(&self, files: &Files, settings: &Settings) -> Result<Arc<dyn Table>>;

    /// The rows of a query that a variable or a cache is to hold, or `None` from a host that runs nothing.
    fn collect(&self, query: Query, settings: &Settings) -> Result<Option<Vec<Batch>>>;

    /// Loads a class from the jars that `spark.jars` lists, or gives `None` if the host runs no code.
    fn bind_java(&self, call: &JavaCall<'_>, settings: &Settings) -> Result<Option<JavaFunction>>;

    /// Checks that the folder of a new managed table holds no files.
    fn claim(&self, files: &Files) -> Result<()>;

    /// Writes all of the rows or none. The query may read the files that it replaces.
    fn write(&self, write: Write, settings: &Settings) -> Result<()>;

    /// Deletes the folder of a table, or of the partitions that have these values. It need not exist.
    fn remove(&self, files: &Files, partition: &[PartitionValue]) -> Result<()>;

    /// Moves a managed table's folder, if it exists.
    fn rename(&self, files: &Files, new_path: &str) -> Result<()>;
}

/// A partition column and its value as text. `None` is null.
pub type PartitionValue = (Arc<str>, Option<String>);

#[derive(Clone, Debug)]
pub struct Write {
    /// What `explain` calls the target.
    pub target: String,
    /// Always has `fields`.
    pub files: Files,
    /// Its columns have the names and types of those fields, so those of partitions, static or not, are last.
    pub query: Query,
    pub mode: WriteMode,
    /// How many files a `COALESCE` or `REPARTITION` hint asks for.
    pub file_count: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum WriteMode {
    /// `CREATE TABLE ... AS SELECT`: the folder must hold no files yet.
    Create,
    Append,
    /// Replaces the partitions that have these values, or everything if there are none.
    Overwrite(Vec<PartitionValue>),
    /// Replaces only the partitions that get rows.
    OverwriteProduced,
}

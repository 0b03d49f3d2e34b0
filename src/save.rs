//! Saving a data frame as a table, by way of the SQL that does so.

use firesteel_diagnostic::{Result, Source};
use firesteel_grammar::{parse_name, sql_name};

use crate::DataFrame;

const VIEW: &str = "saved data frame";

/// What [`DataFrame::save_as_table`] does about a table that exists, as in Spark.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SaveMode {
    #[default]
    ErrorIfExists,
    /// Adds the rows, matching columns by name. The table keeps its format and partition columns.
    Append,
    /// Replaces the table, columns and all.
    Overwrite,
    Ignore,
}

#[derive(Clone, Copy, Debug)]
pub struct SaveOptions<'a> {
    pub mode: SaveMode,
    pub format: &'a str,
    pub partition_by: &'a [&'a str],
}

impl Default for SaveOptions<'_> {
    fn default() -> Self {
        Self { mode: SaveMode::default(), format: "parquet", partition_by: &[] }
    }
}

impl DataFrame {
    /// Runs the query and keeps its rows in a managed table. `name` is as in SQL, such as `shop.orders`.
    pub fn save_as_table(&self, name: &str, SaveOptions { mode, format, partition_by }: SaveOptions<'_>) -> Result<()> {
        let source = Source::new("<table name>", name);
        let parts = parse_name(name, source.span(0..name.len()))?;
        let table = parts.iter().map(|part| sql_name(&part.text)).collect::<Vec<_>>().join(".");
        let columns = partition_by.iter().map(|column| sql_name(column)).collect::<Vec<_>>().join(", ");
        let partitioning = if columns.is_empty() { columns } else { format!("PARTITIONED BY ({columns})") };
        let create = match mode {
            SaveMode::ErrorIfExists | SaveMode::Append => "CREATE TABLE",
            SaveMode::Overwrite => "CREATE OR REPLACE TABLE",
            SaveMode::Ignore => "CREATE TABLE IF NOT EXISTS",
        };
        let (format, view) = (sql_name(format), sql_name(VIEW));

        let session = self.session.with_state(self.session.state().clone());
        Self { session: session.clone(), ..self.clone() }.create_or_replace_temp_view(&view)?;
        match session.sql(&format!("{create} {table} USING {format} {partitioning} AS TABLE {view}")) {
            Err(error) if mode == SaveMode::Append && error.class() == "TABLE_OR_VIEW_ALREADY_EXISTS" => {
                session.sql(&format!("INSERT INTO {table} BY NAME TABLE {view}")).map(drop)
            }
            created => created.map(drop),
        }
    }
}

//! Where rows are stored, and in what format.

use std::collections::BTreeMap;
use std::sync::Arc;

use firesteel_types::Fields;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Files {
    /// In lower case: `parquet`, `csv`, `json`, or whatever else the user wrote. Hive's text is [`Self::HIVE_TEXT`].
    pub format: String,
    /// A file, a folder or a glob, as the user wrote it.
    pub path: String,
    /// With keys in lower case, and without `path`. Hive's text has its SerDe's keys, such as `field.delim`.
    pub options: BTreeMap<String, String>,
    /// All columns, those of partitions last. `None` asks for them to be inferred.
    pub fields: Option<Fields>,
    /// Empty if none were declared, though folders named `column=value` may still be found.
    pub partition_columns: Vec<Arc<str>>,
    /// They are a table's, so a folder that does not exist yet holds no rows.
    pub may_be_missing: bool,
}

impl Files {
    pub const HIVE_TEXT: &str = "textfile";
    /// The option which says that Hive's SerDe for the format is meant, rather than Spark's data source.
    pub const IS_HIVE: &str = "firesteel.serde";

    pub fn new(format: &str, path: impl Into<String>) -> Self {
        Self { format: format.to_lowercase(), path: path.into(), ..Self::default() }
    }
}

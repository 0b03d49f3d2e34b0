//! Tables and views.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use firesteel_diagnostic::Source;
use firesteel_grammar::ast;
use firesteel_logical::Query;
use firesteel_types::{Field, Fields, Settings};

use crate::{Files, QualifiedName};

#[derive(Clone, Debug)]
pub struct Relation {
    pub name: QualifiedName,
    pub columns: Vec<Column>,
    pub kind: RelationKind,
    pub comment: Option<String>,
    pub properties: BTreeMap<String, String>,
    /// Renewed whenever its definition or its rows change.
    pub version: Version,
    /// Present after `CACHE TABLE`, and filled when the rows are first needed.
    pub cache: Option<Arc<Mutex<Option<CachedRows>>>>,
}

#[derive(Clone, Debug)]
pub enum RelationKind {
    Table(Table),
    View(View),
    /// A data frame, with the texts that its spans point into.
    Plan {
        query: Query,
        sources: Vec<Arc<Source>>,
    },
}

#[derive(Clone, Debug)]
pub struct Column {
    pub field: Field,
    /// The type as declared, if it holds `CHAR` or `VARCHAR`, which queries see as `STRING`.
    pub declared: Option<ast::Type>,
    pub default: Option<ast::Expr>,
    pub comment: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Table {
    /// Without `fields`, which are the relation's columns.
    pub files: Files,
    /// Dropping it deletes its files.
    pub managed: bool,
    /// Declared with Hive's syntax, so an overwrite replaces only the partitions that it produces.
    pub is_hive: bool,
    pub buckets: Option<ast::Buckets>,
    /// What `ALTER TABLE` has said of partitions. The others are the folders that there are.
    pub partitions: BTreeMap<Partition, PartitionState>,
}

/// The value of each partition column as text. `None` is null.
pub type Partition = Vec<Option<String>>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PartitionState {
    /// It exists, though it may hold no rows.
    Added,
    /// Its files are at this location instead.
    At(String),
    /// Its folder is still there, because the table is external, but is not read.
    Dropped,
}

/// A view is resolved anew each time that it is read, so it follows changes to what it reads.
#[derive(Clone, Debug)]
pub struct View {
    pub query: Arc<ast::Query>,
    /// The columns of the query that give those of the view.
    pub query_columns: Vec<Arc<str>>,
    pub binding: ast::SchemaBinding,
    pub definition: Definition,
}

/// What a stored piece of SQL needs in order to mean later what it meant when it was written.
#[derive(Clone, Debug)]
pub struct Definition {
    pub database: Arc<str>,
    pub settings: Settings,
    /// Temporary objects that were made after it do not capture its names.
    pub temporary_names: BTreeSet<Arc<str>>,
    /// Keeps its spans alive.
    pub source: Option<Arc<Source>>,
}

#[derive(Clone, Debug)]
pub struct CachedRows {
    pub rows: Arc<dyn firesteel_physical::Table>,
    /// They hold for as long as all of these keep their versions.
    pub read: Vec<(QualifiedName, Version)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(u64);

impl Version {
    pub fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl Table {
    pub fn external(files: Files) -> Self {
        Self { files, managed: false, is_hive: false, buckets: None, partitions: BTreeMap::new() }
    }
}

impl Relation {
    pub fn new(name: QualifiedName, columns: Vec<Column>, kind: RelationKind) -> Self {
        Self { name, columns, kind, comment: None, properties: BTreeMap::new(), version: Version::fresh(), cache: None }
    }

    /// A temporary view of a data frame.
    pub fn of_plan(name: QualifiedName, query: Query, sources: Vec<Arc<Source>>) -> Self {
        let columns = query.columns.iter().map(|column| column.field().into()).collect();
        Self::new(name, columns, RelationKind::Plan { query, sources })
    }

    pub fn fields(&self) -> Fields {
        self.columns.iter().map(|column| column.field.clone()).collect()
    }

    pub fn table(&self) -> Option<&Table> {
        if let RelationKind::Table(table) = &self.kind { Some(table) } else { None }
    }

    /// A temporary view over files counts as a view.
    pub fn is_view(&self) -> bool {
        self.name.is_temporary() || self.table().is_none()
    }

    pub fn partition_columns(&self) -> &[Column] {
        let count = self.table().map_or(0, |table| table.files.partition_columns.len());
        &self.columns[self.columns.len() - count..]
    }

    /// Files like those of one of its partitions, which hold no partition columns.
    pub fn files_at(&self, location: &str) -> Files {
        let fields = Some(self.fields()[..self.columns.len() - self.partition_columns().len()].into());
        Files { path: location.into(), fields, partition_columns: vec![], ..self.files().unwrap_or_default() }
    }

    /// Its files with their fields, if it has any.
    pub fn files(&self) -> Option<Files> {
        let Table { files, is_hive, .. } = self.table()?;
        // Hive's SerDes read the table's properties as well as their own.
        let of_table = self.properties.iter().map(|(key, value)| (key.to_lowercase(), value.clone()));
        let of_table = of_table.chain([(Files::IS_HIVE.to_owned(), "true".to_owned())]).filter(|_| *is_hive);
        Some(Files {
            fields: Some(self.fields()),
            options: of_table.chain(files.options.clone()).collect(),
            ..files.clone()
        })
    }
}

impl From<Field> for Column {
    fn from(field: Field) -> Self {
        Self { field, declared: None, default: None, comment: None }
    }
}

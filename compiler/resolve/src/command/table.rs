//! Creating, emptying and dropping tables.

use firesteel_catalog::{
    Column, Database, Files, PartitionState, QualifiedName, Relation, RelationKind, Table, Version,
};
use firesteel_diagnostic::{Error, Result};
use firesteel_grammar::ast::{
    self, CreateMode, ObjectName, PartitionField, RowFormat, StoredAs, TableClauses, span_of,
};
use firesteel_logical::Query;
use firesteel_types::Field;

use super::Session;
use super::insert::file_count;
use super::partition::matches;
use crate::names::quoted;
use crate::resolver::{Resolver, refuse};
use crate::scope::Binding;
use crate::{Write, WriteMode};

impl Session<'_> {
    pub(super) fn create_table(&mut self, written: &ast::CreateTable) -> Result<()> {
        if written.temporary {
            return self.create_temporary_table(written);
        }
        let mut resolver = self.resolver();
        let parts = resolver.name(&written.name)?;
        let (name, database) = resolver.new_name(&parts)?;
        let old = self.catalog.relation(&name);
        let refusal = match (&old, written.mode) {
            (Some(_), CreateMode::IfNotExists) => return Ok(()),
            (Some(_), CreateMode::Create) => Some(("TABLE_OR_VIEW_ALREADY_EXISTS", "already exists")),
            (Some(old), _) if old.is_view() => Some(("EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE", "is a view")),
            (_, CreateMode::Replace) => {
                Some(("UNSUPPORTED_FEATURE.TABLE_OPERATION", "can be replaced only by CREATE OR REPLACE"))
            }
            _ => None,
        };
        if let Some((class, problem)) = refusal {
            return refuse(class, format!("{} {problem}.", quoted(&parts)), span_of(&parts));
        }
        let (relation, query) = resolver.new_table(name, &database, written)?;
        let (files, is_managed) =
            (relation.files().unwrap_or_default(), relation.table().is_some_and(|table| table.managed));
        // Only a folder that the old table owned may be emptied for the new one.
        let old = old.filter(|old| old.table().is_some_and(|table| table.managed)).and_then(|old| old.files());
        let reuses_folder = old.as_ref().is_some_and(|old| old.path == files.path);
        let has_rows = query.is_some();
        match query {
            Some(query) => {
                let (target, file_count) = (relation.name.to_string(), written.query.as_ref().and_then(file_count));
                let mode = if reuses_folder { WriteMode::Overwrite(vec![]) } else { WriteMode::Create };
                self.host.write(Write { target, files, query, mode, file_count }, self.settings)?;
            }
            None if is_managed && !reuses_folder => self.host.claim(&files)?,
            None => {}
        }
        // A location that the user gave may be the old folder under another spelling, so then that folder stays.
        if let Some(old) = old.filter(|_| is_managed && !(reuses_folder && has_rows)) {
            self.host.remove(&old, &[])?;
        }
        self.catalog.put_relation(relation);
        Ok(())
    }

    /// `CREATE TEMPORARY TABLE ... USING` is an old spelling of a temporary view over files.
    fn create_temporary_table(&mut self, written: &ast::CreateTable) -> Result<()> {
        if written.clauses.provider.is_none() && self.resolver().is_hive() {
            return Err(Error::not_implemented("Hive's CREATE TEMPORARY TABLE"));
        }
        if written.query.is_some() || written.clauses.provider.is_none() {
            let error =
                Error::new("INVALID_STATEMENT_OR_CLAUSE", "A temporary table can only be made over files, with USING.");
            return Err(error.with_help("Use CREATE TEMPORARY VIEW."));
        }
        let (name, clauses, body) =
            (written.name.clone(), written.clauses.clone(), ast::ViewBody::Files { columns: written.columns.clone() });
        self.create_view(&ast::CreateView { mode: written.mode, scope: ast::ViewScope::Temporary, name, body, clauses })
    }

    pub(super) fn drop_table(&mut self, written: &ast::DropObject) -> Result<()> {
        let mut resolver = self.resolver();
        let name = resolver.name(&written.name)?;
        match resolver.find_relation(&name)? {
            Some(view) if view.is_view() && !view.name.is_temporary() => {
                let message = format!("{} is a view, so drop it with DROP VIEW.", quoted(&name));
                refuse("WRONG_COMMAND_FOR_OBJECT_TYPE", message, span_of(&name))
            }
            Some(relation) => self.remove_relation(&relation),
            None if written.if_exists => Ok(()),
            None => Err(resolver.relation_not_found(&name)),
        }
    }

    pub(super) fn remove_relation(&mut self, relation: &Relation) -> Result<()> {
        if let Some(files) = relation.files().filter(|_| relation.table().is_some_and(|table| table.managed)) {
            self.host.remove(&files, &[])?;
        }
        self.catalog.remove_relation(&relation.name);
        Ok(())
    }

    pub(super) fn truncate(&mut self, name: &ObjectName, partition: &ast::PartitionSpec) -> Result<()> {
        let relation = self.named_table(name)?;
        let Some(files) = relation.files().filter(|_| relation.table().is_some_and(|table| table.managed)) else {
            return refuse("INVALID_STATEMENT_OR_CLAUSE", "An external table cannot be truncated.", name.span());
        };
        let partition = self.resolver().partition_values(&relation, partition)?;
        let mut states = relation.table().into_iter().flat_map(|table| &table.partitions);
        if states.any(|(own, state)| matches!(state, PartitionState::At(_)) && matches(&relation, own, &partition)) {
            return Err(Error::not_implemented("Truncating a partition with a LOCATION of its own"));
        }
        // Emptied partitions go on existing.
        let emptied = if relation.partition_columns().is_empty() { None } else { self.partitions(&relation)? };
        self.host.remove(&files, &partition)?;
        let mut relation = Relation::clone(&relation);
        let emptied: Vec<_> = emptied.into_iter().flatten().filter(|own| matches(&relation, own, &partition)).collect();
        if let RelationKind::Table(table) = &mut relation.kind {
            table.partitions.extend(emptied.into_iter().map(|own| (own, PartitionState::Added)));
        }
        self.touch(&relation);
        Ok(())
    }

    /// Notes that its rows have changed.
    pub(super) fn touch(&mut self, relation: &Relation) {
        self.catalog.put_relation(Relation { version: Version::fresh(), ..relation.clone() });
    }
}

impl Resolver<'_> {
    /// The table, and the query that is to fill it.
    fn new_table(
        &mut self,
        name: QualifiedName,
        database: &Database,
        written: &ast::CreateTable,
    ) -> Result<(Relation, Option<Query>)> {
        let clauses = &written.clauses;
        super::columns::refuse_collation(clauses.collation.as_ref())?;
        if !written.constraints.is_empty() {
            return Err(Error::new("UNSUPPORTED_FEATURE.TABLE_OPERATION", "A table of files cannot have constraints."));
        }
        let like =
            written.like.as_ref().map(|like| self.name(like).and_then(|like| self.relation(&like))).transpose()?;
        let (mut table, is_located) = self.storage(clauses, like.as_deref().and_then(Relation::table))?;
        if written.external && !is_located {
            return Err(Error::new("INVALID_STATEMENT_OR_CLAUSE", "An external table needs a LOCATION."));
        }
        if !is_located {
            (table.managed, table.files.path) = (true, managed_path(database, &name));
        }
        let mut rows = written.query.as_ref().map(|query| self.query(query)).transpose()?;
        let mut columns = match (&like, &rows) {
            (Some(like), _) => like.columns.clone(),
            (_, Some(rows)) => rows.scope.visible().map(stored_column).collect(),
            _ if written.columns.is_empty() && is_located => self.inferred_columns(&table.files)?,
            _ => self.declared_columns(&written.columns)?,
        };
        for field in &clauses.partitioned_by {
            let at = self.partition_column(field, &mut columns)?;
            table.files.partition_columns.push(columns[at].field.name.clone());
            columns[at..].rotate_left(1);
            if let Some(bindings) = rows.as_mut().and_then(|rows| rows.scope.bindings.get_mut(at..)) {
                bindings.rotate_left(1);
            }
        }
        self.refuse_repeated_columns(&columns)?;
        match columns.len() - table.files.partition_columns.len().min(columns.len()) {
            0 if columns.is_empty() => return Err(Error::new("UNABLE_TO_INFER_SCHEMA", "The table has no columns.")),
            0 => return Err(Error::new("ALL_PARTITION_COLUMNS_NOT_ALLOWED", "Every column is a partition column.")),
            _ => {}
        }
        let mut relation = Relation::new(name, columns, RelationKind::Table(table));
        (relation.comment, relation.properties) = (clauses.comment.clone(), self.properties(&clauses.properties)?);
        let query = rows.map(|rows| {
            self.stored(&relation, rows.scope.visible().map(|binding| binding.expr()).collect(), rows.plan)
        });
        Ok((relation, query.transpose()?))
    }

    fn inferred_columns(&self, files: &Files) -> Result<Vec<Column>> {
        let found = self.host.open(&Files { may_be_missing: false, ..files.clone() }, self.settings)?;
        Ok(found.fields().iter().cloned().map(Column::from).collect())
    }

    /// Its position among `columns`, to which Hive's form adds it.
    fn partition_column(&mut self, field: &PartitionField, columns: &mut Vec<Column>) -> Result<usize> {
        let (at, span) = match field {
            PartitionField::Column(column) => {
                columns.push(self.declared_column(column)?);
                (columns.len() - 1, span_of(&column.name))
            }
            PartitionField::Transform(expr) => {
                let Some(name) = expr.as_ident() else {
                    return Err(Error::not_implemented("Partitioning by a transform, as Iceberg does,").at(expr.span));
                };
                match columns.iter().position(|column| self.same_name(&column.field.name, &name.text)) {
                    Some(at) => (at, name.span),
                    None => {
                        return refuse(
                            "COLUMN_NOT_DEFINED_IN_TABLE",
                            format!("The table has no column `{}`.", name.text),
                            name.span,
                        );
                    }
                }
            }
        };
        if columns[at].field.data_type.is_nested() {
            return refuse("INVALID_PARTITION_COLUMN_DATA_TYPE", "A partition column cannot be nested.", span);
        }
        Ok(at)
    }

    /// The format and options that `clauses` ask for, or else those of `like`, and whether they give a location.
    pub(super) fn storage(&mut self, clauses: &TableClauses, like: Option<&Table>) -> Result<(Table, bool)> {
        let is_hive_syntax = clauses.row_format.is_some() || clauses.stored_as.is_some();
        let defaults_to_hive = self.is_hive() || self.settings.flag("spark.sql.legacy.createHiveTableByDefault", false);
        let mut table = match (&clauses.provider, like) {
            (None, Some(like)) if !is_hive_syntax => {
                Table { is_hive: like.is_hive, ..Table::external(like.files.clone()) }
            }
            (Some(provider), _) if !provider.eq_ignore_ascii_case("hive") => Table::external(Files::new(provider, "")),
            (None, _) if !is_hive_syntax && !defaults_to_hive => {
                Table::external(Files::new(self.settings.get("spark.sql.sources.default").unwrap_or("parquet"), ""))
            }
            _ => Table { is_hive: true, ..Table::external(self.hive_files(clauses)?) },
        };
        if let Some(like) = like {
            table.files.partition_columns = like.files.partition_columns.clone();
        }
        table.buckets = clauses.buckets.clone().or(like.and_then(|like| like.buckets.clone()));
        table.files.options.extend(self.options(&clauses.options)?);
        if table.is_hive
            && let Some(format) = table.files.options.remove("fileformat")
        {
            table.files.format = format.to_lowercase();
        }
        let path = table.files.options.remove("path");
        if path.is_some() && clauses.location.is_some() {
            return Err(Error::new("DUPLICATE_CLAUSES", "Give either LOCATION or the option `path`."));
        }
        let location = path.or(clauses.location.clone());
        if location.as_ref().is_some_and(|location| location.trim().is_empty()) {
            return Err(Error::new("INVALID_EMPTY_LOCATION", "The location is empty."));
        }
        (table.files.may_be_missing, table.files.path) = (true, location.clone().unwrap_or_default());
        Ok((table, location.is_some()))
    }

    fn hive_files(&mut self, clauses: &TableClauses) -> Result<Files> {
        let mut files = match &clauses.stored_as {
            Some(StoredAs::Format(format)) => Files::new(&format.text, ""),
            Some(StoredAs::Classes { input, .. }) => Files::new(format_of_class(input), ""),
            None => Files::new(Files::HIVE_TEXT, ""),
        };
        match &clauses.row_format {
            Some(RowFormat::Serde { class, properties }) => {
                files.options = self.options(properties)?;
                if format_of_class(class) != Files::HIVE_TEXT {
                    files.format = format_of_class(class).to_lowercase();
                }
            }
            Some(RowFormat::Delimited(delimiters)) => {
                let ast::Delimiters { fields, escape, collection_items, map_keys, lines, null } = delimiters;
                let keys = [
                    "field.delim",
                    "escape.delim",
                    "collection.delim",
                    "mapkey.delim",
                    "line.delim",
                    "serialization.null.format",
                ];
                let given = keys.into_iter().zip([fields, escape, collection_items, map_keys, lines, null]);
                files.options = given.filter_map(|(key, value)| Some((key.into(), value.clone()?))).collect();
            }
            None => {}
        }
        Ok(files)
    }
}

/// The format that one of Hive's SerDes or input formats reads, or the class itself if it is not known.
pub(super) fn format_of_class(class: &str) -> &str {
    match class.rsplit('.').next().unwrap_or_default() {
        "LazySimpleSerDe" | "TextInputFormat" => Files::HIVE_TEXT,
        "ParquetHiveSerDe" | "MapredParquetInputFormat" => "parquet",
        "OrcSerde" | "OrcInputFormat" => "orc",
        "AvroSerDe" | "AvroContainerInputFormat" => "avro",
        "JsonSerDe" => "json",
        _ => class,
    }
}

pub(super) fn managed_path(database: &Database, table: &QualifiedName) -> String {
    format!("{}/{}", database.location.trim_end_matches('/'), table.name)
}

fn stored_column(binding: &Binding) -> Column {
    let field = Field::new(binding.name().clone(), binding.column.data_type.as_nullable(), true);
    Column { field, ..binding.catalog_column() }
}

//! Sending rows to a table: their conversion, and which partitions they replace or bring back.

use std::collections::BTreeMap;
use std::sync::Arc;

use firesteel_catalog::{Column, Files, Partition, PartitionState, Relation, RelationKind, Version};
use firesteel_diagnostic::{Error, Result};
use firesteel_functions::CastMode;
use firesteel_grammar::ast::{self, ObjectName, TypeKind};
use firesteel_logical::{Expr, Named, Plan, Query};
use firesteel_types::Field;

use super::Session;
use super::partition::{matches, partition_of};
use crate::resolver::Resolver;
use crate::scope::Rows;
use crate::{PartitionValue, Write, WriteMode};

pub(super) struct Insertion {
    pub relation: Arc<Relation>,
    /// See [`Resolver::stored`].
    pub query: Query,
    /// The values that `PARTITION (...)` fixes.
    pub partition: Vec<PartitionValue>,
    pub overwrite: bool,
    pub options: BTreeMap<String, String>,
    pub file_count: Option<usize>,
}

impl Session<'_> {
    pub(super) fn write(&mut self, insertion: Insertion) -> Result<()> {
        let Insertion { relation, mut query, partition, overwrite, options, file_count } = insertion;
        let mut relation = Arc::unwrap_or_clone(self.catalog.relation(&relation.name).unwrap_or(relation));
        let (mut files, before) = (relation.files().unwrap_or_default(), relation.clone());
        let RelationKind::Table(table) = &mut relation.kind else {
            return Err(Error::internal("Only tables are written to."));
        };
        files.options.extend(options);
        let is_static = partition.len() == files.partition_columns.len();
        let mode_setting = files.options.get("partitionoverwritemode").map(String::as_str);
        let mode_setting = mode_setting.or(self.settings.get("spark.sql.sources.partitionOverwriteMode"));
        let replaces_produced = table.is_hive
            || self.resolver().is_hive()
            || mode_setting.is_some_and(|mode| mode.eq_ignore_ascii_case("dynamic"));
        let mut mode = match overwrite {
            false => WriteMode::Append,
            true if replaces_produced && !is_static => WriteMode::OverwriteProduced,
            true => WriteMode::Overwrite(partition.clone()),
        };
        let produced: Vec<Partition> = match is_static {
            true => vec![partition_of(&partition)],
            false if table.partitions.values().all(|state| *state == PartitionState::Added) => vec![],
            false => self.distinct_partitions(&before, query.fresh_copy().into())?.into_iter().flatten().collect(),
        };
        if let (WriteMode::Overwrite(spec), false) = (&mode, is_static) {
            table.partitions.retain(|partition, _| !matches(&before, partition, spec));
        }
        for partition in produced.into_iter().filter(|partition| !partition.is_empty()) {
            match table.partitions.get(&partition) {
                Some(PartitionState::At(location)) if is_static => {
                    files = Files { options: files.options, ..before.files_at(location) };
                    query.columns.truncate(query.columns.len() - partition.len());
                    mode = if overwrite { WriteMode::Overwrite(vec![]) } else { WriteMode::Append };
                }
                Some(PartitionState::At(_)) => {
                    return Err(Error::not_implemented("A dynamic insert into a partition with a LOCATION of its own"));
                }
                Some(PartitionState::Dropped) => _ = table.partitions.remove(&partition),
                Some(PartitionState::Added) | None => {}
            }
        }
        self.host.write(Write { target: relation.name.to_string(), files, query, mode, file_count }, self.settings)?;
        self.catalog.put_relation(Relation { version: Version::fresh(), ..relation });
        Ok(())
    }

    /// The rows are read and written anew, so the files that they come from stay as they are.
    pub(super) fn load_data(
        &mut self,
        path: &str,
        overwrite: bool,
        table: &ObjectName,
        spec: &ast::PartitionSpec,
    ) -> Result<()> {
        let relation = self.named_table(table)?;
        let partition = self.whole_partition(&relation, spec)?;
        let mut resolver = self.resolver();
        let rows = resolver.scan(path, &Files { may_be_missing: false, ..relation.files_at(path) })?;
        self.write(resolver.moved_to(relation, rows, partition, overwrite)?)
    }
}

impl Resolver<'_> {
    /// An insertion of the table's own kind of rows into one partition, whichever they are in now.
    pub(super) fn moved_to(
        &self,
        relation: Arc<Relation>,
        rows: Rows,
        partition: Vec<PartitionValue>,
        overwrite: bool,
    ) -> Result<Insertion> {
        let data = rows.scope.visible().take(relation.columns.len() - partition.len()).map(|binding| binding.expr());
        let constants = self.partition_constants(&relation, &partition_of(&partition))?;
        let query = self.stored(&relation, data.chain(constants).collect(), rows.plan)?;
        Ok(Insertion { relation, query, partition, overwrite, options: BTreeMap::new(), file_count: None })
    }

    /// `values`, one for each column of the table, converted as storing them asks.
    pub(super) fn stored(&self, relation: &Relation, values: Vec<Expr>, input: Plan) -> Result<Query> {
        let convert = |(value, column): (Expr, &Column)| {
            let Field { name, data_type, .. } = &column.field;
            let value = self.cast(value, data_type, CastMode::Store).map_err(|error| match error.help() {
                None => error.with_help(format!("The column is `{name}` of `{}`.", relation.name)),
                Some(_) => error,
            })?;
            Ok(Named::new(name.clone(), self.fit_declared(value, column.declared.as_ref())?))
        };
        Ok(Query::of(input.project(values.into_iter().zip(&relation.columns).map(convert).collect::<Result<_>>()?)))
    }

    /// Checks the length of each `CHAR` or `VARCHAR` within the value.
    pub(super) fn fit_declared(&self, value: Expr, declared: Option<&ast::Type>) -> Result<Expr> {
        let Some(declared) = declared.filter(|declared| crate::types::has_length(declared)) else { return Ok(value) };
        let data_type = value.data_type.as_nullable();
        let fitted = match &declared.kind {
            TypeKind::Char(length) => self.fit_length(value, *length, true),
            TypeKind::Varchar(length) => self.fit_length(value, *length, false),
            TypeKind::Array(element) => self.map_elements(value, |value| self.fit_declared(value, Some(element)))?,
            TypeKind::Map(key, element) => {
                self.map_entries(value, [key, element], |part, declared| self.fit_declared(part, Some(declared)))?
            }
            TypeKind::Struct(fields) => {
                let parts = self.fields_of(value.fresh_copy())?.into_iter().zip(fields);
                let parts = parts.map(|((field, part), declared)| {
                    Ok((field.name, self.fit_declared(part, Some(&declared.data_type))?))
                });
                self.apply("when", [value.is_null().negated(), self.named_struct(parts.collect::<Result<Vec<_>>>()?)?])?
            }
            _ => value,
        };
        self.cast(fitted, &data_type, CastMode::Implicit)
    }
}

//! Partitions.

use std::collections::BTreeSet;
use std::sync::Arc;

use firesteel_catalog::{Column, Relation, RelationKind};
use firesteel_diagnostic::{Error, Result};
use firesteel_functions::CastMode;
use firesteel_grammar::ast::{self, ExprKind, Literal, ObjectName};
use firesteel_logical::{Expr, Named, Query};
use firesteel_types::{DataType, Value};

use super::Session;
use crate::PartitionValue;
use crate::resolver::{Resolver, refuse};

/// The values of all partition columns, as text.
pub(super) type Partition = Vec<Option<String>>;

pub(super) fn partition_columns(relation: &Relation) -> &[Column] {
    let count = relation.table().map_or(0, |table| table.files.partition_columns.len());
    &relation.columns[relation.columns.len() - count..]
}

/// Whether `partition` has the values that `spec` gives.
pub(super) fn matches(relation: &Relation, partition: &Partition, spec: &[PartitionValue]) -> bool {
    let mut pairs = partition_columns(relation).iter().zip(partition);
    pairs.all(|(column, own)| spec.iter().all(|(name, value)| *name != column.field.name || value == own))
}

impl Resolver<'_> {
    /// The static values of `PARTITION (...)`, each in the type of its column, in the table's order.
    pub(super) fn partition_exprs(
        &mut self,
        relation: &Relation,
        spec: &ast::PartitionSpec,
    ) -> Result<Vec<(Arc<str>, Expr)>> {
        let columns = partition_columns(relation);
        let mut values = vec![None; columns.len()];
        for ast::PartitionValue { column: name, value } in spec {
            let Some(at) = columns.iter().position(|column| self.same_name(&column.field.name, &name.text)) else {
                let error = Error::new(
                    "NON_PARTITION_COLUMN",
                    format!("`{}` is no partition column of `{}`.", name.text, relation.name),
                );
                return Err(error
                    .with_nearest(&name.text, columns.iter().map(|column| &*column.field.name))
                    .at(name.span));
            };
            let Some(written) = value else { continue };
            let text = match &written.kind {
                ExprKind::Literal(Literal::Number { digits, .. }) => self.string(digits).expr.at(written.span),
                _ => self
                    .standalone(written)
                    .and_then(|value| self.cast(value.expr, &DataType::String, CastMode::Explicit))?,
            };
            let value = self.cast(text, &columns[at].field.data_type, CastMode::Explicit)?;
            values[at] = Some((columns[at].field.name.clone(), self.fit_declared(value, &columns[at])?));
        }
        Ok(values.into_iter().flatten().collect())
    }

    pub(super) fn partition_values(
        &mut self,
        relation: &Relation,
        spec: &ast::PartitionSpec,
    ) -> Result<Vec<PartitionValue>> {
        let text = |resolver: &Self, value| {
            Ok(partition_text(resolver.cast(value, &DataType::String, CastMode::Explicit)?.evaluate()?))
        };
        self.partition_exprs(relation, spec)?.into_iter().map(|(name, value)| Ok((name, text(self, value)?))).collect()
    }
}

/// An empty string is stored as null.
fn partition_text(value: Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(String::from)
}

impl Session<'_> {
    pub(super) fn partitioned_table(&self, name: &ObjectName) -> Result<Arc<Relation>> {
        let relation = self.named_table(name)?;
        if partition_columns(&relation).is_empty() {
            return refuse(
                "NOT_A_PARTITIONED_TABLE",
                format!("`{}` has no partition columns.", relation.name),
                name.span(),
            );
        }
        Ok(relation)
    }

    /// Those that hold rows or were added, or `None` if the host runs nothing.
    pub(super) fn partitions(&self, relation: &Relation) -> Result<Option<BTreeSet<Partition>>> {
        let mut resolver = self.resolver();
        let rows = resolver.read(relation)?;
        let columns = rows.scope.columns().split_off(relation.columns.len() - partition_columns(relation).len());
        let text = |column| {
            Ok(Named::new("partition", resolver.cast(Expr::column(column), &DataType::String, CastMode::Explicit)?))
        };
        let query = Query::of(rows.plan.distinct(&columns).project(columns.iter().map(text).collect::<Result<_>>()?));
        Ok(self.rows(query)?.map(|rows| {
            let found = rows.into_iter().map(|row| row.into_iter().map(partition_text).collect());
            found.chain(relation.table().into_iter().flat_map(|table| table.added_partitions.iter().cloned())).collect()
        }))
    }

    /// The values of a spec that must name every partition column.
    pub(super) fn whole_partition(
        &self,
        relation: &Relation,
        spec: &ast::PartitionSpec,
    ) -> Result<Vec<PartitionValue>> {
        let values = self.resolver().partition_values(relation, spec)?;
        if values.len() < partition_columns(relation).len() {
            return Err(Error::new("INVALID_PARTITION_SPEC", "Every partition column needs a value here."));
        }
        Ok(values)
    }

    pub(super) fn require_partition(&self, relation: &Relation, spec: &[PartitionValue]) -> Result<()> {
        match self.partitions(relation)? {
            Some(all) if !all.iter().any(|partition| matches(relation, partition, spec)) => Err(Error::new(
                "PARTITIONS_NOT_FOUND",
                format!("`{}` has no partition {}.", relation.name, folder(spec)),
            )),
            _ => Ok(()),
        }
    }

    pub(super) fn add_partitions(
        &self,
        relation: &mut Relation,
        specs: &[(ast::PartitionSpec, Option<String>)],
        if_not_exists: bool,
    ) -> Result<()> {
        let existing = if if_not_exists { None } else { self.partitions(relation)? };
        for (spec, location) in specs {
            let values = self.whole_partition(relation, spec)?;
            let RelationKind::Table(table) = &mut relation.kind else { continue };
            let usual = format!("{}/{}", table.files.path.trim_end_matches('/'), folder(&values));
            if location.as_ref().is_some_and(|location| location.trim_end_matches('/') != usual) {
                return Err(Error::not_implemented(format!("A partition that is stored elsewhere than in {usual}")));
            }
            let partition: Partition = values.iter().map(|(_, value)| value.clone()).collect();
            if existing.as_ref().is_some_and(|existing| existing.contains(&partition)) {
                return Err(Error::new(
                    "PARTITIONS_ALREADY_EXIST",
                    format!("The partition {} already exists.", folder(&values)),
                ));
            }
            table.added_partitions.insert(partition);
        }
        Ok(())
    }

    pub(super) fn drop_partitions(
        &self,
        relation: &mut Relation,
        specs: &[ast::PartitionSpec],
        if_exists: bool,
    ) -> Result<()> {
        let specs =
            specs.iter().map(|spec| self.resolver().partition_values(relation, spec)).collect::<Result<Vec<_>>>()?;
        if !if_exists {
            specs.iter().try_for_each(|spec| self.require_partition(relation, spec))?;
        }
        let before = relation.clone();
        let (Some(files), RelationKind::Table(table)) = (before.files(), &mut relation.kind) else { return Ok(()) };
        for spec in &specs {
            if table.managed {
                self.host.remove(&files, spec)?;
            } else if self.holds_rows(&before, spec)? {
                return Err(Error::not_implemented(
                    "Dropping a partition of an external table, whose files must stay,",
                ));
            }
            table.added_partitions.retain(|partition| !matches(&before, partition, spec));
        }
        Ok(())
    }

    fn holds_rows(&self, relation: &Relation, spec: &[PartitionValue]) -> Result<bool> {
        let mut stored = relation.clone();
        if let RelationKind::Table(table) = &mut stored.kind {
            table.added_partitions.clear();
        }
        Ok(self.partitions(&stored)?.is_some_and(|all| all.iter().any(|partition| matches(relation, partition, spec))))
    }
}

/// As `SHOW PARTITIONS` writes it.
pub(super) fn folder(values: &[PartitionValue]) -> String {
    let part =
        |(name, value): &PartitionValue| format!("{name}={}", value.as_deref().unwrap_or("__HIVE_DEFAULT_PARTITION__"));
    values.iter().map(part).collect::<Vec<_>>().join("/")
}

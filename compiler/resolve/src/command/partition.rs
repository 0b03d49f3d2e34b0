//! Partitions.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use firesteel_catalog::{Partition, PartitionState, Relation, RelationKind};
use firesteel_diagnostic::{Error, Result};
use firesteel_functions::CastMode;
use firesteel_grammar::ast::{self, BinaryOp, ExprKind, Literal, ObjectName, PartitionTest};
use firesteel_logical::{Expr, Named, Query};
use firesteel_types::{DataType, Value};

use super::Session;
use crate::PartitionValue;
use crate::resolver::{Resolver, refuse};
use crate::scope::Rows;

/// Whether `partition` has the values that `spec` gives.
pub(super) fn matches(relation: &Relation, partition: &Partition, spec: &[PartitionValue]) -> bool {
    let mut pairs = relation.partition_columns().iter().zip(partition);
    pairs.all(|(column, own)| spec.iter().all(|(name, value)| *name != column.field.name || value == own))
}

impl Resolver<'_> {
    /// The static values of `PARTITION (...)`, each in the type of its column, in the table's order.
    pub(super) fn partition_exprs(
        &mut self,
        relation: &Relation,
        spec: &ast::PartitionSpec,
    ) -> Result<Vec<(Arc<str>, Expr)>> {
        let columns = relation.partition_columns();
        let mut values = vec![None; columns.len()];
        for ast::PartitionValue { column: name, value } in spec {
            let Some(at) = columns.iter().position(|column| self.same_name(&column.field.name, &name.text)) else {
                let error = Error::new(
                    "PARTITIONS_NOT_FOUND",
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
            values[at] =
                Some((columns[at].field.name.clone(), self.fit_declared(value, columns[at].declared.as_ref())?));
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
        if relation.partition_columns().is_empty() {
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
        let states = relation.table().into_iter().flat_map(|table| &table.partitions);
        let added =
            states.filter(|(_, state)| **state != PartitionState::Dropped).map(|(partition, _)| partition.clone());
        let found = self.distinct_partitions(relation, self.resolver().read(relation)?)?;
        Ok(found.map(|found| found.into_iter().chain(added).collect()))
    }

    /// The partitions of rows that have the table's columns.
    pub(super) fn distinct_partitions(&self, relation: &Relation, rows: Rows) -> Result<Option<BTreeSet<Partition>>> {
        if !self.host.runs() {
            return Ok(None);
        }
        let columns = rows.scope.columns().split_off(relation.columns.len() - relation.partition_columns().len());
        let text = |column| self.resolver().cast(Expr::column(column), &DataType::String, CastMode::Explicit);
        let texts = columns.iter().map(|column| Ok(Named::new("partition", text(column)?))).collect::<Result<_>>()?;
        let rows = self.rows(Query::of(rows.plan.distinct(&columns).project(texts)))?;
        Ok(rows.map(|rows| rows.into_iter().map(|row| row.into_iter().map(partition_text).collect()).collect()))
    }

    /// The values of a spec that must name every partition column.
    pub(super) fn whole_partition(
        &self,
        relation: &Relation,
        spec: &ast::PartitionSpec,
    ) -> Result<Vec<PartitionValue>> {
        let values = self.resolver().partition_values(relation, spec)?;
        if values.len() < relation.partition_columns().len() {
            return Err(Error::new("INVALID_PARTITION_SPEC", "Every partition column needs a value here."));
        }
        Ok(values)
    }

    pub(super) fn has_partition(&self, relation: &Relation, spec: &[PartitionValue]) -> Result<Option<bool>> {
        Ok(self.partitions(relation)?.map(|all| all.iter().any(|partition| matches(relation, partition, spec))))
    }

    /// Refuses unless the partition's existence is as `expected`, or unknown.
    pub(super) fn expect_partition(&self, relation: &Relation, spec: &[PartitionValue], expected: bool) -> Result<()> {
        match self.has_partition(relation, spec)? {
            Some(false) if expected => Err(Error::new(
                "PARTITIONS_NOT_FOUND",
                format!("`{}` has no partition {}.", relation.name, folder(spec)),
            )),
            Some(true) if !expected => {
                Err(Error::new("PARTITIONS_ALREADY_EXIST", format!("The partition {} already exists.", folder(spec))))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn add_partitions(
        &self,
        relation: &mut Relation,
        specs: &[(ast::PartitionSpec, Option<String>)],
        if_not_exists: bool,
    ) -> Result<()> {
        for (spec, location) in specs {
            let values = self.whole_partition(relation, spec)?;
            // Spark reads only the partitions that it was told of, so scripts add those whose folders are there already.
            match relation.table().and_then(|table| table.partitions.get(&partition_of(&values))) {
                None | Some(PartitionState::Dropped) => set_state(relation, &values, location.as_deref()),
                Some(_) if if_not_exists => {}
                Some(_) => self.expect_partition(relation, &values, false)?,
            }
        }
        Ok(())
    }

    pub(super) fn relocate_partition(
        &self,
        relation: &mut Relation,
        spec: &ast::PartitionSpec,
        location: &str,
    ) -> Result<()> {
        let values = self.whole_partition(relation, spec)?;
        self.expect_partition(relation, &values, true).map(|()| set_state(relation, &values, Some(location)))
    }

    pub(super) fn drop_partitions(
        &self,
        relation: &mut Relation,
        written: &[Vec<PartitionTest>],
        if_exists: bool,
    ) -> Result<()> {
        let specs = written
            .iter()
            .map(|tests| self.partitions_that_pass(relation, tests))
            .collect::<Result<Vec<_>>>()?
            .concat();
        if !if_exists {
            specs.iter().try_for_each(|spec| self.expect_partition(relation, spec, true))?;
        }
        specs.iter().try_for_each(|spec| self.drop_partition(relation, spec))
    }

    /// Equalities are one spec as they stand. Other tests are tried on each partition that there is.
    fn partitions_that_pass(&self, relation: &Relation, tests: &[PartitionTest]) -> Result<Vec<Vec<PartitionValue>>> {
        let mut resolver = self.resolver();
        let spec =
            |test: &PartitionTest| ast::PartitionValue { column: test.column.clone(), value: Some(test.value.clone()) };
        let columns: BTreeSet<_> = tests.iter().map(|test| test.column.text.to_lowercase()).collect();
        if columns.len() == tests.len() && tests.iter().all(|test| test.op == BinaryOp::Equal) {
            return Ok(vec![resolver.partition_values(relation, &tests.iter().map(spec).collect())?]);
        }
        let bounds = tests.iter().map(|test| resolver.partition_exprs(relation, &vec![spec(test)]));
        let bounds = bounds.collect::<Result<Vec<_>>>()?.concat();
        let names: Vec<_> = relation.partition_columns().iter().map(|column| column.field.name.clone()).collect();
        let mut passing = vec![];
        for partition in self.partitions(relation)?.into_iter().flatten() {
            let values: BTreeMap<_, _> =
                names.iter().zip(resolver.partition_constants(relation, &partition)?).collect();
            let conditions = tests
                .iter()
                .zip(&bounds)
                .map(|(test, (name, bound))| resolver.apply(test.op.symbol(), [values[name].clone(), bound.clone()]));
            if Expr::and(conditions.collect::<Result<Vec<_>>>()?).evaluate()? == Value::Boolean(true) {
                passing.push(names.iter().cloned().zip(partition).collect());
            }
        }
        Ok(passing)
    }

    /// Deletes only what is under a managed table's own folder.
    fn drop_partition(&self, relation: &mut Relation, spec: &[PartitionValue]) -> Result<()> {
        let before = relation.clone();
        let (Some(files), RelationKind::Table(table)) = (before.files(), &mut relation.kind) else { return Ok(()) };
        table.partitions.retain(|partition, _| !matches(&before, partition, spec));
        if table.managed {
            return self.host.remove(&files, spec);
        }
        let dropped = match spec.len() == before.partition_columns().len() {
            true => Some([partition_of(spec)].into()),
            false => self.distinct_partitions(&before, self.resolver().scan(&before.name.name, &files)?)?,
        };
        let dropped = dropped.into_iter().flatten().filter(|partition| matches(&before, partition, spec));
        table.partitions.extend(dropped.map(|partition| (partition, PartitionState::Dropped)));
        Ok(())
    }

    /// A managed table's rows are written anew. An external table's files stay where they are.
    pub(super) fn rename_partition(
        &mut self,
        mut relation: Relation,
        from: &ast::PartitionSpec,
        to: &ast::PartitionSpec,
    ) -> Result<()> {
        let (from, to) = (self.whole_partition(&relation, from)?, self.whole_partition(&relation, to)?);
        self.expect_partition(&relation, &from, true)?;
        self.expect_partition(&relation, &to, false)?;
        let location = relation.table().and_then(|table| match table.partitions.get(&partition_of(&from)) {
            Some(PartitionState::At(location)) => Some(location.clone()),
            _ => (!table.managed).then(|| usual_location(&relation, &from)),
        });
        if location.is_none() {
            let mut resolver = self.resolver();
            let rows = resolver.read(&relation)?;
            let is_moved =
                resolver.is_partition(&rows, resolver.partition_constants(&relation, &partition_of(&from))?)?;
            let rows = Rows { plan: rows.plan.filter([is_moved]), ..rows };
            self.write(resolver.moved_to(Arc::new(relation.clone()), rows, to.clone(), false)?)?;
        }
        self.drop_partition(&mut relation, &from)?;
        set_state(&mut relation, &to, location.as_deref());
        self.touch(&relation);
        Ok(())
    }
}

pub(super) fn partition_of(values: &[PartitionValue]) -> Partition {
    values.iter().map(|(_, value)| value.clone()).collect()
}

fn usual_location(relation: &Relation, values: &[PartitionValue]) -> String {
    format!("{}/{}", relation.files().unwrap_or_default().path.trim_end_matches('/'), folder(values))
}

fn set_state(relation: &mut Relation, values: &[PartitionValue], location: Option<&str>) {
    let elsewhere = location.filter(|location| location.trim_end_matches('/') != usual_location(relation, values));
    if let RelationKind::Table(table) = &mut relation.kind {
        table.partitions.insert(
            partition_of(values),
            elsewhere.map_or(PartitionState::Added, |location| PartitionState::At(location.into())),
        );
    }
}

/// The partition's folder within the table's, with Hive's escapes. `SHOW PARTITIONS` writes it so too.
pub(super) fn folder(values: &[PartitionValue]) -> String {
    let escape = |c: char| {
        if c.is_ascii_control() || "\"#%'*/:=?\\{[]^".contains(c) { format!("%{:02X}", u32::from(c)) } else { c.into() }
    };
    let part = |(name, value): &PartitionValue| {
        format!(
            "{name}={}",
            value.as_deref().unwrap_or("__HIVE_DEFAULT_PARTITION__").chars().map(escape).collect::<String>()
        )
    };
    values.iter().map(part).collect::<Vec<_>>().join("/")
}

//! `ALTER TABLE`, `ALTER VIEW` and `COMMENT ON`.

use std::sync::Arc;

use firesteel_catalog::{Column, Database, PartitionState, QualifiedName, Relation, RelationKind, Version};
use firesteel_diagnostic::{Error, Result};
use firesteel_grammar::ast::{self, Alteration, ColumnChange, Ident, ObjectKind, ObjectName, span_of};

use super::Session;
use super::columns::refuse_collation;
use super::table::{format_of_class, managed_path};
use crate::expr::UNRESOLVED;
use crate::names::quoted;
use crate::resolver::{Resolver, refuse};
use crate::types::{data_type, has_length};

impl Session<'_> {
    pub(super) fn alter(&mut self, kind: ObjectKind, name: &ObjectName, action: &Alteration) -> Result<()> {
        let mut relation = Arc::unwrap_or_clone(self.named_relation(name)?);
        let renames_temporary = relation.name.is_temporary() && matches!(action, Alteration::Rename(_));
        match (kind, relation.is_view()) {
            (ObjectKind::View, false) => {
                return refuse("EXPECT_VIEW_NOT_TABLE.USE_ALTER_TABLE", "This is a table.", name.span());
            }
            (ObjectKind::Table, true) if !renames_temporary => {
                return refuse("EXPECT_TABLE_NOT_VIEW.USE_ALTER_VIEW", "This is a view.", name.span());
            }
            _ => relation.version = Version::fresh(),
        }
        match action {
            Alteration::Rename(to) => return self.rename(relation, to),
            Alteration::SetProperties(properties) => {
                relation.properties.extend(self.resolver().properties(properties)?)
            }
            Alteration::UnsetProperties { keys, .. } => {
                relation.properties.retain(|own, _| keys.iter().all(|key| key.key != *own))
            }
            Alteration::SetCollation(collation) => refuse_collation(Some(collation))?,
            Alteration::Query(query) => {
                let Relation { columns, mut kind, .. } =
                    self.resolver().view(relation.name.clone(), &[], None, query)?;
                if let (RelationKind::View(new), RelationKind::View(old)) = (&mut kind, &relation.kind) {
                    new.binding = old.binding;
                }
                (relation.columns, relation.kind) = (columns, kind);
            }
            Alteration::Binding(binding) => match &mut relation.kind {
                RelationKind::View(view) if !relation.name.is_temporary() => view.binding = *binding,
                _ => {
                    return Err(Error::new(
                        "UNSUPPORTED_FEATURE.TEMPORARY_VIEW_WITH_SCHEMA_BINDING_MODE",
                        "The view is temporary.",
                    ));
                }
            },
            Alteration::AddPartitions { if_not_exists, partitions } => {
                self.add_partitions(&mut relation, partitions, *if_not_exists)?
            }
            Alteration::DropPartitions { if_exists, partitions, .. } => {
                self.drop_partitions(&mut relation, partitions, *if_exists)?
            }
            Alteration::RecoverPartitions => {
                self.partitioned_table(name)?;
                if let RelationKind::Table(table) = &mut relation.kind {
                    table.partitions.retain(|_, state| *state != PartitionState::Dropped);
                }
            }
            Alteration::RenamePartition { from, to } => return self.rename_partition(relation, from, to),
            Alteration::SetLocation { partition, location } if !partition.is_empty() => {
                self.relocate_partition(&mut relation, partition, location)?
            }
            Alteration::SetLocation { .. } | Alteration::SetSerde { .. } => {
                self.alter_storage(&mut relation, action)?
            }
            _ => self.alter_columns(&mut relation, action)?,
        }
        self.catalog.put_relation(relation);
        Ok(())
    }

    fn rename(&mut self, mut relation: Relation, to: &ObjectName) -> Result<()> {
        let mut parts = self.resolver().name(to)?;
        let (old, last) = (relation.name.clone(), parts[parts.len() - 1].clone());
        if let (Some(database), 1) = (&old.database, parts.len()) {
            parts.insert(0, Ident::new(database.clone(), last.span));
        }
        let new = QualifiedName { name: last.text.to_lowercase().into(), ..old.clone() };
        if (old.database.is_some() || parts.len() > 1) && self.resolver().qualified(&parts)? != new {
            return refuse(
                "UNSUPPORTED_FEATURE.TABLE_OPERATION",
                "Renaming cannot move it to another database.",
                to.span(),
            );
        }
        if self.catalog.relation(&new).is_some() {
            return refuse("TABLE_OR_VIEW_ALREADY_EXISTS", format!("{} already exists.", quoted(&parts)), to.span());
        }
        if !old.is_temporary() {
            let (_, database) = self.resolver().new_name(&parts)?;
            if let RelationKind::Table(table) = &mut relation.kind
                && table.managed
            {
                let path = managed_path(&database, &new);
                self.host.rename(&table.files, &path)?;
                table.files.path = path;
            }
        }
        self.catalog.remove_relation(&old);
        self.catalog.put_relation(Relation { name: new, ..relation });
        Ok(())
    }

    fn alter_storage(&self, relation: &mut Relation, action: &Alteration) -> Result<()> {
        let RelationKind::Table(table) = &mut relation.kind else {
            return Err(Error::new("EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE", "A view has no storage."));
        };
        match action {
            Alteration::SetLocation { location, .. } => {
                if location.trim().is_empty() {
                    return Err(Error::new("INVALID_EMPTY_LOCATION", "The location is empty."));
                }
                // The folder is now the user's choice, so dropping the table must not delete it.
                (table.files.path, table.managed) = (location.clone(), false);
            }
            Alteration::SetSerde { partition, class, properties } if partition.is_empty() => {
                table.files.options.extend(self.resolver().options(properties)?);
                if let Some(class) = class {
                    table.files.format = format_of_class(class).to_lowercase();
                }
            }
            _ => return Err(Error::not_implemented("A partition with a SerDe of its own")),
        }
        Ok(())
    }

    fn alter_columns(&self, relation: &mut Relation, action: &Alteration) -> Result<()> {
        let unsupported =
            || Error::new("UNSUPPORTED_FEATURE.TABLE_OPERATION", "A table of files cannot be changed in this way.");
        match action {
            Alteration::AddColumns(added) => {
                if added.iter().any(|column| column.name.len() > 1 || column.position.is_some() || column.not_null) {
                    return Err(unsupported());
                }
                if added.iter().any(|column| column.default.is_some()) {
                    return Err(Error::not_implemented("Adding a column with a default"));
                }
                let end = relation.columns.len() - relation.partition_columns().len();
                relation.columns.splice(end..end, self.resolver().declared_columns(added)?);
                self.resolver().refuse_repeated_columns(&relation.columns)
            }
            Alteration::AlterColumns(changes) => changes.iter().try_for_each(|(name, change)| {
                let column = self.column_to_change(relation, name)?;
                match change {
                    ColumnChange::Type(written) => self.require_same_type(column, written)?,
                    ColumnChange::Comment(comment) => column.comment = Some(comment.clone()),
                    ColumnChange::Default(default) => {
                        default.iter().try_for_each(|default| {
                            self.resolver().default_value(default, &column.field.data_type).map(drop)
                        })?;
                        column.default = default.clone();
                    }
                    ColumnChange::NotNull(false) => {}
                    ColumnChange::NotNull(true) | ColumnChange::Position(_) => return Err(unsupported()),
                }
                Ok(())
            }),
            Alteration::ChangeColumn { from, to } if to.position.is_none() && to.name[0].is(&from[0].text) => {
                let column = self.column_to_change(relation, from)?;
                self.require_same_type(column, &to.data_type)?;
                column.comment = to.comment.clone().or(column.comment.take());
                Ok(())
            }
            _ => Err(unsupported()),
        }
    }

    fn column_to_change<'r>(&self, relation: &'r mut Relation, name: &[Ident]) -> Result<&'r mut Column> {
        let at = self.resolver().column_position(relation, name, UNRESOLVED)?;
        Ok(&mut relation.columns[at])
    }

    fn require_same_type(&self, column: &Column, written: &ast::Type) -> Result<()> {
        let declared = Some(written).filter(|written| has_length(written));
        if data_type(written, self.settings)?.same_type(&column.field.data_type) && declared == column.declared.as_ref()
        {
            return Ok(());
        }
        refuse(
            "NOT_SUPPORTED_CHANGE_COLUMN",
            format!("The type of `{}` cannot be changed.", column.field.name),
            written.span,
        )
    }

    pub(super) fn comment(&mut self, kind: ObjectKind, name: &ObjectName, comment: Option<String>) -> Result<()> {
        if kind == ObjectKind::Database {
            let database = Arc::unwrap_or_clone(self.named_database(Some(name))?);
            self.catalog.put_database(Database { comment, ..database });
        } else {
            let table = Arc::unwrap_or_clone(self.named_table(name)?);
            self.catalog.put_relation(Relation { comment, ..table });
        }
        Ok(())
    }
}

impl Resolver<'_> {
    pub(super) fn column_position(&self, relation: &Relation, name: &[Ident], class: &'static str) -> Result<usize> {
        let [only] = name else {
            return refuse(
                "UNSUPPORTED_FEATURE.TABLE_OPERATION",
                "Only a whole column can be named here.",
                span_of(name),
            );
        };
        relation.columns.iter().position(|column| self.same_name(&column.field.name, &only.text)).ok_or_else(|| {
            Error::new(class, format!("`{}` has no column `{}`.", relation.name, only.text))
                .with_nearest(&only.text, relation.columns.iter().map(|column| &*column.field.name))
                .at(only.span)
        })
    }
}

//! Reading a table or a view by its name.

use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError};

use firesteel_catalog::{CachedRows, Files, Relation, RelationKind, View};
use firesteel_diagnostic::{Error, Result};
use firesteel_functions::CastMode;
use firesteel_grammar::ast::{self, Ident, ObjectName, SchemaBinding};
use firesteel_logical::{Plan, PlanKind};
use firesteel_physical::MemoryTable;

use crate::resolver::{At, Resolver, Stored, refuse};
use crate::scope::{Binding, Rows, output};
use crate::types::is_upcast;

/// What may stand before a path, as in ``parquet.`data/orders` ``.
pub(super) const FILE_FORMATS: [&str; 8] = ["avro", "binaryfile", "csv", "json", "orc", "parquet", "text", "xml"];

impl Resolver<'_> {
    pub(super) fn table(&mut self, name: &ObjectName, has_version: bool, options: &[ast::Property]) -> Result<Rows> {
        let (span, name) = (name.span(), self.name(name)?);
        if let Some(rows) = self.common_table(&name)? {
            return Ok(rows);
        }
        let options = self.options(options)?;
        let Some(relation) = self.find_relation(&name)? else {
            return self.files_by_path(&name, options);
        };
        if has_version {
            return refuse(
                "UNSUPPORTED_FEATURE.TIME_TRAVEL",
                format!("`{}` keeps no earlier versions.", relation.name),
                span,
            );
        }
        let mut rows = match relation.table().filter(|_| !options.is_empty()) {
            Some(table) => self.stored_table(&relation, table, options)?,
            None => self.read(&relation).at(span)?,
        };
        rows.plan.span = span;
        rows.scope.qualify(relation.name.parts().into());
        for (binding, column) in rows.scope.bindings.iter_mut().zip(&relation.columns) {
            binding.origin = (column.declared.is_some() || column.comment.is_some()).then(|| Arc::new(column.clone()));
        }
        Ok(rows)
    }

    fn files_by_path(&mut self, name: &[Ident], options: BTreeMap<String, String>) -> Result<Rows> {
        match name {
            [format, path]
                if FILE_FORMATS.iter().any(|known| format.is(known))
                    && self.catalog.database(&format.text).is_none() =>
            {
                self.scan(&path.text, &Files { options, ..Files::new(&format.text, &*path.text) })
            }
            [format, _] if format.is("delta") => Err(Error::not_implemented("Reading a Delta table")),
            _ => Err(self.relation_not_found(name)),
        }
    }

    /// Its rows, from its cache if it has one.
    pub fn read(&mut self, relation: &Relation) -> Result<Rows> {
        self.refuse_cycle(&Stored::View(relation.name.clone()))?;
        let first_use = self.uses.relations.len();
        self.uses.relations.push((relation.name.clone(), relation.version));
        let Some(cache) = &relation.cache else { return self.read_uncached(relation) };
        let lock = || cache.lock().unwrap_or_else(PoisonError::into_inner);
        let is_current = |cached: &CachedRows| {
            cached
                .read
                .iter()
                .all(|(name, version)| self.catalog.relation(name).is_some_and(|now| now.version == *version))
        };
        let current = lock().clone().filter(is_current);
        let cached = match current {
            Some(cached) => {
                self.uses.relations.extend_from_slice(&cached.read);
                cached
            }
            None => {
                let rows = self.read_uncached(relation)?;
                let query = rows.clone().into_query();
                let fields = query.fields();
                let Some(batches) = self.host.collect(query, self.settings)? else { return Ok(rows) };
                let read = self.uses.relations[first_use..].to_vec();
                lock().insert(CachedRows { rows: Arc::new(MemoryTable::new(fields, batches)), read }).clone()
            }
        };
        Ok(Rows::of(Plan::scan(relation.name.to_string(), cached.rows)))
    }

    fn read_uncached(&mut self, relation: &Relation) -> Result<Rows> {
        let name = relation.name.to_string();
        let rows = match &relation.kind {
            RelationKind::Table(table) => return self.stored_table(relation, table, BTreeMap::new()),
            RelationKind::Plan { query, .. } => query.fresh_copy().into(),
            RelationKind::View(view) => {
                let rows = self
                    .inside(Stored::View(relation.name.clone()), &view.definition, |inner| inner.query(&view.query))?;
                self.as_declared(rows, relation, view)?
            }
        };
        Ok(Rows { plan: PlanKind::View { name: name.into(), input: rows.plan }.into(), scope: rows.scope })
    }

    /// What a view's query gives today, under the names and types that the view was made with.
    fn as_declared(&self, rows: Rows, relation: &Relation, view: &View) -> Result<Rows> {
        let given: Vec<Binding> = rows.scope.visible().map(|binding| binding.column.clone().into()).collect();
        if view.binding == SchemaBinding::Evolution {
            return Ok(Rows { plan: rows.plan, scope: given.into_iter().collect() });
        }
        let (mut outputs, mut is_unchanged) = (vec![], given.len() == relation.columns.len());
        for (at, (declared, source)) in relation.columns.iter().zip(&view.query_columns).enumerate() {
            let named_alike = |name: &Arc<str>| self.same_name(name, source);
            let earlier = view.query_columns[..at].iter().filter(|name| named_alike(name)).count();
            let mut candidates = given.iter().filter(|binding| named_alike(binding.name()));
            let expected = view.query_columns.iter().filter(|name| named_alike(name)).count();
            // A generated name can change with a setting or a variable, while its column stays in place.
            let by_position = || rows.scope.visible().nth(at).filter(|binding| binding.unnamed).and(given.get(at));
            let found = if candidates.clone().count() == expected { candidates.nth(earlier) } else { by_position() };
            let Some(found) = found else {
                let message =
                    format!("The query of the view `{}` no longer gives its column `{source}`.", relation.name);
                return Err(Error::new("INCOMPATIBLE_VIEW_SCHEMA_CHANGE", message));
            };
            let (from, to, name) = (&found.column.data_type, &declared.field.data_type, declared.field.name.clone());
            if from == to || from.same_type(to) || view.binding == SchemaBinding::TypeEvolution {
                let mut kept = found.clone();
                kept.column.name = name;
                outputs.push((kept, found.expr()));
                continue;
            }
            if view.binding == SchemaBinding::Binding && !is_upcast(from, to) {
                let message = format!(
                    "`{name}` of the view `{}` is {}, but its query now gives {}.",
                    relation.name,
                    to.sql(),
                    from.sql()
                );
                return Err(Error::new("CANNOT_UP_CAST_DATATYPE", message));
            }
            is_unchanged = false;
            outputs.push(output(name, self.cast(found.expr(), &to.as_nullable(), CastMode::Explicit)?));
        }
        if is_unchanged {
            return Ok(Rows { plan: rows.plan, scope: outputs.into_iter().map(|(binding, _)| binding).collect() });
        }
        Ok(Rows::project(rows.plan, outputs))
    }
}

//! `CACHE TABLE` and its relatives.

use std::sync::Arc;

use firesteel_catalog::{GLOBAL_TEMP, Relation};
use firesteel_diagnostic::Result;
use firesteel_grammar::ast::{self, CreateMode, CreateView, ObjectName, ViewBody, ViewScope};

use super::Session;

impl Session<'_> {
    pub(super) fn cache(&mut self, written: &ast::Cache) -> Result<()> {
        if let Some(query) = &written.query {
            let (name, body) =
                (written.table.clone(), ViewBody::Query { columns: vec![], binding: None, query: query.clone() });
            self.create_view(&CreateView {
                mode: CreateMode::Create,
                scope: ViewScope::Temporary,
                name,
                body,
                clauses: Default::default(),
            })?;
        }
        let mut relation = Arc::unwrap_or_clone(self.named_relation(&written.table)?);
        relation.cache.get_or_insert_default();
        if !written.lazy {
            self.resolver().read(&relation)?;
        }
        self.catalog.put_relation(relation);
        Ok(())
    }

    pub(super) fn uncache(&mut self, name: &ObjectName, if_exists: bool) -> Result<()> {
        match self.named_relation(name) {
            Ok(relation) => self.catalog.put_relation(Relation { cache: None, ..Arc::unwrap_or_clone(relation) }),
            Err(error) if if_exists && error.class() == "TABLE_OR_VIEW_NOT_FOUND" => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// Changes each relation that is cached.
    pub(super) fn each_cached(&mut self, change: impl Fn(&mut Relation)) {
        let databases = self.catalog.databases();
        let names = databases.iter().map(|database| Some(&*database.name)).chain([None, Some(GLOBAL_TEMP)]);
        let cached: Vec<_> =
            names.flat_map(|name| self.catalog.relations(name)).filter(|relation| relation.cache.is_some()).collect();
        for mut relation in cached.into_iter().map(Arc::unwrap_or_clone) {
            change(&mut relation);
            self.catalog.put_relation(relation);
        }
    }
}

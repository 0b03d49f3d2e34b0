//! Databases.

use std::sync::Arc;

use firesteel_catalog::{DEFAULT_DATABASE, Database, GLOBAL_TEMP, SESSION_CATALOG};
use firesteel_diagnostic::{Error, Result};
use firesteel_grammar::ast::{self, Alteration, Ident, ObjectName};

use super::Session;
use crate::names::{quoted, refuse_unsafe_name};
use crate::resolver::refuse;

impl Session<'_> {
    /// The current one if there is no name.
    pub(super) fn named_database(&self, name: Option<&ObjectName>) -> Result<Arc<Database>> {
        let mut resolver = self.resolver();
        let current = || Ok(vec![Ident::new(self.catalog.current_database().clone(), Default::default())]);
        name.map_or_else(current, |name| resolver.name(name)).and_then(|name| resolver.database(&name))
    }

    pub(super) fn create_database(
        &mut self,
        name: &ObjectName,
        if_not_exists: bool,
        clauses: &ast::TableClauses,
    ) -> Result<()> {
        let mut resolver = self.resolver();
        let parts = resolver.name(name)?;
        let written = resolver.database_name(&parts)?;
        refuse_unsafe_name(written)?;
        if written.is(GLOBAL_TEMP) {
            return refuse("RESERVED_DATABASE_NAME", "This name is kept for global temporary views.", written.span);
        }
        super::columns::refuse_collation(clauses.collation.as_ref())?;
        let name = written.text.to_lowercase();
        match self.catalog.database(&name) {
            Some(_) if if_not_exists => return Ok(()),
            Some(_) => {
                return refuse("SCHEMA_ALREADY_EXISTS", format!("The database `{name}` already exists."), written.span);
            }
            None => {}
        }
        let location = clauses.location.clone().unwrap_or_else(|| format!("{}/{name}.db", self.catalog.warehouse()));
        let properties = resolver.properties(&clauses.properties)?;
        self.catalog.put_database(Database {
            name: name.into(),
            location,
            comment: clauses.comment.clone(),
            properties,
        });
        Ok(())
    }

    pub(super) fn alter_database(&mut self, name: &ObjectName, action: &Alteration) -> Result<()> {
        let mut database = Arc::unwrap_or_clone(self.named_database(Some(name))?);
        match action {
            Alteration::SetProperties(properties) => {
                database.properties.extend(self.resolver().properties(properties)?)
            }
            Alteration::UnsetProperties { keys, .. } => {
                database.properties.retain(|own, _| keys.iter().all(|key| key.key != *own))
            }
            Alteration::SetLocation { location, .. } => database.location = location.clone(),
            Alteration::SetCollation(collation) => super::columns::refuse_collation(Some(collation))?,
            _ => return Err(Error::new("PARSE_SYNTAX_ERROR", "A database cannot be renamed.")),
        }
        self.catalog.put_database(database);
        Ok(())
    }

    pub(super) fn drop_database(&mut self, written: &ast::DropObject) -> Result<()> {
        let database = match self.named_database(Some(&written.name)) {
            Err(error) if written.if_exists && error.class() == "SCHEMA_NOT_FOUND" => return Ok(()),
            found => found?,
        };
        if &*database.name == DEFAULT_DATABASE {
            return Err(Error::new("UNSUPPORTED_FEATURE.DROP_DATABASE", "The default database cannot be dropped."));
        }
        let relations = self.catalog.relations(Some(&database.name));
        let is_empty = relations.is_empty() && self.catalog.functions(Some(&database.name)).is_empty();
        if !is_empty && !written.thorough {
            let error = Error::new("SCHEMA_NOT_EMPTY", format!("The database `{}` is not empty.", database.name));
            return Err(error.with_help("Add CASCADE to drop what it holds."));
        }
        relations.iter().try_for_each(|relation| self.remove_relation(relation))?;
        self.catalog.remove_database(&database);
        Ok(())
    }

    pub(super) fn use_database(&mut self, name: &ObjectName, is_database: bool) -> Result<()> {
        if !is_database && self.set_catalog(name).is_ok() {
            return Ok(());
        }
        let database = self.named_database(Some(name))?;
        self.catalog.use_database(&database);
        Ok(())
    }

    pub(super) fn set_catalog(&self, name: &ObjectName) -> Result<()> {
        match self.resolver().name(name)?.as_slice() {
            [only] if only.is(SESSION_CATALOG) => Ok(()),
            other => refuse("CATALOG_NOT_FOUND", format!("There is no catalog {}.", quoted(other)), name.span()),
        }
    }
}

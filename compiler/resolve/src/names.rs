//! The names of tables, views, functions and databases.

use std::sync::Arc;

use firesteel_catalog::{Database, Function, GLOBAL_TEMP, QualifiedName, Relation, SESSION_CATALOG};
use firesteel_diagnostic::{Error, Result};
use firesteel_grammar::ast::{self, Ident, Name, ObjectName, span_of};
use firesteel_types::{DataType, Value};

use crate::frame::Clause;
use crate::resolver::{Resolver, refuse};
use crate::scope::Scope;

/// As messages write it: `` `db`.`table` ``.
pub(crate) fn quoted(name: &[Ident]) -> String {
    name.iter().map(|part| format!("`{}`", part.text)).collect::<Vec<_>>().join(".")
}

impl Resolver<'_> {
    pub fn name(&mut self, name: &ObjectName) -> Result<Name> {
        match name {
            ObjectName::Parts(parts) => Ok(parts.clone()),
            ObjectName::Computed(text) => self.computed_name(text),
        }
    }

    /// The name that `IDENTIFIER(text)` stands for.
    pub fn computed_name(&mut self, text: &ast::Expr) -> Result<Name> {
        let inputs = self.frames.last().map_or_else(Scope::default, |frame| frame.inputs.clone());
        let expr = self.in_clause(Clause::Other, &inputs, |resolver| resolver.expr(text))?.expr;
        if !expr.is_foldable() {
            return refuse("NOT_A_CONSTANT_STRING.NOT_CONSTANT", "IDENTIFIER needs a constant.", text.span);
        }
        match (&expr.data_type, expr.evaluate()?) {
            (_, Value::String(name)) => firesteel_grammar::parse_name(&name, text.span),
            (DataType::String, _) => refuse("NOT_A_CONSTANT_STRING.NULL", "IDENTIFIER cannot be NULL.", text.span),
            _ => refuse("NOT_A_CONSTANT_STRING.WRONG_TYPE", "IDENTIFIER needs a string.", text.span),
        }
    }

    pub fn current_database(&self) -> &Arc<str> {
        self.definition.map_or(self.catalog.current_database(), |definition| &definition.database)
    }

    /// The name of something in a database.
    pub fn qualified(&self, name: &[Ident]) -> Result<QualifiedName> {
        match name {
            [object] => Ok(QualifiedName::new(self.current_database(), &object.text)),
            [database, object] => Ok(QualifiedName::new(&database.text, &object.text)),
            [catalog, database, object] if catalog.is(SESSION_CATALOG) => {
                Ok(QualifiedName::new(&database.text, &object.text))
            }
            _ => {
                let message = format!("{} has too many parts: the only catalog is {SESSION_CATALOG}.", quoted(name));
                refuse("REQUIRES_SINGLE_PART_NAMESPACE", message, span_of(name))
            }
        }
    }

    /// The name of something that is to be created in a database.
    pub fn new_name(&self, name: &[Ident]) -> Result<(QualifiedName, Arc<Database>)> {
        let qualified = self.qualified(name)?;
        let database = Ident::new(qualified.database.clone().unwrap_or_default(), span_of(name));
        refuse_unsafe_name(&name[name.len() - 1])?;
        Ok((qualified, self.database(&[database])?))
    }

    /// Whether the text in hand may refer to the temporary object of this name.
    pub fn sees_temporary(&self, name: &str) -> bool {
        self.definition.is_none_or(|definition| definition.temporary_names.contains(name))
    }

    fn temporary_name(&self, name: &[Ident]) -> Option<QualifiedName> {
        let [only] = name else { return None };
        Some(QualifiedName::temporary(&only.text)).filter(|name| self.sees_temporary(&name.name))
    }

    /// A temporary view shadows a table of the current database.
    pub fn find_relation(&mut self, name: &[Ident]) -> Result<Option<Arc<Relation>>> {
        let relation = match self.temporary_name(name).and_then(|name| self.catalog.relation(&name)) {
            Some(temporary) => Some(temporary),
            None => self.catalog.relation(&self.qualified(name)?),
        };
        if let Some(relation) = relation.as_ref().filter(|relation| relation.name.is_temporary()) {
            self.uses.temporary_names.insert(relation.name.to_string().into());
        }
        Ok(relation)
    }

    pub fn relation(&mut self, name: &[Ident]) -> Result<Arc<Relation>> {
        self.find_relation(name)?.ok_or_else(|| self.relation_not_found(name))
    }

    pub fn relation_not_found(&self, name: &[Ident]) -> Error {
        let database = self.qualified(name).ok().and_then(|name| name.database);
        let mut known = self.catalog.relations(database.as_deref());
        known.extend(self.catalog.relations(None));
        let known = known.iter().map(|relation| &*relation.name.name);
        Error::new("TABLE_OR_VIEW_NOT_FOUND", format!("There is no table or view {}.", quoted(name)))
            .with_nearest(&name[name.len() - 1].text, known.chain(self.common_tables.iter().map(|table| &*table.name)))
            .at(span_of(name))
    }

    pub fn find_temporary_function(&mut self, name: &[Ident]) -> Option<Arc<Function>> {
        let function = self.catalog.function(&self.temporary_name(name)?)?;
        self.uses.temporary_names.insert(function.name.name.clone());
        Some(function)
    }

    pub fn find_function(&mut self, name: &[Ident]) -> Result<Option<Arc<Function>>> {
        match self.find_temporary_function(name) {
            Some(temporary) => Ok(Some(temporary)),
            None => Ok(self.catalog.function(&self.qualified(name)?)),
        }
    }

    /// The one part of a database's name that is not its catalog.
    pub fn database_name<'n>(&self, name: &'n [Ident]) -> Result<&'n Ident> {
        match name {
            [database] => Ok(database),
            [catalog, database] if catalog.is(SESSION_CATALOG) => Ok(database),
            _ => refuse("SCHEMA_NOT_FOUND", format!("There is no database {}.", quoted(name)), span_of(name)),
        }
    }

    pub fn database(&self, name: &[Ident]) -> Result<Arc<Database>> {
        let name = self.database_name(name)?;
        self.catalog.database(&name.text).ok_or_else(|| {
            let known = self.catalog.databases();
            let error = Error::new("SCHEMA_NOT_FOUND", format!("There is no database `{}`.", name.text)).at(name.span);
            match name.is(GLOBAL_TEMP) {
                true => error.with_help("It holds only global temporary views."),
                false => error.with_nearest(&name.text, known.iter().map(|database| &*database.name)),
            }
        })
    }
}

/// The names of tables and databases become those of folders.
pub(crate) fn refuse_unsafe_name(name: &Ident) -> Result<()> {
    if !name.text.is_empty() && name.text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return Ok(());
    }
    let message = format!("`{}` cannot name a table or database: use only letters, digits and underscores.", name.text);
    refuse("INVALID_SCHEMA_OR_RELATION_NAME", message, name.span)
}

//! Creating and dropping views.

use std::sync::Arc;

use firesteel_catalog::{Column, Files, GLOBAL_TEMP, QualifiedName, Relation, RelationKind, Table, View};
use firesteel_diagnostic::{Error, Result};
use firesteel_grammar::ast::{self, CreateMode, Ident, SchemaBinding, ViewBody, ViewScope, span_of};
use firesteel_logical::{Plan, Query};

use super::Session;
use crate::names::quoted;
use crate::resolver::{At, Resolver, Stored, refuse};

impl Session<'_> {
    pub(super) fn create_view(&mut self, written: &ast::CreateView) -> Result<()> {
        let mut resolver = self.resolver();
        let parts = resolver.name(&written.name)?;
        let name = resolver.view_name(&parts, written.scope)?;
        let mut view = match &written.body {
            ViewBody::Query { columns, binding, query } => resolver.view(name, columns, *binding, query)?,
            ViewBody::Files { columns } => resolver.view_of_files(name, columns, &written.clauses)?,
        };
        super::columns::refuse_collation(written.clauses.collation.as_ref())?;
        (view.comment, view.properties) =
            (written.clauses.comment.clone(), resolver.properties(&written.clauses.properties)?);
        let class = match (self.catalog.relation(&view.name), written.mode) {
            (Some(_), CreateMode::IfNotExists) => return Ok(()),
            (Some(old), CreateMode::OrReplace) if !old.is_view() => "EXPECT_VIEW_NOT_TABLE.NO_ALTERNATIVE",
            (Some(_), CreateMode::Create) if view.name.is_temporary() => "TEMP_TABLE_OR_VIEW_ALREADY_EXISTS",
            (Some(_), CreateMode::Create) => "TABLE_OR_VIEW_ALREADY_EXISTS",
            _ => {
                self.catalog.put_relation(view);
                return Ok(());
            }
        };
        refuse(class, format!("{} already exists.", quoted(&parts)), span_of(&parts))
    }

    pub(super) fn drop_view(&mut self, written: &ast::DropObject) -> Result<()> {
        let mut resolver = self.resolver();
        let name = resolver.name(&written.name)?;
        match resolver.find_relation(&name)? {
            Some(view) if view.is_view() => _ = self.catalog.remove_relation(&view.name),
            Some(_) => {
                let message = format!("{} is a table, so drop it with DROP TABLE.", quoted(&name));
                return refuse("WRONG_COMMAND_FOR_OBJECT_TYPE", message, span_of(&name));
            }
            None if written.if_exists => {}
            None => return Err(resolver.relation_not_found(&name)),
        }
        Ok(())
    }
}

impl Resolver<'_> {
    pub(super) fn view_name(&self, name: &[Ident], scope: ViewScope) -> Result<QualifiedName> {
        match (scope, name) {
            (ViewScope::Permanent, _) => Ok(self.new_name(name)?.0),
            (ViewScope::Temporary, [only]) => Ok(QualifiedName::temporary(&only.text)),
            (ViewScope::GlobalTemporary, [only]) => Ok(QualifiedName::new(GLOBAL_TEMP, &only.text)),
            _ => {
                refuse("TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS", "A temporary view belongs to no database.", span_of(name))
            }
        }
    }

    pub(super) fn view(
        &mut self,
        name: QualifiedName,
        named: &[ast::ViewColumn],
        binding: Option<SchemaBinding>,
        query: &ast::Query,
    ) -> Result<Relation> {
        if binding.is_some() && !self.settings.flag("spark.sql.legacy.viewSchemaBindingMode", true) {
            return Err(Error::new("FEATURE_NOT_ENABLED", "WITH SCHEMA needs spark.sql.legacy.viewSchemaBindingMode."));
        }
        self.enclosing.push(Stored::View(name.clone()));
        let given: Vec<_> = self.query(query)?.scope.visible().cloned().collect();
        if !named.is_empty() && named.len() != given.len() {
            let class = match named.len() > given.len() {
                true => "CREATE_VIEW_COLUMN_ARITY_MISMATCH.NOT_ENOUGH_DATA_COLUMNS",
                false => "CREATE_VIEW_COLUMN_ARITY_MISMATCH.TOO_MANY_DATA_COLUMNS",
            };
            return refuse(
                class,
                format!("The view names {} columns, but its query gives {}.", named.len(), given.len()),
                query.span,
            );
        }
        if !name.is_temporary() {
            self.refuse_temporary_uses(&name)?;
            if let Some(unnamed) = given
                .iter()
                .find(|column| column.unnamed && named.is_empty() && binding != Some(SchemaBinding::Evolution))
            {
                let message = format!("A permanent view needs an alias for {}.", unnamed.name());
                return refuse("CREATE_PERMANENT_VIEW_WITHOUT_ALIAS", message, query.span);
            }
        }
        let mut columns: Vec<Column> = given.iter().map(|given| given.column.field().into()).collect();
        for (column, given) in columns.iter_mut().zip(&given) {
            column.declared = given.declared.as_deref().cloned();
        }
        for (column, named) in columns.iter_mut().zip(named) {
            (column.field.name, column.comment) = (named.name.text.clone(), named.comment.clone());
        }
        if !name.is_temporary() || named.is_empty() {
            self.refuse_repeated_columns(&columns).at(query.span)?;
        }
        let compensates = !name.is_temporary()
            && self.settings.flag("spark.sql.legacy.viewSchemaBindingMode", true)
            && self.settings.flag("spark.sql.legacy.viewSchemaCompensation", true);
        let binding = match binding {
            Some(SchemaBinding::Evolution) if !named.is_empty() => SchemaBinding::TypeEvolution,
            Some(binding) => binding,
            None if compensates => SchemaBinding::Compensation,
            None => SchemaBinding::Binding,
        };
        let query_columns = given.iter().map(|given| given.name().clone()).collect();
        let view =
            View { query: Arc::new(query.clone()), query_columns, binding, definition: self.definition_at(query.span) };
        Ok(Relation::new(name, columns, RelationKind::View(view)))
    }

    pub(super) fn refuse_temporary_uses(&self, permanent: &QualifiedName) -> Result<()> {
        match self.uses.temporary_names.first() {
            Some(temporary) => {
                let message = format!("`{permanent}` would outlast the temporary `{temporary}`, which it refers to.");
                Err(Error::new("INVALID_TEMP_OBJ_REFERENCE", message))
            }
            None => Ok(()),
        }
    }

    fn view_of_files(
        &mut self,
        name: QualifiedName,
        declared: &[ast::ColumnDefinition],
        clauses: &ast::TableClauses,
    ) -> Result<Relation> {
        let mut options = self.options(&clauses.options)?;
        let mut columns = self.declared_columns(declared)?;
        self.refuse_repeated_columns(&columns)?;
        let Some(path) = options.remove("path").or(clauses.location.clone()) else {
            if !columns.is_empty() {
                let no_rows = Plan::empty(columns.iter().map(|column| (&column.field).into()).collect());
                return Ok(Relation::of_plan(name, Query::of(no_rows), vec![]));
            }
            return Err(
                Error::new("UNABLE_TO_INFER_SCHEMA", "The view has no files.").with_help("Add OPTIONS (path '...').")
            );
        };
        let files = Files { options, ..Files::new(clauses.provider.as_deref().unwrap_or_default(), path) };
        let fields = (!columns.is_empty()).then(|| columns.iter().map(|column| column.field.clone()).collect());
        let found = self.host.open(&Files { fields, ..files.clone() }, self.settings)?.fields();
        let is_declared = |name: &str| declared.iter().any(|column| self.same_name(&column.name[0].text, name));
        columns.extend(found.iter().filter(|field| !is_declared(&field.name)).cloned().map(Column::from));
        Ok(Relation::new(name, columns, RelationKind::Table(Table::external(files))))
    }
}

//! Statements. Each is resolved in full before it changes anything, and changes files before the catalog.

mod alter;
mod cache;
mod columns;
mod database;
mod describe;
mod function;
mod insert;
mod listing;
mod partition;
mod script;
mod setting;
mod show;
mod table;
mod variable;
mod view;
mod write;

use std::sync::Arc;

use firesteel_catalog::{Catalog, Relation};
use firesteel_diagnostic::{Error, Result, recurse};
use firesteel_grammar::ast::{self, ObjectKind, ObjectName, StatementKind};
use firesteel_logical::{Expr, Named, Plan, Query};
use firesteel_types::{DataType, Settings, Value};

use crate::resolver::{At, Local, Resolver, refuse};
use crate::types::unsupported_time;
use crate::{Host, Outcome};

/// What statements change.
pub(crate) struct Session<'a> {
    pub catalog: &'a mut Catalog,
    pub settings: &'a mut Settings,
    pub host: &'a dyn Host,
    pub locals: Vec<Local>,
    /// How many `EXECUTE IMMEDIATE` statements are under way.
    pub immediate_depth: usize,
}

impl Session<'_> {
    fn resolver(&self) -> Resolver<'_> {
        Resolver { locals: &self.locals, ..Resolver::new(self.catalog, self.settings, self.host) }
    }

    pub fn apply(&mut self, statement: &ast::Statement) -> Result<Outcome> {
        use StatementKind::{CreateTable, CreateView, Insert};
        if matches!(statement.kind, StatementKind::Query(_) | Insert(_) | CreateTable(_) | CreateView(_)) {
            setting::refuse_unbuilt_settings(self.settings).at(statement.span)?;
        }
        recurse(|| match &statement.kind {
            StatementKind::Query(query) => self.result(query).map(Outcome::Query),
            StatementKind::Explain { mode, statement } => {
                Ok(Outcome::Explain { mode: *mode, statement: statement.clone() })
            }
            StatementKind::Set { key, value: None } => Ok(Outcome::Query(self.show_settings(key.as_deref()))),
            StatementKind::Show(show) => self.show(show).map(Outcome::Query),
            StatementKind::Describe(describe) => self.describe(describe).map(Outcome::Query),
            StatementKind::ExecuteImmediate { sql, into, using } => self.execute_immediate(sql, into, using),
            StatementKind::Resource { add: false, kind, .. } => Ok(Outcome::Query(self.list_resources(*kind))),
            StatementKind::Block(block) => self.script(block),
            change => self.change(change).map(|()| Outcome::Done),
        })
        .at(statement.span)
    }

    fn result(&self, written: &ast::Query) -> Result<Query> {
        let query = self.resolver().query(written)?.into_query();
        let holds_time = query.columns.iter().any(|column| column.data_type.contains(&|part| *part == DataType::Time));
        if holds_time { Err(unsupported_time()) } else { Ok(query) }
    }

    fn change(&mut self, statement: &StatementKind) -> Result<()> {
        match statement {
            StatementKind::Insert(inserts) => self.insert(inserts),
            StatementKind::Update(_) => Err(needs_delta("UPDATE")),
            StatementKind::Delete(_) => Err(needs_delta("DELETE")),
            StatementKind::Merge(_) => Err(needs_delta("MERGE")),
            StatementKind::Truncate { table, partition } => self.truncate(table, partition),
            StatementKind::CreateDatabase { name, if_not_exists, clauses } => {
                self.create_database(name, *if_not_exists, clauses)
            }
            StatementKind::CreateTable(table) => self.create_table(table),
            StatementKind::CreateView(view) => self.create_view(view),
            StatementKind::CreateFunction(function) => self.create_function(function),
            StatementKind::Alter { kind: ObjectKind::Database, name, action } => self.alter_database(name, action),
            StatementKind::Alter { kind, name, action } => self.alter(*kind, name, action),
            StatementKind::Drop(drop) => match drop.kind {
                ObjectKind::Database => self.drop_database(drop),
                ObjectKind::Table => self.drop_table(drop),
                ObjectKind::View => self.drop_view(drop),
                ObjectKind::Function => self.drop_function(drop),
                ObjectKind::Variable => self.drop_variable(drop),
            },
            StatementKind::Comment { kind, name, text } => self.comment(*kind, name, text.clone()),
            StatementKind::RepairTable { table, .. } => {
                self.alter(ObjectKind::Table, table, &ast::Alteration::RecoverPartitions)
            }
            // Statistics are read from the files by each statement, so these only check their names.
            StatementKind::AnalyzeTable { table, scope, .. } => self.analyze(table, scope),
            StatementKind::AnalyzeTables { database, .. } => self.named_database(database.as_ref()).map(drop),
            StatementKind::DeclareVariable(declaration) => self.declare_variables(declaration),
            StatementKind::SetVariables(assignments) => self.set_variables(assignments),
            StatementKind::Use { name, is_database } => self.use_database(name, *is_database),
            StatementKind::SetCatalog(name) => self.set_catalog(name),
            StatementKind::Set { key: Some(key), value: Some(value) } => self.set(key, value),
            StatementKind::SetTimeZone(zone) => self.set_time_zone(zone.as_ref()),
            StatementKind::Reset(key) => {
                self.settings.reset(key.as_deref());
                Ok(())
            }
            StatementKind::Cache(cache) => self.cache(cache),
            StatementKind::Uncache { table, if_exists } => self.uncache(table, *if_exists),
            StatementKind::ClearCache => {
                self.each_cached(|relation| relation.cache = None);
                Ok(())
            }
            StatementKind::Refresh { kind: ObjectKind::Function, name } => {
                self.describe_function(name, false).map(drop)
            }
            StatementKind::Refresh { name, .. } => self.named_relation(name).map(|relation| self.touch(&relation)),
            StatementKind::RefreshPath(_) => {
                self.each_cached(|relation| relation.cache = Some(Arc::default()));
                Ok(())
            }
            StatementKind::Resource { kind, paths, .. } => {
                self.add_resources(*kind, paths);
                Ok(())
            }
            StatementKind::LoadData { path, overwrite, table, partition, .. } => {
                self.load_data(path, *overwrite, table, partition)
            }
            StatementKind::Widget { name, default } => {
                let key = format!("hivevar:{}", name.text);
                match default {
                    Some(default) if self.settings.get(&key).is_none() => self.settings.set(key, default),
                    Some(_) => {}
                    None => self.settings.reset(Some(&key)),
                }
                Ok(())
            }
            StatementKind::Call { .. } => Err(Error::not_implemented("CALL")),
            _ => Err(Error::internal("This statement has a result.")),
        }
    }

    fn named_relation(&self, name: &ObjectName) -> Result<Arc<Relation>> {
        let mut resolver = self.resolver();
        resolver.name(name).and_then(|name| resolver.relation(&name))
    }

    /// One that is not a view.
    fn named_table(&self, name: &ObjectName) -> Result<Arc<Relation>> {
        match self.named_relation(name)? {
            view if view.is_view() => {
                refuse("EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE", format!("`{}` is a view.", view.name), name.span())
            }
            table => Ok(table),
        }
    }

    fn analyze(&self, name: &ObjectName, scope: &ast::AnalyzeScope) -> Result<()> {
        let relation = self.named_relation(name)?;
        if relation.is_view() && relation.cache.is_none() {
            return refuse(
                "UNSUPPORTED_FEATURE.ANALYZE_VIEW",
                "A view can be analyzed only once it is cached.",
                name.span(),
            );
        }
        let ast::AnalyzeScope::Columns(names) = scope else { return Ok(()) };
        names.iter().try_for_each(|name| self.resolver().column_position(&relation, name, "COLUMN_NOT_FOUND").map(drop))
    }

    /// The values of a query's rows, or `None` if the host runs nothing.
    fn rows(&self, query: Query) -> Result<Option<Vec<Vec<Value>>>> {
        let fields = query.fields();
        Ok(self.host.collect(query, self.settings)?.map(|batches| {
            let rows = batches.iter().flat_map(|batch| (0..batch.rows).map(move |row| (batch, row)));
            rows.map(|(batch, row)| {
                batch.columns.iter().zip(&*fields).map(|(column, field)| column.value(row, &field.data_type)).collect()
            })
            .collect()
        }))
    }

    /// The value of an expression that reads no columns, or `None` if it needs a query and the host runs nothing.
    fn evaluate(&self, expr: Expr) -> Result<Option<Value>> {
        if expr.is_foldable() {
            return expr.evaluate().map(Some);
        }
        let rows = self.rows(Query::of(Plan::one_row().project(vec![Named::new("value", expr)])))?;
        Ok(rows.and_then(|rows| rows.into_iter().flatten().next()))
    }
}

fn needs_delta(statement: &str) -> Error {
    Error::not_implemented(format!("{statement}, which needs a Delta or Iceberg table,"))
}

//! `INSERT`.

use std::sync::Arc;

use firesteel_catalog::{Column, Relation};
use firesteel_diagnostic::{Error, Result};
use firesteel_functions::CastMode;
use firesteel_grammar::ast::{self, ExprKind, FactorKind, InsertTable, InsertTarget, Literal, QueryKind, TypeKind};
use firesteel_logical::{Expr, Named, Plan, Query};
use firesteel_types::Field;

use super::Session;
use super::partition::partition_columns;
use crate::resolver::{At, Resolver, refuse};
use crate::scope::{Binding, Rows};
use crate::{Write, WriteMode};

impl Session<'_> {
    pub(super) fn insert(&mut self, written: &ast::Inserts) -> Result<()> {
        let mut writes = vec![];
        for insert in &written.inserts {
            let mut query = insert.query.clone();
            if let Some(source) = &written.source {
                query = query.reading(source);
            }
            let (mut resolver, with) = (self.resolver(), written.with.as_ref());
            writes.push(match &insert.target {
                InsertTarget::Table(table) => {
                    let relation = self.named_relation(&table.name)?;
                    let write = resolver.table_write(&relation, table, with, query).at(insert.span)?;
                    if let (true, WriteMode::Overwrite(partition)) = (table.if_not_exists, &write.mode)
                        && self
                            .partitions(&relation)?
                            .iter()
                            .flatten()
                            .any(|own| super::partition::matches(&relation, own, partition))
                    {
                        continue;
                    }
                    (write, Some(relation))
                }
                InsertTarget::Directory { path, clauses, .. } => {
                    (resolver.directory_write(path, clauses, with, &query).at(insert.span)?, None)
                }
            });
        }
        for (write, relation) in writes {
            self.host.write(write, self.settings)?;
            relation.inspect(|relation| self.touch(relation));
        }
        Ok(())
    }
}

impl Resolver<'_> {
    fn source_rows(&mut self, with: Option<&ast::With>, query: &ast::Query) -> Result<Rows> {
        match with {
            Some(with) => self.with(with, |resolver| resolver.query(query)),
            None => self.query(query),
        }
    }

    fn directory_write(
        &mut self,
        path: &Option<String>,
        clauses: &ast::TableClauses,
        with: Option<&ast::With>,
        query: &ast::Query,
    ) -> Result<Write> {
        let provider = clauses.provider.clone().or_else(|| Some("hive".into()));
        let (table, is_located) =
            self.storage(&ast::TableClauses { location: path.clone(), provider, ..clauses.clone() }, None)?;
        if !is_located {
            return Err(Error::new("INVALID_EMPTY_LOCATION", "The directory needs a path."));
        }
        let rows = self.source_rows(with, query)?.into_query();
        if !table.is_hive {
            self.refuse_repeated_columns(&rows.columns.iter().map(|column| column.field().into()).collect::<Vec<_>>())?;
        }
        let files = firesteel_catalog::Files { fields: Some(rows.fields()), ..table.files };
        let (target, mode) = (files.path.clone(), WriteMode::Overwrite(vec![]));
        Ok(Write { target, files, query: rows, mode, file_count: file_count(query) })
    }

    fn table_write(
        &mut self,
        relation: &Relation,
        written: &InsertTable,
        with: Option<&ast::With>,
        mut query: ast::Query,
    ) -> Result<Write> {
        let (Some(table), Some(mut files)) = (relation.table(), relation.files()) else {
            let class = if relation.name.is_temporary() {
                "UNSUPPORTED_INSERT.RDD_BASED"
            } else {
                "EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE"
            };
            return refuse(
                class,
                format!("`{}` is a view, so nothing can be inserted into it.", relation.name),
                written.name.span(),
            );
        };
        if written.replace_where.is_some() {
            return Err(Error::new(
                "UNSUPPORTED_FEATURE.TABLE_OPERATION",
                "A table of files does not take REPLACE WHERE.",
            ));
        }
        files.options.extend(self.options(&written.options)?);
        let fixed = self.partition_exprs(relation, &written.partition)?;
        let open: Vec<_> =
            relation.columns.iter().filter(|column| fixed.iter().all(|(name, _)| *name != column.field.name)).collect();
        let listed =
            written.columns.iter().map(|name| self.listed_column(relation, &open, name)).collect::<Result<Vec<_>>>()?;
        self.refuse_repeated_columns(&listed.iter().copied().cloned().collect::<Vec<_>>())?;
        let mut targets = if listed.is_empty() { open.clone() } else { listed };
        spell_out_defaults(&mut query, &targets);
        let rows = self.source_rows(with, &query)?;
        let given: Vec<&Binding> = rows.scope.visible().collect();
        if written.by_name {
            targets = given.iter().map(|binding| self.column_named_like(&open, binding)).collect::<Result<_>>()?;
        }
        if given.len() != targets.len() {
            let class = match given.len() > targets.len() {
                true => "INSERT_COLUMN_ARITY_MISMATCH.TOO_MANY_DATA_COLUMNS",
                false => "INSERT_COLUMN_ARITY_MISMATCH.NOT_ENOUGH_DATA_COLUMNS",
            };
            let names: Vec<_> = targets.iter().map(|column| &*column.field.name).collect();
            let message = format!(
                "The query gives {} columns, but `{}` needs {}: {}.",
                given.len(),
                relation.name,
                names.len(),
                names.join(", ")
            );
            return refuse(class, message, query.span);
        }
        let mut values = vec![];
        for Column { field, default, .. } in &relation.columns {
            let of_query = targets
                .iter()
                .position(|target| target.field.name == field.name)
                .map(|at| given[at].expr().at(query.span));
            let of_partition = || fixed.iter().find(|(name, _)| *name == field.name).map(|(_, value)| value.clone());
            values.push(match (of_query.or_else(of_partition), default) {
                (Some(value), _) => value,
                (None, Some(default)) => self.default_value(default, &field.data_type)?,
                (None, None) => Expr::null(field.data_type.clone()),
            });
        }
        let replaces_produced = table.is_hive
            || self.settings.get("firesteel.dialect") == Some("hive")
            || (files.options.get("partitionoverwritemode").map(String::as_str))
                .or(self.settings.get("spark.sql.sources.partitionOverwriteMode"))
                .is_some_and(|mode| mode.eq_ignore_ascii_case("dynamic"));
        let mode = match written.overwrite {
            false => WriteMode::Append,
            true if replaces_produced && fixed.len() < partition_columns(relation).len() => {
                WriteMode::OverwriteProduced
            }
            true => WriteMode::Overwrite(self.partition_values(relation, &written.partition)?),
        };
        let (target, file_count) = (relation.name.to_string(), file_count(&query));
        Ok(Write { target, files, query: self.stored(relation, values, rows.plan)?, mode, file_count })
    }

    fn listed_column<'c>(&self, relation: &Relation, open: &[&'c Column], name: &ast::Ident) -> Result<&'c Column> {
        let is_named = |column: &Column| self.same_name(&column.field.name, &name.text);
        match open.iter().find(|column| is_named(column)) {
            Some(column) => Ok(column),
            None if relation.columns.iter().any(is_named) => {
                let message = format!("`{}` already has a value in PARTITION.", name.text);
                refuse("STATIC_PARTITION_COLUMN_IN_INSERT_COLUMN_LIST", message, name.span)
            }
            None => Err(Error::new(
                "UNRESOLVED_COLUMN.WITH_SUGGESTION",
                format!("`{}` has no column `{}`.", relation.name, name.text),
            )
            .with_nearest(&name.text, open.iter().map(|column| &*column.field.name))
            .at(name.span)),
        }
    }

    fn column_named_like<'c>(&self, open: &[&'c Column], given: &Binding) -> Result<&'c Column> {
        let found = open.iter().copied().find(|column| self.same_name(&column.field.name, given.name()));
        found.ok_or_else(|| {
            Error::new(
                "INCOMPATIBLE_DATA_FOR_TABLE.EXTRA_COLUMNS",
                format!("The table has no column `{}`.", given.name()),
            )
        })
    }

    /// `values`, one for each column of the table, converted as storing them asks.
    pub(super) fn stored(&self, relation: &Relation, values: Vec<Expr>, input: Plan) -> Result<Query> {
        let convert = |(value, column): (Expr, &Column)| {
            let Field { name, data_type, .. } = &column.field;
            let value = self.cast(value, data_type, CastMode::Store).map_err(|error| match error.help() {
                None => error.with_help(format!("The column is `{name}` of `{}`.", relation.name)),
                Some(_) => error,
            })?;
            Ok(Named::new(Arc::clone(name), self.fit_declared(value, column)?))
        };
        Ok(Query::of(input.project(values.into_iter().zip(&relation.columns).map(convert).collect::<Result<_>>()?)))
    }

    /// Checks the length of a `CHAR` or `VARCHAR`.
    pub(super) fn fit_declared(&self, value: Expr, column: &Column) -> Result<Expr> {
        match column.declared.as_ref().map(|declared| &declared.kind) {
            None => Ok(value),
            Some(TypeKind::Char(length)) => Ok(self.fit_length(value, *length, true)),
            Some(TypeKind::Varchar(length)) => Ok(self.fit_length(value, *length, false)),
            Some(_) => Err(Error::not_implemented("Writing CHAR or VARCHAR inside an array, a map or a struct")),
        }
    }
}

/// Replaces `DEFAULT`, where it is a whole cell of `VALUES` or a whole item of the select list.
fn spell_out_defaults(query: &mut ast::Query, targets: &[&Column]) {
    let rows: Vec<Vec<&mut ast::Expr>> = match &mut query.kind {
        QueryKind::Select(select) => vec![select.items.iter_mut().map(|item| &mut item.expr).collect()],
        QueryKind::Relation(relation) => match &mut relation.first.kind {
            FactorKind::Values(rows) => rows.iter_mut().map(cells).collect(),
            _ => return,
        },
        _ => return,
    };
    for (cell, column) in rows.into_iter().flat_map(|row| row.into_iter().zip(targets)) {
        if cell.as_ident().is_some_and(|name| name.is("default") && !name.quoted) {
            cell.kind =
                column.default.as_ref().map_or(ExprKind::Literal(Literal::Null), |default| default.kind.clone());
        }
    }
}

fn cells(row: &mut ast::Expr) -> Vec<&mut ast::Expr> {
    match row.kind {
        ExprKind::Struct { ref mut fields, .. } => fields.iter_mut().map(|field| &mut field.expr).collect(),
        _ => vec![row],
    }
}

/// What the `COALESCE` or `REPARTITION` hint of the outermost `SELECT` asks for.
pub(super) fn file_count(query: &ast::Query) -> Option<usize> {
    match &query.kind {
        QueryKind::With { body: inner, .. } | QueryKind::Organized { input: inner, .. } => file_count(inner),
        QueryKind::Select(select) => select.hints.iter().find_map(|hint| match &hint.arguments.first()?.kind {
            ExprKind::Literal(Literal::Number { digits, .. })
                if ["coalesce", "repartition", "repartition_by_range", "rebalance"]
                    .iter()
                    .any(|name| hint.name.is(name)) =>
            {
                digits.parse().ok().filter(|&count| count > 0)
            }
            _ => None,
        }),
        _ => None,
    }
}

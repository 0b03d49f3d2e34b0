//! `INSERT`.

use std::sync::Arc;

use firesteel_catalog::{Column, Files, Relation};
use firesteel_diagnostic::{Error, Result};
use firesteel_grammar::ast::{self, ExprKind, FactorKind, InsertTable, InsertTarget, Literal, QueryKind};
use firesteel_logical::Expr;
use firesteel_types::{DataType, Field};

use super::Session;
use super::write::Insertion;
use crate::resolver::{At, Resolver, refuse};
use crate::scope::{Binding, Rows};
use crate::{Write, WriteMode};

/// All targets of a multi-insert are resolved before any is written.
enum Target {
    Table(Insertion),
    Directory(Write),
}

impl Session<'_> {
    pub(super) fn insert(&mut self, written: &ast::Inserts) -> Result<()> {
        let mut targets = vec![];
        for insert in &written.inserts {
            let mut query = insert.query.clone();
            if let Some(source) = &written.source {
                query = query.reading(source);
            }
            let (mut resolver, with) = (self.resolver(), written.with.as_ref());
            match &insert.target {
                InsertTarget::Table(table) => {
                    let insertion =
                        resolver.insertion(self.named_relation(&table.name)?, table, with, query).at(insert.span)?;
                    if !table.if_not_exists
                        || self.has_partition(&insertion.relation, &insertion.partition)? != Some(true)
                    {
                        targets.push(Target::Table(insertion));
                    }
                }
                InsertTarget::Directory { path, clauses, .. } => {
                    targets.push(Target::Directory(
                        resolver.directory_write(path, clauses, with, &query).at(insert.span)?,
                    ));
                }
            }
        }
        targets.into_iter().try_for_each(|target| match target {
            Target::Table(insertion) => self.write(insertion),
            Target::Directory(write) => self.host.write(write, self.settings),
        })
    }
}

impl Resolver<'_> {
    fn source_rows(&mut self, with: Option<&ast::With>, query: &ast::Query) -> Result<Rows> {
        match with {
            Some(with) => self.with(with, |resolver| resolver.query(query)),
            None => self.query(query),
        }
    }

    /// The word `DEFAULT` stands for one of `defaults` only if no column has that name.
    pub(super) fn rows_with_defaults(
        &mut self,
        with: Option<&ast::With>,
        query: &ast::Query,
        defaults: &[Option<ast::Expr>],
    ) -> Result<Rows> {
        self.source_rows(with, query).or_else(|error| {
            let mut spelt_out = query.clone();
            spell_out_defaults(&mut spelt_out, defaults);
            if spelt_out == *query { Err(error) } else { self.source_rows(with, &spelt_out) }
        })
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
        let files = Files { fields: Some(rows.fields()), ..table.files };
        let (target, mode) = (files.path.clone(), WriteMode::Overwrite(vec![]));
        Ok(Write { target, files, query: rows, mode, file_count: file_count(query) })
    }

    fn insertion(
        &mut self,
        table: Arc<Relation>,
        written: &InsertTable,
        with: Option<&ast::With>,
        query: ast::Query,
    ) -> Result<Insertion> {
        let relation = &*table;
        if relation.table().is_none() {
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
        }
        if written.replace_where.is_some() {
            return Err(Error::new(
                "UNSUPPORTED_FEATURE.TABLE_OPERATION",
                "A table of files does not take REPLACE WHERE.",
            ));
        }
        let fixed = self.partition_exprs(relation, &written.partition)?;
        check_partition_spec(relation, &written.partition, &fixed)?;
        let open: Vec<_> =
            relation.columns.iter().filter(|column| fixed.iter().all(|(name, _)| *name != column.field.name)).collect();
        let listed =
            written.columns.iter().map(|name| self.listed_column(relation, &open, name)).collect::<Result<Vec<_>>>()?;
        let mut targets = if listed.is_empty() { open.clone() } else { listed };
        let defaults: Vec<_> = targets.iter().map(|column| column.default.clone()).collect();
        let rows = self.rows_with_defaults(with, &query, &defaults)?;
        let given: Vec<&Binding> = rows.scope.visible().collect();
        if written.by_name {
            targets = given.iter().map(|binding| self.column_named_like(&open, binding)).collect::<Result<_>>()?;
        }
        self.refuse_repeated_columns(&targets.iter().copied().cloned().collect::<Vec<_>>()).map_err(|error| {
            match written.by_name {
                true => error.with_class("INCOMPATIBLE_DATA_FOR_TABLE.AMBIGUOUS_COLUMN_NAME"),
                false => error,
            }
        })?;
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
                (Some(value), _) if written.by_name => self.fields_by_name(value, &field.data_type)?,
                (Some(value), _) => value,
                (None, Some(default)) => self.default_value(default, &field.data_type)?,
                (None, None) => Expr::null(field.data_type.clone()),
            });
        }
        Ok(Insertion {
            query: self.stored(relation, values, rows.plan)?,
            partition: self.partition_values(relation, &written.partition)?,
            overwrite: written.overwrite,
            options: self.options(&written.options)?,
            file_count: file_count(&query),
            relation: table,
        })
    }

    /// Puts the fields of each struct within `value` in the order that they have in `to`.
    fn fields_by_name(&self, value: Expr, to: &DataType) -> Result<Expr> {
        match (&value.data_type, to) {
            _ if !to.contains(&|part| matches!(part, DataType::Struct(_))) => Ok(value),
            (DataType::Array(_), DataType::Array(to)) => {
                self.map_elements(value, |element| self.fields_by_name(element, &to.element))
            }
            (DataType::Map(_), DataType::Map(to)) => {
                self.map_entries(value, [&to.key, &to.value], |part, to| self.fields_by_name(part, to))
            }
            (DataType::Struct(_), DataType::Struct(wanted)) => {
                let (mut given, mut fields) = (self.fields_of(value.fresh_copy())?, vec![]);
                for Field { name, data_type, .. } in &**wanted {
                    let found = given
                        .iter()
                        .position(|(field, _)| self.same_name(&field.name, name))
                        .map(|at| given.remove(at).1);
                    fields.push((
                        name,
                        self.fields_by_name(found.unwrap_or_else(|| Expr::null(data_type.clone())), data_type)?,
                    ));
                }
                if let Some((extra, _)) = given.first() {
                    let message = format!("The table's struct has no field `{}`.", extra.name);
                    return refuse("INCOMPATIBLE_DATA_FOR_TABLE.EXTRA_STRUCT_FIELDS", message, value.span);
                }
                self.apply("when", [value.is_null().negated(), self.named_struct(fields)?])
            }
            _ => Ok(value),
        }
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
}

/// A slip here, such as an empty variable, would otherwise overwrite partitions that were not meant.
fn check_partition_spec(relation: &Relation, spec: &ast::PartitionSpec, fixed: &[(Arc<str>, Expr)]) -> Result<()> {
    let Some(first) = spec.first() else { return Ok(()) };
    let names: Vec<_> = relation.partition_columns().iter().map(|column| column.field.name.clone()).collect();
    let is_empty =
        |value: &ast::Expr| matches!(&value.kind, ExprKind::Literal(Literal::String(text)) if text.is_empty());
    let (problem, span) =
        if let Some(empty) = spec.iter().filter_map(|part| part.value.as_ref()).find(|value| is_empty(value)) {
            ("A partition value cannot be empty.".into(), empty.span)
        } else if spec.len() < names.len() {
            (format!("PARTITION must name every partition column: {}.", names.join(", ")), first.column.span)
        } else if fixed.iter().zip(&names).any(|((fixed, _), name)| fixed != name) {
            (format!("The columns with values must be the first of {}.", names.join(", ")), first.column.span)
        } else {
            return Ok(());
        };
    refuse("INVALID_PARTITION_SPEC", problem, span)
}

/// Replaces `DEFAULT`, where it is a whole cell of `VALUES` or a whole item of the select list.
fn spell_out_defaults(query: &mut ast::Query, defaults: &[Option<ast::Expr>]) {
    let rows: Vec<Vec<&mut ast::Expr>> = match &mut query.kind {
        QueryKind::With { body: inner, .. } | QueryKind::Organized { input: inner, .. } => {
            return spell_out_defaults(inner, defaults);
        }
        QueryKind::Select(select) => vec![select.items.iter_mut().map(|item| &mut item.expr).collect()],
        QueryKind::Relation(relation) => match &mut relation.first.kind {
            FactorKind::Values(rows) => rows.iter_mut().map(cells).collect(),
            _ => return,
        },
        _ => return,
    };
    for (cell, default) in rows.into_iter().flat_map(|row| row.into_iter().zip(defaults)) {
        if cell.as_ident().is_some_and(|name| name.is("default") && !name.quoted) {
            cell.kind = default.as_ref().map_or(ExprKind::Literal(Literal::Null), |default| default.kind.clone());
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

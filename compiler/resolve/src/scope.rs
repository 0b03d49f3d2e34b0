//! The columns that names can refer to.

use std::sync::Arc;

use firesteel_diagnostic::Result;
use firesteel_grammar::ast::{Ident, TypeKind, span_of};
use firesteel_logical::{Column, ColumnSet, Expr, Named, Plan, Query};

use crate::names::quoted;
use crate::resolver::{refuse, same_name};

/// A plan, and what its columns are called.
#[derive(Clone, Debug)]
pub(crate) struct Rows {
    pub plan: Plan,
    pub scope: Scope,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Scope {
    pub bindings: Vec<Binding>,
}

/// A column under a name. One column may have several.
#[derive(Clone, Debug)]
pub(crate) struct Binding {
    pub column: Column,
    /// The table's alias, or its name with its database and catalog.
    pub qualifier: Qualifier,
    /// A key of a `USING` join, which only a qualified name reaches.
    pub hidden: bool,
    /// Its name reaches it, but `*` does not.
    pub implicit: bool,
    /// Its name was made from its expression.
    pub unnamed: bool,
    /// The column of a table or view that it passes on, if that has a comment or holds `CHAR` or `VARCHAR`.
    pub origin: Option<Arc<firesteel_catalog::Column>>,
}

pub(crate) type Qualifier = Arc<[Arc<str>]>;

impl From<Column> for Binding {
    fn from(column: Column) -> Self {
        Self { column, qualifier: Qualifier::default(), hidden: false, implicit: false, unnamed: false, origin: None }
    }
}

impl Binding {
    pub fn name(&self) -> &Arc<str> {
        &self.column.name
    }

    pub fn expr(&self) -> Expr {
        Expr::column(&self.column)
    }

    pub fn char_length(&self) -> Option<u32> {
        if let TypeKind::Char(length) = self.origin.as_ref()?.declared.as_ref()?.kind { Some(length) } else { None }
    }

    /// As a column of a table or view that is made from the query.
    pub fn catalog_column(&self) -> firesteel_catalog::Column {
        let origin = self.origin.as_deref().cloned().unwrap_or_else(|| self.column.field().into());
        firesteel_catalog::Column { field: self.column.field(), default: None, ..origin }
    }

    pub fn full_name(&self) -> String {
        self.qualifier.iter().chain([self.name()]).map(|part| &**part).collect::<Vec<_>>().join(".")
    }

    pub fn has_qualifier(&self, parts: &[Ident], case_sensitive: bool) -> bool {
        let mut pairs = parts.iter().rev().zip(self.qualifier.iter().rev());
        parts.len() <= self.qualifier.len() && pairs.all(|(part, own)| same_name(&part.text, own, case_sensitive))
    }
}

impl<B: Into<Binding>> FromIterator<B> for Scope {
    fn from_iter<I: IntoIterator<Item = B>>(bindings: I) -> Self {
        Self { bindings: bindings.into_iter().map(Into::into).collect() }
    }
}

impl Scope {
    /// What `*` stands for.
    pub fn visible(&self) -> impl Iterator<Item = &Binding> {
        self.bindings.iter().filter(|binding| !binding.hidden && !binding.implicit)
    }

    pub fn columns(&self) -> Vec<Column> {
        self.visible().map(|binding| binding.column.clone()).collect()
    }

    pub fn ids(&self) -> ColumnSet {
        self.bindings.iter().map(|binding| binding.column.id).collect()
    }

    pub fn joined(&self, other: &Self) -> Self {
        self.bindings.iter().chain(&other.bindings).cloned().collect()
    }

    pub fn qualify(&mut self, qualifier: Qualifier) {
        self.bindings.retain(|binding| !binding.hidden);
        self.bindings.iter_mut().for_each(|binding| binding.qualifier = qualifier.clone());
    }

    /// The column that a name starts with, and how many parts that took. The rest are fields.
    ///
    /// A longer qualifier wins, so `a.b` is column `b` of table `a` before it is field `b` of column `a`.
    pub fn find(&self, name: &[Ident], case_sensitive: bool) -> Result<Option<(&Binding, usize)>> {
        for (length, part) in name.iter().enumerate().take(4).rev() {
            let mut matches = self.bindings.iter().filter(|binding| {
                same_name(&part.text, binding.name(), case_sensitive)
                    && if length == 0 {
                        !binding.hidden
                    } else {
                        binding.has_qualifier(&name[..length], case_sensitive)
                    }
            });
            let Some(first) = matches.next() else { continue };
            if let Some(other) = matches.find(|other| other.column.id != first.column.id) {
                let (a, b) = (first.full_name(), other.full_name());
                let message = format!("{} is ambiguous: it could be `{a}` or `{b}`.", quoted(name));
                return refuse("AMBIGUOUS_REFERENCE", message, span_of(name));
            }
            return Ok(Some((first, length + 1)));
        }
        Ok(None)
    }
}

impl Rows {
    pub fn of(plan: Plan) -> Self {
        Self { scope: plan.columns().into_iter().collect(), plan }
    }

    pub fn into_query(self) -> Query {
        Query { columns: self.scope.columns(), plan: self.plan }
    }

    /// Keeps only these columns. One that is computed takes its binding's identity, and one that is passed on its own.
    pub fn project(plan: Plan, outputs: Vec<(Binding, Expr)>) -> Self {
        let (mut seen, mut columns, mut scope) = (ColumnSet::new(), vec![], Scope::default());
        for (binding, expr) in outputs {
            if seen.insert(binding.column.id) {
                columns.push(Named { column: binding.column.clone(), expr });
            }
            scope.bindings.push(binding);
        }
        Self { plan: plan.project(columns), scope }
    }
}

impl From<Query> for Rows {
    fn from(query: Query) -> Self {
        Self { plan: query.plan, scope: query.columns.into_iter().collect() }
    }
}

/// `expr` as a new column.
pub(crate) fn output(name: impl Into<Arc<str>>, expr: Expr) -> (Binding, Expr) {
    (Column::new(name, expr.data_type.clone(), expr.nullable).into(), expr)
}

//! Queries.

mod common_table;
mod correlation;
mod from;
mod grouping;
mod join;
mod organize;
mod pipe;
mod pivot;
mod select;
mod select_list;
mod set_operation;
mod stored_table;
mod table;
mod table_function;
mod time_window;
mod values;

pub(crate) use common_table::CommonTable;
pub(crate) use correlation::{check_correlation, refuse_count_bug};
use firesteel_diagnostic::{Result, recurse};
use firesteel_functions::CastMode;
use firesteel_grammar::ast::{self, QueryKind};
use firesteel_logical::{Expr, Query};
use firesteel_types::DataType;

use crate::resolver::{At, Resolver};
use crate::scope::{Binding, Rows, output};

impl Resolver<'_> {
    pub fn query(&mut self, query: &ast::Query) -> Result<Rows> {
        let mut rows = recurse(|| match &query.kind {
            QueryKind::With { with, body } => self.with(with, |resolver| resolver.query(body)),
            QueryKind::Select(select) => self.select(select, &ast::Organization::default()),
            QueryKind::Relation(relation) => self.from(relation),
            QueryKind::SetOperations { first, rest } => {
                self.query(first).and_then(|first| self.set_operations(first, rest))
            }
            QueryKind::Organized { input, organization } => match &input.kind {
                QueryKind::Select(select) => self.select(select, organization),
                _ => self.query(input).and_then(|rows| self.organize(rows, organization)),
            },
            QueryKind::Pipe { input, operators } => {
                let rows = self.query(input)?;
                operators.iter().try_fold(rows, |rows, operator| self.pipe(rows, operator))
            }
        })
        .at(query.span)?;
        if rows.plan.span.is_none() {
            rows.plan.span = query.span;
        }
        Ok(rows)
    }

    /// Casts each column to its type among `types`.
    pub fn cast_query(&self, query: Query, types: &[DataType], mode: CastMode) -> Result<Query> {
        if query.columns.iter().map(|column| &column.data_type).eq(types) {
            return Ok(query);
        }
        let mut outputs = vec![];
        for (column, to) in query.columns.into_iter().zip(types) {
            let cast = self.cast(Expr::column(&column).at(query.plan.span), to, mode)?;
            outputs.push(if cast.as_column().is_some() {
                (Binding::from(column), cast)
            } else {
                output(column.name, cast)
            });
        }
        Ok(Rows::project(query.plan, outputs).into_query())
    }
}

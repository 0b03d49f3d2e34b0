//! A physical node, with the logical column at each of its positions.

use std::collections::BTreeMap;

use firesteel_diagnostic::{Error, Result, Span};
use firesteel_expr::Expr as Physical;
use firesteel_logical::{Column, ColumnId, ColumnSet, Expr};
use firesteel_physical::{Node, Operator};

pub(crate) struct Stream {
    pub node: Node,
    pub columns: Vec<Column>,
}

/// Where each column stands in a batch.
pub(crate) struct Layout(BTreeMap<ColumnId, usize>);

impl Layout {
    pub fn of<'a>(columns: impl IntoIterator<Item = &'a Column>) -> Self {
        Self(columns.into_iter().map(|column| column.id).zip(0..).collect())
    }

    pub fn position(&self, id: ColumnId) -> Result<usize> {
        self.0.get(&id).copied().ok_or_else(|| Error::internal("The plan reads a column that its input lacks."))
    }

    pub fn convert(&self, expr: &Expr) -> Result<Physical> {
        expr.to_physical(&|id| self.0.get(&id).copied())
    }
}

impl Stream {
    pub fn new(operator: Operator, columns: Vec<Column>, span: Span) -> Self {
        let fields = columns.iter().map(Column::field).collect();
        Self { node: Node { operator: Box::new(operator), fields, ordered: false, span }, columns }
    }

    pub fn layout(&self) -> Layout {
        Layout::of(&self.columns)
    }

    /// Adds an operator that keeps the rows in their order.
    pub fn then(self, columns: Vec<Column>, operator: impl FnOnce(Node) -> Operator) -> Self {
        let (ordered, span) = (self.node.ordered, self.node.span);
        let mut next = Self::new(operator(self.node), columns, span);
        next.node.ordered = ordered;
        next
    }

    pub fn filter(self, conditions: Vec<Expr>) -> Result<Self> {
        if conditions.is_empty() {
            return Ok(self);
        }
        let (condition, columns) = (self.layout().convert(&Expr::and(conditions))?, self.columns.clone());
        Ok(self.then(columns, |input| Operator::Filter { input, condition }))
    }

    /// Those of its columns that are `wanted`.
    pub fn among(&self, wanted: &ColumnSet) -> Vec<Column> {
        self.columns.iter().filter(|column| wanted.contains(&column.id)).cloned().collect()
    }
}

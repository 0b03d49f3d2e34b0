//! The setting of an expression: what its names can mean, and which kinds of call it may hold.

use firesteel_diagnostic::{Result, Span};
use firesteel_grammar::ast;
use firesteel_logical::{AggregateCall, Column, ColumnId, ColumnSet, Expr, SortKey, WindowCall};

use crate::resolver::Resolver;
use crate::scope::Scope;

#[derive(Debug, Default)]
pub(crate) struct Frame {
    pub clause: Clause,
    pub inputs: Scope,
    /// The items of the select list so far.
    pub aliases: Scope,
    pub precedence: Precedence,
    pub lambda_parameters: Vec<Column>,
    pub in_aggregate: bool,
    pub in_window: bool,
    pub lifted: Lifted,
    /// Where a column of the enclosing query was read.
    pub outer_reads: Vec<(Clause, Span)>,
    /// The subqueries of a grouped `SELECT`, by their first column, so that one written twice is known to be the same.
    pub subqueries: Option<Vec<(ColumnId, ast::Query)>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Clause {
    Select,
    Where,
    GroupBy,
    Having,
    Qualify,
    OrderBy,
    On,
    Values,
    /// An argument of a table function, a limit, a default value and the like.
    #[default]
    Other,
}

/// What a name means when it is both an input and an alias.
#[derive(Debug, Default)]
pub(crate) enum Precedence {
    #[default]
    Inputs,
    Aliases,
    /// The alias, unless the input is one of these grouping keys or the name is inside an aggregate.
    Keys(ColumnSet),
}

/// The calls that a plan node computes. In the expression, the column that it gives stands in for each.
#[derive(Debug, Default)]
pub(crate) struct Lifted {
    pub aggregates: Vec<(Column, AggregateCall)>,
    pub windows: Vec<LiftedWindow>,
    pub groupings: Vec<LiftedGrouping>,
}

#[derive(Debug)]
pub(crate) struct LiftedWindow {
    pub column: Column,
    pub partition: Vec<Expr>,
    pub order: Vec<SortKey>,
    pub call: WindowCall,
}

/// `grouping(key)` or `grouping_id(keys)`.
#[derive(Debug)]
pub(crate) struct LiftedGrouping {
    pub column: Column,
    pub keys: Vec<Expr>,
    pub is_id: bool,
    pub span: Span,
}

impl Frame {
    pub fn new(clause: Clause, inputs: Scope) -> Self {
        Self { clause, inputs, ..Self::default() }
    }
}

impl Clause {
    pub fn name(self) -> &'static str {
        match self {
            Self::Select => "the select list",
            Self::Where => "WHERE",
            Self::GroupBy => "GROUP BY",
            Self::Having => "HAVING",
            Self::Qualify => "QUALIFY",
            Self::OrderBy => "ORDER BY",
            Self::On => "a join condition",
            Self::Values => "VALUES",
            Self::Other => "this place",
        }
    }
}

impl Lifted {
    pub fn is_aggregate(&self, id: ColumnId) -> bool {
        self.aggregates.iter().any(|(column, _)| column.id == id)
            || self.groupings.iter().any(|grouping| grouping.column.id == id)
    }

    pub fn is_window(&self, id: ColumnId) -> bool {
        self.windows.iter().any(|window| window.column.id == id)
    }
}

impl Resolver<'_> {
    /// Resolves expressions in `frame`, and gives it back with what they lifted.
    pub fn framed<T>(&mut self, frame: Frame, resolve: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, Frame)> {
        self.frames.push(frame);
        let resolved = resolve(self);
        let frame = self.frames.pop().unwrap_or_default();
        Ok((resolved?, frame))
    }

    /// For clauses that lift nothing.
    pub fn in_clause<T>(
        &mut self,
        clause: Clause,
        inputs: &Scope,
        resolve: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        Ok(self.framed(Frame::new(clause, inputs.clone()), resolve)?.0)
    }

    pub fn frame(&self) -> &Frame {
        self.frames.last().expect("expressions are resolved in a frame")
    }

    pub fn frame_mut(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("expressions are resolved in a frame")
    }

    /// The frame that outer references reach. In Spark they reach only one level out.
    pub fn outer_frame(&self) -> Option<&Frame> {
        self.frames.iter().rev().nth(1)
    }
}

//! The typed logical plan, which every front end produces and every later stage reads.
//!
//! Columns are known by identity, never by position. One node defines each [`ColumnId`]; others only pass it on. A
//! column that no input of a node gives is an outer reference, bound by an enclosing subquery, lateral join or lambda.

mod column;
mod copy;
mod expr;
mod physical_expr;
mod plan;
mod walk;

pub use column::{Column, ColumnId, ColumnSet, CteId};
pub use expr::{Expr, ExprKind, SqlFunctionCall, Subquery, SubqueryKind};
pub use firesteel_expr::CompareOp;
pub use firesteel_physical::{Frame, FrameBound, WindowFunction};
pub use firesteel_vector::SortOrder;
pub use plan::{
    Aggregate, AggregateCall, Cte, Explode, GroupingSets, Join, JoinKind, Named, Plan, PlanKind, Query, Recursion,
    Scan, SetOp, SortKey, Window, WindowCall,
};

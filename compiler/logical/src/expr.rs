//! Typed scalar expressions. Implicit casts are already explicit, so the operands of a node have the types it needs.
//!
//! Aggregate and window calls are not expressions: their nodes define columns, which expressions then read.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use firesteel_diagnostic::{Span, recurse};
use firesteel_expr::{CompareOp, ScalarFunction, Volatility};
use firesteel_types::{DataType, Value};

use crate::{Column, ColumnId, Query};

/// Two are equal when they compute the same thing, whatever their spans and nullability.
#[derive(Clone, Debug, Eq)]
pub struct Expr {
    pub kind: ExprKind,
    pub data_type: DataType,
    pub nullable: bool,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ExprKind {
    Column(ColumnId),
    Literal(Value),
    /// Functions, operators, casts and field access alike.
    Call {
        function: Arc<ScalarFunction>,
        args: Vec<Expr>,
    },
    Compare {
        op: CompareOp,
        operands: Box<[Expr; 2]>,
    },
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Not(Box<Expr>),
    IsNull(Box<Expr>),
    In {
        operand: Box<Expr>,
        list: Vec<Expr>,
    },
    Case {
        branches: Vec<(Expr, Expr)>,
        otherwise: Box<Expr>,
    },
    Coalesce(Vec<Expr>),
    /// Null for each row on which a call inside fails.
    Try(Box<Expr>),
    /// Only ever an argument of a higher-order call. Its type is that of its body.
    Lambda {
        parameters: Vec<Column>,
        body: Box<Expr>,
    },
    /// Gone after decorrelation.
    Subquery(Box<Subquery>),
    /// Gone after rewriting.
    SqlFunction(Box<SqlFunctionCall>),
}

#[derive(Clone, Debug)]
pub struct Subquery {
    pub kind: SubqueryKind,
    pub query: Query,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SubqueryKind {
    /// The query has one column.
    Scalar,
    Exists,
    /// One operand for each of the query's columns, and of the same type.
    In(Vec<Expr>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SqlFunctionCall {
    pub name: Arc<str>,
    /// Each parameter that the body reads, with its argument.
    pub args: Vec<(Column, Expr)>,
    pub body: Expr,
}

impl Expr {
    pub fn new(kind: ExprKind, data_type: DataType, nullable: bool) -> Self {
        Self { kind, data_type, nullable, span: Span::NONE }
    }

    pub fn at(self, span: Span) -> Self {
        Self { span, ..self }
    }

    pub fn column(column: &Column) -> Self {
        Self::new(ExprKind::Column(column.id), column.data_type.clone(), column.nullable)
    }

    pub fn literal(value: Value, data_type: DataType) -> Self {
        let nullable = value.is_null();
        Self::new(ExprKind::Literal(value), data_type, nullable)
    }

    pub fn null(data_type: DataType) -> Self {
        Self::literal(Value::Null, data_type)
    }

    pub fn boolean(value: bool) -> Self {
        Self::literal(Value::Boolean(value), DataType::Boolean)
    }

    pub fn compare(op: CompareOp, left: Self, right: Self) -> Self {
        let nullable = op != CompareOp::NullSafeEq && (left.nullable || right.nullable);
        let span = left.span.to(right.span);
        Self::new(ExprKind::Compare { op, operands: Box::new([left, right]) }, DataType::Boolean, nullable).at(span)
    }

    /// True if there are no operands.
    pub fn and(operands: impl IntoIterator<Item = Self>) -> Self {
        Self::connective(operands.into_iter().flat_map(Self::into_conjuncts).collect(), ExprKind::And, true)
    }

    /// False if there are no operands.
    pub fn or(operands: impl IntoIterator<Item = Self>) -> Self {
        Self::connective(operands.into_iter().flat_map(Self::into_disjuncts).collect(), ExprKind::Or, false)
    }

    fn connective(mut operands: Vec<Self>, kind: fn(Vec<Self>) -> ExprKind, neutral: bool) -> Self {
        if operands.len() <= 1 {
            return operands.pop().unwrap_or_else(|| Self::boolean(neutral));
        }
        let nullable = operands.iter().any(|operand| operand.nullable);
        let span = operands.iter().fold(Span::NONE, |span, operand| span.to(operand.span));
        Self::new(kind(operands), DataType::Boolean, nullable).at(span)
    }

    pub fn negated(self) -> Self {
        let (nullable, span) = (self.nullable, self.span);
        Self::new(ExprKind::Not(Box::new(self)), DataType::Boolean, nullable).at(span)
    }

    pub fn is_null(self) -> Self {
        let span = self.span;
        Self::new(ExprKind::IsNull(Box::new(self)), DataType::Boolean, false).at(span)
    }

    /// Every result has the type of `otherwise`, apart from nullability inside it.
    pub fn case(branches: Vec<(Self, Self)>, otherwise: Self) -> Self {
        let nullable = otherwise.nullable || branches.iter().any(|(_, then)| then.nullable);
        let data_type = otherwise.data_type.clone();
        Self::new(ExprKind::Case { branches, otherwise: Box::new(otherwise) }, data_type, nullable)
    }

    /// The conditions that must all hold. `TRUE` has none.
    pub fn into_conjuncts(self) -> Vec<Self> {
        match self.kind {
            ExprKind::And(operands) => operands,
            ExprKind::Literal(Value::Boolean(true)) => Vec::new(),
            _ => vec![self],
        }
    }

    pub fn into_disjuncts(self) -> Vec<Self> {
        if let ExprKind::Or(operands) = self.kind { operands } else { vec![self] }
    }

    pub fn as_column(&self) -> Option<ColumnId> {
        if let ExprKind::Column(id) = self.kind { Some(id) } else { None }
    }

    pub fn as_literal(&self) -> Option<&Value> {
        if let ExprKind::Literal(value) = &self.kind { Some(value) } else { None }
    }

    /// The two sides, if this is `=` or `<=>`, and whether it is the latter.
    pub fn as_equality(&self) -> Option<(&Self, &Self, bool)> {
        match &self.kind {
            ExprKind::Compare { op: op @ (CompareOp::Eq | CompareOp::NullSafeEq), operands } => {
                Some((&operands[0], &operands[1], *op == CompareOp::NullSafeEq))
            }
            _ => None,
        }
    }

    /// Whether evaluating it twice for one row may give two values.
    pub fn is_volatile(&self) -> bool {
        self.calls(&|function| function.volatility == Volatility::Volatile)
    }

    pub fn is_fallible(&self) -> bool {
        self.calls(&|function| function.fallible)
    }

    pub fn has_subquery(&self) -> bool {
        self.any(&|expr| matches!(expr.kind, ExprKind::Subquery(_)))
    }

    /// Whether its value is known without a row or a clock.
    pub fn is_foldable(&self) -> bool {
        !self.has_subquery()
            && !self.calls(&|function| function.volatility != Volatility::Immutable)
            && !self.any(&|expr| matches!(expr.kind, ExprKind::SqlFunction(_)))
            && self.columns().is_empty()
    }

    fn calls(&self, test: &dyn Fn(&ScalarFunction) -> bool) -> bool {
        self.any(&|expr| matches!(&expr.kind, ExprKind::Call { function, .. } if test(function)))
    }

    /// Leaves a placeholder behind, for rewriting in place.
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::null(DataType::Null))
    }
}

impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        self.data_type == other.data_type && recurse(|| self.kind == other.kind)
    }
}

impl Hash for Expr {
    fn hash<H: Hasher>(&self, state: &mut H) {
        recurse(|| self.kind.hash(state));
    }
}

/// Only a subquery's own clones are equal to it.
impl PartialEq for Subquery {
    fn eq(&self, other: &Self) -> bool {
        !self.query.columns.is_empty() && self.query.columns == other.query.columns && self.kind == other.kind
    }
}

impl Eq for Subquery {}

impl Hash for Subquery {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

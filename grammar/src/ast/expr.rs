//! Expressions.

use std::sync::Arc;

use firesteel_diagnostic::Span;

use super::{Ident, Name, ObjectName, Query, TimeUnit, Type};

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Literal(Literal),
    /// A column, a field of one, a lambda parameter or a variable.
    Column(Name),
    /// `IDENTIFIER(expr)`: the column that a constant string names.
    ComputedColumn(Box<Expr>),
    Star(Box<Star>),
    /// `:name`, or `?`, that was given no value.
    Parameter(Option<Ident>),
    Field {
        base: Box<Expr>,
        field: Ident,
    },
    Subscript {
        base: Box<Expr>,
        index: Box<Expr>,
    },
    /// `base:a.b[0]`, with the path in JSONPath's form: `$.a.b[0]`.
    VariantPath {
        base: Box<Expr>,
        path: String,
    },
    Unary {
        op: UnaryOp,
        operand: Box<Expr>,
    },
    Binary {
        op: BinaryOp,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Predicate {
        operand: Box<Expr>,
        negated: bool,
        test: Box<Predicate>,
    },
    Case(Box<Case>),
    Cast {
        operand: Box<Expr>,
        to: Box<Type>,
        is_try: bool,
    },
    Collate {
        operand: Box<Expr>,
        collation: Name,
    },
    /// Forms such as `TRIM(BOTH a FROM b)` and `EXTRACT(YEAR FROM a)` become the plain calls that they stand for.
    Call(Box<Call>),
    /// `TIMESTAMPADD(unit, quantity, timestamp)` or `TIMESTAMPDIFF(unit, start, end)`, under any of their names.
    UnitCall(Box<UnitCall>),
    Lambda {
        parameters: Vec<Ident>,
        body: Box<Expr>,
    },
    /// `STRUCT(a, b AS c)`, or `(a, b)`.
    Struct {
        fields: Vec<NamedExpr>,
        is_row: bool,
    },
    Subquery(Box<Query>),
    Exists(Box<Query>),
    /// `TABLE(...)` as the argument of a table function.
    TableArgument(Box<Query>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Null,
    Boolean(bool),
    /// `digits` has the sign and the exponent, but not the suffix.
    Number {
        digits: Box<str>,
        kind: NumberKind,
    },
    String(Arc<str>),
    Typed {
        kind: TypedLiteral,
        text: Box<str>,
    },
    /// `INTERVAL 1 DAY -2 HOURS`: signed amounts with their units.
    Interval(Vec<(String, TimeUnit)>),
    /// `INTERVAL -'1 12' DAY TO HOUR`.
    IntervalRange {
        negative: bool,
        text: Box<str>,
        from: TimeUnit,
        to: TimeUnit,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberKind {
    /// Digits alone.
    Integer,
    /// With a point.
    Decimal,
    /// With an exponent.
    Exponent,
    Byte,
    Short,
    Long,
    Float,
    Double,
    BigDecimal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypedLiteral {
    Date,
    Time,
    Timestamp,
    TimestampLtz,
    TimestampNtz,
    Interval,
    Hex,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Star {
    pub qualifier: Name,
    pub except: Vec<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Not,
    Minus,
    Plus,
    BitNot,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Multiply,
    Divide,
    Remainder,
    IntegerDivide,
    Add,
    Subtract,
    Concat,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
    BitAnd,
    BitXor,
    BitOr,
    Equal,
    NullSafeEqual,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Predicate {
    IsNull,
    IsTrue,
    IsFalse,
    IsUnknown,
    IsDistinctFrom(Expr),
    Between {
        low: Expr,
        high: Expr,
    },
    InList(Vec<Expr>),
    InQuery(Query),
    Like {
        ignore_case: bool,
        pattern: Expr,
        escape: Option<char>,
    },
    /// `LIKE ALL (...)` or `LIKE ANY (...)`.
    LikeMany {
        ignore_case: bool,
        all: bool,
        patterns: Vec<Expr>,
    },
    Regex(Expr),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    pub operand: Option<Expr>,
    pub branches: Vec<(Expr, Expr)>,
    pub otherwise: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub name: ObjectName,
    pub distinct: bool,
    pub arguments: Vec<Argument>,
    pub within_group: Vec<SortItem>,
    pub filter: Option<Box<Expr>>,
    /// `IGNORE NULLS`, or `RESPECT NULLS` if false.
    pub ignore_nulls: Option<bool>,
    pub over: Option<Box<Window>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    /// As in `name => value`.
    pub name: Option<Ident>,
    pub value: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub struct UnitCall {
    pub is_difference: bool,
    pub unit: Ident,
    pub first: Expr,
    pub second: Expr,
}

/// `expr AS name`. A generator may have several names: `AS (key, value)`.
#[derive(Clone, Debug, PartialEq)]
pub struct NamedExpr {
    pub expr: Expr,
    pub aliases: Vec<Ident>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SortItem {
    pub expr: Expr,
    pub descending: bool,
    pub nulls_first: Option<bool>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Window {
    Named(Ident),
    Spec(WindowSpec),
}

#[derive(Clone, Debug, PartialEq)]
pub struct WindowSpec {
    pub partition_by: Vec<Expr>,
    pub order_by: Vec<SortItem>,
    pub frame: Option<Box<Frame>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    pub is_range: bool,
    pub start: FrameBound,
    pub end: FrameBound,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FrameBound {
    UnboundedPreceding,
    Preceding(Expr),
    CurrentRow,
    Following(Expr),
    UnboundedFollowing,
}

impl Expr {
    pub fn new(kind: ExprKind, span: Span) -> Self {
        Self { kind, span }
    }

    pub fn string(text: impl Into<Arc<str>>, span: Span) -> Self {
        Self::new(ExprKind::Literal(Literal::String(text.into())), span)
    }

    /// The name, if this is nothing but a name of one part.
    pub fn as_ident(&self) -> Option<&Ident> {
        match &self.kind {
            ExprKind::Column(name) if name.len() == 1 => name.first(),
            _ => None,
        }
    }
}

impl Call {
    pub fn plain(name: ObjectName, arguments: Vec<Argument>) -> Self {
        Self { name, distinct: false, arguments, within_group: vec![], filter: None, ignore_nulls: None, over: None }
    }
}

impl From<Expr> for Argument {
    fn from(value: Expr) -> Self {
        Self { name: None, value }
    }
}

impl NumberKind {
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Integer | Self::Decimal | Self::Exponent => "",
            Self::Byte => "Y",
            Self::Short => "S",
            Self::Long => "L",
            Self::Float => "F",
            Self::Double => "D",
            Self::BigDecimal => "BD",
        }
    }
}

impl TypedLiteral {
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Date => "DATE",
            Self::Time => "TIME",
            Self::Timestamp => "TIMESTAMP",
            Self::TimestampLtz => "TIMESTAMP_LTZ",
            Self::TimestampNtz => "TIMESTAMP_NTZ",
            Self::Interval => "INTERVAL",
            Self::Hex => "X",
        }
    }
}

impl BinaryOp {
    pub fn is_comparison(self) -> bool {
        self.precedence() == Self::Equal.precedence()
    }

    pub fn symbol(self) -> &'static str {
        match self {
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Remainder => "%",
            Self::IntegerDivide => "div",
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Concat => "||",
            Self::ShiftLeft => "<<",
            Self::ShiftRight => ">>",
            Self::ShiftRightUnsigned => ">>>",
            Self::BitAnd => "&",
            Self::BitXor => "^",
            Self::BitOr => "|",
            Self::Equal => "=",
            Self::NullSafeEqual => "<=>",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
        }
    }

    /// Higher binds tighter. All operators group to the left.
    pub(crate) fn precedence(self) -> u8 {
        match self {
            Self::Multiply | Self::Divide | Self::Remainder | Self::IntegerDivide => 7,
            Self::Add | Self::Subtract | Self::Concat => 6,
            Self::ShiftLeft | Self::ShiftRight | Self::ShiftRightUnsigned => 5,
            Self::BitAnd => 4,
            Self::BitXor => 3,
            Self::BitOr => 2,
            _ => 1,
        }
    }
}

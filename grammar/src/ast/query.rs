//! Queries and the relations that they read.

use firesteel_diagnostic::Span;

use super::{Argument, Expr, Ident, Name, NamedExpr, ObjectName, Property, RowFormat, SortItem, StructField, Window};

#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub kind: QueryKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum QueryKind {
    With {
        with: With,
        body: Box<Query>,
    },
    Select(Box<Select>),
    /// `FROM ...` alone, `TABLE name` or `VALUES ...`: every column of a relation.
    Relation(Box<Relation>),
    /// Operations of one precedence, applied from left to right. A list, so that a long chain does not nest.
    SetOperations {
        first: Box<Query>,
        rest: Vec<SetOperation>,
    },
    Organized {
        input: Box<Query>,
        organization: Box<Organization>,
    },
    Pipe {
        input: Box<Query>,
        operators: Vec<PipeOperator>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct With {
    pub recursive: bool,
    pub tables: Vec<CommonTable>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CommonTable {
    pub name: Ident,
    pub columns: Vec<Ident>,
    pub max_recursion: Option<u32>,
    pub query: Query,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Select {
    pub hints: Vec<Hint>,
    pub distinct: bool,
    pub items: Vec<NamedExpr>,
    /// If present, `items` are what is fed to the script.
    pub transform: Option<Box<Transform>>,
    pub from: Option<Relation>,
    /// Those of a `SELECT` with no `FROM` of its own. The others are steps of the relation.
    pub lateral_views: Vec<LateralView>,
    pub filter: Option<Expr>,
    pub group_by: Option<GroupBy>,
    pub having: Option<Expr>,
    pub windows: Vec<NamedWindow>,
    pub qualify: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Hint {
    pub name: Ident,
    pub arguments: Vec<Expr>,
}

/// Hive's `TRANSFORM (...) USING 'script'`.
#[derive(Clone, Debug, PartialEq)]
pub struct Transform {
    pub input_format: Option<RowFormat>,
    pub record_writer: Option<String>,
    pub script: String,
    pub columns: Vec<StructField>,
    pub output_format: Option<RowFormat>,
    pub record_reader: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct GroupBy {
    pub items: Vec<GroupItem>,
    /// Hive's `GROUP BY a, b WITH ROLLUP` or `GROUP BY a, b GROUPING SETS (...)`.
    pub suffix: Option<GroupSuffix>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum GroupItem {
    /// One expression, or within `GROUPING SETS` one set.
    Set(Vec<Expr>),
    Rollup(Vec<Vec<Expr>>),
    Cube(Vec<Vec<Expr>>),
    GroupingSets(Vec<GroupItem>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum GroupSuffix {
    Rollup,
    Cube,
    GroupingSets(Vec<Vec<Expr>>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct NamedWindow {
    pub name: Ident,
    pub window: Window,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SetOperation {
    pub op: SetOp,
    pub all: bool,
    pub right: Query,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SetOp {
    Union,
    Intersect,
    Except,
}

/// The clauses that arrange a query's rows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Organization {
    pub order_by: Vec<SortItem>,
    pub cluster_by: Vec<Expr>,
    pub distribute_by: Vec<Expr>,
    pub sort_by: Vec<SortItem>,
    pub windows: Vec<NamedWindow>,
    pub limit: Option<Limit>,
    pub offset: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Limit {
    All,
    Rows(Expr),
}

/// What follows `|>`.
#[derive(Clone, Debug, PartialEq)]
pub enum PipeOperator {
    /// Has no `FROM`, `WHERE` or `GROUP BY`.
    Select(Box<Select>),
    Extend(Vec<NamedExpr>),
    Set(Vec<(Ident, Expr)>),
    Drop(Vec<Name>),
    As(Ident),
    Where(Expr),
    Step(Step),
    Sample(Sample),
    SetOperation(SetOperation),
    Organize(Box<Organization>),
    Aggregate {
        aggregates: Vec<NamedExpr>,
        group_by: Vec<NamedExpr>,
    },
}

/// A `FROM` clause. Commas and joins have one precedence in Spark, so it is a flat list.
#[derive(Clone, Debug, PartialEq)]
pub struct Relation {
    pub first: Factor,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Join(Box<Join>),
    LateralView(Box<LateralView>),
    Pivot(Box<Pivot>),
    Unpivot(Box<Unpivot>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Factor {
    pub kind: FactorKind,
    pub lateral: bool,
    pub sample: Option<Box<Sample>>,
    pub alias: Option<TableAlias>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FactorKind {
    Table { name: ObjectName, as_of: Option<Box<AsOf>>, options: Vec<Property> },
    Query(Box<Query>),
    Nested(Box<Relation>),
    Values(Vec<Expr>),
    Function { name: ObjectName, arguments: Vec<Argument> },
}

#[derive(Clone, Debug, PartialEq)]
pub enum AsOf {
    Version(String),
    Timestamp(Expr),
}

#[derive(Clone, Debug, PartialEq)]
pub struct TableAlias {
    pub name: Ident,
    pub columns: Vec<Ident>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    pub method: SampleMethod,
    pub seed: Option<u64>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SampleMethod {
    Percent(f64),
    Rows(Expr),
    Bucket { numerator: u32, denominator: u32 },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Join {
    pub kind: JoinKind,
    pub right: Factor,
    pub condition: JoinCondition,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinKind {
    Comma,
    Cross,
    Inner,
    Left,
    Right,
    Full,
    Semi,
    Anti,
}

#[derive(Clone, Debug, PartialEq)]
pub enum JoinCondition {
    None,
    Natural,
    On(Expr),
    Using(Vec<Ident>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct LateralView {
    pub outer: bool,
    pub function: ObjectName,
    pub arguments: Vec<Argument>,
    pub alias: Option<Ident>,
    pub columns: Vec<Ident>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pivot {
    pub aggregates: Vec<NamedExpr>,
    pub columns: Vec<Ident>,
    pub values: Vec<NamedExpr>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Unpivot {
    pub include_nulls: bool,
    pub value_columns: Vec<Ident>,
    pub name_column: Ident,
    pub groups: Vec<UnpivotGroup>,
    pub alias: Option<Ident>,
    pub span: Span,
}

/// The columns that become one row, and what that row is called.
#[derive(Clone, Debug, PartialEq)]
pub struct UnpivotGroup {
    pub columns: Vec<Name>,
    pub alias: Option<Ident>,
}

impl Query {
    pub fn new(kind: QueryKind, span: Span) -> Self {
        Self { kind, span }
    }

    /// This branch of Hive's `FROM source SELECT ... SELECT ...`, as a query that stands alone.
    pub fn reading(mut self, source: &Relation) -> Self {
        let mut branch = &mut self.kind;
        if let QueryKind::Organized { input, .. } = branch {
            branch = &mut input.kind;
        }
        if let QueryKind::Select(select) = branch {
            let mut from = source.clone();
            from.steps.extend(select.lateral_views.drain(..).map(|view| Step::LateralView(Box::new(view))));
            select.from = Some(from);
        }
        self
    }
}

impl Factor {
    pub fn new(kind: FactorKind, span: Span) -> Self {
        Self { kind, lateral: false, sample: None, alias: None, span }
    }
}

impl From<Factor> for Relation {
    fn from(first: Factor) -> Self {
        Self { first, steps: vec![] }
    }
}

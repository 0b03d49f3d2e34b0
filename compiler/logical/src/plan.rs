//! Relational operators.

use std::sync::Arc;

use firesteel_diagnostic::{Span, recurse};
use firesteel_expr::AggregateFunction;
use firesteel_physical::Table;
use firesteel_types::Fields;
use firesteel_vector::SortOrder;

use crate::{Column, ColumnId, ColumnSet, CteId, Expr};

/// A plan, and which of its columns are wanted in which order. One may be named twice.
#[derive(Clone, Debug)]
pub struct Query {
    pub plan: Plan,
    pub columns: Vec<Column>,
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub kind: Box<PlanKind>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum PlanKind {
    Scan(Scan),
    /// The expressions read no input, but may hold subqueries and outer references.
    Values {
        columns: Vec<Column>,
        rows: Vec<Vec<Expr>>,
    },
    Filter {
        input: Plan,
        condition: Expr,
    },
    /// Gives only `columns`, which cannot read each other.
    Project {
        input: Plan,
        columns: Vec<Named>,
    },
    Join(Join),
    Aggregate(Aggregate),
    Window(Window),
    Explode(Explode),
    Sort {
        input: Plan,
        keys: Vec<SortKey>,
    },
    Limit {
        input: Plan,
        offset: u64,
        limit: Option<u64>,
    },
    /// Each input's columns have the types of `columns`, which are new. Only a union has more than two inputs.
    SetOp {
        op: SetOp,
        all: bool,
        inputs: Vec<Query>,
        columns: Vec<Column>,
    },
    /// Marks where a view or a SQL table function was referred to. Gone after rewriting.
    View {
        name: Arc<str>,
        input: Plan,
    },
    /// Each of `ctes` may be read by those after it and by `body`. After optimizing, each is computed once.
    With {
        ctes: Vec<Cte>,
        body: Plan,
    },
    /// `columns` are new, one for each of the CTE's.
    CteRef {
        id: CteId,
        name: Arc<str>,
        columns: Vec<Column>,
    },
    Recursion(Recursion),
}

/// A column and its value. If `expr` is that very column, it is passed on rather than defined; only an input's column
/// can be, never an outer reference.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Named {
    pub column: Column,
    pub expr: Expr,
}

#[derive(Clone, Debug)]
pub struct Scan {
    pub table: Arc<dyn Table>,
    pub name: Arc<str>,
    /// Each with its position in the table.
    pub columns: Vec<(Column, usize)>,
}

#[derive(Clone, Debug)]
pub struct Join {
    pub kind: JoinKind,
    pub left: Plan,
    pub right: Plan,
    pub condition: Expr,
    /// `right` may read `left`'s columns. Gone after decorrelation.
    pub lateral: bool,
    /// The physical choice: `left` goes into the join table and `right` probes it, rather than the reverse.
    pub build_left: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
    Semi,
    Anti,
    /// A left join for a scalar subquery: a second partner is an error.
    Single,
    /// Each left row, and in `column` whether it has a partner; or, given a `test`, the three-valued OR of that over
    /// its partners.
    Mark {
        column: Column,
        test: Option<Expr>,
    },
}

/// Gives `keys`, the set's number if there are `sets`, and `calls`. Without keys or sets there is always one row.
#[derive(Clone, Debug)]
pub struct Aggregate {
    pub input: Plan,
    pub keys: Vec<Named>,
    pub sets: Option<GroupingSets>,
    pub calls: Vec<(Column, AggregateCall)>,
}

/// In each set the keys that it leaves out are null, so keys must be new columns.
#[derive(Clone, Debug)]
pub struct GroupingSets {
    /// Positions in `keys`.
    pub sets: Vec<Vec<usize>>,
    /// A non-null INT: the position in `sets` of the set that a row belongs to. `grouping()` is a CASE over it.
    pub number: Column,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AggregateCall {
    pub function: Arc<AggregateFunction>,
    pub args: Vec<Expr>,
    pub distinct: bool,
    pub filter: Option<Expr>,
    /// `WITHIN GROUP (ORDER BY ...)`: the order in which the function sees each group's rows.
    pub order: Vec<SortKey>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SortKey {
    pub expr: Expr,
    pub order: SortOrder,
}

/// Gives the input's columns, and one for each call.
#[derive(Clone, Debug)]
pub struct Window {
    pub input: Plan,
    pub partition: Vec<Expr>,
    pub order: Vec<SortKey>,
    pub calls: Vec<(Column, WindowCall)>,
}

pub type WindowCall = firesteel_physical::WindowCall<Expr>;

/// Gives the input's columns once for each element of an array. Every generator is this under a projection: a map
/// explodes as its entries, and `inline` or `stack` as an array of structs.
#[derive(Clone, Debug)]
pub struct Explode {
    pub input: Plan,
    pub array: Expr,
    /// An INT, counting from zero.
    pub position: Option<Column>,
    pub element: Column,
    /// A null or empty array gives one row, with a null position and element.
    pub outer: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SetOp {
    Union,
    Intersect,
    Except,
}

#[derive(Clone, Debug)]
pub struct Cte {
    pub id: CteId,
    pub name: Arc<str>,
    pub query: Query,
}

/// `seed UNION ALL step`, where a [`PlanKind::CteRef`] to `id` in `step` reads the rows of the round before.
#[derive(Clone, Debug)]
pub struct Recursion {
    pub id: CteId,
    pub seed: Query,
    pub step: Query,
    pub columns: Vec<Column>,
    pub max_rounds: u32,
}

impl Query {
    /// All of the plan's columns.
    pub fn of(plan: Plan) -> Self {
        Self { columns: plan.columns(), plan }
    }

    pub fn fields(&self) -> Fields {
        self.columns.iter().map(Column::field).collect()
    }
}

impl Named {
    pub fn new(name: impl Into<Arc<str>>, expr: Expr) -> Self {
        Self { column: Column::new(name, expr.data_type.clone(), expr.nullable), expr }
    }

    pub fn pass(column: &Column) -> Self {
        Self { column: column.clone(), expr: Expr::column(column) }
    }

    pub fn is_passed(&self) -> bool {
        self.expr.as_column() == Some(self.column.id)
    }
}

impl From<PlanKind> for Plan {
    /// Takes the span of the first input, if there is one.
    fn from(kind: PlanKind) -> Self {
        let plan = Self { kind: Box::new(kind), span: Span::NONE };
        let span = plan.inputs().first().map_or(Span::NONE, |input| input.span);
        plan.at(span)
    }
}

impl Plan {
    pub fn at(self, span: Span) -> Self {
        Self { span, ..self }
    }

    pub fn scan(name: impl Into<Arc<str>>, table: Arc<dyn Table>) -> Self {
        let columns = table.fields().iter().map(Column::from).zip(0..).collect();
        PlanKind::Scan(Scan { table, name: name.into(), columns }).into()
    }

    /// What a SELECT without FROM reads.
    pub fn one_row() -> Self {
        PlanKind::Values { columns: Vec::new(), rows: vec![Vec::new()] }.into()
    }

    pub fn empty(columns: Vec<Column>) -> Self {
        PlanKind::Values { columns, rows: Vec::new() }.into()
    }

    /// Adds nothing if there are no conditions.
    pub fn filter(self, conditions: impl IntoIterator<Item = Expr>) -> Self {
        let condition = Expr::and(conditions);
        if condition == Expr::boolean(true) { self } else { PlanKind::Filter { input: self, condition }.into() }
    }

    pub fn project(self, columns: Vec<Named>) -> Self {
        PlanKind::Project { input: self, columns }.into()
    }

    /// Keeps all columns and adds `more`.
    pub fn extend(self, more: Vec<Named>) -> Self {
        if more.is_empty() {
            return self;
        }
        let columns = self.columns().iter().map(Named::pass).chain(more).collect();
        self.project(columns)
    }

    pub fn join(self, kind: JoinKind, right: Self, condition: Expr) -> Self {
        PlanKind::Join(Join { kind, left: self, right, condition, lateral: false, build_left: false }).into()
    }

    pub fn aggregate(self, keys: Vec<Named>, calls: Vec<(Column, AggregateCall)>) -> Self {
        PlanKind::Aggregate(Aggregate { input: self, keys, sets: None, calls }).into()
    }

    /// One row for each combination of `columns`, which keep their identities.
    pub fn distinct(self, columns: &[Column]) -> Self {
        let mut seen = ColumnSet::new();
        self.aggregate(columns.iter().filter(|column| seen.insert(column.id)).map(Named::pass).collect(), Vec::new())
    }

    /// Leaves a placeholder behind, for rewriting in place.
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::empty(Vec::new()))
    }

    /// The columns that it gives.
    pub fn columns(&self) -> Vec<Column> {
        let mut columns = Vec::new();
        self.each_column(false, &mut |column, padded| {
            columns.push(Column { nullable: column.nullable || padded, ..column.clone() });
        });
        columns
    }

    pub fn column_ids(&self) -> ColumnSet {
        let mut ids: Vec<ColumnId> = Vec::new();
        self.each_column(false, &mut |column, _| ids.push(column.id));
        ids.into_iter().collect()
    }

    /// `padded` says that an outer join may put nulls in the column.
    fn each_column(&self, padded: bool, visit: &mut dyn FnMut(&Column, bool)) {
        recurse(|| match &*self.kind {
            PlanKind::Filter { input, .. }
            | PlanKind::Sort { input, .. }
            | PlanKind::Limit { input, .. }
            | PlanKind::View { input, .. }
            | PlanKind::With { body: input, .. }
            | PlanKind::Window(Window { input, .. })
            | PlanKind::Explode(Explode { input, .. }) => input.each_column(padded, visit),
            PlanKind::Join(Join { kind, left, right, .. }) => {
                left.each_column(padded || matches!(kind, JoinKind::Right | JoinKind::Full), visit);
                if kind.gives_right_columns() {
                    right.each_column(padded || !matches!(kind, JoinKind::Inner | JoinKind::Right), visit);
                }
            }
            _ => {}
        });
        self.own_columns().into_iter().for_each(|column| visit(column, padded));
    }
}

impl JoinKind {
    pub fn gives_right_columns(&self) -> bool {
        !matches!(self, Self::Semi | Self::Anti | Self::Mark { .. })
    }
}

impl AggregateCall {
    pub fn new(function: Arc<AggregateFunction>, args: Vec<Expr>) -> Self {
        Self { function, args, distinct: false, filter: None, order: Vec::new() }
    }
}

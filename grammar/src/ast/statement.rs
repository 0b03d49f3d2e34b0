//! Statements, and those among them that change rows.

use firesteel_diagnostic::Span;

use super::*;

#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StatementKind {
    Query(Query),

    Insert(Box<Inserts>),
    Update(Box<Update>),
    Delete(Box<Delete>),
    Merge(Box<Merge>),
    LoadData {
        local: bool,
        path: String,
        overwrite: bool,
        table: ObjectName,
        partition: PartitionSpec,
    },
    Truncate {
        table: ObjectName,
        partition: PartitionSpec,
    },

    CreateDatabase {
        name: ObjectName,
        if_not_exists: bool,
        clauses: Box<TableClauses>,
    },
    CreateTable(Box<CreateTable>),
    CreateView(Box<CreateView>),
    CreateFunction(Box<CreateFunction>),
    Alter {
        kind: ObjectKind,
        name: ObjectName,
        action: Box<Alteration>,
    },
    Drop(DropObject),
    Comment {
        kind: ObjectKind,
        name: ObjectName,
        text: Option<String>,
    },
    RepairTable {
        table: ObjectName,
        add: bool,
        drop: bool,
    },
    AnalyzeTable {
        table: ObjectName,
        partition: PartitionSpec,
        scope: AnalyzeScope,
    },
    AnalyzeTables {
        database: Option<ObjectName>,
        no_scan: bool,
    },

    DeclareVariable(Box<DeclareVariable>),
    SetVariables(SetVariables),
    ExecuteImmediate {
        sql: Expr,
        into: Vec<Name>,
        using: Vec<NamedExpr>,
    },
    Call {
        procedure: ObjectName,
        arguments: Vec<Argument>,
    },
    Block(Box<Block>),

    Use {
        name: ObjectName,
        is_database: bool,
    },
    SetCatalog(ObjectName),
    /// `SET`, `SET key` or `SET key=value`.
    Set {
        key: Option<String>,
        value: Option<String>,
    },
    /// `None` is `LOCAL`.
    SetTimeZone(Option<Expr>),
    Reset(Option<String>),
    /// A notebook's `CREATE WIDGET`, which gives a `${variable}` its default, or `REMOVE WIDGET`.
    Widget {
        name: Ident,
        default: Option<String>,
    },
    Cache(Box<Cache>),
    Uncache {
        table: ObjectName,
        if_exists: bool,
    },
    ClearCache,
    Refresh {
        kind: ObjectKind,
        name: ObjectName,
    },
    RefreshPath(String),
    /// `ADD JAR path` or `LIST FILES`.
    Resource {
        add: bool,
        kind: ResourceKind,
        paths: Vec<String>,
    },
    Explain {
        mode: ExplainMode,
        statement: Box<Statement>,
    },
    Show(Show),
    Describe(Describe),
}

/// One insert, or with a `source` Hive's `FROM source INSERT ... INSERT ...`.
#[derive(Clone, Debug, PartialEq)]
pub struct Inserts {
    pub with: Option<With>,
    /// See [`Query::reading`].
    pub source: Option<Relation>,
    pub inserts: Vec<Insert>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Insert {
    pub target: InsertTarget,
    pub query: Query,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum InsertTarget {
    Table(InsertTable),
    Directory { local: bool, path: Option<String>, clauses: Box<TableClauses> },
}

#[derive(Clone, Debug, PartialEq)]
pub struct InsertTable {
    pub name: ObjectName,
    pub overwrite: bool,
    pub options: Vec<Property>,
    pub partition: PartitionSpec,
    pub if_not_exists: bool,
    pub by_name: bool,
    pub columns: Vec<Ident>,
    pub replace_where: Option<Box<Expr>>,
}

/// `PARTITION (a = 1, b)`; empty if there is none.
pub type PartitionSpec = Vec<PartitionValue>;

#[derive(Clone, Debug, PartialEq)]
pub struct PartitionValue {
    pub column: Ident,
    pub value: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Update {
    pub with: Option<With>,
    pub table: Factor,
    pub assignments: Vec<(Name, Expr)>,
    pub filter: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Delete {
    pub with: Option<With>,
    pub table: Factor,
    pub filter: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Merge {
    pub with: Option<With>,
    pub evolve_schema: bool,
    pub target: Factor,
    pub source: Factor,
    pub condition: Expr,
    pub clauses: Vec<MergeClause>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct MergeClause {
    pub when: MergeCase,
    pub condition: Option<Expr>,
    pub action: MergeAction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MergeCase {
    Matched,
    NotMatched,
    NotMatchedBySource,
}

#[derive(Clone, Debug, PartialEq)]
pub enum MergeAction {
    Delete,
    UpdateAll,
    Update(Vec<(Name, Expr)>),
    InsertAll,
    Insert { columns: Vec<Name>, values: Vec<Expr> },
}

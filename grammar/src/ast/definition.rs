//! What `CREATE`, `ALTER` and `DROP` say.

use firesteel_diagnostic::Span;

use super::{BinaryOp, Expr, Ident, Name, ObjectName, PartitionSpec, Query, ResourceKind, SortItem, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectKind {
    Database,
    Table,
    View,
    Function,
    Variable,
}

/// An entry of `OPTIONS` or `TBLPROPERTIES`. A plain literal is kept as the string that Spark makes of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Property {
    pub key: String,
    pub value: Option<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateTable {
    pub mode: CreateMode,
    pub temporary: bool,
    pub external: bool,
    pub name: ObjectName,
    pub like: Option<ObjectName>,
    pub columns: Vec<ColumnDefinition>,
    pub constraints: Vec<Constraint>,
    pub clauses: TableClauses,
    pub query: Option<Query>,
}

/// What happens if the name is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CreateMode {
    Create,
    IfNotExists,
    OrReplace,
    /// `REPLACE TABLE`: the name must be taken.
    Replace,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ColumnDefinition {
    /// Has several parts only where `ALTER TABLE` adds a field to a struct.
    pub name: Name,
    pub data_type: Type,
    pub not_null: bool,
    pub default: Option<Expr>,
    pub generated: Option<Generated>,
    pub comment: Option<String>,
    pub position: Option<ColumnPosition>,
    pub constraints: Vec<Constraint>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Generated {
    Expr(Expr),
    Identity { always: bool, start: Option<i64>, step: Option<i64> },
}

#[derive(Clone, Debug, PartialEq)]
pub enum ColumnPosition {
    First,
    After(Ident),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Constraint {
    pub name: Option<Ident>,
    pub kind: ConstraintKind,
    pub enforced: Option<bool>,
    pub rely: Option<bool>,
}

/// The lists of own columns are empty when the constraint is written on a column.
#[derive(Clone, Debug, PartialEq)]
pub enum ConstraintKind {
    Check(Expr),
    Unique(Vec<Ident>),
    PrimaryKey(Vec<Ident>),
    ForeignKey { columns: Vec<Ident>, table: Name, referenced: Vec<Ident> },
}

/// The clauses, in any order, that say how a table is stored. Views, databases and directories take a few of them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TableClauses {
    pub provider: Option<String>,
    pub options: Vec<Property>,
    pub partitioned_by: Vec<PartitionField>,
    pub cluster_by: Vec<Name>,
    pub buckets: Option<Buckets>,
    pub row_format: Option<RowFormat>,
    pub stored_as: Option<StoredAs>,
    pub location: Option<String>,
    pub comment: Option<String>,
    pub collation: Option<Ident>,
    pub properties: Vec<Property>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PartitionField {
    /// A column of the table, or a call such as `days(ts)`.
    Transform(Expr),
    /// Hive's form, which declares the column.
    Column(Box<ColumnDefinition>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Buckets {
    pub columns: Vec<Ident>,
    pub sorted_by: Vec<SortItem>,
    pub count: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RowFormat {
    Serde { class: String, properties: Vec<Property> },
    Delimited(Delimiters),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Delimiters {
    pub fields: Option<String>,
    pub escape: Option<String>,
    pub collection_items: Option<String>,
    pub map_keys: Option<String>,
    pub lines: Option<String>,
    pub null: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StoredAs {
    Format(Ident),
    Classes { input: String, output: String },
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateView {
    pub mode: CreateMode,
    pub scope: ViewScope,
    pub name: ObjectName,
    pub body: ViewBody,
    pub clauses: TableClauses,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ViewScope {
    Permanent,
    Temporary,
    GlobalTemporary,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ViewBody {
    Query {
        columns: Vec<ViewColumn>,
        binding: Option<SchemaBinding>,
        query: Query,
    },
    /// `USING provider OPTIONS (...)`, which are among the clauses.
    Files {
        columns: Vec<ColumnDefinition>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct ViewColumn {
    pub name: Ident,
    pub comment: Option<String>,
}

/// How a view follows changes to the tables under it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SchemaBinding {
    Binding,
    Compensation,
    TypeEvolution,
    Evolution,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateFunction {
    pub mode: CreateMode,
    pub temporary: bool,
    pub name: ObjectName,
    pub body: FunctionBody,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FunctionBody {
    /// `RETURNS` is our own addition.
    Class {
        class: String,
        returns: Option<Type>,
        resources: Vec<(ResourceKind, String)>,
    },
    Sql(Box<SqlFunction>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct SqlFunction {
    pub parameters: Vec<ColumnDefinition>,
    pub returns: Option<Returns>,
    pub comment: Option<String>,
    pub deterministic: Option<bool>,
    /// `READS SQL DATA`, or `CONTAINS SQL` if false.
    pub reads_data: Option<bool>,
    /// A query is held as a subquery.
    pub body: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Returns {
    Scalar(Type),
    /// With no columns, they are those of the body.
    Table(Vec<ColumnDefinition>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Alteration {
    Rename(ObjectName),
    SetProperties(Vec<Property>),
    UnsetProperties {
        if_exists: bool,
        keys: Vec<Property>,
    },
    SetLocation {
        partition: PartitionSpec,
        location: String,
    },
    SetSerde {
        partition: PartitionSpec,
        class: Option<String>,
        properties: Vec<Property>,
    },
    SetCollation(Ident),
    AddColumns(Vec<ColumnDefinition>),
    ReplaceColumns(Vec<ColumnDefinition>),
    DropColumns {
        if_exists: bool,
        columns: Vec<Name>,
    },
    RenameColumn {
        from: Name,
        to: Ident,
    },
    AlterColumns(Vec<(Name, ColumnChange)>),
    /// Hive's `CHANGE old new TYPE`.
    ChangeColumn {
        from: Name,
        to: Box<ColumnDefinition>,
    },
    AddPartitions {
        if_not_exists: bool,
        partitions: Vec<(PartitionSpec, Option<String>)>,
    },
    DropPartitions {
        if_exists: bool,
        partitions: Vec<Vec<PartitionTest>>,
        purge: bool,
    },
    RenamePartition {
        from: PartitionSpec,
        to: PartitionSpec,
    },
    RecoverPartitions,
    ClusterBy(Vec<Name>),
    AddConstraint(Constraint),
    DropConstraint {
        if_exists: bool,
        name: Ident,
        cascade: bool,
    },
    Query(Query),
    Binding(SchemaBinding),
}

/// `day = '01'`, or in Hive also `day < '01'` and the like.
#[derive(Clone, Debug, PartialEq)]
pub struct PartitionTest {
    pub column: Ident,
    pub op: BinaryOp,
    pub value: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ColumnChange {
    Type(Type),
    Comment(String),
    Position(ColumnPosition),
    NotNull(bool),
    Default(Option<Expr>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct DropObject {
    pub kind: ObjectKind,
    pub temporary: bool,
    pub if_exists: bool,
    pub name: ObjectName,
    /// `CASCADE` on a database, `PURGE` on a table.
    pub thorough: bool,
}

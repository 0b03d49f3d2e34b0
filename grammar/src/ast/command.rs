//! Statements that inspect or set up a session.

use super::{Expr, Name, ObjectKind, ObjectName, PartitionSpec, Property, Query, Type};

#[derive(Clone, Debug, PartialEq)]
pub struct DeclareVariable {
    pub replace: bool,
    pub names: Vec<ObjectName>,
    pub data_type: Option<Type>,
    pub default: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SetVariables {
    Each(Vec<(Name, Expr)>),
    FromQuery { names: Vec<Name>, query: Query },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cache {
    pub lazy: bool,
    pub table: ObjectName,
    pub options: Vec<Property>,
    pub query: Option<Query>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResourceKind {
    Jar,
    File,
    Archive,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExplainMode {
    Simple,
    Extended,
    Formatted,
    Codegen,
    Cost,
}

#[derive(Clone, Debug, PartialEq)]
pub enum AnalyzeScope {
    Table { no_scan: bool },
    Columns(Vec<Name>),
    AllColumns,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Show {
    Objects { listing: Listing, database: Option<ObjectName>, pattern: Option<String> },
    TableExtended { database: Option<ObjectName>, pattern: String, partition: PartitionSpec },
    Properties { table: ObjectName, key: Option<String> },
    Columns { table: ObjectName, database: Option<ObjectName> },
    Partitions { table: ObjectName, partition: PartitionSpec },
    CreateTable { table: ObjectName, as_serde: bool },
    CurrentDatabase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Listing {
    Catalogs,
    Databases,
    Tables,
    Views,
    Functions,
    UserFunctions,
    SystemFunctions,
    Procedures,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Describe {
    /// A database or a function.
    Object {
        kind: ObjectKind,
        name: ObjectName,
        extended: bool,
    },
    Table {
        name: ObjectName,
        extended: bool,
        partition: PartitionSpec,
        column: Name,
        as_json: bool,
    },
    Query(Query),
}

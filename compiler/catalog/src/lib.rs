//! The tables, views, functions and variables that names refer to.
//!
//! The catalog only describes things: it opens no file and resolves no query. Names are kept in lower case.

mod catalog;
mod files;
mod function;
mod lookup;
mod name;
mod relation;

pub use catalog::{Catalog, Database, Variable};
pub use files::Files;
pub use function::{Function, FunctionKind, JavaClass, Parameter, SqlFunction};
pub use lookup::{Change, Found, Lookup, Wanted};
pub use name::{DEFAULT_DATABASE, GLOBAL_TEMP, QualifiedName, SESSION_CATALOG};
pub use relation::{
    CachedRows, Column, Definition, Partition, PartitionState, Relation, RelationKind, Table, Version, View,
};

//! Functions that users define.

use std::sync::Arc;

use firesteel_grammar::ast;
use firesteel_types::{DataType, Fields};

use crate::{Definition, QualifiedName};

#[derive(Clone, Debug)]
pub struct Function {
    pub name: QualifiedName,
    pub kind: FunctionKind,
}

#[derive(Clone, Debug)]
pub enum FunctionKind {
    Scalar { function: SqlFunction, returns: DataType },
    Table { function: SqlFunction, returns: Fields },
    Class(JavaClass),
}

#[derive(Clone, Debug)]
pub struct JavaClass {
    pub class: String,
    /// Spark's `UDF0` to `UDF22` need it, and it lets a script be checked without loading the class.
    pub returns: Option<DataType>,
}

#[derive(Clone, Debug)]
pub struct SqlFunction {
    pub parameters: Vec<Parameter>,
    /// A query is held as a subquery.
    pub body: ast::Expr,
    pub comment: Option<String>,
    pub deterministic: bool,
    pub reads_data: bool,
    pub definition: Definition,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: Arc<str>,
    pub data_type: DataType,
    pub default: Option<ast::Expr>,
}

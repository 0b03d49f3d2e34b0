//! The contract of functions that users bring in jars.

use firesteel_types::{DataType, Value};

use crate::ScalarFunction;

/// A call of a Java class, before it is bound.
pub struct JavaCall<'a> {
    pub class: &'a str,
    /// Each argument's type, and its value if that is constant.
    pub args: Vec<(DataType, Option<Value>)>,
    /// The result type that the user gave, which only Spark's `UDF0` to `UDF22` can need.
    pub declared: Option<&'a DataType>,
}

pub struct JavaFunction {
    pub function: ScalarFunction,
    /// The types that the arguments must be cast to.
    pub parameters: Vec<DataType>,
    /// For a generator, an array of structs: the rows that it gives.
    pub result: DataType,
    pub is_generator: bool,
}

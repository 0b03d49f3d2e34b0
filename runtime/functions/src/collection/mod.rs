//! Arrays, maps and structs.

pub(crate) mod access;
mod arrange;
mod construct;
mod lambdas;
pub(crate) mod maps;
mod search;
mod sequence;
mod sets;
mod sort;

pub(crate) use arrange::concat_arrays;
use firesteel_binding::coercion::{same_structure, tightest};
use firesteel_binding::{Call, Family};
use firesteel_diagnostic::{Error, Result};
use firesteel_types::{ArrayType, DataType};

pub(crate) const FAMILY: Family = Family {
    title: "Arrays, maps and structs",
    parts: &[
        construct::FUNCTIONS,
        sequence::FUNCTIONS,
        search::FUNCTIONS,
        arrange::FUNCTIONS,
        sort::FUNCTIONS,
        sets::FUNCTIONS,
        maps::FUNCTIONS,
        lambdas::FUNCTIONS,
    ],
};

pub(crate) fn index_of_zero() -> Error {
    Error::new("INVALID_INDEX_OF_ZERO", "There is no index 0: the first is 1, and the last is -1.")
}

/// The type of the argument at `position`, which the signature has made an array.
fn array_type(call: &Call<'_>, position: usize) -> ArrayType {
    match call.type_of(position) {
        DataType::Array(array) => (*array).clone(),
        _ => ArrayType { element: DataType::Null, contains_null: true },
    }
}

/// The common type that loses nothing, which is all that the functions of arrays cast to.
fn lossless(call: &Call<'_>, a: &DataType, b: &DataType) -> Result<DataType> {
    let common = tightest(a, b, false).or_else(|| same_structure(a, b).then(|| a.clone()));
    common.ok_or_else(|| call.mismatch("DATATYPE_MISMATCH.ARRAY_FUNCTION_DIFF_TYPES"))
}

/// Gives the first argument's elements and the argument at `position` one type, and returns the array's.
fn unify_with_element(call: &mut Call<'_>, position: usize) -> Result<ArrayType> {
    let array = array_type(call, 0);
    let element = lossless(call, &array.element, &call.type_of(position))?;
    call.cast(0, &DataType::array(element.clone(), array.contains_null))?;
    call.cast(position, &element)?;
    Ok(ArrayType { element, ..array })
}

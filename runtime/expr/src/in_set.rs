//! `IN` over a list of constants.

use arrow_array::{Array, ArrayRef, BooleanArray};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use firesteel_types::{DataType, Value};
use firesteel_vector::{RowKeys, Vector, array_of_values, as_binary_views, pack_bits, with_integer};
use foldhash::HashSet;

use crate::compare::floats_as_integers;

#[derive(Debug)]
pub struct InSet {
    values: Vec<Value>,
    data_type: DataType,
    members: Members,
}

#[derive(Debug)]
enum Members {
    /// Few enough that comparing with each, in vector registers, beats hashing.
    FewIntegers(Vec<i64>),
    Integers(HashSet<i64>),
    /// Strings as they are, and anything else by its row key.
    Bytes(HashSet<Box<[u8]>>),
}

impl InSet {
    pub fn new(values: Vec<Value>, data_type: DataType) -> Self {
        let present: Vec<_> = values.iter().filter(|value| !value.is_null()).collect();
        let array = floats_as_integers(array_of_values(&present, &data_type));
        let members = with_integer!(&array, typed => {
            let integers = typed.values().iter().map(|&value| widen(value));
            if typed.len() <= 12 { Members::FewIntegers(integers.collect()) } else { Members::Integers(integers.collect()) }
        }, _ => Members::Bytes(match as_binary_views(&array) {
            Some(strings) => strings.bytes_iter().map(Box::from).collect(),
            None => RowKeys::of(&array).iter().map(Box::from).collect(),
        }));
        Self { values, data_type, members }
    }

    pub fn values(&self) -> &[Value] {
        &self.values
    }

    pub fn data_type(&self) -> &DataType {
        &self.data_type
    }

    /// True for members. For the rest false, or null if the list holds a null.
    pub(crate) fn contains(&self, operand: &ArrayRef) -> Vector {
        let found = self.find(&floats_as_integers(operand.clone()));
        let unknown = self.values.iter().any(Value::is_null).then(|| NullBuffer::new(found.clone()));
        Vector::flat(BooleanArray::new(found, NullBuffer::union(operand.logical_nulls().as_ref(), unknown.as_ref())))
    }

    fn find(&self, operand: &ArrayRef) -> BooleanBuffer {
        let none = BooleanBuffer::new_unset(operand.len());
        match &self.members {
            Members::FewIntegers(members) => {
                with_integer!(operand, typed => members.iter().fold(none, |found, &member| {
                &found | &pack_bits(typed.values(), |value| widen(value) == member)
            }), _ => none)
            }
            Members::Integers(members) => with_integer!(operand, typed => {
                BooleanBuffer::collect_bool(typed.len(), |row| members.contains(&widen(typed.value(row))))
            }, _ => none),
            Members::Bytes(members) => match as_binary_views(operand) {
                Some(strings) => BooleanBuffer::collect_bool(strings.len(), |row| members.contains(strings.value(row))),
                None => RowKeys::of(operand).iter().map(|key| members.contains(key)).collect(),
            },
        }
    }
}

fn widen(integer: impl Into<i64>) -> i64 {
    integer.into()
}

//! One column of a batch.

use std::sync::Arc;

use arrow_array::types::Decimal128Type;
use arrow_array::{Array, ArrayRef, Int64Array, UInt32Array};
use arrow_buffer::NullBuffer;
use firesteel_types::{DataType, Value};

use crate::gather::{gather, gather_bits, gather_primitive};
use crate::{array_of_values, null_array, value_at};

/// A column in one of four encodings. Code that has no use for an encoding calls [`Vector::flatten`].
#[derive(Clone, Debug)]
pub enum Vector {
    Flat(ArrayRef),
    /// The one element of `value`, repeated.
    Constant {
        value: ArrayRef,
        len: usize,
    },
    /// Row `i` is `values[codes[i]]`, and is null if either is. A code under a null may be out of range.
    ///
    /// This is a file's dictionary, a filter's selection and a join's row ids alike, so `values` may be far longer
    /// than `codes` and may hold values that no row uses. Those must never raise an error.
    Dictionary {
        values: ArrayRef,
        codes: UInt32Array,
    },
    /// A decimal of more than 18 digits, whose values here all happen to fit in 64 bits.
    Narrow(Int64Array),
}

impl Vector {
    pub fn flat(array: impl Array + 'static) -> Self {
        Self::Flat(Arc::new(array))
    }

    pub fn constant(value: &Value, data_type: &DataType, len: usize) -> Self {
        Self::Constant { value: array_of_values(&[value], data_type), len }
    }

    pub fn nulls_of(data_type: &DataType, len: usize) -> Self {
        Self::Constant { value: null_array(data_type, 1), len }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Flat(array) => array.len(),
            Self::Constant { len, .. } => *len,
            Self::Dictionary { codes, .. } => codes.len(),
            Self::Narrow(array) => array.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One element a row, in the array that [`storage_type`](crate::storage_type) names.
    pub fn flatten(&self) -> ArrayRef {
        match self {
            Self::Flat(array) => array.clone(),
            Self::Constant { value, len: 1 } => value.clone(),
            Self::Constant { value, len } => gather(value, &UInt32Array::from(vec![0; *len])),
            Self::Dictionary { values, codes } => gather(values, codes),
            Self::Narrow(array) => Arc::new(array.unary::<_, Decimal128Type>(i128::from)),
        }
    }

    /// The rows that are null; `None` if none is.
    pub fn nulls(&self) -> Option<NullBuffer> {
        let nulls = match self {
            Self::Flat(array) => array.logical_nulls(),
            Self::Constant { value, len } => (value.logical_null_count() > 0).then(|| NullBuffer::new_null(*len)),
            Self::Dictionary { values, codes } => {
                let of_values = values.logical_nulls().filter(|nulls| nulls.null_count() > 0);
                let of_values = of_values.map(|nulls| NullBuffer::new(gather_bits(nulls.inner(), codes.values())));
                NullBuffer::union(of_values.as_ref(), codes.nulls())
            }
            Self::Narrow(array) => array.nulls().cloned(),
        };
        nulls.filter(|nulls| nulls.null_count() > 0)
    }

    /// The given rows, in that order; a null in `rows` gives a null. Values are copied only when they are needed.
    pub fn select(&self, rows: &UInt32Array) -> Self {
        match self {
            Self::Flat(array) => Self::Dictionary { values: array.clone(), codes: rows.clone() },
            Self::Constant { value, .. } if rows.null_count() == 0 => {
                Self::Constant { value: value.clone(), len: rows.len() }
            }
            Self::Constant { value, .. } => {
                let codes = UInt32Array::new(vec![0; rows.len()].into(), rows.nulls().cloned());
                Self::Dictionary { values: value.clone(), codes }
            }
            Self::Dictionary { values, codes } => {
                Self::Dictionary { values: values.clone(), codes: gather_primitive(codes, rows) }
            }
            Self::Narrow(array) => Self::Narrow(gather_primitive(array, rows)),
        }
    }

    pub fn slice(&self, start: usize, len: usize) -> Self {
        match self {
            Self::Flat(array) => Self::Flat(array.slice(start, len)),
            Self::Constant { value, .. } => Self::Constant { value: value.clone(), len },
            Self::Dictionary { values, codes } => {
                Self::Dictionary { values: values.clone(), codes: codes.slice(start, len) }
            }
            Self::Narrow(array) => Self::Narrow(array.slice(start, len)),
        }
    }

    /// One row, boxed. For constants and results, never for a loop over data.
    pub fn value(&self, row: usize, data_type: &DataType) -> Value {
        value_at(&self.slice(row, 1).flatten(), 0, data_type)
    }
}

impl From<ArrayRef> for Vector {
    fn from(array: ArrayRef) -> Self {
        Self::Flat(array)
    }
}

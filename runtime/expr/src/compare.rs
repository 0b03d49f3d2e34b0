//! Comparisons between two columns of one type.

use std::cmp::Ordering;

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Float32Type, Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, BinaryViewArray, BooleanArray, PrimitiveArray};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use firesteel_vector::{
    RowKeys, Vector, as_binary_views, ordered_bits, pack_bits, pack_bits_of_pairs, view_bytes, with_integer,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CompareOp {
    Eq,
    NotEq,
    Less,
    LessEq,
    Greater,
    GreaterEq,
    /// `<=>`, for which null is a value like any other.
    NullSafeEq,
}

impl CompareOp {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Eq => "=",
            Self::NotEq => "<>",
            Self::Less => "<",
            Self::LessEq => "<=",
            Self::Greater => ">",
            Self::GreaterEq => ">=",
            Self::NullSafeEq => "<=>",
        }
    }

    /// The operator that says the same with its operands exchanged.
    pub fn flipped(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::LessEq => Self::GreaterEq,
            Self::Greater => Self::Less,
            Self::GreaterEq => Self::LessEq,
            symmetric => symmetric,
        }
    }

    /// The operator that says the opposite, if there is one.
    pub fn negated(self) -> Option<Self> {
        match self {
            Self::Eq => Some(Self::NotEq),
            Self::NotEq => Some(Self::Eq),
            Self::Less => Some(Self::GreaterEq),
            Self::LessEq => Some(Self::Greater),
            Self::Greater => Some(Self::LessEq),
            Self::GreaterEq => Some(Self::Less),
            Self::NullSafeEq => None,
        }
    }
}

/// The three tests that are compiled. The other operators are their negations.
#[derive(Clone, Copy)]
struct Test(Ordering);

pub fn compare(op: CompareOp, left: &Vector, right: &Vector) -> Vector {
    if matches!(left, Vector::Constant { .. }) && !matches!(right, Vector::Constant { .. }) {
        return compare(op.flipped(), right, left);
    }
    let (left_nulls, right_nulls) = (left.nulls(), right.nulls());
    let (left_values, right_values) = comparable_arrays(left, right);
    let holds = |ordering| test_values(Test(ordering), &left_values, &right_values);
    let bits = match op {
        CompareOp::Eq | CompareOp::NullSafeEq => holds(Ordering::Equal),
        CompareOp::NotEq => !&holds(Ordering::Equal),
        CompareOp::Less => holds(Ordering::Less),
        CompareOp::GreaterEq => !&holds(Ordering::Less),
        CompareOp::Greater => holds(Ordering::Greater),
        CompareOp::LessEq => !&holds(Ordering::Greater),
    };
    let nulls = NullBuffer::union(left_nulls.as_ref(), right_nulls.as_ref());
    if op != CompareOp::NullSafeEq {
        return Vector::flat(BooleanArray::new(bits, nulls));
    }
    let mut bits = nulls.map_or_else(|| bits.clone(), |nulls| &bits & nulls.inner());
    if let (Some(left), Some(right)) = (left_nulls, right_nulls) {
        bits = &bits | &!&(left.inner() | right.inner());
    }
    Vector::flat(BooleanArray::new(bits, None))
}

/// Two arrays of one kind; the right one has a single element if it is a constant.
fn comparable_arrays(left: &Vector, right: &Vector) -> (ArrayRef, ArrayRef) {
    let shared = |array: &PrimitiveArray<Int64Type>| Vector::flat(array.clone()).flatten();
    let right = match (left, right) {
        (Vector::Narrow(left), Vector::Narrow(right)) => return (shared(left), shared(right)),
        (_, Vector::Constant { value, .. }) => value.clone(),
        _ => right.flatten(),
    };
    if let Vector::Narrow(left) = left
        && let Ok(right) = right.as_primitive::<Decimal128Type>().try_unary(i64::try_from)
    {
        return (shared(left), shared(&right));
    }
    (floats_as_integers(left.flatten()), floats_as_integers(right))
}

/// Floats as integers in Spark's order; anything else as it is.
pub(crate) fn floats_as_integers(array: ArrayRef) -> ArrayRef {
    let ordered = match (array.as_primitive_opt::<Float64Type>(), array.as_primitive_opt::<Float32Type>()) {
        (Some(doubles), _) => doubles.unary::<_, Int64Type>(ordered_bits),
        (_, Some(floats)) => floats.unary(|float| ordered_bits(float.into())),
        _ => return array,
    };
    std::sync::Arc::new(ordered)
}

fn test_values(test: Test, left: &ArrayRef, right: &ArrayRef) -> BooleanBuffer {
    with_integer!(left, left => test_integers(test, left, right), _ => {
        if let Some(left) = left.as_primitive_opt::<Decimal128Type>() {
            test_integers(test, left, right)
        } else if let (Some(left), Some(right)) = (as_binary_views(left), as_binary_views(right)) {
            test_strings(test, &left, &right)
        } else {
            let (last, left_keys, right_keys) = (right.len().saturating_sub(1), RowKeys::of(left), RowKeys::of(right));
            BooleanBuffer::collect_bool(left.len(), |row| left_keys.get(row).cmp(right_keys.get(row.min(last))) == test.0)
        }
    })
}

fn test_integers<T: ArrowPrimitiveType>(test: Test, left: &PrimitiveArray<T>, right: &ArrayRef) -> BooleanBuffer {
    let (left, right) = (&left.values()[..], &right.as_primitive::<T>().values()[..]);
    match (test.0, right) {
        (Ordering::Equal, &[constant]) => pack_bits(left, |value| value == constant),
        (Ordering::Less, &[constant]) => pack_bits(left, |value| value < constant),
        (Ordering::Greater, &[constant]) => pack_bits(left, |value| value > constant),
        (Ordering::Equal, _) => pack_bits_of_pairs(left, right, |a, b| a == b),
        (order, _) => {
            let (lesser, greater) = if order == Ordering::Less { (left, right) } else { (right, left) };
            pack_bits_of_pairs(lesser, greater, |a, b| a < b)
        }
    }
}

/// A view begins with the length and the first four bytes, which settle most comparisons without reading the text.
fn test_strings(test: Test, left: &BinaryViewArray, right: &BinaryViewArray) -> BooleanBuffer {
    let (left_views, right_views) = (left.views(), right.views());
    if let (Ordering::Equal, &[constant]) = (test.0, &right_views[..])
        && constant as u32 <= 12
    {
        return pack_bits(left_views, |view| view == constant);
    }
    let last = right.len().saturating_sub(1);
    BooleanBuffer::collect_bool(left.len(), |row| {
        let (a, b) = (&left_views[row], &right_views[row.min(last)]);
        let texts = || (view_bytes(a, left.data_buffers()), view_bytes(b, right.data_buffers()));
        if test.0 == Ordering::Equal {
            return *a as u64 == *b as u64 && {
                let (a, b) = texts();
                a == b
            };
        }
        let prefix = |view: &u128| ((view >> 32) as u32).swap_bytes();
        prefix(a).cmp(&prefix(b)).then_with(|| {
            let (a, b) = texts();
            a.cmp(b)
        }) == test.0
    })
}

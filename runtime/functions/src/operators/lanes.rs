//! Arithmetic with no branch in the loop, so that it runs on every lane of a vector register.
//!
//! Overflow is not looked for row by row. The loop gathers how many bits its operands take, and only a batch in which
//! they take too many is done again by exact logic.

use arrow_array::types::{Float64Type, Int32Type, Int64Type};
use arrow_array::{ArrowPrimitiveType, Float64Array, Int64Array, PrimitiveArray};
use arrow_buffer::{ArrowNativeType, ScalarBuffer};
use firesteel_binding::rows::{fill, integer_vector, narrow_decimals, primitives};
use firesteel_binding::{Input, Logic, batch};
use firesteel_types::DataType;
use firesteel_vector::{Vector, vectorized};

use super::arithmetic::Operator;

/// An operand: one value for each row, or a single value for all.
fn operand<T>(vector: &Vector, read: impl Fn(&Vector) -> T) -> T {
    if let Vector::Constant { .. } = vector { read(&vector.slice(0, 1)) } else { read(vector) }
}

/// `combine` of each pair, and for each operand the union of its values' `magnitude`s.
#[inline(always)]
fn zip<T: ArrowNativeType, M: Copy + Default + std::ops::BitOr<Output = M>>(
    left: &[T],
    right: &[T],
    combine: impl Fn(T, T) -> T,
    magnitude: impl Fn(T) -> M,
) -> (ScalarBuffer<T>, [M; 2]) {
    vectorized(
        #[inline(always)]
        || {
            let (mut of_left, mut of_right) = (M::default(), M::default());
            let mut step = |a: T, b: T| {
                (of_left, of_right) = (of_left | magnitude(a), of_right | magnitude(b));
                combine(a, b)
            };
            let values = match (left, right) {
                (_, &[b]) => fill(left.iter().map(|&a| step(a, b))),
                (&[a], _) => fill(right.iter().map(|&b| step(a, b))),
                _ => fill(left.iter().zip(right).map(|(&a, &b)| step(a, b))),
            };
            (values.into(), [of_left, of_right])
        },
    )
}

/// Defines `$name`: the wrapped results, and whether they are certainly exact.
macro_rules! wrapping_lanes {
    ($name:ident, $native:ty) => {
        fn $name(operator: Operator, left: &[$native], right: &[$native]) -> (ScalarBuffer<$native>, bool) {
            let magnitude = |value: $native| value ^ (value >> (<$native>::BITS - 1));
            let (values, magnitudes) = match operator {
                Operator::Add => zip(left, right, <$native>::wrapping_add, magnitude),
                Operator::Subtract => zip(left, right, <$native>::wrapping_sub, magnitude),
                _ => zip(left, right, <$native>::wrapping_mul, magnitude),
            };
            let [a, b] = magnitudes.map(|magnitude| <$native>::BITS - magnitude.leading_zeros());
            (values, if operator == Operator::Multiply { a + b } else { a.max(b) } < <$native>::BITS - 1)
        }
    };
}

wrapping_lanes!(int_lanes, i32);
wrapping_lanes!(long_lanes, i64);

/// Adds, subtracts or multiplies integers. `exact` does the same row by row; if it `wraps`, it is never needed.
pub(super) fn integers(operator: Operator, data_type: &DataType, wraps: bool, exact: Logic) -> Logic {
    type Lanes<N> = fn(Operator, &[N], &[N]) -> (ScalarBuffer<N>, bool);
    fn logic<T: ArrowPrimitiveType>(operator: Operator, lanes: Lanes<T::Native>, wraps: bool, exact: Logic) -> Logic {
        or_exact(exact, move |input| {
            let [left, right] = [0, 1].map(|position| operand(&input.args[position], primitives::<T>));
            let (values, is_exact) = lanes(operator, &left, &right);
            (is_exact || wraps).then(|| Vector::flat(PrimitiveArray::<T>::new(values, input.nulls())))
        })
    }
    match data_type {
        DataType::Int => logic::<Int32Type>(operator, int_lanes, wraps, exact),
        DataType::Long => logic::<Int64Type>(operator, long_lanes, wraps, exact),
        _ => exact,
    }
}

/// Adds, subtracts or multiplies decimals in 64 bits, after multiplying each operand by its one of `factors`.
pub(super) fn decimals(operator: Operator, factors: [i64; 2], exact: Logic) -> Logic {
    or_exact(exact, move |input| {
        let aligned = |position: usize| {
            let digits = operand(&input.args[position], narrow_decimals)?;
            if factors[position] == 1 {
                return Some(digits);
            }
            let (scaled, is_exact) = long_lanes(Operator::Multiply, &digits, &factors[position..=position]);
            is_exact.then_some(scaled)
        };
        let (digits, is_exact) = long_lanes(operator, &aligned(0)?, &aligned(1)?);
        is_exact.then(|| integer_vector(Int64Array::new(digits, input.nulls()), input.result))
    })
}

/// The four operations on doubles. A batch with a zero divisor is left to `exact`.
pub(super) fn doubles(operator: Operator, exact: Logic) -> Logic {
    or_exact(exact, move |input| {
        let [left, right] = [0, 1].map(|position| operand(&input.args[position], primitives::<Float64Type>));
        let (values, [_, has_zero]) = match operator {
            Operator::Add => zip(&left, &right, |a, b| a + b, |_| false),
            Operator::Subtract => zip(&left, &right, |a, b| a - b, |_| false),
            Operator::Multiply => zip(&left, &right, |a, b| a * b, |_| false),
            _ => zip(&left, &right, |a, b| a / b, |value| value == 0.0),
        };
        (!has_zero).then(|| Vector::flat(Float64Array::new(values, input.nulls())))
    })
}

fn or_exact(exact: Logic, fast: impl Fn(Input<'_>) -> Option<Vector> + Send + Sync + 'static) -> Logic {
    let flags = exact.clone();
    let run = move |input: Input<'_>| {
        let has_column = input.rows > 0 && input.args.iter().any(|arg| !matches!(arg, Vector::Constant { .. }));
        has_column.then(|| fast(input)).flatten().map_or_else(|| exact.run(input), Ok)
    };
    batch(run).like(&flags)
}

//! The Rust types that row logic can take.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Float32Type, Float64Type, Int32Type, Int64Type, IntervalMonthDayNanoType};
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, BinaryViewArray, StringViewArray};
use arrow_buffer::{BooleanBuffer, IntervalMonthDayNano, NullBuffer, OffsetBuffer, ScalarBuffer};
use firesteel_types::CalendarInterval;
use firesteel_vector::{Vector, as_binary_views, with_integer};

pub trait Read {
    type Column;
    type Item<'a>;
    const SEES_NULLS: bool = false;

    fn column(vector: &Vector) -> Self::Column;

    fn get(column: &Self::Column, row: usize) -> Self::Item<'_>;
}

/// One value a row, as `convert` reads them from an array. A constant is converted once.
fn converted<T: arrow_buffer::ArrowNativeType>(
    vector: &Vector,
    convert: fn(&ArrayRef) -> ScalarBuffer<T>,
) -> ScalarBuffer<T> {
    match vector {
        Vector::Constant { value, len } => vec![convert(value)[0]; *len].into(),
        _ => convert(&vector.flatten()),
    }
}

/// The values of a column that is stored as `T`.
pub fn primitives<T: ArrowPrimitiveType>(vector: &Vector) -> ScalarBuffer<T::Native> {
    converted(vector, |array| array.as_primitive::<T>().values().clone())
}

/// The values of a column of integers of any width.
pub fn longs(vector: &Vector) -> ScalarBuffer<i64> {
    if let Vector::Narrow(array) = vector {
        return array.values().clone();
    }
    converted(vector, |array| match array.as_primitive_opt::<Int64Type>() {
        Some(longs) => longs.values().clone(),
        #[allow(clippy::useless_conversion)]
        None => with_integer!(array, typed => typed.values().iter().map(|&value| i64::from(value)).collect(),
            _ => vec![0; array.len()].into()),
    })
}

/// The values of a `FLOAT` or `DOUBLE` column.
pub fn doubles(vector: &Vector) -> ScalarBuffer<f64> {
    converted(vector, |array| match array.as_primitive_opt::<Float32Type>() {
        Some(floats) => floats.values().iter().map(|&value| f64::from(value)).collect(),
        None => array.as_primitive::<Float64Type>().values().clone(),
    })
}

/// The digits of a decimal column, if they all fit in 64 bits.
pub fn narrow_decimals(vector: &Vector) -> Option<ScalarBuffer<i64>> {
    let stored = match vector {
        Vector::Narrow(array) => return Some(array.values().clone()),
        Vector::Flat(array) | Vector::Constant { value: array, .. } | Vector::Dictionary { values: array, .. } => array,
    };
    if stored.as_primitive_opt::<Decimal128Type>().is_none() {
        return Some(longs(vector));
    }
    let wide = primitives::<Decimal128Type>(vector);
    wide.iter().all(|&digits| i64::try_from(digits).is_ok()).then(|| wide.iter().map(|&digits| digits as i64).collect())
}

fn wide_decimals(vector: &Vector) -> ScalarBuffer<i128> {
    converted(vector, |array| match array.as_primitive_opt::<Decimal128Type>() {
        Some(wide) => wide.values().clone(),
        None => longs(&Vector::Flat(array.clone())).iter().map(|&digits| i128::from(digits)).collect(),
    })
}

macro_rules! read_primitive {
    ($($native:ty => $column:expr),*) => {$(
        impl Read for $native {
            type Column = ScalarBuffer<$native>;
            type Item<'a> = $native;

            fn column(vector: &Vector) -> Self::Column {
                $column(vector)
            }

            #[inline(always)]
            fn get(column: &Self::Column, row: usize) -> $native {
                column[row]
            }
        }
    )*};
}

read_primitive!(i32 => primitives::<Int32Type>, i64 => longs, i128 => wide_decimals, f64 => doubles);

impl Read for bool {
    type Column = BooleanBuffer;
    type Item<'a> = bool;

    fn column(vector: &Vector) -> BooleanBuffer {
        vector.flatten().as_boolean().values().clone()
    }

    #[inline(always)]
    fn get(column: &BooleanBuffer, row: usize) -> bool {
        column.value(row)
    }
}

/// A constant keeps its one value, and the mask sends every row to it.
pub struct Texts<A> {
    array: A,
    row_mask: usize,
}

fn texts<A>(vector: &Vector, cast: impl Fn(&ArrayRef) -> A) -> Texts<A> {
    match vector {
        Vector::Constant { value, .. } => Texts { array: cast(value), row_mask: 0 },
        _ => Texts { array: cast(&vector.flatten()), row_mask: usize::MAX },
    }
}

impl Read for &str {
    type Column = Texts<StringViewArray>;
    type Item<'a> = &'a str;

    fn column(vector: &Vector) -> Self::Column {
        texts(vector, |array| array.as_string_view().clone())
    }

    #[inline(always)]
    fn get(column: &Self::Column, row: usize) -> &str {
        column.array.value(row & column.row_mask)
    }
}

/// A `STRING` or a `BINARY`.
impl Read for &[u8] {
    type Column = Texts<BinaryViewArray>;
    type Item<'a> = &'a [u8];

    fn column(vector: &Vector) -> Self::Column {
        texts(vector, |array| as_binary_views(array).unwrap_or_else(|| BinaryViewArray::new_null(array.len())))
    }

    #[inline(always)]
    fn get(column: &Self::Column, row: usize) -> &[u8] {
        column.array.value(row & column.row_mask)
    }
}

impl Read for CalendarInterval {
    type Column = ScalarBuffer<IntervalMonthDayNano>;
    type Item<'a> = Self;

    fn column(vector: &Vector) -> Self::Column {
        primitives::<IntervalMonthDayNanoType>(vector)
    }

    fn get(column: &Self::Column, row: usize) -> Self {
        let IntervalMonthDayNano { months, days, nanoseconds } = column[row];
        Self { months, days, micros: nanoseconds }
    }
}

/// Where the elements of an array, or the entries of a map, lie among those of the whole column.
impl Read for Range<usize> {
    type Column = OffsetBuffer<i32>;
    type Item<'a> = Self;

    fn column(vector: &Vector) -> Self::Column {
        let array = vector.flatten();
        array.as_list_opt().map_or_else(|| array.as_map().offsets().clone(), |list| list.offsets().clone())
    }

    #[inline(always)]
    fn get(column: &Self::Column, row: usize) -> Self {
        column[row] as usize..column[row + 1] as usize
    }
}

impl<T: Read> Read for Option<T> {
    type Column = (T::Column, Option<NullBuffer>);
    type Item<'a> = Option<T::Item<'a>>;
    const SEES_NULLS: bool = true;

    fn column(vector: &Vector) -> Self::Column {
        (T::column(vector), vector.nulls())
    }

    #[inline(always)]
    fn get((values, nulls): &Self::Column, row: usize) -> Self::Item<'_> {
        nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)).then(|| T::get(values, row))
    }
}

//! The Rust types that row logic can give, and the columns that they become.

use std::ops::Range;

use arrow_array::types::{Decimal128Type, Int8Type, Int16Type, Int32Type};
use arrow_array::{
    ArrayRef, BooleanArray, Float32Array, Float64Array, Int32Array, Int64Array, IntervalMonthDayNanoArray,
    PrimitiveArray,
};
use arrow_buffer::{BooleanBufferBuilder, IntervalMonthDayNano, NullBuffer, OffsetBuffer};
use firesteel_diagnostic::{Error, Result};
use firesteel_expr::Context;
use firesteel_types::{CalendarInterval, DataType};
use firesteel_vector::{Vector, list_array, pack_bits};

use super::unchecked::{fill, slice_views, views_of};
use crate::Input;

/// What row logic returns: a value, perhaps inside an `Option` or a `Result`.
pub trait Outcome {
    type Value;
    const NULLABLE: bool = false;
    const FALLIBLE: bool = false;

    fn settle(self, cx: &Context) -> Result<Option<Self::Value>>;
}

impl<O: Outcome> Outcome for Option<O> {
    type Value = O::Value;
    const NULLABLE: bool = true;
    const FALLIBLE: bool = O::FALLIBLE;

    #[inline(always)]
    fn settle(self, cx: &Context) -> Result<Option<O::Value>> {
        self.map_or(Ok(None), |outcome| outcome.settle(cx))
    }
}

impl<O: Outcome> Outcome for Result<O> {
    type Value = O::Value;
    const NULLABLE: bool = O::NULLABLE;
    const FALLIBLE: bool = true;

    #[inline(always)]
    fn settle(self, cx: &Context) -> Result<Option<O::Value>> {
        match self {
            Ok(outcome) => outcome.settle(cx),
            Err(error) => cx.fail(|| error).map(|()| None),
        }
    }
}

macro_rules! plain_outcomes {
    ($($value:ty),*) => {$(
        impl Outcome for $value {
            type Value = Self;

            #[inline(always)]
            fn settle(self, _: &Context) -> Result<Option<Self>> {
                Ok(Some(self))
            }
        }
    )*};
}

plain_outcomes!((), bool, i32, i64, i128, f64, CalendarInterval, Slice);

/// The nulls of a result: those it starts with, and rows added one by one.
pub struct Validity {
    given: Option<NullBuffer>,
    changed: Option<BooleanBufferBuilder>,
    rows: usize,
}

impl Validity {
    pub fn new(given: Option<NullBuffer>, rows: usize) -> Self {
        Self { given, changed: None, rows }
    }

    /// Whether `row` was null from the start.
    #[inline(always)]
    pub fn skips(&self, row: usize) -> bool {
        self.given.as_ref().is_some_and(|nulls| nulls.is_null(row))
    }

    pub fn set_null(&mut self, row: usize) {
        let all_valid = || {
            let mut bits = BooleanBufferBuilder::new(self.rows);
            bits.append_n(self.rows, true);
            bits
        };
        self.changed.get_or_insert_with(all_valid).set_bit(row, false);
    }

    pub fn finish(self) -> Option<NullBuffer> {
        NullBuffer::union(self.given.as_ref(), self.changed.map(|mut bits| NullBuffer::new(bits.finish())).as_ref())
    }
}

/// The results of `compute` for each row that is not among `nulls`.
#[inline]
pub fn collect<O: Outcome<Value: Write>>(
    input: Input<'_>,
    nulls: Option<NullBuffer>,
    mut compute: impl FnMut(usize) -> O,
) -> Result<Vector> {
    if !O::NULLABLE && !O::FALLIBLE && nulls.is_none() {
        let values = fill((0..input.rows).map(|row| compute(row).settle(input.cx).ok().flatten().unwrap_or_default()));
        return Ok(O::Value::vector(values, nulls, input));
    }
    let (mut values, mut validity) = (vec![O::Value::default(); input.rows], Validity::new(nulls, input.rows));
    for (row, slot) in values.iter_mut().enumerate() {
        if !validity.skips(row) {
            match compute(row).settle(input.cx)? {
                Some(value) => *slot = value,
                None => validity.set_null(row),
            }
        }
    }
    Ok(O::Value::vector(values, validity.finish(), input))
}

pub trait Write: Copy + Default {
    fn vector(values: Vec<Self>, nulls: Option<NullBuffer>, input: Input<'_>) -> Vector;
}

impl Write for bool {
    fn vector(values: Vec<bool>, nulls: Option<NullBuffer>, _: Input<'_>) -> Vector {
        Vector::flat(BooleanArray::new(pack_bits(&values, |value| value), nulls))
    }
}

impl Write for i32 {
    fn vector(values: Vec<i32>, nulls: Option<NullBuffer>, _: Input<'_>) -> Vector {
        Vector::flat(Int32Array::new(values.into(), nulls))
    }
}

/// An integer of any width, which wraps to that of the result, or a decimal's digits.
impl Write for i64 {
    fn vector(values: Vec<i64>, nulls: Option<NullBuffer>, input: Input<'_>) -> Vector {
        integer_vector(Int64Array::new(values.into(), nulls), input.result)
    }
}

/// `values` as a column of `data_type`, wrapping if that is narrower.
pub fn integer_vector(values: Int64Array, data_type: &DataType) -> Vector {
    match data_type {
        DataType::Byte => Vector::flat(values.unary::<_, Int8Type>(|value| value as i8)),
        DataType::Short => Vector::flat(values.unary::<_, Int16Type>(|value| value as i16)),
        DataType::Int | DataType::Date | DataType::YearMonthInterval(_) => {
            Vector::flat(values.unary::<_, Int32Type>(|value| value as i32))
        }
        DataType::Decimal(decimal) if !decimal.is_narrow() => Vector::Narrow(values),
        _ => Vector::flat(values),
    }
}

impl Write for i128 {
    fn vector(values: Vec<i128>, nulls: Option<NullBuffer>, input: Input<'_>) -> Vector {
        decimal_vector(values, nulls, input.result)
    }
}

/// A decimal column, in 64 bits if all its values fit.
pub fn decimal_vector(digits: Vec<i128>, nulls: Option<NullBuffer>, data_type: &DataType) -> Vector {
    let is_wide = matches!(data_type, DataType::Decimal(decimal) if !decimal.is_narrow());
    if is_wide && digits.iter().any(|&digits| i64::try_from(digits).is_err()) {
        return Vector::flat(PrimitiveArray::<Decimal128Type>::new(digits.into(), nulls));
    }
    integer_vector(Int64Array::new(digits.iter().map(|&digits| digits as i64).collect(), nulls), data_type)
}

/// A `DOUBLE`, or a `FLOAT` if that is the result's type.
impl Write for f64 {
    fn vector(values: Vec<f64>, nulls: Option<NullBuffer>, input: Input<'_>) -> Vector {
        match input.result {
            DataType::Float => Vector::flat(Float32Array::new(values.iter().map(|&v| v as f32).collect(), nulls)),
            _ => Vector::flat(Float64Array::new(values.into(), nulls)),
        }
    }
}

impl Write for CalendarInterval {
    fn vector(values: Vec<Self>, nulls: Option<NullBuffer>, _: Input<'_>) -> Vector {
        let stored = values.iter().map(|value| IntervalMonthDayNano::new(value.months, value.days, value.micros));
        Vector::flat(IntervalMonthDayNanoArray::new(stored.collect(), nulls))
    }
}

/// A range of the bytes of the first argument, which the result shares rather than copies.
#[derive(Clone, Copy, Debug, Default)]
pub struct Slice {
    pub(super) start: u32,
    pub(super) end: u32,
}

impl Slice {
    /// Where `part`, which was sliced from `whole`, lies in it.
    #[inline(always)]
    pub fn of(whole: &(impl AsRef<[u8]> + ?Sized), part: &(impl AsRef<[u8]> + ?Sized)) -> Self {
        let (whole, part) = (whole.as_ref(), part.as_ref());
        let start = if part.is_empty() { 0 } else { part.as_ptr().addr() - whole.as_ptr().addr() };
        (start..start + part.len()).into()
    }
}

impl From<Range<usize>> for Slice {
    #[inline(always)]
    fn from(bytes: Range<usize>) -> Self {
        Self { start: bytes.start as u32, end: bytes.end as u32 }
    }
}

impl Write for Slice {
    fn vector(slices: Vec<Self>, nulls: Option<NullBuffer>, input: Input<'_>) -> Vector {
        Vector::Flat(slice_views(&input.array(0), &slices, nulls))
    }
}

const SAMPLED_ROWS: usize = 31;

/// A column that row logic appends to.
pub trait Builder: Default {
    type Out;

    fn out(&mut self) -> &mut Self::Out;

    /// Makes room for so many rows in all, going by the size of those so far.
    fn expect_rows(&mut self, rows: usize);

    /// Closes the current row. Unless `keep`, what was appended to it is dropped.
    fn end_row(&mut self, keep: bool);

    fn finish(self, nulls: Option<NullBuffer>, data_type: &DataType) -> Result<ArrayRef>;

    /// Runs `append` for each row that is not among `nulls`.
    #[inline]
    fn build<O: Outcome<Value = ()>>(
        input: Input<'_>,
        nulls: Option<NullBuffer>,
        mut append: impl FnMut(&mut Self::Out, usize) -> O,
    ) -> Result<Vector> {
        let (mut builder, mut validity) = (Self::default(), Validity::new(nulls, input.rows));
        for row in 0..input.rows {
            let keep = validity.skips(row) || append(builder.out(), row).settle(input.cx)?.is_some();
            if !keep {
                validity.set_null(row);
            }
            builder.end_row(keep);
            if row == SAMPLED_ROWS {
                builder.expect_rows(input.rows);
            }
        }
        builder.finish(validity.finish(), input.result).map(Vector::Flat)
    }
}

/// Strings or byte strings, end to end.
#[derive(Clone, Debug, Default)]
pub struct TextColumn {
    bytes: Vec<u8>,
    ends: Vec<usize>,
    null_rows: Vec<usize>,
}

impl TextColumn {
    #[inline]
    pub fn push(&mut self, text: &(impl AsRef<[u8]> + ?Sized)) {
        self.bytes.extend_from_slice(text.as_ref());
        self.ends.push(self.bytes.len());
    }

    pub fn push_null(&mut self) {
        self.end_row(false);
        self.null_rows.push(self.ends.len() - 1);
    }

    pub fn count(&self) -> usize {
        self.ends.len()
    }

    /// Keeps the first `count` values.
    pub fn truncate(&mut self, count: usize) {
        self.ends.truncate(count);
        self.null_rows.truncate(self.null_rows.partition_point(|&row| row < count));
        self.bytes.truncate(self.ends.last().copied().unwrap_or(0));
    }

    /// A `STRING` column, in which bytes that are not UTF-8 become U+FFFD, or else a `BINARY` one.
    pub fn into_array(self, nulls: Option<NullBuffer>, data_type: &DataType) -> ArrayRef {
        let mut validity = Validity::new(nulls, self.ends.len());
        self.null_rows.iter().for_each(|&row| validity.set_null(row));
        views_of(self.bytes, &self.ends, validity.finish(), !matches!(data_type, DataType::Binary | DataType::Variant))
    }
}

impl Builder for TextColumn {
    type Out = Vec<u8>;

    #[inline(always)]
    fn out(&mut self) -> &mut Vec<u8> {
        &mut self.bytes
    }

    #[inline(always)]
    fn end_row(&mut self, keep: bool) {
        if !keep {
            self.truncate(self.ends.len());
        }
        self.ends.push(self.bytes.len());
    }

    fn expect_rows(&mut self, rows: usize) {
        const MOST_BYTES: usize = 1 << 20;
        self.bytes.reserve((self.bytes.len() / self.ends.len().max(1) + 2).saturating_mul(rows).min(MOST_BYTES));
        self.ends.reserve(rows);
    }

    fn finish(self, nulls: Option<NullBuffer>, data_type: &DataType) -> Result<ArrayRef> {
        Ok(self.into_array(nulls, data_type))
    }
}

/// Arrays of strings.
#[derive(Default)]
pub struct TextLists {
    elements: TextColumn,
    ends: Vec<usize>,
}

impl Builder for TextLists {
    type Out = TextColumn;

    fn out(&mut self) -> &mut TextColumn {
        &mut self.elements
    }

    fn end_row(&mut self, keep: bool) {
        if !keep {
            self.elements.truncate(self.ends.last().copied().unwrap_or(0));
        }
        self.ends.push(self.elements.count());
    }

    fn expect_rows(&mut self, rows: usize) {
        self.elements.expect_rows(rows * (self.elements.count() / self.ends.len().max(1) + 1).min(16));
        self.ends.reserve(rows);
    }

    fn finish(self, nulls: Option<NullBuffer>, _: &DataType) -> Result<ArrayRef> {
        Ok(list_array(offsets_of(&self.ends)?, self.elements.into_array(None, &DataType::String), nulls))
    }
}

/// The offsets of lists that end at `ends`.
pub fn offsets_of(ends: &[usize]) -> Result<OffsetBuffer<i32>> {
    check_element_count(ends.last().copied().unwrap_or(0))?;
    Ok(OffsetBuffer::new([0].iter().chain(ends).map(|&end| end as i32).collect()))
}

/// Refuses more nested elements than the offsets of one batch can address.
pub fn check_element_count(count: usize) -> Result<()> {
    const MAX_ELEMENTS: usize = i32::MAX as usize - 15;
    if count <= MAX_ELEMENTS {
        return Ok(());
    }
    let message = format!("The result would have {count} elements, and the limit is {MAX_ELEMENTS}.");
    Err(Error::new("COLLECTION_SIZE_LIMIT_EXCEEDED.FUNCTION", message))
}

//! CASE and COALESCE: each branch sees only the rows that reach it.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Decimal128Type;
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, Int64Array, PrimitiveArray, UInt32Array};
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder, NullBuffer};
use firesteel_diagnostic::Result;
use firesteel_vector::{Batch, Vector, gather_slice, interleave, set_positions, with_primitive};

use crate::{Context, Expr};

pub(crate) fn case(branches: &[(Expr, Expr)], otherwise: &Expr, batch: &Batch, cx: &Context) -> Result<Vector> {
    let mut outcome = Outcome::new(batch);
    for (when, then) in branches {
        let taken = firesteel_vector::true_bits(&outcome.evaluate(when, None, cx)?);
        match taken.count_set_bits() {
            0 => {}
            all if all == taken.len() => return outcome.finish(then, cx),
            _ => {
                let chosen = set_positions(&taken).into();
                let values = outcome.evaluate(then, Some(&chosen), cx)?;
                outcome.settle(&taken, &chosen, values);
            }
        }
    }
    outcome.finish(otherwise, cx)
}

pub(crate) fn coalesce(operands: &[Expr], batch: &Batch, cx: &Context) -> Result<Vector> {
    let mut outcome = Outcome::new(batch);
    for (position, operand) in operands.iter().enumerate() {
        let values = outcome.evaluate(operand, None, cx)?;
        match values.nulls().filter(|_| position + 1 < operands.len()) {
            None => return outcome.finish_with(values),
            Some(nulls) if nulls.null_count() == nulls.len() => {}
            Some(nulls) => {
                let chosen = set_positions(nulls.inner()).into();
                outcome.settle(nulls.inner(), &chosen, values.select(&chosen));
            }
        }
    }
    Err(firesteel_diagnostic::Error::internal("COALESCE has no operands."))
}

/// The results so far, and the rows that have none yet.
struct Outcome<'a> {
    batch: &'a Batch,
    /// `None` while all rows are open.
    open: Option<UInt32Array>,
    pieces: Vec<Piece>,
}

struct Piece {
    rows: UInt32Array,
    values: Vector,
}

impl<'a> Outcome<'a> {
    fn new(batch: &'a Batch) -> Self {
        Self { batch, open: None, pieces: Vec::new() }
    }

    /// Evaluates over the open rows, or over those of them at the positions `among`.
    fn evaluate(&self, expr: &Expr, among: Option<&UInt32Array>, cx: &Context) -> Result<Vector> {
        let rows = among.map(|among| self.rows_at(among)).or_else(|| self.open.clone());
        match (rows, expr) {
            (None, _) => expr.evaluate(self.batch, cx),
            (Some(rows), Expr::Literal { .. }) => expr.evaluate(&Batch::new(Vec::new(), rows.len()), cx),
            (Some(rows), Expr::Column(position)) => Ok(self.batch.columns[*position].select(&rows)),
            (Some(rows), _) => expr.evaluate(&self.batch.select(&rows), cx),
        }
    }

    fn rows_at(&self, positions: &UInt32Array) -> UInt32Array {
        match &self.open {
            Some(open) => gather_slice(open.values(), positions.values()).into(),
            None => positions.clone(),
        }
    }

    /// Gives `values` to the open rows in `taken`, whose positions are `chosen`.
    fn settle(&mut self, taken: &BooleanBuffer, chosen: &UInt32Array, values: Vector) {
        self.pieces.push(Piece { rows: self.rows_at(chosen), values });
        self.open = Some(self.rows_at(&set_positions(&!taken).into()));
    }

    fn finish(self, rest: &Expr, cx: &Context) -> Result<Vector> {
        let values = self.evaluate(rest, None, cx)?;
        self.finish_with(values)
    }

    fn finish_with(mut self, values: Vector) -> Result<Vector> {
        let Some(rows) = self.open else { return Ok(values) };
        self.pieces.push(Piece { rows, values });
        assemble(&self.pieces, self.batch.rows)
    }
}

/// Puts each piece's values at its rows.
fn assemble(pieces: &[Piece], len: usize) -> Result<Vector> {
    if let Some(narrow) = pieces.iter().map(|piece| narrow_values(&piece.values)).collect::<Option<Vec<_>>>() {
        return Ok(Vector::Narrow(scatter(pieces, narrow.iter(), len)));
    }
    let stored = |piece: &Piece| match &piece.values {
        Vector::Constant { value, .. } => value.clone(),
        values => values.flatten(),
    };
    let arrays: Vec<ArrayRef> = pieces.iter().map(stored).collect();
    with_primitive!(&arrays[0], first => Ok(Vector::Flat(scatter_like(first, pieces, &arrays, len))), _ => {
        // A dictionary over the pieces end to end, which for constant branches is tiny.
        let (mut codes, mut picks) = (vec![0; len], Vec::new());
        for (index, (piece, array)) in pieces.iter().zip(&arrays).enumerate() {
            for (position, &row) in piece.rows.values().iter().enumerate() {
                codes[row as usize] = (picks.len() + position.min(array.len() - 1)) as u32;
            }
            picks.extend((0..array.len()).map(|position| (index, position)));
        }
        Ok(Vector::Dictionary { values: interleave(&arrays, &picks)?, codes: codes.into() })
    })
}

/// The values of a wide decimal in 64 bits, if it is narrow or a small constant.
fn narrow_values(values: &Vector) -> Option<Int64Array> {
    match values {
        Vector::Narrow(array) => Some(array.clone()),
        Vector::Constant { value, .. } => value.as_primitive_opt::<Decimal128Type>()?.try_unary(i64::try_from).ok(),
        _ => None,
    }
}

fn scatter_like<T: ArrowPrimitiveType>(
    _: &PrimitiveArray<T>,
    pieces: &[Piece],
    arrays: &[ArrayRef],
    len: usize,
) -> ArrayRef {
    Arc::new(scatter(pieces, arrays.iter().map(AsArray::as_primitive::<T>), len))
}

/// An array of one value stands for all the rows of its piece.
fn scatter<'a, T: ArrowPrimitiveType>(
    pieces: &[Piece],
    arrays: impl Iterator<Item = &'a PrimitiveArray<T>>,
    len: usize,
) -> PrimitiveArray<T> {
    let mut values = vec![T::Native::default(); len];
    let mut valid: Option<BooleanBufferBuilder> = None;
    for (piece, array) in pieces.iter().zip(arrays) {
        let rows = piece.rows.values();
        match array.values()[..] {
            [constant] => rows.iter().for_each(|&row| values[row as usize] = constant),
            _ => rows.iter().zip(array.values()).for_each(|(&row, &value)| values[row as usize] = value),
        }
        let Some(nulls) = piece.values.nulls() else { continue };
        let valid = valid.get_or_insert_with(|| {
            let mut all = BooleanBufferBuilder::new(len);
            all.append_n(len, true);
            all
        });
        (!nulls.inner()).set_indices().for_each(|position| valid.set_bit(rows[position] as usize, false));
    }
    PrimitiveArray::new(values.into(), valid.map(|mut valid| NullBuffer::new(valid.finish())))
}

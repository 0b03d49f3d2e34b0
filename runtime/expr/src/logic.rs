//! Three-valued logic.

use arrow_array::cast::AsArray;
use arrow_array::{Array, BooleanArray};
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder, NullBuffer};
use firesteel_diagnostic::Result;
use firesteel_vector::{Batch, Vector, set_positions};

use crate::{Context, Expr};

/// OR if `decisive` is true and AND if it is false: the value that settles a row whatever follows.
pub(crate) fn connective(operands: &[Expr], decisive: bool, batch: &Batch, cx: &Context) -> Result<Vector> {
    let mut settled = BooleanBuffer::new_unset(batch.rows);
    let mut saw_null: Option<BooleanBuffer> = None;
    for operand in operands {
        let open = batch.rows - settled.count_set_bits();
        if open == 0 {
            break;
        }
        // Running over all rows is cheaper than selecting most of them. A failure may then be that of a settled row,
        // so it is left for the open rows to repeat.
        let over_all = (open > batch.rows / 8).then(|| operand.evaluate(batch, cx));
        let result = match over_all {
            Some(Ok(result)) => booleans(&result),
            Some(Err(error)) if open == batch.rows => return Err(error),
            _ => {
                let rows = set_positions(&!&settled);
                spread(&booleans(&operand.evaluate(&batch.select(&rows.clone().into()), cx)?), &rows, batch.rows)
            }
        };
        let mut settles = if decisive { result.values().clone() } else { !result.values() };
        if let Some(nulls) = result.nulls() {
            settles = &settles & nulls.inner();
            let is_null = !nulls.inner();
            saw_null = Some(saw_null.map_or_else(|| is_null.clone(), |before| &before | &is_null));
        }
        settled = &settled | &settles;
    }
    let nulls = saw_null.map(|saw_null| NullBuffer::new(&settled | &!&saw_null));
    Ok(Vector::flat(BooleanArray::new(if decisive { settled } else { !&settled }, nulls)))
}

/// Puts `values` at `rows` of a longer array. The other rows are arbitrary, but not null.
fn spread(values: &BooleanArray, rows: &[u32], len: usize) -> BooleanArray {
    let spread_bits = |bits: &BooleanBuffer| {
        let mut all = BooleanBufferBuilder::new(len);
        all.append_n(len, false);
        bits.set_indices().for_each(|index| all.set_bit(rows[index] as usize, true));
        all.finish()
    };
    let nulls = values.nulls().map(|nulls| NullBuffer::new(!&spread_bits(&!nulls.inner())));
    BooleanArray::new(spread_bits(values.values()), nulls)
}

pub(crate) fn not(operand: &Vector) -> Vector {
    let (values, nulls) = booleans(operand).into_parts();
    Vector::flat(BooleanArray::new(!&values, nulls))
}

pub(crate) fn is_null(operand: &Vector) -> Vector {
    let bits = operand.nulls().map_or_else(|| BooleanBuffer::new_unset(operand.len()), |nulls| !nulls.inner());
    Vector::flat(BooleanArray::new(bits, None))
}

/// A condition may also be an untyped NULL.
fn booleans(condition: &Vector) -> BooleanArray {
    let array = condition.flatten();
    array.as_boolean_opt().cloned().unwrap_or_else(|| BooleanArray::new_null(array.len()))
}

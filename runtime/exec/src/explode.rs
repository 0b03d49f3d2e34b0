//! One row for each element of an array.

use arrow_array::cast::AsArray;
use arrow_array::{Array, Int32Array, UInt32Array};
use arrow_buffer::NullBuffer;
use firesteel_diagnostic::Result;
use firesteel_physical::{Emit, Explode, Flow};
use firesteel_vector::{Batch, Vector};

/// Marks the row that stands in for a null or empty array.
const NO_ELEMENT: i32 = -1;

pub(crate) fn explode(spec: &Explode, batch: &Batch, batch_rows: usize, next: Emit<'_>) -> Result<Flow> {
    let arrays = batch.columns[spec.array].flatten();
    let (arrays, kept) = (arrays.as_list::<i32>(), batch.project(&spec.keep));
    let offsets = arrays.value_offsets();
    let mut pairs = (0..batch.rows).flat_map(|row| {
        let len = if arrays.is_null(row) { 0 } else { offsets[row + 1] - offsets[row] };
        let first = if len == 0 && spec.outer { NO_ELEMENT } else { 0 };
        (first..len).map(move |position| (row as u32, position))
    });
    loop {
        let (rows, positions): (Vec<u32>, Vec<i32>) = pairs.by_ref().take(batch_rows).unzip();
        if rows.is_empty() {
            return Ok(Flow::Continue);
        }
        let nulls =
            spec.outer.then(|| positions.iter().map(|&position| position != NO_ELEMENT).collect::<NullBuffer>());
        let elements = rows.iter().zip(&positions).map(|(&row, &position)| (offsets[row as usize] + position) as u32);
        let codes = UInt32Array::new(elements.collect(), nulls.clone());
        let mut exploded = kept.select(&rows.into());
        exploded.columns.extend(spec.position.then(|| Vector::flat(Int32Array::new(positions.into(), nulls))));
        exploded.columns.push(Vector::Dictionary { values: arrays.values().clone(), codes });
        if next(exploded)? == Flow::Stop {
            return Ok(Flow::Stop);
        }
    }
}

//! Counting rows.

use std::ops::Range;

use arrow_array::{ArrayRef, Int64Array};
use firesteel_binding::rows::longs;
use firesteel_binding::{Call, Term};
use firesteel_diagnostic::Result;
use firesteel_expr::{Accumulator, Groups};
use firesteel_types::{DataType, Value};
use firesteel_vector::Vector;

use crate::aggregation::{Present, any_null, rows_of};
use crate::{Aggregation, Function, totals};

pub(crate) const FUNCTIONS: &[Function] = &[
    Function::new("count(values...: any) -> bigint", |call| {
        if call.args.is_empty() {
            call.name_as("count(1)");
        }
        Ok(count())
    })
    .doc("The rows in which no argument is null; all rows for `count(*)`.")
    .example("count(x)", "3"),
    Function::new("count_if(condition: boolean) -> bigint", count_if)
        .doc("The rows in which `condition` is true.")
        .example("count_if(y > 1)", "3"),
    Function::new("regr_count(y: numeric, x: numeric) -> bigint", |_| Ok(count()))
        .doc("The rows in which neither is null.")
        .example("regr_count(y, x)", "3"),
];

fn count() -> Aggregation {
    Aggregation::new(vec![DataType::Long], Count::default)
        .never_null()
        .with_frames(|args, frames| Some(Ok(Vector::flat(Int64Array::from(count_frames(args, frames))))))
}

fn count_if(call: &mut Call<'_>) -> Result<Aggregation> {
    let present = Term::literal(Value::Boolean(true), DataType::Boolean);
    call.args[0] = call.args[0].replaced(Term::case(vec![(call.term(0), present)], Term::null(DataType::Boolean)));
    Ok(count())
}

/// The rows of each frame in which no argument is null.
pub(crate) fn count_frames(args: &[ArrayRef], frames: &[Range<u32>]) -> Vec<i64> {
    let Some(nulls) = any_null(&args.iter().cloned().map(Vector::Flat).collect::<Vec<_>>()) else {
        return frames.iter().map(|frame| frame.len() as i64).collect();
    };
    let mut before = vec![0; nulls.len() + 1];
    nulls.iter().enumerate().for_each(|(row, is_valid)| before[row + 1] = before[row] + i64::from(is_valid));
    frames
        .iter()
        .map(rows_of)
        .map(|rows| if rows.is_empty() { 0 } else { before[rows.end] - before[rows.start] })
        .collect()
}

#[derive(Default)]
struct Count(Vec<i64>);

impl Accumulator for Count {
    fn update(&mut self, groups: Groups<'_>, args: &[Vector]) -> Result<()> {
        self.0.resize(groups.count, 0);
        let nulls = any_null(args);
        if groups.count == 1 {
            self.0[0] += (groups.ids.len() - nulls.map_or(0, |nulls| nulls.null_count())) as i64;
            return Ok(());
        }
        let ids = Present::by(groups, &[], nulls).ids;
        if totals::pays(groups.count, ids.len()) {
            self.0
                .iter_mut()
                .zip(totals::counts(&ids, groups.count))
                .for_each(|(count, more)| *count += i64::from(more));
        } else {
            ids.iter().for_each(|&id| self.0[id as usize] += 1);
        }
        Ok(())
    }

    fn merge(&mut self, groups: Groups<'_>, state: &[Vector]) -> Result<()> {
        self.0.resize(groups.count, 0);
        groups.ids.iter().zip(longs(&state[0]).iter()).for_each(|(&id, count)| self.0[id as usize] += count);
        Ok(())
    }

    fn into_state(self: Box<Self>, count: usize) -> Result<Vec<Vector>> {
        Ok(vec![self.finish(count)?])
    }

    fn finish(mut self: Box<Self>, count: usize) -> Result<Vector> {
        self.0.resize(count, 0);
        Ok(Vector::flat(Int64Array::from(self.0)))
    }

    fn memory(&self) -> usize {
        self.0.capacity() * size_of::<i64>()
    }
}

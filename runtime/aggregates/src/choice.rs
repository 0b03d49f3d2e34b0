//! Aggregates that choose one row of each group, and keep its value, whatever the type.

use std::cmp::Ordering;
use std::ops::Range;

use arrow_array::{Array, ArrayRef, BooleanArray, UInt32Array};
use firesteel_binding::Call;
use firesteel_binding::lists::Picks;
use firesteel_diagnostic::{Error, Result};
use firesteel_expr::{Accumulator, Groups};
use firesteel_types::DataType;
use firesteel_vector::{RowKeys, Vector, as_binary_views, compact, interleave, null_array, set_positions};

use crate::aggregation::{Present, rows_of};
use crate::{Aggregation, Function};

pub(crate) const FUNCTIONS: &[Function] = &[
    Function::new("first or first_value(value: any, ignore_nulls: const exactly boolean = false) -> value", |call| {
        by_position(call, false)
    })
    .doc("The value in the first row, or the first that is not null.")
    .example("first(x, true)", "2"),
    Function::new("last or last_value(value: any, ignore_nulls: const exactly boolean = false) -> value", |call| {
        by_position(call, true)
    })
    .doc("The value in the last row, or the last that is not null.")
    .example("last(s)", "c"),
    Function::new("any_value(value: any, ignore_nulls: const exactly boolean = false) -> value", |call| {
        by_position(call, false)
    })
    .doc("The value in some row, or some value that is not null.")
    .example("any_value(y)", "1"),
    Function::new("min_by(value: any, key: any) -> value", |call| by_key(call, false))
        .doc("The value in the row with the least `key`.")
        .example("min_by(s, y)", "a"),
    Function::new("max_by(value: any, key: any) -> value", |call| by_key(call, true))
        .doc("The value in the row with the greatest `key`.")
        .example("max_by(s, x)", "c"),
];

#[derive(Clone, Copy)]
enum Rule {
    First,
    Last,
    /// By the last column. Of equal keys, the later row wins.
    Least,
    Greatest,
}

fn by_position(call: &mut Call<'_>, last: bool) -> Result<Aggregation> {
    let ignore_nulls = call.constant(1).and_then(|value| value.as_bool());
    let ignore_nulls = ignore_nulls
        .ok_or_else(|| Error::new("DATATYPE_MISMATCH.UNEXPECTED_NULL", "`ignore_nulls` cannot be null."))?;
    call.name_as(&format!("{}($0)", call.name)).args.truncate(1);
    let (types, rule) = (vec![call.type_of(0)], if last { Rule::Last } else { Rule::First });
    let state = if ignore_nulls { types.clone() } else { vec![call.type_of(0), DataType::Boolean] };
    let aggregation = Aggregation::new(state, move || Choice::new(types.clone(), rule, ignore_nulls)).order_sensitive();
    let aggregation = if ignore_nulls { aggregation.variant(format_args!("ignore nulls")) } else { aggregation };
    Ok(aggregation.with_frames(move |args, frames| Some(Ok(end_of_frames(&args[0], frames, last, ignore_nulls)))))
}

fn by_key(call: &mut Call<'_>, greatest: bool) -> Result<Aggregation> {
    call.require_orderable(&call.type_of(1))?;
    Ok(ranked(vec![call.type_of(0), call.type_of(1)], greatest))
}

pub(crate) fn extreme(data_type: DataType, greatest: bool) -> Aggregation {
    ranked(vec![data_type], greatest)
}

fn ranked(types: Vec<DataType>, greatest: bool) -> Aggregation {
    let rule = if greatest { Rule::Greatest } else { Rule::Least };
    Aggregation::new(types.clone(), move || Choice::new(types.clone(), rule, true))
}

fn end_of_frames(array: &ArrayRef, frames: &[Range<u32>], last: bool, ignore_nulls: bool) -> Vector {
    let present = array.logical_nulls().filter(|_| ignore_nulls).map(|nulls| set_positions(nulls.inner()));
    let mut picks = Picks::default();
    for frame in frames {
        let mut rows = match &present {
            Some(present) => {
                present.partition_point(|&row| row < frame.start)..present.partition_point(|&row| row < frame.end)
            }
            None => rows_of(frame),
        };
        let chosen = if last { rows.next_back() } else { rows.next() };
        picks.push_or_null(chosen.map(|at| present.as_ref().map_or(at, |present| present[at] as usize)));
    }
    Vector::Flat(array.clone()).select(&picks.finish())
}

/// A chunk, and a row in it.
type Place = (u32, u32);

/// The null in the first chunk.
const NOWHERE: Place = (0, 0);

struct Choice {
    types: Vec<DataType>,
    rule: Rule,
    /// Rows whose last column is null are passed over.
    skips_nulls: bool,
    /// For each column, the rows that each batch contributed.
    chunks: Vec<Vec<ArrayRef>>,
    places: Vec<Place>,
    /// Each group's best key so far.
    keys: Vec<Vec<u8>>,
    kept_rows: usize,
    kept_bytes: usize,
}

impl Choice {
    fn new(types: Vec<DataType>, rule: Rule, skips_nulls: bool) -> Self {
        let chunks = types.iter().map(|data_type| vec![null_array(data_type, 1)]).collect();
        Self { types, rule, skips_nulls, chunks, places: Vec::new(), keys: Vec::new(), kept_rows: 0, kept_bytes: 0 }
    }

    fn offer(&mut self, groups: usize, Present { ids, args }: Present<'_>) -> Result<()> {
        self.places.resize(groups, NOWHERE);
        let chunk = self.chunks[0].len() as u32;
        let (places, mut winners) = (&mut self.places, Vec::new());
        let mut take = |places: &mut [Place], group: usize, row: usize| match places[group] {
            (known, at) if known == chunk => winners[at as usize] = row as u32,
            _ => {
                places[group] = (chunk, winners.len() as u32);
                winners.push(row as u32);
            }
        };
        let rows = ids.iter().map(|&id| id as usize).enumerate();
        if let Rule::First | Rule::Last = self.rule {
            for (row, group) in rows {
                if matches!(self.rule, Rule::Last) || places[group] == NOWHERE {
                    take(places, group, row);
                }
            }
        } else {
            self.keys.resize(groups, Vec::new());
            let keys = Keys::new(&args[self.types.len() - 1].flatten());
            for (row, group) in rows {
                let (key, best) = (keys.get(row), &mut self.keys[group]);
                let wins = match order(key, best) {
                    Ordering::Equal => self.types.len() > 1,
                    order => order.is_lt() == matches!(self.rule, Rule::Least),
                };
                if wins || places[group] == NOWHERE {
                    self.kept_bytes += key.len().saturating_sub(best.capacity());
                    key.clone_into(best);
                    take(places, group, row);
                }
            }
        }
        self.keep(&args, winners.into())
    }

    fn keep(&mut self, args: &[Vector], winners: UInt32Array) -> Result<()> {
        const SLACK: usize = 1024;
        if winners.is_empty() {
            return Ok(());
        }
        for (chunks, arg) in self.chunks.iter_mut().zip(args) {
            let kept = compact(arg.select(&winners).flatten());
            self.kept_bytes += kept.get_buffer_memory_size();
            chunks.push(kept);
        }
        self.kept_rows += winners.len();
        if self.kept_rows > 2 * self.places.len() + SLACK {
            let columns = self.columns(self.places.len())?;
            (self.kept_rows, self.kept_bytes) = (self.places.len(), self.keys.iter().map(Vec::capacity).sum());
            for (chunks, column) in self.chunks.iter_mut().zip(columns.into_iter().map(compact)) {
                self.kept_bytes += column.get_buffer_memory_size();
                chunks.splice(1.., [column]);
            }
            self.places
                .iter_mut()
                .zip(0..)
                .filter(|(place, _)| **place != NOWHERE)
                .for_each(|(place, group)| *place = (1, group));
        }
        Ok(())
    }

    fn columns(&mut self, count: usize) -> Result<Vec<ArrayRef>> {
        self.places.resize(count, NOWHERE);
        let picks: Vec<_> = self.places.iter().map(|&(chunk, row)| (chunk as usize, row as usize)).collect();
        self.chunks.iter().map(|chunks| interleave(chunks, &picks)).collect()
    }
}

/// Most keys differ within their first word, which spares a call.
#[inline]
fn order(a: &[u8], b: &[u8]) -> Ordering {
    match (a.first_chunk(), b.first_chunk()) {
        (Some(&a), Some(&b)) if a != b => u64::from_be_bytes(a).cmp(&u64::from_be_bytes(b)),
        _ => a.cmp(b),
    }
}

/// Byte strings that order as a column's values do. Strings are their own.
enum Keys {
    Own(arrow_array::BinaryViewArray),
    Encoded(RowKeys),
}

impl Keys {
    fn new(array: &ArrayRef) -> Self {
        as_binary_views(array).map_or_else(|| Self::Encoded(RowKeys::of(array)), Self::Own)
    }

    #[inline]
    fn get(&self, row: usize) -> &[u8] {
        match self {
            Self::Own(strings) => strings.value(row),
            Self::Encoded(keys) => keys.get(row),
        }
    }
}

impl Accumulator for Choice {
    fn update(&mut self, groups: Groups<'_>, args: &[Vector]) -> Result<()> {
        let nulls = args.last().filter(|_| self.skips_nulls).and_then(Vector::nulls);
        self.offer(groups.count, Present::by(groups, args, nulls))
    }

    /// The last column of the state is null for a group that chose nothing.
    fn merge(&mut self, groups: Groups<'_>, state: &[Vector]) -> Result<()> {
        self.offer(groups.count, Present::by(groups, state, state.last().and_then(Vector::nulls)))
    }

    fn into_state(mut self: Box<Self>, count: usize) -> Result<Vec<Vector>> {
        let mut state: Vec<_> = self.columns(count)?.into_iter().map(Vector::Flat).collect();
        if !self.skips_nulls {
            let has_chosen = self.places.iter().map(|&place| (place != NOWHERE).then_some(true));
            state.push(Vector::flat(has_chosen.collect::<BooleanArray>()));
        }
        Ok(state)
    }

    fn finish(mut self: Box<Self>, count: usize) -> Result<Vector> {
        self.chunks.truncate(1);
        Ok(Vector::Flat(self.columns(count)?.remove(0)))
    }

    fn memory(&self) -> usize {
        self.kept_bytes + self.places.capacity() * size_of::<Place>() + self.keys.capacity() * size_of::<Vec<u8>>()
    }
}

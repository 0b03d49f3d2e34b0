//! Aggregates that keep every value of a group, and work out their result from the list.

use std::cmp::Reverse;
use std::sync::Arc;

use arrow_array::{Array, ArrayRef, UInt32Array};
use firesteel_binding::lists::{Lists, Picks};
use firesteel_binding::rows::{Builder, Read, TextColumn, offsets_of};
use firesteel_binding::{Call, text};
use firesteel_diagnostic::{Error, Result};
use firesteel_expr::{Accumulator, Groups};
use firesteel_types::{DataType, Field, Value};
use firesteel_vector::{RowKeys, Vector, compact, concat, gather, gather_slice, struct_array};
use hashbrown::HashTable;

use crate::aggregation::{Present, validity};
use crate::jvm_order::{hash_codes, place_in_open_set, place_in_set};
use crate::{Aggregation, Function};

pub(crate) const FUNCTIONS: &[Function] = &[
    Function::new("collect_list or array_agg(value: any)", |call| {
        let list = DataType::array(call.type_of(0), false);
        Ok(collected(call.name_as("collect_list($0)").returns(list), false, as_lists).never_null().order_sensitive())
    })
    .doc("An array of the values that are not null.")
    .example("collect_list(x)", "[2,2,8]"),
    Function::new("collect_set(value: any)", |call| {
        if call.type_of(0).contains(&|part| matches!(part, DataType::Map(_))) {
            return Err(call.mismatch("DATATYPE_MISMATCH.UNSUPPORTED_INPUT_TYPE"));
        }
        let element = call.type_of(0);
        call.returns(DataType::array(element.clone(), false));
        Ok(collected(call, true, move |lists| as_lists(in_set_order(lists, &element))).never_null())
    })
    .doc("An array of the distinct values that are not null, in the order of their hashes.")
    .example("sort_array(collect_set(x))", "[2,8]"),
    Function::new("listagg or string_agg(value: string|binary, delimiter: const string|binary = NULL) -> value", listagg)
        .doc("The values that are not null, joined by `delimiter`. `WITHIN GROUP (ORDER BY ...)` sets their order.")
        .example("listagg(s, '-') WITHIN GROUP (ORDER BY y DESC)", "b-c-a"),
    Function::new("mode(value: any, deterministic: const exactly boolean = false, greatest?: const boolean) -> value", mode)
        .doc("The most frequent value. Of several, the least if `deterministic`, or the first in the order of `WITHIN GROUP`.")
        .example("mode(x)", "2"),
];

fn as_lists(lists: Lists) -> Result<Vector> {
    Ok(lists.into_array().into())
}

fn in_set_order(lists: Lists, element: &DataType) -> Lists {
    let Some(codes) = hash_codes(&lists.elements, element, true) else { return lists };
    let mut order: Vec<u32> = (0..codes.len() as u32).collect();
    for group in (0..lists.rows()).map(|group| lists.range(group)) {
        order[group.clone()].sort_by_key(|&at| place_in_set(codes[at as usize], group.len()));
    }
    Lists { elements: gather(&lists.elements, &order.into()), ..lists }
}

fn listagg(call: &mut Call<'_>) -> Result<Aggregation> {
    let (data_type, delimiter) = (call.type_of(0), call.constant(1).cloned());
    let delimiter = match &delimiter {
        Some(Value::String(text)) if data_type == DataType::String => text.as_bytes().to_vec(),
        Some(Value::Binary(bytes)) if data_type == DataType::Binary => bytes.to_vec(),
        Some(Value::Null) => Vec::new(),
        _ => return Err(call.mismatch("DATATYPE_MISMATCH.DATA_DIFF_TYPES")),
    };
    call.args.truncate(1);
    let variant = String::from_utf8_lossy(&delimiter).into_owned();
    let join = move |lists: Lists| {
        let (parts, mut joined) = (<&[u8]>::column(&lists.elements.clone().into()), TextColumn::default());
        for group in 0..lists.rows() {
            text::separated(joined.out(), &delimiter, lists.range(group), |out, at| {
                out.extend_from_slice(<&[u8]>::get(&parts, at))
            });
            joined.end_row(true);
        }
        Ok(joined.into_array(non_empty(&lists), &data_type).into())
    };
    Ok(collected(call, false, join).order_sensitive().variant(variant))
}

fn mode(call: &mut Call<'_>) -> Result<Aggregation> {
    let flag = |position| call.constant(position).and_then(Value::as_bool).unwrap_or(false);
    let (is_ordered, greatest) = (flag(1), flag(2));
    // Spark names the column after the opposite direction.
    let ordered_name =
        if greatest { "mode() WITHIN GROUP (ORDER BY $0)" } else { "mode() WITHIN GROUP (ORDER BY $0 DESC)" };
    call.name_as(if is_ordered { ordered_name } else { "mode($0)" }).args.truncate(1);
    let element = call.type_of(0);
    let most_frequent = move |lists: Lists| {
        let codes = hash_codes(&lists.elements, &element, false).filter(|_| !is_ordered);
        let (keys, mut picks, mut order) = (RowKeys::of(&lists.elements), Picks::default(), Vec::new());
        for group in 0..lists.rows() {
            order.splice(.., lists.range(group));
            order.sort_unstable_by_key(|&at| keys.get(at));
            let runs = order.chunk_by(|&a, &b| keys.get(a) == keys.get(b));
            let distinct = runs.clone().count();
            let place = |run: &[usize]| codes.as_ref().map(|codes| place_in_open_set(codes[run[0]], distinct));
            let longest = if greatest {
                runs.max_by_key(|run| run.len())
            } else {
                runs.min_by_key(|run| (Reverse(run.len()), place(run)))
            };
            picks.push_or_null(longest.map(|run| run[0]));
        }
        Ok(Vector::Flat(lists.elements).select(&picks.finish()))
    };
    Ok(collected(call, false, most_frequent).variant((is_ordered, greatest)))
}

/// Null for each group that has no values.
pub(crate) fn non_empty(lists: &Lists) -> Option<arrow_buffer::NullBuffer> {
    validity((0..lists.rows()).map(|group| !lists.range(group).is_empty()))
}

type Finish = Arc<dyn Fn(Lists) -> Result<Vector> + Send + Sync>;

/// Gathers the rows in which no argument is null, as structs if there are several arguments, and lets `finish` turn
/// each group's list into its result.
pub(crate) fn collected(
    call: &Call<'_>,
    distinct: bool,
    finish: impl Fn(Lists) -> Result<Vector> + Send + Sync + 'static,
) -> Aggregation {
    let element = match &call.args[..] {
        [only] => only.data_type().clone(),
        args => DataType::Struct(args.iter().map(|arg| Field::new("", arg.data_type().clone(), true)).collect()),
    };
    let finish: Finish = Arc::new(finish);
    Aggregation::new(vec![DataType::array(element.clone(), false)], move || Collect {
        element: element.clone(),
        chunks: Vec::new(),
        owners: Vec::new(),
        seen: distinct.then(Seen::default),
        bytes: 0,
        finish: finish.clone(),
    })
}

struct Collect {
    element: DataType,
    chunks: Vec<ArrayRef>,
    /// The group of each value in `chunks`.
    owners: Vec<u32>,
    seen: Option<Seen>,
    bytes: usize,
    finish: Finish,
}

/// The pairs of a group and a value's key that have come by.
#[derive(Default)]
struct Seen {
    table: HashTable<(u32, std::ops::Range<usize>)>,
    keys: Vec<u8>,
    hasher: foldhash::fast::FixedState,
}

impl Seen {
    fn is_new(&mut self, group: u32, key: &[u8]) -> bool {
        use std::hash::BuildHasher;
        let Self { table, keys, hasher } = self;
        let hash = hasher.hash_one((group, key));
        if table.find(hash, |(known, at)| *known == group && keys[at.clone()] == *key).is_some() {
            return false;
        }
        keys.extend_from_slice(key);
        let rehash = |(group, at): &(u32, std::ops::Range<usize>)| hasher.hash_one((*group, &keys[at.clone()]));
        table.insert_unique(hash, (group, keys.len() - key.len()..keys.len()), rehash);
        true
    }
}

impl Collect {
    fn push(&mut self, ids: &[u32], mut values: ArrayRef) {
        match &mut self.seen {
            None => self.owners.extend_from_slice(ids),
            Some(seen) => {
                let keys = RowKeys::of(&values);
                let fresh: Vec<u32> =
                    (0..ids.len()).filter(|&row| seen.is_new(ids[row], keys.get(row))).map(|row| row as u32).collect();
                self.owners.extend(gather_slice(ids, &fresh));
                values = gather(&values, &fresh.into());
            }
        }
        if !values.is_empty() {
            let values = compact(values);
            self.bytes += values.get_buffer_memory_size();
            self.chunks.push(values);
        }
    }

    /// Sorts the values by group, keeping their order within each.
    fn lists(&self, count: usize) -> Result<Lists> {
        let mut ends = vec![0; count];
        self.owners.iter().for_each(|&owner| ends[owner as usize] += 1);
        let mut total = 0;
        ends.iter_mut().for_each(|slot| (*slot, total) = (total, total + *slot));
        let mut order = vec![0; self.owners.len()];
        for (at, &owner) in self.owners.iter().enumerate() {
            order[ends[owner as usize]] = u32::try_from(at).map_err(Error::internal)?;
            ends[owner as usize] += 1;
        }
        let offsets = offsets_of(&ends)?;
        let elements = gather(&concat(&self.chunks, &self.element)?, &UInt32Array::from(order));
        Ok(Lists { offsets, nulls: None, elements, values: None })
    }
}

impl Accumulator for Collect {
    fn update(&mut self, groups: Groups<'_>, args: &[Vector]) -> Result<()> {
        let Present { ids, args } = Present::new(groups, args);
        let values = match &args[..] {
            [only] => only.flatten(),
            args => struct_array(args.iter().map(Vector::flatten).collect(), ids.len(), None),
        };
        self.push(&ids, values);
        Ok(())
    }

    fn merge(&mut self, groups: Groups<'_>, state: &[Vector]) -> Result<()> {
        let lists = Lists::live(&state[0].flatten());
        self.push(&gather_slice(groups.ids, lists.owners().values()), lists.elements);
        Ok(())
    }

    fn into_state(self: Box<Self>, count: usize) -> Result<Vec<Vector>> {
        Ok(vec![as_lists(self.lists(count)?)?])
    }

    fn finish(self: Box<Self>, count: usize) -> Result<Vector> {
        (self.finish)(self.lists(count)?)
    }

    fn memory(&self) -> usize {
        let seen = self.seen.as_ref().map_or(0, |seen| seen.keys.capacity() + seen.table.allocation_size());
        self.bytes + seen + self.owners.capacity() * size_of::<u32>()
    }
}

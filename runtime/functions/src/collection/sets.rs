//! Arrays as sets. Null is an element like any other, and NaN equals NaN.

use std::ops::Range;

use arrow_array::Array;
use firesteel_binding::lists::{Lists, Picks};
use firesteel_binding::rows::collect;
use firesteel_binding::{Call, Input, Term, batch};
use firesteel_diagnostic::Result;
use firesteel_types::DataType;
use firesteel_vector::{RowKeys, Vector, concat};

use super::{array_type, lossless};
use crate::Function;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("array_distinct(array: array)", |call| set_operation(call, None))
        .doc("The first of each distinct element.")
        .example("array_distinct(array(2, 1, 2, NULL, NULL))", "[2,1,null]"),
    Function::new("array_union(a: array, b: array)", |call| set_operation(call, None))
        .doc("The distinct elements of both.")
        .example("array_union(array(1, 2), array(2, 3))", "[1,2,3]"),
    Function::new("array_intersect(a: array, b: array)", |call| set_operation(call, Some(true)))
        .doc("The distinct elements of `a` that `b` has too.")
        .example("array_intersect(array(1, 2, 2), array(2, 3))", "[2]"),
    Function::new("array_except(a: array, b: array)", |call| set_operation(call, Some(false)))
        .doc("The distinct elements of `a` that `b` lacks.")
        .example("array_except(array(1, 1, 2), array(2, 3))", "[1]"),
    Function::new("arrays_overlap(a: array, b: array) -> boolean", |call| {
        unify_arrays(call)?;
        call.with(batch(overlap).making_nulls())
    })
    .doc("Whether they share an element that is not null. Null if they do not, neither is empty, and one has a null.")
    .example("arrays_overlap(array(1, NULL), array(2))", "NULL"),
];

/// Where each key was first seen in one row's list. Reused from row to row.
#[derive(Default)]
pub(super) struct Seen<'a> {
    few: Vec<(&'a [u8], usize)>,
    many: foldhash::HashMap<&'a [u8], usize>,
}

impl<'a> Seen<'a> {
    /// Up to here a scan beats hashing.
    const FEW: usize = 8;

    pub fn clear(&mut self) {
        self.few.clear();
        if !self.many.is_empty() {
            let used = self.many.len();
            self.many.clear();
            self.many.shrink_to(4 * used);
        }
    }

    pub fn get(&self, key: &[u8]) -> Option<usize> {
        let found = self.few.iter().find(|(known, _)| *known == key).map(|&(_, place)| place);
        found.or_else(|| self.many.get(key).copied())
    }

    /// Notes `key` at `place` if it is new, and otherwise gives its earlier place.
    pub fn insert(&mut self, key: &'a [u8], place: usize) -> Option<usize> {
        let earlier = self.get(key);
        match earlier {
            None if self.few.len() < Self::FEW => self.few.push((key, place)),
            None => _ = self.many.insert(key, place),
            Some(_) => {}
        }
        earlier
    }

    fn refill(&mut self, keys: &'a RowKeys, elements: Range<usize>) {
        self.clear();
        elements.for_each(|at| _ = self.insert(keys.get(at), at));
    }
}

fn unify_arrays(call: &mut Call<'_>) -> Result<DataType> {
    let (first, last) = (array_type(call, 0), array_type(call, call.args.len() - 1));
    let element = lossless(call, &first.element, &last.element)
        .map_err(|_| call.mismatch("DATATYPE_MISMATCH.BINARY_ARRAY_DIFF_TYPES"))?;
    call.require_orderable(&element)?;
    let common = DataType::array(element, first.contains_null || last.contains_null);
    (0..call.args.len()).try_for_each(|position| call.cast(position, &common))?;
    Ok(common)
}

/// The rows of all arguments as one column of lists, and the keys of its elements.
pub(super) fn stacked(input: Input<'_>) -> Result<(Lists, RowKeys)> {
    let all = Lists::live(&concat(&input.arrays(), &input.types[0])?);
    let keys = RowKeys::of(&all.elements);
    Ok((all, keys))
}

/// With `in_second`, the elements of the first array that are, or are not, in the second. Without, those of all.
fn set_operation(call: &mut Call<'_>, in_second: Option<bool>) -> Result<Term> {
    let common = unify_arrays(call)?;
    call.returns(common).with(batch(move |input| {
        let (all, keys) = stacked(input)?;
        let (mut seen, mut second) = (Seen::default(), Seen::default());
        let sources = if in_second.is_some() { 1 } else { input.args.len() };
        let picked = Picks::per_row(input.rows, input.nulls(), |row, picks| {
            seen.clear();
            second.refill(&keys, in_second.map_or(0..0, |_| all.range(input.rows + row)));
            let candidates = (0..sources).flat_map(|arg| all.range(arg * input.rows + row));
            let wanted =
                candidates.filter(|&at| in_second.is_none_or(|wanted| second.get(keys.get(at)).is_some() == wanted));
            picks.extend(wanted.filter(|&at| seen.insert(keys.get(at), at).is_none()));
            Ok(true)
        });
        Ok(picked?.like(&all).into())
    }))
}

fn overlap(input: Input<'_>) -> Result<Vector> {
    let (all, keys) = stacked(input)?;
    let (nulls, mut seen) = (all.elements.logical_nulls(), Seen::default());
    let is_null = |at: usize| nulls.as_ref().is_some_and(|nulls| nulls.is_null(at));
    collect(input, input.nulls(), |row| {
        let (a, b) = (all.range(row), all.range(input.rows + row));
        seen.refill(&keys, b.clone());
        if a.clone().any(|at| !is_null(at) && seen.get(keys.get(at)).is_some()) {
            return Some(true);
        }
        (a.is_empty() || b.is_empty() || !a.chain(b).any(is_null)).then_some(false)
    })
}

//! Sorting the elements of arrays.

use arrow_array::UInt32Array;
use firesteel_binding::lists::Lists;
use firesteel_binding::rows::longs;
use firesteel_binding::{Call, Term};
use firesteel_diagnostic::{Error, Result};
use firesteel_types::DataType;
use firesteel_vector::{RowKeys, SortOrder, Vector, gather};

use super::arrange::rearranged;
use super::array_type;
use super::lambdas::{Body, higher_order};
use crate::Function;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("sort_array(base: exactly array, ascendingOrder: const exactly boolean = true) -> base", |call| {
        match call.constant(1).and_then(|ascending| ascending.as_bool()) {
            Some(ascending) => sorted(call, if ascending { SortOrder::ASCENDING } else { SortOrder::DESCENDING }),
            None => Ok(Term::null(call.type_of(0))),
        }
    })
    .doc("The elements in order. Null counts as the least.")
    .example("sort_array(array(2, NULL, 3), false)", "[3,2,null]"),
    Function::new("array_sort(input: array) -> input", |call| sorted(call, SortOrder { descending: false, nulls_first: false }))
        .named(
            "array_sort($0, lambdafunction((IF(((namedlambdavariable() IS NULL) AND (namedlambdavariable() IS NULL)), 0, \
             (IF((namedlambdavariable() IS NULL), 1, (IF((namedlambdavariable() IS NULL), -1, (IF((namedlambdavariable() < \
             namedlambdavariable()), -1, (IF((namedlambdavariable() > namedlambdavariable()), 1, 0)))))))))), \
             namedlambdavariable(), namedlambdavariable()))",
        )
        .doc("The elements in ascending order, nulls last.")
        .example("array_sort(array(2, NULL, 1))", "[1,2,null]"),
    Function::new("array_sort(input: array, compare: lambda) -> input", sort_by_lambda)
        .doc("The elements in the order of `compare`, which gives a negative int, zero or a positive one for two of them.")
        .example("array_sort(array('ccc', 'a', 'bb'), (x, y) -> length(y) - length(x))", "[\"ccc\",\"bb\",\"a\"]"),
];

fn sorted(call: &mut Call<'_>, order: SortOrder) -> Result<Term> {
    call.require_orderable(&call.type_of(0))?;
    call.with(rearranged(move |_, lists| {
        let keys = RowKeys::new([(&lists.elements, order)], lists.offsets[lists.rows()] as usize);
        Box::new(move |row, picks| {
            let start = picks.positions.len();
            picks.extend(lists.range(row));
            picks.positions[start..].sort_by_key(|&at| keys.get(at as usize));
            Ok(())
        })
    }))
}

fn sort_by_lambda(call: &mut Call<'_>) -> Result<Term> {
    let array = array_type(call, 0);
    call.lambda(1, &[(array.element.clone(), array.contains_null), (array.element, array.contains_null)], 0)?;
    if call.type_of(1) != DataType::Int {
        return Err(call.mismatch("DATATYPE_MISMATCH.UNEXPECTED_RETURN_TYPE"));
    }
    higher_order(call, 1, |input, bodies| {
        let lists = Lists::live(&input.array(0));
        let order = merge_sort(&lists, &bodies[0])?;
        Ok(Lists { elements: gather(&lists.elements, &order.into()), ..lists }.into_array().into())
    })
}

/// Two sorted runs on their way to becoming one.
struct Merge {
    row: u32,
    left: std::ops::Range<usize>,
    right: std::ops::Range<usize>,
    out: usize,
}

/// All merges of one width, in all rows, advance together, so that each call of the lambda decides many comparisons.
fn merge_sort(lists: &Lists, compare: &Body<'_>) -> Result<Vec<u32>> {
    let mut order: Vec<u32> = (0..lists.offsets[lists.rows()] as u32).collect();
    let longest = lists.offsets.lengths().max().unwrap_or(0);
    for width in (0..).map(|doublings| 1 << doublings).take_while(|&width| width < longest) {
        let merges_of = |row: usize| {
            let range = lists.range(row);
            let starts = range.clone().step_by(2 * width).filter(move |start| start + width < range.end);
            let end = lists.range(row).end;
            starts.map(move |out| Merge {
                row: row as u32,
                left: out..out + width,
                right: out + width..end.min(out + 2 * width),
                out,
            })
        };
        let (mut merges, source): (Vec<_>, _) = ((0..lists.rows()).flat_map(merges_of).collect(), order.clone());
        while !merges.is_empty() {
            let heads = |head: fn(&Merge) -> usize| {
                Vector::Flat(lists.elements.clone())
                    .select(&UInt32Array::from_iter_values(merges.iter().map(|merge| source[head(merge)])))
            };
            let owners = UInt32Array::from_iter_values(merges.iter().map(|merge| merge.row));
            let verdicts =
                compare.call(&[heads(|merge| merge.right.start), heads(|merge| merge.left.start)], &owners)?;
            if verdicts.nulls().is_some() {
                return Err(Error::new("COMPARATOR_RETURNS_NULL", "The comparison gave null for two elements."));
            }
            for (merge, &verdict) in merges.iter_mut().zip(longs(&verdicts).iter()) {
                let taken = if verdict < 0 { merge.right.next() } else { merge.left.next() };
                let is_last = merge.left.is_empty() || merge.right.is_empty();
                for at in taken.into_iter().chain(merge.left.clone().chain(merge.right.clone()).take_while(|_| is_last))
                {
                    order[merge.out] = source[at];
                    merge.out += 1;
                }
            }
            merges.retain(|merge| !merge.left.is_empty() && !merge.right.is_empty());
        }
    }
    Ok(order)
}

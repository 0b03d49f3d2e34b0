//! Arrays made of the elements of others.

use arrow_array::{Array, ArrayRef};
use firesteel_binding::lists::{Lists, Picks};
use firesteel_binding::rows::{check_element_count, longs};
use firesteel_binding::{Call, Input, Logic, Operand, Term, batch};
use firesteel_diagnostic::{Error, Result};
use firesteel_types::{DataType, Value};
use firesteel_vector::{Vector, concat, true_bits};

use super::access::equal_elements;
use super::{array_type, index_of_zero, unify_with_element};
use crate::Function;
use crate::string::case::push_char;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("reverse(value: string|array) -> value", |call| match call.type_of(0) {
        DataType::String => call.write(|out: &mut Vec<u8>, text: &str| match text.is_ascii() {
            true => out.extend(text.bytes().rev()),
            false => text.chars().rev().for_each(|c| push_char(out, c)),
        }),
        _ => call.with(rearranged(|_, lists| {
            Box::new(|row, picks| {
                picks.extend(lists.range(row).rev());
                Ok(())
            })
        })),
    })
    .doc("The characters or elements in reverse order.")
    .example("reverse(array(1, 2, 3))", "[3,2,1]"),
    Function::new("slice(array: array, start: int, length: int) -> array", |call| {
        call.returns(call.type_of(0)).with(slice())
    })
    .doc("Up to `length` elements from `start` on. The first is 1, and the last is -1.")
    .example("slice(array(1, 2, 3, 4), -3, 2)", "[2,3]"),
    Function::new("array_remove(array: array, value: any)", |call| {
        let array = unify_with_element(call, 1)?;
        call.require_orderable(&array.element)?;
        call.returns(call.type_of(0)).with(rearranged(|input, lists| {
            let equal = true_bits(&equal_elements(lists, &input.args[1]));
            keeping(lists, move |at| !equal.value(at))
        }))
    })
    .doc("The array without the elements that equal `value`.")
    .example("array_remove(array(1, 2, 1, NULL), 1)", "[2,null]"),
    Function::new("array_compact(array: array)", |call| {
        call.returns(DataType::array(array_type(call, 0).element, false)).with(rearranged(|_, lists| {
            let nulls = lists.elements.logical_nulls();
            keeping(lists, move |at| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(at)))
        }))
    })
    .doc("The array without its nulls.")
    .example("array_compact(array(1, NULL, 2))", "[1,2]"),
    Function::new("array_insert(array: array, position: exactly int|smallint|tinyint, value: any)", insert)
        .doc("The array with `value` at `position`, counted from 1 or back from -1. A gap is filled with nulls.")
        .example("array_insert(array(1, 2), 4, 9)", "[1,2,null,9]"),
    Function::new("array_append(array: array, value: any)", |call| insert_at(call, -1))
        .doc("The array with `value` at its end.")
        .example("array_append(array(1), NULL)", "[1,null]"),
    Function::new("array_prepend(array: array, value: any)", |call| insert_at(call, 1))
        .doc("The array with `value` at its start.")
        .example("array_prepend(array(1), 0)", "[0,1]"),
    Function::new("flatten(arrays: exactly array<array>)", |call| {
        call.returns(array_type(call, 0).element).with(flatten())
    })
    .doc("The elements of the inner arrays, in one. Null if an inner array is.")
    .example("flatten(array(array(1, 2), array(3)))", "[1,2,3]"),
    Function::new("shuffle(array: array, seed?: const exactly int|bigint) -> array", shuffle)
        .doc("The elements in a random order.")
        .example("sort_array(shuffle(array(3, 1, 2)))", "[1,2,3]"),
];

type ChooseRow<'a> = Box<dyn FnMut(usize, &mut Picks) -> Result<()> + 'a>;

/// Logic that makes each row's list of elements of the first argument's. `prepare` gives what picks them.
pub(super) fn rearranged(
    prepare: impl for<'a> Fn(Input<'a>, &'a Lists) -> ChooseRow<'a> + Send + Sync + 'static,
) -> Logic {
    batch(move |input| {
        let lists = Lists::live(&input.array(0));
        let mut choose = prepare(input, &lists);
        let picked = Picks::per_row(input.rows, input.nulls(), |row, picks| succeeded(choose(row, picks), input))?;
        Ok(picked.like(&lists).into())
    })
}

pub(super) fn keeping<'a>(lists: &'a Lists, keep: impl Fn(usize) -> bool + 'a) -> ChooseRow<'a> {
    Box::new(move |row, picks| {
        picks.extend(lists.range(row).filter(|&at| keep(at)));
        Ok(())
    })
}

/// Whether a row succeeded. One that did not is an error, or null, as the context says.
pub(super) fn succeeded(outcome: Result<()>, input: Input<'_>) -> Result<bool> {
    outcome.map(|()| true).or_else(|error| input.cx.fail(|| error).map(|()| false))
}

fn slice() -> Logic {
    let logic = rearranged(|input, lists| {
        let (starts, lengths) = (longs(&input.args[1]), longs(&input.args[2]));
        Box::new(move |row, picks| {
            let (start, range) = (starts[row], lists.range(row));
            if start == 0 {
                return Err(Error::new(
                    "INVALID_PARAMETER_VALUE.START",
                    "The start cannot be 0: the first element is 1.",
                ));
            }
            let length = usize::try_from(lengths[row])
                .map_err(|_| Error::new("INVALID_PARAMETER_VALUE.LENGTH", "The length cannot be negative."))?;
            let skipped = usize::try_from(if start > 0 { start - 1 } else { range.len() as i64 + start });
            picks.extend(range.skip(skipped.unwrap_or(usize::MAX)).take(length));
            Ok(())
        })
    });
    logic.failing()
}

fn insert_at(call: &mut Call<'_>, position: i64) -> Result<Term> {
    call.keep_name().args.insert(1, Operand::literal(Value::Int(position), DataType::Int));
    insert(call)
}

fn insert(call: &mut Call<'_>) -> Result<Term> {
    let element = unify_with_element(call, 2)?.element;
    let is_legacy =
        call.name == "array_insert" && call.settings.flag("spark.sql.legacy.negativeIndexInArrayInsert", false);
    call.returns(DataType::array(element.clone(), true));
    let logic = batch(move |input| {
        let (lists, positions) = (Lists::live(&input.array(0)), longs(&input.args[1]));
        let nulls = Input { args: &input.args[..2], ..input }.nulls();
        let choose = |row: usize, picks: &mut Picks| {
            let (range, position) = (lists.range(row), positions[row]);
            let len = range.len() as i64;
            let index = match position {
                0 => return Err(index_of_zero()),
                1.. => position - 1,
                _ => len + position + i64::from(!is_legacy),
            };
            check_element_count(picks.positions.len() + (len.max(index) - index.min(0)) as usize)?;
            let split = range.start + index.clamp(0, len) as usize;
            picks.extend(range.start..split);
            (len..index).for_each(|_| picks.push_or_null(None));
            picks.push(lists.elements.len() + row);
            (index..0).for_each(|_| picks.push_or_null(None));
            picks.extend(split..range.end);
            Ok(())
        };
        let picked = Picks::per_row(input.rows, nulls, |row, picks| succeeded(choose(row, picks), input))?;
        Ok(picked.arrays(&concat(&[lists.elements.clone(), input.array(2)], &element)?).into())
    });
    call.with(logic.sees_nulls().failing())
}

fn flatten() -> Logic {
    let logic = batch(|input| {
        let outer = Lists::live(&input.array(0));
        let inner = Lists::stored(&outer.elements);
        let picked = Picks::per_row(input.rows, input.nulls(), |row, picks| {
            picks.extend(outer.range(row).flat_map(|at| inner.range(at)));
            Ok(!outer.range(row).any(|at| inner.is_null(at)))
        });
        Ok(picked?.like(&inner).into())
    });
    logic.making_nulls()
}

pub(crate) fn concat_arrays(call: &mut Call<'_>) -> Result<Term> {
    let common = call.unify(0..call.args.len())?;
    call.returns(common).with(batch(|input| Ok(concatenated(input)?.into())))
}

/// Each row's arrays or maps, end to end.
pub(super) fn concatenated(input: Input<'_>) -> Result<ArrayRef> {
    let all = Lists::stored(&concat(&input.arrays(), &input.types[0])?);
    let picked = Picks::per_row(input.rows, input.nulls(), |row, picks| {
        picks.extend((0..input.args.len()).flat_map(|arg| all.range(arg * input.rows + row)));
        Ok(true)
    });
    Ok(picked?.like(&all))
}

fn shuffle(call: &mut Call<'_>) -> Result<Term> {
    crate::math::twisted(call.name_as("shuffle($0)"), 1, |input, random| {
        let lists = Lists::stored(&input.array(0));
        let picked = Picks::per_row(input.rows, input.nulls(), |row, picks| {
            let start = picks.positions.len();
            picks.extend(lists.range(row));
            let own = &mut picks.positions[start..];
            (0..own.len()).for_each(|last| own.swap(last, crate::math::below(random, last as u32 + 1) as usize));
            Ok(true)
        });
        Ok(Vector::Flat(picked?.like(&lists)))
    })
}

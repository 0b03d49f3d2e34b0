//! Looking into arrays and maps.

use std::ops::Range;

use arrow_array::Array;
use firesteel_binding::lists::{Lists, Picks};
use firesteel_binding::rows::{Builder, Read, TextColumn, collect};
use firesteel_binding::text::separated;
use firesteel_binding::{Call, Input, Logic, Term, batch};
use firesteel_diagnostic::Result;
use firesteel_types::DataType;
use firesteel_vector::{RowKeys, Vector};

use super::access::{Search, array_element, map_value};
use super::{array_type, index_of_zero, unify_with_element};
use crate::Function;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("size or cardinality(collection: exactly array|map) -> int", |call| {
        match !call.ansi() && call.settings.flag("spark.sql.legacy.sizeOfNull", true) {
            true => call.map(|elements: Option<Range<usize>>| elements.map_or(-1, |elements| elements.len() as i32)),
            false => call.map(|elements: Range<usize>| elements.len() as i32),
        }
    })
    .doc("The number of elements or entries. With ANSI mode off, -1 for null.")
    .example("size(map('a', 1))", "1"),
    Function::new("array_size(array: array) -> int", |call| call.map(|elements: Range<usize>| elements.len() as i32))
        .doc("The number of elements; null for null.")
        .example("array_size(array(1, NULL))", "2"),
    Function::new("element_at or try_element_at(collection: exactly array|map, key: any)", element_at)
        .doc("An array's element, counted from 1 or back from -1, or a map's value. The `try_` form gives null outside the array.")
        .example("element_at(array('a', 'b', 'c'), -1)", "c"),
    Function::new("get(array: array, index: int)", |call| {
        call.returns(array_type(call, 0).element).with(array_element(None, |index, _| Ok(index)))
    })
    .doc("The element at `index`, counted from 0; null outside the array.")
    .example("get(array('a', 'b'), 2)", "NULL"),
    Function::new("array_contains(array: array, value: any) -> boolean", |call| {
        let array = sought(call)?;
        call.with(if array.contains_null { batch(contains).making_nulls() } else { batch(contains) })
    })
    .doc("Whether an element equals `value`. Null if none does and one is null.")
    .example("array_contains(array(1, 2), 2)", "true"),
    Function::new("array_position(array: array, value: any) -> bigint", |call| {
        sought(call)?;
        call.with(batch(position))
    })
    .doc("The place of the first element that equals `value`, counted from 1; 0 if none does.")
    .example("array_position(array('a', 'b', 'b'), 'b')", "2"),
    Function::new("map_contains_key(map: exactly map, key: any) -> boolean", map_contains_key)
        .doc("Whether the map has this key.")
        .example("map_contains_key(map('a', NULL), 'a')", "true"),
    Function::new("array_min(array: array)", |call| extreme(call, false)).doc("The least element that is not null.").example("array_min(array(3, NULL, 2))", "2"),
    Function::new("array_max(array: array)", |call| extreme(call, true)).doc("The greatest element that is not null.").example("array_max(array(3, NULL, 2))", "3"),
    Function::new("array_join(array: array<string>, delimiter: exactly string, for_null?: exactly string) -> string", |call| call.with(array_join()))
        .doc("The elements with `delimiter` between them. Nulls are left out, or written as `for_null`.")
        .example("array_join(array('a', NULL, 'c'), '/', '?')", "a/?/c"),
];

fn element_at(call: &mut Call<'_>) -> Result<Term> {
    if let DataType::Map(of) = call.type_of(0) {
        let key = super::lossless(call, &of.key, &call.type_of(1))
            .map_err(|_| call.mismatch("DATATYPE_MISMATCH.MAP_FUNCTION_DIFF_TYPES"))?;
        call.cast(0, &DataType::map(key, of.value.clone(), of.value_contains_null))?;
        return map_value("element_at", call.term(0), call.term(1), call.settings);
    }
    if !matches!(call.type_of(1), DataType::Byte | DataType::Short | DataType::Int | DataType::Null) {
        return Err(call.unexpected_types());
    }
    call.cast(1, &DataType::Int)?;
    call.canonical_name = call.name;
    let logic = array_element(call.raises().then_some("INVALID_ARRAY_INDEX_IN_ELEMENT_AT"), |index, len| match index {
        0 => Err(index_of_zero()),
        _ => Ok(if index > 0 { index - 1 } else { len as i64 + index }),
    });
    call.returns(array_type(call, 0).element).with(logic.failing())
}

/// Types a search for the second argument among the elements of the first.
pub(super) fn sought(call: &mut Call<'_>) -> Result<firesteel_types::ArrayType> {
    if call.type_of(1) == DataType::Null {
        return Err(call.mismatch("DATATYPE_MISMATCH.NULL_TYPE"));
    }
    let array = unify_with_element(call, 1)?;
    call.require_orderable(&array.element).map(|()| array)
}

fn contains(input: Input<'_>) -> Result<Vector> {
    let search = Search::new(input);
    let null_elements = search.lists.elements.logical_nulls().filter(|nulls| nulls.null_count() > 0);
    let has_null = |row| null_elements.as_ref().is_some_and(|nulls| search.range(row).any(|at| nulls.is_null(at)));
    collect(input, input.nulls(), |row| search.found[row].map(|_| true).or_else(|| (!has_null(row)).then_some(false)))
}

fn position(input: Input<'_>) -> Result<Vector> {
    let search = Search::new(input);
    collect(input, input.nulls(), |row| search.found[row].map_or(0, |at| (at - search.range(row).start) as i64 + 1))
}

fn map_contains_key(call: &mut Call<'_>) -> Result<Term> {
    let (DataType::Map(of), given) = (call.type_of(0), call.type_of(1)) else { return Err(call.unexpected_types()) };
    let key = firesteel_binding::coercion::common_type_without_strings(&[of.key.clone(), given.clone()], call.settings);
    let key = key
        .filter(|_| given != DataType::Null)
        .ok_or_else(|| call.mismatch("DATATYPE_MISMATCH.MAP_FUNCTION_DIFF_TYPES"))?;
    call.cast(0, &DataType::map(key.clone(), of.value.clone(), of.value_contains_null))?;
    call.cast(1, &key)?;
    call.with(batch(contains))
}

fn extreme(call: &mut Call<'_>, greatest: bool) -> Result<Term> {
    let element = array_type(call, 0).element;
    call.require_orderable(&element)?;
    let logic = batch(move |input| {
        let lists = Lists::live(&input.array(0));
        let (keys, nulls, mut picks) = (RowKeys::of(&lists.elements), lists.elements.logical_nulls(), Picks::default());
        for row in 0..input.rows {
            let present = lists.range(row).filter(|&at| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(at)));
            picks.push_or_null(if greatest {
                present.rev().max_by_key(|&at| keys.get(at))
            } else {
                present.min_by_key(|&at| keys.get(at))
            });
        }
        Ok(Vector::Flat(lists.elements).select(&picks.finish()))
    });
    call.returns(element).with(logic.making_nulls())
}

fn array_join() -> Logic {
    batch(|input| {
        let lists = Lists::stored(&input.array(0));
        let elements = Option::<&[u8]>::column(&lists.elements.clone().into());
        let (delimiters, for_null) = (<&[u8]>::column(&input.args[1]), input.args.get(2).map(<&[u8]>::column));
        TextColumn::build(input, input.nulls(), |out, row| {
            let for_null = for_null.as_ref().map(|column| <&[u8]>::get(column, row));
            let parts = lists.range(row).filter_map(|at| Option::<&[u8]>::get(&elements, at).or(for_null));
            separated(out, <&[u8]>::get(&delimiters, row), parts, |out, part| out.extend_from_slice(part));
        })
    })
}

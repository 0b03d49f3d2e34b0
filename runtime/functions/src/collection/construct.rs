//! Arrays and structs from their parts.

use arrow_array::{ArrayRef, UInt32Array};
use arrow_buffer::OffsetBuffer;
use firesteel_binding::lists::{Lists, Picks};
use firesteel_binding::rows::{check_element_count, longs};
use firesteel_binding::{Call, Logic, Term, batch};
use firesteel_diagnostic::{Error, Result};
use firesteel_types::{DataType, Field, Value};
use firesteel_vector::{Vector, concat, gather, list_array, struct_array};

use super::array_type;
use crate::Function;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("array(elements...: any)", |call| {
        let element = call.unify(0..call.args.len())?;
        call.returns(DataType::array(element.clone(), call.args.iter().any(|arg| arg.nullable)));
        call.with(
            batch(move |input| Ok(row_wise(&input.arrays(), &element, input.rows)?.into_array().into())).never_null(),
        )
    })
    .doc("An array of the arguments.")
    .example("array(1, 2.5, NULL)", "[1.0,2.5,null]"),
    Function::new("array_repeat(element: any, count: exactly int)", |call| {
        call.returns(DataType::array(call.type_of(0), call.args[0].nullable)).with(array_repeat())
    })
    .doc("An array of `element` so many times.")
    .example("array_repeat('a', 2)", "[\"a\",\"a\"]"),
    Function::new("arrays_zip(arrays...: exactly array)", arrays_zip)
        .doc("An array of structs, each with the elements at one place. Shorter arrays are filled with nulls.")
        .example("arrays_zip(array(1, 2), array('a'))", "[{\"0\":1,\"1\":\"a\"},{\"0\":2,\"1\":null}]"),
    Function::new("struct(fields...: any)", |call| {
        let name = |(position, arg): (usize, &firesteel_binding::Operand)| {
            arg.name.clone().unwrap_or_else(|| format!("col{}", position + 1).into())
        };
        let names = call.args.iter().enumerate().map(name).collect();
        make_struct(call, names)
    })
    .doc("A struct of the arguments, whose fields have their names or else `col1`, `col2` and so on.")
    .example("struct(1 AS id, 'x')", "{\"id\":1,\"col2\":\"x\"}"),
    Function::new("named_struct(names_and_values...: any)", named_struct)
        .doc("A struct from pairs of a constant name and a value.")
        .example("named_struct('id', 1, 'tags', array())", "{\"id\":1,\"tags\":[]}"),
];

/// For each row, the list of its values in `columns`.
pub(super) fn row_wise(columns: &[ArrayRef], element: &DataType, rows: usize) -> Result<Lists> {
    check_element_count(columns.len() * rows)?;
    let mut picks = Vec::with_capacity(columns.len() * rows);
    (0..rows).for_each(|row| picks.extend((0..columns.len()).map(|column| (column * rows + row) as u32)));
    let elements = gather(&concat(columns, element)?, &UInt32Array::from(picks));
    Ok(Lists { offsets: OffsetBuffer::from_repeated_length(columns.len(), rows), nulls: None, elements, values: None })
}

fn array_repeat() -> Logic {
    let logic = batch(|input| {
        let counts = longs(&input.args[1]);
        let picked = Picks::per_row(input.rows, input.args[1].nulls(), |row, picks| {
            let count = counts[row].max(0) as usize;
            check_element_count(picks.positions.len() + count)?;
            picks.extend(std::iter::repeat_n(row, count));
            Ok(true)
        });
        Ok(picked?.arrays(&input.array(0)).into())
    });
    logic.sees_nulls().failing()
}

fn arrays_zip(call: &mut Call<'_>) -> Result<Term> {
    let field = |position: usize| {
        let name = call.args[position].name.clone().unwrap_or_else(|| position.to_string().into());
        Field::new(name, array_type(call, position).element, true)
    };
    let result = DataType::array(DataType::Struct((0..call.args.len()).map(field).collect()), false);
    call.returns(result).with(batch(|input| {
        let (offsets, columns) = zip(&input.arrays(), input)?;
        let count = offsets[input.rows] as usize;
        Ok(list_array(offsets, struct_array(columns, count, None), input.nulls()).into())
    }))
}

/// The arrays' elements side by side, each row's filled with nulls to the length of its longest.
pub(super) fn zip(
    arrays: &[ArrayRef],
    input: firesteel_binding::Input<'_>,
) -> Result<(OffsetBuffer<i32>, Vec<ArrayRef>)> {
    let lists: Vec<_> = arrays.iter().map(Lists::stored).collect();
    let (mut offsets, mut columns) = (OffsetBuffer::new_zeroed(input.rows), Vec::new());
    for list in &lists {
        let picked = Picks::per_row(input.rows, input.nulls(), |row, picks| {
            let (longest, mut own) =
                (lists.iter().map(|list| list.range(row).len()).max().unwrap_or(0), list.range(row));
            (0..longest).for_each(|_| picks.push_or_null(own.next()));
            Ok(true)
        })?;
        columns.push(gather(&list.elements, &picked.picks));
        offsets = picked.offsets;
    }
    Ok((offsets, columns))
}

fn named_struct(call: &mut Call<'_>) -> Result<Term> {
    let (pairs, []) = call.keep_name().args.as_chunks::<2>() else { return Err(call.wrong_count()) };
    let name = |[name, _]: &[firesteel_binding::Operand; 2]| match &name.constant {
        Some(Value::String(name)) => Ok(name.clone()),
        _ => Err(Error::new(
            "DATATYPE_MISMATCH.CREATE_NAMED_STRUCT_WITHOUT_FOLDABLE_STRING",
            "A field's name must be a constant string.",
        )),
    };
    let names = pairs.iter().map(name).collect::<Result<_>>()?;
    call.args = pairs.iter().map(|[_, value]| value.clone()).collect();
    make_struct(call, names)
}

fn make_struct(call: &mut Call<'_>, names: Vec<std::sync::Arc<str>>) -> Result<Term> {
    let fields =
        names.into_iter().zip(&call.args).map(|(name, arg)| Field::new(name, arg.data_type().clone(), arg.nullable));
    let result = DataType::Struct(fields.collect());
    call.canonical_name = "struct";
    call.returns(result)
        .with(batch(|input| Ok(Vector::Flat(struct_array(input.arrays(), input.rows, None)))).never_null())
}

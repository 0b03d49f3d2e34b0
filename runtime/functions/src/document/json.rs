//! JSON to and from typed values.

use arrow_array::cast::AsArray;
use firesteel_binding::rows::{Builder, TextColumn};
use firesteel_binding::{Call, Input, Term, batch};
use firesteel_diagnostic::{Error, Result};
use firesteel_text::json::syntax::{Kind, elements, kind, members, skip_space, split_value, unquote};
use firesteel_text::json::{Reader, Shape, Writer};
use firesteel_types::DataType;
use firesteel_vector::{Vector, struct_array};

use super::{Misfits, sample, schema_argument, take_options};
use crate::Function;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("from_json(json: exactly string, schema: any, options?: any)", from_json)
        .doc("The struct, array or map that `json` holds, by a schema in DDL. What does not fit is null, unless `mode` is `FAILFAST`.")
        .example("from_json('{\"id\": 1, \"tags\": [\"a\"]}', 'id INT, tags ARRAY<STRING>')", "{\"id\":1,\"tags\":[\"a\"]}"),
    Function::new("to_json(value: any, options?: any) -> string", to_json)
        .doc("A struct, array or map as JSON. Null fields are left out.")
        .example("to_json(named_struct('day', DATE '2026-03-09', 'note', NULL))", "{\"day\":\"2026-03-09\"}"),
    Function::new("schema_of_json(json: const exactly string, options?: any) -> string", schema_of_json)
        .doc("The schema of a sample, in DDL.")
        .example("schema_of_json('[{\"b\": 1.5, \"a\": 1}]')", "ARRAY<STRUCT<a: BIGINT, b: DOUBLE>>"),
    Function::new("json_array_length(json: exactly string) -> int", |call| {
        call.map(|json: &[u8]| {
            let mut count = 0i32;
            elements(skip_space(json), |_| count += 1).map(|_| count)
        })
    })
    .doc("The length of a JSON array; null for anything else.")
    .example("json_array_length('[1, [2, 3]]')", "2"),
    Function::new("json_object_keys(json: exactly string) -> array<string>", |call| {
        call.with(firesteel_binding::rows::write_list(|out: &mut TextColumn, json: &[u8]| {
            members(skip_space(json), |key, _| out.push(&unquote(key))).map(drop)
        }))
    })
    .doc("The keys of a JSON object; null for anything else.")
    .example("json_object_keys('{\"b\": {\"c\": 1}, \"a\": 2}')", "[\"b\",\"a\"]"),
];

fn from_json(call: &mut Call<'_>) -> Result<Term> {
    let schema = schema_argument(call, 1)?;
    if schema.contains(&|part| *part == DataType::Variant) {
        return Err(Error::not_implemented("A VARIANT in the schema of from_json"));
    }
    let has_other_keys = schema.contains(&|part| matches!(part, DataType::Map(map) if map.key != DataType::String));
    if !schema.is_nested() || has_other_keys {
        let message =
            format!("The schema must be a struct, an array or a map, with strings for keys, not {}.", schema.sql());
        return Err(Error::new("DATATYPE_MISMATCH.INVALID_JSON_SCHEMA", message));
    }
    let (options, variant) = take_options(call, 2)?;
    if let DataType::Map(_) = schema {
        call.name_as("entries");
    }
    let (reader, misfits) = (Reader::new(&options, call.settings)?, Misfits::new(&options, &schema)?);
    let fails = misfits.fail;
    let logic = batch(move |input| read(input, &reader, &misfits)).making_nulls();
    call.returns(schema).variant(variant).with(if fails { logic.failing() } else { logic })
}

fn read(input: Input<'_>, reader: &Reader, misfits: &Misfits) -> Result<Vector> {
    let array = input.array(0);
    let texts = array
        .as_string_view()
        .iter()
        .map(|text| text.map(|text| skip_space(text.as_bytes())).filter(|text| !text.is_empty()));
    let (texts, mut found): (Vec<_>, _) = (texts.collect(), Vec::new());
    if let DataType::Struct(fields) = input.result {
        let mut columns = reader.read_objects(&texts, &fields.iter().collect::<Vec<_>>(), &mut found);
        // Unlike a file's reader, the function does not look past the first value.
        let is_only_followed = |text: &[u8]| kind(text) == Kind::Object && split_value(text).is_some();
        let rows = found
            .iter()
            .filter(|misfit| misfit.expected.is_some() || !is_only_followed(misfit.text))
            .map(|misfit| misfit.row);
        misfits.report(&rows.collect::<Vec<_>>(), &array, &mut columns)?;
        return Ok(struct_array(columns, input.rows, Some(texts.iter().map(Option::is_some).collect())).into());
    }
    let values: Vec<_> = texts.iter().map(|text| Some(split_value((*text)?)?.0)).collect();
    // A lone object counts as an array of one, where an array of structs is wanted.
    let wants_structs = matches!(input.result, DataType::Array(array) if matches!(array.element, DataType::Struct(_)));
    let wrap = |value: &Option<&[u8]>| {
        value.filter(|value| wants_structs && kind(value) == Kind::Object).map(|value| [b"[", value, b"]"].concat())
    };
    let wrapped: Vec<_> = values.iter().map(wrap).collect();
    let values: Vec<_> = values.iter().zip(&wrapped).map(|(value, wrapped)| wrapped.as_deref().or(*value)).collect();
    let result = reader.read(&values, input.result, &mut found);
    let malformed = (0..input.rows).filter(|&row| texts[row].is_some() && values[row].is_none());
    misfits.report(&found.iter().map(|misfit| misfit.row).chain(malformed).collect::<Vec<_>>(), &array, &mut [])?;
    Ok(result.into())
}

fn to_json(call: &mut Call<'_>) -> Result<Term> {
    let (options, variant) = take_options(call, 1)?;
    if call.type_of(0) == DataType::Variant {
        let zone = call.zone()?;
        return call.write(move |out: &mut Vec<u8>, variant: &[u8]| {
            firesteel_binding::variant::write_json(out, variant, &zone)
        });
    }
    super::refuse_opaque(&call.type_of(0))?;
    if !call.type_of(0).is_nested() {
        return Err(call.mismatch("DATATYPE_MISMATCH.INVALID_JSON_SCHEMA"));
    }
    let writer = Writer::new(&options, call.settings)?;
    call.variant(variant).with(batch(move |input| {
        let array = input.array(0);
        TextColumn::build(input, input.nulls(), |out, row| writer.write(out, &array, row, &input.types[0]))
    }))
}

fn schema_of_json(call: &mut Call<'_>) -> Result<Term> {
    let (sample, (options, _)) = (sample(call)?, take_options(call, 1)?);
    let (mut shape, reader) = (Shape::default(), Reader::new(&options, call.settings)?);
    match split_value(sample.as_bytes()) {
        Some((value, _)) => shape.add(value, &reader),
        None if sample.trim().is_empty() => {}
        None => return Err(Error::new("MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION", "The sample is not JSON.")),
    }
    let empty = DataType::Struct([].into());
    let schema = shape
        .data_type()
        .unwrap_or_else(|| if let Shape::Array(_) = shape { DataType::array(empty, true) } else { empty });
    Ok(Term::literal(schema.sql().as_str().into(), DataType::String))
}

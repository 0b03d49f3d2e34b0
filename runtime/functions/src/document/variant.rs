//! `VARIANT`: JSON that has been parsed, and whose values keep their types.

use std::io::Write;

use arrow_array::Int32Array;
use firesteel_binding::cast::{CastMode, cast_term, fits_variant, to_variant};
use firesteel_binding::rows::{Read, Slice, TextColumn, map, offsets_of, write};
use firesteel_binding::variant::{Parts, Shape, Variant};
use firesteel_binding::{Call, Input, Term, batch};
use firesteel_diagnostic::{Error, Result, recurse};
use firesteel_scalars::{decimal, number};
use firesteel_text::json::syntax::{Kind, elements, kind, members, split_value, unquote};
use firesteel_types::{DataType, Field};
use firesteel_vector::{Vector, list_array, struct_array};

use crate::Function;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("parse_json(json: exactly string) -> variant", parse_json)
        .doc("The variant that JSON text stands for. A key that comes twice is an error.")
        .example("parse_json('{\"b\": 1.50, \"a\": [null]}')", "{\"a\":[null],\"b\":1.5}"),
    Function::new("try_parse_json(json: exactly string) -> variant", parse_json)
        .doc("As `parse_json`, but null for what is not JSON.")
        .example("try_parse_json('{')", "NULL"),
    Function::new("to_variant_object(value: array|map|struct) -> variant", |call| match fits_variant(&call.type_of(0), true) {
        true => call.with(to_variant()),
        false => Err(call.mismatch("DATATYPE_MISMATCH.CAST_WITHOUT_SUGGESTION")),
    })
    .doc("An array, a struct or a map with strings for keys, as a variant.")
    .example("to_variant_object(named_struct('day', DATE '2026-03-09'))", "{\"day\":\"2026-03-09\"}"),
    Function::new("variant_get(input: exactly variant, path: exactly string, type?: any)", variant_get)
        .doc("What a path of `$`, `.key`, `['key']` and `[0]` leads to, as a variant or cast to the type named. `v:key[0]` is short for it.")
        .example("variant_get(parse_json('{\"a\": [\"7\"]}'), '$.a[0]', 'int')", "7"),
    Function::new("try_variant_get(input: exactly variant, path: exactly string, type?: any)", variant_get)
        .doc("As `variant_get`, but null for a value that cannot be cast.")
        .example("try_variant_get(parse_json('[1, \"x\"]'), '$', 'array<int>')", "[1,null]"),
    Function::new("is_variant_null(input: exactly variant) -> boolean", |call| {
        call.map(|variant: Option<&[u8]>| matches!(variant.map(Variant::read), Some(Variant::Null)))
    })
    .doc("Whether the variant is JSON's null. False for SQL's.")
    .example("is_variant_null(parse_json('null'))", "true"),
    Function::new("schema_of_variant(input: exactly variant) -> string", |call| {
        call.write(|out: &mut Vec<u8>, variant: &[u8]| {
            let mut shape = Shape::default();
            shape.add(variant);
            write!(out, "{shape}").unwrap_or_default();
        })
    })
    .doc("The variant's type, in DDL with `OBJECT` for a struct.")
    .example("schema_of_variant(parse_json('{\"a\": [1, 2.5]}'))", "OBJECT<a: ARRAY<DECIMAL(21,1)>>"),
    Function::new("variant_explode(input: exactly variant)", |call| {
        let fields = [("pos", DataType::Int, false), ("key", DataType::String, true), ("value", DataType::Variant, false)];
        let row = DataType::Struct(fields.map(|(name, of, nullable)| Field::new(name, of, nullable)).into());
        call.returns(DataType::array(row, false)).with(batch(explode))
    })
    .doc("A table function with a row of `pos`, `key` and `value` for each member or element. `variant_explode_outer` gives a row of nulls for none.")
    .example("(SELECT max(key) FROM variant_explode(parse_json('{\"a\": 1, \"b\": 2}')))", "b"),
];

fn parse_json(call: &mut Call<'_>) -> Result<Term> {
    let logic = write(|out: &mut Vec<u8>, json: &[u8]| encode_json(out, split_value(json)?.0));
    call.with(logic.or_raise(!call.is_try(), |row| {
        let message = format!("'{}' is not JSON, or has a key twice.", row[0].as_str().unwrap_or_default());
        Error::new("MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION", message)
            .with_help("Use try_parse_json to get NULL for such values.")
    }))
}

/// `value` is well formed, as Spark's lenient reader of files sees it.
fn encode_json(out: &mut Vec<u8>, value: &[u8]) -> Option<()> {
    let nested = |out: &mut Vec<u8>, part: &[u8]| Parts::push(out, |out| recurse(|| encode_json(out, part)));
    match kind(value) {
        Kind::Null => Variant::Null.write(out),
        Kind::Boolean => Variant::Boolean(value[0] == b't').write(out),
        Kind::String => Variant::String(&unquote(Some(value).filter(|value| value[0] == b'"')?)).write(out),
        Kind::Number => parse_number(value)?.write(out),
        Kind::Array => {
            Variant::Array(Parts::default()).write(out);
            let mut outcome = Some(());
            elements(value, |element| outcome = outcome.and_then(|()| nested(out, element))).and(outcome)?;
        }
        Kind::Object => {
            let mut sorted = Vec::new();
            members(value, |key, member| sorted.push((key[0] == b'"').then(|| (unquote(key), member))))?;
            let mut sorted = sorted.into_iter().collect::<Option<Vec<_>>>()?;
            sorted.sort_unstable();
            sorted.is_sorted_by(|a, b| a.0 < b.0).then(|| Variant::Object(Parts::default()).write(out))?;
            for (key, member) in sorted {
                Parts::push(out, |out| out.extend_from_slice(&key));
                nested(out, member)?;
            }
        }
    }
    Some(())
}

fn parse_number(text: &[u8]) -> Option<Variant<'static>> {
    let exact = || decimal::parse_exact(text).ok().filter(|_| !text.iter().any(u8::is_ascii_alphabetic));
    let whole = number::parse_long(text, false).map(Variant::Long);
    let value = whole.or_else(|| exact().map(|(digits, of)| Variant::Decimal(digits, of.scale)));
    value.or_else(|| {
        number::parse_double(text).filter(|_| text.last().is_some_and(u8::is_ascii_digit)).map(Variant::Double)
    })
}

enum Step {
    Key(String),
    Index(usize),
}

fn parse_path(path: &str) -> Option<Vec<Step>> {
    let (mut rest, mut steps) = (path.strip_prefix('$')?, Vec::new());
    while !rest.is_empty() {
        let quoted = [("['", "']"), ("[\"", "\"]")]
            .into_iter()
            .find_map(|(open, close)| rest.strip_prefix(open)?.split_once(close));
        let dotted = rest.strip_prefix('.').map(|named| named.split_at(named.find(['.', '[']).unwrap_or(named.len())));
        let step;
        (step, rest) = match quoted.or(dotted.filter(|(name, _)| !name.is_empty())) {
            Some((name, after)) => (Step::Key(name.into()), after),
            None => rest
                .strip_prefix('[')?
                .split_once(']')
                .and_then(|(index, after)| Some((Step::Index(index.parse().ok()?), after)))?,
        };
        steps.push(step);
    }
    Some(steps)
}

fn follow<'a>(variant: &'a [u8], steps: &[Step]) -> Option<&'a [u8]> {
    steps.iter().try_fold(variant, |variant, step| match (Variant::read(variant), step) {
        (Variant::Array(mut elements), Step::Index(index)) => elements.nth(*index),
        (Variant::Object(parts), Step::Key(name)) => Some(parts.members().find(|(key, _)| *key == name.as_bytes())?.1),
        _ => None,
    })
}

fn variant_get(call: &mut Call<'_>) -> Result<Term> {
    let to = if call.args.len() == 3 { super::schema_argument(call, 2)? } else { DataType::Variant };
    call.name_as(&format!("{}($0, $1)", call.name)).args.truncate(2);
    let found = call.returns(DataType::Variant).prepare_text(1, |path| {
        let steps = parse_path(path)
            .ok_or_else(|| Error::new("INVALID_VARIANT_GET_PATH", format!("'{path}' is not a path.")))?;
        Ok(map(move |variant: &[u8]| follow(variant, &steps).map(|part| Slice::of(variant, part))))
    })?;
    cast_term(found, &to, if call.is_try() { CastMode::Try } else { CastMode::Explicit }, call.settings)
}

fn explode(input: Input<'_>) -> Result<Vector> {
    let variants = Option::<&[u8]>::column(&input.args[0]);
    let (mut positions, mut keys, mut values, mut ends) =
        (Vec::new(), TextColumn::default(), TextColumn::default(), Vec::new());
    for row in 0..input.rows {
        match Option::<&[u8]>::get(&variants, row).map(Variant::read) {
            Some(Variant::Array(elements)) => elements.for_each(|element| {
                keys.push_null();
                values.push(element);
            }),
            Some(Variant::Object(parts)) => parts.members().for_each(|(key, value)| {
                keys.push(key);
                values.push(value);
            }),
            _ => {}
        }
        positions.extend(0..(values.count() - positions.len()) as i32);
        ends.push(positions.len());
    }
    let count = positions.len();
    let positions = Vector::flat(Int32Array::from(positions)).flatten();
    let columns =
        vec![positions, keys.into_array(None, &DataType::String), values.into_array(None, &DataType::Variant)];
    Ok(list_array(offsets_of(&ends)?, struct_array(columns, count, None), input.nulls()).into())
}

//! One CSV record to and from a struct.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use firesteel_binding::rows::{Builder, TextColumn};
use firesteel_binding::text::{TextStyle, TextWriter};
use firesteel_binding::{Call, Input, Term, batch};
use firesteel_diagnostic::{Error, Result};
use firesteel_text::csv::{Dialect, Reader, Records, Writer};
use firesteel_types::{DataType, Field, Fields};
use firesteel_vector::{Vector, as_binary_views, struct_array};

use super::{Misfits, sample, schema_argument, take_options};
use crate::Function;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("from_csv(csv: exactly string, schema: any, options?: any)", from_csv)
        .doc("The struct that one record holds, by a schema in DDL.")
        .example("from_csv('7;\"a;b\"', 'id INT, note STRING', map('sep', ';'))", "{\"id\":7,\"note\":\"a;b\"}"),
    Function::new("to_csv(value: any, options?: any) -> string", to_csv)
        .doc("A struct as one record.")
        .example("to_csv(struct(7, 'a,b', NULL))", "7,\"a,b\","),
    Function::new("schema_of_csv(csv: const exactly string, options?: any) -> string", schema_of_csv)
        .doc("The schema of a sample record, in DDL.")
        .example("schema_of_csv('7,2026-03-09')", "STRUCT<_c0: INT, _c1: DATE>"),
];

/// A value is one record whatever it holds, so lines are made to end at a character that text does not have.
fn dialect(options: &firesteel_text::Options) -> Result<Dialect> {
    let mut options = options.clone();
    options.set("lineSep", "\0");
    Dialect::for_reading(&options)
}

fn record<'a>(text: &'a str, dialect: &Dialect) -> Records<'a> {
    let mut records = Records::new(text.as_bytes());
    records.advance(dialect, 1, true);
    records
}

fn from_csv(call: &mut Call<'_>) -> Result<Term> {
    let schema = schema_argument(call, 1)?;
    let DataType::Struct(fields) = schema.clone() else {
        return Err(Error::new(
            "INVALID_SCHEMA.NON_STRUCT_TYPE",
            format!("The schema must be a struct, not {}.", schema.sql()),
        ));
    };
    if let Some(nested) = fields.iter().find(|field| field.data_type.is_nested()) {
        return Err(Error::new("UNSUPPORTED_DATATYPE", format!("CSV cannot hold {}.", nested.data_type.sql())));
    }
    let (options, variant) = take_options(call, 2)?;
    let (dialect, reader, misfits) =
        (dialect(&options)?, Reader::new(&options, call.settings)?, Misfits::new(&options, &schema)?);
    let fails = misfits.fail;
    let logic = batch(move |input| read(input, &fields, &dialect, &reader, &misfits));
    call.returns(schema).variant(variant).with(if fails { logic.failing() } else { logic })
}

fn read(input: Input<'_>, fields: &Fields, dialect: &Dialect, reader: &Reader, misfits: &Misfits) -> Result<Vector> {
    let array = input.array(0);
    let mut cells = vec![TextColumn::default(); fields.len() - usize::from(misfits.corrupt_field.is_some())];
    let mut unfit = Vec::new();
    for (row, text) in array.as_string_view().iter().enumerate() {
        let records = record(text.unwrap_or_default(), dialect);
        if text.is_some() && (records.is_empty() || records.width(0) != cells.len()) {
            unfit.push(row);
        }
        for (column, cells) in cells.iter_mut().enumerate() {
            match (!records.is_empty()).then(|| reader.cell(&records, 0, column)).flatten() {
                Some(cell) => cells.push(cell),
                None => cells.push_null(),
            }
        }
    }
    let mut cells = cells.into_iter().filter_map(|cells| as_binary_views(&cells.into_array(None, &DataType::Binary)));
    let convert = |(position, field): (usize, &Field)| match (misfits.corrupt_field != Some(position))
        .then(|| cells.next())
        .flatten()
    {
        Some(cells) => reader.read_cells(&cells.iter().collect::<Vec<_>>(), &field.data_type, &mut unfit),
        None => array.clone(),
    };
    let mut columns: Vec<_> = fields.iter().enumerate().map(convert).collect();
    misfits.report(&unfit, &array, &mut columns)?;
    Ok(struct_array(columns, input.rows, input.nulls()).into())
}

fn to_csv(call: &mut Call<'_>) -> Result<Term> {
    let (options, variant) = take_options(call, 1)?;
    super::refuse_opaque(&call.type_of(0))?;
    let DataType::Struct(fields) = call.type_of(0) else {
        return Err(call.mismatch("DATATYPE_MISMATCH.UNSUPPORTED_INPUT_TYPE"));
    };
    let (writer, zone) = (Writer::new(&options, call.settings)?, call.zone()?);
    let flat = |field: &Field| {
        if field.data_type.is_nested() { Field::new("", DataType::String, true) } else { field.clone() }
    };
    let flat_fields: Vec<_> = fields.iter().map(flat).collect();
    call.variant(variant).with(batch(move |input| {
        let flatten = |(column, field): (&ArrayRef, &Field)| {
            if !field.data_type.is_nested() {
                return Ok(column.clone());
            }
            let text = TextWriter::new(column, &field.data_type, TextStyle::Cast, &zone);
            TextColumn::build(input, column.nulls().cloned(), |out, row| text.write_value(row, out))
                .map(|texts| texts.flatten())
        };
        let columns =
            input.array(0).as_struct().columns().iter().zip(fields.iter()).map(flatten).collect::<Result<Vec<_>>>()?;
        TextColumn::build(input, input.nulls(), |out, row| writer.write_row(out, &columns, &flat_fields, row))
    }))
}

fn schema_of_csv(call: &mut Call<'_>) -> Result<Term> {
    let (sample, (options, _)) = (sample(call)?, take_options(call, 1)?);
    let records = record(&sample, &dialect(&options)?);
    let mut types = vec![DataType::Null; if records.is_empty() { 1 } else { records.width(0) }];
    Reader::new(&options, call.settings)?.widen(&records, &mut types);
    let field = |(position, of): (usize, DataType)| {
        Field::new(format!("_c{position}"), if of == DataType::Null { DataType::String } else { of }, true)
    };
    Ok(Term::literal(
        DataType::Struct(types.into_iter().enumerate().map(field).collect()).sql().as_str().into(),
        DataType::String,
    ))
}

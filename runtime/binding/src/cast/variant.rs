//! Casts to and from `VARIANT`.

use arrow_array::{ArrayRef, BooleanArray, Float32Array, Float64Array, Int64Array};
use firesteel_diagnostic::{Error, Result, recurse};
use firesteel_expr::Context;
use firesteel_types::DataType;
use firesteel_vector::{Vector, interleave, list_array, map_array, null_array, struct_array};

use super::{CastMode, Caster, can_cast};
use crate::rows::{Builder, Read, TextColumn, decimal_vector, integer_vector, offsets_of};
use crate::variant::{Variant, encoder, write_json};
use crate::{Input, Logic, batch};

/// Whether a variant can hold values of this type. Only with `objects` may they be or hold maps and structs.
pub fn fits_variant(data_type: &DataType, objects: bool) -> bool {
    !data_type.contains(&|part| match part {
        DataType::Map(map) => !objects || map.key != DataType::String,
        DataType::Struct(_) => !objects,
        DataType::YearMonthInterval(_) | DataType::DayTimeInterval(_) | DataType::CalendarInterval | DataType::Time => {
            true
        }
        _ => false,
    })
}

pub fn to_variant() -> Logic {
    batch(|input| {
        let encode = encoder(&input.array(0), &input.types[0]);
        TextColumn::build(input, input.nulls(), |out, row| encode(row, out))
    })
}

type Cell<'a> = Option<&'a [u8]>;

impl Caster {
    pub(super) fn unwrap_variant(&self) -> Logic {
        let (caster, raises) = (Self { ansi: true, mode: CastMode::Try, ..self.clone() }, self.mode != CastMode::Try);
        let logic = batch(move |input| {
            let column = Cell::column(&input.args[0]);
            let cells: Vec<_> = (0..input.rows).map(|row| Cell::get(&column, row)).collect();
            Unwrapper { caster: &caster, raises, cx: input.cx }.convert(&cells, input.result).map(Vector::Flat)
        });
        if raises { logic.making_nulls().failing() } else { logic.making_nulls() }
    }
}

struct Unwrapper<'a> {
    caster: &'a Caster,
    raises: bool,
    cx: &'a Context,
}

impl Unwrapper<'_> {
    fn misfit(&self, variant: &[u8], to: &DataType) -> Result<()> {
        if !self.raises || matches!(Variant::read(variant), Variant::Null) {
            return Ok(());
        }
        self.cx.fail(|| {
            let mut json = Vec::new();
            write_json(&mut json, variant, &self.caster.zone);
            Error::new(
                "INVALID_VARIANT_CAST",
                format!("The variant {} cannot be cast to {}.", String::from_utf8_lossy(&json), to.sql()),
            )
            .with_help("Use try_variant_get or try_cast to get NULL for such values.")
        })
    }

    fn convert(&self, cells: &[Cell<'_>], to: &DataType) -> Result<ArrayRef> {
        if *to == DataType::Variant {
            return Ok(texts(cells.iter().copied(), to));
        }
        if !to.is_nested() {
            return self.atoms(cells, to);
        }
        let mut parts = Vec::with_capacity(cells.len());
        for cell in cells {
            parts.push(match (cell.map(Variant::read), to) {
                (Some(Variant::Array(parts)), DataType::Array(_))
                | (Some(Variant::Object(parts)), DataType::Map(_) | DataType::Struct(_)) => Some(parts),
                _ => cell.map_or(Ok(()), |cell| self.misfit(cell, to)).map(|()| None)?,
            });
        }
        let nulls = Some(parts.iter().map(Option::is_some).collect());
        let ends = |per_entry: usize| {
            let ends = parts.iter().scan(0, |end, parts| {
                *end += parts.map_or(0, Iterator::count) / per_entry;
                Some(*end)
            });
            offsets_of(&ends.collect::<Vec<_>>())
        };
        let inner = |cells: Vec<Cell<'_>>, to: &DataType| recurse(|| self.convert(&cells, to));
        let members = || parts.iter().flatten().flat_map(|parts| parts.members());
        Ok(match to {
            DataType::Array(of) => list_array(
                ends(1)?,
                inner(parts.iter().flatten().copied().flatten().map(Some).collect(), &of.element)?,
                nulls,
            ),
            DataType::Map(of) => {
                let values = inner(members().map(|(_, value)| Some(value)).collect(), &of.value)?;
                map_array(ends(2)?, texts(members().map(|(key, _)| Some(key)), &DataType::String), values, nulls)
            }
            DataType::Struct(fields) => {
                let column = |field: &firesteel_types::Field| {
                    let cells = parts
                        .iter()
                        .map(|parts| Some((*parts)?.members().find(|(key, _)| *key == field.name.as_bytes())?.1));
                    inner(cells.collect(), &field.data_type)
                };
                struct_array(fields.iter().map(column).collect::<Result<_>>()?, cells.len(), nulls)
            }
            _ => null_array(to, cells.len()),
        })
    }

    /// The values of each type are gathered into a column, which takes the ordinary cast.
    fn atoms(&self, cells: &[Cell<'_>], to: &DataType) -> Result<ArrayRef> {
        let mut groups: Vec<(DataType, Vec<&[u8]>)> = vec![(DataType::Null, vec![&[]])];
        let mut picks = vec![(0, 0); cells.len()];
        for (cell, pick) in cells.iter().zip(&mut picks).filter_map(|(cell, pick)| Some(((*cell)?, pick))) {
            let from = match Variant::read(cell) {
                Variant::Null => continue,
                Variant::Decimal(_, scale) => DataType::decimal(38, scale),
                value => value.atomic_type().unwrap_or(DataType::Variant),
            };
            let group = groups.iter().position(|(known, _)| *known == from).unwrap_or_else(|| {
                groups.push((from, Vec::new()));
                groups.len() - 1
            });
            *pick = (group, groups[group].1.len());
            groups[group].1.push(cell);
        }
        let converted = groups.iter().map(|(from, values)| {
            let is_castable =
                if *from == DataType::Variant { *to == DataType::String } else { can_cast(from, to, true, true) };
            if !is_castable || *from == DataType::Null {
                return Ok(null_array(to, values.len()));
            }
            let logic = if *from == DataType::Variant { self.caster.as_string() } else { self.caster.logic(from, to) };
            let (args, types) = (&[column_of(values, from)], std::slice::from_ref(from));
            Ok(logic.run(Input { args, types, result: to, rows: values.len(), cx: self.cx })?.flatten())
        });
        let result = interleave(&converted.collect::<Result<Vec<_>>>()?, &picks)?;
        for (cell, _) in cells.iter().zip(0..).filter(|&(_, row)| result.is_null(row)) {
            cell.map_or(Ok(()), |cell| self.misfit(cell, to))?;
        }
        Ok(result)
    }
}

fn texts<'a>(cells: impl Iterator<Item = Cell<'a>>, data_type: &DataType) -> ArrayRef {
    let mut column = TextColumn::default();
    cells.for_each(|cell| if let Some(bytes) = cell { column.push(bytes) } else { column.push_null() });
    column.into_array(None, data_type)
}

/// Variants that are all of `data_type`, as a column of it.
fn column_of(variants: &[&[u8]], data_type: &DataType) -> Vector {
    let values = variants.iter().map(|variant| Variant::read(variant));
    let whole = |value| match value {
        Variant::Long(value) | Variant::Timestamp(value) | Variant::TimestampNtz(value) => value.into(),
        Variant::Date(days) => days.into(),
        Variant::Decimal(digits, _) => digits,
        _ => 0,
    };
    match data_type {
        DataType::Boolean => {
            Vector::flat(values.map(|value| Some(matches!(value, Variant::Boolean(true)))).collect::<BooleanArray>())
        }
        DataType::Double => Vector::flat(
            values
                .map(|value| if let Variant::Double(value) = value { Some(value) } else { None })
                .collect::<Float64Array>(),
        ),
        DataType::Float => Vector::flat(
            values
                .map(|value| if let Variant::Float(value) = value { Some(value) } else { None })
                .collect::<Float32Array>(),
        ),
        DataType::String | DataType::Binary => texts(variants.iter().map(|variant| variant.get(1..)), data_type).into(),
        DataType::Variant => texts(variants.iter().copied().map(Some), data_type).into(),
        DataType::Decimal(_) => decimal_vector(values.map(whole).collect(), None, data_type),
        _ => integer_vector(Int64Array::from_iter_values(values.map(|value| whole(value) as i64)), data_type),
    }
}

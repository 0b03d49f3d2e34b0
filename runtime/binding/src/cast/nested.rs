//! Casts between arrays, between maps and between structs.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use firesteel_diagnostic::Result;
use firesteel_types::DataType;
use firesteel_vector::{Vector, list_array, map_array, struct_array, with_nulls};

use super::Caster;
use crate::coercion::same_structure;
use crate::lists::Lists;
use crate::{Input, Logic, batch};

/// The cast of one part of a nested type.
struct Part {
    logic: Logic,
    from: DataType,
    to: DataType,
}

impl Part {
    fn run(&self, array: ArrayRef, outer: Input<'_>) -> Result<ArrayRef> {
        let (rows, types) = (array.len(), std::slice::from_ref(&self.from));
        Ok(self.logic.run(Input { args: &[array.into()], types, result: &self.to, rows, cx: outer.cx })?.flatten())
    }
}

impl Caster {
    pub(super) fn nested(&self, from: &DataType, to: &DataType) -> Logic {
        if same_structure(from, to) {
            return super::unchanged();
        }
        let part =
            |from: &DataType, to: &DataType| Part { logic: self.logic(from, to), from: from.clone(), to: to.clone() };
        let parts: Vec<Part> = match (from, to) {
            (DataType::Array(from), DataType::Array(to)) => vec![part(&from.element, &to.element)],
            (DataType::Map(from), DataType::Map(to)) => vec![part(&from.key, &to.key), part(&from.value, &to.value)],
            (DataType::Struct(from), DataType::Struct(to)) => {
                from.iter().zip(to.iter()).map(|(from, to)| part(&from.data_type, &to.data_type)).collect()
            }
            _ => Vec::new(),
        };
        let fallible = parts.iter().any(|part| part.logic.fallible);
        let logic = batch(move |input| {
            let array = input.array(0);
            if let Some(structs) = array.as_struct_opt() {
                let fields = parts.iter().zip(structs.columns());
                let fields = fields.map(|(part, field)| part.run(with_nulls(field, structs.nulls()), input));
                return Ok(struct_array(fields.collect::<Result<_>>()?, input.rows, input.nulls()).into());
            }
            let Lists { offsets, nulls, elements, values } = Lists::live(&array);
            let elements = parts[0].run(elements, input)?;
            Ok(Vector::Flat(match values {
                None => list_array(offsets, elements, nulls),
                Some(_) if elements.logical_null_count() > 0 => return Err(crate::lists::null_map_key()),
                Some(values) => map_array(offsets, elements, parts[1].run(values, input)?, nulls),
            }))
        });
        if fallible { logic.failing() } else { logic }
    }
}

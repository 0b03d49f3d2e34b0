//! Reaching into arrays, maps and structs.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use firesteel_binding::cast::{CastMode, cast_term};
use firesteel_binding::coercion::{common_type, same_structure};
use firesteel_binding::lists::{Lists, Picks};
use firesteel_binding::rows::longs;
use firesteel_binding::{Argument, Bound, Input, Logic, Naming, Term, batch};
use firesteel_diagnostic::{Error, Result};
use firesteel_expr::{CompareOp, compare};
use firesteel_types::{DataType, Fields, Settings, Value};
use firesteel_vector::{RowKeys, Vector, true_bits, with_nulls};

use super::sets::Seen;

/// `base[index]`: an array's element counted from 0, a map's value, or a struct's field.
pub fn subscript(arguments: &[Argument], settings: &Settings) -> Result<Bound> {
    let [base, index] = arguments else { return Err(Error::internal("A subscript has two operands.")) };
    let (of, at) = (Term::argument(0, base), Term::argument(1, index));
    let mut template = "$0[$1]";
    let term = match (&base.data_type, &index.constant) {
        (DataType::Map(_), _) => map_value("[]", of, at, settings)?,
        (_, Some(Value::String(name))) if struct_fields(&base.data_type).is_some() => {
            template = "$0.$1";
            field(base, name, settings)?
        }
        (DataType::Array(array), _) => {
            let is_castable = at.data_type == DataType::Null || (at.data_type == DataType::String && settings.ansi());
            if !at.data_type.is_integral() && !is_castable {
                let message = format!("An array's index must be an integer, not {}.", at.data_type.sql());
                return Err(Error::new("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", message));
            }
            let at = if is_castable { cast_term(at, &DataType::Int, CastMode::Implicit, settings)? } else { at };
            let bounds = settings.ansi().then_some("INVALID_ARRAY_INDEX");
            array_element(bounds, |index, _| Ok(index)).apply("[]", vec![of, at], array.element.clone())
        }
        (DataType::Struct(_), _) => {
            return Err(Error::new("INVALID_EXTRACT_FIELD_TYPE", "A field's name must be a constant string."));
        }
        (other, _) => return Err(not_nested(other)),
    };
    Ok(Bound { term, naming: Naming::template(template, &[Naming::argument(0), Naming::argument(1)]) })
}

/// `base.name`: a struct's field, that field of each struct in an array, or a map's value.
pub fn field(base: &Argument, name: &str, settings: &Settings) -> Result<Term> {
    let of = Term::argument(0, base);
    if let DataType::Map(_) = base.data_type {
        return map_value("[]", of, Term::literal(name.into(), DataType::String), settings);
    }
    let fields = struct_fields(&base.data_type).ok_or_else(|| not_nested(&base.data_type))?;
    let is_meant = |known: &str| {
        if settings.case_sensitive() { known == name } else { known.to_lowercase() == name.to_lowercase() }
    };
    let mut matches = fields.iter().enumerate().filter(|(_, field)| is_meant(&field.name));
    let Some((position, found)) = matches.next() else {
        let error = Error::new("FIELD_NOT_FOUND", format!("There is no field `{name}` in {}.", base.data_type.sql()));
        return Err(error.with_nearest(name, fields.iter().map(|field| &*field.name)));
    };
    if matches.next().is_some() {
        return Err(Error::new("AMBIGUOUS_REFERENCE_TO_FIELDS", format!("More than one field is named `{name}`.")));
    }
    let column = move |structs: &ArrayRef| with_nulls(structs.as_struct().column(position), structs.nulls());
    let (logic, result) = match &base.data_type {
        DataType::Array(array) => {
            let logic = batch(move |input| {
                let lists = Lists::stored(&input.array(0));
                Ok(Lists { elements: column(&lists.elements), ..lists }.into_array().into())
            });
            (logic, DataType::array(found.data_type.clone(), found.nullable || array.contains_null))
        }
        _ => {
            let logic = batch(move |input| Ok(column(&input.array(0)).into()));
            (if found.nullable { logic.making_nulls() } else { logic }, found.data_type.clone())
        }
    };
    Ok(logic
        .apply_with("field", vec![of], result, |function| function.variant = Arc::from(format!("[{}]", found.name))))
}

fn struct_fields(data_type: &DataType) -> Option<&Fields> {
    match if let DataType::Array(array) = data_type { &array.element } else { data_type } {
        DataType::Struct(fields) => Some(fields),
        _ => None,
    }
}

fn not_nested(data_type: &DataType) -> Error {
    let message = format!("A value of type {} has no such parts.", data_type.sql());
    Error::new("INVALID_EXTRACT_BASE_FIELD_TYPE", message)
}

/// The element at the position that `locate` makes of an index and a length. One outside the array gives null, or the
/// error `bounds`.
pub(super) fn array_element(bounds: Option<&'static str>, locate: fn(i64, usize) -> Result<i64>) -> Logic {
    let logic = batch(move |input| {
        let (lists, indexes, nulls) = (Lists::stored(&input.array(0)), longs(&input.args[1]), input.nulls());
        let mut picks = Picks::with_capacity(input.rows);
        for (row, &index) in indexes.iter().enumerate() {
            if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
                picks.push_or_null(None);
                continue;
            }
            let mut range = lists.range(row);
            let len = range.len();
            let position = locate(index, len).or_else(|error| input.cx.fail(|| error).map(|()| -1))?;
            let element = usize::try_from(position).ok().and_then(|position| range.nth(position));
            if let (None, Some(class)) = (element, bounds) {
                input.cx.fail(|| {
                    Error::new(class, format!("The index {index} is outside an array of {len} elements."))
                        .with_help("Use get or try_element_at to get NULL instead.")
                })?;
            }
            picks.push_or_null(element);
        }
        Ok(Vector::Flat(lists.elements).select(&picks.finish()))
    });
    if bounds.is_some() { logic.making_nulls().failing() } else { logic.making_nulls() }
}

/// A map's value for a key; null if it has none.
pub(super) fn map_value(name: &'static str, map: Term, key: Term, settings: &Settings) -> Result<Term> {
    let DataType::Map(of) = map.data_type.clone() else { return Err(not_nested(&map.data_type)) };
    let is_castable = |given: &DataType| match given {
        DataType::String => settings.ansi() || of.key != DataType::Boolean,
        _ => {
            same_structure(given, &of.key)
                || of.key == DataType::String
                || common_type(&[given.clone(), of.key.clone()], settings).is_some()
        }
    };
    if !is_castable(&key.data_type) {
        let message = format!("The map's keys are {}, not {}.", of.key.sql(), key.data_type.sql());
        return Err(Error::new("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", message));
    }
    let logic = batch(|input| {
        let Search { lists: maps, found } = Search::new(input);
        let mut picks = Picks::with_capacity(input.rows);
        found.into_iter().for_each(|entry| picks.push_or_null(entry));
        Ok(Vector::Flat(maps.values.unwrap_or(maps.elements)).select(&picks.finish()))
    });
    if of.key == DataType::Null {
        return Ok(Term::null(of.value.clone()));
    }
    let key = cast_term(key, &of.key, CastMode::Implicit, settings)?;
    Ok(logic.making_nulls().apply(name, vec![map, key], of.value.clone()))
}

/// The second argument of each row, looked for among the elements or keys of the first.
pub(super) struct Search {
    /// One row for all, if the first argument is a constant.
    pub lists: Lists,
    /// Where among all elements of `lists` it is first found.
    pub found: Vec<Option<usize>>,
}

impl Search {
    pub fn new(input: Input<'_>) -> Self {
        let Vector::Constant { value, .. } = &input.args[0] else {
            let lists = Lists::live(&input.array(0));
            let equal = true_bits(&equal_elements(&lists, &input.args[1]));
            let found = (0..input.rows).map(|row| lists.range(row).find(|&at| equal.value(at))).collect();
            return Self { lists, found };
        };
        // A constant is a look-up table, which may be long.
        let (lists, sought) = (Lists::live(value), RowKeys::of(&input.array(1)));
        let (keys, mut table) = (RowKeys::of(&lists.elements), Seen::default());
        lists.range(0).for_each(|at| _ = table.insert(keys.get(at), at));
        let found = sought.iter().map(|key| table.get(key)).collect();
        Self { lists, found }
    }

    /// The elements that `row` was looked for among.
    pub fn range(&self, row: usize) -> Range<usize> {
        self.lists.range(row.min(self.lists.rows() - 1))
    }
}

/// For each of the live elements of `lists`, whether it equals its row's one of `values`.
pub(super) fn equal_elements(lists: &Lists, values: &Vector) -> Vector {
    let repeated = match values {
        Vector::Constant { .. } => values.slice(0, lists.elements.len()),
        _ => Vector::Flat(values.select(&lists.owners()).flatten()),
    };
    if lists.elements.is_empty() {
        return Vector::nulls_of(&DataType::Boolean, 0);
    }
    compare(CompareOp::Eq, &Vector::Flat(lists.elements.clone()), &repeated)
}

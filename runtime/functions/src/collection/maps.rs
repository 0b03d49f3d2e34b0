//! Making maps, and taking them apart.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use firesteel_binding::lists::{Lists, Picks, null_map_key};
use firesteel_binding::text::{TextStyle, TextWriter};
use firesteel_binding::{Call, Input, Term, batch};
use firesteel_diagnostic::{Error, Result};
use firesteel_scalars::Zone;
use firesteel_types::{DataType, Field, MapType};
use firesteel_vector::{RowKeys, Vector, gather, map_array, map_entries};

use super::arrange::{concatenated, succeeded};
use super::array_type;
use super::construct::row_wise;
use super::sets::Seen;
use crate::Function;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("map(keys_and_values...: any)", map)
        .doc("A map from pairs of a key and a value. A key that comes twice is an error, unless `spark.sql.mapKeyDedupPolicy` is `LAST_WIN`.")
        .example("map('a', 1, 'b', NULL)", "{\"a\":1,\"b\":null}"),
    Function::new("map_from_arrays(keys: exactly array, values: exactly array)", map_from_arrays)
        .doc("A map from two arrays of one length.")
        .example("map_from_arrays(array(1, 2), array('x', 'y'))", "{1:\"x\",2:\"y\"}"),
    Function::new("map_from_entries(entries: exactly array<struct>)", map_from_entries)
        .doc("A map from an array of structs of a key and a value.")
        .example("map_from_entries(array(struct(1, 'x')))", "{1:\"x\"}"),
    Function::new("map_concat(maps...: any)", map_concat)
        .doc("The entries of all the maps.")
        .example("map_concat(map(1, 'x'), map(2, 'y'))", "{1:\"x\",2:\"y\"}"),
    Function::new("map_keys(map: exactly map)", |call| {
        call.returns(DataType::array(map_type(call, 0).key, true));
        call.with(batch(|input| Ok(Lists { values: None, ..Lists::stored(&input.array(0)) }.into_array().into())))
    })
    .doc("An array of the keys.")
    .example("map_keys(map('b', 1, 'a', 2))", "[\"b\",\"a\"]"),
    Function::new("map_values(map: exactly map)", |call| {
        call.returns(DataType::array(map_type(call, 0).value, true)).with(batch(|input| {
            let maps = Lists::stored(&input.array(0));
            Ok(Lists { elements: maps.values.unwrap_or(maps.elements), values: None, ..maps }.into_array().into())
        }))
    })
    .doc("An array of the values.")
    .example("map_values(map('b', 1, 'a', 2))", "[1,2]"),
    Function::new("map_entries(map: exactly map)", |call| {
        let of = map_type(call, 0);
        let entry = [Field::new("key", of.key, false), Field::new("value", of.value, of.value_contains_null)];
        call.returns(DataType::array(DataType::Struct(entry.into()), false));
        call.with(batch(|input| Ok(map_entries(input.array(0).as_map()).into())))
    })
    .doc("An array of structs of `key` and `value`.")
    .example("map_entries(map(1, 'x'))", "[{\"key\":1,\"value\":\"x\"}]"),
];

/// The type of the argument at `position`, which the signature has made a map.
pub(super) fn map_type(call: &Call<'_>, position: usize) -> MapType {
    match call.type_of(position) {
        DataType::Map(map) => (*map).clone(),
        _ => MapType { key: DataType::Null, value: DataType::Null, value_contains_null: true },
    }
}

/// Makes maps of lists of entries, whose keys it checks.
#[derive(Clone)]
pub(crate) struct MapMaker {
    key: DataType,
    last_wins: bool,
}

impl MapMaker {
    /// Also sets the call's result.
    pub fn new(call: &mut Call<'_>, key: DataType, value: DataType, value_contains_null: bool) -> Result<Self> {
        if key.contains(&|part| matches!(part, DataType::Map(_))) {
            return Err(Error::new("DATATYPE_MISMATCH.INVALID_MAP_KEY_TYPE", "A map's key cannot be or hold a map."));
        }
        call.returns(DataType::map(key.clone(), value, value_contains_null));
        let policy = call.settings.get("spark.sql.mapKeyDedupPolicy");
        Ok(Self { key, last_wins: policy.is_some_and(|policy| policy.eq_ignore_ascii_case("LAST_WIN")) })
    }

    pub fn make(&self, entries: Lists, input: Input<'_>) -> Result<Vector> {
        let (keys, null_keys) = (RowKeys::of(&entries.elements), entries.elements.logical_nulls());
        let (mut seen, mut value_picks) = (Seen::default(), Vec::new());
        let mut choose = |row: usize, picks: &mut Picks| {
            seen.clear();
            value_picks.truncate(picks.positions.len());
            for at in entries.range(row) {
                if null_keys.as_ref().is_some_and(|nulls| nulls.is_null(at)) {
                    return Err(null_map_key());
                }
                match seen.insert(keys.get(at), value_picks.len()) {
                    Some(earlier) if self.last_wins => value_picks[earlier] = at as u32,
                    Some(_) => return Err(self.duplicate(&entries, at)),
                    None => {
                        picks.push(at);
                        value_picks.push(at as u32);
                    }
                }
            }
            Ok(())
        };
        let picked =
            Picks::per_row(input.rows, entries.nulls.clone(), |row, picks| succeeded(choose(row, picks), input))?;
        value_picks.truncate(picked.picks.len());
        let values = gather(entries.values.as_ref().unwrap_or(&entries.elements), &value_picks.into());
        Ok(map_array(picked.offsets, gather(&entries.elements, &picked.picks), values, picked.nulls).into())
    }

    fn duplicate(&self, entries: &Lists, at: usize) -> Error {
        let key = TextWriter::new(&entries.elements, &self.key, TextStyle::Cast, &Zone::UTC).text(at);
        Error::new("DUPLICATED_MAP_KEY", format!("The key {key} comes twice."))
            .with_help("Set spark.sql.mapKeyDedupPolicy to LAST_WIN to keep the later value.")
    }
}

fn map(call: &mut Call<'_>) -> Result<Term> {
    if call.args.len() % 2 == 1 {
        return Err(call.wrong_count());
    }
    let every_other = |first: usize, count: usize| (first..count).step_by(2);
    let (key, value) = (call.unify(every_other(0, call.args.len()))?, call.unify(every_other(1, call.args.len()))?);
    let has_nulls = call.args.iter().skip(1).step_by(2).any(|value| value.nullable);
    let maker = MapMaker::new(call, key.clone(), value.clone(), has_nulls)?;
    let logic = batch(move |input| {
        let part = |first, of| {
            row_wise(
                &every_other(first, input.args.len()).map(|at| input.array(at)).collect::<Vec<_>>(),
                of,
                input.rows,
            )
        };
        maker.make(Lists { values: Some(part(1, &value)?.elements), ..part(0, &key)? }, input)
    });
    call.with(logic.never_null().failing())
}

fn map_from_arrays(call: &mut Call<'_>) -> Result<Term> {
    let values = array_type(call, 1);
    let maker = MapMaker::new(call, array_type(call, 0).element, values.element, values.contains_null)?;
    let logic = batch(move |input| {
        let nulls = input.nulls();
        let [keys, values] =
            [0, 1].map(|at| Lists::live(&firesteel_vector::with_nulls(&input.array(at), nulls.as_ref())));
        if keys.offsets != values.offsets {
            return Err(Error::new(
                "INVALID_PARAMETER_VALUE.LENGTH",
                "The arrays of keys and values differ in length.",
            ));
        }
        maker.make(Lists { values: Some(values.elements), ..keys }, input)
    });
    call.with(logic.failing())
}

fn map_from_entries(call: &mut Call<'_>) -> Result<Term> {
    let DataType::Struct(fields) = array_type(call, 0).element else { return Err(call.unexpected_types()) };
    let [key, value] = &fields[..] else { return Err(call.unexpected_types()) };
    let maker = MapMaker::new(call, key.data_type.clone(), value.data_type.clone(), value.nullable)?;
    let logic = batch(move |input| {
        let lists = Lists::live(&input.array(0));
        let entries = lists.elements.as_struct();
        let is_whole = |row| !lists.is_null(row) && lists.range(row).all(|at| entries.is_valid(at));
        let nulls = Some((0..input.rows).map(is_whole).collect());
        let (elements, values) = (entries.column(0).clone(), Some(entries.column(1).clone()));
        maker.make(Lists { offsets: lists.offsets.clone(), nulls, elements, values }, input)
    });
    call.with(logic.making_nulls().failing())
}

fn map_concat(call: &mut Call<'_>) -> Result<Term> {
    if call.args.iter().any(|arg| !matches!(arg.data_type(), DataType::Map(_))) {
        return Err(call.mismatch("DATATYPE_MISMATCH.MAP_CONCAT_DIFF_TYPES"));
    }
    let DataType::Map(of) = call.unify(0..call.args.len())? else {
        return Ok(Term::literal(
            firesteel_types::Value::Map([].into()),
            DataType::map(DataType::String, DataType::String, true),
        ));
    };
    let maker = MapMaker::new(call, of.key.clone(), of.value.clone(), of.value_contains_null)?;
    call.with(batch(move |input| maker.make(Lists::stored(&concatenated(input)?), input)).failing())
}

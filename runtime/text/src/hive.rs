//! Hive's delimited text, as its `LazySimpleSerDe` reads and writes it. Each level of nesting has its own separator.

use std::borrow::Cow;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use firesteel_diagnostic::{Result, recurse};
use firesteel_scalars::{Zone, datetime, decimal, number};
use firesteel_types::{DataType, Field, Settings, Value};
use firesteel_vector::{gather, list_array, map_array, struct_array, value_at};

use crate::column::{Spelling, convert};
use crate::{AtomWriter, Datetimes, Options};

/// The separators that Hive gives the levels of nesting unless told otherwise.
const SEPARATORS: [u8; 24] = [1, 2, 3, 4, 5, 6, 7, 8, 11, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 28, 29];

type Cell<'a> = Option<&'a [u8]>;

#[derive(Clone, Debug)]
pub struct Delimited {
    separators: [u8; 24],
    escape: Option<u8>,
    null: Vec<u8>,
    datetimes: Datetimes,
    atoms: AtomWriter,
    zone: Zone,
}

impl Delimited {
    /// `options` are the SerDe's properties.
    pub fn new(options: &Options, settings: &Settings) -> Result<Self> {
        options.refuse_unless_default(&[("serialization.last.column.takes.rest", "false"), ("line.delim", "\n")])?;
        // A delimiter is a byte's number or, failing that, a character.
        let byte = |key| {
            options.get(key).and_then(|text| text.parse::<i8>().map(i8::cast_unsigned).ok().or(text.bytes().next()))
        };
        let mut separators = SEPARATORS;
        let keys =
            [["field.delim", "serialization.format"], ["collection.delim", "colelction.delim"], ["mapkey.delim"; 2]];
        for (separator, [key, older]) in separators.iter_mut().zip(keys) {
            *separator = byte(key).or(byte(older)).unwrap_or(*separator);
        }
        Ok(Self {
            separators,
            escape: byte("escape.delim"),
            null: options.get("serialization.null.format").unwrap_or("\\N").into(),
            datetimes: Datetimes::new(options, settings)?,
            atoms: AtomWriter::new(options, settings)?,
            zone: Zone::of_session(settings)?,
        })
    }

    /// The given `columns` of `records`. Missing fields are null and extra ones are ignored. `report` is told the column,
    /// row and text of each value that does not fit.
    pub fn read<'a>(
        &self,
        records: &[&'a [u8]],
        fields: &[Field],
        columns: &[usize],
        report: &mut dyn FnMut(usize, usize, &'a [u8]),
    ) -> Vec<ArrayRef> {
        let cells = self.cut(records.iter().copied().map(Some), 0, columns.last().map_or(0, |last| last + 1));
        let read = |&column: &usize| {
            let mut misfits = Vec::new();
            let values = self.read_cells(&cells[column], &fields[column].data_type, 1, &mut misfits);
            misfits.into_iter().for_each(|row| report(column, row, cells[column][row].unwrap_or_default()));
            values
        };
        columns.iter().map(read).collect()
    }

    /// The first `width` parts of each of `texts`, by column.
    fn cut<'a>(
        &self,
        texts: impl ExactSizeIterator<Item = Cell<'a>>,
        level: usize,
        width: usize,
    ) -> Vec<Vec<Cell<'a>>> {
        let mut columns = vec![vec![None; texts.len()]; width];
        for (row, text) in texts.enumerate().filter_map(|(row, text)| Some((row, text?))) {
            columns.iter_mut().zip(self.parts(text, level)).for_each(|(column, part)| column[row] = part);
        }
        columns
    }

    fn parts<'a>(&self, text: &'a [u8], level: usize) -> impl Iterator<Item = Cell<'a>> {
        let (separator, mut is_escaped) = (self.separator(level), false);
        let is_separator = move |&byte: &u8| {
            let was_escaped = is_escaped;
            is_escaped = !was_escaped && Some(byte) == self.escape;
            byte == separator && !was_escaped
        };
        text.split(is_separator).map(|part| (part != self.null).then_some(part))
    }

    fn separator(&self, level: usize) -> u8 {
        self.separators[level.min(SEPARATORS.len() - 1)]
    }

    fn read_cells(&self, cells: &[Cell<'_>], data_type: &DataType, level: usize, misfits: &mut Vec<usize>) -> ArrayRef {
        let nulls = || Some(cells.iter().map(Option::is_some).collect::<NullBuffer>());
        let items_of = || {
            let (mut items, mut offsets) = (Vec::new(), vec![0]);
            for cell in cells {
                items.extend(cell.iter().filter(|text| !text.is_empty()).flat_map(|text| self.parts(text, level)));
                offsets.push(items.len() as i32);
            }
            (items, offsets)
        };
        let mut read_items = |items: &[Cell<'_>], of: &DataType, level, offsets: &[i32]| {
            let mut unfit = Vec::new();
            let values = recurse(|| self.read_cells(items, of, level, &mut unfit));
            misfits.extend(unfit.into_iter().map(|item| offsets.partition_point(|&start| start as usize <= item) - 1));
            values
        };
        match data_type {
            DataType::Array(of) => {
                let (items, offsets) = items_of();
                let items = read_items(&items, &of.element, level + 1, &offsets);
                list_array(OffsetBuffer::new(offsets.into()), items, nulls())
            }
            DataType::Map(of) => {
                let (entries, offsets) = items_of();
                let halves = self.halves(&entries, level + 1);
                let keys = read_items(&halves[0], &of.key, level + 2, &offsets);
                let values = read_items(&halves[1], &of.value, level + 2, &offsets);
                let (kept, offsets) = first_of_each_key(&keys, &of.key, &offsets);
                map_array(offsets, gather(&keys, &kept), gather(&values, &kept), nulls())
            }
            DataType::Struct(fields) => {
                let parts = self.cut(cells.iter().copied(), level, fields.len());
                let read = |(cells, field): (&Vec<_>, &Field)| {
                    recurse(|| self.read_cells(cells, &field.data_type, level + 1, misfits))
                };
                struct_array(parts.iter().zip(fields.iter()).map(read).collect(), cells.len(), nulls())
            }
            DataType::String | DataType::Binary => convert(cells, data_type, self, misfits),
            _ => convert(
                &cells.iter().map(|cell| cell.filter(|text| !text.is_empty())).collect::<Vec<_>>(),
                data_type,
                self,
                misfits,
            ),
        }
    }

    /// The keys and the values of map entries. A value runs to the end of its entry.
    fn halves<'a>(&self, entries: &[Cell<'a>], level: usize) -> [Vec<Cell<'a>>; 2] {
        let keys = self.cut(entries.iter().copied(), level, 1).remove(0);
        let value = |(entry, key): (&Cell<'a>, &Cell<'a>)| {
            (*entry)?.get((*key)?.len() + 1..).filter(|value| *value != self.null)
        };
        let values = entries.iter().zip(&keys).map(value).collect();
        [keys, values]
    }

    /// Appends a record without its line end. The columns are flat.
    pub fn write_row(&self, out: &mut Vec<u8>, columns: &[ArrayRef], fields: &[Field], row: usize) {
        self.write_fields(out, columns, fields, row, 0);
    }

    fn write_fields(&self, out: &mut Vec<u8>, columns: &[ArrayRef], fields: &[Field], row: usize, level: usize) {
        for (index, (column, field)) in columns.iter().zip(fields).enumerate() {
            out.extend((index > 0).then_some(self.separator(level)));
            self.write(out, column, row, &field.data_type, level + 1);
        }
    }

    fn write(&self, out: &mut Vec<u8>, array: &dyn Array, row: usize, data_type: &DataType, level: usize) {
        let mut each_item = |offsets: &[i32], write: &dyn Fn(&mut Vec<u8>, usize)| {
            for item in offsets[row]..offsets[row + 1] {
                out.extend((item > offsets[row]).then_some(self.separator(level)));
                recurse(|| write(out, item as usize));
            }
        };
        match data_type {
            _ if array.is_null(row) => out.extend_from_slice(&self.null),
            DataType::Array(of) => {
                let list = array.as_list::<i32>();
                each_item(list.offsets(), &|out, item| self.write(out, list.values(), item, &of.element, level + 1));
            }
            DataType::Map(of) => {
                let map = array.as_map();
                each_item(map.offsets(), &|out, item| {
                    self.write(out, map.keys(), item, &of.key, level + 2);
                    out.push(self.separator(level + 1));
                    self.write(out, map.values(), item, &of.value, level + 2);
                });
            }
            DataType::Struct(fields) => {
                recurse(|| self.write_fields(out, array.as_struct().columns(), fields, row, level))
            }
            DataType::String if let Some(escape) = self.escape => {
                for byte in array.as_string_view().value(row).bytes() {
                    out.extend((byte == escape || self.separators.contains(&byte)).then_some(escape));
                    out.push(byte);
                }
            }
            DataType::Binary => out.extend(BASE64_STANDARD.encode(array.as_binary_view().value(row)).bytes()),
            DataType::Timestamp | DataType::TimestampNtz | DataType::Decimal(_) => {
                match (value_at(array, row, data_type), data_type) {
                    (Value::Decimal(digits), DataType::Decimal(of)) => decimal::write(out, digits, of.scale),
                    (Value::Int(instant), DataType::Timestamp) => datetime::write_timestamp(out, instant, &self.zone),
                    (local, _) => datetime::write_timestamp_ntz(out, local.as_int().unwrap_or_default()),
                }
            }
            _ => self.atoms.write(out, array, row, data_type),
        }
    }
}

/// Hive drops the entries whose keys are null or repeat. Returns the rest, and their offsets.
fn first_of_each_key(
    keys: &ArrayRef,
    key_type: &DataType,
    offsets: &[i32],
) -> (arrow_array::UInt32Array, OffsetBuffer<i32>) {
    let (mut kept, mut seen) = (Vec::new(), foldhash::HashSet::default());
    let count = |entries: &[i32]| {
        seen.clear();
        let is_first =
            |&entry: &u32| keys.is_valid(entry as usize) && seen.insert(value_at(keys, entry as usize, key_type));
        kept.extend((entries[0] as u32..entries[1] as u32).filter(is_first));
        seen.len()
    };
    let offsets = OffsetBuffer::from_lengths(offsets.windows(2).map(count));
    (kept.into(), offsets)
}

impl Spelling for Delimited {
    fn boolean(&self, cell: &[u8]) -> Option<bool> {
        number::parse_boolean(cell).filter(|_| cell.len() > 3)
    }

    fn integer(&self, cell: &[u8]) -> Option<i64> {
        number::parse_long(cell, true).filter(|_| cell.trim_ascii() == cell)
    }

    fn double(&self, cell: &[u8]) -> Option<f64> {
        number::parse_double(cell)
    }

    fn float(&self, cell: &[u8]) -> Option<f32> {
        number::parse_float(cell)
    }

    fn date(&self, cell: &[u8]) -> Option<i32> {
        self.datetimes.date(cell)
    }

    fn timestamp(&self, cell: &[u8]) -> Option<i64> {
        self.datetimes.timestamp(cell)
    }

    fn timestamp_ntz(&self, cell: &[u8]) -> Option<i64> {
        self.datetimes.timestamp_ntz(cell)
    }

    fn text<'a>(&self, cell: &'a [u8]) -> Cow<'a, [u8]> {
        let Some(escape) = self.escape.filter(|escape| cell.contains(escape)) else { return cell.into() };
        let mut bytes = cell.iter().copied();
        std::iter::from_fn(|| bytes.next().map(|byte| if byte == escape { bytes.next().unwrap_or(byte) } else { byte }))
            .collect()
    }

    fn binary<'a>(&self, cell: &'a [u8]) -> Option<Cow<'a, [u8]>> {
        Some(BASE64_STANDARD.decode(cell).map_or(cell.into(), Cow::Owned))
    }
}

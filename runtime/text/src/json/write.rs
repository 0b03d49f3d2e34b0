//! From columns to JSON text.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use base64::Engine;
use firesteel_diagnostic::{Result, recurse};
use firesteel_types::{DataType, Field, Settings};

use crate::{AtomWriter, Options};

#[derive(Clone, Debug)]
pub struct Writer {
    atoms: AtomWriter,
    omits_null_fields: bool,
}

impl Writer {
    pub fn new(options: &Options, settings: &Settings) -> Result<Self> {
        options.refuse_unless_default(&[("pretty", "false"), ("writeNonAsciiCharacterAsCodePoint", "false")])?;
        let by_default = settings.flag("spark.sql.jsonGenerator.ignoreNullFields", true);
        Ok(Self {
            atoms: AtomWriter::new(options, settings)?,
            omits_null_fields: options.flag("ignoreNullFields", by_default)?,
        })
    }

    /// Appends one row of flat `columns` as an object.
    pub fn write_object(&self, out: &mut Vec<u8>, columns: &[ArrayRef], fields: &[Field], row: usize) {
        let members =
            columns.iter().zip(fields).filter(|(column, _)| !(self.omits_null_fields && is_null(column, row)));
        write_list(out, *b"{}", members, |out, (column, field)| {
            write_string(out, field.name.as_bytes());
            out.push(b':');
            self.write(out, column, row, &field.data_type);
        });
    }

    /// Appends one value of a flat column.
    pub fn write(&self, out: &mut Vec<u8>, array: &dyn Array, row: usize, data_type: &DataType) {
        let items = |offsets: &[i32]| offsets[row] as usize..offsets[row + 1] as usize;
        match data_type {
            _ if is_null(array, row) => out.extend_from_slice(b"null"),
            DataType::String => write_string(out, array.as_string_view().value(row).as_bytes()),
            DataType::Binary => {
                write_string(
                    out,
                    base64::prelude::BASE64_STANDARD.encode(array.as_binary_view().value(row)).as_bytes(),
                );
            }
            DataType::Struct(fields) => recurse(|| self.write_object(out, array.as_struct().columns(), fields, row)),
            DataType::Array(of) => {
                let list = array.as_list::<i32>();
                write_list(out, *b"[]", items(list.offsets()), |out, item| {
                    recurse(|| self.write(out, list.values(), item, &of.element))
                });
            }
            DataType::Map(of) => {
                let map = array.as_map();
                write_list(out, *b"{}", items(map.offsets()), |out, item| {
                    self.write_key(out, map.keys(), item, &of.key);
                    out.push(b':');
                    recurse(|| self.write(out, map.values(), item, &of.value));
                });
            }
            _ => {
                let start = out.len();
                self.atoms.write(out, array, row, data_type);
                let is_number = data_type.is_numeric() && out.last().is_some_and(u8::is_ascii_digit);
                if !is_number && *data_type != DataType::Boolean {
                    let text = out.split_off(start);
                    write_string(out, &text);
                }
            }
        }
    }

    /// Spark writes a key in its internal form: a date as a number of days, a struct as a list.
    fn write_key(&self, out: &mut Vec<u8>, keys: &dyn Array, row: usize, data_type: &DataType) {
        let mut key = Vec::new();
        self.write_internal(&mut key, keys, row, data_type);
        write_string(out, &key);
    }

    fn write_internal(&self, out: &mut Vec<u8>, array: &dyn Array, row: usize, data_type: &DataType) {
        match data_type {
            _ if is_null(array, row) => out.extend_from_slice(b"null"),
            DataType::Date | DataType::YearMonthInterval(_) => self.atoms.write(out, array, row, &DataType::Int),
            DataType::Timestamp | DataType::TimestampNtz | DataType::DayTimeInterval(_) => {
                self.atoms.write(out, array, row, &DataType::Long);
            }
            DataType::Struct(fields) => {
                let members = array.as_struct().columns().iter().zip(fields.iter());
                write_list(out, *b"[]", members, |out, (column, field)| {
                    self.write_internal(out, column, row, &field.data_type)
                });
            }
            DataType::Array(of) => {
                let items = array.as_list::<i32>().value(row);
                write_list(out, *b"[]", 0..items.len(), |out, item| {
                    self.write_internal(out, &items, item, &of.element)
                });
            }
            _ => self.atoms.write(out, array, row, data_type),
        }
    }
}

fn is_null(array: &dyn Array, row: usize) -> bool {
    array.is_null(row) || array.data_type().is_null()
}

fn write_list<T>(
    out: &mut Vec<u8>,
    [open, close]: [u8; 2],
    items: impl Iterator<Item = T>,
    mut write: impl FnMut(&mut Vec<u8>, T),
) {
    out.push(open);
    for (index, item) in items.enumerate() {
        out.extend((index > 0).then_some(b','));
        write(out, item);
    }
    out.push(close);
}

/// Appends `text` in quotes, with Jackson's escapes.
pub fn write_string(out: &mut Vec<u8>, mut text: &[u8]) {
    out.push(b'"');
    let is_special = |&byte: &u8| (byte < b' ') | (byte == b'"') | (byte == b'\\');
    // With no early exit, this test of the usual case runs on vectors.
    let has_special = text.iter().fold(false, |found, byte| found | is_special(byte));
    while has_special && let Some(special) = text.iter().position(is_special) {
        out.extend_from_slice(&text[..special]);
        match text[special] {
            0x08 => out.extend_from_slice(b"\\b"),
            0x0c => out.extend_from_slice(b"\\f"),
            b'\n' => out.extend_from_slice(b"\\n"),
            b'\r' => out.extend_from_slice(b"\\r"),
            b'\t' => out.extend_from_slice(b"\\t"),
            control @ ..b' ' => out.extend_from_slice(format!("\\u{control:04X}").as_bytes()),
            other => out.extend_from_slice(&[b'\\', other]),
        }
        text = &text[special + 1..];
    }
    out.extend_from_slice(text);
    out.push(b'"');
}

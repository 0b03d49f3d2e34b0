//! Hive's partition folders, such as `day=2026-01-31/country=FR`.

use std::ffi::OsStr;

use arrow_array::Array;
use firesteel_diagnostic::{Error, Result};
use firesteel_scalars::{Zone, datetime, decimal, number};
use firesteel_text::{AtomWriter, Options, csv};
use firesteel_types::{DataType, Field, Settings, Value};
use firesteel_vector::value_at;

/// Stands for null, and for the empty string.
pub const DEFAULT_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

/// What one folder's name says.
#[derive(Clone, Debug)]
pub(crate) struct Key {
    pub column: String,
    pub text: Option<String>,
}

impl Key {
    pub(crate) fn new(column: &str, text: Option<&str>) -> Self {
        let text = text.filter(|&text| !text.is_empty() && text != DEFAULT_PARTITION);
        Self { column: column.to_owned(), text: text.map(str::to_owned) }
    }

    pub(crate) fn of_folder(name: &OsStr) -> Option<Self> {
        let (column, text) = name.to_str()?.split_once('=').filter(|(column, _)| !column.is_empty())?;
        Some(Self::new(&unescape(column), Some(&unescape(text))))
    }
}

/// Converts between partition values and folder names.
pub(crate) struct Partitioning {
    reader: csv::Reader,
    writer: AtomWriter,
    zone: Zone,
}

impl Partitioning {
    pub(crate) fn new(settings: &Settings) -> Result<Self> {
        let options = Options::default();
        Ok(Self {
            reader: csv::Reader::new(&options, settings)?,
            writer: AtomWriter::new(&options, settings)?,
            zone: Zone::of_session(settings)?,
        })
    }

    pub(crate) fn value(&self, key: &Key, field: &Field) -> Result<Value> {
        let Field { name, data_type, .. } = field;
        if key.column.to_lowercase() != name.to_lowercase() {
            let message = format!("A folder names the partition column `{}` where `{name}` belongs.", key.column);
            return Err(Error::new("CONFLICTING_PARTITION_COLUMN_NAMES", message));
        }
        let Some(text) = &key.text else { return Ok(Value::Null) };
        if *data_type == DataType::String {
            return Ok(text.as_str().into());
        }
        let values = self.reader.read_cells(&[Some(text.as_bytes())], data_type, &mut Vec::new());
        if values.logical_null_count() > 0 {
            let message =
                format!("The folder value '{text}' of partition column `{name}` is not a {}.", data_type.sql());
            return Err(Error::new("INVALID_PARTITION_VALUE", message));
        }
        Ok(value_at(&values, 0, data_type))
    }

    /// The type that Spark gives a partition column that has these values and no declared type.
    pub(crate) fn infer<'a>(&self, keys: impl Iterator<Item = &'a Key>) -> DataType {
        let type_of = |text: &String| match self.reader.type_of(text.as_bytes()) {
            DataType::Boolean => DataType::String,
            DataType::Timestamp if text.as_bytes().get(10) != Some(&b' ') => DataType::String,
            other => other,
        };
        let types = keys.filter_map(|key| key.text.as_ref()).map(type_of);
        types.reduce(|a, b| csv::Reader::common_type(&a, &b)).unwrap_or(DataType::String)
    }

    /// The name of the folder for one row of a flat column.
    pub(crate) fn folder(&self, field: &Field, values: &dyn Array, row: usize) -> String {
        let mut text = Vec::new();
        match (value_at(values, row, &field.data_type), &field.data_type) {
            (Value::Null, _) => {}
            (Value::Int(instant), DataType::Timestamp) => datetime::write_timestamp(&mut text, instant, &self.zone),
            (Value::Int(local), DataType::TimestampNtz) => datetime::write_timestamp_ntz(&mut text, local),
            (Value::Decimal(digits), DataType::Decimal(of)) => decimal::write(&mut text, digits, of.scale),
            (Value::Int(whole), of) if of.is_integral() => number::write_long(&mut text, whole),
            _ => self.writer.write(&mut text, values, row, &field.data_type),
        }
        partition_folder(&field.name, &String::from_utf8_lossy(&text))
    }
}

/// The name of the folder for a value's text, which is empty for null.
pub fn partition_folder(column: &str, text: &str) -> String {
    format!("{}={}", escape(column), if text.is_empty() { DEFAULT_PARTITION.to_owned() } else { escape(text) })
}

fn escape(text: &str) -> String {
    let is_unsafe = |c: char| c.is_ascii_control() || "\"#%'*/:=?\\{[]^".contains(c);
    text.chars().map(|c| if is_unsafe(c) { format!("%{:02X}", u32::from(c)) } else { c.into() }).collect()
}

fn unescape(text: &str) -> String {
    let mut pieces = text.split('%');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| {
        let digits = piece.get(..2).filter(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()));
        match digits.and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => format!("{text}{}{}", char::from(byte), &piece[2..]),
            None => format!("{text}%{piece}"),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_escaped_as_spark_does() {
        assert_eq!(escape("a b:é/%=+"), "a b%3Aé%2F%25%3D+");
        assert_eq!(unescape("a b%3Aé%2F%25%3D+"), "a b:é/%=+");
        assert_eq!(unescape("100%"), "100%");
    }
}

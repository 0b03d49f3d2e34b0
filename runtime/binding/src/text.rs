//! Values as text, in each of the ways that Spark prints them.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::NullBuffer;
use firesteel_scalars::binary::BinaryStyle;
pub use firesteel_scalars::binary::write_hex;
use firesteel_scalars::{Zone, datetime, decimal, interval, number};
use firesteel_types::{CalendarInterval, DataType, Settings, Value};
use firesteel_vector::{Vector, array_of_values};

use crate::lists::Lists;
use crate::rows::Read;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextStyle {
    /// `CAST(x AS STRING)`: `[1, null]`, `{a -> 1}`.
    Cast,
    /// The same with ANSI mode off, when a tiny decimal has an exponent.
    LegacyCast,
    /// A data frame's `show()`: `[1, NULL]`, and bytes in hexadecimal.
    Show,
    /// The `spark-sql` shell: `[1,null]`, `{"a":1}`.
    SparkSql,
}

pub type WriteValue = Box<dyn Fn(usize, &mut Vec<u8>) + Send + Sync>;

/// Writes any row of one column.
pub struct TextWriter {
    nulls: Option<NullBuffer>,
    null: &'static [u8],
    value: WriteValue,
}

impl TextWriter {
    pub fn new(array: &ArrayRef, data_type: &DataType, style: TextStyle, zone: &Zone) -> Self {
        Self::with_binary_style(array, data_type, style, zone, None)
    }

    pub fn with_binary_style(
        array: &ArrayRef,
        data_type: &DataType,
        style: TextStyle,
        zone: &Zone,
        binary: Option<BinaryStyle>,
    ) -> Self {
        let binary =
            binary.unwrap_or(if style == TextStyle::Show { BinaryStyle::HexDiscrete } else { BinaryStyle::Utf8 });
        Self { nulls: array.logical_nulls(), null: b"NULL", value: value_writer(array, data_type, style, zone, binary) }
    }

    fn inside(array: &ArrayRef, data_type: &DataType, style: TextStyle, zone: &Zone, binary: BinaryStyle) -> Self {
        let mut writer = Self::with_binary_style(array, data_type, style, zone, Some(binary));
        if style != TextStyle::Show {
            writer.null = b"null";
        }
        if style == TextStyle::SparkSql && *data_type == DataType::String {
            let bare = writer.value;
            writer.value = Box::new(move |row, out| enclosed(out, b"\"\"", |out| bare(row, out)));
        }
        writer
    }

    pub fn is_null(&self, row: usize) -> bool {
        self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row))
    }

    /// Appends the row's text, which is `NULL` for a null. Only a `BINARY` can give bytes that are not UTF-8.
    #[inline]
    pub fn write(&self, row: usize, out: &mut Vec<u8>) {
        if self.is_null(row) { out.extend_from_slice(self.null) } else { self.write_value(row, out) }
    }

    /// As [`Self::write`], for a row that is known not to be null.
    #[inline]
    pub fn write_value(&self, row: usize, out: &mut Vec<u8>) {
        (self.value)(row, out);
    }

    pub fn text(&self, row: usize) -> String {
        let mut out = Vec::new();
        self.write(row, &mut out);
        String::from_utf8_lossy(&out).into_owned()
    }
}

pub(crate) fn each<T: Read<Column: Send + Sync> + 'static>(
    array: &ArrayRef,
    write: impl for<'a> Fn(&mut Vec<u8>, T::Item<'a>) + Send + Sync + 'static,
) -> WriteValue {
    let column = T::column(&Vector::Flat(array.clone()));
    Box::new(move |row, out| write(out, T::get(&column, row)))
}

fn value_writer(
    array: &ArrayRef,
    data_type: &DataType,
    style: TextStyle,
    zone: &Zone,
    binary: BinaryStyle,
) -> WriteValue {
    let is_shell = style == TextStyle::SparkSql;
    let comma: &[u8] = if is_shell { b"," } else { b", " };
    match *data_type {
        DataType::Null => Box::new(|_, _| {}),
        DataType::Boolean => each::<bool>(array, number::write_boolean),
        DataType::Byte | DataType::Short | DataType::Int | DataType::Long => each::<i64>(array, number::write_long),
        DataType::Float => each::<f64>(array, |out, value| number::write_float(out, value as f32)),
        DataType::Double => each::<f64>(array, number::write_double),
        DataType::Decimal(of) if style == TextStyle::LegacyCast => {
            each::<i128>(array, move |out, digits| decimal::write_scientific(out, digits, of.scale))
        }
        DataType::Decimal(of) => each::<i128>(array, move |out, digits| decimal::write(out, digits, of.scale)),
        DataType::Binary => each::<&[u8]>(array, move |out, bytes| binary.write(out, bytes)),
        DataType::String => each::<&[u8]>(array, |out, text| out.extend_from_slice(text)),
        DataType::Date if is_shell => {
            each::<i32>(array, |out, days| by_era(out, days, |out| datetime::write_date(out, days)))
        }
        DataType::Date => each::<i32>(array, datetime::write_date),
        DataType::Timestamp => {
            let zone = zone.clone();
            each::<i64>(array, move |out, instant| {
                let write = |out: &mut Vec<u8>| datetime::write_timestamp(out, instant, &zone);
                if is_shell { by_era(out, zone.day_and_time(instant).0, write) } else { write(out) }
            })
        }
        DataType::Time => each::<i64>(array, datetime::write_time),
        DataType::Variant => {
            let zone = zone.clone();
            each::<&[u8]>(array, move |out, variant| crate::variant::write_json(out, variant, &zone))
        }
        DataType::TimestampNtz => each::<i64>(array, datetime::write_timestamp_ntz),
        DataType::YearMonthInterval(_) if is_shell => each::<i32>(array, interval::write_hive_year_month),
        DataType::DayTimeInterval(_) if is_shell => each::<i64>(array, interval::write_hive_day_time),
        DataType::YearMonthInterval(units) | DataType::DayTimeInterval(units) => {
            each::<i64>(array, move |out, value| interval::write_ansi(out, value, units))
        }
        DataType::CalendarInterval => each::<CalendarInterval>(array, interval::write_calendar),
        DataType::Array(ref of) => {
            let lists = Lists::live(array);
            let elements = TextWriter::inside(&lists.elements, &of.element, style, zone, binary);
            Box::new(move |row, out| {
                enclosed(out, b"[]", |out| separated(out, comma, lists.range(row), |out, at| elements.write(at, out)));
            })
        }
        DataType::Map(ref of) => {
            let lists = Lists::live(array);
            let keys = TextWriter::inside(&lists.elements, &of.key, style, zone, binary);
            let values =
                TextWriter::inside(lists.values.as_ref().unwrap_or(&lists.elements), &of.value, style, zone, binary);
            let entry = move |out: &mut Vec<u8>, at: usize| {
                keys.write(at, out);
                out.extend_from_slice(if is_shell { b":" } else { b" -> " });
                values.write(at, out);
            };
            Box::new(move |row, out| {
                enclosed(out, b"{}", |out| {
                    if is_shell {
                        write_sorted(out, lists.range(row), &entry)
                    } else {
                        separated(out, comma, lists.range(row), &entry)
                    }
                });
            })
        }
        DataType::Struct(ref fields) => {
            let field = |(field, column): (&firesteel_types::Field, &ArrayRef)| {
                let label = if is_shell { format!("\"{}\":", field.name) } else { String::new() };
                (label, TextWriter::inside(column, &field.data_type, style, zone, binary))
            };
            let fields: Vec<_> = fields.iter().zip(array.as_struct().columns()).map(field).collect();
            Box::new(move |row, out| {
                enclosed(out, b"{}", |out| {
                    separated(out, comma, &fields, |out, (label, writer)| {
                        out.extend_from_slice(label.as_bytes());
                        writer.write(row, out);
                    });
                });
            })
        }
    }
}

/// The shell prints through `java.sql.Date`, which has no sign for a year, and counts those before 1 back from 1 BC.
fn by_era(out: &mut Vec<u8>, days: i32, write: impl FnOnce(&mut Vec<u8>)) {
    let (start, year) = (out.len(), firesteel_scalars::civil::Date::from_days(days).year);
    write(out);
    if !(1..=9999).contains(&year) {
        let end = start + 1 + out[start + 1..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        out.splice(start..end, format!("{:04}", if year < 1 { 1 - year } else { year }).into_bytes());
    }
}

/// The shell sorts a map's entries by their text.
fn write_sorted(out: &mut Vec<u8>, entries: std::ops::Range<usize>, write: &impl Fn(&mut Vec<u8>, usize)) {
    let text = |at| {
        let mut text = Vec::new();
        write(&mut text, at);
        text
    };
    let mut texts: Vec<_> = entries.map(text).collect();
    texts.sort();
    out.extend(texts.join(&b','));
}

pub fn enclosed<T>(out: &mut Vec<u8>, [open, close]: &[u8; 2], inside: impl FnOnce(&mut Vec<u8>) -> T) -> T {
    out.push(*open);
    let result = inside(out);
    out.push(*close);
    result
}

pub fn separated<T>(
    out: &mut Vec<u8>,
    separator: &[u8],
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(&mut Vec<u8>, T),
) {
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.extend_from_slice(separator);
        }
        write(out, item);
    }
}

/// A literal as it appears in the name of a result column.
pub fn literal_name(value: &Value, data_type: &DataType, settings: &Settings) -> String {
    match value {
        Value::Null => "NULL".into(),
        _ if data_type.is_numeric() || *data_type == DataType::String => plain_text(value, data_type, &Zone::UTC),
        _ => literal_sql(value, data_type, settings),
    }
}

/// A literal as SQL that gives the same value and type.
pub fn literal_sql(value: &Value, data_type: &DataType, settings: &Settings) -> String {
    let needs_zone = data_type.contains(&|part| *part == DataType::Timestamp);
    let zone = needs_zone.then(|| Zone::of_session(settings).ok()).flatten();
    literal_sql_in(value, data_type, &zone.unwrap_or(Zone::UTC))
}

pub(crate) fn literal_sql_in(value: &Value, data_type: &DataType, zone: &Zone) -> String {
    let text = || plain_text(value, data_type, zone);
    let list = |items: &mut dyn Iterator<Item = String>| items.collect::<Vec<_>>().join(", ");
    match (value, data_type) {
        (Value::Null, DataType::Null) => "NULL".into(),
        (Value::Null, _) => format!("CAST(NULL AS {})", data_type.sql()),
        (Value::String(text), _) => quoted(text),
        (_, DataType::Variant) => format!("PARSE_JSON({})", quoted(&text())),
        (_, DataType::Time) => format!("TIME '{}'", text()),
        (Value::Binary(bytes), _) => {
            let mut hex = Vec::new();
            write_hex(&mut hex, bytes, true);
            format!("X'{}'", hex.escape_ascii())
        }
        (Value::Array(items), DataType::Array(of)) => {
            format!("ARRAY({})", list(&mut items.iter().map(|item| literal_sql_in(item, &of.element, zone))))
        }
        (Value::Map(entries), DataType::Map(of)) => {
            let parts = entries.iter().flat_map(|(key, value)| [(key, &of.key), (value, &of.value)]);
            format!("MAP({})", list(&mut parts.map(|(part, of)| literal_sql_in(part, of, zone))))
        }
        (Value::Struct(values), DataType::Struct(fields)) => {
            let parts = fields.iter().zip(values.iter());
            let mut parts =
                parts.flat_map(|(field, value)| [quoted(&field.name), literal_sql_in(value, &field.data_type, zone)]);
            format!("NAMED_STRUCT({})", list(&mut parts))
        }
        (Value::Float(number), _) if !number.is_finite() || *data_type == DataType::Float => {
            format!("CAST('{}' AS {})", text(), data_type.sql())
        }
        (_, DataType::Byte) => text() + "Y",
        (_, DataType::Short) => text() + "S",
        (_, DataType::Long) => text() + "L",
        (_, DataType::Double) => text() + "D",
        (_, DataType::Decimal(_)) => text() + "BD",
        (_, DataType::Date | DataType::Timestamp | DataType::TimestampNtz | DataType::CalendarInterval) => {
            format!("{} '{}'", data_type.sql(), text())
        }
        _ => text(),
    }
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'"))
}

fn plain_text(value: &Value, data_type: &DataType, zone: &Zone) -> String {
    TextWriter::new(&array_of_values(&[value], data_type), data_type, TextStyle::LegacyCast, zone).text(0)
}

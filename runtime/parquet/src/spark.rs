//! What Spark notes in a footer: the types that Parquet lacks, and whether dates are in the old calendar.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int32Type, Int64Type};
use arrow_array::{Array, ArrayRef};
use firesteel_scalars::{Zone, hybrid};
use firesteel_text::schema;
use firesteel_types::{DataType, Field, Fields, Settings};
use firesteel_vector::{list_array, map_array, struct_array};
use parquet::basic::Type as Physical;
use parquet::file::metadata::{FileMetaData, KeyValue};

const SCHEMA_KEY: &str = "org.apache.spark.sql.parquet.row.metadata";

fn note<'a>(footer: &'a FileMetaData, key: &str) -> Option<&'a str> {
    let entry = footer.key_value_metadata()?.iter().find(|entry| entry.key == key)?;
    Some(entry.value.as_deref().unwrap_or_default())
}

pub(crate) fn schema_note(fields: &[Field]) -> KeyValue {
    KeyValue::new(SCHEMA_KEY.into(), schema::to_json(&DataType::Struct(fields.into()).as_nullable()).to_string())
}

pub(crate) fn noted_fields(footer: &FileMetaData) -> Option<Fields> {
    match schema::from_json(&serde_json::from_str(note(footer, SCHEMA_KEY)?).ok()?)?.as_nullable() {
        DataType::Struct(fields) => Some(fields),
        _ => None,
    }
}

/// The zones in which a file's dates and timestamps are to be rebased, if they are.
#[derive(Debug)]
pub(crate) struct Calendar {
    dates: Option<Zone>,
    timestamps: Option<Zone>,
}

impl Calendar {
    /// Spark 2 wrote the old calendar, and later ones note it when they do. INT96 changed over a version later.
    pub(crate) fn of(footer: &FileMetaData) -> Self {
        let zone_if_old = |since: &str, marker: &str| {
            let is_old = note(footer, "org.apache.spark.version")? < since || note(footer, marker).is_some();
            let noted = note(footer, "org.apache.spark.timeZone").and_then(Zone::find);
            is_old.then(|| noted.or_else(|| Zone::of_session(&Settings::default()).ok()))?
        };
        let dates = zone_if_old("3.0.0", "org.apache.spark.legacyDateTime");
        let has_int96 = footer.schema_descr().columns().iter().any(|leaf| leaf.physical_type() == Physical::INT96);
        Self {
            timestamps: if has_int96 { zone_if_old("3.1.0", "org.apache.spark.legacyINT96") } else { dates.clone() },
            dates,
        }
    }

    pub(crate) fn rebase(&self, values: ArrayRef, data_type: &DataType) -> ArrayRef {
        match (data_type, &self.dates, &self.timestamps) {
            (_, None, None) => values,
            (DataType::Date, Some(_), _) => {
                Arc::new(values.as_primitive::<Int32Type>().unary::<_, Int32Type>(hybrid::rebase_days))
            }
            (DataType::Timestamp, _, Some(zone)) => Arc::new(
                values
                    .as_primitive::<Int64Type>()
                    .unary::<_, Int64Type>(|instant| hybrid::rebase_instant(instant, zone)),
            ),
            (DataType::Array(of), ..) => {
                let list = values.as_list::<i32>();
                list_array(
                    list.offsets().clone(),
                    self.rebase(list.values().clone(), &of.element),
                    list.nulls().cloned(),
                )
            }
            (DataType::Map(of), ..) => {
                let map = values.as_map();
                let (keys, items) =
                    (self.rebase(map.keys().clone(), &of.key), self.rebase(map.values().clone(), &of.value));
                map_array(map.offsets().clone(), keys, items, map.nulls().cloned())
            }
            (DataType::Struct(fields), ..) => {
                let columns = values.as_struct().columns().iter().zip(fields.iter());
                let columns = columns.map(|(column, field)| self.rebase(column.clone(), &field.data_type));
                struct_array(columns.collect(), values.len(), values.nulls().cloned())
            }
            _ => values,
        }
    }
}

//! The names and types of a CSV file's columns, when none are declared.

use std::collections::HashMap;

use firesteel_scalars::decimal;
use firesteel_types::DataType;

use super::{Reader, Records};
use crate::column::Spelling;

/// Names from the first record. Spark numbers the columns whose names are missing or repeated.
pub fn column_names(records: &Records<'_>, has_header: bool) -> Vec<String> {
    let written = |column| {
        records.field(0, column).filter(|_| has_header).map_or("".into(), |(name, _)| String::from_utf8_lossy(name))
    };
    let names: Vec<_> = (0..records.width(0)).map(written).collect();
    let mut uses = HashMap::<_, usize>::new();
    names.iter().for_each(|name| *uses.entry(name.to_lowercase()).or_default() += 1);
    let name = |(column, name): (usize, &str)| match name {
        "" => format!("_c{column}"),
        _ if uses[&name.to_lowercase()] > 1 => format!("{name}{column}"),
        _ => name.to_owned(),
    };
    names.iter().map(AsRef::as_ref).enumerate().map(name).collect()
}

impl Reader {
    /// Widens `types`, which start as `Null`, until they hold the records' values.
    pub fn widen(&self, records: &Records<'_>, types: &mut [DataType]) {
        for (column, so_far) in types.iter_mut().enumerate() {
            for cell in (0..records.len()).filter_map(|record| self.cell(records, record, column)) {
                match so_far {
                    DataType::String => break,
                    DataType::Double if self.double(cell).is_some() => {}
                    DataType::Date if self.datetimes.is_exactly_date(cell) => {}
                    _ => *so_far = Self::common_type(so_far, &self.type_of(cell)),
                }
            }
        }
    }

    /// The narrowest type that inference would give one value.
    pub fn type_of(&self, cell: &[u8]) -> DataType {
        if let Some(integer) = self.integer(cell) {
            return if i32::try_from(integer).is_ok() { DataType::Int } else { DataType::Long };
        }
        let digits = cell.strip_prefix(b"-").unwrap_or(cell);
        if digits.iter().all(u8::is_ascii_digit)
            && let Ok((_, exact)) = decimal::parse_exact(cell)
        {
            DataType::Decimal(exact)
        } else if self.double(cell).is_some() {
            DataType::Double
        } else if self.prefers_date && self.datetimes.is_exactly_date(cell) {
            DataType::Date
        } else if self.timestamp(cell).is_some() {
            DataType::Timestamp
        } else if self.boolean(cell).is_some() {
            DataType::Boolean
        } else {
            DataType::String
        }
    }

    /// The inferred type of a column whose parts have these two.
    pub fn common_type(a: &DataType, b: &DataType) -> DataType {
        use DataType::*;
        match (a, b) {
            _ if a == b => a.clone(),
            (Null, other) | (other, Null) => other.clone(),
            (Int | Long, Int | Long) => Long,
            (Double, other) | (other, Double) if other.is_numeric() => Double,
            (Decimal(a), Decimal(b)) => DataType::decimal(a.precision.max(b.precision), 0),
            (Decimal(wide), Int) | (Int, Decimal(wide)) => Decimal(*wide),
            (Decimal(wide), Long) | (Long, Decimal(wide)) => DataType::decimal(wide.precision.max(20), 0),
            (Date | Timestamp, Date | Timestamp) => Timestamp,
            _ => String,
        }
    }
}

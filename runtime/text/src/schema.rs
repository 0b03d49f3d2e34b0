//! Types in the JSON form that Spark keeps in Parquet footers and catalogs.

use firesteel_types::IntervalUnit::{Day, Hour, Minute, Month, Second, Year};
use firesteel_types::{DataType, DecimalType, Field, IntervalUnits};
use serde_json::{Value, json};

pub fn to_json(data_type: &DataType) -> Value {
    match data_type {
        DataType::Array(of) => {
            json!({"type": "array", "elementType": to_json(&of.element), "containsNull": of.contains_null})
        }
        DataType::Map(of) => {
            json!({"type": "map", "keyType": to_json(&of.key), "valueType": to_json(&of.value), "valueContainsNull": of.value_contains_null})
        }
        DataType::Struct(fields) => {
            let field = |field: &Field| json!({"name": *field.name, "type": to_json(&field.data_type), "nullable": field.nullable, "metadata": {}});
            json!({"type": "struct", "fields": fields.iter().map(field).collect::<Value>()})
        }
        atomic => atomic_name(atomic).into(),
    }
}

pub fn from_json(json: &Value) -> Option<DataType> {
    if let Some(name) = json.as_str() {
        return atomic_named(name);
    }
    let flag = |key: &str| json[key].as_bool();
    match json["type"].as_str()? {
        "array" => Some(DataType::array(from_json(&json["elementType"])?, flag("containsNull")?)),
        "map" => Some(DataType::map(
            from_json(&json["keyType"])?,
            from_json(&json["valueType"])?,
            flag("valueContainsNull")?,
        )),
        "struct" => {
            let field = |field: &Value| {
                Some(Field::new(field["name"].as_str()?, from_json(&field["type"])?, field["nullable"].as_bool()?))
            };
            json["fields"].as_array()?.iter().map(field).collect::<Option<_>>().map(DataType::Struct)
        }
        _ => None,
    }
}

fn atomic_name(data_type: &DataType) -> String {
    match data_type {
        DataType::Byte => "byte".into(),
        DataType::Short => "short".into(),
        DataType::Int => "integer".into(),
        DataType::Long => "long".into(),
        other => other.to_string(),
    }
}

pub fn atomic_named(name: &str) -> Option<DataType> {
    use DataType::*;
    if let Some(digits) = name.strip_prefix("decimal(") {
        let (precision, scale) = digits.strip_suffix(')')?.split_once(',')?;
        let (precision, scale) = (precision.parse().ok()?, scale.trim().parse().ok()?);
        return (scale <= precision && precision <= DecimalType::MAX_PRECISION)
            .then_some(DataType::decimal(precision, scale));
    }
    if let Some(units) = name.strip_prefix("interval ") {
        let unit = |name| [Year, Month, Day, Hour, Minute, Second].into_iter().find(|unit| unit.name() == name);
        let (start, end) = units.split_once(" to ").unwrap_or((units, units));
        let units = IntervalUnits { start: unit(start)?, end: unit(end)? };
        return Some(if units.start <= Month { YearMonthInterval(units) } else { DayTimeInterval(units) });
    }
    let plain = [
        Null,
        Boolean,
        Byte,
        Short,
        Int,
        Long,
        Float,
        Double,
        String,
        Binary,
        Date,
        Timestamp,
        TimestampNtz,
        CalendarInterval,
    ];
    plain.into_iter().find(|candidate| atomic_name(candidate) == name)
}

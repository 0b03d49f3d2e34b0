//! Signatures, written as the manual prints them: `lpad(text: string, length: int, pad: string = ' ') -> string`.
//!
//! - Names are parted by ` or `, and the types that a parameter takes by `|`. An argument of another type is cast to the
//!   first that it can be, unless the types follow `exactly`. After `const`, the argument must be a constant.
//! - `name?:` may be left out, and `name...:` takes any number of arguments.
//! - The result is a type, or the name of the parameter whose type it has. Without one, the binder decides.

use firesteel_types::{DataType, Value};

use crate::cast::can_store;
use crate::coercion::{as_decimal, is_atomic};

#[derive(Clone, Copy, Debug)]
pub struct Signature(pub &'static str);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Parameter {
    pub name: &'static str,
    pub types: &'static str,
    pub default: Option<&'static str>,
    pub is_optional: bool,
    pub is_repeated: bool,
    pub is_constant: bool,
    is_exact: bool,
}

impl Signature {
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        self.0.split('(').next().unwrap_or_default().split(" or ")
    }

    pub(crate) fn result(self) -> Option<&'static str> {
        self.0.split_once(") -> ").map(|(_, result)| result)
    }

    pub(crate) fn parameters(self) -> Vec<Parameter> {
        let head = self.0.split_once(") -> ").map_or(&self.0[..self.0.len() - 1], |(head, _)| head);
        let list = head.split_once('(').map_or("", |(_, list)| list);
        list.split(", ").filter_map(Parameter::parse).collect()
    }
}

impl Parameter {
    fn parse(text: &'static str) -> Option<Self> {
        let (name, rest) = text.split_once(": ")?;
        let (types, default) = rest.split_once(" = ").map_or((rest, None), |(types, default)| (types, Some(default)));
        Some(Self {
            name: name.trim_end_matches(['?', '.']),
            types: types.trim_start_matches("const ").trim_start_matches("exactly "),
            default,
            is_optional: default.is_some() || name.ends_with(['?', '.']),
            is_repeated: name.ends_with("..."),
            is_constant: types.starts_with("const "),
            is_exact: types.contains("exactly "),
        })
    }

    pub fn accepts(&self, given: &DataType) -> bool {
        self.types.split('|').any(|wanted| accepts(wanted, given))
    }

    /// The type that an argument of type `given` is cast to.
    pub fn target(&self, given: &DataType, ansi: bool) -> Option<DataType> {
        if self.accepts(given) {
            return Some(given.clone());
        }
        let is_empty_array = matches!(given, DataType::Array(array) if array.element == DataType::Null);
        let may_cast = !self.is_exact || *given == DataType::Null || is_empty_array;
        self.types.split('|').filter(|_| may_cast).find_map(|wanted| implicit_target(wanted, given, ansi))
    }

    pub fn default_value(&self) -> Option<(Value, DataType)> {
        let text = self.default?;
        Some(match text {
            "NULL" => (Value::Null, DataType::Null),
            "true" | "false" => (Value::Boolean(text == "true"), DataType::Boolean),
            _ if text.starts_with('\'') => (text[1..text.len() - 1].into(), DataType::String),
            _ => crate::number_literal(text).ok()?,
        })
    }
}

fn accepts(wanted: &str, given: &DataType) -> bool {
    match (wanted, given) {
        ("any" | "lambda", _)
        | ("decimal", DataType::Decimal(_))
        | ("year_month", DataType::YearMonthInterval(_))
        | ("day_time", DataType::DayTimeInterval(_))
        | ("array", DataType::Array(_))
        | ("map", DataType::Map(_))
        | ("struct", DataType::Struct(_)) => true,
        ("numeric", _) => given.is_numeric(),
        ("integral", _) => given.is_integral(),
        _ => match (element_of(wanted), given) {
            (Some(element), DataType::Array(array)) => accepts(element, &array.element),
            _ => named_type(wanted).is_some_and(|wanted| wanted == *given),
        },
    }
}

fn element_of(wanted: &str) -> Option<&str> {
    wanted.strip_prefix("array<")?.strip_suffix('>')
}

fn implicit_target(wanted: &str, given: &DataType, ansi: bool) -> Option<DataType> {
    use DataType::{Array, Binary, Double, Int, Null, String};
    match (wanted, given) {
        ("numeric", Null | String) => return Some(Double),
        ("integral", Null) => return Some(Int),
        ("decimal", Null | String) => return Some(DataType::decimal(38, 18)),
        ("decimal", _) => return as_decimal(given).map(DataType::Decimal),
        ("year_month", Null) => return Some(DataType::YEAR_TO_MONTH),
        ("day_time", Null) => return Some(DataType::DAY_TO_SECOND),
        ("array", Null) => return Some(DataType::array(Null, true)),
        ("map", Null) => return Some(DataType::map(Null, Null, true)),
        _ => {}
    }
    if let Some(element) = element_of(wanted) {
        let given = match given {
            Array(array) => &array.element,
            Null => &Null,
            _ => return None,
        };
        return Some(DataType::array(implicit_target(element, given, ansi)?, true));
    }
    let to = named_type(wanted)?;
    let allowed = match given {
        String if ansi => is_atomic(&to),
        String => to.is_numeric() || to.is_datetime() || to == Binary,
        _ => can_store(given, &to) && (ansi || *given != DataType::CalendarInterval),
    };
    allowed.then_some(to)
}

/// The one type that `name` stands for. Where it stands for many, as `year_month` does, the widest.
pub(crate) fn named_type(name: &str) -> Option<DataType> {
    Some(match name {
        "void" => DataType::Null,
        "boolean" => DataType::Boolean,
        "tinyint" => DataType::Byte,
        "smallint" => DataType::Short,
        "int" => DataType::Int,
        "bigint" => DataType::Long,
        "float" => DataType::Float,
        "double" => DataType::Double,
        "string" => DataType::String,
        "binary" => DataType::Binary,
        "date" => DataType::Date,
        "timestamp" => DataType::Timestamp,
        "timestamp_ntz" => DataType::TimestampNtz,
        "interval" => DataType::CalendarInterval,
        "time" => DataType::Time,
        "variant" => DataType::Variant,
        "interval year to month" => DataType::YEAR_TO_MONTH,
        "interval day to second" => DataType::DAY_TO_SECOND,
        _ => match element_of(name) {
            Some(element) => DataType::array(named_type(element)?, true),
            None => {
                let (precision, scale) = name.strip_prefix("decimal(")?.strip_suffix(')')?.split_once(',')?;
                DataType::decimal(precision.parse().ok()?, scale.parse().ok()?)
            }
        },
    })
}

impl std::fmt::Display for Signature {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.0)
    }
}

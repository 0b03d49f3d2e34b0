//! The type of JSON values, when none is declared.

use std::collections::BTreeMap;

use firesteel_diagnostic::recurse;
use firesteel_scalars::decimal;
use firesteel_types::{DataType, DecimalType, Field};

use super::Reader;
use super::syntax::{Kind, elements, kind, members, unquote};
use crate::column::Spelling;

/// What the values seen so far have in common.
#[derive(Clone, Debug, Default)]
pub enum Shape {
    #[default]
    Unknown,
    Atom(DataType),
    Array(Box<Shape>),
    Object(BTreeMap<Vec<u8>, Shape>),
}

impl Shape {
    /// Widens the shape to hold `value`, which must be well formed.
    pub fn add(&mut self, value: &[u8], reader: &Reader) {
        match (kind(value), &mut *self) {
            (Kind::Null, _) | (_, Self::Atom(DataType::String)) => {}
            (Kind::String, _) if value.len() == 2 => {}
            (Kind::Array, Self::Array(element)) => drop(recurse(|| elements(value, |item| element.add(item, reader)))),
            (Kind::Object, Self::Object(fields)) => drop(recurse(|| {
                members(value, |key, item| match fields.get_mut(&*unquote(key)) {
                    Some(field) => field.add(item, reader),
                    None => fields.entry(unquote(key).into_owned()).or_default().add(item, reader),
                })
            })),
            (container @ (Kind::Array | Kind::Object), Self::Unknown) => {
                *self =
                    if container == Kind::Array { Self::Array(Box::default()) } else { Self::Object(BTreeMap::new()) };
                self.add(value, reader);
            }
            _ => self.merge(Self::Atom(atom_type(value, reader))),
        }
    }

    pub fn merge(&mut self, other: Self) {
        match (&mut *self, other) {
            (_, Self::Unknown) => {}
            (Self::Unknown, other) => *self = other,
            (Self::Atom(mine), Self::Atom(other)) => *mine = common_type(mine, &other),
            (Self::Array(mine), Self::Array(other)) => recurse(|| mine.merge(*other)),
            (Self::Object(mine), Self::Object(other)) => {
                other.into_iter().for_each(|(key, shape)| recurse(|| mine.entry(key).or_default().merge(shape)));
            }
            _ => *self = Self::Atom(DataType::String),
        }
    }

    /// Fields are sorted by name. `None` for an object without fields, which Spark leaves out.
    pub fn data_type(&self) -> Option<DataType> {
        recurse(|| match self {
            Self::Unknown => Some(DataType::String),
            Self::Atom(atom) => Some(atom.clone()),
            Self::Array(element) => Some(DataType::array(element.data_type()?, true)),
            Self::Object(shapes) => {
                let field = |(name, shape): (&Vec<u8>, &Self)| {
                    Some(Field::new(String::from_utf8_lossy(name), shape.data_type()?, true))
                };
                let fields: Vec<_> = shapes.iter().filter_map(field).collect();
                (!fields.is_empty()).then(|| DataType::Struct(fields.into()))
            }
        })
    }
}

fn atom_type(value: &[u8], reader: &Reader) -> DataType {
    let exact = |text: &[u8]| decimal::parse_exact(text).ok().map(|(_, exact)| DataType::Decimal(exact));
    match kind(value) {
        Kind::String
            if reader.prefers_decimal
                && let Some(exact) = exact(&unquote(value)) =>
        {
            exact
        }
        Kind::String if reader.infers_timestamp && reader.timestamp(value).is_some() => DataType::Timestamp,
        _ if reader.primitives_as_string => DataType::String,
        Kind::Boolean => DataType::Boolean,
        Kind::Number if reader.integer(value).is_some() => DataType::Long,
        Kind::Number if reader.prefers_decimal || value[1..].iter().all(u8::is_ascii_digit) => {
            exact(value).unwrap_or(DataType::Double)
        }
        Kind::Number => DataType::Double,
        _ => DataType::String,
    }
}

fn common_type(a: &DataType, b: &DataType) -> DataType {
    let exact = |data_type: &DataType| match *data_type {
        DataType::Long => Some(DecimalType { precision: 20, scale: 0 }),
        DataType::Decimal(exact) => Some(exact),
        _ => None,
    };
    if a == b {
        return a.clone();
    }
    if let (Some(a), Some(b)) = (exact(a), exact(b)) {
        let scale = a.scale.max(b.scale);
        let precision = (a.precision - a.scale).max(b.precision - b.scale) + scale;
        if precision <= DecimalType::MAX_PRECISION {
            return DataType::decimal(precision, scale);
        }
    }
    if a.is_numeric() && b.is_numeric() { DataType::Double } else { DataType::String }
}

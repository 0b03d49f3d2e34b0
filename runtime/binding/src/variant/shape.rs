//! What some variants have in common, as `schema_of_variant` tells it.

use std::collections::BTreeMap;
use std::fmt;

use firesteel_diagnostic::recurse;
use firesteel_types::{DataType, Field, Settings};

use super::Variant;
use crate::coercion::common_type_without_strings;

#[derive(Clone, Debug)]
pub enum Shape {
    /// `VARIANT` where the values have nothing in common.
    Atom(DataType),
    Array(Box<Shape>),
    Object(BTreeMap<String, Shape>),
}

impl Default for Shape {
    fn default() -> Self {
        Self::Atom(DataType::Null)
    }
}

impl Shape {
    /// Widens the shape to hold one more variant.
    pub fn add(&mut self, variant: &[u8]) {
        match (Variant::read(variant), &mut *self) {
            (Variant::Null, _) => {}
            (Variant::Array(elements), Self::Array(shape)) => {
                elements.for_each(|element| recurse(|| shape.add(element)))
            }
            (Variant::Object(parts), Self::Object(shapes)) => {
                parts.members().for_each(|(key, value)| {
                    recurse(|| shapes.entry(String::from_utf8_lossy(key).into()).or_default().add(value))
                });
            }
            (nested @ (Variant::Array(_) | Variant::Object(_)), Self::Atom(DataType::Null)) => {
                *self = if let Variant::Array(_) = nested {
                    Self::Array(Box::default())
                } else {
                    Self::Object(BTreeMap::new())
                };
                self.add(variant);
            }
            (value, shape) => {
                let types = if let Self::Atom(known) = shape {
                    value.atomic_type().map(|new| [known.clone(), new])
                } else {
                    None
                };
                let common = types.and_then(|types| common_type_without_strings(&types, &Settings::default()));
                *shape = Self::Atom(common.unwrap_or(DataType::Variant));
            }
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        recurse(|| match self {
            Self::Atom(data_type) => f.write_str(&data_type.sql()),
            Self::Array(element) => write!(f, "ARRAY<{element}>"),
            Self::Object(shapes) => {
                let members: Vec<_> =
                    shapes.iter().map(|(key, shape)| format!("{}: {shape}", Field::quoted(key))).collect();
                write!(f, "OBJECT<{}>", members.join(", "))
            }
        })
    }
}

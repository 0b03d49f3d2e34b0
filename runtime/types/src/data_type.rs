//! SQL types.

use std::fmt;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum DataType {
    /// The type of a bare `NULL`, which Spark calls `void`.
    Null,
    Boolean,
    Byte,
    Short,
    Int,
    Long,
    Float,
    Double,
    Decimal(DecimalType),
    String,
    Binary,
    /// Days since 1970-01-01.
    Date,
    /// An instant, in microseconds since the epoch, shown in the session's time zone.
    Timestamp,
    /// A wall-clock time, in microseconds since 1970-01-01 00:00.
    TimestampNtz,
    /// Microseconds since midnight. Spark 4.1 has this type switched off, but for literals on their way into a cast.
    Time,
    /// A number of months.
    YearMonthInterval(IntervalUnits),
    /// A number of microseconds.
    DayTimeInterval(IntervalUnits),
    CalendarInterval,
    /// A JSON-like value that carries its own type.
    Variant,
    Array(Arc<ArrayType>),
    Map(Arc<MapType>),
    Struct(Fields),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DecimalType {
    pub precision: u8,
    pub scale: u8,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ArrayType {
    pub element: DataType,
    pub contains_null: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MapType {
    pub key: DataType,
    pub value: DataType,
    pub value_contains_null: bool,
}

/// A field of a struct, or a column of a table.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub name: Arc<str>,
    pub data_type: DataType,
    pub nullable: bool,
}

pub type Fields = Arc<[Field]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum IntervalUnit {
    Year,
    Month,
    Day,
    Hour,
    Minute,
    Second,
}

/// The units that an interval type spans, as in `DAY TO SECOND`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IntervalUnits {
    pub start: IntervalUnit,
    pub end: IntervalUnit,
}

impl DataType {
    pub const YEAR_TO_MONTH: Self =
        Self::YearMonthInterval(IntervalUnits { start: IntervalUnit::Year, end: IntervalUnit::Month });
    pub const DAY_TO_SECOND: Self =
        Self::DayTimeInterval(IntervalUnits { start: IntervalUnit::Day, end: IntervalUnit::Second });

    pub const fn decimal(precision: u8, scale: u8) -> Self {
        Self::Decimal(DecimalType { precision, scale })
    }

    pub fn array(element: Self, contains_null: bool) -> Self {
        Self::Array(Arc::new(ArrayType { element, contains_null }))
    }

    pub fn map(key: Self, value: Self, value_contains_null: bool) -> Self {
        Self::Map(Arc::new(MapType { key, value, value_contains_null }))
    }

    pub fn is_integral(&self) -> bool {
        matches!(self, Self::Byte | Self::Short | Self::Int | Self::Long)
    }

    pub fn is_floating(&self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    pub fn is_numeric(&self) -> bool {
        self.is_integral() || self.is_floating() || matches!(self, Self::Decimal(_))
    }

    pub fn is_datetime(&self) -> bool {
        matches!(self, Self::Date | Self::Timestamp | Self::TimestampNtz)
    }

    pub fn is_nested(&self) -> bool {
        matches!(self, Self::Array(_) | Self::Map(_) | Self::Struct(_))
    }

    /// Whether values can be sorted, and compared with `<` and `=`.
    pub fn is_orderable(&self) -> bool {
        !self.contains(&|part| matches!(part, Self::Map(_) | Self::CalendarInterval | Self::Variant))
    }

    /// Whether this type, or any nested in it, passes `test`.
    pub fn contains(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Array(array) => array.element.contains(test),
                Self::Map(map) => map.key.contains(test) || map.value.contains(test),
                Self::Struct(fields) => fields.iter().any(|field| field.data_type.contains(test)),
                _ => false,
            }
    }

    /// This type, with nulls allowed at every level.
    pub fn as_nullable(&self) -> Self {
        match self {
            Self::Array(array) => Self::array(array.element.as_nullable(), true),
            Self::Map(map) => Self::map(map.key.as_nullable(), map.value.as_nullable(), true),
            Self::Struct(fields) => Self::Struct(
                fields
                    .iter()
                    .map(|field| Field::new(field.name.clone(), field.data_type.as_nullable(), true))
                    .collect(),
            ),
            other => other.clone(),
        }
    }

    /// Equal apart from nullability and the case of field names.
    pub fn same_type(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Array(a), Self::Array(b)) => a.element.same_type(&b.element),
            (Self::Map(a), Self::Map(b)) => a.key.same_type(&b.key) && a.value.same_type(&b.value),
            (Self::Struct(a), Self::Struct(b)) => {
                let same = |(a, b): (&Field, &Field)| {
                    a.name.eq_ignore_ascii_case(&b.name) && a.data_type.same_type(&b.data_type)
                };
                a.len() == b.len() && a.iter().zip(b.iter()).all(same)
            }
            _ => self == other,
        }
    }

    /// The type as Spark writes it in messages and column names, such as `STRUCT<a: INT NOT NULL>`.
    pub fn sql(&self) -> String {
        match self {
            Self::Array(array) => format!("ARRAY<{}>", array.element.sql()),
            Self::Map(map) => format!("MAP<{}, {}>", map.key.sql(), map.value.sql()),
            Self::Struct(fields) => {
                format!("STRUCT<{}>", fields.iter().map(Field::sql).collect::<Vec<_>>().join(", "))
            }
            _ => self.to_string().to_uppercase(),
        }
    }
}

/// The type as Spark's catalog writes it, such as `struct<a:int,b:array<string>>`.
impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("void"),
            Self::Boolean => f.write_str("boolean"),
            Self::Byte => f.write_str("tinyint"),
            Self::Short => f.write_str("smallint"),
            Self::Int => f.write_str("int"),
            Self::Long => f.write_str("bigint"),
            Self::Float => f.write_str("float"),
            Self::Double => f.write_str("double"),
            Self::Decimal(DecimalType { precision, scale }) => write!(f, "decimal({precision},{scale})"),
            Self::String => f.write_str("string"),
            Self::Binary => f.write_str("binary"),
            Self::Date => f.write_str("date"),
            Self::Timestamp => f.write_str("timestamp"),
            Self::TimestampNtz => f.write_str("timestamp_ntz"),
            Self::YearMonthInterval(units) | Self::DayTimeInterval(units) => write!(f, "interval {units}"),
            Self::CalendarInterval => f.write_str("interval"),
            Self::Time => f.write_str("time(6)"),
            Self::Variant => f.write_str("variant"),
            Self::Array(array) => write!(f, "array<{}>", array.element),
            Self::Map(map) => write!(f, "map<{},{}>", map.key, map.value),
            Self::Struct(fields) => {
                let fields: Vec<_> = fields.iter().map(|field| format!("{}:{}", field.name, field.data_type)).collect();
                write!(f, "struct<{}>", fields.join(","))
            }
        }
    }
}

impl DecimalType {
    pub const MAX_PRECISION: u8 = 38;
    /// The most digits that always fit in 64 bits.
    pub const MAX_NARROW_PRECISION: u8 = 18;

    /// Whether columns of this type are stored in 64 bits rather than 128.
    pub fn is_narrow(self) -> bool {
        self.precision <= Self::MAX_NARROW_PRECISION
    }
}

impl Field {
    pub fn new(name: impl Into<Arc<str>>, data_type: DataType, nullable: bool) -> Self {
        Self { name: name.into(), data_type, nullable }
    }

    /// `name`, in backquotes unless it is a plain word.
    pub fn quoted(name: &str) -> String {
        let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if is_plain { name.to_owned() } else { format!("`{}`", name.replace('`', "``")) }
    }

    fn sql(&self) -> String {
        format!(
            "{}: {}{}",
            Self::quoted(&self.name),
            self.data_type.sql(),
            if self.nullable { "" } else { " NOT NULL" }
        )
    }
}

impl IntervalUnit {
    pub fn name(self) -> &'static str {
        match self {
            Self::Year => "year",
            Self::Month => "month",
            Self::Day => "day",
            Self::Hour => "hour",
            Self::Minute => "minute",
            Self::Second => "second",
        }
    }
}

impl fmt::Display for IntervalUnits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.start.name())?;
        if self.start == self.end { Ok(()) } else { write!(f, " to {}", self.end.name()) }
    }
}

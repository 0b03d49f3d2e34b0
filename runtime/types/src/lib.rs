//! Spark's data types, single values and session settings. Nothing here knows how columns are stored.

mod data_type;
mod settings;
mod value;

pub use data_type::{ArrayType, DataType, DecimalType, Field, Fields, IntervalUnit, IntervalUnits, MapType};
pub use settings::Settings;
pub use value::{CalendarInterval, Value};

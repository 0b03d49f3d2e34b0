//! CSV, JSON and Hive records to and from columns, by Spark's rules. The file formats and functions such as `from_json`
//! share this; nothing here touches a file.
//!
//! Reading has two steps. Records are first cut into slices of their text, and then only the wanted columns are
//! converted, each in a loop of its own.

mod atom;
mod column;
pub mod csv;
mod datetimes;
pub mod hive;
pub mod json;
mod options;
pub mod schema;

pub use atom::AtomWriter;
pub use datetimes::Datetimes;
pub use options::{Mode, Options};

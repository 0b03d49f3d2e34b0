//! Compiles, checks, explains and runs Spark SQL and HiveQL with no cluster.
//!
//! ```
//! use firesteel::{DataType, Field, Session};
//!
//! let session = Session::new();
//! let fields = [Field::new("name", DataType::String, false)];
//! session.create_data_frame(fields, [["James"], ["Maria"]])?.create_or_replace_temp_view("Person")?;
//!
//! let rows = session.sql("SELECT upper(name) FROM Person WHERE name > 'K'")?.collect()?;
//! assert_eq!(rows.values(), [["MARIA".into()]]);
//! # Ok::<(), firesteel::Error>(())
//! ```

mod check;
mod data_frame;
mod engine;
mod explain;
mod host;
mod job;
mod keeper;
mod places;
mod rehearsal;
mod render;
mod rows;
mod save;
mod script;
mod session;
mod variables;

pub use check::{Finding, Severity};
pub use data_frame::DataFrame;
pub use explain::Stage;
pub use firesteel_diagnostic::{Error, Location, Result};
pub use firesteel_types::{DataType, DecimalType, Field, Fields, Value};
pub use job::{Job, JobArguments, JobOutput, component_reference, json_schema, refresh_rules};
pub use render::OutputFormat;
pub use rows::Rows;
pub use save::{SaveMode, SaveOptions};
pub use script::{Dialect, Script};
pub use session::{Session, SessionBuilder};

//! Component jobs, from YAML or Talend's files, compiled to the same plans as SQL.
//!
//! Talend's files are first translated into the YAML form (`talend`), so there is one model (`job`). Subjobs are then
//! visited in the order of their triggers (`run`), and the components of each in the order of their links (`graph`).
//! A component is a function that writes the query for its output over those of its inputs (`components`); it has no
//! operator of its own. Checking, explaining and running are the same visit on different [`Platform`]s.

mod components;
mod counter;
mod graph;
mod java;
mod job;
mod kind;
mod platform;
mod reference;
mod rules;
mod run;
mod schema;
mod settings;
mod sql;
mod step;
mod talend;

pub use job::{Job, is_job_file};
pub use platform::{Platform, TextFile, TextMode};
pub use reference::{component_reference, json_schema};
pub use rules::{Library, Rule};
pub use run::{Arguments, Findings, visit};

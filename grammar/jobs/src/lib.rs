//! The text of component jobs: YAML, Talend's files, and the Java and rule languages inside them.
//!
//! Nothing here knows what any component does.

pub mod code;
mod element;
mod jobscript;
mod node;
mod token;
mod yaml;

pub use element::{Element, parse_item};
use firesteel_diagnostic::{Error, Span};
pub use jobscript::parse_jobscript;
pub use node::{Node, NodeKind};
pub use yaml::parse_yaml;

/// How deep any of these texts may nest.
pub const MAX_NESTING: usize = 200;

fn syntax_error(message: impl Into<String>, span: Span) -> Error {
    Error::new("PARSE_SYNTAX_ERROR", message).at(span)
}

fn too_deep(span: Span) -> Error {
    syntax_error(format!("This nests more than {MAX_NESTING} levels deep."), span)
}

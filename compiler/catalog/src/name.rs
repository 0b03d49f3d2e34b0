//! The full names of catalog entries.

use std::fmt;
use std::sync::Arc;

/// The only catalog there is.
pub const SESSION_CATALOG: &str = "spark_catalog";
pub const DEFAULT_DATABASE: &str = "default";
/// The database of temporary views that all sessions see.
pub const GLOBAL_TEMP: &str = "global_temp";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct QualifiedName {
    /// `None` for what is temporary and private to a session.
    pub database: Option<Arc<str>>,
    pub name: Arc<str>,
}

impl QualifiedName {
    pub fn new(database: &str, name: &str) -> Self {
        Self { database: Some(database.to_lowercase().into()), name: name.to_lowercase().into() }
    }

    pub fn temporary(name: &str) -> Self {
        Self { database: None, name: name.to_lowercase().into() }
    }

    pub fn is_temporary(&self) -> bool {
        self.database.as_deref().is_none_or(|database| database == GLOBAL_TEMP)
    }

    /// With the catalog's name, unless it is temporary.
    pub fn parts(&self) -> Vec<Arc<str>> {
        let catalog = (!self.is_temporary()).then(|| SESSION_CATALOG.into());
        catalog.into_iter().chain(self.database.clone()).chain([self.name.clone()]).collect()
    }
}

impl fmt::Display for QualifiedName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.database {
            Some(database) => write!(f, "{database}.{}", self.name),
            None => f.write_str(&self.name),
        }
    }
}

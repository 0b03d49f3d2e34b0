//! A catalog whose lasting entries are kept elsewhere, and are too many to fetch ahead.

use std::collections::BTreeSet;
use std::fmt::Debug;
use std::sync::Arc;

use firesteel_diagnostic::{Error, Result};

use crate::{Database, QualifiedName, Relation};

pub trait Lookup: Debug + Send + Sync {
    fn find(&self, wanted: &Wanted) -> Result<Found>;
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wanted {
    Databases,
    Database(Arc<str>),
    /// Those of a database, for a listing. Each is asked for again before it is used.
    Relations(Arc<str>),
    Relation(QualifiedName),
}

#[derive(Default)]
pub struct Found {
    pub databases: Vec<Database>,
    pub relations: Vec<Relation>,
}

/// An entry that was made, changed or removed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    Database(Arc<str>),
    Relation(QualifiedName),
    Function(QualifiedName),
}

#[derive(Clone, Debug)]
pub(crate) struct Remote {
    pub lookup: Arc<dyn Lookup>,
    /// What the catalog knows, and so does not ask again.
    pub settled: BTreeSet<Wanted>,
    pub changes: BTreeSet<Change>,
    pub failure: Option<Error>,
}

impl Remote {
    pub(crate) fn new(lookup: Arc<dyn Lookup>) -> Self {
        Self { lookup, settled: BTreeSet::new(), changes: BTreeSet::new(), failure: None }
    }

    /// What is new to the catalog. A failure finds nothing, and is kept for whoever runs the statement.
    pub(crate) fn fetch(&mut self, wanted: Wanted) -> Found {
        if self.settled.contains(&wanted) {
            return Found::default();
        }
        match self.lookup.find(&wanted) {
            Ok(mut found) => {
                found.databases.retain(|database| self.settled.insert(Wanted::Database(database.name.clone())));
                found.relations.retain(|relation| !self.settled.contains(&Wanted::Relation(relation.name.clone())));
                self.settled.insert(wanted);
                found
            }
            Err(error) => {
                self.failure.get_or_insert(error);
                Found::default()
            }
        }
    }

    pub(crate) fn note(&mut self, change: Change) {
        self.settled.extend(match &change {
            Change::Database(name) => Some(Wanted::Database(name.clone())),
            Change::Relation(name) => Some(Wanted::Relation(name.clone())),
            Change::Function(_) => None,
        });
        self.changes.insert(change);
    }
}

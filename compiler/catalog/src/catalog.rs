//! One session's view of everything that has a name.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use firesteel_types::{DataType, Value};

use crate::{DEFAULT_DATABASE, Function, QualifiedName, Relation};

/// Clones share databases and global temporary views, as sessions do. See also [`Self::overlay`].
#[derive(Clone, Debug)]
pub struct Catalog {
    warehouse: Arc<str>,
    shared: Arc<Mutex<Entries>>,
    private: Entries,
    variables: BTreeMap<Arc<str>, Variable>,
    current_database: Arc<str>,
}

/// Every read and write of a lasting entry goes through the methods of [`Catalog`] that lock the shared one of these.
#[derive(Clone, Debug, Default)]
struct Entries {
    databases: BTreeMap<Arc<str>, Arc<Database>>,
    relations: BTreeMap<QualifiedName, Arc<Relation>>,
    functions: BTreeMap<QualifiedName, Arc<Function>>,
}

#[derive(Clone, Debug)]
pub struct Database {
    pub name: Arc<str>,
    /// The folder that holds those of its managed tables.
    pub location: String,
    pub comment: Option<String>,
    pub properties: BTreeMap<String, String>,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub data_type: DataType,
    /// `None` if it comes from rows that were not read, because the script is only being checked.
    pub value: Option<Value>,
    pub default: Option<Value>,
}

impl Catalog {
    /// `warehouse` is the folder of managed tables. Nothing is created in it here.
    pub fn new(warehouse: &str) -> Self {
        let catalog = Self::session(warehouse.into(), Arc::default());
        let (name, location) = (DEFAULT_DATABASE.into(), warehouse.to_owned());
        let comment = Some("default database".into());
        catalog.put_database(Database { name, location, comment, properties: BTreeMap::new() });
        catalog
    }

    /// The catalog of another session, with nothing temporary but the global views.
    pub fn new_session(&self) -> Self {
        Self::session(self.warehouse.clone(), self.shared.clone())
    }

    fn session(warehouse: Arc<str>, shared: Arc<Mutex<Entries>>) -> Self {
        let current_database = DEFAULT_DATABASE.into();
        Self { warehouse, shared, private: Entries::default(), variables: BTreeMap::new(), current_database }
    }

    /// A copy whose changes nobody else sees, for checking a script without running it.
    pub fn overlay(&self) -> Self {
        Self { shared: Arc::new(Mutex::new(self.shared().clone())), ..self.clone() }
    }

    fn shared(&self) -> MutexGuard<'_, Entries> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn read<T>(&self, database: Option<&str>, read: impl FnOnce(&Entries) -> T) -> T {
        if database.is_some() { read(&self.shared()) } else { read(&self.private) }
    }

    fn write<T>(&mut self, name: &QualifiedName, write: impl FnOnce(&mut Entries) -> T) -> T {
        if name.database.is_some() { write(&mut self.shared()) } else { write(&mut self.private) }
    }

    pub fn warehouse(&self) -> &str {
        &self.warehouse
    }

    pub fn current_database(&self) -> &Arc<str> {
        &self.current_database
    }

    pub fn use_database(&mut self, database: &Database) {
        self.current_database = database.name.clone();
    }

    pub fn database(&self, name: &str) -> Option<Arc<Database>> {
        self.shared().databases.get(name.to_lowercase().as_str()).cloned()
    }

    pub fn databases(&self) -> Vec<Arc<Database>> {
        self.shared().databases.values().cloned().collect()
    }

    pub fn put_database(&self, database: Database) {
        self.shared().databases.insert(database.name.clone(), Arc::new(database));
    }

    /// Removes what it holds too.
    pub fn remove_database(&mut self, database: &Database) {
        let mut shared = self.shared();
        shared.databases.remove(&database.name);
        shared.relations.retain(|name, _| name.database.as_ref() != Some(&database.name));
        shared.functions.retain(|name, _| name.database.as_ref() != Some(&database.name));
    }

    pub fn relation(&self, name: &QualifiedName) -> Option<Arc<Relation>> {
        self.read(name.database.as_deref(), |entries| entries.relations.get(name).cloned())
    }

    /// Those of a database, or the session's temporary views, by name.
    pub fn relations(&self, database: Option<&str>) -> Vec<Arc<Relation>> {
        self.read(database, |entries| within(&entries.relations, database))
    }

    /// Replaces any other of its name.
    pub fn put_relation(&mut self, relation: Relation) {
        let name = relation.name.clone();
        self.write(&name, |entries| entries.relations.insert(name.clone(), Arc::new(relation)));
    }

    pub fn remove_relation(&mut self, name: &QualifiedName) -> Option<Arc<Relation>> {
        self.write(name, |entries| entries.relations.remove(name))
    }

    pub fn function(&self, name: &QualifiedName) -> Option<Arc<Function>> {
        self.read(name.database.as_deref(), |entries| entries.functions.get(name).cloned())
    }

    pub fn functions(&self, database: Option<&str>) -> Vec<Arc<Function>> {
        self.read(database, |entries| within(&entries.functions, database))
    }

    pub fn put_function(&mut self, function: Function) {
        let name = function.name.clone();
        self.write(&name, |entries| entries.functions.insert(name.clone(), Arc::new(function)));
    }

    pub fn remove_function(&mut self, name: &QualifiedName) -> Option<Arc<Function>> {
        self.write(name, |entries| entries.functions.remove(name))
    }

    pub fn variable(&self, name: &str) -> Option<&Variable> {
        self.variables.get(name.to_lowercase().as_str())
    }

    pub fn put_variable(&mut self, name: &str, variable: Variable) {
        self.variables.insert(name.to_lowercase().into(), variable);
    }

    pub fn remove_variable(&mut self, name: &str) -> Option<Variable> {
        self.variables.remove(name.to_lowercase().as_str())
    }
}

fn within<T>(entries: &BTreeMap<QualifiedName, Arc<T>>, database: Option<&str>) -> Vec<Arc<T>> {
    entries.iter().filter(|(name, _)| name.database.as_deref() == database).map(|(_, entry)| entry.clone()).collect()
}

//! One session's view of everything that has a name.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use firesteel_diagnostic::Result;
use firesteel_types::{DataType, Value};

use crate::lookup::Remote;
use crate::{Change, DEFAULT_DATABASE, Found, Function, GLOBAL_TEMP, Lookup, QualifiedName, Relation, Wanted};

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
    remote: Option<Remote>,
}

impl Entries {
    fn fetch(&mut self, wanted: impl FnOnce() -> Wanted) -> &Self {
        let Found { databases, relations } =
            self.remote.as_mut().map(|remote| remote.fetch(wanted())).unwrap_or_default();
        self.databases.extend(databases.into_iter().map(|database| (database.name.clone(), Arc::new(database))));
        self.relations.extend(relations.into_iter().map(|relation| (relation.name.clone(), Arc::new(relation))));
        self
    }

    fn note(&mut self, change: impl FnOnce() -> Change) -> &mut Self {
        if let Some(remote) = &mut self.remote {
            remote.note(change());
        }
        self
    }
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

    /// A catalog that asks `lookup` for its databases, tables and views.
    pub fn with_lookup(warehouse: &str, lookup: Arc<dyn Lookup>) -> Self {
        Self::session(
            warehouse.into(),
            Arc::new(Mutex::new(Entries { remote: Some(Remote::new(lookup)), ..Entries::default() })),
        )
    }

    /// What the lookup has yet to be told of.
    pub fn take_changes(&self) -> Vec<Change> {
        self.shared().remote.iter_mut().flat_map(|remote| std::mem::take(&mut remote.changes)).collect()
    }

    /// Fails if the lookup has since this was last called. What it was asked for seemed not to exist.
    pub fn check_lookups(&self) -> Result<()> {
        self.shared().remote.as_mut().and_then(|remote| remote.failure.take()).map_or(Ok(()), Err)
    }

    /// Drops all that came from the lookup, and any changes to it.
    pub fn forget(&self) {
        let Entries { databases, relations, functions, remote: Some(remote) } = &mut *self.shared() else { return };
        *remote = Remote::new(remote.lookup.clone());
        databases.clear();
        relations.retain(|name, _| name.is_temporary());
        functions.clear();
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

    fn write<T>(
        &mut self,
        name: &QualifiedName,
        change: fn(QualifiedName) -> Change,
        write: impl FnOnce(&mut Entries) -> T,
    ) -> T {
        if !name.is_temporary() {
            self.shared().note(|| change(name.clone()));
        }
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
        let name: Arc<str> = name.to_lowercase().into();
        self.shared().fetch(|| Wanted::Database(name.clone())).databases.get(&name).cloned()
    }

    pub fn databases(&self) -> Vec<Arc<Database>> {
        self.shared().fetch(|| Wanted::Databases).databases.values().cloned().collect()
    }

    pub fn put_database(&self, database: Database) {
        self.shared()
            .note(|| Change::Database(database.name.clone()))
            .databases
            .insert(database.name.clone(), Arc::new(database));
    }

    /// Removes what it holds too.
    pub fn remove_database(&mut self, database: &Database) {
        let mut shared = self.shared();
        shared.note(|| Change::Database(database.name.clone())).databases.remove(&database.name);
        shared.relations.retain(|name, _| name.database.as_ref() != Some(&database.name));
        shared.functions.retain(|name, _| name.database.as_ref() != Some(&database.name));
    }

    pub fn relation(&self, name: &QualifiedName) -> Option<Arc<Relation>> {
        if !name.is_temporary() {
            self.shared().fetch(|| Wanted::Relation(name.clone()));
        }
        self.read(name.database.as_deref(), |entries| entries.relations.get(name).cloned())
    }

    /// Those of a database, or the session's temporary views, by name.
    pub fn relations(&self, database: Option<&str>) -> Vec<Arc<Relation>> {
        if let Some(database) = database.filter(|&database| database != GLOBAL_TEMP) {
            self.shared().fetch(|| Wanted::Relations(database.into()));
        }
        self.read(database, |entries| within(&entries.relations, database))
    }

    /// The tables and permanent views that were made in this overlay of `base`.
    pub fn lasting_relations_not_in(&self, base: &Self) -> Vec<Arc<Relation>> {
        let mut unseen = Vec::new();
        {
            let (own, base) = (self.shared(), base.shared());
            let mut others = base.relations.iter().peekable();
            for (name, relation) in &own.relations {
                if others.next_if(|(_, other)| Arc::ptr_eq(other, relation)).is_none() {
                    while others.next_if(|&(other, _)| other <= name).is_some() {}
                    unseen.push(relation.clone());
                }
            }
        }
        unseen.retain(|relation| !relation.name.is_temporary() && base.relation(&relation.name).is_none());
        unseen
    }

    /// Replaces any other of its name.
    pub fn put_relation(&mut self, relation: Relation) {
        let name = relation.name.clone();
        self.write(&name, Change::Relation, |entries| entries.relations.insert(name.clone(), Arc::new(relation)));
    }

    pub fn remove_relation(&mut self, name: &QualifiedName) -> Option<Arc<Relation>> {
        self.write(name, Change::Relation, |entries| entries.relations.remove(name))
    }

    pub fn function(&self, name: &QualifiedName) -> Option<Arc<Function>> {
        self.read(name.database.as_deref(), |entries| entries.functions.get(name).cloned())
    }

    pub fn functions(&self, database: Option<&str>) -> Vec<Arc<Function>> {
        self.read(database, |entries| within(&entries.functions, database))
    }

    pub fn put_function(&mut self, function: Function) {
        let name = function.name.clone();
        self.write(&name, Change::Function, |entries| entries.functions.insert(name.clone(), Arc::new(function)));
    }

    pub fn remove_function(&mut self, name: &QualifiedName) -> Option<Arc<Function>> {
        self.write(name, Change::Function, |entries| entries.functions.remove(name))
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

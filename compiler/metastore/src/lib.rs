//! A Hive Metastore as the lasting part of the catalog.
//!
//! The catalog asks for each entry when a statement first needs it, and afterwards what that changed is stored. Files are
//! never the metastore's business: it is always told to leave them.

mod client;
mod ids;
mod partitions;
mod table;

use std::fmt;
use std::sync::{Mutex, PoisonError};

use firesteel_catalog::{
    Catalog, Change, Database, Found, GLOBAL_TEMP, Lookup, QualifiedName, Relation, RelationKind, Wanted,
};
use firesteel_diagnostic::{Error, Result};
use firesteel_storage::Place;

use crate::client::{Client, RESULT, Struct, Value};
use crate::ids::database;
use crate::table::to_uri;

const TABLES_PER_CALL: usize = 300;

type PlaceOf = Box<dyn Fn(&str) -> Result<Place> + Send + Sync>;

pub struct Metastore {
    uris: String,
    place_of: PlaceOf,
    client: Mutex<Option<Client>>,
}

impl Metastore {
    /// Contacts nothing yet. `place_of` finds the folder that a location names.
    pub fn new(uris: &str, place_of: PlaceOf) -> Self {
        Self { uris: uris.to_owned(), place_of, client: Mutex::default() }
    }

    /// Stores what has changed in `catalog`.
    pub fn store(&self, catalog: &Catalog) -> Result<()> {
        let store = |change| match change {
            Change::Database(name) => self.store_database(&name, catalog.database(&name).as_deref()),
            Change::Relation(name) => self.store_relation(&name, catalog.relation(&name).as_deref()),
            Change::Function(_) => {
                Err(Error::not_implemented("Keeping a function in a metastore").with_help("Make it TEMPORARY."))
            }
        };
        // What is new comes first, so that a rename which fails halfway loses no table.
        let is_removal = |change: &Change| matches!(change, Change::Relation(name) if catalog.relation(name).is_none());
        let mut changes = catalog.take_changes();
        changes.sort_by_cached_key(is_removal);
        changes.into_iter().try_for_each(store)
    }

    fn store_database(&self, name: &str, database: Option<&Database>) -> Result<()> {
        match (self.database(name)?, database) {
            (None, None) => Ok(()),
            (Some(_), None) => {
                self.call("drop_database", [name.into(), Value::Bool(false), Value::Bool(true)]).map(drop)
            }
            (old, Some(Database { location, comment, properties, .. })) => {
                let record = old
                    .clone()
                    .unwrap_or_default()
                    .with(database::NAME, name)
                    .with(database::LOCATION, &*to_uri(location));
                let record = record
                    .with_optional(database::DESCRIPTION, comment.as_deref())
                    .with(database::PARAMETERS, properties.clone());
                match old {
                    Some(_) => self.call("alter_database", [name.into(), record.into()]).map(drop),
                    None => self.call("create_database", [record.into()]).map(drop),
                }
            }
        }
    }

    fn store_relation(&self, name: &QualifiedName, relation: Option<&Relation>) -> Result<()> {
        let (old, names) = (self.table(name)?, Self::names(name).into_iter());
        let Some(relation) = relation else {
            return old.map_or(Ok(()), |_| self.call("drop_table", names.chain([Value::Bool(false)])).map(drop));
        };
        let record = table::encode(relation, old.clone().unwrap_or_default())?;
        match old {
            None => self.call("create_table", [record.clone().into()])?,
            // Only rows have changed, so the rest stays as its author wrote it.
            Some(old) if table::encode(&table::decode(&old, name.clone())?, old.clone())? == record => {
                let mut parameters = old.map(ids::table::PARAMETERS);
                parameters.retain(|key, _| !table::is_statistic(key));
                self.call("alter_table", names.chain([old.with(ids::table::PARAMETERS, parameters).into()]))?
            }
            Some(_) => self.call("alter_table", names.chain([record.clone().into()]))?,
        };
        let partitioned = relation.table().filter(|table| !table.files.partition_columns.is_empty());
        partitioned.map_or(Ok(()), |table| self.store_partitions(relation, table, &record))
    }

    fn database(&self, name: &str) -> Result<Option<Struct>> {
        self.get("get_database", [name.into()], 1)
    }

    fn table(&self, name: &QualifiedName) -> Result<Option<Struct>> {
        self.get("get_table", Self::names(name), 2)
    }

    fn names(name: &QualifiedName) -> [Value; 2] {
        [name.database.as_deref().unwrap_or_default().into(), (*name.name).into()]
    }

    /// `None` if the reply is the exception numbered `no_such_object`.
    fn get(
        &self,
        method: &str,
        arguments: impl IntoIterator<Item = Value>,
        no_such_object: i16,
    ) -> Result<Option<Struct>> {
        let reply = self.send(method, arguments)?;
        match reply.exception() {
            None => Ok(Some(reply.inner(RESULT))),
            Some((id, _)) if id == no_such_object => Ok(None),
            Some((_, message)) => Err(self.failed(method, &message)),
        }
    }

    fn call(&self, method: &str, arguments: impl IntoIterator<Item = Value>) -> Result<Struct> {
        let reply = self.send(method, arguments)?;
        reply.exception().map_or(Ok(reply), |(_, message)| Err(self.failed(method, &message)))
    }

    /// A connection that has failed is not used again.
    fn send(&self, method: &str, arguments: impl IntoIterator<Item = Value>) -> Result<Struct> {
        let mut kept = self.client.lock().unwrap_or_else(PoisonError::into_inner);
        let mut client = kept
            .take()
            .map_or_else(|| Client::connect(&self.uris), Ok)
            .map_err(|cause| self.failed("connecting", &cause))?;
        let reply = client.call(method, arguments).map_err(|cause| self.failed(method, &cause))?;
        *kept = Some(client);
        Ok(reply)
    }

    fn failed(&self, step: &str, cause: &str) -> Error {
        Error::new(
            "CATALOG_FAILED",
            format!("The metastore {} failed at {step}: {}.", self.uris, cause.trim_end_matches('.')),
        )
    }
}

impl Lookup for Metastore {
    fn find(&self, wanted: &Wanted) -> Result<Found> {
        let mut found = Found::default();
        match wanted {
            Wanted::Databases => {
                for name in self.call("get_all_databases", [])?.texts(RESULT) {
                    found.databases.extend(self.find(&Wanted::Database(name.into()))?.databases);
                }
            }
            Wanted::Database(name) if **name == *GLOBAL_TEMP => {}
            Wanted::Database(name) => found.databases.extend(self.database(name)?.map(|stored| Database {
                name: name.clone(),
                location: stored.text(database::LOCATION).unwrap_or_default().to_owned(),
                comment: stored.text(database::DESCRIPTION).map(str::to_owned),
                properties: stored.map(database::PARAMETERS),
            })),
            Wanted::Relations(database) => {
                let listed = self.call("get_all_tables", [(**database).into()])?;
                for names in listed.texts(RESULT).collect::<Vec<_>>().chunks(TABLES_PER_CALL) {
                    let reply = self.call(
                        "get_table_objects_by_name",
                        [(**database).into(), Value::texts(names.iter().copied())],
                    )?;
                    for stored in reply.structs(RESULT) {
                        // One that cannot be read is still listed.
                        let name = QualifiedName::new(database, stored.text(ids::table::NAME).unwrap_or_default());
                        found.relations.push(
                            table::decode(stored, name.clone()).or_else(|_| table::decode(&Struct::default(), name))?,
                        );
                    }
                }
            }
            Wanted::Relation(name) => {
                let Some(mut relation) =
                    self.table(name)?.map(|stored| table::decode(&stored, name.clone())).transpose()?
                else {
                    return Ok(found);
                };
                let partitioned = relation.table().filter(|table| !table.files.partition_columns.is_empty());
                if let (Some(states), RelationKind::Table(table)) =
                    (partitioned.map(|table| self.partition_states(&relation, table)), &mut relation.kind)
                {
                    table.partitions = states?;
                }
                found.relations.push(relation);
            }
        }
        Ok(found)
    }
}

impl fmt::Debug for Metastore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.uris)
    }
}

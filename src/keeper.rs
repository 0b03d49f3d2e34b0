//! What keeps the catalog from one process to the next: the warehouse folder, or a Hive Metastore.

use std::path::PathBuf;
use std::sync::Arc;

use firesteel_catalog::Catalog;
use firesteel_diagnostic::{Error, Result};
use firesteel_metastore::Metastore;
use firesteel_types::Settings;
use firesteel_warehouse::{Transaction, Warehouse};

use crate::engine::Engine;

#[derive(Clone)]
pub(crate) enum Keeper {
    Warehouse(Arc<Warehouse>),
    Metastore(Arc<Metastore>),
}

impl Keeper {
    /// With the catalog that it keeps. Nothing is read or contacted yet.
    pub(crate) fn new(warehouse: PathBuf, settings: &Settings, engine: &Arc<Engine>) -> (Self, Catalog) {
        let location = warehouse.to_string_lossy().into_owned();
        let uris =
            ["hive.metastore.uris", "spark.hadoop.hive.metastore.uris"].into_iter().find_map(|key| settings.get(key));
        let Some(uris) = uris.filter(|uris| !uris.trim().is_empty()) else {
            return (Self::Warehouse(Arc::new(Warehouse::new(warehouse))), Catalog::new(&location));
        };
        let engine = engine.clone();
        let metastore = Arc::new(Metastore::new(uris, Box::new(move |location| engine.places.place(location))));
        (Self::Metastore(metastore.clone()), Catalog::with_lookup(&location, metastore))
    }

    /// Takes in what others have changed, and writes nothing.
    pub(crate) fn refresh(&self, catalog: &mut Catalog) -> Result<()> {
        match self {
            Self::Warehouse(warehouse) => warehouse.refresh(catalog),
            Self::Metastore(_) => {
                catalog.forget();
                Ok(())
            }
        }
    }

    pub(crate) fn begin(&self, catalog: &mut Catalog) -> Result<Transaction> {
        match self {
            Self::Warehouse(warehouse) => warehouse.begin(catalog),
            Self::Metastore(_) => self.refresh(catalog).map(|()| Transaction::unnoted()),
        }
    }

    pub(crate) fn commit(&self, transaction: Transaction, catalog: &mut Catalog) -> Result<()> {
        match self {
            Self::Warehouse(warehouse) => warehouse.commit(transaction, catalog),
            Self::Metastore(metastore) => {
                let stored = catalog.check_lookups().and_then(|()| metastore.store(catalog));
                let settled = transaction.settle(stored.is_ok());
                stored.and(settled.map_err(|cause| {
                    Error::new("TASK_WRITE_FAILED", format!("Cannot finish changing a table's folder: {cause}."))
                }))
            }
        }
    }
}

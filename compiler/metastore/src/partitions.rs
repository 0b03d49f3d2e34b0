//! The metastore lists a table's partitions, where the catalog goes by its folders and lists only the exceptions.

use std::collections::BTreeMap;

use firesteel_catalog::{Partition, PartitionState, Relation, Table};
use firesteel_diagnostic::Result;
use firesteel_formats::{DEFAULT_PARTITION, partition_folder, partition_folders};

use crate::Metastore;
use crate::client::{RESULT, Struct, Value};
use crate::ids::{partition, storage, table};
use crate::table::{is_statistic, to_uri};

const PARTITIONS_PER_CALL: usize = 300;

impl Metastore {
    /// The states that make the catalog read just the partitions that the metastore lists.
    pub(crate) fn partition_states(
        &self,
        relation: &Relation,
        table: &Table,
    ) -> Result<BTreeMap<Partition, PartitionState>> {
        // A location that cannot be reached is an error once it is read, and no hindrance to describing the table.
        let mut states: BTreeMap<_, _> = self
            .folders(table)
            .unwrap_or_default()
            .into_iter()
            .map(|values| (values, PartitionState::Dropped))
            .collect();
        for (values, stored) in self.partitions(relation)? {
            let location = location_of(&stored);
            let state = if location == usual_location(table, &values) {
                PartitionState::Added
            } else {
                PartitionState::At(location)
            };
            states.insert(values, state);
        }
        Ok(states)
    }

    /// Makes the metastore list the table's partitions, without the statistics that a write has outdated.
    pub(crate) fn store_partitions(&self, relation: &Relation, table: &Table, record: &Struct) -> Result<()> {
        let mut wanted: BTreeMap<_, _> =
            self.folders(table)?.into_iter().map(|values| (values, &PartitionState::Added)).collect();
        wanted.extend(table.partitions.iter().map(|(values, state)| (values.clone(), state)));
        let location = |values: &Partition| match wanted.get(values)? {
            PartitionState::Added => Some(usual_location(table, values)),
            PartitionState::At(location) => Some(to_uri(location)),
            PartitionState::Dropped => None,
        };
        let (listed, [database, name]) = (self.partitions(relation)?, Self::names(&relation.name));
        for (values, stored) in &listed {
            let mut parameters = stored.map(partition::PARAMETERS);
            let has_statistics = parameters.contains_key("COLUMN_STATS_ACCURATE")
                || parameters.keys().any(|key| key.starts_with("spark.sql.statistics"));
            match location(values) {
                None => {
                    self.call("drop_partition", [database.clone(), name.clone(), texts(values), Value::Bool(false)])?
                }
                Some(location) if has_statistics || location != location_of(stored) => {
                    parameters.retain(|key, _| !is_statistic(key));
                    let descriptor = stored.inner(partition::STORAGE).with(storage::LOCATION, &*location);
                    let changed =
                        stored.clone().with(partition::STORAGE, descriptor).with(partition::PARAMETERS, parameters);
                    self.call("alter_partition", [database.clone(), name.clone(), changed.into()])?
                }
                Some(_) => continue,
            };
        }
        let new = |values: &Partition| {
            let descriptor = record.inner(table::STORAGE).with(storage::LOCATION, &*location(values)?);
            let named =
                Struct::default().with(partition::DATABASE, database.clone()).with(partition::TABLE, name.clone());
            Some(
                named
                    .with(partition::VALUES, texts(values))
                    .with(partition::STORAGE, descriptor)
                    .with(partition::PARAMETERS, BTreeMap::new()),
            )
        };
        let new: Vec<_> = wanted.keys().filter(|values| !listed.contains_key(*values)).filter_map(new).collect();
        new.chunks(PARTITIONS_PER_CALL)
            .try_for_each(|some| self.call("add_partitions", [some.to_vec().into()]).map(drop))
    }

    fn partitions(&self, relation: &Relation) -> Result<BTreeMap<Partition, Struct>> {
        let reply = self.call("get_partitions", Self::names(&relation.name).into_iter().chain([Value::Short(-1)]))?;
        let values = |stored: &Struct| {
            stored.texts(partition::VALUES).map(|text| (text != DEFAULT_PARTITION).then(|| text.to_owned())).collect()
        };
        Ok(reply.structs(RESULT).map(|stored| (values(stored), stored.clone())).collect())
    }

    fn folders(&self, table: &Table) -> Result<Vec<Partition>> {
        partition_folders(&(self.place_of)(&table.files.path)?, table.files.partition_columns.len())
    }
}

fn texts(values: &Partition) -> Value {
    Value::texts(values.iter().map(|value| value.as_deref().unwrap_or(DEFAULT_PARTITION)))
}

fn location_of(stored: &Struct) -> String {
    to_uri(stored.inner(partition::STORAGE).text(storage::LOCATION).unwrap_or_default())
}

fn usual_location(table: &Table, values: &Partition) -> String {
    let folders = table
        .files
        .partition_columns
        .iter()
        .zip(values)
        .map(|(column, value)| partition_folder(column, value.as_deref().unwrap_or_default()));
    folders.fold(to_uri(&table.files.path), |location, folder| format!("{location}/{folder}"))
}

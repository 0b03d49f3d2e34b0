//! The identities of columns and of shared subplans.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use firesteel_types::{DataType, Field};

/// Unique in the process, so that plans from different statements combine. Only the order of ids is repeatable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ColumnId(u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CteId(u64);

pub type ColumnSet = BTreeSet<ColumnId>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Column {
    pub id: ColumnId,
    /// For people only.
    pub name: Arc<str>,
    pub data_type: DataType,
    pub nullable: bool,
}

fn next_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl ColumnId {
    pub fn fresh() -> Self {
        Self(next_id())
    }
}

impl CteId {
    pub fn fresh() -> Self {
        Self(next_id())
    }
}

impl Column {
    pub fn new(name: impl Into<Arc<str>>, data_type: DataType, nullable: bool) -> Self {
        Self { id: ColumnId::fresh(), name: name.into(), data_type, nullable }
    }

    /// A new column of the same name and type.
    pub fn fresh(&self) -> Self {
        Self { id: ColumnId::fresh(), ..self.clone() }
    }

    pub fn field(&self) -> Field {
        Field::new(self.name.clone(), self.data_type.clone(), self.nullable)
    }
}

impl From<&Field> for Column {
    fn from(field: &Field) -> Self {
        Self::new(field.name.clone(), field.data_type.clone(), field.nullable)
    }
}

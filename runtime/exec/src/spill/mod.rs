//! Keeping rows on disk when memory is short.
//!
//! Nothing is ever evicted: an operator holds what came while there was room, and writes out the rest. What is too
//! large to work on at once is split into partitions, which are loaded one at a time.

mod file;
mod partitions;

use firesteel_diagnostic::Result;
use firesteel_vector::Batch;

pub(crate) use self::file::{Extent, SpillFile};
pub(crate) use self::partitions::{Partitions, by_hash};

/// A batch that is not empty, in memory or on disk.
#[derive(Clone)]
pub(crate) enum Piece {
    Held(Batch),
    Spilled(Extent),
}

impl Piece {
    pub fn rows(&self) -> usize {
        match self {
            Self::Held(batch) => batch.rows,
            Self::Spilled(extent) => extent.rows,
        }
    }

    pub fn bytes_on_disk(&self) -> usize {
        if let Self::Spilled(extent) = self { extent.bytes } else { 0 }
    }

    pub fn load(&self) -> Result<Batch> {
        match self {
            Self::Held(batch) => Ok(batch.clone()),
            Self::Spilled(extent) => extent.read(),
        }
    }
}

pub(crate) fn load_all(pieces: &[Piece]) -> Result<Vec<Batch>> {
    pieces.iter().map(Piece::load).collect()
}

//! Batches in memory as a table: data frames made from rows, and cached views.

use std::sync::Arc;

use firesteel_diagnostic::Result;
use firesteel_types::Fields;
use firesteel_vector::Batch;

use crate::{Emit, Flow, Morsels, ScanRequest, Table};

pub struct MemoryTable {
    fields: Fields,
    morsels: Arc<[Vec<Batch>]>,
}

impl MemoryTable {
    /// Enough that a morsel outweighs its scheduling, and that a small table is read by one thread, in order.
    const MORSEL_ROWS: usize = 1 << 15;

    pub fn new(fields: Fields, batches: Vec<Batch>) -> Self {
        let mut morsels: Vec<Vec<Batch>> = Vec::new();
        let mut room = 0;
        for piece in batches.iter().flat_map(|batch| batch.chunks(Self::MORSEL_ROWS)) {
            match morsels.last_mut().filter(|_| piece.rows <= room) {
                Some(morsel) => {
                    room -= piece.rows;
                    morsel.push(piece);
                }
                None => {
                    room = Self::MORSEL_ROWS - piece.rows;
                    morsels.push(vec![piece]);
                }
            }
        }
        Self { fields, morsels: morsels.into() }
    }

    pub fn batches(&self) -> impl Iterator<Item = &Batch> {
        self.morsels.iter().flatten()
    }
}

impl Table for MemoryTable {
    fn fields(&self) -> Fields {
        self.fields.clone()
    }

    fn describe(&self) -> String {
        "memory".into()
    }

    fn row_count(&self) -> u64 {
        self.batches().map(|batch| batch.rows as u64).sum()
    }

    fn scan(&self, request: ScanRequest) -> Result<Box<dyn Morsels>> {
        Ok(Box::new(MemoryScan { morsels: self.morsels.clone(), request }))
    }
}

struct MemoryScan {
    morsels: Arc<[Vec<Batch>]>,
    request: ScanRequest,
}

impl Morsels for MemoryScan {
    fn count(&self) -> usize {
        self.morsels.len()
    }

    fn read(&self, morsel: usize, emit: Emit<'_>) -> Result<()> {
        for batch in self.morsels[morsel].iter().flat_map(|batch| batch.chunks(self.request.batch_rows)) {
            if emit(self.request.apply(batch.rows, &|column| batch.columns[column].clone())?)? == Flow::Stop {
                break;
            }
        }
        Ok(())
    }
}

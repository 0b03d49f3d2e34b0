//! Counting what operators hold against one budget.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use arrow_array::Array;
use firesteel_diagnostic::{Error, Result};
use firesteel_vector::{Batch, Vector, as_binary_views, compact};

use crate::spill::{Piece, SpillFile};

pub(crate) struct Budget {
    limit: usize,
    /// What operators plan to stay within. The rest is for what they cannot foresee.
    planned: usize,
    used: AtomicUsize,
}

/// A share of the budget, given back when it is dropped.
pub(crate) struct Reservation {
    budget: Arc<Budget>,
    /// What the memory is for, to name in the error.
    holder: &'static str,
    bytes: usize,
    overflow: Option<SpillFile>,
}

impl Budget {
    pub fn new(limit: usize) -> Self {
        Self::planning_for(limit / 4 * 3, limit)
    }

    pub fn planning_for(planned: usize, limit: usize) -> Self {
        Self { limit, planned, used: AtomicUsize::new(0) }
    }

    /// How much one of `threads` may hold in a table of its own.
    pub fn share(&self, threads: usize) -> usize {
        self.planned / 8 / threads
    }

    pub fn reserve(self: &Arc<Self>, holder: &'static str) -> Reservation {
        Reservation { budget: self.clone(), holder, bytes: 0, overflow: None }
    }
}

impl Reservation {
    pub fn grow(&mut self, bytes: usize) -> Result<()> {
        self.bytes += bytes;
        if self.budget.used.fetch_add(bytes, Ordering::Relaxed) + bytes <= self.budget.limit {
            return Ok(());
        }
        let message = format!("{} needs more than the memory limit of {} bytes.", self.holder, self.budget.limit);
        Err(Error::new("UNABLE_TO_ACQUIRE_MEMORY", message).with_help("Raise the limit with --memory."))
    }

    pub fn resize(&mut self, bytes: usize) -> Result<()> {
        self.budget.used.fetch_sub(std::mem::take(&mut self.bytes), Ordering::Relaxed);
        self.grow(bytes)
    }

    /// Takes over what `other` holds.
    pub fn absorb(&mut self, mut other: Self) {
        self.bytes += std::mem::take(&mut other.bytes);
    }

    /// Whether there is room to work on `pieces`, which this counts, all at once: for them, a copy, and `extra` bytes.
    pub fn has_room_for(&self, pieces: &[Piece], extra: usize) -> bool {
        let on_disk: usize = pieces.iter().map(Piece::bytes_on_disk).sum();
        self.budget.used.load(Ordering::Relaxed) + self.bytes + 2 * on_disk + extra <= self.budget.planned
    }

    /// A further share, for those of `pieces` that are on disk.
    pub fn for_loading(&self, pieces: &[Piece]) -> Result<Self> {
        let mut loaded = self.budget.reserve(self.holder);
        loaded.grow(pieces.iter().map(Piece::bytes_on_disk).sum())?;
        Ok(loaded)
    }

    /// Where further rows must go, if memory is short. A holder of little is left in peace.
    pub fn overflow(&mut self) -> Result<Option<&SpillFile>> {
        let Budget { planned, used, .. } = &*self.budget;
        if self.overflow.is_none() && used.load(Ordering::Relaxed) >= planned / 2 && self.bytes >= planned / 128 {
            self.overflow = Some(SpillFile::create()?);
        }
        Ok(self.overflow.as_ref())
    }

    /// Keeps `batch` in memory, or else on disk.
    pub fn store(&mut self, batch: &Batch) -> Result<Piece> {
        match self.overflow()? {
            Some(file) => file.append(batch).map(Piece::Spilled),
            None => self.keep(batch).map(Piece::Held),
        }
    }

    /// Counts `batch`, in a form that no longer pins the pages and tables that it came from.
    pub fn keep(&mut self, batch: &Batch) -> Result<Batch> {
        let detach = |column: &Vector| match column {
            Vector::Constant { .. } | Vector::Narrow(_) => column.clone(),
            _ => Vector::Flat(compact(column.flatten())),
        };
        let kept = Batch::new(batch.columns.iter().map(detach).collect(), batch.rows);
        self.grow(kept.columns.iter().map(bytes_of).sum())?;
        Ok(kept)
    }
}

/// The memory of the machine, or of the process's control group if that is less.
pub(crate) fn machine_memory() -> usize {
    let Ok(mut system) = sysinfo::System::new() else { return usize::MAX };
    system.refresh_memory_specifics(sysinfo::MemoryRefreshKind::nothing().with_ram());
    let bytes = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    usize::try_from(bytes).ok().filter(|&bytes| bytes > 0).unwrap_or(usize::MAX)
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.budget.used.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}

/// Flat arrays count only their own rows, since many may be slices of one buffer.
fn bytes_of(column: &Vector) -> usize {
    match column {
        Vector::Flat(array) => match (array.data_type().primitive_width(), as_binary_views(array)) {
            (Some(width), _) => width * array.len(),
            (_, Some(views)) if views.data_buffers().is_empty() => size_of::<u128>() * views.len(),
            (_, Some(views)) => size_of::<u128>() * views.len() + views.total_buffer_bytes_used(),
            _ => array.get_buffer_memory_size(),
        },
        Vector::Constant { value, .. } => value.get_buffer_memory_size(),
        Vector::Dictionary { codes, .. } => size_of::<u32>() * codes.len(),
        Vector::Narrow(array) => size_of::<i64>() * array.len(),
    }
}

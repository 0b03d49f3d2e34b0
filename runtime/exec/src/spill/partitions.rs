//! Rows split into a fixed number of parts.

use firesteel_diagnostic::Result;
use firesteel_types::DataType;
use firesteel_vector::Batch;

use super::{Piece, SpillFile, load_all};
use crate::collect::concat_batches;
use crate::keys::{PARTITIONS, hash_parts, partition};
use crate::memory::Reservation;
use crate::workers::Workers;

/// Gives the number of each row's part.
pub(crate) type Split<'a> = &'a (dyn Fn(&Batch) -> Vec<u8> + Sync);

pub(crate) fn by_hash(keys: &[usize]) -> impl Fn(&Batch) -> Vec<u8> + Sync {
    |batch| hash_parts(&batch.project(keys).columns, batch.rows)
}

pub(crate) struct Partitions {
    /// Each keeps its rows in the order in which they were added.
    pub parts: Vec<Vec<Piece>>,
    pub reservation: Reservation,
}

impl Partitions {
    /// Rows are best split this many at a time, so that the pieces are not tiny.
    pub const ROWS_AT_ONCE: usize = 1 << 16;

    pub fn new(reservation: Reservation) -> Self {
        Self { parts: vec![Vec::new(); PARTITIONS], reservation }
    }

    /// Splits `pieces` on all threads, freeing each as it goes. `reservation` is the one that counts them.
    pub fn of(
        pieces: Vec<Piece>,
        reservation: Reservation,
        types: &[DataType],
        split: Split<'_>,
        workers: &Workers,
    ) -> Result<Self> {
        let (mut groups, mut rows) = (Vec::<Vec<Piece>>::new(), usize::MAX);
        for piece in pieces {
            if rows >= Self::ROWS_AT_ONCE {
                groups.push(Vec::new());
                rows = 0;
            }
            rows += piece.rows();
            groups.last_mut().into_iter().zip([piece]).for_each(|(group, piece)| group.push(piece));
        }
        let disk = groups.iter().flatten().any(|piece| piece.bytes_on_disk() > 0).then(SpillFile::create);
        let disk = disk.transpose()?;
        let split_group = |group: Vec<Piece>| {
            let batch = concat_batches(&load_all(&group)?, types, None)?;
            pieces_of(&batch, split, disk.as_ref())
        };
        let mut all = Self::new(reservation);
        workers.map(groups, split_group)?.into_iter().for_each(|pieces| all.extend(pieces));
        if disk.is_some() {
            all.reservation.resize(0)?;
        }
        Ok(all)
    }

    pub fn add(&mut self, batch: &Batch, split: Split<'_>) -> Result<()> {
        let pieces = match self.reservation.overflow()? {
            Some(file) => pieces_of(batch, split, Some(file))?,
            None => pieces_of(&self.reservation.keep(batch)?, split, None)?,
        };
        self.extend(pieces);
        Ok(())
    }

    pub fn absorb(&mut self, other: Self) {
        self.parts.iter_mut().zip(other.parts).for_each(|(own, more)| own.extend(more));
        self.reservation.absorb(other.reservation);
    }

    pub fn is_empty(&self) -> bool {
        self.parts.iter().all(Vec::is_empty)
    }

    fn extend(&mut self, pieces: Vec<Option<Piece>>) {
        self.parts.iter_mut().zip(pieces).for_each(|(part, piece)| part.extend(piece));
    }
}

/// What `batch` adds to each part.
fn pieces_of(batch: &Batch, split: Split<'_>, disk: Option<&SpillFile>) -> Result<Vec<Option<Piece>>> {
    let piece = |part: Batch| match disk {
        _ if part.rows == 0 => Ok(None),
        Some(file) => file.append(&part).map(|extent| Some(Piece::Spilled(extent))),
        None => Ok(Some(Piece::Held(part))),
    };
    partition(batch, &split(batch)).map(piece).collect()
}

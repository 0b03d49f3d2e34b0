//! Keeping a pipeline's rows, in order, and reading them back.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use firesteel_diagnostic::{Error, Result};
use firesteel_physical::{Emit, Flow, Morsels, Node};
use firesteel_types::DataType;
use firesteel_vector::{Batch, Vector, concat};

use crate::execution::Execution;
use crate::memory::Reservation;
use crate::pipeline::Consumer;
use crate::spill::{Piece, load_all};
use crate::workers::Workers;

pub(crate) struct Rows {
    pub pieces: Vec<Piece>,
    pub reservation: Reservation,
    morsels: Vec<Range<usize>>,
}

/// Enough that a morsel outweighs its scheduling.
const MORSEL_ROWS: usize = 1 << 14;

/// Below this, waking another thread costs more than it saves.
pub(crate) const PARALLEL_ROWS: usize = 1 << 14;

impl Rows {
    pub fn new(batches: &[Batch], batch_rows: usize, reservation: Reservation) -> Self {
        Self::of_pieces(
            batches.iter().flat_map(|batch| batch.chunks(batch_rows)).map(Piece::Held).collect(),
            reservation,
        )
    }

    pub fn of_pieces(pieces: Vec<Piece>, reservation: Reservation) -> Self {
        let (mut morsels, mut start, mut rows) = (Vec::new(), 0, 0);
        for (piece, end) in pieces.iter().zip(1..) {
            rows += piece.rows();
            if rows >= MORSEL_ROWS || end == pieces.len() {
                morsels.push(start..end);
                (start, rows) = (end, 0);
            }
        }
        Self { pieces, reservation, morsels }
    }

    pub fn len(&self) -> usize {
        self.pieces.iter().map(Piece::rows).sum()
    }

    /// Whether all can be worked on at once, with `bytes_a_row` more for each.
    pub fn fit_in_memory(&self, bytes_a_row: usize) -> bool {
        self.reservation.has_room_for(&self.pieces, self.len() * bytes_a_row)
    }

    pub fn load(mut self) -> Result<(Vec<Batch>, Reservation)> {
        self.reservation.absorb(self.reservation.for_loading(&self.pieces)?);
        Ok((load_all(&self.pieces)?, self.reservation))
    }

    pub fn into_batch(self, types: &[DataType], workers: &Workers) -> Result<(Batch, Reservation)> {
        let (batches, reservation) = self.load()?;
        Ok((concat_batches(&batches, types, Some(workers))?, reservation))
    }

    /// For rows whose memory is counted elsewhere.
    pub fn unreserved(execution: &Execution<'_>, batch: Batch) -> Self {
        Self::new(&[batch], execution.runtime.batch_rows, execution.runtime.budget.reserve("A result"))
    }
}

impl Morsels for Rows {
    fn count(&self) -> usize {
        self.morsels.len()
    }

    fn read(&self, morsel: usize, emit: Emit<'_>) -> Result<()> {
        for piece in &self.pieces[self.morsels[morsel].clone()] {
            if emit(piece.load()?)? == Flow::Stop {
                break;
            }
        }
        Ok(())
    }
}

pub(crate) fn collect(execution: &Execution<'_>, input: &Node, offset: u64, limit: Option<u64>) -> Result<Rows> {
    let wanted = limit.map_or(u64::MAX, |limit| limit.saturating_add(offset));
    let (budget, total) = (&execution.runtime.budget, AtomicU64::new(0));
    let collectors = execution.drain_parallel(input, || Collector {
        pieces: Vec::new(),
        reservation: budget.reserve("Keeping rows"),
        wanted,
        own_rows: 0,
        total: &total,
    })?;
    let shares = collectors.into_iter().map(|collector| (collector.pieces, collector.reservation));
    let (pieces, reservation) = in_morsel_order(shares, budget.reserve("Keeping rows"));
    let (mut within_limits, mut first) = (Vec::new(), 0);
    for piece in pieces {
        let clamp = |row: u64| row.saturating_sub(first).min(piece.rows() as u64) as usize;
        let kept = clamp(offset)..clamp(wanted);
        first += piece.rows() as u64;
        match kept.len() {
            0 => {}
            all if all == piece.rows() => within_limits.push(piece),
            some => within_limits.push(Piece::Held(piece.load()?.slice(kept.start, some))),
        }
    }
    Ok(Rows::of_pieces(within_limits, reservation))
}

/// Combines the threads' batches, each of which comes with its morsel's number.
pub(crate) fn in_morsel_order<T>(
    shares: impl IntoIterator<Item = (Vec<(usize, T)>, Reservation)>,
    mut reservation: Reservation,
) -> (Vec<T>, Reservation) {
    let mut numbered = Vec::new();
    for (batches, share) in shares {
        numbered.extend(batches);
        reservation.absorb(share);
    }
    numbered.sort_by_key(|&(morsel, _)| morsel);
    (numbered.into_iter().map(|(_, batch)| batch).collect(), reservation)
}

struct Collector<'a> {
    pieces: Vec<(usize, Piece)>,
    reservation: Reservation,
    wanted: u64,
    own_rows: u64,
    total: &'a AtomicU64,
}

impl Consumer for Collector<'_> {
    /// Other threads' rows may come later in the order, so only this thread's own can end a morsel early.
    fn push(&mut self, morsel: usize, batch: Batch) -> Result<Flow> {
        self.own_rows += batch.rows as u64;
        self.total.fetch_add(batch.rows as u64, Ordering::Relaxed);
        self.pieces.push((morsel, self.reservation.store(&batch)?));
        Ok(if self.own_rows >= self.wanted { Flow::Stop } else { Flow::Continue })
    }

    fn is_satisfied(&self) -> bool {
        self.total.load(Ordering::Relaxed) >= self.wanted
    }
}

/// All of `batches` as one batch of flat or narrow columns, whose rows can be numbered in 32 bits.
pub(crate) fn concat_batches(batches: &[Batch], types: &[DataType], workers: Option<&Workers>) -> Result<Batch> {
    let rows: usize = batches.iter().map(|batch| batch.rows).sum();
    if rows >= u32::MAX as usize {
        return Err(Error::new("UNABLE_TO_ACQUIRE_MEMORY", "A sort, window or join table holds 2^32 rows or more."));
    }
    let column =
        |position: usize| concat_vectors(batches.iter().map(|batch| &batch.columns[position]), &types[position]);
    let columns = match workers.filter(|_| rows >= PARALLEL_ROWS) {
        Some(workers) => workers.map((0..types.len()).collect(), column)?,
        None => (0..types.len()).map(column).collect::<Result<_>>()?,
    };
    Ok(Batch::new(columns, rows))
}

fn concat_vectors<'a>(parts: impl Iterator<Item = &'a Vector> + Clone, data_type: &DataType) -> Result<Vector> {
    let narrow = |part: &Vector| {
        if let Vector::Narrow(array) = part { Some(Vector::flat(array.clone()).flatten()) } else { None }
    };
    match parts.clone().map(narrow).collect::<Option<Vec<_>>>().filter(|arrays| !arrays.is_empty()) {
        Some(arrays) => Ok(Vector::Narrow(arrow_array::cast::as_primitive_array(&concat(&arrays, data_type)?).clone())),
        None => concat(&parts.map(Vector::flatten).collect::<Vec<_>>(), data_type).map(Vector::Flat),
    }
}

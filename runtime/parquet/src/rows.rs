//! Which rows of a row group are wanted.

use arrow_buffer::BooleanBuffer;

use crate::kernels::{Simd, append_set_bits};

/// Row numbers within a row group, ascending.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Rows<'a> {
    Dense { start: u32, end: u32 },
    Sparse(&'a [u32]),
}

impl<'a> Rows<'a> {
    /// Dense, if the rows happen to be consecutive.
    pub(crate) fn listed(rows: &'a [u32]) -> Self {
        match *rows {
            [start, .., last] if (last - start) as usize == rows.len() - 1 => Self::Dense { start, end: last + 1 },
            _ => Self::Sparse(rows),
        }
    }

    pub(crate) fn len(self) -> usize {
        match self {
            Self::Dense { start, end } => (end - start) as usize,
            Self::Sparse(rows) => rows.len(),
        }
    }

    pub(crate) fn first(self) -> Option<u32> {
        match self {
            Self::Dense { start, end } => (start < end).then_some(start),
            Self::Sparse(rows) => rows.first().copied(),
        }
    }

    /// The first `count` rows, or as many as there are, and the rest.
    pub(crate) fn split(self, count: usize) -> (Self, Self) {
        let count = count.min(self.len());
        match self {
            Self::Dense { start, end } => {
                let middle = start + count as u32;
                (Self::Dense { start, end: middle }, Self::Dense { start: middle, end })
            }
            Self::Sparse(rows) => (Self::listed(&rows[..count]), Self::listed(&rows[count..])),
        }
    }

    /// The rows before row number `limit`, and the rest.
    pub(crate) fn split_before(self, limit: u32) -> (Self, Self) {
        self.split(match self {
            Self::Dense { start, .. } => limit.saturating_sub(start) as usize,
            Self::Sparse(rows) if rows.last().is_some_and(|&last| last < limit) => rows.len(),
            Self::Sparse(rows) => rows.partition_point(|&row| row < limit),
        })
    }

    pub(crate) fn chunks(mut self, size: usize) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let (chunk, rest) = self.split(size);
            self = rest;
            chunk.first().map(|_| chunk)
        })
    }

    /// As few chunks as hold at most `size` rows each, of about equal length unless they can all be full.
    pub(crate) fn even_chunks(self, size: usize) -> impl Iterator<Item = Self> {
        self.chunks(match self {
            Self::Dense { .. } => size,
            Self::Sparse(rows) => rows.len().div_ceil(rows.len().div_ceil(size).max(1)),
        })
    }

    pub(crate) fn append_to(self, out: &mut Vec<u32>) {
        match self {
            Self::Dense { start, end } => out.extend(start..end),
            Self::Sparse(rows) => out.extend_from_slice(rows),
        }
    }

    /// Appends the rows whose bit is set. There is one bit for each row.
    pub(crate) fn append_kept(self, keep: &BooleanBuffer, out: &mut Vec<u32>) {
        match self {
            Self::Dense { start, .. } => append_set_bits(Simd::best(), keep, start, out),
            Self::Sparse(rows) => {
                let before = out.len();
                append_set_bits(Simd::best(), keep, 0, out);
                out[before..].iter_mut().for_each(|position| *position = rows[*position as usize]);
            }
        }
    }
}

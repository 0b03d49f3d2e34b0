//! From a batch's buckets to the pairs of rows that may join.

use std::ops::Range;

use firesteel_vector::{gather_slice, pack_bits, set_positions};

use crate::keys::NOT_FOUND;

/// The rows in each bucket.
pub(super) enum Buckets {
    /// Bucket `b` holds just row `b`.
    Identity,
    /// Each holds one row.
    Unique(Vec<u32>),
    /// Bucket `b` holds `rows[starts[b]..starts[b + 1]]`.
    Shared { starts: Vec<u32>, rows: Vec<u32> },
}

impl Buckets {
    /// Rows whose bucket is [`NOT_FOUND`] are left out.
    pub fn of(of_rows: &[u32], count: usize) -> Self {
        if of_rows.iter().zip(0..).all(|(&bucket, row)| bucket == row) {
            return Self::Identity;
        }
        let placed = || of_rows.iter().enumerate().filter(|&(_, &bucket)| bucket != NOT_FOUND);
        let mut rows = vec![0; placed().count()];
        if rows.len() == count {
            placed().for_each(|(row, &bucket)| rows[bucket as usize] = row as u32);
            return Self::Unique(rows);
        }
        // Each bucket's end becomes its start as its rows are put in place, last to first.
        let mut starts = vec![0; count + 1];
        placed().for_each(|(_, &bucket)| starts[bucket as usize] += 1);
        (1..=count).for_each(|bucket| starts[bucket] += starts[bucket - 1]);
        for (row, &bucket) in placed().rev() {
            starts[bucket as usize] -= 1;
            rows[starts[bucket as usize] as usize] = row as u32;
        }
        Self::Shared { starts, rows }
    }
}

/// The pairs of a batch's rows with the rows of their buckets, a bounded number at a time.
pub(super) struct Candidates<'a> {
    buckets: &'a Buckets,
    of_rows: &'a [u32],
    limit: usize,
    next_row: usize,
    /// What is left of the bucket of the row before `next_row`.
    unfinished: Range<usize>,
}

/// Row `probe[i]` of a batch beside row `table[i]` of the table. `probe` never falls.
#[derive(Default)]
pub(super) struct Pairs {
    pub probe: Vec<u32>,
    pub table: Vec<u32>,
}

impl<'a> Candidates<'a> {
    pub fn new(buckets: &'a Buckets, of_rows: &'a [u32], limit: usize) -> Self {
        Self { buckets, of_rows, limit, next_row: 0, unfinished: 0..0 }
    }

    fn of_shared(&mut self, starts: &[u32], rows: &[u32]) -> Pairs {
        let mut pairs = Pairs { probe: Vec::with_capacity(self.limit), table: Vec::with_capacity(self.limit) };
        loop {
            let taken = self.unfinished.len().min(self.limit - pairs.table.len());
            for &row in &rows[self.unfinished.start..][..taken] {
                pairs.probe.push(self.next_row as u32 - 1);
                pairs.table.push(row);
            }
            self.unfinished.start += taken;
            if pairs.table.len() == self.limit || self.next_row == self.of_rows.len() {
                return pairs;
            }
            let bucket = self.of_rows[self.next_row];
            self.next_row += 1;
            if bucket != NOT_FOUND {
                self.unfinished = starts[bucket as usize] as usize..starts[bucket as usize + 1] as usize;
            }
        }
    }

    fn of_unique(&mut self, rows: Option<&[u32]>) -> Pairs {
        let of_rows = std::mem::take(&mut self.of_rows);
        let probe = set_positions(&pack_bits(of_rows, |bucket| bucket != NOT_FOUND));
        let mut table = if probe.len() == of_rows.len() { of_rows.to_vec() } else { gather_slice(of_rows, &probe) };
        if let Some(rows) = rows {
            table = gather_slice(rows, &table);
        }
        Pairs { probe, table }
    }
}

impl Iterator for Candidates<'_> {
    type Item = Pairs;

    fn next(&mut self) -> Option<Pairs> {
        let pairs = match self.buckets {
            Buckets::Identity => self.of_unique(None),
            Buckets::Unique(rows) => self.of_unique(Some(rows)),
            Buckets::Shared { starts, rows } => self.of_shared(starts, rows),
        };
        (!pairs.probe.is_empty()).then_some(pairs)
    }
}

//! Sorts rows by their first digit, then each run of ties by the next.

use firesteel_diagnostic::Result;

use super::digits::Digits;
use crate::collect::PARALLEL_ROWS;
use crate::workers::Workers;

/// A digit above a row's number, so that one comparison also settles ties.
pub(super) type Entry = u128;

fn digit_of(entry: Entry) -> u64 {
    (entry >> 64) as u64
}

/// Rows that tie on all before `digits[0]` at `depth`.
struct Run<'a> {
    entries: &'a mut [Entry],
    digits: &'a [Digits],
    depth: usize,
}

/// The numbers of `rows` rows, in sorted order.
pub(super) fn order(digits: &[Digits], rows: usize, workers: Option<&Workers>) -> Result<Vec<u32>> {
    let mut entries: Vec<Entry> = (0..rows as Entry).collect();
    let whole = Run { entries: &mut entries, digits, depth: 0 };
    match workers.filter(|workers| workers.threads() > 1 && rows >= PARALLEL_ROWS) {
        None => finish(vec![whole]),
        Some(workers) => finish_in_parallel(whole, workers)?,
    }
    Ok(entries.into_iter().map(|entry| entry as u32).collect())
}

fn finish(mut runs: Vec<Run<'_>>) {
    while let Some(mut run) = runs.pop() {
        run.load();
        run.entries.sort_unstable();
        runs.extend(run.ties());
    }
}

/// A run too large to leave to one thread is sorted by all; the smaller ones are dealt out.
fn finish_in_parallel(whole: Run<'_>, workers: &Workers) -> Result<()> {
    let share = whole.entries.len().div_ceil(4 * workers.threads()).max(PARALLEL_ROWS / 2);
    let (mut large, mut hands, mut dealt) = (vec![whole], Vec::<Vec<Run<'_>>>::new(), share);
    while let Some(mut run) = large.pop() {
        run.load();
        let mut pieces = vec![&mut *run.entries];
        while pieces.len() < workers.threads() {
            pieces = workers.map(pieces, |piece| Ok(halves(piece)))?.into_iter().flatten().collect();
        }
        workers.map(pieces, |piece| {
            piece.sort_unstable();
            Ok(())
        })?;
        for tie in run.ties() {
            let len = tie.entries.len();
            match hands.last_mut() {
                _ if len > share => large.push(tie),
                Some(hand) if dealt < share => {
                    hand.push(tie);
                    dealt += len;
                }
                _ => {
                    hands.push(vec![tie]);
                    dealt = len;
                }
            }
        }
    }
    let play = |hand| {
        finish(hand);
        Ok(())
    };
    workers.map(hands, play).map(drop)
}

/// The lesser and the greater half.
fn halves(entries: &mut [Entry]) -> [&mut [Entry]; 2] {
    let middle = entries.len() / 2;
    if !entries.is_sorted() {
        entries.select_nth_unstable(middle);
    }
    entries.split_at_mut(middle).into()
}

impl<'a> Run<'a> {
    fn load(&mut self) {
        let Some(digits) = self.digits.first() else { return };
        for entry in self.entries.iter_mut() {
            let row = *entry as u32;
            *entry = Entry::from(digits.get(row as usize, self.depth)) << 64 | Entry::from(row);
        }
    }

    /// Once this run is sorted, the runs within it that a further digit may tell apart.
    fn ties(self) -> impl Iterator<Item = Run<'a>> {
        let Run { entries, digits, depth } = self;
        let is_last = matches!(digits, [] | [Digits::Packed { .. }]);
        let entries = if is_last { &mut [] } else { entries };
        entries.chunk_by_mut(|&a, &b| digit_of(a) == digit_of(b)).filter(|tie| tie.len() > 1).filter_map(
            move |entries| {
                if digits[0].continues(digit_of(entries[0])) {
                    Some(Run { entries, digits, depth: depth + 1 })
                } else {
                    (digits.len() > 1).then(|| Run { entries, digits: &digits[1..], depth: 0 })
                }
            },
        )
    }
}

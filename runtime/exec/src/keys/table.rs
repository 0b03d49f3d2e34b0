//! The table from keys to their numbers.

use firesteel_types::DataType;
use firesteel_vector::Vector;

use super::hash::mix;
use super::integer_range;
use super::lanes::{Lane, LaneReader};
use super::packing::Packing;
use super::slots::Slots;

pub(crate) const NOT_FOUND: u32 = u32::MAX;

/// Numbers keys from zero, in the order in which they first appear. Null is a value like any other.
pub(crate) struct KeyTable {
    readers: Vec<LaneReader>,
    /// The range of each lane so far; empty before the first row.
    ranges: Vec<(i64, i64)>,
    packing: Packing,
    /// The packed keys, by number.
    keys: Vec<u64>,
    index: Index,
    rows_seen: usize,
}

enum Index {
    /// Each key's number plus one, at the key itself.
    Direct(Vec<u32>),
    Hashed(Slots),
}

/// An array this small always beats hashing.
const ALWAYS_DIRECT: usize = 1 << 15;
/// A larger array must be paid for by rows, since its pages are cleared as they are first touched.
const DIRECT_SLOTS_PER_ROW: usize = 8;
const MAX_DIRECT_BITS: u32 = 23;
/// Rehashing costs more than filling an array again, so a hashed key's lanes grow in larger steps.
const SPARE_HASHED_BITS: u32 = 4;

impl KeyTable {
    pub fn new(types: &[DataType]) -> Self {
        let readers: Vec<_> = types.iter().map(LaneReader::new).collect();
        let packing = Packing::covering(&vec![(0, 0); readers.iter().map(LaneReader::lanes).sum()], None, 0);
        Self { readers, ranges: Vec::new(), packing, keys: Vec::new(), index: Index::Direct(vec![0]), rows_seen: 0 }
    }

    pub fn len(&self) -> usize {
        self.keys.len() / self.packing.words
    }

    pub fn memory(&self) -> usize {
        let index = match &self.index {
            Index::Direct(numbers) => size_of_val(&numbers[..]),
            Index::Hashed(slots) => slots.memory(),
        };
        index + size_of_val(&self.keys[..]) + self.readers.iter().map(LaneReader::memory).sum::<usize>()
    }

    /// The number of each row's key, and the rows at which new keys first appear.
    pub fn insert(&mut self, columns: &[Vector], rows: usize) -> (Vec<u32>, Vec<u32>) {
        let mut firsts = Vec::new();
        if rows == 0 {
            return (Vec::new(), firsts);
        }
        let mut lanes = Vec::new();
        self.readers.iter_mut().zip(columns).for_each(|(reader, column)| reader.learn(column, &mut lanes));
        self.make_room(&lanes, rows);
        let (batch, width, keys) = (self.packing.pack(&lanes, rows), self.packing.words, &mut self.keys);
        let numbers = match (&mut self.index, width) {
            (Index::Direct(numbers), _) => insert_direct(numbers, keys, &batch, &mut firsts),
            (Index::Hashed(slots), 1) => insert_hashed(slots, keys, &batch, 1, &mut firsts),
            (Index::Hashed(slots), 2) => insert_hashed(slots, keys, &batch, 2, &mut firsts),
            (Index::Hashed(slots), _) => insert_hashed(slots, keys, &batch, width, &mut firsts),
        };
        (numbers, firsts)
    }

    /// The number of each row's key, or [`NOT_FOUND`].
    pub fn find(&self, columns: &[Vector], rows: usize) -> Vec<u32> {
        let mut lanes = Vec::new();
        self.readers.iter().zip(columns).for_each(|(reader, column)| reader.read(column, &mut lanes));
        let batch = self.packing.pack(&lanes, rows);
        let mut numbers = match (&self.index, self.packing.words) {
            (Index::Direct(numbers), _) => batch.iter().map(|&key| numbers[key as usize].wrapping_sub(1)).collect(),
            (Index::Hashed(slots), 1) => find_hashed(slots, &self.keys, &batch, 1),
            (Index::Hashed(slots), width) => find_hashed(slots, &self.keys, &batch, width),
        };
        self.packing.mark_misfits(&lanes, &mut numbers, NOT_FOUND);
        numbers
    }

    /// Widens the packing and grows or changes the index, as far as a batch needs.
    fn make_room(&mut self, lanes: &[Lane], rows: usize) {
        let ranges = lanes
            .iter()
            .map(|lane| lane.range.or_else(|| integer_range(lane.values.as_ref()?, None)).unwrap_or_default());
        let is_first = self.rows_seen == 0;
        if is_first {
            self.ranges = ranges.collect();
        } else {
            self.ranges
                .iter_mut()
                .zip(ranges)
                .for_each(|(known, new)| *known = (known.0.min(new.0), known.1.max(new.1)));
        }
        self.rows_seen += rows;
        let (entries, rows_seen) = (self.len() + rows, self.rows_seen);
        let direct_slots = ALWAYS_DIRECT.max(DIRECT_SLOTS_PER_ROW * rows_seen);
        let suits_array = |packing: &Packing| packing.bits <= MAX_DIRECT_BITS && 1 << packing.bits <= direct_slots;
        let fits = !is_first && self.packing.covers(&self.ranges);
        if fits && matches!(self.index, Index::Direct(_)) {
            return;
        }
        let before = (!is_first && !fits).then_some(&self.packing);
        let mut packing = Packing::covering(&self.ranges, before.filter(|_| matches!(self.index, Index::Direct(_))), 0);
        if !suits_array(&packing) {
            if let (true, Index::Hashed(slots)) = (fits, &mut self.index) {
                return slots.make_room(entries);
            }
            packing = Packing::covering(&self.ranges, before, SPARE_HASHED_BITS);
        }
        self.keys = packing.repack(&self.packing, &self.keys);
        self.index = if suits_array(&packing) {
            let mut numbers = vec![0; 1 << packing.bits];
            self.keys.iter().zip(1..).for_each(|(&key, number)| numbers[key as usize] = number);
            Index::Direct(numbers)
        } else {
            let mut slots = Slots::with_room(entries);
            self.keys.chunks_exact(packing.words).zip(0..).for_each(|(key, number)| slots.add(hash_key(key), number));
            Index::Hashed(slots)
        };
        self.packing = packing;
    }
}

#[inline(always)]
fn hash_key(key: &[u64]) -> u64 {
    key.iter().fold(0, |hash, &word| mix(hash, word))
}

fn insert_direct(numbers: &mut [u32], keys: &mut Vec<u64>, batch: &[u64], firsts: &mut Vec<u32>) -> Vec<u32> {
    let number = |(row, &key): (usize, &u64)| {
        let number = &mut numbers[key as usize];
        if *number == 0 {
            keys.push(key);
            firsts.push(row as u32);
            *number = keys.len() as u32;
        }
        *number - 1
    };
    batch.iter().enumerate().map(number).collect()
}

/// Always inlined, so that a constant `width` unrolls the hashing and the comparison.
#[inline(always)]
fn insert_hashed(
    slots: &mut Slots,
    keys: &mut Vec<u64>,
    batch: &[u64],
    width: usize,
    firsts: &mut Vec<u32>,
) -> Vec<u32> {
    let mut numbers = vec![0; batch.len() / width];
    for (row, (key, number)) in batch.chunks_exact(width).zip(&mut numbers).enumerate() {
        let hash = hash_key(key);
        *number = slots.find(hash, |entry| same_key(keys, entry, key)).unwrap_or_else(|vacancy| {
            let number = (keys.len() / width) as u32;
            slots.fill(vacancy, hash, number);
            key.iter().for_each(|&word| keys.push(word));
            firsts.push(row as u32);
            number
        });
    }
    numbers
}

#[inline(always)]
fn find_hashed(slots: &Slots, keys: &[u64], batch: &[u64], width: usize) -> Vec<u32> {
    let mut numbers = vec![0; batch.len() / width];
    for (key, number) in batch.chunks_exact(width).zip(&mut numbers) {
        *number = slots.find(hash_key(key), |entry| same_key(keys, entry, key)).unwrap_or(NOT_FOUND);
    }
    numbers
}

/// A loop rather than `==`, which would call `memcmp` for a word or two.
#[inline(always)]
fn same_key(keys: &[u64], entry: usize, key: &[u64]) -> bool {
    keys[entry * key.len()..][..key.len()].iter().zip(key).all(|(a, b)| a == b)
}

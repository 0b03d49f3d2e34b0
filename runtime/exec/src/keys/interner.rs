//! Numbering distinct strings, and nested values by their row keys.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, BinaryViewArray, UInt32Array};
use arrow_buffer::Buffer;
use firesteel_vector::{RowKeys, Vector, as_binary_views, gather, gather_slice, same_bytes, view_bytes};

use super::hash::hash_view;
use super::slots::{Slots, Vacancy};

/// Numbers start at one. Under a null they are arbitrary.
pub(super) struct Interner {
    slots: Slots,
    /// A short string as its view; a long one as its view's length and prefix, then its place in `text`.
    entries: Vec<u128>,
    text: Vec<u8>,
    /// The last dictionary seen, and the numbers of those of its entries that rows have used.
    dictionary: Option<(ArrayRef, Vec<u32>)>,
}

const UNKNOWN: u32 = 0;

/// A longer dictionary is a big join table, whose entries rows seldom use twice.
const MAX_DICTIONARY: usize = 1 << 18;

impl Interner {
    pub fn new() -> Self {
        Self { slots: Slots::with_room(0), entries: Vec::new(), text: Vec::new(), dictionary: None }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn memory(&self) -> usize {
        self.slots.memory() + size_of_val(&self.entries[..]) + self.text.len()
    }

    pub fn insert(&mut self, column: &Vector) -> Vec<u32> {
        match column {
            Vector::Constant { value, len } => vec![self.insert_array(value)[0]; *len],
            Vector::Dictionary { values, codes } if (1..=MAX_DICTIONARY).contains(&values.len()) => {
                self.insert_codes(values, codes)
            }
            _ => self.insert_array(&column.flatten()),
        }
    }

    /// The number of each value, or zero if it has none.
    pub fn find(&self, column: &Vector) -> Vec<u32> {
        let find_array = |array: &ArrayRef| -> Vec<u32> {
            let strings = as_strings(array);
            let find = |view| self.lookup(view, strings.data_buffers()).map_or(UNKNOWN, |entry| entry + 1);
            strings.views().iter().map(find).collect()
        };
        match column {
            Vector::Dictionary { values, codes } if values.len() < codes.len() => {
                gather_slice(&find_array(values), codes.values())
            }
            _ => find_array(&column.flatten()),
        }
    }

    fn insert_codes(&mut self, values: &ArrayRef, codes: &UInt32Array) -> Vec<u32> {
        let cached = self.dictionary.take().filter(|(known, _)| Arc::ptr_eq(known, values));
        let mut numbers = cached.map_or_else(|| vec![UNKNOWN; values.len()], |(_, numbers)| numbers);
        let mut found = gather_slice(&numbers, codes.values());
        if found.contains(&UNKNOWN) {
            let last = values.len() as u32 - 1;
            let unseen = codes.values().iter().map(|&code| code.min(last));
            // Any number but UNKNOWN will do to keep a code from being listed twice.
            let unseen = unseen.filter(|&code| {
                numbers[code as usize] == UNKNOWN && {
                    numbers[code as usize] = 1;
                    true
                }
            });
            let unseen = UInt32Array::from_iter_values(unseen.collect::<Vec<_>>());
            for (&code, number) in unseen.values().iter().zip(self.insert_array(&gather(values, &unseen))) {
                numbers[code as usize] = number;
            }
            found = gather_slice(&numbers, codes.values());
        }
        self.dictionary = Some((values.clone(), numbers));
        found
    }

    fn insert_array(&mut self, array: &ArrayRef) -> Vec<u32> {
        let strings = as_strings(array);
        let buffers = strings.data_buffers();
        let insert = |view: &u128| match self.lookup(view, buffers) {
            Ok(entry) => entry + 1,
            Err((vacancy, hash)) => {
                self.slots.fill(vacancy, hash, self.entries.len() as u32);
                if *view as u32 <= 12 {
                    self.entries.push(*view);
                } else {
                    self.entries.push(u128::from(*view as u64) | (self.text.len() as u128) << 64);
                    self.text.extend_from_slice(view_bytes(view, buffers));
                }
                self.slots.make_room(self.entries.len());
                self.entries.len() as u32
            }
        };
        strings.views().iter().map(insert).collect()
    }

    #[inline]
    fn lookup(&self, view: &u128, buffers: &[Buffer]) -> Result<u32, (Vacancy, u64)> {
        let (hash, len) = (hash_view(view, buffers), *view as u32 as usize);
        let is_match = |entry: usize| {
            let known = self.entries[entry];
            if len <= 12 {
                return known == *view;
            }
            known as u64 == *view as u64
                && same_bytes(&self.text[(known >> 64) as usize..][..len], view_bytes(view, buffers))
        };
        self.slots.find(hash, is_match).map_err(|vacancy| (vacancy, hash))
    }
}

fn as_strings(array: &ArrayRef) -> BinaryViewArray {
    as_binary_views(array).unwrap_or_else(|| BinaryViewArray::from_iter_values(RowKeys::of(array).iter()))
}

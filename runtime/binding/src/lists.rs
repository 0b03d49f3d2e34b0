//! Columns of arrays and of maps, taken apart and put together.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, UInt32Array};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use firesteel_diagnostic::{Error, Result};
use firesteel_vector::{gather, list_array, map_array};

use crate::rows::{Validity, offsets_of};

#[derive(Clone)]
pub struct Lists {
    pub offsets: OffsetBuffer<i32>,
    pub nulls: Option<NullBuffer>,
    /// The elements of arrays, or the keys of maps.
    pub elements: ArrayRef,
    /// The values of maps.
    pub values: Option<ArrayRef>,
}

impl Lists {
    /// The parts as they are stored, which may hold elements that no row has.
    pub fn stored(array: &ArrayRef) -> Self {
        let (offsets, elements, values) = match array.as_list_opt::<i32>() {
            Some(list) => (list.offsets(), list.values(), None),
            None => (array.as_map().offsets(), array.as_map().keys(), Some(array.as_map().values().clone())),
        };
        Self { offsets: offsets.clone(), nulls: array.nulls().cloned(), elements: elements.clone(), values }
    }

    /// The parts, with only the elements of rows that are not null: work on any other is wasted, and must not fail.
    pub fn live(array: &ArrayRef) -> Self {
        let stored = Self::stored(array);
        let (start, end) = (stored.offsets[0], stored.offsets[array.len()]);
        let hides_elements = |row| stored.is_null(row) && !stored.range(row).is_empty();
        if array.null_count() > 0 && (0..array.len()).any(hides_elements) {
            let live = |row| if stored.is_null(row) { 0..0 } else { stored.range(row) };
            let picks: UInt32Array = (0..array.len()).flat_map(live).map(|element| element as u32).collect();
            let offsets = OffsetBuffer::from_lengths((0..array.len()).map(|row| live(row).len()));
            return stored.with(offsets, |part| gather(part, &picks));
        }
        let offsets = match start {
            0 => stored.offsets.clone(),
            _ => OffsetBuffer::new(stored.offsets.iter().map(|offset| offset - start).collect()),
        };
        stored.with(offsets, |part| part.slice(start as usize, (end - start) as usize))
    }

    fn with(&self, offsets: OffsetBuffer<i32>, part: impl Fn(&ArrayRef) -> ArrayRef) -> Self {
        Self {
            offsets,
            nulls: self.nulls.clone(),
            elements: part(&self.elements),
            values: self.values.as_ref().map(part),
        }
    }

    pub fn rows(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline]
    pub fn range(&self, row: usize) -> Range<usize> {
        self.offsets[row] as usize..self.offsets[row + 1] as usize
    }

    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row))
    }

    /// The row that each element belongs to.
    pub fn owners(&self) -> UInt32Array {
        let mut owners = Vec::with_capacity(self.elements.len());
        (0..self.rows()).for_each(|row| owners.resize(owners.len() + self.range(row).len(), row as u32));
        owners.into()
    }

    pub fn into_array(self) -> ArrayRef {
        match self.values {
            Some(values) => map_array(self.offsets, self.elements, values, self.nulls),
            None => list_array(self.offsets, self.elements, self.nulls),
        }
    }
}

/// Elements chosen by position, for a result that rearranges them.
#[derive(Default)]
pub struct Picks {
    pub positions: Vec<u32>,
    has_nulls: bool,
}

impl Picks {
    const NULL: u32 = u32::MAX;

    pub fn with_capacity(count: usize) -> Self {
        Self { positions: Vec::with_capacity(count), has_nulls: false }
    }

    #[inline]
    pub fn push(&mut self, position: usize) {
        self.positions.push(position as u32);
    }

    #[inline]
    pub fn push_or_null(&mut self, position: Option<usize>) {
        self.has_nulls |= position.is_none();
        self.positions.push(position.map_or(Self::NULL, |position| position as u32));
    }

    #[inline]
    pub fn extend(&mut self, positions: impl Iterator<Item = usize>) {
        self.positions.extend(positions.map(|position| position as u32));
    }

    pub fn finish(self) -> UInt32Array {
        let nulls = self.has_nulls.then(|| self.positions.iter().map(|&position| position != Self::NULL).collect());
        UInt32Array::new(self.positions.into(), nulls)
    }

    /// For each row that is not among `nulls`, the list that `choose` picks; null where it says `false`.
    pub fn per_row(
        rows: usize,
        nulls: Option<NullBuffer>,
        mut choose: impl FnMut(usize, &mut Self) -> Result<bool>,
    ) -> Result<PickedLists> {
        let (mut picks, mut ends, mut validity) =
            (Self::with_capacity(rows), Vec::with_capacity(rows), Validity::new(nulls, rows));
        for row in 0..rows {
            let start = picks.positions.len();
            if !validity.skips(row) && !choose(row, &mut picks)? {
                picks.positions.truncate(start);
                validity.set_null(row);
            }
            ends.push(picks.positions.len());
        }
        Ok(PickedLists { offsets: offsets_of(&ends)?, picks: picks.finish(), nulls: validity.finish() })
    }
}

pub struct PickedLists {
    pub offsets: OffsetBuffer<i32>,
    pub picks: UInt32Array,
    pub nulls: Option<NullBuffer>,
}

impl PickedLists {
    /// Arrays of the picked `elements`.
    pub fn arrays(self, elements: &ArrayRef) -> ArrayRef {
        list_array(self.offsets, gather(elements, &self.picks), self.nulls)
    }

    /// Arrays or maps, whichever `source` holds.
    pub fn like(self, source: &Lists) -> ArrayRef {
        Lists { nulls: self.nulls, ..source.with(self.offsets, |part| gather(part, &self.picks)) }.into_array()
    }
}

pub fn null_map_key() -> Error {
    Error::new("NULL_MAP_KEY", "A map's key cannot be null.")
}

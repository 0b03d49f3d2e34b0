//! Numbering the distinct keys of rows, for grouping, joining and partitioning.
//!
//! Each key column becomes one or more *lanes* of integers: numbers as they are, strings and nested values by their
//! number in an interner, and a flag for nulls. Lanes are packed into as few bits as the values seen so far need. A key
//! of few bits indexes an array; a longer one is hashed. The packing widens when a value falls outside it.

mod hash;
mod interner;
mod lanes;
mod packing;
mod slots;
mod table;

pub(crate) use hash::{PARTITIONS, hash_parts, hash_rows, partition};
pub(crate) use lanes::{Integers, integer_range, widen, with_integers};
pub(crate) use table::{KeyTable, NOT_FOUND};
